"""The metrics of a yes/no outcome: the Gini and the AUC, with KS and lift beside them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean

from reportlib.cache import cached
from reportlib.data.sample import Sample, customer_codes
from reportlib.drift.draws import random_halves
from reportlib.errors import UndefinedError
from reportlib.metrics.comparison import correlations, delong_test
from reportlib.metrics.delong import AucEstimate, delong
from reportlib.metrics.estimate import Estimate
from reportlib.metrics.inputs import Floats
from reportlib.metrics.ranking import auc, ks, lift
from reportlib.results import Note
from reportlib.sections.ranking.gauc import GAUC
from reportlib.sections.ranking.metric import Metric, jackknifed

LIFT_PERCENT = 10
HALVINGS = 10

_METHODS = (
    Note(
        "Gini and AUC",
        "The AUC is the chance that an event is scored as riskier than a non-event, a tie counting "
        "half. Gini = 2·AUC − 1: 0 is no better than chance and 1 is perfect. The score's "
        "direction is taken from the settings, never from the outcomes.",
    ),
    Note(
        "Interval of the Gini",
        "From DeLong's variance, on the logit scale with "
        "Student's law, so that it holds with few events. Sampling weights add no information, and "
        "the rows of one customer count together.",
    ),
    Note(
        "Test against the reference",
        "z = (AUC − reference AUC) / √(s₁² + s₂² − 2c), where s² are DeLong's variances and c the "
        "covariance from customers who are in both samples. The p-value is Φ(z): a small one means "
        "that the Gini has fallen. The limits apply to the fall as a share of the reference's.",
    ),
    Note(
        "KS (Kolmogorov-Smirnov)",
        "The largest gap between the share of events and the share of non-events that lie beyond "
        "any one score. Higher is better, but it has no sign and so cannot show a reversed score.",
    ),
    Note(
        "Lift",
        f"The event rate in the riskiest {LIFT_PERCENT}% of rows over the event rate of all rows. "
        "Rows that tie at the cut-off are included. Higher is better, and 1 is chance.",
    ),
)


@cached
def _delong(tested: Sample, column: str) -> AucEstimate | float:
    """The AUC with its variance and no customer's part of that, or alone if it has none."""
    try:
        estimate = delong(tested.y, tested.risk_of(column), tested.design)
    except UndefinedError:
        return auc(tested.y, tested.risk_of(column), tested.weight)
    aggregate = replace(estimate.uncertainty, customers=None, influence=None)
    return replace(estimate, uncertainty=aggregate)


def _auc(tested: Sample, column: str) -> Estimate:
    if isinstance(found := _delong(tested, column), float):
        return Estimate(found)
    return Estimate(found.auc, found.uncertainty.standard_error, found.interval)


def _gini(tested: Sample, column: str) -> Estimate:
    if isinstance(found := _delong(tested, column), float):
        return Estimate(2 * found - 1)
    return Estimate(found.gini, 2 * found.uncertainty.standard_error, found.gini_interval)


@cached
def _ks(tested: Sample, column: str) -> Estimate:
    return Estimate(ks(tested.y, tested.risk_of(column), tested.weight))


@cached
def _lift(tested: Sample, column: str) -> Estimate:
    return Estimate(lift(tested.y, -tested.risk_of(column), LIFT_PERCENT, tested.weight))


@cached
def _jackknifed_ks(tested: Sample, column: str) -> Estimate:
    """KS with an interval lowered by its bias, a term in n^(−2/3) that half samples estimate."""
    found, risk = jackknifed(ks)(tested, column), tested.risk_of(column)
    if not (plain := found.interval):
        return found
    halves = (h for seed in range(HALVINGS) for h in random_halves(tested.design, tested.n, seed))
    try:
        excess = fmean(ks(tested.y, risk, half.weights) for half in halves) - found.value
    except UndefinedError:
        return Estimate(found.value)
    bias = max(excess, 0) / (2 ** (2 / 3) - 1)
    return replace(found, interval=partial(_lowered, plain, bias))


def _lowered(
    interval: Callable[[float], tuple[float, float]], bias: float, level: float
) -> tuple[float, float]:
    lower, upper = interval(level)
    return lower - bias, upper


@cached
def _jackknifed_lift(tested: Sample, column: str) -> Estimate:
    return jackknifed(lambda y, risk, weight: lift(y, -risk, LIFT_PERCENT, weight))(tested, column)


@cached
def _correlations(samples: list[Sample], column: str) -> Floats:
    uncertainties: list = [None] * len(samples)
    for index, codes in enumerate(customer_codes(samples) or []):
        sample = samples[index]
        with suppress(UndefinedError):
            design = replace(sample.design, clusters=codes)
            uncertainties[index] = delong(sample.y, sample.risk_of(column), design).uncertainty
    return correlations(uncertainties)


@cached
def _paired_error(both: Sample, column: str) -> float:
    return delong_test(both.y, both.risk, both.risk_of(column), both.design).standard_error


AUC = Metric("auc", "AUC", _auc, chance=0.5, correlations=_correlations, paired_error=_paired_error)
KS = Metric("ks", "KS", _ks)
LIFT = Metric("lift", "Lift", _lift, format="ratio", chance=1)
GINI = Metric(
    "gini",
    "Gini",
    _gini,
    topic="Ranking",
    correlations=_correlations,
    area=AUC,
    companions=(KS, LIFT),
    methods=_METHODS,
)
# Those that a chapter can judge, by name. Beside the Gini, KS and lift need no standard error.
METRICS = {
    "gini": GINI,
    "auc": replace(AUC, methods=_METHODS[:3]),
    "ks": replace(KS, estimate=_jackknifed_ks, methods=_METHODS[3:4]),
    "lift": replace(LIFT, estimate=_jackknifed_lift, methods=_METHODS[4:]),
    "gauc": GAUC,
}
