"""The population that a model is validated on: the setting `where`."""

import re

import polars as pl

from reportlib.data.cells.columns import Columns
from reportlib.data.cells.inferred import holds_dates, sql_column
from reportlib.data.cells.text import as_text, only_where, without_case
from reportlib.errors import DataError

_MARKER_OR_LABEL = ("NA", "N/A", "n/a")  # North America, or not applicable
_ACROSS_ROWS = re.compile(
    r"\b(?:(?:avg|count|first|last|max|median|min|quantile\w*|stddev\w*|sum|over)\s*\(|select\b)",
    re.IGNORECASE,
)


def columns_in(where: str | None) -> list[str]:
    """The columns that the condition reads."""
    if not where:
        return []
    try:
        names = pl.sql_expr(where).meta.root_names()
    except pl.exceptions.PolarsError as error:
        raise _unusable(where, error) from None
    if _ACROSS_ROWS.search(re.sub(r"'[^']*'|\"[^\"]*\"|--.*", "", where)):
        raise DataError(
            f"where = {where!r} must judge each row by itself, or later rows would change earlier "
            "reports. Compare with a fixed value."
        )
    return list(dict.fromkeys(names))


def in_scope(where: str, columns: Columns) -> pl.Series:
    """True for the rows that meet the condition. As in SQL, an empty cell meets none."""
    cells = pl.DataFrame([_column(name, where, columns) for name in columns_in(where)])
    met = _evaluate(where, cells)
    for column in cells.select(pl.col(pl.String)):
        _refuse_unsettled_markers(column, where, cells, met, columns)
        _refuse_other_spellings(column, where, columns)
    if not met.any():
        raise DataError(f"No row meets where = {where!r}. Check its values against the data.")
    return met


def _column(name: str, where: str, columns: Columns) -> pl.Series:
    if _compared_with_text(name, where) and not holds_dates(columns, name):
        return columns.label(name)
    return sql_column(columns, name)


def _evaluate(where: str, cells: pl.DataFrame) -> pl.Series:
    try:
        met = cells.sql(f"SELECT (\n{where}\n) AS met FROM self").to_series()
    except pl.exceptions.PolarsError as error:
        raise _unusable(where, error) from None
    if met.dtype != pl.Boolean or len(met) != cells.height:
        raise DataError(
            f"where = {where!r} is not true or false for each row. Write a test, such as "
            '"approved = 1".'
        )
    return met.fill_null(False)


def _refuse_unsettled_markers(
    column: pl.Series, where: str, cells: pl.DataFrame, met: pl.Series, columns: Columns
) -> None:
    """Raise DataError if it matters whether NA in a text file is empty or a category."""
    name = column.name
    if not column.has_nulls() or columns.missing_values(name) is not None:
        return
    written = as_text(columns.cells(name)).str.strip_chars()
    markers = only_where(written, written.is_in(_MARKER_OR_LABEL))
    if markers.count():
        columns.refuse(
            name,
            _evaluate(where, cells.with_columns(column.fill_null(markers))) != met,
            "holds a value that may mean empty or be a category, which decides `where`,",
            f'Set missing = {{ "{name}" = [] }} if it is a category, or else list it there.',
        )


def _refuse_other_spellings(column: pl.Series, where: str, columns: Columns) -> None:
    """Raise DataError if `where` names a label that the column also spells in another way."""
    if re.search(r"\b(?:lower|upper|ilike)\b", where, re.IGNORECASE):
        return
    named = pl.Series(re.findall(r"'([^']*)'", where), dtype=pl.String)
    others = column.unique().drop_nulls()
    others = others.filter(~others.is_in(named.implode()))
    others = others.filter(without_case(others).is_in(without_case(named).implode()))
    columns.refuse(
        column.name,
        column.is_in(others.implode()) if len(others) else None,
        "spells a value of `where` in another way",
        f'Name each spelling, or compare LOWER("{column.name}").',
    )


def _compared_with_text(name: str, where: str) -> bool:
    """In `branch = '12'`, branch is text, though a CSV file cannot say so."""
    test = r"(?:=|<>|!=|(?:not\s+)?(?:in\s*\(|i?like))"
    return bool(re.search(rf"(?<!\w){re.escape(name)}\"?\s*{test}\s*'", where, re.IGNORECASE))


def _unusable(where: str, error: Exception) -> DataError:
    cause = str(error).splitlines()[0].rstrip(".")
    return DataError(
        f"where = {where!r} cannot be applied: {cause}. Write it in SQL, with "
        "'single quotes' around text and \"double quotes\" around a column name with spaces."
    )
