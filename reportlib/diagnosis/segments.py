"""Where: segments of up to two conditions, with far more events than the other rows would suggest.

Each is found on half of the customers and tested on the other half, for several such halves.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import ndtr, xlogy

from reportlib.diagnosis.features import Feature
from reportlib.diagnosis.rows import Rows
from reportlib.metrics.inputs import Flags, Floats

SIGNIFICANCE = 0.01
MAX_SEGMENTS = 3
MIN_RATIO = 1.25  # against the other rows
MIN_SHARE, MAX_SHARE = 0.005, 0.5  # of the rows
_FOLDS = 4
_BEAM = 8  # features that are tried in the first condition, each with every other in the second
_SECOND_CONDITION = 8  # the chi-square that it must add: about what the best of many adds by chance


@dataclass(frozen=True, slots=True, eq=False)
class Condition:
    """The rows in some `bins` of a feature. `text` follows its name, as in "> 0.5"."""

    feature: Feature
    text: str
    bins: Flags

    def flags(self, rows: Rows) -> Flags:
        """Which rows meet it."""
        return self.bins[self.feature.codes(rows)]


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    """`p_value` is from customers who had no part in finding it, and allows for every try."""

    conditions: tuple[Condition, ...]
    p_value: float

    @property
    def rule(self) -> str:
        """The conditions as text, in the columns' own names."""
        return " and ".join(f"{each.feature.name} {each.text}" for each in self.conditions)

    def flags(self, rows: Rows) -> Flags:
        """Which rows are in it."""
        return np.logical_and.reduce([each.flags(rows) for each in self.conditions])


def find_segments(
    rows: Rows, expected: Floats, features: Sequence[Feature], min_cell: int, seed: int
) -> list[Segment]:
    """The weak segments, strongest first. Each is sought among the rows that those before leave."""
    units = np.arange(rows.y.size) if rows.design.clusters is None else rows.design.clusters
    folds = (np.random.default_rng(seed).permutation(units.max() + 1) % _FOLDS)[units]
    found: list[Segment] = []
    left = np.full(rows.y.size, True)
    while features and len(found) < MAX_SEGMENTS and (rest := rows.take(left)).has_enough_events:
        confirmed = _confirmed(rest, expected[left], features, folds[left])
        fit = (each for each in confirmed if _can_be_shown(each, found, rows, min_cell))
        if (best := next(fit, None)) is None:
            break
        found.append(best)
        left &= ~best.flags(rows)
    return found


