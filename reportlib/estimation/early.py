"""A young cohort's metrics at the end of its outcome window, from the events that it has had.

The reference gives each row two chances: of an event by its present age, and of one later if it is
still open. The events so far show how far the level and the slope of the first have moved. The
second is moved by as much.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import sqrt
from typing import Final

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr, ndtri, softmax

from reportlib.estimation.calibrators import GRID
from reportlib.estimation.expected import ScoredRows, expected_metrics, sampling_variances
from reportlib.estimation.reference import Reference
from reportlib.estimation.tracking import Band
from reportlib.metrics.design import Design
from reportlib.metrics.follow_up import EXIT, OPEN, FollowUp
from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.logistic import fit_logistic
from reportlib.metrics.ordering import weighted_sum

EARLY: Final = "early_outcomes"

# Standard deviations, each of a move in the level of the log-odds and in their slope, as a share.
USUAL_MOVE = np.array([0.05, 0.05])
FAULT_MOVE = np.array([0.5, 0.35])
TIMING_MOVE = np.array([0.15, 0.05])  # in the log-odds that an event is early
FAULT_CHANCE = np.array([0.1, 0.2])  # of each of the two, before any event is seen
NO_MOVE: Final = (0.0, 0.0)

_LINE_PENALTIES = np.array([0.05, 4.0])  # timing hardly depends on risk, unless many rows say so
_STEP = 0.01
_MIN_SHARE = 0.001
_MEDIAN_STEPS = 200
_POOLED_SCORES = 400


@dataclass(frozen=True, eq=False)
class Timing:
    """When the reference's rows had their events, or left, within a window of `months`."""

    reference: Reference
    seen: FollowUp
    months: int

    def cells_of(self, rows: ScoredRows) -> Integers:
        """Each row's place on the grid of scores."""
        return self._edges.searchsorted(rows.ties[0])[rows.ties[1]]

    @cached_property
    def _edges(self) -> Floats:
        """The scores at which one cell of the grid ends and the next starts."""
        normal, midpoints = self.reference.normal_score, (GRID[:-1] + GRID[1:]) / 2
        return np.interp(midpoints, normal.values, normal.scores, left=-np.inf, right=np.inf)

    @cached_property
    def final(self) -> Floats:
        """In each cell, the chance of an event within the window."""
        return expit(self.reference.curve(GRID))

    @cached_property
    def terms(self) -> Floats:
        """The regressors of level and slope: 1, and the log-odds less the events' mean."""
        log_odds, events = logit(self.final), self._counts[:, 0].sum(axis=0)
        return np.array([np.ones(GRID.size), log_odds - np.average(log_odds, weights=events)])

    @cached_property
    def _counts(self) -> Floats:
        """The reference's weight by month, ending and cell."""
        rows, seen = self.reference.rows, self.seen.until(self.months)
        shape = (self.months + 1, OPEN, GRID.size)
        places = np.ravel_multi_index((seen.months, seen.ending - 1, self.cells_of(rows)), shape)
        return np.bincount(places, rows.weights, np.prod(shape)).reshape(shape) / self._effect

    @cached_property
    def _effect(self) -> float:
        rows = self.reference.rows
        return _design_effect(rows, self.reference.y - self.final[self.cells_of(rows)])

    @cached_property
    def covariance(self) -> Floats:
        """The sampling covariance of the reference's own level and slope."""
        events = self._counts[:, 0].sum(axis=0)
        return _inverse(_information(self.terms, events * (1 - self.final)) + np.eye(2))

    @cached_property
    def _by_age(self) -> dict[int, tuple[Floats, Floats]]:
        return {}

    def at(self, age: int) -> tuple[Floats, Floats]:
        """In each cell, the share of the events that have come by `age`, and of the others left."""
        if age not in self._by_age:
            before, everything = self._counts[: age + 1].sum(axis=0), self._counts.sum(axis=0)
            early = self._share(before[0], everything[0])
            left = self._share(before[EXIT - 1], everything[1:].sum(axis=0))
            if age in (0, self.months):
                early = np.full(GRID.size, age / self.months)
            self._by_age[age] = early, left
        return self._by_age[age]

    def _share(self, part: Floats, whole: Floats) -> Floats:
        """A logistic line through the shares `part` of `whole`."""
        shares = np.divide(part, whole, out=np.zeros(whole.size), where=whole > 0)
        return fit_logistic(self.terms, shares, whole, penalties=_LINE_PENALTIES).fitted

    def chances(self, cells: Integers, ages: Integers) -> tuple[Floats, Floats]:
        """The share of each row's risk that has passed, and its log-odds of a later event."""
        distinct = np.flatnonzero(np.bincount(ages))
        early, left = np.array([self.at(age) for age in distinct.tolist()]).swapaxes(0, 1)
        with np.errstate(divide="ignore"):
            later = np.log(self.final * (1 - early) / ((1 - self.final) * (1 - left)))
        places = distinct.searchsorted(ages), cells
        return early[places], later[places]


