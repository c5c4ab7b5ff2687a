"""The share of some rows that have a flag, and the comparison of two such shares."""

from dataclasses import dataclass
from math import exp, hypot, log

import numpy as np

from reportlib.metrics.calibration.effective import Cohort, count_groups
from reportlib.metrics.calibration.grades import jeffreys_interval
from reportlib.metrics.design import Design, kish_size
from reportlib.metrics.inputs import Flags, Floats, Integers
from reportlib.metrics.rating.scale import fisher_tails


@dataclass(frozen=True, slots=True)
class Rate:
    """A weighted share of `rows`, of which `hits` have the flag. It is false if there are none.

    `n` is the number of independent rows that they are worth.
    """

    value: float = 0.0
    n: float = 0.0
    rows: int = 0
    hits: int = 0
    customers: float = 0.0

    def __bool__(self) -> bool:
        return self.n > 0

    def interval(self, level: float) -> tuple[float, float]:
        """Jeffreys' interval at a level in percent, which reaches a rate of 0 or 1."""
        lower, upper = jeffreys_interval(self.value * self.n, self.n, ci_level=level)
        return min(lower, self.value), max(upper, self.value)


def group_rates(
    flags: Flags, groups: Integers, size: int, design: Design, among: Flags | None = None
) -> list[Rate]:
    """The rate of `flags` in each of `size` groups, on the rows that they are counted `among`.

    Examples
    --------
    >>> rates = group_rates(np.array([True, False, True]), np.array([0, 0, 1]), 3, Design())
    >>> [rate.value for rate in rates if rate]
    [0.5, 1.0]
    """
    if among is not None:
        flags, groups, design = flags[among], groups[among], design.take(among)
    if not design.row_weights(flags.size).any():
        return [Rate()] * size
    groups, mean = groups.astype(np.intp), np.average(flags, weights=design.weights)
    counts = count_groups(Cohort(flags, np.full(flags.size, mean), design), groups, size)
    shares = np.minimum(np.nan_to_num(counts.rate), 1)
    columns = (shares, counts.n, counts.rows, counts.events, design.customers(groups, size))
    return [Rate(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def share_of_amount(flags: Flags, amounts: Floats, design: Design) -> Rate:
    """The flagged rows' share of the `amounts`. Unequal amounts are worth fewer rows (Kish).

    Examples
    --------
    >>> share = share_of_amount(np.array([True, False]), np.array([3.0, 1.0]), Design())
    >>> share.value, share.n
    (0.75, 1.6)
    """
    terms = amounts * design.row_weights(flags.size)
    if not (total := float(terms.sum())):
        return Rate()
    n, share = kish_size(total, design.sum_of_squares(terms)), float(terms[flags].sum()) / total
    return Rate(min(share, 1.0), n, flags.size, int(flags.sum()))


def p_higher(first: Rate, second: Rate) -> float:
    """Fisher's p-value that the `first` rate is the higher, on rounded effective counts.

    Examples
    --------
    >>> round(p_higher(Rate(0.75, 4), Rate(0.25, 4)), 4)
    0.2429
    """
    n, others = round(first.n), round(second.n)
    return fisher_tails(round(first.value * n), n, round(second.value * others), others)[1]


def difference_interval(first: Rate, second: Rate, level: float) -> tuple[float, float]:
    """The interval of `first` less `second`, from their own (Newcombe's method, or MOVER)."""
    (low, high), (other_low, other_high) = first.interval(level), second.interval(level)
    gap = first.value - second.value
    return (
        gap - hypot(first.value - low, other_high - second.value),
        gap + hypot(high - first.value, second.value - other_low),
    )


def ratio_interval(first: Rate, second: Rate, level: float) -> tuple[float, float]:
    """The same for `first` over `second`, on the scale of logarithms. `second` must be above 0."""
    (low, high), (other_low, other_high) = first.interval(level), second.interval(level)
    if not first.value:
        return 0.0, high / other_low
    ratio = first.value / second.value
    return (
        ratio / exp(hypot(log(first.value / low), log(other_high / second.value))),
        ratio * exp(hypot(log(high / first.value), log(second.value / other_low))),
    )
