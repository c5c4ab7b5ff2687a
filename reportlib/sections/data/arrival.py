"""Have all rows and outcomes arrived? Any that are stale, unfinished or lost could hide a fault."""

from math import exp, log, sqrt
from statistics import median

import numpy as np

from reportlib.checks import Check, Gap, Rule, gravest, judge
from reportlib.config import Limit
from reportlib.data.book import has_matured
from reportlib.data.outcomes import LOST_EVENTS
from reportlib.data.overlap import has_snapshots
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding
from reportlib.formats import capitalised, counted, listed, show
from reportlib.metrics.calibration.grades import binomial_test
from reportlib.periods import add_months, months_between
from reportlib.results import Finding, Measure, Section
from reportlib.sections.calibration.groups import Basis, Group, basis_of, pooled_rates, whole
from reportlib.sections.common import measure, named, positions, section
from reportlib.sections.data.dates import missing_dates

UNFINISHED, LOST = "Unfinished outcomes", "Events lost in the join"
USUAL_PERIODS = 6  # that a period's rows are compared with
TAILS = (3, 6)  # the numbers of latest periods that are also compared with all before them
ASSUMED_MONTHS = 12  # that outcomes may take, where the settings state no window
_COLLAPSE = Limit(amber=0.9, red=0.9)  # a good year can take away most events


def arrival(portfolio: Portfolio) -> Section:
    """A finding for each sign that the data is not all in."""
    checks = (
        _row_count,
        _unfinished,
        _overdue,
        _stale,
        missing_dates,
        _lost_events,
        _in_default,
        _unnamed_customers,
    )
    return section("data", [check(portfolio) for check in checks])


def _if_raised(title: str, checks: list[Check]) -> list | None:
    """The finding and the checks behind it. The worst one's `detail` is its lead."""
    if not checks:
        return None
    verdict = finding(title, checks, gravest(checks).detail)
    return [verdict, [c for c in checks if c.is_raised]] if verdict.status == "amber" else None


def _row_count(portfolio: Portfolio) -> list | None:
    """A finding if a period has far fewer rows than usual, or none: it may be partly loaded."""
    periods, policy, checks = portfolio.periods, portfolio.policy, []
    rule = Rule(policy.row_drop, "fall", fault="Check that all were loaded.", cap="amber")
    steps = np.diff(positions(periods))
    history = [*portfolio.earlier_sizes, *(sample.as_read.records for sample in periods)]
    for at, sample in enumerate(periods):
        *sizes, size = history[: len(portfolio.earlier_sizes) + at + 1][-USUAL_PERIODS - 1 :]
        if sample not in portfolio.deciding or not (sizes and all(sizes)):
            continue
        usual = median(sizes)
        detail = f"{capitalised(named(sample))} has {counted(size, 'row')}"
        if at > 1 and steps[at - 1] > np.median(steps[: at - 1]):
            size, detail = 0, f"A period before {named(sample)} has no rows"
        # A book whose size has always varied is allowed to.
        variance = 2 / usual + (float(np.var(np.log(sizes), ddof=1)) if len(sizes) > 1 else 0)
        test = Gap.normal(log(usual / max(size, 1)), sqrt(variance))
        gap = Gap(1 - exp(-test.size) if size else 1, test.p_value)
        found = measure("row_drop", gap.size, sample, p_value=gap.p_value)
        detail += f", where {show(usual, 'count')} are usual."
        checks.append(judge(found, gap, rule, policy, detail=detail))
    return _if_raised("Number of rows", checks)


