"""A booster's state while it trains."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import trees
from .._tables import by_output, flat_if_single
from . import _params
from ._dataset import Dataset
from ._messages import LightGBMError, as_lightgbm_error
from ._results import EvalResult

Objective = Callable[[Any, Dataset], tuple[Any, Any]]


class Training:
    """The stepper, and the sets that it keeps scores for. The first is the training set."""

    def __init__(
        self, params: dict[str, Any], train_set: Dataset, earlier: trees.Model | None
    ) -> None:
        self._given, self._params = params, _params.parse(params)
        self._n_jobs = _params.threads(params)
        if earlier is None:
            features = train_set._learned(params)
            ordered = features.ordered
        else:
            features = train_set._following(earlier.schema, params, continues=True)
            ordered = sorted(earlier.ordered_columns())
        self.schema = features.schema
        self.sets, self._edits = [train_set], [train_set._edits]
        rows = train_set._rows(features.values, self._is_binary)
        schema = self.schema.without_categories(ordered)
        outputs = (
            int(_params.look_up(params, "num_class", 1)) if _params.is_custom(params) else None
        )
        with as_lightgbm_error():
            earlier = earlier and earlier.with_schema(schema)
            self._stepper = trees.Stepper(
                self._params, rows, schema, earlier, outputs, self._n_jobs
            )

    @property
    def _is_binary(self) -> bool:
        return self._params.get("objective") == "binary"

    @property
    def rounds(self) -> int:
        """How many rounds the model has."""
        return self._stepper.rounds

    @property
    def is_stale(self) -> bool:
        """Whether a set has been given new labels, weights, offsets or queries."""
        return self._edits != [data._edits for data in self.sets]

    def model(self) -> trees.Model:
        """A copy of the model so far."""
        return self._stepper.model(self.schema)

    def position(self, data: Dataset) -> int:
        """Where a set is among `sets`, to which it is added if it is new."""
        for at, known in enumerate(self.sets):
            if known is data:
                return at
        features = data._following(self.schema, self._given, continues=False)
        rows = data._rows(features.values, self._is_binary)
        with as_lightgbm_error():
            self._stepper.add_validation(rows)
        self.sets.append(data)
        self._edits.append(data._edits)
        return len(self.sets) - 1

    def set_params(self, params: dict[str, Any]) -> None:
        """Changes the parameters of the rounds to come."""
        parsed = _params.parse(params)
        with as_lightgbm_error():
            self._stepper.set_params(parsed, _params.threads(params))
        self._given, self._params = params, parsed

    def step(self, rounds: int, objective: Objective | None) -> bool:
        """Adds rounds, and says whether more would help."""
        if objective is None:
            with as_lightgbm_error():
                return self._stepper.step(rounds)
        can_go_on = True
        for _ in range(rounds):
            scores = self._stepper.basis()
            gradients, hessians = objective(flat_if_single(scores), self.sets[0])
            with as_lightgbm_error():
                gradients = by_output(gradients, "the gradients", len(scores)).astype(np.float32)
                hessians = by_output(hessians, "the hessians", len(scores)).astype(np.float32)
                # A loss that is not convex, such as the focal loss, has negative hessians.
                hessians[np.isfinite(hessians) & (hessians < 0)] = 0
                can_go_on = self._stepper.step_with(gradients, hessians)
        return can_go_on

    def evaluate(self, data: Dataset, name: str, feval: Any) -> list[EvalResult]:
        """The built-in metrics, and then the caller's."""
        at = self.position(data)
        with as_lightgbm_error():
            results = [EvalResult(name, *measured) for measured in self._stepper.measure(at)]
        for metric in [feval] if callable(feval) else feval or ():
            if metric is None:
                continue
            outcome = metric(flat_if_single(self._stepper.predictions(at)), data)
            for one in outcome if isinstance(outcome, list) else [outcome]:
                if not isinstance(one, tuple) or len(one) != 3:
                    raise LightGBMError(
                        "a metric must return its name, value and if more is better"
                    )
                results.append(EvalResult(name, *one))
        return results
