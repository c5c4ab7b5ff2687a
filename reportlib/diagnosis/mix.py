"""The reference, reweighted to another sample's mix of scores and features (raking)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reportlib.diagnosis.features import Feature
from reportlib.diagnosis.rows import Rows
from reportlib.estimation.date_features import MAX_DATE_SHARE, date_groups, date_shares
from reportlib.metrics.inputs import Floats, Integers

MAX_BANDS, MIN_BAND_ROWS = 40, 100
_MIN_SHIFT = 0.05  # as a chi-squared distance, which is near the PSI
_MIN_OWN_SHIFT = 0.1  # in log-odds
_MIN_KEPT = 0.1  # of the reference's effective size
_MAX_FACTOR = 20
_SWEEPS = 8

Margin = tuple[Integers, Floats]  # each reference row's cell, and each cell's share today


def rake_reference(
    reference: Rows, current: Rows, features: Sequence[Feature]
) -> tuple[Rows, list[str]]:
    """The reference with the mix of `current`, and the features that moved more than the score did.

    A feature is left out if it mostly tells the date, or if too few rows would carry the weight.
    """
    edges = _band_edges(reference)
    scores = reference.log_odds, current.log_odds - _own_shift(reference, current, features)
    bands = [edges.searchsorted(each) for each in scores]
    margins = [_margin(bands[0], bands[1], current, edges.size + 1)]
    moved: list[str] = []
    weights = _rake(reference.weights, margins)
    candidates, dates = {}, date_groups(pl.Series(reference.periods))
    for feature in features:
        old, new = (feature.groups[feature.codes(rows)] for rows in (reference, current))
        is_categorical = np.array([not feature.bins.is_numeric])
        if date_shares(old[None].astype(np.uint8), is_categorical, dates)[0] <= MAX_DATE_SHARE:
            candidates[feature.name] = _margin(old, new, current, feature.size)
    noise = 4 * (1 / reference.y.size + 1 / current.y.size)  # for each cell
    while candidates:
        shifts = {name: _shift(weights, margin, noise) for name, margin in candidates.items()}
        name = max(shifts, key=shifts.__getitem__)
        if shifts[name] < _MIN_SHIFT:
            break
        margin = candidates.pop(name)
        tried = _rake(reference.weights, [margin, *margins])
        if _kept_share(reference.weights, tried) >= _MIN_KEPT:
            weights, margins, moved = tried, [margin, *margins], [*moved, name]
    return replace(reference, weights=weights), moved


def _band_edges(rows: Rows) -> Floats:
    """Quantiles of the log-odds, each half-way to the next value, so that no shift parts a tie."""
    n_bands = int(np.clip(rows.y.size // MIN_BAND_ROWS, 2, MAX_BANDS))
    levels, values = np.arange(1, n_bands) / n_bands, np.unique(rows.log_odds)
    edges = np.quantile(rows.log_odds, levels, weights=rows.weights, method="inverted_cdf")
    return (edges + np.append(values, np.inf)[values.searchsorted(edges, "right")]) / 2


def _own_shift(reference: Rows, current: Rows, features: Sequence[Feature]) -> float:
    """How far the log-odds have moved at like features. A rescaled score is no new mix."""
    used = [(each, each.contribution) for each in features if each.contribution is not None]
    before, now = (
        rows.mean(rows.log_odds - sum(part[each.codes(rows)] for each, part in used))
        for rows in (reference, current)
    )
    return now - before if used and abs(now - before) > _MIN_OWN_SHIFT else 0.0


def _margin(old: Integers, new: Integers, current: Rows, size: int) -> Margin:
    """The margin to match. Cells that the reference lacks give their share to the others."""
    shares = np.bincount(new, current.weights, size) * (np.bincount(old, minlength=size) > 0)
    return old, shares / (shares.sum() or 1)


def _rake(start: Floats, margins: Sequence[Margin]) -> Floats:
    weights, total = start, start.sum()
    for codes, shares in [*margins] * (_SWEEPS if len(margins) > 1 else 1):
        held = np.bincount(codes, weights, shares.size)
        factors = np.divide(shares * total, held, out=np.zeros(held.size), where=held > 0)
        weights = np.clip(weights * factors[codes], 1e-6 * start, _MAX_FACTOR * start)
    return weights * (total / weights.sum())


def _shift(weights: Floats, margin: Margin, noise: float) -> float:
    codes, shares = margin
    held = np.bincount(codes, weights, shares.size) / weights.sum()
    filled = shares > 0
    distance = 2 * np.sum((shares - held)[filled] ** 2 / (shares + held)[filled])
    return float(distance - noise * filled.sum())


def _kept_share(before: Floats, after: Floats) -> float:
    return float(after.sum() ** 2 / (before.sum() * (after**2 / before).sum()))
