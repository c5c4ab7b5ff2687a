"""Recognise a portfolio's ids among the words that a cell shows.

A number is not taken for an id merely because some customer has it. It must stand under the
column's name, or beside that customer's score, or be too rare a number to be there by chance.
"""

import re
from functools import cached_property

import polars as pl

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio

MAX_CHANCE = 1e-3  # that a number of some length is an id, for one to be taken as such anywhere
MIN_SCORE_DIGITS, SURE_SCORE_DIGITS = 4, 8

_DECIMAL = re.compile(r"\d+\.\d+")


class KnownIds:
    """A portfolio's ids with their scores, loaded when they are first needed."""

    def __init__(self, portfolio: Portfolio) -> None:
        self._portfolio = portfolio

    @cached_property
    def _rows(self) -> pl.DataFrame:
        samples = [s.as_read for s in (self._portfolio.reference, *self._portfolio.periods)]
        samples += [s.set_aside for s in samples if s.set_aside]
        columns = pl.col(roles.ID).alias("id"), pl.col(roles.SCORE).alias("score")
        return pl.concat(s.source.select(columns) for s in samples if roles.ID in s).collect()

    def are_in(self, rows: list[set[str]], named: set[str]) -> bool:
        """Whether rows of words show ids. The id column's name labels those that are `named`."""
        if not (words := list(set().union(*rows))):
            return False
        matched = self._rows.filter(pl.col("id").is_in(words))
        found = set(matched["id"])
        return bool(found) and (
            bool(found & named)
            or any(map(self._is_distinctive, found))
            or self._beside_scores(rows, matched)
        )

    def _is_distinctive(self, word: str) -> bool:
        if not word.isdecimal():
            return len(word) >= 4 and not _DECIMAL.fullmatch(word)
        is_padded = len(word) >= 4 and word.startswith("0")
        return is_padded or (len(word) >= 6 and self._share_taken(len(word)) < MAX_CHANCE)

    def _share_taken(self, digits: int) -> float:
        return self._ids_by_length.get(digits, 0) / 10**digits

    @cached_property
    def _ids_by_length(self) -> dict[int, int]:
        return dict(self._rows["id"].unique().str.len_chars().value_counts().rows())

    def _beside_scores(self, rows: list[set[str]], matched: pl.DataFrame) -> bool:
        """Whether most rows pair an id with its score. A grade's PD, which many share, is none."""
        few = pl.col("id").n_unique().over("score") < self._portfolio.policy.min_cell
        theirs = self._rows.filter(pl.col("score").is_in(matched["score"].implode())).filter(few)
        scores = theirs.drop_nulls().rows_by_key("id")
        digits = []
        for row in rows:
            own = [score for word in row for (score,) in scores.get(word, ())]
            if own and (shown := [word for word in row if _digits(word) >= MIN_SCORE_DIGITS]):
                equal = [word for word in shown if any(_rounds_to(s, word) for s in own)]
                digits.append(max(map(_digits, equal), default=0))
        pairs = sum(map(bool, digits))
        return max(digits, default=0) >= SURE_SCORE_DIGITS or pairs >= max(2, len(digits) / 2)


def _digits(word: str) -> int:
    return len(word.replace(".", "").lstrip("0")) if _DECIMAL.fullmatch(word) else 0


def _rounds_to(score: float, word: str) -> bool:
    return f"{score:.{len(word.partition('.')[2])}f}" == word
