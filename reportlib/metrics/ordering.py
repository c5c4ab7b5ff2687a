"""The sort behind every ranking statistic.

NumPy sorts plain integers several times as fast as it finds an order with `argsort`. So a score
becomes an integer with the same order, and what must travel with it is put into its lowest bits.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportlib.errors import UndefinedError
from reportlib.metrics.codes import BLOCK_ROWS, blocks
from reportlib.metrics.inputs import Flags, Floats, Integers

_THREADED_ROWS = 1 << 21


@dataclass(frozen=True, eq=False)
class Placements:
    """Where the events lie among the non-events. One entry for each score, in order.

    Scores that no event has may be left out.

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

    @cached_property
    def of_events(self) -> Floats:
        """DeLong's V10: the share of the non-events that an event at each score outranks."""
        return (self.below + self.tied / 2) / self.total_non_events

    @property
    def of_non_events(self) -> Floats:
        """DeLong's V01: the share of the events that outrank a non-event at each score."""
        cumulative = self.events.cumsum()
        return (cumulative[-1] - cumulative + self.events / 2) / cumulative[-1]

    @property
    def auc(self) -> float:
        """The share of pairs in which the event has the higher score; a tie counts half."""
        if self.below[np.argmax(self.events > 0)] == self.total_non_events:
            return 1.0  # exactly, whatever the rounding of the weights
        return min(weighted_sum(self.events, self.of_events) / float(self.total_events), 1.0)


def place_counts(events: Floats, non_events: Floats) -> Placements:
    """The placements, given the weight of each class at each score from the lowest up."""
    cumulative = np.zeros(len(non_events) + 1)
    np.cumsum(non_events, out=cumulative[1:])
    return Placements(events, cumulative[:-1], non_events, events.sum(), cumulative[-1])


def place_events(events: Flags, scores: Floats, weights: Floats | None = None) -> Placements:
    """The placements of a checked sample, at the scores that events have."""
    check_both_classes(events, weights)
    if weights is None and (keys := packed_keys(events, scores)) is not None:
        return _place_by_count(keys)
    parts, total = [], 0.0
    for order, is_event, ranks in sorted_blocks(events, scores):
        non_events = np.ones(len(order)) if weights is None else weights.take(order)
        rows = np.flatnonzero(is_event)
        starts = run_starts(ranks.take(rows))
        event_weight = run_sums(non_events.take(rows), starts)
        non_events[rows] = 0
        cumulative = np.append(total, non_events).cumsum()
        first, stop = tie_bounds(ranks, rows[starts])
        below, total = cumulative[first], cumulative[-1]
        parts.append((event_weight, below, cumulative[stop] - below))
    event_weight, below, tied = map(np.concatenate, zip(*parts, strict=True))
    return Placements(event_weight, below, tied, event_weight.sum(), total)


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
    """The order that sorts scores without NaN, ties in row order, and the sorted scores."""
    if not scores.size:
        return np.empty(0, np.intp), scores
    keys, row_mask = _sorted_row_keys(scores)
    keys &= row_mask
    ordered = scores.take(keys)
    if (swapped := np.flatnonzero(ordered[1:] < ordered[:-1])).size:
        _repair(keys, ordered, swapped, row_mask)
    return keys, ordered


def sorted_blocks(events: Flags, scores: Floats) -> Iterator[tuple[Integers, Flags, Integers]]:
    """Block by block in order: rows, their event flags, and integers that rank as their scores do.

    No tie is parted. Fetching from a long array in random order is slow, so a score is fetched
    only if its leading bits are also its neighbour's.
    """
    keys, row_mask = _sorted_row_keys(scores, events)
    start = 0
    while start < len(keys):
        last = keys[min(start + BLOCK_ROWS, len(keys)) - 1]
        stop = int(keys.searchsorted(last | row_mask, "right"))
        tags, ranks = keys[start:stop] & row_mask, keys[start:stop] & ~row_mask
        is_like_next = ranks[:-1] == ranks[1:]
        if is_like_next.any():
            alike = np.flatnonzero(np.append(is_like_next, False) | np.append(False, is_like_next))
            values = scores.take(tags[alike] >> 1)
            if (values[1:] < values[:-1]).any():
                moved = np.argsort(values, kind="stable")
                tags[alike], values = tags[alike[moved]], values[moved]
            ranks[alike[1:]] |= np.cumsum(values[1:] != values[:-1])
        yield tags >> 1, _is_odd(tags), ranks
        start = stop


def packed_keys(events: Flags, scores: Floats) -> Integers | None:
    """Integers in the order of the scores, odd for events; None if the scores need all 64 bits."""
    bits = scores.view(np.int64)
    if bits.min() >= 0:
        keys = bits.view(np.uint64) << 1
    else:
        # The sign needs a bit. Sizes between zero and 1e-154 give it up, if no score has one.
        keys = np.abs(scores).view(np.int64)
        zeros = len(keys) - np.count_nonzero(keys)
        keys -= 1 << 61
        if keys.max() >= 1 << 62 or np.count_nonzero(keys <= 0) > zeros:
            return None
        if zeros:
            np.maximum(keys, 0, out=keys)
        keys *= 2 - 4 * (bits < 0).view(np.int8)
    keys |= events
    return keys


