"""Calibration by grade, score band and segment, where errors that cancel in the total show."""

from dataclasses import replace

from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, listed, show, show_p
from reportlib.policy import GRADE_SHARE, at_most_amber, worst
from reportlib.results import (
    Block,
    Figure,
    Finding,
    Measure,
    Note,
    Section,
)
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.shape import NAMES, shape_measures, shape_table
from reportlib.sections.calibration.tables import (
    Tested,
    binomial_table,
    measures_of,
    prudent_bounds,
    rate_table,
    reading,
    run_tests,
    series_of,
)
from reportlib.sections.common import (
    MOST_BODY_ROWS,
    figure,
    interval_title,
)

CHAPTER = "calibration"


def by_grade(portfolio: Portfolio, sample: Sample, total: Tested) -> Section:
    """Test each grade, or each score band if there are no grades, and all of them together."""
    model, policy, period = portfolio.model, portfolio.policy, sample.label
    noun = "grade" if model.grade else "score band"
    if model.grade:
        parts, shown = groups.by_grade(sample, model.weight_kind, model.grades, policy.min_cell)
    else:
        parts = groups.by_band(sample, model.weight_kind, policy.min_cell)
        shown = [part for part in parts if part.size >= policy.min_cell]
    lines = [
        run_tests(
            portfolio, g, g.name, tests=len(shown), share=GRADE_SHARE, period=period, subject=g.name
        )
        for g in shown
    ]
    shape = shape_measures(portfolio, sample, total.group, parts)
    blocks, details = _tables(portfolio, noun, lines, total)
    blocks += [*_plot(portfolio, noun, lines), shape_table(portfolio, shape)]
    ordered = [part for part in parts if part.name != groups.NO_GRADE]
    table, bounds = prudent_bounds(portfolio, period, noun.capitalize(), ordered)
    if bounds:
        (blocks if total.group.defaults < 2 * policy.min_events else details).append(table)
    measures = [*measures_of(lines), *shape.values(), *bounds]
    not_run = [
        Note(NAMES[m.metric], m.reason) for m in shape.values() if m.status == "not_assessable"
    ]
    not_run += _too_small(noun, lines)
    if unshown := [name for name in model.grades if name not in {line.title for line in lines}]:
        reason = f"Fewer than {counted(policy.min_cell, 'row')} with a score and an outcome."
        measures += [
            Measure("jeffreys", None, period, "", name, status="not_assessable", reason=reason)
            for name in unshown
        ]
        not_run.append(Note(f"Calibration of grade {listed(unshown, 12)}", reason))
    finding = _grade_finding(noun, lines, shape)
    return Section(CHAPTER, blocks, [finding], measures, details=details, not_run=not_run)


def _tables(
    portfolio: Portfolio, noun: str, lines: list[Tested], total: Tested
) -> tuple[list[Block], list[Block]]:
    """The tables for the body, and those for the appendix."""
    first, period, everything = noun.capitalize(), total.group.name, [*lines, total]
    note = reading(portfolio, noun, len(lines), GRADE_SHARE)
    if noun != "grade":
        note = f"Bands hold about equal shares, safest first. {note}"
    if sum(line.group.rows for line in lines) < total.group.rows or any(
        line.title == groups.SMALL_GRADES for line in lines
    ):
        note += f" A {noun} with under {portfolio.policy.min_cell} rows has no line of its own."
    caption = f"Predicted and observed by {noun}, {period}"
    full = rate_table(caption, first, everything, note=note, strong=(len(lines),))
    binomial = binomial_table(portfolio, f"Binomial tests by {noun}, {period}", first, everything)
    if len(lines) <= MOST_BODY_ROWS:
        return [full], [binomial]
    shown = [*_most_telling(lines), total]
    caption = f"The {noun}s that depart most from their PDs, {period}"
    note = f"The appendix has all {len(lines)} {noun}s. {note}"
    return [rate_table(caption, first, shown, note=note, strong=(len(shown) - 1,))], [
        full,
        binomial,
    ]


def _grade_finding(noun: str, lines: list[Tested], shape: dict[str, Measure]) -> Finding:
    """One verdict on the parts, so that errors which cancel in the total still show."""
    slope, joint = shape["calibration_slope"], shape["hosmer_lemeshow"]
    judged = [*(line.measures["jeffreys"] for line in _worst_first(lines)), slope, joint]
    status = worst_light = worst(m.status for m in judged)
    # Floors make the safest PDs too high on purpose, so prudence in a part alone is never red.
    if not any(line.verdict.status == "red" and line.group.too_low for line in lines):
        status = at_most_amber(status)
    prefix = "grade " if noun == "grade" else ""
    sentences = _departures(lines, prefix)
    if slope.status == "amber" and slope.value is not None:
        spread = "more" if slope.value < 1 else "less"
        sentences.append(
            f"The PDs vary {spread} than the risk does: the calibration slope is "
            f"{show(slope.value)}, where 1 is right."
        )
    if joint.status == "amber" and joint.p_value is not None and not sentences:
        sentences.append(
            f"No single {noun} stands out, but together they miss their PDs by more than the limit "
            f"and chance allow (Hosmer-Lemeshow {show_p(joint.p_value)})."
        )
    if status == "not_assessable":
        sentences.append(f"There are too few events to test any {noun}.")
    elif status == "green":
        sentences.append(_no_departure(noun, lines, prefix))
        if slope.status == "green":
            sentences.append(f"The calibration slope is {show(slope.value)}, where 1 is right.")
            sentences.append(slope.reason)
    key = next((m.key for m in judged if m.status == worst_light != "green"), None)
    within_chance = status == "green" and any(m.within_chance for m in judged)
    text = " ".join(sentences).strip()
    return Finding(f"Calibration by {noun}", status, text, key=key, within_chance=within_chance)


