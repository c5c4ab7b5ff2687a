"""A result as HTML."""

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reportlib.results import Result


def to_html(result: "Result") -> str:
    return f"<pre>{escape(repr(result))}</pre>"
