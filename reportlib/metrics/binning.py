"""Bins fitted on a reference column, and the bin of any other value."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.metrics.codes import category_codes, range_codes
from reportlib.metrics.display import shows
from reportlib.metrics.ecdf import Ecdf, ecdf
from reportlib.metrics.inputs import (
    Column,
    Floats,
    Integers,
    as_series,
    as_weights,
    check_count,
    check_lengths,
)
from reportlib.metrics.quantile_edges import edge_labels, quantile_edges
from reportlib.periods import natural_key

MISSING = "(missing)"
RARE = "(other)"
UNSEEN = "(new)"

# Categories seen once foretell the share of new ones (Good-Turing). Above this, new is normal.
_OPEN_ENDED_SHARE = 0.002


@shows("labels")
@dataclass(frozen=True, slots=True, eq=False)
class Bins:
    """Bins that hold every possible value. The last is always that of empty values and NaN.

    Some bins are empty in the reference, such as that of new categories: leave those that are
    empty in every sample out of a table or chart.

    Attributes
    ----------
    labels
        One for each bin, in order.
    edges
        For numbers and dates, the upper end of each range but the highest. None for categories.
    special
        The codes that have a bin of their own. Their bins stand before or after the ranges.
    """

    labels: tuple[str, ...]
    edges: Floats | None
    dtype: pl.DataType
    categories: tuple[str, ...] = ()
    pooled: pl.Series | None = None  # rare categories, where new ones are kept apart from them
    special: tuple[float, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether the bins have an order."""
        return self.edges is not None

    @property
    def missing(self) -> int:
        """The code of the bin of empty values."""
        return len(self.labels) - 1

    def assign(self, values: Column, name: str = "current") -> Integers:
        """Each value's position in `labels`, in the smallest unsigned type that holds it."""
        series = as_series(values, name)
        code_type = np.min_scalar_type(self.missing)
        if series.null_count() == len(series):
            return np.full(len(series), self.missing, code_type)
        self.check_type(series, name)
        if self.edges is None:
            return self._category_codes(series)
        numbers = as_floats(series)
        n_before = _count_low(self.special, self.edges)
        codes = range_codes(numbers, self.edges, code_type)
        codes += n_before
        for at, value in enumerate(self.special):
            codes[numbers == value] = at if at < n_before else at + len(self.edges) + 1
        if series.has_nulls():
            codes += np.isnan(numbers).view(np.uint8) * code_type.type(self.missing - n_before)
        return codes

    def count(self, values: Column, sample_weight: Column | None = None) -> Floats:
        """The rows, or their weight, in each bin."""
        codes, weights = self.assign(values), as_weights(sample_weight)
        check_lengths(values=codes, sample_weight=weights)
        return np.bincount(codes, weights, len(self.labels)).astype(np.float64)

    def count_sorted(self, distribution: Ecdf, n_rows: int) -> Floats:
        """`count` without weights, read from the sorted numbers of a column of `n_rows`."""
        edges = np.empty(0) if self.edges is None else self.edges
        counts = distribution.row_counts(edges, self.special)
        ranges, codes = counts[: len(edges) + 1], counts[len(edges) + 1 :]
        n_before, n_empty = _count_low(self.special, edges), n_rows - distribution.values.size
        return np.concatenate([codes[:n_before], ranges, codes[n_before:], [n_empty]])

    def check_type(self, series: pl.Series, name: str) -> None:
        """Refuse numbers, dates or categories where the reference had another of the three."""
        found, expected = _kind(series.dtype), _kind(self.dtype)
        if found != expected and self.dtype != pl.Null and series.null_count() < len(series):
            raise InputError(
                f"{name} holds {found}, but the reference holds {expected}. "
                "Give both the same type."
            )

    def _category_codes(self, series: pl.Series) -> Integers:
        known = pl.Series(self.categories, dtype=pl.String)
        if self.pooled is not None:
            known = pl.concat([known, self.pooled])
        of_known = np.minimum(np.arange(len(known)), len(self.categories))  # rare ones come next
        bins = np.append(of_known, [self.missing - 1, self.missing])
        codes = category_codes(series, pl.Enum(known))
        return bins.astype(np.min_scalar_type(self.missing)).take(codes)


def fit_bins(
    reference: Column,
    *,
    n_bins: int = 10,
    edges: Sequence[float] = (),
    min_cell: int = 1,
    max_categories: int = 100,
    sample_weight: Column | None = None,
    cluster: Column | None = None,
    special: Sequence[float] = (),
    name: str = "reference",
) -> Bins:
    """Fit bins on a column of numbers, dates or categories.

    Numbers are cut at quantiles, and the outer bins are open. Equal values stay together, and a
    value that would fill a bin alone gets one. So does a repeated value far from all others, such
    as the code -9999. Each category gets a bin, and so do new categories, unless the reference has
    so many that occur once that new ones are to be expected: they then join the rare ones. Empty
    values and NaN share a last bin.

    Parameters
    ----------
    n_bins
        The number of quantile bins aimed for.
    edges
        For numbers, the upper end of each range but the highest, in place of the quantiles.
    min_cell
        No filled numeric bin and no named category has fewer rows of the reference than this.
    max_categories
        Categories beyond this many of the most frequent are pooled.
    cluster
        Each row's customer. A value that a customer repeats then counts once towards `min_cell`.
    special
        Codes among numbers that each get a bin, however few rows of the reference have them.
    name
        What to call the column in an error.

    Examples
    --------
    >>> bins = fit_bins(range(100), n_bins=2)
    >>> bins.labels
    ('≤ 49', '≥ 50', '(missing)')
    >>> bins.assign([3, 999, None]).tolist()
    [0, 1, 2]
    """
    check_count(n_bins, "n_bins", 2)
    check_count(min_cell, "min_cell", 0)
    check_count(max_categories, "max_categories")
    series, weights = as_series(reference, name), as_weights(sample_weight)
    customers = None if cluster is None else as_series(cluster, "cluster")
    check_lengths(**{name: series, "sample_weight": weights, "cluster": customers})
    if weights is not None and not weights.all():
        customers = None if customers is None else customers.filter(weights > 0)
        series, weights = series.filter(weights > 0), weights[weights > 0]
    if series.null_count() == len(series):
        return Bins((UNSEEN, MISSING), None, pl.Null())
    if not is_ordered(series.dtype):
        return _fit_categories(once_each(series, customers), min_cell, max_categories)
    return fit_ranges(
        ecdf(as_floats(series), weights),
        series.dtype,
        n_bins=n_bins,
        edges=edges,
        special=special,
        min_cell=min_cell,
        counted=None if customers is None else ecdf(as_floats(once_each(series, customers))),
    )


