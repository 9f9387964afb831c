"""Arrays, sparse matrices and frames, in the forms that Rust takes."""

import os
import sys
import unicodedata
import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _columns
from ._core.trees import Column, Frame, Values


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, without importing a module that the caller has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


class Table:
    """Rows and columns, as the caller gave them."""

    def __init__(self, data: Any) -> None:
        self.labels: list[Any] | None = None
        self._given: Any = data._given if isinstance(data, Table) else data
        if isinstance(data, Table):
            self.labels, shape, data = data.labels, (data.rows, data.columns), data.data
        elif is_instance(data, "pandas", "DataFrame"):
            self.labels, shape = list(data.columns), data.shape
        elif is_sparse(data):
            shape = data.shape
        elif hasattr(data, "__arrow_c_stream__") and not _is_vector(data):
            data = Frame.of_arrow(data)
            self.labels, shape = list(data.names), (data.rows, len(data.names))
        else:
            if data is None or is_path(data) or isinstance(data, dict):
                kind = type(data).__name__
                raise TypeError(f"the table must be an array or a frame, not a {kind}")
            data = as_array(data)
            shape = data.shape
            if data.dtype.names and data.ndim == 1:
                self.labels, shape = list(data.dtype.names), (len(data), len(data.dtype.names))
        if len(shape) != 2:
            raise ValueError(
                f"the table must have rows and columns, but its shape is {shape}. Reshape your "
                "data: with reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row"
            )
        if shape[1] == 0:
            raise ValueError(f"0 feature(s) (shape={shape}) while a minimum of 1 is required.")
        self.data: Any = data
        self.rows: int = shape[0]
        self.columns: int = shape[1]

    @cached_property
    def names(self) -> list[str] | None:
        """A distinct text for each column, if they have labels."""
        return None if self.labels is None else distinct_names(self.labels)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds only plain numbers, and so has `values`."""
        if isinstance(self.data, Frame):
            return False
        return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in self._dtypes)

    @cached_property
    def _dtypes(self) -> set[Any]:
        return set(self.data.dtypes.values) if self.is_pandas else {self.data.dtype}

    @property
    def is_plain_array(self) -> bool:
        """Whether it is numbers without names, dense or sparse."""
        return self.labels is None and self.is_numeric

    @property
    def is_pandas(self) -> bool:
        """Whether it is a pandas frame."""
        return is_instance(self.data, "pandas", "DataFrame")

    def values(self) -> Values:
        """Its numbers. An array of 32-bit or 64-bit floats is not copied."""
        if not is_sparse(self.data):
            return Values.dense(_floats(self.numbers(), ("A",)))
        matrix = self.data.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        indices = np.require(matrix.indices[: matrix.nnz], np.int32, ("C", "A")).view(np.uint32)
        entries = _floats(matrix.data[: matrix.nnz], ("C", "A"))
        return Values.sparse(matrix.shape, matrix.indptr.astype(np.uint64), indices, entries)

    def numbers(self) -> Any:
        """A dense table of plain numbers, as one array."""
        if not self.is_pandas:
            return self.data
        return self.data.to_numpy(np.result_type(np.float32, *self._dtypes))

    def column_or(self, given: Any) -> Any:
        """The column that a text names, or else what was given."""
        if not isinstance(given, str):
            return given
        if given not in (self.labels or ()):
            raise ValueError(f"the table has no column {given!r}")
        return self._given[given]

    def cells(self, names: list[str], wanted: list[str]) -> Any:
        """The cells of the `wanted` columns, for plots. `None` if some are absent."""
        column_of = {name: column for column, name in enumerate(names)}
        cells = self.data.toarray() if is_sparse(self.data) else np.asarray(self._given)
        if cells.ndim != 2 or not column_of.keys() >= set(wanted):
            return None
        return cells[:, [column_of[name] for name in wanted]]

    def frame(self, names: list[str], replaced: dict[int, Column] | None = None) -> Frame:
        """Its typed columns under these names. A pandas frame may have some `replaced`."""
        data = self.data
        if isinstance(data, Frame):
            return data.renamed(names)
        if self.is_pandas:
            replaced = replaced or {}
            columns = [
                replaced.get(at) or _columns.of_series(series, names[at])
                for at, (_, series) in enumerate(data.items())
            ]
            return Frame(names, columns)
        if is_sparse(data):
            raise TypeError("a sparse matrix cannot hold the categories or dates of this model")
        vectors = [data[field] for field in data.dtype.names] if data.dtype.names else data.T
        return Frame(names, list(map(_columns.of_array, vectors, names)))


def is_sparse(data: Any) -> bool:
    """Whether it is one of scipy's sparse matrices or arrays."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def is_path(data: Any) -> bool:
    """Whether it names a file."""
    return isinstance(data, str | os.PathLike)


