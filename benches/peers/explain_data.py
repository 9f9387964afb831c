"""Writes a model and rows to explain: `explain_data.py WORKLOAD`.

A workload's folder holds `model.txt`, the same trees for XGBoost as `model.json`, and either
`x.npy` or the CSR arrays `offsets.npy`, `indices.npy` and `values.npy`.
"""

import sys
from collections.abc import Callable
from typing import Any

import hessboost
import lightgbm
import numpy as np
from scipy import sparse

import protocol
import tree_data

# Each with the number of rows to explain.
WORKLOADS: dict[str, tuple[Callable[[], tree_data.Workload], int]] = {
    "dense": (lambda: tree_data.dense(100_000), 10_000),
    "deep": (lambda: tree_data.regression(100_000, 40, rounds=10, leaves=1000), 500),
    "sparse": (tree_data.zipf_sparse, 200),
}


def write(name: str) -> None:
    folder = protocol.inputs() / "explain" / name
    if (folder / "model.txt").exists():
        return
    make, rows = WORKLOADS[name]
    x, y, settings = make()
    params = {"objective": settings.objective, "num_leaves": settings.leaves, "verbose": -1}
    rounds = settings.rounds
    if sparse.issparse(x):
        x, y, rounds = x[:20_000], y[:20_000], 50
    model = lightgbm.train(params, lightgbm.Dataset(x, y), rounds)
    folder.mkdir(parents=True, exist_ok=True)
    table: Any = x[:rows]
    if sparse.issparse(table):
        np.save(folder / "offsets.npy", table.indptr.astype(np.uint32))
        np.save(folder / "indices.npy", table.indices.astype(np.uint32))
        np.save(folder / "values.npy", table.data)
    else:
        np.save(folder / "x.npy", table)
    imported = hessboost.Booster(model.model_to_string().encode())
    imported.save_model(folder / "model.json", format="xgboost-json")
    # Last, since it marks the folder as whole.
    model.save_model(folder / "model.txt")


if __name__ == "__main__":
    for workload in sys.argv[1:]:
        write(workload)
