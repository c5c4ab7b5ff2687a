"""A source's untyped cells, with the file and row number of each for error messages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import polars as pl


@dataclass(frozen=True, slots=True)
class Part:
    """The wanted columns of one file, sheet, query or frame, under the names asked for."""

    name: str
    frame: pl.DataFrame
    header: Sequence[str]  # all the source's columns, wanted or not
    rows: pl.Series | None = None  # numbers as a spreadsheet shows them; None counts from 1
    typed: bool = True  # the source tells text from numbers and from empty cells
    default_decimal: str | None = "."  # what 1.234 means if nothing else settles it
    sheet: str | None = None  # set if it was chosen from several
    notes: Sequence[str] = ()
    check_rows: Callable[[pl.Series], None] | None = None  # given the `rows` that hold data


@dataclass(frozen=True, slots=True)
class RawData:
    """The parts of a source, one below the other. A column that a part lacks is left out.

    The `deferred` columns are too large to be held together, and `read` gives some of them.
    """

    frame: pl.DataFrame
    parts: Sequence[Part]  # emptied of their cells
    heights: Sequence[int]
    missing_columns: Mapping[str, str]  # wanted columns that are not there, each with a message
    deferred: Sequence[str] = ()
    read: "Callable[[Sequence[str]], RawData] | None" = None

    @property
    def typed(self) -> bool:
        return all(part.typed for part in self.parts)

    @property
    def default_decimal(self) -> str | None:
        return "." if all(part.default_decimal for part in self.parts) else None

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for part in self.parts for note in part.notes))

    def row_name(self, index: int) -> str:
        """The row at `index` as messages name it, such as 'row 17 of a.csv'."""
        at = 0
        while index >= self.heights[at]:
            index, at = index - self.heights[at], at + 1
        part = self.parts[at]
        row = index + 1 if part.rows is None else part.rows[index]
        return f"row {row} of {part.name}" if len(self.parts) > 1 else f"row {row}"

    def examples(self, column: str, where: pl.Series) -> str:
        """How many rows `where` marks, and the first few distinct values of `column` in them."""
        found = where.arg_true()
        cells = self.frame[column].gather(found.head(1000))
        shown = [
            f"{_shown(cells[i])} in {self.row_name(found[i])}" for i in cells.arg_unique().head(3)
        ]
        return f"{len(found):,} of {self.frame.height:,} rows: {', '.join(shown)}"


def column_of(name: str, values: Sequence[object]) -> pl.Series:
    """Python objects as a column. Mixed types become text, so that no value is lost."""
    types = set(map(type, values)) - {type(None)}
    if types in (set(), {int}, {bool}, {str}, {date}):
        return pl.Series(name, values)
    if types == {Decimal} and not any("." in str(value) for value in values):
        return column_of(name, [_whole(value) for value in values])  # perhaps long identifiers
    if types <= {int, float, Decimal}:
        return pl.Series(name, values, pl.Float64, strict=False)
    return pl.Series(name, [None if value is None else str(value) for value in values], pl.String)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Frames with the same columns, one below the other. Types that disagree become text."""
    if len(frames) == 1:
        return frames[0]
    columns = []
    for name in frames[0].columns:
        pieces = [frame[name] for frame in frames]
        filled = {piece.dtype for piece in pieces if piece.count()}
        if len(filled) == 1:
            (dtype,) = filled
        elif all(dtype.is_numeric() for dtype in filled):
            dtype = pl.Int128() if all(dtype.is_integer() for dtype in filled) else pl.Float64()
        else:
            dtype = pl.String()
        columns.append(pl.concat([piece.cast(dtype) for piece in pieces]))
    return pl.DataFrame(columns)


def _whole(value: object) -> int | None:
    return int(value) if isinstance(value, Decimal) and value.is_finite() else None


def _shown(value: object) -> str:
    if value is None:
        return "an empty cell"
    if isinstance(value, str):
        return repr(value if len(value) <= 40 else value[:37] + "...")
    return str(value).removesuffix(".0")
