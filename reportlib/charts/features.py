"""The event rate in each bin of a feature."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from reportlib.charts.drift import bin_panels
from reportlib.charts.labels import legend, shorten
from reportlib.charts.style import LIGHT_GREY, themed
from reportlib.theme import MUTED, PRIMARY

Rates = Sequence[float | None]

_DOTS: tuple[dict[str, Any], ...] = (
    {"color": MUTED, "mfc": "white", "ms": 5.5},
    {"color": PRIMARY, "ms": 4},
)


@themed
def event_rates(
    panels: Sequence[tuple[str, Sequence[str], Sequence[Rates]]], names: Sequence[str]
) -> Figure:
    """For each (feature, bins, rates), a panel of dots. `names` are the reference and a period."""
    titles = [shorten(panel[0], 50) for panel in panels]
    figure, all_axes = bin_panels(titles, [panel[1] for panel in panels])
    tables = [np.array(panel[2], dtype=float) for panel in panels]
    top = 1.08 * max(np.nanmax(table) for table in tables) or 1
    for axes, rates in zip(all_axes, tables, strict=True):
        rows = np.arange(rates.shape[1])
        axes.hlines(rows, rates[0], rates[-1], color=LIGHT_GREY, linewidth=1)
        for values, name, style in zip(rates, names, _DOTS, strict=False):
            axes.plot(values, rows, "o", label=name, clip_on=False, zorder=3, **style)
        axes.set_xlim(0, min(top, 1))
    legend(figure)
    return figure
