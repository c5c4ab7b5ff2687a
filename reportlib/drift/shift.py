"""Do two samples come from one population? A test that holds in small and sparse samples.

A report tests many features at once, so it reads p-values near 0.0001. There Pearson's statistic
and the PSI are far from their chi-square law unless every bin is well filled. The likelihood ratio
has the right tail however empty a bin is, and only its mean needs correcting.
"""

import math

import numpy as np

from reportlib.drift.tally import Tally
from reportlib.metrics.inputs import Floats

SPARSE = 0.5  # bins with fewer rows than this expected in the smaller sample are pooled
_SINGLE_BIN_SHARE = 0.1  # of the level, spent on looking at each pooled bin alone


def shift_p_value(reference: Tally, current: Tally) -> float:
    """The chance, or a little more, of counts this far apart if the population has not changed.

    The statistic is ``G = 2 Σ observed·ln(observed / expected)`` on effective counts, read against
    chi-square. Each bin adds ``1 + 1/(3·e₁) + 1/(3·e₂)`` degrees of freedom, with its expected
    counts held to 1 or more: twice Williams' (1976) term, which is too small under five rows.
    Sparse bins are pooled. So that a new category cannot hide among them, each is also tested
    alone by Chernoff's bound.

    Examples
    --------
    >>> before, after = np.array([500.0, 500.0]), np.array([30.0, 20.0])
    >>> round(shift_p_value(Tally(before, before), Tally(after, after)), 2)
    0.17
    """
    from scipy.special import chdtrc

    filled = reference.counts + current.counts > 0
    if np.count_nonzero(filled) < 2:
        return 1.0
    samples = [Tally(t.counts[filled], t.variances[filled]) for t in (reference, current)]
    deviances, expected = _deviances(*samples)
    sparse = expected.min(axis=0) < SPARSE
    alone, share = math.inf, 1.0
    if (n_sparse := np.count_nonzero(sparse)) > 1:
        alone = 2 * n_sparse * math.exp(-deviances[sparse].max() / 2) / _SINGLE_BIN_SHARE
        share -= _SINGLE_BIN_SHARE
        groups = np.where(sparse, 0, np.cumsum(~sparse))
        deviances, expected = _deviances(*(sample.merged(groups, 1) for sample in samples))
    degrees = deviances.size - 1 + np.sum(1 / np.maximum(expected, 1)) / 3
    return min(float(chdtrc(degrees, deviances.sum())) / share, alone, 1.0)


def _deviances(reference: Tally, current: Tally) -> tuple[Floats, Floats]:
    """Each bin's part of G, and its expected counts in the two samples."""
    counts = np.array([reference.counts, current.counts])
    variances = np.array([reference.variances, current.variances])
    effects = variances.sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
    observed = counts / effects
    sizes = observed.sum(axis=1, keepdims=True)
    expected = sizes / sizes.sum() * observed.sum(axis=0)
    # A bin whose rows are heavier than their sample's, in either sample, is noisier still.
    heavier = np.divide(variances, counts * effects, out=np.ones_like(counts), where=counts > 0)
    heavier = np.maximum(heavier.max(axis=0), 1)
    logs = np.log(observed / expected, out=np.zeros_like(counts), where=counts > 0)
    return np.maximum(2 * (observed * logs).sum(axis=0), 0) / heavier, expected / heavier
