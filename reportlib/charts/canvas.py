"""The empty, page-wide figure that a chart function starts from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, ParamSpec

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from reportlib import results
from reportlib.charts.style import theme_context, themed
from reportlib.charts.svg import to_svg

WIDTH = 6.7  # inches: the text width of a page

P = ParamSpec("P")


def with_pyplot(function: Callable[P, Figure]) -> Callable[P, Figure]:
    """Decorate a public chart function, so that `plt.show()` shows its figure."""

    @wraps(function)
    def managed(*args: P.args, **kwargs: P.kwargs) -> Figure:
        from matplotlib import pyplot as plt

        # Outside the theme, whose end would undo what a backend sets when it starts.
        figure = function(*args, **kwargs)
        return plt.figure(FigureClass=lambda **_: figure)  # type: ignore[arg-type]

    return managed


class Chart(Figure):
    """A figure that keeps the theme whoever draws it, and shows in a notebook without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        svg_text = mpl.rcParams["svg.fonttype"]  # the choice of whoever saves it
        with theme_context({"svg.fonttype": svg_text}):  # ticks are made as late as this
            super().draw(renderer)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        svg = to_svg(self)
        return results.to_bundle(results.Figure("", svg)) | {"image/svg+xml": svg}


@themed
def canvas(
    height: float = 2.7,
    *,
    rows: int = 1,
    columns: int = 1,
    left: float = 0.65,
    right: float = 0.2,
    bottom: float = 0.5,
    top: float = 0.4,
    gap: float = 0.7,
    grid: Literal["x", "y"] = "y",
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure and its axes, row by row, with grid lines at the ticks of `grid`.

    The height, the margins and the `gap` between panels are in inches.
    """
    figure = Chart(figsize=(WIDTH, height))
    panel_width = (WIDTH - left - right - gap * (columns - 1)) / columns
    panel_height = (height - top - bottom - gap * (rows - 1)) / rows
    figure.subplots_adjust(
        left=left / WIDTH,
        right=1 - right / WIDTH,
        bottom=bottom / height,
        top=1 - top / height,
        wspace=gap / panel_width,
        hspace=gap / panel_height,
    )
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.grid(axis=grid)
    return figure, panels
