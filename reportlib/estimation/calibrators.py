"""From scores to chances of the event. Only the order of the scores matters, not their scale."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reportlib.estimation.expected import ScoredRows
from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.logistic import fit_logistic

_POOLING_PASSES = 8
_KNOTS = np.linspace(-2.5, 2.5, 10)  # in standard deviations of the reference's normal scores
_KNOT_PENALTY = 5.0  # the ridge penalty on each knot's departure from a straight line
_LINE_PENALTY = 0.01  # keeps the line finite where the classes do not overlap
GRID = np.linspace(-5, 5, 201)  # the normal scores at which rows are pooled
_BASIS = np.array(
    [np.ones(GRID.size), GRID, *(np.interp(GRID, _KNOTS, hat) for hat in np.eye(_KNOTS.size))]
)
_PENALTIES = np.array([_LINE_PENALTY] * 2 + [_KNOT_PENALTY] * _KNOTS.size)


@dataclass(frozen=True, slots=True, eq=False)
class PiecewiseLinear:
    """A function of the score: straight between its points, and level beyond them."""

    scores: Floats
    values: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.values)


def fit_isotonic(rows: ScoredRows, y: Floats) -> PiecewiseLinear:
    """The rising function of the score that fits the outcomes best (pool adjacent violators).

    Examples
    --------
    >>> rows = ScoredRows(np.array([1.0, 2, 3, 4]), None)
    >>> fit_isotonic(rows, np.array([0.0, 1, 0, 1]))(rows.score).tolist()
    [0.0, 0.5, 0.5, 1.0]
    """
    starts, means = _pool_violators(rows.mean_by_score(y), rows.mass)
    ends = np.union1d(starts, np.append(starts[1:], rows.mass.size) - 1)  # of each level stretch
    return PiecewiseLinear(rows.ties[0][ends], means[starts.searchsorted(ends, "right") - 1])


def _pool_violators(values: Floats, weights: Floats) -> tuple[Integers, Floats]:
    """Where each level stretch starts, and its mean. SciPy's optimisers are slow to import."""
    starts, sums = np.arange(values.size), values * weights
    for _ in range(_POOLING_PASSES):  # these pool whole falling runs, and leave little to the loop
        rising = np.flatnonzero(np.diff(sums / weights, prepend=-np.inf) > 0)
        starts = starts[rising]
        sums, weights = np.add.reduceat(sums, rising), np.add.reduceat(weights, rising)
    pools: list[tuple[int, float, float]] = []
    for pool in zip(starts.tolist(), sums.tolist(), weights.tolist(), strict=True):
        start, total, weight = pool
        while pools and pools[-1][1] / pools[-1][2] >= total / weight:
            start, earlier_total, earlier_weight = pools.pop()
            total, weight = total + earlier_total, weight + earlier_weight
        pools.append((start, total, weight))
    starts, sums, weights = map(np.array, zip(*pools, strict=True))
    return starts, sums / weights


def normal_scores(rows: ScoredRows) -> PiecewiseLinear:
    """The scale on which the reference's scores follow the standard normal distribution."""
    cumulative = np.clip(rows.mass.cumsum() - rows.mass / 2, 1e-6, 1 - 1e-6)
    return PiecewiseLinear(rows.ties[0], ndtri(cumulative))


def fit_curve(z: Floats, y: Floats, weights: Floats, offset: Floats | float) -> PiecewiseLinear:
    """The smooth function of the normal score `z` that, added to `offset`, gives the log-odds.

    It is a penalised logistic regression on a line and a linear spline. Weights count as rows, so
    the fewer they are, the closer it keeps to a line.
    """
    cells = np.rint((z - GRID[0]) / (GRID[1] - GRID[0])).astype(np.intp)
    fit = fit_logistic(
        _BASIS, y, weights, offset, cells=cells, penalties=_PENALTIES, tolerance=1e-3, max_step=1.0
    )
    return PiecewiseLinear(GRID, np.einsum("ig,i->g", _BASIS, fit.coefficients))
