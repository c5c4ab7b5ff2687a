"""How far apart two distributions lie: Jensen-Shannon, chi-square and Kolmogorov-Smirnov."""

import math

import numpy as np
from scipy.special import chdtrc, kolmogorov, rel_entr

from reportlib.metrics.ecdf import Ecdf
from reportlib.metrics.inputs import Floats, Integers


def jensen_shannon(reference_counts: Floats, current_counts: Floats) -> float:
    """The Jensen-Shannon distance in base 2: 0 for equal shares, 1 for no bin in common.

    Examples
    --------
    >>> jensen_shannon(np.array([5.0, 0.0]), np.array([0.0, 9.0]))
    1.0
    """
    shares = [counts / counts.sum() for counts in (reference_counts, current_counts)]
    middle = (shares[0] + shares[1]) / 2
    bits = rel_entr(shares, middle).sum() / math.log(2)
    return math.sqrt(min(max(bits / 2, 0.0), 1.0))


def chi_square(reference_counts: Floats, current_counts: Floats) -> tuple[float, float]:
    """Pearson's statistic of the two-sample table, without Yates' correction, and its p-value.

    Examples
    --------
    >>> [round(x, 4) for x in chi_square(np.array([50.0, 50.0]), np.array([70.0, 30.0]))]
    [8.3333, 0.0039]
    """
    table = np.array([reference_counts, current_counts])[:, reference_counts + current_counts > 0]
    if table.shape[1] < 2:
        return 0.0, 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = float(np.sum((table - expected) ** 2 / expected))
    return statistic, float(chdtrc(table.shape[1] - 1, statistic))


def kolmogorov_smirnov(reference: Ecdf, current: Ecdf) -> float:
    """The largest gap between two distribution functions, exact on the raw values.

    Examples
    --------
    >>> from reportlib.metrics.ecdf import ecdf
    >>> kolmogorov_smirnov(ecdf(np.array([1.0, 2, 3, 4])), ecdf(np.array([3.0, 4, 5, 6])))
    0.5
    """
    # The gap peaks at or just under a value of `current`. Both functions rise, so their values at
    # the ends of a block bound the gap inside it, and most blocks need no closer look.
    size = current.values.size
    block = math.isqrt(size) // 4 + 1  # a block then holds a share well under the usual gap

    def steps(rows: Integers) -> tuple[Floats, Floats, Floats, Floats]:
        values = current.values[rows]
        return (
            reference.share(reference.values.searchsorted(values, "left")),
            reference.share(reference.values.searchsorted(values, "right")),
            current.share(current.values.searchsorted(values, "left")),
            current.share(current.values.searchsorted(values, "right")),
        )

    ends = np.minimum(np.arange(0, size + block - 1, block), size - 1)
    old_under, old_at, new_under, new_at = steps(ends)
    gap = max((new_at - old_at).max(), (old_under - new_under).max())
    ceilings = np.maximum(new_under[1:] - old_at[:-1], old_under[1:] - new_at[:-1])
    inside = (ends[:-1][ceilings > gap, None] + np.arange(1, block)).ravel()
    old_under, old_at, new_under, new_at = steps(inside[inside < size])
    return float(np.maximum(new_at - old_at, old_under - new_under).max(initial=gap))


def kolmogorov_p_value(gap: float, reference_size: float, current_size: float) -> float:
    """The p-value of a Kolmogorov-Smirnov gap by its limiting law. With ties it is too large."""
    return float(kolmogorov(gap / math.sqrt(1 / reference_size + 1 / current_size)))
