"""The report's templates and fonts: a house style's where it has them, or the built-in ones."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, Template, TemplateError, TemplateSyntaxError
from markupsafe import Markup

from reportlib.errors import ReportError, nearest
from reportlib.render.document import Document
from reportlib.render.environment import environment, new_environment
from reportlib.render.escaping import css_string, literal
from reportlib.render.table_layout import panels, split_long_words
from reportlib.render.typesetting import font_book
from reportlib.resources import TEMPLATES

HTML, TYPST = "html/report.html.j2", "pdf/report.typ.j2"


def render_template(name: str, document: Document, house: Path | None) -> str:
    """The document as the template `HTML` or `TYPST` prints it, from `house` if that has it."""
    try:
        template = _load(name, house) if house else built_in_template(name)
        return template.render(resources={"document": document}).lstrip("\r\n")
    except TemplateSyntaxError as error:
        raise ReportError(f"The template {error.name}, line {error.lineno}: {error}") from error
    except TemplateError as error:
        raise ReportError(f"The template {name} failed: {error}") from error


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
    template = _load(name, None)
    folder = name.partition("/")[0]
    for path in (TEMPLATES / folder).glob("*.j2"):
        template.environment.get_template(f"{folder}/{path.name}")
    return template


def _load(name: str, house: Path | None) -> Template:
    jinja: Environment
    if name == TYPST:
        jinja = new_environment(house, finalize=_as_literal)
        jinja.globals["panels"] = panels
        jinja.filters["wrappable"] = _wrappable
    else:
        jinja = new_environment(house) if house else environment()
        jinja.filters["css_string"] = css_string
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
    first, *rest = map(literal, split_long_words(text))
    return Markup(f"({first}, {', '.join(rest)}).join(box())" if rest else first)