def fit_ranges(
    distribution: Ecdf,
    dtype: pl.DataType,
    *,
    n_bins: int,
    edges: Sequence[float] = (),
    special: Sequence[float] = (),
    min_cell: int = 1,
    counted: Ecdf | None = None,
) -> Bins:
    """`fit_bins` for sorted numbers. `counted` are those that count towards `min_cell`."""
    cuts, whole, codes = quantile_edges(distribution, n_bins, min_cell, counted, special)
    if len(edges):
        cuts = _merge_small_ranges(edges, counted or distribution, codes, min_cell)
        whole = whole and len(set(np.floor(cuts))) == len(cuts)
    if _kind(dtype) == "dates":
        ranges, names = _date_labels(cuts), [str(np.datetime64(int(day), "D")) for day in codes]
    else:
        ranges, names = edge_labels(cuts, whole), [f"Code {code:.15g}" for code in codes]
    n_before = _count_low(codes, cuts)
    labels = (*names[:n_before], *ranges, *names[n_before:], MISSING)
    return Bins(labels, cuts, dtype, special=tuple(codes))


def _merge_small_ranges(
    edges: Sequence[float], numbers: Ecdf, codes: list[float], min_cell: int
) -> Floats:
    """The edges that are left once each range with some numbers, but too few, joins the next."""
    cuts = np.unique(np.asarray(edges, np.float64))
    while cuts.size:
        sizes = numbers.row_counts(cuts, codes)[: cuts.size + 1]
        if not (small := np.flatnonzero((sizes > 0) & (sizes < min_cell))).size:
            break
        cuts = np.delete(cuts, min(small[0], cuts.size - 1))
    return cuts


def _count_low(codes: Sequence[float], edges: Floats) -> int:
    """How many of the sorted `codes` have their bins before the ranges: those in the lower half."""
    return bisect(codes, edges[len(edges) // 2]) if len(edges) else len(codes)


def once_each(values: pl.Series, customers: pl.Series | Integers | None) -> pl.Series:
    """The values without those that a customer repeats, in no particular order."""
    if customers is None:
        return values
    return pl.DataFrame({"value": values, "customer": customers}).unique()["value"]


def is_ordered(dtype: pl.DataType) -> bool:
    """Whether a column of this type is cut into ranges: it holds numbers or dates."""
    return _kind(dtype) != "categories"


def _kind(dtype: pl.DataType) -> str:
    if dtype in (pl.Date, pl.Datetime):
        return "dates"
    return "numbers" if dtype.is_numeric() or dtype == pl.Duration else "categories"


def as_floats(series: pl.Series) -> Floats:
    """Numbers as they are, dates and durations in days, and NaN for empties."""
    if series.dtype == pl.Duration:
        series = series.dt.total_seconds() / 86_400
    elif _kind(series.dtype) == "dates":
        series = series.cast(pl.Date).to_physical()
    return series.cast(pl.Float64).to_numpy()


def _date_labels(edges: Floats) -> list[str]:
    days = np.floor(edges).astype(np.int64).astype("datetime64[D]")
    if not days.size:
        return ["Any date"]
    day = np.timedelta64(1, "D")
    inner = [f"{low + day} to {high}" for low, high in pairwise(days)]
    return [f"Until {days[0]}", *inner, f"From {days[-1] + day}"]


def category_counts(series: pl.Series) -> pl.DataFrame:
    """Each `category` as text, and its number of `rows`, in no particular order."""
    series = series.drop_nulls() if series.has_nulls() else series
    if series.dtype not in (pl.Enum, pl.Categorical):  # those are quicker to count by their codes
        series = series.cast(pl.String)
    categories, rows = series.rename("category").value_counts(name="rows")
    return pl.DataFrame([categories.cast(pl.String), rows])


def _fit_categories(series: pl.Series, min_cell: int, max_categories: int) -> Bins:
    counts = category_counts(series)
    named = counts.filter(pl.col("rows") >= min_cell).top_k(
        max_categories, by=["rows", "category"], reverse=[False, True]
    )["category"]
    categories = tuple(sorted(named, key=lambda category: (natural_key(category), category)))
    shown = [f'"{c}"' if c in (MISSING, RARE, UNSEEN) or not c.strip() else c for c in categories]
    if len(categories) == len(counts):
        return Bins((*shown, UNSEEN, MISSING), None, series.dtype, categories)
    if (counts["rows"] == 1).sum() > max(1, _OPEN_ENDED_SHARE * len(series)):
        return Bins((*shown, RARE, MISSING), None, series.dtype, categories)
    pooled = counts["category"].filter(~counts["category"].is_in(named.implode()))
    return Bins((*shown, RARE, UNSEEN, MISSING), None, series.dtype, categories, pooled)
