"""Does a feature still separate events from non-events in the way that it did?"""

import math
from dataclasses import dataclass

import numpy as np

from reportlib.drift.bin_counts import BinCounts, count_bins
from reportlib.errors import UndefinedError
from reportlib.metrics.delong import normal_tail
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.ordering import place_counts, weighted_sum


@dataclass(frozen=True, slots=True, eq=False)
class ClassCounts:
    """The non-events and the events in each of a feature's bins. Made by `count_classes`."""

    others: BinCounts
    events: BinCounts


@dataclass(frozen=True, slots=True, eq=False)
class Ordering:
    """A rank for each bin, riskiest highest, and the rows of the reference to measure it on.

    `n_candidates` is the number of orderings that it was chosen from on those same rows.
    """

    ranks: Integers
    reference: ClassCounts
    n_candidates: int


@dataclass(frozen=True, slots=True)
class PowerChange:
    """The Gini of one ordering of the bins, before and now, and the p-value of a fall."""

    before: float
    before_error: float  # its standard error
    now: float
    p_value: float
    fall_error: float  # the standard error of the fall


def count_classes(codes: Integers, n_bins: int, y: Integers, design: Design) -> ClassCounts:
    """The weight of each class in each bin."""
    both = count_bins(2 * codes.astype(np.intp) + y, 2 * n_bins, design)
    return ClassCounts(*(BinCounts(both.counts[i::2], both.variances[i::2]) for i in (0, 1)))


def order_numbers(reference: ClassCounts) -> Ordering:
    """The bins' best order, up or down, with the last (empty values) at the end that suits it."""
    up = np.arange(reference.events.counts.size)
    choices = [up, up[::-1]]
    if reference.events.counts[-1] + reference.others.counts[-1]:
        choices += [np.roll(ranks, -1) for ranks in (up, up[::-1])]
    best = max(choices, key=lambda ranks: _auc(reference, ranks)[0])
    return Ordering(best, reference, len(choices))


def order_categories(learn: ClassCounts, held_out: ClassCounts) -> Ordering:
    """By event rate in one half of the reference, which would flatter the order if it were reused.

    One average row is added to each bin, which puts an empty one in the middle.
    """
    events, rows = learn.events.counts, learn.events.counts + learn.others.counts
    rates = (events + events.sum() / max(rows.sum(), 1)) / (rows + 1)
    return Ordering(np.unique(rates, return_inverse=True)[1], held_out, 1)


def power_change(ordering: Ordering, current: ClassCounts) -> PowerChange:
    """The Gini of the reference's order of bins in both samples, with a test of its fall.

    The variance is DeLong's, from the counts. With few events a sample can look steadier than it
    is, so each class takes the larger variance of the two samples.
    """
    samples = ordering.reference, current
    (before, old_variances), (now, new_variances) = (_auc(s, ordering.ranks) for s in samples)
    sizes = np.array([[sample.others.size, sample.events.size] for sample in samples])
    variance = weighted_sum(np.maximum(old_variances, new_variances), (1 / sizes).sum(axis=0))
    if variance:
        p_value = normal_tail((before - now) / math.sqrt(variance))
    else:
        p_value = float(now >= before)
    error = 2 * math.sqrt(weighted_sum(old_variances, 1 / sizes[0]))
    p_value = min(p_value * ordering.n_candidates, 1.0)
    return PowerChange(2 * before - 1, error, 2 * now - 1, p_value, 2 * math.sqrt(variance))


def _auc(sample: ClassCounts, ranks: Integers) -> tuple[float, Floats]:
    """The AUC, and the variance of a non-event's and of an event's placement."""
    if not (sample.others.total and sample.events.total):
        raise UndefinedError("It needs both events and non-events.")
    placed = place_counts(
        *(side.merged(ranks, 0).counts for side in (sample.events, sample.others))
    )
    area, of_events, of_others = placed.auc, placed.of_events[ranks], placed.of_non_events[ranks]
    variances = [
        weighted_sum(side.variances, (placements - area) ** 2) / side.variances.sum()
        for side, placements in ((sample.others, of_others), (sample.events, of_events))
    ]
    return area, np.array(variances)
