"""Cross-validation, with all folds a round at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._core import trees
from . import _params
from ._booster import Booster
from ._dataset import Dataset
from ._results import EvalResult
from ._train import all_callbacks, run_rounds, start, with_rounds
from .callback import Callback


class CVBooster:
    """The folds' boosters. Any method of `Booster` is called on each, and gives a list."""

    def __init__(self, model_file: Any = None) -> None:
        self.boosters: list[Booster] = []
        self.best_iteration = -1
        if model_file is not None:
            self.model_from_string(Path(model_file).read_text("utf-8"))

    def __getattr__(self, name: str) -> Callable[..., list[Any]]:
        if name.startswith("_") or not hasattr(Booster, name):
            raise AttributeError(f"a CVBooster has no attribute {name!r}")
        return lambda *args, **kwargs: [
            getattr(one, name)(*args, **kwargs) for one in self.boosters
        ]

    def model_from_string(self, model_str: str) -> "CVBooster":
        """Takes the models of `model_to_string`'s text."""
        saved = json.loads(model_str)
        self.boosters = [Booster(model_str=text) for text in saved["boosters"]]
        self.best_iteration = saved["best_iteration"]
        return self

    def model_to_string(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> str:
        """The models' texts, as JSON."""
        texts = [one.model_to_string(num_iteration, start_iteration) for one in self.boosters]
        return json.dumps({"boosters": texts, "best_iteration": self.best_iteration})

    def save_model(
        self,
        filename: Any,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> "CVBooster":
        """Writes that JSON to a file, whole or not at all."""
        trees.Model.write_text(filename, self.model_to_string(num_iteration, start_iteration))
        return self


def cv(
    params: dict[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    folds: Any = None,
    nfold: int = 5,
    stratified: bool = True,
    shuffle: bool = True,
    metrics: str | list[str] | None = None,
    feval: Any = None,
    init_model: Any = None,
    fpreproc: Callable[..., tuple[Dataset, Dataset, dict[str, Any]]] | None = None,
    seed: int = 0,
    callbacks: Iterable[Callback] | None = None,
    eval_train_metric: bool = False,
    return_cvbooster: bool = False,
) -> dict[str, Any]:
    """Each round's metrics over the folds, under keys such as `valid l2-mean` and `valid l2-stdv`.

    The folds are LightGBM's. Those that are stratified or keep queries whole need scikit-learn.
    """
    if not isinstance(train_set, Dataset):
        raise TypeError(f"train_set must be a Dataset, not a {type(train_set).__name__}")
    params = with_rounds(params, num_boost_round)
    if metrics is not None:
        params = _params.overridden(params, {"metric": metrics})
    train_set._learned(params)
    models = CVBooster()
    for seen, held_out in _splits(train_set, folds, nfold, stratified, shuffle, seed):
        parts = train_set.subset(seen), train_set.subset(held_out), dict(params)
        training, validation, own_params = fpreproc(*parts) if fpreproc else parts
        booster = start(own_params, training, init_model).set_train_data_name("train")
        models.boosters.append(booster.add_valid(validation, "valid"))
    if not models.boosters:
        raise ValueError("folds holds no pair of training and validation rows")
    history: dict[str, Any] = defaultdict(list)

    def evaluate() -> list[EvalResult]:
        of_folds = [
            (one.eval_train(feval) if eval_train_metric else []) + one.eval_valid(feval)
            for one in models.boosters
        ]
        results = list(map(_summed_up, zip(*of_folds, strict=True)))
        for dataset, metric, mean, _, spread in results:
            history[f"{dataset} {metric}-mean"].append(mean)
            history[f"{dataset} {metric}-stdv"].append(spread)
        return results

    earlier_rounds = models.boosters[0].current_iteration()
    best, _ = run_rounds(
        models, models.boosters, params, all_callbacks(params, callbacks), evaluate
    )
    if best is not None:
        history = {key: values[: best - earlier_rounds] for key, values in history.items()}
        models.best_iteration = best
        for booster in models.boosters:
            booster.best_iteration = best
    return {**history, "cvbooster": models} if return_cvbooster else dict(history)


def _summed_up(of_folds: tuple[EvalResult, ...]) -> EvalResult:
    dataset, metric, _, maximize = of_folds[0]
    values = [result.metric_value for result in of_folds]
    return EvalResult(dataset, metric, float(np.mean(values)), maximize, float(np.std(values)))


def _splits(
    data: Dataset, folds: Any, count: int, stratified: bool, shuffle: bool, seed: int
) -> Iterable[tuple[Any, Any]]:
    rows, sizes = data.num_data(), data.get_group()
    if folds is None and sizes is None and not stratified:
        if not 2 <= count <= rows:
            raise ValueError(f"nfold must be between 2 and the {rows} rows, not {count}")
        order = np.random.RandomState(seed).permutation(rows) if shuffle else np.arange(rows)
        parts = np.array_split(order, count)
        return [(np.concatenate(parts[:at] + parts[at + 1 :]), parts[at]) for at in range(count)]
    if folds is None:
        from sklearn.model_selection import GroupKFold, StratifiedKFold

        by_class = StratifiedKFold(count, shuffle=shuffle, random_state=seed if shuffle else None)
        folds = by_class if sizes is None else GroupKFold(count)
    if not hasattr(folds, "split"):
        return folds
    queries = None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)
    return folds.split(np.empty(rows), data.get_label(), queries)
