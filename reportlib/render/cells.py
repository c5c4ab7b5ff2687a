"""A notebook's cell as parts of a page. What cannot be printed is an error, never left out."""

import re
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode

from reportlib.errors import ReportError
from reportlib.render.markup.prose import read_markdown
from reportlib.render.parts import Code, FigurePart, Part, TablePart
from reportlib.render.pictures import PICTURE_TYPES, SVG, picture, picture_from_uri
from reportlib.render.result_parts import parts_of
from reportlib.results import Section, from_bundle

REMOVE_TAG = "remove-cell"

_HINT = "Show a matplotlib figure, a data frame or text instead, or end the line with ; to hide it."
_STATIC = {"text/plain", "text/html", "text/markdown", "text/latex"}
_COLOUR_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_DRAWING = re.compile(  # what a call to matplotlib, pandas, seaborn or scikit-learn returns
    r"<(matplotlib|mpl_toolkits|seaborn)\.|<(Figure size|Axes\w*:|Line2D)"
    r"|<(\w+Container object|a list of)|^[\[(]*Text\(|<sklearn\.[\w.]+Display at"
)
_PROGRESS_BAR = re.compile(r"\[[\d:]+(<[\d:?]+)?, +[\d.?]+\w*/\w+.*\]$")  # tqdm's widget
_WIDGET = "application/vnd.jupyter.widget-view+json"
_SETS_LIMITS = re.compile(r"([xyz]lim|axis)\([^\n]*\s*\Z")
_AXIS_LIMITS = re.compile(r"\(((np\.float64\()?[-+.\de]+\)?(, )?){2,4}\)")


def named_cells(notebook: NotebookNode) -> Iterator[tuple[str, NotebookNode]]:
    """Each cell with its name in messages: its place in the user's notebook, and its first line."""
    place = 0
    for index, cell in enumerate(notebook.cells):
        line = cell.source.strip().partition("\n")[0]
        if any(tag.startswith("injected-") for tag in cell.metadata.get("tags", [])):
            yield f"The cell injected at place {index + 1}", cell
        else:
            place += 1
            yield f"Cell {place} ({line[:60] + '…' * (len(line) > 60)})", cell


def read_cell(cell: NotebookNode) -> list[Part]:
    """The parts in a Markdown cell's prose, or in a code cell's outputs."""
    if REMOVE_TAG in cell.metadata.get("tags", []):
        return []
    if cell.cell_type == "markdown":
        parts = read_markdown(cell.source, cell.get("attachments"))
    elif cell.cell_type == "raw":
        parts = _text(cell.source)
    else:
        parts = _outputs([output for output in cell.outputs if not is_by_product(output, cell)])
    for part in parts:
        if isinstance(part, TablePart | FigurePart) and not part.caption:
            part.caption = str(cell.metadata.get("caption", ""))
            break
    return parts


def shows_section(cell: NotebookNode) -> bool:
    """Whether a section is among a cell's outputs, even one that prints nothing."""
    results = (from_bundle(output.get("data", {})) for output in cell.get("outputs", []))
    return any(isinstance(result, Section) for result in results)


def is_by_product(output: NotebookNode, cell: NotebookNode) -> bool:
    """Whether an output is a warning, a progress bar, or the axis limits that a call has set."""
    if output.get("name") == "stderr":
        return True
    data = output.get("data", {})
    text = data.get("text/plain", "")
    if _WIDGET in data:
        return bool(_PROGRESS_BAR.search(text))
    return bool(_AXIS_LIMITS.fullmatch(text) and _SETS_LIMITS.search(cell.source))


def _outputs(outputs: list[NotebookNode]) -> list[Part]:
    drew = any(mime in output.get("data", {}) for output in outputs for mime in PICTURE_TYPES)
    parts: list[Part] = []
    printed = ""  # one line may arrive in several pieces
    for output in outputs:
        if output.output_type == "error":
            raise ReportError(f"It failed with {output.ename}.")
        if output.output_type == "stream":
            printed += output.text
        else:
            parts += _text(printed) + _display_parts(output.data, output.get("metadata", {}), drew)
            printed = ""
    return parts + _text(printed)


def _display_parts(data: dict[str, Any], metadata: dict[str, Any], drew: bool) -> list[Part]:
    if result := from_bundle(data):
        return parts_of(result)
    if SVG in data:
        return [FigurePart(picture(data[SVG].encode(), SVG))]
    if mime := next((mime for mime in PICTURE_TYPES if mime in data), None):
        width = str(metadata.get(mime, {}).get("width", ""))
        pixels = int(width) if width.isdecimal() else None
        return [FigurePart(picture_from_uri(f"data:{mime};base64,{data[mime]}", pixels=pixels))]
    if others := sorted(set(data) - _STATIC):
        raise ReportError(f"Its output is {others[0]}, which cannot be printed. {_HINT}")
    if "text/markdown" in data:
        return read_markdown(data["text/markdown"])
    html = data.get("text/html", "")
    if "text/latex" in data and "<table" not in html.lower():
        return _latex(data["text/latex"].strip())
    if html and "sk-top-container" not in html:  # a scikit-learn model's diagram shows its text
        from reportlib.render.markup.html_blocks import read_html

        return read_html(html)
    return _value(data.get("text/plain", ""), drew)


def _latex(source: str) -> list[Part]:
    if whole := re.fullmatch(r"\$+(?:\\displaystyle)?([^$]+)\$+|\\\[(.+)\\\]", source, re.DOTALL):
        source = whole[1] or whole[2]
    return read_markdown(source if "$" in source else f"$${' '.join(source.split())}$$")


def _value(text: str, drew: bool) -> list[Part]:
    if re.match(r"\(?<Figure size \S+ with [1-9]", text) and not drew:
        raise ReportError(
            "Its figure was not drawn. Make it with matplotlib.pyplot, or run %matplotlib inline."
        )
    if _DRAWING.search(text):
        return []
    if re.fullmatch(r"<[^\n]+ at 0x[0-9a-fA-F]+>|<IPython[\w.]+ object>", text):
        raise ReportError("Its value has no printed form. End the line with ; to hide it.")
    if re.search(r"Length: \d+, dtype: \S+$", text):
        raise ReportError("pandas left out rows of its series. Show series.to_frame().style.")
    return _text(text)


def _as_overwritten(line: str) -> str:
    """A line after its backspaces, and the carriage returns that write over its start."""
    shown = ""
    for piece in line.split("\r"):
        while (shorter := re.sub("[^\b]\b", "", piece)) != piece:
            piece = shorter
        shown = piece + shown[len(piece) :]
    return shown.rstrip()


def _text(text: str) -> list[Part]:
    lines = _COLOUR_CODES.sub("", text).expandtabs(4).split("\n")
    shown = "\n".join(map(_as_overwritten, lines)).strip("\n")
    return [Code(shown)] if shown else []
