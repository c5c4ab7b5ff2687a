"""Charts of the AUC over time."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportlib.charts.canvas import canvas, with_pyplot
from reportlib.charts.labels import label_periods, legend, shorten
from reportlib.charts.marks import add_count_bars, draw_line
from reportlib.charts.style import themed
from reportlib.errors import InputError
from reportlib.formats import show
from reportlib.metrics.stability import AUCStability, AucTrend
from reportlib.theme import ACCENT, MUTED


@with_pyplot
def plot_auc_stability(stability: AUCStability, title: str = "") -> Figure:
    """Draw a fitted `AUCStability`: the AUC by period, its mean and trend, and bars of rows.

    Returns
    -------
    The figure, which a notebook cell or `plt.show()` shows.
    """
    labels, trend = _fitted(stability, "stability")
    title = title or f"Stability score {show(trend.score)}"
    return auc_trend(labels, trend, stability.period_counts_, title)


@with_pyplot
@themed
def plot_stability_comparison(models: Mapping[str, AUCStability]) -> Figure:
    """Draw several fitted `AUCStability` side by side, on one scale, each under its name.

    Returns
    -------
    The figure, which a notebook cell or `plt.show()` shows.
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('models must map names to fitted models, as in {"Champion": stability}.')
    fits = {str(name): _fitted(fit, f"models[{name!r}]") for name, fit in models.items()}
    columns = min(len(fits), 2)
    rows = -(-len(fits) // columns)
    figure, panels = canvas(0.4 + 2.7 * rows, rows=rows, columns=columns, right=0.8, gap=1.2)
    for axes in panels[len(fits) :]:
        axes.remove()
    panels = panels[: len(fits)]
    for axes, (name, (labels, trend)) in zip(panels, fits.items(), strict=True):
        _draw_trend(axes, labels, trend, named=False)
        axes.set_title(f"{shorten(name, 24)}: score {show(trend.score)}")
    lows, highs = zip(*(axes.get_ylim() for axes in panels), strict=True)
    for axes, fit in zip(panels, models.values(), strict=True):
        axes.set_ylim(min(lows), max(highs))
        add_count_bars(axes, fit.trend_.positions, fit.period_counts_)
    legend(figure)
    return figure


@themed
def auc_trend(
    periods: Sequence[str],
    trend: AucTrend,
    counts: Sequence[int],
    title: str = "",
    label: str = "AUC",
) -> Figure:
    """The AUC by period with its mean and trend, above bars of rows."""
    figure, (axes,) = canvas(2.9, right=0.85)
    _draw_trend(axes, periods, trend, named=True, label=label)
    axes.set_title(title)
    add_count_bars(axes, trend.positions, counts)
    legend(figure)
    return figure


@themed
def trends_compared(
    models: Sequence[tuple[str, Sequence[str], AucTrend]], label: str = "AUC"
) -> Figure:
    """The AUC by period and the trend of several scores in one panel."""
    figure, (axes,) = canvas(2.9)
    calendar: dict[float, str] = {}
    for index, (name, periods, trend) in enumerate(models):
        colour = draw_line(axes, trend.positions, trend.aucs, index, name)
        axes.plot(trend.positions, trend.fitted, "--", color=colour, linewidth=0.9)
        calendar.update(zip(trend.positions, periods, strict=True))
    places = sorted(calendar)
    label_periods(axes, [calendar[place] for place in places], places)
    _auc_axis(axes, label)
    legend(figure)
    return figure


def _draw_trend(
    axes: Axes, periods: Sequence[str], trend: AucTrend, named: bool, label: str = "AUC"
) -> None:
    """With `named`, the legend states the mean and the slope."""
    mean, slope = (f" ({show(trend.mean)})", f" ({show(trend.slope, 'slope')} a period)")
    draw_line(axes, trend.positions, trend.aucs, 0, label)
    axes.axhline(trend.mean, color=MUTED, linewidth=1, label="Mean" + mean * named)
    axes.plot(trend.positions, trend.fitted, "--", color=ACCENT, label="Trend" + slope * named)
    _auc_axis(axes, label)
    label_periods(axes, periods, trend.positions.tolist())


def _auc_axis(axes: Axes, label: str) -> None:
    """Show a tenth of the AUC's range at least, or mere noise would fill the chart."""
    low, high = axes.get_ylim()
    margin = max(0.1 - (high - low), 0) / 2
    axes.set(ylim=(low - margin, high + margin), ylabel=label)


def _fitted(stability: AUCStability, name: str) -> tuple[list[str], AucTrend]:
    if not hasattr(stability, "trend_"):
        raise InputError(f"{name} must be a fitted AUCStability. Call its fit method first.")
    return [str(period) for period in stability.period_aucs_["period"]], stability.trend_
