"""Calibration by grade, segment and exposure, where errors that cancel in the total show."""

from typing import Any

from reportlib.data import roles, slices
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, listed, show, show_limit
from reportlib.results import Measure, Note, Section
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.bounds import prudent_bounds
from reportlib.sections.calibration.groups import Group, basis_of
from reportlib.sections.calibration.rates import (
    RateLine,
    binomial_table,
    line_of,
    rate_table,
    series_of,
)
from reportlib.sections.calibration.shape import whole_range
from reportlib.sections.common import interval_title, key_chart, named, placement, section, skipped
from reportlib.sections.lines import in_sentence, verdict_on

CHAPTER = "calibration"


def by_grade(portfolio: Portfolio, sample: Sample, total: RateLine | None = None) -> Section:
    """Test each grade, or each score band if there are no grades, and all of them together.

    Given the `total` that is judged, it also tests runs of neighbours, and draws.
    """
    model, min_cell, basis = portfolio.model, portfolio.policy.min_cell, basis_of(portfolio)
    bins = portfolio.options.get("bins")
    noun, note, cut = "grade" if model.grade and not bins else "score band", "", None
    if bins:
        everything = groups.by_own_bands(sample, basis, bins, model.grades, min_cell)
        note = f"Safest first. An edge that would set under {min_cell} customers apart is left out."
    elif model.grade:
        cut = portfolio.grades(sample)
        everything = groups.by_slice(sample, basis, cut)
        if any(len(part.values) > 1 for part in cut):
            note = f"A grade with under {min_cell} customers is joined to a neighbour."
    else:
        everything = groups.by_band(sample, basis, min_cell)
        note = "Bands hold about equal shares, safest first."
    title = f"Calibration by {noun}"
    if not everything or slices.is_small(sample, min_cell):
        return verdict_on(title, noun, []) if total else section(CHAPTER)

    def line(group: Group, **key: Any) -> RateLine:
        name = in_sentence(noun, group.name) if noun == "grade" else group.name
        return _line(portfolio, sample, group, group.name, name, **key)

    lines = [line(group, subject=group.name) for group in everything]
    first, where = noun.capitalize(), named(sample)
    ordered = [group for group in everything if group.name != slices.NO_GRADE]
    of_all = [
        whole_range(portfolio, sample, everything) if model.has_pds else None,
        prudent_bounds(portfolio, sample, first, ordered) if model.has_pds else None,
        None if bins else _grades_without_line(portfolio, sample, lines),
    ]
    if total is None:
        return section(CHAPTER, [each.measures for each in lines], of_all)
    runs = [
        line(group, segment=f"{noun}s={group.name}")
        for group in ([] if bins else groups.by_run(sample, basis, cut, min_cell))
    ]
    rows, caption = [*lines, *runs, total], f"Predicted and observed by {noun}, {where}"
    lead = f"Each {noun} is tested, and so are {counted(len(runs), 'run')} of neighbours."
    return section(
        CHAPTER,
        verdict_on(title, "group", [*lines, *runs], lead)
        if runs
        else verdict_on(title, noun, lines),
        rate_table(portfolio, caption, first, rows, note, strong=[-1]),
        binomial_table(portfolio, f"Binomial tests by {noun}, {where}", first, rows),
        _plot(portfolio, noun, lines),
        of_all,
    )


def by_segment(portfolio: Portfolio, sample: Sample) -> Section:
    """Test each value of each segment. One that is not material counts for amber at most."""
    basis, material, lines = basis_of(portfolio), portfolio.policy.material_share, []
    total = groups.whole(sample, basis)
    for column in portfolio.model.segments:
        parts = {part.name: part for part in portfolio.slices(column, sample)}
        for group in groups.by_slice(sample, basis, list(parts.values())):
            part, share = parts[group.name], group.weight / total.weight
            of_events = share * group.rate / total.rate if total.rate else 0
            is_small = max(share, of_events, group.exposure) < material
            name = f"“{part.title}”"
            lines.append(
                _line(portfolio, sample, group, part.title, name, is_small, segment=part.key)
            )
    if not lines:
        return section(CHAPTER)
    caption = f"Predicted and observed by segment, {named(sample)}"
    note = f"A segment with {show_limit(material)} of the rows, events or exposure can make it red."
    verdict = verdict_on("Calibration by segment", "segment", lines)
    where = placement(portfolio, *verdict.findings)
    return section(
        CHAPTER, verdict, rate_table(portfolio, caption, "Segment", lines, note, placement=where)
    )


def by_exposure(portfolio: Portfolio, sample: Sample) -> Section:
    """Test the loans by size. Exposure makes the bands, and is never a count."""
    title = "Calibration by exposure"
    if roles.EXPOSURE not in sample:
        return skipped(CHAPTER, title, "The settings name no exposure.", is_named=True)
    bands = groups.by_exposure(sample, basis_of(portfolio), portfolio.policy.min_cell)
    if not bands:
        return skipped(CHAPTER, title, "The exposures do not differ enough.", is_named=True)
    lines = []
    for band in bands:
        label = f"{band.name} ({show(band.exposure, 'percent')})"
        name = f"“{band.name}”, with {show(band.exposure, 'percent')} of the exposure"
        key = f"{portfolio.model.exposure}={band.name}"
        lines.append(_line(portfolio, sample, band, label, name, segment=key))
    caption = f"Predicted and observed by size of exposure, {named(sample)}"
    note = "Each band's share of the exposure is in brackets. Every row counts once."
    verdict = verdict_on(title, "band", lines)
    where = placement(portfolio, *verdict.findings)
    return section(
        CHAPTER, verdict, rate_table(portfolio, caption, "Size", lines, note, placement=where)
    )


def _line(
    portfolio: Portfolio,
    sample: Sample,
    group: Group,
    title: str,
    name: str,
    is_warning: bool = False,
    **key: str,
) -> RateLine:
    key["period"] = sample.label
    return line_of(portfolio, group, title, key, name, is_warning=is_warning)


def _grades_without_line(
    portfolio: Portfolio, sample: Sample, lines: list[RateLine]
) -> Section | None:
    """A measure with the reason for each grade of the scale that has no line."""
    shown = {line.title for line in lines}
    if not (names := [name for name in portfolio.model.grades if name not in shown]):
        return None
    reason = f"It, or a neighbour, has under {counted(portfolio.policy.min_cell, 'customer')}."
    measures = [
        Measure("jeffreys", None, sample.label, "", name, status="not_assessable", reason=reason)
        for name in names
    ]
    note = Note(f"Calibration of grade {listed(names, 12)}", reason)
    return section(CHAPTER, measures, not_run=[note])


def _plot(portfolio: Portfolio, noun: str, lines: list[RateLine]) -> Section:
    note = (
        f"Above the diagonal the PD is too low. Bars show the {interval_title(portfolio)}. Both "
        "axes are on a square-root scale, which spreads out the low PDs."
    )
    names = [line.title if noun == "grade" else "" for line in lines]
    caption = f"Calibration plot by {noun}"
    chart, title = "calibration.calibration_plot", f"Observed against predicted, by {noun}"
    return key_chart(caption, chart, names, *series_of(lines), note=note, title=title)