def sort_keys(keys: Integers) -> None:
    """Sort in place. A very long array is split at its median and sorted in two threads."""
    if len(keys) < _THREADED_ROWS:
        keys.sort()
        return
    half = len(keys) // 2
    keys.partition(half)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(np.ndarray.sort, (keys[:half], keys[half:])))


def event_positions(keys: Integers) -> Integers:
    """Where the events are among `packed_keys`."""
    return _is_odd(keys).nonzero()[0]


def run_starts(ordered: NDArray[Any]) -> Integers:
    """The position at which each run of equal values starts."""
    return run_bounds(ordered)[:-1]


def run_bounds(ordered: NDArray[Any], breaks: Integers | None = None) -> Integers:
    """`run_starts`, and then the length. A run also ends before each position in `breaks`."""
    is_new = np.ones(len(ordered) + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:-1])
    if breaks is not None:
        is_new[breaks] = True
    return np.arange(len(is_new)) if is_new.all() else is_new.nonzero()[0]


def run_sums(values: Floats, starts: Integers) -> Floats:
    """The sum of the values in each run."""
    return values if len(starts) == len(values) else np.add.reduceat(values, starts)


def tie_bounds(ordered: NDArray[Any], rows: Integers) -> tuple[Integers, Integers]:
    """For each of `rows`, the start and the end of the run of equal scores that holds it."""
    values = ordered[rows]
    first, stop = rows.copy(), rows + 1
    left = np.flatnonzero(ordered.take(rows - 1, mode="clip") == values)
    right = np.flatnonzero(ordered.take(stop, mode="clip") == values)
    first[left] = ordered.searchsorted(values[left])
    stop[right] = ordered.searchsorted(values[right], "right")
    return first, stop


def weighted_sum(weights: NDArray[Any], values: NDArray[Any]) -> float:
    """Σ weights·values. Unlike `np.dot`, its last bit does not depend on the thread count."""
    return float(np.einsum("i,i", weights, values))


def _sorted_row_keys(scores: Floats, events: Flags | None = None) -> tuple[Integers, int]:
    """Sorted keys of a score's leading bits, its row and any event flag; the mask of those two."""
    step = 1 if events is None else 2
    row_mask = (step << len(scores).bit_length()) - 1
    keys = np.empty(len(scores), np.int64)
    for rows in blocks(len(scores)):
        part = keys[rows]
        np.add(scores[rows], 0.0, out=part.view(np.float64))  # this turns -0.0 into 0.0
        if part.min() < 0:
            part ^= (part >> 63) & np.iinfo(np.int64).max
        part &= ~row_mask
        part |= np.arange(step * rows.start, step * (rows.start + len(part)), step)
        if events is not None:
            part |= events[rows]
    sort_keys(keys)
    return keys, row_mask


def _is_odd(keys: Integers) -> Flags:
    return (keys.astype(np.uint8) & 1).view(bool)


def _repair(order: Integers, ordered: Floats, swapped: Integers, row_mask: int) -> None:
    """Sort again the runs of scores that differ only in the bits given to the row number."""
    bits = (ordered[swapped] + 0.0).view(np.int64) & ~row_mask
    bits = bits[run_starts(bits)]
    ends = bits.view(np.float64), (bits | row_mask).view(np.float64)
    stop = ordered.searchsorted(np.maximum(*ends), "right")
    first = np.maximum(ordered.searchsorted(np.minimum(*ends)), np.concatenate([[0], stop[:-1]]))
    sizes = stop - first
    rows = np.repeat(stop - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
    moved = rows[np.argsort(ordered[rows], kind="stable")]
    order[rows], ordered[rows] = order[moved], ordered[moved]


def _place_by_count(keys: Integers) -> Placements:
    sort_keys(keys)  # at one score, the non-events now come just before the events
    rows = event_positions(keys)
    n_events = len(rows)
    event_keys = keys[rows]
    bounds = run_bounds(event_keys)
    starts, counts = bounds[:-1], bounds[1:] - bounds[:-1]
    if len(starts) < n_events:
        rows, event_keys = rows[starts], event_keys[starts]
    event_keys -= 1
    shared = np.flatnonzero(keys[rows - 1] == event_keys)
    tied = np.zeros_like(rows)
    rows_tied = rows[shared] - keys.searchsorted(event_keys[shared])
    tied[shared] = rows_tied
    rows -= starts
    rows[shared] -= rows_tied
    return Placements(counts, rows, tied, n_events, len(keys) - n_events)
