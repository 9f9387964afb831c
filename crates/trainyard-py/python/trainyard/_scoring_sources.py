"""The texts that `trainyard.score` is given, in any of their shapes, as sources."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

from ._core.score import Source, read

_NAMES = ("references", "hypotheses", "second")


def sources(sides: list[Any], format: str | None, fields: dict[str, Any]) -> list[Source]:
    """The references, and then each system. A lone side is a file that has fields for both."""
    is_file = [isinstance(side, os.PathLike) for side in sides]
    if is_file == [True]:
        return read(sides[0], None, [], format, fields)
    if is_file == [False]:
        raise TypeError("hypotheses are needed, unless references is the pathlib.Path of a table")
    if all(is_file):
        return read(sides[0], sides[1:], [], format, fields)
    if any(is_file[1:]):
        raise TypeError("hypotheses can be a file only if the references and all systems are")
    if all(isinstance(side, str) and os.path.isfile(side) for side in sides):
        raise ValueError(
            f"{sides[0]!r} and {sides[1]!r} name files: pass pathlib.Path objects to read them, "
            "or lists to score the names"
        )
    if not is_file[0] and (format not in (None, "trn") or any(fields.values())):
        raise ValueError('the fields, and any format but "trn", are for files')
    named = [
        (_NAMES[at] if at < len(_NAMES) else f"system {at}", side) for at, side in enumerate(sides)
    ]
    if not is_file[0]:
        return [_source(name, side, format) for name, side in named]
    systems = [_source(name, side, format) for name, side in named[1:]]
    keys = ids_of(sides[1]) if isinstance(sides[1], Mapping) else []
    return read(sides[0], [], keys, format, fields) + systems


def _source(name: str, side: Any, format: str | None) -> Source:
    if isinstance(side, list):
        return Source(name, side, None, format == "trn")
    if isinstance(side, Mapping):
        return Source(name, list(side.values()), ids_of(side), format == "trn")
    return Source(
        name, [side] if isinstance(side, str) else listed(name, side), None, format == "trn"
    )


def ids_of(texts: Mapping[Any, Any]) -> list[str]:
    """The keys, which may be numbers, as ids."""
    return list(map(str, texts))


def listed(name: str, values: Any) -> list[Any]:
    """The items in their order. A set has none, and a frame would give its columns' names."""
    kind = type(values)
    if issubclass(kind, str | bytes | bytearray | Set | Mapping) or hasattr(kind, "columns"):
        raise TypeError(f"{name} must be a list or a column, not {kind.__name__}")
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(kind, method) and isinstance(items := getattr(values, method)(), list):
            return items
    if not isinstance(values, Iterable) and not hasattr(kind, "__getitem__"):
        raise TypeError(f"{name} must be a list or a column, not {kind.__name__}")
    return list(values)


def labels(name: str, values: Iterable[Any]) -> list[str]:
    """The names of speakers or groups, which may be integers."""
    items = listed(name, values)
    for index, item in enumerate(items):
        if not isinstance(item, str) and not hasattr(item, "__index__"):
            raise TypeError(f"{name}[{index}] must be a string or an integer, not {item!r}")
    return list(map(str, items))
