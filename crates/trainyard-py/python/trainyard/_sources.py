"""Lists, datasets and Kaldi files, as the cache reads them."""

import copy
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._core import feeding as _feeding
from .kaldi import Corpus, Table

Transform = Callable[[Any, int], Any]
TransformLength = Callable[[int, int], int]


class Source:
    """Features, joined with any targets and weights. It pickles for a worker."""

    def __init__(
        self,
        columns: dict[str, Any],
        lengths: Any,
        dtype: DTypeLike | None,
        transform: Transform | None,
        transform_length: TransformLength | None,
    ) -> None:
        if transform is None and transform_length is not None:
            raise ValueError("transform_length needs a transform")
        self.transform, self.transform_length = transform, transform_length
        self.dtype = None if dtype is None else np.dtype(dtype)
        if self.dtype is not None and self.dtype not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, not {self.dtype}")
        self.columns = {name: _indexable(column, name) for name, column in columns.items()}
        features = self.columns["source"]
        self.count = len(features)
        self.keys = list(features) if _has_keys(features) else None
        if isinstance(features, Corpus):
            self.keys = features.ids
        for name, column in self.columns.items():
            self._check_join(name, column)
        self.is_in_memory = all(map(_is_in_memory, self.columns.values()))
        self.lengths = lengths
        if lengths is None and isinstance(features, Table):
            self.lengths = features.lengths()
        elif lengths is None and isinstance(features, Corpus):
            self.lengths = features.lengths
        elif lengths is None and _is_in_memory(features):
            items = features.values() if isinstance(features, dict) else features
            self.lengths = _lengths(items)

    def _check_join(self, name: str, column: Any) -> None:
        if name == "source":
            return
        if not _has_keys(column):
            if len(column) != self.count:
                raise ValueError(f"there are {self.count} segments, but {name} for {len(column)}")
        elif self.keys is None:
            raise ValueError(f"the {name} have keys, but the source has none to match them by")
        else:
            for key in self.keys:
                if key not in column:
                    raise ValueError(f"there are no {name} for {key!r}")

    def measure(self) -> None:
        """Reads every segment once, unless their lengths are known."""
        if self.lengths is None:
            self.lengths = _lengths(self.fetch(index) for index in range(self.count))
            # It may have been made without them.
            vars(self).pop("corpus", None)

    def fetch(self, index: int) -> tuple[Any, ...]:
        """A segment's features, and then its targets and weights if it has them."""
        source, *others = self.columns.values()
        key = None if self.keys is None else self.keys[index]
        item = source[key if isinstance(source, Mapping) else index]
        if not isinstance(item, tuple):
            return (item, *(column[key if _has_keys(column) else index] for column in others))
        if others or not 1 <= len(item) <= 3:
            raise ValueError(
                f"segment {index} is a tuple of {len(item)}, but a tuple must be (features, "
                "targets) or (features, targets, weights), with no targets given beside it"
            )
        return item

    def fetch_transformed(self, index: int, seed: int) -> tuple[Any, ...]:
        """What the transform makes of those."""
        parts = self.fetch(index)
        if self.transform is None:
            return parts
        # A transform that works in place must not change what later epochs read.
        if not isinstance(self.columns["source"], Corpus) or len(self.columns) > 1:
            parts = tuple(map(_copy, parts))
        item = self.transform(parts if len(parts) > 1 else parts[0], seed)
        return item if isinstance(item, tuple) else (item,)

    def transformed_lengths(self, seeds: list[int]) -> Any:
        """The lengths after the transform, given each segment's seed."""
        assert self.transform_length is not None
        return list(map(self.transform_length, map(int, self.lengths), seeds))

    @cached_property
    def form(self) -> SimpleNamespace:
        """What all segments are like, as the first that has no empty array shows."""
        parts: tuple[Any, ...] = (None,)
        for index in range(self.count):
            parts = self.fetch_transformed(index, 0)
            if not any(0 in np.shape(part) for part in parts):
                break
        is_double = _type_of(parts[0]) in ("float64", "float128")
        has_targets = len(parts) > 1 and 0 not in np.shape(parts[1])
        return SimpleNamespace(
            parts=len(parts),
            is_double=is_double if self.dtype is None else bool(self.dtype == np.float64),
            may_round=self.dtype is not None,
            has_float_targets=has_targets and "float" in _type_of(parts[1]),
            has_target_rows=len(parts) > 1 and len(np.shape(parts[1])) > 1,
        )

    @cached_property
    def corpus(self) -> _feeding.Corpus:
        """The Rust side. It borrows features in memory, unless it would have to convert them."""
        served = np.dtype(np.float64 if self.form.is_double else np.float32)
        names = (str(served), f"torch.{served}")
        source = self.columns["source"]
        items = source.values() if isinstance(source, dict) else source
        is_held = (
            self.is_in_memory
            and self.transform is None
            and all(
                str(kind) in names
                for kind in {getattr(_features(one), "dtype", None) for one in items}
            )
        )
        # The collector cannot see a cycle that passes through Rust.
        twin = copy.copy(self)
        changes_lengths = self.transform_length is not None and self.lengths is not None
        description = SimpleNamespace(
            form=self.form,
            fetch=twin.fetch_transformed,
            transformed_lengths=twin.transformed_lengths if changes_lengths else None,
            count=self.count,
            is_held=is_held,
            lengths=self.lengths,
            keys=None if self.keys is None else list(map(str, self.keys)),
        )
        return _feeding.Corpus(description)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "corpus"}


def _indexable(column: Any, name: str) -> Any:
    if isinstance(column, str | os.PathLike):
        return Table(column)
    if hasattr(column, "columns") and hasattr(column, "shape"):
        raise TypeError(f"{name} must be one column with an array in each cell, not a whole table")
    # Indexing a pandas Series would go by its labels.
    if type(column) in (list, tuple) or hasattr(column, "iloc"):
        return list(column)
    if type(column) is dict:
        return dict(column)
    if name == "source" and getattr(column, "ndim", None) == 2:
        raise TypeError("the source must hold a matrix for each segment; put this one in a list")
    if not (hasattr(column, "__len__") and hasattr(column, "__getitem__")):
        found = type(column).__name__
        raise TypeError(f"{name} must be a path, or have __len__ and __getitem__, not {found}")
    return column


def _is_in_memory(column: Any) -> bool:
    # A subclass may make its items anew each time.
    return type(column) in (list, dict)


def _has_keys(column: Any) -> bool:
    return isinstance(column, Mapping | Table)


def _features(item: Any) -> Any:
    return item[0] if isinstance(item, tuple) and item else item


def _copy(array: Any) -> Any:
    return array.clone() if hasattr(array, "clone") else copy.copy(array)


def _lengths(items: Any) -> Any:
    return np.array([len(_features(item)) for item in items], np.int64)


def _type_of(array: Any) -> str:
    """The name of an array's or a tensor's type, such as `float32`."""
    dtype = array.dtype if hasattr(array, "dtype") else np.asarray(array).dtype
    return getattr(dtype, "name", str(dtype).removeprefix("torch."))
