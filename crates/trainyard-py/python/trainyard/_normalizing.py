"""`trainyard.normalize`, and the keywords for text that it shares with `trainyard.score`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, overload

from ._core import score as _core

__all__ = ["normalize"]

Unit: TypeAlias = Literal["word", "char", "mixed"]
Normalizer: TypeAlias = Literal["none", "plain", "whisper", "whisper-basic"]
Spellings: TypeAlias = str | os.PathLike[str] | Mapping[str, str]


@overload
def normalize(  # type: ignore[overload-overlap]
    texts: str, normalize: Normalizer = "plain", *, spellings: Spellings | None = None
) -> str: ...
@overload
def normalize(
    texts: Iterable[str], normalize: Normalizer = "plain", *, spellings: Spellings | None = None
) -> list[str]: ...
def normalize(
    texts: str | Iterable[str],
    normalize: Normalizer = "plain",
    *,
    spellings: Spellings | None = None,
) -> str | list[str]:
    """A text, or each of several, as `trainyard.score` would compare it.

    Args:
        texts: One text, or an iterable of them.
        normalize: "plain" folds case and punctuation in any script. "whisper" and "whisper-basic"
            are the normalisers behind published figures.
        spellings: The path of a Whisper model's `normalizer.json` or of a file of pairs, or a
            dict from words to their replacements. None is built in, even for "whisper".

    Raises:
        TypeError: A text is no string.
        ValueError: The normaliser is unknown, or the spellings are not valid.
        OSError: The file cannot be read.
    """
    if isinstance(texts, Mapping) or hasattr(type(texts), "columns"):
        raise TypeError(f"texts must be a string, a list or a column, not {type(texts).__name__}")
    settings = text_settings(normalize=normalize, spellings=spellings)
    if isinstance(texts, str):
        return _core.normalize([texts], settings)[0]
    return _core.normalize(list(texts), settings)


def text_settings(
    *,
    unit: Unit = "word",
    normalize: Normalizer | None = None,
    spellings: Spellings | None = None,
    merge_compounds: bool = False,
    ignore_spaces: bool = False,
    ignore_case: bool = False,
) -> dict[str, Any]:
    """The settings as the extension takes them. They hold no path, so a pickle needs no file."""
    if not isinstance(normalize, str | None):
        raise TypeError(f'normalize must be a name such as "plain", not {normalize!r}')
    settings: dict[str, Any] = {
        "unit": unit,
        "normalize": "none" if normalize is None else normalize,
        "spellings": None,
        "merge_compounds": merge_compounds,
        "ignore_spaces": ignore_spaces,
        "ignore_case": ignore_case,
    }
    if spellings is None:
        return settings
    if isinstance(spellings, str | os.PathLike):
        return {**settings, "spellings": _core.read_spellings(spellings, settings)}
    if not isinstance(spellings, Mapping):
        raise TypeError(f"spellings must be a path or a dict, not {type(spellings).__name__}")
    for pair in spellings.items():
        if not all(isinstance(word, str) for word in pair):
            raise TypeError(f"spellings must pair strings with strings, unlike {pair!r}")
    return {**settings, "spellings": list(spellings.items())}
