"""What the comparisons of two event rates share."""

from dataclasses import replace
from typing import Any

import numpy as np

from reportlib.config import Policy
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.metrics.calibration.effective import Cohort, as_cohort
from reportlib.metrics.inputs import WeightKind
from reportlib.results import Measure
from reportlib.sections.calibration.groups import (
    Group,
)

Pair = tuple[Group, Group]


def compared(metric: str, test: Any, pair: Pair, policy: Policy, key: dict[str, Any]) -> Measure:
    """The textbook z-test of two groups, with no light unless it is not assessable."""
    blank = Measure(metric, n=sum(g.rows for g in pair), events=sum(g.events for g in pair), **key)
    try:
        result = test(*pair_counts(*pair))
    except UndefinedError as error:
        return replace(blank, status="not_assessable", reason=str(error))
    tested = replace(blank, value=result.z, p_value=result.p_value)
    reason = (
        f"Together they have fewer than the {policy.min_events} events and non-events asked for."
    )
    return (
        tested
        if has_events(pair, policy)
        else replace(tested, status="not_assessable", reason=reason)
    )


def has_events(pair: Pair, policy: Policy) -> bool:
    """Whether the two together have the events and non-events that the policy asks for."""
    defaults, n = map(sum, pair_counts(*pair))
    return round(min(defaults, n - defaults), 6) >= policy.min_events


def pair_counts(first: Group, second: Group) -> tuple[list[float], list[float]]:
    """The effective defaults and obligors, as a test takes them."""
    return [first.counts[0], second.counts[0]], [first.n, second.n]


def graded_cohort(sample: Sample, weight_kind: WeightKind) -> Cohort:
    """The score may be no probability, so each grade's observed rate stands in for the PD."""
    codes = sample.rows[roles.GRADE].to_numpy()
    weights = np.ones(sample.n) if sample.weight is None else sample.weight
    rates = np.bincount(codes, weights * sample.y) / np.maximum(np.bincount(codes, weights), 1e-300)
    return as_cohort(sample.y, rates[codes], sample.weight, weight_kind, sample.design.clusters)
