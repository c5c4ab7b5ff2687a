"""Numbers as people write them: 1.234,5 and 1,234.5, 2.5%, (300), 12 €."""

from dataclasses import dataclass

import polars as pl

# What 1.234 looks like: a fraction with a decimal point, or a thousand with a decimal comma.
_EITHER = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_UNIT = r"%|[$€£¥₹]|EUR|USD|GBP|CHF|PLN|SEK|NOK|DKK|CZK|zł|kr"
_GROUPED = {
    ".": r"[0-9]+|[1-9][0-9]{0,2}(?:[ ',][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}",
    ",": r"[0-9]+|[1-9][0-9]{0,2}(?:[ '.][0-9]{3})+",
}


@dataclass(frozen=True, slots=True)
class Numbers:
    """A text column as numbers, empty where a cell is no number."""

    values: pl.Series
    decimal: str | None = None  # the mark that the column proves
    with_comma: pl.Series | None = None  # the other reading, if it proves none and they differ


def plain_numbers(text: pl.Series) -> Numbers | None:
    """The column, if every cell is bare digits with one and the same decimal mark.

    This is the usual case, and some ten times quicker than `read_numbers`.
    """
    head = text.head(200)
    mark = "," if head.str.contains(",", literal=True).any() else "."
    for cells in (head, text):
        pointed = cells if mark == "." else cells.str.replace(",", ".", literal=True)
        values = pointed.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count():
            return None
    if mark == "," and text.str.contains(".", literal=True).any():
        return None
    for cells in (head, text):
        marked = cells.filter(cells.str.contains(mark, literal=True))
        if not marked.str.contains(_EITHER).all():
            return Numbers(values, mark)
    return None if len(marked) else Numbers(values)


def read_numbers(text: pl.Series) -> Numbers:
    """The column under the decimal mark that reads more of its cells.

    Examples
    --------
    >>> read_numbers(pl.Series(["1.234,5", "2.000", "(3)", "x"])).values.to_list()
    [1234.5, 2000.0, -3.0, None]
    """
    bare, percent = _without_units(text)
    point, comma = (_with_mark(bare, percent, mark) for mark in ".,")
    only_point = (point.is_not_null() & comma.is_null()).sum()
    only_comma = (comma.is_not_null() & point.is_null()).sum()
    if only_point or only_comma:
        return Numbers(point, ".") if only_point >= only_comma else Numbers(comma, ",")
    return Numbers(point, None, comma if (point != comma).any() else None)


def other_units(text: pl.Series, values: pl.Series) -> pl.Series:
    """The cells whose unit differs from the column's: 3 among 2.5%, or $5 among 5 €."""
    units = text.str.extract(f"({_UNIT})")
    if (units == "%").any():
        units = units.fill_null("")
    units = units.set((values == 0).fill_null(True), None)
    usual = units.drop_nulls().mode().sort().first()
    return (units != usual).fill_null(False) if usual is not None else units.is_not_null()


def _without_units(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Digits with a leading sign, and which of the cells are percentages."""
    if not text.str.contains(r"[^0-9.,]").any():
        return text, pl.repeat(False, len(text), eager=True)
    bare = (
        text.str.replace_many(["\xa0", "\u202f", "\u2009", "’", "−", "–"], [*"   '--"])
        .str.replace(f" ?(?:{_UNIT}) ?", "")
        .str.replace(r"^\((.*)\)$|^(.+)-$", "-${1}${2}")
        .str.replace(r"^([+-]) ", "${1}")
    )
    return bare, text.str.contains("%", literal=True)


def _with_mark(bare: pl.Series, percent: pl.Series, mark: str) -> pl.Series:
    whole, fraction = _GROUPED[mark], f"[{mark}][0-9]"
    number = f"(?:(?:{whole})(?:{fraction}*)?|{fraction}+)(?:[eE][+-]?[0-9]+)?"
    valid = bare.str.contains(f"^[+-]?(?:{number}|(?i:inf|infinity))$").fill_null(False)
    if not valid.any():
        return pl.repeat(None, len(bare), dtype=pl.Float64, eager=True)
    grouping = "," if mark == "." else "."
    digits = bare.str.replace_many([" ", "'", grouping, mark], ["", "", "", "."]).set(~valid, None)
    values = digits.cast(pl.Float64, strict=False)
    if percent.any():  # 2.6e-2 is the float nearest to 0.026, and 2.6 / 100 is not
        shares = (digits + "e-2").cast(pl.Float64, strict=False).fill_null(values / 100)
        return shares.zip_with(percent, values)
    return values
