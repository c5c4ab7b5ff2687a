import json
import os

import docx
import nbformat
import polars as pl
import pytest
from pypdf import PdfReader
from sklearn.metrics import roc_auc_score

import reportlib
from reportlib.errors import InputError
from reportlib.runner.builder import Options
from reportlib.runner.run import read_setups, run_batch
from reportlib.runner.watcher import Watcher

FILES = {"report.html", "report.pdf", "report.ipynb", "results.csv", "manifest.json"}


def test_the_built_in_notebook_gives_the_same_pack_however_it_is_run(project, command):
    project.settings(
        report={"formats": ["pdf", "html"]}, notebook="validation", features=["x1", "x2", "region"]
    )
    words = "[models.m.periods.2023-06]\nopinion = 2"
    (project.folder / "commentary.toml").write_text(words, encoding="utf-8")
    run = ("run", project.config, "--period", "all")
    ran = command(*run, "--out", project.out, "--jobs", 2)
    assert ran.code == 0, ran.err
    assert "[3/3]" in ran.err and "3 built" in ran.out
    assert project.published() == ["m/2023-04/v1", "m/2023-05/v1", "m/2023-06/v1"]
    assert {path.name for path in (project.out / "m/2023-06/v1").iterdir()} == FILES
    nbformat.validate(nbformat.read(project.out / "m/2023-06/v1/report.ipynb", 4))

    june = project.frame.filter(pl.col("month").dt.month() == 6)
    gini = project.figures("m/2023-06/v1")["gini", "2023-06", "", ""]["value"]
    assert gini == pytest.approx(2 * roc_auc_score(june["y"], june["pd"]) - 1, abs=1e-12)
    written = json.loads((project.out / "m/2023-06/v1/manifest.json").read_bytes())
    assert written["format"] == 2 and written["summary"]["draft"]
    assert written["summary"]["headline"]["by_period"][-1] == ["2023-06", gini]
    page = (project.out / "m/2023-06/v1/report.html").read_text(encoding="utf-8")
    assert written["summary"]["hash_to_sign"][:12] in page

    before = project.files()
    assert "3 unchanged" in command(*run, "--out", project.out).out
    assert project.files() == before

    # May's figures came from the cache that June's report filled. Here nothing does.
    ran = command("verify", project.out / "m/2023-05/v1", "--recompute")
    assert ran.code == 0 and "are the same" in ran.out
    assert project.files() == before


@pytest.fixture
def run_script(project, start):
    """run_script(text) runs it as a file in the project's folder, and gives what it printed."""

    def call(text):
        (project.folder / "script.py").write_text(text, encoding="utf-8")
        environment = os.environ | {"PYTHONPATH": str(reportlib.resources.TEMPLATES.parent)}
        return start("script.py", cwd=project.folder, env=environment).communicate()[0]

    return call


def test_a_script_needs_no_main_guard_and_may_pass_a_frame(project, run_script, command):
    (project.folder / "loans.parquet").rename(project.folder / "kept.parquet")
    printed = run_script(
        "import polars as pl, reportlib\n"
        "print('started')\n"
        "(r,) = reportlib.run('validation.toml', model='m', period='2023-05',\n"
        "                     data=pl.read_parquet('kept.parquet'))\n"
        "print(r.model, r.period, r.state, r.folder.name)\n"
    )
    assert printed.splitlines() == ["started", "m 2023-05 built v1"]

    version = project.out / "m/2023-05/v1"
    ran = command("rerun", version)
    assert ran.code == 2 and "data frame" in ran.err
    assert "unchanged" in command("rerun", version, "--data", project.folder / "kept.parquet").out


def test_run_works_inside_a_daemon_process(run_script):
    """As the workers of Dask, Celery and a multiprocessing pool are."""
    printed = run_script(
        "import multiprocessing, reportlib\n"
        "def build():\n"
        "    return reportlib.run('validation.toml')[0].state\n"
        "if __name__ == '__main__':\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "        print(pool.apply(build), flush=True)\n"
    )
    assert printed == "built\n"


def test_the_manifest_follows_the_headline_of_the_cover_with_its_window_apart(project):
    opening = """from dataclasses import replace
from reportlib.sections.opening import cover, open_portfolio
portfolio = open_portfolio(config, model, period, overrides)
replace(cover(portfolio), headline=("mean", "Mean score"))"""
    window = "Section('data', measures=[Measure('mean', 0.9, '2023-04..2023-06')])"
    project.notebook("short", window, opening=opening)
    (report,) = reportlib.run(project.config, out=project.out)
    assert json.loads((report.folder / "manifest.json").read_bytes())["summary"]["headline"] == {
        "metric": "mean",
        "label": "Mean score",
        "reference": None,
        "by_period": [["2023-06", pytest.approx(project.frame["pd"].tail(200).mean())]],
        "window": ["2023-04..2023-06", 0.9],
    }


