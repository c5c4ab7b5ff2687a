"""The validator's findings as rows of a table, for a report and for the committee's paper."""

from collections.abc import Iterable

from reportlib.config.commentary import LogEntry
from reportlib.results import Cell, Column, Table

COLUMNS = [
    Column(title) for title in ("ID", "Finding and action", "Severity", "Owner", "Due", "State")
]
SEVERITIES = ("high", "medium", "low")


def most_urgent(entries: Iterable[LogEntry], as_of: str) -> list[LogEntry]:
    """The open ones by severity, and among equals the overdue first."""
    return sorted(
        (entry for entry in entries if entry.is_open),
        key=lambda entry: (SEVERITIES.index(entry.severity), not entry.is_overdue(as_of)),
    )


def row(entry: LogEntry, as_of: str, *further: str) -> list[Cell]:
    """The cells under `COLUMNS`, with `further` lines below the action."""
    raised = f"Raised: {entry.raised}" + f", by the test “{entry.test}”" * bool(entry.test)
    lines = [entry.text, entry.action and f"Action: {entry.action}", *further, raised]
    state = entry.state.replace("_", " ").capitalize() + ", overdue" * entry.is_overdue(as_of)
    text = "\n".join(filter(None, lines))
    return [entry.id, text, entry.severity.capitalize(), entry.owner or None, _due(entry), state]


def updates(entries: Iterable[LogEntry]) -> list[Table]:
    """A table of every update, if there is any."""
    rows: list[list[Cell]] = [
        [entry.id, update.date, update.text, str(update.due) if update.due else None]
        for entry in entries
        for update in entry.updates
    ]
    columns = [Column(title) for title in ("ID", "Date", "Update", "Revised due date")]
    return [Table("Updates on the findings", columns, rows)] if rows else []


def _due(entry: LogEntry) -> str | None:
    if entry.due and entry.due != entry.current_due:
        return f"{entry.current_due}\nOriginally {entry.due}"
    return str(entry.current_due) if entry.current_due else None
