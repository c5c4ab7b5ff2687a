"""The reference at another sample's scores: the events that it predicts, and how it would rank."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.metrics.inputs import Floats
from reportlib.metrics.standardisation import ScoreBands, fit_score_bands


@lru_cache(maxsize=2)
def score_bands(reference: Sample) -> ScoreBands:
    """The bands of a tested reference."""
    return fit_score_bands(reference.y, reference.risk, reference.design)


def reweighted(reference: Sample, sample: Sample) -> Sample:
    """A tested reference, weighted so that its scores are spread as those of `sample`."""
    bands = score_bands(reference)
    factors = bands.factors(bands.assign(sample.risk), sample.weight)
    return _with_factors(reference, sample, factors, "mix")


def in_the_year_of(reference: Sample, sample: Sample) -> Sample:
    """A tested reference, weighted as if it had met the good or bad year of `sample`."""
    bands, rate = score_bands(reference), float(np.average(sample.y, weights=sample.weight))
    moved = bands.rates_at(bands.assign(sample.risk), sample.weight, rate)
    before, now = (
        np.where(reference.y, rates[bands.codes], 1 - rates[bands.codes])
        for rates in (bands.rates, moved)
    )
    factors = np.divide(now, before, out=np.zeros(reference.n), where=before > 0)
    return _with_factors(reference, sample, factors, "year")


def _with_factors(reference: Sample, sample: Sample, factors: Floats, recipe: str) -> Sample:
    weights = pl.Series(roles.WEIGHT, factors * reference.design.row_weights(reference.n))
    source = reference.select(roles.TARGET, roles.SCORE).with_columns(weights).lazy()
    parents = (reference, sample)
    return replace(reference, source=source, weight_kind="sampling", parents=parents, recipe=recipe)
