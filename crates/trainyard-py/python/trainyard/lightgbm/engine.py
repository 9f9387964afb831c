"""The names that LightGBM keeps in `lightgbm.engine`."""

from ._cv import CVBooster, cv
from ._train import train

__all__ = ["CVBooster", "cv", "train"]
