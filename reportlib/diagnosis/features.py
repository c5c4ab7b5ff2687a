"""The features in bins with round edges, and what each one adds to the score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reportlib.diagnosis.rows import Rows
from reportlib.metrics.binning import Bins, as_floats, fit_bins, is_ordered
from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.points import fit_points

N_BINS = 20
N_GROUPS = 5
_MIN_PART = 0.05  # of the spread of the log-odds: a feature with less is not in the score


@dataclass(frozen=True, slots=True, eq=False)
class Feature:
    """A column's bins. `contribution` is what each adds to the log-odds, or None if unused."""

    name: str
    bins: Bins
    contribution: Floats | None = None

    @property
    def size(self) -> int:
        """The number of bins."""
        return len(self.bins.labels)

    @property
    def groups(self) -> Integers:
        """For each bin, its coarse group. Categories and empty values keep their own."""
        places = np.arange(self.size)
        if not self.bins.is_numeric or self.size <= N_GROUPS + 1:
            return places
        return places * N_GROUPS // self.bins.missing

    def codes(self, rows: Rows) -> Integers:
        """The bin of each row."""
        values = rows.features[self.name]
        values = values if self.bins.is_numeric else values.cast(pl.String)
        return self.bins.assign(values, self.name).astype(np.intp)


def fit_features(samples: Sequence[Rows], min_cell: int) -> list[Feature]:
    """The features, in bins that suit all `samples`."""
    return [
        Feature(name, _bins(pl.concat([rows.features[name] for rows in samples]), min_cell))
        for name in samples[0].features.columns
    ]


def _bins(values: pl.Series, min_cell: int) -> Bins:
    """A column's bins. Edges are rounded, so that a rule reads well and names nobody's value."""
    numbers = as_floats(values) if is_ordered(values.dtype) else np.empty(0)
    numbers = np.sort(numbers[np.isfinite(numbers)])
    if not numbers.size:
        named = values.cast(pl.String)
        bins = fit_bins(named, min_cell=min_cell, max_categories=N_BINS, name=values.name)
        return replace(bins, pooled=None)  # a result keeps no rare category
    edges = pl.Series(numbers[np.arange(1, N_BINS) * numbers.size // N_BINS]).unique().sort()
    for digits in range(2, 16):
        if (rounded := edges.round_sig_figs(digits).unique().sort()).len() >= 0.9 * edges.len():
            break
    if numbers[0] < rounded[0] == numbers[-1]:  # a flag that is nearly always set
        rounded = pl.Series([numbers[numbers.searchsorted(numbers[-1]) - 1]])
    return Bins(("",) * (rounded.len() + 2), rounded.to_numpy(), values.dtype)


def with_contributions(features: list[Feature], rows: Rows) -> list[Feature]:
    """The log-odds as a sum over the features' bins, by least squares. It needs no outcome."""
    if not features:
        return []
    codes, sizes = [feature.codes(rows) for feature in features], [each.size for each in features]
    points, _ = fit_points(rows.log_odds, codes, sizes, np.ones(rows.y.size), tolerance=1e-4)
    found = []
    for feature, own, part in zip(features, codes, points, strict=True):
        is_used = part[own].std() > _MIN_PART * rows.log_odds.std()
        found.append(
            replace(feature, contribution=part - rows.mean(part[own])) if is_used else feature
        )
    return found
