"""A notebook's tables for the supervisor, by their sections of the ECB's instructions."""

import re

from nbformat import NotebookNode

from reportlib.errors import ReportError
from reportlib.render.outputs import all_outputs
from reportlib.render.parts import TablePart
from reportlib.render.result_parts import parts_of
from reportlib.results import MIME, Table, from_bundle

FILE = "supervisory.xlsx"


def supervisory_tables(notebook: NotebookNode) -> list[TablePart]:
    """Each table once, in the order of the sections. A call with options adds none."""
    tables: dict[str, Table] = {}
    for output in all_outputs(notebook):
        result = output.get("data", {}).get(MIME, {})
        for fields in () if result.get("options") else result.get("supervisory", ()):
            table = from_bundle({MIME: fields})
            assert isinstance(table, Table)
            if tables.setdefault(table.caption, table) != table:
                raise ReportError(
                    f"Two cells give the supervisor different tables named {table.caption!r}. "
                    "Give one of them another caption."
                )
    ordered = sorted(tables.values(), key=lambda table: section_number(table.caption))
    return [part for table in ordered for part in parts_of(table) if isinstance(part, TablePart)]


def section_number(caption: str) -> tuple[int, ...]:
    """The number with which a caption opens.

    Examples
    --------
    >>> section_number("2.5.3.1 Jeffreys test")
    (2, 5, 3, 1)
    """
    if not (found := re.match(r"(\d{1,3}(?:\.\d{1,3}){0,5}) ", caption)):
        raise ReportError(
            f"The supervisor's table {caption!r} names no section. Open its caption with the "
            'number, as in "2.5.3.1 Jeffreys test".'
        )
    return tuple(map(int, found[1].split(".")))
