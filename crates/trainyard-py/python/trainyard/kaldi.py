"""Kaldi's archives (ark), script files (scp) and data folders.

Entries are arrays in the precision in which they were stored: compressed matrices are float32,
text is float64, and integers are int64. An scp entry that is a shell command is refused.
"""

import operator
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._core import feeding as _feeding
from ._corpus import Corpus

__all__ = ["Corpus", "Table", "Writer", "read", "read_array"]

_Path = str | os.PathLike[str]


def read(path: _Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """The keys and arrays of an ark, a gzipped ark or an scp, in order."""
    return _feeding.Reader(path)


def read_array(path: _Path) -> NDArray[Any]:
    """The one array of a file without keys, such as global CMVN statistics."""
    return _feeding.read_object(path)


class Table:
    """The entries of an scp or a plain ark, by key or by position, each read when it is asked for.

    As with a dict, iterating gives the keys. It pickles as its path, and works after a fork.
    """

    def __init__(self, path: _Path) -> None:
        self.path = path
        self._script = _feeding.Script(path)
        self._keys = self._script.keys()

    @cached_property
    def _positions(self) -> dict[str, int]:
        positions: dict[str, int] = {}
        for position, key in enumerate(self._keys):
            if positions.setdefault(key, position) != position:
                raise ValueError(f"{self.path}: two entries have the key {key!r}")
        return positions

    def keys(self) -> list[str]:
        """The keys, in the file's order."""
        return list(self._keys)

    def values(self) -> Iterator[NDArray[Any]]:
        """The arrays, each read when its turn comes."""
        return map(self._script.read, range(len(self)))

    def items(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """The keys with their arrays."""
        return zip(self._keys, self.values(), strict=True)

    def lengths(self) -> NDArray[np.int64]:
        """Each entry's number of rows. Of a binary matrix only the header is read."""
        return np.array(self._script.lengths(), np.int64)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __contains__(self, key: object) -> bool:
        return key in self._positions

    def __getitem__(self, which: str | int) -> NDArray[Any]:
        if isinstance(which, str):
            return self._script.read(self._positions[which])
        if not -len(self) <= operator.index(which) < len(self):
            raise IndexError(f"{self.path} has {len(self)} entries, and none at {which}")
        return self._script.read(which % len(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)


class Writer:
    """Writes an ark and, on request, its scp.

    The files appear when the `with` block ends, or on `close`. If the block fails, or the writer
    is never closed, nothing is written and older files stay as they were.

    The encodings "CM", "CM2" and "CM3" are Kaldi's lossy forms of a matrix, and "compressed"
    chooses among them as Kaldi does.
    """

    def __init__(
        self,
        ark: _Path,
        scp: _Path | None = None,
        *,
        encoding: Literal["binary", "text", "compressed", "CM", "CM2", "CM3"] = "binary",
    ) -> None:
        self._core = _feeding.Writer(ark, scp, encoding)
        self._is_committed = False

    def write(self, key: str, array: Any) -> None:
        """Adds a matrix, a vector of floats, or a vector of integers."""
        self._core.write(key, array)

    __setitem__ = write

    def close(self) -> None:
        """Puts the files in place."""
        if not self._is_committed:
            self._core.commit()
            self._is_committed = True

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()
        else:
            self._core.discard()
