"""The slow figures of the drift, feature and quality chapters. Nothing here knows a limit."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.checks import Undefined
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.drift.reconstruction import PcaBaseline, Reconstruction, fit_pca
from reportlib.drift.univariate import Baseline, ColumnDrift, fit_baseline
from reportlib.errors import UndefinedError
from reportlib.metrics.binning import UNSEEN, once_each
from reportlib.sections.bins import min_named, shown_bins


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
    baselines, design = _baselines(reference, columns), sample.design
    return sample.by_column(
        lambda x: baselines[x].compare(_values(sample, x), design), [*baselines]
    )


@cached
def reconstruction(
    reference: Sample, sample: Sample, features: tuple[str, ...], seed: int
) -> tuple[float, Reconstruction] | Undefined:
    """The PCA error of the reference and of `sample`."""
    try:
        pca = _pca(reference, features, seed)
        return pca.error, pca.compare(sample.view(*features), sample.design)
    except UndefinedError as error:
        return Undefined(str(error))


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
        named = sizes.filter(pl.col("count") >= min_named(sample, column, min_cell))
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
    values = sample.coded(column)
    return values.cast(pl.String) if column == roles.GRADE else values


@lru_cache(maxsize=1)
def _baselines(reference: Sample, columns: tuple[str, ...]) -> dict[str, Baseline]:
    design = reference.design

    def fit(name: str) -> Baseline:
        special, bins = reference.special.get(name, ()), reference.bins.get(name, {})
        return fit_baseline(_values(reference, name), design, name=name, special=special, **bins)

    return reference.by_column(fit, [column for column in columns if column in reference])


@lru_cache(maxsize=1)
def _pca(reference: Sample, features: tuple[str, ...], seed: int) -> PcaBaseline:
    return fit_pca(reference.view(*features), features, reference.design, seed=seed)
