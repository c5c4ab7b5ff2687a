"""Realised against estimated LGD or CCF: the t-test, and a bound that holds for skewed values."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import stdtr

from reportlib.errors import UndefinedError
from reportlib.metrics.codes import blocks
from reportlib.metrics.delong import student_quantile
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import (
    Column,
    Floats,
    WeightKind,
    as_numbers,
    check_lengths,
    check_level,
)
from reportlib.metrics.ordering import weighted_sum

_ROUNDING = 1e-14


@dataclass(frozen=True, slots=True)
class Moments:
    """A mean, with the sums of squared and cubed deviations of the `n` rows that it is worth."""

    n: float
    mean: float
    squares: float
    cubes: float = 0.0

    @property
    def standard_error(self) -> float:
        """The standard error of the mean. It is 0 for a single row."""
        return sqrt(self.squares / (self.n * (self.n - 1))) if self.n > 1 else 0.0

    @property
    def p_value(self) -> float:
        """Student's one-sided p-value against a true mean of 0 or less."""
        if self.standard_error < _ROUNDING:
            return float(self.mean < _ROUNDING)
        return float(stdtr(self.n - 1, -self.mean / self.standard_error))

    def with_row(self, value: float) -> "Moments":
        """The moments after one more row.

        Examples
        --------
        >>> Moments(n=3, mean=0, squares=0).with_row(4)
        Moments(n=4, mean=1.0, squares=12.0, cubes=24.0)
        """
        n, step = self.n, (value - self.mean) / (self.n + 1)
        squares = self.squares + n * (n + 1) * step**2
        cubes = self.cubes + n * (n * n - 1) * step**3 - 3 * step * self.squares
        return Moments(n + 1, self.mean + step, squares, cubes)

    def upper(self, level: float) -> float:
        """A bound that the true mean exceeds with the chance `level`, widened for a right skew."""
        t = student_quantile(level, self.n - 1)
        skew = max(self.cubes, 0) / self.squares**1.5 if self.squares > _ROUNDING else 0
        return self.mean + (t + skew * (t * t - 1) / 3) * self.standard_error


def moments(values: Floats, design: Design) -> Moments:
    """The moments of `values`, allowing for weights and repeated customers. Some must weigh."""
    n, mean = design.size(values.size), mean_of(values, design)
    terms = deviations = values - mean
    if design.weights is not None:
        terms = deviations * design.weights
    scale = n / (values.size if design.weights is None else float(design.weights.sum()))
    if design.is_simple:
        squares = weighted_sum(terms, deviations)
    else:
        squares = design.sum_of_squares(terms) * scale**2
    return Moments(
        n, mean, squares, float(np.einsum("i,i,i", terms, deviations, deviations)) * scale
    )


def mean_of(values: Floats, design: Design) -> float:
    """The weighted mean."""
    if design.weights is None:
        return float(values.mean())
    return weighted_sum(design.weights, values) / float(design.weights.sum())


@shows("n", "realised", "estimated", "gap", "statistic", "p_value")
@dataclass(frozen=True, slots=True)
class TTest:
    """The two means, their `gap`, and the `variance` of realised less estimated.

    `n` is the number of independent rows that the sample is worth.
    """

    n: float
    realised: float
    estimated: float
    gap: float
    variance: float
    statistic: float
    p_value: float

    def interval(self, ci_level: float = 95.0) -> tuple[float, float]:
        """Student's two-sided interval of the gap."""
        margin = student_quantile(check_level(ci_level), self.n - 1) * sqrt(self.variance / self.n)
        return self.gap - margin, self.gap + margin


def t_test(
    realised: Column,
    estimated: Column,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> TTest:
    """Test whether estimates of LGD or CCF are too low. A small p-value means that they are.

    With ``d = realised − estimated``, ``T = √n · mean(d) / √var(d)``, and the p-value is the upper
    tail of Student's t with n − 1 degrees of freedom (ECB, Instructions for reporting the
    validation results of internal models, 2019, sections 2.6.2.1 and 2.9.3.1). Values are taken
    as they are, also outside 0 to 1.

    Parameters
    ----------
    sample_weight, weight_kind, cluster
        As for `delong`. Pass exposures as sampling weights. The ECB's test has none of these.

    Raises
    ------
    UndefinedError
        With under two rows, or if `d` does not vary.

    Examples
    --------
    >>> t_test([0.2, 0.9, 0.5, 1.1], [0.3, 0.4, 0.4, 0.6])
    TTest(n=4, realised=0.675, estimated=0.425, gap=0.25, statistic=1.667, p_value=0.09709)
    """
    design = as_design(sample_weight, weight_kind, cluster)
    y, estimates = as_numbers(realised, "realised"), as_numbers(estimated, "estimated")
    check_lengths(
        realised=y, estimated=estimates, sample_weight=design.weights, cluster=design.clusters
    )
    if design.size(y.size) < 1 + _ROUNDING:
        raise UndefinedError("The t-test needs two rows or more.")
    means = mean_of(y, design), mean_of(estimates, design)
    if design.weights is None and design.clusters is None:  # with no array as long as the rows
        gap = means[0] - means[1]
        deviations = (y[rows] - estimates[rows] - gap for rows in blocks(y.size))
        found = Moments(float(y.size), gap, sum(weighted_sum(part, part) for part in deviations))
    else:
        found = moments(y - estimates, design)
    if found.standard_error < _ROUNDING:
        raise UndefinedError("Realised less estimated does not vary, so it has no t-test.")
    variance, statistic = found.squares / (found.n - 1), found.mean / found.standard_error
    return TTest(found.n, *means, found.mean, variance, statistic, found.p_value)


def winsorised(realised: Floats, margin: float) -> Floats:
    """The values, of which those more than `margin` outside 0 to 1 are moved to that bound.

    Examples
    --------
    >>> winsorised(np.array([-8491, -0.2, 1.3, 104]), margin=1).tolist()
    [-1.0, -0.2, 1.3, 2.0]
    """
    return np.clip(realised, -margin, 1 + margin)
