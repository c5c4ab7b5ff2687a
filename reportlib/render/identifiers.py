"""Keep the values of the `id` column out of what the user's own cells show."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nbformat import NotebookNode

from reportlib.errors import ReportError
from reportlib.render.cells import named_cells, read_cell
from reportlib.render.outputs import find_cover
from reportlib.render.parts import Code, FigurePart, FindingPart, Part, TableCell, TablePart, walk
from reportlib.render.result_parts import parts_of
from reportlib.resources import built_in_sources
from reportlib.results import Cover, Section, from_bundle

if TYPE_CHECKING:
    from reportlib.data.portfolio import Portfolio

MAX_ID_WORDS = 4

_WORD = re.compile(r"[\w@](?:[\w@./+-]*\w)?")
_SHAPE = re.compile(r"shape: \(.*|\[\d+ rows x \d+ columns\]")
_FIX = (
    "A report is published, so show counts, means or other aggregates instead. If the column holds "
    "an aggregate already, give it another name."
)


@dataclass(frozen=True)
class _Listing:
    """Rows of words. `named` are those that the id column's name labels."""

    rows: list[set[str]]
    named: set[str]


def own_cells(notebook: NotebookNode) -> list[tuple[str, NotebookNode]]:
    """The cells that the user wrote and that show something, with their names."""
    return [
        (name, cell)
        for name, cell in named_cells(notebook)
        if cell.get("outputs") and cell.source not in built_in_sources()
    ]


def withhold_ids(notebook: NotebookNode, portfolio: "Portfolio | None") -> list[str]:
    """Empty each cell that shows ids, and return a message for each.

    Without the `portfolio`, ids are known only by the name of their column.
    """
    if (portfolio and not portfolio.model.id) or not (cells := own_cells(notebook)):
        return []
    from reportlib.data.roles import ID  # these import Polars, which is slow
    from reportlib.render.known_ids import KnownIds

    column = portfolio.model.id if portfolio else find_cover(notebook).id_column
    names, ids = {ID, column or ID}, KnownIds(portfolio) if portfolio else None
    problems = []
    for name, cell in cells:
        listings = [_listing(part, names) for part in walk(_all_parts(cell))]
        if any(ids.are_in(each.rows, each.named) if ids else each.named for each in listings):
            cell.outputs = []
            problems.append(f"{name} shows values of the id column. {_FIX}")
    return problems


def _all_parts(cell: NotebookNode) -> Iterator[Part]:
    """What a cell prints, and what it sends to the appendix, results.csv or the notebook alone."""
    printed = [output for output in cell.outputs if output.output_type != "error"]
    yield Code("".join(output.get("text", "") for output in printed))
    for output in printed:
        data: dict[str, Any] = output.get("data", {})
        if isinstance(result := from_bundle(data), Section):
            blocks = [*result.findings, *result.blocks, *result.details, *result.key_charts]
            blocks += result.supervisory
            yield from (part for block in blocks for part in parts_of(block))
            yield Code("\n".join(" ".join(measure.key) for measure in result.measures))
        elif isinstance(result, Cover):  # its plain text names the id column beside the limits
            yield Code("\n".join([result.title, *result.chapters.values()]))
        elif data:
            parts: list[Part] = []
            with suppress(ReportError):  # reading the document refuses it, and names the cell
                parts = read_cell(NotebookNode({**cell, "outputs": [output], "metadata": {}}))
            yield from parts or [Code(data.get("text/plain", ""))]


def _listing(part: Part, names: set[str]) -> _Listing:
    if isinstance(part, TablePart):
        titles = [set(title.text.split(" / ")) for title in part.header]
        columns = [index for index, title in enumerate(titles) if title & names]
        labelled = [row[index] for row in part.rows for index in columns]
        labelled += [cell for row in part.rows if row[0].text in names for cell in row[1:]]
        rows = [set().union(*map(_cell_words, row)) for row in (part.header, *part.rows)]
        rows.append(_words(f"{part.caption} {part.note}"))
        return _Listing(rows, set().union(*map(_cell_words, labelled)))
    lines = _SHAPE.sub("", _text(part)).splitlines()
    rows = list(map(_words, lines))
    is_named = any(_labels(name, line) for name in names for line in lines)
    named = {word for row in rows for word in row if re.search(r"\d", word)} if is_named else set()
    return _Listing(rows, named)


def _labels(name: str, line: str) -> bool:
    """Whether `name` is a title or key in the line, and not a word of a sentence."""
    word = rf"(?<![\w@]){re.escape(name)}(?!\w)"
    is_header = name.startswith("@") or line.startswith("  ")
    return bool(re.search(word if is_header else rf"(?<![a-zA-Z] ){word}(?! [a-zA-Z])", line))


def _text(part: Part) -> str:
    if isinstance(part, FigurePart):
        svg = part.picture.content.decode(errors="replace") if part.picture.is_svg else ""
        return "\n".join([part.caption, part.note, *re.findall(r">([^<]+)</text>", svg)])
    if isinstance(part, FindingPart):
        return f"{part.title}\n{part.text}\n{part.action}"
    if isinstance(part, Code):
        return part.text
    return "".join(span.text for span in getattr(part, "spans", ()))


def _cell_words(cell: TableCell) -> set[str]:
    unrounded = {f"{number:.0f}" if number % 1 == 0 else repr(number) for number in cell.numbers}
    return unrounded or {cell.text, *_words(cell.text)} - {""}


def _words(text: str) -> set[str]:
    """The words of a text, and its short runs of them, since an id may hold spaces."""
    found = list(_WORD.finditer(re.sub(r"(?<=\d),(?=\d{3}\b)", "_", text)))  # 1,234 is no 234
    return {
        text[first.start() : last.end()]
        for index, first in enumerate(found)
        for last in found[index : index + MAX_ID_WORDS]
    }
