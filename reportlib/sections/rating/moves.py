"""Customers followed from one snapshot to a later one, and counted by their two grades."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.cohorts import before_exclusions
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, by_grade, grade_slices, showable
from reportlib.errors import UndefinedError
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Flags, Floats
from reportlib.metrics.rating.migration import migration_matrix
from reportlib.periods import PER_YEAR, parse_periods

MAX_BANDS = 15  # into which a long scale is joined


@dataclass(frozen=True, slots=True)
class Moves:
    """A migration matrix between `states`, which are grades or bands of them.

    Each starting state has its `customers`, their `effective` number, and whether it is `shown`.
    """

    states: tuple[str, ...]
    matrix: Floats
    customers: Floats
    effective: Floats
    shown: Flags

    @property
    def shares(self) -> Floats:
        """The matrix with each line as shares of its total."""
        totals = self.matrix.sum(axis=1, keepdims=True)
        return self.matrix / np.where(totals, totals, 1)


def between_grades(portfolio: Portfolio, start: Sample, end: Sample) -> Moves:
    """The moves on the whole scale. A grade that other tables join to a small one is not shown."""
    grades = portfolio.model.grades
    is_alone = np.isin(grades, [run.name for run in _runs(portfolio, start)])
    return _moves(portfolio, start, end, list(range(len(grades))), grades, is_alone)


def between_bands(portfolio: Portfolio, start: Sample, end: Sample) -> Moves:
    """The moves between bands of about equally many grades. Joined grades share a band."""
    grades = portfolio.model.grades
    band_of = np.arange(len(grades)) * MAX_BANDS // len(grades)
    is_hidden = np.full(len(grades), False)
    for run in (run for run in _runs(portfolio, start) if run.is_grade):
        codes = [code for code in run.values if isinstance(code, int)]
        band_of[codes[0] : codes[-1] + 1] = band_of[codes[0]]
        is_hidden[codes] = None in run.values
    band_of = np.unique(band_of, return_inverse=True)[1]
    bands = [np.flatnonzero(band_of == band).tolist() for band in range(band_of[-1] + 1)]
    names = tuple(band.name for band in grade_slices(bands, grades))
    wanted = np.array([not is_hidden[band].any() for band in bands])
    return _moves(portfolio, start, end, band_of.tolist(), names, wanted)


def _runs(portfolio: Portfolio, start: Sample) -> list[Slice]:
    rows = start.tested if start.mature else start
    return by_grade(rows, portfolio.model.grades, portfolio.policy.min_cell)


def _moves(
    portfolio: Portfolio,
    start: Sample,
    end: Sample,
    state_of: list[int],
    states: tuple[str, ...],
    wanted: Flags,
) -> Moves:
    matrix, customers, effective = _count(start, before_exclusions(end), state_of)
    shown = showable(customers, portfolio.policy.min_cell, wanted & matrix.any(axis=1))
    return Moves(states, matrix, customers, effective, shown)


def start_and_end(portfolio: Portfolio) -> tuple[Sample, Sample]:
    """The latest mature period that has a snapshot an outcome window later, and that snapshot.

    Failing that, the first and last periods; the reference's last stands in for a missing first.
    """
    if not portfolio.model.id:
        raise UndefinedError("The settings name no id column, so customers cannot be followed.")
    by_position = {s.period.position: s for s in portfolio.periods if s.period}
    for start in reversed(portfolio.mature):
        assert start.period
        step = round(portfolio.model.outcome_months * PER_YEAR.get(start.period.kind, 0) / 12)
        if end := by_position.get(start.period.position + max(step, 1)):
            return start, end
    if len(portfolio.periods) > 1:
        return portfolio.periods[0], portfolio.current
    reference = portfolio.reference
    dated = portfolio.model.reference.data is None
    dates = reference[roles.PERIOD].drop_nulls().unique().to_list() if dated else []
    if not dates:
        raise UndefinedError("There is only one period to follow customers through.")
    periods = parse_periods(dates, portfolio.model.frequency)
    latest = max(periods)
    last = sorted(date for date, period in zip(dates, periods, strict=True) if period == latest)
    start = replace(reference.where(pl.col(roles.PERIOD).is_in(last)), label=latest.label)
    return start, portfolio.current


def _snapshot(sample: Sample) -> pl.DataFrame:
    """One row for each customer, from their first date in the sample."""
    weight = pl.col(roles.WEIGHT) if roles.WEIGHT in sample else pl.lit(1.0).alias(roles.WEIGHT)
    rows = sample.source.select(roles.ID, roles.PERIOD, roles.GRADE, roles.TARGET, weight).collect()
    rows = rows.drop_nulls(roles.ID)
    if sample.design.clusters is None:
        return rows
    first = rows.filter(pl.col(roles.PERIOD) == pl.col(roles.PERIOD).min().over(roles.ID))
    return first.group_by(roles.ID, maintain_order=True).max()


@cached
def _count(start: Sample, end: Sample, state_of: list[int]) -> tuple[Floats, Floats, Floats]:
    """The weighted matrix, and each starting state's customers and their effective number."""
    state = pl.col(roles.GRADE).replace_strict(dict(enumerate(state_of)), return_dtype=pl.Int64)
    later = _snapshot(end).select(roles.ID, end=state, stayed=True)
    rows = (
        _snapshot(start)
        .drop_nulls(roles.GRADE)
        .with_columns(start=state)
        .join(later, roles.ID, "left", maintain_order="left")
    )
    stayed, weights = rows["stayed"].is_not_null(), rows[roles.WEIGHT].to_numpy()
    if not stayed.any():
        raise UndefinedError(f"No graded customer of {start.label} appears again in {end.label}.")
    size = state_of[-1] + 1
    matrix = migration_matrix(
        rows["start"],
        rows["end"],
        range(size),
        defaulted=rows[roles.TARGET].fill_null(0),
        other_model=stayed & rows["end"].is_null(),
        sample_weight=weights,
    )
    codes, design = rows["start"].to_numpy(), Design(weights, start.weight_kind)
    effective = [design.effective_size(codes == code) for code in range(size)]
    return matrix, design.customers(codes, size), np.array(effective)
