"""Whether the segments within a grade have the same event rate."""

from dataclasses import replace

import numpy as np

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, show, show_p
from reportlib.metrics.inputs import WeightKind
from reportlib.metrics.rating.scale import homogeneity_test
from reportlib.policy import at_most_amber, doubt, judge, worst
from reportlib.results import Block, Cell, Column, Finding, Measure, Note, Section, Table, light
from reportlib.sections.calibration.groups import (
    groups_of,
    relative_gap,
    segment_codes,
)
from reportlib.sections.common import MOST_BODY_ROWS
from reportlib.sections.rating.pairs import Pair, compared, graded_cohort, has_events, pair_counts

_HOMOGENEITY = Note(
    "Homogeneity",
    "The same z, on both sides, for one segment of a grade against the rest of that grade. A small "
    "p says that the grade mixes different risks. The light rests on Fisher's exact test.",
)


def homogeneity(portfolio: Portfolio, sample: Sample) -> Section:
    """Compare each segment with the rest of its grade, in a graded, tested sample."""
    model, policy = portfolio.model, portfolio.policy
    splits = [
        (column, grade, pair)
        for column in model.segments
        for grade, pair in _splits(sample, model.weight_kind, model.grades, column, policy.min_cell)
    ]
    testable = [split for split in splits if has_events(split[2], policy)]
    if not testable:
        reason = "No grade has two segments and enough events to compare them."
        reason = reason if model.segments else "The settings name no segments."
        return Section("rating", not_run=[Note("Homogeneity", reason)])
    measures, rates = [], []
    for column, grade, pair in testable:
        key = {"period": sample.label, "segment": f"{column}={pair[1].name}", "subject": grade}
        result = compared("homogeneity", homogeneity_test, pair, policy, key)
        low, high = sorted(group.rate for group in pair)
        p_value = homogeneity_test(*pair_counts(*pair), exact=True).p_value
        gap, limit = relative_gap(high, low), policy.homogeneity_gap
        status = judge(gap, limit, p_value, policy, tests=len(testable))
        measures.append(replace(result, status=status, reason=doubt(status, gap, limit)))
        for metric, g in zip(("rest_event_rate", "grade_event_rate"), pair, strict=True):
            rates.append(Measure(metric, g.rate, n=g.rows, events=g.events, **key))  # type: ignore[arg-type]
    ranked = sorted(
        zip(measures, testable, strict=True), key=lambda x: (x[0].status == "green", x[0].p_value)
    )
    rows: list[list[Cell]] = [
        [
            grade,
            f"{model.label(column)}: {part.name}",
            part.rows,
            part.rate,
            rest.rate,
            m.p_value,
            light(m),
        ]
        for m, (column, grade, (rest, part)) in ranked[:MOST_BODY_ROWS]
    ]
    columns = [
        Column("Grade"),
        Column("Segment"),
        Column("Rows", "count"),
        Column("Event rate", "percent"),
    ]
    columns += [
        Column("Rest of the grade", "percent"),
        Column("p-value", "p"),
        Column("Status", "light"),
    ]
    note = (
        f"The {len(rows)} clearest differences of {len(testable)} tested."
        if len(rows) < len(testable)
        else ""
    )
    details: list[Block] = [Table(f"Segments within grades, {sample.label}", columns, rows, note)]
    status = at_most_amber(worst(m.status for m in measures))
    clearest, (column, grade, (rest, part)) = ranked[0]
    text = (
        f"In {counted(len(testable), 'comparison')}, no segment clearly differs from the rest of "
        "its grade."
    )
    if past := sum(m.within_chance for m in measures) * (status == "green"):
        text += f" The gap is past the limit in {past} of them, but chance cannot be ruled out."
    if status == "amber":
        text = (
            f"Grades mix different risks in {sum(m.status != 'green' for m in measures)} of "
            f"{counted(len(testable), 'comparison')}. Within grade {grade}, "
            f"{model.label(column)}: {part.name} has an event rate of "
            f"{show(part.rate, 'percent')} against {show(rest.rate, 'percent')} "
            f"for the rest ({show_p(clearest.p_value or 0)})."
        )
    finding = Finding(
        "Uniformity within grades", status, text, key=clearest.key, within_chance=bool(past)
    )
    skipped = len(splits) - len(testable)
    not_run = [
        Note(f"Homogeneity of {counted(skipped, 'segment')} within grades", "Too few events.")
    ]
    return Section(
        "rating",
        [],
        [finding],
        measures + rates,
        [],
        details,
        [_HOMOGENEITY],
        not_run if skipped else [],
    )


@cached
def _splits(
    sample: Sample, weight_kind: WeightKind, grades: tuple[str, ...], column: str, min_cell: int
) -> list[tuple[str, Pair]]:
    """For each grade and value of a segment, the rest of the grade and that value's part of it."""
    cohort = graded_cohort(sample, weight_kind)
    codes, names = segment_codes(sample, weight_kind, column, min_cell)
    cells = 2 * sample.rows[roles.GRADE].to_numpy().astype(np.intp)
    values = np.flatnonzero(np.bincount(codes)).tolist()
    splits = []
    for value in values[:1] if len(values) == 2 else values:  # two values are one comparison
        found = groups_of(cohort, cells + (codes == value), list(map(str, range(2 * len(grades)))))
        shown = {int(group.name): group for group in found if group.size >= min_cell}
        splits += [
            (grade, (shown[2 * k], replace(shown[2 * k + 1], name=names[value])))
            for k, grade in enumerate(grades)
            if 2 * k in shown and 2 * k + 1 in shown
        ]
    return splits
