"""Plots, drawn with matplotlib."""

from typing import Any

from ._booster import Booster

Range = tuple[float, float] | None


def plot_importance(
    booster: Any,
    ax: Any = None,
    height: float = 0.2,
    xlim: Range = None,
    ylim: Range = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Feature importance",
    ylabel: str | None = "Features",
    importance_type: str = "auto",
    max_num_features: int | None = None,
    ignore_zero: bool = True,
    figsize: Range = None,
    dpi: int | None = None,
    grid: bool = True,
    precision: int | None = 3,
    **kwargs: Any,
) -> Any:
    """A bar for each feature of a `Booster` or an estimator. Returns the axes."""
    if importance_type == "auto":
        importance_type = getattr(booster, "importance_type", "split")
    booster = booster.booster_ if hasattr(type(booster), "booster_") else booster
    if not isinstance(booster, Booster):
        raise TypeError("booster must be a Booster or an LGBMModel")
    named = zip(booster.feature_name(), booster.feature_importance(importance_type), strict=True)
    bars = sorted((bar for bar in named if bar[1] > 0 or not ignore_zero), key=lambda bar: bar[1])
    if max_num_features is not None and max_num_features > 0:
        bars = bars[-max_num_features:]
    if not bars:
        raise ValueError("no feature has any importance")
    names, values = zip(*bars, strict=True)
    ax = _axes(ax, figsize, dpi)
    ax.barh(range(len(bars)), values, align="center", height=height, **kwargs)
    is_rounded = importance_type == "gain" and precision is not None
    for row, value in enumerate(values):
        ax.text(value + 1, row, f"{value:.{precision}f}" if is_rounded else value, va="center")
    # Between two dollar signs, matplotlib would read a name as a formula.
    ax.set_yticks(range(len(bars)), names, parse_math=False)
    xlabel = xlabel and xlabel.replace("@importance_type@", importance_type)
    limits = {"xlim": xlim or (0, max(values) * 1.1), "ylim": ylim or (-1, len(bars))}
    return _finished(ax, grid, title=title, xlabel=xlabel, ylabel=ylabel, **limits)


def plot_metric(
    booster: Any,
    metric: str | None = None,
    dataset_names: list[str] | None = None,
    ax: Any = None,
    xlim: Range = None,
    ylim: Range = None,
    title: str | None = "Metric during training",
    xlabel: str | None = "Iterations",
    ylabel: str | None = "@metric@",
    figsize: Range = None,
    dpi: int | None = None,
    grid: bool = True,
) -> Any:
    """A metric by round, from an estimator or `record_evaluation`'s dict. Returns the axes."""
    history = booster.evals_result_ if hasattr(type(booster), "evals_result_") else booster
    if not isinstance(history, dict):
        raise TypeError("booster must be an LGBMModel, or the dict of record_evaluation")
    if not history:
        raise ValueError("no metric was recorded")
    names = list(dataset_names or history)
    metric = metric or list(history[names[0]])[-1]
    ax = _axes(ax, figsize, dpi)
    for name in names:
        ax.plot(history[name][metric], label=name)
    ax.legend(loc="best")
    ylabel = ylabel and ylabel.replace("@metric@", metric)
    return _finished(ax, grid, title=title, xlabel=xlabel, ylabel=ylabel, xlim=xlim, ylim=ylim)


def _axes(given: Any, figsize: Range, dpi: int | None) -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=figsize, dpi=dpi)[1] if given is None else given


def _finished(ax: Any, grid: bool, **properties: Any) -> Any:
    ax.set(**{name: value for name, value in properties.items() if value is not None})
    ax.grid(grid)
    return ax
