"""How the population has moved: distributions, PSI over time, and the heat map."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reportlib.charts import canvas as theme
from reportlib.charts.canvas import themed
from reportlib.formats import STATUS_WORDS, Status

REFERENCE_COLOUR = "#aab3c0"

# Each shade is darker than the one before, so the map reads the same in greyscale.
SHADES = {
    "green": ("Under the limit", theme.PRIMARY, 0.07),
    "chance": ("Past it, but within chance", theme.PRIMARY, 0.22),
    "amber": ("Amber", theme.STATUS_COLOURS["amber"], 0.9),
    "red": ("Red", theme.STATUS_COLOURS["red"], 1.0),
}

_LETTER = 0.06  # inches
_ROW = 0.16  # inches: a bin of a distribution, or a feature of the heat map
_TITLE_AND_TICKS = 0.6  # inches between two rows of panels
_ALARMS: tuple[Status, ...] = ("amber", "red")


def bin_panels(titles: Sequence[str], labels: Sequence[Sequence[str]]) -> tuple[Figure, list[Axes]]:
    """Panels in two columns, each with its bins down the side and a percent axis."""
    names = [[theme.shorten(label, 24) for label in panel] for panel in labels]
    margin = 0.2 + _LETTER * max(len(name) for panel in names for name in panel)
    columns = min(len(titles), 2)
    rows = -(-len(titles) // columns)
    bins = [max(map(len, names[row * columns : (row + 1) * columns])) for row in range(rows)]
    heights = [min(_ROW * max(count, 4), 7 / rows) for count in bins]
    height = sum(heights) + _TITLE_AND_TICKS * rows + 0.2
    figure, panels = theme.canvas(height, rows=rows, columns=columns)
    width, top = theme.WIDTH / columns, height - 0.5
    for index, axes in enumerate(panels):
        if index >= len(titles):
            axes.remove()
            continue
        row, column = divmod(index, columns)
        inches = heights[row]
        bottom = top - sum(heights[: row + 1]) - _TITLE_AND_TICKS * row
        left, inner = column * width + margin, width - margin - 0.2
        axes.set_position(
            (left / theme.WIDTH, bottom / height, inner / theme.WIDTH, inches / height)
        )
        axes.set_title(titles[index], x=(0.1 - margin) / inner, loc="left")
        step = int(np.ceil(0.12 * len(names[index]) / inches))  # a very long scale
        axes.set_yticks(range(0, len(names[index]), step), names[index][::step])
        axes.set_ylim(max(len(names[index]), 3) - 0.5, -0.5)
        axes.grid(False, axis="y")
        axes.grid(True, axis="x")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
    return figure, panels[: len(titles)]


@themed
def distributions(
    panels: Sequence[tuple[str, str, Sequence[str], Sequence[float], Sequence[float]]], period: str
) -> Figure:
    """For each (name, remark, bins, reference shares, current shares), a panel of paired bars."""
    titles = [f"{theme.shorten(name, 38)} ({remark})" for name, remark, *_ in panels]
    figure, all_axes = bin_panels(titles, [panel[2] for panel in panels])
    for axes, (*_, before, after) in zip(all_axes, panels, strict=True):
        series = ((before, -0.38, REFERENCE_COLOUR, "Reference"), (after, 0, theme.PRIMARY, period))
        for shares, offset, colour, label in series:
            boxes = [(0, row + offset, share, 0.38) for row, share in enumerate(shares)]
            _fill(axes, boxes, facecolor=colour, label=label)
        axes.set_xlim(0, min(1.08 * max(*before, *after), 1))
    theme.legend(figure)
    return figure


@themed
def psi_by_period(
    labels: Sequence[str],
    positions: Sequence[int],
    series: Mapping[str, Sequence[tuple[float | None, Status]]],
    limits: tuple[float, float],
) -> Figure:
    """A line of (PSI, light) for each name, with the amber and the red limit."""
    figure, (axes,) = theme.canvas(2.1, right=0.75, bottom=0.3)
    at, top = np.array(positions), limits[1]
    for (name, points), colour, style in zip(series.items(), theme.SERIES, "-:", strict=False):
        values = np.array([value for value, _ in points], dtype=float)
        top = np.nanmax([top, *values])
        marker = "o" if len(at) <= 40 else ""
        axes.plot(at, values, color=colour, linestyle=style, marker=marker, ms=3, label=name)
        for status in _ALARMS:
            if (chosen := np.array([light == status for _, light in points])).any():
                axes.plot(
                    at[chosen],
                    values[chosen],
                    theme.STATUS_MARKERS[status],
                    color=theme.STATUS_COLOURS[status],
                    ms=6 if marker else 3.5,
                    label=STATUS_WORDS[status],
                    zorder=3,
                )
    for status, limit, side in zip(_ALARMS, limits, ("top", "bottom"), strict=True):
        axes.axhline(limit, color=theme.STATUS_COLOURS[status], linewidth=0.8, linestyle="--")
        axes.text(
            1.01,
            limit,
            f"{STATUS_WORDS[status]} limit",
            transform=axes.get_yaxis_transform(),
            color=theme.MUTED,
            size=8,
            va="center" if limits[1] - limits[0] > 0.1 * top else side,
        )
    axes.set(ylim=(0, 1.1 * top or 1), ylabel="PSI")
    theme.label_periods(axes, labels, positions)
    theme.legend(figure)
    return figure


@themed
def heat_map(
    features: Sequence[str],
    periods: Sequence[str],
    shades: Sequence[Sequence[str]],
    remarks: Sequence[str],
) -> Figure:
    """Features down and periods across, each cell in one of `SHADES`, with a remark at the right.

    A cell with any other shade is hatched as not assessable.
    """
    names = [theme.shorten(name, 60) for name in features]
    left = 0.2 + _LETTER * max(6, *map(len, names))
    inner = min(theme.WIDTH - left - 0.55, 0.6 * len(periods))
    figure, (axes,) = theme.canvas(
        _ROW * len(names) + 0.7, left=left, right=theme.WIDTH - left - inner, bottom=0.3
    )
    cell = inner / len(periods)
    boxes: dict[str, list[tuple[float, float, float, float]]] = {}
    for row, line in enumerate(shades):
        for shade, run in groupby(enumerate(line), key=lambda pair: pair[1]):
            places = [place for place, _ in run]
            boxes.setdefault(shade, []).append((places[0] - 0.5, row - 0.45, len(places), 0.9))
    for shade, (label, colour, alpha) in SHADES.items():
        if shade in boxes:
            _fill(axes, boxes.pop(shade), facecolor=colour, alpha=alpha, label=label)
    for rest in boxes.values():
        style = {"facecolor": "none", "hatch": "////", "edgecolor": REFERENCE_COLOUR}
        _fill(axes, rest, label=STATUS_WORDS["not_assessable"], **style)
    if cell > 0.1:
        edges = np.arange(1, len(periods)) - 0.5
        axes.vlines(edges, -0.5, len(names) - 0.5, color="white", linewidth=1.1, zorder=2)
        for status in _ALARMS:
            rows, columns = np.nonzero(np.array(shades) == status)
            axes.plot(columns, rows, theme.STATUS_MARKERS[status], color="white", ms=3.2, mew=0)
    for row, (name, remark) in enumerate(zip(names, remarks, strict=True)):
        style = {"transform": axes.get_yaxis_transform(), "va": "center_baseline", "size": 8.5}
        axes.text(-0.08 / inner, row, name, ha="right", **style)
        axes.text(1 + 0.45 / inner, row, remark, ha="right", color=theme.MUTED, **style)
    axes.set(xlim=(-0.5, len(periods) - 0.5), ylim=(len(names) - 0.5, -0.5), yticks=[])
    axes.spines["bottom"].set_visible(False)
    theme.label_periods(axes, periods)
    theme.legend(figure)
    return figure


def _fill(axes: Axes, boxes: Sequence[tuple[float, float, float, float]], **style: Any) -> None:
    """Rectangles (x, y, width, height) as one shape, which is far smaller and faster than many."""
    corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
    shape = Path.make_compound_path_from_polys(np.array(corners, dtype=float))
    axes.add_artist(PathPatch(shape, linewidth=0, **style))
