"""The distribution of the realised values, with their outliers."""

from typing import Any

import numpy as np

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import neighbours
from reportlib.formats import show_limit
from reportlib.metrics.amounts import winsorised
from reportlib.metrics.inputs import Floats
from reportlib.results import Column, Figure, Section, Table, Text
from reportlib.sections.amounts.values import Values, values_of
from reportlib.sections.common import (
    ECB_MONTHS,
    figure,
    is_showable,
    measure,
    named,
    period_name,
    section,
    skipped,
)
from reportlib.sections.options import chapter

CHAPTER, TITLE = "calibration", "Distribution of the realised values"
PERCENTILES = (0, 5, 10, 25, 50, 75, 90, 95, 100)
_EDGES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, np.nextafter(1, 2))
_BARS = ("<0", *(f"{low}–{low + 10}" for low in range(0, 100, 10)), ">100")
_ENDS = {0: "Minimum", 50: "Median", 100: "Maximum"}


@chapter(needs_events=False)
def distribution(portfolio: Portfolio) -> Section:
    """The realised values in the reference and the window, by count and by exposure."""
    series: dict[str, tuple[Sample, Values]] = {}
    for sample in filter(None, (portfolio.reference, portfolio.window)):
        series |= _series(portfolio, sample.tested, by_exposure=sample is portfolio.window)
    if not series:
        return skipped(CHAPTER, TITLE, "Too few customers have an outcome.")
    figures = {name: _figures(portfolio, values) for name, (_, values) in series.items()}
    measures = [
        measure("realised" + "_exposure" * name.endswith("exposure"), x, sample, subject=subject)
        for name, (sample, _) in series.items()
        for subject, x in figures[name].items()
        if x is not None
    ]
    low, high = (show_limit(x + 0).replace("-", "−") for x in _bounds(portfolio))
    text = (
        f"Values outside 0% to 100% are kept. Those below {low} or above {high} are outliers, and "
        "to winsorise is to move them to that bound. No row is dropped. The calibration is judged "
        "both ways and takes the worse light, so winsorising cannot make it green."
    )
    return section(
        CHAPTER,
        Text(text),
        _chart(portfolio, {name: values for name, (_, values) in series.items()}),
        _table(portfolio, "Mean, percentiles and outliers of the realised values", figures),
        measures,
        supervisory=_for_supervisor(portfolio),
    )


def _series(
    portfolio: Portfolio, tested: Sample, by_exposure: bool
) -> dict[str, tuple[Sample, Values]]:
    name, found = period_name(tested.label), {}
    if is_showable(portfolio, tested):
        found[name] = tested, values_of(tested)
    if found and by_exposure and roles.EXPOSURE in tested:
        weighted = values_of(tested, by_exposure=True)
        if weighted.size and is_showable(portfolio, tested.having(roles.EXPOSURE)):
            found[f"{name}, by exposure"] = tested, weighted
    return found


def _bounds(portfolio: Portfolio) -> Floats:
    return winsorised(np.array([-np.inf, np.inf]), portfolio.policy.outlier_margin)


def _figures(portfolio: Portfolio, values: Values) -> dict[str, float | None]:
    """The mean, percentiles and shares by name. One that would describe a few customers is None."""
    y, design, min_cell = values.realised, values.design, portfolio.policy.min_cell
    found: dict[str, float | None] = {"Mean": values.mean(y)}
    order = np.argsort(y)
    order = order[design.row_weights(y.size)[order] > 0]
    reached = design.row_weights(y.size)[order].cumsum()
    for percent in PERCENTILES:
        value = y[order[min(reached.searchsorted(reached[-1] * percent / 100), order.size - 1)]]
        sides = design.customers((y <= value) + 2 * (y >= value), 4)
        is_shown = min(sides[1], sides[2]) + sides[3] >= min_cell
        found[_ENDS.get(percent, f"{percent}th percentile")] = float(value) if is_shown else None
    low, high = _bounds(portfolio)
    parts = {
        "Share of low outliers": y < low,
        "Share of other values below 0%": (y < 0) & (y >= low),
        "Share at exactly 0%": y == 0,
        "Share of other values above 100%": (y > 1) & (y <= high),
        "Share of high outliers": y > high,
    }
    sizes = design.customers(np.select(list(parts.values()), range(len(parts)), len(parts)), 6)
    for (name, rows), size in zip(parts.items(), sizes, strict=False):
        found[name] = None if 0 < size < min_cell else values.mean(rows.astype(float))
    return found


def _table(portfolio: Portfolio, caption: str, figures: dict[str, dict[str, Any]]) -> Table:
    names = next(iter(figures.values()))
    rows = [[name, *(column[name] for column in figures.values())] for name in names]
    note = (
        f"A figure is left out if it would describe under {portfolio.policy.min_cell} customers "
        "(min_cell), as a minimum or maximum mostly does."
    )
    return Table(caption, [Column("Figure"), *(Column(x, "percent") for x in figures)], rows, note)


def _chart(portfolio: Portfolio, series: dict[str, Values]) -> Figure:
    shares, min_cell = {}, portfolio.policy.min_cell
    for name, values in series.items():
        bars = np.searchsorted(_EDGES, values.realised, side="right")
        weights = np.bincount(bars, values.design.weights, len(_BARS))
        shares[name] = np.zeros(len(_BARS))
        for run in neighbours(bars, values.design, min_cell):
            shares[name][run[weights[run].argmax()]] = weights[run].sum() / weights.sum()
    xlabel = f"Realised {portfolio.model.kind.upper()}, in percent"
    note = f"A bar of under {min_cell} customers is added to a neighbour."
    return figure(TITLE, "rating.grade_shares", _BARS, shares, xlabel, note=note)


def _for_supervisor(portfolio: Portfolio) -> list[Table]:
    if portfolio.model.kind != "ccf" or not portfolio.window:
        return []
    year = portfolio.latest(ECB_MONTHS).tested
    series = _series(portfolio, year, by_exposure=True)
    figures = {name: _figures(portfolio, values) for name, (_, values) in series.items()}
    caption = (
        f"{portfolio.model.traits.ecb_sections['calibration']}: realised CCFs in {named(year)}"
    )
    return [_table(portfolio, caption, figures)] if figures else []
