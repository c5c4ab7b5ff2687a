"""Approval and override rates, which need no outcomes: of all rows, or of some groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.data.slices import Slice, codes_of
from reportlib.metrics.inputs import Flags
from reportlib.metrics.rates import Rate, group_rates
from reportlib.periods import months_between
from reportlib.results import Measure
from reportlib.sections.common import unassessed
from reportlib.sections.rates import first_flagged, is_risky, rate_measure, showable_over_time

APPROVAL, LOW_SIDE, HIGH_SIDE = "approval_rate", "low_side_override_rate", "high_side_override_rate"


@dataclass(frozen=True, slots=True)
class MeasuredRate:
    """One group's rate in one sample. The rate is false if its measure has no value."""

    rate: Rate
    measure: Measure


@lru_cache(maxsize=1)
def recent(portfolio: Portfolio) -> Sample:
    """The latest `window_months` of periods, mature or not, on which decisions are judged."""
    last = portfolio.current.period
    if portfolio.window and portfolio.current.mature:
        return portfolio.window
    assert last
    months = portfolio.model.window_months - 1e-6
    return pooled([s for s in portfolio.periods if months_between(s.period or last, last) < months])


def pools_of(portfolio: Portfolio) -> list[Sample]:
    """The `recent` periods, and then the window if that holds others."""
    return list(dict.fromkeys(filter(None, (recent(portfolio), portfolio.window))))


def decision_rates(
    portfolio: Portfolio, parts: Sequence[Slice] = ()
) -> dict[Sample, dict[str, list[MeasuredRate]]]:
    """For the reference, each period and each pool: by metric, the rate of each of the `parts`.

    Without parts there is one rate, of all rows. Without a `decision`, the cut-off decides.
    """
    model, pools, cutoff = portfolio.model, pools_of(portfolio), first_flagged(portfolio)
    of = cache(lambda sample: _rates(sample, cutoff, bool(model.decision), parts))

    def showable(*metrics: str) -> dict[Sample, Flags]:
        return showable_over_time(
            portfolio,
            pools,
            lambda sample: np.array([[rate.customers for rate in of(sample)[m]] for m in metrics]),
        )

    shown = {APPROVAL: showable(APPROVAL)}
    if model.decision and cutoff is not None:  # the two sides add up to the approval rate
        sides = {s: ok & shown[APPROVAL][s] for s, ok in showable(LOW_SIDE, HIGH_SIDE).items()}
        shown |= {LOW_SIDE: sides, HIGH_SIDE: sides}

    def counted(sample: Sample, metric: str, at: int, key: str) -> MeasuredRate:
        if model.decision and sample is portfolio.reference and not sample.has_declined:
            reason = "The reference has no declined rows."  # so it says nothing of decisions
            found = unassessed(metric, sample, reason, n=None, events=None, segment=key)
            return MeasuredRate(Rate(), found)
        rate, is_shown = of(sample)[metric][at], shown[metric][sample][at]
        found = rate_measure(portfolio, metric, rate, sample, is_shown, segment=key)
        return MeasuredRate(rate if is_shown else Rate(), found)

    keys = list(enumerate([part.key for part in parts] or [""]))
    return {
        sample: {metric: [counted(sample, metric, *key) for key in keys] for metric in shown}
        for sample in (portfolio.reference, *portfolio.periods, *pools[::-1])
    }


@cached
def _rates(
    sample: Sample, cutoff: float | None, has_decisions: bool, parts: Sequence[Slice]
) -> dict[str, list[Rate]]:
    """The last group of each metric holds the rows that are in none of the `parts`."""
    size, nobody = len(parts) + 1, np.zeros(sample.n, bool)
    groups, design = codes_of(parts, sample), sample.design
    risky = nobody if cutoff is None else is_risky(sample, cutoff)
    safe = ~risky & ~np.isnan(sample.score)
    approved, declined = safe, risky
    if has_decisions:
        approved, declined = (_decided(sample, decision) for decision in (True, False))
    decided = approved | declined
    return {
        APPROVAL: group_rates(approved, groups, size, design, decided),
        LOW_SIDE: group_rates(approved, groups, size, design, decided & risky),
        HIGH_SIDE: group_rates(declined, groups, size, design, decided & safe),
    }


def _decided(sample: Sample, decision: bool) -> Flags:
    if roles.DECISION not in sample:  # a separate reference may lack it
        return np.zeros(sample.n, bool)
    return sample[roles.DECISION].eq_missing(decision).to_numpy()
