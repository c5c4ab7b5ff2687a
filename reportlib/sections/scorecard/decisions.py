"""The decisions chapter: how many are approved, and how often is the cut-off overridden?"""

from dataclasses import replace

import polars as pl

from reportlib.checks import COLOURS, SEVERITY, Check, Gap, Rule, Undefined, gravest, judge
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import is_small
from reportlib.findings import finding
from reportlib.formats import counted, show, show_limit
from reportlib.metrics.calibration.grades import binomial_test, exact_bounds
from reportlib.metrics.rates import Rate, difference_interval, p_higher
from reportlib.results import Finding, KeyFigure, Measure, Note, Section, Text
from reportlib.sections.common import (
    figure,
    interval_title,
    key_chart,
    key_figure,
    named,
    period_name,
    positions,
    section,
    skipped,
)
from reportlib.sections.data.completeness import judge_left_out
from reportlib.sections.options import chapter
from reportlib.sections.populations import EVERYONE
from reportlib.sections.rates import NO_CUTOFF, first_flagged, is_risky, risky_side
from reportlib.sections.scorecard.approvals import (
    APPROVAL,
    HIGH_SIDE,
    LOW_SIDE,
    MeasuredRate,
    decision_rates,
    recent,
)
from reportlib.sections.scorecard.overrides import outcomes_of_overrides
from reportlib.tables import Columns, table

CHAPTER = "decisions"
MIN_FAILING = 0.01  # of the declined rows that have a score
NAMES = {
    APPROVAL: "Approval rate",
    LOW_SIDE: "Low-side overrides",
    HIGH_SIDE: "High-side overrides",
}
_STATUSES = {APPROVAL: "Approvals", LOW_SIDE: "Low side", HIGH_SIDE: "High side"}
_BASES = {
    APPROVAL: "of the rows were approved",
    LOW_SIDE: "of the rows on the risky side of the cut-off were approved",
    HIGH_SIDE: "of the rows on the safe side of the cut-off were declined",
}
_ACTIONS = {
    APPROVAL: "Ask the business whether the change in approvals is intended.",
    LOW_SIDE: "Review who approves against the score, and for what reasons.",
    HIGH_SIDE: "Review the rules that decline against the score.",
}
METHOD = Note(
    "Approval and override rates",
    "Each is held against the reference's by Fisher's exact test, and the low side also against "
    "its own limit by the binomial test. They need no outcomes, so they are judged on the latest "
    "months, mature or not, and on the latest period alone. Intervals are Jeffreys'.",
)


@chapter(needs_events=True)
def approvals_and_overrides(portfolio: Portfolio) -> Section:
    """The approval rate and the overrides on each side, by period and against the reference."""
    model, pool, reference = portfolio.model, recent(portfolio), portfolio.reference
    absent = skipped(CHAPTER, "Approvals and overrides", "The settings name no decision.")
    if not model.decision and model.cutoff is None:
        return absent
    lines = {
        sample: {metric: groups[0] for metric, groups in line.items()}
        for sample, line in decision_rates(portfolio).items()
    }
    if not model.decision:  # these are what the cut-off alone approves
        return section(CHAPTER, absent, [line[APPROVAL].measure for line in lines.values()])
    before = {metric: found.rate for metric, found in lines[reference].items()}
    checks = {
        sample: {m: _check(portfolio, sample, found, before[m]) for m, found in line.items()}
        for sample, line in lines.items()
        if sample is not reference
    }
    verdicts = {metric: _verdict(portfolio, checks, metric, before[metric]) for metric in before}
    return section(
        CHAPTER,
        list(verdicts.values()),
        _unused_cutoff(portfolio),
        _undecided(portfolio),
        _remarks(portfolio),
        _chart(portfolio, checks, before, verdicts),
        _table(portfolio, lines, checks),
        outcomes_of_overrides(portfolio) if LOW_SIDE in before else None,
        None if LOW_SIDE in before else skipped(CHAPTER, "Overrides", NO_CUTOFF, is_named=True),
        [found.measure for found in lines[reference].values()],
        [list(line.values()) for line in checks.values()],
        [_key_figure(check, before[m]) for m, check in checks[pool].items() if m != HIGH_SIDE],
        methods=[METHOD],
    )


def _key_figure(check: Check, before: Rate) -> KeyFigure:
    now = check.measure
    values = now.value, before.value if before else None, None
    return key_figure(NAMES[now.metric], "percent", now.period, values, check)


def _check(portfolio: Portfolio, sample: Sample, found: MeasuredRate, before: Rate) -> Check:
    """The worse of its move from the reference and, on the low side, its level."""
    policy, metric, now = portfolio.policy, found.measure.metric, found.rate
    rule = Rule(policy.override_rise, "rise", _percentage_points, action=_ACTIONS[metric])
    rule = replace(rule, is_warning=metric != LOW_SIDE)
    gaps: list[tuple[Gap | Undefined, Rule]] = []
    if now and metric == LOW_SIDE:
        level = replace(rule, limit=policy.low_side_overrides, noun="share", write=show_limit)
        gaps.append((_level(now, level.limit.amber), level))
    if now and before and metric == APPROVAL:
        lower, higher = sorted((now, before), key=lambda rate: rate.value)
        gap = _rise(higher, lower, now.rows)
        gap = replace(gap, p_value=min(1, 2 * (gap.p_value or 0)))
        gaps.append((gap, replace(rule, limit=policy.approval_shift, noun="change")))
    elif now and before:
        gaps.append((_rise(now, before, now.rows), rule))
    reason = found.measure.reason or "The reference has no such rate to compare with."
    detail = f"{show(now.value, 'percent')} {_BASES[metric]}"
    checks = [
        judge(
            replace(found.measure, p_value=gap.p_value if isinstance(gap, Gap) else None),
            gap,
            rule,
            policy,
            name=f"{named(sample)} alone",
            detail=detail,
        )
        for gap, rule in gaps or [(Undefined(reason), rule)]
    ]
    return gravest(checks)


