"""Do event rates differ between grades (heterogeneity), and agree within them (homogeneity)?"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from math import exp, log, sqrt
from typing import Any

import numpy as np

from reportlib.cache import cached
from reportlib.checks import (
    Check,
    Gap,
    Rule,
    Undefined,
    judge,
    relative_gap,
    too_few_events,
    z_of,
)
from reportlib.config import Policy
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, codes_of
from reportlib.errors import UndefinedError
from reportlib.findings import finding, untested
from reportlib.formats import counted, show
from reportlib.metrics.calibration.effective import Cohort, as_cohort
from reportlib.metrics.rating.scale import TwoRateTest, heterogeneity_test, homogeneity_test
from reportlib.results import Finding, Measure, Note, Section
from reportlib.sections.calibration.groups import Group, groups_of
from reportlib.sections.common import named, section, skipped
from reportlib.tables import Columns, table

Pair = tuple[Group, Group]

ORDER, UNIFORMITY = "Order of the grades", "Uniformity within grades"
_HETEROGENEITY = Note(
    "Heterogeneity",
    "For neighbouring grades with event rates r₁ (the safer) and r₂, and a pooled rate P, z = "
    "(r₂ − r₁) / √(P(1 − P)(1/N₁ + 1/N₂)) and p = 1 − Φ(z). Here a small p is good. An "
    "inversion is judged by Fisher's exact test. The EBA's validation handbook asks for the "
    "analysis and prescribes no statistic.",
)
_HOMOGENEITY = Note(
    "Homogeneity",
    "The same z, on both sides, for one segment of a grade against the rest of that grade. A small "
    "p says that the grade mixes different risks. The light rests on Fisher's exact test.",
)


def heterogeneity(portfolio: Portfolio, sample: Sample) -> Section:
    """Compare neighbouring grades, and the two halves of the scale, in a graded, tested sample."""
    policy, key = portfolio.policy, {"period": sample.label}
    grades, halves = _grades_and_halves(sample, portfolio.model.grades)
    shown = [grade for grade in grades if grade.customers >= policy.min_cell]
    if len(shown) < 2:
        reason = f"Fewer than two grades have {counted(policy.min_cell, 'customer')}."
        return skipped("rating", "Heterogeneity", reason)
    pairs = [*pairwise(shown), (halves[0], halves[1])]
    checks = [_step(pair, policy, key | {"subject": pair[1].name}) for pair in pairs[:-1]]
    checks.append(_halves(pairs[-1], policy, key))
    columns: Columns = [
        ("Grades", "text"),
        ("Safer", "percent"),
        ("Riskier", "percent"),
        ("p-value", "p"),
        ("Status", "light"),
    ]
    rows = [
        [
            check.name,
            safer.rate,
            riskier.rate,
            check.measure.p_value,
            check,
        ]
        for (safer, riskier), check in zip(pairs, checks, strict=True)
    ]
    note = (
        "A small p-value shows that the riskier grade does have more events. Safe grades have few, "
        "so it is normal that they are not shown to differ. The light is on an inversion."
    )
    return section(
        "rating",
        _order_finding(sample, halves, checks),
        table(f"Event rates of neighbouring grades, {named(sample)}", columns, rows, note),
        checks,
        [_rate("grade_event_rate", grade, subject=grade.name, **key) for grade in shown],
        [_rate("half_event_rate", half, subject=half.name, **key) for half in halves],
        methods=[_HETEROGENEITY],
        not_run=untested("Heterogeneity", checks),
    )


def _step(pair: Pair, policy: Policy, key: dict[str, Any]) -> Check:
    """The gap is by how much the safer grade's event rate exceeds the riskier one's."""
    found, problem = _z_test("heterogeneity", heterogeneity_test, pair, policy, key)
    gap: Gap | Undefined = Undefined(problem)
    if not problem:
        inverted = heterogeneity_test(*_counts(*pair[::-1]), exact=True).p_value
        gap = replace(_excess(*pair), p_value=inverted)
    return _judge_order(found, gap, pair, policy, "Inverted.")


def _halves(pair: Pair, policy: Policy, key: dict[str, Any]) -> Check:
    """Here the riskier must exceed the safer by a gap that would be red in a PD."""
    found, problem = _z_test("heterogeneity_halves", heterogeneity_test, pair, policy, key)
    gap = Undefined(problem) if problem else _excess(*pair, 1 + policy.calibration_gap.red)
    return _judge_order(found, gap, pair, policy, "The grades do not put risk in order.")


def _judge_order(
    found: Measure, gap: Gap | Undefined, pair: Pair, policy: Policy, fault: str
) -> Check:
    safer, riskier = pair
    rule = Rule(policy.inversion_gap, "inversion", fault=fault, is_warning=True)
    detail = f"{show(safer.rate, 'percent')} against {show(riskier.rate, 'percent')}"
    return judge(found, gap, rule, policy, name=f"{safer.name} and {riskier.name}", detail=detail)


def _excess(higher: Group, lower: Group, factor: float = 1) -> Gap:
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
    return replace(verdict, text=f"{lead} {checks[-1].rule.fault}") if is_flat else verdict


def homogeneity(portfolio: Portfolio, sample: Sample) -> Section:
    """Compare each segment with the rest of its grade, in a graded, tested sample."""
    model, policy = portfolio.model, portfolio.policy
    splits = [
        split
        for column in model.segments
        for split in _splits(
            sample, model.grades, portfolio.slices(column, sample), policy.min_cell
        )
    ]
    testable = [split for split in splits if not _too_few(split[2], policy)]
    if not testable:
        reason = "No grade has two segments and enough events to compare them."
        reason = reason if model.segments else "The settings name no segments."
        return skipped("rating", "Homogeneity", reason)
    rule = Rule(policy.homogeneity_gap, "gap within a grade", is_warning=True)
    checks, rates, rows = [], [], []
    for grade, part, (rest, own) in testable:
        key = {"period": sample.label, "segment": part.key, "subject": grade}
        found, _ = _z_test("homogeneity", homogeneity_test, (rest, own), policy, key)
        p_value = homogeneity_test(*_counts(rest, own), exact=True).p_value
        lower, higher = sorted((rest, own), key=lambda group: group.rate)
        gap = replace(_excess(higher, lower), p_value=p_value)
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
    return section(
        "rating",
        finding(UNIFORMITY, checks, noun="comparison"),
        table(caption, columns, rows, placement="body_if_raised"),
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
        result = test(*_counts(*pair))
    except UndefinedError as error:
        return found, str(error)
    return replace(found, value=result.z, p_value=result.p_value), _too_few(pair, policy)


def _too_few(pair: Pair, policy: Policy) -> str:
    defaults, n = map(sum, _counts(*pair))
    events, rows = sum(group.events for group in pair), sum(group.rows for group in pair)
    return too_few_events((events, rows - events), (defaults, n - defaults), policy, "the two")


def _counts(first: Group, second: Group) -> tuple[list[float], list[float]]:
    """The effective defaults and obligors, as a test takes them."""
    return [first.counts[0], second.counts[0]], [first.n, second.n]


def _rate(metric: str, group: Group, **key: Any) -> Measure:
    return Measure(metric, group.rate, n=group.rows, events=group.events, **key)


def _graded_cohort(sample: Sample) -> Cohort:
    """The score may be no probability, so each grade's observed rate stands in for the PD."""
    codes = sample[roles.GRADE].to_numpy()
    weights = np.ones(sample.n) if sample.weight is None else sample.weight
    rates = np.bincount(codes, weights * sample.y) / np.maximum(np.bincount(codes, weights), 1e-300)
    return as_cohort(sample.y, rates[codes], sample.design)


