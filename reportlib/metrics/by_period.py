"""Ranking statistics for each period."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from reportlib.errors import UndefinedError
from reportlib.metrics.groups import PeriodRows, split_by_period
from reportlib.metrics.inputs import Column, Flags, Floats
from reportlib.metrics.ordering import check_both_classes
from reportlib.metrics.rank_sums import auc_of_sample, aucs_of_groups
from reportlib.metrics.ranking import check_perc, lift_of_sample
from reportlib.periods import Frequency


def gini_by_period(
    y: Column,
    score: Column,
    periods: Column,
    mask: Column | None = None,
    sample_weight: Column | None = None,
    *,
    frequency: Frequency | None = None,
) -> pl.DataFrame:
    """The Gini of each period that has both events and non-events, in time order.

    Parameters
    ----------
    y, score, sample_weight
        As for `gini`.
    periods
        Integers, YYYYMM codes, dates or labels such as ``2024-Q1``.
    mask
        True for the rows to use. The others may have no outcome or score.
    frequency
        Groups dates by week, month, quarter or year. Without it each day stands alone.

    Returns
    -------
    A frame of `period`, `gini` and `count`, the number of rows.

    Examples
    --------
    >>> gini_by_period([0, 1, 0, 1], [1, 2, 4, 3], [202501, 202501, 202412, 202412]).rows()
    [(202412, -1.0, 2), (202501, 1.0, 2)]
    """
    grouped = split_by_period(y, score, periods, mask, sample_weight, frequency)
    return period_table(grouped, "gini", 2 * period_aucs(grouped) - 1)


def lift_by_period(
    y: Column,
    score: Column,
    periods: Column,
    perc: float = 10.0,
    mask: Column | None = None,
    sample_weight: Column | None = None,
    *,
    frequency: Frequency | None = None,
) -> pl.DataFrame:
    """The `lift` of each period, taken at that period's own percentile.

    The arguments and the periods left out are those of `gini_by_period`.

    Returns
    -------
    A frame of `period`, `lift` and `count`, the number of rows.
    """
    check_perc(perc)
    grouped = split_by_period(y, score, periods, mask, sample_weight, frequency)
    return period_table(grouped, "lift", _each_period(grouped, partial(lift_of_sample, perc=perc)))


def period_aucs(grouped: PeriodRows) -> Floats:
    """The AUC of each period, NaN where it has one class."""
    if grouped.design.weights is None and len(grouped.events):
        aucs = aucs_of_groups(grouped.events, grouped.scores, grouped.bounds)
        if aucs is not None:
            return aucs
    return _each_period(grouped, auc_of_sample)


def period_table(grouped: PeriodRows, name: str, values: Floats) -> pl.DataFrame:
    """The periods in which a statistic is defined, with its value and their rows."""
    table = pl.DataFrame({"period": grouped.values, name: values, "count": np.diff(grouped.bounds)})
    return table.filter(pl.Series(~np.isnan(values)))


def _each_period(
    grouped: PeriodRows, statistic: Callable[[Flags, Floats, Floats | None], float]
) -> Floats:
    values = np.full(len(grouped.periods), np.nan)
    for index, rows in enumerate(grouped.slices()):
        events, scores, design = grouped.sample(rows)
        with suppress(UndefinedError):
            check_both_classes(events, design.weights)
            values[index] = statistic(events, scores, design.weights)
    return values
