"""The bootstrap distribution of the Gini.

Each row is drawn a Poisson(1) number of times, which is resampling with replacement with the sample
size left free. Rows are sorted once. Rows of one class that no row of the other class separates
cannot change places with it, so one Poisson(k) draw stands for k of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import exp
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reportlib.errors import UndefinedError
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import (
    Column,
    Flags,
    Floats,
    Integers,
    WeightKind,
    as_sample,
    check_count,
    check_lengths,
    check_level,
)
from reportlib.metrics.ordering import Placements, place_events, run_starts, stable_order

# Given a generator and a number of resamples, the weight of each cell in each resample.
_Draw: TypeAlias = Callable[[np.random.Generator, int], NDArray[Any]]

_BATCH_CELLS = 1 << 16
_TABLED_MEANS = 32
_TABLE_BITS = 16


@shows("gini_", "ci_", "std_", "n_iter", "ci_level", "seed")
class BootstrapGini:
    """The percentile interval of the Gini. A seed gives the same result on any number of cores.

    With few events the interval is too short: use `delong` below about 100.

    Parameters
    ----------
    n_iter
        The number of resamples. One that lacks a class is drawn again.
    ci_level
        The interval's level, in percent.

    Attributes
    ----------
    gini_
        The Gini of the sample itself.
    samples_, mean_, std_
        The Gini of each resample, and their mean and standard deviation.
    ci_
        The lower and upper percentile of `samples_`.

    Examples
    --------
    >>> fit = BootstrapGini().fit([0, 0, 1, 0, 1] * 40, [1, 2, 3, 4, 5] * 40)
    >>> fit.ci_[0] < fit.gini_ < fit.ci_[1]
    True
    """

    def __init__(self, n_iter: int = 500, ci_level: float = 95.0, seed: int = 42) -> None:
        check_count(n_iter, "n_iter", 2)
        check_level(ci_level)
        check_count(seed, "seed", 0)
        self.n_iter, self.ci_level, self.seed = n_iter, ci_level, seed

    def fit(
        self,
        y: Column,
        score: Column,
        sample_weight: Column | Design | None = None,
        *,
        weight_kind: WeightKind = "sampling",
        cluster: Column | None = None,
    ) -> Self:
        """Resample rows, or whole customers if `cluster` names them. Arguments as for `delong`."""
        design = as_design(sample_weight, weight_kind, cluster)
        events, scores, weights = as_sample(y, score, design.weights)
        check_lengths(y=events, cluster=design.clusters)
        placed = place_events(events, scores, weights)
        cells = _merged_cells(placed) if design.is_simple else _row_cells(events, scores, design)

        rng = np.random.default_rng(self.seed)
        batch = min(self.n_iter, 1 + _BATCH_CELLS // len(cells.first))
        batch = min(batch, 1 + 16 * _BATCH_CELLS // cells.size)
        aucs: list[float] = []
        while len(aucs) < self.n_iter:
            aucs += _resampled_aucs(cells, rng, batch).tolist()

        tail = check_level(self.ci_level)
        self.gini_ = 2 * float(placed.auc) - 1
        self.samples_ = 2 * np.minimum(aucs[: self.n_iter], 1.0) - 1
        self.mean_, self.std_ = float(self.samples_.mean()), float(self.samples_.std(ddof=1))
        lower, upper = np.quantile(self.samples_, [tail, 1 - tail])
        self.ci_ = (float(lower), float(upper))
        return self


@dataclass(frozen=True, slots=True)
class _Cells:
    """Groups of rows that are drawn together: the events' cells, then the non-events' by score.

    An event cell outranks the non-event cells before `first` and ties with those up to `stop`.
    """

    draw: _Draw
    size: int
    first: Integers
    stop: Integers


def _resampled_aucs(cells: _Cells, rng: np.random.Generator, batch: int) -> Floats:
    drawn = cells.draw(rng, batch)
    events, others = drawn[:, : len(cells.first)].astype(np.float64), drawn[:, len(cells.first) :]
    cumulative = np.zeros((batch, others.shape[1] + 1), np.result_type(others, np.int64))
    cumulative[:, 1:] = others
    np.cumsum(cumulative, axis=1, out=cumulative)
    beaten = cumulative.take(cells.first, axis=1)
    beaten += cumulative.take(cells.stop, axis=1)
    wins = np.einsum("ij,ij->i", events, beaten.astype(np.float64, copy=False)) / 2
    pairs = events.sum(axis=1) * cumulative[:, -1]
    return wins[pairs > 0] / pairs[pairs > 0]


def _merged_cells(placed: Placements) -> _Cells:
    if min(placed.total_events, placed.total_non_events) < 1:
        raise UndefinedError("The frequency weights of a class add up to less than one row.")
    reach = placed.below + placed.tied
    starts = run_starts(placed.below + reach)
    below, reach = placed.below[starts], reach[starts]
    bounds = np.unique(np.concatenate([[0], below, reach, [placed.total_non_events]]))
    means = np.concatenate([np.add.reduceat(placed.events, starts), np.diff(bounds)])
    first, stop = bounds.searchsorted(below), bounds.searchsorted(reach)
    return _Cells(_poisson(means), len(means), first, stop)


def _row_cells(events: Flags, scores: Floats, design: Design) -> _Cells:
    order, ordered = stable_order(scores)
    is_event = events[order]
    rows = np.concatenate([order[is_event], order[~is_event]])
    design = design.take(rows)
    mass, units = design.row_weights(len(rows)), design.clusters
    if units is not None and units.min() == units.max():
        raise UndefinedError("A bootstrap over customers needs at least two customers.")
    times = _poisson(np.ones(len(rows) if units is None else units.max() + 1))

    def draw(rng: np.random.Generator, batch: int) -> Floats:
        drawn = times(rng, batch)
        return mass * (drawn if units is None else drawn.take(units, axis=1))

    others, event_scores = ordered[~is_event], ordered[is_event]
    first, stop = others.searchsorted(event_scores), others.searchsorted(event_scores, "right")
    return _Cells(draw, len(rows), first, stop)


def _poisson(means: NDArray[Any]) -> _Draw:
    """Poisson draws. Small whole means are looked up, several times as fast as NumPy draws them."""
    is_tabled = (means <= _TABLED_MEANS) & (means == np.floor(means))
    offsets = np.where(is_tabled, means, 0).astype(np.intp) << _TABLE_BITS
    others = np.flatnonzero(~is_tabled)

    def draw(rng: np.random.Generator, batch: int) -> NDArray[Any]:
        size = batch * len(means)
        uniform = rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
        drawn = _poisson_table().take(offsets + uniform.reshape(batch, -1))
        if others.size:
            drawn = drawn.astype(np.int64)
            drawn[:, others] = rng.poisson(means[others], (batch, len(others)))
        return drawn

    return draw


@cache
def _poisson_table() -> NDArray[np.uint8]:
    """For each whole mean from 0 up, 65,536 evenly spaced quantiles of the Poisson distribution."""
    counts = np.arange(4 * _TABLED_MEANS, dtype=np.uint8)
    quantiles = []
    for mean in range(_TABLED_MEANS + 1):
        chances = np.cumprod(np.concatenate([[exp(-mean)], mean / counts[1:]]))
        cumulative = np.rint(np.cumsum(chances) * (1 << _TABLE_BITS)).astype(np.intp)
        quantiles.append(counts.repeat(np.diff(cumulative, prepend=0)))
    return np.concatenate(quantiles)
