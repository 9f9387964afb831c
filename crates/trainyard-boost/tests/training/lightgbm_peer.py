"""LightGBM's side of `real_lightgbm.rs`: `lightgbm_peer.py TASK`, with cases as JSON."""

import json
import sys
from typing import Any

import lightgbm
import numpy as np

Case = dict[str, Any]


def train(case: Case) -> Case:
    """Trains, and predicts and measures the first `seen` rows and the others."""
    table = np.array(case["table"], dtype=float)

    def dataset(rows: slice, queries: Any) -> Any:
        weight, offset = (case[key] and case[key][rows] for key in ("weights", "offsets"))
        labels = case["labels"][rows]
        return lightgbm.Dataset(
            table[rows],
            labels,
            weight=weight,
            init_score=offset,
            group=queries,
            free_raw_data=False,
        )

    data = dataset(slice(case["seen"]), case["queries"])
    params = {"verbose": -1, "num_threads": 1, **case["settings"]}
    if params.get("objective") == "custom":
        params["objective"] = lambda scores, rows: (scores - rows.get_label(), np.ones_like(scores))
    measured: Case = {}
    model = lightgbm.train(
        params,
        data,
        int(params.pop("num_iterations")),
        valid_sets=[data],
        callbacks=[lightgbm.record_evaluation(measured)],
    )
    # LightGBM averages a forest's predictions, but not its raw scores.
    trees = model.current_iteration() if params.get("boosting") == "rf" else 1
    return {
        "model": model.model_to_string(),
        "raw": (model.predict(table, raw_score=True) / trees).T.ravel().tolist(),
        "predictions": model.predict(table).ravel().tolist(),
        "metrics": [(name, values[-1]) for name, values in measured["training"].items()],
    }


def load(case: Case) -> Case:
    model = lightgbm.Booster(model_str=case["model"])
    predictions = model.predict(np.array(case["table"], dtype=float))
    return {"predictions": predictions.ravel().tolist(), "dump": model.dump_model()}


def parameters(_: Case) -> Case:
    """Every parameter's names, and the defaults as a model states them."""
    data = lightgbm.Dataset(np.eye(2), [0, 1])
    text = lightgbm.train({"verbose": -1}, data).model_to_string()
    lines = text[text.index("parameters:") : text.index("end of parameters")].splitlines()
    defaults = [line[1:-1].split(": ", 1) for line in lines if line.startswith("[")]
    return {"names": lightgbm.basic._ConfigAliases._get_all_param_aliases(), "defaults": defaults}


if __name__ == "__main__":
    task = {"train": train, "load": load, "parameters": parameters}[sys.argv[1]]
    json.dump([task(case) for case in json.load(sys.stdin.buffer)], sys.stdout)
