"""Excel workbooks (xlsx, xlsm, xlsb, xls) and OpenDocument spreadsheets."""

import logging
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from reportlib.data.limits import MAX_SHEET_CELLS, check_limit, check_unpacked
from reportlib.data.sources.formulas import column_number, uncalculated_cells
from reportlib.data.sources.grid import row_numbers
from reportlib.data.sources.headers import (
    HEAD_ROWS,
    Wanted,
    count_matches,
    find_columns,
    find_header,
    folded,
)
from reportlib.data.sources.raw import Part
from reportlib.errors import DataError, nearest

# Without a handler, Python prints fastexcel's warning about each empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


@dataclass(frozen=True, slots=True)
class _Sheet:
    name: str
    header: list[str]
    header_row: int  # counted from 1
    first_column: int  # counted from 1
    height: int
    visible: bool


def read_excel(path: Path, name: str, wanted: Wanted, sheet: str | None) -> Part:
    """The wanted columns of `sheet`, or of the only sheet that has them."""
    try:
        _check_size(path, name)
        book = fastexcel.read_excel(path.read_bytes())
        names = [_named(book, sheet, name)] if sheet else book.sheet_names
        sheets = [found for title in names if (found := _inspect_sheet(book, title, wanted))]
        chosen = _choose(sheets, wanted, name)
        columns = find_columns(chosen.header, wanted, name)
        frame = _read_columns(book, chosen, columns)
        uncalculated = uncalculated_cells(path, chosen.name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        raise DataError(
            f"{name} cannot be read as a workbook ({str(error).splitlines()[0]}). If it has a "
            "password, save a copy without one; if it is a zip archive, unpack it."
        ) from None
    for column, position in columns.items():
        if cell := uncalculated.get(chosen.first_column + position):
            raise DataError(
                f"Column {column!r} of {name} holds formulas that were never calculated, as in "
                f"cell {cell}. Open the workbook in Excel and save it, or export the values."
            )
    rows = row_numbers(chosen.header_row + 1, frame)
    title = chosen.name if len(sheets) > 1 else None
    return Part(name, frame, chosen.header, rows, False, None, title)


def _check_size(path: Path, name: str) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_unpacked(name, path.stat().st_size, sum(member.file_size for member in members))
        for member in members:
            if not member.filename.startswith("xl/worksheets/"):
                continue
            with archive.open(member) as stream:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)([0-9]+)"', stream.read(4096))
            if corner:  # a sheet is held as a full rectangle, however few cells are filled
                fix = (
                    f"Delete the unused rows and columns up to {(corner[1] + corner[2]).decode()}."
                )
                cells = column_number(corner[1]) * int(corner[2])
                check_limit(cells, MAX_SHEET_CELLS, f"A sheet of {name}", "cells", fix)


def _named(book: fastexcel.ExcelReader, sheet: str, name: str) -> str:
    alike = [title for title in book.sheet_names if folded(title) == folded(sheet)]
    if not alike:
        raise DataError(f"{name} has no sheet {sheet!r}. {nearest(sheet, book.sheet_names)}")
    return sheet if sheet in alike else alike[0]


def _inspect_sheet(book: fastexcel.ExcelReader, title: str, wanted: Wanted) -> _Sheet | None:
    sheet = book.load_sheet(title, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
    if not sheet.width:
        return None
    rows = sheet.to_polars().fill_null("").rows()
    at = find_header(rows, wanted)
    first_column, visible = sheet.selected_columns[0].absolute_index + 1, sheet.visible == "visible"
    return _Sheet(title, list(rows[at]), at + 1, first_column, sheet.total_height, visible)


def _choose(sheets: list[_Sheet], wanted: Wanted, name: str) -> _Sheet:
    if not sheets:
        raise DataError(f"{name} is empty.")
    ranks = [
        (count_matches(sheet.header, wanted), sheet.visible, 0 if wanted else sheet.height)
        for sheet in sheets
    ]
    best = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1 and max(ranks)[0]:
        raise DataError(
            f"The sheets {best[0].name!r} and {best[1].name!r} of {name} both have the columns. "
            f'Say which to read, as in sheet = "{best[0].name}".'
        )
    return best[0]


def _read_columns(
    book: fastexcel.ExcelReader, sheet: _Sheet, columns: dict[str, int]
) -> pl.DataFrame:
    if not columns or sheet.header_row >= sheet.height:
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))

    def read(positions: list[int], dtype: fastexcel.DType | None) -> dict[int, pl.Series]:
        frame = book.load_sheet(
            sheet.name,
            header_row=None,
            skip_rows=sheet.header_row,
            schema_sample_rows=None,
            use_columns=lambda column: column.index in positions,
            dtypes=dtype,
        ).to_polars()
        return dict(zip(positions, frame, strict=True))

    cells = read(sorted(set(columns.values())), None)
    # In a column that also holds text, fastexcel rounds numbers to nine decimals.
    mixed = [
        position
        for position, column in cells.items()
        if column.dtype == pl.String and column.str.contains(r"^-?(?:0|[0-9]+\.[0-9]+)$").any()
    ]
    if mixed:
        numbers, flags = read(mixed, "float"), read(mixed, "boolean")
        for position in mixed:
            cells[position] = _full_precision(cells[position], numbers[position], flags[position])
    return pl.DataFrame({name: cells[position] for name, position in columns.items()})


def _full_precision(text: pl.Series, number: pl.Series, flag: pl.Series) -> pl.Series:
    """`text` with its numeric cells at full precision. Text cells have no value as a `flag`."""
    fraction = (flag.is_not_null() & (number != number.floor())).fill_null(False)
    # A fourth decimal keeps the number 1.234 from looking like a German thousand.
    exact = number.cast(pl.String).str.replace(r"^(-?[1-9][0-9]{0,2}\.[0-9]{3})$", "${1}0")
    return exact.zip_with(fraction, text)
