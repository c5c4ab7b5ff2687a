"""Signs of a broken feed: one value of a feature, or none, in far more rows than before."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reportlib.diagnosis.features import Feature
from reportlib.diagnosis.rows import Rows
from reportlib.metrics.inputs import Flags

MIN_RISE = 0.05
_MANY_VALUES = 20


@dataclass(frozen=True, slots=True)
class Spike:
    """A `value` of a feature, None if empty, and its share of the rows `before` and `now`.

    One that `is_clear` can hardly be a new mix of customers, as a commoner category can.
    """

    feature: str
    value: Any
    before: float
    now: float
    is_clear: bool

    def flags(self, rows: Rows) -> Flags:
        """Which rows have the value."""
        return _has(rows.features[self.feature], self.value)


def find_spikes(features: Sequence[Feature], reference: Rows, current: Rows) -> dict[str, Spike]:
    """The spike of each feature that has one, by the feature's name."""
    found = (_find_spike(feature.name, reference, current) for feature in features)
    return {spike.feature: spike for spike in found if spike}


def steady_features(features: Sequence[Feature], spikes: dict[str, Spike]) -> list[Feature]:
    """The features whose feed is not clearly broken."""
    broken = {name for name, spike in spikes.items() if spike.is_clear}
    return [feature for feature in features if feature.name not in broken]


def _find_spike(name: str, reference: Rows, current: Rows) -> Spike | None:
    """The value of a feature that has taken the most rows from the others, if that is many."""
    old, new = reference.features[name], current.features[name]
    commonest = new.drop_nulls().rename("value").value_counts().top_k(3, by=["count", "value"])
    spikes = []
    for value in (None, *commonest["value"]):
        before, now = reference.mean(_has(old, value)), current.mean(_has(new, value))
        others = max(1 - before, 0)  # a weighted share can be rounded to over 1
        noise = np.sqrt(now * others * (1 / old.len() + 1 / new.len()))
        if now - before < max(MIN_RISE, 5 * noise):
            continue
        is_odd = value is None or (old.dtype.is_numeric() and not before)
        is_clear = now > 2 * before and (is_odd or _is_continuous(old))
        if is_clear or 1 - now < 0.75 * others:
            spikes.append(Spike(name, value, before, now, is_clear))
    return max(spikes, key=lambda spike: (spike.is_clear, spike.now - spike.before), default=None)


def _is_continuous(values: pl.Series) -> bool:
    return values.dtype.is_numeric() and values.n_unique() > _MANY_VALUES


def _has(values: pl.Series, value: Any) -> Flags:
    return (values.is_null() if value is None else values.eq_missing(value)).to_numpy()
