"""A table's features, read by LightGBM's rules: pandas' categories are their codes."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _columns
from .._core import trees
from .._tables import Table, default_names, distinct_names, is_instance, is_path, tell
from ._messages import LightGBMError, as_lightgbm_error
from ._params import is_on, look_up, threads

Lists = dict[int, tuple[bool, list[str] | None]]


@dataclass
class Features:
    """Rows as the trees test them."""

    values: trees.Values
    schema: trees.Schema
    # Columns of categories whose codes are split as amounts.
    ordered: list[int] = field(default_factory=list)
    # A file has its own.
    labels: Any = None
    queries: Any = None
    weights: Any = None
    offsets: Any = None


def learn(data: Any, names: Any, categorical: Any, params: dict[str, Any]) -> Features:
    """Reads a table for a new model. `names` and `categorical` may be "auto"."""
    if is_path(data):
        features = _read_file(data, params)
        return _described(features, names, categorical, {}, set())
    table = as_table(data)
    if table.is_plain_array:
        features = Features(table.values(), trees.Schema(table.columns))
        return _described(features, names, categorical, {}, set())

    lists, codes, unordered = Lists(), {}, set()
    for at, dtype in enumerate(table.data.dtypes if table.is_pandas else ()):
        if is_instance(dtype, "pandas", "CategoricalDtype") and (listed := _listed(dtype)):
            column = table.data.iloc[:, at].array.codes
            lists[at], codes[at] = listed, _columns.of_array(column, str(at), column < 0)
            unordered |= set() if dtype.ordered else {at}
    own = _as_words(table.labels or default_names(table.columns))
    frame = table.frame(own, codes)
    named = _named(trees.Schema(table.columns).with_names(own), names)
    declared = set() if _is_auto(categorical) else _positions(categorical, named)
    # Numbers that are declared are their own codes, and are read as numbers.
    listed_by_us = [own[at] for at in frame.words_and_times() if at in declared]
    with as_lightgbm_error():
        # Every column stays a feature, since LightGBM's users count on their positions.
        read = trees.read(frame, categorical=listed_by_us, keeps_ids=True, n_jobs=threads(params))
    tell(read.notes)
    return _described(Features(read.values, read.schema), names, categorical, lists, unordered)


def follow(data: Any, schema: trees.Schema, params: dict[str, Any], continues: bool) -> Features:
    """Reads a table to validate or continue a model of this `schema`."""
    if is_path(data):
        return _read_file(data, params, schema=schema, continues=continues)
    table = as_table(data)
    names = names_for(table, schema)
    if table.is_plain_array:
        return Features(table.values(), schema)
    frame = table.frame(names)
    with as_lightgbm_error():
        read = trees.read(frame, schema=schema, continues=continues, n_jobs=threads(params))
    tell(read.notes)
    return Features(read.values, read.schema)


def as_table(data: Any) -> Table:
    """A table, or a list of arrays that are its parts."""
    are_parts = isinstance(data, list) and data and getattr(data[0], "ndim", 0) == 2
    return Table(np.concatenate(data) if are_parts else data)


def names_for(table: Table, schema: trees.Schema) -> list[str]:
    """The table's own names if the model's are among them. Otherwise columns go by position."""
    names = schema.names
    if names and table.names and (table.names == names or schema.is_among(table.names)):
        return table.names
    if table.columns != schema.columns:
        raise LightGBMError(
            f"the number of features in the data ({table.columns}) is not the same as it was in "
            f"training ({schema.columns})"
        )
    return names or default_names(table.columns)


def pandas_lists(schema: trees.Schema) -> list[list[Any]] | None:
    """The lists of categories, as LightGBM's `pandas_categorical`."""
    lists = [
        listed if are_texts else list(map(json.loads, listed))
        for are_texts, listed in schema.categories.values()
        if listed is not None
    ]
    return lists or None


def _read_file(path: Any, params: dict[str, Any], **purpose: Any) -> Features:
    for name in ("weight_column", "group_column", "ignore_column"):
        if look_up(params, name, "") != "":
            raise LightGBMError(f"the parameter {name} is not supported; read the file as a frame")
    if os.path.exists(f"{os.fspath(path)}.position"):
        raise LightGBMError(f"position is not supported, but there is {os.fspath(path)}.position")
    header = is_on(params, "header")
    label = str(look_up(params, "label_column") or 0).removeprefix("name:")
    with as_lightgbm_error():
        read = trees.read(path, label=label, header=header, n_jobs=threads(params), **purpose)
    tell(read.notes)
    features = Features(read.values, read.schema, labels=read.labels, queries=read.queries)
    features.weights, features.offsets = _beside(path, "weight"), _beside(path, "init")
    return features


def _beside(path: Any, ending: str) -> Any:
    """The numbers in the file that has this further ending, if there is one."""
    name = f"{os.fspath(path)}.{ending}"
    try:
        return np.loadtxt(name, ndmin=2) if os.path.exists(name) else None
    except ValueError as error:
        raise LightGBMError(f"{name}: {error}") from None


def _as_words(labels: Any) -> list[str]:
    return distinct_names(str(label).replace(" ", "_") for label in labels)


def _listed(dtype: Any) -> tuple[bool, list[str]] | None:
    """Whether a pandas categorical's categories are texts, and their list. Dates have none."""
    categories = _columns.category_values(dtype).tolist()
    if all(isinstance(category, str) for category in categories):
        return True, categories
    if all(isinstance(one, int | float) and abs(one) != np.inf for one in categories):
        return False, list(map(json.dumps, categories))
    return None


def _described(
    features: Features, names: Any, categorical: Any, lists: Lists, unordered: set[int]
) -> Features:
    schema = _named(features.schema, names)
    chosen = unordered if _is_auto(categorical) else _positions(categorical, schema)
    codes: Lists = {at: (False, None) for at in chosen - schema.categories.keys()}
    features.schema = schema.with_categories(codes | lists)
    features.ordered = sorted(lists.keys() - chosen)
    return features


def _named(schema: trees.Schema, names: Any) -> trees.Schema:
    if _is_auto(names):
        return schema
    if len(names) != schema.columns:
        raise ValueError(f"there are {len(names)} feature names for {schema.columns} features")
    return schema.with_names(_as_words(names))


def _is_auto(choice: Any) -> bool:
    return choice is None or (isinstance(choice, str) and choice == "auto")


def _positions(columns: Any, schema: trees.Schema) -> set[int]:
    if isinstance(columns, str):
        items = [item for item in columns.removeprefix("name:").split(",") if item]
        columns = items if columns.startswith("name:") else map(int, items)
    position_of = {
        name: at for at, name in enumerate(schema.names or default_names(schema.columns))
    }

    def position(column: Any) -> int:
        found = position_of.get(_as_words([column])[0]) if isinstance(column, str) else column
        if found is None or found not in range(schema.columns):
            raise TypeError(f"the categorical feature {column!r} is no column's name or position")
        return int(found)

    return set(map(position, columns))
