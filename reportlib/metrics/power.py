"""How much each feature tells about the outcome, taken alone."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.metrics.binning import Bins, as_floats, fit_bins, fit_ranges, is_ordered
from reportlib.metrics.codes import blocks
from reportlib.metrics.design import normalise_weights
from reportlib.metrics.ecdf import ecdf
from reportlib.metrics.inputs import (
    Column,
    Flags,
    Floats,
    as_binary,
    as_series,
    as_weights,
    check_count,
    check_lengths,
    distinct_codes,
)
from reportlib.metrics.ordering import check_both_classes, place_counts
from reportlib.metrics.psi import psi_from_counts
from reportlib.metrics.quantile_edges import quantile_edges
from reportlib.metrics.rank_sums import auc_of_sample, net_concordant_pairs

_RARE = 0.2  # with a larger share of events, a second sort is quicker than a search
_MIN_CELL = 2  # so that no value of an identifier has a bin
_SCHEMA = {"feature": pl.String, "gini": pl.Float64, "direction": pl.Int64, "iv": pl.Float64}


def iv(y: Column, binned: Column, sample_weight: Column | None = None) -> float:
    """The information value of a column whose every distinct value is a bin.

    ``IV = Σ (e − g)·ln(e / g)``, where `e` is a bin's share of the events and `g` its share of the
    non-events. Empty values and NaN form one more bin. If a bin lacks a class, 0.5 is added to both
    counts of every bin; with weights, that is half an average row.

    Examples
    --------
    >>> round(iv([1, 1, 0, 1, 0, 0], ["a", "a", "a", None, None, None]), 4)
    0.4621
    """
    events, weights = as_binary(y, "y"), normalise_weights(as_weights(sample_weight))
    series = as_series(binned, "binned")
    check_lengths(y=events, binned=series, sample_weight=weights)
    check_both_classes(events, weights)
    distinct, known = distinct_codes(series.drop_nulls())
    codes = np.full(len(series), len(distinct))
    codes[series.is_not_null().to_numpy()] = known
    counts = np.bincount(2 * codes + events, weights, 2 * len(distinct) + 2)
    return psi_from_counts(counts[::2], counts[1::2])


def feature_power(
    X: Any,
    y: Column,
    sample_weight: Column | None = None,
    *,
    n_bins: int = 10,
    max_categories: int = 20,
    special: Mapping[str, Sequence[float]] | None = None,
) -> pl.DataFrame:
    """The Gini and the information value of every column, the highest Gini first.

    For the IV, numbers are cut into `n_bins` quantile bins. Their Gini is that of the values
    themselves, with the empty ones as a group at the end that suits their event rate. Categories
    are ranked by event rate, once those that occur only once or are not among the `max_categories`
    most frequent have been pooled: so an identifier scores nothing.

    Parameters
    ----------
    X
        A Polars or pandas frame, a mapping of names to columns, or a 2-D array.
    y, sample_weight
        As for `gini`.
    special
        By column, the codes that have a bin of their own in the IV.

    Returns
    -------
    A frame of `feature`, `gini` (absolute), `direction` and `iv`. The direction is 1 if higher
    values go with the event, -1 if lower ones do, and 0 for categories.

    Examples
    --------
    >>> feature_power({"income": [9, 8, 2, 1]}, [0, 0, 1, 1]).row(0)[:3]
    ('income', 1.0, -1)
    """
    events, weights = as_binary(y, "y"), normalise_weights(as_weights(sample_weight))
    check_lengths(y=events, sample_weight=weights)
    check_both_classes(events, weights)
    if not isinstance(special, Mapping | None):
        raise InputError('special must map columns to their codes, as in {"income": [-9999]}.')
    check_count(n_bins, "n_bins", 2)
    check_count(max_categories, "max_categories")
    rows = []
    for name, values in _columns(X):
        series = as_series(values, f"Column {name!r} of X")
        check_lengths(X=series, y=events)
        if series.dtype == pl.Boolean:
            series = series.cast(pl.Int8)
        elif str(getattr(values, "dtype", "")) == "category":  # pandas' codes may be numbers
            series = series.cast(pl.String)
        codes = (special or {}).get(name, ())
        if is_ordered(series.dtype):
            figures = _numeric_power(series, events, weights, n_bins, codes)
        else:
            bins = fit_bins(
                series, min_cell=_MIN_CELL, max_categories=max_categories, sample_weight=weights
            )
            counts = class_counts(bins, series, events, weights)
            figures = _gini_by_rate(*counts), 0, psi_from_counts(*counts)
        rows.append((name, *figures))
    table = pl.DataFrame(rows, schema=_SCHEMA, orient="row")
    return table.sort("gini", "iv", descending=True, maintain_order=True)


def class_counts(
    bins: Bins, values: Column, events: Flags, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The non-events and the events in each bin, in rows or in weight."""
    codes = bins.assign(values)
    counts = np.zeros(2 * len(bins.labels))
    for rows in blocks(len(codes)):
        cells = 2 * codes[rows].astype(np.intp) + events[rows]
        counts += np.bincount(cells, None if weights is None else weights[rows], counts.size)
    return counts[::2], counts[1::2]


