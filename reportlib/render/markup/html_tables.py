"""HTML tables, those of pandas and Polars among them, as tables of the report."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bs4 import NavigableString, PageElement, Tag

from reportlib.errors import ReportError
from reportlib.render.markup.html_inline import BLOCKS, Styles, is_html, unprintable_error
from reportlib.render.parts import Span, TableCell, TablePart, plain, read_table_cell

_ELLIPSES = ("...", "…")
_MISSING = ("", "NaN", "nan", "null", "None", "<NA>", "NaT", "–")
_PANDAS_MAX_CHARACTERS = 49
_TRUNCATED = (
    "Its table was cut short for display, so the report would lose some of it. With pandas, show "
    "frame.style. With Polars, first call "
    "pl.Config(tbl_rows=-1, tbl_cols=-1, fmt_str_lengths=1000)."
)


def read_table(table: Tag, polars: bool) -> TablePart:
    """A table, with the lines that span its head as the caption, and its foot's as the note."""
    if table.find("table"):
        raise ReportError("It has a table inside a table. Show each by itself.")
    heading, footing = (_take_wide_lines(table, group) for group in ("thead", "tfoot"))
    lines = sorted(table.find_all("tr"), key=lambda line: bool(line.find_parent("tfoot")))
    titles = [line for line in lines if line.find_parent("thead")]
    if not titles and lines and not any(cell.text.strip() for cell in lines[0]("td")):
        titles = lines[:1]
    head = [[cell.text for cell in row] for row in _grid(titles, is_head=True)]
    rows = _grid(lines[len(titles) :], is_head=False)
    width = max([0, *map(len, head), *map(len, rows)])
    head = [row + [""] * (width - len(row)) for row in head]
    rows = [row + [TableCell("")] * (width - len(row)) for row in rows]
    types = head.pop() if polars and len(head) > 1 else [""] * width
    if _is_truncated(head, [[cell.text for cell in row] for row in rows], polars):
        raise ReportError(_TRUNCATED)
    rows = [list(map(_typed, row, types)) for row in rows]
    header = [TableCell(" / ".join(filter(None, levels))) for levels in zip(*head, strict=True)]
    if table.select_one("tbody th") and _has_row_numbers(header, rows):
        header, rows, width = header[1:], [row[1:] for row in rows], width - 1
    align = [_alignment([row[column] for row in rows]) for column in range(width)]
    caption = ": ".join(filter(None, [_text(table("caption")), *heading]))
    return TablePart(header, rows, align, caption, " ".join(footing))


def read_spans(nodes: Iterable[PageElement]) -> list[Span]:
    """The text of HTML nodes in its styles, with white space as a browser shows it."""
    spans: list[Span] = []
    for span in _spans(nodes, Styles()):
        opens_line = not spans or spans[-1].text[-1] in " \n"
        if text := span.text.lstrip(" \n") if opens_line else span.text:
            spans.append(replace(span, text=text))
    while spans and not spans[-1].text.strip():
        spans.pop()
    return [*spans[:-1], replace(spans[-1], text=spans[-1].text.rstrip())] if spans else []


def _spans(nodes: Iterable[PageElement], styles: Styles) -> Iterator[Span]:
    for node in nodes:
        if type(node) is NavigableString:  # and no comment
            yield styles.span(re.sub(r"\s+", " ", node))
        elif isinstance(node, Tag):
            breaks = [Span("\n")] if node.name in BLOCKS or node.name == "br" else []
            styles.open(node.name, node.attrs)
            yield from [*breaks, *_spans(node.children, styles), *breaks]
            styles.close(node.name)


def _text(nodes: Iterable[PageElement]) -> str:
    return " ".join(plain(read_spans(nodes)).split())


def _take_wide_lines(table: Tag, group: str) -> list[str]:
    """Remove the first lines of `group` that are one cell as wide as the table; give their text."""
    widths = [sum(_span(cell, "colspan") for cell in line(["td", "th"])) for line in table("tr")]
    texts = []
    for line in table.select(f"{group} tr"):
        cells = line(["td", "th"])
        if len(cells) != 1 or _span(cells[0], "colspan") < max(*widths, 2):
            break
        texts.append(_text([line.extract()]))
    return texts


def _grid(lines: list[Tag], is_head: bool) -> list[list[TableCell]]:
    """The cells of rows. A title or label is repeated where it spans, and a value never is."""
    rows: list[dict[int, TableCell]] = [{} for _ in lines]
    blank = TableCell("")
    for index, line in enumerate(lines):
        for tag in line.find_all(["td", "th"]):
            first = min(set(range(len(rows[index]) + 1)) - set(rows[index]))
            down, across = (_span(tag, way) for way in ("rowspan", "colspan"))
            cell = _cell(tag)
            is_label = not is_head and (tag.name == "th" or not cell.numbers)
            for row in rows[index : index + down]:
                under = cell if is_label or row is rows[index] else blank
                row |= dict.fromkeys(range(first, first + across), under if is_head else blank)
                row[first] = under
    return [[row.get(at, blank) for at in range(max(row, default=-1) + 1)] for row in rows]


def _cell(tag: Tag) -> TableCell:
    # A Styler does not escape its labels, so a browser takes <low> or a<b for a tag.
    if stray := tag.find(lambda inner: inner.name in ("td", "th") or not is_html(inner.name)):
        raise unprintable_error(stray.name)
    spans = read_spans([tag])
    cell = read_table_cell(" ".join(plain(spans).split()))
    return cell if all(span == Span(span.text) for span in spans) else replace(cell, spans=spans)


def _typed(cell: TableCell, polars_type: str) -> TableCell:
    """A Polars label without its quotes, or a float without the noise in its last digits."""
    if polars_type in ("str", "cat", "enum"):
        return TableCell(cell.text.removeprefix('"').removesuffix('"'))
    if polars_type in ("f32", "f64") and cell.numbers and re.search(r"\.\d{7}", cell.text):
        value = cell.numbers[0]
        return replace(cell, text=repr(round(value, 6)) if abs(value) >= 1 else f"{value:.6g}")
    return cell


def _has_row_numbers(header: list[TableCell], rows: list[list[TableCell]]) -> bool:
    """Whether the first column is pandas' count of rows. In a numbered matrix it is a label."""
    counts = [row[0].text for row in rows] == list(map(str, range(len(rows))))
    return counts and len(header) > 1 and not header[0].text and header[1].text != "0"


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
