"""Markdown as parts of a page."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from reportlib.config.commentary import without_private_notes
from reportlib.errors import ReportError
from reportlib.render.markup.html_inline import Styles
from reportlib.render.parts import (
    Aside,
    Code,
    Equation,
    FigurePart,
    HeadingPart,
    ListPart,
    Paragraph,
    Part,
    Span,
    TableCell,
    TablePart,
    ThematicBreak,
    plain,
    read_table_cell,
)
from reportlib.render.pictures import Picture, picture_from_uri

Attachments = Mapping[str, Mapping[str, str]]

_FORMULA = re.compile(r"\$\$((?:\\.|[^\\$])+)\$\$|\$((?:\\.|[^\\$`])+)\$(?!\d)", re.DOTALL)
_TEX_SIGNS = re.compile(r"\\[A-Za-z]|[_^]\{")
_PRODUCT = re.compile(r"(?:(?<=[^\W_])|(?<=[)\]%]))(\*(?=[^\W_]|[(\[]|[-−.]\d)|\*\*(?=[\d(]))")
_COMPARISON = re.compile(r"^(?=>[= ]*[-−$€£]?\d)", re.MULTILINE)
_INLINE_PICTURE = 150  # points: the most that a picture in a table or a link takes


def read_markdown(source: str, attachments: Attachments | None = None) -> list[Part]:
    """The parts in a Markdown cell, whose pictures are among its `attachments`."""
    tokens = _parser(html=True).parse(without_private_notes(source))
    return _parts(SyntaxTreeNode(tokens), attachments or {})


def read_commentary(source: str) -> list[Part]:
    """The parts in commentary. HTML stays text, and a line that opens "> 5%" is no quotation."""
    tokens = _parser(html=False).parse(_COMPARISON.sub(r"\\", without_private_notes(source)))
    return _parts(SyntaxTreeNode(tokens), {})


@cache
def _parser(html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html, "maxNesting": 100})
    parser.enable(["table", "strikethrough"]).use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_blank_lines=False)
    parser.inline.ruler.at("math_inline", _inline_formula)
    parser.inline.ruler.before("emphasis", "product", _product)
    return parser


def _product(state: StateInline, silent: bool) -> bool:
    """Keep the stars of PD*LGD*EAD and x**2, which Markdown would take for emphasis."""
    if not (match := _PRODUCT.match(state.src, state.pos, state.posMax)):
        return False
    if match[0] == "**" and sum(mark.length == 2 for mark in state.delimiters) % 4:
        return False  # it closes bold text
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


def _inline_formula(state: StateInline, silent: bool) -> bool:
    if not (match := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    tex = match[1] or match[2]
    if match[2] and _is_money(tex, following=state.src[match.end() : match.end() + 1]):
        return False
    if not silent:
        state.push("math_block" if match[1] else "math_inline", "math", 0).content = tex
    state.pos = match.end()
    return True


def _is_money(between: str, following: str) -> bool:
    """Whether two dollar signs belong to amounts, as in "$5m or $7m", and hold no formula."""
    if _TEX_SIGNS.search(between):
        return False
    wordy = following.isalpha() or bool(re.search(r"[\w),.] [a-z]{2,}\b", between))
    return between != between.strip() or (between[0].isdigit() and wordy)


def _parts(parent: SyntaxTreeNode, files: Attachments) -> list[Part]:
    return [part for node in parent.children for part in _part(node, files)]


def _part(node: SyntaxTreeNode, files: Attachments) -> Iterator[Part]:
    match node.type:
        case "paragraph":
            yield from _paragraph(node.children[0], files)
        case "heading":
            yield HeadingPart(min(int(node.tag[1]), 4), _spans(node.children, files))
        case "bullet_list" | "ordered_list":
            start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
            yield ListPart([_parts(item, files) for item in node.children], start)
        case "blockquote":
            yield Aside(_parts(node, files))
        case "fence" | "code_block":
            yield Code(node.content.rstrip("\n").expandtabs(4))
        case "html_block":
            yield from _html_block(node.content)
        case "hr":
            yield ThematicBreak()
        case "table":
            yield _table(node, files)
        case "math_block" | "amsmath":
            from reportlib.render.markup.formulas import read_formula

            yield Equation(read_formula(node.content, display=True))
        case "image":
            yield FigurePart(_picture(node, files), str(node.attrs.get("title", "")))


def _html_block(html: str) -> list[Part]:
    from reportlib.render.markup.html_blocks import read_html

    if any(not found[2] or not _is_money(found[2], "") for found in _FORMULA.finditer(html)):
        raise ReportError("It has a formula inside HTML. Put a blank line before and after it.")
    return read_html(html, written=True)


def _paragraph(inline: SyntaxTreeNode, files: Attachments) -> Iterator[Part]:
    """A paragraph, cut where a picture or a displayed formula stands in it."""
    run: list[SyntaxTreeNode] = []
    for node in [*inline.children, None]:
        if node and node.type not in ("image", "math_block"):
            run.append(node)
            continue
        if plain(spans := _spans(run, files)).strip():
            yield Paragraph(spans)
        run = []
        if node:
            yield from _part(node, files)


def _spans(
    nodes: list[SyntaxTreeNode], files: Attachments, styles: Styles | None = None
) -> list[Span]:
    styles = styles or Styles()
    spans: list[Span] = []
    for node in nodes:
        style = styles.current
        match node.type:
            case "html_inline":
                spans += styles.read_tag(node.content)
            case "inline":
                spans += _spans(node.children, files, styles)
            case "strong" | "em" | "s":
                styles.open(node.type, {})
                spans += _spans(node.children, files, styles)
                styles.close(node.type)
            case "link":
                styles.open("a", {"href": str(node.attrs["href"])})
                spans += _spans(node.children, files, styles)
                styles.close("a")
            case "softbreak" | "hardbreak":
                spans.append(replace(style, text=" " if node.type == "softbreak" else "\n"))
            case "math_inline" | "math_block":
                from reportlib.render.markup.formulas import read_formula

                spans.append(replace(style, text=node.content, formula=read_formula(node.content)))
            case "image":
                small = _picture(node, files).within(_INLINE_PICTURE, _INLINE_PICTURE)
                spans.append(replace(style, text=node.content, picture=small))
            case _ if node.content:
                code = style.code or node.type == "code_inline"
                spans.append(replace(styles.span(node.content), code=code))
    return spans


def _table(table: SyntaxTreeNode, files: Attachments) -> TablePart:
    def entry(cell: SyntaxTreeNode) -> TableCell:
        spans = _spans(cell.children, files)
        return replace(read_table_cell(plain(spans)), spans=spans)

    rows = [row for group in table.children for row in group.children]
    header, *body = [[entry(cell) for cell in row.children] for row in rows]
    align = [str(cell.attrs.get("style", "left")).split(":")[-1] for cell in rows[0].children]
    return TablePart(
        [] if body and not any(title.text for title in header) else header, body, align
    )


def _picture(node: SyntaxTreeNode, files: Attachments) -> Picture:
    address = str(node.attrs["src"])
    if address.startswith("data:"):
        return picture_from_uri(address, node.content)
    name = address.removeprefix("attachment:")
    for mime, content in (files.get(name) or files.get(unquote(name), {})).items():
        return picture_from_uri(f"data:{mime};base64,{content}", node.content)
    raise ReportError(
        f"The picture {unquote(address)!r} is not in the notebook, and a report loads nothing from "
        "elsewhere. Paste it into a Markdown cell, or show it with IPython.display.Image."
    )
