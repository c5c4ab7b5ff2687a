"""Rows with known outcomes, as every part of a diagnosis takes them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit, logit

from reportlib.drift.frames import Frame, FrameView, as_index, take_rows
from reportlib.errors import UndefinedError
from reportlib.metrics.codes import blocks
from reportlib.metrics.delong import placement_deviations
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Flags, Floats, Integers, distinct_integers
from reportlib.metrics.logistic import fit_logistic
from reportlib.metrics.ordering import weighted_sum

# So many rows show any gap that matters, and more would only cost time.
MAX_EVENTS, MAX_NON_EVENTS = 8_000, 20_000
MIN_EVENTS = 10
_MIN_PD = 1e-5


@dataclass(frozen=True, eq=False)
class Rows:
    """Outcomes, the model's log-odds and the features.

    `design` gives variances. `weights` start as its own, and change when rows are thinned or
    reweighted. `periods` are codes that rise with time. `red_gap` is the share by which outcomes
    above those predicted are serious.
    """

    y: Floats
    log_odds: Floats
    weights: Floats
    design: Design
    periods: Integers
    features: Frame
    red_gap: float = 0.5

    @cached_property
    def pd(self) -> Floats:
        """The predicted chance of an event."""
        return expit(self.log_odds)

    def total(self, values: Floats | Flags) -> float:
        """The weighted sum of `values`."""
        return weighted_sum(self.weights, values)

    def mean(self, values: Floats | Flags) -> float:
        """The weighted mean of `values`."""
        return self.total(values) / float(self.weights.sum())

    def ratio(self, among: Flags) -> tuple[float, float]:
        """Observed over predicted outcomes in some rows, and its standard error."""
        predicted = self.total(self.pd * among)
        ratio = self.total(self.y * among) / predicted
        errors = self.weights * among * (self.y - ratio * self.pd) / predicted
        return ratio, self.design.sum_of_squares(errors) ** 0.5

    def take(self, picked: Flags | Integers) -> "Rows":
        """Some of the rows."""
        at = np.flatnonzero(picked) if picked.dtype == np.bool_ else picked.astype(np.intp)
        index = as_index(at)
        design = self.design.take(index)
        if design.clusters is not None:
            design = replace(design, clusters=distinct_integers(design.clusters)[1])
        features = take_rows(self.features, self.features.columns, at)
        columns = self.y[index], self.log_odds[index], self.weights[index]
        return Rows(*columns, design, self.periods[index], features, self.red_gap)

    def without_features(self) -> "Rows":
        """The same rows, from which some can be taken without reading a feature."""
        return replace(self, features=pl.DataFrame())

    def as_events(self) -> "Rows":
        """The rows, with an outcome that is a share as an event and a non-event weighted by it.

        A logistic model of those is a fractional logit.
        """
        if not ((self.y > 0) & (self.y < 1)).any():
            return self
        has_event, has_none = np.flatnonzero(self.y > 0), np.flatnonzero(self.y < 1)
        clusters = np.arange(self.y.size) if self.design.clusters is None else self.design.clusters
        at = np.append(has_event, has_none)
        rows = replace(
            self.without_features(), design=replace(self.design, clusters=clusters)
        ).take(at)
        features = FrameView(lambda name: self.features[name][at], self.features.columns, at.size)
        y = np.repeat([1.0, 0.0], [has_event.size, has_none.size])
        weights = rows.weights * np.where(y, rows.y, 1 - rows.y)
        return replace(rows, y=y, weights=weights, features=features)

    def thinned(self, seed: int, among: Flags | bool = True) -> "Rows":
        """A random part of the events and of the others, weighted to stand for all."""
        rng, picked, factors = np.random.default_rng(seed), [], []
        for outcome, limit in ((1, MAX_EVENTS), (0, MAX_NON_EVENTS)):
            at = np.flatnonzero((self.y == outcome) & (self.weights > 0) & among)
            is_cut = at.size > limit and self.design.frequencies is None
            picked.append(np.sort(rng.choice(at, limit, replace=False)) if is_cut else at)
            factors.append(np.full(picked[-1].size, at.size / limit if is_cut else 1.0))
        rows = self.take(np.concatenate(picked))
        return replace(rows, weights=rows.weights * np.concatenate(factors))

    @property
    def has_enough_events(self) -> bool:
        """Whether both outcomes have the customers for a fit."""
        counted = self.weights > 0
        sizes = self.design.take(counted).customers(self.y[counted].astype(np.intp), 2)
        return bool(sizes.min() >= MIN_EVENTS)

    def require_events(self, name: str) -> None:
        """Refuse rows that are too few to be diagnosed."""
        if not self.has_enough_events:
            raise UndefinedError(f"{name} needs {MIN_EVENTS} events and as many non-events.")

    def line(self) -> Floats:
        """The intercept and slope of the outcomes on the log-odds."""
        return self.fit(np.stack([np.ones(self.y.size), self.log_odds])) + np.array([0, 1])

    def fit(self, terms: Floats) -> Floats:
        """The coefficients of `terms`, one in each row, that are to be added to the log-odds."""
        weights = self.weights / self.weights.mean()
        ridge = np.full(len(terms), 1e-3)  # keeps a term that parts the outcomes finite
        found = fit_logistic(terms, self.y, weights, self.log_odds, penalties=ridge, tolerance=1e-5)
        return found.coefficients

    def performance(self) -> tuple[Floats, Floats]:
        """The Gini and observed over predicted events, and each row's part in their errors."""
        events, predicted = self.y == 1, self.total(self.pd)
        area, deviations = placement_deviations(events, self.log_odds, self.weights)
        observed = self.total(self.y)
        of_non_events, ratio = self.weights.sum() - observed, observed / predicted
        errors = np.empty((2, self.y.size))
        for rows in blocks(self.y.size):
            errors[0, rows] = 2 * deviations[rows] / np.where(events[rows], observed, of_non_events)
            errors[1, rows] = (self.y[rows] - ratio * self.pd[rows]) / predicted
        errors *= self.weights
        return np.array([2 * area - 1, ratio]), errors

    def variances(self, errors: Floats) -> Floats:
        """The variance of each figure whose weighted `errors` by row stand in one line."""
        return np.array([self.design.sum_of_squares(line) for line in errors])


