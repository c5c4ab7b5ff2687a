"""A model's rows divided into the reference and the monitored periods, with their maturity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import numpy as np
import polars as pl

from reportlib.config import Model, Setup
from reportlib.data import roles
from reportlib.data.amounts import STILL_OPEN
from reportlib.data.batches import is_large
from reportlib.data.cohorts import IN_DEFAULT, draw_cohorts, needs_months, performing
from reportlib.data.decisions import DECLINED_EVENTS, check_cutoff
from reportlib.data.follow_up import BOTH_DATES
from reportlib.data.limits import MAX_PERIODS
from reportlib.data.load import Loaded, load_rows
from reportlib.data.ordering import own_order
from reportlib.data.outcomes import LOST_EVENTS
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import concealing
from reportlib.data.spill import Spill
from reportlib.errors import DataError, InputError, SettingsError
from reportlib.periods import Period, add_months, find_period, parse_periods, periods_until
from reportlib.results import REFERENCE

UNDATED = "No date or period"
OUT_OF_SCOPE = "Outside the population (the setting `where`)"
BESIDE_REFERENCE = "Not in the reference, but dated in or before its periods"

_BOOKKEEPING = (roles.IN_REFERENCE, roles.IN_SCOPE, roles.BOTH_DATES, roles.DECLINED_EVENT)
_NOTED = {roles.BOTH_DATES: BOTH_DATES, roles.DECLINED_EVENT: DECLINED_EVENTS}


@dataclass(frozen=True, eq=False)
class Book:
    """Every period of a model. `portfolio` cuts it off at a report's period."""

    setup: Setup
    reference: Sample
    reference_periods: tuple[Period, ...]
    periods: dict[Period, Sample]
    excluded: list[tuple[str, Period | None, int]]
    counts: dict[str, int]
    earlier_sizes: tuple[float, ...] = ()
    noted: Sequence[tuple[str, Period | None, int]] = ()  # as `excluded`, of rows that are kept

    def select(self, wanted: Sequence[str] = ()) -> list[str]:
        """The labels that `wanted` means: each a period, `all` or `A..B`. None is the latest."""
        chosen: set[Period] = set()
        for text in wanted or [""]:
            if text == "all":
                chosen.update(self.periods)
            elif ".." in text:
                chosen.update(self._between(*text.split("..", 1)))
            else:
                chosen.add(self._find(text))
        return [period.label for period in sorted(chosen)]

    def portfolio(self, period: str = "") -> Portfolio:
        """What the report for `period`, by default the latest, may see."""
        last = self._find(period)
        excluded, counts = _totals(self.excluded, last), self.counts | _totals(self.noted, last)
        reference, *samples = self._shown[: 2 + list(self.periods).index(last)]
        span = _span(self.reference_periods) or "a separate sample"
        return Portfolio(
            self.setup, reference, span, tuple(samples), excluded, counts, self.earlier_sizes
        )

    @cached_property
    def _shown(self) -> list[Sample]:
        min_cell = self.setup.model.policy.min_cell
        return [concealing(sample, min_cell) for sample in (self.reference, *self.periods.values())]

    def _find(self, text: str) -> Period:
        if not text:
            return max(self.periods)
        if found := find_period(text, self.periods):
            return found
        inside = find_period(text, self.reference_periods)
        cause = "lies inside the reference" if inside else "is not in the data"
        raise SettingsError(
            f"{self.setup.name}: the period {text!r} {cause}. Choose one from "
            f"{_span(list(self.periods))}."
        )

    def _between(self, first: str, last: str) -> list[Period]:
        known = sorted({*self.reference_periods, *self.periods})
        chosen = periods_until(last, known) if last else known
        if first and (start := find_period(first, known)):
            chosen = [period for period in chosen if period >= start]
        elif first:
            chosen = sorted(set(chosen) - set(_before(first, known)))
        if monitored := [period for period in chosen if period in self.periods]:
            return monitored
        raise SettingsError(
            f"{self.setup.name}: no monitored period lies in {first}..{last}. Choose from "
            f"{_span(list(self.periods))}."
        )


