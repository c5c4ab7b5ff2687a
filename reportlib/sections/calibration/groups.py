"""A sample counted as a whole, by grade, by score band or by segment, and a PD's light."""

from dataclasses import dataclass
from math import inf

import numpy as np

from reportlib.cache import cached
from reportlib.config import Limit, Policy
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.formats import Status, counted, show, show_limit
from reportlib.metrics.binning import fit_bins
from reportlib.metrics.calibration.effective import Cohort, as_cohort, count_groups
from reportlib.metrics.calibration.grades import binomial_test
from reportlib.metrics.inputs import Integers, WeightKind
from reportlib.policy import at_most_amber, doubt, judge

NO_GRADE = "(no grade)"
SMALL_GRADES = "(small grades)"
MOST_SEGMENT_VALUES = 20


@dataclass(frozen=True, slots=True)
class Group:
    """`rows` and `events` are plain counts. Tests take `n` and `defaults`, the effective ones.

    `size` is what the policy's `min_cell` is held against: rows, or their frequency weights.
    """

    name: str
    rows: int
    events: int
    size: float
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
    def too_low(self) -> bool:
        """Whether more events were observed than predicted."""
        return self.rate > self.pd


@dataclass(frozen=True, slots=True)
class Verdict:
    """A light, the two-sided p-value behind it, and its reason."""

    status: Status
    p_value: float
    reason: str


def has_weight(sample: Sample) -> bool:
    """Whether any row counts."""
    return bool(sample.n) and (sample.weight is None or bool(sample.weight.any()))


def relative_gap(larger: float, smaller: float) -> float:
    """How far `larger` is above `smaller`, as a share of that."""
    return larger / smaller - 1 if smaller else inf if larger else 0.0


def judge_group(group: Group, policy: Policy, *, tests: int, share: float) -> Verdict:
    """Judge a PD on both sides, by the exact binomial test: Jeffreys' is too eager on few events.

    Too few events are never green. If too few were predicted as well, they are at most amber.
    """
    test = binomial_test(*group.counts)
    p_value = min(1.0, 2 * min(test.p_value, test.p_too_high))
    gap, limit = _gap_and_limit(group, policy)
    status = judge(gap, limit, p_value, policy, tests=tests, share=share)
    enough = round(max(group.defaults, group.n * group.pd), 6) >= policy.min_events
    if status != "green":
        reason = f"The PD is too {'low' if group.too_low else 'high'}."
        return Verdict(status if enough else at_most_amber(status), p_value, reason)
    if round(group.defaults, 6) < policy.min_events:
        worth = f" (worth {group.defaults:.1f})" if abs(group.defaults - group.events) > 0.5 else ""
        reason = (
            f"The test rests on {counted(group.events, 'event')}{worth}, and the policy asks for "
            f"{policy.min_events}."
        )
        return Verdict("not_assessable", p_value, reason)
    return Verdict(status, p_value, doubt(status, gap, limit))


def green_gap(group: Group, policy: Policy) -> str:
    """A sentence that holds the gap of a green group against its limit."""
    gap, limit = _gap_and_limit(group, policy)
    higher, lower = ("observed", "predicted") if group.too_low else ("predicted", "observed")
    size = f"{show(gap, 'percent')} " if gap < inf else ""
    text, amber = f"The {higher} rate is {size}above the {lower}", show_limit(limit.amber)
    if gap < limit.amber:
        return f"{text}, within the limit of {amber}."
    return f"{text}. That is past the limit of {amber}, but chance cannot be ruled out."


def _gap_and_limit(group: Group, policy: Policy) -> tuple[float, Limit]:
    gap = relative_gap(max(group.rate, group.pd), min(group.rate, group.pd))
    return gap, policy.calibration_gap if group.too_low else policy.prudence_gap


def cohort_of(sample: Sample, weight_kind: WeightKind) -> Cohort:
    """A tested sample whose score is a probability."""
    return as_cohort(sample.y, sample.score, sample.weight, weight_kind, sample.design.clusters)


def groups_of(cohort: Cohort, codes: Integers | None, names: list[str]) -> list[Group]:
    """The groups that carry weight, in the order of `names`."""
    c = count_groups(cohort, codes, len(names))
    sizes = c.rows if cohort.copies is None else c.weight
    columns = (c.rows, c.events, sizes, c.weight, c.rate, c.pd, c.n, c.defaults)
    rows = zip(names, *(column.tolist() for column in columns), strict=True)
    return [group for row in rows if (group := Group(*row)).weight > 0]


@cached
def whole(sample: Sample, weight_kind: WeightKind) -> Group:
    """A tested sample as one group, named by its period."""
    return groups_of(cohort_of(sample, weight_kind), None, [sample.label])[0]


@cached
def by_grade(
    sample: Sample, weight_kind: WeightKind, grades: tuple[str, ...], min_cell: int
) -> tuple[list[Group], list[Group]]:
    """The grades, safest first, then the rows with none: all, and those that may be shown.

    Grades under `min_cell` are shown as one, if together they reach it.
    """
    cohort, names = cohort_of(sample, weight_kind), [*grades, NO_GRADE]
    codes = sample.rows[roles.GRADE].fill_null(len(grades)).to_numpy()
    parts = groups_of(cohort, codes, names)
    pooled = []
    if small := [names.index(part.name) for part in parts if part.size < min_cell]:
        pooled = groups_of(cohort, np.isin(codes, small).astype(np.intp), ["", SMALL_GRADES])[-1:]
    return parts, [group for group in parts + pooled if group.size >= min_cell]


@cached
def by_band(sample: Sample, weight_kind: WeightKind, min_cell: int) -> list[Group]:
    """Tenths of the sample by score, safest first. Equal scores stay together."""
    bins = fit_bins(
        sample.score, min_cell=_in_rows(min_cell, weight_kind), sample_weight=sample.weight
    )
    codes = bins.assign(sample.score)
    places = np.cumsum(np.bincount(codes, sample.weight, len(bins.labels)) > 0)
    return groups_of(cohort_of(sample, weight_kind), codes, [f"Band {k}" for k in places])


@cached
def by_segment(sample: Sample, weight_kind: WeightKind, column: str, min_cell: int) -> list[Group]:
    """The values of a segment that have `min_cell` rows, rare ones pooled."""
    groups = groups_of(
        cohort_of(sample, weight_kind), *segment_codes(sample, weight_kind, column, min_cell)
    )
    return [group for group in groups if group.size >= min_cell]


def segment_codes(
    sample: Sample, weight_kind: WeightKind, column: str, min_cell: int
) -> tuple[Integers, list[str]]:
    """Each row's value of a segment as a code, and the names of the codes."""
    values = sample.rows[roles.segment(column)]
    bins = fit_bins(
        values,
        min_cell=_in_rows(min_cell, weight_kind),
        max_categories=MOST_SEGMENT_VALUES,
        cluster=sample.design.clusters,
    )
    return bins.assign(values), list(bins.labels)


def _in_rows(min_cell: int, weight_kind: WeightKind) -> int:
    """Under frequency weights one row may be many customers, so groups are checked afterwards."""
    return 1 if weight_kind == "frequency" else min_cell
