"""Do event rates differ between grades (heterogeneity), and agree within them (homogeneity)?"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from math import exp, log, sqrt
from typing import Any

from reportlib.checks import Check, Gap, Rule, Undefined, judge, relative_gap, z_of
from reportlib.config import Policy
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.findings import finding, untested
from reportlib.formats import counted, show
from reportlib.metrics.rating.scale import TwoRateTest, heterogeneity_test, homogeneity_test
from reportlib.results import Finding, Measure, Note, Section
from reportlib.sections.calibration.groups import Group
from reportlib.sections.common import named, placement, section, skipped
from reportlib.sections.rating.pairs import (
    Pair,
    counts_of,
    grade_splits,
    grades_and_halves,
    pair_lacks_events,
)
from reportlib.tables import Columns, table

ORDER, UNIFORMITY = "Order of the grades", "Uniformity within grades"
_HETEROGENEITY = Note(
    "Heterogeneity",
    "For neighbouring grades with event rates r₁ (the safer) and r₂, and a pooled rate P, z = "
    "(r₂ − r₁) / √(P(1 − P)(1/N₁ + 1/N₂)) and p = 1 − Φ(z). Here a small p is good. An "
    "inversion is judged by Fisher's exact test. The EBA's draft validation handbook "
    "(EBA/CP/2022/08) asks for the analysis and prescribes no statistic.",
)
_HOMOGENEITY = Note(
    "Homogeneity",
    "The same z, on both sides, for one segment of a grade against the rest of that grade. A small "
    "p says that the grade mixes different risks. The light rests on Fisher's exact test.",
)


def heterogeneity(portfolio: Portfolio, sample: Sample) -> Section:
    """Compare neighbouring grades, and the two halves of the scale, in a tested sample."""
    policy, key = portfolio.policy, {"period": sample.label}
    shown, halves = grades_and_halves(sample, portfolio.grades(sample))
    if len(shown) < 2:
        reason = f"Fewer than two grades have {counted(policy.min_cell, 'customer')}."
        return skipped("rating", "Heterogeneity", reason)
    pairs = [*pairwise(shown), (halves[0], halves[1])]
    checks = [
        _check_neighbours(pair, policy, key | {"subject": pair[1].name}) for pair in pairs[:-1]
    ]
    checks.append(_check_halves(pairs[-1], policy, key))
    columns: Columns = [
        ("Grades", "text"),
        ("Safer", "percent"),
        ("Riskier", "percent"),
        ("p-value", "p"),
        ("Status", "light"),
    ]
    rows = [
        [_both(pair), pair[0].rate, pair[1].rate, check.measure.p_value, check]
        for pair, check in zip(pairs, checks, strict=True)
    ]
    note = (
        "A small p-value shows that the riskier grade does have more events. Safe grades have few, "
        "so it is normal that they are not shown to differ. The light is on an inversion."
    )
    verdict = _order_finding(sample, halves, checks)
    caption = f"Event rates of neighbouring grades, {named(sample)}"
    return section(
        "rating",
        verdict,
        table(caption, columns, rows, note, placement=placement(portfolio, verdict)),
        checks,
        [_rate("grade_event_rate", grade, subject=grade.name, **key) for grade in shown],
        [_rate("half_event_rate", half, subject=half.name, **key) for half in halves],
        methods=[_HETEROGENEITY],
        not_run=untested("Heterogeneity", checks),
    )


def _check_neighbours(pair: Pair, policy: Policy, key: dict[str, Any]) -> Check:
    """The check of an inversion: how far the safer grade's event rate exceeds the riskier's."""
    found, problem = _z_test("heterogeneity", heterogeneity_test, pair, policy, key)
    gap: Gap | Undefined = Undefined(problem)
    if not problem:
        inverted = heterogeneity_test(*counts_of(*pair[::-1]), exact=True).p_value
        gap = replace(_rate_ratio_gap(*pair), p_value=inverted)
    return _judge_order(found, gap, pair, policy, "Inverted.")


def _check_halves(pair: Pair, policy: Policy, key: dict[str, Any]) -> Check:
    """The check that the riskier half exceeds the safer by a gap that would be red in a PD."""
    found, problem = _z_test("heterogeneity_halves", heterogeneity_test, pair, policy, key)
    gap = Undefined(problem) if problem else _rate_ratio_gap(*pair, 1 + policy.calibration_gap.red)
    return _judge_order(found, gap, pair, policy, "The grades do not put risk in order.")


def _judge_order(
    found: Measure, gap: Gap | Undefined, pair: Pair, policy: Policy, fault: str
) -> Check:
    safer, riskier = pair
    rule = Rule(policy.inversion_gap, "inversion", fault=fault, is_warning=True)
    detail = f"{show(safer.rate, 'percent')} against {show(riskier.rate, 'percent')}"
    name = "grades " * safer.name[:1].isdigit() + _both(pair)
    return judge(found, gap, rule, policy, name=name, detail=detail)


def _both(pair: Pair) -> str:
    return " and ".join(group.name for group in pair)


def _rate_ratio_gap(higher: Group, lower: Group, factor: float = 1) -> Gap:
    """How far `factor` times one event rate is above another, tested on the log scale."""
    first, second = ((group.defaults + 0.5) / (group.n + 1) for group in (higher, lower))
    error = sqrt((1 - first) / (higher.defaults + 0.5) + (1 - second) / (lower.defaults + 0.5))
    ratio, size = factor * first / second, relative_gap(factor * higher.rate, lower.rate)
    p_value, events = Gap.normal(log(ratio), error).p_value, higher.defaulters + lower.defaulters
    return Gap(size, p_value, lambda level: ratio * exp(z_of(level) * error) - 1, events)


def _order_finding(sample: Sample, halves: list[Group], checks: list[Check]) -> Finding:
    safer, riskier = (show(half.rate, "percent") for half in halves)
    lead = (
        f"In {named(sample)} the event rate was {safer} in the safer grades and {riskier} in the "
        "riskier."
    )
    verdict = finding(ORDER, checks, lead, noun="comparison")
    is_flat = verdict.status == "amber" and checks[-1].is_raised
    return replace(verdict, text=f"{lead} {checks[-1].rule.fault}", gist="") if is_flat else verdict


def homogeneity(portfolio: Portfolio, sample: Sample) -> Section:
    """Compare each segment with the rest of its grade, in a tested sample."""
    model, policy = portfolio.model, portfolio.policy
    grades, earlier = portfolio.grades(sample), portfolio.rest_of_window(sample)
    samples = [sample, *filter(None, [earlier])]
    splits = [
        split
        for column in model.segments
        for split in grade_splits(samples, grades, portfolio.slices(column, sample), policy)
    ]
    testable = [split for split in splits if not pair_lacks_events(split[2], policy)]
    if not testable:
        reason = "No grade has two segments and enough events to compare them."
        reason = reason if model.segments else "The settings name no segments."
        return skipped("rating", "Homogeneity", reason)
    rule = Rule(policy.homogeneity_gap, "gap within a grade", is_warning=True)
    checks, rates, rows = [], [], []
    for grade, part, (rest, own) in testable:
        key = {"period": sample.label, "segment": part.key, "subject": grade}
        found, _ = _z_test("homogeneity", homogeneity_test, (rest, own), policy, key)
        p_value = homogeneity_test(*counts_of(rest, own), exact=True).p_value
        lower, higher = sorted((rest, own), key=lambda group: group.rate)
        gap = replace(_rate_ratio_gap(higher, lower), p_value=p_value)
        name = f"“{part.title}” in grade {grade}"
        detail = f"{show(own.rate, 'percent')} against {show(rest.rate, 'percent')} for the rest"
        checks.append(judge(found, gap, rule, policy, name=name, detail=detail))
        rates += [_rate("rest_event_rate", rest, **key), _rate("grade_event_rate", own, **key)]
        rows.append([grade, part.title, own.rows, own.rate, rest.rate, found.p_value, checks[-1]])
    columns: Columns = [
        ("Grade", "text"),
        ("Segment", "text"),
        ("Rows", "count"),
        ("Event rate", "percent"),
        ("Rest of the grade", "percent"),
        ("p-value", "p"),
        ("Status", "light"),
    ]
    caption, left_out = f"Segments within grades, {named(sample)}", len(splits) - len(testable)
    note = Note(f"Homogeneity of {counted(left_out, 'segment')} within grades", "Too few events.")
    verdict = finding(UNIFORMITY, checks, noun="comparison")
    return section(
        "rating",
        verdict,
        table(caption, columns, rows, placement=placement(portfolio, verdict)),
        [checks, rates],
        methods=[_HOMOGENEITY],
        not_run=[note] if left_out else [],
    )


def _z_test(
    metric: str, test: Callable[..., TwoRateTest], pair: Pair, policy: Policy, key: dict[str, Any]
) -> tuple[Measure, str]:
    """The textbook z-test of two groups, and why it cannot be judged, if it cannot."""
    found = Measure(metric, n=sum(g.rows for g in pair), events=sum(g.events for g in pair), **key)
    try:
        result = test(*counts_of(*pair))
    except UndefinedError as error:
        return found, str(error)
    return replace(found, value=result.z, p_value=result.p_value), pair_lacks_events(pair, policy)


def _rate(metric: str, group: Group, **key: Any) -> Measure:
    return Measure(metric, group.rate, n=group.rows, events=group.events, **key)
