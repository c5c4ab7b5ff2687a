"""What each method expects of one period from its scores and features. No outcome of it is read."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from reportlib.drift.domain import DomainFit
from reportlib.drift.draws import Draw
from reportlib.estimation.expected import ScoredRows, expected_metrics, sampling_variances
from reportlib.estimation.reference import Reference
from reportlib.metrics.inputs import Floats

_MAX_P_VALUE = 0.1  # above this p-value of the domain classifier, weights would be mere noise
# Models tend to rank worse than expected in a population that has moved far.
_SLOPE_DECAY = 0.05  # the share of the slope that is expected to go where it has moved completely
_UNCOVERED_RATIO = 10  # the reference does not cover values that are so many times rarer in it
_STEP = 0.1  # of the log-odds' slope and level, to find what a change in them does to a metric


@dataclass(frozen=True, slots=True, eq=False)
class Forecast:
    """Aggregates of one period. Each array has an entry for each of `expected.METRICS`.

    Attributes
    ----------
    by_method
        The estimates of `constant` and `pape`, and of `cbpe` if it was asked for or needed.
    best
        The best estimate that was worked out, from which `auto` and all bands start.
    size
        The number of equal, independent rows that the period is worth.
    sampling_variance
        The variance of the realised metric around its expected value.
    shared_variance, reweighting_variance
        The variance of `best` for want of reference rows: the part that all periods share, and
        the part that reweighting adds.
    per_slope, per_level
        How far the metric moves if the true log-odds become twice as steep, or rise by one.
    separation
        The domain classifier's Gini, from 0 to 1. Unless `best` `is_reweighted`, it is judged
        roughly from each feature alone. None without features.
    uncovered, outside
        The share of the rows that the reference does not cover. If most of that is values which
        the reference hardly had, `outside` names their feature, or is empty for the score.
    """

    by_method: dict[str, Floats]
    best: Floats
    size: float
    sampling_variance: Floats
    shared_variance: Floats
    reweighting_variance: Floats
    per_slope: Floats
    per_level: Floats
    separation: float | None
    is_reweighted: bool
    uncovered: float
    outside: str | None


@dataclass(frozen=True, slots=True, eq=False)
class _Reweighted:
    """What PAPE's weights do in one period. The defaults are those of equal weights.

    Attributes
    ----------
    added
        To the log-odds of each score.
    cost
        The rise in one over the reference's effective size.
    shift
        How far the weighted features have moved, as a Gini.
    unmatched
        The share of the period that no weights can make the reference resemble.
    """

    added: Floats | float = 0.0
    cost: float = 0.0
    shift: float = 0.0
    unmatched: float = 0.0


def forecast(
    reference: Reference, rows: ScoredRows, methods: Collection[str], domain: DomainFit | None
) -> Forecast:
    """The forecast for a period. The reference is reweighted if `domain` finds drift."""
    cutoff, scores = reference.cutoff, rows.ties[0]
    z = reference.normal_score(scores)
    log_odds = reference.curve(z)
    sampling_variance = sampling_variances(rows, expit(log_odds), cutoff)
    per_slope, per_level = _sensitivities(rows, log_odds, cutoff)

    weighted = _reweighted(reference, rows, z, domain)
    pape = expected_metrics(rows, expit(log_odds + weighted.added), cutoff)
    by_method = {"constant": reference.realised, "pape": pape}
    best = pape - _SLOPE_DECAY * weighted.shift**2 * per_slope
    if "cbpe" in methods or weighted.unmatched:
        by_method["cbpe"] = expected_metrics(rows, reference.isotonic(scores), cutoff)
        # The weights say nothing of unmatched rows, so those are judged by their score alone.
        # The square allows for a classifier that overfits, and so finds too many of them.
        best += weighted.unmatched**2 * np.nan_to_num(by_method["cbpe"] - best)

    # Beyond the reference's scores the calibration is a guess, and the constant is as good a one.
    low, high = reference.rows.ties[0][[0, -1]]
    beyond = float(rows.mass[(scores < low) | (scores > high)].sum())
    reference_variance = sampling_variance * rows.size / reference.rows.size
    extrapolation_error = beyond * np.nan_to_num(best - reference.realised)
    draw, separation, unusual = None, None, 0.0
    if domain:
        draw, separation, unusual = domain.sample, max(2 * domain.auc - 1, 0.0), domain.uncovered
    elif reference.features:
        draw = reference.domain.draw(rows.frame, rows.design)
        separation = _rough_separation(reference.domain.sample, draw)
    uncovered, outside = _uncovered(reference, draw, beyond, unusual)
    return Forecast(
        by_method=by_method,
        best=best,
        size=rows.size,
        sampling_variance=sampling_variance,
        shared_variance=reference_variance + extrapolation_error**2,
        reweighting_variance=sampling_variance * rows.size * weighted.cost,
        per_slope=per_slope,
        per_level=per_level,
        separation=separation,
        is_reweighted=domain is not None,
        uncovered=uncovered,
        outside=outside,
    )


def _sensitivities(rows: ScoredRows, log_odds: Floats, cutoff: float | None) -> list[Floats]:
    """Each metric's derivative by the slope, and by the level, of the log-odds."""
    chances = expit(log_odds)
    # Turning the log-odds about this point leaves the event rate where it is.
    turned = log_odds - np.average(log_odds, weights=rows.mass * chances * (1 - chances))
    return [
        (
            expected_metrics(rows, expit(log_odds + _STEP * change), cutoff)
            - expected_metrics(rows, expit(log_odds - _STEP * change), cutoff)
        )
        / (2 * _STEP)
        for change in (turned, 1.0)
    ]


def _reweighted(
    reference: Reference, rows: ScoredRows, z: Floats, domain: DomainFit | None
) -> _Reweighted:
    if domain is None or domain.p_value > _MAX_P_VALUE or not reference.reweighting.encoder.columns:
        return _Reweighted()
    reweighting = reference.reweighting
    draw = reweighting.draw(rows)
    ratios = reweighting.density_ratios(draw)
    # Over the reference, density ratios average to the share of the period that overlaps with it.
    overlap = float(np.average(ratios, weights=reweighting.sample.weights))
    return _Reweighted(
        added=reweighting.correction(ratios)(z),
        cost=max(1 / reweighting.size(ratios) - 1 / reweighting.size(), 0.0),
        shift=_rough_separation(reweighting.sample, draw),
        unmatched=max(1 - overlap, 0.0),
    )


def _uncovered(
    reference: Reference, draw: Draw | None, scores_beyond: float, unusual: float
) -> tuple[float, str | None]:
    shares = {"": scores_beyond}
    if draw:
        now = draw.code_shares
        beyond = np.where(now > _UNCOVERED_RATIO * reference.domain.sample.code_shares, now, 0).sum(
            axis=1
        )
        shares |= dict(zip(reference.features, beyond.tolist(), strict=True))
    name = max(shares, key=shares.__getitem__)
    share = max(shares[name], unusual)
    return share, name if shares[name] > share / 2 else None


def _rough_separation(reference: Draw, draw: Draw) -> float:
    """The Gini that a classifier would reach if the features were independent and normal."""
    old, new = reference.code_shares, draw.code_shares
    filled = old + new > 0
    divergence = np.sum(2 * (old - new)[filled] ** 2 / (old + new)[filled])
    noise = sum(d.variances.mean() / d.rows.size for d in (reference, draw))
    return math.erf(math.sqrt(max(divergence - noise * (filled.sum() - len(old)), 0)) / 2)
