"""The report as a workbook: its text and figures on one sheet, then a sheet for each table."""

import io
import re
import textwrap
from math import ceil
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from reportlib import theme
from reportlib.errors import ReportError
from reportlib.formats import EMPTY
from reportlib.render.document import Document
from reportlib.render.escaping import printable
from reportlib.render.office.rasters import rasters
from reportlib.render.parts import (
    ACTION_LABEL,
    Aside,
    Code,
    Equation,
    FigurePart,
    FindingPart,
    HeadingPart,
    ListPart,
    Paragraph,
    Part,
    Span,
    TableCell,
    TablePart,
    light_label,
    walk,
)
from reportlib.render.pictures import Picture
from reportlib.render.result_parts import notices

_TEXT_WIDTH = 100  # characters in the wide column of the first sheet
_SIDE_WIDTH = 26
_FONT_SIZE = 10
_LEADING = 1.3
_ROW_HEIGHT = 15  # points
_MAX_LINES = 25
_MAX_CHARACTERS = 32_767  # in a cell
_HEADER_ROW = 2
_NUMBER_FORMATS = {"count": "#,##0", "signed": "+0.000;-0.000;0.000", "ratio": "#,##0.00"}
_NUMBER_FORMATS |= {"slope": "+0.00000;-0.00000;0.00000", "percent": "0.00%", "text": "General"}


def to_xlsx(document: Document, fonts: Path | None = None) -> bytes:
    """An .xlsx file in which numbers are unrounded, and text is never a formula."""
    buffer = io.BytesIO()
    with new_workbook(buffer, document) as workbook:
        WorkbookWriter(workbook, document, rasters(document, fonts)).report()
    return buffer.getvalue()


def new_workbook(buffer: io.BytesIO, document: Document, **properties: object) -> Workbook:
    """An empty workbook in the document's typeface, with its name and any other `properties`."""
    style = {"font_name": document.office_font, "font_size": _FONT_SIZE}
    workbook = Workbook(buffer, {"in_memory": True, "default_format_properties": style})
    names = {"title": printable(document.name), "author": printable(document.cover.institution)}
    workbook.set_properties(names | properties)
    return workbook


