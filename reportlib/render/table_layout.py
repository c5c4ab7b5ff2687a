"""How a table fits the width of a page: its type size, its column widths, and where it is cut."""

import re
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, sqrt

from reportlib.formats import STATUS_WORDS
from reportlib.render.parts import TableCell, TablePart
from reportlib.render.pictures import PAGE_WIDTH

_SIZES = (9.0, 8.5, 8.0, 7.5)  # points; a table too wide for the last is cut into panels
_PADDING = 9.0
_GAP_AFTER_NUMBERS = 8.0
_HEAT_EMS = 1.4
_MAX_SPARE = 60.0
_WRAPS_BEYOND = 12.0  # em: shorter text stays on one line
_MIN_WIDTH_CAP = 26.0  # em: any two columns fit side by side
_MAX_WHOLE_LINES = 15
_LONG_WORD = 20
_PHONE_WIDTH = 24.5  # em
_PHONE_PADDING = 0.8
_PHONE_WRAPS_BEYOND = 5.0
_MINOR_FORMATS = ("ratio", "p", "count")  # the least telling last
_EMS = dict.fromkeys(" .,:;'|!ijlI", 0.27) | dict.fromkeys("()[]/-ftr", 0.36)
_EMS |= dict.fromkeys("mwMW%@—…", 0.85)


@dataclass(frozen=True)
class Panel:
    """Columns that are printed side by side. What is `whole` is short enough not to be broken."""

    columns: list[int]
    widths: list[float]
    align: list[str]
    size: float
    whole: bool
    whole_rows: bool