def default_names(columns: int) -> list[str]:
    """What columns without names are called."""
    return [f"Column_{column}" for column in range(columns)]


def distinct_names(labels: Iterable[Any]) -> list[str]:
    """The labels as the program reads names. A repeated one gets a number, as pandas gives it."""
    texts = [unicodedata.normalize("NFC", str(label)).strip() for label in labels]
    texts = [text or f"Column_{column}" for column, text in enumerate(texts)]
    given, repeats = set(texts), dict[str, int]()
    for column, text in enumerate(texts):
        if text not in repeats:
            repeats[text] = 0
            continue
        while texts[column] in given:
            repeats[text] += 1
            texts[column] = f"{text}.{repeats[text]}"
        given.add(texts[column])
    return texts


def as_array(data: Any) -> Any:
    """An array in which masked cells are missing, and each cell keeps its type."""
    if is_instance(data, "numpy.ma", "MaskedArray") and np.ma.is_masked(data):
        if data.dtype.kind in "biuf":
            floats = data.astype(np.result_type(np.float32, data.dtype))
            return np.asarray(np.ma.filled(floats, np.nan))
        return np.where(np.ma.getmaskarray(data), np.array(None), np.asarray(data, object))
    array = np.asarray(data)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    # numpy would turn the numbers that stand beside texts into texts.
    if array.dtype.kind in "US" and isinstance(data, list | tuple):
        cells = np.array(data, object)
        return array if set(map(type, cells.flat)) <= {str, np.str_} else cells
    return array


def vector(values: Any, what: str, rows: int | None = None) -> NDArray[np.float64]:
    """One number for each row."""
    array = as_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or rows not in (None, len(array)):
        wanted = "a vector" if rows is None else f"{rows} values, one for each row"
        raise ValueError(f"{what} must be {wanted}, but has the shape {array.shape}")
    if array.dtype.kind in "mM":
        raise ValueError(f"{what} must be real numbers, not {array.dtype}")
    try:
        return np.require(array, np.float64, ("C", "A"))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be numbers: {error}") from None


def by_output(values: Any, what: str, rows: int) -> NDArray[np.float64]:
    """Rows by outputs, or those already flat, as the rows of one output after another."""
    array = as_array(values)
    if array.ndim == 2 and len(array) != rows:
        raise ValueError(f"{what} must have {rows} rows, but has the shape {array.shape}")
    return vector(array.ravel("F") if array.ndim == 2 else array, what)


def flat_if_single(scores: Any) -> Any:
    """Rows by outputs, or a vector if there is one output."""
    return scores[:, 0] if scores.shape[1] == 1 else scores


def is_missing(cell: Any) -> bool:
    """Whether a label or a group is `None`, NaN, or pandas' `NA`, which cannot be compared."""
    return cell is None or type(cell).__name__ == "NAType" or cell != cell


def for_plots(tested: NDArray[np.float64], cells: Any) -> tuple[NDArray[np.float64], Any]:
    """A number and a label for each cell. Words and dates take the number that the trees test."""
    numbers, labels = tested.copy(), cells.astype(object)
    for at, column in enumerate(labels.T):
        has_words = any(isinstance(cell, str) for cell in column)
        column[list(map(is_missing, column))] = "missing" if has_words else np.nan
        if all(isinstance(cell, int | float) for cell in column):
            numbers[:, at] = column
    return numbers, labels


def tell(notes: Iterable[str]) -> None:
    """Passes on what Rust has to say of a table."""
    for note in notes:
        warnings.warn(note, UserWarning, stacklevel=4)


def _is_vector(data: Any) -> bool:
    return len(getattr(data, "shape", (0, 0))) == 1 or hasattr(data, "num_chunks")


def _floats(array: Any, requirements: Any) -> Any:
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    is_narrow = np.can_cast(array.dtype, np.float32)
    return np.require(array, np.float32 if is_narrow else np.float64, requirements)
