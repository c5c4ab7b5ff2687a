"""How much the economic cycle moves a default rate that is averaged over several years."""

import numpy as np
from scipy.special import ndtr, ndtri

from reportlib.metrics.calibration.effective import CERTAINTY_MARGIN
from reportlib.metrics.inputs import Floats
from reportlib.metrics.roots import find_root

_FACTORS, _FACTOR_WEIGHTS = np.polynomial.hermite_e.hermegauss(40)
_STEP = 0.02  # PDs this close on the probit scale are taken as one


def equivalent_correlation(pd: Floats, weights: Floats, rho: float, years: float) -> float:
    """The asset correlation at which one year of equal PDs varies as much as these do on average.

    Each year has a factor of its own, and each obligor the correlation `rho` with it. With the
    result, `binomial_test` applies to the counts of all the years together.

    Examples
    --------
    >>> round(equivalent_correlation(np.array([0.02]), np.ones(1), 0.12, 1), 3)
    0.12
    """
    if not rho:
        return 0.0
    probits = ndtri(np.clip(pd, CERTAINTY_MARGIN, 1 - CERTAINTY_MARGIN))
    steps, cells = np.unique(np.rint(probits / _STEP), return_inverse=True)
    shares = np.bincount(cells, weights) / weights.sum()
    thresholds = steps * _STEP
    variance = _variance(thresholds, shares, rho) / years
    mean = np.array([ndtri(ndtr(thresholds) @ shares)])

    def excess(correlation: float) -> float:
        return _variance(mean, np.ones(1), correlation) - variance

    return find_root(excess, 0, 0.99) if excess(0) < 0 < excess(0.99) else rho


def at_rate(pd: Floats, weights: Floats, rate: float) -> Floats:
    """The PDs in a year in which their mean is `rate`. The factor moves all probits alike.

    Examples
    --------
    >>> at_rate(np.array([0.01, 0.05]), np.ones(2), 0.06).round(3)
    array([0.024, 0.096])
    """
    probits = ndtri(np.clip(pd, CERTAINTY_MARGIN, 1 - CERTAINTY_MARGIN))
    shift = find_root(lambda by: np.average(ndtr(probits + by), weights=weights) - rate, -20, 20)
    return ndtr(probits + shift)


def _variance(thresholds: Floats, shares: Floats, rho: float) -> float:
    """The variance of the mean PD given the factor, in the one-factor model."""
    rates = ndtr((thresholds - np.sqrt(rho) * _FACTORS[:, None]) / np.sqrt(1 - rho)) @ shares
    mean = np.average(rates, weights=_FACTOR_WEIGHTS)
    return float(np.average((rates - mean) ** 2, weights=_FACTOR_WEIGHTS))
