"""Hotwords, n-best lists and streams, for `trainyard.ctc`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ._alignment import Word
from ._core import ctc as _ctc

Hotwords = Iterable[str] | Mapping[str, float]
Found = tuple[str, float, list[int], list[tuple[str, int, int, float]] | None]


class Hypothesis(NamedTuple):
    """An entry of an n-best list, with its classes, and its words if times were asked for.

    The score is its log-probability, plus what a language model and hotwords add.
    """

    text: str
    score: float
    labels: list[int]
    words: list[Word] | None = None


class Tuning(NamedTuple):
    """The weights that `Decoder.tune` chose, with the word errors after and before."""

    alpha: float
    beta: float
    unknown_offset: float
    errors: int
    errors_before: int
    words: int


def hypotheses(found: list[Found], frame_seconds: float | None) -> list[Hypothesis]:
    """An n-best list, with times in seconds if the length of a frame is known."""
    step = frame_seconds or 1

    def timed(words: list[tuple[str, int, int, float]]) -> list[Word]:
        return [Word(text, start * step, end * step, sure) for text, start, end, sure in words]

    return [
        Hypothesis(text, score, labels, None if words is None else timed(words))
        for text, score, labels, words in found
    ]


class HotwordList:
    """A copy of a caller's hotwords, which are made ready only once."""

    def __init__(self, hotwords: Hotwords, weight: float | None) -> None:
        if isinstance(hotwords, str):
            raise TypeError("hotwords must be a list of phrases, or a dict of their weights")
        self.weight = weight
        self.given: list[str] | dict[str, float]
        if isinstance(hotwords, Mapping):
            self.given = dict(hotwords)
            self.core = _ctc.Hotwords(list(self.given.items()))
        else:
            self.given = list(hotwords)
            self.core = _ctc.Hotwords([(phrase, weight) for phrase in self.given])

    def matches(self, hotwords: Hotwords, weight: float | None) -> bool:
        """Whether these are the same. Comparing costs far less than making them ready."""
        if isinstance(hotwords, tuple | set | frozenset):
            hotwords = list(hotwords)
        return isinstance(hotwords, list | dict) and (self.given, self.weight) == (hotwords, weight)

    def __reduce__(self) -> tuple[Any, ...]:
        return HotwordList, (self.given, self.weight)


class Stream:
    """One utterance whose scores arrive in chunks, from `Decoder.stream`.

    Its results are those of the frames so far. Later frames may change any of the words.
    """

    def __init__(self, core: _ctc.Stream, frame_seconds: float | None) -> None:
        self._core, self._frame_seconds = core, frame_seconds

    def push(self, logits: Any) -> None:
        """Takes the next frames. A refused chunk leaves the stream as it was."""
        self._core.push(logits)

    def text(self) -> str:
        """The best text."""
        return self._core.hypotheses()[0][0]

    def words(self) -> list[Word]:
        """The words of `text`, with their times from the start of the stream."""
        return self.n_best()[0].words or []

    def n_best(self) -> list[Hypothesis]:
        """Up to as many texts as the stream was started for, best first."""
        return hypotheses(self._core.hypotheses(), self._frame_seconds)
