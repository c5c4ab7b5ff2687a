"""The theme as matplotlib's settings, in force only while a chart is made or drawn.

A chart should shade with `alpha` on PRIMARY and ACCENT, the colours that a house style replaces.
"""

import dataclasses
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from cycler import cycler
from matplotlib.font_manager import fontManager

from reportlib import theme
from reportlib.theme import ACCENT, INK, MUTED, PRIMARY

BARS = "#d9dee5"
GREY = "#9aa3af"  # axes, and the reference's marks
LIGHT_GREY = "#aab3c0"
SERIES = (PRIMARY, ACCENT, "#8c6bb1", "#a6761d", MUTED, "#c2578c", "#4d9221", "#3f88d4")

_STYLE: dict[Any, Any] = {
    "font.family": [theme.FONT, theme.FALLBACK_FONT],
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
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
    "xtick.color": GREY,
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
def theme_context(kept: dict[str, Any] | None = None) -> Iterator[None]:
    """The theme in place of the user's own settings, but for those `kept`."""
    # Calls nest, and matplotlib is slow to validate and to copy its 300 settings.
    wanted: dict[Any, Any] = _SETTINGS | (kept or {})
    changed = {key: value for key, value in wanted.items() if mpl.rcParams[key] != value}
    with mpl.rc_context(changed) if changed else nullcontext(), warnings.catch_warnings():
        # Text stays text in SVG, so it is the PDF that finds and reports a missing glyph.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from|Matplotlib currently does")
        yield


def themed(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a chart function to run under the theme, in which no text is read as a formula."""

    @wraps(function)
    def under_theme(*args: P.args, **kwargs: P.kwargs) -> T:
        with theme_context():
            return function(*args, **kwargs)

    return under_theme
