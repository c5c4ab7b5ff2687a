"""From dates to months on book: how long each row was watched, and how that ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.metrics.inputs import Flags, Integers
from reportlib.periods import Frequency, days_of

EVENT, EXIT, OPEN = 1, 2, 3
_MONTH_DAYS = 31


@dataclass(frozen=True, slots=True, eq=False)
class FollowUp:
    """What is known of each row, in whole months from its start.

    Attributes
    ----------
    months, ending
        The month, from 1, of its `EVENT` or `EXIT`. A row that is still `OPEN` has its age.
    age
        The months that have passed in full by the cut-off, whether or not it has ended.
    """

    months: Integers
    ending: Integers
    age: Integers

    @property
    def events(self) -> Flags:
        """Whether each row has had the event."""
        return self.ending == EVENT

    def take(self, rows: Flags | Integers) -> Self:
        """Some of the rows."""
        return type(self)(self.months[rows], self.ending[rows], self.age[rows])

    def until(self, age: int | Integers) -> Self:
        """What was known when the rows were at most `age` months old."""
        age = np.minimum(self.age, age)
        ending = np.where(self.months > age, OPEN, self.ending)
        return type(self)(np.minimum(self.months, age), ending, age)


def follow_up(start: pl.Series, event: pl.Series, left: pl.Series, as_of: date) -> FollowUp:
    """The months from each row's `start` to its `event` or the day that it `left`, and which came.

    A month that has not passed in full by `as_of` is not seen, nor is an event in it.

    Examples
    --------
    >>> start, none = pl.Series([date(2024, 1, 31)] * 2), pl.Series([None] * 2, dtype=pl.Date)
    >>> event = pl.Series([date(2024, 3, 1), date(2024, 5, 2)])
    >>> found = follow_up(start, event, none, as_of=date(2024, 5, 15))
    >>> found.months.tolist(), found.events.tolist()
    ([2, 3], [True, False])
    """
    age, end = ages(start, as_of), event.fill_null(left)
    months, days_over = _months_and_days(start, end)
    ended = (months + (days_over > 0)).clip(1).fill_null(pl.Series(age)).to_numpy()
    ending = np.select(
        [event.is_not_null().to_numpy(), end.is_null().to_numpy()], [EVENT, OPEN], EXIT
    )
    return FollowUp(ended, ending, age).until(age)


def ages(start: pl.Series, as_of: date) -> Integers:
    """The whole months from each `start` to `as_of`: 0 if it is later, or empty."""
    months, days_over = _months_and_days(start, pl.Series([as_of]))
    return (months - (days_over < 0)).clip(0).fill_null(0).to_numpy()


def _months_and_days(start: pl.Series, end: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Calendar months, and the days left over. As in `add_months`, a month's end stays its end."""
    day = start.dt.day().cast(pl.Int32).set(_is_month_end(start), _MONTH_DAYS)
    months = 12 * (end.dt.year() - start.dt.year()) + end.dt.month() - start.dt.month()
    days_over = end.dt.day() - day
    at_month_end = (days_over < 0) & _is_month_end(end)
    return months, days_over.set(at_month_end, 0)


def _is_month_end(days: pl.Series) -> pl.Series:
    next_days = (days.cast(pl.Date).to_physical() + 1).cast(pl.Date)
    return next_days.dt.day() == 1  # several times as fast as `dt.month_end`


def first_and_last_days(
    column: pl.Series, name: str, frequency: Frequency | None = None
) -> tuple[pl.Series, pl.Series]:
    """The days that each value spans: one for a date, and more for a period such as 2024-03."""
    if column.dtype in (pl.Date, pl.Datetime):
        return column.dt.date(), column.dt.date()
    if column.dtype.is_float():  # as pandas holds whole numbers with gaps
        column = column.fill_nan(None).cast(pl.Int64, strict=False)
    text = column.cast(pl.String)
    values = text.unique().drop_nulls().sort()
    spans = [days_of(value, frequency) for value in values]
    if None in spans:
        raise InputError(
            f"Column {name!r} must hold dates, but holds {values[spans.index(None)]!r}. Write "
            "them as 2024-03-31 or 2024-03, and leave a cell empty where there is none."
        )
    first, last = (
        text.replace_strict(
            values, pl.Series([s[end] for s in spans if s], dtype=pl.Date), default=None
        )
        for end in (0, 1)
    )
    return first.cast(pl.Date), last.cast(pl.Date)


def dates_until(column: pl.Series, name: str, as_of: date) -> pl.Series:
    """The dates of events or exits, empty after `as_of`. A month stands for its last day."""
    first, last = first_and_last_days(column, name)
    if ((last - first).dt.total_days() >= _MONTH_DAYS).any():
        raise InputError(f"Column {name!r} holds quarters or years. Give the day, or the month.")
    return pl.select(pl.when(last <= as_of).then(last)).to_series()


def date_faults(
    first: pl.Series, event: pl.Series, left: pl.Series
) -> Iterator[tuple[int, pl.Series, str, str]]:
    """For each rule on dates: the ending at fault, the rows that break it, why, and the fix."""
    early = "lies before the row's own date"
    yield (
        EVENT,
        event < first,
        early,
        "Leave out rows that had the event already, or give each row its next event's date.",
    )
    yield EXIT, left < first, early, "Leave out rows that had left already, or correct the date."
    yield (
        EXIT,
        left < event,
        "lies before the date of the row's event",
        "A row that has left can have no event: empty one of the two dates.",
    )
