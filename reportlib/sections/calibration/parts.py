"""Calibration by grade, score band and segment, where errors that cancel in the total show."""

from reportlib.checks import GRADE_SHARE
from reportlib.data import slices
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding, untested
from reportlib.formats import counted, listed
from reportlib.results import Figure, Finding, Measure, Note, Section
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.bounds import prudent_bounds
from reportlib.sections.calibration.rates import (
    Line,
    binomial_table,
    line_of,
    rate_table,
    series_of,
)
from reportlib.sections.calibration.shape import whole_range
from reportlib.sections.common import figure, interval_title, named, section

CHAPTER = "calibration"


def by_grade(portfolio: Portfolio, sample: Sample, total: Line) -> Section:
    """Test each grade, or each score band if there are no grades, and all of them together."""
    model, min_cell = portfolio.model, portfolio.policy.min_cell
    noun, note = "grade" if model.grade else "score band", ""
    if model.grade:
        everything = groups.by_grade(sample, model.grades)
        shown = groups.by_slice(sample, slices.by_grade(sample, model.grades, min_cell))
    else:
        everything = groups.by_band(sample, min_cell)
        shown = [band for band in everything if band.customers >= min_cell]
        note = "Bands hold about equal shares, safest first. "
    if shown != everything:
        note += f"A {noun} with under {min_cell} customers has no line of its own."
    lines = [
        line_of(
            portfolio,
            group,
            group.name,
            {"period": sample.label, "subject": group.name},
            group.name,
            share=GRADE_SHARE,
            tests=len(shown),
        )
        for group in shown
    ]
    title, first, where = f"Calibration by {noun}", noun.capitalize(), named(sample)
    ordered = [group for group in everything if group.name != slices.NO_GRADE]
    rows = [*lines, total]
    return section(
        CHAPTER,
        _verdict(title, noun, lines),
        rate_table(f"Predicted and observed by {noun}, {where}", first, rows, note, strong=[-1]),
        binomial_table(portfolio, f"Binomial tests by {noun}, {where}", first, rows),
        _plot(portfolio, noun, lines),
        whole_range(portfolio, sample, everything),
        prudent_bounds(portfolio, sample.label, first, ordered),
        _unshown(portfolio, sample, lines),
    )


def by_segment(portfolio: Portfolio, sample: Sample) -> Section | None:
    """Test each value of each segment. The finding is at most amber."""
    parts = []
    for column in portfolio.model.segments:
        found = {part.name: part for part in portfolio.slices(column)}
        parts += [(found[g.name], g) for g in groups.by_slice(sample, list(found.values()))]
    if not parts:
        return None
    lines = [
        line_of(
            portfolio,
            group,
            part.title,
            {"period": sample.label, "segment": part.key},
            f"“{part.title}”",
            tests=len(parts),
            is_warning=True,
        )
        for part, group in parts
    ]
    caption = f"Predicted and observed by segment, {named(sample)}"
    return section(
        CHAPTER,
        _verdict("Calibration by segment", "segment", lines),
        rate_table(caption, "Segment", lines, placement="body_if_raised"),
    )


def _verdict(title: str, noun: str, lines: list[Line]) -> Section:
    checks = [line.check for line in lines]
    verdict = Finding(title, "not_assessable", f"No {noun} is large enough to be named.")
    return section(
        CHAPTER,
        finding(title, checks, noun=noun) if checks else verdict,
        [line.measures for line in lines],
        not_run=untested(title, checks),
    )


def _unshown(portfolio: Portfolio, sample: Sample, lines: list[Line]) -> Section | None:
    """The grades of the scale that have no line."""
    shown = {line.title for line in lines}
    if not (names := [name for name in portfolio.model.grades if name not in shown]):
        return None
    reason = f"Fewer than {counted(portfolio.policy.min_cell, 'customer')} with an outcome."
    measures = [
        Measure("jeffreys", None, sample.label, "", name, status="not_assessable", reason=reason)
        for name in names
    ]
    note = Note(f"Calibration of grade {listed(names, 12)}", reason)
    return section(CHAPTER, measures, not_run=[note])


def _plot(portfolio: Portfolio, noun: str, lines: list[Line]) -> Figure | None:
    if not lines:
        return None
    note = (
        f"Above the diagonal the PD is too low. Bars show the {interval_title(portfolio)}. Both "
        "axes are on a square-root scale, which spreads out the low PDs."
    )
    names = [line.title if noun == "grade" else "" for line in lines]
    caption = f"Calibration plot by {noun}"
    return figure(caption, "calibration.calibration_plot", names, *series_of(lines), note=note)
