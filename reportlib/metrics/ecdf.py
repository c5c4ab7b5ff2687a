"""The empirical distribution of a column: one sort, from which bins, counts and gaps are read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.ordering import stable_order


@dataclass(frozen=True, slots=True, eq=False)
class Ecdf:
    """An empirical distribution function. Made by `ecdf`.

    Attributes
    ----------
    values
        In order, with repeats.
    reached
        The weight before each position, and last the total. None if every row weighs one.
    """

    values: Floats
    reached: Floats | None

    def share(self, positions: Integers) -> Floats:
        """The share of the weight that lies before each position."""
        if self.reached is None:
            return positions / self.values.size
        return self.reached[positions] / self.reached[-1]

    def row_counts(self, edges: Floats, special: Sequence[float] = ()) -> Floats:
        """The rows in each range up to an edge, above the last, and then of each `special` code.

        Examples
        --------
        >>> ecdf(np.array([-9.0, 1, 2, 3])).row_counts(np.array([2.0]), [-9]).tolist()
        [2.0, 1.0, 1.0]
        """
        search, n_ranges = self.values.searchsorted, len(edges) + 1
        counts = np.zeros(n_ranges + len(special))
        reached = search(edges, "right")
        counts[: n_ranges - 1], counts[n_ranges - 1] = reached, self.values.size
        counts[1:n_ranges] -= reached
        for position, code in enumerate(special, n_ranges):
            counts[position] = search(code, "right") - search(code, "left")
            counts[edges.searchsorted(code)] -= counts[position]
        return counts


def ecdf(numbers: Floats, weights: Floats | None = None) -> Ecdf:
    """The distribution of the numbers that are not NaN and carry weight."""
    if weights is None:
        ordered = np.sort(numbers)  # NaN sorts last
        return Ecdf(ordered[: ordered.searchsorted(np.inf, "right")], None)
    if not (kept := ~np.isnan(numbers) & (weights > 0)).all():
        numbers, weights = numbers[kept], weights[kept]
    order, ordered = stable_order(numbers)
    reached = np.zeros(len(order) + 1)
    np.cumsum(weights.take(order), out=reached[1:])
    return Ecdf(ordered, reached)
