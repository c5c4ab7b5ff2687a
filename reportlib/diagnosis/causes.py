"""A change in Gini and in observed over predicted events, split into its causes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Literal

import numpy as np
import polars as pl
from scipy.special import expit

from reportlib.diagnosis.features import Feature
from reportlib.diagnosis.feeds import Spike, find_spikes, steady_features
from reportlib.diagnosis.mix import rake_reference
from reportlib.diagnosis.rows import Rows
from reportlib.diagnosis.terms import Term, candidate_terms, fit_each, select_terms
from reportlib.estimation.expected import ScoredRows, expected_metrics
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats

Kind = Literal["mix", "feed", "feature", "slope", "level"]

# A step's size is 1 at this fall in Gini, or when the `red_gap` of the events is misplaced.
RED_FALL = 0.2
MIN_SIZE = 0.25
_MIN_Z = 2.8
_MIN_INTACT = 0.2  # share of the rows
_MIN_EFFECT = 0.2  # of that which the model gives: a share of less would be noise


@dataclass(frozen=True, slots=True, eq=False)
class Effect:
    """The Gini and observed over predicted events, or a change in both, with variances."""

    values: Floats
    variances: Floats

    def __sub__(self, other: "Effect") -> "Effect":
        """The difference between independent estimates."""
        return Effect(self.values - other.values, self.variances + other.variances)

    def intervals(self, z: float) -> Floats:
        """For each of the two, the ends at `z` standard errors."""
        return self.values[:, None] + np.outer(np.sqrt(self.variances), [-z, z])

    @property
    def is_significant(self) -> np.ndarray:
        """For each of the two, whether it is unlikely to be zero."""
        return np.abs(self.values) > _MIN_Z * np.sqrt(self.variances)


@dataclass(frozen=True, slots=True, eq=False)
class WaterfallStep:
    """One part of a change. `name` is the feature's, or else the `kind`.

    Attributes
    ----------
    size
        How much it matters, where 1 is a red light's worth. 0 if it may be chance.
    kept
        For the slope and for a feature in the score, the share of its effect that is left.
    is_new
        False for a misfit that cannot be told from the reference's own.
    rival
        Another feature, or the slope, that fits the data nearly as well.
    """

    kind: Kind
    name: str
    effect: Effect
    size: float
    kept: float | None = None
    spike: Spike | None = None
    is_new: bool = True
    rival: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    """From the figures `before` to those `after`, by `steps`. `rest` is all but the new mix.

    `causes` are the steps that matter and any old misfit, largest first. `moved` names the features
    whose mix changed more than the score's tells.
    """

    before: Effect
    after: Effect
    steps: list[WaterfallStep]
    rest: Effect
    causes: list[WaterfallStep]
    moved: list[str]

    @property
    def unexplained(self) -> Floats:
        """What the steps leave of the change."""
        return self.after.values - self.before.values - sum(s.effect.values for s in self.steps)

    def share(self, cause: WaterfallStep) -> float:
        """A cause's share of the explanation."""
        return cause.size / sum(each.size for each in self.causes)


def performance_of(rows: Rows) -> Effect:
    """The Gini and the ratio of observed to predicted events."""
    values, errors = rows.performance()
    return Effect(values, rows.variances(errors))


def explain(
    reference: Rows, current: Rows, features: Sequence[Feature], ends: tuple[Effect, Effect]
) -> Explanation:
    """The steps between two samples, which may be thinned. `ends` are those of all their rows."""
    before, after = ends
    spikes = find_spikes(features, reference, current)
    used = [feature.name for feature in features if feature.contribution is not None]
    broken = [spikes[name] for name in used if name in spikes and spikes[name].is_clear]
    intact, feeds, total_loss = _split_off(reference, current, broken, before)
    matched, moved = rake_reference(reference, intact, steady_features(features, spikes))
    mix = _mix(reference, matched, before, after)
    changes = _changes([matched, intact], features)
    steps = [mix, *feeds, *(replace(step, spike=spikes.get(step.name)) for step in changes)]
    if total_loss:  # with no intact rows to compare, all that changed is put down to the feed
        steps = [_merged(steps, total_loss)]
    causes = [step for step in steps if step.size >= MIN_SIZE or step in feeds]
    causes += _inherited(reference, intact, features, causes)
    mixed = performance_of(matched)
    rest = Effect(after.values - before.values - mix.effect.values, (after - mixed).variances)
    causes.sort(key=lambda step: -step.size)
    return Explanation(before, after, steps, after - before if total_loss else rest, causes, moved)


