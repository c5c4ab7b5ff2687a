"""How much a sample says about a default rate, given its weights and repeated customers.

Dividing weighted counts by a design effect gives effective counts, on which the textbook tests
hold. Defaulters and survivors get a design effect each, since a sample often keeps every default
and few of the rest: its information is then in the defaults, which Kish's single figure misses.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.codes import range_codes
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.inputs import (
    Column,
    Flags,
    Floats,
    Integers,
    WeightKind,
    as_binary,
    as_numbers,
    check_lengths,
)
from reportlib.metrics.ordering import weighted_sum

CERTAINTY_MARGIN = 1e-6  # a PD of exactly 0 or 1 has no variance or log-odds: it is moved in


@dataclass(frozen=True, eq=False)
class Cohort:
    """Checked outcomes and PDs. Their design has no clusters unless a customer repeats."""

    events: Flags
    pd: Floats
    design: Design

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight. Equal ones take no memory."""
        weights = self.design.weights
        return np.broadcast_to(1.0, self.events.size) if weights is None else weights


@dataclass(frozen=True, slots=True, eq=False)
class GroupCounts:
    """One entry for each group. Rates are NaN for a group that carries no weight.

    Attributes
    ----------
    rows, events
        Plain counts of rows.
    weight, rate, pd
        The sum of the weights, and the weighted default rate and mean PD.
    n, defaults
        The independent obligors and defaults that the group is worth. Tests take these.
    """

    rows: Integers
    events: Integers
    weight: Floats
    rate: Floats
    pd: Floats
    n: Floats
    defaults: Floats


def effective_counts(
    y: Column,
    pd: Column,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> tuple[float, float, float]:
    """The defaults, obligors and mean PD to give to a test, such as `jeffreys_test`.

    Weighted counts are divided by the design effect: the variance of the weighted sum of
    ``y − pd``, added up by customer, over its variance for independent rows. So the unit of
    sampling weights does not matter, and a default that is seen twice counts once.

    Examples
    --------
    >>> effective_counts([1, 1, 0, 0], [0.25] * 4, cluster=["a", "a", "b", "b"])
    (1.0, 2.0, 0.25)
    """
    counts = count_groups(as_cohort(y, pd, sample_weight, weight_kind, cluster))
    return float(counts.defaults[0]), float(counts.n[0]), float(counts.pd[0])


def as_cohort(
    y: Column,
    pd: Column,
    sample_weight: Column | Design | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> Cohort:
    """The outcomes, PDs and design, checked. `sample_weight` may be a `Design`."""
    events, forecasts = as_binary(y, "y"), as_numbers(pd, "pd")
    design = as_design(sample_weight, weight_kind, cluster)
    weights = design.weights
    check_lengths(y=events, pd=forecasts, sample_weight=weights, cluster=design.clusters)
    if not events.size or (weights is not None and not weights.any()):
        raise UndefinedError("There are no rows that carry weight.")
    if forecasts.min() < 0 or forecasts.max() > 1:
        raise InputError(
            f"pd must hold probabilities from 0 to 1, but runs from {forecasts.min():g} to "
            f"{forecasts.max():g}. If these are percentages, divide them by 100."
        )
    if design.clusters is not None and np.bincount(design.clusters).max() == 1:
        design = Design(weights, design.kind)
    return Cohort(events, forecasts, design)


def count_groups(cohort: Cohort, groups: Integers | None = None, size: int = 1) -> GroupCounts:
    """The counts of `size` groups, given each row's group from 0; by default all rows as one."""
    groups = (
        np.zeros(cohort.events.size, np.intp) if groups is None else np.asarray(groups, np.intp)
    )
    defaulted = groups[cohort.events]
    rows, events = np.bincount(groups, minlength=size), np.bincount(defaulted, minlength=size)
    if (weights := cohort.design.weights) is None:
        weight, bad, predicted = rows.astype(np.float64), events.astype(np.float64), cohort.pd
    else:
        weight, bad = _sums(groups, weights, size), _sums(defaulted, weights[cohort.events], size)
        predicted = weights * cohort.pd
    rate, pd = _ratio(bad, weight, np.nan), _ratio(_sums(groups, predicted, size), weight, np.nan)
    effect = np.ones(size)
    if not cohort.design.is_simple:
        p = _clipped(cohort.pd)
        variances = cohort.weights * p * (1 - p)
        widened = _sums(groups, variances * _row_effects(cohort, groups, size), size)
        effect = _ratio(widened, _sums(groups, variances, size), 1)
    return GroupCounts(rows, events, weight, rate, pd, weight / effect, bad / effect)


def design_variance(cohort: Cohort, variances: Floats) -> float:
    """The variance of a weighted sum whose rows, if independent, would have these `variances`.

    Weights may depend on the PD, which only bands of PD show, and a customer may move between
    bands, which only the whole shows. The larger result is taken.
    """
    terms = cohort.weights * variances
    if cohort.design.is_simple:
        return float(terms.sum())
    bands = range_codes(cohort.pd, np.quantile(cohort.pd, np.arange(1, 10) / 10), np.intp)
    groupings = (np.zeros_like(bands), 1), (bands, 10)
    return max(weighted_sum(terms, _row_effects(cohort, *grouping)) for grouping in groupings)


def _row_effects(cohort: Cohort, groups: Integers, size: int) -> Floats:
    """The design effect at each row's PD, from those of its group's defaults and survivors."""
    p = _clipped(cohort.pd)
    bad, of_defaults = _class_effect(cohort, cohort.events, 1 - p, groups, size)
    good, of_others = _class_effect(cohort, ~cohort.events, p, groups, size)
    of_others = np.where(good > 0, of_others, of_defaults)
    # A few defaults may be light by chance. They are taken to be no lighter, against their
    # group's survivors, than the defaults of all groups are.
    usual = np.sum(bad * _ratio(of_defaults, of_others, 0)) / bad.sum() if bad.any() else 1
    return (1 - p) * np.maximum(of_defaults, usual * of_others)[groups] + p * of_others[groups]


def _class_effect(
    cohort: Cohort, chosen: Flags, errors: Floats, groups: Integers, size: int
) -> tuple[Floats, Floats]:
    """By group, the chosen rows' weighted squared errors, and the factor by which they grow."""
    groups, errors = groups[chosen], errors[chosen]
    sums = cohort.weights[chosen] * errors
    plain = _sums(groups, sums * errors, size)
    design, groups = cohort.design.take(chosen).apart_by_group(groups, size)
    return plain, _ratio(_sums(groups, design.squared_sums(sums), size), plain, 0)


def _clipped(pd: Floats) -> Floats:
    return np.clip(pd, CERTAINTY_MARGIN, 1 - CERTAINTY_MARGIN)


def _sums(groups: Integers, terms: Floats, size: int) -> Floats:
    return np.bincount(groups, terms, size).astype(np.float64, copy=False)  # integers if empty


def _ratio(top: Floats, bottom: Floats, otherwise: float) -> Floats:
    return np.divide(top, bottom, out=np.full(top.shape, float(otherwise)), where=bottom > 0)
