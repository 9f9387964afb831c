"""One LightGBM program on both modules, over tables and models of unusual shapes."""

import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import protocol
from python_trees import lightgbm_of

HELD_OUT = 2000


def params(**changes: Any) -> dict[str, Any]:
    return {"objective": "l2", "num_threads": protocol.threads(), "verbose": -1} | changes


def numbers(rows: int, columns: int, seed: int = 0) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    signal = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3:10].sum(axis=1) / 3
    return x, signal + rng.standard_normal(rows)


def words(rows: int, columns: int, seed: int = 0) -> tuple[Any, Any]:
    """A frame of text, with 5 to 200 different words in a column."""
    rng = np.random.default_rng(seed)
    table, y = {}, rng.standard_normal(rows)
    for column in range(columns):
        count = (5, 12, 40, 200)[column % 4]
        codes = rng.integers(0, count, rows)
        table[f"c{column}"] = np.array([f"word {code}" for code in range(count)])[codes]
        y += np.sin(codes * 7.0) * (column < 10)
    return pd.DataFrame(table), y


def rmse(predictions: Any, y: Any) -> float:
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def row(name: str, work: Callable[[], Any], quality: Callable[[Any], float] | None = None) -> Any:
    result, cost = protocol.measure(work)
    cost.report(name, quality and quality(result))
    return result


def arrays(lgb: Any, rows: int, order: Any) -> None:
    (x, y), (test_x, test_y) = numbers(rows, 50), numbers(HELD_OUT, 50, 1)
    x = np.asarray(x, order=order)
    fit = partial(lgb.train, params(), num_boost_round=20)
    model = row("fit", lambda: fit(lgb.Dataset(x, y)), lambda m: rmse(m.predict(test_x), test_y))
    row("predict", lambda: model.predict(x))


def frames(lgb: Any, rows: int, columns: int, kind: str) -> None:
    make = numbers if kind == "numbers" else words
    (x, y), (test_x, test_y) = make(rows, columns), make(HELD_OUT, columns, 1)
    x, test_x = pd.DataFrame(x), pd.DataFrame(test_x)
    if kind == "categories":
        x, test_x = x.astype("category"), test_x.astype("category")

    def given(frame: Any) -> Any:
        """LightGBM refuses text, so its users must convert it."""
        return frame.astype("category") if kind == "text" and lgb.__name__ == "lightgbm" else frame

    model = row(
        "fit",
        lambda: lgb.train(params(), lgb.Dataset(given(x), y), 50),
        lambda model: rmse(model.predict(given(test_x)), test_y),
    )
    row("predict", lambda: model.predict(given(x)))
    one = test_x[:1]
    row("predict_one_row", lambda: model.predict(given(one)))


def many_rounds(lgb: Any) -> None:
    (x, y), (test_x, test_y) = numbers(2000, 20), numbers(HELD_OUT, 20, 1)

    def fit() -> Any:
        data = lgb.Dataset(x, y)
        settings = params(learning_rate=0.003)
        return lgb.train(settings, data, 5000, [data.create_valid(test_x, test_y)])

    model = row("fit", fit, lambda model: rmse(model.predict(test_x), test_y))
    row("predict", lambda: model.predict(test_x))
    row("predict_one_row", lambda: model.predict(test_x[:1]))
    row("first_rounds", lambda: [model.predict(test_x, num_iteration=n) for n in (10, 100, 1000)])
    row("leaf_indices", lambda: model.predict(test_x, pred_leaf=True))
    row("own_shap", lambda: model.predict(test_x[:100], pred_contrib=True))
    row("importance", lambda: model.feature_importance("gain"))
    text = row("to_text", model.model_to_string)
    # Both read the text as LightGBM writes it, with its numbers of digits.
    text = lightgbm_of("lightgbm").Booster(model_str=text).model_to_string()
    row("from_text", lambda: lgb.Booster(model_str=text).predict(test_x[:1]))
    row("pickle", lambda: pickle.loads(pickle.dumps(model)))
    row("dump_model", model.dump_model)
    row("refit", lambda: model.refit(test_x, test_y))


