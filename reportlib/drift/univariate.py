"""The drift of one column: a baseline is fitted on the reference once, and compared with many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reportlib.drift.bin_counts import BinCounts, count_bins
from reportlib.drift.distances import (
    chi_square,
    jensen_shannon,
    kolmogorov_p_value,
    kolmogorov_smirnov,
)
from reportlib.drift.shift import shift_p_value
from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.binning import (
    Bins,
    as_floats,
    category_counts,
    fit_bins,
    fit_ranges,
    is_ordered,
)
from reportlib.metrics.codes import category_codes
from reportlib.metrics.design import UNWEIGHTED, Design
from reportlib.metrics.ecdf import Ecdf, ecdf
from reportlib.metrics.inputs import Column, Integers, as_series
from reportlib.metrics.psi import psi_from_counts

# A larger reference than twice this keeps only so many quantiles: a KS then errs by under 0.00001.
_QUANTILES = 1 << 17


@dataclass(frozen=True, slots=True)
class Share:
    """A share of the rows, what the reference leads one to expect, and the p-value of a rise."""

    value: float
    expected: float
    p_value: float

    @property
    def rise(self) -> float:
        """How far the share lies above what was expected."""
        return self.value - self.expected


@dataclass(frozen=True, slots=True)
class ColumnDrift:
    """How one sample of a column differs from the reference.

    Attributes
    ----------
    psi, jensen_shannon
        Over the reference's bins, of which empty values and new categories have one each.
    degrees
        One less than the number of those bins that hold any row.
    p_value
        Of no change, by `shift_p_value`. This is the one to judge by.
    statistic, statistic_p_value
        Kolmogorov-Smirnov for numbers, chi-square for categories. NaN where there is no number.
    missing
        Rows with an empty value.
    outside
        Rows beyond the reference's range, or in a category that it never had.
    was_constant, is_constant
        Whether all rows are alike, or all empty, in the reference and in this sample.
    """

    is_numeric: bool
    psi: float
    degrees: int
    p_value: float
    jensen_shannon: float
    statistic: float
    statistic_p_value: float
    missing: Share
    outside: Share
    was_constant: bool
    is_constant: bool


@dataclass(frozen=True, slots=True, eq=False)
class NumericBaseline:
    """A column of numbers or dates in the reference. Made by `fit_baseline`."""

    name: str
    bins: Bins
    histogram: BinCounts
    distribution: Ecdf

    def compare(self, current: Column, design: Design = UNWEIGHTED) -> ColumnDrift:
        """The drift of `current`, whose rows count as `design` says."""
        series, design = _checked(current, self.name, design), design.by_row
        before = self.histogram
        distribution, after = self._measure(series, design)
        gap = gap_p_value = np.nan
        if distribution.values.size:
            gap = kolmogorov_smirnov(self.distribution, distribution)
            sizes = (BinCounts(t.counts[:-1], t.variances[:-1]).size for t in (before, after))
            gap_p_value = kolmogorov_p_value(gap, *sizes)
        beyond = self._beyond(series, distribution)
        return ColumnDrift(
            is_numeric=True,
            psi=psi_from_counts(before.counts, after.counts),
            degrees=int(np.count_nonzero(before.counts + after.counts)) - 1,
            p_value=shift_p_value(before, after),
            jensen_shannon=jensen_shannon(before.counts, after.counts),
            statistic=gap,
            statistic_p_value=gap_p_value,
            missing=_share(before.split(-1), after.split(-1)),
            outside=_share(self._extremes(), _against_rest(design, beyond, after)),
            was_constant=_is_constant(self.distribution, before),
            is_constant=_is_constant(distribution, after),
        )

    def distances(self, current: Column, design: Design = UNWEIGHTED) -> tuple[float, float]:
        """`jensen_shannon` and `statistic` of `compare`, without its tests."""
        distribution, after = self._measure(_checked(current, self.name, design), design.by_row)
        has_numbers = distribution.values.size
        gap = kolmogorov_smirnov(self.distribution, distribution) if has_numbers else np.nan
        return jensen_shannon(self.histogram.counts, after.counts), gap

    def _measure(self, series: pl.Series, design: Design) -> tuple[Ecdf, BinCounts]:
        self.bins.check_type(series, self.name)
        distribution = ecdf(as_floats(series), design.weights)
        return distribution, _histogram(self.bins, series, distribution, design)

    def _beyond(self, series: pl.Series, distribution: Ecdf) -> Integers:
        """The rows outside the reference's range."""
        low, high = self.distribution.values[[0, -1]]
        values = distribution.values
        if not values.size or low <= values[0] <= values[-1] <= high:
            return np.empty(0, np.intp)
        numbers = as_floats(series)
        return np.flatnonzero((numbers < low) | (numbers > high))

    def _extremes(self) -> BinCounts:
        """The rows expected outside the range with no drift, two in n + 1, and the rest."""
        counts = np.array([2, max(self.histogram.size - 1, 0)])
        return BinCounts(counts, counts)


