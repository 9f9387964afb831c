"""A table with its labels, and the other things that are known of each row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import trees
from ._sklearn import targets
from ._tables import Table, as_array, by_output, is_missing, vector


@dataclass
class Examples:
    """As the caller gave them. The last three may each be the name of a column of `X`."""

    X: Any
    y: Any
    sample_weight: Any = None
    offset: Any = None
    group: Any = None

    @cached_property
    def table(self) -> Table:
        """The features."""
        table = Table(self.X)
        if table.rows == 0:
            raise ValueError("the table has no rows")
        return table

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The labels, in their own type."""
        return targets(self.y, self.table.rows)

    @property
    def columns_used(self) -> list[str]:
        """The columns that have one of these roles."""
        parts = self.sample_weight, self.offset, self.group
        return [part for part in parts if isinstance(part, str)]

    def weights(self) -> NDArray[np.float64] | None:
        """The rows' weights."""
        given = self.table.column_or(self.sample_weight)
        return None if given is None else vector(given, "sample_weight", self.table.rows)

    def groups(self) -> NDArray[np.uint64] | None:
        """A number for each row's group."""
        if self.group is None:
            return None
        ids, rows = as_array(self.table.column_or(self.group)), self.table.rows
        if ids.shape != (rows,):
            raise ValueError(
                f"group must name the group of each of {rows} rows, not be {ids.shape}"
            )
        cells = ids.tolist()
        number_of = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
        for cell in number_of:
            if is_missing(cell):
                row = next(row for row, other in enumerate(cells) if other is cell)
                raise ValueError(f"the group of row {row} is missing")
        return np.fromiter(map(number_of.__getitem__, cells), np.uint64, rows)

    def rows(self, values: trees.Values, labels: NDArray[np.float64], outputs: int) -> trees.Rows:
        """All of it, with the features and the labels as numbers."""
        offsets = None if self.offset is None else offsets_of(self.table, self.offset, outputs)
        return trees.Rows(values, labels, self.weights(), offsets, groups=self.groups())


def offsets_of(table: Table, given: Any, outputs: int) -> NDArray[np.float64]:
    """Output by output, from a column's name, one number, one for each row, or rows by outputs."""
    given = table.column_or(given)
    offsets = by_output(given if np.ndim(given) else [given] * table.rows, "offset", table.rows)
    if len(offsets) not in (table.rows, table.rows * outputs):
        raise ValueError(f"there are {len(offsets)} offsets for {table.rows} rows")
    return offsets if len(offsets) > table.rows or outputs == 1 else np.tile(offsets, outputs)


def validation_sets(valid: Any, parts: tuple[str, ...], training: Examples) -> list[Examples]:
    """From a tuple of these `parts`, or a list of them. Columns that training named go again."""
    sets = [valid] if isinstance(valid, tuple) else list(valid or ())
    if not all(isinstance(one, tuple | list) and 2 <= len(one) <= len(parts) for one in sets):
        raise TypeError(f"valid must be a tuple ({', '.join(parts)}) or a list of them")
    named = {part: getattr(training, part) for part in parts[2:]}
    named = {part: name for part, name in named.items() if isinstance(name, str)}
    return [Examples(**named | dict(zip(parts, one, strict=False))) for one in sets]
