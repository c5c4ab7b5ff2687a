"""The event rate in each bin of a feature."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from reportlib.charts import canvas as theme
from reportlib.charts.canvas import themed
from reportlib.charts.drift import REFERENCE_COLOUR, bin_panels

Rates = Sequence[float | None]

_DOTS: tuple[dict[str, Any], ...] = (
    {"color": theme.MUTED, "mfc": "white", "ms": 5.5},
    {"color": theme.PRIMARY, "ms": 4},
)


@themed
def event_rates(
    panels: Sequence[tuple[str, Sequence[str], Sequence[Rates]]], names: Sequence[str]
) -> Figure:
    """For each (feature, bins, rates), a panel of dots. `names` are the reference and a period."""
    titles = [theme.shorten(panel[0], 50) for panel in panels]
    figure, all_axes = bin_panels(titles, [panel[1] for panel in panels])
    tables = [np.array(panel[2], dtype=float) for panel in panels]
    top = 1.08 * max(np.nanmax(table) for table in tables) or 1
    for axes, rates in zip(all_axes, tables, strict=True):
        rows = np.arange(rates.shape[1])
        axes.hlines(rows, rates[0], rates[-1], color=REFERENCE_COLOUR, linewidth=1)
        for values, name, style in zip(rates, names, _DOTS, strict=False):
            axes.plot(values, rows, "o", label=name, clip_on=False, zorder=3, **style)
        axes.set_xlim(0, min(top, 1))
    theme.legend(figure)
    return figure
