"""A portfolio's samples as the diagnosis takes them, and what it finds in them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.diagnosis.diagnose import Diagnosis, diagnose, fall_by_mix
from reportlib.diagnosis.rows import Rows, as_log_odds, log_odds_by
from reportlib.drift.frames import FrameView
from reportlib.metrics.inputs import Floats

_MIN_SHARE = 0.01  # an amount that is too small to matter
_RED_GAP_OF_SHARES = 0.25


@dataclass(frozen=True, slots=True)
class Search:
    """What a diagnosis depends on beside its samples. `columns` pair names with their roles."""

    reference: Sample
    columns: tuple[tuple[str, str], ...]
    is_probability: bool
    min_cell: int
    seed: int

    @classmethod
    def of(cls, portfolio: Portfolio) -> "Search":
        """Over the features and the segments that the reference has too."""
        model, reference = portfolio.model, portfolio.reference.tested
        columns = {name: name for name in model.features}
        columns |= {name: roles.segment(name) for name in model.segments if name not in columns}
        known = tuple(pair for pair in columns.items() if pair[1] in reference)
        return cls(reference, known, model.is_probability, model.policy.min_cell, model.seed)

    def rows(self, sample: Sample) -> Rows:
        """The rows of a tested sample. An LGD or CCF is held from 0 to 1."""
        role_of = dict(self.columns)
        features = FrameView(lambda name: sample[role_of[name]], list(role_of), sample.n)
        rows = replace(_as_scored(sample), features=features)
        if sample.has_events and (self.is_probability or sample.scaling):
            return replace(rows, log_odds=as_log_odds(sample.pd))
        if sample.has_events:
            return replace(rows, log_odds=_scale(self.reference)(sample.risk))
        if _is_held_much(self.reference):  # then the estimates are not those of the held values
            log_odds = _scale(self.reference)(sample.risk)
        else:
            log_odds = as_log_odds(sample.risk.clip(_MIN_SHARE, 1 - _MIN_SHARE))
        return replace(rows, log_odds=log_odds, red_gap=_RED_GAP_OF_SHARES)


def _as_scored(sample: Sample) -> Rows:
    weights, design = sample.design.row_weights(sample.n), sample.design
    dates = sample.get(roles.PERIOD)
    periods = np.zeros(sample.n) if dates is None else dates.rank("dense").fill_null(0).to_numpy()
    y = sample.y.astype(np.float64).clip(0, 1)
    return Rows(y, sample.risk, weights, design, periods.astype(np.intp), pl.DataFrame())


def _is_held_much(sample: Sample) -> bool:
    return bool(np.abs(sample.y - sample.y.clip(0, 1)).mean() > _MIN_SHARE)


@lru_cache(maxsize=2)
def _scale(reference: Sample) -> Callable[[Floats], Floats]:
    return log_odds_by(_as_scored(reference).as_events().thinned(0))


@cached
def diagnosed(search: Search, history: Sample, window_start: int) -> Diagnosis:
    """The diagnosis of pooled periods, whose codes are their places in `history.parents`."""
    sizes = [period.tested.n for period in history.parents]
    rows = replace(search.rows(history.tested), periods=np.repeat(np.arange(len(sizes)), sizes))
    return diagnose(search.rows(search.reference), rows, window_start, search.min_cell, search.seed)


@cached
def mix_fall(search: Search, sample: Sample) -> float:
    """The share of the reference's Gini that the scores and features of `sample` would cost."""
    old, new = search.rows(search.reference), search.rows(sample)
    return fall_by_mix(old, new, search.min_cell, search.seed)
