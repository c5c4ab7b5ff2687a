"""A portfolio under a cell's options: other segments, features, challengers or bins.

Only columns that the settings name are offered, because no other is in the hash of the data.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from reportlib.arguments import not_a_list
from reportlib.config.scorecard import MAX_BINS
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import by_grade, showable
from reportlib.data.spill import side_by_side
from reportlib.errors import InputError, nearest
from reportlib.metrics.binning import MISSING, RARE
from reportlib.sections.bins import shown_bins

# The role that a new column is made from, and how.
_Recipe = tuple[str, Callable[[pl.Series], pl.Series]]


def checked_columns(portfolio: Portfolio, option: str, names: Any) -> tuple[str, ...]:
    """The names given for "segments", "features" or "challengers", if each can serve as one."""
    model = portfolio.model
    if not isinstance(names, list | tuple):
        raise InputError(f"{option} {not_a_list(names)}")
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"{option} must list the names of one or more columns, as text.")
    offered = {
        "segments": (*model.segments, *model.features, *filter(None, [model.grade])),
        "features": (*model.features, *model.segments),
        "challengers": (*model.challengers, *_numeric_features(portfolio)),
    }[option]
    for name in names:
        if name not in offered:
            raise InputError(
                f"{option} names {name!r}, which this report cannot use as one. "
                f"{nearest(name, offered) + ' ' if offered else ''}For another column of the "
                f"data, add it to {option} in the settings, or try it as a what-if: "
                f"overrides = {{{option!r}: [{name!r}]}}."
            )
    return tuple(dict.fromkeys(names))


def checked_bins(bins: Any, name: str = "bins") -> int | tuple[float, ...]:
    """A number of bins, or their inner edges."""
    if isinstance(bins, Integral) and 2 <= int(bins) <= MAX_BINS:
        return int(bins)
    edges = list(bins) if isinstance(bins, list | tuple | np.ndarray) else []
    are_numbers = all(isinstance(edge, Real) and isfinite(edge) for edge in edges)
    if 0 < len(edges) < MAX_BINS and are_numbers and all(a < b for a, b in pairwise(edges)):
        return tuple(map(float, edges))
    raise InputError(
        f"{name} must be a whole number from 2 to {MAX_BINS}, or a list of the inner edges in "
        "rising order, such as [0.01, 0.05]."
    )


def checked_feature_bins(portfolio: Portfolio, bins: Any) -> int | dict[str, Any]:
    """A number of bins for every numeric feature, or the bins of some by name."""
    if isinstance(bins, list | tuple | np.ndarray):
        raise InputError('Edges belong to one feature. Write bins={"income": [20000, 40000]}.')
    if not isinstance(bins, Mapping):
        return checked_bins(bins)  # type: ignore[return-value]
    numeric = _numeric_features(portfolio)
    for name in bins:
        if name not in numeric:
            hint = nearest(str(name), numeric) if numeric else ""
            raise InputError(f"bins names {name!r}, which is no numeric feature. {hint}".strip())
    return {name: checked_bins(each, f"bins[{name!r}]") for name, each in bins.items()}


def as_arguments(bins: int | Sequence[float]) -> dict[str, Any]:
    """Checked bins as the arguments of `fit_bins`."""
    return {"n_bins": bins} if isinstance(bins, int) else {"edges": bins}


def varied(portfolio: Portfolio, options: dict[str, Any]) -> Portfolio:
    """The portfolio under checked options. Its samples gain the columns that those need."""
    model, bins = portfolio.model, options.get("bins", {})
    recipes: dict[str, _Recipe] = {}
    for name in set(options.get("segments", ())) - set(model.segments):
        make = _grade_as_segment if name == model.grade else _feature_as_segment
        recipes[roles.segment(name)] = make(portfolio, name)
    for name in set(options.get("features", ())) - set(model.features):
        recipes[name] = roles.segment(name), pl.Series.clone
    for name in set(options.get("challengers", ())) - set(model.challengers):
        recipes[roles.challenger(name)] = name, partial(_uncoded, model.special.get(name, ()))
    if not isinstance(bins, dict):
        bins = dict.fromkeys((roles.SCORE, *model.features), bins)

    reference, *periods = (_with(s, recipes) for s in (portfolio.reference, *portfolio.periods))
    if bins:
        own = {name: as_arguments(x) for name, x in bins.items()}
        reference = replace(reference, bins={**reference.bins, **own})
    lists = {key: names for key, names in options.items() if key not in ("bins", "metric")}
    setup = portfolio.setup.model_copy(update={"model": model.model_copy(update=lists)})
    return replace(
        portfolio, setup=setup, reference=reference, periods=tuple(periods), options=options
    )


def _numeric_features(portfolio: Portfolio) -> list[str]:
    types, model = portfolio.current.source.collect_schema(), portfolio.model
    return [name for name in model.features if types[name].is_numeric() and name != model.grade]


def _with(sample: Sample, recipes: dict[str, _Recipe]) -> Sample:
    """The sample with the new columns. A separate reference may lack what one is made from."""
    columns = [
        make(sample[origin]).alias(role)
        for role, (origin, make) in sorted(recipes.items())
        if origin in sample
    ]
    if not columns:
        return sample
    concealed = sample.concealed and _with(sample.concealed, recipes)
    new = pl.DataFrame(columns)
    if sample.holds_features:
        source = sample.source.collect().with_columns(new).lazy()
    else:
        source = side_by_side([sample.source.drop(new.columns, strict=False), new.lazy()])
    return replace(sample, source=source, concealed=concealed)


def _uncoded(codes: Sequence[float], values: pl.Series) -> pl.Series:
    return values.set(values.is_in(codes) | values.is_infinite(), None)


def _tested(portfolio: Portfolio) -> list[Sample]:
    """The samples whose event rates by bin or by grade the standard chapters show or imply."""
    shown = filter(None, (portfolio.reference, portfolio.window, portfolio.judged))
    samples = [sample.tested for sample in shown]
    return [*samples, *filter(None, [portfolio.rest_of_window(samples[-1])])]


def _feature_as_segment(portfolio: Portfolio, name: str) -> _Recipe:
    """The bins of the feature chapter. Those that it may hide are pooled, so none is given away."""
    if name not in portfolio.reference:
        raise InputError(f"segments names {name!r}, which the reference does not have.")
    min_cell = portfolio.policy.min_cell
    bins = shown_bins(portfolio.reference, name, min_cell)
    sizes = np.array(
        [
            sample.design.customers(bins.assign(sample[name]).astype(np.intp), len(bins.labels))
            for sample in _tested(portfolio)
        ]
    )
    # Each sample hides bins of its own, and the latest period together with the rest of the window.
    shown = np.all([showable(rows, min_cell) for rows in (*sizes, sizes[2:])], axis=0)
    labels = [
        RARE if not is_shown else None if label == MISSING else label
        for label, is_shown in zip(bins.labels, shown, strict=True)
    ]
    return name, lambda values: pl.Series(labels, dtype=pl.String).gather(bins.assign(values))


def _grade_as_segment(portfolio: Portfolio, name: str) -> _Recipe:
    """The grades as a segment, in which those that any table joins to a neighbour are pooled."""
    grades, min_cell = portfolio.model.grades, portfolio.policy.min_cell
    runs = [run for sample in _tested(portfolio) for run in by_grade(sample, grades, min_cell)]
    joined = {code for run in runs if len(run.values) > 1 for code in run.values}
    labels = {code: RARE if code in joined else grade for code, grade in enumerate(grades)}
    ungraded = RARE if None in joined else None
    return roles.GRADE, lambda codes: codes.replace_strict(
        labels, default=ungraded, return_dtype=pl.String
    )