def _totals(counts: Sequence[tuple[str, Period | None, int]], last: Period) -> dict[str, int]:
    """By cause, the rows of the periods up to `last` and those of none."""
    totals: dict[str, int] = {}
    for cause, dated, count in counts:
        if count and (dated is None or dated <= last):
            totals[cause] = totals.get(cause, 0) + count
    return totals


def open_book(
    setup: Setup, loaded: Loaded | None = None, *, ordered: bool = True, format_1: bool = False
) -> Book:
    """Read a model's data, unless it is given, and divide it.

    Unless they are `ordered`, the samples keep the source's order, and serve only to be counted.
    With `format_1`, the samples are those whose hashes a manifest of that format holds: in the
    source's order, and with every row and due outcome. No report is built from them.
    """
    loaded = loaded or load_rows(setup)
    try:
        return _divide(setup, loaded, ordered and not format_1, format_1)
    except InputError as error:
        raise DataError(*(f"{setup.name}: {problem}" for problem in error.args)) from None


def _divide(setup: Setup, loaded: Loaded, ordered: bool, format_1: bool) -> Book:
    model = setup.model
    if model.outcomes_as_of and model.outcomes_as_of > date.today() and not format_1:
        raise DataError(
            f"outcomes_as_of is {model.outcomes_as_of}, which lies in the future, so open cases "
            "would count as good. Give the day up to which the outcomes are known."
        )
    cohorts = draw_cohorts(_by_period(loaded.rows, model), model)
    parts, excluded = cohorts.parts, cohorts.excluded
    in_default: dict[Period | None, tuple[int, int]] = {}
    for period, rows in parts.items():
        in_scope = _in_scope(rows)
        parts[period] = in_scope if format_1 else performing(in_scope, model)
        if left_out := in_scope.height - parts[period].height:
            before, after = (int(x[roles.TARGET].sum()) for x in (in_scope, parts[period]))
            in_default[period] = left_out, before - after
        excluded.append((OUT_OF_SCOPE, period, rows.height - in_scope.height))
        excluded.append((IN_DEFAULT, period, left_out))
    parts = {period: rows for period, rows in parts.items() if rows.height}
    if not parts:
        raise DataError("no row is left. Check the data, and `where` if it is set.")

    counts = {k: n for k, n in loaded.counts.items() if not (format_1 and k == LOST_EVENTS)}
    if loaded.reference is None:
        in_reference = _reference_parts(parts, model)
    else:
        in_scope = _in_scope(loaded.reference)
        kept = in_scope if format_1 else performing(in_scope, model)
        if left_out := loaded.reference.height - in_scope.height:
            counts["Rows of the reference source outside the population"] = left_out
        if left_out := in_scope.height - kept.height:
            counts["Rows of the reference source in default already (a PD of 1)"] = left_out
        in_reference = _by_period(kept, model) if roles.PERIOD in kept else {None: kept}
    # Plain numbers and labels of a separate source say nothing about the order in time.
    separate = loaded.reference is not None
    reference_periods = [p for p in in_reference if p and (p.last_day or not separate)]
    reference = _reference(in_reference, model)

    periods, usual = {}, _known_share(reference.booked.select(*_outcomes_in(reference)))
    undated = STILL_OPEN if model.resolved and model.resolved == model.period else UNDATED
    for period, rows in parts.items():
        if period is None or not _follows(period, reference_periods):
            taken = 0 if separate or period not in in_reference else in_reference[period].height
            excluded.append((BESIDE_REFERENCE if period else undated, period, rows.height - taken))
        else:
            sample = _monitored(period, rows, model, None if format_1 else usual)
            if period in cohorts.set_aside:
                sample = _with_set_aside(sample, cohorts.set_aside[period], model)
            left_out, events = in_default.get(period, (0, 0))
            periods[period] = replace(sample, in_default=(left_out, events * sample.mature))
            usual = _known_share(rows)
    if not periods:
        raise DataError(
            f"no period is left to monitor after the reference ({_span(reference_periods)}). "
            "End the reference earlier, or add later rows."
        )
    check_cutoff((s[roles.SCORE] for s in (reference, *periods.values())), model)
    holds_features = not is_large(loaded.rows.height, len(model.features))
    finished = partial(_finished, spill=loaded.spill, holds=holds_features, ordered=ordered)
    reference = finished(reference)
    periods = {period: finished(sample) for period, sample in periods.items()}
    earlier = in_reference.values() if model.reference.until else ()
    sizes = tuple(Sample.of(REFERENCE, rows, model, mature=True).records for rows in earlier)
    dated = [*parts.items(), *((None, rows) for rows in in_reference.values() if separate)]
    noted = [
        (_NOTED[role], p, int(x[role].sum())) for p, x in dated for role in _NOTED if role in x
    ]
    return Book(setup, reference, tuple(reference_periods), periods, excluded, counts, sizes, noted)


