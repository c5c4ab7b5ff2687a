"""The Jinja environment that reports, notebook outputs, the index and the diff share."""

import base64
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from reportlib import theme
from reportlib.formats import STATUS_WORDS
from reportlib.render.escaping import printable
from reportlib.render.parts import ACTION_LABEL, FigurePart, is_overall
from reportlib.render.result_parts import facts_grid, notices
from reportlib.render.table_layout import is_mostly_text, key_columns
from reportlib.resources import TEMPLATES

# A date, a period, an ID or a p-value.
UNBROKEN = r"\b[A-Z0-9]{1,10}(?:-[A-Z0-9]{1,10}){1,3}\b|\bp [=<] 0\.\d+"

_UNBROKEN_HTML = re.compile(UNBROKEN.replace("[=<]", "(?:=|&lt;)"))
_IN_TAG = "(?=[^<>]*>)"  # and so not in a label
_FACES = {"Regular": "font-weight:400", "Semibold": "font-weight:600", "It": "font-style:italic"}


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
        auto_reload=False,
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
        "key_columns": key_columns,
        "is_mostly_text": is_mostly_text,
        "action_label": ACTION_LABEL,
        "unbroken_pattern": UNBROKEN,
    }
    jinja.filters["inline_svg"] = _inline_svg
    jinja.filters["unbroken"] = _unbroken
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


def _unbroken(text: str) -> Markup:
    """Text as HTML in which no line breaks inside a date, an ID or a p-value."""
    html = str(escape(printable(text)))
    return Markup(_UNBROKEN_HTML.sub(r'<span class="whole">\g<0></span>', html))


def _inline_svg(figure: FigurePart, narrow: bool = False) -> Markup:
    """A chart to stand in a page: its ids are its own, and its typeface is the page's."""
    picture = figure.narrow if narrow and figure.narrow else figure.picture
    prefix = f"f{figure.number}-{picture.name[:6]}-"

    svg = picture.content.decode()
    svg = re.sub(r"<style[^>]*>\*\{[^<]*</style>", "", svg[svg.index("<svg") :])
    svg = re.sub(rf'( id="|href="#|url\(#){_IN_TAG}', rf"\1{prefix}", svg)
    return Markup(re.sub(rf" font-family: '{theme.FONT}'[^;\"]*;?{_IN_TAG}", "", svg))