def _confirmed(
    rows: Rows, expected: Floats, features: Sequence[Feature], folds: np.ndarray
) -> list[Segment]:
    """The candidates that hold on the other half, best first by all rows."""
    halves = list(combinations(range(_FOLDS), _FOLDS // 2))
    search, scored = _Search(rows, expected, features, folds), []
    for half in halves:
        held_out = ~np.isin(folds, half)
        for conditions in search.best(half):
            flags = Segment(conditions, 1).flags(rows)
            p_value = ndtr(-np.sqrt(_statistic(rows, expected, flags, held_out))) * 2 * len(halves)
            if p_value < SIGNIFICANCE:
                merit = _statistic(rows, expected, flags) - _SECOND_CONDITION * len(conditions)
                scored.append((merit, Segment(conditions, float(p_value))))
    return [segment for _, segment in sorted(scored, key=lambda pair: -pair[0])]


def _statistic(rows: Rows, expected: Floats, flags: Flags, among: Flags | bool = True) -> float:
    """The chi-square of the excess in the flagged rows, given the design."""
    weights = rows.weights * among
    totals = weights @ rows.y, weights @ expected
    if not totals[0]:
        return 0.0
    inside = (weights * flags) @ rows.y, (weights * flags) @ expected
    fitted = np.minimum(expected * totals[0] / totals[1], 1)
    effect = rows.design.sum_of_squares(weights * (rows.y - fitted)) / totals[0]
    if inside[0]:  # a segment may hold heavier weights or more repeats than the rest
        own = np.minimum(expected * inside[0] / inside[1], 1)
        effect = max(
            effect, rows.design.sum_of_squares(weights * flags * (rows.y - own)) / inside[0]
        )
    return float(_deviance(*inside, *totals) / effect)


def _deviance(events: Floats, expected: Floats, all_events: Floats, all_expected: Floats) -> Floats:
    """Twice the Poisson log-likelihood ratio of a rate of their own. 0 unless it is much higher."""
    others, others_expected = np.maximum(all_events - events, 0), all_expected - expected
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio, other_ratio = events / expected, others / others_expected
        gain = xlogy(events, ratio) + xlogy(others, other_ratio)
        is_weak = (ratio >= MIN_RATIO * other_ratio) & np.isfinite(gain)
    return np.where(is_weak, 2 * (gain - xlogy(all_events, all_events / all_expected)), 0).clip(0)


class _Search:
    """Sums of events, expected events and rows by fold, for one or two features' bins."""

    def __init__(
        self, rows: Rows, expected: Floats, features: Sequence[Feature], folds: np.ndarray
    ):
        self.conditions = [_conditions(feature) for feature in features]
        self.masks = [np.array([c.bins for c in each], float) for each in self.conditions]
        self.codes, self.folds = [feature.codes(rows) for feature in features], folds
        self.values = rows.weights * rows.y, rows.weights * expected, rows.weights
        self.sums = cache(self._sums)

    def _sums(self, first: int, second: int) -> Floats:
        shape = _FOLDS, self.masks[first].shape[1], self.masks[second].shape[1]
        cells = (self.folds * shape[1] + self.codes[first]) * shape[2] + self.codes[second]
        return np.array([np.bincount(cells, v, np.prod(shape)).reshape(shape) for v in self.values])

    def _scan(self, half: Sequence[int], first: int, second: int) -> Floats:
        """The deviance of each pair of conditions on two features."""
        table = self.sums(min(first, second), max(first, second))[:, half].sum(axis=1)
        table = table if first <= second else table.swapaxes(1, 2)
        events, expected, weight = self.masks[first] @ table @ self.masks[second].T
        totals = table.sum(axis=(1, 2))
        has_size = (weight >= MIN_SHARE * totals[2]) & (weight <= MAX_SHARE * totals[2])
        return _deviance(events, expected, *totals[:2]) * has_size

    def best(self, half: Sequence[int]) -> Iterator[tuple[Condition, ...]]:
        """The best single condition on these folds, and the best pair."""
        places = range(len(self.codes))
        singles = [self._scan(half, at, at).diagonal() for at in places]
        beam = sorted(places, key=lambda at: -singles[at].max())[:_BEAM]
        yield (self.conditions[beam[0]][singles[beam[0]].argmax()],)
        pairs = {(min(a, b), max(a, b)) for a in beam for b in places}
        scans = {pair: self._scan(half, *pair) for pair in sorted(pairs)}
        (first, second), scan = max(scans.items(), key=lambda item: item[1].max())
        one, other = np.unravel_index(scan.argmax(), scan.shape)
        yield tuple(dict.fromkeys([self.conditions[first][one], self.conditions[second][other]]))


def _conditions(feature: Feature) -> list[Condition]:
    bins, places = feature.bins, np.arange(feature.size)
    is_filled = places != bins.missing
    found = {"is empty": ~is_filled}
    for at, edge in enumerate(() if bins.edges is None else bins.edges):
        value = _edge_text(edge, bins.dtype)
        found |= {f"<= {value}": places <= at, f"> {value}": (places > at) & is_filled}
    for at, category in enumerate(bins.categories):
        found[f"= {category}"] = places == at
        if len(bins.categories) > 2:
            found[f"!= {category}"] = (places != at) & is_filled
    return [Condition(feature, text, flags) for text, flags in found.items()]


def _edge_text(edge: float, dtype: pl.DataType) -> str:
    if dtype in (pl.Date, pl.Datetime):
        return str(np.datetime64(int(edge), "D"))
    return f"{edge + 0.0:.15g}" + (" days" if dtype == pl.Duration else "")


def _can_be_shown(segment: Segment, earlier: Sequence[Segment], rows: Rows, min_cell: int) -> bool:
    """Whether it has customers enough, and so has each group that follows by subtraction."""
    flags = segment.flags(rows)
    groups = [flags, ~flags]
    for others in [c.flags(rows) for c in segment.conditions] + [s.flags(rows) for s in earlier]:
        groups += [others & ~flags, flags & ~others]
    sizes = [rows.design.customers(group.astype(np.intp), 2)[1] for group in groups]
    return all(size == 0 or size >= min_cell for size in sizes)
