"""The table that `estimate_performance` gives: a row for each period and metric."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, field

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.estimation.expected import CELLS, METRICS, realised_metrics
from reportlib.estimation.inputs import Columns, as_outcomes
from reportlib.estimation.reference import Reference
from reportlib.estimation.tracking import Band
from reportlib.metrics.inputs import Floats, Integers

_SCHEMA = {
    "period": pl.Int64,
    "metric": pl.String,
    "estimate": pl.Float64,
    "lower": pl.Float64,
    "upper": pl.Float64,
    "n": pl.Int64,
    "status": pl.String,
    "reason": pl.String,
    "realised": pl.Float64,
    "reference": pl.Float64,
}
_UNKNOWN = np.full(len(METRICS), np.nan)


@dataclass(frozen=True, slots=True)
class PeriodEstimate:
    """A period's bands by `metric_index`. `reason` says why they are missing, or wide."""

    bands: Mapping[int, Band | None] = field(default_factory=dict)
    reason: str = ""


def metric_index(name: str) -> int:
    """A metric's position in `METRICS`. The Gini is read from the AUC."""
    return METRICS.index("auc" if name == "gini" else name)


def estimates_table(
    estimates: Sequence[PeriodEstimate],
    names: Sequence[str],
    reference: Reference,
    current: Columns,
    parts: Sequence[Integers],
    target: str | None,
) -> pl.DataFrame:
    """The estimates beside the realised and the reference's values. `period` is a position."""
    before = reference.realised if reference.y.size else _UNKNOWN
    later = _realised(current, parts, target, reference.cutoff)
    table = []
    for position, (found, picked, realised) in enumerate(zip(estimates, parts, later, strict=True)):
        total = current.total(picked)
        for name in names:
            index = metric_index(name)
            band = found.bands.get(index)
            ends = _in_units(astuple(band) if band else [np.nan] * 3, name, total)
            observed = _in_units([realised[index], before[index]], name, total)
            table.append((position, name, *ends, picked.size, *_status(found, name), *observed))
    return pl.DataFrame(table, schema=_SCHEMA, orient="row").fill_nan(None)


def _status(found: PeriodEstimate, name: str) -> tuple[str | None, str | None]:
    """The `status` and the `reason` of one metric."""
    if not found.bands:
        return "not_assessable", found.reason
    if found.bands[metric_index(name)] is None:
        return "not_assessable", f"{name} is not defined for these rows. {found.reason}".strip()
    return None, found.reason or None


def _realised(
    current: Columns, parts: Sequence[Integers], target: str | None, cutoff: float | None
) -> list[Floats]:
    """The metrics of each period whose outcomes are all known. No estimate uses them."""
    found = [_UNKNOWN] * len(parts)
    if target and target in current.frame.columns:
        outcomes = current.get(target)
        for position, picked in enumerate(parts):
            with suppress(InputError):  # some outcomes are not known yet
                y = as_outcomes(outcomes.gather(picked), target, "current")
                found[position] = realised_metrics(
                    current.rows(picked, with_features=False), y, cutoff
                )
    return found


def _in_units(values: Sequence[float], name: str, total: float) -> list[float]:
    """The Gini for the AUC, and weighted counts for the shares in the confusion matrix."""
    if name == "gini":
        return [2 * value - 1 for value in values]
    return [value * total if name in CELLS else value for value in values]
