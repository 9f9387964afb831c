"""Kaldi's transforms of a sequence, and padding.

A sequence is an array or a CPU tensor with a frame in each row. Deltas and normalisation work in
float32. The rest only move values, and give float32, float64 or int64 as the input needs.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import feeding as _feeding

__all__ = [
    "CmvnStats",
    "SpecAugment",
    "chunks",
    "cmvn",
    "deltas",
    "pad",
    "sliding_cmvn",
    "splice",
    "subsample",
]

# An array, or a tensor on the CPU.
_Array = Any


def splice(
    frames: _Array, left: int = 4, right: int = 4, *, n_jobs: int | None = None
) -> NDArray[Any]:
    """Joins each frame with its neighbours, oldest first. The edge frames repeat."""
    return _feeding.splice(frames, left, right, n_jobs)


def deltas(
    frames: _Array, order: int = 2, window: int = 2, *, n_jobs: int | None = None
) -> NDArray[np.float32]:
    """Appends each frame's derivatives up to `order`, as `add-deltas` does."""
    return _feeding.deltas(frames, order, window, n_jobs)


def subsample(frames: _Array, step: int, offset: int = 0) -> NDArray[Any]:
    """A copy of every `step`-th frame from `offset` on."""
    return _feeding.subsample(frames, step, offset)


class CmvnStats:
    """Exact sums over `sequences`, such as a speaker's. They merge with `+`, in any order."""

    def __init__(self, sequences: Iterable[_Array] = (), *, n_jobs: int | None = None) -> None:
        self._core = _feeding.Stats(None)
        for frames in [sequences] if getattr(sequences, "ndim", None) == 2 else sequences:
            self.add(frames, n_jobs=n_jobs)

    @classmethod
    def from_kaldi(cls, matrix: _Array) -> "CmvnStats":
        """Takes the matrix of two rows that `compute-cmvn-stats` writes."""
        stats = cls()
        stats._core = _feeding.Stats.from_kaldi(matrix)
        return stats

    def to_kaldi(self) -> NDArray[np.float64]:
        """The matrix that `apply-cmvn` reads."""
        return self._core.to_kaldi()

    def add(self, frames: _Array, *, n_jobs: int | None = None) -> None:
        """Adds a sequence. NaN, infinity or another width is an error, and adds nothing."""
        part = _feeding.Stats(None).with_frames(frames, n_jobs)
        self._core = self._core.merged(part)

    @property
    def frames(self) -> int:
        """The number of frames seen."""
        return self._core.frames()

    @property
    def means(self) -> NDArray[np.float64]:
        """Each column's mean."""
        return np.array(self._core.means())

    @property
    def variances(self) -> NDArray[np.float64]:
        """Each column's variance, with the number of frames as the divisor."""
        return np.array(self._core.variances())

    def __add__(self, other: "CmvnStats") -> "CmvnStats":
        if not isinstance(other, CmvnStats):
            return NotImplemented
        stats = CmvnStats()
        stats._core = self._core.merged(other._core)
        return stats

    def __getstate__(self) -> str:
        return self._core.to_json()

    def __setstate__(self, state: str) -> None:
        self._core = _feeding.Stats(state)


def cmvn(
    frames: _Array,
    stats: CmvnStats | None = None,
    *,
    variance: bool = False,
    n_jobs: int | None = None,
) -> NDArray[np.float32]:
    """Subtracts each column's mean and, with `variance`, divides by its standard deviation.

    The statistics are `stats`, or else the sequence's own. A constant column becomes 0.
    """
    if stats is not None and not isinstance(stats, CmvnStats):
        raise TypeError("stats must be CmvnStats; CmvnStats.from_kaldi takes Kaldi's matrix")
    return _feeding.cmvn(frames, None if stats is None else stats._core, variance, n_jobs)


def sliding_cmvn(
    frames: _Array,
    window: int = 600,
    *,
    min_window: int = 100,
    center: bool = False,
    variance: bool = False,
    n_jobs: int | None = None,
) -> NDArray[np.float32]:
    """Normalises by a moving window, as `apply-cmvn-sliding` does."""
    return _feeding.sliding_cmvn(frames, window, min_window, center, variance, n_jobs)


class SpecAugment:
    """Sets random runs of frames and of columns to 0: a `transform` for `trainyard.cache`.

    Each mask is as wide as a uniform draw from 0 to the lesser of its width and its percentage of
    the axis.
    """

    def __init__(
        self,
        *,
        time_masks: int = 2,
        time_width: int = 100,
        time_percent: int = 20,
        frequency_masks: int = 2,
        frequency_width: int = 27,
        frequency_percent: int = 34,
    ) -> None:
        self._time = (time_masks, time_width, time_percent)
        self._frequency = (frequency_masks, frequency_width, frequency_percent)
        # Bad settings show now.
        self(np.zeros((0, 0)), 0)

    def __call__(self, item: Any, seed: int) -> Any:
        """A masked copy of a sequence, or a tuple whose first part is masked."""
        if isinstance(item, tuple):
            return (self(item[0], seed), *item[1:])
        return _feeding.mask(item, self._time, self._frequency, seed)


def chunks(frames: _Array, size: int, overlap: int = 0, *, full_last: bool = False) -> list[Any]:
    """Views of `size` frames or targets each. `full_last` moves the last back until it is full."""
    return [frames[start:end] for start, end in _feeding.chunks(frames, size, overlap, full_last)]


def pad(sequences: Iterable[_Array], *, batch_first: bool = True, value: float = 0) -> NDArray[Any]:
    """Stacks sequences of frames, or of labels, and fills each one's end with `value`."""
    arrays = [one if hasattr(one, "ndim") else np.asarray(one) for one in sequences]
    if all(array.ndim == 1 for array in arrays):
        columns = [array[:, None] for array in arrays]
        padded = _feeding.pad(columns, batch_first, value)
        return padded.reshape(padded.shape[:2])
    return _feeding.pad(arrays, batch_first, value)
