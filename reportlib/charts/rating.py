"""The spread of a book over its grades, and the moves between them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import legend, round_ticks, shorten
from reportlib.charts.style import BARS, themed
from reportlib.metrics.inputs import Floats
from reportlib.theme import ACCENT, INK, MUTED, PRIMARY


@themed
def grade_shares(
    grades: Sequence[str], shares: Mapping[str, Floats], xlabel: str = "Grade, safest first"
) -> Figure:
    """Bars for the share of each grade, one series beside the other."""
    figure, (axes,) = canvas(2.1)
    places, width = np.arange(len(grades)), 0.8 / len(shares)
    colours = iter((PRIMARY, ACCENT))
    for k, (label, values) in enumerate(shares.items()):
        colour = BARS if label == "Reference" else next(colours)
        left = places - 0.4 + k * width
        # One stepped outline for a series draws much faster than a patch for each bar.
        edges = np.column_stack([left, left + width]).ravel()
        heights = np.column_stack([values, np.zeros(len(values))]).ravel()[:-1]
        axes.stairs(heights, edges, fill=True, color=colour, linewidth=0, label=label)
    names = [shorten(grade, 12) for grade in grades]
    step = -(-len(names) * (max(map(len, names)) + 1) // 90)
    axes.set_xticks(places[::step], names[::step])
    axes.yaxis.set_major_locator(round_ticks(4))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel=xlabel, ylabel="Share", xlim=(-0.6, len(grades) - 0.4))
    legend(figure)
    return figure


@themed
def migration_map(
    origins: Sequence[str], grades: Sequence[str], exits: Sequence[str], shares: Floats
) -> Figure:
    """A shaded matrix with the percentage in each cell that is not empty.

    Its rows are `origins`, and its columns the `grades` and then the `exits`.
    """
    rows, columns = (
        [shorten(name, 12) for name in names] for names in (origins, [*grades, *exits])
    )
    upright = len(columns) * max(map(len, columns)) > 90
    top, row_height = (0.85 if upright else 0.45), (0.2 if len(rows) < 15 else 0.16)
    height = top + 0.1 + row_height * max(len(rows), 5)
    figure, (axes,) = canvas(height, left=0.5 + 0.065 * max(map(len, rows)))
    figure.subplots_adjust(bottom=0.1 / height, top=1 - top / height)
    i, j = np.nonzero(shares)
    depth = np.sqrt(shares[i, j] / shares.max())
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * 0.48
    cells = [centre + corners for centre in np.column_stack([j, i])]
    axes.add_collection(PolyCollection(cells, color=PRIMARY, alpha=depth, linewidth=0))
    size, digits = (8, 1) if len(columns) <= 16 else (7, 0)
    for x, y, share, dark in zip(
        j.tolist(), i.tolist(), 100 * shares[i, j], depth > 0.6, strict=True
    ):
        text = f"{share:.{digits}f}" if share >= 0.5 / 10**digits else "·"
        axes.text(x, y, text, ha="center", va="center", size=size, color="white" if dark else INK)
    axes.axvline(len(grades) - 0.5, color=MUTED, linewidth=0.8)
    axes.set_xticks(range(len(columns)), columns, rotation=90 if upright else 0)
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.xaxis.set_label_position("top")
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set(xlabel="At the end", ylabel="At the start")
    axes.grid(False)
    axes.spines[:].set_visible(False)
    return figure
