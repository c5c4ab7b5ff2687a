"""Decisions over time, the trade between approvals and events, and adverse impact."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import label_periods, legend, round_ticks
from reportlib.charts.marks import Points, draw_limits, draw_line_with_lights
from reportlib.charts.ranking import Interval, gini_intervals
from reportlib.charts.style import themed
from reportlib.metrics.inputs import Flags, Floats
from reportlib.theme import ACCENT, MUTED, PRIMARY


@themed
def rates_by_period(
    labels: Sequence[str],
    positions: Sequence[int],
    panels: Sequence[tuple[str, Points, float | None]],
) -> Figure:
    """For each (title, rates with their lights, the reference's rate), a panel."""
    figure, all_axes = canvas(2.2, columns=len(panels), left=0.45, bottom=0.3, gap=0.55)
    for axes, (title, points, reference) in zip(all_axes, panels, strict=True):
        values = draw_line_with_lights(axes, positions, points, color=PRIMARY)
        if reference is not None:
            axes.axhline(reference, color=MUTED, linewidth=1, linestyle="--", label="Reference")
        axes.set_title(title)
        axes.set_ylim(0, min(1.2 * np.nanmax([0.05, reference or 0, *values]), 1.03))
        axes.set_xlim(positions[0] - 0.5, positions[-1] + 0.5)
        axes.yaxis.set_major_locator(round_ticks(4))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        label_periods(axes, labels, positions)
    legend(figure)
    return figure


@themed
def trade_off(curves: Mapping[str, tuple[Floats, Floats, Flags]], at: int | None) -> Figure:
    """Any reference's and the window's (approval rates, event rates, which are extrapolated).

    The cut-off in use is the point `at`.
    """
    figure, (axes,) = canvas(2.7)
    colours = (MUTED, PRIMARY)[-len(curves) :]
    for (name, (x, y, is_beyond)), colour in zip(curves.items(), colours, strict=True):
        known = int(np.count_nonzero(~is_beyond))
        axes.plot(x[:known], y[:known], marker="o", markersize=3, color=colour, label=name)
        if is_beyond.any():
            rest, label = slice(max(known - 1, 0), None), "Beyond the booked loans"
            axes.plot(x[rest], y[rest], ":", color=colour, label=label)
    if at is not None:
        axes.plot(x[at], y[at], "D", color=ACCENT, markersize=6, label="The cut-off")
    axes.set(xlim=(0, 1.02), ylim=(0, None), xlabel="Approval rate", ylabel="Event rate")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(round_ticks(5))
        axis.set_major_formatter(PercentFormatter(1))
    legend(figure)
    return figure


@themed
def impact_ratios(
    names: Sequence[str],
    series: Mapping[str, Sequence[tuple[float | None, Interval]]],
    limits: tuple[float, float],
) -> Figure:
    """Each group's ratio and interval in the reference and now, beside the policy's limits."""
    figure = gini_intervals(names, series, "Approval rate over the compared group's")
    (axes,) = figure.axes
    axes.axvline(1, color=MUTED, linewidth=0.8)
    draw_limits(axes.axvline, limits)
    figure.legends.clear()
    legend(figure)
    return figure
