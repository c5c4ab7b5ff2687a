"""The AUC alone, of one sample or of many groups at once, from the ranks of the events.

Rank sums are the fast path for unweighted rows. Every other AUC comes from `Placements`.
"""

from itertools import pairwise

import numpy as np

from reportlib.metrics.inputs import Flags, Floats, Integers
from reportlib.metrics.ordering import (
    check_both_classes,
    event_positions,
    packed_keys,
    place_events,
    run_bounds,
    sort_keys,
    tie_bounds,
)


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
    if (keys := packed_keys(events, scores)) is None:
        return None
    for start, stop in pairwise(bounds.tolist()):
        sort_keys(keys[start:stop])
    rows = event_positions(keys)
    firsts = rows.searchsorted(bounds)
    n_events = firsts[1:] - firsts[:-1]
    wins = _group_sums(rows, firsts) - n_events * bounds[:-1] - n_events * (n_events - 1) // 2
    pairs = n_events * (bounds[1:] - bounds[:-1] - n_events)
    area = wins - _tied_pairs(keys, rows, bounds) / 2
    return np.divide(area, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0)


def net_concordant_pairs(of_events: Floats, of_all: Floats) -> int:
    """The pairs in which the event has the higher value, less those in which it has the lower.

    Both arrays are sorted. Pairs of two events cancel out.
    """
    first, stop = tie_bounds(of_all, of_all.searchsorted(of_events))
    return int(first.sum() + stop.sum()) - len(of_events) * len(of_all)


def _group_sums(values: Integers, bounds: Integers) -> Integers:
    sums = np.zeros(len(bounds) - 1, np.int64)
    filled = bounds[1:] > bounds[:-1]
    sums[filled] = np.add.reduceat(values, bounds[:-1][filled])
    return sums


def _tied_pairs(keys: Integers, event_rows: Integers, bounds: Integers) -> Integers:
    """For each group of sorted keys, the pairs of an event and a non-event with one score."""
    steps = keys.take(event_rows)
    steps -= keys.take(event_rows - 1)
    meetings = event_rows[steps == 1]  # where a score's non-events end and its events start
    if meetings.size:
        meetings = meetings[bounds[bounds.searchsorted(meetings)] != meetings]
    if not meetings.size:
        return np.zeros(len(bounds) - 1, np.int64)
    starts = run_bounds(keys, bounds)
    at = starts.searchsorted(meetings)
    pairs = (meetings - starts[at - 1]) * (starts[at + 1] - meetings)
    return _group_sums(pairs, meetings.searchsorted(bounds))
