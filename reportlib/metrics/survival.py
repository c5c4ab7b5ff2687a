"""Cumulative event rates of rows that were not all followed to the end, month by month.

Within a month, events come first: a row that leaves or is last seen in it was at risk in it.
"""

from dataclasses import dataclass

import numpy as np

from reportlib.metrics.follow_up import EVENT, EXIT, OPEN, FollowUp
from reportlib.metrics.inputs import Floats, Integers


@dataclass(frozen=True, slots=True, eq=False)
class Incidence:
    """The cumulative event `rate` at each month from 0, and its variance if weights count rows."""

    rate: Floats
    variance: Floats


def without_exits(rows: FollowUp) -> FollowUp:
    """The rows as Kaplan-Meier takes them: one that left is only no longer seen."""
    return FollowUp(rows.months, np.where(rows.ending == EXIT, OPEN, rows.ending), rows.age)


def aalen_johansen(rows: FollowUp, weights: Floats, horizon: int) -> Incidence:
    """The chance of the event by each month, where a row that has left can no longer have it.

    Each month adds its hazard times the share that is still open. The variance is the delta
    method's. With no exits, these are one less Kaplan-Meier's estimate, and Greenwood's variance.

    Examples
    --------
    >>> rows = FollowUp(np.array([1, 1, 2, 2]), np.array([EXIT, OPEN, EVENT, OPEN]), np.full(4, 2))
    >>> aalen_johansen(rows, np.ones(4), horizon=2).rate.tolist()
    [0.0, 0.0, 0.375]
    """
    at_risk, (events, exits, _) = _life_table(rows.until(horizon), weights, horizon)
    hazard, leaving = _ratio(events, at_risk), _ratio(events + exits, at_risk)
    still_open = _before(1 - leaving)
    rate = np.cumsum(still_open * hazard)

    # The sum over months j of a·(F − Fⱼ)² − 2b·(F − Fⱼ) + c, expanded in powers of F.
    a = _ratio(leaving, at_risk - events - exits)
    b = _ratio(still_open * hazard, at_risk)
    c = b * still_open * (1 - hazard)
    variance = (
        rate**2 * np.cumsum(a)
        - 2 * rate * np.cumsum(a * rate + b)
        + np.cumsum(a * rate**2 + 2 * b * rate + c)
    )
    return Incidence(np.minimum(rate, 1), np.maximum(variance, 0))


def censoring_weights(rows: FollowUp, weights: Floats, horizon: int) -> Floats:
    """One over each row's chance of being seen for as long as it was, and 0 if its end is unknown.

    With these factors, the rows whose outcome at `horizon` is known stand for all rows.
    """
    rows = rows.until(horizon)
    at_risk, (events, exits, censored) = _life_table(rows, weights, horizon)
    still_seen = _before(1 - _ratio(censored, at_risk - events - exits))
    is_known = (rows.ending != OPEN) | (rows.months == horizon)
    return _ratio(is_known.astype(np.float64), still_seen[rows.months])


def expected_kaplan_meier(rows: FollowUp, weights: Floats, pds: dict[int, Floats]) -> float:
    """What Kaplan-Meier would give at the last of the horizons, if their cumulative `pds` held.

    Each month takes the mean predicted hazard of the rows at risk in it (Ederer's second method).
    The mean PD would not do, because those who leave early are not a random draw. A row's hazard
    is taken to be level between two horizons.
    """
    horizon, start = max(pds), 0
    months, survival = np.minimum(rows.months, horizon), np.ones(weights.size)
    predicted = np.zeros(horizon + 1)
    for end, pd in sorted(pds.items()):
        hazards = 1 - np.minimum(_ratio(1 - pd, survival), 1) ** (1 / (end - start))
        predicted[start + 1 : end + 1] = _at_risk(months, weights * hazards, horizon)[
            start + 1 : end + 1
        ]
        start, survival = end, 1 - pd
    return float(1 - np.prod(1 - _ratio(predicted, _at_risk(months, weights, horizon))))


def _life_table(rows: FollowUp, weights: Floats, horizon: int) -> tuple[Floats, list[Floats]]:
    """By month: the weight at risk, and that of the events, the exits and the rows last seen."""
    ends = [
        np.bincount(rows.months, weights * (rows.ending == ending), horizon + 1).astype(np.float64)
        for ending in (EVENT, EXIT, OPEN)
    ]
    return _at_risk(rows.months, weights, horizon), ends


def _at_risk(months: Integers, weights: Floats, horizon: int) -> Floats:
    return np.asarray(np.bincount(months, weights, horizon + 1)[::-1].cumsum()[::-1], np.float64)


def _before(factors: Floats) -> Floats:
    """The product of the factors of all earlier months."""
    return np.cumprod(np.append(1.0, np.maximum(factors[:-1], 0)))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotients, and 0 where `bottom` is zero but for rounding."""
    is_left = bottom > 1e-12 * bottom.max(initial=0)
    return np.divide(top, bottom, out=np.zeros(top.shape), where=is_left)
