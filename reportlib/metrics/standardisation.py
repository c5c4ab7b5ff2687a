"""The reference as it would be with another sample's mix of scores (indirect standardisation)."""

from dataclasses import dataclass

import numpy as np

from reportlib.metrics.binning import fit_bins
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats, Integers

MAX_BANDS = 100
MIN_BAND_ROWS = 20


@dataclass(frozen=True, slots=True, eq=False)
class ScoreBands:
    """Narrow bands of the reference's score. Made by `fit_score_bands`.

    Attributes
    ----------
    weight, rates
        Each band's weight and event rate in the reference.
    codes, residuals
        Each row of the reference's band, and its weighted outcome less that band's rate.
    """

    edges: Floats
    weight: Floats
    rates: Floats
    codes: Integers
    residuals: Floats
    design: Design

    def assign(self, score: Floats) -> Integers:
        """The band of each score. The outer bands are open."""
        return self.edges.searchsorted(score)

    def factors(self, codes: Integers, weights: Floats | None) -> Floats:
        """For each row of the reference, these rows' weight in its band over the band's own."""
        return (np.bincount(codes, weights, self.weight.size) / self.weight)[self.codes]

    def variance(self, codes: Integers, weights: Floats | None) -> float:
        """The variance that the reference's noise gives to these rows' expected events."""
        return self.design.sum_of_squares(self.factors(codes, weights) * self.residuals)


def fit_score_bands(y: Floats, score: Floats, design: Design) -> ScoreBands:
    """Up to `MAX_BANDS` bands that all carry weight in the reference.

    Examples
    --------
    >>> bands = fit_score_bands(np.arange(40) % 2 * (np.arange(40) > 19), np.arange(40.0), Design())
    >>> bands.rates[bands.assign(np.array([-5.0, 99.0]))].tolist()
    [0.0, 0.5]
    """
    weights = design.row_weights(score.size)
    min_rows = MIN_BAND_ROWS if design.frequencies is None else 1
    edges = fit_bins(score, n_bins=MAX_BANDS, min_cell=min_rows, sample_weight=design.weights).edges
    assert edges is not None
    filled = np.flatnonzero(np.bincount(edges.searchsorted(score), weights))
    # A score between two filled bands joins the nearer.
    edges = edges[filled[:-1]] / 2 + edges[filled[1:] - 1] / 2
    codes = edges.searchsorted(score)
    weight = np.bincount(codes, weights, filled.size).astype(float)
    rates = np.bincount(codes, weights * y, filled.size) / weight
    return ScoreBands(edges, weight, rates, codes, weights * (y - rates[codes]), design)
