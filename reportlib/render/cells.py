"""A notebook's cell as parts of a page. What cannot be printed is an error, never left out."""

import re
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode

from reportlib.errors import ReportError
from reportlib.render.parts import Code, FigurePart, Part, TablePart
from reportlib.render.pictures import PICTURE_TYPES, SVG, picture, picture_from_uri
from reportlib.render.prose import read_markdown
from reportlib.render.result_parts import parts_of
from reportlib.results import from_bundle

REMOVE_TAG = "remove-cell"

_HINT = "Show a matplotlib figure, a picture, a data frame, Markdown or text instead."
_STATIC = {"text/plain", "text/html", "text/markdown", "text/latex"}
_COLOUR_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_DRAWING = re.compile(  # what a call to matplotlib, pandas' plot or seaborn returns
    r"<(matplotlib|mpl_toolkits|seaborn)\.|<(Figure size|Axes\w*:|Line2D)"
    r"|<(\w+Container object|a list of)|^[\[(]*Text\("
)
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
        parts = _outputs(cell.outputs)
    for part in parts:
        if isinstance(part, TablePart | FigurePart) and not part.caption:
            part.caption = str(cell.metadata.get("caption", ""))
            break
    return parts


def _outputs(outputs: list[NotebookNode]) -> list[Part]:
    drew = any(mime in output.get("data", {}) for output in outputs for mime in PICTURE_TYPES)
    parts: list[Part] = []
    printed = ""  # one line may arrive in several pieces
    for output in outputs:
        if output.output_type == "error":
            raise ReportError(f"It failed with {output.ename}.")
        if output.output_type == "stream":
            printed += output.text if output.name == "stdout" else ""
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
    if "<table" in data.get("text/html", "").lower():
        from reportlib.render.frames import read_tables

        return read_tables(data["text/html"])
    if "text/latex" in data:
        return _latex(data["text/latex"].strip())
    if "text/html" in data:
        raise ReportError(f"Its output is HTML with no table, which a PDF cannot show. {_HINT}")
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
    if _DRAWING.search(text) or (drew and _AXIS_LIMITS.fullmatch(text)):
        return []
    if re.fullmatch(r"<[^\n]+ at 0x[0-9a-fA-F]+>|<IPython[\w.]+ object>", text):
        raise ReportError("Its value has no printed form. End the line with ; to hide it.")
    if re.search(r"Length: \d+, dtype: \S+$", text):
        raise ReportError("pandas left out rows of its series. Show series.to_frame().style.")
    return _text(text)


def _text(text: str) -> list[Part]:
    lines = _COLOUR_CODES.sub("", text).expandtabs(4).split("\n")
    # A carriage return starts its line again, as in a progress bar.
    shown = "\n".join(line.rstrip().rpartition("\r")[2] for line in lines).strip("\n")
    return [Code(shown)] if shown else []
