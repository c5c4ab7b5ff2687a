"""An nbconvert exporter for each format of a report."""

from pathlib import Path
from typing import Any

from jinja2 import Template, TemplateError, TemplateSyntaxError
from nbconvert.exporters import Exporter, TemplateExporter
from nbconvert.preprocessors import ExecutePreprocessor
from nbformat import NotebookNode
from traitlets import Unicode, default

from reportlib.errors import ReportError
from reportlib.render.diagnostics import explain_failure
from reportlib.render.document import Document
from reportlib.render.preprocessors import CompleteNotebook, ReadDocument, Resources
from reportlib.render.templates import HTML, TYPST, house_fonts, report_template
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

    def from_notebook_node(
        self, nb: NotebookNode, resources: Resources | None = None, **options: Any
    ) -> tuple[Any, Resources]:
        """The content of the report's file, and nbconvert's resources. `nb` is not changed."""
        exported, resources = super().from_notebook_node(nb, resources, **options)
        try:
            return self.finish(exported, resources["document"]), resources
        except TypesettingError as error:
            raise ReportError(explain_failure(error, resources["document"])) from error

    def finish(self, exported: Any, document: Document) -> str | bytes:
        """The file's content, from what nbconvert exported: a template's text, or the notebook."""
        return exported


class ReportTemplateExporter(ReportExporter, TemplateExporter):
    """Renders a template that is in none of Jupyter's folders, and escapes all that it prints."""

    report_template_name: str

    @default("template_paths")
    def _default_template_paths(self) -> list[str]:
        return []

    @property
    def template(self) -> Template:
        return report_template(self.report_template_name, self.house)

    def from_notebook_node(
        self, nb: NotebookNode, resources: Resources | None = None, **options: Any
    ) -> tuple[Any, Resources]:
        try:
            return super().from_notebook_node(nb, resources, **options)
        except TemplateSyntaxError as error:
            raise ReportError(f"The template {error.name}, line {error.lineno}: {error}") from error
        except TemplateError as error:
            name = self.report_template_name
            raise ReportError(f"The template {name} failed: {error}") from error


class HTMLExporter(ReportTemplateExporter):
    """The report as one page that loads nothing."""

    export_from_notebook = "Validation report (HTML)"
    extension = ".html"
    output_mimetype = "text/html"
    report_template_name = HTML


class PDFExporter(ReportTemplateExporter):
    """The report as PDF/A."""

    export_from_notebook = "Validation report (PDF)"
    extension = ".pdf"
    output_mimetype = "application/pdf"
    report_template_name = TYPST

    def finish(self, exported: str, document: Document) -> bytes:
        return typeset(exported, "pdf", document.pictures, house_fonts(document, self.house))[0]


class ExcelExporter(ReportExporter):
    """The report as a workbook."""

    extension = ".xlsx"

    def finish(self, exported: NotebookNode, document: Document) -> bytes:
        from reportlib.render.workbook import to_xlsx

        return to_xlsx(document, house_fonts(document, self.house))


class WordExporter(ReportExporter):
    """The report as an editable Word document."""

    extension = ".docx"

    def finish(self, exported: NotebookNode, document: Document) -> bytes:
        from reportlib.render.word import to_docx

        return to_docx(document, house_fonts(document, self.house))


EXPORTERS: dict[str, type[ReportExporter]] = {
    "html": HTMLExporter,
    "pdf": PDFExporter,
    "xlsx": ExcelExporter,
    "docx": WordExporter,
}
