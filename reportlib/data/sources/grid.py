"""Skip and count the rows of a CSV file or sheet that hold no data."""

import re
from dataclasses import replace

import polars as pl

from reportlib.data.sources.raw import Part
from reportlib.periods import month_number

_FILLER = " \t\r\xa0\x1a-=–"  # also the line that SQL clients draw under a header
_FOOTER_ROWS = 10
_TOTAL = re.compile(r"\s*(grand |sub)?(totals?|sum|summe|gesamt\w*|somme)\W*", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]{3,}")


def row_numbers(first: int, frame: pl.DataFrame) -> pl.Series:
    """The numbers of the rows of `frame`, as a spreadsheet shows them."""
    return pl.int_range(first, first + frame.height, dtype=pl.UInt32, eager=True)


def data_rows(part: Part) -> Part:
    """The rows that hold data, with notes that count the others. A typed source has no others."""
    frame, rows, name, notes = part.frame, part.rows, part.name, list(part.notes)
    if part.typed or rows is None:
        return part
    if len(empty := _empty_rows(frame)):
        keep = pl.repeat(True, frame.height, eager=True).scatter(empty, False)
        frame, rows = frame.filter(keep), rows.filter(keep)
        notes.append(f"Empty rows skipped in {name}: {len(empty):,}.")
    if (remarks := _remarks(frame)).any():
        notes.append(
            f"Remarks skipped in {name}: {remarks.sum():,}, from row {rows.filter(remarks)[0]}."
        )
        frame, rows = frame.filter(~remarks), rows.filter(~remarks)
    height = frame.height
    while height > max(1, frame.height - _FOOTER_ROWS) and _is_total(frame, height - 1):
        height -= 1
    if height < frame.height:
        notes.append(
            f"Totals skipped at the foot of {name}: {frame.height - height}, from row "
            f"{rows[height]}."
        )
    if part.check_rows:
        part.check_rows(rows.head(height))
    return replace(
        part, frame=frame.head(height), rows=rows.head(height), notes=notes, check_rows=None
    )


def _empty_rows(frame: pl.DataFrame) -> pl.Series:
    empty = pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
    for column in frame:  # the first column usually leaves no row to look at
        cells = column if len(empty) == frame.height else column.gather(empty)
        blank = cells.is_null()
        if cells.dtype == pl.String:
            blank |= cells.str.strip_chars_start(_FILLER) == ""
        if (empty := empty.filter(blank)).is_empty():
            break
    return empty


def _remarks(frame: pl.DataFrame) -> pl.Series:
    """True for each row whose only filled cell holds words that no other kind of row has."""
    found = pl.repeat(False, frame.height, eager=True)
    if frame.width < 3 or sum(not column.has_nulls() for column in frame) > 1:
        return found
    alone = frame.select(pl.sum_horizontal(pl.all().is_not_null()) == 1).to_series()
    for column in frame.select(pl.col(pl.String)) if alone.any() else ():
        texts = [text for text in column.filter(alone).drop_nulls().unique() if _is_prose(text)]
        if texts:
            found |= column.is_in(texts) & ~column.is_in(column.filter(~alone).implode())
    return found.fill_null(False)


def _is_prose(text: str) -> bool:
    """Whether `text` has several words, and is no period such as Jan 2024."""
    return " " in text.strip() and not all(map(month_number, _WORD.findall(text)))


def _is_total(frame: pl.DataFrame, index: int) -> bool:
    """Whether the row has gaps, and is the only one that is labelled as a total."""
    texts = frame.slice(index, 1).select(pl.col(pl.String)).to_dicts() or [{}]
    filled = sum(column[index : index + 1].count() for column in frame)
    if frame.width < 3 or filled == frame.width:
        return False
    return any(
        _TOTAL.fullmatch(text) and (frame[name] == text).sum() == 1
        for name, text in texts[0].items()
        if text
    )
