"""An nbconvert exporter for each format of a report."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbconvert.preprocessors import ExecutePreprocessor
from nbformat import NotebookNode
from traitlets import Unicode, default

from reportlib.errors import ReportError, ReportlibError
from reportlib.render.diagnostics import explain_failure
from reportlib.render.document import Document
from reportlib.render.preprocessors import CompleteNotebook, ReadDocument, Resources
from reportlib.render.templates import HTML, TYPST, house_fonts, render_template
from reportlib.render.typesetting import TypesettingError, typeset


class ReportExporter(Exporter):
    """Completes and reads a notebook. A subclass makes a file of the document."""

    templates = Unicode(help="The house style's folder of templates and fonts.").tag(config=True)
    extension: str

    def __init__(self, config: Any = None, **options: Any) -> None:
        super().__init__(config, **options)
        self.register_preprocessor(CompleteNotebook, enabled=True)
        self.register_preprocessor(ReadDocument, enabled=True)

    @default("file_extension")
    def _default_file_extension(self) -> str:
        return self.extension

    @default("default_preprocessors")
    def _default_preprocessors(self) -> list[type]:
        """The one behind --execute. Some of nbconvert's others would remove findings unseen."""
        return [ExecutePreprocessor]

    @default("optimistic_validation")
    def _default_optimistic_validation(self) -> bool:
        return True

    @property
    def house(self) -> Path | None:
        """The folder that `templates` names, if any."""
        if self.templates and not Path(self.templates).is_dir():
            raise ReportError(f"There is no folder of house templates at {self.templates}.")
        return Path(self.templates) if self.templates else None

    def from_filename(
        self, filename: str, resources: Resources | None = None, **options: Any
    ) -> tuple[Any, Resources]:
        """Under `jupyter nbconvert`, a refusal ends the command with its message alone."""
        from nbconvert.nbconvertapp import NbConvertApp

        try:
            return super().from_filename(filename, resources, **options)
        except ReportlibError as error:
            if NbConvertApp.initialized():
                raise SystemExit(f"{filename}: {error}") from None
            raise

    def from_notebook_node(
        self, nb: NotebookNode, resources: Resources | None = None, **options: Any
    ) -> tuple[Any, Resources]:
        """The content of the report's file, and nbconvert's resources. `nb` is not changed."""
        _, resources = super().from_notebook_node(nb, resources, **options)
        return self.from_document(resources["document"]), resources

    def from_document(self, document: Document) -> str | bytes:
        """The content of the report's file, from a notebook that has been read already."""
        try:
            return self.render(document)
        except TypesettingError as error:
            raise ReportError(explain_failure(error, document)) from error

    def render(self, document: Document) -> str | bytes:
        """The document in this exporter's format."""
        raise NotImplementedError


class HTMLExporter(ReportExporter):
    """The report as one page that loads nothing."""

    export_from_notebook = "Validation report (HTML)"
    extension = ".html"
    output_mimetype = "text/html"

    def render(self, document: Document) -> str:
        return render_template(HTML, document, self.house)


class PDFExporter(ReportExporter):
    """The report as PDF/A."""

    export_from_notebook = "Validation report (PDF)"
    extension = ".pdf"
    output_mimetype = "application/pdf"

    def render(self, document: Document) -> bytes:
        fonts = house_fonts(document, self.house)
        source = render_template(TYPST, document, self.house)
        return typeset(source, "pdf", document.pictures, fonts)[0]


class ExcelExporter(ReportExporter):
    """The report as a workbook."""

    extension = ".xlsx"

    def render(self, document: Document) -> bytes:
        from reportlib.render.office.workbook import to_xlsx

        return to_xlsx(document, house_fonts(document, self.house))


class SupervisoryExporter(ReportExporter):
    """The supervisor's figures as a workbook."""

    extension = ".xlsx"

    def render(self, document: Document) -> bytes:
        from reportlib.render.office.supervisory_workbook import to_xlsx

        return to_xlsx(document)


class WordExporter(ReportExporter):
    """The report as an editable Word document."""

    extension = ".docx"

    def render(self, document: Document) -> bytes:
        from reportlib.render.office.word import to_docx

        return to_docx(document, house_fonts(document, self.house))


EXPORTERS: dict[str, type[ReportExporter]] = {
    "html": HTMLExporter,
    "pdf": PDFExporter,
    "xlsx": ExcelExporter,
    "docx": WordExporter,
}
