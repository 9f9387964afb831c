"""LightGBM's side of `real_lightgbm.rs`: `lightgbm_peer.py TASK`, with cases as JSON."""

import json
import sys
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

Case = dict[str, Any]


def answer(model: Any, table: Any, rows: list[list[str]]) -> Case:
    predictions = model.predict(table, num_threads=1).ravel().tolist()
    return {"model": model.model_to_string(), "rows": rows, "predictions": predictions}


def predict(case: Case) -> Case:
    model = lightgbm.Booster(model_str=case["model"])
    if not model.pandas_categorical:
        return answer(model, np.array([[float(x) for x in row] for row in case["rows"]]), [])
    return answer(model, pd.DataFrame(case["rows"]).astype({0: float, 1: "category"}), [])


def refit(case: Case) -> Case:
    """Refits by what the text says, and again by the parameters that it should have said."""
    model = lightgbm.Booster(model_str=case["model"])
    told = lightgbm.Booster(model_str=case["model"])
    told.params = case["expected"]
    rows = np.array(case["rows"])

    def refitted(booster: Any) -> Any:
        booster.params.update(verbose=-1, num_threads=1)
        return booster.refit(rows, case["labels"], decay_rate=0.5).predict(rows).ravel().tolist()

    names = model.dump_model()["feature_names"]
    return {"names": names, "predictions": refitted(model), "expected": refitted(told)}


def explain(case: Case) -> Case:
    """The sum of each row's SHAP values, in units of probability."""
    import shap

    model = lightgbm.Booster(model_str=case["model"])
    rows = np.array(case["rows"], dtype=float)
    explainer = shap.TreeExplainer(model, rows, model_output="probability")
    sums = explainer.shap_values(rows).sum(axis=1) + explainer.expected_value
    return {**case, "predictions": sums.tolist()}


def train(kind: str) -> Case:
    """Beside a plain category column, one of each kind that LightGBM records differently."""
    rng = np.random.default_rng(1)
    x, city, code = rng.normal(size=500), rng.integers(4, size=500), rng.integers(7, size=500)
    names = np.array(list("gfedcba"))
    other = {
        "ordered": pd.Categorical(names[code], names, ordered=True),
        "constant": pd.Categorical(["only"] * 500),
        "truth": pd.Categorical(code > 2),
        "codes": code * 5,
    }[kind]
    table = pd.DataFrame({"x": x, "other": other, "city": pd.Categorical(names[city])})
    categorical = ["other", "city"] if kind == "codes" else "auto"
    data = lightgbm.Dataset(table, x + city % 2 + code % 3, categorical_feature=categorical)
    model = lightgbm.train({"verbose": -1, "num_threads": 1, "min_data_per_group": 5}, data, 5)
    return answer(model, table, [[str(cell) for cell in row] for row in table.to_numpy()])


if __name__ == "__main__":
    cases = json.load(sys.stdin.buffer)
    if sys.argv[1] == "train":
        json.dump([train(kind) for kind in ("ordered", "constant", "truth", "codes")], sys.stdout)
    else:
        task = {"predict": predict, "refit": refit, "explain": explain}[sys.argv[1]]
        json.dump([task(case) for case in cases], sys.stdout)
