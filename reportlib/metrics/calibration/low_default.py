"""Upper bounds on the PDs of a book with few defaults."""

from math import hypot, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtr, ndtri

from reportlib.metrics.calibration.grades import at_least
from reportlib.metrics.counts import as_defaults, check_fraction
from reportlib.metrics.inputs import Floats


def pluto_tasche(
    defaults: ArrayLike, n: ArrayLike, *, confidence: float = 0.9, rho: float = 0.0
) -> Floats:
    """The most prudent PD of each grade, safest first.

    A grade is pooled with all riskier ones, and its bound is the PD at which so few defaults have
    the chance ``1 − confidence``, under the asset correlation `rho`. A PD below its bound is not
    thereby wrong. The bounds are not forced to rise with the grade, and an empty pool gives 1.
    Source: Pluto and Tasche (2005).

    Examples
    --------
    >>> (100 * pluto_tasche([0, 2, 1], [100, 400, 300])).round(2).tolist()
    [0.83, 0.95, 1.29]
    """
    bad, total = as_defaults(defaults, n)
    check_fraction(confidence, "confidence")
    check_fraction(rho, "rho", allow_zero=True)
    pools = zip(np.cumsum(bad[::-1])[::-1], np.cumsum(total[::-1])[::-1], strict=True)
    return np.array([_bound(d, size, confidence, rho) for d, size in pools], dtype=np.float64)


def _bound(defaults: float, n: float, confidence: float, rho: float) -> float:
    if n - defaults < 0.5:  # no survivor, even in effective counts
        return 1.0
    if rho == 0:
        return float(betaincinv(defaults + 1, n - defaults, confidence))
    # On the probit scale the chance is nearly straight in the PD, so the secant method is quick.
    spread = ndtri(betaincinv(defaults + 1, n - defaults, [0.16, 0.5, 0.84])) * sqrt(1 - rho)
    scale = hypot((spread[2] - spread[0]) / 2, sqrt(rho))

    def miss(threshold: float) -> float:
        return ndtri(at_least(defaults + 1, n, ndtr(threshold), rho)) - ndtri(confidence)

    threshold, slope = spread[1] + ndtri(confidence) * scale, 1 / scale
    error = miss(threshold)
    for _ in range(30):
        if abs(error) < 1e-9:
            break
        step = -error / slope
        threshold, previous, error = threshold + step, error, miss(threshold + step)
        slope = (error - previous) / step or slope
    return float(ndtr(threshold))
