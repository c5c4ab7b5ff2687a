"""Two-valued columns: 0 and 1, yes and no, or codes of which a setting names the event."""

from collections.abc import Sequence

import polars as pl

from reportlib.data.cells.numbers import read_numbers
from reportlib.data.cells.text import (
    NO,
    YES,
    as_text,
    quoted,
    tidy_labels,
    without_markers,
)
from reportlib.errors import DataError

_LETTERS = ("yn", "jn", "on", "tf")  # only in these pairs: F and N may be fraud and normal


def flag_words(values: pl.Series) -> pl.Series:
    """Values in one spelling: in lower case, with 1 for 1,00 and 1E+00."""
    words = tidy_labels(without_markers(as_text(values)), ()).str.to_lowercase()
    if not words.str.contains("^[0-9][.,e]").any():
        return words
    numbers = as_text(read_numbers(words).values)
    return numbers.zip_with(numbers.is_not_null(), words)


def yes_or_no(words: pl.Series) -> pl.Series:
    """True or false for each of `flag_words`, and empty for one that means neither.

    Examples
    --------
    >>> yes_or_no(pl.Series(["ja", "0", "bad"])).to_list()
    [True, False, None]
    """
    meanings = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
    letters = set(words.filter(words.str.contains("^[a-z]$")))
    if pair := next((pair for pair in _LETTERS if letters <= set(pair)), None):
        meanings |= {pair[0]: True, pair[1]: False}
    return words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def is_event(words: pl.Series, event: Sequence[str], column: str) -> pl.Series:
    """True for the `flag_words` that `event` names. One other word may mean no event."""
    named = flag_words(pl.Series(list(event)))
    both = yes_or_no(pl.concat([named, words]))
    if len(named) == 1 and both.count() == 1 + words.count():  # true also means 1 and yes
        return both[1:] == both[0]
    flags = words.is_in(named.implode())
    if words.filter(~flags).n_unique() > 1:
        raise DataError(
            f"Column {column!r} must hold the event ({quoted(named)}) and one other value, but "
            f"holds {quoted(words)}. List all that are events under event, and those that mean "
            "not known under missing."
        )
    return flags
