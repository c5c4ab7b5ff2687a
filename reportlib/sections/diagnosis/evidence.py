"""The chart that shows the main cause."""

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import showable
from reportlib.diagnosis.causes import Explanation
from reportlib.diagnosis.rows import Rows
from reportlib.formats import capitalised
from reportlib.metrics.binning import fit_bins
from reportlib.metrics.calibration.grades import jeffreys_interval
from reportlib.metrics.inputs import Floats, Integers
from reportlib.results import Figure
from reportlib.sections.common import figure, interval_title, named
from reportlib.sections.diagnosis.nouns import nouns_of
from reportlib.sections.outcome_rows import Search

MAX_GROUPS = 8


def chart(portfolio: Portfolio, search: Search, found: Explanation, span: Sample) -> Figure | None:
    """Shares and event rates along the feature at fault, or else along the score."""
    if not found.causes:
        return None
    cause, ci_level = found.causes[0], 100 * portfolio.model.confidence
    names = {"feed": [cause.name], "feature": [cause.name], "mix": found.moved}.get(cause.kind)
    name, spike = names[0] if names else None, cause.spike and cause.spike.value
    special = [
        *portfolio.model.special.get(name or "", ()),
        *[spike] * isinstance(spike, int | float),
    ]
    labels, *numbers = _groups(search, span, name, special, ci_level)
    if not labels:
        return None
    rate = nouns_of(portfolio.model).rate
    caption = f"Rows and {rate} by {portfolio.model.label(name) if name else 'score'}"
    note = f"Now is {named(span)}, with {interval_title(portfolio)}s."
    return figure(caption, "diagnosis.by_group", labels, *numbers, capitalised(rate), note=note)


@cached
def _groups(
    search: Search, span: Sample, name: str | None, special: list, ci_level: float
) -> tuple:
    """The arguments of the chart, for the largest groups that can be shown."""
    samples = [search.rows(sample) for sample in (search.reference, span)]
    old, new = (rows.features[name] if name else pl.Series(rows.log_odds) for rows in samples)
    basis = pl.concat([old, new]) if not old.dtype.is_numeric() else old
    bins = fit_bins(basis, n_bins=5, min_cell=search.min_cell, special=special)
    size, labels = len(bins.labels), np.array(bins.labels)
    if not name:
        labels = np.array(["Safest", *(f"Band {k}" for k in range(2, size - 1)), "Riskiest", ""])
    codes = [bins.assign(values).astype(np.intp) for values in (old, new)]
    pairs = list(zip(samples, codes, strict=True))
    shares, rates, predicted = np.array([_means(*pair, size) for pair in pairs]).swapaxes(0, 1)
    ranks = (-shares.sum(axis=0)).argsort().argsort()
    customers = np.array([rows.design.customers(own, size) for rows, own in pairs])
    shown = showable(customers, search.min_cell, (ranks < MAX_GROUPS) & shares.any(axis=0))
    sizes = shares[1] * _effective_size(samples[1], rates[1][codes[1]])
    intervals = [
        jeffreys_interval(min(rate, 1) * n, n, ci_level=ci_level) if n > 0 else (np.nan, np.nan)
        for rate, n in zip(rates[1, shown], sizes[shown], strict=True)
    ]
    names = labels[:size][shown].tolist()
    return names, shares[:, shown], rates[:, shown], predicted[1, shown], np.array(intervals)


def _means(rows: Rows, codes: Integers, size: int) -> list[Floats]:
    """Each group's share of the rows, mean outcome and mean prediction."""
    held, *sums = (np.bincount(codes, rows.weights * x, size) for x in (1, rows.y, rows.pd))
    return [held / held.sum(), *(total / np.where(held, held, np.nan) for total in sums)]


def _effective_size(rows: Rows, rates: Floats) -> float:
    """The independent yes/no outcomes that the rows are worth, given each one's group's rate."""
    rates = np.nan_to_num(rates)
    variance = rows.design.sum_of_squares(rows.weights * (rows.y - rates))
    return float(rows.weights.sum() * rows.total(rates * (1 - rates)) / (variance or 1))
