"""Type a column whose role does not say what it holds: a feature, or a column in `where`."""

import polars as pl

from reportlib.data.cells.columns import Columns
from reportlib.data.cells.dates import date_readings, without_time
from reportlib.data.cells.numbers import plain_numbers, read_numbers
from reportlib.data.cells.text import NO, YES, unread, without_markers
from reportlib.errors import DataError

FEW_CLASSES = 20  # so many distinct whole numbers may well be the classes of a category
_RARE = 0.02  # words in a smaller share of the rows are strays
_MAX_CODES = 1000  # past this, digits that a typed source holds as text are amounts


def feature(columns: Columns, name: str) -> pl.Series:
    """Numbers if the cells are numbers, or else labels."""
    column = columns.raw.frame[name]
    if column.dtype == pl.Float32 and column.head(2000).n_unique() > 1990:
        # With no ties to keep, the slow way to its shortest decimals would change no bin.
        return columns.cells(name).cast(pl.Float64).fill_nan(None)
    if column.dtype.is_numeric() or not column.count():
        return columns.number(name)
    if holds_dates(columns, name):
        raise DataError(
            f"Column {name!r} holds dates, which always drift. Take it out of features, or "
            "replace it by an age in months."
        )
    is_amount = column.dtype == pl.String and _is_amount(columns, name)
    return columns.number(name) if is_amount else columns.category(name)


def sql_column(columns: Columns, name: str) -> pl.Series:
    """The column in the type that a database would give it."""
    if holds_dates(columns, name):
        return columns.period(name)
    if columns.raw.typed:
        column = columns.cells(name)
        return column.fill_nan(None) if column.dtype.is_float() else column
    column = feature(columns, name)
    is_flag = column.dtype == pl.String and column.is_in(["true", "false"]).all()
    return column == "true" if is_flag else column


def holds_dates(columns: Columns, name: str) -> bool:
    """Whether most cells, sampled from top to bottom, are dates. 20240131 counts as a number."""
    column = columns.cells(name)
    if column.dtype != pl.String:
        return column.dtype in (pl.Date, pl.Datetime)
    some = without_markers(column.drop_nulls().gather_every(column.count() // 50 + 1)).drop_nulls()
    likely = without_time(some.filter(some.str.contains(r"[0-9][^0-9]+[0-9]+[^0-9]|\pL{3}")))
    readings = date_readings(likely.filter(likely.str.contains("[0-9]")).to_list(), None)
    return any(sum(map(bool, days)) > len(some) / 2 for days in readings.values())


def _is_amount(columns: Columns, name: str) -> bool:
    """Whether a text feature is a quantity, and not a category."""
    column = columns.cells(name)
    if plain_numbers(column.head(200)) is None:  # spares reading every row of words as a number
        distinct = without_markers(column.unique()).drop_nulls()
        some_number = read_numbers(distinct.head(100)).values.count()
        if not some_number and not read_numbers(distinct).values.count():
            return distinct.is_empty()
    numbers, text = columns.numbers(name)
    values = numbers.values
    if text is None:
        return bool(numbers.decimal) or not values.count() or not _is_code(columns, name, values)
    if not (words := unread(text, values)).any():
        return True
    kinds, word_kinds = values.drop_nulls().n_unique(), text.filter(words).n_unique()
    rare = words.sum() < _RARE * text.count() and kinds > 2
    if rare or kinds > max(2 if numbers.decimal else FEW_CLASSES, word_kinds):
        fix = (
            "Correct them, or list them under missing if they mean empty. If the feature is a "
            "category, list it under categorical."
        )
        columns.refuse(name, words, "holds numbers, but not", fix)
    if values.count() > words.sum() and not text.str.to_lowercase().is_in(YES + NO).all():
        columns.notes.append(f"Column {name!r} is a category, because it mixes numbers and words.")
    return False


def _is_code(columns: Columns, name: str, values: pl.Series) -> bool:
    """Whether whole numbers are codes: they have leading zeros, or are text by design."""
    text = columns.cells(name)
    padded = text.str.contains(r"^\s*0[0-9]{1,5}\s*$").any()
    if padded or (columns.raw.typed and values.n_unique() <= _MAX_CODES):
        cause = "have leading zeros" if padded else "are stored as text"
        columns.notes.append(f"Column {name!r} is a category, because its numbers {cause}.")
        return True
    return False
