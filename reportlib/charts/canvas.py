"""What all charts share: the theme, the page width, and the way to SVG."""

import io
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportlib.formats import Status

PRIMARY = "#17365d"
ACCENT = "#2f7f93"
MUTED = "#6b7480"
BARS = "#d9dee5"
SERIES = (PRIMARY, ACCENT, "#8c6bb1", "#a6761d", "#6b7480", "#c2578c", "#4d9221", "#3f88d4")
STATUS_COLOURS: dict[Status, str] = {
    "green": "#2e7d4f",
    "amber": "#c77700",
    "red": "#b3261e",
    "not_assessable": MUTED,
}
STATUS_MARKERS: dict[Status, str] = {"green": "o", "amber": "^", "red": "s", "not_assessable": "D"}
WIDTH = 6.7  # inches: the text width of a page


def canvas(
    height: float = 2.7, *, rows: int = 1, columns: int = 1, left: float = 0.65, right: float = 0.2
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure and its axes, row by row. Sizes and margins are in inches."""
    figure = Figure(figsize=(WIDTH, height))
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    figure.subplots_adjust(
        left=left / WIDTH, right=1 - right / WIDTH, bottom=0.5 / height, top=1 - 0.4 / height
    )
    return figure, axes


def label_periods(axes: Axes, labels: Sequence[str], at: Sequence[float] | None = None) -> None:
    """Label the x axis with as many of the periods as fit, the last always among them."""
    places = np.arange(len(labels)) if at is None else np.asarray(at)
    step = -(-len(labels) // 9)
    axes.set_xticks(places[::-1][::step], list(labels)[::-1][::step])


def legend(figure: Figure) -> None:
    """One legend above the figure, for all that has a label in any of its axes."""
    figure.legend(loc="upper center", ncols=4, frameon=False)


def shorten(label: str, most: int = 28) -> str:
    """A user's label, cut in the middle if it is too long for a chart."""
    return label if len(label) <= most else f"{label[: most // 2]}…{label[-(most // 2 - 1) :]}"


def to_svg(figure: Figure) -> str:
    """The figure as SVG with real text, the same bytes for the same figure."""
    buffer = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "reportlib"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()
