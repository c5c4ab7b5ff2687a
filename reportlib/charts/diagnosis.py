"""The steps from the reference's figures to today's, and the rows behind a cause."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import legend, round_ticks, shorten
from reportlib.charts.style import GREY, themed
from reportlib.formats import Format, show
from reportlib.metrics.inputs import Floats
from reportlib.theme import ACCENT, INK, MUTED, PRIMARY


@themed
def waterfall(
    names: Sequence[str], values: Floats, margins: Floats, titles: Sequence[str]
) -> Figure:
    """A panel for the Gini and one for the ratio, from the two columns of `values`.

    The first and last rows are levels, and those between are steps.
    """
    height = 0.75 + 0.25 * len(names)
    figure, panels = canvas(height, columns=2, left=1.55, right=0.6, bottom=0.3, gap=0.8, grid="x")
    formats: tuple[Format, ...] = "number", "ratio"
    for at, (axes, title, format) in enumerate(zip(panels, titles, formats, strict=True)):
        _draw_steps(axes, values[:, at], margins[:, at], format)
        axes.set_title(title)
        axes.set_yticks(range(len(names)), [shorten(name, 26) * (at == 0) for name in names])
    return figure


def _draw_steps(axes: Axes, values: Floats, margins: Floats, format: Format) -> None:
    places = np.arange(values.size)
    ends = np.append(values[:-1].cumsum(), values[-1])
    axes.barh(places[1:-1], values[1:-1], 0.6, ends[:-2], color=ACCENT, alpha=0.7)
    axes.vlines(ends[:-1], places[:-1], places[1:], color=MUTED, linewidth=0.6)
    axes.hlines(places, ends - margins, ends + margins, color=INK, linewidth=0.8)
    axes.plot(ends[[0, -1]], places[[0, -1]], "o", color=PRIMARY, markersize=6)
    for place, value in zip(places, values, strict=True):
        text = show(value, format)
        is_rise = 0 < int(place) < values.size - 1 and not text.startswith("−")
        axes.annotate(
            "+" * is_rise + text,
            (1, int(place)),
            (34, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            ha="right",
            va="center",
        )
    axes.use_sticky_edges = False
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_ylim(places[-1] + 0.6, -0.6)


@themed
def by_group(
    names: Sequence[str],
    shares: Floats,
    observed: Floats,
    predicted: Floats,
    intervals: Floats,
    rate_title: str,
) -> Figure:
    """Each group's share of the rows and its event rates, in the reference and then now."""
    height = 1.15 + 0.24 * len(names)
    figure, (left, right) = canvas(height, columns=2, left=1.55, bottom=0.3, gap=0.4, grid="x")
    places = np.arange(len(names))
    left.barh(places - 0.18, shares[0], 0.36, color=GREY, label="Reference")
    left.barh(places + 0.18, shares[1], 0.36, color=PRIMARY, label="Now")
    right.plot(observed[0], places - 0.18, "s", color=GREY)
    right.hlines(places + 0.12, *intervals.T, color=PRIMARY, linewidth=0.8)
    right.plot(observed[1], places + 0.12, "o", color=PRIMARY, markersize=5)
    right.plot(predicted, places + 0.12, "|", color=ACCENT, ms=11, mew=2, label="Predicted now")
    for axes, title in ((left, "Share of rows"), (right, rate_title)):
        axes.set_yticks(places, [shorten(name, 26) * (axes is left) for name in names])
        axes.set(xlim=(0, None), ylim=(places[-1] + 0.6, -0.6))
        axes.set_title(title)
        axes.xaxis.set_major_locator(round_ticks(5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend(figure)
    return figure
