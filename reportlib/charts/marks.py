"""What several charts draw alike: lines, lights, limits and bars of counts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from reportlib.charts.canvas import WIDTH
from reportlib.charts.labels import round_ticks
from reportlib.charts.style import BARS, SERIES
from reportlib.formats import STATUS_WORDS, Status
from reportlib.metrics.inputs import Floats
from reportlib.theme import STATUS_COLOURS

Points = Sequence[tuple[float | None, Status | None]]

ALARMS: tuple[Status, ...] = ("amber", "red")
STATUS_MARKERS: dict[Status, str] = {"green": "o", "amber": "^", "red": "s", "not_assessable": "D"}
BAR_SHARE = 0.3  # of the panel's height
MAX_MARKERS = 40
_MARKERS = "osD^vPX"


def draw_line(axes: Axes, places: ArrayLike, values: Floats, index: int, label: str) -> str:
    """Draw the `index`-th line of a chart, told apart by marker too. Returns its colour."""
    colour = SERIES[index % len(SERIES)]
    size = 4 if len(values) <= MAX_MARKERS else 1.5
    marker = _MARKERS[index % len(_MARKERS)]
    axes.plot(places, values, color=colour, marker=marker, markersize=size, label=label)
    return colour


def draw_line_with_lights(
    axes: Axes, positions: Sequence[int], points: Points, **style: Any
) -> Floats:
    """Draw a line, broken where inconclusive, and mark its alarms. Returns its values."""
    values = np.array([None if light == "not_assessable" else x for x, light in points], float)
    is_crowded = len(positions) > 12 * axes.get_position().width * WIDTH
    axes.plot(positions, values, marker="o", ms=1.5 if is_crowded else 3, **style)
    statuses = [light for _, light in points]
    for status in ALARMS:
        size, label = 3.5 if is_crowded else 5.5, f"{STATUS_WORDS[status]} period"
        mark_status(axes, positions, values, statuses, status, ms=size, label=label)
    return values


def mark_status(
    axes: Axes,
    x: ArrayLike,
    y: ArrayLike,
    statuses: Sequence[Status | None],
    status: Status,
    **style: Any,
) -> None:
    """Draw the points that have `status` and a value, in the shape and colour of that light."""
    x, y = np.asarray(x), np.asarray(y, float)
    if (chosen := np.array([each == status for each in statuses]) & ~np.isnan(y)).any():
        marker, colour = STATUS_MARKERS[status], STATUS_COLOURS[status]
        axes.plot(x[chosen], y[chosen], marker, color=colour, **style)


def draw_limits(draw_rule: Callable[..., object], limits: Sequence[float]) -> None:
    """Draw the amber and the red limit with `axes.axhline` or `axes.axvline`."""
    for status, limit, dashes in zip(ALARMS, limits, ("--", ":"), strict=True):
        label = f"{STATUS_WORDS[status]} limit"
        draw_rule(limit, color=STATUS_COLOURS[status], linewidth=1, linestyle=dashes, label=label)


def add_count_bars(axes: Axes, places: ArrayLike, counts: ArrayLike) -> None:
    """Put bars of counts along the foot of finished axes, with a scale of their own."""
    low, high = axes.get_ylim()
    axes.set_ylim(low - (high - low) * BAR_SHARE / (1 - BAR_SHARE), high)
    ticks = round_ticks(5).tick_values(low, high)
    axes.set_yticks([tick for tick in ticks if low <= tick <= high])

    bars = axes.twinx()
    step = np.diff(np.asarray(places)).min() if np.size(places) > 1 else 1
    bars.bar(places, counts, width=0.7 * step, color=BARS, linewidth=0)
    max_count = np.max(counts, initial=1)
    bars.set_ylim(0, max_count / BAR_SHARE * 1.1)
    ticks = MaxNLocator(3, steps=[1, 2, 5, 10], integer=True).tick_values(0, max_count)
    bars.set_yticks([tick for tick in ticks if tick <= 1.1 * max_count])
    bars.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    bars.set_ylabel("Rows", y=BAR_SHARE / 2)
    if np.size(places) == 1:
        axes.set_xlim(np.min(places) - 2, np.max(places) + 2)
    axes.set_zorder(bars.get_zorder() + 1)
    axes.patch.set_visible(False)
