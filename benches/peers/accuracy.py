"""CatBoost's defaults on a suite of `accuracy_data.py`, or on one workload of `tree_data.py`."""

import json
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

import protocol
import trees
from tree_data import Settings


@dataclass
class Outcome:
    fit_seconds: float
    predict_seconds: float
    loss: float


def pool(x: Any, y: Any, settings: Settings) -> Any:
    """CatBoost wants categories as integers, and has no missing one."""
    frame = pd.DataFrame(x)
    for column in settings.categorical:
        frame[column] = frame[column].fillna(-1).astype(np.int64)
    return catboost.Pool(frame, y, cat_features=settings.categorical)


def run(folder: Path) -> Outcome:
    settings = Settings(**json.loads((folder / "settings.json").read_text()))
    train = pool(*trees.load(folder, "train", settings), settings)
    x, y = trees.load(folder, "test", settings)
    test, threads = pool(x, None, settings), protocol.threads()
    options = {"thread_count": threads, "verbose": False, "allow_writing_files": False}
    if settings.objective == "regression":
        model, kind = catboost.CatBoostRegressor(**options), "RawFormulaVal"
    else:
        # The training rows may lack a rare class.
        classes = settings.classes if settings.objective == "multiclass" else None
        model, kind = catboost.CatBoostClassifier(classes_count=classes, **options), "Probability"
    fit = protocol.measure_once(lambda: model.fit(train))
    predictions, predict = protocol.measure(
        lambda: model.predict(test, prediction_type=kind, thread_count=threads)
    )
    if settings.objective == "binary":
        predictions = predictions[:, 1]
    loss = trees.loss(predictions, y, settings)
    is_squared = settings.objective == "regression"
    return Outcome(fit.seconds, predict.seconds, loss**0.5 if is_squared else loss)


def report(row: str, outcomes: list[Outcome]) -> None:
    loss = statistics.geometric_mean(outcome.loss for outcome in outcomes)
    protocol.Cost(sum(outcome.fit_seconds for outcome in outcomes), None).report(row, loss)


def main() -> None:
    case, _ = protocol.arguments()
    tables = defaultdict(list)
    for folder in sorted((protocol.inputs() / "accuracy" / case).glob("*/*")):
        tables[folder.parent.name].append(run(folder))
    for name, outcomes in tables.items():
        report(name, outcomes)
    everything = [outcome for outcomes in tables.values() for outcome in outcomes]
    everything = everything or [run(protocol.inputs() / "trees" / case)]
    report("fit", everything)
    protocol.Cost(sum(outcome.predict_seconds for outcome in everything), None).report("predict")


if __name__ == "__main__":
    main()
