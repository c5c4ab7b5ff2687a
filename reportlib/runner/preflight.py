"""Find what a report could not print, with no kernel: the rest of `reportlib check`."""

import ast
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import polars as pl

from reportlib import theme
from reportlib.config import Setup
from reportlib.config.commentary import Commentary, load_commentary
from reportlib.data import roles
from reportlib.data.book import Book
from reportlib.errors import InputError, ReportError
from reportlib.render.typesetting import missing_glyphs
from reportlib.resources import BUILT_IN
from reportlib.results import Light, to_bundle
from reportlib.runner.notebooks import load_notebook
from reportlib.sections.covers import make_cover, read_logo

_IPYTHON_SYNTAX = re.compile(r"(^|=)\s*[%!?]|\?$", re.MULTILINE)


def check_printing(book: Book) -> list[str]:
    """What `run` would refuse in the words, labels, house style and notebook of a model."""
    setup = book.setup
    notebook = load_notebook(setup)
    words = {period.label: load_commentary(setup, period.label) for period in book.periods}
    problems = [*_fonts(book, words), *_commentary(words, notebook, setup), *_code(notebook)]
    style = setup.report
    is_own = (setup.model.notebook or setup.model.traits.notebook) not in BUILT_IN
    if is_own or style.logo or style.templates or style.font != theme.FONT:
        try:
            _write_without_outputs(book, notebook)
        except (InputError, ReportError) as error:
            problems += error.args
    return [f"{setup.name}: {problem}" for problem in dict.fromkeys(problems)]


def _fonts(book: Book, words: dict[str, Commentary]) -> list[str]:
    """A PDF sets all text. Word and Excel set that of charts alone, and HTML none."""
    setup, model, style = book.setup, book.setup.model, book.setup.report
    if not set(style.formats) - {"html"}:
        return []
    columns = (*model.features, *model.segments, *model.challengers, *model.protected)
    texts = {f"The label of {column!r}": model.label(column) for column in columns}
    texts |= {"The setting grades": " ".join(model.grades)} | _categories(book)
    if "pdf" in style.formats:
        settings = style.model_dump(include={"title", "institution", "notice", "footer"})
        settings |= model.model_dump(include={"target", "score", "period", "where", "weight"})
        settings |= {"title of the model": model.title or setup.name, "of a column": columns}
        texts |= {f"The setting {key}": _text(value) for key, value in settings.items()}
        for period, commentary in words.items():
            entries = commentary.model_dump().items()
            texts |= {f"For {period}, the commentary's {k}": _text(v) for k, v in entries}
    return missing_glyphs(
        texts, setup.locate(style.templates) / "fonts" if style.templates else None
    )


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return _text(list(value.values()))
    return " ".join(map(_text, value)) if isinstance(value, list | tuple) else str(value)


def _categories(book: Book) -> dict[str, str]:
    """The labels in the data that are not plain ASCII, and are common enough to be printed."""
    model = book.setup.model
    samples = (book.reference, *book.periods.values())
    rows = pl.concat([sample.source for sample in samples], how="diagonal_relaxed")
    schema = rows.collect_schema()
    columns = {name: name for name in model.features}
    columns |= {name: roles.segment(name) for name in (*model.segments, *model.protected)}
    customers = pl.col(roles.ID).n_unique() if roles.ID in schema else pl.len()
    texts = {}
    for name, role in columns.items():
        if role in schema and not schema[role].is_numeric():
            label = pl.col(role).cast(pl.String)
            counts = rows.filter(label.str.contains("[^ -~]")).group_by(label).agg(n=customers)
            common = counts.filter(pl.col("n") >= model.policy.min_cell).collect()
            texts[f"The column {name!r}"] = " ".join(common[role].sort())
    return texts


def _commentary(
    words: dict[str, Commentary], notebook: dict[str, Any], setup: Setup
) -> Iterator[str]:
    """Markdown that cannot be read, and near misses of the chapters that a notebook names."""
    code = "\n".join(cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code")
    known = ["summary", *setup.model.traits.chapters, *re.findall(r"""["']([\w -]+)["']""", code)]
    texts: dict[str, str] = {}
    for period, commentary in words.items():
        texts |= {commentary.purpose: "purpose", commentary.limitations: "limitations"}
        for chapter, comment in commentary.commentary.items():
            texts[comment.text] = f"commentary.{chapter} of {period}"
            # A module that the notebook imports may add chapters, so others are not refused here.
            if chapter not in known and (close := get_close_matches(chapter, known, 1, 0.8)):
                yield f"There is commentary on {chapter!r}. Did you mean {close[0]!r}?"
    for text in filter(re.compile(r"[$\\]|!\[").search, texts):  # formulas and pictures
        from reportlib.render.markup.prose import read_commentary

        try:
            read_commentary(text)
        except ReportError as error:
            yield f"The {texts[text]} cannot be put in the report. {error}"


def _code(notebook: dict[str, Any]) -> Iterator[str]:
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] != "code" or not cell["source"].strip():
            continue
        if "skip-execution" in cell["metadata"].get("tags", ()):
            yield f"Cell {number} is tagged skip-execution. Remove the tag or the cell."
        elif not _IPYTHON_SYNTAX.search(cell["source"]):
            try:
                ast.parse(cell["source"].lstrip("\n"))
            except IndentationError:
                continue  # IPython takes a cell that is indented as a whole
            except SyntaxError as error:
                yield f"Cell {number}, line {error.lineno}, is not valid Python: {error.msg}."


def _write_without_outputs(book: Book, source: dict[str, Any]) -> None:
    """Write the cover and the Markdown cells in the house style, and throw them away."""
    import nbformat

    from reportlib.render.write import write_report

    setup = book.setup
    cover = make_cover(book.portfolio(), Commentary(), read_logo(setup))
    bundle = to_bundle(replace(cover, overall=Light("not_assessable")))
    notebook = nbformat.from_dict(source)
    for count, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code":
            cell.execution_count = count
    output = nbformat.v4.new_output("display_data", bundle)
    notebook.cells.append(nbformat.v4.new_code_cell(outputs=[output]))
    templates = setup.locate(setup.report.templates) if setup.report.templates else None
    with tempfile.TemporaryDirectory() as folder:
        write_report(notebook, Path(folder), setup.report.formats, templates)
