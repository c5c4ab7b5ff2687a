"""The HTML tables of pandas and Polars as tables of the report."""

import re

from bs4 import BeautifulSoup, Tag

from reportlib.errors import ReportError
from reportlib.render.parts import Paragraph, Part, Span, TableCell, TablePart
from reportlib.render.prose import read_table_cell

_ELLIPSES = ("...", "…")
_MISSING = ("", "NaN", "nan", "null", "None", "<NA>", "NaT", "–")
_PANDAS_MAX_CHARACTERS = 49
_TRUNCATED = (
    "Its table was cut short for display, so the report would lose some of it. With pandas, show "
    "frame.style. With Polars, first call "
    "pl.Config(tbl_rows=-1, tbl_cols=-1, fmt_str_lengths=1000)."
)


def read_tables(html: str) -> list[Part]:
    """The tables in an output, then any words around them. Their own styling is left behind."""
    page = BeautifulSoup(html, "html.parser")
    if active := page.find(["script", "iframe", "img", "svg", "object", "embed", "canvas"]):
        raise ReportError(
            f"Its table holds an HTML <{active.name}>, which cannot be printed. If that is a label "
            "in a pandas Styler, add .format(escape='html')."
        )
    for style in page.find_all("style"):
        style.decompose()
    for line_break in page.find_all("br"):
        line_break.replace_with(" ")
    shape = page.find("small", string=re.compile(r"^shape: \("))
    polars = shape is not None
    if shape is not None:
        shape.decompose()
    grids = [_table(table.extract(), polars) for table in page.find_all("table")]
    parts: list[Part] = [grid for grid in grids if grid.align]
    words = " ".join(page.get_text(" ").split())
    return [*parts, Paragraph([Span(words)], note=True)] if words else parts


def _table(table: Tag, polars: bool) -> TablePart:
    lines = table.find_all("tr")
    titles = [line for line in lines if line.find_parent("thead")]
    if not titles and lines and not any(cell.text.strip() for cell in lines[0]("td")):
        titles = lines[:1]
    head, body = _expand_spans(titles), _expand_spans(lines[len(titles) :])
    width = max(map(len, head + body), default=0)
    head, body = ([row + [""] * (width - len(row)) for row in rows] for rows in (head, body))
    types = head.pop() if polars and len(head) > 1 else [""] * width
    if _is_truncated(head, body, polars):
        raise ReportError(_TRUNCATED)
    quoted = [kind in ("str", "cat", "enum") for kind in types]
    rows = [
        [
            TableCell(text.removeprefix('"').removesuffix('"')) if label else read_table_cell(text)
            for text, label in zip(row, quoted, strict=True)
        ]
        for row in body
    ]
    header = [TableCell(" / ".join(filter(None, levels))) for levels in zip(*head, strict=True)]
    if (
        header
        and not header[0].text
        and [row[0] for row in body] == list(map(str, range(len(body))))
    ):
        header, rows, width = header[1:], [row[1:] for row in rows], width - 1  # pandas' row count
    align = [_alignment([row[column] for row in rows]) for column in range(width)]
    caption = table.find("caption")
    return TablePart(header, rows, align, caption.get_text().strip() if caption else "")


def _expand_spans(lines: list[Tag]) -> list[list[str]]:
    """The text of rows, with a cell that spans several places repeated in each."""
    rows: list[dict[int, str]] = [{} for _ in lines]
    for index, line in enumerate(lines):
        for cell in line.find_all(["td", "th"]):
            first = min(set(range(len(rows[index]) + 1)) - set(rows[index]))
            down, across = (_span(cell, way) for way in ("rowspan", "colspan"))
            text = " ".join(cell.get_text().split())
            for row in rows[index : index + down]:
                row |= dict.fromkeys(range(first, first + across), text)
    return [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in rows]


def _span(cell: Tag, way: str) -> int:
    value = str(cell.get(way, ""))
    return min(max(int(value), 1), 10_000) if value.isdecimal() else 1


def _is_truncated(head: list[list[str]], body: list[list[str]], polars: bool) -> bool:
    gaps = [*body, *map(list, zip(*body, strict=True))] if len(body) > 1 else []
    if any(all(text in _ELLIPSES for text in line[-2:] + line[len(line) // 2 :]) for line in gaps):
        return True
    if any(title in _ELLIPSES for row in head for title in row):
        return True
    cells = [text for row in body for text in row]
    if polars:
        return any(text.endswith("…") or ", … " in text for text in cells)
    return any(len(text) == _PANDAS_MAX_CHARACTERS and text.endswith("...") for text in cells)


def _alignment(column: list[TableCell]) -> str:
    filled = [entry for entry in column if entry.text not in _MISSING]
    return "right" if filled and all(entry.numbers for entry in filled) else "left"