def split_long_words(text: str) -> list[str]:
    """Text cut where a line may break inside a long word: after punctuation, or anywhere."""
    cuts = [0]
    for word in re.finditer(rf"\S{{{_LONG_WORD + 1},}}", text):
        parts = re.finditer(r"[^_/.=,-]{1,16}[_/.=,-]{0,3}|.", word[0])
        cuts += [word.start() + part.end() for part in parts][:-1]
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def panels(table: TablePart) -> list[Panel]:
    """The table at the largest size that fits, or in panels that each repeat its first column."""
    needed = [_column_widths(table, column) for column in range(len(table.align))]
    everything = list(range(len(needed)))

    def fits(columns: list[int], size: float) -> bool:
        return sum(_in_points(table, needed, columns, size, 0)) <= PAGE_WIDTH

    for size in _SIZES:
        if fits(everything, size):
            return [_panel(table, needed, everything, size)]
    size, groups = _SIZES[1], [everything[:2]]
    for column in everything[2:]:
        if not fits([*groups[-1], column], size):
            groups.append([0])
        groups[-1].append(column)
    share = -(-(len(needed) - 1) // len(groups))
    even = [[0, *everything[start : start + share]] for start in range(1, len(needed), share)]
    if all(fits(columns, size) for columns in even):
        groups = even
    return [_panel(table, needed, columns, size) for columns in groups]


def key_columns(table: TablePart) -> dict[int, float]:
    """The columns that a phone shows first, each with its share of the screen. Empty if all fit.

    They are the first, the lights, and as many of the most telling others as there is room for.
    """
    if not (table.header and table.rows):
        return {}
    columns = list(zip(*table.rows, strict=True))
    widths = list(map(_phone_ems, table.header, columns))
    if sum(widths) <= _PHONE_WIDTH:
        return {}
    chosen = {0: widths[0]}
    is_by_period = sum(title.text[:1].isdigit() for title in table.header) > len(columns) / 2
    others = range(len(columns) - 1, 0, -1) if is_by_period else range(1, len(columns))
    for column in sorted(others, key=lambda column: _priority(columns[column])):
        if len(chosen) > 1 and sum(chosen.values()) + widths[column] > _PHONE_WIDTH:
            break
        chosen[column] = widths[column]
    return {column: width / sum(chosen.values()) for column, width in chosen.items()}


def is_mostly_text(table: TablePart) -> bool:
    """Whether half its columns have no number or light. A phone then shows each row as a card."""
    columns = list(zip(*table.rows, strict=True))
    figures = sum(any(cell.numbers or cell.light for cell in cells) for cells in columns)
    return figures <= len(columns) / 2


def _priority(cells: tuple[TableCell, ...]) -> int:
    """Lights come first, then text and figures, and then intervals, p-values and counts."""
    if any(cell.light for cell in cells):
        return 0
    formats = {cell.format for cell in cells if cell.numbers}
    if any(len(cell.numbers) == 2 for cell in cells):
        return 3
    if len(formats) == 1 and (format := formats.pop()) in _MINOR_FORMATS:
        return 2 + _MINOR_FORMATS.index(format)
    return 1


def _phone_ems(title: TableCell, cells: tuple[TableCell, ...]) -> float:
    """A column's width on a phone, where text wraps."""
    fixed = [_ems(cell.text) for cell in cells if cell.numbers]
    fixed += [1.2 + _ems(STATUS_WORDS[cell.light.status]) for cell in cells if cell.light]
    longest = max((_ems(cell.text) for cell in cells if not cell.light), default=0)
    wrapped = min(longest, max(_PHONE_WRAPS_BEYOND, longest / 4), _WRAPS_BEYOND)
    texts = [title.text, *(cell.text for cell in cells if not (cell.light or cell.numbers))]
    words = [min(_ems(word), _WRAPS_BEYOND) for text in texts for word in text.split()]
    return max([wrapped, *fixed, *words]) + _PHONE_PADDING


_Widths = tuple[float, float, float]


def _column_widths(table: TablePart, column: int) -> _Widths:
    """In em: the minimum width, and those at which no cell and no title wraps."""
    if table.header and table.header[column].format == "heat":  # its title stands upright
        return _HEAT_EMS, _HEAT_EMS, _HEAT_EMS
    cells = [row[column] for row in table.rows]
    title = table.header[column].text if table.header else ""
    full = max(map(_cell_ems, cells), default=1.0)
    unbroken = [_cell_ems(cell) for cell in cells if cell.numbers or cell.light]
    texts = [title, *(cell.text for cell in cells if not cell.light)]
    words = {word for text in texts for piece in split_long_words(text) for word in piece.split()}
    minimum = max(min(full, _WRAPS_BEYOND), *unbroken, *map(_ems, words), 1.0)
    minimum = min(minimum, _MIN_WIDTH_CAP)
    return minimum, max(minimum, full), max(minimum, full, _ems(title))


def _cell_ems(cell: TableCell) -> float:
    if light := cell.light:
        word = STATUS_WORDS[light.status]
        override = f"Override: {STATUS_WORDS[light.override]}" if light.override else ""
        return 1.2 + max(_ems(word), 0.9 * _ems(override))
    drawn = [span.picture or (span.formula and span.formula.picture) for span in cell.spans or []]
    lines = map(_ems, cell.text.split("\n"))
    return max([*lines, *(picture.width / _SIZES[0] for picture in drawn if picture)])


@lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    """About how wide text is in the theme's semibold, erring on the wide side."""
    return sum(
        _EMS.get(letter) or (1.0 if letter > "\u2e7f" else 0.64 if letter.isupper() else 0.53)
        for letter in text
    )


def _in_points(
    table: TablePart, needed: list[_Widths], columns: list[int], size: float, tier: int
) -> list[float]:
    sides = [table.align[column] for column in columns]
    gaps = [pair == ("right", "left") for pair in zip(["", *sides], sides, strict=False)]
    return [
        needed[column][tier] * size + _PADDING + _GAP_AFTER_NUMBERS * gap
        for column, gap in zip(columns, gaps, strict=True)
    ]


def _panel(table: TablePart, needed: list[_Widths], columns: list[int], size: float) -> Panel:
    minimum, body, titles = (_in_points(table, needed, columns, size, tier) for tier in range(3))
    if not table.header and len(columns) == 2:  # names and values line up from table to table
        minimum[0] = max(minimum[0], min(0.28 * PAGE_WIDTH, PAGE_WIDTH - minimum[1]))
        body = titles = [max(minimum[0], body[0]), PAGE_WIDTH]
    cells = [[_ems(row[column].text) * size + _PADDING for row in table.rows] for column in columns]
    overflow = [
        sum(max(cell - width, 0) for cell in column)
        for column, width in zip(cells, minimum, strict=True)
    ]
    widths = _widen(_widen(minimum, body, overflow), titles, [0.0] * len(columns))
    spare = (PAGE_WIDTH - sum(widths)) / len(widths)
    if spare > 2 * _MAX_SPARE:  # a small table is easier to read across if it is not page-wide
        spare = _MAX_SPARE
    widths = [width + spare for width in widths]
    lines = [
        max(ceil(cell / width) for cell, width in zip(row, widths, strict=True))
        for row in zip(*cells, strict=True)
    ]
    # With no header to repeat, rows on another page would not say whose they are.
    whole = sum(lines) <= _MAX_WHOLE_LINES * (1 if table.header else 2)
    whole_rows = max(lines, default=0) <= _MAX_WHOLE_LINES
    return Panel(columns, widths, [table.align[at] for at in columns], size, whole, whole_rows)


def _widen(widths: list[float], wanted: list[float], overflow: list[float]) -> list[float]:
    """The widths with the spare shared by the root of each overflow, for the fewest lines."""
    widths = list(widths)
    claims = {at: sqrt(overflow[at] + 1) for at, width in enumerate(widths) if wanted[at] > width}
    for at in sorted(claims, key=lambda at: (wanted[at] - widths[at]) / claims[at]):
        share = max(PAGE_WIDTH - sum(widths), 0) / sum(claims.values()) * claims.pop(at)
        widths[at] = min(wanted[at], widths[at] + share)
    return widths
