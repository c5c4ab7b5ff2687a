"""Expected against realised loss: what a gap in calibration costs."""

from dataclasses import dataclass
from math import sqrt
from numbers import Real

import numpy as np

from reportlib.errors import InputError
from reportlib.metrics.calibration.effective import as_cohort
from reportlib.metrics.design import Design
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import MAX_LGD, Column, Floats, WeightKind, as_weights, check_lengths
from reportlib.metrics.ordering import weighted_sum


@shows("expected", "realised", "gap", "standard_error")
@dataclass(frozen=True, slots=True)
class LossGap:
    """The `gap` is the realised loss less the expected one."""

    expected: float
    realised: float
    gap: float
    standard_error: float


def expected_loss_gap(
    y: Column,
    pd: Column,
    exposure: Column | float = 1.0,
    lgd: Column | float = 1.0,
    sample_weight: Column | Design | None = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Column | None = None,
) -> LossGap:
    """``Σ exposure · lgd · (y − pd)``. Without `exposure` and `lgd`, that is the excess of events.

    Both losses take the same LGD, so the gap is due to the PDs alone. The standard error is the
    larger of that which the PDs imply and that which the outcomes show.

    Examples
    --------
    >>> found = expected_loss_gap([1, 0], [0.25, 0.25], exposure=[1000, 200], lgd=0.5)
    >>> found.expected, found.realised, found.gap
    (150.0, 500.0, 350.0)
    """
    cohort = as_cohort(y, pd, sample_weight, weight_kind, cluster)
    sizes, shares = _amounts(exposure, "exposure", cohort.pd), _amounts(lgd, "lgd", cohort.pd)
    if shares.max() > MAX_LGD:
        raise InputError(f"lgd must be a share, but reaches {shares.max():g}. Divide it by 100.")
    at_risk = cohort.weights * sizes * shares
    expected, realised = weighted_sum(at_risk, cohort.pd), weighted_sum(at_risk, cohort.events)
    observed = cohort.design.sum_of_squares((cohort.events - cohort.pd) * at_risk)
    implied = cohort.design.sum_of_squares(np.sqrt((1 - cohort.pd) * cohort.pd) * at_risk)
    return LossGap(expected, realised, realised - expected, sqrt(max(observed, implied)))


def _amounts(values: Column | float, name: str, pd: Floats) -> Floats:
    amounts = as_weights(
        np.broadcast_to(float(values), pd.size) if isinstance(values, Real) else values, name
    )
    if amounts is None:
        raise InputError(f"{name} must be a number or a column, but is None. Leave it out.")
    check_lengths(pd=pd, **{name: amounts})
    return amounts
