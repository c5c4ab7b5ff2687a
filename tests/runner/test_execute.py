import os
import socket

import nbformat
import pytest

from reportlib.runner.builder import Options
from reportlib.runner.kernels import PORTABLE_VARIABLE
from reportlib.runner.run import read_setups, run_batch
from reportlib.runner.watcher import Watcher

LISTENING = """import psutil, sys
listening = [c.laddr.ip for c in psutil.Process().net_connections("tcp") if c.status == "LISTEN"]
print(len(listening), set(listening), hasattr(sys, "left_behind"), psutil.Process().cmdline()[-1])
sys.left_behind = True"""
FAILING = {
    "raises": ("1 / 0", "Cell 4 (`1 / 0`) raised ZeroDivisionError: division by zero"),
    "exits": ("import sys; sys.exit(0)", "Cell 4 (`import sys; sys.exit(0)`) raised SystemExit"),
    "dies": ("import os\nos._exit(1)", "Cell 4 (`import os ...`) ended the kernel"),
    "asks": ("input()", "Cell 4 (`input()`) raised StdinNotImplementedError"),
    "skipped": (
        nbformat.v4.new_code_cell("x = 1", metadata={"tags": ["skip-execution"]}),
        "Cell 4 (`x = 1`) did not run",
    ),
    "excused": (
        nbformat.v4.new_code_cell("[][0]", metadata={"tags": ["raises-exception"]}),
        "Cell 4 (`[][0]`) raised IndexError",
    ),
    "script": ("from IPython.display import Javascript\nJavascript('1')", "Cell 4"),
}
ELSEWHERE = """from reportlib.sections.opening import cover, open_portfolio
portfolio = open_portfolio(config, model, "2023-04")
cover(portfolio)"""
NO_COVER = """from reportlib.sections.opening import open_portfolio
portfolio = open_portfolio(config, model, period, overrides)"""


def printed(report):
    return nbformat.read(report.folder / "report.ipynb", 4).cells[-1].outputs[0].text.strip()


@pytest.fixture(scope="module")
def batch(make_project, tmp_path_factory):
    """One worker meets every kind of failure, and must still build the models after them."""
    project = make_project(tmp_path_factory.mktemp("batch"))
    models = {"first": project.notebook("first", LISTENING)}
    models |= {name: project.notebook(name, cell, "2") for name, (cell, _) in FAILING.items()}
    models |= {
        "endless": project.notebook("endless", "while True: pass"),
        "elsewhere": project.notebook("elsewhere", opening=ELSEWHERE),
        "bad_data": {"score": "absent"},
        "no_cover": project.notebook("no_cover", opening=NO_COVER),
        "last": project.notebook("last", LISTENING),
    }
    project.settings(models, report={"timeout": 4})
    (hurried,) = read_setups(project.config, ["endless"])
    project.settings(models)
    setups = [hurried if s.name == "endless" else s for s in read_setups(project.config, [])]
    reports = run_batch(setups, [], project.out, Options(jobs=1), Watcher())
    return project, {report.model: report for report in reports}


@pytest.mark.parametrize("model", FAILING)
def test_a_failure_names_the_cell_and_keeps_the_notebook(batch, model):
    project, reports = batch
    assert reports[model].state == "failed"
    assert FAILING[model][1] in reports[model].problem
    kept = project.out / "_failed" / f"{model}-2023-06.ipynb"
    assert str(kept) in reports[model].problem
    assert nbformat.read(kept, 4).cells[3].outputs
    assert os.name == "nt" or kept.stat().st_mode & 0o077 == 0


def test_a_notebook_that_never_ends_is_stopped_and_kept(batch):
    project, reports = batch
    assert "was still running after 4 seconds" in reports["endless"].problem
    assert nbformat.read(project.out / "_failed/endless-2023-06.ipynb", 4).cells


def test_a_notebook_cannot_report_on_another_period(batch):
    assert "cannot open another model, period" in batch[1]["elsewhere"].problem


def test_failures_publish_nothing_and_stop_no_other_report(batch):
    project, reports = batch
    assert reports["bad_data"].state == "refused"
    assert project.published() == [f"{m}/2023-06/v1" for m in ("first", "last", "no_cover")]
    index = (project.out / "index.html").read_text(encoding="utf-8")
    assert index.count("raises") == 1 and "raises" in index.split("There is no report of")[1]
    assert "_failed" not in index


def test_a_notebook_without_a_cover_gets_the_portfolios(batch):
    page = (batch[1]["no_cover"].folder / "report.html").read_text(encoding="utf-8")
    assert "Model validation report" in page and "no_cover" in page


@pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="Windows has only TCP")
def test_kernels_share_nothing_and_take_no_code_over_tcp(batch):
    """The one port is ipykernel's own, for the output of a cell's forked children."""
    assert printed(batch[1]["first"]).startswith("1 {'127.0.0.1'} False")
    assert printed(batch[1]["last"]).startswith("1 {'127.0.0.1'} False")


def test_the_way_without_fork_or_sockets_gives_the_same_figures(
    batch, project, command, monkeypatch
):
    monkeypatch.setenv(PORTABLE_VARIABLE, "1")
    dies = project.notebook("dies", FAILING["dies"][0])
    project.settings({"dies": dies, "last": project.notebook("last", LISTENING)})
    ran = command("run", project.config, "--out", project.out, "--jobs", 1)
    assert ran.code == 1 and FAILING["dies"][1] in ran.err and "Traceback" not in ran.err
    notebook = nbformat.read(project.out / "last/2023-06/v1/report.ipynb", 4)
    assert notebook.cells[-1].outputs[0].text == "6 {'127.0.0.1'} False once\n"
    assert project.figures("last/2023-06/v1") == batch[0].figures("last/2023-06/v1")


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="only Linux forks")  # noqa: PTH112
def test_the_launcher_has_not_started_polars_threads_when_it_forks(start):
    script = """from pathlib import Path
from reportlib.runner import launcher
import polars as pl
def threads():
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    return sum(name.startswith(("polars", "async", "tokio", "rayon")) for name in names)
bare = threads()
launcher._import_libraries()
loaded = threads()
pl.DataFrame({"a": range(10**5)}).sort("a").group_by("a").len()
print(loaded <= max(bare, 1), threads() > loaded)"""
    assert start("-c", script).communicate()[0] == "True True\n"
