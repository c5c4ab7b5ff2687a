"""CSV and TSV files, plain or gzipped. Every cell is read as text."""

import csv
import gzip
import io
import re
import zlib
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from reportlib.data.limits import check_unpacked
from reportlib.data.sources.grid import row_numbers
from reportlib.data.sources.headers import (
    HEAD_ROWS,
    Wanted,
    count_matches,
    find_columns,
    find_header,
)
from reportlib.data.sources.raw import Part
from reportlib.errors import DataError

_SEPARATORS = "\t;|,"
_HEAD_BYTES = 2**20
_USUAL_ENCODINGS = ["utf-8", "windows-1252"]  # what Excel writes with no byte-order mark


@dataclass(frozen=True, slots=True)
class _Layout:
    separator: str
    header: list[str]
    header_row: int  # counted from 1
    header_line: int  # later than the row if a quoted cell holds a line break
    rank: tuple[int, ...]  # the highest is the likeliest layout

    @property
    def width(self) -> int:
        """The number of columns, up to the last that has a name."""
        return max((i for i, cell in enumerate(self.header, 1) if cell.strip()), default=0)


def read_delimited(path: Path, name: str, wanted: Wanted, encoding: str | None) -> Part:
    """The wanted columns of a text file, whatever its separator and the rows above its header."""
    data, notes = _as_utf8(_unpacked(path, name), name, encoding)
    if b"\n" not in data[:_HEAD_BYTES]:
        data = data.replace(b"\r", b"\n")  # Excel's "CSV (Macintosh)"
    head = data[:_HEAD_BYTES].decode("utf-8", "ignore")
    if "\0" in head:
        raise DataError(
            f"{name} is not a CSV, Parquet, Excel or SAS file: it holds NUL characters. If it is "
            'text in UTF-16, set encoding = "utf-16-le"; if not, export it again.'
        )
    if not head.strip():
        raise DataError(f"{name} is empty.")
    layouts = [_layout(head, separator, wanted, name) for separator in _SEPARATORS]
    layout = max(layouts, key=lambda layout: layout.rank)
    columns = find_columns(layout.header, wanted, name)
    frame, cells = _read_body(data, layout, columns, name)
    rows = row_numbers(layout.header_row + 1, frame)
    check = None if cells is None else partial(_refuse_uneven_rows, cells, layout, name)
    presumed = "." if layout.separator == "," else None
    return Part(name, frame, layout.header, rows, False, presumed, notes=notes, check_rows=check)


def _unpacked(path: Path, name: str) -> bytes:
    data = path.read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.open(packed) as stream:
            while block := stream.read(2**24):
                check_unpacked(name, packed.tell(), unpacked.tell() + len(block))
                unpacked.write(block)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{name} is damaged or cut short ({error}). Copy it again.") from None
    return unpacked.getvalue()


def _as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text as UTF-8, and a note if its encoding was assumed."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=[encoding] if encoding else _USUAL_ENCODINGS)
    if encoding and len(text.tried_encodings) > 1:
        raise DataError(f"{name} is not in {encoding}. Correct encoding, or remove it.")
    note = f"{name} was read as {text.original_encoding}. If accents look wrong, set encoding."
    return (text.unicode_markup or "").encode(), [note] if len(text.tried_encodings) > 1 else []


def _layout(head: str, separator: str, wanted: Wanted, name: str) -> _Layout:
    """The header that `separator` gives, with a rank by which separators are compared."""
    lines = (line.replace("\r", "") for line in io.StringIO(head, newline="\n"))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:  # a cell of over 128 kB: this is not the separator, or a quote stays open
        if not rows:
            return _Layout(separator, [], 1, 1, (-1,))
    at = find_header(rows, wanted)
    header, below = rows[at], [row for row in rows[at + 1 :] if row]
    cut_cleanly = not any(re.search(r"[\t;|]", cell.strip()) for cell in header)
    even = sum(len(row) == len(header) for row in below) >= 0.8 * len(below)
    rank = (count_matches(header, wanted), len(header) > 1, cut_cleanly, even, len(header))
    return _Layout(separator, header, at + 1, ends[at], rank)


def _read_body(
    data: bytes, layout: _Layout, columns: dict[str, int], name: str
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The rows below the header and, unless all are as long as it, each one's count of cells."""
    start = 0
    for _ in range(layout.header_line):
        start = data.find(b"\n", start) + 1 or len(data)
    if not columns or start == len(data):
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String)), None
    skip, separator = layout.header_line, layout.separator
    quoted = data.find(b'"', start) >= 0
    try:
        cells, tidy = _count_cells(data, skip, separator, quoted)
        if not tidy:
            data, skip, start = _requoted(data[start:], layout, name), 0, 0
            cells, _ = _count_cells(data, skip, separator, quoted)
        if quoted and data.count(b"\n") > skip + len(cells) - (not data.endswith(b"\n")):
            _refuse_quoted_rows(data, skip, layout, name)
        # Polars takes the number of columns from the first line, so it is given a plain header.
        header = separator.join(map(str, range(len(layout.header)))).encode()
        table = b"\n".join([header, memoryview(data)[start:]])
        frame = (
            pl.scan_csv(table, separator=separator, infer_schema=False, truncate_ragged_lines=True)
            .select(pl.nth(position).alias(column) for column, position in columns.items())
            .collect()
        )
    except pl.exceptions.PolarsError as error:
        raise DataError(f"{name} cannot be read as CSV: {str(error).splitlines()[0]}") from None
    return frame, None if (cells["all"] == len(layout.header)).all() else cells


