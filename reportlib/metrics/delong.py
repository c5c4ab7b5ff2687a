"""The uncertainty of an AUC: DeLong's variance, with weights and repeated customers."""

from dataclasses import dataclass, field, replace
from math import log, sqrt

import numpy as np
import polars as pl

from reportlib.errors import UndefinedError
from reportlib.metrics.codes import blocks
from reportlib.metrics.design import Design, as_design, kish_size
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import (
    Column,
    Flags,
    Floats,
    WeightKind,
    as_sample,
    check_lengths,
    check_level,
    distinct_integers,
)
from reportlib.metrics.ordering import (
    Placements,
    check_both_classes,
    place_events,
    run_starts,
    run_sums,
    sorted_blocks,
    weighted_sum,
)

_MAX_SCARCITY = 0.08  # set by simulation, like the 8 beside its use: see benchmarks/coverage.py


@dataclass(frozen=True, slots=True)
class Uncertainty:
    """The sampling variance of a statistic, and how well that variance is itself known.

    Attributes
    ----------
    variance
        DeLong's. With clusters it has no small-sample factor.
    standard_error
        Its root, after a small-sample factor that matters with few customers or uneven weights.
    degrees
        Degrees of freedom for Student's t (Satterthwaite).
    events, non_events
        How many equal, independent rows each class is worth (Kish).
    customers, influence
        With clusters, each customer and their part of the statistic's error.
    """

    variance: float
    standard_error: float
    degrees: float
    events: float
    non_events: float
    customers: pl.Series | None = field(default=None, repr=False, compare=False)
    influence: Floats | None = field(default=None, repr=False, compare=False)


@shows("auc", "interval", "gini", "gini_interval", "n", "events")
@dataclass(frozen=True, slots=True)
class AucEstimate:
    """An AUC with its uncertainty. `n` and `events` count rows."""

    auc: float
    n: int
    events: int
    uncertainty: Uncertainty

    @property
    def gini(self) -> float:
        """``2·AUC − 1``."""
        return 2 * self.auc - 1

    @property
    def variance(self) -> float:
        """DeLong's variance of the AUC. That of the Gini is four times this."""
        return self.uncertainty.variance

    def interval(self, ci_level: float = 95.0) -> tuple[float, float]:
        """The AUC's interval: Student's, on the logit scale, so that it holds with few events."""
        from scipy.special import expit

        tail = check_level(ci_level)
        if self.auc in (0.0, 1.0):
            # A pair that is out of order this often would most likely have been seen.
            bound = tail ** (1 / min(self.uncertainty.events, self.uncertainty.non_events))
            return (bound, 1.0) if self.auc else (0.0, 1 - bound)
        balance = self.auc * (1 - self.auc)
        # Near 0 or 1 a few rows make up most of the variance, which is then less well known.
        scarcity = max(1 / (8 * balance) - 1, 0) / min(
            self.uncertainty.events, self.uncertainty.non_events
        )
        degrees = 1 / (1 / self.uncertainty.degrees + min(scarcity, _MAX_SCARCITY))
        margin = student_quantile(tail, degrees) * self.uncertainty.standard_error / balance
        centre = log(self.auc / (1 - self.auc))
        return float(expit(centre - margin)), float(expit(centre + margin))

    def gini_interval(self, ci_level: float = 95.0) -> tuple[float, float]:
        """`interval` on the scale of the Gini."""
        lower, upper = self.interval(ci_level)
        return 2 * lower - 1, 2 * upper - 1

    def wald_interval(self, ci_level: float = 95.0) -> tuple[float, float]:
        """``AUC ± z·s`` cut to [0, 1], as R's pROC gives it. Too short with few events."""
        margin = student_quantile(check_level(ci_level), np.inf) * sqrt(self.variance)
        return max(self.auc - margin, 0.0), min(self.auc + margin, 1.0)


