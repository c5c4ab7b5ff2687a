"""Results as HTML: in JupyterLab from here, and in reports through the same macros."""

import base64
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from reportlib import theme
from reportlib.errors import ReportError
from reportlib.formats import STATUS_WORDS
from reportlib.render.blocks import Code, Part, Plate, is_overall, printable
from reportlib.render.parts import facts_grid, notices, parts_of
from reportlib.resources import TEMPLATES
from reportlib.results import Cover, Result

_FACES = {"Regular": "font-weight:400", "Semibold": "font-weight:600", "It": "font-style:italic"}


def to_html(result: Result) -> str:
    """A result as a notebook shows it."""
    parts: list[Part]
    try:
        parts = parts_of(result)
    except ReportError as error:  # the report fails on this later, and names the cell
        parts = [Code(str(error))]
    cover = result if isinstance(result, Cover) else None
    return environment().get_template("html/output.html.j2").render(parts=parts, cover=cover)


@cache
def environment() -> Environment:
    """The built-in templates."""
    return new_environment()


def new_environment(
    house: Path | None = None, finalize: Callable[[object], object] | None = None
) -> Environment:
    """Strict, escaping Jinja, in which the templates in `house` come before the built-in ones."""
    jinja = Environment(
        loader=FileSystemLoader([house, TEMPLATES] if house else TEMPLATES, encoding="utf-8-sig"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=finalize or _printable,
    )
    jinja.globals |= {
        "theme": theme,
        "words": STATUS_WORDS,
        "font_faces": font_faces,
        "facts_grid": facts_grid,
        "notices": notices,
    }
    jinja.filters["inline_svg"] = _inline_svg
    jinja.tests["overall"] = is_overall
    return jinja


def font_faces(italic: bool = False) -> Markup:
    """CSS that holds the theme's typeface."""
    rules = []
    for face, descriptor in _FACES.items():
        if italic or face != "It":
            font = base64.b64encode((theme.FONTS / f"SourceSans3-{face}.woff2").read_bytes())
            source = f"url(data:font/woff2;base64,{font.decode()})"
            rules.append(f'@font-face{{font-family:"{theme.FONT}";{descriptor};src:{source}}}')
    return Markup("\n".join(rules))


def _printable(value: object) -> object:
    return printable(value) if type(value) is str else value


def _inline_svg(plate: Plate) -> Markup:
    """A chart to stand in a page: its ids are its own, and its typeface is the page's."""
    prefix = f"f{plate.number}-{plate.picture.name[:6]}-"

    def own(tag: re.Match[str]) -> str:
        text = re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}", tag[0])
        return re.sub(rf" font-family: '{theme.FONT}'[^;\"]*;?", "", text)

    svg = plate.picture.content.decode()
    svg = re.sub(r"<style[^>]*>\*\{[^<]*</style>", "", svg[svg.index("<svg") :])
    return Markup(re.sub(r"<[^>]*>", own, svg))