@dataclass(frozen=True, slots=True)
class Evidence:
    """The events so far against the chances that were expected of them.

    Attributes
    ----------
    events, expected
        As the independent events that they are worth.
    share
        Of the window's events, the part that should have come by now.
    level_z, slope_z
        Standard scores, above 0 for more events, and for a flatter slope than the reference's.
    """

    events: float
    expected: float
    share: float
    level_z: float
    slope_z: float


@dataclass(frozen=True, slots=True, eq=False)
class EarlyEstimate:
    """A band for each of `METRICS` that is defined, and their values if nothing had moved."""

    bands: list[Band | None]
    unmoved: Floats
    evidence: Evidence


def early_estimate(
    timing: Timing,
    rows: ScoredRows,
    seen: FollowUp,
    level: float,
    pd: Floats | None = None,
    start: tuple[float, float] = NO_MOVE,
) -> EarlyEstimate:
    """The metrics that `rows` will have. Their events are tested against `pd`, or the reference.

    The estimate takes the move to be near `start` unless the events show otherwise. The band does
    not.
    """
    seen, cells, cutoff = seen.until(timing.months), timing.cells_of(rows), timing.reference.cutoff
    final, terms = timing.final[cells], timing.terms[:, cells]
    passed, later = timing.chances(cells, seen.age)
    effect = _design_effect(rows, seen.events - final * passed)
    weights = rows.weights / effect
    share = float(np.average(passed, weights=weights * final))
    move, noise = _fit_move(timing, cells, seen, weights, final * passed)
    # Events that only come sooner or later look like a move, the more so the younger the rows.
    timing_covariance = np.diag(TIMING_MOVE**2) + timing.covariance / max(
        share * (1 - share), _MIN_SHARE
    )
    timing_noise = (1 - share) ** 2 * timing_covariance
    noise = noise + timing_noise

    def chances(move: Floats) -> Floats:
        moved = later + move[0] + move[1] * terms[1]
        return np.where(seen.ending == OPEN, expit(moved), seen.events)

    def metrics(move: Floats) -> Floats:
        return expected_metrics(rows, rows.mean_by_score(chances(move)), cutoff)

    estimate = metrics(start + _shrunk(move - start, noise, timing.covariance))
    free, spread = _posterior(move - start, noise, np.diag(FAULT_MOVE**2) + timing.covariance)
    free += start
    spread += share * (2 - share) * timing_covariance  # what comes sooner does not come later
    centre, open_chances = metrics(free), chances(free)
    slopes = np.array([metrics(free + step) - centre for step in _STEP * np.eye(2)]) / _STEP
    variances = np.einsum("im,ij,jm->m", slopes, spread, slopes) + sampling_variances(
        rows, rows.mean_by_score(open_chances), cutoff, open_chances * (1 - open_chances)
    )
    margin = ndtri((1 + level) / 2) * np.sqrt(variances)
    ends = np.clip(
        [estimate, np.minimum(centre - margin, estimate), np.maximum(centre + margin, estimate)],
        0,
        1,
    )
    bands = [Band(*each.tolist()) if np.isfinite(each).all() else None for each in ends.T]

    events, due = weighted_sum(weights, seen.events), (final if pd is None else pd) * passed
    expected = weighted_sum(weights, due)
    outside = timing_noise[0, 0] + (timing.covariance[0, 0] if pd is None else 0)
    evidence = Evidence(
        events,
        expected,
        share,
        _excess_z(events, expected, weighted_sum(weights, due * (1 - due)) + expected**2 * outside),
        -move[1] / sqrt(noise[1, 1] + timing.covariance[1, 1]),
    )
    return EarlyEstimate(bands, expected_metrics(rows, rows.mean_by_score(final), cutoff), evidence)


def final_move(timing: Timing, rows: ScoredRows, seen: FollowUp) -> tuple[Floats, Floats]:
    """The move in level and slope of mature rows, and its sampling covariance."""
    seen, cells = seen.until(timing.months), timing.cells_of(rows)
    final = timing.final[cells]
    weights = rows.weights / _design_effect(rows, seen.events - final)
    return _fit_move(timing, cells, seen, weights, final)


