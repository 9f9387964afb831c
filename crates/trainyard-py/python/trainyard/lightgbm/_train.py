"""`train`, and the loop over rounds that it shares with `cv`."""

from collections.abc import Callable, Iterable
from typing import Any

from .._predicting import Trees
from .._tables import is_path
from . import _params
from ._booster import Booster
from ._dataset import Dataset
from ._results import EvalResult, as_scores
from .callback import Callback, CallbackEnv, EarlyStopException, early_stopping


def train(
    params: dict[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    valid_sets: Iterable[Dataset] | Dataset | None = None,
    valid_names: list[str] | str | None = None,
    feval: Any = None,
    init_model: Any = None,
    keep_training_booster: bool = False,
    callbacks: Iterable[Callback] | None = None,
) -> Booster:
    """Trains a model. With early stopping it ends at its best round.

    `params` may hold a function as its objective, and `feval` is a metric of your own or a list.
    """
    params = with_rounds(params, num_boost_round)
    booster = start(params, train_set, init_model)
    sets = [valid_sets] if isinstance(valid_sets, Dataset) else list(valid_sets or ())
    names = [valid_names] if isinstance(valid_names, str) else list(valid_names or ())
    for at, data in enumerate(sets):
        if data is not train_set:
            booster.add_valid(data, names[at] if at < len(names) else f"valid_{at}")
        elif at < len(names):
            booster.set_train_data_name(names[at])
    measures_training = any(data is train_set for data in sets)

    def evaluate() -> list[EvalResult]:
        of_training = booster.eval_train(feval) if measures_training else []
        return of_training + booster.eval_valid(feval)

    callbacks = all_callbacks(params, callbacks)
    booster.best_iteration = 0
    if callbacks or feval:
        best, results = run_rounds(booster, [booster], params, callbacks, evaluate)
        booster.best_iteration = best or 0
    else:
        booster._add_rounds(params["num_iterations"], None)
        results = evaluate()
    booster.best_score = as_scores(results)
    if not keep_training_booster:
        booster.free_dataset()
        booster._trees = Trees(booster._model(0, None))
    return booster


def with_rounds(params: dict[str, Any], rounds: int) -> dict[str, Any]:
    """A copy that holds the number of rounds. One that was in it goes first."""
    rounds = int(_params.look_up(params, "num_iterations", rounds))
    if rounds <= 0:
        raise ValueError(f"the number of boosting rounds must be greater than 0, not {rounds}")
    return _params.overridden(params, {"num_iterations": rounds})


def start(params: dict[str, Any], train_set: Dataset, init_model: Any) -> Booster:
    """A booster that is ready to add rounds to `init_model`, a path or a `Booster`."""
    booster = Booster(params, train_set)
    if init_model is not None:
        earlier = Booster(model_file=init_model) if is_path(init_model) else init_model
        if not isinstance(earlier, Booster):
            raise TypeError(f"init_model must be a path or a Booster, not {type(earlier).__name__}")
        booster._trees = Trees(earlier._model(0, None))
    return booster


def all_callbacks(params: dict[str, Any], given: Iterable[Callback] | None) -> list[Callback]:
    """The callbacks in their order, with the early stopping that `params` asks for."""
    callbacks = list(given or ())
    if (patience := int(_params.look_up(params, "early_stopping_round", 0))) > 0:
        only_first = _params.is_on(params, "first_metric_only")
        is_verbose = int(_params.look_up(params, "verbosity", 1)) > 0
        least_gain = params.get("early_stopping_min_delta", 0.0)
        callbacks.append(early_stopping(patience, only_first, is_verbose, least_gain))
    # Those without an `order` come first, as they were given.
    return sorted(callbacks, key=lambda callback: getattr(callback, "order", -1))


def run_rounds(
    model: Any,
    boosters: list[Booster],
    params: dict[str, Any],
    callbacks: list[Callback],
    evaluate: Callable[[], list[EvalResult]],
) -> tuple[int | None, list[EvalResult]]:
    """Returns the best round and its results if a callback stopped it, or else the last results."""
    before = [call for call in callbacks if getattr(call, "before_iteration", False)]
    after = [call for call in callbacks if not getattr(call, "before_iteration", False)]
    begin = boosters[0].current_iteration()
    end = begin + params["num_iterations"]
    results: list[EvalResult] = []
    for iteration in range(begin, end):
        for callback in before:
            callback(CallbackEnv(model, params, iteration, begin, end, None))
        for booster in boosters:
            booster.update()
        results = evaluate()
        try:
            for callback in after:
                callback(CallbackEnv(model, params, iteration, begin, end, results))
        except EarlyStopException as stop:
            return stop.best_iteration + 1, stop.best_score
    return None, results
