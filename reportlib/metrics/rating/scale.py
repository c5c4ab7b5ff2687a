"""Tests of a rating scale: distinct grades, uniform grades and concentration."""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtr, softmax

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.counts import as_counts, as_defaults
from reportlib.metrics.display import shows


@shows("z", "p_value")
@dataclass(frozen=True, slots=True)
class TwoRateTest:
    """`z` is positive where the second group's default rate is the higher."""

    z: float
    p_value: float


@shows("hhi", "cv", "index", "largest_share")
@dataclass(frozen=True, slots=True)
class Concentration:
    """The plain Herfindahl index, the coefficient of variation, the ECB index and the top share."""

    hhi: float
    cv: float
    index: float
    largest_share: float


def heterogeneity_test(defaults: ArrayLike, n: ArrayLike, *, exact: bool = False) -> TwoRateTest:
    """Test whether the riskier of two grades, given second, defaults more often.

    Here a small p-value is the good result. Give the grades in reverse to test for an inversion.
    The p-value is ``1 − Φ(z)`` for the pooled two-proportion z, or Fisher's if `exact`.

    Examples
    --------
    >>> round(heterogeneity_test([10, 16], [365, 231]).p_value, 4)
    0.0074
    """
    z, _, p_higher = _compare_rates(defaults, n, exact)
    return TwoRateTest(z, p_higher)


def homogeneity_test(defaults: ArrayLike, n: ArrayLike, *, exact: bool = False) -> TwoRateTest:
    """Test whether two parts of one grade have the same default rate. A small p-value is bad.

    The p-value is twice the smaller tail of the pooled two-proportion z, or of Fisher's test if
    `exact`.

    Examples
    --------
    >>> round(homogeneity_test([10, 16], [365, 231]).p_value, 4)
    0.0148
    """
    z, p_lower, p_higher = _compare_rates(defaults, n, exact)
    return TwoRateTest(z, min(1.0, 2 * min(p_lower, p_higher)))


def concentration(amounts: ArrayLike) -> Concentration:
    """How unevenly obligors or exposure are spread over the K grades, empty ones included.

    With shares R, ``hhi = Σ R²`` and the ECB's ``index = 1 + ln(hhi)/ln K``, which is 0 for an even
    spread and 1 for a single grade. Source: ECB validation reporting instructions, 2.5.5.3.

    Examples
    --------
    >>> found = concentration([50, 50, 0, 0])
    >>> found.hhi, found.index
    (0.5, 0.5)
    """
    totals = as_counts(amounts, "amounts")
    grades = totals.size
    if grades < 2:
        raise UndefinedError("Concentration needs a scale of at least two grades.")
    if not totals.any():
        raise UndefinedError("Every grade is empty.")
    shares = totals / totals.sum()
    cv = sqrt(grades * np.sum((shares - 1 / grades) ** 2))
    index = log(cv**2 + 1) / log(grades)
    return Concentration(float(np.sum(shares**2)), cv, index, float(shares.max()))


def concentration_test(reference: ArrayLike, current: ArrayLike) -> float:
    """The p-value of the ECB's test that concentration has not risen, from counts by grade.

    The number of obligors does not enter, so the test has very little power. Source: ECB
    validation reporting instructions, 2.5.5.3.

    Examples
    --------
    >>> round(concentration_test([30, 40, 30], [10, 80, 10]), 3)
    0.16
    """
    before, now = as_counts(reference, "reference"), as_counts(current, "current")
    if before.size != now.size:
        raise InputError(
            f"reference has {before.size} grades but current has {now.size}. "
            "Count both on one scale, with 0 for an empty grade."
        )
    initial, cv = concentration(before).cv, concentration(now).cv
    if np.ptp(now) == 0:
        raise UndefinedError("The obligors are spread exactly evenly.")
    return float(ndtr(-sqrt(now.size - 1) * (cv - initial) / sqrt(cv**2 * (0.5 + cv**2))))


def _compare_rates(defaults: ArrayLike, n: ArrayLike, exact: bool) -> tuple[float, float, float]:
    """z, and the p-values for a second rate that is lower and that is higher than the first."""
    bad, total = as_defaults(defaults, n)
    if total.size != 2:
        raise InputError(f"defaults and n must hold two groups each, but hold {total.size}.")
    if not total.all():
        raise UndefinedError("One of the two groups is empty.")
    pooled = bad.sum() / total.sum()
    if pooled in (0, 1):
        raise UndefinedError(f"{'Every' if pooled else 'No'} obligor in the two groups defaulted.")
    rates = bad / total
    z = float((rates[1] - rates[0]) / sqrt(pooled * (1 - pooled) * np.sum(1 / total)))
    if not exact:
        return z, float(ndtr(z)), float(ndtr(-z))
    (d1, d2), (n1, n2) = map(round, bad), map(round, total)
    return z, *fisher_tails(d2, n2, d1, n1)


def fisher_tails(hits: int, n: int, other_hits: int, others: int) -> tuple[float, float]:
    """Fisher's exact p-values that the first rate is the lower, and that it is the higher."""
    total = hits + other_hits
    mean, reach = total * n / max(n + others, 1), 40 * sqrt(total + 1)  # past that, chances are 0
    k = np.arange(max(0, total - others, int(mean - reach)), min(n, total, int(mean + reach)) + 1)
    cells = np.array([k, n - k, total - k, others - total + k])
    chances = softmax(-gammaln(cells + 1).sum(axis=0))
    return min(float(chances[k <= hits].sum()), 1.0), min(float(chances[k >= hits].sum()), 1.0)
