"""The population that a model is validated on: the setting `where`."""

import re

import polars as pl

from reportlib.data.cells.columns import Columns
from reportlib.data.cells.inferred import holds_dates, sql_column
from reportlib.errors import DataError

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
    cells = [
        columns.label(name)
        if _compared_with_text(name, where) and not holds_dates(columns, name)
        else sql_column(columns, name)
        for name in columns_in(where)
    ]
    try:
        met = pl.DataFrame(cells).sql(f"SELECT (\n{where}\n) AS met FROM self").to_series()
    except pl.exceptions.PolarsError as error:
        raise _unusable(where, error) from None
    if met.dtype != pl.Boolean or len(met) != columns.raw.frame.height:
        raise DataError(
            f"where = {where!r} is not true or false for each row. Write a test, such as "
            '"approved = 1".'
        )
    if not met.any():
        raise DataError(f"No row meets where = {where!r}. Check its values against the data.")
    return met.fill_null(False)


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
