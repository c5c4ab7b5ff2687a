"""The metrics that rows give when each is an event with a known chance.

With chances of 0 and 1, these are the realised metrics.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reportlib.drift.frames import Frame, take_rows
from reportlib.metrics.design import UNWEIGHTED, Design, kish_size
from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.ordering import place_counts, run_starts, stable_order, weighted_sum

CELLS = ("true_positive", "false_positive", "true_negative", "false_negative")
AT_CUTOFF = (*CELLS, "accuracy", "precision", "recall", "f1")
METRICS = ("auc", "event_rate", *AT_CUTOFF)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Scored rows: a higher score means the event. `frame` holds their features."""

    score: Floats
    frame: Frame
    design: Design = UNWEIGHTED
    customers: pl.Series | None = None

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight."""
        return self.design.by_row.row_weights(self.score.size)

    @cached_property
    def variances(self) -> Floats:
        """What each row adds to the variance of a weighted sum, for a variance of one."""
        variances = self.design.by_row.variances
        return self.weights if variances is None else variances

    @cached_property
    def size(self) -> float:
        """The number of equal, independent rows that these are worth."""
        return kish_size(self.weights.sum(), self.variances.sum())

    @cached_property
    def ties(self) -> tuple[Floats, Integers]:
        """The distinct scores in order, and the position of each row's among them."""
        order, ordered = stable_order(self.score)
        starts = run_starts(ordered)
        positions = np.empty(order.size, np.intp)
        if starts.size == order.size:
            positions[order] = starts
            return ordered, positions
        positions[order] = np.repeat(np.arange(starts.size), np.diff(starts, append=order.size))
        return ordered[starts], positions

    def by_score(self, values: Floats) -> Floats:
        """The sum of `values` at each distinct score."""
        return np.asarray(np.bincount(self.ties[1], values), float)

    @cached_property
    def mass(self) -> Floats:
        """The share of the weight at each distinct score."""
        return self.by_score(self.weights) / self.weights.sum()

    def mean_by_score(self, values: Floats) -> Floats:
        """The weighted mean of `values` at each distinct score."""
        if self.design.weights is None and self.ties[0].size == self.score.size:
            return self.by_score(values)
        return self.by_score(self.weights * values) / self.by_score(self.weights)

    def take(self, rows: Integers, features: Sequence[str] = ()) -> "ScoredRows":
        """Some of the rows, with the `features` named."""
        frame = take_rows(self.frame, features, rows)
        return ScoredRows(self.score[rows], frame, self.design.by_row.take(rows))


def expected_metrics(rows: ScoredRows, chances: Floats, cutoff: float | None) -> Floats:
    """Every one of `METRICS`, NaN where undefined, given the chance at each distinct score.

    The cells of the confusion matrix are shares of the weight. A row at or above the cutoff is a
    predicted event.

    Examples
    --------
    >>> rows = ScoredRows(np.array([0.2, 0.8]), pl.DataFrame())
    >>> expected_metrics(rows, np.array([0.2, 0.8]), None)[:2].round(2).tolist()
    [0.8, 0.5]
    """
    events = rows.mass * chances
    others = rows.mass - events
    area = place_counts(events, others).auc if events.sum() * others.sum() > 0 else np.nan
    cells = _cells(events, others, _first_flagged(rows, cutoff))
    at_cutoff = _from_cells(*cells) if cutoff is not None else [np.nan] * len(AT_CUTOFF)
    return np.array([area, events.sum(), *at_cutoff])


def realised_metrics(rows: ScoredRows, y: Floats, cutoff: float | None) -> Floats:
    """Every one of `METRICS` on rows whose outcomes are known."""
    return expected_metrics(rows, rows.mean_by_score(y), cutoff)


def sampling_variances(
    rows: ScoredRows, chances: Floats, cutoff: float | None, by_row: Floats | None = None
) -> Floats:
    """The variance of each realised metric, given the chances (by the delta method).

    `by_row` is the variance of each row's outcome, where rows of one score differ in it.
    """
    noise = rows.by_score(rows.variances) / rows.weights.sum() ** 2 * chances * (1 - chances)
    if by_row is not None:
        noise = rows.by_score(rows.variances * by_row) / rows.weights.sum() ** 2
    events = rows.mass * chances
    others = rows.mass - events
    placed, rate = place_counts(events, others), events.sum()
    area = placed.auc
    gradient = (placed.of_events - area) / rate - (placed.of_non_events - area) / (1 - rate)

    # One more event above the cutoff turns a false positive into a true one; likewise below it.
    cut, step = _first_flagged(rows, cutoff), 1e-7 * rate
    cells = _cells(events, others, cut)
    at_cutoff = np.zeros(len(AT_CUTOFF))
    for move, part in (([1, -1, 0, 0], noise[cut:]), ([0, 0, -1, 1], noise[:cut])):
        moved = np.subtract(_from_cells(*cells + step * np.array(move)), _from_cells(*cells))
        at_cutoff += (moved / step) ** 2 * part.sum()
    return np.array([weighted_sum(noise, gradient**2), noise.sum(), *at_cutoff])


def _cells(events: Floats, others: Floats, cut: int) -> Floats:
    return np.array(
        [events[cut:].sum(), others[cut:].sum(), others[:cut].sum(), events[:cut].sum()]
    )


def _first_flagged(rows: ScoredRows, cutoff: float | None) -> int:
    return int(rows.ties[0].searchsorted(cutoff or 0.0))


def _from_cells(tp: float, fp: float, tn: float, fn: float) -> Sequence[float]:
    ratios = [
        (tp + tn, tp + fp + tn + fn),
        (tp, tp + fp),
        (tp, tp + fn),
        (2 * tp, 2 * tp + fp + fn),
    ]
    return [tp, fp, tn, fn, *(top / bottom if bottom > 0 else np.nan for top, bottom in ratios)]