def _finished(
    sample: Sample, spill: Spill | None = None, *, holds: bool = True, ordered: bool = True
) -> Sample:
    """The sample in its own order, with the features that lie on disk."""
    rows = sample.source.collect(engine="in-memory")
    whole = spill.beside if spill and roles.POSITION in rows else pl.DataFrame.lazy
    if ordered:
        rows = rows[own_order(whole(rows), rows.height)]
    return replace(sample, source=whole(rows), holds_features=holds)


def _with_set_aside(sample: Sample, rows: pl.DataFrame, model: Model) -> Sample:
    """The cohort with the rows that it has left out, whose outcomes are hidden if its own are."""
    later = (*roles.FOLLOW_UP, roles.MATCHED, roles.TECHNICAL_DEFAULT)
    rows = rows.drop(*_BOOKKEEPING, *later, strict=False)
    if not sample.mature:
        rows = rows.with_columns(pl.lit(None, rows[roles.TARGET].dtype).alias(roles.TARGET))
        sample = replace(sample, source=sample.source.drop(roles.TECHNICAL_DEFAULT, strict=False))
    aside = Sample.of(sample.label, rows, model, mature=sample.mature, period=sample.period)
    return replace(sample, set_aside=_finished(aside))


def _by_period(rows: pl.DataFrame, model: Model) -> dict[Period | None, pl.DataFrame]:
    """The rows of each period in time order, then those with none."""
    column = rows[roles.PERIOD]
    values = column.drop_nulls().unique().sort()
    periods = parse_periods(values.to_list(), model.frequency)
    if periods and (periods[0].kind == "day" or needs_months(column, periods[0], model)):
        periods = parse_periods(values.to_list(), "month")
    ordered = sorted(set(periods))
    if len(ordered) > MAX_PERIODS:
        raise DataError(
            f"the column {model.period!r} gives {len(ordered):,} periods, and the limit is "
            f"{MAX_PERIODS:,}. Check that it is the right column, or set a longer frequency."
        )
    if not ordered:
        return {None: rows}
    place = {period: index for index, period in enumerate(ordered)}
    places = column.replace_strict(
        values, [place[period] for period in periods], default=len(ordered), return_dtype=pl.UInt16
    ).to_numpy()
    if np.any(places[1:] < places[:-1]):
        rows = rows[np.argsort(places, kind="stable")]
    sizes = np.bincount(places, minlength=len(ordered) + 1)
    starts = np.cumsum(sizes) - sizes
    return {
        period: rows.slice(int(start), int(size))
        for period, start, size in zip([*ordered, None], starts, sizes, strict=True)
        if size
    }


