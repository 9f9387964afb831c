"""Text, n-best lists and word times from a CTC model's output."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ._alignment import Alignment, TextWord, Word
from ._core import ctc as _ctc

__all__ = ["Alignment", "Decoder", "Hypothesis", "TextWord", "Word"]

# An array, or a tensor on the CPU.
_Array = Any


class Hypothesis(NamedTuple):
    """An entry of an n-best list: its text, its log-probability, and its classes."""

    text: str
    score: float
    labels: list[int]


class Decoder:
    """Decodes and aligns scores of frames x classes, by the rules of `trainyard decode`.

    `labels` are the tokens in order of id, a mapping from tokens to ids, or the path of a
    vocabulary file. What their names leave in doubt is an error, and can be given:

    - `blank`: the blank's id. It may be one past the last label.
    - `words`: the separator's id, or "pieces", "wordpieces", "tokens" or "none".
    - `kind`: what the scores are. Logits and log-probabilities need none.
    - `language`: which to take from a file of several.

    `frame_seconds` is the time from one frame to the next, such as 0.02 for wav2vec 2.0.

    Scores are arrays or CPU tensors. Frames at either end in which all classes have one score are
    padding. Without a `beam` width, each frame's best class is taken. Each method has a `_batch`
    form, for a list of scores or a padded array with its `lengths`, which runs on `n_jobs` threads.
    """

    def __init__(
        self,
        labels: Iterable[str] | Mapping[str, int] | str | os.PathLike[str],
        *,
        blank: int | None = None,
        words: int | Literal["pieces", "wordpieces", "tokens", "none"] | None = None,
        kind: Literal["logits", "log_probabilities", "probabilities"] | None = None,
        language: str | None = None,
        frame_seconds: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        if frame_seconds is not None and not 0 < frame_seconds < math.inf:
            raise ValueError(f"frame_seconds must be above 0, not {frame_seconds}")
        self._core = _ctc.Decoder(labels, None, language, blank, words, kind)
        self._words, self._kind = words, kind
        self.frame_seconds = frame_seconds
        self.n_jobs = n_jobs

    @property
    def labels(self) -> list[str]:
        """The tokens in order of id, with any that a model may lack at the end."""
        tokens, added, _ = self._core.listing()
        return tokens + added

    def decode(self, logits: _Array, *, beam: int | None = None) -> str:
        """The text of one utterance."""
        return self._core.decode(self._one(logits), beam)[0]

    def decode_batch(
        self,
        logits: _Array | Iterable[_Array],
        lengths: _Array | None = None,
        *,
        beam: int | None = None,
        batch_first: bool = True,
    ) -> list[str]:
        """The text of each utterance."""
        return self._core.decode(self._batch(logits, lengths, batch_first), beam)

    def n_best(self, logits: _Array, n: int = 10, *, beam: int = 100) -> list[Hypothesis]:
        """Up to `n` labellings, best first. Two may spell one text, with other separators."""
        return list(map(Hypothesis._make, self._core.n_best(self._one(logits), n, beam)[0]))

    def n_best_batch(
        self,
        logits: _Array | Iterable[_Array],
        lengths: _Array | None = None,
        *,
        n: int = 10,
        beam: int = 100,
        batch_first: bool = True,
    ) -> list[list[Hypothesis]]:
        """An n-best list for each utterance."""
        lists = self._core.n_best(self._batch(logits, lengths, batch_first), n, beam)
        return [list(map(Hypothesis._make, found)) for found in lists]

    def words(self, logits: _Array, *, beam: int | None = None) -> list[Word]:
        """The words of `decode`, with their times."""
        return self._timed(self._core.words(self._one(logits), beam))[0]

    def words_batch(
        self,
        logits: _Array | Iterable[_Array],
        lengths: _Array | None = None,
        *,
        beam: int | None = None,
        batch_first: bool = True,
    ) -> list[list[Word]]:
        """The words of each utterance."""
        return self._timed(self._core.words(self._batch(logits, lengths, batch_first), beam))

    def align(self, logits: _Array, text: str, *, exact: bool = False) -> Alignment:
        """Which words of `text` were spoken, and when. Words come back as they were written.

        The audio may have speech that the text lacks, and the text words that nobody spoke or that
        the vocabulary cannot spell. With `exact`, every word was spoken and nothing else.
        """
        return Alignment(self._core.align(self._one(logits), [text], exact)[0], self.frame_seconds)

    def align_batch(
        self,
        logits: _Array | Iterable[_Array],
        texts: Sequence[str],
        lengths: _Array | None = None,
        *,
        exact: bool = False,
        batch_first: bool = True,
    ) -> list[Alignment]:
        """The alignment of each utterance with its text."""
        if isinstance(texts, str):
            raise TypeError("texts must be a list with a str for each utterance")
        batch = self._batch(logits, lengths, batch_first)
        found = self._core.align(batch, list(texts), exact)
        return [Alignment(one, self.frame_seconds) for one in found]

    def _one(self, logits: _Array) -> tuple[Any, str, Any, int | None]:
        return logits, "one", None, self.n_jobs

    def _batch(
        self, logits: _Array, lengths: _Array | None, batch_first: bool
    ) -> tuple[Any, str, Any, int | None]:
        padded = "batch_first" if batch_first else "time_first"
        # A pandas column, or a ragged array, holds whole arrays as objects.
        is_padded = hasattr(logits, "shape") and str(getattr(logits, "dtype", "")) != "object"
        return logits, padded if is_padded else "list", lengths, self.n_jobs

    def _timed(self, utterances: list[list[tuple[str, int, int, float]]]) -> list[list[Word]]:
        step = self.frame_seconds or 1
        return [
            [Word(text, start * step, end * step, sure) for text, start, end, sure in words]
            for words in utterances
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_core": self._core.listing()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        tokens, added, blank = state["_core"]
        self._core = _ctc.Decoder(tokens, added, None, blank, self._words, self._kind)