def deep_trees(lgb: Any) -> None:
    """Both explain the trees that LightGBM grew, to a depth of about 30."""
    x, y = numbers(50_000, 30)
    peer = lightgbm_of("lightgbm")
    grown = peer.train(params(num_leaves=4000, min_data_in_leaf=2), peer.Dataset(x, y), 5)
    model = lgb.Booster(model_str=grown.model_to_string())
    for name, rows in (("shap", 500), ("shap_one_row", 1)):
        explain = partial(model.predict, x[:rows], pred_contrib=True)
        row(name, explain, lambda values: np.abs(values).sum())
    row("predict", lambda: model.predict(x))


def queries(lgb: Any, size: int) -> None:
    def graded(seed: int) -> tuple[Any, Any]:
        x, y = numbers(100_000, 30, seed)
        return x, np.digitize(y, [0, 1, 2, 3])

    (x, y), (test_x, test_y) = graded(0), graded(1)
    sizes = [size] * (len(x) // size)

    def dcg(model: Any) -> float:
        best = np.argsort(-model.predict(test_x).reshape(-1, size), axis=1)[:, :100]
        gains = 2.0 ** np.take_along_axis(test_y.reshape(-1, size), best, axis=1) - 1
        return float((gains / np.log2(np.arange(best.shape[1]) + 2)).sum(axis=1).mean())

    def fit(is_watched: bool) -> Any:
        data = lgb.Dataset(x, y, group=sizes)
        watched = [data.create_valid(test_x, test_y, group=sizes)] if is_watched else []
        return lgb.train(params(objective="lambdarank"), data, 30, watched)

    row("rank", lambda: fit(False), dcg)
    row("rank_with_validation", lambda: fit(True), dcg)


def tuning(lgb: Any, rows: int) -> None:
    """What a search over parameters calls again and again."""
    (x, y), (test_x, test_y) = numbers(rows, 30), numbers(rows // 4, 30, 1)
    data = lgb.Dataset(x, y, params={"feature_pre_filter": False})
    valid = data.create_valid(test_x, test_y)
    sampled = params(feature_fraction=0.7, bagging_fraction=0.8, bagging_freq=1, lambda_l1=0.1)
    stop = [lgb.early_stopping(10, verbose=False)]
    row("trial", lambda: lgb.train(sampled, data, 100, [valid], callbacks=stop))
    row("cv", lambda: lgb.cv(sampled, data, 30, stratified=False))
    binary = lgb.Dataset(x, y > 0)
    watched = [binary.create_valid(test_x, test_y > 0)]
    row("auc", lambda: lgb.train(params(objective="binary", metric="auc"), binary, 50, watched))
    ones = np.ones(rows)
    custom = params(objective=lambda scores, _: (scores - y, ones))
    row("own_objective", lambda: lgb.train(custom, data, 50))

    def error(scores: Any, _: Any) -> tuple[str, float, bool]:
        return "error", rmse(scores, test_y), False

    row("own_metric", lambda: lgb.train(params(), data, 50, [valid], feval=error))
    estimator = lgb.LGBMClassifier(n_estimators=50, n_jobs=protocol.threads(), verbose=-1)
    row("estimator", lambda: estimator.fit(x, y > 0))
    row("estimator_one_row", lambda: estimator.predict(x[:1]))


CASES: dict[str, Callable[[Any], None]] = {
    "tiny": partial(arrays, rows=200, order="C"),
    "float64": partial(arrays, rows=100_000, order="C"),
    "column-major": partial(arrays, rows=100_000, order="F"),
    "column-major-large": partial(arrays, rows=1_000_000, order="F"),
    "narrow-frame": partial(frames, rows=20_000, columns=12, kind="numbers"),
    "wide-frame": partial(frames, rows=5000, columns=1000, kind="numbers"),
    "text-frame": partial(frames, rows=20_000, columns=300, kind="text"),
    "category-frame": partial(frames, rows=20_000, columns=300, kind="categories"),
    "5000-rounds": many_rounds,
    "deep-trees": deep_trees,
    "queries-of-2": partial(queries, size=2),
    "queries-of-10000": partial(queries, size=10_000),
    "tuning-small": partial(tuning, rows=600),
    "tuning": partial(tuning, rows=50_000),
}

if __name__ == "__main__":
    case, contender = protocol.arguments()
    CASES[case](lightgbm_of(contender))
