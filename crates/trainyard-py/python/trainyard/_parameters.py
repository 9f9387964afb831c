"""Our estimators' keywords, which follow from the booster's table of parameters."""

import difflib
import inspect
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._core import trees
from ._settings import as_seed, as_settings

# Those that Python takes in a form of its own, or that the table lacks.
_OWN = {
    "categorical": "Columns that are categories, though they hold numbers, dates or ids",
    "ignore": "Columns to leave out",
    "increasing": "Columns with which the prediction never falls",
    "decreasing": "Columns with which the prediction never rises",
    "monotone": "The same as 1, 0 or -1 for each column, or as a dict by column",
    "interactions": "Lists of columns; a path in a tree stays within one",
    "class_weights": '"balanced", a weight for each class, or a dict by label',
    "positive": "Which of two classes is the positive one; by default the later",
    "holdout": "Measure on this share of the rows, held out, before training on all",
    "folds": "The same by cross-validation with so many folds",
    "training_metrics": "Measure the training rows too",
    "random_state": "scikit-learn's name for seed",
    "n_jobs": "Threads to use; by default all cores. Results do not depend on it",
}
_SHARED = {
    name: f"{meaning}. Default {default}"
    for name, default, meaning in trees.Params.described()
    if name not in (*_OWN, "classes")
}
NAMES = (*_SHARED, *_OWN)
HELP = "\n".join(f"        {name}: {meaning}." for name, meaning in (_SHARED | _OWN).items())
SIGNATURE = inspect.Signature(
    [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    + [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in NAMES]
)


def check_names(names: Iterable[str]) -> None:
    """Refuses a keyword that is not ours, with the one that was likely meant."""
    for name in names:
        if name not in NAMES:
            likely = [trees.Params.our_name(name), *difflib.get_close_matches(name, NAMES, 1)]
            hint = next((f"; here that is {ours}" for ours in likely if ours in NAMES), "")
            raise TypeError(f"there is no parameter {name}{hint}")


def positions(columns: Any, labels: list[Any], what: str) -> list[int]:
    """Where some columns are, from a mask, or from each one's label or else its position."""
    if columns is None:
        return []
    position_of = {label: at for at, label in reversed(list(enumerate(labels)))}
    columns = [columns] if isinstance(columns, str | int | np.integer) else list(columns)
    if any(map(_is_truth, columns)) and not any(map(_is_truth, labels)):
        if len(columns) != len(labels) or not all(map(_is_truth, columns)):
            raise ValueError(f"as a mask, {what} needs a truth value for each column")
        return [at for at, is_chosen in enumerate(columns) if is_chosen]
    found = [position_of.get(column, column) for column in columns]
    for column, at in zip(columns, found, strict=True):
        if _is_truth(at) or at not in range(len(labels)):
            raise ValueError(f"{what} has {column!r}, which is no column's name or position")
    return list(map(int, found))


def parse(
    given: Mapping[str, Any], labels: list[Any], columns_in_use: list[int], **task: Any
) -> trees.Params:
    """The parameters for a table with these `labels`, of which some columns are features."""
    feature_of = {column: feature for feature, column in enumerate(columns_in_use)}

    def features(columns: Any, what: str) -> list[int]:
        found = positions(columns, labels, what)
        for column in set(found) - feature_of.keys():
            raise ValueError(f"{what} has {labels[column]!r}, which is no feature")
        return [feature_of[column] for column in found]

    settings = {name: given[name] for name in _SHARED} | task
    settings["random_state"] = as_seed(given["random_state"])
    # scikit-learn's checks set the `alpha` of any estimator that has one, and expect a fit.
    if settings["alpha"] is not None and settings["objective"] not in ("quantile", "huber"):
        warnings.warn('alpha has no effect unless objective is "quantile" or "huber"', stacklevel=4)
        settings["alpha"] = None
    signs = dict[int, int]()
    for columns, sign, what in _directions(given, labels):
        for feature in features(columns, what):
            if signs.setdefault(feature, sign) != sign:
                raise ValueError(f"a column of {what} cannot be both increasing and decreasing")
    if signs:
        settings["monotone"] = [signs.get(feature, 0) for feature in range(max(signs) + 1)]
    if given["interactions"] is not None:
        settings["interactions"] = [features(one, "interactions") for one in given["interactions"]]
    return trees.Params(as_settings(settings))


def _directions(given: Mapping[str, Any], labels: list[Any]) -> Iterable[tuple[Any, int, str]]:
    yield given["increasing"], 1, "increasing"
    yield given["decreasing"], -1, "decreasing"
    signs = {} if given["monotone"] is None else given["monotone"]
    # A pandas Series goes by its labels, as a dict does.
    is_by_column = hasattr(signs, "items")
    if not is_by_column and len(signs) != len(labels):
        raise ValueError(f"monotone has {len(signs)} values for {len(labels)} columns")
    for column, sign in signs.items() if is_by_column else zip(labels, signs, strict=True):
        if sign not in (1, 0, -1):
            raise ValueError(f"monotone has {sign} for {column!r}, but must have 1, 0 or -1")
        if sign != 0:
            yield [column], int(sign), "monotone"


def _is_truth(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)
