"""Boosted trees, word error rates, CTC decoding and frame feeding."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import __version__

if TYPE_CHECKING:
    from ._estimators import Classifier, Ranker, Regressor, load
    from ._normalizing import normalize
    from ._scoring import Report, score

__all__ = [
    "Classifier",
    "Ranker",
    "Regressor",
    "Report",
    "__version__",
    "load",
    "normalize",
    "score",
]

# These load on first use, so that one job never waits for another's imports.
_HOMES = {
    "Classifier": "_estimators",
    "Ranker": "_estimators",
    "Regressor": "_estimators",
    "load": "_estimators",
    "normalize": "_normalizing",
    "Report": "_scoring",
    "score": "_scoring",
}
_MODULES = ("cache", "ctc", "jiwer", "kaldi", "lightgbm", "lm", "seq", "torch")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
