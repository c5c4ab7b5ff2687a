"""How the population has moved: distributions, PSI over time, and the heat map."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from reportlib.charts.canvas import WIDTH, Chart, canvas
from reportlib.charts.labels import label_periods, legend, percent, round_ticks, shorten
from reportlib.charts.marks import ALARMS, STATUS_MARKERS, Points, draw_line_with_lights
from reportlib.charts.style import LIGHT_GREY, SERIES, themed
from reportlib.formats import STATUS_WORDS
from reportlib.theme import MUTED, PRIMARY, STATUS_COLOURS

# Each shade is darker than the one before, so the map reads the same in greyscale.
SHADES = {
    "green": ("Green", PRIMARY, 0.07),
    "amber": ("Amber", STATUS_COLOURS["amber"], 0.9),
    "red": ("Red", STATUS_COLOURS["red"], 1.0),
}

_CHARACTER_WIDTH = 0.06  # inches
_ROW_HEIGHT = 0.16  # inches: a bin of a distribution, or a feature of the heat map


@themed
def bin_panels(titles: Sequence[str], labels: Sequence[Sequence[str]]) -> tuple[Figure, list[Axes]]:
    """Panels side by side, each with its bins down the side and a percent axis."""
    names = [[shorten(label, 24) for label in panel] for panel in labels]
    margin = 0.2 + _CHARACTER_WIDTH * max(len(name) for panel in names for name in panel)
    inches = min(_ROW_HEIGHT * max(4, *map(len, names)), 5)
    height, width = inches + 0.85, WIDTH / len(titles)
    inner = width - margin - 0.2
    figure = Chart(figsize=(WIDTH, height))
    for index in range(len(titles)):
        left = (index * width + margin) / WIDTH
        axes = figure.add_axes((left, 0.3 / height, inner / WIDTH, inches / height))
        axes.set_title(titles[index], x=(0.1 - margin) / inner, loc="left")
        step = int(np.ceil(0.12 * len(names[index]) / inches))  # a very long scale
        axes.set_yticks(range(0, len(names[index]), step), names[index][::step])
        axes.set_ylim(max(len(names[index]), 3) - 0.5, -0.5)
        axes.grid(axis="x")
        axes.xaxis.set_major_locator(round_ticks(4))
        axes.xaxis.set_major_formatter(percent)
    return figure, figure.axes


@themed
def distributions(
    panels: Sequence[tuple[str, str, Sequence[str], Sequence[float], Sequence[float]]], period: str
) -> Figure:
    """For each (name, remark, bins, reference shares, current shares), a panel of paired bars."""
    titles = [f"{shorten(name, 38)} ({remark})" for name, remark, *_ in panels]
    figure, all_axes = bin_panels(titles, [panel[2] for panel in panels])
    for axes, (*_, before, after) in zip(all_axes, panels, strict=True):
        series = ((before, -0.38, LIGHT_GREY, "Reference"), (after, 0, PRIMARY, period))
        for shares, offset, colour, label in series:
            boxes = [(0, row + offset, share, 0.38) for row, share in enumerate(shares)]
            _fill(axes, boxes, facecolor=colour, label=label)
        axes.set_xlim(0, min(1.08 * max(*before, *after), 1))
    legend(figure)
    return figure


@themed
def psi_by_period(
    labels: Sequence[str],
    positions: Sequence[int],
    series: Mapping[str, Points],
    limits: tuple[float, float],
) -> Figure:
    """A line of (PSI, light) for each name, with the amber and the red limit."""
    figure, (axes,) = canvas(2.1, right=0.75, bottom=0.3)
    top = limits[1]
    for (name, points), colour, style in zip(series.items(), SERIES, "-:", strict=False):
        label = f"PSI of the {name.lower()}"
        top = np.nanmax(
            [
                top,
                *draw_line_with_lights(
                    axes, positions, points, color=colour, ls=style, label=label
                ),
            ]
        )
    axes.set(xlim=(positions[0] - 0.5, positions[-1] + 0.5), ylim=(0, 1.1 * top or 1), ylabel="PSI")
    _label_limits(axes, limits)
    label_periods(axes, labels, positions)
    legend(figure)
    return figure


@themed
def joint_by_period(
    labels: Sequence[str],
    positions: Sequence[int],
    aucs: Points,
    limits: tuple[float, float],
    errors: Points,
    usual: float | None,
) -> Figure:
    """The domain classifier's AUC beside the PCA error, whose level in the reference is `usual`."""
    columns = 1 if usual is None else 2
    figure, panels = canvas(2.2, columns=columns, left=0.45, right=0.75, bottom=0.3, gap=1.15)
    values = draw_line_with_lights(panels[0], positions, aucs, color=PRIMARY, label="Each period")
    low, high = np.nanmin([0.5, *values]) - 0.03, np.nanmax([limits[1], *values]) + 0.03
    panels[0].set_ylim(max(low, 0), min(high, 1.01))
    panels[0].set_title("AUC of the classifier")
    _label_limits(panels[0], limits)
    if usual is not None:
        values = draw_line_with_lights(panels[1], positions, errors, color=PRIMARY)
        low, high = np.nanmin([usual, *values]), np.nanmax([usual, *values])
        panels[1].set_ylim(0.85 * low, max(1.15 * high, 0.01))
        panels[1].set_title("Reconstruction error")
        _label_level(panels[1], usual, "Reference", MUTED)
    for axes in panels:
        axes.set_xlim(positions[0] - 0.5, positions[-1] + 0.5)
        label_periods(axes, labels, positions)
    legend(figure)
    return figure


