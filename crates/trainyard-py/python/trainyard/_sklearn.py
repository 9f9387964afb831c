"""What our estimators and LightGBM's share: scikit-learn's conventions, with or without it."""

import inspect
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._tables import Table, as_array, is_missing, vector

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning, NotFittedError
except ImportError:
    if not TYPE_CHECKING:
        DataConversionWarning, NotFittedError = UserWarning, ValueError

        class BaseEstimator:
            """Holds parameters as scikit-learn's does."""

            def get_params(self, deep: bool = True) -> dict[str, Any]:
                """The parameters by name."""
                declared = inspect.signature(type(self)).parameters.values()
                names = [one.name for one in declared if one.kind != one.VAR_KEYWORD]
                return {name: getattr(self, name) for name in names}

            def set_params(self, **params: Any) -> Any:
                """Changes parameters."""
                for name in params.keys() - self.get_params().keys():
                    raise ValueError(f"there is no parameter {name}")
                self.__dict__.update(params)
                return self

        class ClassifierMixin:
            """Scores by accuracy."""

            def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
                """The share of rows whose class is predicted."""
                return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

        class RegressorMixin:
            """Scores by R²."""

            def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
                """The share of the labels' variance that is explained."""
                y, weights = vector(y, "y"), sample_weight
                error = np.average((y - self.predict(X)) ** 2, weights=weights)
                spread = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
                return float(1 - error / spread)


__all__ = ["BaseEstimator", "ClassifierMixin", "Estimator", "NotFittedError", "RegressorMixin"]

_BLOCK_ROWS = 65_536


class Estimator(BaseEstimator):
    """Takes sparse matrices, missing values and categories, and needs labels."""

    n_features_in_: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _note_columns(self, columns: int, labels: list[Any] | None) -> None:
        self.n_features_in_ = columns
        self.__dict__.pop("feature_names_in_", None)
        if labels and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(labels, object)


def check_width(table: Table, columns: int, estimator: object) -> None:
    """Refuses a table whose columns go by position, if their number is wrong."""
    if table.columns != columns:
        raise ValueError(
            f"X has {table.columns} features, but {type(estimator).__name__} is expecting "
            f"{columns} features as input"
        )


def targets(y: Any, rows: int) -> NDArray[Any]:
    """The labels as a vector of their own type."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    labels: NDArray[Any] = as_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        labels = labels[:, 0]
    if labels.shape != (rows,):
        raise ValueError(
            f"y should be a 1d array of {rows} labels, but its shape is {labels.shape}"
        )
    return labels


def find_classes(labels: NDArray[Any]) -> NDArray[Any]:
    """The different labels, in order."""
    if labels.dtype == object:
        different: Any = list(dict.fromkeys(labels.tolist()))
    else:
        different = np.concatenate([np.unique(labels[rows]) for rows in _blocks(len(labels))])
    if labels.dtype.kind in "OfmM":
        _check_present(labels, different)
    try:
        classes = np.unique(np.array(different, labels.dtype))
    except TypeError:
        raise ValueError("Unknown label type: the labels mix texts and other values") from None
    for label in classes.tolist() if classes.dtype.kind in "Of" else ():
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"Unknown label type: continuous. A label is {label}, but classes are words or "
                "whole numbers"
            )
    return classes


def number_classes(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float64]:
    """Each label's position among the classes."""
    if labels.dtype.kind in "biuf" and classes.dtype.kind in "biuf":
        are_known = [np.isin(labels[rows], classes) for rows in _blocks(len(labels))]
        _check_known(labels, np.concatenate(are_known))
        if np.array_equal(classes, np.arange(len(classes))):
            return vector(labels, "y")
        order = np.argsort(classes)
        return order.astype(np.float64)[np.searchsorted(classes, labels, sorter=order)]
    code_of = dict.fromkeys(labels.tolist(), -1)
    code_of.update((label, code) for code, label in enumerate(classes.tolist()))
    codes = np.fromiter(map(code_of.__getitem__, labels.tolist()), np.float64, len(labels))
    _check_known(labels, codes >= 0)
    return codes


def class_weights(labels: NDArray[Any], given: Any) -> NDArray[np.float64]:
    """Each row's weight by scikit-learn's `class_weight`: "balanced", or a dict by label."""
    classes = find_classes(labels)
    codes = number_classes(labels, classes).astype(np.intp)
    if isinstance(given, dict):
        return weights_in_order(given, classes)[codes]
    if given != "balanced":
        raise ValueError(f'class_weight must be "balanced" or a dict, not {given!r}')
    return (len(labels) / len(classes) / np.bincount(codes))[codes]


def weights_in_order(by_label: dict[Any, float], classes: NDArray[Any]) -> NDArray[np.float64]:
    """A weight for each class. One that is not named has 1."""
    labels = classes.tolist()
    # A fold may lack a rare class, but a stray key beside an unnamed class is a slip.
    if (strays := by_label.keys() - set(labels)) and set(labels) - by_label.keys():
        raise ValueError(f"there is a weight for {strays.pop()!r}, which is none of the classes")
    return np.array([by_label.get(label, 1.0) for label in labels], np.float64)


def both_classes(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column for each class, where a model of two gives only the second's."""
    if probabilities.ndim == 2:
        return probabilities
    both = np.empty((len(probabilities), 2))
    both[:, 0], both[:, 1] = 1 - probabilities, probabilities
    return both


def _blocks(rows: int) -> list[slice]:
    """numpy sorts a copy, which for all the labels would add a fifth to training's memory."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, max(rows, 1), _BLOCK_ROWS)]


def _check_known(labels: NDArray[Any], is_known: NDArray[np.bool_]) -> None:
    for row in np.flatnonzero(~is_known)[:1]:
        label = labels.item(row)
        raise ValueError(f"the label of row {row}, {label!r}, is none of training's classes")


def _check_present(labels: NDArray[Any], different: Any) -> None:
    if labels.dtype == object and any(map(is_missing, different)):
        row = next(row for row, label in enumerate(labels) if is_missing(label))
        raise ValueError(f"the label of row {row} is missing")
    for row in np.flatnonzero(~np.isfinite(labels))[:1] if labels.dtype != object else ():
        raise ValueError(f"the label of row {row} is missing, NaN or infinity")