def _in_scope(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(roles.IN_SCOPE) if roles.IN_SCOPE in rows else rows


def _reference_parts(
    parts: dict[Period | None, pl.DataFrame], model: Model
) -> dict[Period | None, pl.DataFrame]:
    dated = [period for period in parts if period]
    if not dated:
        raise DataError(f"the period column {model.period!r} is empty. Name another.")
    if model.reference.until is None:
        chosen = {period: rows.filter(roles.IN_REFERENCE) for period, rows in parts.items()}
        return {period: rows for period, rows in chosen.items() if rows.height}
    return {period: parts[period] for period in periods_until(model.reference.until, dated)}


def _reference(parts: dict[Period | None, pl.DataFrame], model: Model) -> Sample:
    if not any(rows.height for rows in parts.values()):
        asked = model.reference.model_dump(exclude_none=True)
        raise DataError(f"the reference {asked} holds no row. Check it against the data.")
    separate = model.reference.data is not None
    dated = [period for period in parts if period and (period.last_day or not separate)]
    if young := [period for period in dated if not has_matured(period, model)]:
        raise DataError(
            f"the reference includes {_span(young)}, whose outcomes are not mature on "
            f"{model.outcomes_as_of} after {model.outcome_months} months. End it earlier."
        )
    rows = pl.concat(parts.values(), rechunk=False).drop(_BOOKKEEPING, strict=False)
    if rows.select(roles.TARGET, roles.SCORE).drop_nulls().is_empty():
        raise DataError(
            "no row of the reference has both a score and an outcome. Choose a reference that has."
        )
    return Sample.of(REFERENCE, rows, model, mature=True)


def _monitored(period: Period, rows: pl.DataFrame, model: Model, usual: float | None) -> Sample:
    """A period is mature if its outcomes are due and are in. `usual` were, in the period before.

    Events are often recorded first, so a period whose outcomes have only begun to arrive is not.
    """
    rows, outcomes = rows.drop(_BOOKKEEPING, strict=False), rows[roles.TARGET]
    only_events = model.traits.has_events and outcomes.has_nulls() and outcomes.min() == 1
    is_due = has_matured(period, model)
    are_in = usual is None or (not only_events and _known_share(rows) >= usual / 2)
    if is_due and outcomes.count() and are_in:
        return Sample.of(period.label, rows, model, mature=True, period=period)
    rows = rows.with_columns(pl.lit(None, rows[x].dtype).alias(x) for x in _outcomes_in(rows))
    rows = rows.drop(roles.MATCHED, strict=False)
    sample = Sample.of(period.label, rows, model, mature=False, period=period)
    return replace(sample, withheld=outcomes.count() if is_due else 0)


def _outcomes_in(rows: pl.DataFrame | Sample) -> list[str]:
    return [role for role in (roles.TARGET, roles.RESOLVED) if role in rows]


def _known_share(rows: pl.DataFrame) -> float:
    """The share of the rows that have an outcome, leaving aside open workouts and the declined."""
    closed = rows[roles.RESOLVED].count() if roles.RESOLVED in rows else rows.height
    declined = int((~rows[roles.DECISION]).sum()) if roles.DECISION in rows else 0
    return rows[roles.TARGET].count() / max(closed - declined, 1)


def has_matured(period: Period, model: Model) -> bool:
    """Whether the period's outcomes are due by the data's cut-off."""
    if period.last_day is None and model.outcome_months:
        raise DataError(
            f"outcome_months is {model.outcome_months}, but periods such as {period.label!r} have "
            "no dates to count from. Use a date column, or leave the outcomes that are not known "
            "empty and set outcome_months = 0."
        )
    if period.last_day is None or model.outcomes_as_of is None:
        return True
    return add_months(period.last_day, model.outcome_months) <= model.outcomes_as_of


def _follows(period: Period, reference: list[Period]) -> bool:
    if not reference:
        return True
    last = max(reference)
    if period.last_day and last.last_day:
        return period.last_day > last.last_day
    return period.kind != last.kind or period > last


def _before(text: str, known: list[Period]) -> list[Period]:
    """The periods that end before `text` starts, which may be a longer period than theirs."""
    (start,) = parse_periods([text])
    if start.last_day and start.kind in ("month", "quarter", "year") and known[0].last_day:
        months = {"month": 1, "quarter": 3, "year": 12}[start.kind]
        text = add_months(start.last_day, -months).isoformat()
    return periods_until(text, known)


def _span(periods: Sequence[Period]) -> str:
    ends = dict.fromkeys(period.label for period in (*periods[:1], *periods[-1:]))
    return " to ".join(ends)
