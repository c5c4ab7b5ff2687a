"""The slow figures of the drift, feature and quality chapters. Nothing here knows a limit."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.drift.reconstruction import PcaBaseline, Reconstruction, fit_pca
from reportlib.drift.tally import Design, sample_design
from reportlib.drift.univariate import Baseline, ColumnDrift, fit_baseline
from reportlib.errors import UndefinedError
from reportlib.metrics.binning import UNSEEN, Bins, fit_bins, once_each
from reportlib.metrics.inputs import WeightKind

MOST_NAMED = 12  # categories in a chart or table
# A column with more categories than this may identify customers. Only its large ones are named.
_MANY_CATEGORIES = 100


@dataclass(frozen=True, slots=True)
class SampleDrift:
    """The independent rows that a sample is worth, and each column's drift if that is not zero."""

    size: float
    columns: dict[str, ColumnDrift]


@dataclass(frozen=True, slots=True)
class Distribution:
    """A column's shares by bin, and its new categories that are large enough to be named."""

    labels: list[str]
    reference: list[float]
    current: list[float]
    new: list[str]


@lru_cache(maxsize=4)
def design_of(sample: Sample, weight_kind: WeightKind) -> Design:
    """How the rows of `sample` count, given their weights and customers."""
    return sample_design(sample.weight, weight_kind, sample.design.clusters)


@cached
def size_of(sample: Sample, weight_kind: WeightKind) -> float:
    """The number of independent rows that `sample` is worth."""
    tally = design_of(sample, weight_kind).tally(np.zeros(sample.n, np.intp), 1)
    return tally.size if tally.total else 0.0


@cached
def column_drifts(
    reference: Sample, sample: Sample, columns: tuple[str, ...], weight_kind: WeightKind
) -> SampleDrift:
    """The drift of those `columns` that the reference has."""
    sizes = [size_of(either, weight_kind) for either in (reference, sample)]
    if not all(sizes):
        return SampleDrift(0.0, {})
    design = design_of(sample, weight_kind)
    baselines = _baselines(reference, columns, weight_kind)
    drifts = {b.name: b.compare(_values(sample, b.name), design) for b in baselines}
    return SampleDrift(sizes[1], drifts)


@cached
def reconstruction(
    reference: Sample, sample: Sample, features: tuple[str, ...], weight_kind: WeightKind, seed: int
) -> tuple[float, Reconstruction] | str:
    """The PCA error of the reference and of `sample`, or why there is none."""
    try:
        pca = _pca(reference, features, weight_kind, seed)
        return pca.error, pca.compare(sample.rows, design_of(sample, weight_kind))
    except UndefinedError as error:
        return str(error)


@lru_cache(maxsize=256)
def shown_bins(reference: Sample, column: str, min_cell: int) -> Bins:
    """The bins of every chart and table, so that a category keeps its place in all of them."""
    values, customers = reference.rows[column], reference.design.clusters
    fit = partial(
        fit_bins,
        values,
        min_cell=_fewest_named(reference, column, min_cell),
        max_categories=MOST_NAMED,
        sample_weight=reference.weight,
    )
    bins = fit()
    if customers is None:
        return bins
    # Counting customers is slow, and changes nothing where every bin has rows enough for them.
    rows = np.bincount(bins.assign(values))[: bins.missing]
    in_doubt = (rows > 0) & (rows < min_cell * np.bincount(customers).max())
    return fit(cluster=customers) if in_doubt.any() else bins


def _fewest_named(sample: Sample, column: str, min_cell: int) -> int:
    """Without an `id`, one customer's many rows can be told from a category only by their share."""
    values = sample.rows[column]
    if values.dtype != pl.String or values.n_unique() <= _MANY_CATEGORIES:
        return min_cell
    return max(min_cell, once_each(values, sample.design.clusters).len() // _MANY_CATEGORIES + 1)


@cached
def distribution(reference: Sample, sample: Sample, column: str, min_cell: int) -> Distribution:
    """The shares of `column` in the reference and in `sample`, without the bins empty in both."""
    bins = shown_bins(reference, column, min_cell)
    counts = np.array([bins.count(s.rows[column], s.weight) for s in (reference, sample)])
    new: list[str] = []
    if not bins.is_numeric and UNSEEN in bins.labels:
        values, customers = sample.rows[column], sample.design.clusters
        is_new = bins.assign(values) == bins.labels.index(UNSEEN)
        unseen = once_each(values.filter(is_new), None if customers is None else customers[is_new])
        sizes = unseen.rename("value").value_counts()
        named = sizes.filter(pl.col("count") >= _fewest_named(sample, column, min_cell))
        new = named.sort("count", "value", descending=True)["value"].cast(pl.String).to_list()
    return _as_shares(bins.labels, counts, new)


@cached
def grade_distribution(reference: Sample, sample: Sample, names: tuple[str, ...]) -> Distribution:
    """Like `distribution`, in the order of the scale. The last name is for rows with no grade."""
    counts = [
        np.bincount(s.rows[roles.GRADE].fill_null(len(names) - 1), s.weight, len(names))
        for s in (reference, sample)
    ]
    new = [name for name, old, now in zip(names[:-1], *counts, strict=False) if now and not old]
    return _as_shares(names, np.array(counts), new)


def _as_shares(labels: tuple[str, ...], counts: np.ndarray, new: list[str]) -> Distribution:
    filled = np.flatnonzero(counts.any(axis=0))
    before, after = (counts / counts.sum(axis=1, keepdims=True))[:, filled].tolist()
    return Distribution([labels[index] for index in filled], before, after, new)


def _values(sample: Sample, column: str) -> pl.Series:
    values = sample.rows[column]
    return values.cast(pl.String) if column == roles.GRADE else values


@lru_cache(maxsize=1)
def _baselines(reference: Sample, columns: tuple[str, ...], kind: WeightKind) -> list[Baseline]:
    design = design_of(reference, kind)
    present = [column for column in columns if column in reference.rows]
    return [fit_baseline(_values(reference, name), design, name=name) for name in present]


@lru_cache(maxsize=1)
def _pca(reference: Sample, features: tuple[str, ...], kind: WeightKind, seed: int) -> PcaBaseline:
    design = design_of(reference, kind)
    return fit_pca(reference.rows, features, design, customers=reference.design.clusters, seed=seed)
