"""Workouts that are still open, and how far leaving them out could bias the back-test."""

from dataclasses import replace

import numpy as np
import polars as pl

from reportlib.data import roles
from reportlib.data.amounts import STILL_OPEN
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, show, show_interval, show_limit
from reportlib.results import Finding, Note, Section
from reportlib.sections.amounts.values import values_of
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    is_showable,
    measure,
    named,
    period_name,
    section,
    skipped,
)
from reportlib.sections.options import chapter
from reportlib.tables import Columns, table

CHAPTER, TITLE = "calibration", "Open workouts"
SLOWEST = 0.25  # of the closed workouts
METHOD = Note(
    TITLE,
    "A workout is open if it has no closing date up to the data's cut-off. Its value so far is "
    "never used. “Like the slowest” gives each open one its estimate plus the mean gap of the "
    f"{show_limit(SLOWEST)} of closed workouts that took longest. The open ones have often run "
    "longer still, so that too can be low.",
)


@chapter(needs_events=False)
def open_workouts(portfolio: Portfolio) -> Section:
    """Count the open workouts, and show the window's result under several endings of them."""
    model, window = portfolio.model, portfolio.window
    if not model.resolved:
        reason = "The settings name no closing date (resolved), so every outcome counts as final."
        return skipped(CHAPTER, TITLE, reason, is_said=model.kind == "lgd")
    if model.resolved == model.period:
        text = (
            f"Rows are dated by the close of their workout. The "
            f"{portfolio.excluded.get(STILL_OPEN, 0):,} open ones lie in no period. If they are "
            "piling up, the closed ones look too good: date the rows by default to see how far."
        )
        return section(CHAPTER, Finding(TITLE, None, text))
    if not window:
        return skipped(CHAPTER, TITLE, NO_MATURE_PERIOD)
    samples = [s.scored for s in (portfolio.reference, *portfolio.mature, window) if s.scored.n]
    shares = [measure("open_share", s.unresolved.records / s.records, s) for s in samples]
    rows = [
        [period_name(s.label), s.records, s.unresolved.records, share]
        for s, share in zip(samples[:-1], shares, strict=False)
    ]
    columns: Columns = [
        ("Period", "text"),
        ("Rows", "count"),
        ("Open", "count"),
        ("Share", "percent"),
    ]
    history = table("Open workouts by period", columns, rows, placement="appendix")
    still_open = window.unresolved
    text = f"In {named(window)}, no workout is open."
    if still_open.n:
        text = (
            f"In {named(window)}, {still_open.records:,.0f} of "
            f"{counted(window.scored.records, 'workout')} ({show(shares[-1].value, 'percent')}) "
            "are open, and are left out."
        )
    if not (is_showable(portfolio, still_open) and is_showable(portfolio, window.tested)):
        return section(CHAPTER, Finding(TITLE, None, text), history, shares)
    return section(CHAPTER, _endings(portfolio, window, text), history, shares, methods=[METHOD])


def _endings(portfolio: Portfolio, window: Sample, lead: str) -> Section:
    policy, closed, still_open = portfolio.policy, window.tested, window.unresolved
    known, unknown = values_of(closed), values_of(still_open)
    weights = [float(s.design.row_weights(s.n).sum()) for s in (closed, still_open)]
    share, own = weights[1] / sum(weights), unknown.mean(unknown.estimated)
    realised = known.mean(known.realised)
    estimated = (1 - share) * known.mean(known.estimated) + share * own
    slowest = _gap_of_the_slowest(portfolio, closed)
    endings = {
        "Nothing is lost": 0.0,
        "As estimated": own,
        "Like the slowest closed ones": None if slowest is None else own + slowest,
        "The policy's stress": policy.open_outcome,
    }
    means = {
        name: (1 - share) * realised + share * x for name, x in endings.items() if x is not None
    }
    found = [measure("mean_with_open", x, window.scored, subject=name) for name, x in means.items()]
    rows = [["Left out", None, realised, known.mean(known.estimated), known.shortfall]]
    rows += [
        [name, endings[name], mean, estimated, mean / estimated - 1 if estimated > 0 else None]
        for name, mean in means.items()
    ]
    titles = ("Their LGD", "Realised in all", "Estimated in all", "Gap")
    columns: Columns = [("Open workouts", "text"), *((x, "percent") for x in titles)]
    at_red = ((1 + policy.estimate_gap.red) * estimated - (1 - share) * realised) / share
    text = (
        f"{lead} With them, the realised mean of {show(realised, 'percent')} would lie from "
        f"{show_interval(min(means.values()), max(means.values()), 'percent')}. The gap would "
        f"be past the red limit if they ended above {show(at_red, 'percent')} on average, where "
        f"{show(own, 'percent')} is estimated for them."
    )
    note = (
        "The gap is the realised mean above the estimated, as a share of that. A green needs the "
        "red limit to be ruled out under the policy's stress."
    )
    caption = f"How the open workouts could change the result, {named(window)}"
    found.append(replace(found[0], metric="open_at_red_limit", value=at_red, subject=""))
    return section(CHAPTER, Finding(TITLE, None, text), table(caption, columns, rows, note), found)


def _gap_of_the_slowest(portfolio: Portfolio, closed: Sample) -> float | None:
    """Realised less estimated in the workouts that took longest, if rows are dated by default."""
    if closed[roles.PERIOD].dtype != pl.Date:
        return None
    days = (pl.col(roles.RESOLVED) - pl.col(roles.PERIOD)).dt.total_days()
    lengths = closed.select(roles.RESOLVED, roles.PERIOD).select(days).to_series()
    slow = closed.where(days >= lengths.quantile(1 - SLOWEST))
    if (lengths < 0).any() or not is_showable(portfolio, slow):
        return None
    return float(np.average(slow.y - slow.score, weights=slow.weight))
