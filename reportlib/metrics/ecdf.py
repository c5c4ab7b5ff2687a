"""The empirical distribution of a column: one sort, from which bins, counts and gaps are read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.ordering import stable_order, tie_bounds


@dataclass(frozen=True, slots=True, eq=False)
class Ecdf:
    """An empirical distribution function. Made by `ecdf`.

    Attributes
    ----------
    values
        In order, with repeats.
    cumulative
        The weight before each position, and last the total. None if every row weighs one.
    """

    values: Floats
    cumulative: Floats | None

    def share(self, positions: Integers) -> Floats:
        """The share of the weight that lies before each position."""
        if self.cumulative is None:
            return positions / self.values.size
        return self.cumulative[positions] / self.cumulative[-1]

    def shares_at(self, values: Floats) -> tuple[Floats, Floats]:
        """The share of the weight that lies below each value, and that at or below it."""
        below = self.values.searchsorted(values)
        through = below.copy()
        if (present := self.values.take(below, mode="clip") == values).any():
            through[present] = self.values.searchsorted(values[present], "right")
        return self.share(below), self.share(through)

    def condensed(self, n_quantiles: int) -> "Ecdf":
        """At most twice `n_quantiles` values, with the same range. No share errs by one quantile.

        Examples
        --------
        >>> ecdf(np.repeat([1.0, 2.0], [30, 10])).condensed(4).cumulative.tolist()
        [0.0, 30.0, 40.0]
        """
        size = self.values.size
        if size <= 2 * n_quantiles:
            return self
        levels = np.arange(n_quantiles) / n_quantiles
        if self.cumulative is None:
            marks = (levels * size).astype(np.intp)
        else:
            marks = self.cumulative.searchsorted(levels * self.cumulative[-1], "right") - 1
        # The value before a quantile is kept too, so that a frequent value keeps its exact step.
        stops = np.unique(np.concatenate([*tie_bounds(self.values, marks), [size]]))
        cumulative = stops.astype(np.float64) if self.cumulative is None else self.cumulative[stops]
        return Ecdf(self.values[stops[1:] - 1], cumulative)

    def row_counts(self, edges: Floats, special: Sequence[float] = ()) -> Floats:
        """The rows in each range up to an edge, above the last, and then of each `special` code.

        Examples
        --------
        >>> ecdf(np.array([-9.0, 1, 2, 3])).row_counts(np.array([2.0]), [-9]).tolist()
        [2.0, 1.0, 1.0]
        """
        search, n_ranges = self.values.searchsorted, len(edges) + 1
        counts = np.zeros(n_ranges + len(special))
        cumulative = search(edges, "right")
        counts[: n_ranges - 1], counts[n_ranges - 1] = cumulative, self.values.size
        counts[1:n_ranges] -= cumulative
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
    cumulative = np.zeros(len(order) + 1)
    np.cumsum(weights.take(order), out=cumulative[1:])
    return Ecdf(ordered, cumulative)
