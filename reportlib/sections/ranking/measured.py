"""What the chapters on ranking, segments, challengers and stability measure in the same way."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportlib.cache import cached
from reportlib.config import Limit
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, customer_codes
from reportlib.errors import UndefinedError
from reportlib.formats import Status, counted, show, show_limit, show_p
from reportlib.metrics.comparison import AucGap, correlations
from reportlib.metrics.delong import AucEstimate, Spread, delong
from reportlib.metrics.inputs import Floats, Integers, WeightKind
from reportlib.metrics.ranking import auc
from reportlib.policy import doubt, judge
from reportlib.results import Measure
from reportlib.sections.common import measure, place

NOT_MATURE = "The outcomes of this period are not mature yet."


@dataclass(frozen=True, slots=True)
class Ranked:
    """How a score ranks in one sample. `shortage` says why it cannot be tested, if it cannot."""

    sample: Sample
    auc: float | None
    estimate: AucEstimate | None
    interval: tuple[float, float] | None
    shortage: str

    @property
    def gini(self) -> float | None:
        """The Gini, if it is defined."""
        return None if self.auc is None else 2 * self.auc - 1

    @property
    def gini_interval(self) -> tuple[float, float] | None:
        """The Gini's interval, if there are enough events for one."""
        return self.interval and (2 * self.interval[0] - 1, 2 * self.interval[1] - 1)

    @property
    def spread(self) -> Spread | None:
        """The AUC's sampling variance, if it has one."""
        return self.estimate.spread if self.estimate else None

    def gini_measure(self, metric: str = "gini", **fields: Any) -> Measure:
        """The Gini as a figure of the report."""
        return self.measure(metric, self.gini, self.gini_interval, **fields)

    def measure(
        self,
        metric: str,
        value: float | None,
        interval: tuple[float, float] | None = None,
        **fields: Any,
    ) -> Measure:
        """A figure of this sample, which is not assessable if the sample is too small."""
        lower, upper = interval or (None, None)
        if self.shortage:
            fields |= {"status": "not_assessable", "reason": self.shortage}
        return measure(metric, value, self.sample, lower=lower, upper=upper, **fields)


@dataclass(frozen=True, slots=True)
class Change:
    """A Gini against the reference's. `fall` is a share of the reference's; a rise is negative."""

    status: Status
    reason: str = ""
    test: AucGap | None = None
    fall: float | None = None

    @property
    def p_value(self) -> float | None:
        """Small if the Gini has fallen."""
        return self.test.p_lower if self.test else None


def ranked(portfolio: Portfolio, sample: Sample, column: str = roles.SCORE) -> Ranked:
    """How the score in `column` ranks the rows of `sample` that have it and an outcome."""
    if not sample.mature:
        return Ranked(sample.scored, None, None, None, NOT_MATURE)
    tested = sample.tested.having(column)
    if column not in sample.rows or (sample.n and not tested.n):
        kind = "a grade" if column == roles.GRADE else "this score"
        reason = f"In {place(sample)} no row has both an outcome and {kind}."
        return Ranked(tested, None, None, None, reason)
    area, estimate, undefined = _estimate(tested, column, portfolio.model.weight_kind)
    shortage = _shortage(portfolio, tested, estimate) or undefined
    interval = estimate.interval(ci_level(portfolio)) if estimate and not shortage else None
    return Ranked(tested, area, estimate, interval, shortage)


def correlation_of(
    portfolio: Portfolio, results: list[Ranked], column: str = roles.SCORE
) -> Floats:
    """The correlations of these AUCs, which come from the customers that their samples share."""
    if not portfolio.model.id or len(results) < 2:
        return np.eye(len(results))
    return _correlations([result.sample for result in results], column, portfolio.model.weight_kind)


