"""A sample counted as a whole, or in groups: by slice or by score band."""

from dataclasses import dataclass

import numpy as np

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.data.slices import NO_GRADE, Slice, codes_of
from reportlib.metrics.binning import fit_bins
from reportlib.metrics.calibration.effective import Cohort, as_cohort, count_groups
from reportlib.metrics.inputs import Integers


@dataclass(frozen=True, slots=True)
class Group:
    """`rows` and `events` are plain counts. Tests take `n` and `defaults`, the effective ones."""

    name: str
    rows: int
    events: int
    customers: float
    weight: float
    rate: float
    pd: float
    n: float
    defaults: float

    @property
    def counts(self) -> tuple[float, float, float]:
        """The arguments of a test."""
        return min(self.defaults, self.n), self.n, min(self.pd, 1.0)

    @property
    def is_adjusted(self) -> bool:
        """Whether weights or repeated customers part the effective counts from the rows."""
        return (self.n, self.defaults) != (self.rows, self.events)


def cohort_of(sample: Sample) -> Cohort:
    """A tested sample whose score is a probability."""
    return as_cohort(sample.y, sample.score, sample.design)


def groups_of(cohort: Cohort, codes: Integers | None, names: list[str]) -> list[Group]:
    """The groups that carry weight, in the order of `names`."""
    c = count_groups(cohort, codes, len(names))
    codes = np.zeros(cohort.events.size, np.intp) if codes is None else codes
    customers = cohort.design.customers(codes, len(names))
    columns = (c.rows, c.events, customers, c.weight, c.rate, c.pd, c.n, c.defaults)
    rows = zip(names, *(column.tolist() for column in columns), strict=True)
    return [group for row in rows if (group := Group(*row)).weight > 0]


@cached
def whole(sample: Sample) -> Group:
    """A tested sample as one group, named by its period."""
    return groups_of(cohort_of(sample), None, [sample.label])[0]


@cached
def by_slice(sample: Sample, slices: list[Slice]) -> list[Group]:
    """The slices of one column that may be shown."""
    groups = groups_of(cohort_of(sample), codes_of(slices, sample), [s.name for s in slices])
    hidden = {part.name for part in slices if part.is_suppressed}
    return [group for group in groups if group.name not in hidden]


@cached
def by_grade(sample: Sample, grades: tuple[str, ...]) -> list[Group]:
    """Every grade, however small, safest first, and then the rows with none."""
    codes = sample[roles.GRADE].fill_null(len(grades)).to_numpy()
    return groups_of(cohort_of(sample), codes, [*grades, NO_GRADE])


@cached
def by_band(sample: Sample, min_cell: int) -> list[Group]:
    """Tenths of the sample by score, safest first. Equal scores stay together."""
    rows = min_cell if sample.design.frequencies is None else 1
    bins = fit_bins(sample.score, min_cell=rows, sample_weight=sample.weight)
    codes = bins.assign(sample.score)
    numbers = np.cumsum(np.bincount(codes, sample.weight, len(bins.labels)) > 0)
    return groups_of(cohort_of(sample), codes, [f"Band {k}" for k in numbers])
