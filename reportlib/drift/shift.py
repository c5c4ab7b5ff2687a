"""Do two samples come from one population? A test that holds in small and sparse samples.

A report tests many features at once, so it reads p-values near 0.0001. There Pearson's statistic
and the PSI are far from their chi-square distribution unless every bin is well filled. The
likelihood ratio has the right tail however empty a bin is, and only its mean needs correcting.
"""

import math

import numpy as np
from scipy.special import chdtrc

from reportlib.drift.bin_counts import BinCounts
from reportlib.metrics.inputs import Floats
from reportlib.metrics.ordering import weighted_sum

SPARSE = 0.5  # bins with fewer rows than this expected in the smaller sample are pooled
_SINGLE_BIN_SHARE = 0.1  # of the level, spent on looking at each pooled bin alone


def shift_p_value(reference: BinCounts, current: BinCounts) -> float:
    """The chance of counts this far apart with no change. In sparse tables it errs upwards.

    The statistic is ``G = 2 Σ observed·ln(observed / expected)`` on effective counts, read against
    chi-square. Each bin adds ``1 + 1/(2·e₁) + 1/(2·e₂)`` degrees of freedom, with its expected
    counts held to 1.5 or more: three times Williams' correction, which falls short in the tail.
    Sparse bins are pooled. So that a new category cannot hide among them, each is also tested
    alone by Chernoff's bound.

    Examples
    --------
    >>> before, after = np.array([500.0, 500.0]), np.array([30.0, 20.0])
    >>> round(shift_p_value(BinCounts(before, before), BinCounts(after, after)), 2)
    0.17
    """
    filled = reference.counts + current.counts > 0
    if np.count_nonzero(filled) < 2:
        return 1.0
    samples = [BinCounts(t.counts[filled], t.variances[filled]) for t in (reference, current)]
    deviances, expected = _deviances(*samples)
    sparse = expected.min(axis=0) < SPARSE
    alone, share = math.inf, 1.0
    if (n_sparse := np.count_nonzero(sparse)) > 1:
        alone = 2 * n_sparse * math.exp(-deviances[sparse].max() / 2) / _SINGLE_BIN_SHARE
        share -= _SINGLE_BIN_SHARE
        groups = np.where(sparse, 0, np.cumsum(~sparse))
        deviances, expected = _deviances(*(sample.merged(groups, 1) for sample in samples))
    degrees = deviances.size - 1 + np.sum(0.5 / np.maximum(expected, 1.5))
    return min(float(chdtrc(degrees, deviances.sum())) / share, alone, 1.0)


def _deviances(reference: BinCounts, current: BinCounts) -> tuple[Floats, Floats]:
    """Each bin's part of G, and its expected counts in the two samples."""
    observed = np.array([reference.effective, current.effective])
    if any((sample.variances != sample.counts).any() for sample in (reference, current)):
        observed /= _design_effects(reference, current)
    expected = observed.sum(axis=1, keepdims=True) / observed.sum() * observed.sum(axis=0)
    logs = np.log(observed / expected, out=np.zeros_like(observed), where=observed > 0)
    return np.maximum(2 * (observed * logs).sum(axis=0), 0), expected


def _design_effects(*samples: BinCounts) -> Floats:
    """How much noisier than Kish's size allows each bin is, for holding the heavier rows."""
    small, large = sorted(samples, key=lambda sample: sample.size)
    of_small, of_large = (
        np.divide(t.variances, t.counts, out=np.ones_like(t.counts), where=t.counts > 0)
        * np.where(t.counts > 0, t.total / t.variances.sum(), 1)
        for t in (small, large)
    )
    # A small sample that has missed the heavy rows by chance overrates its own size.
    overrated = max(1 / weighted_sum(small.shares, of_large), 1)
    return np.maximum(np.maximum(of_small, overrated * of_large), 1)