def change(
    portfolio: Portfolio,
    reference: Ranked,
    current: Ranked,
    correlation: float | None = None,
    **level: Any,
) -> Change:
    """Judge a Gini against the reference's. `level` is passed on to `policy.judge`."""
    if current.shortage or not current.estimate:
        return Change("not_assessable", current.shortage)
    if reference.shortage or not reference.estimate:
        return Change("not_assessable", reference.shortage)
    before, now = reference.estimate, current.estimate
    if before.gini <= 0:
        reason = "The reference's Gini is not above zero, so a fall from it has no meaning."
        return Change("not_assessable", reason)
    if correlation is None:
        correlation = correlation_of(portfolio, [reference, current])[0, 1]
    errors = np.array([before.spread.standard_error, now.spread.standard_error])
    matrix = np.outer(errors, errors) * np.array([[1, correlation], [correlation, 1]])
    fall = 1 - now.gini / before.gini
    try:
        test = AucGap.between(before.auc, now.auc, matrix)
    except UndefinedError as error:
        return Change("not_assessable", str(error), fall=fall)
    policy = portfolio.policy
    status = judge(fall, policy.gini_drop, test.p_lower, policy, **level)
    return Change(status, doubt(status, fall, policy.gini_drop), test, fall)


def verdict(
    status: Status, gap: float, limit: Limit, p_value: float, *, tests: int = 1, what: str = "fall"
) -> str:
    """A sentence that says how a gap and its evidence led to a light."""
    amber, red = show_limit(limit.amber), show_limit(limit.red)
    evidence = show_p(p_value) + (f", among {tests} tests" if tests > 1 else "")
    past = f"The {what} is past the " + (
        f"red limit of {red}" if gap >= limit.red else f"amber limit of {amber}"
    )
    if status == "amber" and gap >= limit.red:
        return f"{past}, but the evidence ({evidence}) is only strong enough for amber."
    if status in ("amber", "red"):
        return f"{past} and is unlikely to be chance ({evidence})."
    if gap >= limit.amber:
        return f"{past}, but chance cannot be ruled out ({evidence})."
    return f"The {what} is within the limit of {amber}." if gap > 0 else ""


def ci_level(portfolio: Portfolio) -> float:
    """The level of the report's intervals, in percent."""
    return 100 * portfolio.model.confidence


def _shortage(portfolio: Portfolio, tested: Sample, estimate: AucEstimate | None) -> str:
    """Too few events or non-events, counted by what they are worth as independent rows."""
    least, spread = portfolio.policy.min_events, estimate.spread if estimate else None
    are_counts = tested.weight is not None and portfolio.model.weight_kind == "frequency"
    for noun, rows, worth in (
        ("event", tested.events, spread.events if spread else None),
        ("non-event", tested.n - tested.events, spread.non_events if spread else None),
    ):
        count = round(worth) if worth and are_counts else rows
        found = f"In {place(tested)} there {'is' if count == 1 else 'are'} {counted(count, noun)}"
        if count < least:
            return f"{found}, and the policy asks for {least}."
        if worth and round(worth) < least:
            return (
                f"{found}, but with their weights or repeated customers they are worth only "
                f"{show(worth, 'count')}, and the policy asks for {least}."
            )
    return ""


def _delong(
    sample: Sample, column: str, weight_kind: WeightKind, customers: Integers | None
) -> AucEstimate:
    risk = sample.risk_of(column)
    return delong(sample.y, risk, sample.weight, weight_kind=weight_kind, cluster=customers)


@cached
def _estimate(
    tested: Sample, column: str, weight_kind: WeightKind
) -> tuple[float | None, AucEstimate | None, str]:
    """The AUC, the same with its variance, and why either is undefined."""
    area = None
    try:
        area = auc(tested.y, tested.risk_of(column), tested.weight)
        estimate = _delong(tested, column, weight_kind, tested.design.clusters)
    except UndefinedError as error:
        return area, None, str(error)
    aggregate = replace(estimate.spread, customers=None, influence=None)
    return area, replace(estimate, auc=area, spread=aggregate), ""


@cached
def _correlations(samples: list[Sample], column: str, weight_kind: WeightKind) -> Floats:
    spreads: list[Spread | None] = [None] * len(samples)
    for index, customers in enumerate(customer_codes(samples) or []):
        with suppress(UndefinedError):
            spreads[index] = _delong(samples[index], column, weight_kind, customers).spread
    return correlations(spreads)
