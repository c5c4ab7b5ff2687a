"""What matured outcomes say about a later period's error, and how uncertain that leaves it.

The error of a label-free estimate is modelled as a Gaussian process over periods. It has the noise
of the outcomes, the reference's own noise, and concept drift: a change in the slope and the level
of the true log-odds. How large and how lasting that drift is, nobody knows beforehand, so there is
a set of hypotheses, and the errors seen so far decide how much each is believed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

import numpy as np
from scipy.special import ndtr

from reportlib.estimation.expected import METRICS
from reportlib.estimation.forecast import Forecast
from reportlib.metrics.inputs import Floats

MEMORY = 24  # the latest matured periods that are learnt from

# The standard deviation of the slope's drift has three parts:
_QUIET = 0.03  # in an unchanged population
_SHIFTED = 0.14  # in one that the domain classifier tells apart completely
_UNCOVERED = 0.3  # in one that the reference does not cover at all
_UNWEIGHTED = 2.0  # times `_SHIFTED`, for an estimate that does not follow the features
_UNMEASURED = 0.5  # the separation that is assumed without features
# How much more the level drifts than the slope. The AUC has been seen to follow it less.
_LEVEL_PER_SLOPE = [2.5 if metric == "auc" else 4.0 for metric in METRICS]
_FADING = 0.05  # the share of the slope that is expected to go at full separation
_PERSISTENCE = 0.85  # of drift from one period to the next
_FLEETING = 0.1  # the share of its variance that lasts one period only

# The hypotheses, with their prior weights. First, that passing drift is so many times that size.
_SCALES = {0.3: 0.1, 0.6: 0.3, 1.0: 0.4, 2.0: 0.17, 5.0: 0.03}
# Or that the slope also wanders for good, by steps of this size.
_WALKS = {0.03: 0.015, 0.12: 0.015}
# Or that it broke in any one of the matured periods: by a jump, and then so much each period.
_BREAKS = {(0.35, 0.0): 0.003, (0.05, 0.02): 0.003, (0.1, 0.06): 0.003}
_BENDING = 10  # periods after a break, in which its pace may change by as much again


@dataclass(frozen=True, slots=True)
class Band:
    """An estimate, and the range that should hold the realised value."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """A period, by its position after the reference, with its realised metrics if known."""

    position: int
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
    covariances, priors = _hypotheses([*(step for step, _ in seen), now], metric)
    factors = np.linalg.cholesky(covariances)
    past = factors[:, :-1, :-1]
    innovations = np.linalg.solve(past, errors[:, None])[..., 0]
    fits = np.log(priors) - (innovations**2 / 2 + np.log(past.diagonal(0, 1, 2))).sum(axis=1)
    posterior = np.exp(fits - fits.max())
    posterior /= posterior.sum()

    means = _expected(now.forecast, metric) + (factors[:, -1, :-1] * innovations).sum(axis=1)
    lower, upper = _quantiles(posterior, means, factors[:, -1, -1].astype(float), level)
    return Band(float((posterior * means).sum()), lower, upper)


def _expected(forecast: Forecast, metric: int) -> float:
    """Models tend to rank a little worse than expected in a population that has moved far."""
    lost = _FADING * (forecast.separation or 0.0) ** 2
    return float(forecast.best[metric] - lost * forecast.per_slope[metric])


def _drift_size(forecast: Forecast) -> float:
    separation = _UNMEASURED if forecast.separation is None else forecast.separation
    shifted = _SHIFTED * separation * (1 if forecast.is_reweighted else _UNWEIGHTED)
    return hypot(_QUIET, shifted, _UNCOVERED * forecast.uncovered**2)


def _hypotheses(steps: Sequence[Step], metric: int) -> tuple[Floats, Floats]:
    """The covariance of the steps' errors under each hypothesis, and the hypotheses' priors."""
    forecasts = [step.forecast for step in steps]
    parts = [
        (f.per_slope, f.per_level, f.shared_variance, f.sampling_variance + f.reweighting_variance)
        for f in forecasts
    ]
    slope, level, shared, noise = np.array(parts)[..., metric].T
    sizes = np.array([_drift_size(f) for f in forecasts])
    times = np.array([step.position + 1 for step in steps])
    apart = np.abs(times[:, None] - times)
    passing = np.outer(sizes, sizes) * np.where(apart, (1 - _FLEETING) * _PERSISTENCE**apart, 1)

    since = np.maximum(
        times - times[:-1, None] + 1, 0
    )  # a row for each period that may have broken
    growing = since[:, :, None] * since[:, None, :]
    growing = growing + (growing / _BENDING) ** 2
    drifts = np.concatenate(
        [
            [scale**2 * passing for scale in _SCALES],
            [passing + step**2 * np.minimum.outer(times, times) for step in _WALKS],
            *(passing + jump**2 * (growing > 0) + pace**2 * growing for jump, pace in _BREAKS),
        ]
    )
    priors = [*_SCALES.values(), *_WALKS.values(), *np.repeat([*_BREAKS.values()], len(since))]
    reach = np.outer(slope, slope) + _LEVEL_PER_SLOPE[metric] ** 2 * np.outer(level, level)
    certain = np.sqrt(np.outer(shared, shared)) + np.diag(noise + 1e-14)
    return reach * drifts + certain, np.array(priors)


def _quantiles(posterior: Floats, means: Floats, deviations: Floats, level: float) -> list[float]:
    """The central interval of a mixture of normal laws."""
    points = np.sort((means[:, None] + deviations[:, None] * np.linspace(-5, 5, 21)).ravel())
    points = np.quantile(points, np.linspace(0, 1, 200))  # dense where the laws are
    reached = (posterior * ndtr((points[:, None] - means) / deviations)).sum(axis=1)
    return np.interp([(1 - level) / 2, (1 + level) / 2], reached, points).tolist()
