"""HTML and PDF, through nbconvert and the Jinja templates."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, Template, TemplateError, TemplateSyntaxError
from markupsafe import Markup
from nbconvert.exporters import TemplateExporter
from nbformat import NotebookNode

from reportlib.errors import ReportError, nearest
from reportlib.render.blocks import printable
from reportlib.render.columns import panels, pieces
from reportlib.render.document import Document
from reportlib.render.environment import environment, new_environment
from reportlib.render.typesetting import font_book, literal, typeset
from reportlib.resources import TEMPLATES

HTML, TYPST = "html/report.html.j2", "pdf/report.typ.j2"


class ReportExporter(TemplateExporter):
    """An exporter that looks in none of Jupyter's folders, and escapes all that it prints."""

    def __init__(self, name: str, house: Path | None) -> None:
        super().__init__(default_preprocessors=[], template_paths=[])
        self.report_template = _template(name, house) if house else built_in_template(name)

    @property
    def template(self) -> Template:
        return self.report_template


def to_html(notebook: NotebookNode, document: Document, house: Path | None = None) -> bytes:
    """The report as one page that loads nothing."""
    return _export(HTML, notebook, document, house).encode()


def to_pdf(notebook: NotebookNode, document: Document, house: Path | None = None) -> bytes:
    """The report as PDF/A."""
    fonts = house_fonts(document, house)
    source = _export(TYPST, notebook, document, house)
    return typeset(source, "pdf", document.pictures, fonts)[0]


def house_fonts(document: Document, house: Path | None) -> Path | None:
    """The house style's folder of fonts, which must hold any typeface that it names."""
    folder = house / "fonts" if house and (house / "fonts").is_dir() else None
    font, known = document.style.font, font_book(folder).families()
    if font.casefold() not in map(str.casefold, known):
        raise ReportError(
            f"The typeface {font!r} is not in the folder 'fonts' of the house templates. "
            + nearest(font, known)
        )
    return folder


@cache
def built_in_template(name: str) -> Template:
    """A built-in template, compiled along with all that it uses."""
    template = _template(name, None)
    folder = name.partition("/")[0]
    for path in (TEMPLATES / folder).glob("*.j2"):
        template.environment.get_template(f"{folder}/{path.name}")
    return template


def _export(name: str, notebook: NotebookNode, document: Document, house: Path | None) -> str:
    try:
        exporter = ReportExporter(name, house)
        # nbconvert deep-copies its input, and the templates take the cells from `document`.
        shell = NotebookNode(notebook | {"cells": []})
        return exporter.from_notebook_node(shell, {"document": document})[0]
    except TemplateSyntaxError as error:
        raise ReportError(f"The template {error.name}, line {error.lineno}: {error}") from error
    except TemplateError as error:
        raise ReportError(f"The template {name} failed: {error}") from error


def _template(name: str, house: Path | None) -> Template:
    jinja: Environment
    if name == TYPST:
        jinja = new_environment(house, finalize=_as_literal)
        jinja.globals["panels"] = panels
        jinja.filters["wrappable"] = _wrappable
    else:
        jinja = new_environment(house) if house else environment()
        jinja.filters["css_string"] = _css_string
    template = jinja.get_template(name)
    if house:
        _check_overrides(template, name, house)
    return template


def _check_overrides(template: Template, name: str, house: Path) -> None:
    """Jinja passes over a file or block whose name is misspelt, which would lose a house style."""
    files = [path.relative_to(house) for path in house.rglob("*.j2")]
    if files and not any((TEMPLATES / file).is_file() for file in files):
        raise ReportError(
            f"The template {files[0].as_posix()} is not used. Name it {HTML} or {TYPST}."
        )
    known = template.environment.get_template(name.replace("report.", "base.")).blocks
    for block in template.blocks.keys() - known:
        raise ReportError(f"The template {name} has no block {block!r}. {nearest(block, known)}")


def _as_literal(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(literal(value))


def _wrappable(text: str) -> Markup:
    """Text as Typst code, in which a long word can break without a character added to it."""
    first, *rest = map(literal, pieces(text))
    return Markup(f"({first}, {', '.join(rest)}).join(box())" if rest else first)


def _css_string(text: str) -> Markup:
    escaped = re.sub(r"[^\w .,·-]", lambda match: f"\\{ord(match[0]):06x} ", printable(text))
    return Markup(f'"{escaped}"')
