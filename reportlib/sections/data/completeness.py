"""Rows that lack a score, an outcome or a date."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import bdtrc

from reportlib.checks import Gap, Rule, judge
from reportlib.data import roles
from reportlib.data.book import UNDATED
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding, status_of
from reportlib.formats import counted, listed, show
from reportlib.results import Finding, Measure, Section
from reportlib.sections.calibration.groups import basis_of, whole
from reportlib.sections.common import named, section
from reportlib.sections.data.arrival import arrival


@dataclass(frozen=True)
class RowCounts:
    """A sample's rows by what became of them. `unscored_known` have an outcome and no score.

    The `declined` are in no other count: they have no outcome, and may have had no score.
    """

    sample: Sample
    rows: int
    unscored: int
    unscored_known: int
    unscored_events: int
    no_outcome: int
    unresolved: int
    unmatched: int
    tested: int
    events: int
    weight: float | None
    event_rate: float | None
    declined: int


def count_rows(sample: Sample) -> RowCounts:
    """What became of the rows of one sample."""
    tested, rate = sample.tested, None
    if tested.has_weight and sample.has_events:
        rate = float(np.average(tested.y, weights=tested.weight))
    booked = sample.booked
    matched = booked[roles.MATCHED] if roles.MATCHED in sample else pl.Series([True])
    return RowCounts(
        sample,
        rows=booked.n,
        unscored=booked.n - booked.scored.n,
        unscored_known=sample[roles.TARGET].count() - tested.n,
        unscored_events=sample.events - tested.events,
        no_outcome=booked.scored.n - tested.n - sample.unresolved.n if sample.mature else 0,
        unresolved=sample.unresolved.n,
        unmatched=int((~matched).sum()),
        tested=tested.n,
        events=tested.events,
        weight=None if sample.weight is None else float(sample.weight.sum()),
        event_rate=rate,
        declined=sample.n - booked.n,
    )


def completeness(portfolio: Portfolio, counts: list[RowCounts], read: int) -> Section:
    """A finding for each kind of gap in the data, or one that there is none."""
    records = [_in_records(each) for each in counts]
    found = section(
        "data",
        _unscored(portfolio, records),
        _without_outcome(portfolio, records),
        _undated(portfolio, read),
        arrival(portfolio),
    )
    text = f"Of {counted(read, 'row')} read, none in use lacks a score or an outcome that is due."
    text += " Declined rows need neither." * bool(portfolio.model.decision)
    is_complete = not any(each.status for each in found.findings)
    return section("data", Finding("Completeness", "green", text) if is_complete else None, found)


def _in_records(each: RowCounts) -> RowCounts:
    """The same counts, in which a row is as many as its frequency weight says."""
    sample = each.sample.booked
    if not sample.has_frequencies:
        return each
    known, scored, tested = sample.having(roles.TARGET), sample.scored, sample.tested
    events = tested.with_event.records if sample.has_events else 0
    closed = scored.records - sample.unresolved.records
    return replace(
        each,
        rows=round(sample.records),
        unscored=round(sample.records - scored.records),
        unscored_known=round(known.records - tested.records),
        unscored_events=round(sample.with_event.records - events) if sample.has_events else 0,
        no_outcome=round(closed - tested.records) if sample.mature else 0,
        tested=round(tested.records),
        events=round(events),
    )


def _deciding(portfolio: Portfolio, counts: list[RowCounts]) -> list[RowCounts]:
    return [each for each in counts if each.rows and each.sample in portfolio.deciding]


def _unscored(portfolio: Portfolio, counts: list[RowCounts]) -> list | None:
    if not (total := sum(each.unscored for each in counts)):
        return None
    deciding, gaps = _deciding(portfolio, counts), []
    for each in deciding:
        gaps.append(("share of rows", Gap(each.unscored / each.rows)))
        if missed := each.unscored_events:
            events = missed + each.events
            share = each.unscored_known / (each.unscored_known + each.tested)
            gaps.append(("share of events", Gap(missed / events, bdtrc(missed - 1, events, share))))
    most = sorted(deciding, key=lambda each: -each.unscored / each.rows)[:3]
    shares = [f"{show(x.unscored / x.rows, 'percent')} of {named(x.sample)}" for x in most]
    lead = f"{counted(total, 'row')} without a score could not be tested: {listed(shares)}."
    missed = sum(each.unscored_events for each in counts)
    known = sum(each.unscored_known for each in counts)
    if known >= portfolio.policy.min_cell and portfolio.model.traits.has_events:
        rate = sum(each.events for each in counts) / sum(each.tested for each in counts)
        lead += (
            f" Those with an outcome hold {counted(missed, 'event')}, an event rate of "
            f"{show(missed / known, 'percent')} against {show(rate, 'percent')} among scored rows."
        )
    share = total / sum(each.rows for each in counts)
    policy = portfolio.policy
    shown = None if 0 < known < policy.min_cell or not portfolio.model.traits.has_events else missed
    found = Measure("unscored_share", share, n=total, events=shown)
    checks = [judge(found, gap, Rule(policy.excluded_share, noun), policy) for noun, gap in gaps]
    # A share of rows is counted and stands alone. A share of events is one test of several.
    if not checks:
        return [found]
    status = status_of(checks)
    worst = min(checks, key=lambda check: (check.status != status, check.concern))
    return [worst, finding("Rows without a score", [worst], lead)]


def _without_outcome(portfolio: Portfolio, counts: list[RowCounts]) -> list | None:
    if not (total := sum(each.no_outcome for each in counts)):
        return None
    deciding = _deciding(portfolio, counts)
    shares = [(each.no_outcome / each.rows, named(each.sample)) for each in deciding]
    share, where = max(shares, default=(0, ""))
    lead = f"In mature periods, {counted(total, 'row')} without an outcome could not be tested"
    lead += f", among them {show(share, 'percent')} of {where}." if share else "."
    found = Measure("without_outcome_share", share, n=total)
    check, verdict = judge_left_out(portfolio, "Rows without an outcome", found, lead)
    if not check.is_raised and _could_hide_a_gap(portfolio):
        text = f"{lead} If those of the window were events, a red gap could not be ruled out."
        verdict = replace(verdict, status="not_assessable", text=text, required=True)
    return [check, verdict]


def _could_hide_a_gap(portfolio: Portfolio) -> bool:
    """Whether the window's calibration is green only as long as its empty outcomes are good."""
    window, policy = portfolio.window, portfolio.policy
    if not (window and portfolio.model.traits.has_events and window.tested.events):
        return False
    if not (window.tested.has_weight and portfolio.reference.tested.has_weight):
        return False
    tested = window.tested
    upper = whole(tested, basis_of(portfolio)).ratio_bounds(policy.p_value.amber)[1]
    empty = window.booked.scored.records - tested.records
    at_worst = upper * (1 + empty / max(tested.with_event.records, 1))
    return upper < 1 + policy.calibration_gap.red <= at_worst


def _undated(portfolio: Portfolio, read: int) -> list | None:
    if not (total := portfolio.excluded.get(UNDATED)):
        return None
    lead = (
        f"{counted(total, 'row')} without a date, {show(total / read, 'percent')} of those read, "
        "could not be placed in any period."
    )
    found = Measure("undated_share", total / read, n=total)
    return judge_left_out(portfolio, "Rows without a date", found, lead)


def judge_left_out(portfolio: Portfolio, title: str, share: Measure, lead: str) -> list:
    """The check and the finding on a share of rows that cannot be used."""
    rule = Rule(portfolio.policy.excluded_share, "share", cap="amber")
    check = judge(share, Gap(share.value or 0), rule, portfolio.policy)
    return [check, finding(title, [check], lead)]
