"""A model's history as years, its grades as lines that every year can show, and their PDs."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.data.slices import Slice, by_grade, grade_slices, is_small
from reportlib.periods import Period, months_between, parse_periods
from reportlib.sections.common import ECB_MONTHS, is_showable


def latest_year(portfolio: Portfolio) -> Sample | None:
    """The tested rows of the latest twelve mature months: with `cohort_month`, one cohort."""
    if not portfolio.judged:
        return None
    year = portfolio.latest(ECB_MONTHS)
    tested = (year if year.parents[1:] else portfolio.judged).tested
    return tested if is_showable(portfolio, tested) else None


def all_years(portfolio: Portfolio, latest: Sample) -> list[Sample]:
    """The tested rows of each twelve months up to the `latest`, those of the reference included."""
    last = latest.period
    assert last
    if not last.last_day:
        return [latest]

    def years_of(periods: list[Sample]) -> list[Sample]:
        ages = groupby(periods, lambda s: int(months_between(s.period or last, last) / 12 + 1e-6))
        years = {age: list(year) for age, year in ages}
        return [
            (pooled(year) if year[1:] else year[0]).tested for age, year in years.items() if age
        ]

    min_cell, earlier = portfolio.policy.min_cell, years_of(_reference_periods(portfolio, last))
    if any(is_small(year, min_cell) for year in earlier):  # the others would give it away
        earlier = []
    years = [*earlier, *years_of(list(portfolio.mature)), latest]
    return [year for year in years if is_showable(portfolio, year)]


def _reference_periods(portfolio: Portfolio, last: Period) -> list[Sample]:
    """The reference cut into its periods. A separate source need not hold the same snapshots."""
    reference = portfolio.reference
    if portfolio.model.reference.data or reference[roles.PERIOD].has_nulls():
        return []
    values = reference[roles.PERIOD].unique().sort().to_list()
    frequency = last.kind if last.kind in ("week", "month", "quarter", "year") else None
    dates: dict[Period, list] = {}
    for value, period in zip(values, parse_periods(values, frequency), strict=True):
        dates.setdefault(period, []).append(value)
    return [
        replace(reference.where(pl.col(roles.PERIOD).is_in(own)), label=period.label, period=period)
        for period, own in sorted(dates.items())
    ]


def shared_grades(portfolio: Portfolio, years: list[Sample]) -> list[Slice]:
    """The grades, joined wherever one year or another chapter has had to join them."""
    grades, min_cell = portfolio.model.grades, portfolio.policy.min_cell
    others = [s.tested for s in (portfolio.reference, portfolio.window, portfolio.judged) if s]
    starts_run, occurs = np.ones(len(grades) + 1, bool), np.zeros(len(grades) + 1, bool)
    for sample in (*years, *others):
        for part in by_grade(sample, grades, min_cell):
            codes = grade_codes(part, grades)
            starts_run[codes[0] + 1 : codes[-1] + 1] = False
            occurs[codes] |= sample in years
    codes, run_of = np.flatnonzero(occurs).tolist(), np.cumsum(starts_run)
    return grade_slices([list(run) for _, run in groupby(codes, run_of.__getitem__)], grades)


def grade_codes(part: Slice, grades: tuple[str, ...]) -> list[int]:
    """The places of a slice's grades on the scale. No grade comes after the last."""
    return [len(grades) if value is None else int(value) for value in part.values]


def on_scale(portfolio: Portfolio, sample: Sample) -> Sample:
    """The sample with the master scale's PDs, if there is one, for its scores.

    A row with no grade keeps its own PD. If its score is no PD, it takes the others' mean.
    """
    model = portfolio.model
    if not model.master_scale:
        return sample
    pds = dict(enumerate(model.master_scale[grade] for grade in model.grades))
    pd = pl.col(roles.GRADE).replace_strict(pds, default=None, return_dtype=pl.Float64)
    pd = pd.fill_null(pl.col(roles.SCORE) if model.is_probability else pd.mean())
    source = sample.source.with_columns(pd.alias(roles.SCORE))
    recipe = f"{pds} {model.score_kind}"
    return replace(sample, source=source, higher_is_safer=False, parents=(sample,), recipe=recipe)
