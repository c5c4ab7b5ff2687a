"""How a table fits the width of a page: its type size, its column widths, and where it is cut."""

import re
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, sqrt

from reportlib.formats import STATUS_WORDS
from reportlib.render.blocks import PAGE_WIDTH, Entry, Grid

_SIZES = (9.0, 8.5, 8.0, 7.5)  # points; a table too wide for the last is cut into panels
_PADDING = 9.0
_GAP_AFTER_NUMBERS = 8.0
_ROOMY = 60.0
_WRAPS_BEYOND = 12.0  # em: shorter text stays on one line
_MOST_LEAST = 26.0  # em: any two columns fit side by side
_MOST_WHOLE_LINES = 15
_LONG_WORD = 20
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


def pieces(text: str) -> list[str]:
    """Text cut where a line may break inside a long word: after punctuation, or anywhere."""
    cuts = [0]
    for word in re.finditer(rf"\S{{{_LONG_WORD + 1},}}", text):
        parts = re.finditer(r"[^_/.=,-]{1,16}[_/.=,-]{0,3}|.", word[0])
        cuts += [word.start() + part.end() for part in parts][:-1]
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def panels(grid: Grid) -> list[Panel]:
    """The table at the largest size that fits, or in panels that each repeat its first column."""
    needs = [_needs(grid, column) for column in range(len(grid.align))]
    everything = list(range(len(needs)))

    def fits(columns: list[int], size: float) -> bool:
        return sum(_tier(grid, needs, columns, size, 0)) <= PAGE_WIDTH

    for size in _SIZES:
        if fits(everything, size):
            return [_panel(grid, needs, everything, size)]
    size, groups = _SIZES[1], [everything[:2]]
    for column in everything[2:]:
        if not fits([*groups[-1], column], size):
            groups.append([0])
        groups[-1].append(column)
    share = -(-(len(needs) - 1) // len(groups))
    even = [[0, *everything[start : start + share]] for start in range(1, len(needs), share)]
    if all(fits(columns, size) for columns in even):
        groups = even
    return [_panel(grid, needs, columns, size) for columns in groups]


_Needs = tuple[float, float, float]


def _needs(grid: Grid, column: int) -> _Needs:
    """In em: the least width, the width at which no cell wraps, and that at which no title does."""
    entries = [row[column] for row in grid.rows]
    title = grid.header[column].text if grid.header else ""
    full = max(map(_entry_ems, entries), default=1.0)
    unbroken = [_entry_ems(entry) for entry in entries if entry.numbers or entry.light]
    texts = [title, *(entry.text for entry in entries if not entry.light)]
    words = {word for text in texts for piece in pieces(text) for word in piece.split()}
    least = max(min(full, _WRAPS_BEYOND), *unbroken, *map(_ems, words), 1.0)
    least = min(least, _MOST_LEAST)
    return least, max(least, full), max(least, full, _ems(title))


def _entry_ems(entry: Entry) -> float:
    if light := entry.light:
        word = STATUS_WORDS[light.status] + "*" * light.within_chance
        override = f"Override: {STATUS_WORDS[light.override]}" if light.override else ""
        return 1.2 + max(_ems(word), 0.9 * _ems(override))
    drawn = [span.picture or (span.formula and span.formula.picture) for span in entry.spans or []]
    return max([_ems(entry.text), *(picture.width / _SIZES[0] for picture in drawn if picture)])


@lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    """About how wide text is in the theme's semibold, erring on the wide side."""
    return sum(
        _EMS.get(letter) or (1.0 if letter > "\u2e7f" else 0.64 if letter.isupper() else 0.53)
        for letter in text
    )


def _tier(
    grid: Grid, needs: list[_Needs], columns: list[int], size: float, tier: int
) -> list[float]:
    sides = [grid.align[column] for column in columns]
    gaps = [pair == ("right", "left") for pair in zip(["", *sides], sides, strict=False)]
    return [
        needs[column][tier] * size + _PADDING + _GAP_AFTER_NUMBERS * gap
        for column, gap in zip(columns, gaps, strict=True)
    ]


def _panel(grid: Grid, needs: list[_Needs], columns: list[int], size: float) -> Panel:
    least, body, titles = (_tier(grid, needs, columns, size, tier) for tier in range(3))
    if not grid.header and len(columns) == 2:  # names and values line up from table to table
        least[0] = max(least[0], min(0.28 * PAGE_WIDTH, PAGE_WIDTH - least[1]))
        body = titles = [max(least[0], body[0]), PAGE_WIDTH]
    cells = [[_ems(row[column].text) * size + _PADDING for row in grid.rows] for column in columns]
    overflow = [
        sum(max(cell - width, 0) for cell in column)
        for column, width in zip(cells, least, strict=True)
    ]
    widths = _grown(_grown(least, body, overflow), titles, [0.0] * len(columns))
    spare = (PAGE_WIDTH - sum(widths)) / len(widths)
    if spare > 2 * _ROOMY:  # a small table is easier to read across if it is not page-wide
        spare = _ROOMY
    widths = [width + spare for width in widths]
    lines = [
        max(ceil(cell / width) for cell, width in zip(row, widths, strict=True))
        for row in zip(*cells, strict=True)
    ]
    whole, whole_rows = sum(lines) <= _MOST_WHOLE_LINES, max(lines, default=0) <= _MOST_WHOLE_LINES
    return Panel(columns, widths, [grid.align[at] for at in columns], size, whole, whole_rows)


def _grown(widths: list[float], wanted: list[float], overflow: list[float]) -> list[float]:
    """Share the spare width by the root of each column's overflow, which makes the fewest lines."""
    widths = list(widths)
    claims = {at: sqrt(overflow[at] + 1) for at, width in enumerate(widths) if wanted[at] > width}
    for at in sorted(claims, key=lambda at: (wanted[at] - widths[at]) / claims[at]):
        share = max(PAGE_WIDTH - sum(widths), 0) / sum(claims.values()) * claims.pop(at)
        widths[at] = min(wanted[at], widths[at] + share)
    return widths
