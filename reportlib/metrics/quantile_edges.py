"""Where to cut a numeric column into bins, and what to call them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from math import floor, inf, nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportlib.errors import InputError
from reportlib.metrics.ecdf import Ecdf
from reportlib.metrics.inputs import Floats, Integers
from reportlib.metrics.ordering import run_bounds, run_starts

# A frequent value's bin is this much wider than the value, so that single precision fits in it.
_TOLERANCE = 1e-6
_ALL_DIGITS = 17
_MAX_CODES = 5  # at either end of a column
_MIN_CODE_ROWS = 3  # a value in fewer rows is an outlier


def quantile_edges(
    distribution: Ecdf,
    n_bins: int,
    min_cell: int,
    counted: Ecdf | None,
    special: Sequence[float] = (),
) -> tuple[Floats, bool, list[float]]:
    """The edges of about `n_bins` equally full bins, whether all numbers are whole, and the codes.

    The codes are `special` and the values that `_far_codes` finds. They have no part in the edges.

    An edge lies between two neighbouring values. A value that fills a bin alone has an edge close
    by on both sides, so that values which the reference never had do not hide in its bin.
    `counted` are those of the numbers that count towards `min_cell`, if not all do.
    """
    if not isinstance(special, Iterable) or isinstance(special, str):
        raise InputError(f"special must list codes, as in [-9999], but is {special!r}.")
    values, cumulative_rows, cumulative_weight = _distinct(distribution)
    if counted is not None:
        cumulative_rows = _distinct(counted)[1]
    found = _far_codes(values, cumulative_rows, cumulative_weight, n_bins, min_cell)
    codes = sorted({*map(float, special), *found})
    if codes:
        kept = ~np.isin(values, codes)
        values = values[kept]
        cumulative_rows, cumulative_weight = (
            np.append(0, np.diff(cumulative)[kept].cumsum())
            for cumulative in (cumulative_rows, cumulative_weight)
        )
    if not values.size:
        return np.empty(0), False, codes
    whole = all((part == np.floor(part)).all() for part in (values[:100], values))
    whole = whole and bool(max(-values[0], values[-1]) < 2**51)
    alone, size = _frequent_values(cumulative_weight, n_bins)
    alone = [at for at in alone if cumulative_rows[at + 1] - cumulative_rows[at] >= min_cell]
    cuts = _cuts_with_min_cell(_cuts(cumulative_weight, alone, size), cumulative_rows, min_cell)

    edges = []
    for start, stop in pairwise([0, *cuts, len(values)]):
        if stop - start == 1 and start in alone:
            edges += _edges_around(values, start, whole)
        elif stop < len(values) and not (stop in alone and stop + 1 in (*cuts, len(values))):
            below, above = values[stop - 1 : stop + 1].tolist()
            middle = below / 2 + above / 2
            edges.append(floor(middle) + 0.5 if whole else min(middle, nextafter(above, -inf)))
    return np.array(sorted(set(edges)), np.float64), whole, codes


def edge_labels(edges: Floats, whole: bool) -> list[str]:
    """A label for each bin, with as few digits as keep the edges apart."""
    if not edges.size:
        return ["Any value"]
    if whole:
        tops = [int(top) for top in np.floor(edges)]
        inner = [f"{b:,}" if a + 1 == b else f"{a + 1:,} to {b:,}" for a, b in pairwise(tops)]
        return [f"≤ {tops[0]:,}", *inner, f"≥ {tops[-1] + 1:,}"]
    single = np.diff(edges) <= 2.5 * _TOLERANCE * np.abs(edges[1:]) + 1e-300
    for digits in range(3, _ALL_DIGITS + 1):
        texts = [_number(edge, digits) for edge in edges]
        inner = [a if a == b else f"{a} to {b}" for a, b in pairwise(texts)]
        apart = np.array([a != b for a, b in pairwise(texts)], dtype=bool)
        if (apart | single).all() and len(set(inner)) == len(inner):
            break
    starts_alone = len(texts) > 1 and texts[0] == texts[1]
    return [f"{'<' if starts_alone else '≤'} {texts[0]}", *inner, f"> {texts[-1]}"]


def _number(value: float, digits: int) -> str:
    if digits < _ALL_DIGITS and np.nextafter(value, np.inf) == 0:
        return "0"  # the lower edge of a bin of zeros
    return f"{float(f'{value:.{digits}g}') + 0.0:,.{max(digits, 15)}g}"


def _distinct(distribution: Ecdf) -> tuple[Floats, Integers, NDArray[Any]]:
    """The distinct finite values in order, and the rows and weight below each and in all."""
    ordered, cumulative = distribution.values, distribution.cumulative
    start, stop = ordered.searchsorted(-np.inf, "right"), ordered.searchsorted(np.inf)
    ordered = ordered[start:stop]
    bounds = run_bounds(ordered)
    values = ordered if len(bounds) > len(ordered) else ordered[bounds[:-1]]
    return (
        values,
        bounds,
        bounds if cumulative is None else cumulative[start + bounds] - cumulative[start],
    )


def _far_codes(
    values: Floats,
    cumulative_rows: Integers,
    cumulative_weight: NDArray[Any],
    n_bins: int,
    min_cell: int,
) -> list[float]:
    """Repeated values that lie apart from the rest, such as -9999 for no record.

    They are among the few at either end, and beyond a gap of half the range of the rest, or else
    the only negative ones. Those that fill a quantile bin get one anyway, and are left out.
    """
    count = len(values)
    if count <= n_bins:
        return []
    n_low = n_high = 0
    lowest, highest = values[: _MAX_CODES + 1].tolist(), values[: -_MAX_CODES - 2 : -1].tolist()
    for low, high in product(range(_MAX_CODES + 1), repeat=2):
        if count - low - high <= _MAX_CODES:
            continue
        reach = highest[high] / 2 - lowest[low] / 2
        is_low_apart = not low or lowest[low - 1] < lowest[low] - reach
        is_high_apart = not high or highest[high - 1] > highest[high] + reach
        if is_low_apart and is_high_apart and low + high > n_low + n_high:
            n_low, n_high = low, high
    if (negatives := int(values.searchsorted(0))) <= _MAX_CODES:
        n_low = max(n_low, negatives)
    return [
        float(values[at])
        for at in (*range(min(n_low, count)), *range(count - n_high, count))
        if cumulative_rows[at + 1] - cumulative_rows[at] >= max(min_cell, _MIN_CODE_ROWS)
        and cumulative_weight[at + 1] - cumulative_weight[at] < cumulative_weight[-1] / n_bins
    ]


def _frequent_values(cumulative: NDArray[Any], n_bins: int) -> tuple[list[int], float]:
    """The positions of the values that fill a bin alone, and the weight of the other bins.

    The other values share the bins that are left, but none is under a quarter of the usual size.
    """
    total = float(cumulative[-1])
    smallest = total / n_bins / 4
    if len(cumulative) - 1 <= n_bins:
        return list(range(len(cumulative) - 1)), smallest
    # A value that weighs `smallest` or more holds one of these marks.
    marks = (np.arange(8 * n_bins) * (total / (8 * n_bins))).astype(cumulative.dtype)
    candidates = cumulative.searchsorted(marks, "right") - 1
    candidates = candidates[run_starts(candidates)]
    mass = cumulative[candidates + 1] - cumulative[candidates]
    bins_left = n_bins
    for heaviest in np.sort(mass)[::-1]:
        if bins_left == 1 or heaviest < total / bins_left:
            break
        total, bins_left = total - heaviest, bins_left - 1
    size = max(total / bins_left, smallest)
    return candidates[mass >= size].tolist(), size


def _cuts(cumulative: NDArray[Any], alone: list[int], size: float) -> list[int]:
    """The positions of the values that start a bin."""
    count, after = len(cumulative) - 1, [at + 1 for at in alone]
    cuts = {*alone, *after}
    for start, stop in zip([0, *after], [*alone, count], strict=True):
        mass = cumulative[stop] - cumulative[start]
        parts = max(1, round(mass / size))
        targets = cumulative[start] + mass * np.arange(1, parts) / parts * (1 - 1e-12)
        if (
            cumulative.dtype.kind == "i"
        ):  # or NumPy would convert all of `cumulative` to compare them
            targets = np.ceil(targets).astype(cumulative.dtype)
        cuts.update(cumulative.searchsorted(targets).tolist())
    return sorted(cuts - {0, count})


def _cuts_with_min_cell(cuts: list[int], cumulative_rows: Integers, min_cell: int) -> list[int]:
    """Those cuts that leave at least `min_cell` rows in every bin."""
    kept, used = [], 0
    for cut in cuts:
        below = cumulative_rows[cut]
        if min(below - used, cumulative_rows[-1] - below) >= min_cell:
            kept.append(cut)
            used = below
    return kept


def _edges_around(values: Floats, position: int, whole: bool) -> list[float]:
    value = values[position]
    if whole:
        return [value - 0.5, value + 0.5]
    gaps = np.diff(values[max(position - 1, 0) : position + 2])
    margin = min([_TOLERANCE * abs(value), *(gaps / 4)])
    return [min(value - margin, np.nextafter(value, -np.inf)), value + margin]
