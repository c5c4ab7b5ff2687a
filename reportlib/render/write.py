"""An executed, assembled notebook as files."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from reportlib.errors import SettingsError, nearest

if TYPE_CHECKING:
    from nbformat import NotebookNode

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
    from reportlib.render.document import read_document
    from reportlib.render.exporters import house_fonts, to_html, to_pdf

    document = read_document(notebook)
    house = Path(templates) if templates else None
    files = {}
    for format in formats:
        if format == "html":
            files[format] = to_html(notebook, document, house)
        elif format == "pdf":
            files[format] = to_pdf(notebook, document, house)
        elif format == "xlsx":
            from reportlib.render.workbook import to_xlsx

            files[format] = to_xlsx(document, house_fonts(document, house))
        elif format == "docx":
            from reportlib.render.word import to_docx

            files[format] = to_docx(document, house_fonts(document, house))
        else:
            raise SettingsError(f"There is no format {format!r}. {nearest(format, FORMATS)}")
    for format, content in files.items():
        Path(folder, f"report.{format}").write_bytes(content)


def warm_up() -> None:
    """Do the slow imports and compile the templates, for a caller that is waiting on a kernel."""
    from reportlib.display.prose import read_markdown
    from reportlib.display.typesetting import built_in_fonts
    from reportlib.render.exporters import HTML, TYPST, built_in_template

    read_markdown("")
    built_in_fonts()
    built_in_template(HTML)
    built_in_template(TYPST)
