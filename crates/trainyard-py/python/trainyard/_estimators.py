"""Our scikit-learn estimators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._base import Boosted, Path, Self, Settled
from ._core import trees
from ._examples import Examples
from ._sklearn import (
    ClassifierMixin,
    RegressorMixin,
    both_classes,
    find_classes,
    number_classes,
    weights_in_order,
)


class _OnRows(Boosted):
    def fit(
        self: Self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        group: Any = None,
        valid: Any = None,
        continue_from: Any = None,
    ) -> Self:
        """Trains, and returns itself.

        `offset` is added to each row's raw score. Whatever holds rows out keeps each `group` whole.
        These two and the weights may be the names of columns. `valid` is `(X, y)`, perhaps with
        weights and offsets after them, or a list of such tuples; the first decides when to stop.
        `continue_from` is a fitted estimator or a model's file, to add rounds to.
        """
        return self._fit(Examples(X, y, sample_weight, offset, group), valid, continue_from)


class _OfAmounts(Boosted):
    objective: Any

    def predict(self, X: Any, offset: Any = None) -> NDArray[np.float64]:
        """A number for each row, or a row of numbers from a model of several quantiles."""
        few = self._direct.predict_few(X) if self._direct and offset is None else None
        return self._scores(X, offset) if few is None else few

    def _take_loaded(self: Self, model: trees.Model) -> Self:
        if model.has_classes:
            raise ValueError("this is a model of classes; load it as a Classifier")
        return Boosted._take_loaded(self, model)

    def _refuse_classes(self) -> None:
        for name in ("class_weights", "positive"):
            if getattr(self, name) is not None:
                raise ValueError(f"{name} is for a Classifier")


class Regressor(RegressorMixin, _OfAmounts, _OnRows):
    """Boosted trees that predict amounts: by squared error, unless `objective` says otherwise."""

    def _learn_labels(self, labels: NDArray[Any], earlier: Boosted | None) -> dict[str, Any]:
        self._refuse_classes()
        return _inherited(self, earlier)

    def _settled(self, params: trees.Params, schema: trees.Schema) -> Settled:
        if params.classes or params.is_ranking:
            raise ValueError(f"the objective {self.objective} is not for a Regressor")
        return params, schema


class Ranker(_OfAmounts):
    """Boosted trees that order the rows of each query: by lambdarank, or by XE-NDCG."""

    _VALID_PARTS = ("X", "y", "group", "sample_weight", "offset")

    def fit(
        self,
        X: Any,
        y: Any,
        group: Any = None,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        valid: Any = None,
        continue_from: Any = None,
    ) -> "Ranker":
        """Trains on grades of relevance, and returns itself.

        `group` names each row's query, whose rows must stand together. `valid` is `(X, y, group)`,
        or a list of such tuples. The rest is as for `Regressor`.
        """
        if group is None:
            raise ValueError("a Ranker needs group, the query of each row")
        return self._fit(Examples(X, y, sample_weight, offset, group), valid, continue_from)

    def _learn_labels(self, labels: NDArray[Any], earlier: Boosted | None) -> dict[str, Any]:
        self._refuse_classes()
        return {"objective": self.objective or "lambdarank"} | _inherited(self, earlier)

    def _settled(self, params: trees.Params, schema: trees.Schema) -> Settled:
        if not params.is_ranking:
            raise ValueError(f"the objective {self.objective} is not for a Ranker")
        return params, schema


class Classifier(ClassifierMixin, _OnRows):
    """Boosted trees that predict classes, which may be words, whole numbers or truth values."""

    objective: Any
    positive: Any
    class_weights: Any
    classes_: NDArray[Any]

    def predict(self, X: Any, offset: Any = None) -> NDArray[Any]:
        """Each row's likeliest class."""
        likeliest = self.predict_proba(X, offset).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any, offset: Any = None) -> NDArray[np.float64]:
        """Rows by the probabilities of `classes_`."""
        few = self._direct.probabilities_of_few(X) if self._direct and offset is None else None
        probabilities = both_classes(self._scores(X, offset)) if few is None else few
        return probabilities if self._order is None else probabilities[:, self._order]

    def decision_function(self, X: Any, offset: Any = None) -> NDArray[np.float64]:
        """The raw scores. Of two classes there is one, which favours the later of `classes_`."""
        scores = self._scores(X, offset, are_raw=True)
        scores = self._by_output(scores[:, None] if scores.ndim == 1 else scores)
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores

    def _by_output(self, results: Any) -> Any:
        if self._order is not None:
            results = -results if results.shape[1] == 1 else results[:, self._order]
        return super()._by_output(results)

    def _predictions(self, raw_scores: NDArray[np.float64]) -> NDArray[np.float64]:
        probabilities = both_classes(super()._predictions(raw_scores))
        return probabilities if self._order is None else probabilities[:, self._order]

    def _learn_labels(self, labels: NDArray[Any], earlier: Boosted | None) -> dict[str, Any]:
        if earlier is not None and not isinstance(earlier, Classifier):
            raise TypeError("a Classifier can only continue from a Classifier")
        classes = find_classes(labels) if earlier is None else earlier._classes
        if len(classes) < 2:
            raise ValueError(f"there is only one class, {classes.tolist()[0]!r}")
        if self.positive is not None:
            if len(classes) != 2 or self.positive not in classes.tolist():
                raise ValueError(f"positive must be one of two classes, but they are {classes}")
            classes = classes if classes[1] == self.positive else classes[::-1]
        weights = self.class_weights
        # A pandas Series goes by its labels, as a dict does.
        if hasattr(weights, "items"):
            weights = weights_in_order(dict(weights.items()), classes)
        self._take_classes(classes)
        objective = self.objective or ("binary" if len(classes) == 2 else "multiclass")
        return {"objective": objective, "class_weights": weights} | _inherited(self, earlier)

    def _take_classes(self, classes: NDArray[Any]) -> None:
        """`classes` are in the model's order, and scikit-learn's tools need them sorted."""
        order = np.argsort(classes)
        self._classes, self.classes_ = classes, classes[order]
        self._order = None if (order == np.arange(len(order))).all() else order

    def _numbers(self, labels: NDArray[Any]) -> NDArray[np.float64]:
        return number_classes(labels, self._classes)

    def _settled(self, params: trees.Params, schema: trees.Schema) -> Settled:
        count = len(self._classes)
        params = params.with_classes(count)
        if params.classes != count:
            raise ValueError(f"the objective {self.objective} is not for {count} classes")
        labels = self._classes.tolist()
        are_texts = isinstance(labels[0], str)
        return params, schema.with_classes(list(map(_class_name, labels)), are_texts)

    def _take_loaded(self, model: trees.Model) -> "Classifier":
        if not model.has_classes:
            raise ValueError("this is a model of amounts; load it as a Regressor or a Ranker")
        names = model.schema.classes or list(map(str, range(max(model.outputs, 2))))
        is_quoted = model.schema.has_quoted_classes
        self._take_classes(np.array(names, object) if is_quoted else _class_labels(names))
        return super()._take_loaded(model)


def load(path: Path) -> Classifier | Regressor | Ranker:
    """Reads a model of the program's, of `save`, or of LightGBM's, as the estimator for it."""
    model = trees.Model.load(path)
    estimator = Classifier() if model.has_classes else Ranker() if model.is_ranking else Regressor()
    return estimator._take_loaded(model)


def _inherited(estimator: Any, earlier: Boosted | None) -> dict[str, Any]:
    """The objective of the model that is continued, unless one is given."""
    if earlier is None or estimator.objective is not None:
        return {}
    settings = earlier._fitted().model.settings()
    return {name: value for name, value in settings if getattr(estimator, name) is None}


def _class_name(label: Any) -> str:
    """A label as the program names its class."""
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    if isinstance(label, bytes):
        return label.decode()
    return str(int(label)) if isinstance(label, float) else str(label)


def _class_labels(names: list[str]) -> NDArray[Any]:
    if {name.lower() for name in names} == {"false", "true"}:
        return np.array([name.lower() == "true" for name in names])
    if all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in names):
        return np.array(list(map(int, names)))
    return np.array(names, object)
