"""Cumulative event rates by months on book."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from reportlib.charts.canvas import canvas
from reportlib.charts.labels import legend
from reportlib.charts.style import BARS, SERIES, themed
from reportlib.theme import INK, MUTED

_COLOURS = [colour for colour in SERIES if colour != MUTED]


@themed
def vintage_curves(
    cohorts: Mapping[str, Sequence[float]], named: Sequence[str], reference: Sequence[float]
) -> Figure:
    """Each cohort's rate at each month from 0. Those that are not `named` are grey."""
    figure, (axes,) = canvas(3.1)
    if reference:
        axes.plot(reference, color=INK, linestyle="--", linewidth=2, zorder=4, label="Reference")
    for name, colour in zip(named, _COLOURS[: len(named)][::-1], strict=True):
        rates = cohorts[name]
        last = [len(rates) - 1]
        axes.plot(rates, "o-", color=colour, markevery=last, clip_on=False, zorder=3, label=name)
    others = [rates for name, rates in cohorts.items() if name not in named]
    for index, rates in enumerate(others):
        axes.plot(rates, color=BARS, linewidth=1, label=None if index else "Other cohorts")
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 3, 6, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(
        xlabel="Months on book", ylabel="Cumulative event rate", xlim=(0, None), ylim=(0, None)
    )
    legend(figure)
    return figure
