"""The names that LightGBM keeps in `lightgbm.basic`."""

from ._booster import Booster
from ._dataset import Dataset
from ._messages import LightGBMError, register_logger
from ._results import EvalResult

__all__ = ["Booster", "Dataset", "EvalResult", "LightGBMError", "register_logger"]
