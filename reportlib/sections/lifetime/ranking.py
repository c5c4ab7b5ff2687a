"""Does each horizon's PD rank the rows that have the event by then, as it did in the reference?"""

from dataclasses import replace

import numpy as np
import polars as pl

from reportlib.checks import Check, Gap, Undefined, judge
from reportlib.data import roles
from reportlib.data.follow_up import follow_up_of
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding
from reportlib.metrics.survival import censoring_weights
from reportlib.results import Measure, Note, Section
from reportlib.sections.common import interval_title, period_name, section
from reportlib.sections.lifetime.horizons import (
    in_months,
    judged_views,
    months_on_book,
    too_few_at_risk,
    too_young,
)
from reportlib.sections.options import chapter
from reportlib.sections.ranking.fall import check_fall
from reportlib.sections.ranking.gini import GINI
from reportlib.sections.ranking.metric import Measured, measured
from reportlib.tables import Columns, table

CHAPTER, METRIC = "ranking", "horizon_gini"
METHOD_NOTE = Note(
    "Gini at a horizon",
    "The rows with an event by the horizon against those known to have none, ranked by that "
    "horizon's PD. Each is weighted by one over its chance of being seen for so long, and so "
    "stands in for the censored rows. A row that left has no event, unless the estimator is "
    "Kaplan-Meier's, which censors it. The interval and test are the Gini's, with these weights.",
)


@chapter()
def gini_by_horizon(portfolio: Portfolio) -> Section:
    """The Gini of each horizon's window against the reference's."""
    checks: list[Check] = []
    rows: list[list] = []
    measures = []
    rule = GINI.rule(portfolio, required=True)
    for months, view in judged_views(portfolio).items():
        name, subject = in_months(months), str(months)
        if problem := _problem(view, months):
            found = Measure(METRIC, subject=subject)
            checks.append(judge(found, Undefined(problem), rule, portfolio.policy, name=name))
            continue
        assert view.window
        before, now = (_gini(portfolio, sample, months) for sample in (view.reference, view.window))
        check = check_fall(portfolio, before, now, name, subject=subject)
        checks.append(replace(check, rule=replace(check.rule, required=True)))
        measures.append(before.measure(subject=subject))
        cohorts, events = period_name(now.sample.label), check.measure.events
        rows.append([months, cohorts, events, before.value, now.value, now.interval, checks[-1]])
    columns: Columns = [
        ("Months", "count"),
        ("Cohorts", "text"),
        ("Events", "count"),
        ("Reference", "number"),
        ("Gini", "number"),
        (interval_title(portfolio), "number"),
        ("Status", "light"),
    ]
    tested = [check for check in checks if isinstance(check.gap, Gap)]
    lead = "".join(f"At {x.name}, the Gini is {x.detail} in the reference." for x in tested[-1:])
    verdict = finding("Ranking by horizon", checks, lead, noun="horizon")
    # A horizon that has been reached, but with too few events to test, leaves the matter open.
    if verdict.status == "green" and len(tested) < len(rows):
        verdict = replace(verdict, status="not_assessable")
    shown = table("Gini at each horizon", columns, rows)
    return section(CHAPTER, verdict, shown, checks, measures, methods=[METHOD_NOTE])


def _problem(view: Portfolio, months: int) -> str:
    """Why the model cannot be tested at a horizon, however many rows it has. Empty if it can."""
    if not (view.window and view.reference.mature):
        return too_young(months)
    samples = [s.tested for s in (view.reference, view.window) if s.tested.has_weight]
    reasons = (too_few_at_risk(follow_up_of(s), s.design.row_weights(s.n), months) for s in samples)
    return "" if view.model.exits_compete else next(filter(None, reasons), "")


def _gini(portfolio: Portfolio, sample: Sample, months: int) -> Measured:
    metric = replace(GINI, name=METRIC)
    return measured(
        portfolio, metric, _uncensored(sample.tested, months, portfolio.model.exits_compete)
    )


def _uncensored(tested: Sample, months: int, exits_compete: bool) -> Sample:
    """The rows whose outcome is known, weighted to stand for all."""
    if not tested.has_weight:
        return tested
    weights = tested.design.row_weights(tested.n)
    factors = censoring_weights(months_on_book(tested, exits_compete), weights, months)
    if (factors == 1).all():
        return tested
    for rows in (tested.y == 1, (tested.y == 0) & (factors > 0)):
        if weights[rows].any():  # the Gini is the same, and frequencies still count what was seen
            factors[rows] /= np.average(factors[rows], weights=weights[rows])
    kept = [role for role in (roles.TARGET, roles.SCORE, roles.ID) if role in tested]
    known = tested.select(*kept).with_columns(pl.Series(roles.WEIGHT, weights * factors))
    kind = tested.weight_kind if roles.WEIGHT in tested else "sampling"
    return replace(
        tested, source=known.filter(factors > 0).lazy(), weight_kind=kind, parents=(), recipe=""
    )
