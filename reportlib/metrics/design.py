"""How the rows of a sample count: their weights, the kind of those, and their customers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.metrics.inputs import (
    Column,
    Flags,
    Floats,
    Integers,
    WeightKind,
    as_keys,
    as_weights,
    check_weight_kind,
    distinct_codes,
    distinct_integers,
)


@dataclass(frozen=True, eq=False)
class Design:
    """The sampling design of some rows. The default is independent rows that weigh one each.

    Attributes
    ----------
    weights, kind
        Sampling weights add no information. Frequency weights stand for repeated rows.
    clusters
        A code from 0 up for each row's customer, or None if no customer repeats.
    keys
        The customer that each code stands for. Without them the codes are the keys.
    variances
        What each row adds to the variance of a weighted count. Set by `by_row`.
    """

    weights: Floats | None = None
    kind: WeightKind = "sampling"
    clusters: Integers | None = None
    keys: pl.Series | None = None
    variances: Floats | None = None

    @property
    def frequencies(self) -> Floats | None:
        """The weights, if they stand for repeated rows."""
        return self.weights if self.kind == "frequency" else None

    @property
    def is_simple(self) -> bool:
        """Whether the weights, if any, count independent rows."""
        return self.clusters is None and self.weights is self.frequencies

    @cached_property
    def by_row(self) -> "Design":
        """This design with its `variances`, and with sampling weights that average one.

        A customer's rows are taken to move together, which bounds the variance whatever they do.
        Rows that are taken from the result keep the variance that they have in the whole.

        Examples
        --------
        >>> Design(clusters=np.array([0, 0, 1])).by_row.variances.tolist()
        [2.0, 2.0, 1.0]
        """
        if self.variances is not None:
            return replace(self)  # a copy, since a design that held itself would be freed late
        if self.is_simple:
            return replace(self, variances=self.weights)
        weights = self.weights if self.kind == "frequency" else normalise_weights(self.weights)
        if self.clusters is None:
            return replace(self, weights=weights, variances=None if weights is None else weights**2)
        weights = np.ones(self.clusters.size) if weights is None else weights
        totals = self.cluster_sums(weights)
        if (copies := self._copies()) is not None:
            totals = np.maximum(totals / np.maximum(copies, 1), 1)
        variances = weights * totals[self.clusters]
        return replace(self, weights=None if self.weights is None else weights, variances=variances)

    def row_weights(self, n_rows: int) -> Floats:
        """The weights, or `n_rows` ones if there are none."""
        return np.ones(n_rows) if self.weights is None else self.weights

    def take(self, rows: Flags | Integers | slice) -> "Design":
        """The design of the rows that the index `rows` picks."""
        return replace(
            self,
            weights=None if self.weights is None else self.weights[rows],
            clusters=None if self.clusters is None else self.clusters[rows],
            variances=None if self.variances is None else self.variances[rows],
        )

    def cluster_sums(self, terms: Floats, n_clusters: int = 0) -> Floats:
        """The sum of `terms` for each customer's code. Without clusters, the terms themselves."""
        if self.clusters is None:
            return terms
        return np.bincount(self.clusters, terms, n_clusters).astype(np.float64, copy=False)

    def squared_sums(self, terms: Floats) -> Floats:
        """Each customer's part of `sum_of_squares`."""
        squares = np.square(self.cluster_sums(terms), dtype=np.float64)
        if (copies := self._copies()) is None:
            return squares
        return np.divide(squares, copies, out=np.zeros_like(squares), where=copies > 0)

    def sum_of_squares(self, terms: Floats) -> float:
        """The variance of a sum of weighted `terms` of mean zero, added up by customer first."""
        if self.clusters is None and self.frequencies is None:
            return float(np.einsum("i,i", terms, terms, dtype=np.float64))
        return float(self.squared_sums(terms).sum())

    def effective_size(self, chosen: Flags) -> float:
        """The number of equal, independent rows that the `chosen` rows are worth (Kish).

        Examples
        --------
        >>> Design(clusters=np.array([0, 0, 1, 1, 2])).effective_size(np.arange(5) < 4)
        2.0
        """
        return self.take(chosen).size(int(np.count_nonzero(chosen)))

    def size(self, n_rows: int) -> float:
        """`effective_size` of all the rows."""
        if self.weights is None and self.clusters is None:
            return float(n_rows)
        weights = self.row_weights(n_rows)
        return kish_size(weights.sum(), self.sum_of_squares(weights))

    def customers(self, groups: Integers, n_groups: int) -> Floats:
        """The number of distinct customers in each group, given each row's group from 0."""
        if self.clusters is None:
            return np.bincount(groups, self.frequencies, n_groups).astype(np.float64)
        apart, groups = self.apart_by_group(groups, n_groups)
        return np.bincount(groups, apart._copies(), n_groups).astype(np.float64)

    def apart_by_group(self, groups: Integers, n_groups: int) -> tuple["Design", Integers]:
        """The design in which a customer is another one in each group, and those ones' groups."""
        if self.clusters is None:
            return self, groups
        cells, codes = distinct_integers(self.clusters * np.intp(n_groups) + groups)
        return replace(self, clusters=codes, keys=None), cells % n_groups

    def _copies(self) -> Floats | None:
        """Under frequency weights, the number of like customers that each one stands for."""
        if self.frequencies is None or self.clusters is None:
            return self.frequencies
        copies = np.zeros(self.clusters.max(initial=-1) + 1)
        np.maximum.at(copies, self.clusters, self.frequencies)
        return copies


UNWEIGHTED = Design()


def as_design(
    sample_weight: Column | Design | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> Design:
    """The design of a caller's weights and customers, checked. A `Design` is returned as it is."""
    check_weight_kind(weight_kind)
    if isinstance(sample_weight, Design):
        if cluster is not None or weight_kind not in ("sampling", sample_weight.kind):
            raise InputError("A Design has its own weight_kind and cluster. Leave those two out.")
        return sample_weight
    weights = as_weights(sample_weight)
    if cluster is None:
        return Design(weights, weight_kind)
    keys, codes = distinct_codes(as_keys(cluster, "cluster"))
    return Design(weights, weight_kind, codes, keys)


def kish_size(total: float, sum_of_squares: float) -> float:
    """Kish's effective sample size, from the sum of the weights and its variance. 0 if empty."""
    return float(total**2 / sum_of_squares) if total else 0.0


def normalise_weights(weights: Floats | None) -> Floats | None:
    """Weights scaled so that those above zero average one, whatever their unit."""
    if weights is None or not weights.any():
        return weights
    return weights * (np.count_nonzero(weights) / weights.sum())
