"""The generalised AUC: how well estimates of LGD or CCF rank the realised values."""

from dataclasses import dataclass, field
from math import sqrt
from numbers import Real

import numpy as np
from scipy.special import expit, logit

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.codes import range_codes
from reportlib.metrics.delong import normal_tail, student_quantile
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import (
    Column,
    Floats,
    Integers,
    WeightKind,
    as_keys,
    as_numbers,
    check_lengths,
    check_level,
    distinct_codes,
)

MAX_POOLS = 20
# Written out, as 3 * 0.1 is above 0.3 and would misplace an estimate of 30%.
SEGMENT_EDGES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_ROUNDING = 1e-12


def segment_name(first: int, last: int) -> str:
    """The label of a run of segments.

    Examples
    --------
    >>> segment_name(0, 1), segment_name(4, 4), segment_name(10, 11)
    ('<10%', '30–40%', '≥90%')
    """
    edges = [round(100 * edge) for edge in (0, *SEGMENT_EDGES)]
    if last == len(SEGMENT_EDGES):
        return f"≥{edges[first]}%"
    return f"{edges[first]}–{edges[last + 1]}%" if first else f"<{edges[last + 1]}%"


SEGMENTS = tuple(segment_name(at, at) for at in range(len(SEGMENT_EDGES) + 1))


@dataclass(frozen=True, slots=True, eq=False)
class Classes:
    """Each row's cell in the contingency table, counted row by row.

    `pools` are the codes of the pools on the table's rows, and empty if those are the `SEGMENTS`.
    """

    cells: Integers
    shape: tuple[int, int]
    pools: tuple[int, ...] = ()

    def table(self, weights: Floats | None) -> Floats:
        """The weight in each cell."""
        sums = np.bincount(self.cells, weights, self.shape[0] * self.shape[1])
        return sums.reshape(self.shape).astype(np.float64)


@shows("gauc", "standard_error", "interval")
@dataclass(frozen=True, slots=True, eq=False)
class GaucEstimate:
    """`table` has the estimated classes as rows and the realised as columns, both ascending.

    `n` is the number of independent rows that the sample is worth.
    """

    gauc: float
    standard_error: float
    n: float
    table: Floats = field(repr=False)

    def interval(self, ci_level: float = 95.0) -> tuple[float, float]:
        """A two-sided interval, on the logit scale with Student's t."""
        tail, area = check_level(ci_level), self.gauc
        if self.standard_error < _ROUNDING or self.n < 2:
            reach = 1 - tail ** (1 / self.n)  # the share of rows that may differ and go unseen
            return area * (1 - reach), area + (1 - area) * reach
        margin = student_quantile(tail, self.n - 1) * self.standard_error / (area * (1 - area))
        return float(expit(logit(area) - margin)), float(expit(logit(area) + margin))

    def statistic(self, initial_gauc: float) -> float:
        """The ECB's ``S = (initial gAUC − gAUC) / s``."""
        if not (isinstance(initial_gauc, Real) and 0 <= initial_gauc <= 1):
            raise InputError(f"initial_gauc must lie between 0 and 1, but is {initial_gauc!r}.")
        if self.standard_error < _ROUNDING:
            raise UndefinedError("The gAUC has no variance, so it cannot be tested.")
        return (initial_gauc - self.gauc) / self.standard_error

    def p_value(self, initial_gauc: float) -> float:
        """The ECB's ``1 − Φ(S)``. A small one means that the gAUC has fallen."""
        return normal_tail(self.statistic(initial_gauc))


