"""The supervisor's workbook: the report's cover, then a sheet for each section of its tables."""

import io
from datetime import UTC, datetime
from itertools import groupby

from reportlib import theme
from reportlib.config.commentary import OPINIONS
from reportlib.errors import ReportError
from reportlib.render.document import Document
from reportlib.render.office.workbook import WorkbookWriter, new_workbook
from reportlib.render.parts import TableCell
from reportlib.render.supervisory import section_number

NOTICE = (
    "This is not the ECB's template. It holds figures to copy into that template, under the "
    "section numbers of the ECB's Instructions for reporting the validation results of internal "
    "models (February 2019). Numbers are unrounded, rates are fractions of 1, and an empty cell "
    "has no value. The instructions set no pass marks, so the lights are in the report alone."
)
_NO_DATE = datetime(1980, 1, 1, tzinfo=UTC)  # so that the same figures give the same bytes
_FIRST_WIDTH, _WIDTH = 44, 21


def to_xlsx(document: Document) -> bytes:
    """An .xlsx file of the document's `supervisory` tables. Text is never a formula."""
    if not document.supervisory:
        raise ReportError(
            "This report has no figures for the supervisor. A PD model has them with "
            "cohort_month or master_scale."
        )
    buffer = io.BytesIO()
    with new_workbook(buffer, document, created=_NO_DATE) as workbook:
        _SupervisoryWriter(workbook, document, {}).report()
    return buffer.getvalue()


class _SupervisoryWriter(WorkbookWriter):
    def number_format(self, cell: TableCell) -> str:
        return "#,##0" if cell.format == "count" else "General"

    def report(self) -> None:
        self.cover()
        opinion = self.document.cover.commentary.get("opinion")
        self.line("Validator's opinion", f"{opinion}: {OPINIONS[opinion]}" if opinion else "None")
        self.row += 1
        self.line("", NOTICE, bg_color=theme.STATUS_TINTS["not_assessable"])
        self.row += 1
        for _, group in groupby(self.document.supervisory, lambda t: section_number(t.caption)):
            tables = list(group)
            sheet, top = self.sheet(tables[0].caption.partition(":")[0]), 0
            for table in tables:
                number, _, title = table.caption.partition(" ")
                self.link(number, title, sheet, top)
                top = self.grid(sheet, top, table.caption, table) + 1
            sheet.set_column(0, 0, _FIRST_WIDTH)
            sheet.set_column(1, 2 * max(len(table.align) for table in tables), _WIDTH)
