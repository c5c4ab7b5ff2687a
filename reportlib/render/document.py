"""The executed notebook, read once into a document that every format prints."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count

from nbformat import NotebookNode

from reportlib import theme
from reportlib.config.style import Style
from reportlib.errors import ReportError
from reportlib.render.cells import named_cells, read_cell
from reportlib.render.headings import drop_empty_headings, is_summary, number_headings
from reportlib.render.links import resolve_links
from reportlib.render.outputs import find_cover
from reportlib.render.parts import (
    Aside,
    FigurePart,
    HeadingPart,
    Paragraph,
    Part,
    Span,
    TablePart,
    walk,
)
from reportlib.render.pictures import Picture, picture_from_uri
from reportlib.render.supervisory import supervisory_tables
from reportlib.resources import built_in_sources
from reportlib.results import Cover
from reportlib.wording import Wording


@dataclass(frozen=True)
class Chapter:
    """A heading of the first level, and all that follows it up to the next."""

    parts: list[Part]
    summary: bool = False


@dataclass(frozen=True)
class Document:
    """What templates print. `cells` holds the same parts as `chapters`, by the cell's name.

    `supervisory` are the tables of the supervisor's workbook, which no other format prints.
    """

    cover: Cover
    style: Style
    logo: Picture | None
    chapters: list[Chapter]
    cells: dict[str, list[Part]]
    supervisory: list[TablePart] = field(default_factory=list)

    @cached_property
    def parts(self) -> list[Part]:
        """Every part in reading order, those inside lists and quotations too."""
        return [part for chapter in self.chapters for part in walk(chapter.parts)]

    @cached_property
    def contents(self) -> list[HeadingPart]:
        """The headings of the table of contents."""
        return [part for part in self.parts if isinstance(part, HeadingPart) and part.anchor]

    @property
    def name(self) -> str:
        """The title in a browser's tab and in a file's properties."""
        return f"{self.cover.title}: {self.cover.model_name}, {self.cover.period}"

    @property
    def running(self) -> str:
        """The line at the head of each page."""
        cover = self.cover
        version = f"Report v{cover.report_version}" if cover.report_version else ""
        parts = [cover.institution, cover.model_name, cover.period, version]
        return " · ".join(filter(None, parts))

    @property
    def marks(self) -> list[str]:
        """The stamps on each page."""
        return ["WHAT-IF"] * bool(self.cover.what_if) + ["DRAFT"] * self.cover.draft

    @property
    def alerts(self) -> list[Aside]:
        """The summary's statements that must not be missed, which the cover repeats."""
        parts = (part for chapter in self.chapters if chapter.summary for part in chapter.parts)
        return [part for part in parts if isinstance(part, Aside) and part.tone]

    @property
    def office_font(self) -> str:
        """The typeface of the workbook and the Word document."""
        return theme.OFFICE_FONT if self.style.font == theme.FONT else self.style.font

    @property
    def spans(self) -> list[Span]:
        """Every run of styled text."""
        spans: list[Span] = []
        for part in self.parts:
            if isinstance(part, Paragraph | HeadingPart):
                spans += part.spans
            elif isinstance(part, TablePart):
                entries = chain(part.header, *part.rows)
                spans += [span for entry in entries for span in entry.spans or []]
        return spans

    @property
    def pictures(self) -> list[Picture]:
        """The logo, the figures and the pictures in lines of text."""
        figures = [part.picture for part in self.parts if isinstance(part, FigurePart)]
        return list(filter(None, [self.logo, *figures, *(span.picture for span in self.spans)]))


def read_document(notebook: NotebookNode) -> Document:
    """The notebook's prose and outputs, numbered and in the house colours."""
    cover = find_cover(notebook)
    style = Style.model_validate(cover.style)
    cells: dict[str, list[Part]] = {}
    for name, cell in named_cells(notebook):
        try:
            cells[name] = read_cell(_in_readers_words(cell, cover))
        except ReportError as error:
            raise ReportError(f"{name} cannot be put in the report. {error}") from error
    drop_empty_headings(notebook, cells)
    parts = [part for shown in cells.values() for part in shown]
    number_headings(parts)
    numbers = {TablePart: count(1), FigurePart: count(1)}
    for part in walk(parts):
        if isinstance(part, TablePart | FigurePart) and part.caption:
            part.number = next(numbers[type(part)])
        if isinstance(part, FigurePart) and part.chart:
            part.picture = _in_house_style(part.picture, style)
            part.narrow = part.narrow and _in_house_style(part.narrow, style)
    chapters = _chapters(parts)
    resolve_links(list(walk(parts)), [p for each in chapters if each.summary for p in each.parts])
    alt = f"{cover.institution} logo".strip()
    try:
        logo = picture_from_uri(style.logo, alt) if style.logo else None
    except ReportError as error:
        raise ReportError(f"The logo cannot be used. {error}") from error
    return Document(cover, style, logo, chapters, cells, supervisory_tables(notebook))


def _in_readers_words(cell: NotebookNode, cover: Cover) -> NotebookNode:
    """Prose of a built-in notebook, reworded. A cell that the user wrote or edited is left."""
    if cell.cell_type != "markdown" or cell.source not in built_in_sources():
        return cell
    return NotebookNode({**cell, "source": Wording(cover.nouns).text(cell.source)})


def _chapters(parts: list[Part]) -> list[Chapter]:
    chapters: list[Chapter] = []
    for part in parts:
        if isinstance(part, HeadingPart) and part.level == 1:
            chapters.append(Chapter([], is_summary(part)))
        elif not chapters:
            chapters.append(Chapter([]))
        chapters[-1].parts.append(part)
    return chapters


def _in_house_style(chart: Picture, style: Style) -> Picture:
    """The chart in the house colours and typeface. Charts are drawn and cached in the theme."""
    swaps = {f": {theme.PRIMARY}": f": {style.colours.primary}"}
    swaps[f": {theme.ACCENT}"] = f": {style.colours.accent}"
    swaps[f"font-family: '{theme.FONT}'"] = f"font-family: '{style.font}'"
    if all(old == new for old, new in swaps.items()):
        return chart
    themed = re.compile("|".join(swaps))

    def restyle(attribute: re.Match[str]) -> str:
        return themed.sub(lambda match: swaps[match[0]], attribute[0])

    svg = re.sub(r'<[^>]* style="[^"]*"', restyle, chart.content.decode())
    return replace(chart, content=svg.encode())
