"""The sort behind every ranking statistic.

NumPy sorts plain integers several times as fast as it finds an order with `argsort`. So a score
becomes an integer with the same order, and what must travel with it is put into its lowest bits.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportlib.errors import UndefinedError
from reportlib.metrics.inputs import Flags, Floats, Integers


@dataclass(frozen=True, slots=True, eq=False)
class Placements:
    """Where the events lie among the non-events. One entry for each score that an event has.

    Attributes
    ----------
    events
        The weight of the events at each score, from the lowest score up.
    below, tied
        The weight of the non-events with a lower score, and with the same score.
    """

    events: NDArray[Any]
    below: NDArray[Any]
    tied: NDArray[Any]
    total_events: float
    total_non_events: float

    @property
    def auc(self) -> float:
        """The share of pairs in which the event has the higher score; a tie counts half."""
        wins = weighted_sum(self.events, self.below) + weighted_sum(self.events, self.tied) / 2
        return min(wins / self.total_events / self.total_non_events, 1.0)


def place_events(events: Flags, scores: Floats, weights: Floats | None = None) -> Placements:
    """Sort a checked sample once, and place its events."""
    check_both_classes(events, weights)
    if weights is None and (keys := _keys_with_spare_bit(scores)) is not None:
        return _place_by_count(events, keys)
    order, ordered = stable_order(scores)
    is_event = events[order]
    non_events = np.ones(len(order)) if weights is None else weights[order]
    rows = np.flatnonzero(is_event)
    starts = run_starts(ordered[rows])
    event_weight = np.add.reduceat(non_events[rows], starts)
    non_events[rows] = 0
    reached = np.zeros(len(order) + 1)
    np.cumsum(non_events, out=reached[1:])
    first, stop = _tie_bounds(ordered, rows[starts])
    below = reached[first]
    return Placements(event_weight, below, reached[stop] - below, event_weight.sum(), reached[-1])


def auc_of_sample(events: Flags, scores: Floats, weights: Floats | None = None) -> float:
    """The AUC of a checked sample."""
    if weights is None:
        check_both_classes(events)
        if (area := aucs_of_groups(events, scores, np.array([0, len(events)]))) is not None:
            return float(area[0])
    return float(place_events(events, scores, weights).auc)


def aucs_of_groups(events: Flags, scores: Floats, bounds: Integers) -> Floats | None:
    """The unweighted AUC of the rows between each two `bounds`, from the events' rank sums.

    It is NaN for a group with one class. None if the scores leave no bit for the event flag.
    """
    if (keys := _keys_with_spare_bit(scores)) is None:
        return None
    keys |= events
    for start, stop in pairwise(bounds.tolist()):
        keys[start:stop].sort()
    rows = _event_rows(keys)
    firsts = rows.searchsorted(bounds)
    n_events = firsts[1:] - firsts[:-1]
    wins = _group_sums(rows, firsts) - n_events * bounds[:-1] - n_events * (n_events - 1) // 2
    pairs = n_events * (bounds[1:] - bounds[:-1] - n_events)
    area = wins - _tied_pairs(keys, rows, bounds) / 2
    return np.divide(area, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0)


def check_both_classes(events: Flags, weights: Floats | None = None) -> None:
    """Raise `UndefinedError` unless there are both events and non-events that carry weight."""
    counted = events if weights is None or weights.all() else events[weights > 0]
    n_events = np.count_nonzero(counted)
    if 0 < n_events < len(counted):
        return
    lacking = "rows" if not len(counted) else "non-events" if n_events else "events"
    weighted = " with a weight above zero" if len(counted) < len(events) else ""
    raise UndefinedError(
        f"There are no {lacking}{weighted}. Ranking needs both classes: events and non-events."
    )


def stable_order(scores: Floats) -> tuple[Integers, Floats]:
    """The order that sorts finite scores, ties staying in row order, and the sorted scores."""
    if not scores.size:
        return np.empty(0, np.intp), scores
    row_mask = (1 << len(scores).bit_length()) - 1
    keys = (scores + 0.0).view(np.int64)  # adding zero turns -0.0 into 0.0
    if keys.min() < 0:
        keys ^= (keys >> 63) & np.iinfo(np.int64).max
    keys &= ~row_mask
    keys |= np.arange(len(scores))
    keys.sort()
    keys &= row_mask
    ordered = scores[keys]
    if (swapped := np.flatnonzero(ordered[1:] < ordered[:-1])).size:
        _repair(keys, ordered, swapped, row_mask)
    return keys, ordered


def run_starts(ordered: NDArray[Any]) -> Integers:
    """The position at which each run of equal values starts."""
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


def weighted_sum(weights: NDArray[Any], values: NDArray[Any]) -> float:
    """Σ weights·values. Unlike `np.dot`, its last bit does not depend on the thread count."""
    return float(np.einsum("i,i", weights, values))


def _repair(order: Integers, ordered: Floats, swapped: Integers, row_mask: int) -> None:
    """Sort again the runs of scores that differ only in the bits given to the row number."""
    bits = np.unique((ordered[swapped] + 0.0).view(np.int64) & ~row_mask)
    low, high = np.sort(np.stack([bits, bits | row_mask]).view(np.float64), axis=0)
    first, stop = np.sort(ordered.searchsorted(low)), np.sort(ordered.searchsorted(high, "right"))
    sizes = stop - first
    rows = np.unique(np.repeat(stop - np.cumsum(sizes), sizes) + np.arange(sizes.sum()))
    moved = rows[np.argsort(ordered[rows], kind="stable")]
    order[rows], ordered[rows] = order[moved], ordered[moved]


def _keys_with_spare_bit(scores: Floats) -> NDArray[np.int64] | None:
    """Even integers in the order of the scores; None if the scores need all 64 bits."""
    bits = scores.view(np.int64)
    if bits.min() >= 0:
        keys = bits - (1 << 62)
        keys <<= 1
        return keys
    # The sign needs a bit. Sizes between zero and 1e-154 give it up, if no score has one.
    keys = np.abs(scores).view(np.int64)
    zeros = len(keys) - np.count_nonzero(keys)
    keys -= 1 << 61
    if keys.max() >= 1 << 62 or np.count_nonzero(keys <= 0) > zeros:
        return None
    if zeros:
        np.maximum(keys, 0, out=keys)
    keys *= 2 - 4 * (bits < 0).view(np.int8)
    return keys


def _event_rows(keys: NDArray[np.int64]) -> Integers:
    return (keys.astype(np.uint8) & 1).view(bool).nonzero()[0]


def _group_sums(values: Integers, bounds: Integers) -> Integers:
    sums = np.zeros(len(bounds) - 1, np.int64)
    filled = bounds[1:] > bounds[:-1]
    sums[filled] = np.add.reduceat(values, bounds[:-1][filled])
    return sums


def _tied_pairs(keys: NDArray[np.int64], event_rows: Integers, bounds: Integers) -> Integers:
    """For each group of sorted keys, the pairs of an event and a non-event with one score."""
    steps = keys.take(event_rows)
    steps -= keys.take(event_rows - 1)
    meetings = event_rows[steps == 1]  # where a score's non-events end and its events start
    if meetings.size:
        meetings = meetings[bounds[bounds.searchsorted(meetings)] != meetings]
    if not meetings.size:
        return np.zeros(len(bounds) - 1, np.int64)
    is_new = np.empty(len(keys) + 1, dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:-1])
    is_new[bounds] = True
    starts = is_new.nonzero()[0]
    at = starts.searchsorted(meetings)
    pairs = (meetings - starts[at - 1]) * (starts[at + 1] - meetings)
    return _group_sums(pairs, meetings.searchsorted(bounds))


def _place_by_count(events: Flags, keys: NDArray[np.int64]) -> Placements:
    keys |= events
    keys.sort()  # at one score, the non-events now come just before the events
    rows = _event_rows(keys)
    n_events = len(rows)
    event_keys = keys[rows]
    starts = run_starts(event_keys)
    if len(starts) < n_events:
        rows, event_keys = rows[starts], event_keys[starts]
    counts = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=counts[:-1])
    counts[-1] = n_events - starts[-1]
    event_keys -= 1
    shared = np.flatnonzero(keys[rows - 1] == event_keys)
    tied = np.zeros_like(rows)
    rows_tied = rows[shared] - keys.searchsorted(event_keys[shared])
    tied[shared] = rows_tied
    rows -= starts
    rows[shared] -= rows_tied
    return Placements(counts, rows, tied, n_events, len(keys) - n_events)


def _tie_bounds(ordered: Floats, rows: Integers) -> tuple[Integers, Integers]:
    """For each of `rows`, the start and the end of the run of equal scores that holds it."""
    values = ordered[rows]
    first, stop = rows.copy(), rows + 1
    left = np.flatnonzero(ordered.take(rows - 1, mode="clip") == values)
    right = np.flatnonzero(ordered.take(stop, mode="clip") == values)
    first[left] = ordered.searchsorted(values[left])
    stop[right] = ordered.searchsorted(values[right], "right")
    return first, stop