def _count_cells(data: bytes, skip: int, separator: str, quoted: bool) -> tuple[pl.DataFrame, bool]:
    """Each row's cells, all and up to the last filled one, and whether its quotes are regular.

    Polars pads a short row, and cuts a long one when only some columns are read. Either may hold
    values that have slid into the wrong column, so the cells are counted here.
    """
    lines = pl.scan_lines(data, name="line").slice(skip)
    line, mark = pl.col("line"), re.escape(separator)
    if quoted:
        quotes = line.str.count_matches('"', literal=True)
        open_before = (quotes.cum_sum() - quotes) % 2 == 1
        lines = lines.select(
            line=pl.when(open_before).then('"' + line).otherwise(line),
            starts=~open_before,
            open_after=quotes.cum_sum() % 2 == 1,
        ).with_columns(line.str.replace_all(r'(?:"[^"]*(?:"|$))+', '"'))
    counts = lines.select(
        pl.exclude("line"),
        all=line.str.count_matches(separator, literal=True),
        unfilled=line.str.len_bytes() - line.str.strip_chars_end(separator).str.len_bytes(),
        stray=line.str.contains(f'[^{mark}]"|"[^{mark}]') if quoted else False,
    ).collect(engine="streaming")
    if quoted and (counts["stray"].any() or counts["open_after"][-1]):
        return counts, False
    if quoted and not counts["starts"].all():
        rows = counts.group_by(pl.col("starts").cum_sum(), maintain_order=True)
        counts = rows.agg(pl.col("all").sum(), pl.col("unfilled").last())
    cells = pl.col("all") + 1
    return counts.select(cells, filled=cells - pl.col("unfilled")), True


def _refuse_quoted_rows(data: bytes, skip: int, layout: _Layout, name: str) -> None:
    """Raise DataError if a row spans several lines that each look like a row: full, with a number.

    A quotation mark at the start of one cell and another at the end of a later one are valid CSV,
    and make one cell of all the rows between them.
    """
    line, mark = pl.col("line"), re.escape(layout.separator)
    quotes = line.str.count_matches('"', literal=True)
    is_full = line.str.count_matches(layout.separator, literal=True) >= layout.width - 1
    has_number = line.str.contains(rf"(?:^|{mark}) *-?[0-9][0-9.,]*%?\s*(?:{mark}|$)")
    rows = (
        pl.scan_lines(data, name="line")
        .slice(skip)
        .select(row=((quotes.cum_sum() - quotes) % 2 == 0).cum_sum(), alike=is_full & has_number)
        .filter("alike")
        .collect()["row"]
    )
    if len(repeated := rows.filter(rows == rows.shift())):
        raise DataError(
            f"A quotation mark in row {layout.header_row + repeated[0]} of {name} opens a cell "
            f"that holds lines which look like rows ({len(repeated):,} in all). Remove the stray "
            "mark, or export the file again with its text quoted."
        )


def _requoted(body: bytes, layout: _Layout, name: str) -> bytes:
    """Rows with irregular quotes, such as `5" disk` or `a, "b"`, in the form that Polars reads."""
    lines = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    tidy = io.StringIO()
    writer = csv.writer(tidy, delimiter=layout.separator)
    row = layout.header_row + 1
    try:
        for cells in reader:
            writer.writerow(cells)
            row += 1
    except csv.Error:
        raise DataError(
            f"A quotation mark in row {row} of {name} opens a cell and does not close it. Correct "
            "the row, or export the file again."
        ) from None
    return tidy.getvalue().encode()


def _refuse_uneven_rows(cells: pl.DataFrame, layout: _Layout, name: str, rows: pl.Series) -> None:
    cells = cells[rows - layout.header_row - 1]
    # Empty cells past the last column do no harm if every row has them.
    usual = min(cells["all"].mode(), default=0)
    long = (cells["filled"] > len(layout.header)) | (cells["all"] > max(len(layout.header), usual))
    uneven = (long | (cells["all"] < layout.width)).arg_true()
    if len(uneven):
        first = uneven[0]
        cause = (
            f"A value that holds {layout.separator!r} must stand in quotation marks."
            if long[first]
            else "The file may be cut short, or a row broken in two."
        )
        raise DataError(
            f"Row {rows[first]} of {name} has {cells['all'][first]} cells, but the header has "
            f"{layout.width} ({len(uneven):,} of {len(cells):,} rows differ). {cause}"
        )
