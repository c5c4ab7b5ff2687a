"""Tests of a PD against the defaults of one grade, or of several grades together."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from math import floor, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, chdtrc, ndtr, ndtri, owens_t

from reportlib.errors import UndefinedError
from reportlib.metrics.counts import as_group, as_groups, check_fraction
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import Floats, check_level

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(10)
_FACTOR_EDGES = np.arange(-14.0, 9.0)
_STEP_QUANTILES = ndtr(np.arange(-8.0, 9.0))


@shows("p_value", "p_too_high")
@dataclass(frozen=True, slots=True)
class RateTest:
    """A small `p_value` says that the PD is too low; a small `p_too_high`, that it is too high."""

    p_value: float
    p_too_high: float


@shows("statistic", "degrees", "p_value")
@dataclass(frozen=True, slots=True)
class HosmerLemeshow:
    """The chi-square statistic, its degrees of freedom and its p-value."""

    statistic: float
    degrees: int
    p_value: float


def jeffreys_test(defaults: float, n: float, pd: float) -> RateTest:
    """Test a PD against the Jeffreys posterior of the default rate.

    The p-value is ``BetaCDF(pd; defaults + 1/2, n − defaults + 1/2)``. Defaults are taken as
    independent. Source: ECB validation reporting instructions (2019), 2.5.3.1.

    Examples
    --------
    >>> round(jeffreys_test(34, 81, 0.28).p_value, 4)
    0.0034
    """
    defaults, n, pd = as_group(defaults, n, pd)
    a, b = defaults + 0.5, n - defaults + 0.5
    return RateTest(float(betainc(a, b, pd)), float(betainc(b, a, 1 - pd)))


def jeffreys_interval(defaults: float, n: float, *, ci_level: float = 95.0) -> tuple[float, float]:
    """The central interval of the Jeffreys posterior. It starts above 0 even with no defaults.

    Examples
    --------
    >>> [round(end, 3) for end in jeffreys_interval(34, 81)]
    [0.317, 0.528]
    """
    defaults, n, _ = as_group(defaults, n, 0)
    tail = check_level(ci_level)
    ends = betaincinv(defaults + 0.5, n - defaults + 0.5, [tail, 1 - tail])
    return float(ends[0]), float(ends[1])


def binomial_test(defaults: float, n: float, pd: float, *, rho: float = 0.0) -> RateTest:
    """Test a PD by the chance of at least, and of at most, so many defaults.

    The p-value is ``P(X >= defaults)``. With an asset correlation `rho`, X is binomial given one
    normal factor that all obligors share. Source: BCBS Working Paper 14, pages 47-51.

    Examples
    --------
    >>> [round(binomial_test(34, 81, 0.28, rho=rho).p_value, 4) for rho in (0, 0.12)]
    [0.0048, 0.1534]
    """
    defaults, n, pd = as_group(defaults, n, pd)
    check_fraction(rho, "rho", allow_zero=True)
    return RateTest(
        binomial_tail(defaults, n, pd, rho), binomial_tail(n - defaults, n, 1 - pd, rho)
    )


def binomial_z_test(defaults: float, n: float, pd: float) -> RateTest:
    """The normal approximation to `binomial_test`, unsafe below about 5 expected defaults.

    Examples
    --------
    >>> round(binomial_z_test(34, 81, 0.28).p_value, 4)
    0.0025
    """
    defaults, n, pd = as_group(defaults, n, pd)
    if pd in (0, 1):
        raise UndefinedError(f"A PD of {pd:g} leaves no room for chance.")
    z = (defaults - n * pd) / sqrt(n * pd * (1 - pd))
    return RateTest(float(ndtr(-z)), float(ndtr(z)))


def critical_defaults(
    n: int, pd: float, *, confidence: float = 0.99, rho: float = 0.0, approximate: bool = False
) -> int:
    """The fewest defaults at which `binomial_test` rejects the PD as too low; n + 1 if none does.

    `approximate` takes the limit for a large portfolio, which rejects too early when `n` or `rho`
    is small. Source: BCBS Working Paper 14, pages 47-51.

    Examples
    --------
    >>> [critical_defaults(1000, 0.01, rho=rho) for rho in (0, 0.05, 0.2)]
    [19, 35, 77]
    """
    _, size, pd = as_group(0, n, pd)
    check_fraction(confidence, "confidence")
    check_fraction(rho, "rho", allow_zero=True)
    if approximate:
        rate = ndtr((ndtri(pd) + sqrt(rho) * ndtri(confidence)) / sqrt(1 - rho)) if rho else pd
        return floor(round(size * rate, 9)) + 1
    counts = range(floor(size) + 1)
    return bisect_left(
        counts, True, key=lambda k: binomial_tail(k, size, pd, rho) <= 1 - confidence
    )


def default_correlation(pd: float, *, rho: float) -> float:
    """The correlation of two obligors' default flags under the asset correlation `rho`.

    Examples
    --------
    >>> round(default_correlation(0.01, rho=0.2), 4)
    0.0241
    """
    _, _, pd = as_group(0, 1, pd)
    check_fraction(rho, "rho", allow_zero=True)
    if pd in (0, 1):
        raise UndefinedError(f"With a PD of {pd:g} the default flags do not vary.")
    both_default = pd - 2 * owens_t(ndtri(pd), sqrt((1 - rho) / (1 + rho)))
    return float((both_default - pd**2) / (pd * (1 - pd)))


def hosmer_lemeshow_test(
    defaults: ArrayLike, n: ArrayLike, pd: ArrayLike, *, fitted: bool = False
) -> HosmerLemeshow:
    """Test the PDs of all groups at once. Errors of either sign count.

    ``H = Σ (D − N·PD)² / (N·PD·(1 − PD))`` has one degree of freedom for each group that is not
    empty, or two fewer if the model was `fitted` on these very outcomes. Source: BCBS Working
    Paper 14, page 52.

    Examples
    --------
    >>> hosmer_lemeshow_test([30, 50], [100, 100], [0.2, 0.5]).statistic
    6.25
    """
    bad, total, forecast = as_groups(defaults, n, pd)
    bad, forecast, total = bad[total > 0], forecast[total > 0], total[total > 0]
    degrees = total.size - 2 * fitted
    if degrees < 1:
        raise UndefinedError(f"Only {total.size} groups hold any obligor.")
    if np.isin(forecast, (0, 1)).any():
        raise UndefinedError("A group has a PD of exactly 0 or 1.")
    expected = total * forecast
    statistic = float(np.sum((bad - expected) ** 2 / (expected * (1 - forecast))))
    return HosmerLemeshow(statistic, degrees, float(chdtrc(degrees, statistic)))


def exact_bounds(defaults: float, n: float, level: float) -> tuple[float, float]:
    """Clopper and Pearson's bounds on a rate. The truth lies beyond each with the chance `level`.

    Examples
    --------
    >>> [round(end, 3) for end in exact_bounds(0, 100, 0.05)]
    [0.0, 0.03]
    """
    lower = betaincinv(defaults, n - defaults + 1, level) if defaults > 0 else 0.0
    upper = betaincinv(defaults + 1, n - defaults, 1 - level) if defaults < n else 1.0
    return float(lower), float(upper)


def binomial_tail(defaults: float, n: float, pd: float, rho: float) -> float:
    """``P(X >= defaults)`` in the one-factor model. The arguments are not checked."""
    if defaults <= 0:
        return 1.0
    a, b = defaults, n - defaults + 1
    if rho == 0 or pd in (0, 1):
        return float(betainc(a, b, pd))
    # For large n the integrand is nearly a step in the factor, so panels are packed around it.
    step = (ndtri(pd) - sqrt(1 - rho) * _step_probits(a, b)) / sqrt(rho)
    edges = np.union1d(_FACTOR_EDGES, step[(step > _FACTOR_EDGES[0]) & (step < _FACTOR_EDGES[-1])])
    half_widths = np.diff(edges)[:, None] / 2
    factor = edges[:-1, None] + half_widths * (1 + _NODES)
    tail = betainc(a, b, ndtr((ndtri(pd) - sqrt(rho) * factor) / sqrt(1 - rho)))
    density = np.exp(-(factor**2) / 2) / sqrt(2 * np.pi)
    return min(1.0, float(np.sum(tail * density * half_widths * _NODE_WEIGHTS)))


@lru_cache(maxsize=1)  # a search for the PD asks for the same ones at every step
def _step_probits(a: float, b: float) -> Floats:
    return ndtri(betaincinv(a, b, _STEP_QUANTILES))
