"""The rows in which two results.csv differ."""

import math
from dataclasses import dataclass
from typing import Any

from reportlib.formats import EMPTY, STATUS_WORDS
from reportlib.store import results_csv
from reportlib.store.manifest import Manifest
from reportlib.store.results_csv import Results, Row

_COMPARED = (*results_csv.NUMBERS, "status")
_ESTIMATES = ("value", "lower", "upper", "p_value")
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-8, 1e-9
_COLUMN_NAMES = {"lower": "lower bound", "upper": "upper bound", "p_value": "p-value", "n": "rows"}


@dataclass(frozen=True)
class ResultChange:
    """A row of results.csv that differs, or that only one of the versions has."""

    before: Row | None
    after: Row | None

    @property
    def row(self) -> Row:
        """The newer row, or the only one."""
        return self.after or self.before or {}

    @property
    def name(self) -> str:
        """The metric, period, segment and subject."""
        parts = (self.row["metric"], self.period, self.row["segment"], self.row["subject"])
        return " / ".join(filter(None, parts))

    @property
    def period(self) -> str:
        """Its period, or both if it compares one with another."""
        return " to ".join(dict.fromkeys(row["period"] for row in (self.before, self.after) if row))

    @property
    def lights(self) -> tuple[str, str]:
        """The status before and after, each empty if there is none."""
        return (self.before or {}).get("status", ""), (self.after or {}).get("status", "")

    @property
    def column(self) -> str:
        """The first column of results.csv that differs: the value, if that does."""
        if not (self.before and self.after):
            return "value"
        return next(name for name in _COMPARED if self.before[name] != self.after[name])

    @property
    def shown(self) -> tuple[str, str]:
        """`column` before and after, with enough digits to tell them apart."""
        for digits in (4, 8, 17):
            before, after = (_show(row, self.column, digits) for row in (self.before, self.after))
            if before != after:
                break
        return before, after

    @property
    def column_name(self) -> str:
        """`column` in words."""
        return _COLUMN_NAMES.get(self.column, self.column)

    @property
    def numbers_shown(self) -> tuple[str, str]:
        """`shown`, or the values if only the status differs."""
        if self.column != "status":
            return self.shown
        return _show(self.before, "value", 4), _show(self.after, "value", 4)


def changed_figures(before: Results, after: Results) -> list[ResultChange]:
    """The rows in which any number, to the last bit, or the status differs."""
    pairs = ((before.get(key), after.get(key)) for key in after | before)
    return [
        ResultChange(old, new)
        for old, new in pairs
        if not (old and new and all(old[column] == new[column] for column in _COMPARED))
    ]


def without_noise(again: Results, published: Results) -> Results:
    """`again`, with the published figure wherever it differs only as processors do."""

    def snapped(row: Row, first: Row) -> Row:
        return row | {
            column: first[column]
            for column in _ESTIMATES
            if None not in (pair := (row[column], first[column]))
            and math.isclose(*pair, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        }

    return {key: snapped(row, published.get(key, row)) for key, row in again.items()}


def only_counts_differ(change: ResultChange) -> bool:
    """Whether a later period has the same figure and light, on its own number of rows."""
    if not (change.before and change.after) or change.before["period"] == change.after["period"]:
        return False
    return all(change.before[name] == change.after[name] for name in (*_ESTIMATES, "status"))


def align_periods(old: Results, new: Results, before: Manifest, after: Manifest) -> Results:
    """`old`, with its latest periods and windows standing against those of a later report."""
    moved: Results = {}
    followed = set()
    for then, now in (before.summary.judged, after.summary.judged), (before.period, after.period):
        successors = _ending_in(now, new)
        for series, keys in _ending_in(then, old).items():
            for key, successor in zip(keys, successors.get(series, ()), strict=False):
                awaits_outcomes = now != after.summary.judged and new[successor]["value"] is None
                if successor not in old and not (awaits_outcomes and old[key]["value"] is not None):
                    moved[successor] = old[key]
                    followed.add(key)
    return {key: row for key, row in old.items() if key in new or key not in followed} | moved


def _ending_in(last: str | None, results: Results) -> dict[tuple[Any, ...], list[tuple[str, ...]]]:
    """The keys of a period's figures, and apart from them those of windows FIRST..`last`."""
    found: dict[tuple[Any, ...], list[tuple[str, ...]]] = {}
    for key in results:
        metric, period, *rest = key
        if period == last or period.endswith(f"..{last}"):
            found.setdefault((metric, period == last, *rest), []).append(key)
    return found


def _show(row: Row | None, column: str, digits: int) -> str:
    if row is None:
        return "not there"
    if (value := row[column]) in (None, ""):
        return EMPTY
    if column == "status":
        return STATUS_WORDS[value]
    return f"{value:,.0f}" if value.is_integer() else f"{value:.{digits}g}"
