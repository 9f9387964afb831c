"""What our three estimators share."""

import copy
import os
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _parameters
from ._choice import Choice, choice_of
from ._core import trees
from ._evaluation import Evaluation
from ._examples import Examples, offsets_of, validation_sets
from ._layout import Layout
from ._predicting import Trees
from ._sklearn import Estimator
from ._tables import Table, distinct_names, flat_if_single, for_plots, tell, vector

Self = TypeVar("Self", bound="Boosted")
Path = str | os.PathLike[str]
Settled = tuple[trees.Params, trees.Schema]


class Boosted(Estimator):
    """Boosted trees on an array, a sparse matrix, or a pandas, polars or pyarrow frame."""

    n_jobs: int | None
    history_: dict[str, dict[str, list[float]]]
    best_round_: int | None
    choice_: Choice | None

    _VALID_PARTS: tuple[str, ...] = ("X", "y", "sample_weight", "offset", "group")
    # The model, if it can take a few rows of an array as they are.
    _direct: trees.Model | None = None

    def __init__(self, **params: Any) -> None:
        """The program's parameters. `None` leaves one at its default.

        Without `rounds` or `early_stopping`, training is automatic, and holds fixed what you give.
        Columns are given by name or by position.
        """
        _parameters.check_names(params)
        self.__dict__.update(dict.fromkeys(_parameters.NAMES), **params)

    __init__.__signature__ = _parameters.SIGNATURE  # type: ignore[attr-defined]
    __init__.__doc__ = f"{__init__.__doc__}\n{_parameters.HELP}"

    def save(self, path: Path) -> None:
        """Writes the model in the program's format, whole or not at all."""
        self._fitted().whole.save(path)

    @classmethod
    def load(cls: type[Self], path: Path) -> Self:
        """Reads a model of the program's, of `save`, or of LightGBM's."""
        return cls()._take_loaded(trees.Model.load(path))

    def to_lightgbm(self) -> str:
        """The model as text for `lightgbm.Booster(model_str=...)`."""
        return self._fitted().whole.to_lightgbm()

    @property
    def rounds_(self) -> int:
        """The number of rounds that the model has."""
        return self._fitted().model.rounds

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the total gain."""
        gains = np.array(self._fitted().model.importance()[0])
        return self._layout.by_column(gains / (gains.sum() or 1), axis=0)

    def apply(self, X: Any) -> NDArray[np.uint32]:
        """The leaf that each row reaches in each tree."""
        return self._results(Table(X), "leaves")

    def shap_values(self, X: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Exact SHAP values, and each row's expected value. They add up to the trees' raw score.

        The values are rows by columns, and then by outputs if there are several.
        """
        results = self._results(Table(X), "shap")
        values = self._layout.by_column(results[:, :, :-1], axis=2)
        return self._by_output(values), self._by_output(results[:, :, -1])

    def shap_interactions(self, X: Any) -> NDArray[np.float64]:
        """SHAP interaction values: rows by columns by columns, and then by outputs if several."""
        results = self._results(Table(X), "interactions")
        return self._by_output(self._layout.by_column(self._layout.by_column(results, 2), 3))

    def explain(self, X: Any) -> Any:
        """The SHAP values as a `shap.Explanation`, for shap's plots."""
        import shap

        table = Table(X)
        values, expected = self.shap_values(table)
        names = self._layout.names
        cells = table.cells(self._layout.names_of(table, self), names)
        if cells is None or table.is_numeric:
            return shap.Explanation(values, expected, cells, feature_names=names)
        # shap's plots place and colour dots by numbers, and only label them with the cells.
        tested = self._layout.by_column(self._results(table, "tested"), axis=1)
        return shap.Explanation(values, expected, *for_plots(tested, cells), feature_names=names)

    def evaluate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        group: Any = None,
        metrics: list[str] | None = None,
    ) -> Evaluation:
        """What `trainyard evaluate` reports: metrics beside a constant's, and a page of charts."""
        fitted, table = self._fitted(), Table(X)
        examples = Examples(table, y, sample_weight, self._offset_for(table, offset), group)
        values, _ = self._layout.follow(table, fitted.schema, self, continues=False)
        rows = examples.rows(values, self._numbers(examples.labels), fitted.model.outputs)
        names = [metrics] if isinstance(metrics, str) else metrics or []
        ours, constant, notes, views = trees.evaluate(fitted.model, rows, names, self.n_jobs)
        tell(notes)
        return Evaluation(dict(ours), dict(constant), *views)

    def _learn_labels(self, labels: NDArray[Any], earlier: "Boosted | None") -> dict[str, Any]:
        """The settings that follow from the labels."""
        raise NotImplementedError

    def _settled(self, params: trees.Params, schema: trees.Schema) -> Settled:
        """Checks that the objective suits this estimator, and adds what the labels showed."""
        raise NotImplementedError

    def _numbers(self, labels: NDArray[Any]) -> NDArray[np.float64]:
        return vector(labels, "y")

    def _by_output(self, results: Any) -> Any:
        """Moves the outputs from the second axis to the last, or drops that of a single one."""
        return results[:, 0] if results.shape[1] == 1 else np.moveaxis(results, 1, -1)

    def _predictions(self, raw_scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """From rows by outputs, which it overwrites."""
        self._trees.model.transform(raw_scores)
        return flat_if_single(raw_scores)

    def _fit(self: Self, examples: Examples, valid: Any, continue_from: Any) -> Self:
        earlier = self._earlier(continue_from)
        # A fit that fails must not leave an older model with newer classes.
        for name in ("n_features_in_", "_direct", "fold_", "out_of_fold_"):
            self.__dict__.pop(name, None)
        given = {name: getattr(self, name) for name in _parameters.NAMES}
        table, task = examples.table, self._learn_labels(examples.labels, earlier)
        if earlier is None:
            roles = given["categorical"], given["ignore"], examples.columns_used
            layout, (values, schema) = Layout.learn(table, *roles, self.n_jobs)
        else:
            layout, examples.offset = earlier._layout, earlier._offset_for(table, examples.offset)
            values, schema = layout.follow(table, earlier._trees.schema, self, continues=True)
        params = _parameters.parse(given, layout.labels or layout.names, layout.features, **task)
        params, schema = self._settled(params, schema)
        if earlier is not None:
            if given["effort"] not in (None, "none"):
                raise ValueError("continue_from adds one plain run, so it takes no effort")
            named = [name for name, value in given.items() if value is not None]
            params = params.following(earlier._trees.model, named)
        elif not table.is_plain_array:
            # This frees the copy that reading made.
            values = values.binned(params, schema, examples.weights(), self.n_jobs)

        sets = [examples.rows(values, self._numbers(examples.labels), params.outputs)]
        for held_out in validation_sets(valid, self._VALID_PARTS, examples):
            if (held_out.offset is None) != (examples.offset is None):
                raise ValueError(
                    "the validation sets need an offset if training has one, and only then"
                )
            values, _ = layout.follow(held_out.table, schema, self, continues=False)
            sets.append(held_out.rows(values, self._numbers(held_out.labels), params.outputs))
        trained = trees.fit(
            params,
            sets,
            schema.with_offset(_offset_name(examples.offset, layout.names)),
            earlier=earlier._trees.model if earlier else None,
            training_metrics=bool(given["training_metrics"]),
            holdout=given["holdout"],
            folds=given["folds"],
            n_jobs=self.n_jobs,
        )
        self._take(trained.model, layout)
        self.history_ = {name: dict(curves) for name, curves in trained.history}
        self.best_round_ = trained.best_round
        self.choice_ = choice_of(trained, [layout.names[column] for column in layout.features])
        if trained.held_out is not None:
            self.fold_, raw_scores = trained.held_out
            self.out_of_fold_ = self._predictions(raw_scores)
        return self

    def _earlier(self, given: Any) -> "Boosted | None":
        if isinstance(given, Boosted):
            given._check_fitted()
            return copy.copy(given)
        return None if given is None else self.load(given)

    def _take_loaded(self: Self, model: trees.Model) -> Self:
        self.history_, self.best_round_, self.choice_ = {}, None, None
        self._take(model, Layout.of_schema(model.schema))
        return self

    def _take(self, model: trees.Model, layout: Layout) -> None:
        self._trees, self._layout = Trees(model), layout
        if self._trees.takes_numbers and layout.is_whole and self._trees.offset is None:
            self._direct = model
        self._note_columns(len(layout.names), layout.labels)

    def _fitted(self) -> Trees:
        self._check_fitted()
        return self._trees

    def _results(self, table: Table, kind: str) -> Any:
        fitted = self._fitted()
        rows = fitted.rows(table, self._layout.names_of(table, self))
        return fitted.predict(rows, kind, n_jobs=self.n_jobs)

    def _offset_for(self, table: Table, given: Any) -> Any:
        """What was given, or else the column that the model was trained with."""
        name = self._fitted().offset
        if given is not None or name is None:
            return given
        if name not in (table.labels or ()):
            raise ValueError(
                f"the model needs an offset: give one, if only 0, or a column {name!r}"
            )
        return name

    def _scores(self, X: Any, offset: Any, are_raw: bool = False) -> NDArray[np.float64]:
        table = Table(X)
        offset = self._offset_for(table, offset)
        if offset is None:
            return self._results(table, "raw" if are_raw else "predictions")
        outputs = self._trees.model.outputs
        offsets = offsets_of(table, offset, outputs).reshape(outputs, -1).T
        for row in np.flatnonzero(~np.isfinite(offsets).all(axis=1))[:1]:
            raise ValueError(f"the offset of row {row} is not finite")
        scores = self._results(table, "raw").reshape(-1, outputs)
        scores += offsets
        return flat_if_single(scores) if are_raw else Boosted._predictions(self, scores)


def _offset_name(given: Any, columns: list[str]) -> str | None:
    """The column in which the program will look for the offset."""
    if given is None or isinstance(given, str):
        return given
    return distinct_names([*columns, "offset"])[-1]
