"""The diagnosis from Python: frames and column names in, tables out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from reportlib.diagnosis.causes import Effect, Explanation
from reportlib.diagnosis.diagnose import diagnose
from reportlib.diagnosis.rows import Rows, as_log_odds, log_odds_by
from reportlib.diagnosis.segments import Segment
from reportlib.errors import InputError
from reportlib.estimation.inputs import as_outcomes, read_columns, split_periods
from reportlib.metrics.delong import student_quantile
from reportlib.metrics.design import as_design
from reportlib.metrics.display import shows
from reportlib.metrics.inputs import (
    WeightKind,
    as_names,
    check_count,
    check_level,
    check_names,
    check_weight_kind,
)
from reportlib.periods import Frequency

_CAUSES = {"cause": pl.String, "kind": pl.String, "share": pl.Float64, "is_new": pl.Boolean}
_SEGMENTS = {"rule": pl.String, "n": pl.Int64} | dict.fromkeys(
    ("observed", "predicted", "ratio", "p_value"), pl.Float64
)


@shows("first", "earliest", "latest", "periods")
@dataclass(frozen=True, slots=True)
class ChangePoint:
    """The `first` bad period, its 95% interval, and how many `periods` the change has lasted."""

    first: Any
    earliest: Any
    latest: Any
    periods: int


@shows("shares", "rules", "change_point")
@dataclass(frozen=True, slots=True, eq=False)
class ChangeExplanation:
    """What `explain_change` finds. The tables are of the periods from `since` on.

    Attributes
    ----------
    causes
        `cause` (a feature, `mix`, `level` or `slope`), its `kind`, its `share`, and whether it
        `is_new` since the reference. The main cause is first, and a sound model has none.
    waterfall
        For the `gini` and the `ratio` of observed to predicted events: each `step` from the
        reference to now, with its `value` and interval.
    weak_segments
        Each `rule`, its `n` rows, their `observed` and `predicted` events, the `ratio` of those,
        and the held-out `p_value`.
    """

    causes: pl.DataFrame
    waterfall: pl.DataFrame
    weak_segments: pl.DataFrame
    change_point: ChangePoint | None
    since: Any

    @property
    def shares(self) -> dict[str, float]:
        """Each cause's share of the explanation, the main one first."""
        return dict(self.causes.group_by("cause", maintain_order=True).agg(pl.sum("share")).rows())

    @property
    def rules(self) -> tuple[str, ...]:
        """The weak segments' rules."""
        return tuple(self.weak_segments["rule"])


def explain_change(
    reference: Any,
    current: Any,
    *,
    target: str,
    score: str,
    features: Sequence[str] = (),
    period: str | None = None,
    frequency: Frequency | None = None,
    weight: str | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: str | None = None,
    min_cell: int = 10,
    ci_level: float = 95.0,
    seed: int = 42,
) -> ChangeExplanation:
    """Why, where and since when a score does worse in `current` than in `reference`.

    Parameters
    ----------
    reference, current
        Polars or pandas frames whose outcomes are all known.
    target, score, features, period, weight, cluster
        Column names. A higher score means the event. One that leaves the range from 0 to 1 is held
        against the reference's event rates. `cluster` is the customer, where customers repeat.
    min_cell
        The fewest customers in a segment.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> pd, month = random.beta(2, 20, 40_000), np.repeat([1, 2, 3, 4], 10_000)
    >>> bad = random.random(pd.size) < pd * np.where(month > 2, 1.6, 1)
    >>> rows = pl.DataFrame({"pd": pd, "bad": bad, "month": month})
    >>> old, new = rows[:10_000], rows[10_000:]
    >>> found = explain_change(old, new, target="bad", score="pd", period="month")
    >>> found.causes["cause"].to_list(), found.change_point.first
    (['level'], 3)
    """
    features = as_names([features] if isinstance(features, str) else features, "features", "income")
    optional = {"period": period, "weight": weight, "cluster": cluster}
    check_names(optional, target=target, score=score, **optional)
    check_weight_kind(weight_kind)
    check_count(min_cell, "min_cell")
    z = student_quantile(check_level(ci_level), np.inf)
    if target in features:
        raise InputError(f"The target {target!r} cannot be a feature too. Remove it there.")
    samples = []
    for frame, name in ((reference, "reference"), (current, "current")):
        columns = read_columns(frame, name, score, features, weight, weight_kind)
        dated = period if name == "current" or period in columns.frame.columns else None
        names, parts = split_periods(columns, dated, frequency, None)
        periods = np.zeros(columns.score.size, np.intp)
        for code, part in enumerate(parts):
            periods[part] = code
        customers = columns.get(cluster) if cluster else None
        design = as_design(columns.design.weights, weight_kind, customers)
        y = as_outcomes(columns.get(target), target, name)
        rows = Rows(y, columns.score, design.row_weights(y.size), design, periods, columns.features)
        rows.require_events(name)
        samples.append(rows)
    is_pd = all(0 <= rows.log_odds.min() <= rows.log_odds.max() <= 1 for rows in samples)
    scale = as_log_odds if is_pd else log_odds_by(samples[0])
    old, new = (replace(rows, log_odds=scale(rows.log_odds)) for rows in samples)

    found = diagnose(old, new, 0, min_cell, seed)
    explanation, recent, point = found.explanation, new.take(new.periods >= found.start), None
    if period and (onset := found.onset):
        labels = names[onset.first], names[onset.earliest], names[onset.latest]
        point = ChangePoint(*labels, len(names) - onset.first)
    causes = [(c.name, c.kind, explanation.share(c), c.is_new) for c in explanation.causes]
    return ChangeExplanation(
        pl.DataFrame(causes, _CAUSES, orient="row"),
        _waterfall(explanation, z),
        pl.DataFrame([_segment(each, recent) for each in found.segments], _SEGMENTS, orient="row"),
        point,
        names[found.start] if period else None,
    )


def _waterfall(explanation: Explanation, z: float) -> pl.DataFrame:
    steps: list[tuple[str, Effect]] = [
        ("reference", explanation.before),
        *((step.name, step.effect) for step in explanation.steps),
        ("unexplained", Effect(explanation.unexplained, np.full(2, np.nan))),
        ("now", explanation.after),
    ]
    rows = [
        (metric, name, effect.values[at], *effect.intervals(z)[at])
        for at, metric in enumerate(("gini", "ratio"))
        for name, effect in steps
    ]
    columns = ["metric", "step", "value", "lower", "upper"]
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None)


def _segment(segment: Segment, rows: Rows) -> tuple[Any, ...]:
    flags = segment.flags(rows)
    observed, predicted = rows.total(rows.y * flags), rows.total(rows.pd * flags)
    return segment.rule, flags.sum(), observed, predicted, observed / predicted, segment.p_value
