"""What all charts share: the theme, the page width, and the way to SVG.

A chart function carries `@themed`, starts from `canvas` and returns its figure. It should shade
with `alpha` on PRIMARY and ACCENT, which are the two colours that a house style replaces.
"""

import dataclasses
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from reportlib import theme
from reportlib.formats import Status

PRIMARY, ACCENT, INK, MUTED = theme.PRIMARY, theme.ACCENT, theme.INK, theme.MUTED
BARS = "#d9dee5"
SERIES = (PRIMARY, ACCENT, "#8c6bb1", "#a6761d", MUTED, "#c2578c", "#4d9221", "#3f88d4")
STATUS_COLOURS = theme.STATUS_COLOURS
STATUS_MARKERS: dict[Status, str] = {"green": "o", "amber": "^", "red": "s", "not_assessable": "D"}
WIDTH = 6.7  # inches: the text width of a page
LINE_HEIGHT = 0.19  # inches: a row of the legend, or the title of a panel
PERIOD_AXIS = "periods"  # the gid of an axis whose labels may be thinned out

_CHARACTER_WIDTH = 0.064  # inches: a generous mean width of a letter in a label
_UNLABELLED = re.compile(r"|_nolegend_|_(child|container|line|collection)\d+")
_STYLE: dict[Any, Any] = {
    "font.family": [theme.FONT, theme.FALLBACK_FONT],
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.axisbelow": True,
    "axes.edgecolor": "#9aa3af",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.labelcolor": MUTED,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titlepad": 5,
    "axes.titley": 1.0,  # spares a measuring of every tick
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 12),
    "grid.color": theme.GRID,
    "grid.linewidth": 0.6,
    "xtick.color": "#9aa3af",
    "xtick.labelcolor": MUTED,
    "xtick.labelsize": 8.5,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.alignment": "center",
    "ytick.labelcolor": MUTED,
    "ytick.labelsize": 8.5,
    "ytick.left": False,
    "ytick.major.size": 0,
    "ytick.minor.size": 0,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "patch.linewidth": 0.6,
    "legend.frameon": False,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.5,
    "legend.labelspacing": 0.35,
    "svg.fonttype": "none",
    "svg.hashsalt": "reportlib",
}
_SETTINGS = {
    key: value
    for key, value in mpl.rcParamsDefault.items()
    if key not in ("backend", "interactive")
} | dict(mpl.RcParams(_STYLE))

for _font in sorted(theme.FONTS.glob("SourceSans3-*.ttf")):
    fontManager.addfont(_font)
fontManager.ttflist += [  # semibold is the theme's bold
    dataclasses.replace(font, weight=700)
    for font in fontManager.ttflist
    if (font.name, font.weight) == (theme.FONT, 600)
]

P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def _theme(kept: dict[str, Any] | None = None) -> Iterator[None]:
    """The theme in place of the user's own settings, but for those `kept`."""
    # Calls nest, and matplotlib is slow to validate and to copy its 300 settings.
    wanted: dict[Any, Any] = _SETTINGS | (kept or {})
    changed = {key: value for key, value in wanted.items() if mpl.rcParams[key] != value}
    with mpl.rc_context(changed) if changed else nullcontext(), warnings.catch_warnings():
        # Text stays text in SVG, so it is the PDF that finds and reports a missing glyph.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from|Matplotlib currently does")
        yield


def themed(function: Callable[P, T]) -> Callable[P, T]:
    """The chart function, run under the theme, in which no text is read as a formula."""

    @wraps(function)
    def under_theme(*args: P.args, **kwargs: P.kwargs) -> T:
        with _theme():
            return function(*args, **kwargs)

    return under_theme


def with_pyplot(function: Callable[P, Figure]) -> Callable[P, Figure]:
    """A public chart function, whose figure `plt.show()` shows. A report's charts stay private."""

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
        with _theme({"svg.fonttype": svg_text}):  # ticks are made as late as this
            super().draw(renderer)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        from reportlib import results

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
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure and its axes, row by row, with a horizontal grid.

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
        axes.grid(axis="y")
    return figure, panels


def label_periods(axes: Axes, labels: Sequence[str], at: Sequence[float] | None = None) -> None:
    """Label the x axis with as many of the periods as fit, the last always among them."""
    if not len(labels):
        return
    places = np.arange(len(labels)) if at is None else np.asarray(at)
    names = [shorten(label, 16) for label in labels]
    inches_per_place = axes.bbox.width / axes.figure.dpi / (np.ptp(places) + 1)
    room = (max(map(len, names)) + 2) * _CHARACTER_WIDTH / inches_per_place
    kept = [len(names) - 1]
    for index in range(len(names) - 2, -1, -1):
        if abs(places[kept[-1]] - places[index]) >= room:
            kept.append(index)
    axes.set_xticks(places[kept[::-1]], [names[index] for index in kept[::-1]])
    axes.xaxis.set_gid(PERIOD_AXIS)


def legend(figure: Figure) -> None:
    """One legend above the panels, for each label that they hold. Call it after titles are set."""
    if not (entries := legend_entries(figure)):
        return
    margins = figure.subplotpars
    left = min(margins.left, 0.65 / WIDTH)
    inches = add_legend(figure, entries, left, (1 - left) * WIDTH)
    titled = any(axes.get_title("left") for axes in figure.axes)
    top = 1 - (inches + LINE_HEIGHT * titled) / figure.get_figheight()
    if top < margins.top:
        figure.subplots_adjust(top=top)


def legend_entries(figure: Figure) -> dict[str, Any]:
    """The first artist with each label."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        artists: list[Any] = [*axes.lines, *axes.collections, *axes.patches, *axes.containers]
        for artist in artists:
            # matplotlib's own search would pass over a column named "_score".
            if not _UNLABELLED.fullmatch(label := str(artist.get_label() or "")):
                entries.setdefault(label, artist)
    return entries


def add_legend(figure: Figure, entries: dict[str, Any], left: float, inches: float) -> float:
    """Put a legend at the top, at most `inches` wide. Returns the height that it needs."""
    labels = [shorten(label, 48) for label in entries]
    columns = _columns_that_fit(labels, inches)
    box = figure.legend(
        list(entries.values()),
        [""] * len(labels),  # before 3.10, matplotlib leaves out "_score" here too
        loc="upper left",
        bbox_to_anchor=(left, 1),
        borderaxespad=0,
        ncols=columns,
    )
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)
    return 0.18 + LINE_HEIGHT * -(-len(labels) // columns)


def _columns_that_fit(labels: Sequence[str], inches: float) -> int:
    widths = np.array([0.47 + len(label) * 0.056 for label in labels])
    for columns in range(len(labels), 1, -1):
        if sum(part.max() for part in np.array_split(widths, columns)) <= inches:
            return columns
    return 1


def shorten(label: str, max_length: int = 28) -> str:
    """A user's label on one line, cut in the middle if it is too long for a chart."""
    label = " ".join(label.split())
    half = max_length // 2
    return label if len(label) <= max_length else f"{label[:half]}…{label[-(half - 1) :]}"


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
