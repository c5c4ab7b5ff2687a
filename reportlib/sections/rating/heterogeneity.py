"""Whether each grade has more events than the safer one before it."""

from dataclasses import replace
from itertools import pairwise
from math import log, sqrt

import numpy as np
from scipy.special import ndtr

from reportlib.cache import cached
from reportlib.config import Policy
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, listed, show
from reportlib.metrics.inputs import WeightKind
from reportlib.metrics.rating.scale import heterogeneity_test
from reportlib.policy import OTHER_SHARE, judge
from reportlib.results import Cell, Column, Finding, Measure, Note, Section, Table, light
from reportlib.sections.calibration.groups import (
    Group,
    groups_of,
    relative_gap,
)
from reportlib.sections.common import MOST_BODY_ROWS
from reportlib.sections.rating.pairs import Pair, compared, graded_cohort, pair_counts

_HETEROGENEITY = Note(
    "Heterogeneity",
    "For neighbouring grades with event rates r₁ (the safer) and r₂, and a pooled rate P, z = "
    "(r₂ − r₁) / √(P(1 − P)(1/N₁ + 1/N₂)) and p = 1 − Φ(z). Here a small p is good. An "
    "inversion is judged by Fisher's exact test. The EBA's validation handbook asks for the "
    "analysis and prescribes no statistic.",
)


def heterogeneity(portfolio: Portfolio, sample: Sample) -> Section:
    """Compare neighbouring grades, and the two halves of the scale, in a graded, tested sample."""
    model, policy = portfolio.model, portfolio.policy
    grades, halves = _grades_and_halves(sample, model.weight_kind, model.grades)
    pairs = list(pairwise(grade for grade in grades if grade.size >= policy.min_cell))
    if not pairs:
        reason = f"Fewer than two grades have {counted(policy.min_cell, 'row')} in {sample.label}."
        return Section("rating", not_run=[Note("Heterogeneity", reason)])
    key = {"period": sample.label}
    steps = [_step("heterogeneity", p, policy, len(pairs), subject=p[1].name, **key) for p in pairs]
    across = _step("heterogeneity_halves", (halves[0], halves[1]), policy, 1, **key)
    if across.status is None and _is_flat(halves[0], halves[1], policy):
        across = replace(across, status="amber", reason="Hardly differ")
    columns = [Column("Grades"), Column("Safer", "percent"), Column("Riskier", "percent")]
    columns += [Column("p-value", "p"), Column("Reading"), Column("Status", "light")]
    titles = [*(f"{a.name} and {b.name}" for a, b in pairs), "Safer and riskier half"]
    rows: list[list[Cell]] = [
        [title, safer.rate, riskier.rate, m.p_value, _reading(m), light(m)]
        for title, (safer, riskier), m in zip(
            titles, [*pairs, halves], [*steps, across], strict=True
        )
    ]
    note = (
        "A small p-value shows that the riskier grade does have more events. Safe grades have few, "
        "so it is normal that they are not shown to differ."
    )
    table = Table(f"Event rates of neighbouring grades, {sample.label}", columns, rows, note)
    blocks, details = ([table], []) if len(pairs) < MOST_BODY_ROWS else ([], [table])
    named = [*((g, "grade_event_rate", g.name) for g in (pairs[0][0], *(b for _, b in pairs)))]
    named += [(half, "half_event_rate", half.name) for half in halves]
    rates = [
        Measure(metric, g.rate, sample.label, "", name, n=g.rows, events=g.events)
        for g, metric, name in named
    ]
    finding = _order_finding(sample.label, pairs, steps, halves, across)
    not_run = []
    if untested := [t for t, m in zip(titles, steps, strict=False) if m.status == "not_assessable"]:
        not_run = [Note("Heterogeneity", f"Too few events in grades {'; '.join(untested)}.")]
    measures = [*steps, across, *rates]
    return Section(
        "rating", [*blocks], [finding], measures, [], [*details], [_HETEROGENEITY], not_run
    )


def _step(metric: str, pair: Pair, policy: Policy, tests: int, **key: str) -> Measure:
    """Green if shown to differ, amber or red if inverted, and no light if neither is shown."""
    safer, riskier = pair
    result = compared(metric, heterogeneity_test, pair, policy, key)
    if result.p_value is None:
        return result
    inverted = heterogeneity_test(*pair_counts(riskier, safer), exact=True).p_value
    gap = relative_gap(safer.rate, riskier.rate)
    status = judge(gap, policy.inversion_gap, inverted, policy, tests=tests)
    if result.status == "not_assessable":
        return result
    if status != "green":
        return replace(result, status=status, reason="Inverted")
    if result.p_value < policy.p_value.amber:
        return replace(result, status="green", reason="Distinct")
    return replace(result, reason="Not shown to differ")


def _is_flat(safer: Group, riskier: Group, policy: Policy) -> bool:
    """Whether the riskier rate is shown to exceed the safer by less than a gap that matters."""
    if not (0 < safer.rate < 1 and 0 < riskier.rate < 1):
        return False
    error = sqrt(sum((1 - group.rate) / group.defaults for group in (safer, riskier)))
    short = log(riskier.rate / safer.rate / (1 + policy.calibration_gap.red))
    return bool(ndtr(short / error) < policy.p_value.amber * OTHER_SHARE)


def _order_finding(
    period: str, pairs: list[Pair], steps: list[Measure], halves: list[Group], across: Measure
) -> Finding:
    safer, riskier = (show(half.rate, "percent") for half in halves)
    text = (
        f"In {period} the event rate was {safer} in the safer grades and {riskier} in the riskier"
    )
    flagged = [m for m in (across, *steps) if m.status in ("amber", "red")]
    if across in flagged:
        text += ": the grades do not put risk in order."
    elif across.status != "green":
        text += ", on too few events to show a difference."
    else:
        distinct = sum(m.status == "green" for m in steps)
        text += f". Of {counted(len(steps), 'pair')} of neighbours, {distinct} clearly differ"
        text += "s." if distinct == 1 else "."
    inverted = [
        f"{a.name} ({show(a.rate, 'percent')}) is above {b.name} ({show(b.rate, 'percent')})"
        for (a, b), m in zip(pairs, steps, strict=True)
        if m in flagged
    ]
    if inverted:
        text += f" Against the order of the scale, {listed(inverted, 3)}."
    if flagged:
        return Finding("Order of the grades", "amber", text, key=flagged[0].key)
    return Finding("Order of the grades", across.status or "not_assessable", text, key=across.key)


def _reading(step: Measure) -> str:
    return "Too few events" if step.status == "not_assessable" else step.reason


@cached
def _grades_and_halves(
    sample: Sample, weight_kind: WeightKind, grades: tuple[str, ...]
) -> tuple[list[Group], list[Group]]:
    """The filled grades, and the two sides of the cut between grades that is nearest the median."""
    cohort, codes = graded_cohort(sample, weight_kind), sample.rows[roles.GRADE].to_numpy()
    reached = np.cumsum(np.bincount(codes, cohort.weights))
    riskier = codes > np.argmin(abs(reached / reached[-1] - 0.5))
    halves = groups_of(cohort, riskier.astype(np.intp), ["safer", "riskier"])
    return groups_of(cohort, codes, list(grades)), halves
