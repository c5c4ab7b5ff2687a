"""From a data frame to a report in one call, with no settings file and no stored version."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import nbformat
import polars as pl
from nbformat import NotebookNode

from reportlib.config import Setup
from reportlib.config.commentary import Commentary
from reportlib.config.load import setup_for_frame
from reportlib.data.portfolio import Portfolio
from reportlib.errors import InputError, ReportError, SettingsError
from reportlib.formats import STATUS_WORDS, Status
from reportlib.render import supervisory
from reportlib.render.assemble import RESULT_COLUMNS, complete
from reportlib.render.display import to_html
from reportlib.render.outputs import first_cover, shown_results
from reportlib.resources import BUILT_IN
from reportlib.results import Finding, Result, Section, to_bundle
from reportlib.runner.inline import run_cell
from reportlib.runner.job import Built, Failed
from reportlib.runner.plan import Planned, plan_reports, read_book, read_recipe
from reportlib.sections.deferring import DeferredCharts
from reportlib.sections.own_text import wording_of
from reportlib.sections.prepared import Prepared, building
from reportlib.store import manifest, results_csv

SUFFIXES = (".html", ".pdf", ".docx", ".xlsx", ".csv")


class Report:
    """A draft report that is held in memory. In Jupyter it shows its summary.

    Attributes
    ----------
    overall
        The status that the tests give: "green", "amber", "red" or "not_assessable".
    reason
        Why, in a sentence or two.
    results
        The rows of results.csv, as a Polars frame.
    portfolio
        The rows that it is about, for the functions of `reportlib.sections`.
    """

    def __init__(
        self,
        planned: Planned,
        csv: bytes,
        shown: list[Result],
        notebook: Callable[[], NotebookNode],
        drawn: Callable[[Result], Result] = lambda result: result,
    ) -> None:
        self.portfolio: Portfolio = planned.portfolio
        self.results = _as_frame(csv)
        verdict = self.results.filter(section="summary", metric="overall").row(0, named=True)
        self.overall: Status = verdict["status"]
        self.reason: str = verdict["reason"]
        self._setup = planned.job.recipe.source
        self._csv = csv
        self._shown = shown
        self._drawn = drawn
        self._make_notebook = notebook

    def save(self, path: str | Path) -> Path:
        """Write the report, and return its path. A file that is there is replaced.

        The suffix chooses the format: .html, .pdf, .docx or .xlsx, or .csv for the results.
        A name that ends in supervisory.xlsx gives the supervisor's workbook.
        """
        path = Path(path).expanduser()
        if (suffix := path.suffix.lower()) not in SUFFIXES:
            raise InputError(
                f"Cannot tell the format of {path.name!r}. End it in one of {', '.join(SUFFIXES)}."
            )
        content = self._csv if suffix == ".csv" else self._export(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def _export(self, path: Path) -> bytes:
        from reportlib.render.exporters import EXPORTERS, SupervisoryExporter

        house, name = self._setup.report.templates, path.name.lower()
        is_supervisory = name.endswith(supervisory.FILE)
        kind = SupervisoryExporter if is_supervisory else EXPORTERS[name.rpartition(".")[2]]
        exporter = kind(templates=str(self._setup.locate(house)) if house else "")
        resources = {"metadata": {"path": str(self._setup.path.parent)}}
        content, _ = exporter.from_notebook_node(self._notebook, resources)
        return content.encode() if isinstance(content, str) else content

    @cached_property
    def _notebook(self) -> NotebookNode:
        return self._make_notebook()

    def _repr_html_(self) -> str:
        verdict = Finding("Overall status", self.overall, self.reason)
        summaries = [r for r in self._shown if isinstance(r, Section) and r.chapter == "summary"]
        summary = self._drawn(summaries[0]) if summaries else verdict
        return to_html(first_cover(self._shown)) + to_html(summary)

    def __repr__(self) -> str:
        about = f"{self.portfolio.setup.name} for {self.portfolio.current.label}"
        return f"<Report of {about}: {STATUS_WORDS[self.overall]}. {self.reason}>"


def validate(
    frame: Any,
    *,
    name: str = "model",
    report_period: str | int | None = None,
    report: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Report:
    """Validate a model on a frame of scored records. No file is written until the report is saved.

    Parameters
    ----------
    frame
        A Polars or pandas frame, with a row for each loan and date.
    name
        The model's name in the results and in a commentary file.
    report_period
        The period to report on. By default, the latest.
    report
        Settings of the [report] table, such as ``{"institution": "Example Bank"}``. Commentary is
        read only from a file that this names.
    **settings
        Any setting of a model. `target`, `score`, `reference` and `outcome_months` are needed, and
        `period` names the column of dates.

    Raises
    ------
    InputError
        If the settings or the data are bad.

    Examples
    --------
    >>> loans = pl.DataFrame({"y": [0, 0, 1] * 40, "pd": [0.2, 0.3, 0.5] * 40})
    >>> loans = loans.with_columns(year=pl.int_range(120) // 60 + 2023)
    >>> settings = {"period": "year", "reference": {"until": 2023}, "outcome_months": 0}
    >>> report = validate(loans, target="y", score="pd", **settings)
    >>> report.results.filter(metric="gini", period="2024")["value"].item()
    1.0
    """
    if frame is None or isinstance(frame, str | Path) or "data" in settings:
        raise SettingsError(
            "validate takes a Polars or pandas frame as its first argument, and no `data`. Read a "
            "file first, or name it in a settings file for reportlib.run."
        )
    if not isinstance(name, str):
        raise SettingsError(f'name must be text, such as "retail_pd", but is {name!r}.')
    if isinstance(report_period, float):
        raise SettingsError(
            f"report_period is the number {report_period}, which may have lost a zero. Pass text."
        )
    setup = setup_for_frame(name, settings, report or {})
    recipe = read_recipe(setup)
    book = read_book(recipe, frame)
    period = book.portfolio("" if report_period is None else str(report_period)).current.label
    commentary = None if setup.report.commentary else Commentary()
    (planned,) = plan_reports(recipe, [period], book=book, commentary=commentary)
    return _run_here(planned) if _is_built_in(setup) else _run_in_kernel(planned)


def _is_built_in(setup: Setup) -> bool:
    return (setup.model.notebook or setup.model.traits.notebook) in BUILT_IN


def _run_here(planned: Planned) -> Report:
    """Run a built-in notebook without a kernel. Its cells are plain Python that shows results."""
    job = planned.job
    cells = job.recipe.notebook["cells"]
    names, charts = dict(job.parameters), DeferredCharts()
    with building(Prepared(planned.portfolio, job.cover, job.parameters)), charts.collecting():
        outputs = [run_cell(cell, names) for cell in cells]
    outcome, shown = complete([result for results in outputs for result in results], None)
    drawn = partial(charts.drawn, wording=wording_of(planned.portfolio))

    def executed() -> NotebookNode:
        notebook = nbformat.from_dict(job.recipe.notebook)
        for count, (cell, results) in enumerate(zip(notebook.cells, outputs, strict=True), 1):
            if cell.cell_type == "code":
                bundles = [to_bundle(drawn(result)) for result in results]
                cell.outputs = [nbformat.v4.new_output("display_data", data) for data in bundles]
                cell.execution_count = count
        return notebook

    return Report(planned, results_csv.write_results(outcome.rows), shown, executed, drawn)


def _run_in_kernel(planned: Planned) -> Report:
    """Build with a notebook of the user's own, whose cells may need all of IPython."""
    from reportlib.runner.builder import Builder, Options

    recipe = planned.job.recipe.without_documents()
    with Builder(Options(cache=False)) as builder:
        builder.add([replace(planned, job=replace(planned.job, recipe=recipe))])
        ((_, built),) = builder.results(lambda job, step: None)
    if isinstance(built, Failed):
        raise ReportError(built.problem)
    assert isinstance(built, Built)
    notebook = nbformat.from_dict(json.loads(built.files[manifest.NOTEBOOK]))
    shown = [result for _, result in shown_results(notebook)]
    return Report(planned, built.files[results_csv.FILE], shown, lambda: notebook)


def _as_frame(csv: bytes) -> pl.DataFrame:
    schema = {name: float if name in results_csv.NUMBERS else str for name in RESULT_COLUMNS}
    rows = pl.DataFrame(list(results_csv.read_results(csv).values()), schema)
    return rows.with_columns(pl.col("n", "events").cast(int), pl.col("status").replace("", None))
