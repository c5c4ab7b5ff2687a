"""A chart as SVG."""

import io
import re

from matplotlib.figure import Figure

from reportlib.charts.style import themed


@themed
def to_svg(figure: Figure) -> str:
    """The figure as compact SVG with real text, the same bytes for the same figure.

    pyplot lets go of the figure, or it would show it a second time at the end of the cell.
    """
    if figure.canvas.manager:
        from matplotlib import pyplot as plt

        plt.close(figure)
    buffer = io.StringIO()
    blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(buffer, format="svg", metadata=blank)
    svg = buffer.getvalue()
    svg = re.sub(r"<[^>]*>(\s*\n\s*)?", _compact_tag, svg[svg.index("<svg") :])
    return re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", svg)  # XML has no place for these


def _compact_tag(match: re.Match[str]) -> str:
    tag = re.sub(r"\s+", " ", match[0].rstrip())
    if tag.startswith(("<path", "<use")) and "transform" not in tag:
        return re.sub(r"(?<=\.\d\d)\d+", "", tag)
    return re.sub(r'^<g id="[^"]*"', "<g", tag)
