"""Rows grouped by a key: a customer, a category or a period."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.inputs import (
    Column,
    Flags,
    Floats,
    Integers,
    WeightKind,
    as_binary,
    as_keys,
    as_sample,
    as_series,
    check_lengths,
    distinct_codes,
)
from reportlib.periods import FREQUENCIES, Frequency, Period, parse_periods


@dataclass(frozen=True, slots=True, eq=False)
class PeriodRows:
    """A checked sample whose rows lie period by period, in time order.

    Attributes
    ----------
    values
        Each period as the caller wrote it.
    bounds
        The row at which each period starts, and then the number of rows.
    """

    periods: list[Period]
    values: pl.Series
    bounds: Integers
    events: Flags
    scores: Floats
    design: Design

    def slices(self) -> list[slice]:
        """The rows of each period."""
        return [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]

    def sample(self, rows: slice) -> tuple[Flags, Floats, Design]:
        """The event flags, scores and design of some rows."""
        return self.events[rows], self.scores[rows], self.design.take(rows)


def split_by_period(
    y: Column,
    score: Column,
    periods: Column,
    mask: Column | None = None,
    sample_weight: Column | None = None,
    frequency: Frequency | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> PeriodRows:
    """The rows that `mask` keeps, checked and grouped by period. The others may hold anything."""
    columns = {
        "y": y,
        "score": score,
        "sample_weight": sample_weight,
        "periods": periods,
        "cluster": cluster,
    }
    if mask is not None:
        keep = pl.Series(as_binary(mask, "mask"))
        series = {name: as_series(v, name) for name, v in columns.items() if v is not None}
        check_lengths(**series, mask=keep)
        columns |= {name: column.filter(keep) for name, column in series.items()}
    design = as_design(columns["sample_weight"], weight_kind, columns["cluster"])
    events, scores, _ = as_sample(columns["y"], columns["score"], design.weights)
    keys = as_keys(columns["periods"], "periods")
    check_lengths(y=events, periods=keys, cluster=design.clusters)

    calendar, values, codes = period_codes(keys, frequency)
    if (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes, kind="stable")  # a radix sort, for codes this small
        codes, events, scores = codes.take(order), events.take(order), scores.take(order)
        design = design.take(order)
    bounds = np.append(codes.searchsorted(np.arange(len(calendar), dtype=codes.dtype)), len(codes))
    return PeriodRows(calendar, values, bounds, events, scores, design)


def rows_by_code(codes: Integers) -> list[Integers]:
    """The positions of the rows that have each code from 0 to the highest, in their order.

    Examples
    --------
    >>> [rows.tolist() for rows in rows_by_code(np.array([1, 0, 1]))]
    [[1], [0, 2]]
    """
    sizes = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(sizes.size)), kind="stable")  # a radix sort
    return [order[start:stop] for start, stop in pairwise([0, *sizes.cumsum()])]


def period_codes(
    keys: pl.Series, frequency: Frequency | None = None
) -> tuple[list[Period], pl.Series, Integers]:
    """The periods in time order, a value that stands for each, and each row's index among them."""
    if frequency is not None and frequency not in FREQUENCIES:
        raise InputError(f"frequency must be one of {', '.join(FREQUENCIES)}, not {frequency!r}.")
    distinct, codes = distinct_codes(keys)
    read = parse_periods(distinct.to_list(), frequency)
    if isinstance(keys.dtype, pl.Enum) and all(period.kind == "label" for period in read):
        order = distinct.cast(keys.dtype).to_physical()
        read = [replace(period, position=at) for period, at in zip(read, order, strict=True)]
    positions = np.array([period.position for period in read], dtype=np.int64)
    _, examples, ranks = np.unique(positions, return_index=True, return_inverse=True)
    calendar = [read[example] for example in examples]
    values = pl.Series([p.label for p in calendar]) if frequency else distinct.gather(examples)
    return calendar, values, ranks.astype(np.min_scalar_type(len(calendar))).take(codes)
