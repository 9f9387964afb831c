"""What can be done between rounds."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._messages import inform, warn
from ._params import look_up
from ._results import EvalResult, as_line

__all__ = [
    "CallbackEnv",
    "EarlyStopException",
    "early_stopping",
    "log_evaluation",
    "record_evaluation",
    "reset_parameter",
]


@dataclass
class CallbackEnv:
    """What a callback is told. Before a round there is no `evaluation_result_list`."""

    model: Any
    params: dict[str, Any]
    iteration: int
    begin_iteration: int
    end_iteration: int
    evaluation_result_list: list[EvalResult] | None


Callback = Callable[[CallbackEnv], None]


class EarlyStopException(Exception):
    """A callback raises it to end training. `best_iteration` counts from 0."""

    def __init__(self, best_iteration: int, best_score: list[Any]) -> None:
        super().__init__(best_iteration, best_score)
        self.best_iteration, self.best_score = best_iteration, best_score


def log_evaluation(period: int = 1, show_stdv: bool = True) -> Callback:
    """Logs the metrics every so many rounds."""
    return _Log(period, show_stdv)


def record_evaluation(eval_result: dict[str, dict[str, list[Any]]]) -> Callback:
    """Keeps each round's metrics in `eval_result`, by set and metric."""
    if not isinstance(eval_result, dict):
        raise TypeError("eval_result must be a dict")
    return _Record(eval_result)


def reset_parameter(**kwargs: Any) -> Callback:
    """Sets parameters before each round, from a list or from a function of the round."""
    return _Reset(kwargs)


def early_stopping(
    stopping_rounds: int,
    first_metric_only: bool = False,
    verbose: bool = True,
    min_delta: float | list[float] = 0.0,
) -> Callback:
    """Ends training once any validation metric has not improved for `stopping_rounds` rounds."""
    if not isinstance(stopping_rounds, int):
        raise TypeError(f"stopping_rounds must be an int, not a {type(stopping_rounds).__name__}")
    return _EarlyStopping(stopping_rounds, first_metric_only, verbose, min_delta)


@dataclass(eq=False)
class _Log:
    period: int
    show_stdv: bool
    order: int = 10
    before_iteration: bool = False

    def __call__(self, env: CallbackEnv) -> None:
        rounds = env.iteration + 1
        if self.period > 0 and env.evaluation_result_list and rounds % self.period == 0:
            inform(f"[{rounds}]\t{as_line(env.evaluation_result_list, self.show_stdv)}")


@dataclass(eq=False)
class _Record:
    eval_result: dict[str, dict[str, list[Any]]]
    order: int = 20
    before_iteration: bool = False

    def __call__(self, env: CallbackEnv) -> None:
        if env.iteration == env.begin_iteration:
            self.eval_result.clear()
        for dataset, metric, value, _, *spread in env.evaluation_result_list or ():
            kept = self.eval_result.setdefault(dataset, OrderedDict())
            kept.setdefault(f"{metric}-mean" if spread else metric, []).append(value)
            if spread:
                kept.setdefault(f"{metric}-stdv", []).append(spread[0])


@dataclass(eq=False)
class _Reset:
    schedules: dict[str, Any]
    order: int = 10
    before_iteration: bool = True

    def __call__(self, env: CallbackEnv) -> None:
        done, rounds = env.iteration - env.begin_iteration, env.end_iteration - env.begin_iteration
        changes = {}
        for name, schedule in self.schedules.items():
            if not callable(schedule) and not (
                isinstance(schedule, list) and len(schedule) == rounds
            ):
                raise ValueError(f"{name} must be a function, or a list of {rounds} values")
            value = schedule(done) if callable(schedule) else schedule[done]
            if value != env.params.get(name):
                changes[name] = value
        if changes:
            env.model.reset_parameter(changes)
            env.params.update(changes)


@dataclass
class _Best:
    """One metric's best round so far, with all the results of that round."""

    min_delta: float
    value: float
    iteration: int
    results: list[EvalResult]


@dataclass(eq=False)
class _EarlyStopping:
    stopping_rounds: int
    first_metric_only: bool
    verbose: bool
    min_delta: float | list[float]
    order: int = 30
    before_iteration: bool = False
    # By position among the results, those that can end training.
    watched: dict[int, _Best] = field(default_factory=dict)

    def __call__(self, env: CallbackEnv) -> None:
        results = env.evaluation_result_list or []
        if env.iteration == env.begin_iteration:
            self.watched = self._choose(env, results)
        for at, best in self.watched.items():
            _, metric, value, maximize, *_ = results[at]
            gain = value - best.value if maximize else best.value - value
            if gain > best.min_delta:
                best.value, best.iteration, best.results = value, env.iteration, results
            if env.iteration - best.iteration >= self.stopping_rounds:
                self._stop("Early stopping, best iteration is:", best, metric)
            if env.iteration == env.end_iteration - 1:
                self._stop("Did not meet early stopping. Best iteration is:", best, metric)

    def _choose(self, env: CallbackEnv, results: list[EvalResult]) -> dict[int, _Best]:
        if self.stopping_rounds <= 0:
            return {}
        if look_up(env.params, "boosting") == "dart":
            warn("Early stopping is not available in dart mode")
            return {}
        if not results:
            raise ValueError("For early stopping, at least one dataset and eval metric is required")
        is_cv = len(results[0]) == 5
        training = "train" if is_cv else env.model._train_data_name
        metrics = list(dict.fromkeys(result[1] for result in results))
        deltas = dict(zip(metrics, self._deltas(len(metrics)), strict=True))
        watched = {
            at: _Best(deltas[metric], value, env.iteration, results)
            for at, (dataset, metric, value, *_) in enumerate(results)
            if dataset != training and (metric == metrics[0] or not self.first_metric_only)
        }
        if not watched:
            warn("Only training set found, disabling early stopping.")
        elif self.verbose:
            inform(
                f"Training until validation scores don't improve for {self.stopping_rounds} rounds"
            )
        return watched

    def _deltas(self, metrics: int) -> list[float]:
        deltas = list(self.min_delta) if isinstance(self.min_delta, list) else [self.min_delta]
        if len(deltas) <= 1:
            deltas = (deltas or [0.0]) * metrics
        if len(deltas) != metrics or min(deltas) < 0:
            raise ValueError(
                "min_delta must be one number or one for each metric, and not negative"
            )
        return deltas

    def _stop(self, headline: str, best: _Best, metric: str) -> None:
        if self.verbose:
            inform(f"{headline}\n[{best.iteration + 1}]\t{as_line(best.results)}")
            if self.first_metric_only:
                inform(f"Evaluated only: {metric}")
        raise EarlyStopException(best.iteration, best.results)