def by_segment(portfolio: Portfolio, sample: Sample) -> Section:
    """Test each value of each segment. The finding is at most amber."""
    model = portfolio.model
    parts = [
        (column, group)
        for column in model.segments
        for group in groups.by_segment(sample, model.weight_kind, column, portfolio.policy.min_cell)
    ]
    if not parts:
        return Section(CHAPTER)
    lines = [
        run_tests(
            portfolio,
            group,
            f"{model.label(column)}: {group.name}",
            tests=len(parts),
            period=sample.label,
            segment=f"{column}={group.name}",
        )
        for column, group in parts
    ]
    status = at_most_amber(worst(line.verdict.status for line in lines))
    quoted = [replace(line, title=f"“{line.title}”") for line in lines]
    text = " ".join(_departures(quoted, "")) or _no_departure("segment", quoted, "")
    within_chance = status == "green" and bool(_within_chance(lines))
    key = _worst_first(lines)[0].measures["jeffreys"].key if status == "amber" else None
    caption = f"Predicted and observed by segment, {sample.label}"
    note = reading(portfolio, "segment", len(lines))
    note += f" Rare values, and those beyond the {groups.MOST_SEGMENT_VALUES} largest, are pooled."
    return Section(
        CHAPTER,
        findings=[
            Finding("Calibration by segment", status, text, key=key, within_chance=within_chance)
        ],
        measures=measures_of(lines),
        details=[rate_table(caption, "Segment", lines, note=note)],
        not_run=_too_small("segment", lines),
    )


def _plot(portfolio: Portfolio, noun: str, lines: list[Tested]) -> list[Figure]:
    if not lines:
        return []
    note = (
        f"Above the diagonal the PD is too low. Bars show the {interval_title(portfolio)}. Both "
        "axes are on a square-root scale, which spreads out the low PDs."
    )
    names = [line.title if noun == "grade" else "" for line in lines]
    caption = f"Calibration plot by {noun}"
    return [figure(caption, "calibration.calibration_plot", names, *series_of(lines), note=note)]


def _worst_first(lines: list[Tested]) -> list[Tested]:
    return sorted(
        lines, key=lambda x: (x.verdict.status != "red", not x.is_flagged, x.verdict.p_value)
    )


def _most_telling(lines: list[Tested]) -> list[Tested]:
    chosen = {line.title for line in _worst_first(lines)[: MOST_BODY_ROWS // 2]}
    return [line for line in lines if line.title in chosen]


def _departures(lines: list[Tested], prefix: str) -> list[str]:
    """A sentence on the groups whose PDs are too low, and one on those too high."""
    sentences = []
    for side, too_low in (("low", True), ("high", False)):
        if off := [line for line in lines if line.is_flagged and line.group.too_low == too_low]:
            clearest = _worst_first(off)[0]
            names = listed([line.title for line in off])
            if len(off) == 1:
                sentences.append(f"The PD is too {side} in {prefix}{names} ({clearest.rates}).")
            else:
                sentences.append(
                    f"The PDs are too {side} in {prefix.replace(' ', 's ')}{names}, most "
                    f"clearly in {prefix}{clearest.title} ({clearest.rates})."
                )
    return sentences


def _within_chance(lines: list[Tested]) -> list[Tested]:
    return [line for line in _worst_first(lines) if line.measures["jeffreys"].within_chance]


def _no_departure(noun: str, lines: list[Tested], prefix: str) -> str:
    tested = sum(line.verdict.status != "not_assessable" for line in lines)
    if not tested:
        return f"No {noun} has enough events for a test of its own."
    among = f"the {counted(tested, noun)} tested"
    text = f"The gap is within the limit in {among}."
    if past := _within_chance(lines):
        text = (
            f"The gap is past the limit in {len(past)} of {among}, but chance cannot be ruled out. "
            f"It is clearest in {prefix}{past[0].title} ({past[0].rates})."
        )
    if untested := len(lines) - tested:
        text += f" {counted(untested, noun)} had too few events."
    return text


def _too_small(noun: str, lines: list[Tested]) -> list[Note]:
    if names := [line.title for line in lines if line.verdict.status == "not_assessable"]:
        text = f"Too few events for a light: {listed(names, 12)}."
        return [Note(f"Calibration of {counted(len(names), noun)}", text)]
    return []
