"""The other side of `real_lightgbm_explanations.rs`. Given no cases, it trains its own models."""

import json
import sys
from typing import Any

import lightgbm
import numpy as np

Case = dict[str, Any]


def answer(case: Case, with_interactions: bool = False) -> Case:
    model = lightgbm.Booster(model_str=case["model"])
    rows = np.array(case["rows"], dtype=float)
    found = {
        "case": case,
        "leaves": model.predict(rows, pred_leaf=True, num_threads=1).ravel().tolist(),
        "values": model.predict(rows, pred_contrib=True, num_threads=1).ravel().tolist(),
    }
    if with_interactions:
        import shap

        values = shap.TreeExplainer(model).shap_interaction_values(rows)
        found["interactions"] = values.ravel().tolist()
    return found


def train(params: dict[str, Any], categorical: list[int]) -> Case:
    rng = np.random.default_rng(1)
    table = rng.normal(size=(1500, 6))
    table[:, 5] = rng.integers(12, size=len(table))
    signal = table[:, 0] * table[:, 1] + np.sin(3 * table[:, 2]) + table[:, 5] % 3
    table[rng.random(table.shape) < 0.1] = 0
    table[rng.random(table.shape) < 0.1] = np.nan
    labels = np.digitize(signal, [0.5, 1.5]) if "num_class" in params else signal
    data = lightgbm.Dataset(table, labels, categorical_feature=categorical)
    model = lightgbm.train({"verbose": -1, "num_threads": 1, **params}, data, 6)
    rows = [[str(cell) for cell in row] for row in table[:80]]
    return {"model": model.model_to_string(), "rows": rows}


def own_answers() -> list[Case]:
    return [
        answer(train({}, []), with_interactions=True),
        answer(train({"objective": "multiclass", "num_class": 3}, [])),
        answer(train({"min_data_per_group": 5}, [5])),
        answer(train({"zero_as_missing": True, "bagging_fraction": 0.5, "bagging_freq": 1}, [5])),
        answer(train({"num_leaves": 2, "use_missing": False}, [])),
        answer(train({"num_leaves": 700, "min_data_in_leaf": 1}, []), with_interactions=True),
    ]


if __name__ == "__main__":
    cases = json.load(sys.stdin.buffer)
    json.dump([answer(case) for case in cases] or own_answers(), sys.stdout)
