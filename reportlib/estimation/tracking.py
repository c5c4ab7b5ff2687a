"""What matured outcomes say about a later period's error, and how uncertain that leaves it.

The error of a label-free estimate is modelled as a Gaussian process over periods. It has the luck
of the outcomes, the reference's own noise, and concept drift: a change in the slope and the level
of the true log-odds. How large and how lasting that drift is, nobody knows beforehand, so there is
a set of hypotheses, and the errors seen so far decide how much each is believed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import hypot

import numpy as np

from reportlib.estimation.forecast import Forecast
from reportlib.metrics.inputs import Floats

MEMORY = 24  # the latest matured periods that are learnt from

# The standard deviation of the slope's drift has three parts:
_QUIET = 0.03  # in an unchanged population
_SHIFTED = 0.14  # in one that the domain classifier tells apart completely
_UNCOVERED = 0.3  # in one that the reference does not cover at all
_UNMEASURED = 0.7  # the separation that is assumed if no classifier was fitted
_LEVEL_PER_SLOPE = 2.5  # how much more the level drifts than the slope
_FADING = 0.05  # the share of the slope that is expected to go at full separation
_PERSISTENCE = 0.85  # of drift from one period to the next
_FLEETING = 0.1  # the share of its variance that lasts one period only

_SCALES = {0.3: 0.1, 0.6: 0.3, 1.0: 0.4, 2.0: 0.17, 5.0: 0.03}  # of that drift, with their priors
# Drift that stays: the size of a random walk's steps and of a steady trend, with their priors.
_LASTING = {(0.0, 0.0): 0.97} | dict.fromkeys(
    [(0.03, 0.0), (0.08, 0.0), (0.2, 0.0), (0.005, 0.01), (0.02, 0.04)], 0.006
)
_HYPOTHESES = np.array([(scale, *lasting) for scale, lasting in product(_SCALES, _LASTING)])
_LOG_PRIORS = np.log([a * b for a, b in product(_SCALES.values(), _LASTING.values())])


@dataclass(frozen=True, slots=True)
class Band:
    """An estimate, and the range that should hold the realised value."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """A period, by its place after the reference, with its realised metrics if they are known."""

    place: int
    forecast: Forecast
    realised: Floats | None = None


def track(known: Sequence[Step], now: Step, metric: int, level: float) -> Band:
    """`auto`'s estimate of one metric. The outcomes of `known` are read, and never `now`'s."""
    seen = [
        (step, error)
        for step in known[-MEMORY:]
        if step.realised is not None
        and np.isfinite(error := step.realised[metric] - _expected(step.forecast, metric))
    ]
    errors = np.array([error for _, error in seen])
    factors = np.linalg.cholesky(_covariances([*(step for step, _ in seen), now], metric))
    past = factors[:, :-1, :-1]
    surprises = np.linalg.solve(past, errors[:, None])[..., 0]
    fits = _LOG_PRIORS - (surprises**2 / 2 + np.log(past.diagonal(0, 1, 2))).sum(axis=1)
    beliefs = np.exp(fits - fits.max())
    beliefs /= beliefs.sum()

    means = _expected(now.forecast, metric) + (factors[:, -1, :-1] * surprises).sum(axis=1)
    lower, upper = _quantiles(beliefs, means, factors[:, -1, -1].astype(float), level)
    return Band(float((beliefs * means).sum()), lower, upper)


def _expected(forecast: Forecast, metric: int) -> float:
    """Models tend to rank a little worse than expected in a population that has moved far."""
    lost = _FADING * (forecast.separation or 0.0) ** 2
    return float(forecast.best[metric] - lost * forecast.per_slope[metric])


def _drift_size(forecast: Forecast) -> float:
    separation = _UNMEASURED if forecast.separation is None else forecast.separation
    return hypot(_QUIET, _SHIFTED * separation, _UNCOVERED * forecast.uncovered**2)


def _covariances(steps: Sequence[Step], metric: int) -> Floats:
    """The covariance of the steps' errors under each hypothesis."""
    forecasts = [step.forecast for step in steps]
    slope, level, shared, noise = np.array(
        [
            [part[metric] for part in (f.per_slope, f.per_level, f.shared, f.luck + f.own)]
            for f in forecasts
        ]
    ).T
    reach = np.outer(slope, slope) + _LEVEL_PER_SLOPE**2 * np.outer(level, level)
    sizes = np.array([_drift_size(f) for f in forecasts])
    times = np.array([step.place + 1 for step in steps])
    apart = np.abs(times[:, None] - times)
    passing = np.outer(sizes, sizes) * np.where(apart, (1 - _FLEETING) * _PERSISTENCE**apart, 1)
    kinds = np.array([passing, np.minimum.outer(times, times), np.outer(times, times)])
    drift = reach * np.einsum("hk,kij->hij", _HYPOTHESES**2, kinds)
    return drift + np.sqrt(np.outer(shared, shared)) + np.diag(noise + 1e-14)


def _quantiles(beliefs: Floats, means: Floats, spreads: Floats, level: float) -> list[float]:
    """The central interval of a mixture of normal laws."""
    from scipy.special import ndtr

    points = np.sort((means[:, None] + spreads[:, None] * np.linspace(-5, 5, 21)).ravel())
    reached = (beliefs * ndtr((points[:, None] - means) / spreads)).sum(axis=1)
    return np.interp([(1 - level) / 2, (1 + level) / 2], reached, points).tolist()
