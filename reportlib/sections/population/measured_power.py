"""The slow figures of the feature chapter. Nothing here knows a limit."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import are_small, showable
from reportlib.drift.draws import random_halves
from reportlib.drift.power import (
    Ordering,
    PowerChange,
    count_classes,
    order_categories,
    order_numbers,
    power_change,
)
from reportlib.errors import UndefinedError
from reportlib.metrics.binning import Bins, fit_bins
from reportlib.metrics.power import class_counts, feature_power, iv
from reportlib.sections.bins import shown_bins


@dataclass(frozen=True, slots=True)
class Power:
    """A feature's row of `feature_power`."""

    gini: float
    direction: int
    iv: float


@dataclass(frozen=True, slots=True)
class BinRate:
    """The rows of a bin and their event rate."""

    rows: int
    events: int
    rate: float


def comparable_features(portfolio: Portfolio) -> tuple[str, ...]:
    """The features of which the reference has any value."""
    return _filled(portfolio.reference, portfolio.model.features)


@lru_cache(maxsize=1)
@cached
def _filled(sample: Sample, columns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in columns if name in sample and sample.coded(name).count())


@lru_cache(maxsize=1)
def reference_power(portfolio: Portfolio) -> dict[str, Power]:
    """`power` in the reference, which two chapters show."""
    return power(portfolio, portfolio.reference.tested)


def power(portfolio: Portfolio, sample: Sample) -> dict[str, Power]:
    """Each feature's power in a tested sample, strongest first. Empty if it lacks a class."""
    reference, found = portfolio.reference, _power(sample, comparable_features(portfolio))
    for name in found.keys() & reference.bins.keys():
        codes = shown_bins(reference, name, portfolio.policy.min_cell).assign(sample.coded(name))
        found[name] = replace(found[name], iv=iv(sample.y, codes, sample.weight))
    return found


@cached
def _power(sample: Sample, features: tuple[str, ...]) -> dict[str, Power]:
    def measure(name: str) -> pl.DataFrame:
        return feature_power(sample.view(name), sample.y, sample.weight, special=sample.special)

    try:
        tables = sample.by_column(measure, features).values()
    except UndefinedError:
        return {}
    found = {name: Power(*figures) for table in tables for name, *figures in table.iter_rows()}
    return dict(sorted(found.items(), key=lambda item: (-item[1].gini, -item[1].iv)))


@cached
def power_changes(
    reference: Sample,
    sample: Sample,
    features: tuple[str, ...],
    min_cell: int,
    seed: int,
) -> dict[str, PowerChange]:
    """How well each feature's order in the reference still ranks a tested sample."""
    design, orderings = sample.design, _orderings(reference, features, min_cell, seed)

    def change(name: str) -> PowerChange | None:
        bins, ordering = orderings[name]
        now = count_classes(bins.assign(sample.coded(name)), len(bins.labels), sample.y, design)
        try:
            return power_change(ordering, now)
        except UndefinedError:
            return None

    return {name: found for name, found in sample.by_column(change, features).items() if found}


@cached
def bin_rates(
    reference: Sample, samples: list[Sample], column: str, min_cell: int
) -> dict[str, BinRate | None]:
    """The event rate of the first of the tested `samples` in each bin that may be shown.

    The others are those that would follow from it by subtraction.
    """
    bins = shown_bins(reference, column, min_cell)
    sizes = [
        s.design.customers(bins.assign(s.coded(column)).astype(np.intp), len(bins.labels))
        for s in samples
    ]
    shown, sample = showable(np.array(sizes), min_cell), samples[0]
    if column in reference.bins and any(
        splits_few(reference, s, column, min_cell) for s in samples
    ):
        shown[:] = False
    values, y = sample.coded(column), sample.y.astype(bool)
    plain, weighted = (class_counts(bins, values, y, w) for w in (None, sample.weight))
    return {
        label: BinRate(int(others + events), int(events), float(bad / (good + bad)))
        if is_shown and good + bad
        else None
        for label, is_shown, others, events, good, bad in zip(
            bins.labels, shown, *plain, *weighted, strict=True
        )
    }


def splits_few(reference: Sample, sample: Sample, column: str, min_cell: int) -> bool:
    """Whether a cell's own bins and the standard ones together set a few customers apart."""
    own, standard = (shown_bins(reference, column, min_cell, flag) for flag in (False, True))
    codes = own.assign(sample[column]).astype(np.intp) * len(standard.labels)
    codes += standard.assign(sample[column])
    sizes = sample.design.customers(codes, len(own.labels) * len(standard.labels))
    return bool(are_small(sizes, min_cell).any())


@lru_cache(maxsize=1)
def _orderings(
    reference: Sample, features: tuple[str, ...], min_cell: int, seed: int
) -> dict[str, tuple[Bins, Ordering]]:
    tested = reference.tested
    y, design = tested.y, tested.design
    halves = random_halves(design, tested.n, seed)

    def order(name: str) -> tuple[Bins, Ordering]:
        bins = shown_bins(reference, name, min_cell)
        if not bins.is_numeric:
            # A chart's pool of small categories is large and mixed, so chance would place it.
            bins = fit_bins(reference.coded(name), min_cell=min_cell)
        codes, size = bins.assign(tested.coded(name)), len(bins.labels)
        if bins.is_numeric:
            ordering = order_numbers(count_classes(codes, size, y, design))
        else:
            ordering = order_categories(*(count_classes(codes, size, y, half) for half in halves))
        return bins, ordering

    return reference.by_column(order, features)
