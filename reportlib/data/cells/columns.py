"""Give a column its type, from its role in the model and from all of its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from reportlib.config.sources import folded
from reportlib.data.cells.dates import (
    date_readings,
    excel_days,
    shifted_midnights,
    swapped_by_spreadsheet,
    timestamps,
    without_time,
)
from reportlib.data.cells.flags import flag_words, is_event, yes_or_no
from reportlib.data.cells.numbers import Numbers, other_units, plain_numbers, read_numbers
from reportlib.data.cells.text import (
    NO_LABEL,
    as_text,
    in_one_spelling,
    only_where,
    quoted,
    tidy_labels,
    unread,
    without_blanks,
    without_markers,
    without_values,
)
from reportlib.data.limits import check_limit
from reportlib.data.sources.raw import RawData
from reportlib.errors import DataError

_MAX_AMBIGUOUS = 20  # distinct numbers such as 2,213 that another column may settle
_MAX_DAYS = 40_000
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass
class Columns:
    """Reads the columns of `raw`. A method raises DataError for cells that it cannot read.

    Parameters
    ----------
    raw
        The cells.
    numeric
        The columns that may hold numbers. They settle what 1.234 means in each other.
    decimal, date_order, missing, timezone
        The settings of those names.
    """

    raw: RawData
    numeric: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | Mapping[str, Sequence[str]] | None = None
    timezone: str | None = None
    notes: list[str] = field(default_factory=list)  # they name no cell's value
    _scope: pl.Series | None = None
    _read: dict[str, tuple[Numbers, pl.Series | None]] = field(default_factory=dict)

    def number(self, name: str) -> pl.Series:
        """The column as Float64, with null for NaN."""
        column = self.cells(name)
        if column.dtype.is_temporal():
            raise DataError(f"Column {name!r} must hold numbers, but holds dates or times.")
        if column.dtype == pl.Float32:  # by way of text, 0.1 stays 0.1
            return _without_nan(column.cast(pl.String).cast(pl.Float64))
        if column.dtype != pl.String:
            return _without_nan(column.cast(pl.Float64))
        numbers, text = self.numbers(name)
        if text is None:
            return _without_nan(numbers.values)
        fix = "Correct them or, if they mean empty, list them under missing."
        if numbers.decimal:
            fix = f"The others have the decimal mark {numbers.decimal!r}. {fix}"
        self.refuse(name, unread(text, numbers.values), "must hold numbers, but does not", fix)
        mixed = other_units(text, numbers.values)
        self.refuse(name, mixed, "has another unit (% or a currency)", "Use one throughout.")
        if numbers.with_comma is None or self._decimal(name, numbers, text) == ".":
            return numbers.values
        return numbers.with_comma

    def label(self, name: str) -> pl.Series:
        """The column as text, such as a segment or a grade. Leading zeros are kept."""
        text = as_text(self.cells(name))
        markers = () if self.raw.typed or self.missing_values(name) is not None else NO_LABEL
        labels = tidy_labels(text, markers)
        if markers and labels.null_count() > text.null_count() and (count := (text == "NA").sum()):
            self.notes.append(
                f"Column {name!r}: NA was read as empty in {count:,} rows. If it is a category, "
                f'set missing = {{ "{name}" = [] }}.'
            )
        return labels

    def category(self, name: str) -> pl.Series:
        """As `label`, with one spelling for each value: North for NORTH, and true for 1."""
        labels = self.label(name)
        merged = in_one_spelling(labels)
        if merged is not labels:
            self.notes.append(
                f"Column {name!r} spells a value in several ways: each counts as one."
            )
        return merged

    def identifier(self, name: str) -> pl.Series:
        """As `label`, but refuses long numbers that have lost their last digits."""
        column = self.cells(name)
        if column.dtype.is_integer():
            return column.cast(pl.String)
        if column.dtype.is_float():
            rounded = column.fill_nan(None).abs() >= 2 ** (53 if column.dtype == pl.Float64 else 24)
        elif _is_plain(text := as_text(column)):
            return text
        else:
            rounded = text.str.contains(r"^[0-9][.,][0-9]+[eE]\+[0-9]+$")
        fix = "Different identifiers may have become the same. Export the column as text."
        self.refuse(name, rounded, "holds identifiers that were rounded", fix)
        return self.label(name)

    def flag(self, name: str, event: Sequence[str] = ()) -> pl.Series:
        """The column as Int8: 1 for yes, true, 1 or else one of `event`, and 0 for the opposite."""
        column = self.cells(name)
        distinct = column.unique(maintain_order=True).drop_nulls()
        words = flag_words(distinct)
        flags = is_event(words, event, name) if event else yes_or_no(words)
        if not event:
            other = distinct.filter(unread(words, flags))
            self.refuse(
                name,
                column.is_in(other.implode()) if len(other) else None,
                "must hold 0 and 1, yes and no or true and false, but does not",
                f"Its values are {quoted(words)}. For a target, say which is the event, as in "
                'event = "bad"; list values that mean not known under missing. For a realised '
                'LGD or CCF, set kind = "lgd" or "ccf".',
            )
        if distinct.is_empty():
            return column.cast(pl.Int8)
        return column.replace_strict(distinct, flags.cast(pl.Int8), default=None)

    def period(self, name: str) -> pl.Series:
        """The column as dates, or else as labels such as 2024-Q1."""
        column = self._in_local_time(name)
        if column.dtype in (pl.Date, pl.Datetime):
            column = column.dt.date()
            distinct = column.unique().drop_nulls()
            distinct = distinct.filter(distinct.dt.year().is_between(1900, 2199))
            self._refuse_swapped(name, column, distinct, distinct)
            return column
        text = without_time(as_text(column))
        written = text.unique().drop_nulls().sort()
        check_limit(len(written), _MAX_DAYS, f"Column {name!r}", "values", "Is it the period?")
        tidy = tidy_labels(without_markers(without_time(without_blanks(written))), ())
        written, tidy = written.filter(tidy.is_not_null()), tidy.drop_nulls()
        if tidy.is_empty():
            return pl.repeat(None, len(text), dtype=pl.String, eager=True).alias(name)
        readings = date_readings(tidy.to_list(), self.date_order)
        if not readings and (days := excel_days(tidy.to_list())):
            self.notes.append(f"Column {name!r} was read as Excel's day numbers.")
            readings = {"excel": days}
        if not readings:
            return text.replace_strict(written, tidy, default=None)
        first, *others = (pl.Series(days, dtype=pl.Date) for days in readings.values())
        self.refuse(
            name,
            text.is_in(written.filter(first.is_null()).implode()) if first.has_nulls() else None,
            "holds dates, but not",
            "Write all in one way, or list values that mean empty under missing.",
        )
        if others:
            self.refuse(
                name,
                text.is_in(written.filter(first != others[0]).implode()),
                f"has dates that can be read {' or '.join(_ORDERS[o] for o in readings)}",
                "Set " + " or ".join(f'date_order = "{order}"' for order in readings) + ".",
            )
        self._refuse_swapped(name, text, written, first)
        return text.replace_strict(written, first, default=None)

    def _in_local_time(self, name: str) -> pl.Series:
        """The cells, with timestamps in UTC converted to `timezone`."""
        column = self.cells(name)
        distinct = column.unique().drop_nulls()
        if (stamps := timestamps(distinct)) is None:
            return column
        shifted = distinct.filter(shifted_midnights(stamps))
        if not self.timezone:
            self.refuse(
                name,
                column.is_in(shifted.implode()) if len(shifted) else None,
                "seems to hold local midnights as UTC, which puts them in the wrong period,",
                'Set timezone = "Europe/Berlin" or your own zone, or "UTC" if the dates are right.',
            )
            return column
        try:
            local = stamps.dt.convert_time_zone(self.timezone)
        except pl.exceptions.PolarsError:
            raise DataError(
                f'timezone = {self.timezone!r} is no time zone. Use a name such as "Europe/Berlin".'
            ) from None
        if getattr(stamps.dtype, "time_zone", None) or len(shifted):
            return column.replace_strict(distinct, local.dt.date(), default=None)
        return column

    def _refuse_swapped(
        self, name: str, column: pl.Series, distinct: pl.Series, days: pl.Series
    ) -> None:
        """Raise DataError if `days`, the dates of the `distinct` cells, have months for days."""
        if swapped := swapped_by_spreadsheet(distinct.cast(pl.String).to_list(), days.to_list()):
            self.refuse(
                name,
                column.cast(pl.String).is_in(swapped),
                "seems to have day and month exchanged",
                "Excel does this to days 1 to 12 when it opens a file with dates in another order "
                "than its own. Use the original file, or export the dates as YYYY-MM-DD.",
            )

    def stray_words(self, name: str) -> pl.Series:
        """The distinct cells of a text column that are neither empty nor numbers."""
        numbers, text = self.numbers(name)
        if text is None:
            return pl.Series(dtype=pl.String)
        return text.filter(unread(text, numbers.values)).unique(maintain_order=True)

    def restrict(self, scope: pl.Series, but: Sequence[str]) -> None:
        """Empty the rows outside `scope` in all columns `but` some: their faults do not matter."""
        cells = [c if c.name in but else only_where(c, scope) for c in self.raw.frame]
        self.raw, self._scope = replace(self.raw, frame=pl.DataFrame(cells)), scope
        self._read.clear()

    def with_deferred(self, names: Sequence[str]) -> "Columns":
        """A copy that holds those of the deferred `names` too that the source has."""
        assert self.raw.read
        table, scope = self.raw.read(names), self._scope
        cells = [c if scope is None else only_where(c, scope) for c in table.frame]
        frame, missing = self.raw.frame.with_columns(cells), table.missing_columns
        return replace(self, raw=replace(self.raw, frame=frame, missing_columns=missing), _read={})

    def refuse(self, name: str, rows: pl.Series | None, fault: str, fix: str) -> None:
        """Raise DataError, with the first rows and values, if any of `rows` is true."""
        if rows is not None and self._scope is not None:
            rows &= self._scope
        if rows is not None and rows.any():
            raise DataError(f"Column {name!r} {fault} in {self.raw.examples(name, rows)}. {fix}")

    def cells(self, name: str) -> pl.Series:
        """The column as the source has it, less the values listed under `missing`."""
        column = self.raw.frame[name]
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration, pl.Time):
            raise DataError(
                f"Column {name!r} is of type {column.dtype}. Convert it to numbers or text."
            )
        if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
            column = column.cast(pl.String)
        missing = self.missing_values(name)
        return without_values(column, missing) if missing else column

    def missing_values(self, name: str) -> Sequence[str] | None:
        """What the setting `missing` lists for the column, or None if it says nothing of it."""
        if not isinstance(self.missing, Mapping):
            return self.missing
        return next((v for key, v in self.missing.items() if folded(key) == folded(name)), None)

    def numbers(self, name: str) -> tuple[Numbers, pl.Series | None]:
        """A text column as numbers and, unless they were plain ones, the text that was read."""
        if name not in self._read:
            text = self.cells(name)
            numbers = plain_numbers(text) or plain_numbers(text := without_markers(text))
            self._read[name] = (numbers, None) if numbers else (read_numbers(text), text)
        return self._read[name]

    @cached_property
    def _proven_marks(self) -> set[str]:
        """The decimal marks that the columns of nothing but numbers show."""
        on_disk = [name for name in self.raw.deferred if name not in self.raw.frame]
        marks = {
            (self.with_deferred([name]) if name in on_disk else self)._proven_mark(name)
            for name in self.numeric
        }
        return {mark for mark in marks if mark}

    def _proven_mark(self, name: str) -> str | None:
        is_text = self.raw.frame.schema.get(name) == pl.String
        is_proof = is_text and self.stray_words(name).is_empty()
        return self.numbers(name)[0].decimal if is_proof else None

    def _decimal(self, name: str, numbers: Numbers, text: pl.Series) -> str:
        """The decimal mark of a column that does not show it."""
        if self.decimal:
            return self.decimal
        proven: set[str | None] = set(self._proven_marks)
        if not proven and not text.str.contains(",").any():
            proven = {self.raw.default_decimal}
        mark = proven.pop() if len(proven) == 1 else None
        differ = numbers.values != numbers.with_comma
        # Among 612 and 87, many such as 2,213 are thousands, whatever the other columns say.
        fractions = mark and text.str.contains(mark, literal=True).any()
        whole = (~differ & (numbers.values != 0)).any()
        if not mark or (fractions and whole and text.filter(differ).n_unique() > _MAX_AMBIGUOUS):
            self.refuse(
                name,
                differ,
                "has numbers that can be fractions or thousands",
                'Set decimal = "." if 1.234 is a fraction and 1,234 a thousand, or decimal = ",".',
            )
        return mark or "."


def _is_plain(text: pl.Series) -> bool:
    """Whether no cell needs tidying: one pass tells, where finding distinct ids takes longer."""
    return text.str.contains(r"^[A-Za-z_-]*[0-9][0-9A-Za-z_/-]*$").all()


def _without_nan(values: pl.Series) -> pl.Series:
    return values.fill_nan(None) if values.is_nan().any() else values
