"""The reference in another sample's place: the events that it predicts, and how it would rank."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl
from scipy.special import ndtri

from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.metrics.calibration.cycle import at_rate
from reportlib.metrics.inputs import Floats
from reportlib.metrics.logistic import fit_logistic
from reportlib.metrics.standardisation import ScoreBands, fit_score_bands

_MAX_ROWS = 5000


@lru_cache(maxsize=2)
def score_bands(reference: Sample) -> ScoreBands:
    """The bands of a tested reference."""
    return fit_score_bands(reference.y, reference.risk, reference.design)


def reweighted(reference: Sample, sample: Sample) -> Sample:
    """A tested reference, weighted so that its scores are spread as those of `sample`."""
    bands = score_bands(reference)
    factors = bands.factors(bands.assign(sample.risk), sample.weight)
    weights = pl.Series(roles.WEIGHT, factors * reference.design.row_weights(reference.n))
    pools = [roles.GRADE] * (roles.GRADE in reference and not reference.has_events)
    rows = reference.select(roles.TARGET, roles.SCORE, *pools).with_columns(weights)
    return _derived(reference, sample, rows, "mix")


def at_event_rate_of(reference: Sample, sample: Sample) -> Sample:
    """A tested reference with the outcomes that it could expect at the event rate of `sample`."""
    scores, weights, pd = _smoothed(reference)
    pd = at_rate(pd, weights, float(np.average(sample.y, weights=sample.weight)))
    rows = {
        roles.TARGET: np.repeat([1, 0], scores.size),
        roles.SCORE: np.tile(scores, 2),
        roles.WEIGHT: np.concatenate([weights * pd, weights * (1 - pd)]),
    }
    return _derived(reference, sample, pl.DataFrame(rows), "year")


@lru_cache(maxsize=2)
def _smoothed(reference: Sample) -> tuple[Floats, Floats, Floats]:
    """Some rows' scores and weights, and their event rates by a logistic line in normal scores."""
    ranks = pl.Series(reference.risk).rank().to_numpy()
    features = np.stack([np.ones(reference.n), ndtri((ranks - 0.5) / reference.n)])
    weights = reference.design.row_weights(reference.n)
    fit = fit_logistic(features, reference.y, weights / weights.mean(), penalties=np.array([0, 1]))
    some = slice(None, None, 1 + reference.n // _MAX_ROWS)
    return reference.score[some], weights[some], fit.fitted[some]


def _derived(reference: Sample, sample: Sample, rows: pl.DataFrame, recipe: str) -> Sample:
    about = replace(reference, weight_kind="sampling", parents=(reference, sample), recipe=recipe)
    return replace(about, source=rows.lazy())
