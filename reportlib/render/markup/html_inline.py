"""The HTML tags that stand within a line of text, as the styles of its spans."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reportlib.errors import ReportError
from reportlib.render.parts import Span

UNPRINTABLE = {"script", "iframe", "img", "svg", "object", "embed", "canvas", "video", "audio"}
UNPRINTABLE |= {"math", "input", "select", "button", "textarea", "progress", "meter"}
HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
BLOCKS = {"p", "div", "center", "section", "details", "summary", "figure", "figcaption", "li"}
BLOCKS |= {"dl", "dt", "dd", "ul", "ol", "blockquote", "pre", "hr", "table", "tr", "td", "th"}
BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6"}

_BOLD, _ITALIC, _STRUCK = {"b", "strong"}, {"i", "em", "cite"}, {"s", "del", "strike"}
_CODE = {"code", "tt", "kbd", "samp"}
_INLINE = _BOLD | _ITALIC | _STRUCK | _CODE | {"a", "sup", "sub", "br", "span", "font", "u"}
_INLINE |= {"mark", "small", "big", "ins", "abbr", "wbr"}
_SCRIPTS = {
    "sup": dict(
        zip(
            "0123456789+-−=()abcdefghijklmnoprstuvwxyz*†‡®™, ",
            "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ*†‡®™, ",
            strict=True,
        )
    ),
    "sub": dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True)),
}


class Styles:
    """The tags that are open at a place in a line."""

    def __init__(self) -> None:
        self._open: list[tuple[str, Mapping[str, Any]]] = []

    @property
    def current(self) -> Span:
        """An empty span in the style of the open tags. A link to a local file is dropped."""
        if not self._open:
            return Span("")
        names = {name for name, _ in self._open}
        links = [attributes.get("href", "") for name, attributes in self._open if name == "a"]
        css = " ".join(attributes.get("style", "") for _, attributes in self._open)
        return Span(
            "",
            bold=bool(names & _BOLD),
            italic=bool(names & _ITALIC),
            struck=bool(names & _STRUCK) or "line-through" in css,
            code=bool(names & _CODE),
            link=next((link for link in links if re.match(r"(?i)https?://.|mailto:.", link)), ""),
        )

    def span(self, text: str) -> Span:
        """Text in the current style. What is raised or lowered stays so in plain text too."""
        for name, _ in self._open:
            if name in _SCRIPTS:
                text = _as_script(text, name)
        return replace(self.current, text=text)

    def open(self, name: str, attributes: Mapping[str, Any]) -> None:
        self._open.append((name, attributes))

    def close(self, name: str) -> None:
        places = [place for place, (other, _) in enumerate(self._open) if other == name]
        if places:
            del self._open[places[-1]]

    def read_tag(self, source: str) -> list[Span]:
        """Follow a tag in a line of Markdown, and return what it prints. <model> stays text."""
        from bs4 import BeautifulSoup

        tag = BeautifulSoup(source.replace("</", "<", 1), "html.parser").find()
        if tag is None or tag.name not in _INLINE | BLOCKS | UNPRINTABLE:
            return [self.span(source)]
        if is_hidden(tag.attrs):
            raise hidden_error()
        if tag.name not in _INLINE | {"p", "div", "center"}:
            raise unprintable_error(tag.name)
        if source.startswith("</"):
            self.close(tag.name)
        elif tag.name != "br":
            self.open(tag.name, tag.attrs)
        return [self.span("\n")] if tag.name in BLOCKS | {"br"} else []


def is_html(name: str) -> bool:
    """Whether a name between angle brackets is a tag, and not the writer's own word."""
    return name in _INLINE | BLOCKS | UNPRINTABLE | {"style", "html", "head", "body", "title"}


def is_hidden(attributes: Mapping[str, Any]) -> bool:
    """Whether a browser hides an element with these attributes."""
    return "hidden" in attributes or bool(HIDING.search(attributes.get("style", "")))


def hidden_error() -> ReportError:
    """The refusal of hidden text in a cell's source, which is published with the report."""
    return ReportError("It holds hidden HTML. Delete it, or write it as <!-- a private note -->.")


def unprintable_error(name: str) -> ReportError:
    """The refusal of a tag."""
    return ReportError(
        f"It holds an HTML <{name}>, which cannot be printed there. Write it in Markdown, or end "
        "the line of code with ; to hide it. If it is meant as text, put it in `backticks`, or "
        "add .format(escape='html') to a pandas Styler."
    )


def _as_script(text: str, name: str) -> str:
    """Unicode's raised or lowered letters, or else x^(0.5) and PD_TTC."""
    if set(text) <= _SCRIPTS[name].keys():
        return "".join(_SCRIPTS[name][letter] for letter in text)
    return ("^" if name == "sup" else "_") + (text if text.isalnum() else f"({text})")
