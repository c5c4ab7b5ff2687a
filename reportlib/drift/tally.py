"""Counts by bin that know how much information they hold, given weights and repeated customers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportlib.metrics.inputs import Floats, Integers, WeightKind
from reportlib.metrics.psi import in_rows


@dataclass(frozen=True, slots=True, eq=False)
class Tally:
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
        return self.total**2 / float(self.variances.sum())

    @property
    def effective(self) -> Floats:
        """The counts, scaled to add up to `size`."""
        return self.counts * (self.total / self.variances.sum())

    def merged(self, groups: Integers, n_groups: int) -> "Tally":
        """The bins added up, given the group of each."""
        return Design(self.counts, self.variances).tally(groups, n_groups)

    def split(self, chosen: Any) -> "Tally":
        """Two bins: those that the index `chosen` picks, and the rest."""
        groups = np.ones(self.counts.size, np.intp)
        groups[chosen] = 0
        return self.merged(groups, 2)

    def padded(self, n_bins: int) -> "Tally":
        """With empty bins added at the end."""
        zeros = np.zeros(n_bins - self.counts.size)
        return Tally(np.append(self.counts, zeros), np.append(self.variances, zeros))


@dataclass(frozen=True, slots=True, eq=False)
class Design:
    """What each row adds to a `Tally`. None stands for one a row. Made by `sample_design`."""

    weights: Floats | None = None
    variances: Floats | None = None

    def tally(self, codes: Integers, n_bins: int) -> Tally:
        """Count the rows, given the bin of each."""
        counts = np.bincount(codes, self.weights, n_bins).astype(np.float64)
        if self.variances is self.weights:
            return Tally(counts, counts)
        return Tally(counts, np.bincount(codes, self.variances, n_bins).astype(np.float64))

    def take(self, rows: Any) -> "Design":
        """The design of the rows that the index `rows` picks."""
        weights, variances = (
            None if a is None else a[rows] for a in (self.weights, self.variances)
        )
        return Design(weights, variances)


PLAIN = Design()


def sample_design(
    weights: Floats | None = None,
    weight_kind: WeightKind = "sampling",
    customers: Integers | None = None,
) -> Design:
    """The design of a sample with these weights and these codes (from 0) of its customers.

    A customer's rows are taken to move together, which bounds the variance whatever they do.

    Examples
    --------
    >>> sample_design(customers=np.array([0, 0, 1, 1])).tally(np.array([0, 0, 0, 1]), 2).size
    2.0
    """
    copies = weights if weight_kind == "frequency" else None
    if copies is None:
        weights = in_rows(weights)
    if customers is None:
        return Design(weights, weights if weights is None or copies is not None else weights**2)
    loads = np.bincount(customers, weights).astype(np.float64)
    if copies is not None:  # a customer with frequency weights stands for that many like it
        most = np.ones(loads.size)
        np.maximum.at(most, customers, copies)
        loads = np.maximum(loads / most, 1)
    return Design(weights, loads[customers] if weights is None else weights * loads[customers])


def random_halves(
    design: Design, n_rows: int, customers: Integers | None, seed: int
) -> list[Design]:
    """Two independent halves of a sample, as designs in which the other half weighs nothing.

    A customer's rows stay together. The records that a frequency weight counts are dealt singly.
    """
    rng = np.random.default_rng(seed)
    if design.weights is not None and design.variances is design.weights:
        dealt = rng.binomial(design.weights.astype(np.int64), 0.5) + design.weights % 1 / 2
        return [Design(half, half) for half in (dealt, design.weights - dealt)]
    units = np.arange(n_rows) if customers is None else customers
    first = rng.permutation(units.max(initial=0) + 1)[units] % 2 == 0
    weights = np.ones(n_rows) if design.weights is None else design.weights
    variances = weights if design.variances is None else np.maximum(design.variances, weights**2)
    return [Design(weights * half, variances * half) for half in (first, ~first)]
