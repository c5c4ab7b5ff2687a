"""How the rows turned out in which the decision went against the cut-off."""

from dataclasses import replace

import numpy as np
import polars as pl

from reportlib.checks import Check
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import is_small
from reportlib.findings import finding
from reportlib.formats import counted
from reportlib.metrics.calibration.grades import binomial_test
from reportlib.metrics.rates import group_rates
from reportlib.results import Measure, Section
from reportlib.sections.calibration.groups import basis_of, predicted, whole
from reportlib.sections.calibration.rates import check_rate
from reportlib.sections.common import interval_title, named, section
from reportlib.sections.rates import first_flagged, rate_measure
from reportlib.tables import Columns, table

TITLE = "Outcomes of the low-side overrides"
_ACTION = "Tighten the rules for approving against the score."


def outcomes_of_overrides(portfolio: Portfolio) -> Section:
    """The window's rows by side and decision, with their predicted and observed event rates."""
    cutoff, window, min_cell = first_flagged(portfolio), portfolio.window, portfolio.policy.min_cell
    if not (window and cutoff is not None and portfolio.reference.tested.has_weight):
        return section("")
    score, declined = pl.col(roles.SCORE), ~pl.col(roles.DECISION)
    risky = score <= cutoff if window.higher_is_safer else score >= cutoff
    low, passed = window.tested.where(risky), window.tested.where(~risky)
    is_shown = not (is_small(low, min_cell) or is_small(passed, min_cell))
    groups = [
        ("Booked, on the safe side", "booked_safe_side", passed),
        ("Low-side overrides: booked", "low_side_override", low),
        ("High-side overrides: declined", "high_side_override", window.where(~risky & declined)),
        ("Declined, on the risky side", "declined_risky_side", window.where(risky & declined)),
    ]
    rows, measures, verdict = [], [], None
    for title, name, sample in groups:
        row: list = [title, sample.n, None, None, None, None]
        is_booked = sample is low or sample is passed
        if sample.has_weight and (is_shown if is_booked else not is_small(sample, min_cell)):
            pd = float(np.average(predicted(sample, basis_of(portfolio)), weights=sample.weight))
            row[2] = Measure(f"{name}_predicted_rate", pd, window.label, n=sample.n)
            measures.append(row[2])
        if is_booked and row[2]:
            (rate,) = group_rates(sample.y == 1, np.zeros(sample.n, np.intp), 1, sample.design)
            observed = rate_measure(portfolio, f"{name}_event_rate", rate, window, events=rate.hits)
            check = _check(portfolio, low, observed) if sample is low else None
            row[3:] = observed, observed.interval, check
            measures.append(check.measure if check else observed)
            if check:
                lead = f"In {named(window)}, {counted(low.n, 'row')} that were booked against the "
                verdict = finding(TITLE, [check], f"{lead}cut-off had {check.detail}.")
        rows.append(row)
    columns: Columns = [
        ("Decision", "text"),
        ("Rows", "count"),
        ("Predicted", "percent"),
        ("Observed", "percent"),
        (interval_title(portfolio), "percent"),
        ("Status", "light"),
    ]
    note = (
        "Declined rows have no outcome, so theirs is only predicted. Well chosen overrides do "
        f"better than predicted. A rate on under {counted(min_cell, 'customer')} is left out, "
        "and another with it."
    )
    return section(
        "decisions",
        verdict if verdict and verdict.status == "amber" else None,
        table(f"Event rates by decision, {named(window)}", columns, rows, note),
        measures,
    )


def _check(portfolio: Portfolio, low: Sample, observed: Measure) -> Check:
    """The check of a PD that is too low alone: overrides are meant to beat their score."""
    group = whole(low, basis_of(portfolio))
    test = binomial_test(*group.trial(), rho=group.rho or 0)
    policy = portfolio.policy.model_copy(update={"judge_prudence": False})
    found = replace(observed, p_value=test.p_value)
    return check_rate(group, test, found, policy, "", is_warning=True, action=_ACTION)