def delong(
    y: Column,
    score: Column,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> AucEstimate:
    """The AUC with DeLong's variance, and its intervals.

    ``s² = var(V10)/m + var(V01)/n``, where V10 is the share of the `n` non-events that an event
    outranks, and V01 the share of the `m` events that outrank a non-event.

    Parameters
    ----------
    y, score, sample_weight
        As for `auc`. A `Design` as `sample_weight` stands for the next two arguments as well.
    weight_kind
        Sampling weights change the estimate and add no information. Frequency weights stand for
        repeated rows.
    cluster
        The customer of each row, where customers repeat. Their rows' errors are added up before
        they are squared.

    Raises
    ------
    UndefinedError
        With fewer than two events or two non-events, counted in customers if there are clusters.

    Examples
    --------
    >>> estimate = delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> round(estimate.auc, 4), round(estimate.variance, 4)
    (0.8889, 0.0247)
    """
    design = as_design(sample_weight, weight_kind, cluster)
    events, scores, weights = as_sample(y, score, design.weights)
    if weights is None and design.clusters is None:
        placed = place_events(events, scores)
        area, uncertainty = float(placed.auc), _unweighted_uncertainty(placed)
    else:
        area, deviations = placement_deviations(events, scores, weights)
        uncertainty = uncertainty_of(deviations, events, design)
    return AucEstimate(area, len(events), int(np.count_nonzero(events)), uncertainty)


def normal_tail(z: float) -> float:
    """The chance that the standard normal distribution exceeds `z`."""
    from scipy.special import ndtr

    return float(ndtr(-z))


def student_quantile(tail: float, degrees: float) -> float:
    """The value that Student's t exceeds with chance `tail`."""
    from scipy.special import ndtri, stdtrit

    return -float(ndtri(tail) if degrees == np.inf else stdtrit(degrees, tail))


def placement_deviations(
    events: Flags, scores: Floats, weights: Floats | None
) -> tuple[float, Floats]:
    """The AUC, and for each row its V10 or V01 less the AUC."""
    check_both_classes(events, weights)
    # First, the weight of the other class that lies below each row. A tie counts half.
    deviations, totals, wins = np.empty(len(scores)), [0.0, 0.0], 0.0
    for order, is_event, ranks in sorted_blocks(events, scores):
        starts, below = run_starts(ranks), []
        mass = np.ones(len(order)) if weights is None else weights.take(order)
        of_classes = run_sums(mass * ~is_event, starts), run_sums(mass * is_event, starts)
        for side, at_score in enumerate(of_classes):
            cumulative = np.append(totals[side], at_score).cumsum()
            below.append(cumulative[:-1] + at_score / 2)
            totals[side] = cumulative[-1]
        wins += weighted_sum(of_classes[1], below[0])
        if len(starts) < len(order):
            below = [part.repeat(np.diff(starts, append=len(order))) for part in below]
        deviations[order] = np.where(is_event, below[0], below[1])

    counted = events if weights is None else events & (weights > 0)
    is_separated = deviations[counted].min() == totals[0]  # 1 exactly, however weights are rounded
    area = 1.0 if is_separated else min(float(wins / totals[0] / totals[1]), 1.0)
    for rows in blocks(len(scores)):
        part = deviations[rows]
        deviations[rows] = np.where(events[rows], part / totals[0], 1 - part / totals[1]) - area
    return area, deviations


def uncertainty_of(deviations: Floats, events: Flags, design: Design) -> Uncertainty:
    """The uncertainty of a statistic whose error is the sum of each class's mean deviation."""
    check_lengths(y=events, cluster=design.clusters)
    customers = None if design.clusters is None else design.keys
    if design.clusters is not None and (customers is None or len(customers) > len(events)):
        # Codes may come from a much larger sample. Number the customers who are present.
        present, codes = distinct_integers(design.clusters)
        customers = (
            pl.Series(present, dtype=pl.Int64)
            if design.keys is None
            else design.keys.gather(present)
        )
        design = replace(design, clusters=codes, keys=customers)
    n_customers = 0 if customers is None else len(customers)
    are_counts = design.frequencies is not None and customers is None
    parts = []
    for name, flags in (("events", events), ("non-events", ~events)):
        rows = np.flatnonzero(flags)
        of_class = design.take(rows)
        mass = of_class.row_weights(len(rows))
        total = float(mass.sum())
        shares = mass / total
        errors = of_class.cluster_sums(shares * deviations[rows], n_customers)
        shares = of_class.cluster_sums(shares, n_customers)
        if (total if are_counts else np.count_nonzero(shares)) < 2:
            unit = name if customers is None else f"customers among the {name}"
            raise UndefinedError(f"An interval or a test needs at least two {unit}.")
        if are_counts:
            plain = weighted_sum(errors, deviations[rows]) / total
            parts.append(_ClassVariance(errors, plain, total / (total - 1), total - 1, total))
        else:
            parts.append(_class_variance(errors, shares))

    adjusted = [part.variance * part.factor for part in parts]
    degrees = satterthwaite(adjusted, [part.degrees for part in parts])
    sizes = parts[0].size, parts[1].size
    if customers is None:
        return Uncertainty(sum(adjusted), sqrt(sum(adjusted)), degrees, *sizes)
    influence = parts[0].errors + parts[1].errors
    variance = weighted_sum(influence, influence)
    factor = sum(adjusted) / sum(part.variance for part in parts) if variance else 1.0
    return Uncertainty(variance, sqrt(variance * factor), degrees, *sizes, customers, influence)


def _unweighted_uncertainty(placed: Placements) -> Uncertainty:
    """`uncertainty_of` for plain rows. The non-events between two events share one placement."""
    sizes = float(placed.total_events), float(placed.total_non_events)
    if min(sizes) < 2:
        unit = "events" if sizes[0] < 2 else "non-events"
        raise UndefinedError(f"An interval or a test needs at least two {unit}.")
    area, outranked = placed.auc, placed.of_non_events
    between = np.append(placed.below, sizes[1]) - np.append(0, placed.below + placed.tied)
    of_between = np.append(outranked + placed.events / (2 * sizes[0]), 0)
    squares = (
        weighted_sum(placed.events, (placed.of_events - area) ** 2),
        weighted_sum(placed.tied, (outranked - area) ** 2)
        + weighted_sum(between, (of_between - area) ** 2),
    )
    variances = [part / (size * (size - 1)) for part, size in zip(squares, sizes, strict=True)]
    degrees = satterthwaite(variances, [size - 1 for size in sizes])
    return Uncertainty(sum(variances), sqrt(sum(variances)), degrees, *sizes)


def satterthwaite(variances: list[float], degrees: list[float]) -> float:
    """The degrees of freedom of a sum of independent variance estimates."""
    total = sum(variances)
    if not total:
        return min(degrees)
    return 1 / sum((part / total) ** 2 / df for part, df in zip(variances, degrees, strict=True))


@dataclass(frozen=True, slots=True)
class _ClassVariance:
    """One class's part of a variance."""

    errors: Floats
    variance: float
    factor: float
    degrees: float
    size: float


def _class_variance(errors: Floats, shares: Floats) -> _ClassVariance:
    """One class's variance. With m equal shares, its factor is m/(m − 1) and its degrees m − 1.

    Both come from the first two moments of the sum of squared errors, if rows vary alike.
    """
    squares = shares * shares
    s2, s3, s4 = (float(squares.sum()), *(weighted_sum(squares, x) for x in (shares, squares)))
    s5 = weighted_sum(squares, squares * shares)
    mean = s2 - 2 * s3 + s2 * s2
    half_variance = s4 - 4 * s5 + 4 * s2 * s4 + 2 * s3 * s3 - 4 * s2 * s2 * s3 + s2**4
    if mean < 1e-9 * s2 or half_variance <= 0:
        raise UndefinedError("One row or customer carries nearly all the weight of its class.")
    degrees = max(mean * mean / half_variance, 1.0)
    return _ClassVariance(
        errors, weighted_sum(errors, errors), s2 / mean, degrees, kish_size(1.0, s2)
    )
