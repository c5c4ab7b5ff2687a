"""Where to cut a numeric column into bins, and what to call them."""

from itertools import pairwise

import numpy as np

from reportlib.metrics.inputs import Flags, Floats, Integers
from reportlib.metrics.ordering import run_starts, stable_order

# A frequent value's bin is this much wider than the value, so that single precision fits in it.
_TOLERANCE = 1e-6


def quantile_edges(
    numbers: Floats, weights: Floats | None, n_bins: int, min_cell: int
) -> tuple[Floats, bool]:
    """The edges of about `n_bins` equally full bins, and whether the numbers are all whole.

    An edge lies between two neighbouring values. A value that fills a bin alone has an edge close
    by on both sides, so that values which the reference never had do not hide in its bin.
    """
    values, rows, mass = _distinct(numbers, weights)
    if not values.size:
        return np.empty(0), False
    whole = bool((values == np.floor(values)).all() and max(-values[0], values[-1]) < 2**51)
    size = _bin_size(mass, n_bins)
    alone = ((mass >= size) | (len(values) <= n_bins)) & (rows >= min_cell)
    cuts = _spaced(_cuts(mass, alone, size), np.cumsum(rows), min_cell)

    edges = []
    for start, stop in pairwise([0, *cuts, len(values)]):
        if stop - start == 1 and alone[start]:
            edges += _around(values, start, whole)
        elif stop < len(values) and not (alone[stop] and stop + 1 in (*cuts, len(values))):
            middle = values[stop - 1] / 2 + values[stop] / 2
            edges.append(
                np.floor(middle) + 0.5
                if whole
                else min(middle, np.nextafter(values[stop], -np.inf))
            )
    return np.unique(edges), whole


def edge_labels(edges: Floats, whole: bool) -> list[str]:
    """A label for each bin, with as few digits as keep the edges apart."""
    if not edges.size:
        return ["Any value"]
    if whole:
        tops = [int(top) for top in np.floor(edges)]
        inner = [f"{b:,}" if a + 1 == b else f"{a + 1:,} to {b:,}" for a, b in pairwise(tops)]
        return [f"≤ {tops[0]:,}", *inner, f"≥ {tops[-1] + 1:,}"]
    single = np.diff(edges) <= 2.5 * _TOLERANCE * np.abs(edges[1:]) + 1e-300
    for digits in range(3, 18):
        texts = [_number(edge, digits) for edge in edges]
        apart = np.array([a != b for a, b in pairwise(texts)], dtype=bool)
        if (apart | single).all() and len(set(texts)) >= len(texts) / 2:
            break
    inner = [a if a == b else f"{a} to {b}" for a, b in pairwise(texts)]
    starts_alone = len(texts) > 1 and texts[0] == texts[1]
    return [f"{'<' if starts_alone else '≤'} {texts[0]}", *inner, f"> {texts[-1]}"]


def _number(value: float, digits: int) -> str:
    rounded = 0.0 if abs(value) < 1e-300 else float(f"{value:.{digits}g}")
    return f"{rounded:,.{max(digits, 15)}g}"


def _distinct(numbers: Floats, weights: Floats | None) -> tuple[Floats, Integers, Floats]:
    """The distinct finite values in order, with the rows and the weight of each."""
    if weights is None:
        ordered = np.sort(numbers)  # NaN sorts last
        ordered = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    else:
        finite = np.isfinite(numbers)
        order, ordered = stable_order(numbers[finite])
        weights = weights[finite][order]
    starts = run_starts(ordered)
    rows = np.diff(starts, append=len(ordered))
    mass = rows.astype(np.float64) if weights is None else np.add.reduceat(weights, starts)
    return ordered[starts], rows, mass


def _bin_size(mass: Floats, n_bins: int) -> float:
    """The weight of a bin once frequent values have one each; a quarter of the usual at least."""
    total = float(mass.sum())
    floor = total / n_bins / 4
    for bins_left, heaviest in zip(
        range(n_bins, 1, -1), [*np.sort(mass[mass >= floor])[::-1], 0.0], strict=False
    ):
        if heaviest < total / bins_left:
            return max(total / bins_left, floor)
        total -= heaviest
    return max(total, floor)


def _cuts(mass: Floats, alone: Flags, size: float) -> list[int]:
    """The positions of the values that start a bin."""
    singles = np.flatnonzero(alone)
    cuts = {*singles.tolist(), *(singles + 1).tolist()}
    for start, stop in zip([0, *(singles + 1)], [*singles, len(mass)], strict=True):
        if stop > start:
            reached = np.cumsum(mass[start:stop])
            parts = max(1, round(reached[-1] / size))
            targets = reached[-1] * np.arange(1, parts) / parts * (1 - 1e-12)
            cuts.update((start + 1 + reached.searchsorted(targets)).tolist())
    return sorted(cuts - {0, len(mass)})


def _spaced(cuts: list[int], rows_reached: Integers, min_cell: int) -> list[int]:
    """Those cuts that leave at least `min_cell` rows in every bin."""
    kept, used = [], 0
    for cut in cuts:
        below = rows_reached[cut - 1]
        if min(below - used, rows_reached[-1] - below) >= min_cell:
            kept.append(cut)
            used = below
    return kept


def _around(values: Floats, position: int, whole: bool) -> list[float]:
    value = values[position]
    if whole:
        return [value - 0.5, value + 0.5]
    gaps = np.diff(values[max(position - 1, 0) : position + 2])
    margin = min([_TOLERANCE * abs(value), *(gaps / 4)])
    return [min(value - margin, np.nextafter(value, -np.inf)), value + margin]
