"""What CSV files and sheets share: empty rows among the data."""

import polars as pl


def without_empty_rows(
    frame: pl.DataFrame, first_row: int, name: str
) -> tuple[pl.DataFrame, pl.Series, list[str]]:
    """The rows that hold data, their numbers in the source, and a note that counts the others."""
    rows = pl.int_range(first_row, first_row + frame.height, dtype=pl.UInt32, eager=True)
    empty = _empty_rows(frame)
    if empty.is_empty():
        return frame, rows, []
    keep = pl.repeat(True, frame.height, eager=True).scatter(empty, False)
    note = f"Empty rows skipped in {name}: {len(empty):,}."
    return frame.filter(keep), rows.filter(keep), [note]


def _empty_rows(frame: pl.DataFrame) -> pl.Series:
    empty = pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
    for column in frame:  # the first column usually leaves no row to look at
        cells = column if len(empty) == frame.height else column.gather(empty)
        blank = cells.is_null()
        if cells.dtype == pl.String:
            blank |= cells.str.strip_chars(" \t\r\xa0\x1a") == ""
        empty = empty.filter(blank)
    return empty
