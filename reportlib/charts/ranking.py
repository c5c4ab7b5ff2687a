"""Charts of how well a score ranks."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import label_periods, legend, shorten
from reportlib.charts.marks import ALARMS, MAX_MARKERS, add_count_bars, draw_limits, mark_status
from reportlib.charts.style import themed
from reportlib.formats import STATUS_WORDS, Status
from reportlib.theme import MUTED, PRIMARY

Interval = tuple[float, float] | None


@themed
def gini_over_time(
    periods: Sequence[str],
    ginis: Sequence[float | None],
    intervals: Sequence[Interval],
    statuses: Sequence[Status | None],
    counts: Sequence[int],
    *,
    positions: Sequence[int],
    reference: float | None,
    limits: tuple[float, float] | None,
    label: str = "Gini",
) -> Figure:
    """Each period's Gini with its interval and light, against the reference and the limits."""
    figure, (axes,) = canvas(3.1, right=0.85)
    places, values = np.array(positions), np.array(ginis, dtype=np.float64)
    lower, upper = np.array([ends or (None, None) for ends in intervals], dtype=np.float64).T
    size = 5 if len(places) <= MAX_MARKERS else 3
    axes.vlines(places, lower, upper, color=PRIMARY, alpha=0.35, linewidth=size / 3)
    axes.plot(places, values, color=PRIMARY, marker="o", markersize=size - 1, label=label, zorder=3)
    if reference is not None:
        axes.axhline(reference, color=MUTED, linewidth=1, label="Reference")
    if limits:
        draw_limits(axes.axhline, limits)
    for status in (*ALARMS, "not_assessable"):
        name = STATUS_WORDS[status]
        mark_status(axes, places, values, statuses, status, ms=size + 1.5, label=name, zorder=4)
    axes.set_ylabel(label)
    add_count_bars(axes, places, counts)
    label_periods(axes, periods, positions)
    legend(figure)
    return figure


@themed
def roc_and_cap(labels: Sequence[str], curves: Sequence[Mapping[str, Sequence[float]]]) -> Figure:
    """The ROC and CAP curves of the reference and, if there is one, of a later sample."""
    figure, panels = canvas(3.3, columns=2, top=0.55)
    kinds = (("ROC curve", "non_events", "non-events"), ("CAP curve", "population", "all rows"))
    for axes, (title, key, noun) in zip(panels, kinds, strict=True):
        for label, curve in zip(labels, curves, strict=True):
            is_latest = curve is curves[-1]
            colour, dashes = (PRIMARY, "-") if is_latest else (MUTED, "--")
            axes.plot(curve[key], curve["events"], color=colour, linestyle=dashes, label=label)
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.7, linestyle=":", label="Chance")
        axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel=f"Share of {noun}", ylabel="Share of events")
        axes.set_title(title)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks([0, 0.25, 0.5, 0.75, 1])
            axis.set_major_formatter(PercentFormatter(1))
    legend(figure)
    return figure


@themed
def gini_intervals(
    names: Sequence[str],
    series: Mapping[str, Sequence[tuple[float | None, Interval]]],
    label: str = "Gini",
) -> Figure:
    """A row for each name, with the Gini and interval of the reference and of a later sample."""
    shown = [shorten(name, 38) for name in names]
    left = 0.3 + 0.062 * max(map(len, shown))
    figure, (axes,) = canvas(0.95 + 0.3 * len(names), left=left, grid="x")
    for index, (name, results) in enumerate(series.items()):
        drawn = [(row, gini, *ends) for row, (gini, ends) in enumerate(results) if ends]
        rows, ginis, lower, upper = np.array(drawn, dtype=np.float64).reshape(-1, 4).T
        rows += 0.3 * (index - (len(series) - 1) / 2)
        colour, marker = (PRIMARY, "o") if index == len(series) - 1 else (MUTED, "s")
        axes.hlines(rows, lower, upper, color=colour, linewidth=1.2, alpha=0.6)
        axes.plot(ginis, rows, marker, color=colour, label=name)
    axes.set_yticks(range(len(names)), shown)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=label)
    legend(figure)
    return figure
