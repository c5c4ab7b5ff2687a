"""Since when: one step in time, fitted to figures by period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit

from reportlib.diagnosis.rows import Rows
from reportlib.metrics.inputs import Flags, Floats

SIGNIFICANCE = 0.01
# Periods whose fit is within this chi-square of the best form a 95% set.
_CONFIDENCE_SET = 7.35

Series = tuple[Floats, Floats]  # a figure and its precision, for the reference and then each period


@dataclass(frozen=True, slots=True)
class Onset:
    """The `first` bad period, which lies from `earliest` to `latest`, as codes of periods."""

    first: int
    earliest: int
    latest: int
    p_value: float


def onset_of_outcomes(
    reference: Rows, history: Rows, terms: Sequence[tuple[Floats, Floats]]
) -> Onset:
    """The period in which outcomes left the reference's line: in level, or along one of `terms`.

    A term has a value for each row of the reference, and for each of `history`.
    """
    intercept, slope = reference.line()
    parts = []
    for at, rows in enumerate((reference, history)):
        codes = rows.periods + 1 if at else np.zeros(rows.y.size, np.intp)
        expected = expit(intercept + slope * rows.log_odds)
        parts.append(_by_period(rows, codes, expected, [term[at] for term in terms]))
    joined = np.concatenate([parts[0], parts[1][..., 1:]], axis=-1)
    level, *others = (_statistics((values, precisions)) for values, precisions in joined)
    best = max(others, key=np.max, default=0)
    return _onset(level + best, 1 + bool(others), max(len(others), 1))


def onset_of_values(reference: Rows, history: Rows, values: Sequence[Floats | Flags]) -> Onset:
    """The period in which the mean of `values` moved. They are the reference's, and `history`'s."""
    old, new = values
    held = np.bincount(history.periods, history.weights)
    means = np.bincount(history.periods, history.weights * new) / np.maximum(held, 1e-300)
    errors = history.weights * (new - means[history.periods])
    variance = max(history.design.sum_of_squares(errors) / held.sum(), 1e-12)
    masses = np.append(reference.weights.sum(), held)
    return _onset(_statistics((np.append(reference.mean(old), means), masses / variance)), 1, 1)


def _by_period(rows: Rows, codes: np.ndarray, expected: Floats, terms: Sequence[Floats]) -> Floats:
    """The series of observed over expected events, and of each term's coefficient net of that."""

    def sums(values: Floats) -> Floats:
        return np.maximum(np.bincount(codes, rows.weights * values), 1e-300)

    ratios = sums(rows.y) / sums(expected)
    fitted = np.minimum(expected * ratios[codes], 0.99)
    residuals, spread = rows.y - fitted, fitted * (1 - fitted)
    effect = rows.design.sum_of_squares(rows.weights * residuals) / rows.total(spread)
    mean_ratio = rows.total(rows.y) / rows.total(expected)
    precision = sums(expected) * rows.total(fitted) / rows.total(spread) / mean_ratio
    series = [(ratios, precision / effect)]
    for term in terms:
        centred = term - (np.bincount(codes, rows.weights * spread * term) / sums(spread))[codes]
        information = sums(spread * centred**2)
        scores = np.bincount(codes, rows.weights * residuals * centred)
        is_known = information > 1e-9 * information.max()
        series.append((scores * is_known / information, information / effect))
    return np.array(series)


def _statistics(series: Series) -> Floats:
    """For each period, the chi-square of a step at its start, less any excess scatter in time."""
    values, precisions = series
    centred = values - np.average(values, weights=precisions)
    before = precisions.cumsum()[:-1]
    after = precisions[::-1].cumsum()[::-1][1:]
    moved = (precisions * centred)[::-1].cumsum()[::-1][1:]
    statistics = moved**2 * (1 / before + 1 / after)
    scatter = (precisions @ centred**2 - statistics.max()) / max(values.size - 2, 1)
    return statistics / max(scatter, 1)


def _onset(statistics: Floats, degrees: int, terms: int) -> Onset:
    first = int(statistics.argmax())
    likely = np.flatnonzero(statistics >= statistics[first] - _CONFIDENCE_SET)
    # Steps at neighbouring periods are nearly one test, so a scan is worth few.
    tests = terms * (1 + 2 * np.log(statistics.size))
    p_value = min(1.0, float(chdtrc(degrees, statistics[first]) * tests))
    return Onset(first, int(likely[0]), int(likely[-1]), p_value)
