"""Which headings a report prints, and their numbers and anchors."""

import re
from collections import Counter
from itertools import count
from string import ascii_uppercase
from typing import TypeGuard

from nbformat import NotebookNode

from reportlib.render.cells import named_cells, shows_section
from reportlib.render.parts import HeadingPart, Part


def drop_empty_headings(notebook: NotebookNode, cells: dict[str, list[Part]]) -> None:
    """Take out of `cells` each heading whose sections all show nothing, with its opening prose.

    Any other output keeps it, as does prose after the last section, or a subheading that stays.
    """
    flow: list[Part | None] = []  # None stands for a section that shows nothing
    outputs: set[int] = set()
    for name, cell in named_cells(notebook):
        flow += cells[name] or [None] * shows_section(cell)
        if cell.cell_type == "code":
            outputs.update(map(id, cells[name]))

    def is_heading(part: Part | None, level: int = 4) -> TypeGuard[HeadingPart]:
        return isinstance(part, HeadingPart) and part.level <= level and id(part) not in outputs

    dropped: set[int] = set()
    for start, title in reversed(list(enumerate(flow))):  # subheadings go before their chapter
        if is_heading(title):
            later = range(start + 1, len(flow))
            end = next((at for at in later if is_heading(flow[at], title.level)), len(flow))
            under = [part for part in flow[start + 1 : end] if id(part) not in dropped]
            has_content = any(id(part) in outputs or is_heading(part) for part in under)
            if under and under[-1] is None and not has_content:
                dropped.update(id(part) for part in (title, *under) if part)
    for parts in cells.values():
        parts[:] = [part for part in parts if id(part) not in dropped]


def is_summary(title: HeadingPart) -> bool:
    """Whether a heading opens the summary."""
    return title.level == 1 and title.text.strip().casefold() == "summary"


def number_headings(parts: list[Part]) -> None:
    """Chapters count 1, 2 and sections 1.1, 1.2; from the appendix on, both are lettered."""
    chapters, sections, letters = count(1), count(1), count()
    chapter, in_appendix = "", False
    anchors: Counter[str] = Counter()
    for title in parts:
        if not isinstance(title, HeadingPart) or title.level > 2:
            continue
        if title.level == 1:
            sections, chapter = count(1), ""
            if title.text.strip().casefold() == "appendix":
                in_appendix = True
            elif not is_summary(title):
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
