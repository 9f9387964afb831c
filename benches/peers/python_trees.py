"""Trees from Python: `python_trees.py CASE CONTENDER`, or `CASE prepare` for the inputs."""

import importlib
import json
from typing import Any

import numpy as np

import protocol

ROWS = 1000
ONE_ROW = protocol.inputs() / "trees" / "dense-tenth"
# With our limit on a tree's step, as in `trees.py`.
LIGHTGBM = {"objective": "binary", "num_leaves": 63, "max_delta_step": 40, "verbose": -1}


def lightgbm_of(contender: str) -> Any:
    return importlib.import_module("trainyard.lightgbm" if contender == "trainyard" else "lightgbm")


def prepare(case: str) -> None:
    import tree_data

    tree_data.write(ONE_ROW.name if case == "one-row" else case)
    if case == "one-row" and not (ONE_ROW / "model.txt").exists():
        lgb = lightgbm_of("lightgbm")
        data = lgb.Dataset(np.load(ONE_ROW / "train_x.npy"), np.load(ONE_ROW / "train_y.npy"))
        lgb.train(LIGHTGBM, data).save_model(ONE_ROW / "model.txt")


def arrays(case: str) -> None:
    import trainyard
    import trees
    from tree_data import Settings

    folder = protocol.inputs() / "trees" / case
    settings = Settings(**json.loads((folder / "settings.json").read_text()))
    (x, y), (test_x, test_y) = (trees.load(folder, part, settings) for part in ("train", "test"))
    is_binary = settings.objective == "binary"
    kind: Any = trainyard.Classifier if is_binary else trainyard.Regressor
    model = kind(rounds=settings.rounds, leaves=settings.leaves, n_jobs=protocol.threads())
    _, fit_cost = protocol.measure(lambda: model.fit(x, y))
    predict = model.predict_proba if is_binary else model.predict
    predict(test_x)
    predictions, predict_cost = protocol.measure(lambda: predict(test_x))
    held_out = trees.loss(predictions[:, 1] if is_binary else predictions, test_y, settings)
    fit_cost.report("fit", held_out)
    predict_cost.report("predict", held_out)


def flights(contender: str) -> None:
    import tree_data
    import trees

    table, is_late = tree_data.flights_frame()
    cut = len(table) * 4 // 5
    x, y, test_x, test_y = table[:cut], is_late[:cut], table[cut:], is_late[cut:]
    lgb, params = lightgbm_of(contender), LIGHTGBM | {"num_threads": protocol.threads()}

    def loss(predictions: Any) -> float:
        return trees.loss(predictions, test_y, tree_data.Settings("binary", 100, 63))

    def with_validation() -> Any:
        data = lgb.Dataset(x, y)
        stopping = [lgb.early_stopping(20, verbose=False)]
        return lgb.train(params, data, 100, [data.create_valid(test_x, test_y)], callbacks=stopping)

    booster, cost = protocol.measure(lambda: lgb.train(params, lgb.Dataset(x, y)))
    predictions, predict_cost = protocol.measure(lambda: booster.predict(test_x, **threads()))
    cost.report("train", loss(predictions))
    predict_cost.report("predict")
    if contender == "trainyard":
        import trainyard

        model = trainyard.Classifier(rounds=100, leaves=63, n_jobs=protocol.threads())
        cost = protocol.measure(lambda: model.fit(x, y))[1]
        predictions = model.predict_proba(test_x)[:, 1]
    cost.report("fit", loss(predictions))
    one_row = test_x[:1]
    protocol.measure(lambda: booster.predict(one_row))[1].report("predict_one_row")
    stopped, cost = protocol.measure(with_validation)
    cost.report("train_with_validation", loss(stopped.predict(test_x)))


def threads() -> dict[str, int]:
    return {"num_threads": protocol.threads()}


def one_row(contender: str) -> None:
    rows = [row[None].astype(np.float64) for row in np.load(ONE_ROW / "test_x.npy")[:ROWS]]
    path = ONE_ROW / "model.txt"
    if contender == "pylignum":
        import lignum

        predict = lignum.load(str(path)).predict
    else:
        predict = lightgbm_of(contender).Booster(model_file=path).predict
    results, cost = protocol.measure(lambda: [predict(row) for row in rows])
    cost.report("booster", np.mean(results))
    if contender == "trainyard":
        import trainyard

        both = trainyard.Classifier.load(path).predict_proba
        results, cost = protocol.measure(lambda: [both(row) for row in rows])
        results = [result[:, 1] for result in results]
    cost.report("estimator", np.mean(results))


def main() -> None:
    case, contender = protocol.arguments()
    if contender == "prepare":
        prepare(case)
    elif case == "import":
        protocol.measure_once(lambda: importlib.import_module(contender)).report("package")
        if contender == "trainyard":
            protocol.measure_once(lambda: lightgbm_of(contender)).report("and_its_lightgbm")
    elif case == "one-row":
        one_row(contender)
    elif case == "flights":
        flights(contender)
    else:
        arrays(case)


if __name__ == "__main__":
    main()
