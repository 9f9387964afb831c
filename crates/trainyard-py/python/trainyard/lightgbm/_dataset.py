"""Rows with their labels."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import trees
from .._tables import by_output, default_names, is_path, is_sparse, vector
from . import _features
from ._features import Features
from ._messages import LightGBMError, as_lightgbm_error
from ._params import look_up

_FIELDS = ("label", "weight", "init_score", "group")


class Dataset:
    """Rows to train or validate on. It refers to `data`, which must not change while it is used.

    `data` is an array, a sparse matrix, a frame, or the path of a CSV, LibSVM or Parquet file.
    `group` holds the size of each query, and `init_score` each row's offset.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        reference: "Dataset | None" = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        params: dict[str, Any] | None = None,
        free_raw_data: bool = True,
        position: Any = None,
    ) -> None:
        self.data, self.reference, self.free_raw_data = data, reference, free_raw_data
        self.label, self.weight, self.group, self.init_score = label, weight, group, init_score
        self._names, self.categorical_feature = feature_name, categorical_feature
        self.params = dict(params or {})
        self.used_indices: Any = None
        self._features: Features | None = None
        self._learned_with: str | None = None
        # How often a field was set, so that a booster in training can notice.
        self._edits = 0
        self.set_position(position)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_features": None}

    @property
    def feature_name(self) -> Any:
        """The columns' names once the data is read, and until then what was given."""
        return self._names if self._features is None else self.get_feature_name()

    @feature_name.setter
    def feature_name(self, names: Any) -> None:
        self.set_feature_name(names)

    def construct(self) -> "Dataset":
        """Reads the data now, and not when it is first used."""
        self._learned()
        return self

    def create_valid(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        params: dict[str, Any] | None = None,
        position: Any = None,
    ) -> "Dataset":
        """A validation set whose columns are read as this one's."""
        return Dataset(
            data, label, self, weight, group, init_score, params=params, position=position
        )

    def subset(
        self, used_indices: Iterable[int], params: dict[str, Any] | None = None
    ) -> "Dataset":
        """Some of the rows, in their order here."""
        rows = np.sort(np.fromiter(used_indices, np.int64))
        if len(rows) and not 0 <= rows[0] <= rows[-1] < self.num_data():
            raise LightGBMError(f"a subset's rows must be between 0 and {self.num_data() - 1}")
        part = Dataset(None, reference=self, params=self.params if params is None else params)
        part.used_indices = rows
        for name in ("label", "weight", "init_score"):
            values = self.get_field(name)
            part.set_field(name, None if values is None else values[rows])
        if (sizes := self.get_group()) is not None:
            queries = np.repeat(np.arange(len(sizes)), sizes)[rows]
            part.group = np.unique(queries, return_counts=True)[1]
        return part

    def set_field(self, field_name: str, data: Any) -> "Dataset":
        """Sets `label`, `weight`, `init_score` or `group`."""
        setattr(self, self._field(field_name), data)
        self._edits += 1
        return self

    def get_field(self, field_name: str) -> Any:
        """One of those, or `None`. Here `group` is each query's first row, and then the end."""
        values = getattr(self, f"get_{self._field(field_name)}")()
        is_sizes = field_name == "group" and values is not None
        return np.cumsum([0, *values], dtype=np.int32) if is_sizes else values

    def set_label(self, label: Any) -> "Dataset":
        """Sets the labels."""
        return self.set_field("label", label)

    def set_weight(self, weight: Any) -> "Dataset":
        """Sets the rows' weights."""
        return self.set_field("weight", weight)

    def set_init_score(self, init_score: Any) -> "Dataset":
        """Sets the rows' offsets."""
        return self.set_field("init_score", init_score)

    def set_group(self, group: Any) -> "Dataset":
        """Sets the queries' sizes."""
        return self.set_field("group", group)

    def set_position(self, position: Any) -> "Dataset":
        """Refuses positions, whose bias we do not model."""
        if position is not None:
            raise LightGBMError("position is not supported")
        return self

    def set_reference(self, reference: "Dataset") -> "Dataset":
        """Reads the columns as `reference` does."""
        return self if self.used_indices is not None else self._changed(reference=reference)

    def set_feature_name(self, feature_name: Any) -> "Dataset":
        """Names the columns."""
        return self._changed(_names=feature_name)

    def set_categorical_feature(self, categorical_feature: Any) -> "Dataset":
        """Says which columns are categories, by name or position."""
        return self._changed(categorical_feature=categorical_feature)

    def get_label(self) -> Any:
        """The labels."""
        label = self._or_from_file(self.label, "labels")
        # A custom loss may write to it, which must not reach the caller's array.
        return None if label is None else vector(label, "label").copy()

    def get_weight(self) -> Any:
        """The weights, or `None`."""
        weight = self._or_from_file(self.weight, "weights")
        return None if weight is None else vector(weight, "weight").copy()

    def get_init_score(self) -> Any:
        """The offsets, rows by outputs if there are several, or `None`."""
        init_score = self._or_from_file(self.init_score, "offsets")
        if init_score is None:
            return None
        flat, rows = by_output(init_score, "init_score", self.num_data()), self.num_data()
        return flat.reshape(-1, rows).T if len(flat) > rows and len(flat) % rows == 0 else flat

    def get_group(self) -> NDArray[np.int32] | None:
        """The queries' sizes, or `None`."""
        group = self._or_from_file(self.group, "queries")
        if group is None:
            return None
        sizes = vector(group, "group")
        if not np.all((sizes >= 0) & (sizes < 2**31) & (sizes == np.floor(sizes))):
            raise LightGBMError("group must hold the size of each query, as a whole number")
        return sizes.astype(np.int32)

    def get_position(self) -> None:
        """There are no positions."""

    def get_data(self) -> Any:
        """The data as it was given."""
        if self.used_indices is None or self.reference is None:
            return self.data
        data, rows = self.reference.get_data(), self.used_indices
        if is_sparse(data):
            return data.tocsr()[rows]
        if isinstance(data, list | np.ndarray):
            return np.asarray(data)[rows]
        return data.take(rows) if hasattr(data, "take") else data[rows]

    def get_params(self) -> dict[str, Any]:
        """The parameters that it was given."""
        return dict(self.params)

    def get_feature_name(self) -> list[str]:
        """The columns' names."""
        return self._learned().schema.names or default_names(self.num_feature())

    def num_data(self) -> int:
        """The number of rows."""
        return self._learned().values.rows if self.used_indices is None else len(self.used_indices)

    def num_feature(self) -> int:
        """The number of columns."""
        return self._learned().schema.columns

    def _field(self, name: str) -> str:
        if name not in _FIELDS:
            raise LightGBMError(f"there is no field {name!r}; there are {', '.join(_FIELDS)}")
        return name

    def _or_from_file(self, given: Any, part: str) -> Any:
        return getattr(self._learned(), part) if given is None and is_path(self.data) else given

    def _changed(self, **attributes: Any) -> "Dataset":
        vars(self).update(attributes, _features=None)
        return self

    def _learned(self, params: dict[str, Any] | None = None) -> Features:
        """The features for a new model. Training's `params` may name the categories too."""
        is_training, params = params is not None, {**self.params, **(params or {})}
        categorical = self.categorical_feature
        if isinstance(categorical, str) and categorical == "auto":
            categorical = look_up(params, "categorical_feature", categorical)
        if self.used_indices is not None and self.reference is not None:
            return self._own_rows(self.reference._learned(params if is_training else None))
        # Only training can change which columns are categories.
        if self._features is None or (is_training and repr(categorical) != self._learned_with):
            self._features, self._learned_with = self._learn(categorical, params), repr(categorical)
        return self._features

    def _learn(self, categorical: Any, params: dict[str, Any]) -> Features:
        if self.reference is None:
            return _features.learn(self.data, self._names, categorical, params)
        like = self.reference._learned()
        features = _features.follow(self.data, like.schema, params, continues=False)
        return replace(features, ordered=like.ordered)

    def _following(self, schema: trees.Schema, params: dict[str, Any], continues: bool) -> Features:
        """The features for a model of this `schema`."""
        params = {**self.params, **params}
        if self.used_indices is not None and self.reference is not None:
            return self._own_rows(self.reference._following(schema, params, continues))
        if self._features is not None and self._features.schema == schema:
            return self._features
        features = _features.follow(self.data, schema, params, continues)
        self._features = self._features or features
        return features

    def _own_rows(self, whole: Features) -> Features:
        return replace(whole, values=whole.values.take(self.used_indices.astype(np.uint64)))

    def _rows(self, values: trees.Values, is_binary: bool) -> trees.Rows:
        labels, rows = self.get_label(), values.rows
        if labels is None:
            raise LightGBMError("the Dataset has no label")
        # LightGBM takes every positive label for class 1, and so reads -1 and 1.
        if is_binary and len(labels) and labels.min() <= 0 < labels.max():
            labels = np.where(np.isnan(labels), labels, labels > 0)
        init_score = self._or_from_file(self.init_score, "offsets")
        offsets = None if init_score is None else by_output(init_score, "init_score", rows)
        sizes = self.get_group()
        queries = None if sizes is None else sizes.tolist()
        with as_lightgbm_error():
            return trees.Rows(values, labels, self.get_weight(), offsets, queries)
