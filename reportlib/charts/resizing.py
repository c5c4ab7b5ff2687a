"""A finished chart laid out again: for a phone, or small for the summary. Text keeps its size."""

import textwrap
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from reportlib.charts.labels import (
    LINE_HEIGHT,
    PERIOD_AXIS,
    add_legend,
    label_periods,
    legend_entries,
    round_ticks,
)
from reportlib.charts.style import themed
from reportlib.charts.svg import to_svg

# All lengths are in inches.
NARROW_WIDTH = 4.0
SMALL_SIZE = (3.3, 1.6)
_MAX_RIGHT_MARGIN = 0.85
_MIN_PANEL_WIDTH = 1.0
_MIN_CELL_WIDTH = 0.24  # of a matrix with a number in each cell
_LETTER_WIDTH = 0.058


@themed
def in_each_size(figure: Figure, *, with_small: bool = False) -> list[str]:
    """SVG for a page, for a phone or else "", and `with_small` for the summary.

    The figure is left in the last of those layouts.
    """
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.get_label_text():  # matplotlib would measure every tick to place it
                axis.set_label_coords(0, 0)
    svgs = [to_svg(figure), to_svg(figure) if make_narrow(figure) else ""]
    if with_small:
        make_small(figure)
        svgs.append(to_svg(figure))
    return svgs


@themed
def make_narrow(figure: Figure) -> bool:
    """Fit the chart to a phone, with its panels one below another. False if it would be crowded."""
    boxes = {
        axes: axes.get_position().transformed(figure.transFigure - figure.dpi_scale_trans)
        for axes in figure.axes
    }
    corners = sorted({(-box.y0, box.x0) for box in boxes.values()})  # twin axes share theirs
    extent = Bbox.union(list(boxes.values()))
    left = extent.x0
    width = NARROW_WIDTH - left - min(figure.get_figwidth() - extent.x1, _MAX_RIGHT_MARGIN)
    if width < _MIN_PANEL_WIDTH or any(_is_crowded(axes, width) for axes in boxes):
        return False

    turned = {axes: _turn_labels(axes, width) for axes in boxes}
    is_on_top = {axes: axes.xaxis.get_label_position() == "top" for axes in boxes}
    below = extent.y0 + max(turned[axes] * (not is_on_top[axes]) for axes in boxes)
    above = max(turned[axes] * is_on_top[axes] for axes in boxes)
    if figure.legends:
        figure.legends.clear()
        legend_height = add_legend(figure, legend_entries(figure), 0, NARROW_WIDTH)
        above += LINE_HEIGHT * any(axes.get_title("left") for axes in boxes)
    else:
        legend_height, above = 0, above + figure.get_figheight() - extent.y1
    pitch = above + max(box.height for box in boxes.values()) + below
    height = legend_height + pitch * len(corners)
    figure.set_size_inches(NARROW_WIDTH, height)
    for axes, box in boxes.items():
        bottom = below + pitch * (len(corners) - 1 - corners.index((-box.y0, box.x0)))
        _place(axes, left, bottom, width, box.height)
        _keep_offsets(axes, box.width / width)
        _repeat_rows(figure.axes[0], axes)
    return True


@themed
def make_small(figure: Figure) -> None:
    """Cut the chart down to its first panel at half a page's width, with a key to its lines."""
    axes, *others = figure.axes
    for other in others:
        other.remove()
    if others:  # the scale left room for their bars
        axes.autoscale(axis="y")
    if axes.get_yscale() == "linear":
        axes.yaxis.set_major_locator(round_ticks(4))
    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(axis.get_major_locator(), FixedLocator) and axis.get_gid() != PERIOD_AXIS:
            axis.set_ticks(axis.get_majorticklocs()[::-2])
    for text in list(axes.texts):
        text.remove()
    figure.legends.clear()

    width, height = SMALL_SIZE
    figure.set_size_inches(width, height)
    lines = {
        label: artist
        for label, artist in legend_entries(figure).items()
        if isinstance(artist, Line2D) and artist.get_marker() == "None"
    }
    top = add_legend(figure, lines, 0, width + 0.3) - 0.1
    label = textwrap.wrap(axes.get_ylabel(), 12)
    axes.set_ylabel("\n".join(label))
    left, bottom = 0.45 + 0.15 * len(label), 0.45 if axes.get_xlabel() else 0.24
    _place(axes, left, bottom, width - left - 0.2, height - top - bottom)


def _place(axes: Axes, left: float, bottom: float, width: float, height: float) -> None:
    across, up = (pixels / axes.figure.dpi for pixels in axes.figure.bbox.size)
    axes.set_position((left / across, bottom / up, width / across, height / up))
    if axes.xaxis.get_gid() == PERIOD_AXIS:
        label_periods(axes, _labels(axes), axes.get_xticks().tolist())


def _labels(axes: Axes) -> list[str]:
    return axes.xaxis.get_major_formatter().format_ticks(axes.get_xticks().tolist())


def _is_crowded(axes: Axes, width: float) -> bool:
    """Whether it is a matrix whose numbers would touch."""
    is_matrix = axes.xaxis.get_label_position() == "top"
    return is_matrix and width / len(axes.get_xticks()) < _MIN_CELL_WIDTH


def _turn_labels(axes: Axes, width: float) -> float:
    """Stand the names on the x axis upright if they would touch. Returns the height they add."""
    is_named = isinstance(axes.xaxis.get_major_locator(), FixedLocator)
    if not is_named or axes.xaxis.get_gid() == PERIOD_AXIS or axes.get_xscale() != "linear":
        return 0
    if axes.get_xticklabels() and axes.get_xticklabels()[0].get_rotation():
        return 0
    lengths = [_LETTER_WIDTH * len(label) for label in _labels(axes)]
    if all((a + b) / 2 < width / len(lengths) for a, b in pairwise(lengths)):
        return 0
    axes.tick_params(axis="x", labelrotation=90)
    return max(*lengths, 0.1) - 0.1


def _repeat_rows(first: Axes, axes: Axes) -> None:
    """Name the rows of a panel that went by the names in the first one, to its left."""
    is_named = any(label.get_text() for label in axes.get_yticklabels())
    if not is_named and axes is not first and axes.get_ylim() == first.get_ylim():
        axes.set_yticks(first.get_yticks(), [label.get_text() for label in first.get_yticklabels()])
        axes.tick_params(labelleft=True)


def _keep_offsets(axes: Axes, stretch: float) -> None:
    """Keep titles and labels as far from a panel as they were, in shares of its new width."""
    for text in (child for child in axes.get_children() if isinstance(child, Text)):
        x = text.get_position()[0]
        is_share = text not in axes.texts or text.get_transform() is axes.get_yaxis_transform()
        if is_share and not 0 <= x <= 1:
            text.set_x(x * stretch if x < 0 else 1 + (x - 1) * stretch)