def common_move(
    timing: Timing, moves: Sequence[tuple[Floats, Floats]], repeats: float
) -> tuple[float, float]:
    """The shrunk mean of some periods' `final_move`. A customer is in `repeats` of them."""
    noise = _inverse(np.sum([_inverse(own) for _, own in moves], axis=0))
    mean = noise @ np.sum([_inverse(own) @ move for move, own in moves], axis=0)
    level, slope = _shrunk(mean, repeats * noise, timing.covariance).tolist()
    return level, slope


def pooled_by_score(rows: ScoredRows, seen: FollowUp) -> tuple[ScoredRows, FollowUp]:
    """Mature rows merged where they ended alike and have nearly the same score, for back-tests."""
    scores, positions = rows.ties
    bands = np.cumsum(rows.mass) * _POOLED_SCORES // 1 if scores.size > _POOLED_SCORES else scores
    alike = pl.DataFrame(
        {"band": bands[positions], "months": seen.months, "ending": seen.ending, "age": seen.age}
    ).with_columns(score=rows.score, weight=rows.weights, variance=rows.variances)
    pools = (
        alike.with_columns(pl.col("score").median().over("band"))
        .group_by("score", "months", "ending", "age", maintain_order=True)
        .agg(pl.col("weight", "variance").sum())
    )
    score, months, ending, age, weight, variance = (column.to_numpy() for column in pools)
    merged = ScoredRows(score, pl.DataFrame(), Design(weight, variances=variance))
    return merged, FollowUp(months, ending, age)


def _fit_move(
    timing: Timing, cells: Integers, seen: FollowUp, weights: Floats, due: Floats
) -> tuple[Floats, Floats]:
    """The move in level and slope that the events so far show, and its sampling covariance."""
    groups = seen.age * GRID.size + cells
    sizes = np.bincount(groups, weights * (due > 0)).astype(np.float64)
    filled = np.flatnonzero(sizes)
    y, offset = (
        np.bincount(groups, weights * x)[filled] / sizes[filled] for x in (seen.events, due)
    )
    terms, penalties = timing.terms[:, filled % GRID.size], FAULT_MOVE**-2.0
    fit = fit_logistic(terms, y, sizes[filled], logit(offset), penalties=penalties)
    information = _information(terms, sizes[filled] * fit.fitted * (1 - fit.fitted))
    # The penalty keeps the fit finite where there is no event. One Newton step takes it out again.
    noise = _inverse(information + 1e-6 * np.eye(2))
    return fit.coefficients + noise @ (penalties * fit.coefficients), noise


def _shrunk(move: Floats, noise: Floats, known: Floats) -> Floats:
    """The median move, over the four ways in which level and slope may be sound or at fault."""
    means, errors, log_weights = [], [], []
    for faults in product((False, True), repeat=2):
        prior = np.diag(np.where(faults, FAULT_MOVE, USUAL_MOVE) ** 2) + known
        total, chances = prior + noise, np.where(faults, FAULT_CHANCE, 1 - FAULT_CHANCE)
        deviance = move @ np.linalg.solve(total, move) + np.linalg.slogdet(total)[1]
        mean, spread = _posterior(move, noise, prior)
        log_weights.append(np.log(chances).sum() - deviance / 2)
        means.append(mean)
        errors.append(np.sqrt(np.diag(spread)))
    tried = np.linspace(np.min(means, axis=0), np.max(means, axis=0), _MEDIAN_STEPS)
    below = np.average(
        ndtr((tried[:, None] - means) / errors), axis=1, weights=softmax(log_weights)
    )
    return np.array([np.interp(0.5, below[:, at], tried[:, at]) for at in (0, 1)])


def _posterior(move: Floats, noise: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of the true move, under a normal `prior` about zero."""
    gain = prior @ _inverse(prior + noise)
    return gain @ move, prior - gain @ prior


def _inverse(matrix: Floats) -> Floats:
    return np.linalg.inv(matrix).astype(np.float64)


def _information(terms: Floats, variances: Floats) -> Floats:
    return np.einsum("ik,jk->ij", terms * variances, terms)


def _design_effect(rows: ScoredRows, residuals: Floats) -> float:
    """By how much weights and repeated customers multiply the variance of a count of events."""
    squares = residuals**2 + 1e-12
    return float(np.sum(rows.variances * squares) / np.sum(rows.weights * squares))


def _excess_z(events: float, expected: float, variance: float) -> float:
    """The z-score of the events, on the scale of square roots, where a count is near normal."""
    return 2 * (sqrt(events * expected) - expected) / sqrt(variance) if variance else 0.0
