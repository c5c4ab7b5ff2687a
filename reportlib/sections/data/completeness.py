"""Rows that lack a score, an outcome or a date, and outcomes that are not all in."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import bdtr, bdtrc

from reportlib.checks import Gap, Rule, judge
from reportlib.data import roles
from reportlib.data.book import UNDATED, has_matured
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding
from reportlib.formats import counted, listed, show
from reportlib.results import Finding, Measure, Section
from reportlib.sections.common import named, section

UNFINISHED_RATIO = 0.6


@dataclass(frozen=True)
class RowCounts:
    """A sample's rows by what became of them. `unscored_known` have an outcome and no score."""

    sample: Sample
    unscored: int
    unscored_known: int
    unscored_events: int
    no_outcome: int
    unmatched: int
    tested: int
    events: int
    weight: float | None
    event_rate: float | None


def count_rows(sample: Sample) -> RowCounts:
    """What became of the rows of one sample."""
    tested, rate = sample.tested, None
    if tested.has_weight:
        rate = float(np.average(tested.y, weights=tested.weight))
    matched = sample[roles.MATCHED] if roles.MATCHED in sample else pl.Series([True])
    return RowCounts(
        sample,
        unscored=sample.n - sample.scored.n,
        unscored_known=sample[roles.TARGET].count() - tested.n,
        unscored_events=sample.events - tested.events,
        no_outcome=sample.scored.n - tested.n if sample.mature else 0,
        unmatched=int((~matched).sum()),
        tested=tested.n,
        events=tested.events,
        weight=None if sample.weight is None else float(sample.weight.sum()),
        event_rate=rate,
    )


def completeness(portfolio: Portfolio, counts: list[RowCounts], read: int) -> Section:
    """A finding for each kind of gap in the data, or one that there is none."""
    found = section(
        "data",
        _unscored(portfolio, counts),
        _without_outcome(portfolio, counts),
        _undated(portfolio, read),
        _unfinished(portfolio, counts),
        _overdue(portfolio),
    )
    text = f"Of {counted(read, 'row')} read, none in use lacks a score or an outcome that is due."
    return found if found.findings else section("data", Finding("Completeness", "green", text))


def _deciding(portfolio: Portfolio, counts: list[RowCounts]) -> list[RowCounts]:
    return [each for each in counts if each.sample in portfolio.deciding]


def _unscored(portfolio: Portfolio, counts: list[RowCounts]) -> list | None:
    if not (total := sum(each.unscored for each in counts)):
        return None
    deciding, gaps = _deciding(portfolio, counts), []
    for each in deciding:
        gaps.append(("share of rows", Gap(each.unscored / each.sample.n)))
        if missed := each.unscored_events:
            events = missed + each.events
            share = each.unscored_known / (each.unscored_known + each.tested)
            gaps.append(("share of events", Gap(missed / events, bdtrc(missed - 1, events, share))))
    shares = [f"{show(x.unscored / x.sample.n, 'percent')} of {named(x.sample)}" for x in deciding]
    lead = f"{counted(total, 'row')} without a score could not be tested: {listed(shares)}."
    missed = sum(each.unscored_events for each in counts)
    if known := sum(each.unscored_known for each in counts):
        rate = sum(each.events for each in counts) / sum(each.tested for each in counts)
        lead += (
            f" Those with an outcome hold {counted(missed, 'event')}, an event rate of "
            f"{show(missed / known, 'percent')} against {show(rate, 'percent')} among scored rows."
        )
    share = total / sum(each.sample.n for each in counts)
    found, policy = Measure("unscored_share", share, n=total, events=missed), portfolio.policy
    checks = [judge(found, gap, Rule(policy.excluded_share, noun), policy) for noun, gap in gaps]
    worst = min(checks, key=lambda check: check.concern)
    return [worst, finding("Rows without a score", [worst], lead)]


def _without_outcome(portfolio: Portfolio, counts: list[RowCounts]) -> list | None:
    if not (total := sum(each.no_outcome for each in counts)):
        return None
    deciding = _deciding(portfolio, counts)
    share, where = max((each.no_outcome / each.sample.n, named(each.sample)) for each in deciding)
    lead = f"In mature periods, {counted(total, 'row')} without an outcome could not be tested"
    lead += f", among them {show(share, 'percent')} of {where}." if share else "."
    found = Measure("without_outcome_share", share, n=total)
    return _left_out(portfolio, "Rows without an outcome", found, lead)


def _undated(portfolio: Portfolio, read: int) -> list | None:
    if not (total := portfolio.excluded.get(UNDATED)):
        return None
    lead = (
        f"{counted(total, 'row')} without a date, {show(total / read, 'percent')} of those read, "
        "could not be placed in any period."
    )
    found = Measure("undated_share", total / read, n=total)
    return _left_out(portfolio, "Rows without a date", found, lead)


def _left_out(portfolio: Portfolio, title: str, share: Measure, lead: str) -> list:
    rule = Rule(portfolio.policy.excluded_share, "share", cap="amber")
    check = judge(share, Gap(share.value or 0), rule, portfolio.policy)
    return [check, finding(title, [check], lead)]


def _unfinished(portfolio: Portfolio, counts: list[RowCounts]) -> list | None:
    """With no outcome window, open cases coded 0 show as a collapse of the latest event rate."""
    reference = counts[0]
    latest = next((each for each in counts if each.sample is portfolio.judged), None)
    if portfolio.model.outcome_months or not (latest and latest.tested and reference.events):
        return None
    usual, rate = reference.events / reference.tested, latest.events / latest.tested
    expected = usual
    if portfolio.model.is_probability:  # a book that has become safer explains a fall
        then, now = (each.sample.tested.score.mean() for each in (reference, latest))
        expected *= min(now / then, 1) if then else 1
    # The chance of so few events, were the rate as low as UNFINISHED_RATIO allows.
    p_value = bdtr(latest.events, latest.tested, expected * UNFINISHED_RATIO)
    if p_value >= portfolio.policy.p_value.amber:
        return None
    text = (
        f"The latest outcomes look unfinished: the event rate is {show(rate, 'percent')} in "
        f"{latest.sample.label} against {show(usual, 'percent')} in the reference. If open cases "
        "are recorded as good, set the outcome window (outcome_months) and run again."
    )
    found = Measure(
        "unfinished_outcomes", rate / usual, latest.sample.label, p_value=p_value, status="amber"
    )
    return [found, Finding("Unfinished outcomes", "amber", text, key=found.key)]


def _overdue(portfolio: Portfolio) -> list | None:
    """If outcomes stop arriving, an ever older period would be judged, and could stay green."""
    model, judged = portfolio.model, portfolio.judged
    if not (model.outcome_months and judged):
        return None
    later = portfolio.periods[portfolio.periods.index(judged) + 1 :]
    due = [sample.label for sample in later if sample.period and has_matured(sample.period, model)]
    if not due:
        return None
    text = (
        f"The outcomes of {listed(due)} were due by {model.outcomes_as_of}, but the data has none. "
        f"So the model is judged on {judged.label}, which is older than it should be."
    )
    found = Measure("overdue_periods", len(due), status="amber")
    return [found, Finding("Overdue outcomes", "amber", text, key=found.key)]
