"""Whether the model is as right for one protected group as for another."""

from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, showable
from reportlib.results import Measure, Section
from reportlib.sections.calibration.groups import basis_of, by_slice
from reportlib.sections.calibration.rates import RateLine, line_of, rate_table
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    interval_title,
    named,
    section,
    skipped,
)
from reportlib.sections.lines import verdict_on
from reportlib.sections.populations import BOOKED
from reportlib.sections.ranking.cutoff import flagged
from reportlib.sections.ranking.gini import GINI
from reportlib.sections.ranking.metric import measured
from reportlib.sections.rates import first_flagged, rate_measure
from reportlib.sections.scorecard.groups import protected_slices
from reportlib.tables import Columns, table

CHAPTER, TITLE = "fairness", "Calibration by protected group"
SUBJECT = "protected"  # a column may be a segment too, with figures of the same names
ERRORS = {"false_positive_rate": "Non-events flagged", "false_negative_rate": "Events passed"}
_ACTION = "Find why the score means another risk in these groups."


def outcomes_by_group(portfolio: Portfolio) -> Section:
    """Each group's calibration, Gini and error rates at the cut-off, in the window."""
    model, window = portfolio.model, portfolio.window
    if not window:
        return skipped(CHAPTER, TITLE, NO_MATURE_PERIOD, is_said=True)
    tested, lines = window.tested, []
    figures: dict[str, list[Measure]] = {}
    for column in model.protected if portfolio.reference.tested.has_weight else ():
        parts = protected_slices(portfolio, column, tested)
        lines += _calibration(portfolio, tested, parts)
        figures |= _ranking_and_errors(portfolio, tested, parts)
    if not lines:
        return skipped(CHAPTER, TITLE, "No group is large enough to be named.", is_said=True)
    booked = BOOKED * bool(model.decision)
    columns: Columns = [
        ("Group", "text"),
        ("Gini", "number"),
        (interval_title(portfolio), "number"),
    ]
    note = booked
    if model.cutoff is not None:
        for title in ERRORS.values():
            columns = [*columns, (title, "percent"), (interval_title(portfolio), "percent")]
        note += (
            " The error rates are the cut-off's false positive and false negative rates, and are "
            "left out if they would describe a few customers."
        )
        note += " Only overrides are both booked and flagged." * bool(model.decision)
    rows = [
        [title, *(cell for each in found for cell in (each, each.interval))]
        for title, found in figures.items()
    ]
    where = named(window)
    return section(
        CHAPTER,
        verdict_on(TITLE, "group", lines),
        rate_table(portfolio, f"Predicted and observed by group, {where}", "Group", lines, booked),
        table(f"Ranking and errors by group, {where}", columns, rows, note.strip()),
        list(figures.values()),
    )


def _calibration(portfolio: Portfolio, tested: Sample, parts: list[Slice]) -> list[RateLine]:
    by_name, lines = {part.name: part for part in parts}, []
    for group in by_slice(tested, basis_of(portfolio), parts):
        part = by_name[group.name]
        key = {"period": tested.label, "segment": part.key, "subject": SUBJECT}
        name = f"“{part.title}”"
        lines.append(
            line_of(portfolio, group, part.title, key, name, is_warning=True, action=_ACTION)
        )
    return lines


def _ranking_and_errors(
    portfolio: Portfolio, tested: Sample, parts: list[Slice]
) -> dict[str, list[Measure]]:
    figures = {
        part: [
            measured(portfolio, GINI, part.of(tested)).measure(segment=part.key, subject=SUBJECT)
        ]
        for part in parts
    }
    if parts and (cutoff := first_flagged(portfolio)) is not None:
        found = flagged(tested, cutoff, parts)
        shown = showable(found.sizes, portfolio.policy.min_cell)
        for at, part in enumerate(parts):
            figures[part] += [
                rate_measure(portfolio, m, found.rates[m][at], tested, shown[at], segment=part.key)
                for m in ERRORS
            ]
    return {part.title: measures for part, measures in figures.items()}
