"""Features that are read one column at a time, so that a large book is never held whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from reportlib.metrics.inputs import Integers


class Frame(Protocol):
    """A Polars frame, or anything else that gives its columns by name."""

    @property
    def height(self) -> int: ...

    @property
    def columns(self) -> Sequence[str]: ...

    def __getitem__(self, name: str, /) -> pl.Series: ...


@dataclass(frozen=True, slots=True, eq=False)
class FrameView:
    """A `Frame` that holds no values: `read` gives a column each time that it is asked for."""

    read: Callable[[str], pl.Series]
    columns: Sequence[str]
    height: int

    def __getitem__(self, name: str, /) -> pl.Series:
        return self.read(name)


def take_rows(frame: Frame, names: Sequence[str], rows: Integers) -> pl.DataFrame:
    """Some rows of some columns. Each column is read once."""
    index = as_index(rows.astype(np.uint32))
    return pl.DataFrame({name: frame[name][index] for name in names})


def as_index(rows: Integers) -> Integers | slice:
    """The positions, or a slice if they follow one another: that takes rows without a copy."""
    if rows.size and int(rows[-1]) - int(rows[0]) == rows.size - 1 and (rows[1:] > rows[:-1]).all():
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows
