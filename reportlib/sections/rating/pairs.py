"""The pairs of groups whose event rates the rating chapter compares."""

from math import prod

import numpy as np

from reportlib.cache import cached
from reportlib.checks import too_few_events
from reportlib.config import Policy
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, codes_of, showable_in_table
from reportlib.metrics.calibration.effective import Cohort, as_cohort
from reportlib.metrics.inputs import Floats, Integers
from reportlib.sections.calibration.groups import Group, groups_of

Pair = tuple[Group, Group]


def pair_lacks_events(pair: Pair, policy: Policy) -> str:
    """Why two groups together are too small to be compared. Empty if they are not."""
    defaults, n = map(sum, counts_of(*pair))
    events, rows = sum(group.events for group in pair), sum(group.rows for group in pair)
    return too_few_events((events, rows - events), (defaults, n - defaults), policy, "the two")


def counts_of(first: Group, second: Group) -> tuple[list[float], list[float]]:
    """The effective defaults and obligors, as a test takes them."""
    return [first.counts[0], second.counts[0]], [first.n, second.n]


def _graded_cohort(sample: Sample, codes: Integers) -> Cohort:
    """A cohort with each grade's observed rate for its PD, as the score may be no probability."""
    weights = sample.design.row_weights(sample.n)
    rates = np.bincount(codes, weights * sample.y) / np.maximum(np.bincount(codes, weights), 1e-300)
    return as_cohort(sample.y, rates[codes], sample.design)


@cached
def grades_and_halves(sample: Sample, slices: list[Slice]) -> tuple[list[Group], list[Group]]:
    """The filled grades, and the two sides of the cut between grades that is nearest the median."""
    if len(names := [part.name for part in slices if part.is_grade]) < 2:
        return [], []
    sample = sample.having(roles.GRADE) if len(names) < len(slices) else sample
    codes = codes_of(slices, sample)
    cohort, reached = _graded_cohort(sample, codes), np.cumsum(np.bincount(codes, sample.weight))
    riskier = codes > np.argmin(abs(reached / reached[-1] - 0.5))
    halves = groups_of(cohort, riskier.astype(np.intp), ["safer", "riskier"])
    return groups_of(cohort, codes, names), halves


@cached
def grade_splits(
    samples: list[Sample], grades: list[Slice], slices: list[Slice], policy: Policy
) -> list[tuple[str, Slice, Pair]]:
    """For each grade and slice of the first sample, the rest of the grade and the slice's part.

    The other `samples` are those that would follow from it by subtraction.
    """
    if not grades or len(slices) < 2:
        return []
    in_grade, in_slice = (codes_of(cut, samples[0]) for cut in (grades, slices))
    cohort, names = _graded_cohort(samples[0], in_grade), list(map(str, range(2 * len(grades))))
    pairs = {}
    for at in range(len(slices)):
        found = {int(g.name): g for g in groups_of(cohort, 2 * in_grade + (in_slice == at), names)}
        for k, grade in enumerate(grades):
            if grade.is_grade and 2 * k in found and 2 * k + 1 in found:
                pairs[k, at] = found[2 * k], found[2 * k + 1]
    sizes = np.array([_table_of_sizes(sample, grades, slices) for sample in samples])
    testable = np.zeros(sizes.shape[1:], bool)
    for cell, pair in pairs.items():
        testable[cell] = not pair_lacks_events(pair, policy)
    shown = showable_in_table(sizes, policy.min_cell, testable)
    return [
        (grades[k].name, slices[at], pair)
        for (k, at), pair in pairs.items()
        if shown[k, at] or not testable[k, at]
        if not (at and len(slices) == 2)  # two slices are one comparison
    ]


def _table_of_sizes(sample: Sample, grades: list[Slice], slices: list[Slice]) -> Floats:
    """The customers by grade and slice, with a last line and column for those in none."""
    shape = len(grades) + 1, len(slices) + 1
    cells = codes_of(grades, sample) * shape[1] + codes_of(slices, sample)
    return sample.design.customers(cells, prod(shape)).reshape(shape)
