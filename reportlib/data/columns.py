"""Give a column its type, from its role in the model and from all of its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from reportlib.data.cells import (
    NO,
    NO_LABEL,
    YES,
    as_text,
    listed,
    only_where,
    tidy_labels,
    without_blanks,
    without_markers,
    without_values,
)
from reportlib.data.dates import date_readings, excel_days, without_time
from reportlib.data.headers import folded
from reportlib.data.limits import check_limit
from reportlib.data.numbers import Numbers, other_units, plain_numbers, read_numbers
from reportlib.data.table import Table
from reportlib.errors import DataError

_FEW = 20  # so many distinct numbers may well be the classes of a category
_MOST_CODES = 1000  # past this, digits that a typed source holds as text are amounts
_MOST_DAYS = 40_000
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass
class Columns:
    """Reads the columns of `table`. A method raises DataError for cells that it cannot read.

    Parameters
    ----------
    table
        The cells.
    numeric
        The columns that may hold numbers. They settle what 1.234 means in each other.
    decimal, date_order, missing
        The settings of those names.
    """

    table: Table
    numeric: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | Mapping[str, Sequence[str]] | None = None
    notes: list[str] = field(default_factory=list)  # they name no cell's value
    _scope: pl.Series | None = None
    _read: dict[str, tuple[Numbers, pl.Series | None]] = field(default_factory=dict)

    def number(self, name: str) -> pl.Series:
        """Float64, empty for NaN."""
        column = self._cells(name)
        if column.dtype.is_temporal():
            raise DataError(f"Column {name!r} must hold numbers, but holds dates or times.")
        if column.dtype == pl.Float32:  # by way of text, 0.1 stays 0.1
            return _without_nan(column.cast(pl.String).cast(pl.Float64))
        if column.dtype != pl.String:
            return _without_nan(column.cast(pl.Float64))
        numbers, text = self._numbers(name)
        if text is None:
            return _without_nan(numbers.values)
        fix = "Correct them or, if they mean empty, list them under missing."
        self.refuse(name, _unread(text, numbers.values), "must hold numbers, but does not", fix)
        mixed = other_units(text, numbers.values)
        self.refuse(name, mixed, "has another unit (% or a currency)", "Use one throughout.")
        if numbers.with_comma is None or self._decimal(name, numbers, text) == ".":
            return numbers.values
        return numbers.with_comma

    def label(self, name: str) -> pl.Series:
        """Text, such as a segment or a grade. Leading zeros are kept."""
        text = as_text(self._cells(name))
        markers = () if self.table.typed or self._missing(name) is not None else NO_LABEL
        labels = tidy_labels(text, markers)
        if markers and labels.null_count() > text.null_count() and (count := (text == "NA").sum()):
            self.notes.append(
                f"Column {name!r}: NA was read as empty in {count:,} rows. If it is a category, "
                f'set missing = {{ "{name}" = [] }}.'
            )
        return labels

    def identifier(self, name: str) -> pl.Series:
        """As `label`, but refuses long numbers that have lost their last digits."""
        column = self._cells(name)
        if column.dtype.is_integer():
            return column.cast(pl.String)
        if column.dtype.is_float():
            rounded = column.fill_nan(None).abs() >= 2 ** (53 if column.dtype == pl.Float64 else 24)
        else:
            rounded = as_text(column).str.contains(r"^[0-9][.,][0-9]+[eE]\+[0-9]+$")
        fix = "Different identifiers may have become the same. Export the column as text."
        self.refuse(name, rounded, "holds identifiers that were rounded", fix)
        return self.label(name)

    def flag(self, name: str, event: Sequence[str] = ()) -> pl.Series:
        """Int8: 1 for yes, true, 1 or else one of `event`, and 0 for the opposite."""
        column = self._cells(name)
        distinct = column.unique(maintain_order=True).drop_nulls()
        words = tidy_labels(without_markers(as_text(distinct)), ()).str.to_lowercase()
        if words.str.contains("^[0-9][.,e]").any():  # 1,00 and 1E+00
            values = read_numbers(words).values.cast(pl.String).str.strip_suffix(".0")
            words = values.zip_with(values.is_not_null(), words)
        if event:
            flags = self._events(name, words, event)
        else:
            flags = words.is_in(YES).set(~words.is_in(YES + NO).fill_null(False), None)
            other = distinct.filter(_unread(words, flags))
            self.refuse(
                name,
                column.is_in(other.implode()) if len(other) else None,
                "must hold 0 and 1, yes and no or true and false, but does not",
                f"Its values are {listed(words)}. For a target, say which is the event, as in "
                'event = "bad"; list values that mean not known under missing.',
            )
        if distinct.is_empty():
            return column.cast(pl.Int8)
        return column.replace_strict(distinct, flags.cast(pl.Int8), default=None)

    def period(self, name: str) -> pl.Series:
        """Dates, or else the labels as text."""
        column = self._cells(name)
        if column.dtype in (pl.Date, pl.Datetime):
            return column.dt.date()
        text = without_time(as_text(column))
        written = text.unique().drop_nulls().sort()
        check_limit(len(written), _MOST_DAYS, f"Column {name!r}", "values", "Is it the period?")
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
        return text.replace_strict(written, first, default=None)

    def feature(self, name: str) -> pl.Series:
        """Numbers if the cells are numbers, or else labels."""
        dtype = self.table.frame[name].dtype
        if dtype.is_numeric() or dtype == pl.Null or not self.table.frame[name].count():
            return self.number(name)
        if self.holds_dates(name):
            raise DataError(
                f"Column {name!r} holds dates, which always drift. Take it out of features, or "
                "replace it by an age in months."
            )
        return self.number(name) if dtype == pl.String and self._amounts(name) else self.label(name)

    def natural(self, name: str) -> pl.Series:
        """The type that a database would give the column, for use in `where`."""
        if self.holds_dates(name):
            return self.period(name)
        if self.table.typed:
            column = self._cells(name)
            return column.fill_nan(None) if column.dtype.is_float() else column
        column = self.feature(name)
        is_flag = column.dtype == pl.String and column.is_in(["true", "false"]).all()
        return column == "true" if is_flag else column

    def holds_dates(self, name: str) -> bool:
        """Whether the column's first values are dates, other than bare numbers such as 20240131."""
        column = self._cells(name)
        if column.dtype != pl.String:
            return column.dtype in (pl.Date, pl.Datetime)
        head = without_time(without_markers(column.drop_nulls().head(50))).drop_nulls()
        if head.is_empty() or head.str.contains(r"^[0-9]+$|^[^0-9]*$").any():
            return False
        return any(all(days) for days in date_readings(head.to_list(), None).values())

    def stray_words(self, name: str) -> pl.Series:
        """The distinct cells of a text column that are neither empty nor numbers."""
        numbers, text = self._numbers(name)
        if text is None:
            return pl.Series(dtype=pl.String)
        return text.filter(_unread(text, numbers.values)).unique(maintain_order=True)

    def restrict(self, scope: pl.Series, but: Sequence[str]) -> None:
        """Empty the rows outside `scope` in all columns `but` some: their faults do not matter."""
        cells = [c if c.name in but else only_where(c, scope) for c in self.table.frame]
        self.table, self._scope, self._read = (
            replace(self.table, frame=pl.DataFrame(cells)),
            scope,
            {},
        )

    def refuse(self, name: str, rows: pl.Series | None, fault: str, fix: str) -> None:
        """Raise DataError, with the first rows and values, if any of `rows` is true."""
        if rows is not None and self._scope is not None:
            rows &= self._scope
        if rows is not None and rows.any():
            raise DataError(f"Column {name!r} {fault} in {self.table.examples(name, rows)}. {fix}")

    def _cells(self, name: str) -> pl.Series:
        column = self.table.frame[name]
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration, pl.Time):
            raise DataError(
                f"Column {name!r} is of type {column.dtype}. Convert it to numbers or text."
            )
        if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
            column = column.cast(pl.String)
        missing = self._missing(name)
        return without_values(column, missing) if missing else column

    def _missing(self, name: str) -> Sequence[str] | None:
        if not isinstance(self.missing, Mapping):
            return self.missing
        return next((v for key, v in self.missing.items() if folded(key) == folded(name)), None)

    def _numbers(self, name: str) -> tuple[Numbers, pl.Series | None]:
        """A text column as numbers and, unless they were plain ones, the text that was read."""
        if name not in self._read:
            text = self._cells(name)
            numbers = plain_numbers(text) or plain_numbers(text := without_markers(text))
            self._read[name] = (numbers, None) if numbers else (read_numbers(text), text)
        return self._read[name]

    def _decimal(self, name: str, numbers: Numbers, text: pl.Series) -> str:
        """The decimal mark of a column that does not show it."""
        if self.decimal:
            return self.decimal
        proven = {
            self._numbers(other)[0].decimal
            for other in self.numeric
            if self.table.frame.schema.get(other) == pl.String
            and self.stray_words(other).is_empty()
        } - {None}
        if not proven and not text.str.contains(",").any():
            proven = {self.table.presumed_decimal}
        mark = proven.pop() if len(proven) == 1 else None
        differ = numbers.values != numbers.with_comma
        # Among 612 and 87, many such as 2,213 are thousands, whatever the other columns say.
        fractions = mark and text.str.contains(mark, literal=True).any()
        whole = (~differ & (numbers.values != 0)).any()
        if not mark or (fractions and whole and text.filter(differ).n_unique() > _FEW):
            self.refuse(
                name,
                differ,
                "has numbers that can be fractions or thousands",
                'Set decimal = "." if 1.234 is a fraction and 1,234 a thousand, or decimal = ",".',
            )
        return mark or "."

    def _amounts(self, name: str) -> bool:
        """Whether a text feature is a quantity, and not a category."""
        column = self._cells(name)
        if plain_numbers(column.head(200).drop_nulls()) is None or not column.head(200).count():
            distinct = without_markers(column.unique()).drop_nulls()
            if not distinct.str.contains("[0-9]").any():
                return distinct.is_empty()
        numbers, text = self._numbers(name)
        values = numbers.values
        if text is not None and (unread := _unread(text, values)).any():
            kinds, words = values.drop_nulls().n_unique(), text.filter(unread).n_unique()
            rare = unread.sum() < 0.02 * text.count() and kinds > 2
            if rare or kinds > max(_FEW, words):
                self.refuse(
                    name,
                    unread,
                    "holds numbers, but not",
                    "Correct them, or list them under missing if they mean empty. If the feature "
                    "is a category, list it under categorical.",
                )
            if values.count() > unread.sum():
                self.notes.append(f"Column {name!r} mixes numbers and words: it is a category.")
            return False
        if numbers.decimal or text is not None or not values.count():
            return True
        return not self._codes(name, column, values)

    def _codes(self, name: str, text: pl.Series, values: pl.Series) -> bool:
        """Whether whole numbers are codes: they have leading zeros, or are text by design."""
        padded = text.filter(text.str.starts_with("0")).str.contains(r"^0[0-9]{1,5}$").any()
        if padded or (self.table.typed and values.n_unique() <= _MOST_CODES):
            cause = "have leading zeros" if padded else "are stored as text"
            self.notes.append(f"Column {name!r} is a category, because its numbers {cause}.")
            return True
        return False

    def _events(self, name: str, words: pl.Series, event: Sequence[str]) -> pl.Series:
        named = tidy_labels(pl.Series(list(event)), ()).str.to_lowercase()
        flags = words.is_in(named.implode())
        for same in (YES, NO):  # event = true also means 1 and yes
            if named.is_in(same).all() and words.is_in(YES + NO).all():
                return words.is_in(same)
        if words.filter(~flags).n_unique() > 1:
            raise DataError(
                f"Column {name!r} must hold the event ({listed(named)}) and one other value, but "
                f"holds {listed(words)}. List all that are events under event, and those that "
                "mean not known under missing."
            )
        return flags


def _unread(text: pl.Series, values: pl.Series) -> pl.Series:
    return text.is_not_null() & values.is_null()


def _without_nan(values: pl.Series) -> pl.Series:
    return values.fill_nan(None) if values.is_nan().any() else values
