"""Protected groups: who is approved, against the group that the settings compare with."""

from dataclasses import dataclass, replace

import polars as pl

from reportlib.checks import Check, Gap, Rule, Undefined, judge
from reportlib.config import Limit
from reportlib.data.decisions import is_group
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice
from reportlib.findings import finding, untested
from reportlib.formats import counted, listed, show, show_plain
from reportlib.metrics.rates import p_higher, ratio_interval
from reportlib.results import Figure, Finding, Measure, Note, Section, Text
from reportlib.sections.common import figure, interval_title, named, period_name, section, skipped
from reportlib.sections.options import chapter
from reportlib.sections.populations import EVERYONE
from reportlib.sections.rates import risky_side
from reportlib.sections.scorecard.approvals import (
    APPROVAL,
    HIGH_SIDE,
    LOW_SIDE,
    MeasuredRate,
    decision_rates,
    recent,
)
from reportlib.sections.scorecard.group_outcomes import outcomes_by_group
from reportlib.sections.scorecard.groups import protected_slices
from reportlib.tables import MAX_BODY_ROWS, Columns, table

CHAPTER, TITLE, RATIO = "fairness", "Adverse impact", "adverse_impact_ratio"
CAVEAT = (
    "These figures compare groups as they are, and allow for no difference in their risk. A gap "
    "calls for a review. It does not show its cause, and neither it nor a green is a legal finding."
)
METHOD = Note(
    "Adverse impact ratio",
    "A group's approval rate over that of the compared group. Its interval comes from the two "
    "rates' Jeffreys intervals (MOVER, on logarithms), and its p-value from Fisher's exact test. "
    "It is judged on the latest months, mature or not, and on the latest period against the limit.",
)
_ACTION = "Refer these groups' approval rates to a fair lending review."
_ON_THE_LIMIT = 1e-12  # a ratio of exactly four fifths passes


@dataclass(frozen=True, slots=True)
class _Group:
    """By sample: its rates by metric and, unless it is the compared group, its ratio.

    `latest` tests the latest period against the limit itself, which a ratio that lies a little
    above it would often pass by chance.
    """

    part: Slice
    rates: dict[Sample, dict[str, Measure]]
    ratios: dict[Sample, Check]
    latest: Check

    @property
    def is_judged(self) -> bool:
        """The rows whose group is not known are shown, and have no light."""
        return bool(self.ratios) and (self.part.is_pooled or self.part.values != (None,))

    def ratio(self, sample: Sample) -> Measure:
        found = self.ratios[sample].measure
        has_light = self.is_judged or found.value is None
        return found if has_light else replace(found, status=None, reason="")

    @property
    def measures(self) -> list[Measure]:
        rates = [found for line in self.rates.values() for found in line.values()]
        return [*rates, *map(self.ratio, self.ratios)]


@chapter(needs_events=True)
def protected_groups(portfolio: Portfolio) -> Section:
    """Approvals, overrides, calibration, ranking and error rates of each protected group."""
    model = portfolio.model
    if not model.protected:
        return skipped(CHAPTER, "Protected groups", "The settings name no protected column.")
    text = CAVEAT
    if inputs := [model.label(name) for name in model.protected if name in model.features]:
        text += f" The settings also list {listed(inputs)} among the model's features."
    if model.decision or model.cutoff is not None:
        impact = _adverse_impact(portfolio)
    else:
        impact = skipped(CHAPTER, TITLE, "The settings name no decision or cutoff.", is_said=True)
    return section(CHAPTER, Text(text), impact, outcomes_by_group(portfolio))


def _adverse_impact(portfolio: Portfolio) -> Section:
    model, pool, groups, checks = portfolio.model, recent(portfolio), [], []
    for column, compared in model.protected.items():
        groups += (found := _groups(portfolio, column, compared))
        if not found:
            reason = (
                f"In {named(pool)}, {model.label(column)} has no two groups of "
                f"{counted(portfolio.policy.min_cell, 'customer')}, of which one is “{compared}”."
            )
            untestable = Measure(RATIO, None, pool.label, subject=column)
            checks.append(judge(untestable, Undefined(reason), _rule(portfolio), portfolio.policy))
    judged = [group for group in groups if group.is_judged]
    checks += [group.ratios[pool] for group in judged]
    latest = [group.latest for group in judged if len(pool.parents) > 1]
    return section(
        CHAPTER,
        _verdict(portfolio, checks, latest),
        _chart(portfolio, groups),
        _tables(portfolio, groups),
        [checks, [group.measures for group in groups]],
        methods=[METHOD],
        not_run=untested(TITLE, checks),
    )


def _groups(portfolio: Portfolio, column: str, compared: str) -> list[_Group]:
    """The groups of one column, the `compared` one first. None if no other can be held to it."""
    parts = protected_slices(portfolio, column, recent(portfolio))
    bases = [
        at
        for at, part in enumerate(parts)
        if not part.is_pooled and is_group(pl.Series("", part.values[:1], pl.String), compared)[0]
    ]
    if not bases or len(parts) < 2:
        return []
    lines, groups = decision_rates(portfolio, parts), []
    for at, part in enumerate(parts):
        rates = {s: {m: each[at].measure for m, each in line.items()} for s, line in lines.items()}
        ratios = {
            sample: _ratio(portfolio, sample, part, line[APPROVAL][at], line[APPROVAL][bases[0]])
            for sample, line in lines.items()
            if at != bases[0]
        }
        now, limit = lines[portfolio.current][APPROVAL], portfolio.policy.adverse_impact.amber
        latest = _ratio(portfolio, portfolio.current, part, now[at], now[bases[0]], max(limit, 0))
        groups.append(_Group(part, rates, ratios, latest))
    return sorted(groups, key=lambda group: bool(group.ratios))


