"""The five methods side by side: from a period's forecast to each one's estimate and band."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from scipy.special import ndtri

from reportlib.estimation.forecast import Forecast
from reportlib.estimation.tracking import Band, Step, track
from reportlib.formats import show

Method = Literal["constant", "drift_signal", "cbpe", "pape", "auto"]
METHODS: tuple[Method, ...] = get_args(Method)

POORLY_COVERED = 0.2  # from this share of uncovered rows on, a period's estimates say so


def bands(known: Sequence[Step], now: Step, metric: int, level: float) -> dict[str, Band]:
    """The band of `auto` and of each method in the forecast, where the metric is defined.

    The realised value is expected in one range, whichever method is asked. So a simpler method's
    band is `auto`'s, stretched to hold its own estimate and the sampling error around it.
    """
    if not np.isfinite(now.forecast.best[metric]):
        return {}
    auto = track(known, now, metric, level)
    margin = ndtri((1 + level) / 2) * np.sqrt(now.forecast.sampling_variance[metric])
    found = {"auto": [auto.estimate, auto.lower, auto.upper]}
    for method, values in now.forecast.by_method.items():
        if np.isfinite(value := values[metric]):
            found[method] = [
                value,
                min(auto.lower, value - margin),
                max(auto.upper, value + margin),
            ]
    return {method: Band(*np.clip(ends, 0, 1).tolist()) for method, ends in found.items()}


def coverage_warning(forecast: Forecast, feature: str | None = None) -> str:
    """Why a period's band is wide, or nothing. `feature` is what to call `forecast.outside`."""
    if forecast.uncovered < POORLY_COVERED:
        return ""
    share = show(forecast.uncovered, "percent")
    if forecast.outside is None:
        cause = "are unlike 99% of the reference in their features taken together"
    elif forecast.outside:
        cause = (
            f"have a value of {feature or forecast.outside} that is rare or absent in the reference"
        )
    else:
        cause = "have a score outside the reference's range"
    return f"About {share} of the rows {cause}, which widens the band."
