"""For `estimate_performance`: the dates of events in a caller's frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from reportlib.errors import InputError
from reportlib.estimation.early import Timing, early_estimate
from reportlib.estimation.inputs import Columns
from reportlib.estimation.reference import Reference
from reportlib.estimation.tracking import Band
from reportlib.metrics.follow_up import (
    EVENT,
    FollowUp,
    date_faults,
    dates_until,
    first_and_last_days,
    follow_up,
)
from reportlib.metrics.inputs import Floats, Integers, check_count
from reportlib.periods import Frequency, days_of


@dataclass(frozen=True, slots=True)
class Dates:
    """The columns that date a row, its event and its exit; the window's `months`; the cut-off."""

    period: str
    event_date: str
    exit_date: str | None
    months: int
    as_of: date
    frequency: Frequency | None

    def follow(self, columns: Columns) -> FollowUp:
        """What was known of each row by the cut-off, within its window."""
        first, start = first_and_last_days(columns.get(self.period), self.period, self.frequency)
        if start.has_nulls():
            raise InputError(
                f"Column {self.period!r} of {columns.name} has empty dates. Fill them."
            )
        event, left = (
            dates_until(columns.get(name), name, self.as_of) if name else start.clear(len(start))
            for name in (self.event_date, self.exit_date)
        )
        for ending, broken, fault, fix in date_faults(first, event, left):
            if count := broken.sum():
                name = self.event_date if ending == EVENT else self.exit_date
                raise InputError(
                    f"Column {name!r} of {columns.name} {fault} in {count:,} rows. {fix}"
                )
        return follow_up(start, event, left, self.as_of).until(self.months)

    def outcomes(self, reference: Columns, target: str | None) -> Floats:
        """The reference's outcomes, which must be mature and agree with its `target`."""
        seen = self.follow(reference)
        if young := (seen.age < self.months).sum():
            raise InputError(
                f"{young:,} rows of reference are under {self.months} months old on {self.as_of}. "
                "End the reference earlier."
            )
        y = seen.events.astype(float)
        if target and (differ := (reference.outcomes(target) != y).sum()):
            raise InputError(
                f"Column {self.event_date!r} of reference disagrees with {target!r} in {differ:,} "
                "rows. Correct them, check outcome_months, or leave target out."
            )
        return y

    def bands(
        self,
        fitted: Reference,
        reference: Columns,
        current: Columns,
        parts: Sequence[Integers],
        level: float,
    ) -> list[list[Band | None]]:
        """For each part of `current`, the estimate of each of `METRICS` from early outcomes."""
        timing, seen = Timing(fitted, self.follow(reference), self.months), self.follow(current)
        periods = ((current.rows(part, with_features=False), seen.take(part)) for part in parts)
        return [early_estimate(timing, *period, level).bands for period in periods]


def read_dates(
    period: str | None,
    event_date: str | None,
    exit_date: str | None,
    months: int | None,
    as_of: date | str | None,
    frequency: Frequency | None,
) -> Dates:
    """The arguments, checked."""
    if period is None or event_date is None or months is None or as_of is None:
        raise InputError(
            "Early outcomes need period, event_date, outcome_months and outcomes_as_of, as in "
            'period="granted", event_date="defaulted", outcome_months=12, '
            'outcomes_as_of="2025-03-31".'
        )
    check_count(months, "outcome_months")
    span = days_of(str(as_of.date() if isinstance(as_of, datetime) else as_of))
    if span is None or span[1] > date.today():
        raise InputError(
            f"outcomes_as_of must be a day that has come, such as 2025-03-31, but is {as_of!r}."
        )
    return Dates(period, event_date, exit_date, months, span[1], frequency)
