"""The slow figures of the drift, feature and quality chapters. Nothing here knows a limit."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.checks import Undefined
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.drift.reconstruction import PcaBaseline, Reconstruction, fit_pca
from reportlib.drift.univariate import Baseline, ColumnDrift, fit_baseline
from reportlib.errors import UndefinedError
from reportlib.metrics.binning import UNSEEN, Bins, fit_bins, once_each

MAX_NAMED = 12  # categories in a chart or table
# A column with more categories than this may identify customers. Only its large ones are named.
_MANY_CATEGORIES = 100


@dataclass(frozen=True, slots=True)
class Distribution:
    """A column's shares by bin, and its new categories that are large enough to be named."""

    labels: list[str]
    reference: list[float]
    current: list[float]
    new: list[str]


@cached
def column_drifts(
    reference: Sample, sample: Sample, columns: tuple[str, ...]
) -> dict[str, ColumnDrift]:
    """The drift of those `columns` that the reference has. Empty if a sample carries no weight."""
    if not (reference.has_weight and sample.has_weight):
        return {}
    baselines = _baselines(reference, columns)
    return {b.name: b.compare(_values(sample, b.name), sample.design) for b in baselines}


@cached
def reconstruction(
    reference: Sample, sample: Sample, features: tuple[str, ...], seed: int
) -> tuple[float, Reconstruction] | Undefined:
    """The PCA error of the reference and of `sample`."""
    try:
        pca = _pca(reference, features, seed)
        return pca.error, pca.compare(sample.select(*features), sample.design)
    except UndefinedError as error:
        return Undefined(str(error))


@lru_cache(maxsize=256)
def shown_bins(reference: Sample, column: str, min_cell: int) -> Bins:
    """The bins of every chart and table, so that a category keeps its place in all of them."""
    values, customers = reference[column], reference.design.clusters
    fit = partial(
        fit_bins,
        values,
        min_cell=_min_named(reference, column, min_cell),
        max_categories=MAX_NAMED,
        sample_weight=reference.weight,
        special=reference.special.get(column, ()),
    )
    bins = fit()
    if customers is None:
        return bins
    # Counting customers is slow, and changes nothing where every bin has rows enough for them.
    rows = np.bincount(bins.assign(values))[: bins.missing]
    in_doubt = (rows > 0) & (rows < min_cell * np.bincount(customers).max())
    return fit(cluster=customers) if in_doubt.any() else bins


def _min_named(sample: Sample, column: str, min_cell: int) -> int:
    """Without an `id`, one customer's many rows can be told from a category only by their share."""
    values = sample[column]
    if values.dtype != pl.String or values.n_unique() <= _MANY_CATEGORIES:
        return min_cell
    return max(min_cell, once_each(values, sample.design.clusters).len() // _MANY_CATEGORIES + 1)


@cached
def distribution(reference: Sample, sample: Sample, column: str, min_cell: int) -> Distribution:
    """The shares of `column` in the reference and in `sample`, without the bins empty in both."""
    bins = shown_bins(reference, column, min_cell)
    counts = np.array([bins.count(s[column], s.weight) for s in (reference, sample)])
    new: list[str] = []
    if not bins.is_numeric and UNSEEN in bins.labels:
        values, customers = sample[column], sample.design.clusters
        is_new = bins.assign(values) == bins.labels.index(UNSEEN)
        unseen = once_each(values.filter(is_new), None if customers is None else customers[is_new])
        sizes = unseen.rename("value").value_counts()
        named = sizes.filter(pl.col("count") >= _min_named(sample, column, min_cell))
        new = named.sort("count", "value", descending=True)["value"].cast(pl.String).to_list()
    return _as_shares(bins.labels, counts, new)


@cached
def grade_distribution(reference: Sample, sample: Sample, names: tuple[str, ...]) -> Distribution:
    """Like `distribution`, in the order of the scale. The last name is for rows with no grade."""
    counts = [
        np.bincount(s[roles.GRADE].fill_null(len(names) - 1), s.weight, len(names))
        for s in (reference, sample)
    ]
    new = [name for name, old, now in zip(names[:-1], *counts, strict=False) if now and not old]
    return _as_shares(names, np.array(counts), new)


def _as_shares(labels: tuple[str, ...], counts: np.ndarray, new: list[str]) -> Distribution:
    filled = np.flatnonzero(counts.any(axis=0))
    before, after = (counts / counts.sum(axis=1, keepdims=True))[:, filled].tolist()
    return Distribution([labels[index] for index in filled], before, after, new)


def _values(sample: Sample, column: str) -> pl.Series:
    values = sample[column]
    return values.cast(pl.String) if column == roles.GRADE else values


@lru_cache(maxsize=1)
def _baselines(reference: Sample, columns: tuple[str, ...]) -> list[Baseline]:
    present = [column for column in columns if column in reference]
    design, special = reference.design, reference.special
    return [
        fit_baseline(_values(reference, name), design, name=name, special=special.get(name, ()))
        for name in present
    ]


@lru_cache(maxsize=1)
def _pca(reference: Sample, features: tuple[str, ...], seed: int) -> PcaBaseline:
    return fit_pca(reference.select(*features), features, reference.design, seed=seed)
