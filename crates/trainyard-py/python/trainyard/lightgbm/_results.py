"""The values of metrics."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any

Scores = dict[str, dict[str, float]]


class EvalResult(tuple[Any, ...]):
    """One metric on one set. It unpacks as four values, or as five in cross-validation."""

    def __new__(
        cls,
        dataset_name: str,
        metric_name: str,
        metric_value: float,
        maximize: bool,
        metric_std_dev: float | None = None,
    ) -> "EvalResult":
        spread = () if metric_std_dev is None else (metric_std_dev,)
        return super().__new__(cls, (dataset_name, metric_name, metric_value, maximize, *spread))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    @property
    def dataset_name(self) -> str:
        """The set's name."""
        return self[0]

    @property
    def metric_name(self) -> str:
        """The metric's name."""
        return self[1]

    @property
    def metric_value(self) -> float:
        """Its value, or its mean over the folds."""
        return self[2]

    @property
    def maximize(self) -> bool:
        """Whether more is better."""
        return self[3]

    @property
    def metric_std_dev(self) -> float | None:
        """Its standard deviation over the folds."""
        return self[4] if self.is_cv_result() else None

    def is_cv_result(self) -> bool:
        """Whether it sums up several folds."""
        return len(self) == 5


def as_scores(results: Iterable[Any]) -> Scores:
    """The values by set and metric."""
    scores: Scores = defaultdict(OrderedDict)
    for dataset, metric, value, *_ in results:
        scores[dataset][metric] = value
    return scores


def as_line(results: Iterable[Any], show_stdv: bool = True) -> str:
    """The values as a line of the log."""
    parts = []
    for dataset, metric, value, _, *spread in results:
        ending = f" + {spread[0]:g}" if spread and show_stdv else ""
        parts.append(f"{dataset}'s {metric}: {value:g}{ending}")
    return "\t".join(parts)
