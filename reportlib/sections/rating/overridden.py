"""Overrides: which way they go and how far, and whether the outcomes bear them out."""

from dataclasses import replace

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.checks import Check, Gap, Rule, Undefined, judge
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import defaulters, is_small, neighbours
from reportlib.errors import UndefinedError
from reportlib.findings import finding, untested
from reportlib.formats import counted, show
from reportlib.metrics.calibration.effective import as_cohort
from reportlib.metrics.calibration.grades import jeffreys_test
from reportlib.metrics.comparison import AucGap, delong_test
from reportlib.metrics.inputs import Floats, Integers
from reportlib.results import Measure, Note, Section
from reportlib.sections.calibration.groups import Group, basis_of, groups_of, predicted
from reportlib.sections.calibration.rates import check_rate
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    calibration_sample,
    measure,
    named,
    require_events,
    section,
    skipped,
)
from reportlib.sections.options import chapter
from reportlib.sections.rating.years import on_scale
from reportlib.tables import Columns, table

TITLE = "Outcomes of overrides"
UP, REST, DOWN = DIRECTIONS = ("Upgraded", "Not moved", "Downgraded")
MAX_NOTCHES = 3  # longer moves share a line
_ACTION = "Review the grounds on which these overrides are given and approved."
_METHOD = Note(
    "Overrides",
    "Upgrades and downgrades are each held against the PD of their final grade, by Jeffreys' test "
    "of a PD that is too low. Without a master scale, that is the mean PD of the grade's other "
    "ratings. If those have more events than predicted, the PD is raised by the same factor, so "
    "that a bad year is not put down to the overrides. The Gini of the grades before and after "
    "is compared by DeLong's paired test.",
)

_COLUMNS: Columns = [
    ("Rating", "text"),
    ("Rows", "count"),
    ("Share", "percent"),
    ("Mean notches", "ratio"),
    ("Events", "count"),
    ("Final PD", "percent"),
    ("Event rate", "percent"),
    ("p-value", "p"),
    ("Status", "light"),
]
_NOTCHES = (pl.col(roles.GRADE) - pl.col(roles.GRADE_BEFORE)).fill_null(0)


@chapter()
def overrides(portfolio: Portfolio) -> Section:
    """With `grade_before_override`: direction, notches and events, and the two Ginis."""
    model, window = portfolio.model, portfolio.window
    if not model.grade_before_override:
        return section("")
    if not window:
        return skipped("rating", TITLE, NO_MATURE_PERIOD, is_said=True)
    sample = calibration_sample(portfolio)
    notches = sample.select(roles.GRADE, roles.GRADE_BEFORE).select(_NOTCHES).to_series().to_numpy()
    min_cell = portfolio.policy.min_cell
    if not sample.having(roles.GRADE).has_weight or is_small(sample, min_cell):
        return skipped("rating", TITLE, "Too few rows have a grade and an outcome.", is_said=True)
    side = np.sign(notches).astype(np.intp) + 1
    for run in neighbours(side, sample.design, min_cell):
        rows = np.isin(side, run)
        side[rows] = np.bincount(side[rows]).argmax()  # too few to show count as their neighbours
    pd = _final_pds(portfolio, sample, notches == 0)
    sides = {g.name: g for g in groups_of(as_cohort(sample.y, pd, sample.design), side, DIRECTIONS)}
    if not (moved := [sides[name] for name in (UP, DOWN) if name in sides]):
        reason = f"In {named(sample)}, under {counted(min_cell, 'customer')} were moved either way."
        return skipped("rating", TITLE, reason, is_said=True)
    rest = sides.get(REST)
    level = max(rest.rate / rest.pd, 1) if rest and rest.pd else 1
    checks = {group.name: _check(portfolio, sample, group, level) for group in moved}
    gini, ginis, sentence = _gini(portfolio, sample)
    leads = [
        f"{counted(g.rows, f'{g.name.lower()} rating')} had an event rate of "
        f"{show(g.rate, 'percent')}, against a PD of {show(g.pd, 'percent')}."
        for g in moved
    ]
    every = [*checks.values(), gini]
    return section(
        "rating",
        finding(TITLE, every, f"In {named(sample)}, {' '.join(leads)} {sentence}", noun="test"),
        _exhibit(portfolio, sample, pd, notches, side, checks, level),
        [every, ginis],
        methods=[_METHOD],
        not_run=untested(TITLE, every),
    )


def _final_pds(portfolio: Portfolio, sample: Sample, unmoved: np.ndarray) -> Floats:
    """The PD of each row's final grade. Its score may be the model's, from before the override."""
    if portfolio.model.master_scale:
        return on_scale(portfolio, sample).score
    own, size = predicted(sample, basis_of(portfolio)), len(portfolio.model.grades)
    codes = sample[roles.GRADE].fill_null(size).to_numpy()
    weights = sample.design.row_weights(sample.n) * unmoved
    totals, sums = (np.bincount(codes, each, size + 1)[codes] for each in (weights, weights * own))
    return np.where(unmoved | (totals == 0), own, sums / np.where(totals > 0, totals, 1))


