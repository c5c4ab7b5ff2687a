"""A result as the HTML that a notebook shows, set by the same macros as a report."""

from reportlib.errors import ReportError
from reportlib.render.environment import environment
from reportlib.render.parts import Code, Part
from reportlib.render.result_parts import parts_of
from reportlib.results import Cover, Result


def to_html(result: Result) -> str:
    """An HTML fragment of the result, with its style."""
    parts: list[Part]
    try:
        parts = parts_of(result)
    except ReportError as error:  # the report fails on this later, and names the cell
        parts = [Code(str(error))]
    cover = result if isinstance(result, Cover) else None
    return environment().get_template("html/output.html.j2").render(parts=parts, cover=cover)