def _percentage_points(limit: float) -> str:
    return f"{100 * limit:g} percentage points"


def _rise(higher: Rate, lower: Rate, rows: int) -> Gap:
    def upper(level: float) -> float:
        return difference_interval(higher, lower, 100 - 200 * level)[1]

    return Gap(higher.value - lower.value, p_higher(higher, lower), upper, rows, "row")


def _level(rate: Rate, allowed: float) -> Gap:
    hits = rate.value * rate.n
    p_value = binomial_test(hits, rate.n, min(allowed, 1)).p_value
    return Gap(rate.value, p_value, lambda x: exact_bounds(hits, rate.n, x)[1], rate.rows, "row")


def _verdict(
    portfolio: Portfolio, checks: dict[Sample, dict[str, Check]], metric: str, before: Rate
) -> Finding:
    pool, lead = recent(portfolio), ""
    check = checks[pool][metric]
    if check.measure.value is not None:
        lead = f"In {named(pool)}, {check.detail}"
        lead += f", against {show(before.value, 'percent')} in the reference." if before else "."
    latest = [checks[portfolio.current][metric]] * (len(pool.parents) > 1)
    return finding(NAMES[metric], [check], lead, latest=latest)


def _unused_cutoff(portfolio: Portfolio) -> Finding | None:
    """A finding that stops a green if the cut-off accounts for hardly any scored decline."""
    cutoff, pool = first_flagged(portfolio), recent(portfolio)
    declined = pool.scored.where(~pl.col(roles.DECISION))
    if cutoff is None or not declined.n or is_small(declined, portfolio.policy.min_cell):
        return None
    if is_risky(declined, cutoff).mean() >= MIN_FAILING:
        return None
    text = (
        f"In {named(pool)}, under {show_limit(MIN_FAILING)} of the declined rows have "
        f"{risky_side(portfolio)}, so overrides cannot be told from other decisions. Check that "
        "cutoff is the one in use, and on the scale of the score."
    )
    return Finding("Cut-off against the decisions", "not_assessable", text, required=True)


def _undecided(portfolio: Portfolio) -> list | None:
    pool = recent(portfolio)
    if not (rows := pool[roles.DECISION].null_count()):
        return None
    lead = f"These rates leave out {counted(rows, 'row')} of {named(pool)} with no decision."
    found = Measure("undecided_share", rows / pool.n, pool.label, n=rows)
    return judge_left_out(portfolio, "Rows without a decision", found, lead)


def _remarks(portfolio: Portfolio) -> list[Text]:
    """How the cut-off and the reference are taken."""
    texts = []
    if portfolio.model.cutoff is not None:
        texts.append(f"A row fails the cut-off if it has {risky_side(portfolio)}.")
    if not portfolio.reference.has_declined:
        texts.append("The reference has no declined rows, so decisions are not compared with it.")
    if portfolio.compares_booked:
        texts.append("Drift is of booked rows only, and misses a change among the declined.")
    return list(map(Text, texts))


def _chart(
    portfolio: Portfolio,
    checks: dict[Sample, dict[str, Check]],
    before: dict[str, Rate],
    verdicts: dict[str, Finding],
) -> Section | None:
    """A panel for each rate. The summary gets that of the gravest finding, if one is raised."""
    if len(periods := portfolio.periods) < 2:
        return None
    panels = [
        (
            NAMES[metric],
            [(checks[s][metric].measure.value, checks[s][metric].status) for s in periods],
            rate.value if rate else None,
        )
        for metric, rate in before.items()
    ]
    chart = "scorecard.rates_by_period", [sample.label for sample in periods], positions(periods)
    worst, small = max(verdicts.values(), key=lambda verdict: SEVERITY[verdict.status]), []
    if worst.status in COLOURS:
        panel = [("", *rest) for title, *rest in panels if title == worst.title]
        small = key_chart(f"{worst.title} by period", *chart, panel).key_charts
    whole = figure("Decisions over time", *chart, panels, note=EVERYONE)
    return section(CHAPTER, whole, key_charts=small)


def _table(
    portfolio: Portfolio,
    lines: dict[Sample, dict[str, MeasuredRate]],
    checks: dict[Sample, dict[str, Check]],
) -> Section:
    columns: Columns = [("Period", "text"), ("Rows", "count")]
    for metric in lines[portfolio.reference]:
        columns = [*columns, (NAMES[metric], "percent"), (_STATUSES[metric], "light")]
    rows = []
    for sample, line in lines.items():
        if len(sample.parents) != 1:
            pairs = ((found.measure, checks.get(sample, {}).get(m)) for m, found in line.items())
            cells = [cell for pair in pairs for cell in pair]
            rows.append([period_name(sample.label), sample.as_read.n, *cells])
    note = f"{EVERYONE} Each rate's {interval_title(portfolio)} is in results.csv."
    if portfolio.model.cutoff is not None:
        note += (
            f" Low-side overrides are the share approved among rows with {risky_side(portfolio)}, "
            "and high-side overrides the share declined among the others."
        )
    return table("Decisions by period", columns, rows, note, strong=[-1], keep="latest")