@cached
def _grades_and_halves(sample: Sample, grades: tuple[str, ...]) -> tuple[list[Group], list[Group]]:
    """The filled grades, and the two sides of the cut between grades that is nearest the median."""
    cohort, codes = _graded_cohort(sample), sample[roles.GRADE].to_numpy()
    reached = np.cumsum(np.bincount(codes, sample.weight))
    riskier = codes > np.argmin(abs(reached / reached[-1] - 0.5))
    halves = groups_of(cohort, riskier.astype(np.intp), ["safer", "riskier"])
    return groups_of(cohort, codes, list(grades)), halves


@cached
def _splits(
    sample: Sample, grades: tuple[str, ...], slices: list[Slice], min_cell: int
) -> list[tuple[str, Slice, Pair]]:
    """For each grade and slice of a segment, the rest of the grade and the slice's part of it."""
    cohort, codes = _graded_cohort(sample), codes_of(slices, sample)
    cells = 2 * sample[roles.GRADE].to_numpy().astype(np.intp)
    splits = []
    for at, part in enumerate(slices[:1] if len(slices) == 2 else slices):  # two are one comparison
        found = groups_of(cohort, cells + (codes == at), list(map(str, range(2 * len(grades)))))
        shown = {int(group.name): group for group in found if group.customers >= min_cell}
        splits += [
            (grade, part, (shown[2 * k], shown[2 * k + 1]))
            for k, grade in enumerate(grades)
            if 2 * k in shown and 2 * k + 1 in shown
        ]
    return splits