def _size(rows: Rows, gini: float, change: float, misplaced: float) -> float:
    """A recalibration closes any gap in the rate, so no such gap counts for more than a red one."""
    return max(-change / max(gini, 0.1) / RED_FALL, min(misplaced / rows.red_gap, 1))


def _gap(ratio: float) -> float:
    """How far a ratio lies from 1, alike on both sides."""
    return float(np.expm1(abs(log(max(ratio, 1e-9)))))


def _mix(reference: Rows, matched: Rows, before: Effect, after: Effect) -> WaterfallStep:
    """The step from the reference to its new mix. It has a size only as far as it does harm."""
    (old, old_errors), (new, new_errors) = reference.performance(), matched.performance()
    effect = Effect(new - old, reference.variances(new_errors - old_errors))
    gini, ratio = effect.values * (effect.values**2 > 4 * effect.variances)
    is_adverse = ratio * (after.values[1] - 1) > 0
    size = _size(reference, before.values[0], gini, _gap(1 + ratio / old[1]) * is_adverse)
    return WaterfallStep("mix", "mix", effect, size)


def _split_off(
    reference: Rows, current: Rows, broken: Sequence[Spike], before: Effect
) -> tuple[Rows, list[WaterfallStep], Spike | None]:
    """The intact rows, a step for each broken feed, and one that leaves too few rows, if any."""
    steps = []
    intercept, slope = reference.line() if broken else (0, 1)
    for spike in sorted(broken, key=lambda spike: spike.before - spike.now):
        flags = spike.flags(current)
        if current.mean(flags) < spike.before + (spike.now - spike.before) / 2:
            continue  # it broke in the same rows as another
        intact = current.take(~flags)
        if current.mean(flags) > 1 - _MIN_INTACT or not intact.has_enough_events:
            return current, [], spike
        (whole, errors), (part, part_errors) = current.performance(), intact.performance()
        errors[:, ~flags] -= part_errors
        realised = Effect(whole - part, current.variances(errors))
        # What the narrower scores alone would cost needs no outcome, so it has far less noise.
        expected = np.subtract(
            *(_Expected(rows)(intercept + slope * rows.log_odds) for rows in (current, intact))
        )
        variances = expected**2 * before.variances / np.maximum(before.values, 0.1) ** 2
        differs = Effect(realised.values - expected, realised.variances).is_significant
        differs[0] &= realised.values[0] < expected[0]  # a break cannot help the ranking
        effect = Effect(
            np.where(differs, realised.values, expected),
            np.where(differs, realised.variances, variances),
        )
        gini, ratio = effect.values
        size = _size(reference, before.values[0], gini, _gap(1 + ratio / part[1]))
        if size >= MIN_SIZE / 2:  # the break is certain, so a smaller harm counts
            steps.append(WaterfallStep("feed", spike.feature, effect, size, spike=spike))
            current = intact
    return current, steps, None


def _merged(steps: Sequence[WaterfallStep], spike: Spike) -> WaterfallStep:
    effect = Effect(*np.sum([(s.effect.values, s.effect.variances) for s in steps], axis=0))
    return WaterfallStep(
        "feed", spike.feature, effect, sum(step.size for step in steps), spike=spike
    )


class _Expected:
    """The Gini and the ratio that some rows would show, given their true log-odds."""

    def __init__(self, rows: Rows) -> None:
        self.scored = ScoredRows(rows.log_odds, pl.DataFrame(), Design(rows.weights))
        self.predicted = rows.mean(rows.pd)

    def __call__(self, log_odds: Floats) -> Floats:
        area, rate = expected_metrics(
            self.scored, self.scored.mean_by_score(expit(log_odds)), None
        )[:2]
        return np.array([2 * area - 1, rate / self.predicted])


