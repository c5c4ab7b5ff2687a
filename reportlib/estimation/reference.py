"""What the methods learn from the labelled reference. Each part is fitted when first needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportlib.drift.boosting import Growth, Trees, fit_trees
from reportlib.drift.domain import DomainReference, domain_reference
from reportlib.drift.draws import Draw, arrange, encode_rows, sample_rows
from reportlib.drift.encode import N_CODES, Codes
from reportlib.estimation.calibrators import Lookup, fit_curve, fit_isotonic, normal_scores
from reportlib.estimation.expected import ScoredRows, realised_metrics
from reportlib.formats import counted
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats

MIN_EVENTS = {"constant": 10, "drift_signal": 20, "cbpe": 20, "pape": 20, "auto": 20}
MIN_ROWS = {"constant": 20, "drift_signal": 200, "cbpe": 100, "pape": 200, "auto": 200}
SAMPLE_CAP = 40_000

_FEATURE_TREES = Growth(n_trees=20, depth=4, rate=0.17, penalty=20.0)
_FEATURE_CAP = 10_000  # rows that each of the two ensembles learns from


@dataclass(frozen=True, eq=False)
class Reference:
    """The reference's rows and outcomes, and the choices that all periods share."""

    rows: ScoredRows
    y: Floats
    features: tuple[str, ...]
    cutoff: float | None
    seed: int

    def too_small(self, method: str) -> str:
        """Why `method` cannot be fitted, or nothing if it can."""
        events = int(self.y.sum())
        needs = [
            (events, "event", MIN_EVENTS[method]),
            (self.y.size - events, "non-event", MIN_EVENTS[method]),
            (self.y.size, "row", MIN_ROWS[method]),
        ]
        for count, noun, minimum in needs:
            if count < minimum:
                return f"The reference has {counted(count, noun)}, and this method needs {minimum}."
        return ""

    @cached_property
    def realised(self) -> Floats:
        """The reference's own metrics."""
        return realised_metrics(self.rows, self.y, self.cutoff)

    @cached_property
    def isotonic(self) -> Lookup:
        """CBPE's chance of the event at each score."""
        return fit_isotonic(self.rows, self.y)

    @cached_property
    def normal_score(self) -> Lookup:
        """The normal score of each score."""
        return normal_scores(self.rows)

    @cached_property
    def curve(self) -> Lookup:
        """The log-odds of the event at each normal score."""
        rows = self.rows
        rate = np.average(self.y, weights=rows.weights)
        start = float(np.log(rate / (1 - rate)))
        fitted = fit_curve(
            self.normal_score.values, rows.mean_by_score(self.y), rows.mass * rows.size, start
        )
        return Lookup(fitted.scores, fitted.values + start)

    @cached_property
    def domain(self) -> DomainReference:
        """The encoded sample that periods are compared with."""
        rows = self.rows
        return domain_reference(
            rows.frame, self.features, rows.design, customers=rows.customers, seed=self.seed
        )

    @cached_property
    def code_shares(self) -> Floats:
        """For each feature, the share of each code."""
        return code_shares(self.domain.sample)

    @cached_property
    def sample(self) -> Draw:
        """The rows that are reweighted. Rare events are oversampled, and weighted down again."""
        rows, factors, chosen = self.rows, np.ones(self.y.size), []
        rarer, commoner = sorted((np.flatnonzero(self.y == k) for k in (0, 1)), key=len)
        rare_cap = min(rarer.size, SAMPLE_CAP // 2)
        for members, cap in ((rarer, rare_cap), (commoner, SAMPLE_CAP - rare_cap)):
            chosen.append(members[sample_rows(members.size, cap, self.seed)])
            factors[members] = members.size / chosen[-1].size
        shuffled = np.random.default_rng(self.seed).permutation(np.concatenate(chosen))
        design = Design(rows.weights * factors, variances=rows.variances * factors**2)
        arranged = arrange(shuffled, rows.customers, self.seed)
        return encode_rows(rows.frame, *arranged, design, self.domain.encoder)

    @cached_property
    def sample_normal_scores(self) -> Floats:
        """The normal scores of the sample's rows."""
        return self.normal_score.values[self.rows.ties[1][self.sample.rows]]

    @cached_property
    def _feature_model(self) -> tuple[list[Trees], Floats]:
        """Two ensembles, each from half of the sample, and each row's value under the other's."""
        sample = self.sample
        codes = _with_score(sample.codes, self.sample_normal_scores)
        categorical = np.append(self.domain.encoder.categorical, False)
        columns = self.y[sample.rows], self.curve(self.sample_normal_scores), sample.weights
        halves = np.array_split(np.arange(sample.rows.size), 2)
        ensembles, crossed = [], np.empty(sample.rows.size)
        for learnt, held in (halves, halves[::-1]):
            rows = learnt[:_FEATURE_CAP]
            y, offset, weights = (column[rows] for column in columns)
            trees = fit_trees(codes.take(rows, 1), categorical, y, offset, weights, _FEATURE_TREES)
            crossed[held] = trees.predict(codes.take(held, 1))
            ensembles.append(trees)
        return ensembles, crossed

    @property
    def sample_feature_effects(self) -> Floats:
        """What the features add to the log-odds of the sample's rows, cross-fitted."""
        return self._feature_model[1]

    def feature_effects(self, codes: Codes, z: Floats) -> Floats:
        """What the features add to the log-odds that the score gives."""
        first, second = (t.predict(_with_score(codes, z)) for t in self._feature_model[0])
        return (first + second) / 2


def code_shares(draw: Draw) -> Floats:
    """For each feature, the share of a sample's weight that has each code."""
    return (
        np.array([np.bincount(row, draw.weights, N_CODES) for row in draw.codes]) / draw.rows.size
    )


def _with_score(codes: Codes, z: Floats) -> Codes:
    bins = np.clip(z * 6 + N_CODES / 2, 0, N_CODES - 1)
    return np.vstack([codes, bins.astype(np.uint8)])
