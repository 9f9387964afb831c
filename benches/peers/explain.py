"""LightGBM, XGBoost and hessboost on the workloads of `explain_data.py`."""

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import protocol

# Rows that are explained one call at a time, and by pairs; `explain.rs` has the same numbers.
SINGLE_ROWS, PAIRED_ROWS = 100, 500


def load_rows(folder: Path, columns: int) -> Any:
    if (folder / "x.npy").exists():
        return np.load(folder / "x.npy")
    values, indices, offsets = (
        np.load(folder / f"{name}.npy") for name in ("values", "indices", "offsets")
    )
    entries = values, indices.view(np.int32), offsets.view(np.int32)
    return sparse.csr_matrix(entries, (len(offsets) - 1, columns))


def mean_size(values: Any) -> float:
    """The sum of a row's absolute values, on average."""
    return float(abs(values).astype(np.float64).sum() / values.shape[0])


def main() -> None:
    case, peer = protocol.arguments()
    folder, library = protocol.inputs() / "explain" / case, importlib.import_module(peer)
    explain: Callable[..., Any]
    first_round: dict[str, Any] = {"iteration_range": (0, 1)}
    if peer == "lightgbm":
        model = library.Booster(model_file=folder / "model.txt")
        table, first_round = load_rows(folder, model.num_feature()), {"num_iteration": 1}
        explain = partial(model.predict, pred_contrib=True, num_threads=protocol.threads())
    else:
        model = library.Booster()
        model.load_model(folder / ("model.json" if peer == "xgboost" else "model.txt"))
        table = load_rows(folder, model.num_features())
        explain = partial(model.predict, pred_contribs=True, validate_features=False)
    # XGBoost's own matrix is made before the clock starts.
    prepare = library.DMatrix if peer == "xgboost" else lambda rows: rows

    whole = prepare(table)
    values, cost = protocol.measure(lambda: explain(whole))
    cost.report("values", mean_size(values))
    if case != "dense":
        return
    rows = [prepare(row[None].copy()) for row in table[:SINGLE_ROWS]]
    _, cost = protocol.measure(lambda: [explain(row) for row in rows])
    cost.with_calls(lambda: [explain(row, **first_round) for row in rows]).report("row_by_row")
    if peer != "lightgbm":
        some = prepare(table[:PAIRED_ROWS])
        pairs = partial(model.predict, some, pred_interactions=True, validate_features=False)
        protocol.measure(pairs)[1].report("interactions")


if __name__ == "__main__":
    main()
