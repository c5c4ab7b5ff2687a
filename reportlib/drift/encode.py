"""Features as the learners see them: small integer codes, defined by the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportlib.errors import InputError
from reportlib.metrics.binning import as_floats, category_counts, is_ordered
from reportlib.metrics.codes import category_codes, range_codes
from reportlib.metrics.inputs import Flags, Floats, as_series, frame_column

Codes = NDArray[np.uint8]

N_CODES = 32
_EMPTY, _UNSEEN, _RARE, _FIRST_COMMON = range(4)


@dataclass(frozen=True, slots=True)
class _Numeric:
    """Empty, below the reference's range, its quantile bins in order, above its range."""

    edges: Floats

    def codes(self, column: pl.Series) -> Codes:
        values = as_floats(column)
        codes = range_codes(values, np.nextafter(self.edges, -np.inf)) + 1  # an edge starts a bin
        codes[np.isnan(values)] = _EMPTY
        return codes.astype(np.uint8, copy=False)


@dataclass(frozen=True, slots=True)
class _Categorical:
    """Empty, unseen in the reference, rare in it, then its commonest categories."""

    categories: pl.Enum

    def codes(self, column: pl.Series) -> Codes:
        known = np.arange(len(self.categories.categories)) + _FIRST_COMMON
        table = np.append(np.where(known < N_CODES, known, _RARE), [_UNSEEN, _EMPTY])
        return table.astype(np.uint8).take(category_codes(column, self.categories))


@dataclass(frozen=True, slots=True)
class Encoder:
    """Turns the features of any frame into codes below `N_CODES`. Made by `fit_encoder`."""

    columns: dict[str, _Numeric | _Categorical | None]  # None: empty in the reference

    @property
    def categorical(self) -> Flags:
        """For each feature, whether the order of its codes is without meaning."""
        return np.array([isinstance(kind, _Categorical) for kind in self.columns.values()], bool)

    def codes(self, frame: pl.DataFrame) -> Codes:
        """A matrix with one row for each feature and one column for each record."""
        codes = np.zeros((len(self.columns), frame.height), np.uint8)
        for row, (name, kind) in enumerate(self.columns.items()):
            column = as_series(frame[name], name)
            if column.null_count() == frame.height:
                continue
            if kind is None:
                codes[row] = column.is_not_null().to_numpy() * _UNSEEN
                continue
            if is_ordered(column.dtype) != isinstance(kind, _Numeric):
                raise InputError(
                    f"Feature {name!r} holds numbers in one sample and categories in the other. "
                    "Give it one type in both."
                )
            codes[row] = kind.codes(column)
        return codes


def fit_encoder(reference: pl.DataFrame, features: Sequence[str]) -> Encoder:
    """An encoder of the reference's quantiles for numeric features, and categories for others.

    Empty values (null or NaN), values outside the reference's range and categories that it never
    had each get a code of their own, so a learner can notice them.

    Examples
    --------
    >>> encoder = fit_encoder(pl.DataFrame({"age": [20, 30], "city": ["a", "a"]}), ["age", "city"])
    >>> encoder.codes(pl.DataFrame({"age": [None, 10, 30], "city": [None, "b", "a"]})).tolist()
    [[0, 1, 3], [0, 1, 3]]
    """
    return Encoder(
        {name: _fit_column(frame_column(reference, name, "reference")) for name in features}
    )


def _fit_column(column: pl.Series) -> _Numeric | _Categorical | None:
    if column.null_count() == column.len():
        return None
    if not is_ordered(column.dtype):
        counts = category_counts(column).sort("rows", "category", descending=True)
        return _Categorical(pl.Enum(counts["category"]))
    values = as_floats(column)
    values = np.sort(values[np.isfinite(values)])
    if not values.size:
        return _Numeric(values)
    edges = np.unique(values)
    if edges.size > N_CODES - 3:
        quantiles = values[np.arange(N_CODES - 3) * values.size // (N_CODES - 3)]
        starts, repeats = np.unique(quantiles, return_counts=True)
        # A value that fills several quantiles, such as zero, is kept apart from its neighbours.
        edges = np.union1d(starts, np.nextafter(starts[repeats > 1], np.inf))
    return _Numeric(np.union1d(edges, np.nextafter(values[-1], np.inf)))
