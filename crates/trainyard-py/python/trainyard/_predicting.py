"""A model, and the way from a caller's table to its results."""

from typing import Any

from ._core import trees
from ._tables import Table, flat_if_single, is_sparse, tell

# A larger frame is read a chunk at a time, and never copied whole. Up to here, a copy of a column
# costs less than asking pandas for it.
_SMALL_FRAME_ROWS = 32_768
ALL_ROUNDS = (0, 2**31)


class Trees:
    """A model, with what each prediction asks of its schema."""

    def __init__(self, model: trees.Model) -> None:
        schema = model.schema
        self.whole, self.offset = model, schema.offset
        # The caller adds offsets, wherever they come from.
        self.schema = schema.with_offset(None)
        self.model = model if self.offset is None else model.with_schema(self.schema)
        self.names, self.takes_numbers = self.schema.names, self.schema.takes_numbers

    def __reduce__(self) -> tuple[Any, ...]:
        return Trees, (self.whole,)

    def rows(self, table: Table, names: list[str]) -> trees.Values | trees.Frame:
        """The table's rows, with its columns taken to have these `names`."""
        is_in_order = self.names in (None, names) and table.columns == self.schema.columns
        is_large_frame = table.is_pandas and table.rows > _SMALL_FRAME_ROWS
        if is_sparse(table.data) and not self.schema.has_lists:
            return table.values()
        if self.takes_numbers and is_in_order and not is_large_frame and table.is_numeric:
            return table.values()
        return table.frame(names)

    def predict(
        self, rows: Any, kind: str, rounds: tuple[int, int] = ALL_ROUNDS, **options: Any
    ) -> Any:
        """One `kind` of result. A single prediction or score for each row comes as a vector."""
        results, notes = self.model.predict(rows, kind, rounds, **options)
        tell(notes)
        return flat_if_single(results) if kind in ("predictions", "raw") else results
