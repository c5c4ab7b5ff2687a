"""results.csv: every figure of a report at full precision, safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

FILE = "results.csv"
KEY = ("metric", "period", "segment", "subject")
NUMBERS = ("value", "lower", "upper", "p_value", "n", "events")

# A spreadsheet would take these for formulas. A leading apostrophe is guarded too, so that
# removing one always gives the label back.
_NEEDS_GUARD = re.compile(r"(?![+-]?[0-9]+(\.[0-9]+)?\Z)(\s*[=+@-]|['\t\r])")

Row = dict[str, Any]
Results = dict[tuple[str, ...], Row]  # by `KEY`


def write_results(rows: Sequence[Row]) -> bytes:
    """The file's content. Numbers have the shortest digits that read back as the same number."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows(map(_guarded, row.values()) for row in rows)
    return text.getvalue().encode("utf-8")


def read_results(content: bytes) -> Results:
    """The rows by `KEY`, with numbers as numbers or None, and labels as they were."""
    rows = [
        {
            column: (float(text) if text else None) if column in NUMBERS else text.removeprefix("'")
            for column, text in row.items()
        }
        for row in csv.DictReader(io.StringIO(content.decode("utf-8"), newline=""))
    ]
    return {tuple(str(row[column]) for column in KEY): row for row in rows}


def _guarded(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _NEEDS_GUARD.match(value) else value
