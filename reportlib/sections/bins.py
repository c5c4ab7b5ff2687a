"""A column's bins: those of every chart and table, and others that a cell asks for."""

from functools import lru_cache, partial

import numpy as np
import polars as pl

from reportlib.data.sample import Sample
from reportlib.metrics.binning import Bins, fit_bins, once_each

MAX_NAMED = 12  # categories in a chart or table
# A column with more categories than this may identify customers. Only its large ones are named.
_MANY_CATEGORIES = 100


@lru_cache(maxsize=256)
def shown_bins(reference: Sample, column: str, min_cell: int, standard: bool = False) -> Bins:
    """The bins of every chart and table, so that a category keeps its place in all of them.

    They are those that the `reference` was given, unless the settings' `standard` ones are wanted.
    """
    values, customers = reference.coded(column), reference.design.clusters
    own = reference.bins.get(column, {})
    fit = partial(
        fit_bins,
        values,
        min_cell=min_named(reference, column, min_cell),
        max_categories=MAX_NAMED,
        sample_weight=reference.weight,
        special=reference.special.get(column, ()),
        **({"edges": reference.edges.get(column, ())} if standard else own),
    )
    bins = fit()
    if customers is None:
        return bins
    # Counting customers is slow, and changes nothing where every bin has rows enough for them.
    rows = np.bincount(bins.assign(values))[: bins.missing]
    in_doubt = (rows > 0) & (rows < min_cell * np.bincount(customers).max())
    return fit(cluster=customers) if in_doubt.any() else bins


def min_named(sample: Sample, column: str, min_cell: int) -> int:
    """The fewest rows of a named category: `min_cell`, or 1% where the column may identify."""
    values = sample.coded(column)
    if values.dtype != pl.Enum or values.n_unique() <= _MANY_CATEGORIES:
        return min_cell
    return max(min_cell, once_each(values, sample.design.clusters).len() // _MANY_CATEGORIES + 1)
