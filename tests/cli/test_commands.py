import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from reportlib import __version__
from reportlib.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return stop.value.code or 0, "".join(capsys.readouterr())

    return call


def test_help_imports_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "reportlib", "--help"]
    ran = subprocess.run(arguments, cwd=ROOT, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported and not imported & {"polars", "numpy", "pydantic", "nbformat"}
    assert "rerun" in ran.stdout


def test_version(command):
    assert command("--version") == (0, f"reportlib {__version__}\n")


def test_a_csv_becomes_a_pack_in_three_commands(command, loans):
    frame = loans(rows=300).rename({"y": "default_flag"}).drop("challenger", "grade")
    frame.write_csv("loans.csv", separator=";", decimal_comma=True)
    code, printed = command("init", "loans.csv")
    assert code == 0 and "Guessed" in printed
    written = Path("validation.toml").read_bytes()
    assert command("init", "loans.csv")[0] == 2
    assert Path("validation.toml").read_bytes() == written

    assert command("check", "validation.toml")[0] == 2
    Path("validation.toml").write_bytes(
        written.replace(b"# outcome_months =", b"outcome_months = 0")
    )
    code, printed = command("check", "validation.toml")
    assert code == 0 and "2023-09" in printed and "No problems" in printed
    assert not Path("outputs").exists()
    assert command("run", "validation.toml", "--format", "html")[0] == 0
    assert [path.name for path in Path("outputs").glob("*/2023-09/v1/report.[hp]*")] == [
        "report.html"
    ]


def test_check_lists_every_problem(command, make_settings, loans):
    make_settings(loans(rows=50), score="pdd", features=["x9"], notebook="absent.ipynb")
    code, printed = command("check", "validation.toml")
    assert code == 2 and "3 problems" in printed
    assert all(name in printed for name in ("'pdd'", "'x9'", "absent.ipynb"))


@pytest.mark.parametrize("name", ["validation", "monitoring", "comparison"])
def test_a_notebook_is_copied_with_the_users_settings(command, make_settings, loans, name):
    make_settings(loans(rows=50))
    code, printed = command("notebook", name, "--out", "mine/a.ipynb")
    assert code == 0 and 'notebook = "mine/a.ipynb"' in printed
    notebook = nbformat.read("mine/a.ipynb", 4)
    nbformat.validate(notebook)
    (cell,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    defaults = {}
    exec(cell.source, defaults)
    assert (defaults["config"], defaults["model"]) == ("../validation.toml", "m")
    assert command("notebook", name, "--out", "mine/a.ipynb")[0] == 2


def test_the_demo_builds_every_model_in_any_locale(tmp_path):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = [sys.executable, "-m", "reportlib", "demo", "--out", str(tmp_path)]
    ran = subprocess.run(arguments, cwd=ROOT, env=os.environ | plain, capture_output=True)
    assert ran.returncode == 0, ran.stderr
    assert b"simulated" in ran.stdout and b"Green" in ran.stdout and b"Red" in ran.stdout
    assert b"Start with sme_pd" in ran.stdout
    built = {path.parts[-4] for path in tmp_path.glob("*/*/v1/report.pdf")}
    assert built >= {"retail_pd", "sme_pd", "retail_lgd", "retail_ccf", "applications"}
    assert (tmp_path / "index.html").exists() and (tmp_path / "validation.toml").exists()
