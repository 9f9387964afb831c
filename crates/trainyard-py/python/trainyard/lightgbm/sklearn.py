"""LightGBM's scikit-learn estimators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._sklearn import ClassifierMixin, RegressorMixin, both_classes, find_classes, number_classes
from ._messages import warn
from ._model import LGBMModel

__all__ = ["LGBMClassifier", "LGBMModel", "LGBMRanker", "LGBMRegressor"]


class LGBMRegressor(RegressorMixin, LGBMModel):
    """Boosted trees that predict amounts."""

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_init_score: Any = None,
        eval_metric: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        callbacks: Any = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
    ) -> Any:
        """As `LGBMModel.fit`."""
        return super().fit(**_passed_on(locals()))


class LGBMClassifier(ClassifierMixin, LGBMModel):
    """Boosted trees that predict classes."""

    classes_: NDArray[Any]

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_class_weight: Any = None,
        eval_init_score: Any = None,
        eval_metric: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        callbacks: Any = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
    ) -> Any:
        """As `LGBMModel.fit`."""
        return super().fit(**_passed_on(locals()))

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
        """Each row's likeliest class, or the other results that `Booster.predict` can give."""
        options = raw_score, start_iteration, num_iteration, pred_leaf, pred_contrib
        results = self.predict_proba(X, *options, validate_features, **kwargs)
        if raw_score or pred_leaf or pred_contrib or callable(self._objective):
            return results
        return self.classes_.take(results.argmax(axis=1), mode="clip")

    def predict_proba(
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
        """Each class's probability, unless other results are asked for."""
        options = raw_score, start_iteration, num_iteration, pred_leaf, pred_contrib
        results = super().predict(X, *options, validate_features, **kwargs)
        if raw_score or pred_leaf or pred_contrib:
            return results
        if callable(self._objective):
            warn("a custom objective gives no probabilities or classes, so these are raw scores")
            return results
        return both_classes(results)

    def decision_function(self, X: Any, **kwargs: Any) -> Any:
        """The raw scores."""
        return super().predict(X, raw_score=True, **kwargs)

    @property
    def n_classes_(self) -> int:
        """The number of classes."""
        self._check_fitted()
        return len(self.classes_)

    def _learn_labels(self, labels: NDArray[Any]) -> None:
        self.classes_ = find_classes(labels)

    def _numbers(self, labels: NDArray[Any]) -> NDArray[np.float64]:
        return number_classes(labels, self.classes_)

    def _task_params(self) -> dict[str, Any]:
        if len(self.classes_) > 2:
            return {"objective": "multiclass", "num_class": len(self.classes_)}
        return {"objective": "binary"}

    def _metric_name(self, name: str) -> str:
        prefix = "multi" if len(self.classes_) > 2 else "binary"
        measure = name.removeprefix("binary_").removeprefix("multi_")
        return f"{prefix}_{measure}" if measure in ("logloss", "error") else name


class LGBMRanker(LGBMModel):
    """Boosted trees that order the rows of each query."""

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        group: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_init_score: Any = None,
        eval_group: Any = None,
        eval_metric: Any = None,
        eval_at: Any = (1, 2, 3, 4, 5),
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        callbacks: Any = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
    ) -> Any:
        """As `LGBMModel.fit`. `group` holds the queries' sizes, and `eval_at` NDCG's depths."""
        if group is None:
            raise ValueError("a ranker needs group, the size of each query")
        self._eval_at = eval_at
        return super().fit(**_passed_on(locals()))

    def _task_params(self) -> dict[str, Any]:
        return {"objective": "lambdarank", "eval_at": self._eval_at}


def _passed_on(arguments: dict[str, Any]) -> dict[str, Any]:
    """A `fit`'s arguments for `LGBMModel.fit`. Each names its own, for scikit-learn to route."""
    own = ("self", "__class__", "eval_at")
    return {name: value for name, value in arguments.items() if name not in own}
