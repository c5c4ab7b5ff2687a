"""Whether two AUCs differ: two models on one sample, or one model on two samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from numbers import Real
from typing import Self

import numpy as np
import polars as pl

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.delong import (
    AucEstimate,
    Uncertainty,
    delong,
    normal_tail,
    placement_deviations,
    student_quantile,
    uncertainty_of,
)
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.display import shows
from reportlib.metrics.groups import period_codes, rows_by_code
from reportlib.metrics.inputs import (
    Column,
    Floats,
    WeightKind,
    as_keys,
    as_numbers,
    as_sample,
    as_weights,
    check_lengths,
    check_level,
    distinct_codes,
)
from reportlib.metrics.ordering import weighted_sum

_ROUNDING = 1e-12


@shows("gap", "interval", "p_value", "p_lower", "auc", "baseline", "standard_error")
@dataclass(frozen=True, slots=True)
class AucGap:
    """An AUC less the one that it is compared with, and the normal test of that gap."""

    baseline: float
    auc: float
    standard_error: float

    def __post_init__(self) -> None:
        if self.standard_error < _ROUNDING < abs(self.gap):
            raise UndefinedError(
                "The gap in AUC has no variance to be tested against: the score is constant, or "
                "separates the classes completely."
            )

    @classmethod
    def between(cls, baseline: float, auc: float, matrix: Floats) -> Self:
        """The gap between two AUCs whose covariance is the 2 × 2 `matrix`."""
        return cls(baseline, auc, sqrt(max(matrix[0, 0] + matrix[1, 1] - 2 * matrix[0, 1], 0.0)))

    @property
    def gap(self) -> float:
        """`auc` less `baseline`."""
        return self.auc - self.baseline

    @property
    def z(self) -> float:
        """The gap in standard errors; zero between identical rankings."""
        return self.gap / self.standard_error if self.standard_error >= _ROUNDING else 0.0

    @property
    def p_value(self) -> float:
        """The two-sided p-value: small if the AUCs differ."""
        return 2 * normal_tail(abs(self.z))

    @property
    def p_lower(self) -> float:
        """The one-sided p-value: small if `auc` is below `baseline`."""
        return normal_tail(-self.z)

    def interval(self, ci_level: float = 95.0) -> tuple[float, float]:
        """The interval of the gap."""
        margin = student_quantile(check_level(ci_level), np.inf) * self.standard_error
        return max(self.gap - margin, -1.0), min(self.gap + margin, 1.0)


@shows("auc", "initial_auc", "variance", "statistic", "p_value")
@dataclass(frozen=True, slots=True)
class EcbAucTest:
    """The ECB's test. `statistic` is its S, and a small `p_value` means that the AUC has fallen."""

    initial_auc: float
    auc: float
    variance: float
    statistic: float
    p_value: float


