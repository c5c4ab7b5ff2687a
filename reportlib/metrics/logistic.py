"""Weighted logistic regression by Newton's method."""

from dataclasses import dataclass

import numpy as np

from reportlib.metrics.codes import blocks
from reportlib.metrics.inputs import Flags, Floats, Integers
from reportlib.metrics.ordering import weighted_sum

_MAX_ITERATIONS = 200


@dataclass(frozen=True, slots=True, eq=False)
class LogisticFit:
    """The coefficients, and each row's probability. `log_likelihood` is less any penalty."""

    coefficients: Floats
    fitted: Floats
    log_likelihood: float
    converged: bool


def fit_logistic(
    features: Floats,
    y: Floats | Flags,
    weights: Floats,
    offset: Floats | float = 0.0,
    *,
    cells: Integers | None = None,
    penalties: Floats | None = None,
    tolerance: float = 1e-8,
    max_step: float | None = None,
) -> LogisticFit:
    """The fit of the log-odds ``offset + coefficients @ features`` by maximum likelihood.

    Parameters
    ----------
    features
        A row for each coefficient, and a column for each record.
    cells
        The column of `features` that each record has, where records share a few columns.
    penalties
        The ridge penalty on each coefficient.
    tolerance
        The fit ends after a step that moves no coefficient by this much.
    max_step
        The most that a step may move a coefficient. This replaces the slower default, which halves
        a step that lowers the likelihood, and leaves `log_likelihood` at minus infinity.

    Examples
    --------
    >>> fit_logistic(np.ones((1, 2)), np.array([0.0, 1]), np.array([3.0, 1])).fitted.round(6)
    array([0.25, 0.25])
    """
    coefficients: Floats = np.zeros(len(features))
    step: np.ndarray = np.zeros(len(features))
    best = -np.inf
    penalties = np.zeros(len(features)) if penalties is None else penalties
    offset = np.broadcast_to(offset, len(y))
    fitted = np.empty(len(y))
    for _ in range(_MAX_ITERATIONS):
        tried = coefficients + step
        likelihood = -float(penalties @ tried**2) / 2
        gradient, hessian = -penalties * tried, np.diag(penalties)
        for rows in blocks(len(y)):
            terms, own_cells = (
                (features[:, rows], None) if cells is None else (features, cells[rows])
            )
            linear = np.einsum("ij,i->j", terms, tried)
            log_odds = offset[rows] + (linear if own_cells is None else linear.take(own_cells))
            odds = np.exp(-np.abs(log_odds))  # of the less likely outcome, so they cannot overflow
            fitted[rows] = np.maximum(odds, log_odds > 0) / (1 + odds)
            if max_step is None:
                softplus = np.maximum(log_odds, 0) + np.log1p(odds)
                likelihood += weighted_sum(weights[rows], y[rows] * log_odds - softplus)
            first, second = _derivatives(terms, y[rows], weights[rows], fitted[rows], own_cells)
            gradient, hessian = gradient + first, hessian + second
        if max_step is None:
            if likelihood < best * (1 + 1e-12):
                step /= 2
                continue
            best = likelihood
        coefficients = tried
        try:
            step = np.linalg.solve(hessian, gradient)
        except np.linalg.LinAlgError:
            break
        if (longest := np.abs(step).max()) < tolerance:
            return LogisticFit(coefficients + step, fitted, best, converged=True)
        step /= max(1, longest / (max_step or 5 + np.abs(coefficients).max()))
    return LogisticFit(coefficients, fitted, best, converged=False)


def _derivatives(
    features: Floats, y: Floats | Flags, weights: Floats, fitted: Floats, cells: Integers | None
) -> tuple[Floats, Floats]:
    """The gradient of the log-likelihood, and minus its Hessian."""
    residuals, variances = weights * (y - fitted), weights * fitted * (1 - fitted)
    if cells is not None:
        residuals = np.bincount(cells, residuals, features.shape[1]).astype(np.float64)
        variances = np.bincount(cells, variances, features.shape[1]).astype(np.float64)
    gradient = np.einsum("ij,j->i", features, residuals)
    return gradient, np.einsum("ik,jk->ij", features * variances, features)
