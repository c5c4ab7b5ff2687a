import csv
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing

import polars as pl
import pypdf
import pytest

from reportlib.config import load_setups
from reportlib.store.privacy import Scrubber, portable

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


def outcomes_in_database(frame, key, folder, monkeypatch):
    """The setting for outcomes at an address that holds the password."""
    with closing(sqlite3.connect(folder / f"{PASSWORD}.db")) as database, database:
        database.execute(f"CREATE TABLE known ({key}, y)")
        database.executemany("INSERT INTO known VALUES (?, ?)", frame.select(key, "y").rows())
    monkeypatch.setenv("RISK_DB", f"sqlite:///{folder.as_posix()}/{PASSWORD}.db")
    return {"data": {"query": "SELECT * FROM known", "url_env": "RISK_DB"}, "key": key}


def test_nothing_planted_reaches_a_published_file(make_project, tmp_path, command, monkeypatch):
    home = tmp_path / "home" / "planted user"
    project = make_project(home / "work")
    rare = pl.when(pl.int_range(pl.len()) % 400 == 0).then(pl.lit("Rareville")).otherwise("region")
    frame = project.frame.with_columns(region=rare)
    frame.write_parquet(home / "scores.parquet")
    project.notebook("careless", CARELESS)
    full = {"notebook": "validation", "features": ["x1", "region"], "segments": ["region"]}
    project.settings(
        {"full": full, "careless": {"notebook": str(project.folder / "careless.ipynb")}},
        report={"formats": ["html", "pdf", "xlsx", "docx"], "commentary": str(home / "words.toml")},
        id="id",
        outcomes=outcomes_in_database(frame, "id", home, monkeypatch),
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


def test_no_single_customer_shows_in_a_pack_its_diff_or_its_bundle(
    make_project, tmp_path, loans, command, monkeypatch
):
    """One customer has twelve rows a month, more than `min_cell`, and values of their own."""
    project, row = make_project(tmp_path / "home" / "planted user"), pl.int_range(pl.len())
    own, once = row % 400 < 12, row % 400 == 20

    def planted(rows, value, otherwise):
        return pl.when(rows).then(pl.lit(value)).otherwise(otherwise)

    frame = loans(rows=400, months=6).with_columns(
        id=planted(own, "CUSTOMER-X", pl.format("CUSTOMER-{}", row % 400)),
        surname=planted(own, "Surname-X", pl.format("Surname-{}", row % 400)),
        region=planted(own, "Rareville", planted(once, "Lonetown", "region")),
        flag=planted(own, 876543, row % 2),
        x1=planted(once, 987654.25, "x1"),
        exposure=planted(once, 765432198.0, "exposure"),
        grade=planted(once, "Z", "grade"),
        loan=pl.format("CUSTOMER-LOAN-{}", row),
    )
    outcomes = outcomes_in_database(frame, "loan", project.folder, monkeypatch)
    frame.write_parquet(project.folder / "loans.parquet")
    project.settings(
        report={"formats": ["html", "pdf", "xlsx", "docx"]},
        notebook="validation",
        id="id",
        features=["x1", "flag", "region", "surname"],
        segments=["region"],
        exposure="exposure",
        grade="grade",
        grades=list("ABCDEZ"),
        outcomes=outcomes,
    )
    version, shared = project.out / "m/2023-06", project.folder / "shared"
    shared.mkdir()
    run = ("run", project.config, "--out", project.out, "--jobs", 1)
    for arguments in (
        run,
        (*run, "--set", "score=challenger", "--format", "html"),
        ("diff", version / "v1", version / "v2", "--out", shared / "diff.html"),
        ("bundle", project.out, "--out", shared / "bundle.zip"),
    ):
        ran = command(*arguments)
        assert ran.code == 0, ran.err
    shutil.unpack_archive(shared / "bundle.zip", shared / "bundle")

    published = [p for folder in (project.out, shared) for p in folder.rglob("*") if p.is_file()]
    assert {p.suffix for p in published} >= {".html", ".pdf", ".xlsx", ".docx", ".ipynb", ".json"}
    secrets = re.compile(
        "CUSTOMER-|Surname-|Rareville|Lonetown|(?<![0-9a-zA-Z.+/])(876,?543|987,?654|765,?432)|"
        + f"{PASSWORD}|planted user|{re.escape(str(tmp_path))}"
    )
    for path in published:
        assert secrets.findall(text_of(path)) == [], path
    # The scale is the bank's own setting, so a rare grade keeps its name and its share of the rows.
    with (version / "v1/results.csv").open(encoding="utf-8-sig") as file:
        rare = [row for row in csv.DictReader(file) if row["subject"] == "Z" and row["value"]]
    assert {row["metric"] for row in rare} == {"grade_share"}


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
