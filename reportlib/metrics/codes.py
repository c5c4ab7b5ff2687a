"""Rows as small integer codes: a number's range, and a value's place among known categories."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from reportlib.metrics.inputs import Floats, Integers

BLOCK_ROWS = 1 << 15


def blocks(n_rows: int) -> Iterator[slice]:
    """The rows in slices so short that their temporary arrays stay in the processor's cache."""
    return (slice(start, start + BLOCK_ROWS) for start in range(0, n_rows, BLOCK_ROWS))


def range_codes(numbers: Floats, edges: Floats, dtype: DTypeLike = np.uint8) -> Integers:
    """How many of the `edges` lie below each number; 0 for NaN.

    Examples
    --------
    >>> range_codes(np.array([1.0, 2, 3]), np.array([1, 2.5])).tolist()
    [0, 1, 2]
    """
    codes = np.empty(len(numbers), dtype)
    for rows in blocks(len(numbers)):  # with few edges, several times as fast as a binary search
        (numbers[rows] > edges[:, None]).view(np.uint8).sum(axis=0, dtype=dtype, out=codes[rows])
    return codes


def category_codes(values: pl.Series, categories: pl.Enum) -> Integers:
    """Each value's position among `categories`. Other values get the next code, empties the last.

    Examples
    --------
    >>> category_codes(pl.Series(["b", "z", None]), pl.Enum(["a", "b"])).tolist()
    [1, 2, 3]
    """
    unknown = len(categories.categories)
    dtype = np.min_scalar_type(unknown + 1)
    if isinstance(values.dtype, pl.Enum) and len(values.dtype.categories) < len(values):
        own = category_codes(values.dtype.categories, categories)
        table = np.append(own, np.array(unknown + 1, dtype))
        return table[_positions(values, len(table) - 1)]
    known = values.cast(pl.String).cast(categories, strict=False)
    codes = _positions(known, unknown).astype(dtype)
    if values.has_nulls():
        codes[values.is_null().to_numpy()] = unknown + 1
    return codes


def _positions(values: pl.Series, of_empty: int) -> Integers:
    positions = values.to_physical()
    if positions.has_nulls():
        positions = positions.cast(pl.UInt32).fill_null(of_empty)
    return positions.to_numpy()
