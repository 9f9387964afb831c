"""All measures at once, with the tokens and alignments behind them."""

from dataclasses import dataclass, fields
from itertools import starmap
from typing import TYPE_CHECKING, Any, TypeVar

from .._core.jiwer import Pairs
from .transformations import cer_default, wer_default
from .transforms import _Texts, _Transform

__all__ = ["AlignmentChunk", "CharacterOutput", "WordOutput", "process_characters", "process_words"]

_LISTS = ("references", "hypotheses", "alignments")
_COUNTS = ("hits", "substitutions", "insertions", "deletions")


@dataclass
class AlignmentChunk:
    """A run of one `type`: equal, substitute, insert or delete. Its ends are as in slices."""

    type: str
    ref_start_idx: int
    ref_end_idx: int
    hyp_start_idx: int
    hyp_end_idx: int

    def __post_init__(self) -> None:
        if self.type == "replace":
            self.type = "substitute"
        if self.type not in ("equal", "substitute", "insert", "delete"):
            raise ValueError(f"{self.type!r} is not equal, substitute, insert or delete")
        if self.ref_start_idx > self.ref_end_idx or self.hyp_start_idx > self.hyp_end_idx:
            raise ValueError(f"{self} ends before it starts")


class _Attributes:
    """Has the real `__dict__`, which `_Output` hides."""


class _Output(_Attributes):
    """Makes its lists on first use, since they take far longer than the scoring."""

    __slots__ = ("_pairs",)
    _pairs: Pairs

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in _LISTS:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            if name == "alignments":
                value = [list(starmap(AlignmentChunk, one)) for one in self._pairs.chunks()]
            else:
                value = self._pairs.tokens(name == "hypotheses")
            setattr(self, name, value)
            return value

        @property
        def __dict__(self) -> dict[str, Any]:
            """All attributes, with the fields in their order."""
            stored = vars(_Attributes)["__dict__"].__get__(self)
            if hasattr(self, "_pairs"):
                for field in fields(self):
                    getattr(self, field.name)
                    stored[field.name] = stored.pop(field.name)
                del self._pairs
            return stored

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


@dataclass
class WordOutput(_Output):
    """The words of each sentence after the transforms, their alignments, and the totals."""

    references: list[list[str]]
    hypotheses: list[list[str]]
    alignments: list[list[AlignmentChunk]]
    wer: float
    mer: float
    wil: float
    wip: float
    hits: int
    substitutions: int
    insertions: int
    deletions: int


@dataclass
class CharacterOutput(_Output):
    """The characters of each sentence after the transforms, their alignments, and the totals."""

    references: list[list[str]]
    hypotheses: list[list[str]]
    alignments: list[list[AlignmentChunk]]
    cer: float
    hits: int
    substitutions: int
    insertions: int
    deletions: int


_Kind = TypeVar("_Kind", bound=_Output)


def _output(kind: type[_Kind], rate_names: tuple[str, ...], pairs: Pairs) -> _Kind:
    rates, counts = pairs.measures()
    output = object.__new__(kind)
    output._pairs = pairs
    for name, value in zip(_COUNTS + rate_names, [*counts, *rates], strict=False):
        setattr(output, name, value)
    return output


def process_words(
    reference: _Texts,
    hypothesis: _Texts,
    reference_transform: _Transform = wer_default,
    hypothesis_transform: _Transform = wer_default,
) -> WordOutput:
    """Aligns the words of each hypothesis with those of its reference."""
    pairs = Pairs(reference, hypothesis, reference_transform, hypothesis_transform)
    return _output(WordOutput, ("wer", "mer", "wil", "wip"), pairs)


def process_characters(
    reference: _Texts,
    hypothesis: _Texts,
    reference_transform: _Transform = cer_default,
    hypothesis_transform: _Transform = cer_default,
) -> CharacterOutput:
    """Aligns the characters of each hypothesis with those of its reference, spaces included."""
    pairs = Pairs(reference, hypothesis, reference_transform, hypothesis_transform)
    return _output(CharacterOutput, ("cer",), pairs)
