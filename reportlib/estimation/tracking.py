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
from reportlib.metrics.inputs import Floats, Integers

MEMORY = 24  # the latest matured periods that are learnt from

# The standard deviation of the slope's drift has these parts:
_SD_UNCHANGED = 0.03  # in an unchanged population
_SD_SHIFTED = 0.18  # in one that the domain classifier tells apart completely
_SD_UNCOVERED = 0.3  # in one that the reference does not cover at all
_UNWEIGHTED_FACTOR = 2.0  # times `_SD_SHIFTED`, for an estimate that does not follow the features
_DEFAULT_SEPARATION = 0.5  # the separation that is assumed without features
# How much more the level drifts than the slope. The AUC has been seen to follow it less.
_LEVEL_PER_SLOPE = [2.5 if metric == "auc" else 4.0 for metric in METRICS]

# The hypotheses. Drift is so many times that size, with a log-normal prior,
_SCALES = 2.0 ** np.arange(-2, 3)
_PERSISTENCES = (0.0, 0.9)  # and so much of it is left a period later,
_TRANSIENT_SHARE = 0.2  # but for this share of its variance, which lasts one period only.
# Or the slope also moves for good:
_SD_JUMP = 0.35  # by a jump of this size, in any one of the matured periods,
_SD_WALK = 0.1  # as a random walk with these steps,
_SD_TREND = 0.02  # or at a pace that is a random walk with these.
_LASTING_PRIOR = 0.01  # of each of those three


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
        and np.isfinite(error := step.realised[metric] - step.forecast.best[metric])
    ]
    errors = np.array([error for _, error in seen])
    covariances, priors = _hypotheses([*(step for step, _ in seen), now], metric)
    factors = np.linalg.cholesky(covariances)
    past = factors[:, :-1, :-1]
    innovations = np.linalg.solve(past, errors[:, None])[..., 0]
    fits = np.log(priors) - (innovations**2 / 2 + np.log(past.diagonal(0, 1, 2))).sum(axis=1)
    posterior = np.exp(fits - fits.max())
    posterior /= posterior.sum()

    means = now.forecast.best[metric] + (factors[:, -1, :-1] * innovations).sum(axis=1)
    lower, upper = _quantiles(posterior, means, factors[:, -1, -1].astype(float), level)
    return Band(float((posterior * means).sum()), lower, upper)


def _drift_size(forecast: Forecast) -> float:
    separation = _DEFAULT_SEPARATION if forecast.separation is None else forecast.separation
    shifted = _SD_SHIFTED * separation * (1 if forecast.is_reweighted else _UNWEIGHTED_FACTOR)
    return hypot(_SD_UNCHANGED, shifted, _SD_UNCOVERED * forecast.uncovered**2)


def _hypotheses(steps: Sequence[Step], metric: int) -> tuple[Floats, Floats]:
    """The covariance of the steps' errors under each hypothesis, and the hypotheses' priors."""
    forecasts = [step.forecast for step in steps]
    parts = [
        (f.per_slope, f.per_level, f.shared_variance, f.sampling_variance + f.reweighting_variance)
        for f in forecasts
    ]
    slope, level, shared, noise = np.array(parts)[..., metric].T
    sizes = np.array([_drift_size(f) for f in forecasts])
    drifts, priors = _drifts(np.array([step.position + 1 for step in steps]), sizes)
    sensitivity = np.outer(slope, slope) + _LEVEL_PER_SLOPE[metric] ** 2 * np.outer(level, level)
    sampling = np.sqrt(np.outer(shared, shared)) + np.diag(noise + 1e-14)
    return sensitivity * drifts + sampling, priors


def _drifts(times: Integers, sizes: Floats) -> tuple[Floats, Floats]:
    """The covariance of the slope's drift under each hypothesis, and the hypotheses' priors."""
    apart = np.abs(times[:, None] - times)
    correlations = [
        np.where(apart, (1 - _TRANSIENT_SHARE) * kept**apart, 1) for kept in _PERSISTENCES
    ]
    stationary = np.outer(sizes, sizes) * np.array(correlations)
    scale_priors = np.exp(-(np.log2(_SCALES) ** 2)).repeat(len(stationary))

    earlier = np.minimum.outer(times, times)
    walk = _SD_WALK**2 * earlier
    trend = _SD_TREND**2 * earlier**2 * (earlier / 3 + apart / 2)  # the sum of a random walk
    jumps = [_SD_JUMP**2 * (earlier >= start) for start in times[:-1]]
    lasting = stationary[-1] + np.array([walk, trend, *jumps])
    lasting_priors = _LASTING_PRIOR / np.array([1, 1, *[len(jumps)] * len(jumps)])
    return (
        np.concatenate([*(scale**2 * stationary for scale in _SCALES), lasting]),
        np.append(scale_priors / scale_priors.sum(), lasting_priors),
    )


def _quantiles(posterior: Floats, means: Floats, deviations: Floats, level: float) -> list[float]:
    """The central interval of a mixture of normal distributions."""
    points = np.sort((means[:, None] + deviations[:, None] * np.linspace(-5, 5, 21)).ravel())
    points = np.quantile(points, np.linspace(0, 1, 200))  # dense where the distributions are
    cumulative = (posterior * ndtr((points[:, None] - means) / deviations)).sum(axis=1)
    return np.interp([(1 - level) / 2, (1 + level) / 2], cumulative, points).tolist()
