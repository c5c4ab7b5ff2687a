"""Calibration measured on each obligor's own PD, with no grouping."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import chdtrc, logit, ndtr

from reportlib.errors import UndefinedError
from reportlib.metrics.calibration.effective import (
    CERTAINTY_MARGIN,
    Cohort,
    as_cohort,
    design_variance,
)
from reportlib.metrics.design import Design
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import Column, Floats, WeightKind
from reportlib.metrics.logistic import LogisticFit, fit_logistic
from reportlib.metrics.ordering import weighted_sum


@shows("z", "p_value")
@dataclass(frozen=True, slots=True)
class Spiegelhalter:
    """For PDs under one half, a positive `z` points to more defaults than predicted."""

    z: float
    p_value: float


@shows("gap", "standard_error")
@dataclass(frozen=True, slots=True)
class MeanGap:
    """The default rate less the mean PD, and its standard error."""

    gap: float
    standard_error: float


@shows("intercept", "slope", "slope_error", "level", "level_error", "p_value")
@dataclass(frozen=True, slots=True)
class CalibrationLine:
    """A logistic regression of the outcome on the log-odds of the PD.

    Attributes
    ----------
    intercept, slope
        0 and 1 for right PDs. A slope under 1 means that the PDs are too spread out.
    level
        The intercept with the slope held at 1. Above 0, the PDs are too low.
    slope_error, level_error
        Standard errors.
    p_value
        Of the two-sided likelihood-ratio test that the slope is 1.
    """

    intercept: float
    slope: float
    level: float
    slope_error: float
    level_error: float
    p_value: float


def brier(y: Column, pd: Column, sample_weight: Column | None = None) -> float:
    """The mean of ``(y − pd)²``. Lower is better, but it also falls with the default rate.

    Examples
    --------
    >>> brier([0, 1], [0.25, 0.75])
    0.0625
    """
    cohort = as_cohort(y, pd, sample_weight)
    return float(np.average((cohort.events - cohort.pd) ** 2, weights=cohort.weights))


def brier_skill(y: Column, pd: Column, sample_weight: Column | None = None) -> float:
    """One less the Brier score over that of forecasting the observed default rate for everyone.

    Examples
    --------
    >>> brier_skill([0, 1], [0.25, 0.75])
    0.75
    """
    cohort = as_cohort(y, pd, sample_weight)
    rate = float(np.average(cohort.events, weights=cohort.weights))
    if rate in (0, 1):
        raise UndefinedError("All the outcomes are the same.")
    return 1 - brier(cohort.events, cohort.pd, cohort.weights) / (rate * (1 - rate))


def spiegelhalter_test(
    y: Column,
    pd: Column,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> Spiegelhalter:
    """Test, on both sides, whether the Brier score is what right PDs would give.

    ``z = Σ (y − p)(1 − 2p) / sqrt(Σ p(1 − p)(1 − 2p)²)``. Errors of opposite sign can cancel.
    Weights and repeated customers widen the variance as in `effective_counts`. Source: ECB
    Occasional Paper 65, equations 16-19.

    Examples
    --------
    >>> round(spiegelhalter_test([1, 1, 0, 0], [0.2] * 4).z, 3)
    1.5
    """
    cohort = as_cohort(y, pd, sample_weight, weight_kind, cluster)
    p = cohort.pd
    variance = design_variance(cohort, p * (1 - p) * (1 - 2 * p) ** 2)
    if variance == 0:
        raise UndefinedError("Every PD is 0, one half or 1.")
    z = weighted_sum(cohort.weights, (cohort.events - p) * (1 - 2 * p)) / sqrt(variance)
    return Spiegelhalter(z, float(2 * ndtr(-abs(z))))


def mean_gap(
    y: Column,
    pd: Column,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> MeanGap:
    """The mean of ``y − pd``, with a sandwich standard error over G customers and factor G/(G − 1).

    Examples
    --------
    >>> mean_gap([1, 1, 0, 0], [0.25] * 4, cluster=["a", "a", "b", "b"])
    MeanGap(gap=0.25, standard_error=0.5)
    """
    cohort = as_cohort(y, pd, sample_weight, weight_kind, cluster)
    design = cohort.design
    counted = design if design.clusters is None else Design(clusters=design.clusters)
    units = float(counted.customers(np.zeros(cohort.events.size, np.intp), 1)[0])
    if units < 2:
        raise UndefinedError("A standard error needs at least two customers.")
    errors, total = cohort.events - cohort.pd, float(cohort.weights.sum())
    gap = weighted_sum(cohort.weights, errors) / total
    squares = cohort.design.sum_of_squares(cohort.weights * (errors - gap))
    return MeanGap(gap, sqrt(squares * units / (units - 1)) / total)


def calibration_line(
    y: Column,
    pd: Column,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> CalibrationLine:
    """The calibration intercept and slope, by maximum likelihood.

    With sampling weights or repeated customers, each variance is the larger of the sandwich
    estimate and that of `effective_counts`, and the likelihood ratio is scaled to match.

    Examples
    --------
    >>> line = calibration_line([0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4)
    >>> round(line.slope, 3)
    0.5
    """
    cohort = as_cohort(y, pd, sample_weight, weight_kind, cluster)
    # The features of the line: a one, and the log-odds less their mean.
    features = np.ones((2, cohort.pd.size))
    x = logit(cohort.pd)
    certain = np.isinf(x)
    x[certain] = -np.sign(x[certain]) * logit(CERTAINTY_MARGIN)
    _check_overlap(cohort, x)
    level, held_likelihood, level_variance = _fit_level(cohort, features[:1], x)

    centre = weighted_sum(cohort.weights, x) / float(cohort.weights.sum())
    np.subtract(x, centre, out=features[1])
    x += level
    free = _fit(cohort, features, x)
    del features  # on a large book, memory is short
    shift, turn = free.coefficients.tolist()
    information = (1 - free.fitted) * free.fitted * cohort.weights
    x -= weighted_sum(information, x) / information.sum()
    del information
    slope_variance, effect = _variance(cohort, free.fitted, x)
    p_value = float(chdtrc(1, max(0.0, 2 * (free.log_likelihood - held_likelihood)) / effect))
    errors = sqrt(slope_variance), sqrt(level_variance)
    return CalibrationLine(level + shift - turn * centre, 1 + turn, level, *errors, p_value)


def _fit_level(cohort: Cohort, ones: Floats, x: Floats) -> tuple[float, float, float]:
    """With the slope held at 1: the intercept, the log-likelihood and the intercept's variance."""
    fit = _fit(cohort, ones, x)
    return float(fit.coefficients[0]), fit.log_likelihood, _variance(cohort, fit.fitted, ones[0])[0]


def _check_overlap(cohort: Cohort, x: Floats) -> None:
    counted = cohort.weights > 0
    bad, good = x[counted & cohort.events], x[counted & ~cohort.events]
    if not bad.size or not good.size:
        raise UndefinedError("A calibration line needs both defaults and survivors.")
    if max(bad.max(), good.max()) - min(bad.min(), good.min()) < 1e-9:
        raise UndefinedError("Every obligor has the same PD.")
    if bad.min() >= good.max() or bad.max() <= good.min():
        raise UndefinedError("The PDs part defaults from survivors fully, so no slope is finite.")


def _fit(cohort: Cohort, features: Floats, offset: Floats) -> LogisticFit:
    fit = fit_logistic(features, cohort.events, cohort.weights, offset)
    if not fit.converged:
        raise UndefinedError("The fit of the calibration line does not settle.")
    return fit


def _variance(cohort: Cohort, fitted: Floats, x: Floats) -> tuple[float, float]:
    """The variance of the coefficient of `x`, and its ratio to that for independent rows."""
    terms = (1 - fitted) * fitted * x * x
    information = weighted_sum(cohort.weights, terms)
    if cohort.design.is_simple:
        return 1 / information, 1.0
    sandwich = cohort.design.sum_of_squares(cohort.weights * (cohort.events - fitted) * x)
    effect = max(sandwich, design_variance(cohort, terms)) / information
    return effect / information, effect
