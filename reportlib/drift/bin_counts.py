"""Counts by bin that know how much information they hold, given weights and repeated customers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportlib.metrics.design import Design, kish_size
from reportlib.metrics.inputs import Floats, Integers


@dataclass(frozen=True, slots=True, eq=False)
class BinCounts:
    """The weight in each bin, and a bound on its variance. For plain rows the two are equal."""

    counts: Floats
    variances: Floats

    @property
    def total(self) -> float:
        """The weight of all bins."""
        return float(self.counts.sum())

    @property
    def shares(self) -> Floats:
        """Each bin's share of the weight."""
        return self.counts / self.total

    @property
    def size(self) -> float:
        """The number of independent rows that the sample is worth (Kish)."""
        return kish_size(self.total, self.variances.sum())

    @property
    def effective(self) -> Floats:
        """The counts, scaled to add up to `size`."""
        return self.counts * (self.total / self.variances.sum())

    def merged(self, groups: Integers, n_groups: int) -> "BinCounts":
        """The bins added up, given the group of each."""
        counts = np.bincount(groups, self.counts, n_groups).astype(np.float64, copy=False)
        if self.variances is self.counts:
            return BinCounts(counts, counts)
        return BinCounts(counts, np.bincount(groups, self.variances, n_groups).astype(np.float64))

    def split(self, chosen: Any) -> "BinCounts":
        """Two bins: those that the index `chosen` picks, and the rest."""
        groups = np.ones(self.counts.size, np.intp)
        groups[chosen] = 0
        return self.merged(groups, 2)

    def padded(self, n_bins: int) -> "BinCounts":
        """The counts, with empty bins added at the end."""
        zeros = np.zeros(n_bins - self.counts.size)
        return BinCounts(np.append(self.counts, zeros), np.append(self.variances, zeros))


def count_bins(codes: Integers, n_bins: int, design: Design) -> BinCounts:
    """The weight in each bin and its variance, given the bin of each row.

    Examples
    --------
    >>> count_bins(np.array([0, 0, 0, 1]), 2, Design(clusters=np.array([0, 0, 1, 1]))).size
    2.0
    """
    design = design.by_row
    counts = np.bincount(codes, design.weights, n_bins).astype(np.float64)
    if design.variances is design.weights:
        return BinCounts(counts, counts)
    return BinCounts(counts, np.bincount(codes, design.variances, n_bins).astype(np.float64))
