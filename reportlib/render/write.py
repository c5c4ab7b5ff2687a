"""An executed, assembled notebook as files."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from reportlib.errors import ReportError, SettingsError, nearest

if TYPE_CHECKING:
    from nbformat import NotebookNode

    from reportlib.render.document import Document

FORMATS = ("html", "pdf", "xlsx", "docx")


def write_report(
    notebook: "NotebookNode", folder: Path, formats: Iterable[str], templates: Path | None = None
) -> None:
    """Write `report.html`, `.pdf`, `.xlsx` or `.docx` from the notebook and nothing else.

    Parameters
    ----------
    notebook
        An executed notebook that shows a cover. It is not changed.
    folder
        Where the files go. It must exist.
    formats
        Any of `FORMATS`.
    templates
        The house style's folder of templates and fonts.

    Raises
    ------
    ReportError
        If a cell cannot be printed, naming it. No file is then written.
    """
    from reportlib.render.culprits import explain
    from reportlib.render.document import read_document
    from reportlib.render.typesetting import TypesettingError

    document = read_document(notebook)
    house = Path(templates) if templates else None
    try:
        files = {format: _render(format, notebook, document, house) for format in formats}
    except TypesettingError as error:
        raise ReportError(explain(error, document)) from error
    for format, content in files.items():
        Path(folder, f"report.{format}").write_bytes(content)


def _render(
    format: str, notebook: "NotebookNode", document: "Document", house: Path | None
) -> bytes:
    from reportlib.render.exporters import house_fonts, to_html, to_pdf

    if format == "html":
        return to_html(notebook, document, house)
    if format == "pdf":
        return to_pdf(notebook, document, house)
    if format == "xlsx":
        from reportlib.render.workbook import to_xlsx

        return to_xlsx(document, house_fonts(document, house))
    if format == "docx":
        from reportlib.render.word import to_docx

        return to_docx(document, house_fonts(document, house))
    raise SettingsError(f"There is no format {format!r}. {nearest(format, FORMATS)}")


def warm_up() -> None:
    """Do the slow imports and compile the templates, for a caller that is waiting on a kernel."""
    from reportlib.render.exporters import HTML, TYPST, built_in_template
    from reportlib.render.prose import read_markdown

    read_markdown("")
    built_in_template(HTML)
    built_in_template(TYPST)
