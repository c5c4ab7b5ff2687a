"""The parts of the appendix that are gathered from the notebook's sections."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from reportlib.config.kinds import KINDS
from reportlib.formats import capitalised
from reportlib.results import Block, Cell, Column, Finding, Heading, Note, Section, Table, Text

T = TypeVar("T")

# A chapter's sections in the ECB's instructions.
TOPICS = {
    "data": "2.4 General and portfolio information; 2.5.1 Sample",
    "ranking": "2.5.4.1 AUC against the initial AUC",
    "calibration": "2.5.3.1 Jeffreys test",
    "rating": "2.5.2 Rating process; 2.5.5 Migration and concentration",
}


def details(sections: list[Section], chapters: dict[str, str]) -> list[Block]:
    """The blocks that the chapters keep out of the main body, under their titles."""
    blocks: list[Block] = []
    for title, items in _by_chapter(sections, chapters, lambda section: section.details).items():
        blocks += [Heading(title), *items]
    return blocks or [Text("The chapters show all their tables in full.")]


def methods(sections: list[Section]) -> list[Block]:
    """A table of each statistic's formula, direction and source."""
    notes = dict.fromkeys(note for section in sections for note in section.methods)
    rows: list[list[Cell]] = [[note.name, note.text] for note in notes]
    columns = [Column("Statistic"), Column("How it is computed and read")]
    return [Table("The statistics of this report, with formula and source", columns, rows)]


def not_run(
    sections: list[Section], chapters: dict[str, str], missing: list[Finding]
) -> list[Block]:
    """Tests that did not apply or were inconclusive, absent chapters and `missing` tests."""
    rows: list[list[Cell]] = [
        [title, note.name, note.text]
        for title, notes in _by_chapter(sections, chapters, _not_run).items()
        for note in dict.fromkeys(notes)
    ]
    present = {section.chapter for section in sections if not section.options}
    absent = [title for chapter, title in chapters.items() if chapter not in present]
    rows += [[title, "All", "The section is not in the notebook."] for title in absent]
    rows += [[finding.title, "All", finding.text] for finding in missing]
    if not rows:
        return [Text("Every test was run.")]
    columns = [Column("Chapter"), Column("Test"), Column("Why")]
    return [Table("Tests that did not apply or were inconclusive", columns, rows)]


def topics(sections: list[Section], chapters: dict[str, str], kind: str) -> list[Block]:
    """A table of the chapters against the sections of the ECB's instructions."""
    present = dict.fromkeys(section.chapter for section in sections if section.chapter in TOPICS)
    columns = [Column("Chapter"), Column("ECB instructions")]
    note = (
        "ECB: Instructions for reporting the validation results of internal models, February 2019."
    )
    titles = TOPICS | KINDS[kind].ecb_sections
    rows: list[list[Cell]] = [[chapters.get(name, name), titles[name]] for name in present]
    return [Table("Chapters and supervisory topics", columns, rows, note)]


def _not_run(section: Section) -> list[Note]:
    named = {note.name.partition(":")[0] for note in section.not_run}
    named |= {part for note in section.not_run for part in (note.name, note.text)}
    return section.not_run + [
        Note(finding.title, finding.text)
        for finding in section.findings
        if finding.status == "not_assessable" and not {finding.title, finding.text} & named
    ]


def _by_chapter(
    sections: list[Section], chapters: dict[str, str], items: Callable[[Section], Iterable[T]]
) -> dict[str, list[T]]:
    grouped: dict[str, list[T]] = {}
    for section in sections:
        for item in items(section):
            title = chapters.get(section.chapter, section.chapter)
            grouped.setdefault(capitalised(title), []).append(item)
    return grouped
