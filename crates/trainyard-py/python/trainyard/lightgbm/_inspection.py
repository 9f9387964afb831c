"""A model's trees and contributions, in the shapes that LightGBM gives them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._messages import LightGBMError

_DENSE_VALUES = 1 << 22


def sparse_contributions(explain: Callable[[Any], Any], table: Any, outputs: int) -> Any:
    """A sparse matrix for each output. `explain` is dense, and gets a block of rows at a time."""
    from scipy import sparse

    rows, width = table.tocsr(), table.shape[1] + 1
    block = max(_DENSE_VALUES // (width * outputs), 1)
    parts: list[list[Any]] = [[] for _ in range(outputs)]
    for start in range(0, max(table.shape[0], 1), block):
        values = explain(rows[start : start + block])
        for output, of_output in enumerate(parts):
            of_output.append(sparse.csr_matrix(values[:, output]))
    matrices = [sparse.vstack(one, "csc" if table.format == "csc" else "csr") for one in parts]
    return matrices if outputs > 1 else matrices[0]


def as_frame(dump: dict[str, Any]) -> Any:
    """A row for each node and leaf of `dump_model`'s trees."""
    import pandas

    if not dump["tree_info"]:
        raise LightGBMError("there are no trees in this Booster")
    return pandas.DataFrame([_as_row(dump, *place) for place in _nodes(dump)])


def threshold_histogram(dump: dict[str, Any], feature: int | str, bins: Any, as_table: bool) -> Any:
    """Counts and edges as numpy gives them, or a table of the bins that are not empty."""
    column = dump["feature_names"].index(feature) if isinstance(feature, str) else feature
    values = [node["threshold"] for *_, node in _nodes(dump) if node.get("split_feature") == column]
    if any(isinstance(value, str) for value in values):
        raise LightGBMError("a feature of categories has no thresholds")
    different = max(len(set(values)), 1)
    if bins is None or (as_table and isinstance(bins, int)):
        bins = max(min(bins or different, different), 1)
    counts, edges = np.histogram(values, bins)
    if not as_table:
        return counts, edges
    import pandas

    table = np.column_stack([edges[1:], counts])[counts > 0]
    return pandas.DataFrame(table, columns=["SplitValue", "Count"])


def _nodes(dump: dict[str, Any]) -> Iterator[tuple[int, int, Any, dict[str, Any]]]:
    """Each node and leaf, left before right, after its tree, depth and parent."""
    for tree in dump["tree_info"]:
        pending = [(1, None, tree["tree_structure"])]
        while pending:
            depth, parent, node = pending.pop()
            yield tree["tree_index"], depth, parent, node
            if "split_index" in node:
                pending += [(depth + 1, node, node[side]) for side in ("right_child", "left_child")]


def _as_row(
    dump: dict[str, Any], tree: int, depth: int, parent: Any, node: dict[str, Any]
) -> dict[str, Any]:
    def index(node: Any) -> str | None:
        if node is None:
            return None
        is_split = "split_index" in node
        return (
            f"{tree}-S{node['split_index']}" if is_split else f"{tree}-L{node.get('leaf_index', 0)}"
        )

    is_split = "split_index" in node
    prefix = "internal" if is_split else "leaf"
    return {
        "tree_index": tree,
        "node_depth": depth,
        "node_index": index(node),
        "left_child": index(node.get("left_child")),
        "right_child": index(node.get("right_child")),
        "parent_index": index(parent),
        "split_feature": dump["feature_names"][node["split_feature"]] if is_split else None,
        **{key: node.get(key) for key in ("split_gain", "threshold", "decision_type")},
        "missing_direction": {True: "left", False: "right", None: None}[node.get("default_left")],
        "missing_type": node.get("missing_type"),
        **{key: node.get(f"{prefix}_{key}") for key in ("value", "weight", "count")},
    }
