"""LightGBM, XGBoost and hessboost on the workloads of `tree_data.py`."""

import importlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import protocol
from tree_data import Settings

LEARNING_RATE, MIN_ROWS = 0.1, 20
# Our default for binary and multiclass trees: no tree moves a score by more than 4.
MAX_STEP = 4 / LEARNING_RATE
# Keeps a peer's loss finite where it rules out the right label.
LEAST_PROBABILITY = 1e-15
# Rows that are predicted one call at a time; `trees.rs` has the same number.
SINGLE_ROWS = 100


def load(folder: Path, part: str, settings: Settings) -> tuple[Any, Any]:
    def array(name: str) -> Any:
        return np.load(folder / f"{part}_{name}.npy")

    y = array("y")
    if (folder / f"{part}_x.npy").exists():
        return array("x"), y
    entries = array("values"), array("indices").view(np.int32), array("offsets").view(np.int32)
    return sparse.csr_matrix(entries, (len(y), settings.columns)), y


def loss(predictions: Any, y: Any, settings: Settings) -> float:
    """Mean squared error or log loss."""
    predictions = predictions.astype(np.float64)
    if settings.objective == "regression":
        return float(np.mean((predictions - y) ** 2))
    if settings.objective == "binary":
        of_label = np.where(y == 1, predictions, 1 - predictions)
    else:
        of_label = predictions[np.arange(len(y)), y.astype(int)]
    return float(-np.log(np.maximum(of_label, LEAST_PROBABILITY)).mean())


def shared_params(settings: Settings, is_quantized: bool) -> dict[str, Any]:
    """Our safeguard, and the quantised mode, under names that the peers share."""
    params: dict[str, Any] = {}
    if settings.objective != "regression":
        params["max_delta_step"] = MAX_STEP
    if is_quantized:
        params["use_quantized_grad"] = True
    return params


def fit_lightgbm(
    x: Any, y: Any, weights: Any, settings: Settings, is_quantized: bool
) -> tuple[Any, protocol.Cost]:
    import lightgbm

    params = {
        "objective": settings.objective,
        "num_class": settings.classes,
        "num_leaves": settings.leaves,
        "learning_rate": LEARNING_RATE,
        "min_data_in_leaf": MIN_ROWS,
        "max_bin": settings.bins,
        "num_threads": protocol.threads(),
        "verbose": -1,
        **shared_params(settings, is_quantized),
    }

    def binned() -> Any:
        return lightgbm.Dataset(
            x, y, weight=weights, categorical_feature=settings.categorical, params=params
        )

    fitted = protocol.measure(lambda: lightgbm.train(params, binned(), settings.rounds))
    if not is_quantized:
        protocol.measure(lambda: binned().construct())[1].report("bin")
    return fitted


def fit_xgboost_like(
    name: str, x: Any, y: Any, settings: Settings, is_quantized: bool
) -> tuple[Any, protocol.Cost]:
    library = importlib.import_module(name)
    # These two limit a leaf's hessian, not its rows: take that of MIN_ROWS rows in the first round.
    share = 1 / settings.classes
    objective, row_hessian = {
        "regression": ("reg:squarederror", 1.0),
        "binary": ("binary:logistic", y.mean() * (1 - y.mean())),
        "multiclass": ("multi:softprob", 2 * share * (1 - share)),
    }[settings.objective]
    params = {
        "objective": objective,
        "tree_method": "hist",
        "grow_policy": "lossguide",
        "max_leaves": settings.leaves,
        "max_depth": 0,
        "eta": LEARNING_RATE,
        "min_child_weight": float(MIN_ROWS * row_hessian),
        "lambda": 0.0,
        "max_bin": settings.bins,
        "nthread": protocol.threads(),
        **shared_params(settings, is_quantized),
    }
    if settings.classes > 1:
        params["num_class"] = settings.classes
    options: dict[str, Any] = {}
    if settings.categorical:
        kinds = ["c" if column in settings.categorical else "q" for column in range(x.shape[1])]
        options.update(feature_types=kinds)
    matrix = library.DMatrix
    if name == "xgboost":
        matrix = library.QuantileDMatrix
        options.update(max_bin=settings.bins, enable_categorical=True, nthread=protocol.threads())
    return protocol.measure(lambda: library.train(params, matrix(x, y, **options), settings.rounds))


def row_by_row(peer: str, model: Any, predict: Callable[..., Any], table: Any) -> protocol.Cost:
    """One call for each row. A call that walks only the first round is nearly all overhead."""
    rows = [row[None].copy() for row in table[:SINGLE_ROWS]]
    if peer == "hessboost":
        predict, rows = model.predict_row, [row[0] for row in rows]
    first_round = {"num_iteration": 1} if peer == "lightgbm" else {"iteration_range": (0, 1)}
    idle = partial(predict, **first_round)
    _, cost = protocol.measure(lambda: [predict(row) for row in rows])
    return cost.with_calls(lambda: [idle(row) for row in rows])


def main() -> None:
    case, contender = protocol.arguments()
    peer = contender.removesuffix("-quantized")
    is_quantized = peer != contender
    folder = protocol.inputs() / "trees" / case
    settings = Settings(**json.loads((folder / "settings.json").read_text()))
    x, y = load(folder, "train", settings)
    test_x, test_y = load(folder, "test", settings)
    if peer == "lightgbm":
        weights = np.load(folder / "train_weights.npy") if settings.is_weighted else None
        model, fit_cost = fit_lightgbm(x, y, weights, settings, is_quantized)
    else:
        model, fit_cost = fit_xgboost_like(peer, x, y, settings, is_quantized)
    predict = model.inplace_predict if peer == "xgboost" else model.predict
    first_cost = protocol.measure_once(lambda: predict(test_x))
    predictions, predict_cost = protocol.measure(lambda: predict(test_x))
    held_out = loss(predictions, test_y, settings)
    fit_cost.report("fit", held_out)
    first_cost.report("first_predict", held_out)
    predict_cost.report("predict", held_out)
    if not sparse.issparse(test_x):
        row_by_row(peer, model, predict, test_x).report("row_by_row")


if __name__ == "__main__":
    main()
