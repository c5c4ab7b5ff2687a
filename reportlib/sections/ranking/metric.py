"""What a metric is, and how any one is measured on a sample and held against the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

import numpy as np
from scipy.special import ndtr

from reportlib.checks import Gap, Rule, Undefined
from reportlib.config import Limit
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import Format, show
from reportlib.metrics.estimate import Estimate, Formula, jackknife
from reportlib.metrics.inputs import Floats
from reportlib.results import Measure, Note
from reportlib.sections.common import lacks_events, measure, named

NOT_MATURE = "The outcomes of this period are not mature yet."


@dataclass(frozen=True)
class Metric:
    """A statistic of a score against its outcomes, for which higher is better.

    Attributes
    ----------
    name, label, topic
        What results.csv, a sentence and a finding's title call it.
    estimate
        Its value on the score in one column of a tested sample. It may raise `UndefinedError`.
    limit
        On its fall, as a share of the reference's lead over `chance`. By default, `gini_drop`.
    chance
        Its value for a score that tells nothing.
    correlations, paired_error
        The correlation matrix of its estimates on samples that share customers, and the standard
        error of a challenger's lead on one sample. Without them, estimates count as independent.
    area
        The same statistic on the scale of an AUC, on which trends and challengers are stated.
    companions
        Other metrics that stand beside it by period, and are not judged.
    """

    name: str
    label: str
    estimate: Callable[[Sample, str], Estimate]
    limit: Limit | None = None
    topic: str = ""
    format: Format = "number"
    chance: float = 0.0
    correlations: Callable[[list[Sample], str], Floats] | None = None
    paired_error: Callable[[Sample, str], float] | None = None
    area: "Metric | None" = None
    companions: tuple["Metric", ...] = ()
    methods: tuple[Note, ...] = ()

    @property
    def title(self) -> str:
        """What a finding on it is about."""
        return self.topic or self.label

    def rule(self, portfolio: Portfolio, **options: Any) -> Rule:
        """How its fall is judged."""
        return replace(Rule(self.limit or portfolio.policy.gini_drop, "fall"), **options)


def jackknifed(formula: Formula) -> Callable[[Sample, str], Estimate]:
    """A metric's `estimate` from a plain formula of outcomes, risks and weights."""
    return lambda rows, column: jackknife(formula, rows.y, rows.risk_of(column), rows.design)


@dataclass(frozen=True, slots=True)
class Measured:
    """A metric on one sample. `problem` says why it cannot be tested, if it cannot."""

    metric: Metric
    sample: Sample
    estimate: Estimate | None = None
    interval: tuple[float, float] | None = None
    problem: str = ""

    @property
    def value(self) -> float | None:
        """Its value, if it is defined."""
        return self.estimate.value if self.estimate else None

    @property
    def shown(self) -> str:
        """Its value in a sentence."""
        return show(self.value, self.metric.format)

    def measure(self, name: str = "", **fields: Any) -> Measure:
        """It as a figure of the report, which is not assessable if there is a `problem`."""
        found = measure(name or self.metric.name, self.value, self.sample, self.interval, **fields)
        if self.problem:
            return replace(found, status="not_assessable", reason=self.problem)
        return found


def measured(
    portfolio: Portfolio, metric: Metric, sample: Sample, column: str = roles.SCORE
) -> Measured:
    """`metric` for the score in `column`, on the rows of `sample` that have it and an outcome."""
    if not sample.mature:
        return Measured(metric, sample.scored, problem=NOT_MATURE)
    tested = sample.tested.having(column)
    if column not in sample or (sample.n and not tested.n):
        kind = "a grade" if column == roles.GRADE else "this score"
        problem = f"In {named(sample)} no row has both an outcome and {kind}."
        return Measured(metric, tested, problem=problem)
    problem = lacks_events(portfolio, tested)
    try:
        estimate = metric.estimate(tested, column)
    except UndefinedError as error:
        return Measured(metric, tested, problem=problem or str(error))
    if problem or not estimate.interval:
        return Measured(metric, tested, estimate, problem=problem)
    return Measured(metric, tested, estimate, estimate.interval(100 * portfolio.model.confidence))


def correlations(results: Sequence[Measured], column: str = roles.SCORE) -> Floats:
    """The correlation matrix of these estimates, which comes from the customers that they share."""
    samples = [result.sample for result in results]
    if len(samples) < 2 or roles.ID not in samples[-1] or not results[0].metric.correlations:
        return np.eye(len(samples))
    return results[0].metric.correlations(samples, column)


def fall(before: Measured, now: Measured, correlation: float | None = None) -> Gap | Undefined:
    """How far `now` lies under `before`, as a share of its lead over chance. A rise is negative."""
    metric, old, new = now.metric, before.estimate, now.estimate
    if now.problem or before.problem or not (old and new):
        return Undefined(now.problem or before.problem)
    if old.value <= metric.chance:
        return Undefined(
            f"The reference's {metric.label} is no better than chance, so a fall has no meaning."
        )
    if old.standard_error is None or new.standard_error is None:
        return Undefined(f"The {metric.label} has no standard error on so few customers.")
    if correlation is None:
        correlation = float(correlations([before, now])[0, 1])
    a, b, drop = old.standard_error, new.standard_error, old.value - new.value
    error = sqrt(max(a * a + b * b - 2 * correlation * a * b, 0))
    return normal_gap(drop, error, old.value - metric.chance)


def normal_gap(difference: float, error: float, base: float) -> Gap | Undefined:
    """A `difference` with its standard `error`, as a share of `base`, tested on one side."""
    if error > 1e-12:
        return Gap(difference / base, float(ndtr(-difference / error)))
    if abs(difference) > 1e-12:
        return Undefined("The score is constant, or parts the outcomes fully: it has no variance.")
    return Gap(0.0, 0.5)


def p_value_of(gap: Gap | Undefined) -> float | None:
    """The p-value of a gap, if it could be tested."""
    return gap.p_value if isinstance(gap, Gap) else None
