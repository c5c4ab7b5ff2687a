"""The built-in notebooks, under plain papermill and through `run`."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from pypdf import PdfReader

import reportlib
from reportlib.data.simulate import write_demo
from reportlib.resources import NOTEBOOKS
from reportlib.results import Cover, Section, from_bundle
from reportlib.sections import standard
from tests.projects import make_project, project  # noqa: F401
from tests.reports import FULL, chapters

REPORTS = ["validation", "monitoring", "comparison"]


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_no_notebook_holds_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_the_scorecard_notebook_has_every_chapter_of_the_validation_notebook():
    validation, scorecard = (
        {cell.source for cell in nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells[5:]}
        for name in ("validation", "scorecard")
    )
    assert validation <= scorecard


def test_the_chapters_in_brief_are_all_that_give_a_finding_its_light():
    full, brief = (
        set(re.findall(r"(\w+\.\w+)(?:\(portfolio\)|,\n)", path.read_text("utf-8")))
        for path in (NOTEBOOKS / "scorecard.ipynb", Path(standard.__file__))
    )
    assert full - brief == {
        *("appendix.limits", "appendix.inputs", "population.beside_performance"),
        *("ranking.curves", "scorecard.swap_sets"),
    }


@pytest.mark.parametrize("name", REPORTS)
def test_plain_papermill_runs_a_notebook_on_its_defaults(name, tmp_path):
    command = [sys.executable, "-m", "papermill", NOTEBOOKS / f"{name}.ipynb", "out.ipynb"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=600)
    cells = nbformat.read(tmp_path / "out.ipynb", 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert all(output.output_type != "stream" for output in outputs)
    cover, *sections = (from_bundle(output.data) for output in outputs)
    assert isinstance(cover, Cover) and cover.model == "retail_pd"
    assert all(isinstance(section, Section) for section in sections)
    assert sum(finding.required for section in sections for finding in section.findings) == 3
    shown = [output.data["text/html"] for output in outputs]
    assert "Overall status" in shown[1] and "not final" not in shown[1]
    assert not any("will stand here" in html or "<svg" in html for html in shown)


def test_papermill_and_nbconvert_give_the_report_that_run_builds(project):  # noqa: F811
    project.settings(notebook="validation", **FULL)
    words = '[models.m.periods.2023-06]\nopinion = 2\ncommentary.ranking = "It holds."\n'
    words += 'overrides = [{ metric = "psi", status = "red", reason = "We are wary." }]'
    (project.folder / "commentary.toml").write_text(words, encoding="utf-8")
    (built,) = reportlib.run(project.config, out=project.out)
    for command in (
        ["papermill", NOTEBOOKS / "validation.ipynb", "out.ipynb", "-r", "config", project.config],
        ["nbconvert", "--to", "reportlib_html", "out.ipynb"],
        ["nbconvert", "--to", "reportlib_pdf", "out.ipynb"],
    ):
        subprocess.run([sys.executable, "-m", *command], cwd=project.folder, check=True)
    exported = chapters(project.folder / "out.html")
    assert exported == chapters(built.folder / "report.html")
    assert all(text in "".join(exported) for text in ("It holds.", "hash to sign is", "wary"))
    assert "DRAFT" in PdfReader(project.folder / "out.pdf").pages[1].extract_text()


@pytest.mark.parametrize("name", REPORTS)
def test_every_notebook_reports_the_decay(name, tmp_path):
    settings = write_demo(tmp_path)
    text = settings.read_text(encoding="utf-8")
    settings.write_text(text.replace("[defaults]\n", f'[defaults]\nnotebook = "{name}"\n'), "utf-8")
    (report,) = reportlib.run(settings, "sme_pd", out=tmp_path)
    assert report.overall == "red"
    assert (len(PdfReader(report.folder / "report.pdf").pages) == 2) == (name == "monitoring")
