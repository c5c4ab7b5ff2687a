"""What a validator's own cells and words become, through a real kernel."""

import json

import nbformat
import pytest
from bs4 import BeautifulSoup

import reportlib
from reportlib.runner.builder import Options
from reportlib.runner.run import read_setups, run_batch
from reportlib.runner.watcher import Watcher
from reportlib.sections.opening import open_portfolio

REMOVED = {"tags": ["remove-cell"]}
CELLS = (
    nbformat.v4.new_markdown_cell("Retail /home/auto <!-- SECRET one -->\n\n[//]: # (SECRET two)"),
    nbformat.v4.new_markdown_cell("SECRET three", metadata=REMOVED),
    nbformat.v4.new_code_cell("portfolio.current.rows", metadata=REMOVED),
    "import polars as pl\npl.DataFrame({'month': range(12), 'sum': 123456789.123, 'p': 0.1 + 0.2})",
    "from tqdm.auto import tqdm\nfor _ in tqdm(range(3)): pass",
    "from sklearn.linear_model import Ridge\nRidge(alpha=2).fit([[0], [1]], [0, 1])",
    "open_portfolio('validation.toml', 'shown') is portfolio",
)
WORDS = """[models.shown.periods.2023-06]
commentary.ranking = "Cards /home/auto lose PD*LGD*EAD. <!-- SECRET four -->"
"""
OTHERS = {
    "model": "open_portfolio('validation.toml', 'shown')",
    "period": "open_portfolio(config, model, '2023-05')",
    "what_if": "open_portfolio(config, model, period, {'score': 'challenger'})",
    "demo": "open_portfolio()",
}


@pytest.fixture(scope="module")
def built(make_project, tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("own"))
    models = {name: project.notebook(name, cell) for name, cell in OTHERS.items()}
    models["rows"] = project.notebook("rows", "portfolio.current.rows.head(3)")
    project.settings(models | {"shown": project.notebook("shown", *CELLS)}, id="id")
    (project.folder / "commentary.toml").write_text(WORDS, encoding="utf-8")
    reports = run_batch(
        read_setups(project.config, []), [], project.out, Options(jobs=1), Watcher()
    )
    return project, {report.model: report for report in reports}


def test_the_report_prints_what_was_meant(built):
    report = built[1]["shown"]
    assert report.state == "built", report.problem
    page = BeautifulSoup((report.folder / "report.html").read_bytes(), "html.parser")
    for words in ("Retail /home/auto", "Cards /home/auto lose PD*LGD*EAD."):
        assert words in page.text
    assert [block.text for block in page("pre")] == ["Ridge(alpha=2)", "True"]
    assert [cell.text for cell in page("tr")[-1]("td")] == ["11", "123456789.123", "0.3"]


def test_no_file_holds_a_private_note_or_an_id(built):
    project, reports = built
    assert (
        "Cell 4 (portfolio.current.rows.head(3)) shows values of the id" in reports["rows"].problem
    )
    files = [path for path in project.out.rglob("*") if path.is_file()]
    assert {"report.ipynb", "manifest.json", "rows-2023-06.ipynb"} < {path.name for path in files}
    for path in files:
        assert b"SECRET" not in path.read_bytes() and b"C000" not in path.read_bytes(), path


@pytest.mark.parametrize("other", OTHERS)
def test_no_other_portfolio_can_be_opened(built, other):
    assert "cannot open another model, period or what-if" in built[1][other].problem


def test_outside_a_build_any_portfolio_can_be_opened(project):
    assert open_portfolio(str(project.config), "m", "2023-05").current.label == "2023-05"


def test_a_signature_outlasts_a_later_outcome_and_new_labels_but_no_new_limit(project):
    def run(sign_off="", **settings):
        words = f"[models.m.periods.2023-06]\nopinion = 2\n{sign_off}"
        (project.folder / "commentary.toml").write_text(words, encoding="utf-8")
        outcomes = {"data": "outcomes.parquet", "key": "loan"}
        full = {"notebook": "validation", "features": ["x1", "region"], "segments": ["region"]}
        project.settings(outcomes=outcomes, **full, **settings)
        (report,) = reportlib.run(project.config, out=project.out, jobs=1)
        return json.loads((report.folder / "manifest.json").read_bytes())["summary"]

    frame = project.frame.with_row_index("loan", 1)
    frame.drop("y").write_parquet(project.folder / "loans.parquet")
    known = frame.select("loan", "y")
    known.write_parquet(project.folder / "outcomes.parquet")
    sign_off = f"sign_off = {{name = 'V', date = 2023-11-01, results = '{run()['hash_to_sign']}'}}"
    later = known.head(1).with_columns(loan=known["loan"].tail(1) + 1)
    known.vstack(later).write_parquet(project.folder / "outcomes.parquet")
    assert not run(sign_off, title="Cards", labels={"x1": "Income", "region": "Area"})["draft"]
    assert run(sign_off, policy={"psi": {"amber": 0.101, "red": 0.251}})["draft"]
