"""The register of the findings that the validators have logged and not yet closed."""

from reportlib.committee.inventory import Entry, Inventory
from reportlib.config.commentary import LogEntry
from reportlib.render.assembly import findings_log
from reportlib.results import Cell, Column, Section, Table, Text


def register(inventory: Inventory) -> Section:
    """Every open finding with its latest update: the overdue first, then by severity and date."""
    as_of = str(inventory.as_of)

    def urgency(pair: tuple[Entry, LogEntry]) -> tuple[bool, int, str]:
        _, logged = pair
        severity = findings_log.SEVERITIES.index(logged.severity)
        return not logged.is_overdue(as_of), severity, str(logged.current_due or "never")

    ordered = sorted(inventory.open_findings, key=urgency)
    rows: list[list[Cell]] = []
    for entry, logged in ordered:
        news = [f"Update of {update.date}: {update.text}" for update in logged.updates[-1:]]
        news += [f"As logged for {entry.manifest.period}."] * bool(entry.lapse)
        _, text, severity, owner, due, state = findings_log.row(logged, as_of, *news)
        name = f"{inventory.name(entry)}, {logged.id}"
        about = _lines(name, f"{state}. {severity} severity.", due and f"Due {due}")
        rows.append([about, _lines(text, owner and f"Owner: {owner}")])
    if not rows:
        return Section("register", [Text("No model's latest report has an open finding.")])
    note = f"Each is as its model's latest report has it. Due dates are held against {as_of}."
    columns = [Column("Model, ID and state"), Column("Finding and action")]
    return Section("register", [Table("Open findings, the overdue first", columns, rows, note)])


def _lines(*cells: Cell) -> str:
    return "\n".join(str(cell) for cell in cells if cell)
