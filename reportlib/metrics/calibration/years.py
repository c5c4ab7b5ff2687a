"""Tests of a PD over several years, which are taken as independent."""

from dataclasses import dataclass
from itertools import product
from math import factorial, prod, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr

from reportlib.errors import UndefinedError
from reportlib.metrics.counts import as_groups
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import Floats

_COLOUR_CHANCES = (0.50, 0.30, 0.15, 0.05)


@shows("z", "p_value", "p_student")
@dataclass(frozen=True, slots=True)
class NormalTest:
    """`p_value` is from the normal distribution. `p_student` is safer for a short series."""

    z: float
    p_value: float
    p_student: float


@shows("counts", "statistic", "p_value")
@dataclass(frozen=True, slots=True)
class FourColourTest:
    """The years in each class, best first, the same four counts as one number, and its p-value."""

    counts: tuple[int, ...]
    statistic: int
    p_value: float


def normal_test(defaults: ArrayLike, n: ArrayLike, pd: ArrayLike) -> NormalTest:
    """Test whether the PD was too low over the years, allowing for correlation within a year.

    With ``e = defaults/n − pd`` in each of T years, ``z = Σ e / sqrt(T·var(e))``. The outcome
    windows must not overlap. Source: BCBS Working Paper 14, pages 53-56.

    Examples
    --------
    >>> round(normal_test([3, 4, 5], [100, 100, 100], [0.02, 0.02, 0.02]).z, 3)
    3.464
    """
    bad, total, forecast = _as_years(defaults, n, pd)
    if total.size < 2:
        raise UndefinedError("The test needs at least two years.")
    errors = bad / total - forecast
    if np.ptp(errors) < 1e-15:
        raise UndefinedError("The gap between default rate and PD is the same in every year.")
    z = float(errors.sum() / sqrt(errors.size * errors.var(ddof=1)))
    return NormalTest(z, float(ndtr(-z)), float(stdtr(errors.size - 1, -z)))


def four_colour_test(defaults: ArrayLike, n: ArrayLike, pd: ArrayLike) -> FourColourTest:
    """Test whether the PD was too low over up to nine years, from the class of each year.

    A year's standardised excess of defaults is cut at the 50%, 80% and 95% normal quantiles.
    The classes are not a policy's lights: a right PD misses the best one in half of all years.
    Source: BCBS Working Paper 14, pages 53-56.

    Examples
    --------
    >>> four_colour_test([1, 3, 9], [100, 100, 100], [0.02, 0.02, 0.02]).counts
    (1, 1, 0, 1)
    """
    bad, total, forecast = _as_years(defaults, n, pd)
    years = total.size
    if not 1 <= years <= 9:
        raise UndefinedError(f"The test is defined for one to nine years, not {years}.")
    if np.isin(forecast, (0, 1)).any():
        raise UndefinedError("A year has a PD of exactly 0 or 1.")
    excess = (bad - total * forecast) / np.sqrt(total * forecast * (1 - forecast))
    classes = np.searchsorted(ndtri(np.cumsum(_COLOUR_CHANCES)[:-1]), excess.round(12))
    counts = tuple(np.bincount(classes, minlength=4).tolist())
    p_value = sum(
        factorial(years)
        * prod(p**k / factorial(k) for p, k in zip(_COLOUR_CHANCES, ks, strict=True))
        for ks in product(range(years + 1), repeat=4)
        if sum(ks) == years and ks <= counts
    )
    return FourColourTest(counts, int("".join(map(str, counts))), min(1.0, p_value))


def _as_years(defaults: ArrayLike, n: ArrayLike, pd: ArrayLike) -> tuple[Floats, Floats, Floats]:
    bad, total, forecast = as_groups(defaults, n, pd)
    if (total == 0).any():
        raise UndefinedError("A year has no obligors.")
    return bad, total, forecast
