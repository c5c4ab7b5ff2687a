"""Legends and the labels of axes, fitted to the room that they have."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

LINE_HEIGHT = 0.19  # inches: a row of the legend, or the title of a panel
PERIOD_AXIS = "periods"  # the gid of an axis whose labels may be thinned out

_CHARACTER_WIDTH = 0.064  # inches: a generous mean width of a letter in a label
_UNLABELLED = re.compile(r"|_nolegend_|_(child|container|line|collection)\d+")


def round_ticks(max_steps: int) -> MaxNLocator:
    """A locator whose step is 1, 2 or 5 times a power of ten."""
    return MaxNLocator(max_steps, steps=[1, 2, 5, 10])


def percent(share: float, _position: float) -> str:
    """A tick's label as a percentage, with no trailing zero."""
    return f"{100 * share:.4g}%"


def label_periods(axes: Axes, labels: Sequence[str], at: Sequence[float] | None = None) -> None:
    """Label the x axis with as many of the periods as fit, the last always among them."""
    if not len(labels):
        return
    places = np.arange(len(labels)) if at is None else np.asarray(at)
    names = [shorten(label, 16) for label in labels]
    inches_per_place = axes.bbox.width / axes.figure.dpi / (np.ptp(places) + 1)
    room = (max(map(len, names)) + 2) * _CHARACTER_WIDTH / inches_per_place
    kept = [len(names) - 1]
    for index in range(len(names) - 2, -1, -1):
        if abs(places[kept[-1]] - places[index]) >= room:
            kept.append(index)
    axes.set_xticks(places[kept[::-1]], [names[index] for index in kept[::-1]])
    axes.xaxis.set_gid(PERIOD_AXIS)


def legend(figure: Figure) -> None:
    """One legend above the panels, for each label that they hold. Call it after titles are set."""
    if not (entries := legend_entries(figure)):
        return
    margins = figure.subplotpars
    width = figure.get_figwidth()
    left = min(margins.left, 0.65 / width)
    inches = add_legend(figure, entries, left, (1 - left) * width)
    titled = any(axes.get_title("left") for axes in figure.axes)
    top = 1 - (inches + LINE_HEIGHT * titled) / figure.get_figheight()
    if top < margins.top:
        figure.subplots_adjust(top=top)


def legend_entries(figure: Figure) -> dict[str, Any]:
    """The first artist with each label."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        artists: list[Any] = [*axes.lines, *axes.collections, *axes.patches, *axes.containers]
        for artist in artists:
            # matplotlib's own search would pass over a column named "_score".
            if not _UNLABELLED.fullmatch(label := str(artist.get_label() or "")):
                entries.setdefault(label, artist)
    return entries


def add_legend(figure: Figure, entries: dict[str, Any], left: float, inches: float) -> float:
    """Put a legend at the top, at most `inches` wide. Returns the height that it needs."""
    labels = [shorten(label, 48) for label in entries]
    columns = _columns_that_fit(labels, inches)
    box = figure.legend(
        list(entries.values()),
        [""] * len(labels),  # before 3.10, matplotlib leaves out "_score" here too
        loc="upper left",
        bbox_to_anchor=(left, 1),
        borderaxespad=0,
        ncols=columns,
    )
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)
    return 0.18 + LINE_HEIGHT * -(-len(labels) // columns)


def _columns_that_fit(labels: Sequence[str], inches: float) -> int:
    widths = np.array([0.47 + len(label) * 0.056 for label in labels])
    for columns in range(len(labels), 1, -1):
        if sum(part.max() for part in np.array_split(widths, columns)) <= inches:
            return columns
    return 1


def shorten(label: str, max_length: int = 28) -> str:
    """A user's label on one line, cut in the middle if it is too long for a chart."""
    label = " ".join(label.split())
    half = max_length // 2
    return label if len(label) <= max_length else f"{label[:half]}…{label[-(half - 1) :]}"
