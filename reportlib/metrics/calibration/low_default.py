"""Upper bounds on the PDs of a book with few defaults."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtr

from reportlib.metrics.calibration.grades import binomial_tail
from reportlib.metrics.counts import as_defaults, check_fraction
from reportlib.metrics.inputs import Floats
from reportlib.metrics.roots import find_root


def pluto_tasche(
    defaults: ArrayLike, n: ArrayLike, *, confidence: float = 0.9, rho: float = 0.0
) -> Floats:
    """The most prudent PD of each grade, safest first.

    A grade is pooled with all riskier ones, and its bound is the PD at which so few defaults have
    the chance ``1 − confidence``, under the asset correlation `rho`. A PD below its bound is not
    thereby wrong. The bounds are not forced to rise with the grade, and an empty pool gives 1.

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

    def excess(probit: float) -> float:
        return binomial_tail(defaults + 1, n, ndtr(probit), rho) - confidence

    return float(ndtr(find_root(excess, -40, 9)))  # these probits are PDs of exactly 0 and 1
