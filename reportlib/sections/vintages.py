"""Vintages: each cohort's cumulative event rate by months on book, against the reference's."""

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.follow_up import follow_up_of, followed
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import customers
from reportlib.metrics.survival import aalen_johansen, without_exits
from reportlib.results import Note, Section
from reportlib.sections.common import figure, measure, section

MAX_COHORTS = 60
MAX_NAMED = 6

AALEN_JOHANSEN = Note(
    "Cumulative event rate (Aalen-Johansen)",
    "Each month on book adds the share of its rows at risk that have the event, times the share "
    "of the cohort that is still open. A row that is too young for a month is not at risk in it. "
    "One that has left stays in the cohort, as one that can have no event.",
)
KAPLAN_MEIER = Note(
    "Cumulative event rate (Kaplan-Meier)",
    "One less the product, over the months on book, of the share of the rows at risk that have no "
    "event. A row that has left, or is too young for a month, is not at risk in it. So this is "
    "the rate that would be seen if no row left.",
)


def vintages(portfolio: Portfolio, chapter: str = "estimation") -> Section:
    """The chart of the latest cohorts, and the point that each has reached."""
    model = portfolio.model
    samples = [followed(s) for s in (portfolio.reference, *portfolio.periods[-MAX_COHORTS:])]
    curves = {s: _curve(s, model.exits_compete, model.policy.min_cell) for s in samples}
    cohorts = {sample.label: curves[sample] for sample in samples[1:] if curves[sample]}
    if not cohorts:
        return section(chapter)
    note = (
        "A cohort above the reference has more events for its age, whether its rows are riskier "
        "or the model is wrong. A line ends at the last month that half of its rows have reached."
    )
    chart = figure(
        "Vintages: cumulative event rate by months on book",
        "vintages.vintage_curves",
        cohorts,
        _to_name(cohorts, model.follow_up_months),
        curves[samples[0]],
        note=note,
    )
    reached = [
        measure(
            "cumulative_event_rate", curve[-1], sample, subject=str(len(curve) - 1), events=None
        )
        for sample, curve in curves.items()
        if curve
    ]
    return section(chapter, chart, reached, methods=[estimator_note(portfolio)])


def estimator_note(portfolio: Portfolio) -> Note:
    """How the model's cumulative rates are computed."""
    return AALEN_JOHANSEN if portfolio.model.exits_compete else KAPLAN_MEIER


@cached
def _curve(sample: Sample, exits_compete: bool, min_cell: int) -> list[float]:
    """The rates from month 0, for as long as half the rows, and `min_cell` customers, are seen."""
    if not sample.has_weight:
        return []
    rows = follow_up_of(sample)
    months = int(np.quantile(rows.age, 0.5, method="lower"))
    # Where exits are censored, a late step would describe only the few who stayed.
    seen = pl.col(roles.AGE if exits_compete else roles.MONTHS)
    while months and customers(sample.where(seen >= months)) < min_cell:
        months -= 1
    rows = rows if exits_compete else without_exits(rows)
    weights = sample.design.row_weights(sample.n)
    return aalen_johansen(rows, weights, months).rate.tolist() if months else []


def _to_name(cohorts: dict[str, list[float]], months: int) -> list[str]:
    """A few of the latest cohorts, spread over those that are still young."""
    young = sum(len(rates) <= months for rates in cohorts.values())
    latest = list(cohorts)[-max(MAX_NAMED, young + 1) :]
    places = np.linspace(0, len(latest) - 1, min(MAX_NAMED, len(latest))).round()
    return [latest[int(place)] for place in places]
