"""The one theme of charts, pages and documents. The house style replaces its first two colours."""

from reportlib.formats import Status
from reportlib.resources import TEMPLATES

PRIMARY = "#17365d"
ACCENT = "#2f7f93"
INK = "#1f2630"
MUTED = "#626b77"
RULE = "#c9cfd8"
GRID = "#e6e9ee"
WASH = "#f4f6f8"
STATUS_COLOURS: dict[Status, str] = {
    "green": "#26734a",
    "amber": "#c77700",
    "red": "#b3261e",
    "not_assessable": MUTED,
}
STATUS_TINTS: dict[Status, str] = {
    "green": "#edf6f0",
    "amber": "#fdf4e3",
    "red": "#fbeeed",
    "not_assessable": WASH,
}
STATUS_SHAPES: dict[Status, str] = {"green": "●", "amber": "▲", "red": "■", "not_assessable": "◆"}

FONT = "Source Sans 3"
FALLBACK_FONT = "DejaVu Sans"
OFFICE_FONT = "Arial"  # Word and Excel files take a typeface that every reader has
FONTS = TEMPLATES / "fonts"