def _rule(portfolio: Portfolio) -> Rule:
    """The rule whose gap is the ratio's distance from 1."""
    floor = portfolio.policy.adverse_impact
    limit = Limit(amber=1 - floor.amber, red=1 - floor.red)
    return Rule(
        limit, "ratio", lambda x: show_plain(round(1 - x, 12)), is_warning=True, action=_ACTION
    )


def _ratio(
    portfolio: Portfolio,
    sample: Sample,
    part: Slice,
    group: MeasuredRate,
    base: MeasuredRate,
    null: float = 1,
) -> Check:
    """The check of a group's ratio, with the evidence that it lies under the `null`."""
    own, other, name = group.rate, base.rate, f"“{part.title}”"
    found, rule = Measure(RATIO, None, sample.label, part.key), _rule(portfolio)
    if not (own and other.value):
        reason = group.measure.reason or base.measure.reason
        gap = Undefined(reason or "No row of the compared group is approved.")
        return judge(found, gap, rule, portfolio.policy, name=name)
    ratio = own.value / other.value
    p_value = p_higher(replace(other, value=null * other.value), own)
    lower, upper = ratio_interval(own, other, 100 * portfolio.model.confidence)
    found = replace(found, value=ratio, lower=lower, upper=upper, p_value=p_value, n=own.rows)

    def bound(level: float) -> float:
        return 1 - ratio_interval(own, other, 100 - 200 * level)[0]

    shortfall = Gap(1 - ratio - _ON_THE_LIMIT, p_value, bound, own.rows, "row")
    name += f" in {named(sample)}" * (sample is not recent(portfolio))
    detail = (
        f"{show(own.value, 'percent')} approved against {show(other.value, 'percent')}, a ratio of "
        f"{show(ratio, 'ratio')}"
    )
    return judge(found, shortfall, rule, portfolio.policy, name=name, detail=detail)


def _verdict(portfolio: Portfolio, checks: list[Check], latest: list[Check]) -> Finding:
    if not checks:
        return Finding(TITLE, "not_assessable", "No group is known but the compared one.")
    lead = ""
    if ratios := [(c.measure.value, c.name) for c in checks if c.measure.value is not None]:
        lowest, name = min(ratios)
        where = named(recent(portfolio))
        lead = (
            f"In {where}, the lowest adverse impact ratio is {show(lowest, 'ratio')}, for {name}."
        )
    verdict = finding(TITLE, checks, lead, noun="group", latest=latest)
    is_partial = verdict.status == "green" and any(isinstance(c.gap, Undefined) for c in checks)
    return replace(verdict, status="not_assessable") if is_partial else verdict


def _chart(portfolio: Portfolio, groups: list[_Group]) -> Figure | None:
    pool = recent(portfolio)
    drawable = [group for group in groups if group.ratios and group.ratio(pool).interval]
    drawn = sorted(drawable, key=lambda group: group.ratio(pool).value or 0)[:MAX_BODY_ROWS]
    if not drawn:
        return None
    series = {
        period_name(s.label): [(g.ratio(s).value, g.ratio(s).interval) for g in drawn]
        for s in (portfolio.reference, pool)
    }
    floor, names = portfolio.policy.adverse_impact, [group.part.title for group in drawn]
    note = f"Lines are {interval_title(portfolio)}s. At 1, the two approval rates are equal."
    note = f"{_decided_by(portfolio)} {note}"
    chart, limits = "scorecard.impact_ratios", (floor.amber, floor.red)
    return figure("Adverse impact ratio by group", chart, names, series, limits, note=note)


def _decided_by(portfolio: Portfolio) -> str:
    if portfolio.model.decision:
        return EVERYONE
    return f"The cut-off decides: a row is declined if it has {risky_side(portfolio)}."


def _tables(portfolio: Portfolio, groups: list[_Group]) -> list[Section]:
    pool, rows, overrides = recent(portfolio), [], []
    for group in groups:
        rates = group.rates[pool]
        ratio: list = ["Compared", None, None, None]
        if group.ratios:
            now, before = group.ratio(pool), group.ratio(portfolio.reference)
            ratio = [now, now.interval, before, group.ratios[pool] if group.is_judged else None]
        rows.append([group.part.title, rates[APPROVAL].n, rates[APPROVAL], *ratio])
        if LOW_SIDE in rates:
            low, high = rates[LOW_SIDE], rates[HIGH_SIDE]
            overrides.append([group.part.title, low, low.interval, high, high.interval])
    where, interval = named(pool), interval_title(portfolio)
    columns: Columns = [
        ("Group", "text"),
        ("Rows", "count"),
        ("Approval rate", "percent"),
        ("Adverse impact ratio", "ratio"),
        (interval, "ratio"),
        ("Ratio, reference", "ratio"),
        ("Status", "light"),
    ]
    titles = ("Low-side overrides", interval, "High-side overrides", interval)
    sides: Columns = [("Group", "text"), *((title, "percent") for title in titles)]
    return [
        table(f"Approvals by group, {where}", columns, rows, _decided_by(portfolio)),
        table(f"Overrides by group, {where}", sides, overrides, EVERYONE),
    ]
