"""Execute the committee's notebook on a folder of outputs, and export it as one file."""

from contextlib import closing
from pathlib import Path

from nbformat import NotebookNode

from reportlib import theme
from reportlib.committee.inventory import check_arguments
from reportlib.committee.overview import TITLE
from reportlib.errors import InputError
from reportlib.render.exporters import EXPORTERS
from reportlib.render.outputs import shown_results
from reportlib.resources import COMMITTEE
from reportlib.results import MIME, Cover
from reportlib.runner.execute import Execution
from reportlib.runner.kernels import Kernels, Start
from reportlib.runner.notebooks import check_parameters
from reportlib.runner.provisioner import manager_class
from reportlib.runner.scratch import scratch_folder
from reportlib.store.notebooks import read_notebook
from reportlib.store.versions import refuse_inside_version

FORMATS = ("html", "pdf", "docx")
TIMEOUT_SECONDS = 1800


def write_paper(
    outputs: Path,
    target: Path,
    *,
    as_of: str,
    months: int,
    notebook: Path | None = None,
    templates: Path | None = None,
) -> None:
    """Write the paper in the format that the name of `target` ends in."""
    format = _check_target(target)
    check_arguments(outputs, as_of, months)
    if templates and not templates.is_dir():
        raise InputError(f"There is no folder of house templates at {templates}.")
    parameters = {"outputs": str(outputs), "as_of": as_of, "months": months}
    source = read_notebook(notebook or COMMITTEE)
    check_parameters(source, (notebook or COMMITTEE).name, tuple(parameters))
    execution = Execution(source, TIMEOUT_SECONDS, lambda chapter: None)
    with scratch_folder() as scratch, closing(Kernels(scratch)) as kernels:
        execution.run(manager_class(kernels, scratch, Start(Path.cwd(), {})), parameters)
    if not templates:
        _use_built_in_font(execution.notebook)
    exporter = EXPORTERS[format](templates=str(templates or ""))
    content, _ = exporter.from_notebook_node(execution.notebook)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content.encode() if isinstance(content, str) else content)


def _use_built_in_font(notebook: NotebookNode) -> None:
    """The reports' own typeface is in their house templates."""
    for output, result in shown_results(notebook):
        if isinstance(result, Cover):
            output.data[MIME]["style"]["font"] = theme.FONT


def _check_target(target: Path) -> str:
    """Its format. An earlier paper is replaced, unless it is a Word file, which may be edited."""
    if (format := target.suffix.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"--out must end in .html, .pdf or .docx, but is {target}.")
    refuse_inside_version(target)
    is_paper = (
        format != "docx" and target.is_file() and f">{TITLE}: ".encode() in target.read_bytes()
    )
    if target.exists() and not is_paper:
        raise InputError(f"{target} exists and is left as it is. Name another with --out.")
    return format
