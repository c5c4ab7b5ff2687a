"""How far apart two distributions lie: Jensen-Shannon, chi-square and Kolmogorov-Smirnov."""

import math

import numpy as np
from scipy.special import chdtrc, kolmogorov, rel_entr

from reportlib.metrics.ecdf import Ecdf
from reportlib.metrics.inputs import Floats

_PARTS = 8  # into which a block of sorted values is divided
_MAX_UNDIVIDED = 1_000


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
    """The largest gap between two distribution functions, with no binning.

    Examples
    --------
    >>> from reportlib.metrics.ecdf import ecdf
    >>> kolmogorov_smirnov(ecdf(np.array([1.0, 2, 3, 4])), ecdf(np.array([3.0, 4, 5, 6])))
    0.5
    """
    # The gap peaks at or just under a value of `current`. Both functions rise, so their values at
    # the ends of a block bound the gap inside it. Only a block that may hold the peak is divided.
    size, gap = current.values.size, 0.0
    block = _PARTS ** int(math.log(size, _PARTS) / 2) if size > _MAX_UNDIVIDED else 1
    ends = np.minimum(np.arange(0, size + block - 1, block), size - 1)[None]
    is_distinct = (current.values[1:] > current.values[:-1]).all()
    while ends.size:
        values = current.values[ends]
        old_under, old_at = reference.shares_at(values)
        if is_distinct:
            new_under, new_at = current.share(ends), current.share(ends + 1)
        else:
            new_under, new_at = current.shares_at(values)
        gap = max(gap, (new_at - old_at).max(), (old_under - new_under).max())
        if block == 1:
            break
        ceilings = np.maximum(new_under[:, 1:] - old_at[:, :-1], old_under[:, 1:] - new_at[:, :-1])
        block //= _PARTS
        starts = ends[:, :-1][ceilings > gap]
        ends = np.minimum(starts[:, None] + block * np.arange(_PARTS + 1), size - 1)
    return float(gap)


def kolmogorov_p_value(gap: float, reference_size: float, current_size: float) -> float:
    """The asymptotic p-value of a Kolmogorov-Smirnov gap. With ties it is too large."""
    return float(kolmogorov(gap / math.sqrt(1 / reference_size + 1 / current_size)))