def test_every_format_shows_its_version_even_if_another_run_takes_the_number(project):
    class Rival(Watcher):
        def building(self, count):
            project.publish(overrides={"seed": 1})

    setups = read_setups(project.config, [], formats=["html", "pdf", "docx"])
    (report,) = run_batch(setups, [], project.out, Options(), Rival())
    assert (report.state, report.folder.name) == ("built", "v2")
    pages = [page.extract_text() for page in PdfReader(report.folder / "report.pdf").pages]
    word = docx.Document(report.folder / "report.docx")
    header = "".join(paragraph.text for paragraph in word.sections[-1].header.paragraphs)
    html = (report.folder / "report.html").read_text(encoding="utf-8")
    assert "Report version v2" in pages[0]
    assert all("Report v2" in text for text in (*pages[1:], header, html))


def test_an_index_of_the_users_own_is_never_replaced(project, command):
    project.out.mkdir()
    (project.out / "index.html").write_text("Our intranet", encoding="utf-8")
    run = ("run", project.config, "--out", project.out)
    ran = command(*run)
    assert ran.code == 2 and "left as it is" in ran.err
    assert command(*run, "--period", "2030-01").code == 2
    assert (project.out / "index.html").read_text(encoding="utf-8") == "Our intranet"


def test_run_works_inside_a_kernel(project):
    call = (
        "import reportlib\n"
        "print(reportlib.run('validation.toml', model='inner', out='inner')[0].state)"
    )
    project.settings({"outer": project.notebook("outer", call), "inner": {}})
    (report,) = reportlib.run(project.config, model="outer", out=project.out)
    notebook = nbformat.read(report.folder / "report.ipynb", 4)
    assert "".join(output.text for output in notebook.cells[-1].outputs) == "built\n"


@pytest.mark.skipif(os.name == "nt", reason="such names are not allowed")
def test_awkward_folders_and_labels_stay_as_typed(make_project, tmp_path, command, monkeypatch):
    project = make_project(tmp_path / '-{x} "é" [1]')
    long = tmp_path / ("t" * 120)
    long.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))  # too long for a socket's path
    labels = pl.col("month").dt.offset_by("4mo").dt.strftime("%Y.%m")
    project.frame.with_columns(labels).write_parquet(project.folder / "loans.parquet")
    project.settings({"007": {}}, reference={"until": "2023-07"})
    ran = command("run", project.config, "-m", "007", "-p", "2023.10", "--out", project.out)
    assert ran.code == 0, ran.err
    notebook = json.loads((project.out / "007/2023-10/v1/report.ipynb").read_bytes())
    assert notebook["metadata"]["papermill"]["parameters"]["model"] == "007"
    assert not list(long.iterdir())


@pytest.mark.parametrize(
    ("overall", "red", "amber"),
    [("green", 0, 0), ("amber", 0, 3), ("red", 3, 3), ("not_assessable", 3, 3)],
)
def test_fail_on_is_met_by_a_report_that_was_not_rebuilt(project, command, overall, red, amber):
    project.publish(overall=overall, override="green")
    run = ("run", project.config, "--out", project.out)
    assert command(*run).code == 0
    assert command(*run, "--fail-on", "red").code == red
    assert command(*run, "--fail-on", "amber").code == amber


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--set", "scor=x"], "Did you mean 'score'"),
        (["--set", "score"], "KEY=VALUE"),
        (["--set", "score=absent"], "no column 'absent'"),
        (["--set", "notebook=validaton"], "Did you mean 'validation'"),
        (["--set", "notebook=loans.parquet"], "not a Jupyter notebook"),
        (["--set", "notebook=misspelt.ipynb"], "It sets 'perod'. Did you mean 'period'"),
        (["--set", "notebook=untagged.ipynb"], "no code cell tagged 'parameters'"),
        (["--model", "n"], "no model 'n'"),
        (["--period", "2023-02"], "inside the reference"),
        (["--format", "pfd"], "Did you mean 'pdf'"),
        (["--jobs", "0"], "1 or more"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(project, command, arguments, words):
    project.notebook("misspelt", parameters="config = model = 1\nmodel = perod = 1\nperod = 1")
    nbformat.write(nbformat.v4.new_notebook(), project.folder / "untagged.ipynb")
    ran = command("run", project.config, "--out", project.out, *arguments)
    assert ran.code == 2 and words in ran.err and "Traceback" not in ran.err
    assert not project.out.exists()


def test_bad_commentary_and_outputs_are_refused(project, command):
    ran = command("run", project.config, "--out", project.config / "below")
    assert ran.code == 2 and "Cannot write" in ran.err
    (project.folder / "commentary.toml").write_text("[models.m]\nowenr = 'x'", encoding="utf-8")
    with pytest.raises(InputError, match="Did you mean 'owner'"):
        reportlib.run(project.config, out=project.out)
    with pytest.raises(InputError, match="lost a zero"):
        reportlib.run(project.config, period=2023.10)
