"""What LightGBM's three estimators share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._sklearn import Estimator, check_width, class_weights, targets
from .._tables import Table, vector
from . import _params
from ._booster import Booster
from ._dataset import Dataset
from ._results import Scores
from ._train import train
from .callback import record_evaluation


@dataclass
class _OnArrays:
    """A loss or a metric that takes the labels, the predictions, and perhaps weights and groups."""

    function: Callable[..., Any]

    def __call__(self, predictions: Any, data: Dataset) -> Any:
        count = len(inspect.signature(self.function).parameters)
        if not 2 <= count <= 4:
            raise TypeError(f"a custom loss or metric takes 2, 3 or 4 arguments, not {count}")
        arguments = data.get_label(), predictions, data.get_weight(), data.get_group()
        return self.function(*arguments[:count])


class LGBMModel(Estimator):
    """What the three estimators share. Any other parameter of LightGBM's is a further keyword."""

    def __init__(
        self,
        *,
        boosting_type: str = "gbdt",
        num_leaves: int = 31,
        max_depth: int = -1,
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample_for_bin: int = 200000,
        objective: Any = None,
        class_weight: Any = None,
        min_split_gain: float = 0.0,
        min_child_weight: float = 0.001,
        min_child_samples: int = 20,
        subsample: float = 1.0,
        subsample_freq: int = 0,
        colsample_bytree: float = 1.0,
        reg_alpha: float = 0.0,
        reg_lambda: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
        importance_type: str = "split",
        **kwargs: Any,
    ) -> None:
        self.boosting_type, self.num_leaves, self.max_depth = boosting_type, num_leaves, max_depth
        self.learning_rate, self.n_estimators = learning_rate, n_estimators
        self.subsample_for_bin, self.objective = subsample_for_bin, objective
        self.class_weight, self.min_split_gain = class_weight, min_split_gain
        self.min_child_weight, self.min_child_samples = min_child_weight, min_child_samples
        self.subsample, self.subsample_freq = subsample, subsample_freq
        self.colsample_bytree, self.reg_alpha = colsample_bytree, reg_alpha
        self.reg_lambda, self.random_state = reg_lambda, random_state
        self.n_jobs, self.importance_type = n_jobs, importance_type
        self._further = list(kwargs)
        self.__dict__.update(kwargs)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, with the further keywords."""
        # A subclass may name only its own, and pass the rest on as keywords.
        declared = inspect.signature(LGBMModel.__init__).parameters.values()
        names = [one.name for one in declared if one.kind == one.KEYWORD_ONLY] + self._further
        return {name: getattr(self, name) for name in names} | super().get_params(deep)

    def set_params(self, **params: Any) -> Any:
        """Changes parameters, or adds further ones."""
        self._further = self._further + [name for name in params if name not in self.get_params()]
        self.__dict__.update(params)
        return self

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        group: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_class_weight: Any = None,
        eval_init_score: Any = None,
        eval_group: Any = None,
        eval_metric: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        callbacks: Any = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
    ) -> Any:
        """Trains. Validation sets are `eval_set`, a list of pairs, or `eval_X` and `eval_y`."""
        table = Table(X)
        labels = targets(y, table.rows)
        self._learn_labels(labels)
        weights = _weights(labels, sample_weight, self.class_weight)
        train_set = Dataset(table, self._numbers(labels), None, weights, group, init_score)
        train_set.set_feature_name(feature_name).set_categorical_feature(categorical_feature)

        valid_sets = []
        for at, (data, truth) in enumerate(_pairs(eval_set, eval_X, eval_y)):
            if data is X and truth is y:
                valid_sets.append(train_set)
                continue
            rows = Table(data)
            labels = targets(truth, rows.rows)
            weights = _weights(labels, _at(eval_sample_weight, at), _at(eval_class_weight, at))
            queries, offsets = _at(eval_group, at), _at(eval_init_score, at)
            valid_sets.append(Dataset(rows, self._numbers(labels), None, weights, queries, offsets))

        metrics = _listed(eval_metric)
        params = self._training_params([metric for metric in metrics if not callable(metric)])
        history: dict[str, dict[str, list[Any]]] = {}
        self._booster = train(
            params,
            train_set,
            self.n_estimators,
            valid_sets,
            eval_names,
            [_OnArrays(metric) for metric in metrics if callable(metric)],
            init_model.booster_ if isinstance(init_model, LGBMModel) else init_model,
            callbacks=[*(callbacks or ()), *([record_evaluation(history)] if valid_sets else ())],
        )
        self._history, self._objective = history, params["objective"]
        self._note_columns(table.columns, table.labels and self._booster.feature_name())
        self.fitted_ = True
        return self

    def predict(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """As `Booster.predict`."""
        booster = self.booster_
        if type(X) is not np.ndarray or X.shape[1:] != (self.n_features_in_,):
            X = Table(X)
            if X.labels is None:
                check_width(X, self.n_features_in_, self)
        threads = _params.look_up(self._keywords(), "num_threads", self.n_jobs)
        if threads != booster.params.get("num_threads", "unset"):
            booster.reset_parameter({"num_threads": threads})
        options = raw_score, pred_leaf, pred_contrib, False, validate_features
        return booster.predict(X, start_iteration, num_iteration, *options, **kwargs)

    @property
    def booster_(self) -> Booster:
        """The model."""
        self._check_fitted()
        return self._booster

    @property
    def n_features_(self) -> int:
        """The number of features."""
        return self.booster_.num_feature()

    @property
    def feature_name_(self) -> list[str]:
        """The features' names."""
        return self.booster_.feature_name()

    @property
    def feature_importances_(self) -> NDArray[Any]:
        """Each feature's importance, of `importance_type`."""
        return self.booster_.feature_importance(self.importance_type)

    @property
    def best_score_(self) -> Scores:
        """The metrics of the best round, or of the last."""
        return self.booster_.best_score

    @property
    def best_iteration_(self) -> int:
        """The best round if there was early stopping, and else 0."""
        return self.booster_.best_iteration

    @property
    def n_estimators_(self) -> int:
        """The number of rounds that the model has."""
        return self.booster_.current_iteration()

    n_iter_ = n_estimators_

    @property
    def objective_(self) -> Any:
        """The objective that was trained."""
        self._check_fitted()
        objective = self._objective
        return objective.function if isinstance(objective, _OnArrays) else objective

    @property
    def evals_result_(self) -> dict[str, dict[str, list[Any]]]:
        """Each round's metrics, by set and metric."""
        self._check_fitted()
        return self._history

    def _learn_labels(self, labels: NDArray[Any]) -> None:
        """Only a classifier has anything to learn from them."""

    def _numbers(self, labels: NDArray[Any]) -> NDArray[np.float64]:
        return vector(labels, "y")

    def _task_params(self) -> dict[str, Any]:
        return {"objective": "regression"}

    def _metric_name(self, name: str) -> str:
        return name

    def _keywords(self) -> dict[str, Any]:
        """The further keywords that have a value."""
        values = {name: getattr(self, name) for name in self._further}
        return {name: value for name, value in values.items() if value is not None}

    def _training_params(self, eval_metrics: list[str]) -> dict[str, Any]:
        params = self.get_params()
        for name in ("class_weight", "importance_type", "n_estimators"):
            del params[name]
        given = {name: value for name, value in params.items() if value is not None}
        # A keyword such as `min_data_in_leaf` displaces its alias in the signature, but as in
        # LightGBM an alias such as `eta` does not displace the main name.
        given = _params.overridden(given, self._keywords())
        given |= {name: params[name] for name in ("num_leaves", "learning_rate")}
        task = self._task_params()
        params = _params.overridden(task, given)
        objective = _params.look_up(params, "objective")
        named = task["objective"] if callable(objective) else objective
        own = _listed(_params.look_up(params, "metric", named))
        metrics = [*map(self._metric_name, eval_metrics), *own]
        changes: dict[str, Any] = {"metric": metrics}
        if "num_class" in task:
            changes["num_class"] = task["num_class"]
        if len(metrics) > 1:
            changes["metric"] = [name for name in metrics if name.lower() not in _params.NOTHING]
        changes["objective"] = _OnArrays(objective) if callable(objective) else objective
        return _params.overridden(params, changes)


def _weights(labels: NDArray[Any], of_rows: Any, of_classes: Any) -> Any:
    weights = None if of_rows is None else vector(of_rows, "sample_weight", len(labels))
    if of_classes is None:
        return weights
    return class_weights(labels, of_classes) * (1 if weights is None else weights)


def _pairs(eval_set: Any, tables: Any, labels: Any) -> list[Any]:
    if (tables is None) != (labels is None) or (tables is not None and eval_set is not None):
        raise ValueError("give either eval_set, or both eval_X and eval_y")
    if tables is None:
        return [eval_set] if isinstance(eval_set, tuple) else list(eval_set or ())
    return (
        list(zip(tables, labels, strict=True)) if isinstance(tables, tuple) else [(tables, labels)]
    )


def _at(for_each_set: Any, at: int) -> Any:
    if isinstance(for_each_set, dict):
        return for_each_set.get(at)
    return for_each_set[at] if for_each_set is not None and at < len(for_each_set) else None


def _listed(metrics: Any) -> list[Any]:
    if isinstance(metrics, str):
        return metrics.split(",")
    return [metrics] if callable(metrics) else list(metrics or ())