@themed
def heat_map(
    features: Sequence[str],
    periods: Sequence[str],
    shades: Sequence[Sequence[str]],
    remarks: Sequence[str],
) -> Figure:
    """Features down and periods across, each cell in one of `SHADES`, with a remark at the right.

    A cell with any other shade is hatched as inconclusive.
    """
    names = [shorten(name, 60) for name in features]
    left = 0.2 + _CHARACTER_WIDTH * max(6, *map(len, names))
    inner = min(WIDTH - left - 0.55, 0.6 * len(periods))
    figure, (axes,) = canvas(
        _ROW_HEIGHT * len(names) + 0.7, left=left, right=WIDTH - left - inner, bottom=0.3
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
        style = {"facecolor": "none", "hatch": "////", "edgecolor": LIGHT_GREY}
        _fill(axes, rest, label=STATUS_WORDS["not_assessable"], **style)
    if cell > 0.1:
        edges = np.arange(1, len(periods)) - 0.5
        axes.vlines(edges, -0.5, len(names) - 0.5, color="white", linewidth=1.1, zorder=2)
        for status in ALARMS:
            rows, columns = np.nonzero(np.array(shades) == status)
            axes.plot(columns, rows, STATUS_MARKERS[status], color="white", ms=3.2, mew=0)
    beside: dict[str, Any] = {"ha": "right", "va": "center_baseline", "size": 8.5}
    beside["transform"] = axes.get_yaxis_transform()
    for row, (name, remark) in enumerate(zip(names, remarks, strict=True)):
        axes.text(-0.08 / inner, row, name, **beside)
        axes.text(1 + 0.45 / inner, row, remark, color=MUTED, **beside)
    axes.set(xlim=(-0.5, len(periods) - 0.5), ylim=(len(names) - 0.5, -0.5), yticks=[])
    axes.spines["bottom"].set_visible(False)
    label_periods(axes, periods)
    legend(figure)
    return figure


def _fill(axes: Axes, boxes: Sequence[tuple[float, float, float, float]], **style: Any) -> None:
    """Rectangles (x, y, width, height) as one shape, which is far smaller and faster than many."""
    corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
    shape = Path.make_compound_path_from_polys(np.array(corners, dtype=float))
    axes.add_artist(PathPatch(shape, linewidth=0, **style))


def _label_limits(axes: Axes, limits: tuple[float, float]) -> None:
    are_close = limits[1] - limits[0] < 0.1 * np.ptp(axes.get_ylim())
    for status, limit, side in zip(ALARMS, limits, ("top", "bottom"), strict=True):
        text, colour = f"{STATUS_WORDS[status]} limit", STATUS_COLOURS[status]
        _label_level(axes, limit, text, colour, side if are_close else "center")


def _label_level(axes: Axes, level: float, text: str, colour: str, side: str = "center") -> None:
    axes.axhline(level, color=colour, linewidth=0.8, linestyle="--", zorder=1.8)
    place = axes.get_yaxis_transform()
    axes.text(1.01, level, text, transform=place, color=MUTED, size=8, va=side)
