"""From a job to the files of its report: execute, clean, assemble and render."""

import json
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import nbformat
import typst
from nbformat import NotebookNode

from reportlib.cache import CACHE_VARIABLE
from reportlib.config.commentary import without_private_notes
from reportlib.errors import ReportError, ReportlibError
from reportlib.render.assemble import Outcome, assemble
from reportlib.render.identifiers import own_cells, withhold_ids
from reportlib.render.publishing import publishable
from reportlib.render.write import warm_up, write_report
from reportlib.results import MIME, REFERENCE, to_bundle
from reportlib.runner.execute import Execution
from reportlib.runner.job import Built, Executed, Failed, Job, JobResult
from reportlib.runner.kernels import Kernels, Start
from reportlib.runner.provisioner import manager_class
from reportlib.sections.prepared import PREPARED_VARIABLE, read_prepared
from reportlib.store import manifest, results_csv
from reportlib.store.notebooks import INJECTED, INJECTED_COVER, REPLAY
from reportlib.store.privacy import Scrubber


def build_report(
    job: Job, cache: Path | None, kernels: Kernels, scratch: Path, on_step: Callable[[str], None]
) -> JobResult:
    """A report's files, built in a folder under `scratch`, or else whatever went wrong."""
    execution = Execution(job.recipe.notebook, job.recipe.setup.report.timeout, on_step)
    scrubber = Scrubber(job.recipe.source)
    try:
        with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
            if job.executed:
                notebook = nbformat.from_dict(json.loads(job.executed))
            else:
                _execute(job, execution, kernels, Path(name), cache)
                notebook = _to_publish(execution.notebook, job, scrubber)
            if job.waits:
                return Executed(_as_bytes(notebook))
            on_step("Writing")
            return _render(job, notebook, Path(name))
    except Exception as error:
        problem = str(error)
        if job.executed:
            execution.notebook = nbformat.from_dict(json.loads(job.executed))
        if not isinstance(error, ReportlibError):
            problem = f"{type(error).__name__}: {error}"
            execution.notebook.cells.append(nbformat.v4.new_raw_cell(traceback.format_exc()))
        kept = _to_keep(execution.notebook, job, scrubber)
        return Failed(scrubber.secrets(problem), _as_bytes(kept))


def _execute(
    job: Job, execution: Execution, kernels: Kernels, folder: Path, cache: Path | None
) -> None:
    assert job.spooled
    environment = {CACHE_VARIABLE: str(cache or ""), PREPARED_VARIABLE: str(job.spooled)}
    start = Start(job.recipe.source.path.parent, environment, job.prefetches and bool(cache))
    manager = manager_class(kernels, folder, start)
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(warm_up)
        meanwhile.submit(_free_typst_memory)
        execution.run(manager, job.parameters)


def _free_typst_memory() -> None:
    """Typst remembers a document for ten more, which would make a worker several times larger."""
    no_fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False)
    for _ in range(11):
        typst.compile(b"", font_paths=no_fonts)


def _to_publish(executed: NotebookNode, job: Job, scrubber: Scrubber) -> NotebookNode:
    """A publishable copy, with a cover and with nothing that differs between two runs."""
    notebook = publishable(executed, scrubber)
    if problems := _withhold_ids(notebook, job):
        raise ReportError("\n".join(problems))
    cells = notebook.cells
    for cell in cells:
        if INJECTED in cell.metadata.get("tags", ()):
            cell.id = INJECTED
            cell.source += REPLAY
        cell.metadata |= {"editable": False, "deletable": False}
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    if not any(data.get(MIME, {}).get("type") == "cover" for data in shown):
        output = nbformat.v4.new_output("display_data", to_bundle(job.cover))
        tags = {"tags": [INJECTED_COVER]}
        cells.insert(0, nbformat.v4.new_code_cell(id="cover", metadata=tags, outputs=[output]))
    papermill = {"parameters": job.parameters, "version": job.origin.libraries["papermill"]}
    notebook.metadata.papermill = papermill
    return notebook