def gauc(
    realised: Column,
    estimated: Column,
    sample_weight: Column | Design | None = None,
    *,
    pool: Column | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> GaucEstimate:
    """The generalised AUC, its standard error and its contingency table. 0.5 is chance.

    It is (D + 1) / 2, where D is Somers' D of the realised class, without the pairs that tie on the
    estimated class (ECB, Instructions for reporting the validation results of internal models,
    2019, section 2.6.3.1 and Annex 2). The classes are the ECB's 12 segments, closed on the left,
    with negative values in the first.

    Parameters
    ----------
    pool
        Each row's pool. Up to 20 pools are the classes, in the order of their mean estimates. A
        realised value then goes to the first pool whose estimate it does not exceed, or to one
        more class.
    sample_weight, weight_kind, cluster
        As for `delong`. The ECB's statistic has none of these.

    Raises
    ------
    UndefinedError
        If all estimates lie in one class.

    Examples
    --------
    >>> found = gauc([0.0, 0.5, 0.2, 1.1, 0.9], [0.1, 0.1, 0.4, 0.4, 0.8])
    >>> found.gauc, round(found.p_value(initial_gauc=0.8), 3)
    (0.75, 0.322)
    """
    design = as_design(sample_weight, weight_kind, cluster)
    y, estimates = as_numbers(realised, "realised"), as_numbers(estimated, "estimated")
    pools = None if pool is None else distinct_codes(as_keys(pool, "pool"))[1]
    others = {"pool": pools, "sample_weight": design.weights, "cluster": design.clusters}
    check_lengths(realised=y, estimated=estimates, **others)
    return gauc_of(classify(y, estimates, pools, design.weights), design)


def segment_of(values: Floats) -> Integers:
    """The position of each value among the `SEGMENTS`."""
    return range_codes(values, np.nextafter(SEGMENT_EDGES, -np.inf))  # an edge starts a segment


def classify(
    realised: Floats, estimated: Floats, pools: Integers | None, weights: Floats | None
) -> Classes:
    """The rows' classes, by the codes of their `pools` if there are few enough."""
    size = len(SEGMENTS)
    totals = np.zeros(0) if pools is None else np.bincount(pools, weights)
    if pools is None or np.count_nonzero(totals) > MAX_POOLS:
        return Classes(segment_of(estimated) * np.intp(size) + segment_of(realised), (size, size))
    # Measured from one of its own rows, the mean of a pool with one estimate is exactly that.
    means, filled = np.zeros(totals.size), np.flatnonzero(totals)
    means[pools] = estimated
    offsets = (estimated - means[pools]) * (1 if weights is None else weights)
    means[filled] += np.bincount(pools, offsets)[filled] / totals[filled]
    order = filled[np.argsort(means[filled], kind="stable")]
    rows = np.zeros(totals.size, np.intp)
    rows[order] = np.arange(order.size)
    cells = rows[pools] * (order.size + 1) + means[order].searchsorted(realised)
    return Classes(cells, (order.size, order.size + 1), tuple(order.tolist()))


def gauc_of(classes: Classes, design: Design) -> GaucEstimate:
    """`gauc` of rows that are classified."""
    table = classes.table(design.weights)
    area, by_cell = _with_influence(table)
    if design.is_simple:
        variance = float((table * by_cell**2).sum())
    else:
        variance = design.sum_of_squares(influence(classes, design))
    n = design.size(classes.cells.size)
    return GaucEstimate(area, sqrt(variance), n, table)


def influence(classes: Classes, design: Design) -> Floats:
    """Each row's weighted part in the error of the gAUC."""
    by_cell = _with_influence(classes.table(design.weights))[1]
    return design.row_weights(classes.cells.size) * by_cell.ravel()[classes.cells]


def _with_influence(table: Floats) -> tuple[float, Floats]:
    """The gAUC of a table, and its derivative by each cell."""
    in_row = table.sum(axis=1, keepdims=True)
    if np.count_nonzero(in_row) < 2:
        raise UndefinedError("All estimates lie in one class, so they rank nothing.")
    rows, columns = (np.sign(np.subtract.outer(np.arange(n), np.arange(n))) for n in table.shape)
    agreement = rows @ table @ columns.T  # with each cell: concordant less discordant rows
    others = in_row.sum() - in_row
    pairs = float((in_row * others).sum())
    somers_d = float((table * agreement).sum()) / pairs
    return (somers_d + 1) / 2, (agreement - somers_d * others) / pairs
