"""The systems' names, the groups and the keywords of `trainyard.score`."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

from ._core import score as core
from ._core.score import Source
from ._scoring_sources import ids_of, labels, listed


def breakdowns(
    reference: Source,
    systems: list[Source],
    *,
    names: Iterable[str] | None,
    groups: Any,
    group_by: str | None,
    keywords: Any,
) -> dict[str, Any]:
    """Makes settings of them. They hold the content of files, so that a report can be pickled."""
    lists, are_lines = (None, False) if keywords is None else _keywords(reference, keywords)
    settings = {"groups": _groups(reference, groups, group_by), "keywords": lists}
    for name, source in settings.items():
        if source is not None and source.has_ids and not reference.has_ids:
            raise TypeError(f"there are ids in {name} but none in {reference.name}; pass a list")
    named = core.names(reference, systems) if names is None else labels("names", names)
    return {**settings, "names": named, "are_lines": are_lines}


def _groups(reference: Source, groups: Any, field: str | None) -> Source | None:
    if isinstance(groups, os.PathLike):
        return core.read_groups(groups, field)
    if groups is None:
        named = reference.groups
        return None if named is None else Source("groups", named, None, False)
    if field is not None:
        raise ValueError("group_by names a field of a file, but groups is no file")
    if isinstance(groups, Mapping):
        return Source("groups", labels("groups", groups.values()), ids_of(groups), False)
    _refuse_string("groups", groups)
    return Source("groups", labels("groups", groups), None, False)


def _keywords(reference: Source, keywords: Any) -> tuple[Source, bool]:
    """The source, and whether each of its texts is a list with a keyword on each line."""
    if isinstance(keywords, os.PathLike):
        return core.read_keywords(keywords, reference), False
    if isinstance(keywords, Mapping):
        return Source(
            "keywords", list(map(_lines, keywords.values())), ids_of(keywords), False
        ), True
    _refuse_string("keywords", keywords)
    items = _items(keywords)
    if all(isinstance(item, str) for item in items):
        return Source("keywords", items, None, False), False
    return Source("keywords", list(map(_lines, items)), None, False), True


def _items(keywords: Any) -> list[Any]:
    return list(keywords) if isinstance(keywords, Set) else listed("keywords", keywords)


def _lines(keywords: Any) -> str:
    return "\n".join(" ".join(word.split()) for word in labels("keywords", _items(keywords)))


def _refuse_string(name: str, value: Any) -> None:
    if isinstance(value, str):
        raise TypeError(f"{name} must be a list, a dict or a pathlib.Path, not a str")
