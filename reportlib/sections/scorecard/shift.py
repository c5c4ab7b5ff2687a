"""The shift in the mean score since the reference, split among the characteristics."""

from dataclasses import dataclass

import numpy as np

from reportlib.cache import cached
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import are_small
from reportlib.diagnosis.rows import as_log_odds
from reportlib.formats import show
from reportlib.metrics.inputs import Floats
from reportlib.metrics.points import fit_points
from reportlib.results import REFERENCE, Measure, Section, Text
from reportlib.sections.bins import shown_bins
from reportlib.sections.common import named, section
from reportlib.sections.populations import compared_rows
from reportlib.tables import Columns, table

MAX_ROWS = 25_000  # of each sample, for fitting the points
EXACT = 0.999


@dataclass(frozen=True, slots=True)
class Shift:
    """The mean score in the reference and now, and each feature's part in the difference.

    By feature, `shares` has a row for each of the two samples, and `points` is NaN for a small
    bin. `fit` is the share of the score's variance that the bins explain.
    """

    means: tuple[float, float]
    parts: dict[str, float]
    shares: dict[str, Floats]
    points: dict[str, Floats]
    fit: float

    @property
    def largest_first(self) -> list[str]:
        """The features, by the size of their parts."""
        return sorted(self.parts, key=lambda name: -round(abs(self.parts[name]), 9))


@cached
def score_shift(
    reference: Sample, current: Sample, names: tuple[str, ...], is_probability: bool, min_cell: int
) -> Shift:
    """The shift by feature, with points fitted on both samples so that a new bin has some."""
    samples = reference.scored, current.scored
    bins = [shown_bins(reference, name, min_cell) for name in names]
    scores = [as_log_odds(s.score) if is_probability else s.score for s in samples]
    weights = [s.design.row_weights(s.n) for s in samples]
    steps = [1 + s.n // MAX_ROWS for s in samples]

    def thinned(pair: list) -> np.ndarray:
        return np.concatenate([each[::step] for each, step in zip(pair, steps, strict=True)])

    codes, shares, sizes = [], {}, {}
    for name, each in zip(names, bins, strict=True):
        pair = [each.assign(s[name]).astype(np.intp) for s in samples]
        mass = np.array(
            [np.bincount(*x, len(each.labels)) for x in zip(pair, weights, strict=True)]
        )
        shares[name] = mass / mass.sum(axis=1, keepdims=True)
        counts = zip(samples, pair, strict=True)
        sizes[name] = np.max([s.design.customers(x, len(each.labels)) for s, x in counts], axis=0)
        codes.append(thinned(pair))
    fitted, fit = fit_points(
        thinned(scores), codes, [len(x.labels) for x in bins], thinned(weights)
    )
    points = {name: x - shares[name][0] @ x for name, x in zip(names, fitted, strict=True)}
    before, now = (float(np.average(x, weights=w)) for x, w in zip(scores, weights, strict=True))
    parts = {name: float(shares[name][1] @ points[name]) for name in names}
    shown = {
        name: np.where(are_small(sizes[name], min_cell), np.nan, points[name]) for name in names
    }
    return Shift((before, now), parts, shares, shown, fit)


def shift_table(portfolio: Portfolio, shift: Shift) -> Section:
    """Each characteristic's part of the shift, and what is left."""
    model, period, (before, now) = portfolio.model, portfolio.current.label, shift.means
    what, unit = ("log-odds of the PD", "") if model.is_probability else ("score", " points")
    parts = {name: shift.parts[name] for name in shift.largest_first}
    total, main = now - before, shift.largest_first[0]
    rest = round(total - sum(parts.values()), 9)
    lead = (
        f"The mean {what} is {show(now, 'ratio')} in {named(portfolio.current)}, against "
        f"{show(before, 'ratio')} in the reference. That is a shift of "
        f"{show(total, 'ratio')}{unit}. The largest move comes from {model.label(main)}: "
        f"{show(parts[main], 'ratio')}."
    )
    note = "The score is a sum of points in these bins."
    if shift.fit < EXACT:
        note = (
            f"These bins explain {show(shift.fit, 'percent')} of the score's variance, so the "
            "parts are approximate. They are exact for a scorecard in its own bins."
        )
    note = f"{compared_rows(portfolio)} " * bool(model.decision) + note
    rows = [[model.label(name), part] for name, part in parts.items()]
    rows += [["Not explained by these bins", rest], ["All", total]]
    columns: Columns = [("Characteristic", "text"), (f"Shift in the mean {what}", "signed")]
    caption = f"What has moved the score, {named(portfolio.current)}"
    return section(
        "characteristics",
        Text(lead),
        table(caption, columns, rows, note, strong=[-2, -1]),
        Measure("mean_score", before, REFERENCE),
        Measure("mean_score", now, period),
        Measure("score_shift", total, period),
        [Measure("score_shift", part, period, subject=name) for name, part in parts.items()],
    )
