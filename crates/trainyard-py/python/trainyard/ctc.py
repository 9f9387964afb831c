"""Text, n-best lists and word times from a CTC model's output."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from ._alignment import Alignment, TextWord, Word
from ._core import ctc as _ctc
from ._search import HotwordList, Hotwords, Hypothesis, Stream, Tuning, hypotheses
from .lm import Model, load

__all__ = ["Alignment", "Decoder", "Hypothesis", "Stream", "TextWord", "Tuning", "Word"]

# An array, or a tensor on the CPU.
_Array = Any

_SETTINGS = _ctc.defaults()
_ALPHA, _BETA, _UNKNOWN_OFFSET, _LETTER_BONUS, _MARGIN, _TOKEN_FLOOR = _SETTINGS


class Decoder:
    """Decodes and aligns scores of frames x classes, by the rules of `trainyard decode`.

    `labels` are the tokens in order of id, a mapping from tokens to ids, or the path of a
    vocabulary file. What their names leave in doubt is an error, and can be given:

    - `blank`: the blank's id. It may be one past the last label.
    - `words`: the separator's id, or "pieces", "wordpieces", "tokens" or "none".
    - `kind`: what the scores are. Logits and log-probabilities need none.
    - `language`: which to take from a file of several.

    `frame_seconds` is the time from one frame to the next, such as 0.02 for wav2vec 2.0.

    `lm` is an n-gram model of words, or its path. `alpha` is its weight and `beta` the bonus for
    each word. An unknown word's log10 probability gets `unknown_offset`, and a known word's gets
    `letter_bonus` for each letter.

    `hotwords` are phrases to favour by `hotword_weight`, or a dict of phrases and their weights.
    That weight is 10 by default, and less in a list of over 200. The hotwords of a call replace
    the decoder's.

    With a model or hotwords the `beam` is 100 by default, hypotheses `margin` below the best are
    dropped, and tokens with a log-probability below `token_floor` are not tried. The weights and
    thresholds are attributes, which may be changed.

    Scores are arrays or CPU tensors. Frames at either end in which all classes have one score are
    padding. Without a model, hotwords or a `beam` width, each frame's best class is taken. Most
    methods have a `_batch` form, for a list of scores or a padded array with its `lengths`, which
    runs on `n_jobs` threads.
    """

    def __init__(
        self,
        labels: Iterable[str] | Mapping[str, int] | str | os.PathLike[str],
        *,
        lm: Model | str | os.PathLike[str] | None = None,
        hotwords: Hotwords | None = None,
        alpha: float = _ALPHA,
        beta: float = _BETA,
        unknown_offset: float = _UNKNOWN_OFFSET,
        letter_bonus: float = _LETTER_BONUS,
        hotword_weight: float | None = None,
        margin: float = _MARGIN,
        token_floor: float = _TOKEN_FLOOR,
        blank: int | None = None,
        words: int | Literal["pieces", "wordpieces", "tokens", "none"] | None = None,
        kind: Literal["logits", "log_probabilities", "probabilities"] | None = None,
        language: str | None = None,
        frame_seconds: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        if frame_seconds is not None and not 0 < frame_seconds < math.inf:
            raise ValueError(f"frame_seconds must be above 0, not {frame_seconds}")
        self._lm = lm if lm is None or isinstance(lm, Model) else load(lm)
        self._words, self._kind = words, kind
        self._core = _ctc.Decoder(labels, None, language, blank, words, kind, self._model())
        self.alpha, self.beta = alpha, beta
        self.unknown_offset, self.letter_bonus = unknown_offset, letter_bonus
        self.hotword_weight, self.margin, self.token_floor = hotword_weight, margin, token_floor
        self._hotwords = None if hotwords is None else HotwordList(hotwords, hotword_weight)
        self._last_hotwords: HotwordList | None = None
        self.frame_seconds = frame_seconds
        self.n_jobs = n_jobs
        self._core.check(self._request(None, 1, None))

    @property
    def labels(self) -> list[str]:
        """The tokens in order of id, with any that a model may lack at the end."""
        tokens, added, _ = self._core.listing()
        return tokens + added

    def decode(
        self, logits: _Array, *, beam: int | None = None, hotwords: Hotwords | None = None
    ) -> str:
        """The text of one utterance."""
        return self._core.decode(self._one(logits), self._request(beam, 1, hotwords))[0]

    def decode_batch(
        self,
        logits: _Array | Iterable[_Array],
        lengths: _Array | None = None,
        *,
        beam: int | None = None,
        hotwords: Hotwords | None = None,
        batch_first: bool = True,
    ) -> list[str]:
        """The text of each utterance."""
        batch = self._batch(logits, lengths, batch_first)
        return self._core.decode(batch, self._request(beam, 1, hotwords))

    def n_best(
        self,
        logits: _Array,
        n: int = 10,
        *,
        beam: int = 100,
        hotwords: Hotwords | None = None,
        times: bool = False,
    ) -> list[Hypothesis]:
        """Up to `n` hypotheses, best first, with their words if `times` is set.

        Without a model or hotwords two may spell one text, with other separators.
        """
        return self._lists(self._one(logits), self._request(beam, n, hotwords), times)[0]

    def n_best_batch(
        self,
        logits: _Array | Iterable[_Array],
        lengths: _Array | None = None,
        *,
        n: int = 10,
        beam: int = 100,
        hotwords: Hotwords | None = None,
        times: bool = False,
        batch_first: bool = True,
    ) -> list[list[Hypothesis]]:
        """An n-best list for each utterance."""
        batch = self._batch(logits, lengths, batch_first)
        return self._lists(batch, self._request(beam, n, hotwords), times)

    def words(
        self, logits: _Array, *, beam: int | None = None, hotwords: Hotwords | None = None
    ) -> list[Word]:
        """The words of `decode`, with their times."""
        (found,) = self._lists(self._one(logits), self._request(beam, 1, hotwords), True)
        return found[0].words or []

    def words_batch(
        self,
        logits: _Array | Iterable[_Array],
        lengths: _Array | None = None,
        *,
        beam: int | None = None,
        hotwords: Hotwords | None = None,
        batch_first: bool = True,
    ) -> list[list[Word]]:
        """The words of each utterance."""
        batch = self._batch(logits, lengths, batch_first)
        lists = self._lists(batch, self._request(beam, 1, hotwords), True)
        return [found[0].words or [] for found in lists]

    def stream(
        self, *, n: int = 1, beam: int | None = None, hotwords: Hotwords | None = None
    ) -> Stream:
        """Starts an utterance whose scores will come in chunks, and keeps up to `n` texts of it."""
        core = _ctc.Stream(self._core, self._request(beam, n, hotwords))
        return Stream(core, self.frame_seconds)

    def tune(
        self,
        logits: _Array | Iterable[_Array],
        texts: Sequence[str],
        lengths: _Array | None = None,
        *,
        beam: int | None = None,
        batch_first: bool = True,
    ) -> Tuning:
        """Sets `alpha`, `beta` and `unknown_offset` to make the fewest errors against `texts`."""
        batch, request = self._batch(logits, lengths, batch_first), self._request(beam, 1, None)
        tuning = Tuning(*self._core.tune(batch, request, _listed(texts)))
        self.alpha, self.beta, self.unknown_offset = tuning[:3]
        return tuning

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
        batch = self._batch(logits, lengths, batch_first)
        found = self._core.align(batch, _listed(texts), exact)
        return [Alignment(one, self.frame_seconds) for one in found]

    def _one(self, logits: _Array) -> tuple[Any, str, Any, int | None]:
        return logits, "one", None, self.n_jobs

    def _batch(
        self, logits: _Array, lengths: _Array | None, batch_first: bool
    ) -> tuple[Any, str, Any, int | None]:
        if isinstance(logits, Mapping):
            raise TypeError("the scores must be a list or an array; give the mapping's values()")
        padded = "batch_first" if batch_first else "time_first"
        # A pandas column, or a ragged array, holds whole arrays as objects.
        is_padded = hasattr(logits, "shape") and str(getattr(logits, "dtype", "")) != "object"
        return logits, padded if is_padded else "list", lengths, self.n_jobs

    def _model(self) -> Any:
        return None if self._lm is None else self._lm._core

    def _request(self, beam: int | None, n: int, hotwords: Hotwords | None) -> Any:
        weights = self.alpha, self.beta, self.unknown_offset, self.letter_bonus
        if self._lm is None and weights != _SETTINGS[:4]:
            raise ValueError("a weight such as alpha needs a language model; give the decoder lm=")
        # Another thread may replace these attributes, so each is read once.
        weight = self.hotword_weight
        if hotwords is None:
            ready = self._hotwords
            if ready is not None and ready.weight != weight:
                ready = self._hotwords = HotwordList(ready.given, weight)
        else:
            ready = self._last_hotwords
            if ready is None or not ready.matches(hotwords, weight):
                ready = self._last_hotwords = HotwordList(hotwords, weight)
        return beam, n, ready and ready.core, (*weights, self.margin, self.token_floor)

    def _lists(self, scores: Any, request: Any, times: bool) -> list[list[Hypothesis]]:
        lists = self._core.n_best(scores, request, times)
        return [hypotheses(found, self.frame_seconds) for found in lists]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_core": self._core.listing(), "_last_hotwords": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        tokens, added, blank = state["_core"]
        self._core = _ctc.Decoder(
            tokens, added, None, blank, self._words, self._kind, self._model()
        )


def _listed(texts: Sequence[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("texts must be a list with a str for each utterance")
    return list(texts)
