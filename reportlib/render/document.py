"""The executed notebook, read once into a document that every format prints."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from string import ascii_uppercase
from typing import Any

from nbformat import NotebookNode

from reportlib import theme
from reportlib.config.style import Style
from reportlib.errors import ReportError
from reportlib.render.blocks import (
    Grid,
    Paragraph,
    Part,
    Picture,
    Plate,
    Span,
    Title,
    picture_at,
    walk,
)
from reportlib.render.cells import named_cells, read_cell
from reportlib.results import MIME, Cover, from_bundle


@dataclass(frozen=True)
class Chapter:
    """A heading of the first level, and all that follows it up to the next."""

    parts: list[Part]
    summary: bool = False


@dataclass(frozen=True)
class Document:
    """What templates print. `cells` holds the same parts as `chapters`, by the cell's name."""

    cover: Cover
    style: Style
    logo: Picture | None
    chapters: list[Chapter]
    cells: dict[str, list[Part]]

    def __deepcopy__(self, memo: dict[int, Any]) -> "Document":
        return self  # nbconvert copies what it is handed, for preprocessors that change it

    @cached_property
    def parts(self) -> list[Part]:
        """Every part in reading order, those inside lists and quotations too."""
        return [part for chapter in self.chapters for part in walk(chapter.parts)]

    @cached_property
    def contents(self) -> list[Title]:
        return [part for part in self.parts if isinstance(part, Title) and part.anchor]

    @property
    def name(self) -> str:
        """The title in a browser's tab and in a file's properties."""
        return f"{self.cover.title}: {self.cover.model_name}, {self.cover.period}"

    @property
    def running(self) -> str:
        """The line at the head of each page."""
        cover = self.cover
        return " · ".join(filter(None, [cover.institution, cover.model_name, cover.period]))

    @property
    def marks(self) -> list[str]:
        """The stamps on each page."""
        return ["WHAT-IF"] * bool(self.cover.what_if) + ["DRAFT"] * self.cover.draft

    @property
    def office_font(self) -> str:
        """The typeface of the workbook and the Word document."""
        return theme.OFFICE_FONT if self.style.font == theme.FONT else self.style.font

    @property
    def spans(self) -> list[Span]:
        """Every run of styled text."""
        spans: list[Span] = []
        for part in self.parts:
            if isinstance(part, Paragraph | Title):
                spans += part.spans
            elif isinstance(part, Grid):
                entries = chain(part.header, *part.rows)
                spans += [span for entry in entries for span in entry.spans or []]
        return spans

    @property
    def pictures(self) -> list[Picture]:
        """The logo, the figures and the pictures in lines of text."""
        plates = [part.picture for part in self.parts if isinstance(part, Plate)]
        return list(filter(None, [self.logo, *plates, *(span.picture for span in self.spans)]))


def read_document(notebook: NotebookNode) -> Document:
    """The notebook's prose and outputs, numbered and in the house colours."""
    cover = _cover(notebook)
    style = Style.model_validate(cover.style)
    cells: dict[str, list[Part]] = {}
    for name, cell in named_cells(notebook):
        try:
            cells[name] = read_cell(cell)
        except ReportError as error:
            raise ReportError(f"{name} cannot be put in the report. {error}") from error
    parts = [part for shown in cells.values() for part in shown]
    _number_titles(parts)
    numbers = {Grid: count(1), Plate: count(1)}
    for part in walk(parts):
        if isinstance(part, Grid | Plate) and part.caption:
            part.number = next(numbers[type(part)])
        if isinstance(part, Plate) and part.chart:
            part.picture = _in_house_style(part.picture, style)
    try:
        logo = picture_at(style.logo, f"{cover.institution} logo".strip()) if style.logo else None
    except ReportError as error:
        raise ReportError(f"The logo cannot be used. {error}") from error
    return Document(cover, style, logo, _chapters(parts), cells)


def _cover(notebook: NotebookNode) -> Cover:
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("data", {}).get(MIME, {}).get("type") == "cover":
                cover = from_bundle(output.data)
                assert isinstance(cover, Cover)
                return cover
    raise ReportError("The notebook shows no cover. End one of its cells with cover(portfolio).")


def _is_summary(title: Title) -> bool:
    return title.level == 1 and title.text.strip().casefold() == "summary"


def _number_titles(parts: list[Part]) -> None:
    """Chapters count 1, 2 and sections 1.1, 1.2; from the appendix on, both are lettered."""
    chapters, sections, letters = count(1), count(1), count()
    chapter, in_appendix = "", False
    anchors: Counter[str] = Counter()
    for title in parts:
        if not isinstance(title, Title) or title.level > 2:
            continue
        if title.level == 1:
            sections, chapter = count(1), ""
            if title.text.strip().casefold() == "appendix":
                in_appendix = True
            elif not _is_summary(title):
                chapter = _letter(next(letters)) if in_appendix else str(next(chapters))
            title.number = chapter
        elif chapter:
            title.number = f"{chapter}.{next(sections)}"
        elif in_appendix:
            title.number = _letter(next(letters))
        slug = "-".join(re.findall(r"[a-z]+", title.text.casefold())) or "section"
        anchors[slug] += 1
        title.anchor = slug if anchors[slug] == 1 else f"{slug}_{anchors[slug]}"


def _letter(index: int) -> str:
    return ascii_uppercase[index % 26] * (index // 26 + 1)


def _chapters(parts: list[Part]) -> list[Chapter]:
    chapters: list[Chapter] = []
    for part in parts:
        if isinstance(part, Title) and part.level == 1:
            chapters.append(Chapter([], _is_summary(part)))
        elif not chapters:
            chapters.append(Chapter([]))
        chapters[-1].parts.append(part)
    return chapters


def _in_house_style(chart: Picture, style: Style) -> Picture:
    """Charts are drawn and cached in the theme; the house style replaces it in their SVG."""
    swaps = {f": {theme.PRIMARY}": f": {style.colours.primary}"}
    swaps[f": {theme.ACCENT}"] = f": {style.colours.accent}"
    swaps[f"font-family: '{theme.FONT}'"] = f"font-family: '{style.font}'"
    themed = re.compile("|".join(swaps))

    def restyle(attribute: re.Match[str]) -> str:
        return themed.sub(lambda match: swaps[match[0]], attribute[0])

    svg = re.sub(r'<[^>]* style="[^"]*"', restyle, chart.content.decode())
    return replace(chart, content=svg.encode())
