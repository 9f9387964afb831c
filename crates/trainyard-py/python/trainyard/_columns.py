"""One column of numpy or pandas, as the typed column that Rust reads."""

import datetime
import decimal
import numbers
import sys
from typing import Any

import numpy as np

from ._core.trees import Column

_TICKS = ("s", "ms", "us", "ns")
# What stands for a missing cell besides NaN. pandas' two are known by name, so as not to import it.
_ABSENT = ("NoneType", "NAType", "NaTType")


def of_array(values: Any, name: str, missing: Any = None) -> Column:
    """A vector of any type. `missing` marks further cells that have no value."""
    kind = values.dtype.kind
    if kind in "OUST":
        return _of_objects(values.tolist(), name)
    if kind == "c":
        raise ValueError(f"Complex data not supported, in the column {name!r}")
    if kind not in "biufmM":
        raise TypeError(f"the column {name!r} has the type {values.dtype}, which cannot be read")
    dtype = values.dtype.newbyteorder("=")
    if kind == "f" and dtype.itemsize not in (4, 8):
        dtype = np.dtype(np.float64)
    if kind in "mM":
        unit, step = np.datetime_data(dtype)
        if unit not in _TICKS or step != 1:
            is_fine = unit in (*_TICKS, "ps", "fs", "as")
            dtype = np.dtype(f"{kind}8[{'ns' if is_fine else 's'}]")
        missing = np.isnat(values)
    values = np.require(values, dtype, ("C", "A"))
    return Column.of_array(values.view(np.int64) if kind in "mM" else values, dtype.name, missing)


def of_series(series: Any, name: str) -> Column:
    """A pandas column. It needs pyarrow only if pandas stores the column with it."""
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype):
        return of_array(series.to_numpy(), name)
    values = series.array
    if isinstance(dtype, pandas.CategoricalDtype):
        entries = of_series(category_values(dtype), name)
        return Column.of_codes(values.codes.astype(np.int32), entries)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return of_array(values.tz_convert(None).to_numpy(), name)
    if isinstance(dtype, pandas.PeriodDtype):
        return of_array(values.to_timestamp().to_numpy(), name)
    if isinstance(values, pandas.arrays.ArrowExtensionArray):
        import pyarrow

        joined = values.__arrow_array__().combine_chunks()
        return Column.of_arrow(pyarrow.record_batch([joined], [name]))
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "biuf":
        filled = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return of_array(filled, name, np.asarray(values.isna()))
    return of_array(np.asarray(values), name)


def category_values(dtype: Any) -> Any:
    """A pandas categorical's categories. Ranges, and a mix of types, are taken as their texts."""
    categories = dtype.categories
    is_odd = categories.inferred_type in ("interval", "mixed", "mixed-integer")
    return categories.map(str).astype(object) if is_odd else categories


def _of_objects(cells: list[Any], name: str) -> Column:
    kinds = {kind: _kind(kind, name) for kind in set(map(type, cells))}
    if set(kinds.values()) == {"number"}:
        return _of_numbers(cells, name)
    # A float may be NaN, which is a missing value among cells of any kind.
    present = [
        cell for cell in dict.fromkeys(cells) if kinds[type(cell)] != "absent" and cell == cell
    ]
    examples = {kinds[type(cell)]: cell for cell in reversed(present)}
    if len(examples) > 1:
        first, second, *_ = sorted(examples)
        raise TypeError(
            f"the column {name!r} holds both a {first}, {examples[first]!r}, and a {second}, "
            f"{examples[second]!r}; give it one type"
        )
    code_of = dict.fromkeys(cells, -1) | {cell: code for code, cell in enumerate(present)}
    codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells))
    if "text" in examples:
        texts = Column.of_texts(
            [one.decode() if isinstance(one, bytes) else one for one in present]
        )
        return texts if len(present) == len(cells) else Column.of_codes(codes, texts)
    if not present or "number" in examples:
        return _of_numbers([*present, 0], name, codes)
    dtype = "datetime64[us]" if "date" in examples else "timedelta64[us]"
    return of_array(np.array([*map(_naive, present), "NaT"], dtype)[codes], name)


def _of_numbers(cells: list[Any], name: str, codes: Any = None) -> Column:
    values = np.array(cells)
    if values.dtype.kind == "O":
        values = values.astype(np.float64)
    return of_array(values, name) if codes is None else of_array(values[codes], name, codes < 0)


def _kind(kind: type, name: str) -> str:
    if issubclass(kind, str | bytes):
        return "text"
    if kind.__name__ in _ABSENT:
        return "absent"
    if issubclass(kind, datetime.date | np.datetime64):
        return "date"
    if issubclass(kind, datetime.timedelta | datetime.time | np.timedelta64):
        return "duration"
    if issubclass(kind, numbers.Real | decimal.Decimal | np.bool_):
        return "number"
    raise TypeError(
        f"in the column {name!r}, each argument must be a string, a number or a date, "
        f"not a {kind.__name__}"
    )


def _naive(cell: Any) -> Any:
    """An instant in UTC without its zone, or a time of day as the time since midnight."""
    if isinstance(cell, datetime.time):
        day = datetime.datetime.min
        return datetime.datetime.combine(day, cell.replace(tzinfo=None)) - day
    if isinstance(cell, datetime.datetime) and cell.tzinfo is not None:
        return cell.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return cell