def _columns(X: Any) -> Iterable[tuple[str, Column]]:
    """The names and columns, each read when its turn comes."""
    if hasattr(X, "height") and hasattr(X, "columns"):
        return ((name, X[name]) for name in X.columns)
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return [(f"x{index}", column) for index, column in enumerate(X.T)]
    if isinstance(X, Mapping) or getattr(X, "ndim", None) == 2:
        return ((str(name), column) for name, column in X.items())
    raise InputError(
        "X must be a Polars or pandas frame, a mapping of names to columns or a 2-D array, but is "
        f"of type {type(X).__name__}."
    )


def _numeric_power(
    series: pl.Series, events: Flags, weights: Floats | None, n_bins: int, special: Sequence[float]
) -> tuple[float, int, float]:
    """The Gini, its direction and the IV of a column of numbers or dates."""
    numbers, n_events = as_floats(series), np.count_nonzero(events)
    everyone = ecdf(numbers, weights)
    if not everyone.values.size:
        return 0.0, 0, 0.0
    if weights is None and series.dtype.is_numeric() and n_events < _RARE * len(events):
        # All follows from one sort, and a search for the events' values.
        edges, _, codes = quantile_edges(everyone, n_bins, _MIN_CELL, None, special)
        of_events = ecdf(numbers.compress(events))
        rows, event_counts = (
            np.append(sample.row_counts(edges, codes), size - sample.values.size)
            for sample, size in ((everyone, len(events)), (of_events, n_events))
        )
        non_events = rows - event_counts
        among_known = float(net_concordant_pairs(of_events.values, everyone.values))
    else:
        bins = fit_ranges(
            everyone, series.dtype, n_bins=n_bins, special=special, min_cell=_MIN_CELL
        )
        non_events, event_counts = class_counts(bins, series, events, weights)
        pairs = event_counts[:-1].sum() * non_events[:-1].sum()
        among_known = (2 * _auc_of_known(series, events, weights) - 1) * pairs if pairs else 0.0
    # Concordant less discordant pairs: among known values, then between known and empty.
    with_empty = event_counts[-1] * non_events[:-1].sum() - non_events[-1] * event_counts[:-1].sum()
    power = (abs(among_known) + abs(with_empty)) / (event_counts.sum() * non_events.sum())
    direction = int(np.sign(among_known))
    return min(float(power), 1.0), direction, psi_from_counts(non_events, event_counts)


def _auc_of_known(series: pl.Series, events: Flags, weights: Floats | None) -> float:
    if series.has_nulls():
        known = np.flatnonzero(series.is_not_null().to_numpy())
        series, events = series.drop_nulls(), events.take(known)
        weights = None if weights is None else weights.take(known)
    numbers = series.to_physical() if series.dtype.is_temporal() else series
    return auc_of_sample(events, numbers.cast(pl.Float64).to_numpy(), weights)


def _gini_by_rate(non_events: Floats, events: Floats) -> float:
    """The Gini of bins that are ranked by their own event rate."""
    order = np.argsort(events / np.where(events > 0, events + non_events, 1), kind="stable")
    return max(2 * place_counts(events[order], non_events[order]).auc - 1, 0.0)
