"""TeX formulas, by way of MathML, as Typst code and as pictures. Their text is never run."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from reportlib import theme
from reportlib.errors import ReportError
from reportlib.render.escaping import literal
from reportlib.render.parts import Formula
from reportlib.render.pictures import SVG, picture
from reportlib.render.typesetting import typeset

TEXT_SIZE = 10  # points: the size of the text that a formula's picture is drawn to match

_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0304", "˙": "\u0307", "¨": "\u0308"}
_ACCENTS |= {"→": "\u20d7", "ˇ": "\u030c", "˘": "\u0306", "´": "\u0301", "`": "\u0300"}
_LINES = {
    "mover": {"―": "overline", "⏞": "overbrace"},
    "munder": {"―": "underline", "⏟": "underbrace"},
}
_SCRIPTS = {
    "msub": "b",
    "msup": "t",
    "msubsup": "bt",
    "munder": "b",
    "mover": "t",
    "munderover": "bt",
}
_ROWS = ("math", "mrow", "mstyle", "mpadded", "mtd")
_OPENING, _CLOSING = set("([{|‖"), set(")]}|‖")


@lru_cache(maxsize=512)
def read_formula(tex: str, display: bool = False) -> Formula:
    """The formula in `tex`, set in a line of text or on a line of its own."""
    tex = tex.strip()
    # A report has no numbers for equations to be cited by.
    source = re.sub(r"\\(begin|end)\{(align|eqnarray)\*?\}", r"\\\1{aligned}", tex)
    source = re.sub(
        r"\\(begin|end)\{(equation|gather|displaymath)\*?\}|\\no(number|tag)", "", source
    )
    try:
        code = _code(convert_to_element(source, display="block" if display else "inline"))
    except Exception as error:  # the converter's errors share no base class
        cause = error if isinstance(error, ReportError) else "an argument or a bracket is missing"
        raise ReportError(f"The formula {tex!r} cannot be read: {cause}.") from error
    code = f"math.equation(block: {literal(display)}, alt: {literal(tex)}, {code})"
    # The second page stops at the baseline, which tells how far the first reaches below it.
    whole, upper = typeset(
        f"#set page(width: auto, height: auto, margin: (x: 0.3pt, y: 1pt), fill: none)\n"
        f'#set text({TEXT_SIZE}pt, fill: rgb("{theme.INK}"), top-edge: "bounds")\n'
        f'#text(bottom-edge: "bounds", {code})#pagebreak()#{code}',
        "svg",
    )
    drawn = picture(whole, SVG, tex)
    return Formula(tex, code, drawn, drawn.height - picture(upper, SVG).height + 1)


def _code(node: Element) -> str:
    if node.tag in _ROWS:
        return _row(list(node))
    if node.tag in ("mi", "mn", "mo", "mtext"):
        return _token(node)
    if node.tag in _SCRIPTS:
        return _scripts(node)
    if node.tag == "mtable":
        return _table(node)
    if node.tag == "mspace":
        width = re.match(r"-?\d*\.?\d+(?=em)", node.get("width", ""))
        return "linebreak()" if node.get("linebreak") else f"h({float(width[0]) if width else 0}em)"
    if node.tag == "mfrac":
        above, below = map(_code, node)
        if node.get("linethickness") == "0":
            return f"math.vec(delim: none, {above}, {below})"
        return f"math.frac({above}, {below})"
    if node.tag == "mroot":
        radicand, index = map(_code, node)
        return f"math.root({index}, {radicand})"
    inner = _row(list(node))
    if node.tag == "msqrt":
        return f"math.sqrt({inner})"
    if node.tag == "mphantom":
        return f"hide({inner})"
    if node.get("notation") == "box":
        return f"box(stroke: 0.5pt, inset: 3pt, math.equation({inner}))"
    raise ReportError("it uses a construction that reports cannot set")


def _row(nodes: list[Element]) -> str:
    codes = [_code(node) for node in nodes]
    for at in range(1, len(nodes) - 1):  # the brackets of a matrix or binomial grow with it
        tall = nodes[at].tag == "mtable" or nodes[at].get("linethickness") == "0"
        if tall and _text(nodes[at - 1]) in _OPENING and _text(nodes[at + 1]) in _CLOSING:
            codes[at - 1 : at + 2] = ["[]", f"math.lr({' + '.join(codes[at - 1 : at + 2])})", "[]"]
    joined = f"({' + '.join(['[]', *codes])})"
    fenced = nodes and "true" in (nodes[0].get("fence"), nodes[-1].get("fence"))
    return f"math.lr{joined}" if fenced else joined


def _text(node: Element) -> str:
    return re.sub(r"&#x\w+;", lambda match: html.unescape(match[0]), node.text or "")


def _token(node: Element) -> str:
    text = _text(node)
    if node.tag == "mtext":
        return f"text({literal(text)})"
    if len(text) > 1 and text.startswith("\\"):
        raise ReportError(f"the command {text} is not known")
    if node.tag == "mi" and text in ("{", "}") and text == node.text:
        raise ReportError("its braces do not match")
    if text == node.text == "&":
        return "$&$.body"
    if len(text) != 1:
        return f"{'text' if node.tag == 'mn' or not text else 'math.op'}({literal(text)})"
    code = f"[#symbol({literal(text)})]"
    variant = node.get("mathvariant", "")
    code = f"math.bold({code})" if "bold" in variant else code
    capital_greek = "Α" <= text <= "Ω"
    return f"math.upright({code})" if variant in ("normal", "bold") or capital_greek else code


def _scripts(node: Element) -> str:
    base, *scripts = node
    code, mark = _code(base), _text(scripts[0])
    if line := _LINES.get(node.tag, {}).get(mark):
        return f"math.{line}({code})"
    if node.tag == "mover" and mark in _ACCENTS:
        return f"math.accent({code}, {literal(_ACCENTS[mark])})"
    if node.tag == "msup" and mark in ("′", "″"):
        return f"math.attach({code}, tr: math.primes({1 + (mark == '″')}))"
    if not node.tag.startswith("msu"):
        code = f"math.limits({code})"
    elif _text(base) in ("lim", "min", "max", "sup", "inf"):
        code = f"math.op({literal(_text(base))}, limits: true)"
    places = zip(_SCRIPTS[node.tag], scripts, strict=True)
    return f"math.attach({code}, {', '.join(f'{at}: {_code(script)}' for at, script in places)})"


def _table(node: Element) -> str:
    if node.get("displaystyle"):  # lines that meet at their ampersands
        lines = [" + $&$.body + ".join(map(_code, row)) for row in node]
        return f"({' + linebreak() + '.join(lines)})"
    rows = ", ".join(f"({''.join(f'{_code(cell)}, ' for cell in row)})" for row in node)
    align = "left" if node[0][0].get("columnalign") == "left" else "center"
    return f"math.mat(delim: none, align: {align}, column-gap: 1em, {rows})"
