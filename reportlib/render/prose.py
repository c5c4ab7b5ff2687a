"""Markdown as parts of a page. Raw HTML stays text."""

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

from reportlib.errors import ReportError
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
)
from reportlib.render.pictures import Picture, picture_from_uri

Attachments = Mapping[str, Mapping[str, str]]

_FORMULA = re.compile(r"\$\$((?:\\.|[^\\$])+)\$\$|\$((?:\\.|[^\\$`])+)\$(?!\d)", re.DOTALL)
_TEX_SIGNS = re.compile(r"\\[A-Za-z]|[_^]\{")
_INLINE_PICTURE = 150  # points: the most that a picture in a table or a link takes
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}


def read_markdown(source: str, attachments: Attachments | None = None) -> list[Part]:
    """The parts in a Markdown text, whose pictures are among a cell's `attachments`."""
    return _parts(SyntaxTreeNode(_parser().parse(source)), attachments or {})


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
    parser.enable(["table", "strikethrough"]).use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_blank_lines=False)
    parser.inline.ruler.at("math_inline", _inline_formula)
    return parser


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
        case "hr":
            yield ThematicBreak()
        case "table":
            yield _table(node, files)
        case "math_block" | "amsmath":
            from reportlib.render.formulas import read_formula

            yield Equation(read_formula(node.content, display=True))
        case "image":
            yield FigurePart(_picture(node, files), str(node.attrs.get("title", "")))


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
    nodes: list[SyntaxTreeNode], files: Attachments, style: Span | None = None
) -> list[Span]:
    style = style or Span("")
    spans: list[Span] = []
    for node in nodes:
        match node.type:
            case "inline":
                spans += _spans(node.children, files, style)
            case "strong" | "em" | "s":
                spans += _spans(node.children, files, replace(style, **{_STYLES[node.type]: True}))  # type: ignore[arg-type]
            case "link":
                # A link to a file beside the notebook would lead nowhere from the report.
                address = str(node.attrs["href"])
                link = address if re.match(r"(?i)https?://.|mailto:.", address) else ""
                spans += _spans(node.children, files, replace(style, link=link))
            case "softbreak" | "hardbreak":
                spans.append(replace(style, text=" " if node.type == "softbreak" else "\n"))
            case "math_inline" | "math_block":
                from reportlib.render.formulas import read_formula

                spans.append(replace(style, text=node.content, formula=read_formula(node.content)))
            case "image":
                small = _picture(node, files).within(_INLINE_PICTURE, _INLINE_PICTURE)
                spans.append(replace(style, text=node.content, picture=small))
            case _ if node.content:
                spans.append(replace(style, text=node.content, code=node.type == "code_inline"))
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


def read_table_cell(text: str) -> TableCell:
    """A cell of a user's table, with its number if it is plainly one. "007" is a label."""
    number = r"[-+]?(0|[1-9]\d{0,14}|[1-9]\d{0,2}(,\d{3}){1,4})(\.\d+)?(e[-+]?\d\d?)?%?"
    if not re.fullmatch(number, digits := text.replace("−", "-")):
        return TableCell(text)
    value = float(digits.replace(",", "").removesuffix("%"))
    return TableCell(text, (value / 100,), "percent") if "%" in text else TableCell(text, (value,))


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
