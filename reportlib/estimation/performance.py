"""`estimate_performance`: frames and column names in, a table of estimates out."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Literal

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.estimation.arguments import check_method, check_periods, metric_names
from reportlib.estimation.dated import read_dates
from reportlib.estimation.early import EARLY
from reportlib.estimation.inputs import read_columns, split_periods
from reportlib.estimation.label_free import LabelFree
from reportlib.estimation.methods import Method
from reportlib.estimation.reference import Reference
from reportlib.estimation.signals import Regressor, Signals
from reportlib.estimation.table import PeriodEstimate, estimates_table, metric_index
from reportlib.metrics.inputs import (
    WeightKind,
    as_names,
    check_count,
    check_level,
    check_names,
    check_weight_kind,
)
from reportlib.periods import Frequency


def estimate_performance(
    reference: Any,
    current: Any,
    *,
    target: str | None = None,
    score: str,
    period: str | None = None,
    features: Sequence[str] = (),
    method: Method | Literal["early_outcomes"] | None = None,
    metrics: Sequence[str] = ("auc",),
    cutoff: float | None = None,
    weight: str | None = None,
    label_lag: int | None = None,
    chunk_size: int | None = None,
    frequency: Frequency | None = None,
    weight_kind: WeightKind = "sampling",
    signals: Signals = "univariate",
    regressor: Regressor | None = None,
    event_date: str | None = None,
    exit_date: str | None = None,
    outcome_months: int | None = None,
    outcomes_as_of: date | str | None = None,
    cluster: str | None = None,
    ci_level: float = 95.0,
    seed: int = 42,
) -> pl.DataFrame:
    """Estimate a model's performance in periods whose outcomes are not known yet.

    `early_outcomes` reads the events that have begun to arrive. Every other method assumes that the
    chance of the event, given the features, is what it was, and cannot see a change in that.

    Parameters
    ----------
    reference, current
        Polars or pandas frames: rows with known outcomes, and the rows to estimate for.
    target, score, period, features, weight
        Column names. A higher score means the event; it need not be a probability. Features may be
        numbers or categories, with empty values. Only `current` needs `period`. In `reference`
        it shows which features tell the date; without it, the rows are taken to be in time order.
    method
        `constant`, `drift_signal`, `cbpe`, `pape`, `auto` or `early_outcomes`. The default is the
        last if there is an `event_date`, and else `auto`.
    metrics
        Any of `auc`, `gini` and `event_rate`, and with a `cutoff` of `accuracy`, `precision`,
        `recall`, `f1` and `confusion_matrix`. The last gives four weighted counts: `true_positive`,
        `false_positive`, `true_negative` and `false_negative`.
    cutoff
        A score at or above it predicts the event.
    label_lag
        With k, a period may use the outcomes of `current` up to k periods before it, counting the
        periods that have rows. Empty outcomes are not known. With None, no estimate uses any.
        `auto` corrects its estimate by them; other methods use them for the band alone.
    chunk_size
        Estimate for chunks of so many rows, numbered from 1, instead of for periods. They are cut
        in the order of `period`, if given, then of the frame. The last may be shorter.
    frequency
        Group dates into a `week`, `month`, `quarter` or `year`.
    weight_kind
        Sampling weights add no information. Frequency weights stand for repeated rows.
    signals, regressor
        For `drift_signal`: `univariate`, `multivariate` or `both`, and any object with `fit` and
        `predict`, which is copied. The default is ridge regression.
    event_date, exit_date, outcome_months, outcomes_as_of
        The columns that date a row's event, or its leaving without one; the length of the outcome
        window; and the day after which no date is read. Both frames then need `period`, from which
        months are counted, and `target` may be left out.
    cluster
        The column that names the customer, if customers repeat.
    ci_level, seed
        The bands' level in percent, and the seed of all sampling.

    Returns
    -------
    polars.DataFrame
        One row for each period and metric: `period`, `metric`, `estimate`, the band from `lower` to
        `upper`, and the `n` rows that carry weight. Where there is no estimate, `status` is
        `not_assessable`. `reason` says why, or why a band is wide. `realised` is the metric of a
        period whose outcomes are all in `current`, and `reference` is the reference's.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> pd = random.beta(2, 8, 6000)
    >>> rows = pl.DataFrame({"pd": pd, "bad": random.random(6000) < pd, "month": [1, 2] * 3000})
    >>> old, new = rows[:4000], rows[4000:]
    >>> found = estimate_performance(old, new, target="bad", score="pd", period="month")
    >>> found["period"].to_list(), found["estimate"].round(1).to_list()
    ([1, 2], [0.7, 0.7])
    """
    names = metric_names(metrics, cutoff)
    features = as_names([features] if isinstance(features, str) else features, "features", "income")
    optional = ("target", "period", "weight")
    check_names(target=target, score=score, period=period, weight=weight, optional=optional)
    method = method or (EARLY if event_date else "auto")
    dates = None
    if method == EARLY or event_date or exit_date or outcome_months or outcomes_as_of:
        dates = read_dates(period, event_date, exit_date, outcome_months, outcomes_as_of, frequency)
    if not target and (label_lag or not dates):
        raise InputError("Name the column of outcomes in target.")
    check_method(method, signals, regressor, features, (target, event_date, exit_date))
    check_periods(period, chunk_size, frequency, label_lag)
    check_weight_kind(weight_kind)
    check_count(seed, "seed", 0)
    level = 1 - 2 * check_level(ci_level)

    old = read_columns(reference, "reference", score, features, weight, weight_kind, cluster)
    new = read_columns(current, "current", score, features, weight, weight_kind, cluster)
    y = dates.outcomes(old, target) if dates else old.outcomes(target or "")
    fitted = Reference(old.rows(np.arange(y.size)), y, features, cutoff, seed, old.dates(period))
    periods, parts = split_periods(new, period, frequency, chunk_size)

    if refusal := fitted.too_small("cbpe" if method == EARLY else method):
        estimates = [PeriodEstimate(reason=refusal)] * len(parts)
    elif dates and method == EARLY:
        early = dates.bands(fitted, old, new, parts, level)
        estimates = [PeriodEstimate(dict(enumerate(bands))) for bands in early]
    else:
        wanted = sorted({metric_index(name) for name in names})
        chosen = LabelFree(method, wanted, level, target, label_lag, chunk_size, signals, regressor)
        estimates = chosen.estimates(fitted, new, parts)
    table = estimates_table(estimates, names, fitted, new, parts, target)
    return table.with_columns(period=periods.gather(table["period"]))
