"""A model, and its training round by round."""

import copy
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import trees
from .._predicting import ALL_ROUNDS, Trees
from .._tables import default_names, is_instance, is_path, is_sparse
from . import _features, _inspection, _params
from ._dataset import Dataset
from ._messages import LightGBMError, as_lightgbm_error
from ._results import EvalResult, Scores
from ._training import Objective, Training


class Booster:
    """Boosted trees: to train on `train_set`, or from LightGBM's text or one of our files."""

    def __init__(
        self,
        params: dict[str, Any] | None = None,
        train_set: Dataset | None = None,
        model_file: Any = None,
        model_str: str | None = None,
    ) -> None:
        self.params = dict(params or {})
        self.best_iteration = -1
        self.best_score: Scores = {}
        self._train_data_name = "training"
        # The model, unless training has moved past it.
        self._trees: Trees | None = None
        self._training: Training | None = None
        self.train_set: Dataset | None = None
        self.valid_sets: list[Dataset] = []
        self.name_valid_sets: list[str] = []
        if train_set is not None:
            if not isinstance(train_set, Dataset):
                raise TypeError(f"train_set must be a Dataset, not a {type(train_set).__name__}")
            self.train_set = train_set
            self.params = _params.overridden(train_set.params, self.params)
            _params.warn_of_unknown(self.params)
            _params.parse(self.params)
        elif model_file is not None:
            with as_lightgbm_error():
                self._load(trees.Model.load(model_file))
        elif model_str is not None:
            self.model_from_string(model_str)
        else:
            raise TypeError("a Booster needs a train_set, a model_file or a model_str")

    def __getstate__(self) -> dict[str, Any]:
        without_data = dict.fromkeys(["_training", "train_set"])
        without_sets = {"valid_sets": [], "name_valid_sets": [], "_trees": self._current()}
        state = vars(self) | without_data | without_sets
        # Only training needs the caller's function, which may not pickle.
        if _params.is_custom(self.params):
            state["params"] = _params.overridden(self.params, {"objective": "none"})
        return state

    def free_dataset(self) -> "Booster":
        """Keeps the model, and lets go of the rows."""
        self._stop_training()
        self.train_set, self.valid_sets, self.name_valid_sets = None, [], []
        return self

    def set_train_data_name(self, name: str) -> "Booster":
        """Names the training set in results."""
        self._train_data_name = name
        return self

    def add_valid(self, data: Dataset, name: str) -> "Booster":
        """Adds a validation set."""
        if not isinstance(data, Dataset):
            raise TypeError(f"a validation set must be a Dataset, not a {type(data).__name__}")
        self.valid_sets.append(data)
        self.name_valid_sets.append(name)
        return self

    def reset_parameter(self, params: dict[str, Any]) -> "Booster":
        """Changes parameters for the rounds to come."""
        changed = _params.overridden(self.params, params)
        if self._training:
            self._training.set_params(changed)
        self.params = changed
        return self

    def update(self, train_set: Dataset | None = None, fobj: Objective | None = None) -> bool:
        """Adds a round, and returns whether training is finished. `fobj` gives the derivatives."""
        if train_set is not None and train_set is not self.train_set:
            self._stop_training()
            self.train_set = train_set
        return not self._add_rounds(1, fobj)

    def rollback_one_iter(self) -> "Booster":
        """Takes back the last round."""
        model = self._current().model
        self._training, self._trees = None, Trees(model.of_rounds(0, max(model.rounds - 1, 0)))
        return self

    def eval(self, data: Dataset, name: str, feval: Any = None) -> list[EvalResult]:
        """Measures the model on a set, which becomes a validation set if it is new."""
        if not any(data is known for known in (self.train_set, *self.valid_sets)):
            self.add_valid(data, name)
        return self._started().evaluate(data, name, feval)

    def eval_train(self, feval: Any = None) -> list[EvalResult]:
        """Measures the model on the training set."""
        training = self._started()
        return training.evaluate(training.sets[0], self._train_data_name, feval)

    def eval_valid(self, feval: Any = None) -> list[EvalResult]:
        """Measures the model on each validation set."""
        named = zip(self.valid_sets, self.name_valid_sets, strict=True)
        return [one for data, name in named for one in self._started().evaluate(data, name, feval)]

    def predict(
        self,
        data: Any,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        raw_score: bool = False,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        data_has_header: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Predictions, raw scores, leaf indices or SHAP values, up to the best round by default.

        A frame's columns go by name if it has all of the model's, and otherwise by position.
        """
        current = self._trees or self._current()
        is_plain = not (start_iteration or raw_score or pred_leaf or pred_contrib or kwargs)
        if is_plain:
            rounds = self.best_iteration if num_iteration is None else num_iteration
            few = current.model.predict_few(data, rounds)
            if few is not None:
                return few
        if isinstance(data, Dataset):
            raise TypeError("a Dataset cannot be predicted; give its raw data")
        if is_instance(data, "pandas", "Series"):
            data = data.to_frame().T.infer_objects()
        _params.check_for_prediction(kwargs)
        options: dict[str, Any] = {
            "n_jobs": _params.threads(kwargs) or _params.threads(self.params)
        }
        if is_path(data):
            options |= {"header": data_has_header, "may_have_label": True}
        kinds = {"shap": pred_contrib, "leaves": pred_leaf, "raw": raw_score, "predictions": True}
        kind = next(kind for kind, is_wanted in kinds.items() if is_wanted)
        span = self._rounds(start_iteration, num_iteration)
        answer = partial(self._answer, kind, span, validate_features, options)
        if kind == "shap" and is_sparse(data):
            return _inspection.sparse_contributions(answer, data, current.model.outputs)
        results = answer(data)
        if kind == "shap":
            return results.reshape(len(results), results.shape[1] * results.shape[2])
        return results.view(np.int32) if kind == "leaves" else results

    def refit(
        self,
        data: Any,
        label: Any,
        decay_rate: float = 0.9,
        reference: Dataset | None = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        dataset_params: dict[str, Any] | None = None,
        free_raw_data: bool = True,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> "Booster":
        """A booster with the same splits, whose leaves keep `decay_rate` of their values.

        The rest comes from these rows, whose columns are read as the model's were.
        """
        _params.check_for_prediction(kwargs)
        if validate_features and not is_path(data):
            self._check_names(_features.as_table(data))
        current = self._current()
        given = Dataset(data, label, None, weight, group, init_score, params=dataset_params)
        values = given._following(current.schema, self.params, continues=False).values
        rows = given._rows(values, current.model.objective.startswith("binary"))
        refitted = copy.copy(self)
        refitted.params, refitted.best_iteration, refitted.best_score = dict(self.params), -1, {}
        with as_lightgbm_error():
            model = current.model.refit(rows, decay_rate, _params.threads(self.params))
        return refitted._load(model)

    def model_to_string(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> str:
        """LightGBM's text of the model, up to the best round by default."""
        with as_lightgbm_error():
            return self._model(start_iteration, num_iteration).to_lightgbm()

    def save_model(
        self,
        filename: Any,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> "Booster":
        """Writes that text to a file, whole or not at all."""
        trees.Model.write_text(filename, self.model_to_string(num_iteration, start_iteration))
        return self

    def model_from_string(self, model_str: str) -> "Booster":
        """Takes the model of this text."""
        with as_lightgbm_error():
            return self._load(trees.Model.from_lightgbm(model_str))

    def dump_model(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
        object_hook: Callable[[dict[str, Any]], Any] | None = None,
    ) -> dict[str, Any]:
        """The model as nested dicts."""
        with as_lightgbm_error():
            text = self._model(start_iteration, num_iteration).to_lightgbm_json()
        if importance_type == "split":
            return json.loads(text, object_hook=object_hook)
        gains = self.feature_importance(importance_type, num_iteration).tolist()
        named = {name: gain for name, gain in zip(self.feature_name(), gains, strict=True) if gain}
        return json.loads(text, object_hook=object_hook) | {"feature_importances": named}

    def trees_to_dataframe(self) -> Any:
        """A pandas frame with a row for each node and leaf."""
        return _inspection.as_frame(self.dump_model())

    def get_split_value_histogram(
        self, feature: int | str, bins: Any = None, xgboost_style: bool = False
    ) -> Any:
        """A histogram of the thresholds of a feature of numbers."""
        return _inspection.threshold_histogram(self.dump_model(), feature, bins, xgboost_style)

    def feature_importance(
        self, importance_type: str = "split", iteration: int | None = None
    ) -> NDArray[Any]:
        """Each feature's number of splits, or with "gain" their total gain."""
        if importance_type not in ("split", "gain"):
            raise ValueError(f"importance_type must be split or gain, not {importance_type!r}")
        gains, splits = self._model(0, iteration).importance()
        return np.array(splits, np.int32) if importance_type == "split" else np.array(gains)

    def feature_name(self) -> list[str]:
        """The features' names, with underscores for spaces."""
        names = self._current().names or default_names(self.num_feature())
        return [name.replace(" ", "_") for name in names]

    @property
    def pandas_categorical(self) -> list[list[Any]] | None:
        """The categories of each column that has a list of them."""
        return _features.pandas_lists(self._current().schema)

    def num_feature(self) -> int:
        """The number of features."""
        return self._current().schema.columns

    def current_iteration(self) -> int:
        """The number of rounds."""
        return self._training.rounds if self._training else self._current().model.rounds

    def num_model_per_iteration(self) -> int:
        """The number of trees in a round."""
        return self._current().model.outputs

    def num_trees(self) -> int:
        """The number of trees."""
        return self.current_iteration() * self.num_model_per_iteration()

    def get_leaf_output(self, tree_id: int, leaf_id: int) -> float:
        """A leaf's value."""
        return self._current().model.leaves(tree_id)[leaf_id]

    def upper_bound(self) -> float:
        """The sum of each tree's largest leaf."""
        return sum(max(self._current().model.leaves(tree)) for tree in range(self.num_trees()))

    def lower_bound(self) -> float:
        """The sum of each tree's smallest leaf."""
        return sum(min(self._current().model.leaves(tree)) for tree in range(self.num_trees()))

    def _load(self, model: trees.Model) -> "Booster":
        self._training, self._trees = None, Trees(model)
        if _params.look_up(self.params, "objective") is None:
            self.params.update(objective=model.objective.split()[0], num_class=model.outputs)
        return self

    def _current(self) -> Trees:
        self._trees = self._trees or Trees((self._training or self._started()).model())
        return self._trees

    def _started(self) -> Training:
        if self.train_set is None:
            raise LightGBMError("the Booster has no training set; see keep_training_booster")
        if self._training and self._training.is_stale:
            self._stop_training()
        if self._training is None:
            earlier = self._trees.model if self._trees and self._trees.model.rounds else None
            self._training = Training(self.params, self.train_set, earlier)
        return self._training

    def _stop_training(self) -> None:
        if self._training:
            self._current()
        self._training = None

    def _add_rounds(self, rounds: int, objective: Objective | None) -> bool:
        if objective is not None and not _params.is_custom(self.params):
            self._stop_training()
            self.params = _params.overridden(self.params, {"objective": "none"})
        given = _params.look_up(self.params, "objective")
        training = self._started()
        for data in self.valid_sets:
            training.position(data)
        try:
            return training.step(rounds, objective or (given if callable(given) else None))
        finally:
            self._trees = None

    def _rounds(self, start: int, count: int | None) -> tuple[int, int]:
        start = max(start, 0)
        if count is None:
            count = self.best_iteration if start == 0 else 0
        return start, start + count if count > 0 else ALL_ROUNDS[1]

    def _model(self, start: int, count: int | None) -> trees.Model:
        model, (start, end) = self._current().model, self._rounds(start, count)
        return model if start == 0 and end >= model.rounds else model.of_rounds(start, end)

    def _check_names(self, table: Any) -> None:
        given = [name.replace(" ", "_") for name in table.names or ()]
        if given and given != self.feature_name():
            raise LightGBMError(f"the columns are {given}, not {self.feature_name()}")

    def _answer(
        self, kind: str, span: tuple[int, int], must_match: bool, options: dict[str, Any], data: Any
    ) -> Any:
        current = self._current()
        rows = (
            data if is_path(data) else self._rows_to_predict(_features.as_table(data), must_match)
        )
        with as_lightgbm_error():
            results = current.predict(rows, kind, span, **options)
        if current.model.is_forest and kind in ("raw", "shap"):
            # LightGBM takes a forest's mean only for its predictions.
            results *= min(span[1], current.model.rounds) - span[0]
        return results

    def _rows_to_predict(self, table: Any, must_match: bool) -> Any:
        current = self._current()
        if must_match:
            self._check_names(table)
        names = _features.names_for(table, current.schema)
        # As in LightGBM, an array holds the categories' codes.
        return table.values() if table.is_plain_array else current.rows(table, names)
