"""Results as parts of a page."""

import re

from reportlib import results
from reportlib.formats import EMPTY, Format, show, show_interval
from reportlib.render.parts import (
    Aside,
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
from reportlib.render.pictures import SVG, picture

UNNUMBERED_LEVEL = 3  # the level of a heading that has no number


def parts_of(result: results.Result) -> list[Part]:
    """The parts that a result prints where its cell stands."""
    match result:
        case results.Section():
            return [part for block in result.shown for part in parts_of(block)]
        case results.Cover():
            return []
        case results.Finding():
            return [_finding(result)]
        case results.Statement():
            lines: list[Part] = [Paragraph(_linked(item, result.links)) for item in result.items]
            listed: list[Part] = [ListPart([[line] for line in lines])] if lines[1:] else lines
            return [Aside(listed, result.label, is_statement=True, tone=result.tone)]
        case results.Text():
            return [Paragraph(_linked(result.text, result.links), result.note)]
        case results.Heading():
            return [HeadingPart(UNNUMBERED_LEVEL, [Span(result.text)])]
        case results.Figure():
            chart = picture(result.svg.encode(), SVG, result.caption)
            narrow = picture(result.narrow.encode(), SVG) if result.narrow else None
            return [FigurePart(chart, result.caption, result.note, chart=True, narrow=narrow)]
        case results.Table():
            table = _table(result)
            return [table] if table.align and (table.header or table.rows) else []
        case results.Markdown():
            return _commentary(result)


def facts_grid(facts: list[tuple[str, str]]) -> TablePart:
    """A table of names beside their values."""
    return TablePart(
        [], [[TableCell(name), TableCell(value)] for name, value in facts], ["left", "left"]
    )


def notices(cover: results.Cover) -> list[str]:
    """The cover's warnings: that it is a what-if, and the settings' notice."""
    what_if = f"What-if: this is not the report of record. It sets {'; '.join(cover.what_if)}."
    return [what_if] * bool(cover.what_if) + [cover.notice] * bool(cover.notice)


def _finding(finding: results.Finding) -> FindingPart:
    spans = _linked(finding.text, finding.links)
    names = ("title", "status", "text", "required", "key", "override", "action", "evidence")
    return FindingPart(spans=spans, **{name: getattr(finding, name) for name in names})


def _linked(text: str, links: results.Links) -> list[Span]:
    """Text in which each phrase of `links` refers to its place, where it first stands whole."""
    names = {phrase: name for phrase, name in links if phrase}
    if not names:
        return [Span(text)]
    phrases = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pieces = re.split(rf"(?<![\w-])({phrases})(?![\w-])", text)
    return [Span(piece, refers_to=names.pop(piece, "")) for piece in pieces if piece]


def _commentary(words: results.Markdown) -> list[Part]:
    from reportlib.render.markup.prose import read_commentary

    parts = read_commentary(words.source)
    for part in walk(parts):
        if isinstance(part, HeadingPart):
            part.level = UNNUMBERED_LEVEL + 1
    return [Aside(parts, words.label, words.warning)] if words.label or words.warning else parts


def _table(table: results.Table) -> TablePart:
    formats = [column.format for column in table.columns]
    rows = [list(map(_cell, row, formats)) for row in table.rows]
    titled = any(column.title for column in table.columns)
    header = (
        [TableCell(column.title, format=column.format) for column in table.columns]
        if titled
        else []
    )

    def numeric(index: int) -> bool:
        if formats[index] != "text":
            return formats[index] not in ("light", "heat")
        filled = [row[index] for row in rows if row[index].text not in ("", EMPTY)]
        return bool(filled) and all(entry.numbers for entry in filled)

    align = ["right" if numeric(index) else "left" for index in range(len(formats))]
    return TablePart(header, rows, align, table.caption, table.note, table.strong)


def _cell(cell: results.Cell, format: Format) -> TableCell:
    match cell:
        case results.Light():
            return TableCell(light_label(cell), format=format, light=cell)
        case results.Quantity():
            return _cell(cell.value, cell.format)
        case str():
            return TableCell(cell)
        case (lower, upper):
            ends = () if lower is None or upper is None else (lower, upper)
            return TableCell(show_interval(lower, upper, format), ends, format)
        case int() if format == "text":  # it may be a year or a code
            return TableCell(str(cell).replace("-", "−"), (cell,))
        case float() if format == "text" and 0 < abs(cell) < 0.01:
            return TableCell(f"{cell:.3g}".replace("-", "−"), (cell,))
        case int() | float():
            format = "number" if format == "text" else format
            return TableCell(show(cell, format), (cell,), format)
    return TableCell("" if format in ("text", "light", "heat") else EMPTY)
