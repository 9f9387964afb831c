"""N-gram language models: load, estimate, score and save them.

Wherever a whole text is taken, a string or a path names a file with a sentence on each line, and
any other iterable gives the sentences themselves. White space separates words.
"""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ._core import lm as _lm

__all__ = ["Model", "Perplexity", "estimate", "load"]

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Perplexity:
    """How well a model predicts a text. The ends of sentences count in both perplexities."""

    sentences: int
    words: int
    unknown_words: int
    log10: float
    with_unknown: float
    without_unknown: float


class Model:
    """An n-gram model, from `load` or `estimate`. It never changes, and it pickles."""

    def __init__(self, core: _lm.Model) -> None:
        if not isinstance(core, _lm.Model):
            raise TypeError("a model comes from trainyard.lm.load or trainyard.lm.estimate")
        self._core = core

    @property
    def order(self) -> int:
        """The number of words in the longest n-grams."""
        return len(self.counts)

    @property
    def counts(self) -> list[int]:
        """The numbers of unigrams, bigrams and so on."""
        return self._core.counts()

    def words(self) -> list[str]:
        """Every word, with the markers `<s>`, `</s>` and `<unk>`."""
        return self._core.words()

    def score(self, sentence: str, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence: after `<s>` if `bos`, and with `</s>` if `eos`."""
        return self._core.score(sentence, bos, eos)

    def word_scores(self, sentence: str, bos: bool = True, eos: bool = True) -> list[float]:
        """The terms of `score`: one for each word, and then one for the end if `eos`."""
        return self._core.word_scores(sentence, bos, eos)

    def perplexity(self, text: _Path | Iterable[str]) -> Perplexity:
        """How well the model predicts a file of sentences, or an iterable of them."""
        return Perplexity(*self._core.perplexity(text))

    def save(self, path: _Path, format: Literal["arpa", "snapshot"] | None = None) -> None:
        """Writes the model: by default as a snapshot if the name ends in `.snapshot`, else as ARPA.

        A further `.gz` compresses it.
        """
        self._core.save(path, format)

    def __contains__(self, word: str) -> bool:
        return self._core.knows(word)

    def __repr__(self) -> str:
        return f"<trainyard.lm.Model of order {self.order}, with counts {self.counts}>"


def load(path: _Path) -> Model:
    """Opens an ARPA file or a snapshot, plain or gzipped, and warns of what is odd about it."""
    core, notes = _lm.load(path)
    for note in notes:
        warnings.warn(f"{os.fspath(path)}: {note}", stacklevel=2)
    return Model(core)


def estimate(
    text: _Path | Iterable[str],
    order: int = 3,
    *,
    prune: Iterable[int] = (),
    n_jobs: int | None = None,
) -> Model:
    """An interpolated modified Kneser-Ney model of a file of sentences, or an iterable of them.

    `prune` leaves out the unigrams, bigrams and so on that occur at most so many times, as in
    `[0, 0, 1]`. Its last number also holds for higher orders.
    """
    core, notes = _lm.estimate(text, order, list(prune), n_jobs)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Model(core)
