"""The docs' examples run, their links lead somewhere, and their tables agree with the code."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import matplotlib
import nbformat
import openpyxl
import polars as pl
import pytest
from markdown_it import MarkdownIt

import reportlib
from benchmarks.irb import simulate
from reportlib.config import Policy, load_setups
from reportlib.config.commentary import load_commentary
from reportlib.data.book import open_book
from reportlib.data.simulate import write_demo
from reportlib.store.manifest import read_manifest

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.fixture(scope="module")
def demo_files(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo")).parent


@pytest.fixture
def demo(demo_files, tmp_path, monkeypatch):
    shutil.copytree(demo_files, tmp_path, dirs_exist_ok=True)
    shutil.copytree(demo_files, tmp_path / "reportlib-demo")  # where the README has it
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")  # open no window
    return tmp_path


@for_each([page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, demo):
    portfolio = open_book(load_setups("validation.toml", ["sme_pd"])[0]).portfolio()
    namespace = {"__name__": "__main__", "portfolio": portfolio}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page.name}, example {number}", "exec"), namespace)


def test_the_example_cells_reach_the_report(demo):
    notebook = nbformat.read(ROOT / "notebooks" / "validation.ipynb", 4)
    pages = ("notebooks.md", "chapters.md")
    examples = [code for page in pages for code in blocks(DOCS / page, "python")]
    notebook.cells[4:] = [nbformat.v4.new_code_cell(code) for code in examples]
    nbformat.write(notebook, "own.ipynb")

    (report,) = reportlib.run(
        "validation.toml", "sme_pd", overrides={"notebook": "own.ipynb"}, formats="html"
    )

    assert {"near_limit", "divergence"} < {*pl.read_csv(report.folder / "results.csv")["metric"]}
    page = (report.folder / "report.html").read_text(encoding="utf-8")
    assert "Median income by period" in page and "Divergence by period" in page
    assert "Divergence against the reference" in page and "Divergence by segment" in page
    assert "Accounts near their limit" in page and page.count("<img") == 1
    assert "Mean outcome and PD by product" in page and "Debt to income against appetite" in page
    assert "KS by segment (metric: ks; segments: Months in arrears)" in page
    assert report.overall != "green"  # the standard chapters were deleted


@for_each([page for page in PAGES if blocks(page, "toml")])
def test_toml_examples_parse(page):
    assert all(tomllib.loads(text) for text in blocks(page, "toml"))


def test_the_example_settings_and_commentary_load(demo):
    for name, page in (("validation.toml", "models.md"), ("commentary.toml", "commentary.md")):
        Path(name).write_text(blocks(DOCS / page, "toml")[0], encoding="utf-8")
    (setup,) = load_setups("validation.toml")
    assert open_book(setup).portfolio("").judged.label == "2024-Q4"
    assert load_commentary(setup, "2025-Q4").opinion == 2


@for_each([*PAGES, ROOT / "CHANGELOG.md"])
def test_relative_links_resolve(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [
        t.attrs.get("href") or t.attrs["src"] for t in inline if t.type in ("link_open", "image")
    ]
    for link in (link for link in links if "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_policy_tables_hold_the_defaults():
    text = (DOCS / "settings.md").read_text(encoding="utf-8").partition("## The policy")[2]
    rows = re.findall(r"^\| `(\w+)` \| (\S+) \|(?: ([\d.]+) \|)?", text, re.MULTILINE)
    documented = {
        name: {"amber": float(first), "red": float(second)} if second else json.loads(first)
        for name, first, second in rows
    }
    assert documented == Policy().model_dump()


def test_the_api_page_lists_every_public_name():
    index = (DOCS / "python.md").read_text(encoding="utf-8").partition("\n## ")[0]
    assert set(re.findall(r"[|,] `(\w+)`", index)) == set(reportlib.__all__)


def test_the_irb_page_leads_from_an_extract_to_a_signed_pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings, words, signature = blocks(DOCS / "irb.md", "toml")
    extract = simulate(0, 500)
    in_default = extract.head(3).with_columns(rating=pl.lit("D"), pd=1.0)
    pl.concat([in_default, extract[3:]]).write_csv("extract.csv")
    Path("validation.toml").write_text(settings, encoding="utf-8")

    def run(commentary):
        Path("commentary.toml").write_text(commentary, encoding="utf-8")
        (report,) = reportlib.run("validation.toml", formats="html")
        return report.folder, read_manifest(report.folder).summary

    _, draft = run(words)
    folder, signed = run(words + signature.replace("0123456789ab", draft.hash_to_sign[:12]))
    assert draft.draft and not signed.draft
    book = openpyxl.load_workbook(folder / "supervisory.xlsx")
    listed = re.findall(r"2\.[\d.]+", (DOCS / "irb.md").read_text("utf-8").partition("| Sheet")[2])
    assert [name.split()[0] for name in book.sheetnames[1:]] == listed
    front = [cell for row in book["Report"].values for cell in row]
    assert "PD-004" in front and "DRAFT" not in front