@dataclass(frozen=True, slots=True, eq=False)
class CategoricalBaseline:
    """A column of categories in the reference. Made by `fit_baseline`.

    `histogram` has a cell for empty values and one for each category, however rare. `bin_of` gives
    each cell's bin. The test reads the cells: bins that are chosen on the reference flatter it.
    """

    name: str
    bins: Bins
    histogram: BinCounts
    categories: pl.Enum
    bin_of: Integers

    def compare(self, current: Column, design: Design = UNWEIGHTED) -> ColumnDrift:
        """The drift of `current`, whose rows count as `design` says."""
        before, after, old, new = self._measure(current, design)
        statistic, statistic_p_value = chi_square(old.effective, new.effective)
        # Categories that the reference has once foretell the share of new ones (Good-Turing).
        once = before.counts**2 < 1.999 * before.variances
        unseen = before.counts == 0
        once[0] = unseen[0] = False
        return ColumnDrift(
            is_numeric=False,
            psi=psi_from_counts(old.counts, new.counts),
            degrees=int(np.count_nonzero(old.counts + new.counts)) - 1,
            p_value=shift_p_value(before, after),
            jensen_shannon=jensen_shannon(old.counts, new.counts),
            statistic=statistic,
            statistic_p_value=statistic_p_value,
            missing=_share(old.split(-1), new.split(-1)),
            outside=_share(before.split(once), after.split(unseen)),
            was_constant=bool(np.count_nonzero(before.counts) == 1),
            is_constant=bool(np.count_nonzero(after.counts) == 1),
        )

    def distances(self, current: Column, design: Design = UNWEIGHTED) -> tuple[float, float]:
        """`jensen_shannon` and `statistic` of `compare`, without its tests."""
        _, _, old, new = self._measure(current, design)
        return jensen_shannon(old.counts, new.counts), chi_square(old.effective, new.effective)[0]

    def _measure(self, current: Column, design: Design) -> tuple[BinCounts, ...]:
        """The reference and `current` by cell, and then both by bin."""
        series = _checked(current, self.name, design)
        self.bins.check_type(series, self.name)
        known = self.bin_of.size
        after = count_bins(_cells(series, self.categories), known, design)
        before = self.histogram.padded(after.counts.size)
        bin_of = np.append(self.bin_of, np.full(after.counts.size - known, self.bins.missing - 1))
        n_bins = len(self.bins.labels)
        return before, after, before.merged(bin_of, n_bins), after.merged(bin_of, n_bins)


Baseline = NumericBaseline | CategoricalBaseline


def fit_baseline(
    reference: Column,
    design: Design = UNWEIGHTED,
    *,
    name: str = "current",
    special: Sequence[float] = (),
    n_bins: int = 10,
    edges: Sequence[float] = (),
) -> Baseline:
    """A column's distribution in the reference. `name` is what errors call the column.

    `special`, `n_bins` and `edges` are as in `fit_bins`.

    Examples
    --------
    >>> drift = fit_baseline([1, 2, 3, 4]).compare([3, 4, 5, None])
    >>> drift.statistic, drift.missing.value, drift.outside.value
    (0.5, 0.25, 0.25)
    """
    series, design = _checked(reference, name, design), design.by_row
    if is_ordered(series.dtype):
        distribution = ecdf(as_floats(series), design.weights)
        if distribution.values.size:
            bins = fit_ranges(
                distribution, series.dtype, n_bins=n_bins, edges=edges, special=special
            )
            histogram = _histogram(bins, series, distribution, design)
            return NumericBaseline(name, bins, histogram, distribution.condensed(_QUANTILES))
    bins = fit_bins(series, sample_weight=design.weights, name=name)
    names = category_counts(series)["category"].sort()
    categories = pl.Enum(names)
    histogram = count_bins(_cells(series, categories), names.len() + 1, design)
    bin_of = np.concatenate([[bins.missing], bins.assign(names)])
    return CategoricalBaseline(name, bins, histogram, categories, bin_of)


def _checked(values: Column, name: str, design: Design) -> pl.Series:
    series = as_series(values, name)
    if design.weights is not None and design.weights.size != series.len():
        raise InputError(f"{name} has {series.len():,} rows, but {design.weights.size:,} weights.")
    if series.is_empty() or (design.weights is not None and not design.weights.any()):
        raise UndefinedError("There are no rows that carry weight.")
    return series


def _histogram(bins: Bins, series: pl.Series, distribution: Ecdf, design: Design) -> BinCounts:
    if design.weights is None and design.variances is None:
        counts = bins.count_sorted(distribution, len(series))
        return BinCounts(counts, counts)
    return count_bins(bins.assign(series), len(bins.labels), design)


def _cells(series: pl.Series, categories: pl.Enum) -> Integers:
    """Each row's cell: 0 if empty, then the known categories, then one for each new one."""
    n_known = len(categories.categories)
    codes = category_codes(series, categories)
    cells = np.add(codes, 1, dtype=np.intp)
    if series.has_nulls():
        cells[codes > n_known] = 0
    if (is_new := codes == n_known).any():
        cells[is_new] = n_known + series.filter(is_new).cast(pl.String).rank("dense").to_numpy()
    return cells


def _against_rest(design: Design, rows: Integers, whole: BinCounts) -> BinCounts:
    """Two bins: these rows, and the rest of the sample that `whole` counts."""
    part = count_bins(np.zeros(rows.size, np.intp), 1, design.take(rows))
    counts = np.append(part.counts, max(whole.total - part.total, 0))
    return BinCounts(
        counts, np.append(part.variances, max(whole.variances.sum() - part.variances[0], 0))
    )


def _share(before: BinCounts, after: BinCounts) -> Share:
    expected, value = float(before.shares[0]), float(after.shares[0])
    return Share(value, expected, shift_p_value(before, after) if value > expected else 1.0)


def _is_constant(distribution: Ecdf, histogram: BinCounts) -> bool:
    values = distribution.values
    return not values.size or bool(values[0] == values[-1] and not histogram.counts[-1])