def _unfinished(portfolio: Portfolio) -> list | None:
    """A finding on too few events, as when open cases are coded 0 or outcomes were lost."""
    model, window, reference = portfolio.model, portfolio.window, portfolio.reference.tested
    if not (window and model.traits.has_events and reference.has_weight):
        return None
    basis = Basis(basis_of(portfolio).reference)
    groups = [whole(s.tested, basis) for s in window.parents if s.tested.has_weight]
    if not groups:
        return None
    # Customers who recur make a sum of periods worth less than its parts.
    shared = min(whole(window.tested, basis).n / sum(group.n for group in groups), 1)
    pairs = [
        ([g], groups[:at] + groups[at + 1 :], "the other periods") for at, g in enumerate(groups)
    ]
    pairs += [(groups[-k:], groups[:-k], "the periods before") for k in TAILS]
    if not model.outcome_months:
        before = [whole(reference, basis)]
        pairs += [(groups[-k:], before, "the reference") for k in dict.fromkeys((1, len(groups)))]
    checks = [_shortfall(portfolio, *pair, shared) for pair in pairs if pair[1]]
    return _if_raised(UNFINISHED, [check for check in checks if check])


def _shortfall(
    portfolio: Portfolio, late: list[Group], others: list[Group], against: str, shared: float
) -> Check | None:
    """How far the event rate of `late` lies under that of the `others`, or under a safer book's."""
    (n, rate, pd), (other_n, other_rate, other_pd) = (_pooled(x, shared) for x in (late, others))
    factor = min(pd / other_pd, 1) if other_pd else 1
    if not other_rate * factor:
        return None
    events = n * rate + other_n * other_rate
    test = binomial_test(min(n * rate, events), events, n * factor / (n * factor + other_n))
    gap, model = Gap(1 - rate / (other_rate * factor), test.p_too_high), portfolio.model
    limit = portfolio.policy.event_drop
    if model.is_through_the_cycle:
        limit = _COLLAPSE
    elif model.outcome_months:  # the settings vouch for the outcomes, so it takes a larger drop
        limit = Limit(amber=limit.red, red=limit.red)
    fault = "If open cases are recorded as good, lengthen the outcome window (outcome_months)."
    period = "..".join(dict.fromkeys((late[0].name, late[-1].name)))
    detail = (
        f"The outcomes look unfinished: the event rate is {show(rate, 'percent')} in "
        f"{period.replace('..', ' to ')}, against {show(other_rate, 'percent')} in {against}."
    )
    found = Measure("unfinished_outcomes", 1 - gap.size, period, "", against, p_value=gap.p_value)
    rule = Rule(limit, "shortfall", fault=fault, cap="amber")
    return judge(found, gap, rule, portfolio.policy, detail=detail)


def _pooled(groups: list[Group], shared: float) -> tuple[float, float, float]:
    """The effective size, event rate and PD of several periods."""
    n, rate, pd = pooled_rates(groups)
    return n * (shared if len(groups) > 1 else 1), rate, pd


def _overdue(portfolio: Portfolio) -> list | None:
    """A finding on outcomes that are due and empty. The newest period's may still be loading."""
    model, window, judged = portfolio.model, portfolio.window, portfolio.judged
    if not (window and judged):
        return None
    start, end = map(portfolio.periods.index, (portfolio.mature[-len(window.parents)], judged))
    due = [
        sample
        for at, sample in enumerate(portfolio.periods[start:], start)
        if sample.period and not sample.mature and has_matured(sample.period, model)
        if model.outcome_months or sample.withheld or at < end
    ]
    if not due:
        return None
    text = f"The outcomes of {listed([sample.label for sample in due])} were due, but are empty"
    if withheld := sum(sample.withheld for sample in due):
        text += f" or have only begun to arrive. The {withheld:,} that are in are not used"
    if len(due) == 1 and portfolio.periods.index(due[0]) > end and not _is_late(portfolio, due[0]):
        return [Finding("Overdue outcomes", None, f"{text}. That period is not judged.")]
    found = Measure("overdue_periods", len(due), status="amber")
    text += ". So the model is judged on less, or older, evidence than it should be."
    return [found, Finding("Overdue outcomes", "amber", text, key=found.key)]


