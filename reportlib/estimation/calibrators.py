"""From scores to chances of the event. Only the order of the scores matters, not their scale."""

from dataclasses import dataclass

import numpy as np

from reportlib.drift.boosting import expit
from reportlib.estimation.expected import Rows, mass_below
from reportlib.metrics.inputs import Floats
from reportlib.metrics.ordering import run_starts

_KNOTS = np.linspace(-2.5, 2.5, 10)  # in standard deviations of the reference's normal scores
_STIFFNESS = 5.0  # the ridge penalty on each knot's departure from a straight line
_LINE_PENALTY = 0.01  # keeps the line finite where the classes do not overlap
_GRID = np.linspace(-5, 5, 201)  # rows are pooled at these points while a curve is fitted
_BASIS = np.array(
    [np.ones(_GRID.size), _GRID, *(np.interp(_GRID, _KNOTS, hat) for hat in np.eye(_KNOTS.size))]
)
_PENALTIES = np.array([_LINE_PENALTY] * 2 + [_STIFFNESS] * _KNOTS.size)


@dataclass(frozen=True, slots=True, eq=False)
class Lookup:
    """A function of the score: straight between its points, and level beyond them."""

    scores: Floats
    values: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.values)


def fit_isotonic(rows: Rows, y: Floats) -> Lookup:
    """The rising function of the score that fits the outcomes best (pool adjacent violators).

    Examples
    --------
    >>> rows = Rows(np.array([1.0, 2, 3, 4]), None)
    >>> fit_isotonic(rows, np.array([0.0, 1, 0, 1]))(rows.score).tolist()
    [0.0, 0.5, 0.5, 1.0]
    """
    scores = rows.ties[0]
    events, mass = rows.by_score(rows.weights * y), rows.by_score(rows.weights)
    starts = np.arange(scores.size)
    while (falls := np.diff(events / mass) <= 0).any():
        kept = np.flatnonzero(np.append(True, ~falls))
        starts = starts[kept]
        events, mass = np.add.reduceat(events, kept), np.add.reduceat(mass, kept)
    ends = np.column_stack([starts, np.append(starts[1:], scores.size) - 1]).ravel()
    distinct = run_starts(ends)
    return Lookup(scores[ends[distinct]], np.repeat(events / mass, 2)[distinct])


def normal_scores(rows: Rows) -> Lookup:
    """The scale on which the reference's scores follow the standard normal law."""
    from scipy.special import ndtri

    reached = np.clip(mass_below(rows.mass), 1e-6, 1 - 1e-6)
    return Lookup(rows.ties[0], ndtri(reached))


def fit_curve(places: Floats, y: Floats, weights: Floats, offset: Floats | float) -> Lookup:
    """The smooth function of the normal score that, added to `offset`, gives the log-odds.

    It is a penalised logistic regression on a line and a linear spline. Weights count as rows, so
    the fewer they are, the closer it keeps to a line.
    """
    cells = np.rint((places - _GRID[0]) / (_GRID[1] - _GRID[0])).astype(np.intp)
    coefficients = np.zeros(len(_BASIS))
    curve = np.zeros(_GRID.size)
    for _ in range(30):
        chances = expit(offset + curve.take(cells))
        pull = np.bincount(cells, weights * (y - chances), _GRID.size)
        firmness = np.bincount(cells, weights * chances * (1 - chances), _GRID.size)
        hessian = np.einsum("ig,jg->ij", _BASIS * firmness, _BASIS) + np.diag(_PENALTIES)
        gradient = np.einsum("ig,g->i", _BASIS, pull) - _PENALTIES * coefficients
        step = np.linalg.solve(hessian, gradient)
        longest = np.abs(step).max()
        coefficients += step / max(longest, 1.0)  # a long step can overshoot
        curve = np.einsum("ig,i->g", _BASIS, coefficients)
        if longest < 1e-3:
            break
    return Lookup(_GRID, curve)