class WorkbookWriter:
    """Goes through the document, adding lines to the first sheet and a sheet for each table."""

    def __init__(self, workbook: Workbook, document: Document, images: dict[Picture, Picture]):
        self.workbook, self.document, self.images = workbook, document, images
        self.heading = {"bold": True, "font_color": document.style.colours.primary}
        self.text = self.sheet("Report")
        self.row = 0
        self.chapter = "Cover"

    def report(self) -> None:
        """Write the whole document."""
        self.cover()
        for chapter in self.document.chapters:
            self.parts(chapter.parts)

    def cover(self) -> None:
        """Open the first sheet with the logo, the title and the facts."""
        document, cover = self.document, self.document.cover
        self.text.set_column(0, 0, _SIDE_WIDTH)
        self.text.set_column(1, 1, _TEXT_WIDTH)
        self.text.set_portrait()
        if document.logo and self.images:
            self.picture(document.logo, 40 / document.logo.height)
        self.line(" · ".join(document.marks), cover.title, font_size=16, **self.heading)
        self.line("", document.running, bold=True)
        for notice in notices(cover):
            self.line("", notice, bg_color=theme.STATUS_TINTS["amber"])
        for name, fact in cover.facts:
            self.line(name, fact)

    def parts(self, parts: list[Part], side: str = "") -> None:
        """Add parts to the first sheet, with `side` in its left column."""
        for part in parts:
            match part:
                case HeadingPart():
                    self.row += 1
                    self.chapter = part.text
                    self.line(part.number, part.text, font_size=15 - part.level, **self.heading)
                case Paragraph():
                    self.line(side, _words(part.spans))
                case ListPart():
                    for index, item in enumerate(part.items):
                        self.parts(item, "•" if part.start is None else f"{part.start + index}.")
                case Aside(is_statement=True):
                    lines = [_words(p.spans) for p in walk(part.parts) if isinstance(p, Paragraph)]
                    tint = theme.STATUS_TINTS[part.tone or "not_assessable"]
                    self.line(part.label, "\n".join(lines), bg_color=tint, bold=bool(part.tone))
                case Aside():
                    if part.warning:
                        self.line(part.label, part.warning, bg_color=theme.STATUS_TINTS["amber"])
                    self.parts(part.parts, part.label)
                case Code():
                    self.line(side, part.text, font_name="Courier New", font_size=9)
                case Equation():
                    self.picture(part.formula.picture)
                case FindingPart():
                    tint = theme.STATUS_TINTS[part.status or "not_assessable"]
                    exhibits = ", ".join(span.text for span in part.exhibits)
                    text = f"{part.title}. {part.text}" + f" See {exhibits}." * bool(exhibits)
                    self.line(light_label(part), text, bg_color=tint)
                    self.line(ACTION_LABEL, part.action, bg_color=tint)
                case FigurePart():
                    self.line(f"Figure {part.number}" * bool(part.number), part.caption, bold=True)
                    self.picture(part.picture)
                    self.line("", part.note, font_color=theme.MUTED)
                case TablePart():
                    self.table(part)

    def line(self, side: str, text: str, font_size: int = _FONT_SIZE, **style: object) -> None:
        """A paragraph, over as many rows as it needs: a row can be only so high."""
        width = _TEXT_WIDTH * _FONT_SIZE // font_size
        style["font_size"] = font_size
        for paragraph in text.splitlines():
            for piece in textwrap.wrap(paragraph, width * _MAX_LINES):
                lines = max(ceil(len(piece) / width), ceil(len(side) / _SIDE_WIDTH))
                self.text.set_row(self.row, lines * font_size * _LEADING + 4)
                self.write_text(self.text, self.row, 0, side, **{"font_color": theme.MUTED} | style)
                self.write_text(self.text, self.row, 1, piece, **style)
                self.row, side = self.row + 1, ""

    def picture(self, picture: Picture, scale: float = 1.0) -> None:
        """Add a picture to the first sheet."""
        from PIL import Image

        content = io.BytesIO(self.images[picture].content)
        with Image.open(content) as image:
            natural = image.width * 72 / (image.info.get("dpi", [96])[0] or 96)
        size = scale * picture.width / natural
        place = {"x_scale": size, "y_scale": size, "description": picture.alt}
        self.text.insert_image(self.row, 1, picture.name, {"image_data": content, **place})
        self.row += int(scale * picture.height / _ROW_HEIGHT) + 1

    def table(self, table: TablePart) -> None:
        """Give a table a sheet of its own, and a link from the first."""
        label = f"Table {table.number}" if table.number else ""
        title = table.caption or self.chapter
        sheet = self.sheet(f"{table.number or ''} {title}")
        self.link(label or "Table", title, sheet)
        self.grid(sheet, 0, ". ".join(filter(None, [label, title])), table)
        if table.header:
            sheet.freeze_panes(_HEADER_ROW + 1, 1)
            sheet.repeat_rows(_HEADER_ROW)

    def link(self, label: str, title: str, sheet: Worksheet, row: int = 0) -> None:
        """A line of the first sheet that leads to a row of another."""
        style = self.workbook.add_format({"font_color": "#0563c1", "underline": 1, "valign": "top"})
        self.write_text(self.text, self.row, 0, label, font_color=theme.MUTED)
        address = f"internal:'{sheet.name}'!A{row + 1}"
        self.text.write_url(self.row, 1, address, style, printable(title))
        self.row += 1

    def grid(self, sheet: Worksheet, top: int, title: str, table: TablePart) -> int:
        """Write a table under its title from the row `top`, and return the first row after it."""
        flat = {"text_wrap": False}
        self.write_text(sheet, top, 0, title, **self.heading, **flat)
        about = " · ".join([*self.document.marks, self.document.running])
        self.write_text(sheet, top + 1, 0, about, font_color=theme.MUTED, **flat)
        first = top + _HEADER_ROW + bool(table.header)
        for column, (name, side, cells) in enumerate(_columns(table)):
            place = {"align": side, "indent": int(side == "left" and column > 0)}
            widest = max([10, *map(len, name.split()), *(len(cell.text) for cell in cells)])
            sheet.set_column(column, column, min(max(widest, min(len(name), 18)), 70) + 3)
            if table.header:
                self.write_text(sheet, first - 1, column, name, **place, bottom=1, **self.heading)
            for index, cell in enumerate(cells):
                self.cell(sheet, first + index, column, cell, **place, bold=index in table.strong)
        note, below = textwrap.wrap(table.note, _TEXT_WIDTH), first + len(table.rows) + 1
        for row, line in enumerate(note, below):
            self.write_text(sheet, row, 0, line, font_color=theme.MUTED, **flat)
        return below + len(note)

    def cell(
        self, sheet: Worksheet, row: int, column: int, cell: TableCell, **style: object
    ) -> None:
        if cell.numbers and not any(span.struck for span in cell.spans or ()):
            style |= {"num_format": self.number_format(cell), "valign": "top"}
            sheet.write_number(row, column, cell.numbers[0], self.workbook.add_format(style))
        elif cell.text != EMPTY:
            if cell.light:
                style["bg_color"] = theme.STATUS_TINTS[cell.light.status]
            self.write_text(
                sheet, row, column, _words(cell.spans) if cell.spans else cell.text, **style
            )

    def number_format(self, cell: TableCell) -> str:
        """A cell's format in Excel's notation."""
        return _NUMBER_FORMATS.get(cell.format, "#,##0.000")

    def write_text(
        self, sheet: Worksheet, row: int, column: int, text: str, **style: object
    ) -> None:
        if len(text) > _MAX_CHARACTERS:
            raise ReportError(
                f"A cell of a workbook cannot hold the text that starts {text[:40]!r}."
            )
        # The quote prefix keeps "=1+1" as text even after someone edits the cell.
        style = {"text_wrap": True, "valign": "top", "quote_prefix": text[:1] in "=+-@"} | style
        if text.startswith("<r>"):
            text += " "  # XlsxWriter takes "<r>...</r>" for its own markup
        if text:
            sheet.write_string(row, column, printable(text), self.workbook.add_format(style))

    def sheet(self, title: str) -> Worksheet:
        """A new sheet, under a name that Excel allows, set up for printing."""
        name = stem = " ".join(re.sub(r"[^\w ,.()%-]", " ", title).split())[:27].strip() or "Table"
        taken = {"history", *(sheet.name.lower() for sheet in self.workbook.worksheets())}
        for copy in range(2, len(taken) + 3):
            name = f"{stem} {copy}" if name.lower() in taken else name
        sheet = self.workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_paper(1 if self.document.style.paper == "letter" else 9)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        running, footer = (
            printable(text).replace("&", "&&")[:220].rstrip("&")
            for text in (self.document.running, self.document.style.footer)
        )
        sheet.set_header(f"&L{running}&R&B{' · '.join(self.document.marks)}")
        sheet.set_footer(f"&L{footer}&RPage &P of &N")
        return sheet


def _columns(table: TablePart) -> list[tuple[str, str, list[TableCell]]]:
    """Title, side and cells of each column. A column of intervals becomes one for each end."""
    columns = []
    for index, side in enumerate(table.align):
        title = table.header[index].text if table.header else ""
        cells = [row[index] for row in table.rows]
        if all(len(cell.numbers) < 2 for cell in cells):
            columns.append((title, side, cells))
            continue
        for end, name in enumerate(("lower", "upper")):
            ends = [
                TableCell(cell.text.split(" to ")[end], cell.numbers[end:], cell.format)
                if len(cell.numbers) == 2
                else (cell, TableCell(""))[end]
                for cell in cells
            ]
            columns.append((f"{title}, {name}", side, ends))
    return columns


def _words(spans: list[Span]) -> str:
    """Text that keeps the address of each link, and marks what is ~~struck out~~."""
    links = dict.fromkeys(span.link for span in spans if span.link and span.link != span.text)
    texts = (f"~~{span.text}~~" if span.struck else span.text for span in spans)
    return "".join(texts) + "".join(f" <{link}>" for link in links)
