"""What a metric is, and how any one is measured on a sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportlib.checks import Rule
from reportlib.config import Limit
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import defaulters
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
    needs_events
        Whether it is offered by name for a yes/no outcome, or for an amount.
    ungraded
        If it rests on the model's grades, the form on which challengers are compared.
    reported_p_value
        A supervisor's own p-value, which results.csv gives by period in place of that of the fall.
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
    needs_events: bool = True
    ungraded: "Metric | None" = None
    reported_p_value: Callable[[Portfolio, Sample], float | None] | None = None

    @property
    def title(self) -> str:
        """What a finding on it is about."""
        return self.topic or self.label

    @property
    def lead(self) -> str:
        """What a fall is a share of."""
        return f"{self.label}'s lead over chance" if self.chance else self.label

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

    @property
    def events(self) -> float:
        """The customers with an event that it rests on."""
        return defaulters(self.sample)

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


def is_reversed(portfolio: Portfolio, result: Measured, tests: int = 1) -> bool:
    """Whether a metric is shown to be worse than chance, as one of so many `tests`."""
    estimate, level = result.estimate, portfolio.policy.finding_p_value.amber / tests
    if not (result.interval and estimate and estimate.interval):
        return False
    return estimate.interval(100 - 200 * level)[1] < result.metric.chance