def as_log_odds(pd: Floats) -> Floats:
    """The log-odds of probabilities, of which 0 and 1 are moved in a little."""
    return logit(pd.clip(_MIN_PD, 1 - _MIN_PD))


def log_odds_by(reference: Rows) -> Callable[[Floats], Floats]:
    """A function from a score that is no PD to log-odds. `reference.log_odds` holds that score.

    They follow a line in the score or in its rank's log-odds, whichever fits the reference better.
    """
    own = reference.log_odds
    levels = np.linspace(0.001, 0.999, 200)
    knots, first = np.unique(np.quantile(own, levels), return_index=True)
    ranks = logit((levels[first] + levels[np.append(first[1:], levels.size) - 1]) / 2)
    fits = []
    for scale in ((knots - knots.mean()) / (knots.std() or 1), ranks):
        terms = np.stack([np.ones(own.size), np.interp(own, knots, scale)])
        fit = fit_logistic(terms, reference.y, reference.weights, penalties=np.array([0, 1e-3]))
        intercept, slope = fit.coefficients
        fits.append((fit.log_likelihood, intercept + max(slope, 1e-3) * scale))
    fitted = max(fits, key=lambda fit: fit[0])[1]
    # The tiny tilt keeps the order of the scores beyond the outer knots.
    return lambda risk: (
        np.interp(risk, knots, fitted) + 1e-9 * (risk - knots[0]) / (np.ptp(knots) or 1)
    )