def _is_late(portfolio: Portfolio, sample: Sample) -> bool:
    model, end = portfolio.model, sample.period.last_day if sample.period else None
    months = model.outcome_months + portfolio.policy.stale_months
    return bool(end and model.outcomes_as_of and add_months(end, months) < model.outcomes_as_of)


def _stale(portfolio: Portfolio) -> list | None:
    """A finding if outcomes have stopped arriving: an ever older window could stay green."""
    model, judged, current = portfolio.model, portfolio.judged, portfolio.current
    if not judged or judged is current:
        return None
    waiting = portfolio.periods[portfolio.periods.index(judged) + 1]
    assert waiting.period and current.period
    age, window = months_between(waiting.period, current.period), model.outcome_months
    if age <= (window or ASSUMED_MONTHS) + portfolio.policy.stale_months:
        return None
    fix = "Load the newer outcomes and move outcomes_as_of on"
    text = (
        f"The outcomes are stale: the rows run to {current.label}, and the outcomes end with "
        f"{judged.label}. That is longer ago than an outcome takes. {fix}, or set outcome_months."
    )
    found = Measure("outcome_lag_months", age, current.label, status="amber")
    return [found, Finding("Stale outcomes", "amber", text, key=found.key)]


def _lost_events(portfolio: Portfolio) -> list | None:
    """A finding if many listed events match no row: a bad key makes a defaulter count as good."""
    if not (lost := portfolio.counts.get(LOST_EVENTS)):
        return None
    kept = (portfolio.window or portfolio.reference).events  # all could belong there
    gap = Gap(lost / max(kept, 1))
    fault = "If they belong to this model, mend their keys; otherwise take them off the list."
    rule = Rule(portfolio.policy.calibration_gap, "share", fault=fault, cap="amber")
    detail = (
        f"{counted(lost, 'event')} on the list of outcomes match no scored row, beside "
        f"{counted(kept, 'event')} that are judged."
    )
    check = judge(Measure("lost_event_share", gap.size), gap, rule, portfolio.policy, detail=detail)
    return _if_raised(LOST, [check])


def _in_default(portfolio: Portfolio) -> list | None:
    """A finding if many rows have a PD of 1. Leaving them out could hide a fault that writes it."""
    limit, periods = portfolio.policy.excluded_share, [s for s in portfolio.deciding if s.period]
    share, sample = max(
        ((s.in_default[0] / (s.in_default[0] + s.as_read.n), s) for s in periods),
        key=lambda pair: pair[0],
    )
    rows, events = np.sum([(0, 0), *(s.in_default for s in periods if s.mature)], axis=0)
    # Rows in default are all coded as events, or none is. Few cure.
    is_performing = portfolio.policy.min_events <= events < rows / 2
    if share < (limit.amber if is_performing else limit.red):
        return None
    text = f"{show(share, 'percent')} of {named(sample)} have a PD of 1, and are left out. "
    text += "Most such rows have no event. " * bool(is_performing)
    text += "If they are in default already, leave them out with `where`. If not, mend their PDs."
    found = measure("in_default_share", share, sample, status="amber")
    return [found, Finding("Rows with a PD of 1", "amber", text, key=found.key)]


def _unnamed_customers(portfolio: Portfolio) -> Finding | None:
    title, advice = "Customers who repeat", "Set id to the column that names the customer."
    is_grouped = has_snapshots(portfolio.judged or portfolio.current)
    if portfolio.overlap > 1:
        share = "Several dates share a period, and" if is_grouped else "The customer's"
        text = (
            f"{share} id is not set, but the event rate moves too little from date to date for the "
            "rows to be different customers. So every test takes one event to show in "
            f"{portfolio.overlap} rows, and can settle less. {advice}"
        )
        return Finding(title, "not_assessable", text)
    if not portfolio.model.id and is_grouped:
        text = "Several dates share a period, and id is not set, so each row counts as a customer "
        return Finding(
            title, None, f"{text}of its own. If they are snapshots, that is too sure. {advice}"
        )
    return None
