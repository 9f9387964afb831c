"""A dict of LightGBM's parameters, under any of their aliases."""

from collections.abc import Mapping
from typing import Any

from .._core import trees
from .._settings import as_seed, as_settings
from ._messages import LightGBMError, as_lightgbm_error, warn

NOTHING = ("custom", "none", "null", "na")
# The loop over rounds and the `Dataset` follow these.
_FOLLOWED_HERE = ("num_iterations", "early_stopping_round", "categorical_feature")


def look_up(params: Mapping[str, Any], name: str, default: Any = None) -> Any:
    """A parameter's value. Its main `name` goes before any alias."""
    aliases = (value for key, value in params.items() if trees.Params.main_name(key) == name)
    return next((value for value in (params.get(name), *aliases) if value is not None), default)


def overridden(params: Mapping[str, Any] | None, changes: Mapping[str, Any]) -> dict[str, Any]:
    """`params` with `changes`, which also displace their aliases."""
    changed = {trees.Params.main_name(name) or name for name in changes}
    kept = (params or {}).items()
    return {k: v for k, v in kept if (trees.Params.main_name(k) or k) not in changed} | {**changes}


def is_on(params: Mapping[str, Any], name: str) -> bool:
    """Whether a switch is given, and true."""
    return str(look_up(params, name)).lower() in ("true", "1", "+")


def is_custom(params: Mapping[str, Any]) -> bool:
    """Whether the derivatives are the caller's."""
    objective = look_up(params, "objective")
    return callable(objective) or (objective is not None and str(objective).lower() in NOTHING)


def threads(params: Mapping[str, Any]) -> int | None:
    """The number of threads, as `n_jobs`."""
    count = look_up(params, "num_threads")
    return None if count is None else int(count)


def warn_of_unknown(params: Mapping[str, Any]) -> None:
    """LightGBM passes over a name that it does not know, so it changes no model."""
    for name in params:
        if trees.Params.main_name(name) is None and int(look_up(params, "verbosity", 1)) >= 0:
            warn(f"Unknown parameter: {name}")


def parse(params: Mapping[str, Any]) -> trees.Params:
    """The parameters of training. One that we lack and that would change the model is an error."""
    known = {
        name: as_seed(value)
        for name, value in params.items()
        if trees.Params.main_name(name) not in (None, *_FOLLOWED_HERE)
    }
    if is_custom(params):
        known = overridden(known, {"objective": "custom"})
    with as_lightgbm_error():
        return trees.Params.of_lightgbm(as_settings(known))


def check_for_prediction(params: Mapping[str, Any]) -> None:
    """Refuses the settings that would change predictions."""
    if is_on(params, "pred_early_stop"):
        raise LightGBMError("the parameter pred_early_stop is not supported")
