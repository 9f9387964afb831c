"""LightGBM's Python interface, on trainyard's booster: `import trainyard.lightgbm as lgb`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import basic, callback, engine
from .basic import Booster, Dataset, EvalResult, register_logger
from .callback import (
    EarlyStopException,
    early_stopping,
    log_evaluation,
    record_evaluation,
    reset_parameter,
)
from .engine import CVBooster, cv, train
from .plotting import plot_importance, plot_metric

if TYPE_CHECKING:
    from .sklearn import LGBMClassifier, LGBMModel, LGBMRanker, LGBMRegressor

# The release whose interface this is. Programs look at it to choose their calls.
__version__ = "4.7.0"
__all__ = [
    "Booster",
    "CVBooster",
    "Dataset",
    "EarlyStopException",
    "EvalResult",
    "LGBMClassifier",
    "LGBMModel",
    "LGBMRanker",
    "LGBMRegressor",
    "basic",
    "callback",
    "cv",
    "early_stopping",
    "engine",
    "log_evaluation",
    "plot_importance",
    "plot_metric",
    "record_evaluation",
    "register_logger",
    "reset_parameter",
    "train",
]


def __getattr__(name: str) -> Any:
    # The estimators import scikit-learn, which takes a while.
    if name != "sklearn" and name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    estimators = import_module(f"{__name__}.sklearn")
    return estimators if name == "sklearn" else getattr(estimators, name)
