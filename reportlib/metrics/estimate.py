"""A statistic with its uncertainty, and the jackknife, which finds that for any formula."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from reportlib.errors import UndefinedError
from reportlib.metrics.delong import student_quantile
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats, check_level

JACKKNIFE_GROUPS = 50

Formula = Callable[[Any, Floats, Floats | None], float]
"""A statistic of outcomes, scores and weights. The weights may be None."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with, if known, its standard error and its `interval` at a level in percent."""

    value: float
    standard_error: float | None = None
    interval: Callable[[float], tuple[float, float]] | None = None


def jackknife(formula: Formula, y: Any, score: Floats, design: Design) -> Estimate:
    """The value of a smooth `formula`, with the variance from leaving out groups of customers.

    Examples
    --------
    >>> mean = lambda y, score, weight: np.average(score, weights=weight)
    >>> round(jackknife(mean, np.zeros(4), np.array([1.0, 2, 3, 4]), Design()).standard_error, 4)
    0.6455
    """
    value = formula(y, score, design.weights)
    units = np.arange(len(y)) if design.clusters is None else design.clusters
    count = min(JACKKNIFE_GROUPS, int(units.max()) + 1)
    if count < 2:
        return Estimate(value)
    rng = np.random.default_rng(0)
    replicates: Iterable[tuple[Any, Floats, Floats | None]]
    if design.frequencies is not None and design.clusters is None:  # deal the records one by one
        dealt = rng.multinomial(design.frequencies.astype(np.int64), np.full(count, 1 / count))
        replicates = ((y, score, design.frequencies - left_out) for left_out in dealt.T)
    else:
        groups = rng.permutation(int(units.max()) + 1)[units] % count
        kept = (groups != group for group in range(count))
        replicates = ((y[rows], score[rows], design.take(rows).weights) for rows in kept)
    try:
        values = [formula(*replicate) for replicate in replicates]
    except UndefinedError:
        return Estimate(value)
    error = float(np.sqrt((count - 1) * np.var(values)))
    return Estimate(value, error, partial(_student_interval, value, error, count - 1))


def _student_interval(
    value: float, error: float, degrees: int, level: float
) -> tuple[float, float]:
    margin = student_quantile(check_level(level), degrees) * error
    return value - margin, value + margin