def _check(portfolio: Portfolio, sample: Sample, group: Group, level: float) -> Check:
    """The check of a PD that is too low alone: a prudent override is no fault."""
    policy, raised = portfolio.policy, replace(group, pd=min(group.pd * level, 1))
    own = {"calibration_gap": policy.override_gap, "judge_prudence": False}
    test = jeffreys_test(*raised.counts)
    found = _measure("override_test", test.p_value, sample, group, p_value=test.p_value)
    name = f"the {group.name.lower()} ratings"
    check = check_rate(raised, test, found, policy.model_copy(update=own), name, action=_ACTION)
    detail = f"{show(group.rate, 'percent')} against a PD of {show(group.pd, 'percent')}"
    return replace(check, detail=detail)


def _measure(
    metric: str, value: float, sample: Sample, group: Group, p_value: float | None = None
) -> Measure:
    counts: dict = {"n": group.rows, "events": group.events}
    return measure(metric, value, sample, subject=group.name, p_value=p_value, **counts)


@cached
def _paired_test(graded: Sample) -> AucGap:
    final = graded[roles.GRADE]
    return delong_test(graded.y, graded[roles.GRADE_BEFORE].fill_null(final), final, graded.design)


def _gini(portfolio: Portfolio, sample: Sample) -> tuple[Check, list[Measure], str]:
    """The check of the fall in the grades' Gini, both Ginis, and a sentence on them."""
    graded, policy = sample.having(roles.GRADE), portfolio.policy
    fault = "The overrides make the ranking worse."
    rule, name = Rule(policy.gini_drop, "fall", fault=fault, action=_ACTION), "the Gini"
    try:
        require_events(portfolio, graded)
        if (test := _paired_test(graded)).baseline <= 0.5:
            raise UndefinedError("The grades before the overrides do not rank.")
    except UndefinedError as error:
        found = Measure("override_gini_drop", None, sample.label)
        return judge(found, Undefined(str(error)), rule, policy, name=name), [], ""
    before, after = 2 * test.baseline - 1, 2 * test.auc - 1
    gap = Gap.normal(1 - after / before, 2 * test.standard_error / before, count=defaulters(graded))
    found = measure("override_gini_drop", gap.size, graded, p_value=gap.p_value)
    detail = f"{show(before)} before the overrides and {show(after)} after"
    ginis = [measure("gini_before_override", before, graded)]
    ginis.append(measure("gini_after_override", after, graded))
    check = judge(found, gap, rule, policy, name=name, detail=detail)
    return check, ginis, f"The Gini of the grades is {detail}."


def _by_distance(sample: Sample, notches: Integers, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The `rows` of one direction by the length of their move, if that cuts them at all."""
    distance, parts = np.minimum(abs(notches), MAX_NOTCHES).astype(np.intp), {}
    for run in neighbours(distance[rows], sample.design.take(rows), sample.min_cell):
        span = " to ".join(dict.fromkeys(map(str, (run[0], run[-1]))))
        span = f"{run[0]} or more" if run[-1] == MAX_NOTCHES else span
        parts[f"by {span} {'notch' if span == '1' else 'notches'}"] = rows & np.isin(distance, run)
    return parts if len(parts) > 1 else {}


def _exhibit(
    portfolio: Portfolio,
    sample: Sample,
    pd: Floats,
    notches: Integers,
    side: Integers,
    checks: dict[str, Check],
    level: float,
) -> Section:
    cohort, parts = as_cohort(sample.y, pd, sample.design), {}
    for code, name in enumerate(DIRECTIONS):
        parts[name] = side == code
        if name in checks:
            lengths = _by_distance(sample, notches, parts[name])
            parts |= {f"{name} {length}": rows for length, rows in lengths.items()}
    lines, measures = [], []
    for name, rows in parts.items():
        found = groups_of(cohort, rows.astype(np.intp), ["", name])
        for group in (group for group in found if group.name):
            share, check = group.weight / cohort.weights.sum(), checks.get(name)
            mean = float(np.average(abs(notches[rows]), weights=cohort.weights[rows]))
            figures = [share, None if name == REST else mean, group.events, group.pd, group.rate]
            lines.append([name, group.rows, *figures, check and check.measure, check])
            own = {"direction_share": share, "notches": mean, "pd": group.pd, "rate": group.rate}
            measures += [_measure(f"override_{m}", x, sample, group) for m, x in own.items()]
    note = "The PD is that of the final grade, and a small p-value says that it is too low."
    if level > 1:
        note += (
            f" The test raises it by {show(level - 1, 'percent')}, as the other ratings need too."
        )
    if hidden := int(np.count_nonzero(np.sign(notches) + 1 != side)):
        note += (
            f" Too few to show, and so counted with their neighbours: {counted(hidden, 'rating')}."
        )
    if empty := sample[roles.GRADE_BEFORE].null_count():
        note += f" {counted(empty, 'row')} with no grade before the override count as not moved."
    strong = [at for at, line in enumerate(lines) if line[0] in DIRECTIONS]
    caption = f"Overrides by direction and length, {named(sample)}"
    return section("rating", table(caption, _COLUMNS, lines, note, strong=strong), measures)
