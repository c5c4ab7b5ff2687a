"""HTML as parts of a page, in the order in which a browser shows them."""

import re
from contextlib import suppress
from itertools import groupby

from bs4 import BeautifulSoup, PageElement, Tag
from soupsieve import SelectorSyntaxError

from reportlib.errors import ReportError
from reportlib.render.markup import html_inline
from reportlib.render.markup.html_tables import read_spans, read_table
from reportlib.render.parts import (
    Aside,
    Code,
    HeadingPart,
    ListPart,
    Paragraph,
    Part,
    Span,
    ThematicBreak,
    plain,
)

_CSS_RULE = re.compile(r"([^{}]+)\{([^{}]*)\}")
_CONTAINERS = html_inline.BLOCKS | {"html", "body"}


def read_html(html: str, *, written: bool = False) -> list[Part]:
    """The text and tables of an output, or of HTML `written` in a Markdown cell, without colours.

    Only written headings can be numbered.
    """
    page = BeautifulSoup(html, "lxml")
    hidden = _hidden(page)
    if hidden and written:
        raise html_inline.hidden_error()
    for tag in [*hidden, *page.find_all(["style", "title"])]:
        tag.extract()
    if active := page.find(list(html_inline.UNPRINTABLE)):
        raise html_inline.unprintable_error(active.name)
    if written and (alone := re.match(r"\s*<(\w+)", html)) and not html_inline.is_html(alone[1]):
        return [Paragraph([Span(" ".join(html.split()))])]
    if shape := page.find("small", string=re.compile(r"^shape: \(")):
        shape.decompose()
    return _parts(page, polars=shape is not None, top_level=1 if written else 3)


def _hidden(page: BeautifulSoup) -> list[Tag]:
    hidden = [tag for tag in page.find_all() if html_inline.is_hidden(tag.attrs)]
    for selector, rules in _CSS_RULE.findall(" ".join(s.get_text() for s in page("style"))):
        if html_inline.HIDING.search(rules):
            # Some selectors, such as ::before, select no element.
            with suppress(SelectorSyntaxError, NotImplementedError):
                hidden += page.select(selector)
    return hidden


def _is_block(node: PageElement) -> bool:
    return isinstance(node, Tag) and bool(node.name in _CONTAINERS or node.find("table"))


def _parts(parent: Tag, polars: bool, top_level: int) -> list[Part]:
    parts: list[Part] = []
    for is_block, nodes in groupby(parent.children, _is_block):
        if is_block:
            tags = [node for node in nodes if isinstance(node, Tag)]
            parts += [part for tag in tags for part in _block(tag, polars, top_level)]
        elif plain(spans := read_spans(nodes)).strip():
            parts.append(Paragraph(spans))
    return parts


def _block(tag: Tag, polars: bool, top_level: int) -> list[Part]:
    match tag.name:
        case "table":
            table = read_table(tag, polars)
            return [table] if table.align else []
        case "tr" | "td" | "th":
            raise ReportError("Its HTML table is in pieces. Remove the blank lines inside it.")
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            return [HeadingPart(min(max(int(tag.name[1]), top_level), 4), read_spans([tag]))]
        case "ul" | "ol":
            items = [_parts(item, polars, top_level) for item in tag(recursive=False)]
            start = str(tag.get("start", "1"))
            first = int(start) if start.isdecimal() else 1
            return [ListPart(items, first if tag.name == "ol" else None)] if items else []
        case "blockquote":
            return [Aside(_parts(tag, polars, top_level))]
        case "pre":
            return [Code(tag.get_text().strip("\n"))]
        case "hr":
            return [ThematicBreak()]
    return _parts(tag, polars, top_level)
