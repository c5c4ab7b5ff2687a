"""Which parts of the link between score and outcome have changed: the slope, or some features'.

The same logistic model is fitted to the current rows and to the reweighted reference, so what was
wrong in both cancels. Terms enter one at a time, by a score test of that difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np
from scipy.special import chdtrc, expit

from reportlib.diagnosis.features import Feature
from reportlib.diagnosis.rows import Rows
from reportlib.metrics.inputs import Floats

SIGNIFICANCE = 0.01  # for the slope, and again for all the features together
MAX_TERMS = 4
_NEAR_TIE = log(50)  # a term that is at least a fiftieth as likely as the best is its rival
_MAX_EVIDENCE_LEFT = 0.3  # as a share of the log of the p-value
_MIN_EXPECTED = 8  # events in a group that gets a coefficient


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """Columns of the model, as a line for each, in every sample.

    A feature's term is either its contribution to the score, or a flag for each of its groups.
    """

    feature: Feature | None  # None for the slope
    columns: list[Floats]
    is_contribution: bool = False
    rival: str | None = None

    @property
    def name(self) -> str:
        """The feature's, or "slope"."""
        return self.feature.name if self.feature else "slope"


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """One sample's model. Its first column is the intercept's."""

    rows: Rows
    columns: Floats
    coefficients: Floats
    fitted: Floats

    @classmethod
    def of(cls, rows: Rows, columns: Sequence[Floats]) -> "Fit":
        """The fit of an intercept and `columns`, on top of the model's own log-odds."""
        stacked = np.vstack([np.ones(rows.y.size), *columns])
        coefficients = rows.fit(stacked)
        return cls(rows, stacked, coefficients, expit(rows.log_odds + coefficients @ stacked))

    @property
    def covariance(self) -> Floats:
        """The covariance of the coefficients."""
        return self._estimate(self.columns)[1]

    def one_step(self, columns: Floats) -> tuple[Floats, Floats]:
        """The coefficients that further `columns` would get in one step, and their covariance."""
        weighted = self.columns * self._information
        known = np.linalg.pinv(weighted @ self.columns.T) @ (weighted @ columns.T)
        return self._estimate(columns - known.T @ self.columns)

    @property
    def _information(self) -> Floats:
        return self.rows.weights * self.fitted * (1 - self.fitted)

    def _estimate(self, columns: Floats) -> tuple[Floats, Floats]:
        """The model's covariance, widened for the design. A sandwich fails in sparse groups."""
        information, residuals = self._information, self.rows.weights * (self.rows.y - self.fitted)
        matrix, scores = (columns * information) @ columns.T, columns * residuals
        inverse = np.linalg.inv(matrix + 1e-9 * information.sum() * np.eye(len(matrix)))
        own = self.rows.variances(scores).sum() / max(np.trace(matrix), 1e-300)
        overall = self.rows.design.sum_of_squares(residuals) / information.sum()
        return inverse @ scores.sum(axis=1), inverse * max(own, overall)


def candidate_terms(samples: Sequence[Rows], features: Sequence[Feature]) -> list[Term]:
    """The slope, and each feature's terms, which are centred on the first of the `samples`."""
    terms = [Term(None, [(rows.log_odds - rows.mean(rows.log_odds))[None] for rows in samples])]
    for feature in features:
        codes = [feature.codes(rows) for rows in samples]
        if feature.contribution is not None:
            terms.append(Term(feature, [feature.contribution[c][None] for c in codes], True))
        groups = [feature.groups[c] for c in codes]
        expected = np.min(
            [_expected(*pair, feature.size) for pair in zip(samples, groups, strict=True)], 0
        )
        # The largest group is the base, and the sparse ones join it.
        flagged = np.setdiff1d(np.flatnonzero(expected >= _MIN_EXPECTED), expected.argmax())
        if flagged.size:
            shares = np.bincount(groups[0], samples[0].weights, feature.size)[flagged]
            shares = shares / samples[0].weights.sum()
            terms.append(Term(feature, [(g == flagged[:, None]) - shares[:, None] for g in groups]))
    return terms


def _expected(rows: Rows, groups: np.ndarray, size: int) -> Floats:
    """The events or non-events, whichever are fewer, that each group would have by its PDs."""
    shares = np.bincount(groups, rows.weights * rows.pd * (1 - rows.pd), size)
    events = rows.design.effective_size(rows.y == 1), rows.design.effective_size(rows.y == 0)
    return shares / shares.sum() * min(events)


def select_terms(samples: Sequence[Rows], terms: Sequence[Term]) -> list[Term]:
    """The terms whose coefficients differ between two samples, or from zero in one.

    Where the slope and a feature's part of it fit nearly alike, both enter, and their sizes decide.
    """
    chosen: list[Term] = []
    left, rivals = list(terms), max(len(terms) - 1, 1)
    while left and len(chosen) < MAX_TERMS:
        fits, costs, passed = fit_each(samples, chosen), {}, []
        for term in left:
            log_p = _log_p(term, fits)
            tries = rivals if term.feature else 1  # a feature has more ways to fit by chance
            costs[term] = log_p + log(tries) / 2
            passed += [term] * (log_p < log(SIGNIFICANCE / tries))
        if not passed:
            break
        best = _simplest(min(passed, key=costs.__getitem__), passed, samples, chosen)
        left = [term for term in left if term.name != best.name]
        rival = min(left, key=costs.__getitem__, default=None)
        if not rival or costs[rival] > costs[best] + _NEAR_TIE:
            chosen.append(best)
            continue
        chosen.append(replace(best, rival=rival.name))
        has_slope = not (best.feature and rival.feature)
        if has_slope and (best.is_contribution or rival.is_contribution):
            chosen.append(replace(rival, rival=best.name))
            left = [term for term in left if term.name != rival.name]
    return chosen


def _simplest(
    best: Term, passed: Sequence[Term], samples: Sequence[Rows], chosen: Sequence[Term]
) -> Term:
    """A feature's contribution in place of its groups, if it leaves them little to explain.

    Five groups would leave part of a large change to the slope and to other features.
    """
    for own in passed:
        if own.is_contribution and own.feature is best.feature and own is not best:
            before, after = (_log_p(best, fit_each(samples, [*chosen, *x])) for x in ([], [own]))
            return own if after > _MAX_EVIDENCE_LEFT * before else best
    return best


def fit_each(samples: Sequence[Rows], terms: Sequence[Term]) -> list[Fit]:
    """The model of these `terms` in each sample."""
    return [Fit.of(rows, [t.columns[at] for t in terms]) for at, rows in enumerate(samples)]


def _log_p(term: Term, fits: Sequence[Fit]) -> float:
    steps = [fit.one_step(columns) for fit, columns in zip(fits, term.columns, strict=True)]
    change = steps[-1][0] - (steps[0][0] if len(steps) > 1 else 0)
    statistic = float(change @ np.linalg.solve(sum(step[1] for step in steps), change))
    p_value, degrees = chdtrc(change.size, statistic), change.size
    # Past the smallest float, the leading terms of the tail still order the tests.
    return log(p_value) if p_value > 1e-300 else (degrees / 2 - 1) * log(statistic) - statistic / 2