def _changes(samples: Sequence[Rows], features: Sequence[Feature]) -> list[WaterfallStep]:
    """A step for each term that is chosen, and then for the level.

    With one sample, they lead from the model's own log-odds instead of from the reference's fit.
    """
    terms = _slope_last(select_terms(samples, candidate_terms(samples, features)))
    *earlier, fit = fits = fit_each(samples, terms)
    rows, start = fit.rows, earlier[0].coefficients if earlier else np.zeros(len(fit.columns))
    change, covariance = fit.coefficients - start, np.sum([each.covariance for each in fits], 0)
    ends = np.cumsum([1, *(len(term.columns[0]) for term in terms)])
    blocks = [*map(slice, ends[:-1], ends[1:]), slice(0, 1)]
    base, expected = rows.log_odds + start @ fit.columns, _Expected(rows)

    def path(change: Floats) -> Floats:
        return np.cumsum([base, *(change[block] @ fit.columns[block] for block in blocks)], axis=0)

    def effects(change: Floats) -> Floats:
        return _net_of_level(np.diff([expected(point) for point in path(change)], axis=0))

    values, points, (gini, ratio) = effects(change), expit(path(change)), expected(base)
    # The delta method, by a step of one standard deviation along each axis of the covariance.
    axes = np.linalg.cholesky(covariance).T
    errors = [(effects(change + axis) - effects(change - axis)) / 2 for axis in axes]
    *parts, level = map(Effect, values, np.square(errors).sum(axis=0))
    steps = []
    for at, term in enumerate(terms):
        old, new = (point / rows.mean(point) for point in points[at : at + 2])
        size = _size(rows, gini, parts[at].values[0], rows.mean(np.abs(new - old)))
        kept, first = None, blocks[at].start
        if not term.feature:  # the whole score's, of which a feature may have taken a part
            before, after = samples[0].line()[1] if earlier else 1, rows.line()[1]
        else:
            before, after = 1 + start[first], 1 + start[first] + change[first]
        if (term.is_contribution or not term.feature) and before > _MIN_EFFECT:
            kept = float(after / before)
        kind: Kind = "feature" if term.feature else "slope"
        steps.append(WaterfallStep(kind, term.name, parts[at], size, kept, rival=term.rival))
    final = ratio + values[:, 1].sum()
    size = _size(rows, gini, 0, _gap(final / (final - level.values[1]))) * level.is_significant[1]
    is_off = _gap(final) > MIN_SIZE * rows.red_gap / 2
    return [*steps, WaterfallStep("level", "level", level, size * is_off)]


def _slope_last(terms: list[Term]) -> list[Term]:
    """The features, and then the slope of what they leave of the score. The fit is the same."""
    features = [term for term in terms if term.feature]
    slopes = [term for term in terms if not term.feature]
    for slope in slopes:
        parts = [term.columns for term in features if term.is_contribution]
        rest = [whole - sum(own) for whole, *own in zip(slope.columns, *parts, strict=True)]
        return [*features, replace(slope, columns=rest)]
    return features


def _net_of_level(effects: Floats) -> Floats:
    """The steps, of which the level's is the last, with no two pulling the rate opposite ways.

    Otherwise a slope that leaves the rate as it was would show as a fall, undone by the level.
    """
    others, net = effects[:-1, 1].sum(), effects[:, 1].sum()
    taken = np.clip(others, min(net, 0), max(net, 0))
    effects[:-1, 1] *= taken / others if others else 0
    effects[-1, 1] = net - taken
    return effects


def _inherited(
    reference: Rows, rows: Rows, features: Sequence[Feature], causes: Sequence[WaterfallStep]
) -> list[WaterfallStep]:
    """The steps of any misfit that is not shown to be new.

    Beside a new cause, only a level or slope that is off in both samples counts, and for half.
    """
    if not causes:
        steps = _changes([rows], features)
        if max(steps, key=lambda step: step.size).kind == "slope":  # of all features alike
            steps = _changes([rows], [])
        return [replace(step, is_new=False) for step in steps if step.size >= MIN_SIZE]
    taken = {cause.kind for cause in causes}
    old = {
        s.kind: s for s in _changes([reference], []) if s.size >= MIN_SIZE and s.kind not in taken
    }
    return [
        replace(step, size=min(step.size, old[step.kind].size, 1) / 2, is_new=False)
        for step in (_changes([rows], []) if old else [])
        if step.kind in old and step.size >= MIN_SIZE
        if step.effect.values @ old[step.kind].effect.values > 0
    ]
