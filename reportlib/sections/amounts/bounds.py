"""The upper bound on a shortfall that a green needs, and what casts doubt on it."""

from collections.abc import Callable
from math import inf

import numpy as np
import polars as pl

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import show_limit
from reportlib.metrics.amounts import moments, winsorised
from reportlib.sections.amounts.values import Values, values_of

_LEAST_LARGEST = {"lgd": 1.0, "ccf": 1.5}  # all can be lost, and a limit can be overdrawn


def pseudo_observation(portfolio: Portfolio, values: Values) -> float:
    """A large value that these rows may lack by chance, which would make them look low and precise.

    It starts from their largest, and gains what the reference holds beyond that for so many rows.
    The next one may lie further out still, so its excess over 1 is doubled.
    """
    reference, weights = portfolio.reference.tested, values.design.weights
    sizes = values.realised
    if values.by_exposure and weights is not None:  # an outlier on a small exposure is small
        sizes = sizes * np.minimum(weights / values.mean(weights), 1)
    largest = float(sizes.max(initial=_LEAST_LARGEST[portfolio.model.kind]))
    if (before := values_of(reference, values.by_exposure and roles.EXPOSURE in reference)).size:
        beyond = np.maximum(before.realised - largest, 0)
        largest += min(values.size * before.mean(beyond), float(beyond.max()))
    return 2 * largest - 1


def upper_bound(portfolio: Portfolio, values: Values) -> Callable[[float], float]:
    """A bound on the shortfall, both as it is and winsorised, that is exact at the red limit."""
    policy, estimated = portfolio.policy, values.mean(values.estimated)
    if estimated <= 0:
        return lambda level: inf
    red, y = policy.estimate_gap.red, values.realised
    unseen = pseudo_observation(portfolio, values) - (1 + red) * estimated
    treated = winsorised(y, policy.outlier_margin)
    excesses = [
        moments(each - (1 + red) * values.estimated, values.design).with_row(unseen)
        for each in (y, treated, np.maximum(y, treated))
    ]

    def upper(level: float) -> float:
        # Lifting the low outliers alone gives a mean above both, and often a smaller variance.
        raw, both_ends, lifted = (excess.upper(level) for excess in excesses)
        return red + min(max(raw, both_ends), lifted) / estimated

    return upper


def why_not_green(
    portfolio: Portfolio, sample: Sample, values: Values, upper: Callable[[float], float]
) -> str:
    """Why the `upper` bound of a mature sample's values cannot be relied on. Empty if it can."""
    return (
        _doubt_of_unknown(portfolio, sample.scored, upper, values.by_exposure)
        or _doubt_of_tail(portfolio, values, upper)
        or _doubt_of_codes(portfolio, sample.tested, upper, values.by_exposure)
    )


def _doubt_of_tail(portfolio: Portfolio, values: Values, upper: Callable[[float], float]) -> str:
    """Why the red limit stands though the mean may be far under it. Empty with no high outlier."""
    policy = portfolio.policy
    bound, red = 1 + policy.outlier_margin, policy.estimate_gap.red
    largest = max(values.realised.max(), portfolio.reference.tested.y.max(initial=0))
    if largest <= bound or upper(policy.p_value.amber) < red:
        return ""
    return (
        f"Outliers above {show_limit(bound)}, here or in the reference, leave the mean too unsure "
        f"to rule out the red limit of {show_limit(red)}."
    )


def _doubt_of_codes(
    portfolio: Portfolio, tested: Sample, upper: Callable[[float], float], by_exposure: bool
) -> str:
    """Why a low outlier that repeats stops a green: even winsorised, a code lowers the mean."""
    policy, y = portfolio.policy, tested.y
    values, counts = np.unique(y[(y <= -policy.outlier_margin) & (y < 0)], return_counts=True)
    if not (codes := values[counts > 1].tolist()):
        return ""
    others = values_of(tested.where(~pl.col(roles.TARGET).is_in(codes)), by_exposure)
    if others.size and not _undoes_green(portfolio, others, upper):
        return ""
    return (
        "Some low outliers are all the same. Without them, the red limit of "
        f"{show_limit(policy.estimate_gap.red)} could not be ruled out. If they are a code for no "
        "value, list it under missing."
    )


def _undoes_green(portfolio: Portfolio, other: Values, upper: Callable[[float], float]) -> bool:
    """Whether `other` values pass the red limit, or leave it open where `upper` rules it out."""
    red, level = portfolio.policy.estimate_gap.red, portfolio.policy.p_value.amber
    return other.shortfall >= red or upper(level) < red <= upper_bound(portfolio, other)(level)


def _doubt_of_unknown(
    portfolio: Portfolio, scored: Sample, upper: Callable[[float], float], by_exposure: bool
) -> str:
    """Why outcomes that are open or empty stop a green. Empty if they do not."""
    policy = portfolio.policy
    if scored.n == scored.tested.n:
        return ""
    if not _undoes_green(portfolio, values_of(scored, by_exposure, policy.open_outcome), upper):
        return ""
    return (
        f"If the outcomes that are open or empty ended at {show_limit(policy.open_outcome)}, the "
        f"red limit of {show_limit(policy.estimate_gap.red)} could not be ruled out."
    )
