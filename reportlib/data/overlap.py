"""Whether rows with no identifier are snapshots of the same customers.

New customers' event rates jump from date to date by chance. If one default shows in many snapshots,
they move far less than that, and a test that takes the rows as independent is too sure.
"""

import numpy as np
import polars as pl
from scipy.special import chdtr

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.sample import Sample

_BANDS = 3
_MAX_DATES_A_YEAR = 53
_P_VALUE = 0.001
# Windows that overlap still renew a part of their events at each date.
_LEAST_RENEWAL = 0.02


@cached
def overlap(samples: list[Sample], recent: Sample) -> int:
    """The number of dates in `recent`, if the tested `samples` share their events. Otherwise 1."""
    dates = recent[roles.PERIOD].n_unique() if roles.PERIOD in recent else 1
    if not 1 < dates <= _MAX_DATES_A_YEAR:
        return 1
    dated = [sample for sample in samples if sample.n and roles.PERIOD in sample]
    ratio, steps = _jumps([s for s in dated if s[roles.PERIOD].dtype == recent[roles.PERIOD].dtype])
    if ratio < _LEAST_RENEWAL and dates == len(recent.parents):
        return 1
    degrees = 2 * steps / 3  # neighbouring steps share a date
    return dates if steps and chdtr(degrees, degrees * ratio) < _P_VALUE else 1


def has_snapshots(sample: Sample) -> bool:
    """Whether a period holds a few dates, as snapshots are. Loans are granted on any day."""
    if roles.PERIOD not in sample or len(dates := sample[roles.PERIOD].unique().sort()) < 2:
        return False
    return not dates.dtype.is_temporal() or bool((dates.diff().dt.total_days() >= 7).all())


def _jumps(samples: list[Sample]) -> tuple[float, int]:
    """The mean squared step in event rate, over that of independent rows, and the steps counted.

    This is von Neumann's ratio, taken in a few bands of the score that share the events evenly.
    """
    if not any(sample.events for sample in samples):
        return 1.0, 0
    rows = pl.concat(map(_with_frequency, samples)).drop_nulls()
    of_events = rows.filter(pl.col(roles.TARGET) == 1)[roles.SCORE].to_numpy()
    edges = np.quantile(of_events, np.arange(1, _BANDS) / _BANDS) if of_events.size else []
    band = pl.Series("band", np.searchsorted(edges, rows[roles.SCORE].to_numpy()))
    rate, n = pl.col("rate"), pl.col("n")
    cells = rows.group_by(band, roles.PERIOD).agg(n.sum(), rate=n.dot(roles.TARGET) / n.sum())
    usual = (rate * n).sum() / n.sum()
    squares = rate.diff() ** 2 / (usual * (1 - usual) * (1 / n + 1 / n.shift()))
    steps = cells.sort(roles.PERIOD).select(squares.over("band")).to_series().to_numpy()
    steps = steps[np.isfinite(steps)]
    return (float(steps.mean()), steps.size) if steps.size else (1.0, 0)


def _with_frequency(sample: Sample) -> pl.DataFrame:
    frequency = pl.col(roles.WEIGHT) if sample.has_frequencies else pl.lit(1.0)
    return sample.source.select(roles.PERIOD, roles.SCORE, roles.TARGET, n=frequency).collect()
