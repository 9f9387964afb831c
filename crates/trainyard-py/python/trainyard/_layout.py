"""The columns that an estimator was fitted on, and how later tables are matched to them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._core import trees
from ._parameters import positions
from ._sklearn import check_width
from ._tables import Table, default_names, is_sparse, tell

Read = tuple[trees.Values, trees.Schema]


@dataclass
class Layout:
    """Each column's label if they had any, its name, and which columns became features."""

    labels: list[Any] | None
    names: list[str]
    features: list[int]

    @classmethod
    def of_schema(cls, schema: trees.Schema) -> "Layout":
        """For a model whose training table is not known."""
        names = schema.names or default_names(schema.columns)
        return cls(schema.names, names, list(range(schema.columns)))

    @classmethod
    def learn(
        cls, table: Table, categorical: Any, ignore: Any, used: list[str], n_jobs: int | None
    ) -> tuple["Layout", Read]:
        """Reads a table for a new model. The columns that are `used` otherwise are no features."""
        names = table.names or default_names(table.columns)
        labels = table.labels or names
        categorical = positions(categorical, labels, "categorical")
        ignore = positions(ignore, labels, "ignore") + positions(used, labels, "fit")
        if is_sparse(table.data) and ignore:
            raise ValueError("no column of a sparse matrix can be ignored")
        if is_sparse(table.data) or (table.is_plain_array and not categorical and not ignore):
            codes = dict.fromkeys(categorical, (False, None))
            schema = trees.Schema(table.columns).with_categories({**codes})
            return cls.of_schema(schema), (table.values(), schema)
        read = trees.read(
            table.frame(names),
            categorical=[names[column] for column in categorical],
            ignore=[names[column] for column in ignore],
            n_jobs=n_jobs,
        )
        tell(read.notes)
        column_of = {name: column for column, name in enumerate(names)}
        features = [column_of[name] for name in read.schema.names or ()]
        return cls(table.labels, names, features), (read.values, read.schema)

    @property
    def is_whole(self) -> bool:
        """Whether every column is a feature."""
        return len(self.features) == len(self.names)

    def names_of(self, table: Table, estimator: object) -> list[str]:
        """Columns go by name if they had names in training too, and otherwise by position."""
        if table.names is not None and self.labels is not None:
            return table.names
        check_width(table, len(self.names), estimator)
        return self.names

    def follow(self, table: Table, schema: trees.Schema, estimator: Any, continues: bool) -> Read:
        """Reads a table to measure or continue a model of this `schema`."""
        names = self.names_of(table, estimator)
        is_ready = table.is_plain_array and schema.takes_numbers and self.is_whole
        if is_ready or (is_sparse(table.data) and not schema.has_lists):
            return table.values(), schema
        frame = table.frame(names)
        read = trees.read(frame, schema=schema, continues=continues, n_jobs=estimator.n_jobs)
        tell(read.notes)
        return read.values, read.schema

    def by_column(self, by_feature: Any, axis: int) -> Any:
        """With zeros along `axis` for the columns that are no features."""
        if self.is_whole:
            return by_feature
        moved = np.moveaxis(by_feature, axis, 0)
        whole = np.zeros((len(self.names), *moved.shape[1:]))
        whole[self.features] = moved
        return np.moveaxis(whole, 0, axis)
