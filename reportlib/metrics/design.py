"""How the rows of a sample count: their weights, the kind of those, and their customers."""

from dataclasses import dataclass

import numpy as np

from reportlib.metrics.inputs import Flags, Floats, Integers, WeightKind


@dataclass(frozen=True, slots=True, eq=False)
class Design:
    """The sampling design of some rows. The default is independent rows that weigh one each.

    Attributes
    ----------
    weights, kind
        Sampling weights add no information. Frequency weights stand for repeated rows.
    clusters
        A code from 0 up for each row's customer, or None if no customer repeats.
    """

    weights: Floats | None = None
    kind: WeightKind = "sampling"
    clusters: Integers | None = None

    @property
    def frequencies(self) -> Floats | None:
        """The weights, if they stand for repeated rows."""
        return self.weights if self.kind == "frequency" else None

    def take(self, rows: Flags | Integers | slice) -> "Design":
        """The design of the rows that the index `rows` picks."""
        weights = None if self.weights is None else self.weights[rows]
        return Design(weights, self.kind, None if self.clusters is None else self.clusters[rows])

    def sum_of_squares(self, terms: Floats) -> float:
        """The variance of a sum of weighted `terms` of mean zero, added up by customer first."""
        copies = self._copies()
        sums = terms if self.clusters is None else np.bincount(self.clusters, terms)
        squares = np.square(sums, dtype=np.float64)
        if copies is not None:
            squares = np.divide(squares, copies, out=np.zeros_like(squares), where=copies > 0)
        return float(squares.sum())

    def effective_size(self, chosen: Flags) -> float:
        """The number of equal, independent rows that the `chosen` rows are worth (Kish).

        Examples
        --------
        >>> Design(clusters=np.array([0, 0, 1, 1])).effective_size(np.full(4, True))
        2.0
        """
        if self.weights is None and self.clusters is None:
            return float(np.count_nonzero(chosen))
        part = self.take(chosen)
        weights = np.ones(np.count_nonzero(chosen)) if part.weights is None else part.weights
        return float(weights.sum()) ** 2 / part.sum_of_squares(weights) if weights.any() else 0.0

    def customers(self, chosen: Flags) -> float:
        """The number of distinct customers behind the `chosen` rows."""
        if self.frequencies is None and self.clusters is None:
            return float(np.count_nonzero(chosen))
        part = self.take(chosen)
        if (copies := part._copies()) is not None:
            return float(copies.sum())
        assert part.clusters is not None
        return float(np.count_nonzero(np.bincount(part.clusters)))

    def _copies(self) -> Floats | None:
        """Under frequency weights, the number of like customers that each one stands for."""
        if self.frequencies is None or self.clusters is None:
            return self.frequencies
        most = np.zeros(self.clusters.max(initial=-1) + 1)
        np.maximum.at(most, self.clusters, self.frequencies)
        return most
