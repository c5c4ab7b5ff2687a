"""A portfolio as it stands at one horizon, so that it is pooled and cut as any other is."""

from dataclasses import replace
from functools import lru_cache

import polars as pl

from reportlib.data import roles
from reportlib.data.follow_up import follow_up_of
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import customers
from reportlib.errors import SettingsError
from reportlib.formats import counted, show_limit
from reportlib.metrics.follow_up import EVENT, FollowUp
from reportlib.metrics.inputs import Floats
from reportlib.metrics.survival import without_exits

MIN_AT_RISK = 0.1


@lru_cache(maxsize=1)
def by_horizon(portfolio: Portfolio) -> dict[int, Portfolio]:
    """For each horizon, shortest first: the score is its PD, and the target an event by then.

    A sample is mature there if `min_cell` of its customers, or all, are old enough. The target of
    a younger row is only what is known so far, so every figure must allow for censoring.
    """
    if not portfolio.model.horizons:
        raise SettingsError(
            'This chapter needs horizons, which a model of kind = "lifetime_pd" has.'
        )
    return {
        months: replace(
            portfolio,
            reference=_at(portfolio.reference, months),
            periods=tuple(_at(sample, months) for sample in portfolio.periods),
        )
        for months in sorted(portfolio.model.horizons)
    }


@lru_cache(maxsize=1)
def judged_views(portfolio: Portfolio) -> dict[int, Portfolio]:
    """`by_horizon` with only the cohorts that can be in a window: half their rows are old enough.

    In another, the last months rest on so few rows that a fault there would not show.
    """
    return {
        months: replace(view, periods=tuple(s for s in view.periods if _half_are_old(s, months)))
        for months, view in by_horizon(portfolio).items()
    }


def _half_are_old(sample: Sample, months: int) -> bool:
    ages = sample.as_read[roles.AGE]
    return 2 * (ages >= months).sum() >= ages.count()


def _at(sample: Sample, months: int) -> Sample:
    dated = sample.as_read.scored.having(roles.AGE)
    old = dated.where(pl.col(roles.AGE) >= months)
    mature = old.has_weight and (old.n == dated.n or customers(old) >= sample.min_cell)
    had_event = (pl.col(roles.ENDING) == EVENT) & (pl.col(roles.MONTHS) <= months)
    source = sample.source.select(
        pl.col("^@.*$").exclude(roles.TARGET, roles.SCORE),
        pl.col(roles.horizon(months)).alias(roles.SCORE),
        pl.when(mature).then(had_event).cast(pl.Int8).alias(roles.TARGET),
    )
    concealed = sample.concealed and _at(sample.concealed, months)
    return replace(sample, source=source, mature=mature, concealed=concealed)


def months_on_book(tested: Sample, exits_compete: bool) -> FollowUp:
    """The rows' months on book, as the model's estimator takes them."""
    return follow_up_of(tested) if exits_compete else without_exits(follow_up_of(tested))


def too_few_at_risk(rows: FollowUp, weights: Floats, months: int) -> str:
    """Why Kaplan-Meier's estimate says little, as past most rows' term. Empty if it holds."""
    stayed, old = weights[rows.months >= months].sum(), weights[rows.age >= months].sum()
    if stayed >= MIN_AT_RISK * old:
        return ""
    return (
        f"Under {show_limit(MIN_AT_RISK)} of the rows stay for {in_months(months)}: too few for "
        "Kaplan-Meier's estimate to speak for those that left."
    )


def in_months(months: int) -> str:
    """As in "12 months"."""
    return counted(months, "month")


def too_young(months: int) -> str:
    """Why there is no figure at a horizon."""
    return f"Too few customers have been followed for {in_months(months)}."
