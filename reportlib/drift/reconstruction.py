"""PCA reconstruction error: do the features still hang together as they did in the reference?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from reportlib.drift.draws import random_halves, random_rows
from reportlib.drift.frames import Frame, take_rows
from reportlib.drift.univariate import Baseline, fit_baseline
from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.binning import as_floats, category_counts, is_ordered
from reportlib.metrics.codes import category_codes
from reportlib.metrics.design import UNWEIGHTED, Design
from reportlib.metrics.inputs import Floats, Integers

EXPLAINED_VARIANCE = 0.65
MAX_DEVIATIONS = 5.0
MAX_ROWS = 10_000  # of a period, and of each half of the reference
MIN_ROWS = 20  # in each half of the reference


@dataclass(frozen=True, slots=True)
class Reconstruction:
    """A sample's mean error, and the PSI of its errors against the reference's held-out half."""

    error: float
    psi: float
    p_value: float


@dataclass(frozen=True, slots=True, eq=False)
class Scale:
    """Puts one feature into standard deviations. A category counts as its share of the rows."""

    name: str
    categories: pl.Enum | None
    shares: Floats
    mean: float
    deviation: float

    def apply(self, frame: pl.DataFrame) -> Floats:
        """The standard scores: 0 for an empty number, and at most `MAX_DEVIATIONS` in size."""
        numbers = _as_numbers(frame[self.name], self.categories, self.shares)
        scaled = np.clip((numbers - self.mean) / self.deviation, -MAX_DEVIATIONS, MAX_DEVIATIONS)
        scaled[np.isnan(scaled)] = 0
        return scaled


@dataclass(frozen=True, slots=True, eq=False)
class Components:
    """Principal components. `dropped` holds those beyond `EXPLAINED_VARIANCE`, one a row."""

    scales: list[Scale]
    centre: Floats
    dropped: Floats

    def errors(self, frame: pl.DataFrame) -> Floats:
        """Each row's distance from its reconstruction."""
        centred = np.array([scale.apply(frame) for scale in self.scales]) - self.centre[:, None]
        with _blas().limit(limits=1):
            lost = self.dropped @ centred
        return np.sqrt(np.einsum("ij,ij->j", lost, lost))


@dataclass(frozen=True, slots=True, eq=False)
class PcaBaseline:
    """Components from half of the reference, and the other half's errors. See `fit_pca`."""

    components: Components
    error: float
    held_out: Baseline
    seed: int

    def compare(self, current: Frame, design: Design = UNWEIGHTED) -> Reconstruction:
        """The errors of at most `MAX_ROWS` rows of `current`."""
        names = [scale.name for scale in self.components.scales]
        rows, design = _draw(current.height, design, self.seed)
        errors = self.components.errors(take_rows(current, names, rows))
        drift = self.held_out.compare(errors, design)
        error = float(np.average(errors, weights=design.weights))
        return Reconstruction(error, drift.psi, drift.p_value)


def fit_pca(
    reference: Frame,
    features: Sequence[str],
    design: Design = UNWEIGHTED,
    *,
    seed: int = 42,
) -> PcaBaseline:
    """The components of a random half of the reference, and their errors on the other half.

    A customer's rows stay in one half.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 100)
    >>> pca = fit_pca(pl.DataFrame({"a": x, "b": x}), ["a", "b"])
    >>> round(pca.error, 6), pca.compare(pl.DataFrame({"a": x, "b": -x})).error > 1
    (0.0, True)
    """
    halves = random_halves(design, reference.height, seed)
    (learnt, first), (held, design) = (_draw(reference.height, half, seed) for half in halves)
    if min(learnt.size, held.size) < MIN_ROWS:
        raise UndefinedError(f"The reference needs about {2 * MIN_ROWS} rows or more.")
    drawn = take_rows(reference, features, np.append(learnt, held))
    components = fit_components(drawn[: learnt.size], first.weights)
    errors = components.errors(drawn[learnt.size :])
    error = float(np.average(errors, weights=design.weights))
    return PcaBaseline(components, error, fit_baseline(errors, design), seed)


def fit_components(frame: pl.DataFrame, weights: Floats | None = None) -> Components:
    """The fewest components that hold `EXPLAINED_VARIANCE`, leaving at least one out."""
    weights = np.ones(frame.height) if weights is None else weights
    weights = weights / weights.sum()
    scales = [scale for column in frame if (scale := _fit_scale(column, weights))]
    if len(scales) < 2:
        raise UndefinedError("It needs two features that vary in the reference.")
    table = np.array([scale.apply(frame) for scale in scales])
    centre = np.einsum("ij,j->i", table, weights)
    table = (table - centre[:, None]) * np.sqrt(weights)
    with _blas().limit(limits=1):
        variances, vectors = np.linalg.eigh(table @ table.T)  # smallest first
    n_dropped = np.count_nonzero(np.cumsum(variances) < (1 - EXPLAINED_VARIANCE) * variances.sum())
    return Components(scales, centre, vectors[:, : max(n_dropped, 1)].T.copy())


@cache
def _blas() -> ThreadpoolController:
    """The control of BLAS's threads. On one, it gives the same bits on any number of cores."""
    return ThreadpoolController()


def _draw(n_rows: int, design: Design, seed: int) -> tuple[Integers, Design]:
    """At most `MAX_ROWS` of the rows that carry weight, and their design."""
    design = design.by_row
    rows = np.sort(random_rows(n_rows, design, MAX_ROWS, seed))
    part = design.take(rows)
    if design.weights is not None and np.count_nonzero(design.weights) > MAX_ROWS:
        # Once rows are drawn, one that stands for many records is still a single draw.
        squares = part.row_weights(rows.size) ** 2
        if part.variances is not None:
            part = replace(part, variances=np.maximum(part.variances, squares))
    return rows, part


def _fit_scale(column: pl.Series, weights: Floats) -> Scale | None:
    categories, shares = None, np.empty(0)
    if not is_ordered(column.dtype):
        categories = pl.Enum(category_counts(column)["category"].sort())
        # Empty is a category, and new ones have no share.
        codes = category_codes(column, categories)
        shares = np.bincount(codes, weights, len(categories.categories) + 2).astype(np.float64)
    numbers = _as_numbers(column, categories, shares)
    finite = np.isfinite(numbers)
    numbers, weights = numbers[finite], weights[finite]
    if not numbers.size or numbers.min() == numbers.max():
        return None
    mean = float(np.average(numbers, weights=weights))
    deviation = float(np.sqrt(np.average((numbers - mean) ** 2, weights=weights)))
    return Scale(column.name, categories, shares, mean, deviation)


def _as_numbers(column: pl.Series, categories: pl.Enum | None, shares: Floats) -> Floats:
    if categories is not None:
        return shares.take(category_codes(column, categories))
    if not (is_ordered(column.dtype) or column.is_null().all()):
        raise InputError(
            f"{column.name} holds categories, but the reference holds numbers. Give both the same "
            "type."
        )
    return as_floats(column)
