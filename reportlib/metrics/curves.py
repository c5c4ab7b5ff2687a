"""The ROC and CAP curves, through bins of scores rather than through single rows."""

import numpy as np
import polars as pl

from reportlib.metrics.binning import fit_bins
from reportlib.metrics.inputs import Column, as_sample
from reportlib.metrics.ordering import check_both_classes
from reportlib.metrics.power import class_counts


def ranking_curve(
    y: Column,
    score: Column,
    sample_weight: Column | None = None,
    *,
    n_bins: int = 100,
    min_cell: int = 10,
) -> pl.DataFrame:
    """The shares of all rows, of events and of non-events above each of about `n_bins` cut-offs.

    Every point lies on the exact curve, and at least `min_cell` rows lie between two points.

    Returns
    -------
    A frame of `population`, `events` and `non_events`, each rising from 0 to 1. The ROC curve is
    `events` against `non_events`, and the CAP curve is `events` against `population`.

    Examples
    --------
    >>> ranking_curve([0, 0, 1, 1], [1, 2, 3, 4], n_bins=2, min_cell=1).rows()
    [(0.0, 0.0, 0.0), (0.5, 1.0, 0.0), (1.0, 1.0, 1.0)]
    """
    events, scores, weights = as_sample(y, score, sample_weight)
    check_both_classes(events, weights)
    bins = fit_bins(scores, n_bins=n_bins, min_cell=min_cell, sample_weight=weights)
    others, counts = class_counts(bins, scores, events, weights)
    filled = others + counts > 0
    shares = {}
    for name, mass in (("population", others + counts), ("events", counts), ("non_events", others)):
        cumulative = np.cumsum(np.concatenate([[0.0], mass[filled][::-1]]))
        shares[name] = cumulative / cumulative[-1]
    return pl.DataFrame(shares)
