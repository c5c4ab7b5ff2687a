"""Predicted against observed event rates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import label_periods, legend, percent, shorten
from reportlib.charts.marks import ALARMS, mark_status
from reportlib.charts.style import themed
from reportlib.formats import Status
from reportlib.theme import ACCENT, MUTED, PRIMARY

Intervals = Sequence[tuple[float, float]]

_ROOT_SCALE = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
_MAX_NAMED = 12


@themed
def calibration_plot(
    names: Sequence[str],
    predicted: Sequence[float],
    observed: Sequence[float],
    intervals: Intervals,
    statuses: Sequence[Status],
) -> Figure:
    """Each group's observed rate against its PD, on square-root scales."""
    figure, (axes,) = canvas(2.6)
    right, top = 1.15 * max(*predicted, 1e-4), 1.2 * max(*predicted, *np.ravel(intervals))
    axes.set_xscale("function", functions=_ROOT_SCALE)
    axes.set_yscale("function", functions=_ROOT_SCALE)
    axes.plot([0, 1], [0, 1], color=MUTED, linestyle="--", lw=1, label="As predicted")
    _draw_observed(axes, predicted, observed, intervals, statuses)
    if len(names) <= _MAX_NAMED:
        for name, x, (_, y) in zip(names, predicted, intervals, strict=True):
            axes.annotate(
                shorten(name, 12), (x, y), (0, 3), textcoords="offset points", ha="center"
            )
    for axis, end in ((axes.xaxis, right), (axes.yaxis, top)):
        axis.set_ticks(_root_ticks(min(end, 1)))
        axis.set_major_formatter(percent)
    axes.set(xlim=(0, min(right, 1.02)), ylim=(0, min(top, 1.02)))
    axes.set(xlabel="Predicted event rate", ylabel="Observed event rate")
    legend(figure)
    return figure


@themed
def over_time(
    labels: Sequence[str],
    positions: Sequence[int],
    predicted: Sequence[float],
    observed: Sequence[float],
    intervals: Intervals,
    statuses: Sequence[Status],
    ylabel: str = "Event rate",
    names: tuple[str, str] = ("Predicted", "Observed"),
) -> Figure:
    """The mean prediction as a line and the observed mean as points, by period or by pool."""
    figure, (axes,) = canvas(2.1)
    axes.plot(positions, predicted, color=ACCENT, label=names[0])
    _draw_observed(axes, positions, observed, intervals, statuses, names[1])
    label_periods(axes, labels, positions)
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.set_major_formatter(percent)
    axes.set(ylim=(min(0, *np.ravel(intervals)), None), ylabel=ylabel)
    legend(figure)
    return figure


def _draw_observed(
    axes: Axes,
    at: Sequence[float],
    observed: Sequence[float],
    intervals: Intervals,
    statuses: Sequence[Status],
    name: str = "Observed",
) -> None:
    """Points with their intervals. Only amber and red ones take the colour of their light."""
    x, y = np.array(at), np.array(observed)
    axes.vlines(x, *np.transpose(intervals), color=MUTED, linewidth=0.8)
    style: dict[str, Any] = {"markersize": 5 if len(x) < 40 else 3, "clip_on": False, "zorder": 3}
    if (plain := ~np.isin(statuses, ALARMS)).any():
        axes.plot(x[plain], y[plain], "o", color=PRIMARY, label=name, **style)
    for status in ALARMS:
        mark_status(axes, x, y, statuses, status, label=f"{name}, {status}", **style)


def _root_ticks(end: float) -> list[float]:
    """Round values, spaced well enough on a square-root scale from 0 to `end`."""
    ticks: list[float] = []
    for value in sorted((m * 10.0**-e for e in range(8) for m in (1, 2, 3, 5, 7)), reverse=True):
        room = min(ticks[-1] ** 0.5 - value**0.5, value**0.5) if ticks else 1
        if value <= end and room > 0.12 * end**0.5:
            ticks.append(value)
    return [0, *reversed(ticks)]
