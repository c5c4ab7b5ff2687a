"""From a caller's frames and column names to checked rows, period by period."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import polars as pl

from reportlib.drift.frames import take_rows
from reportlib.errors import InputError
from reportlib.estimation.expected import ScoredRows
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.groups import period_codes, rows_by_code
from reportlib.metrics.inputs import (
    Floats,
    Integers,
    WeightKind,
    as_binary,
    as_keys,
    as_numbers,
    as_weights,
    frame_column,
)
from reportlib.periods import Frequency

MAX_PERIODS = 10_000


@dataclass(frozen=True, slots=True, eq=False)
class Columns:
    """A Polars or pandas frame's rows that carry weight. `name` is what errors call it."""

    frame: Any
    name: str
    kept: Integers
    score: Floats
    design: Design
    features: pl.DataFrame

    def get(self, column: str) -> pl.Series:
        """Another column, for the same rows."""
        values = frame_column(self.frame, column, self.name)
        return values if len(values) == self.kept.size else values.gather(self.kept)

    def rows(self, picked: Integers, *, with_features: bool = True) -> ScoredRows:
        """Some of the rows, ready for the methods."""
        features = take_rows(self.features, self.features.columns if with_features else (), picked)
        return ScoredRows(self.score[picked], features, self.design.take(picked))

    def outcomes(self, target: str) -> Floats:
        """The column `target`, which must be 0 or 1 in every row."""
        return as_outcomes(self.get(target), target, self.name)

    def dates(self, period: str | None) -> pl.Series:
        """The column `period`, or else the rows' positions, which then stand for time."""
        if period is None or period not in self.frame.columns:
            return pl.Series(self.kept)
        return self.get(period)

    def total(self, picked: Integers) -> float:
        """The weight of some of the rows."""
        return float(self.design.take(picked).row_weights(picked.size).sum())


def read_columns(
    frame: Any,
    name: str,
    score: str,
    features: Sequence[str],
    weight: str | None,
    weight_kind: WeightKind,
    cluster: str | None = None,
) -> Columns:
    """The checked scores, design and features of a frame."""
    scores = as_numbers(frame_column(frame, score, name), f"Column {score!r} of {name}")
    table = pl.DataFrame({feature: frame_column(frame, feature, name) for feature in features})
    weights = (
        as_weights(frame_column(frame, weight, name), f"Column {weight!r}") if weight else None
    )
    design = as_design(
        weights, weight_kind, frame_column(frame, cluster, name) if cluster else None
    )
    if weights is None:
        return Columns(frame, name, np.arange(scores.size), scores, design, table)
    kept = np.flatnonzero(weights)
    table = take_rows(table, table.columns, kept)
    return Columns(frame, name, kept, scores[kept], design.take(kept), table)


def as_outcomes(column: pl.Series, target: str, name: str) -> Floats:
    """Outcomes of 0 and 1, none of them empty."""
    return as_binary(column, f"Column {target!r} of {name}").astype(np.float64)


def split_periods(
    columns: Columns, period: str | None, frequency: Frequency | None, chunk_size: int | None
) -> tuple[pl.Series, list[Integers]]:
    """The name of each period or chunk in time order, and its rows."""
    n_rows = columns.score.size
    codes: Integers
    if period is None:
        names, codes = pl.Series([1]), np.zeros(n_rows, np.intp)
    else:
        names, codes = _period_codes(as_keys(columns.get(period), f"Column {period!r}"), frequency)
    if chunk_size:
        names = pl.Series(np.arange(1, ceil(n_rows / chunk_size) + 1))
    if names.len() > MAX_PERIODS:
        raise InputError(
            f"There are {names.len():,} periods or chunks, and the limit is {MAX_PERIODS:,}. "
            'Group dates with frequency="month", or set a larger chunk_size.'
        )
    if not (chunk_size and n_rows):
        return names, rows_by_code(codes)
    return names, np.split(np.argsort(codes, kind="stable"), range(chunk_size, n_rows, chunk_size))


def _period_codes(keys: pl.Series, frequency: Frequency | None) -> tuple[pl.Series, Integers]:
    """The periods, and each row's. Numbers and times may differ in every row, to order chunks."""
    if keys.dtype.is_integer() and keys.n_unique() <= MAX_PERIODS and not frequency:
        with suppress(InputError):  # but codes on the calendar follow it: 122023 before 12024
            return period_codes(keys)[1:]
    is_ordered = keys.dtype.is_numeric() or keys.dtype.is_temporal() or keys.dtype == pl.Enum
    if is_ordered and not frequency:
        return keys.unique().sort(), keys.rank("dense").to_numpy().astype(np.intp) - 1
    return period_codes(keys.dt.date() if keys.dtype == pl.Datetime else keys, frequency)[1:]
