import shutil
import sqlite3
import zipfile
from contextlib import closing

import polars as pl
import pypdf
import pytest

from reportlib.config import load_setups
from reportlib.pack.privacy import Scrubber, portable

PASSWORD = "s3cr3t-Pa55"
CARELESS = """import os, sys, warnings
# was /home/someone/extracts/old.csv
print(os.getcwd(), os.environ["RISK_DB"], sys.executable)
print("on the " + "error stream", file=sys.stderr)
warnings.warn("a " + "stray warning")"""


def text_of(path):
    if path.suffix == ".pdf":
        reader = pypdf.PdfReader(path)
        return "".join(page.extract_text() for page in reader.pages) + str(reader.metadata)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as parts:
            return "".join(parts.read(name).decode("latin-1") for name in parts.namelist())
    return path.read_text(encoding="utf-8")


def test_nothing_planted_reaches_a_published_file(make_project, tmp_path, command, monkeypatch):
    home = tmp_path / "home" / "planted user"
    project = make_project(home / "work")
    rare = pl.when(pl.int_range(pl.len()) % 400 == 0).then(pl.lit("Rareville")).otherwise("region")
    frame = project.frame.with_columns(region=rare)
    frame.write_parquet(home / "scores.parquet")
    with closing(sqlite3.connect(home / f"{PASSWORD}.db")) as database, database:
        database.execute("CREATE TABLE known (id, y)")
        database.executemany("INSERT INTO known VALUES (?, ?)", frame.select("id", "y").rows())
    monkeypatch.setenv("RISK_DB", f"sqlite:///{home.as_posix()}/{PASSWORD}.db")
    project.notebook("careless", CARELESS)
    full = {"notebook": "validation", "features": ["x1", "region"], "segments": ["region"]}
    project.settings(
        {"full": full, "careless": {"notebook": str(project.folder / "careless.ipynb")}},
        report={"formats": ["html", "pdf", "xlsx", "docx"], "commentary": str(home / "words.toml")},
        id="id",
        outcomes={"data": {"query": "SELECT * FROM known", "url_env": "RISK_DB"}, "key": "id"},
    )
    (home / "words.toml").write_text(f"[models.full]\npurpose = 'See {home}/a.doc'", "utf-8")
    what_if = ("--set", f"data={home / 'scores.parquet'}")
    ran = command("run", project.config, "--out", project.out, "--jobs", 1, *what_if)
    assert ran.code == 0, ran.err

    published = [path for path in project.out.rglob("*") if path.is_file()]
    assert len(published) >= 15
    planted = ["planted user", str(tmp_path), "someone", PASSWORD, "C0000", "Rareville"]
    planted += ["on the error stream", "a stray warning", "site-packages", "Traceback"]
    for path in published:
        text = text_of(path)
        assert [words for words in planted if words in text] == [], path
    assert "…/scores.parquet" in text_of(project.out / "full/2023-06/v1/manifest.json")

    moved = shutil.move(project.out, tmp_path / "shared")
    assert "1 unchanged" in command("rerun", f"{moved}/full/2023-06/v1").out


@pytest.fixture
def scrubber(project, monkeypatch):
    monkeypatch.setenv("RISK_DB", "postgresql://risk:p%40ss-w0rd@db/loans")
    project.settings(data={"query": "SELECT 1", "url_env": "RISK_DB"})
    return Scrubber(load_setups(project.config)[0])


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("read('/home/ab/x/loans.csv')", "read('…/loans.csv')"),
        ("in /home/a.b and /Users/cd/", "in …/ and …//"),
        (r"C:\Users\ab\loans.csv", "…/loans.csv"),
        (r"'D:\\risk\\loans.csv'", "'…/loans.csv'"),
        (r"\\server\share\risk\loans.csv", "…/loans.csv"),
        ("[a](file:///mnt/risk/a.pdf)", "[a](…/a.pdf)"),
        ("postgresql://risk:p%40ss-w0rd@db/loans", "[hidden]"),
        ("refused p@ss-w0rd", "refused [hidden]"),
        ("mysql://u:other@h", "mysql://u:[hidden]@h"),
        ("DSN=a;PWD=other;X=1", "DSN=a;PWD=[hidden];X=1"),
        ("connect(password='other')", "connect(password='[hidden]')"),
    ],
)
def test_paths_and_passwords_are_scrubbed(scrubber, text, scrubbed):
    assert scrubber.text({"cells": [text]}) == {"cells": [scrubbed]}


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org/home/a and a/b, 1/2, </var>",
        "../data/loans.csv",
        r"$A:\beta$ and $\\alpha$",
        'connect(password=os.environ["P"], url=f"x://{user}:{word}@h")',
    ],
)
def test_other_text_is_kept(scrubber, text):
    assert scrubber.text(text) == text


def test_a_label_that_only_looks_like_a_path_stays_in_results(scrubber, project):
    assert scrubber.results("page=/home/offers") == "page=/home/offers"
    assert scrubber.results(f"{project.folder}/a.csv") == "…/a.csv"


@pytest.mark.parametrize(
    "name", ["/x/a.csv", "~/a.csv", "../ab/a.csv", r"C:\x\a.csv", "//s/x/a.csv"]
)
def test_settings_keep_only_the_name_of_an_outside_file(project, name):
    (setup,) = load_setups(project.config, overrides={"reference": f"{{ data = '{name}' }}"})
    setup = portable(setup)
    assert (setup.model.data, setup.model.reference.data) == ("loans.parquet", "…/a.csv")
    assert setup.what_if == {"reference": "{ data = '…/a.csv' }"}
    assert portable(setup) == setup
