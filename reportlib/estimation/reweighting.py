"""PAPE: the reference's calibration, fitted again with weights that make it resemble a period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from reportlib.drift.boosting import Hyperparameters, fit_density_ratio
from reportlib.drift.draws import Draw, encode_rows, random_rows, sample_rows
from reportlib.drift.encode import Encoder, fit_encoder
from reportlib.drift.frames import take_rows
from reportlib.estimation.calibrators import PiecewiseLinear, fit_curve
from reportlib.estimation.date_features import MAX_DATE_SHARE, date_groups, date_shares
from reportlib.estimation.expected import ScoredRows
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats, Integers

SAMPLE_CAP = 40_000  # rows of the reference that are reweighted
PERIOD_CAP = 4_000

_TRAINING_CAP = 16_000  # rows of both that the classifier learns from
_TREES = Hyperparameters(n_trees=14, depth=6, rate=0.5, penalty=5.0)
_MAX_RATIO = 100.0


@dataclass(frozen=True, eq=False)
class Reweighting:
    """A sample of the reference, coded by the features that do not tell the date.

    `y`, the normal scores `z` and the `log_odds` that the score gives are the sample's.
    """

    encoder: Encoder
    sample: Draw
    y: Floats
    z: Floats
    log_odds: Floats
    seed: int

    def draw(self, period: ScoredRows) -> Draw:
        """At most `PERIOD_CAP` rows of a period, coded as the sample is."""
        rows = random_rows(period.score.size, period.design, PERIOD_CAP, self.seed + 1)
        drawn = take_rows(period.frame, list(self.encoder.columns), rows)
        return encode_rows(drawn, rows, rows.size, period.design, self.encoder)

    def density_ratios(self, period: Draw) -> Floats:
        """How much likelier each row of the sample is in the period than in the reference."""
        learnt = slice(_TRAINING_CAP - period.rows.size)
        codes = self.sample.codes[:, learnt], period.codes
        weights = self.sample.weights[learnt], period.weights
        trees = fit_density_ratio(codes, weights, self.encoder.categorical, _TREES)
        return np.minimum(np.exp(trees.predict(self.sample.codes)), _MAX_RATIO)

    def size(self, ratios: Floats | float = 1.0) -> float:
        """The effective size (Kish) of the reweighted sample, taken class by class."""
        classes = self.y.astype(np.intp)
        mass = np.bincount(classes, self.sample.weights * ratios)
        inverse_sizes = np.bincount(classes, self.sample.variances * ratios**2) / mass**2
        return float(mass.sum() ** 2 / mass.prod() / inverse_sizes.sum())

    def correction(self, ratios: Floats) -> PiecewiseLinear:
        """What the weights add to the log-odds at each normal score.

        It is measured against the unweighted fit on the same sample, so that the noise of the
        sampling cancels.
        """
        weighted = fit_curve(self.z, self.y, self._as_rows(ratios), self.log_odds)
        return PiecewiseLinear(weighted.scores, weighted.values - self._unweighted.values)

    def _as_rows(self, ratios: Floats | float = 1.0) -> Floats:
        weights = self.sample.weights * ratios
        return weights * self.size(ratios) / weights.sum()

    @cached_property
    def _unweighted(self) -> PiecewiseLinear:
        return fit_curve(self.z, self.y, self._as_rows(), self.log_odds)


def fit_reweighting(
    rows: ScoredRows,
    y: Floats,
    normal_score: PiecewiseLinear,
    curve: PiecewiseLinear,
    features: Sequence[str],
    dates: pl.Series | None,
    seed: int,
) -> Reweighting:
    """The reference's sample to reweight. `curve` gives the log-odds of a `normal_score`."""
    chosen, design = _oversampled(rows, y, seed)
    drawn = take_rows(rows.frame, features, chosen)
    encoder = fit_encoder(drawn, features)
    sample = encode_rows(drawn, chosen, chosen.size, design, encoder)
    groups = np.zeros(chosen.size, np.intp) if dates is None else date_groups(dates.gather(chosen))
    kept = date_shares(sample.codes, encoder.categorical, groups) <= MAX_DATE_SHARE
    encoder = Encoder(dict(compress(encoder.columns.items(), kept)))
    sample = replace(sample, codes=sample.codes[kept])
    z = normal_score.values[rows.ties[1][chosen]]
    return Reweighting(encoder, sample, y[chosen], z, curve(z), seed)


def _oversampled(rows: ScoredRows, y: Floats, seed: int) -> tuple[Integers, Design]:
    """Shuffled rows in which a rare class is oversampled, and the design that weights it down."""
    factors, chosen = np.ones(y.size), []
    rarer, commoner = sorted((np.flatnonzero(y == k) for k in (0, 1)), key=len)
    rare_cap = min(rarer.size, SAMPLE_CAP // 2)
    for members, cap in ((rarer, rare_cap), (commoner, SAMPLE_CAP - rare_cap)):
        chosen.append(members[sample_rows(members.size, cap, seed)])
        factors[members] = members.size / chosen[-1].size
    shuffled = np.random.default_rng(seed).permutation(np.concatenate(chosen))
    return shuffled, Design(rows.weights * factors, variances=rows.variances * factors**2)
