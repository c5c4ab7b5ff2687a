"""From checks and measures to a table. The cut between body and appendix is made here alone."""

from collections.abc import Sequence
from typing import Any, Literal

from reportlib.checks import Check
from reportlib.formats import Format
from reportlib.results import Cell, Column, Measure, Section, Table

MAX_YEARS = 6  # side by side
MAX_BODY_ROWS = 13
MAX_GRADES = 50  # of a scale that the body shows whole

Columns = Sequence[tuple[str, Format]]
ColumnCells = dict[tuple[str, Format], Sequence[Any]]
Placement = Literal["body", "appendix", "body_if_raised"]


def table(
    caption: str,
    columns: Columns,
    rows: Sequence[Sequence[Any]],
    note: str = "",
    *,
    strong: Sequence[int] = (),
    keep: Literal["worst", "latest"] | Sequence[int] = "worst",
    whole_up_to: int = MAX_BODY_ROWS,
    placement: Placement = "body",
) -> Section:
    """A table, as a part of a section. A long one stands whole in the appendix.

    Parameters
    ----------
    columns
        Each one's title and format.
    rows
        A cell may be a `Check`, which shows its light, or a `Measure`, which shows its value.
    strong
        The rows to emphasise, which always stay in the body.
    keep
        Which other rows of a long table stay there: those with the worst lights, the first and the
        latest, or the first of these indices.
    whole_up_to
        The most rows of a table that is not long.
    """
    if not rows:
        return Section("")
    emphasised = {index % len(rows) for index in strong}

    def of(chosen: Sequence[int], caption: str, note: str) -> Table:
        cells = [[_cell(cell) for cell in rows[index]] for index in chosen]
        bold = tuple(at for at, index in enumerate(chosen) if index in emphasised)
        return Table(caption, [Column(*column) for column in columns], cells, note, bold)

    everything = range(len(rows))
    checks = [[cell for cell in row if isinstance(cell, Check)] for row in rows]
    is_raised = any(check.is_raised for row in checks for check in row)
    whole = of(everything, caption, note)
    if placement == "appendix" or (placement == "body_if_raised" and not is_raised):
        return Section("", details=[whole])
    if len(rows) <= whole_up_to:
        return Section("", [whole])
    if keep == "latest":
        order = [0, *reversed(everything)]
    elif keep == "worst":
        order = sorted(everything, key=lambda i: min((c.concern for c in checks[i]), default=(2,)))
    else:
        order = list(keep)
    kept = sorted(list(dict.fromkeys([*emphasised, *order]))[:MAX_BODY_ROWS])
    which = "latest" if keep == "latest" else "most notable"
    cut_note = f"The appendix has all {len(rows):,} lines. {note}".strip()
    return Section("", [of(kept, f"{caption}: the {which}", cut_note)], details=[whole])


def table_of_columns(caption: str, columns: ColumnCells, note: str = "", **options: Any) -> Section:
    """A `table` from each column's cells, which suits one whose columns depend on the settings."""
    return table(caption, list(columns), list(zip(*columns.values(), strict=True)), note, **options)


def for_supervisor(
    caption: str,
    columns: Sequence[str | tuple[str, Format]],
    rows: Sequence[Sequence[Any]],
    note: str = "",
) -> Section:
    """A table of the supervisor's workbook alone. Its caption opens with its section's number."""
    titled = [Column(each) if isinstance(each, str) else Column(*each) for each in columns]
    return Section("", supervisory=[Table(caption, titled, [list(row) for row in rows], note)])


def _cell(cell: Any) -> Cell:
    if isinstance(cell, Check):
        return cell.light
    return cell.value if isinstance(cell, Measure) else cell
