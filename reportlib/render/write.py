"""An executed notebook as files. nbconvert is slow to import, so that waits for the first call."""

from collections.abc import Iterable
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from reportlib.config.commentary import Commentary
from reportlib.config.style import Style
from reportlib.errors import SettingsError, nearest
from reportlib.render import supervisory
from reportlib.render.outputs import find_cover
from reportlib.results import MIME, Section, to_bundle


def write_report(
    notebook: NotebookNode, folder: Path, formats: Iterable[str], templates: Path | None = None
) -> None:
    """Write `report.html`, `.pdf`, `.xlsx` or `.docx` from the notebook and nothing else.

    If a section has tables for the supervisor, `supervisory.xlsx` is written too.

    Parameters
    ----------
    notebook
        An executed notebook that shows a cover. It is not changed.
    folder
        Where the files go. It must exist.
    formats
        Any of "html", "pdf", "xlsx" and "docx".
    templates
        The house style's folder of templates and fonts.

    Raises
    ------
    ReportError
        If a cell cannot be printed, naming it. No file is then written.
    """
    from reportlib.render.exporters import EXPORTERS, SupervisoryExporter

    exporters = {}
    for format in formats:
        if format not in EXPORTERS:
            raise SettingsError(f"There is no format {format!r}. {nearest(format, EXPORTERS)}")
        exporters[f"report.{format}"] = EXPORTERS[format]
    if supervisory.supervisory_tables(notebook):
        exporters[supervisory.FILE] = SupervisoryExporter
    files, resources = {}, None
    for name, kind in exporters.items():
        exporter = kind(templates=str(templates or ""))
        if resources is None:
            content, resources = exporter.from_notebook_node(_printed(notebook))
        else:  # each pass through nbconvert copies the notebook three times
            content = exporter.from_document(resources["document"])
        files[name] = content.encode() if isinstance(content, str) else content
    for name, content in files.items():
        Path(folder, name).write_bytes(content)


def _printed(notebook: NotebookNode) -> NotebookNode:
    """A complete notebook without its measures, which nbconvert would copy and never print."""
    if find_cover(notebook).overall is None:
        return notebook
    cells = [
        NotebookNode(cell, outputs=list(map(_without_measures, cell.outputs)))
        if cell.cell_type == "code"
        else cell
        for cell in notebook.cells
    ]
    return NotebookNode(notebook, cells=cells)


def _without_measures(output: NotebookNode) -> NotebookNode:
    if not (result := output.get("data", {}).get(MIME, {})).get("measures"):
        return output
    return NotebookNode(output, data=NotebookNode({MIME: {**result, "measures": []}}))


def warm_up() -> None:
    """Import, and compile the templates and schemas, for a caller that is waiting on a kernel."""
    from reportlib.render import exporters, templates  # noqa: F401
    from reportlib.render.markup import prose

    prose.read_markdown("")
    templates.built_in_template(templates.HTML)
    templates.built_in_template(templates.TYPST)
    nbformat.validate(nbformat.v4.new_notebook(), relax_add_props=True)
    to_bundle(Section(""))
    Commentary()
    Style()