def delong_test(
    y: Column,
    score: Column,
    challenger: Column,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> AucGap:
    """DeLong's paired test of two scores for the same rows. The gap is challenger less score.

    It does not hold for nested models that were fitted on these rows. The other arguments are
    those of `delong`.

    Examples
    --------
    >>> test = delong_test([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6])
    >>> round(test.gap, 3), round(test.p_value, 3)
    (-0.333, 0.221)
    """
    design = as_design(sample_weight, weight_kind, cluster)
    events, scores, weights = as_sample(y, score, design.weights)
    rival = as_numbers(challenger, "challenger")
    check_lengths(y=events, challenger=rival)
    baseline, own = placement_deviations(events, scores, weights)
    area, other = placement_deviations(events, rival, weights)
    uncertainty = uncertainty_of(other - own, events, design)
    return AucGap(baseline, area, uncertainty.standard_error)


def compare_aucs(reference: AucEstimate, current: AucEstimate) -> AucGap:
    """The two-sample test of two results of `delong`. The gap is current less reference.

    ``z = gap / sqrt(s₁² + s₂² − 2c)``. The covariance `c` comes from the customers who are in both
    samples, and is zero unless both estimates were given a `cluster`.

    Examples
    --------
    >>> before = delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> after = delong([0, 0, 0, 1, 1, 1], [1, 4, 5, 2, 3, 6])
    >>> round(compare_aucs(before, after).p_lower, 3)
    0.171
    """
    if not (isinstance(reference, AucEstimate) and isinstance(current, AucEstimate)):
        raise InputError(
            "compare_aucs takes two results of delong, which hold the variances too, as in "
            "compare_aucs(delong(y_before, score_before), delong(y, score))."
        )
    uncertainties = [reference.uncertainty, current.uncertainty]
    errors = np.array([uncertainty.standard_error for uncertainty in uncertainties])
    matrix = correlations(uncertainties) * np.outer(errors, errors)
    return AucGap.between(reference.auc, current.auc, matrix)


def correlations(uncertainties: Sequence[Uncertainty | None]) -> Floats:
    """The correlation matrix of statistics from samples that may share customers."""
    matrix = np.eye(len(uncertainties))
    linked = [
        (index, uncertainty.customers, uncertainty.influence / sqrt(uncertainty.variance))
        for index, uncertainty in enumerate(uncertainties)
        if uncertainty and uncertainty.customers is not None and uncertainty.influence is not None
        if uncertainty.variance
    ]
    if len(linked) < 2:
        return matrix
    keys = pl.concat([ids.to_frame("id") for _, ids, _ in linked], how="vertical_relaxed")
    everyone, codes = distinct_codes(keys.to_series())
    positions = np.split(codes, np.cumsum([len(ids) for _, ids, _ in linked])[:-1])
    for at, (i, _, influence) in enumerate(linked):
        by_customer = np.zeros(len(everyone))
        by_customer[positions[at]] = influence
        for (j, _, other), rows in zip(linked[:at], positions, strict=False):
            matrix[i, j] = matrix[j, i] = weighted_sum(by_customer[rows], other)
    return matrix


def ecb_auc_test(
    y: Column,
    grade: Column,
    initial_auc: float,
    *,
    periods: Column | None = None,
    sample_weight: Column | Design | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> EcbAucTest:
    """Test whether the AUC has fallen below the initial AUC, which is taken as a constant.

    ``S = (initial AUC − AUC) / s`` and ``p = 1 − Φ(S)`` (ECB, Instructions for reporting the
    validation results of internal models, 2019, section 2.5.4.1 and Annex 1). As it ignores the
    noise in the initial AUC, it rejects more often than `compare_aucs`.

    Parameters
    ----------
    grade
        Each row's position on the rating scale, higher for riskier.
    periods
        To pool several yearly cohorts, as `ecb_pooled_score` does.

    Examples
    --------
    >>> round(ecb_auc_test([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], 0.95).p_value, 3)
    0.349
    """
    if not (isinstance(initial_auc, Real) and 0 <= initial_auc <= 1):
        raise InputError(f"initial_auc must lie between 0 and 1, but is {initial_auc!r}.")
    risk, design = as_numbers(grade, "grade"), as_design(sample_weight, weight_kind, cluster)
    if periods is not None:
        risk = ecb_pooled_score(risk, periods, design.weights)
    current = delong(y, risk, design)
    if sqrt(current.variance) < _ROUNDING:
        raise UndefinedError("The AUC has no variance, so it cannot be tested.")
    test = AucGap(float(initial_auc), current.auc, sqrt(current.variance))
    return EcbAucTest(test.baseline, test.auc, current.variance, -test.z, test.p_lower)


def ecb_pooled_score(grade: Column, periods: Column, sample_weight: Column | None = None) -> Floats:
    """The score by which the ECB pools periods, higher for riskier.

    It is minus the share of the row's period that is rated the same or worse.

    Examples
    --------
    >>> ecb_pooled_score([1, 2, 2, 3], [2023, 2023, 2024, 2024]).tolist()
    [-1.0, -0.5, -1.0, -0.5]
    """
    risk, keys, weights = (
        as_numbers(grade, "grade"),
        as_keys(periods, "periods"),
        as_weights(sample_weight),
    )
    check_lengths(grade=risk, periods=keys, sample_weight=weights)
    pooled = np.zeros(len(risk))
    for rows in rows_by_code(period_codes(keys)[2]):
        _, positions = np.unique(-risk[rows], return_inverse=True)
        cumulative = np.cumsum(np.bincount(positions, None if weights is None else weights[rows]))
        if cumulative[-1]:
            pooled[rows] = -cumulative[positions] / cumulative[-1]
    return pooled
