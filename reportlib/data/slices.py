"""A sample cut by segment or grade. Small cells are pooled and suppressed here alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.metrics.binning import MISSING, RARE
from reportlib.metrics.inputs import Integers
from reportlib.periods import natural_key

NO_GRADE = "(no grade)"
SMALL_GRADES = "(small grades)"


@dataclass(frozen=True, slots=True)
class Slice:
    """The rows with one value of a column or, if it `is_pooled`, with none of the `values`.

    `role` is the column's name in a sample, and `title` what a table calls the slice. One that
    `is_suppressed` has too few customers for any figure to be shown.
    """

    column: str
    role: str
    name: str
    title: str
    values: tuple[str | int | None, ...]
    is_pooled: bool = False
    is_suppressed: bool = False

    @property
    def key(self) -> str:
        """Its `segment` in results.csv."""
        return f"{self.column}={self.name}"

    @property
    def is_grade(self) -> bool:
        """Whether it is one grade of the scale."""
        return not self.is_pooled and isinstance(self.values[0], int)

    def of(self, sample: Sample) -> Sample:
        """Its rows in `sample`: none, if that lacks the column."""
        if self.role not in sample:
            return sample.having(self.role)
        known = [value for value in self.values if value is not None]
        matches = pl.col(self.role).is_in(known).fill_null(None in self.values)
        return sample.where(~matches if self.is_pooled else matches)


def by_segment(sample: Sample, column: str, label: str, min_cell: int) -> list[Slice]:
    """A slice for each value of a segment with `min_cell` customers, and one for all others."""
    role = roles.segment(column)
    sizes = customers_by_value(sample, role)
    values = sorted(sizes.keys() - {None, MISSING, RARE}, key=lambda v: (natural_key(v), v))
    names = {**{value: value for value in values}, None: MISSING}
    return _cut(column, role, f"{label}: ", names, RARE, sizes, min_cell)


def by_grade(sample: Sample, grades: Sequence[str], min_cell: int) -> list[Slice]:
    """A slice for each grade with `min_cell` customers, safest first, and one for all others."""
    names: dict = {**dict(enumerate(grades)), None: NO_GRADE}
    sizes = customers_by_value(sample, roles.GRADE)
    return _cut("grade", roles.GRADE, "", names, SMALL_GRADES, sizes, min_cell)


def codes_of(slices: Sequence[Slice], sample: Sample) -> Integers:
    """Each row's position among the `slices` of one column."""
    if len(slices) == 1:
        return np.zeros(sample.n, np.intp)
    positions = {part.values[0]: at for at, part in enumerate(slices) if not part.is_pooled}
    pooled, values = len(slices) - 1, sample[slices[0].role]
    codes = values.replace_strict(positions, default=pooled, return_dtype=pl.Int32)
    return codes.to_numpy()


@cached
def customers(sample: Sample) -> float:
    """The number of distinct customers in a sample, which `min_cell` is held against."""
    return float(sample.design.customers(np.zeros(sample.n, np.intp), 1)[0])


@cached
def defaulters(tested: Sample) -> float:
    """The number of distinct customers who have an event in a tested sample."""
    return customers(tested.where(pl.col(roles.TARGET) == 1))


@cached
def customers_by_value(sample: Sample, role: str) -> dict:
    """`customers` for each value of a column that occurs, and under None for the empty ones."""
    if role not in sample or not sample.n:
        return {}
    values = sample[role].unique().sort()
    codes = sample[role].replace_strict(values, range(len(values)), return_dtype=pl.Int64)
    sizes = sample.design.customers(codes.to_numpy(), len(values))
    return dict(zip(values, sizes.tolist(), strict=True))


def _cut(
    column: str, role: str, prefix: str, names: dict, pooled: str, sizes: dict, min_cell: int
) -> list[Slice]:
    shown = [value for value in names if sizes.get(value, 0) >= min_cell]
    slices = [Slice(column, role, names[v], prefix + names[v], (v,)) for v in shown]
    if rest := [size for value, size in sizes.items() if value not in shown]:
        is_small = sum(rest) < min_cell
        slices.append(Slice(column, role, pooled, prefix + pooled, tuple(shown), True, is_small))
    return slices