def _to_keep(failed: NotebookNode, job: Job, scrubber: Scrubber) -> NotebookNode:
    """A failed run's notebook, which stays in the outputs. Its warnings help to find the fault."""
    if not job.executed:  # which is withheld already
        with suppress(OSError):  # then the kernel could not read the rows either
            _withhold_ids(failed, job)
    for cell in failed.cells:
        if cell.cell_type == "markdown":
            cell.source = without_private_notes(cell.source)
    return scrubber.code(failed)


def _withhold_ids(notebook: NotebookNode, job: Job) -> list[str]:
    assert job.spooled
    if not (job.recipe.setup.model.id and own_cells(notebook)):
        return []  # and so no import of Polars
    return withhold_ids(notebook, read_prepared(job.spooled).portfolio)


def _render(job: Job, notebook: NotebookNode, folder: Path) -> Built:
    if job.number:
        _complete_covers(notebook, job)
    outcome = assemble(notebook, job.earlier, of_record=bool(job.number))
    shown, asked = outcome.cover, job.cover
    if (shown.model, shown.period, shown.what_if) != (asked.model, asked.period, asked.what_if):
        raise ReportError(
            f"The notebook reports on {' '.join([shown.model, shown.period, *shown.what_if])}, "
            "which is not what was asked for. Pass its parameters to open_portfolio unchanged."
        )
    pages, templates = folder / "pages", folder / "templates"
    pages.mkdir()
    for name, content in job.recipe.templates.items():
        (templates / name).parent.mkdir(parents=True, exist_ok=True)
        (templates / name).write_bytes(content)
    formats = job.recipe.setup.report.formats
    write_report(notebook, pages, formats, templates if job.recipe.templates else None)
    files = {path.name: path.read_bytes() for path in sorted(pages.iterdir())}
    files[manifest.NOTEBOOK] = _as_bytes(notebook)
    files[results_csv.FILE] = results_csv.write_results(outcome.rows)
    return Built(files, _summary(outcome, job.origin))


def _complete_covers(notebook: NotebookNode, job: Job) -> None:
    """Add what the outputs tell: the version's number, and the reports before it."""
    known = to_bundle(job.cover)[MIME]
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if (result := output.get("data", {}).get(MIME, {})).get("type") == "cover":
            result["report_version"] = job.number
            result["facts"] = [*result["facts"], ["Report version", f"v{job.number}"]]
            result.update({name: known[name] for name in ("previous", "last_signed")})


def _as_bytes(notebook: NotebookNode) -> bytes:
    """Without indentation, which `nbformat.writes` takes many times as long to add."""
    return json.dumps(notebook, ensure_ascii=False).encode(errors="backslashreplace")


def _summary(outcome: Outcome, origin: manifest.Origin) -> manifest.Summary:
    cover = outcome.cover
    metric, label = cover.headline
    samples = {sample.label for sample in origin.data}  # and so no window of several periods
    values = {
        row["period"]: row["value"]
        for row in outcome.rows
        if (row["metric"], row["segment"], row["subject"]) == (metric, "", "")
        and row["value"] is not None
    }
    reference = values.pop(REFERENCE, None)
    by_period = [(period, value) for period, value in values.items() if period in samples]
    window = (cover.window, values[cover.window]) if cover.window in values else None
    return manifest.Summary(
        title=cover.model_name,
        overall=outcome.overall,
        override=cover.overall.override if cover.overall else None,
        draft=outcome.draft,
        judged=cover.judged,
        warnings=[
            manifest.FindingSummary(title=finding.title, status=status, name=finding.name)
            for status in ("red", "amber")
            for finding in outcome.findings
            if finding.status == status
        ],
        open_findings=outcome.open_findings,
        headline=manifest.Headline(
            metric=metric, label=label, reference=reference, by_period=by_period, window=window
        ),
        hash_to_sign=outcome.hash_to_sign,
        commentary_stamps=outcome.commentary_stamps,
    )
