"""Do the dates of events run up to the cut-off? If they stop short, open rows count as good."""

import numpy as np
import polars as pl
from scipy.special import gammaincc

from reportlib.cache import cached
from reportlib.checks import Gap, Rule, judge
from reportlib.config import Limit
from reportlib.data import roles
from reportlib.data.follow_up import follow_up_of, followed
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.findings import finding
from reportlib.formats import counted, show
from reportlib.metrics.survival import aalen_johansen, without_exits
from reportlib.results import Measure

_COLLAPSE = Limit(amber=0.8, red=0.8)  # a good year seldom takes away so many events
_FAULT = "Load the newer dates, or set outcomes_as_of to the day up to which they are complete."


def missing_dates(portfolio: Portfolio) -> list | None:
    """A finding if the last months before the cut-off have hardly any event."""
    model, policy = portfolio.model, portfolio.policy
    if not (model.event_date and (reference := followed(portfolio.reference)).has_weight):
        return None
    samples = [followed(sample) for sample in portfolio.periods if sample.n]
    young = [s for s in samples if (s[roles.AGE] < model.follow_up_months).any()]
    if not young:
        return None
    months = max(policy.stale_months, 1)
    events, expected = _latest_events(reference, pooled(young), months, model.follow_up_months)
    if expected < policy.min_events:
        return None
    gap = Gap(1 - events / expected, float(gammaincc(events + 1, expected)))
    found = Measure("missing_event_dates", gap.size, p_value=gap.p_value)
    check = judge(found, gap, Rule(_COLLAPSE, "shortfall", fault=_FAULT, cap="amber"), policy)
    lead = (
        f"The last {counted(months, 'month')} before {model.outcomes_as_of} have "
        f"{show(events / expected, 'percent')} of the reference's events at the same ages."
    )
    verdict = finding("Dates of events stop short", [check], lead)
    return [check, verdict] if verdict.status == "amber" else None


@cached
def _latest_events(
    reference: Sample, young: Sample, months: int, window: int
) -> tuple[float, float]:
    """The independent events of the last `months`, and those that the reference's hazards give."""
    young = young.where(pl.col(roles.AGE) < window)
    if not young.has_weight:
        return 0, 0
    weights = reference.design.row_weights(reference.n)
    rate = aalen_johansen(without_exits(follow_up_of(reference)), weights, window).rate
    hazard = -np.log(np.maximum(1 - rate, 1e-6))  # cumulative
    rows, weights = follow_up_of(young), young.design.row_weights(young.n)
    start = np.minimum(np.maximum(rows.age - months, 0), rows.months)
    effective_n = young.design.effective_size(np.full(young.n, True))
    events, expected = rows.events & (rows.months > start), hazard[rows.months] - hazard[start]
    observed, predicted = np.average([events, expected], axis=1, weights=weights)
    return effective_n * observed, effective_n * predicted
