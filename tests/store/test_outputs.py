import json
import shutil
from pathlib import Path

import nbformat
import polars as pl
import pytest

from reportlib.runner import plan
from reportlib.store.outputs import Outputs
from reportlib.store.versions import current, period_folder


def standing(project):
    return current(Outputs(project.out).versions(project.plan().job.origin)).folder.name


def changed_inputs(project, edit, period=""):
    before = project.plan(period=period).job.origin.inputs
    edit()
    after = project.plan(period=period).job.origin.inputs
    return {name for name in before if before[name] != after[name]}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")


def test_each_input_makes_a_new_version(project, monkeypatch):
    folder, style = project.folder, {"logo": "logo.svg", "templates": "house"}
    write(folder / "logo.svg", "<svg/>")
    write(folder / "house/a.j2", "a")
    project.settings(report=style)
    halved = project.frame.with_columns(pl.col("pd") / 2)
    edits = [
        ("data", lambda: halved.write_parquet(folder / "loans.parquet")),
        ("settings", lambda: project.settings(report=style, seed=1)),
        ("settings", lambda: project.settings(report=style | {"formats": ["pdf"]}, seed=1)),
        ("commentary", lambda: write(folder / "commentary.toml", "[models.m]\nowner = 'Risk'")),
        ("notebook", lambda: project.notebook("short", "1")),
        ("logo", lambda: write(folder / "logo.svg", "<svg></svg>")),
        ("templates", lambda: write(folder / "house/a.j2", "b")),
        ("libraries", lambda: monkeypatch.setattr(plan, "versions", lambda: {"numpy": "9"})),
        ("code", lambda: monkeypatch.setattr(plan, "code_digest", lambda: "other")),
    ]
    for name, edit in edits:
        assert changed_inputs(project, edit) == {name}


def test_what_a_report_does_not_use_is_no_input(project, loans):
    def edit():
        later = loans(rows=50, months=8, seed=1).filter(pl.col("month").dt.month() > 6)
        rows = pl.concat([project.frame, later]).with_columns(noise=0)
        rows.write_parquet(project.folder / "loans.parquet")
        project.settings({"m": {}, "other": {}}, report={"timeout": 5})
        write(project.folder / "commentary.toml", "[models.m.periods.2023-07]\nopinion = 1")
        saved = nbformat.read(project.folder / "short.ipynb", 4)
        saved.cells[1].update(id="new", execution_count=7, metadata={"scrolled": True})
        saved.cells[1].outputs = [nbformat.v4.new_output("stream", text="tried in JupyterLab")]
        nbformat.write(saved, project.folder / "short.ipynb")

    assert changed_inputs(project, edit, "2023-06") == set()


def test_moving_the_project_changes_no_input(project, make_project, tmp_path):
    moved = make_project(tmp_path / "moved")
    for each in (project, moved):
        each.settings(data=str(each.folder / "loans.parquet"))
    assert project.plan().job.origin == moved.plan().job.origin


def test_only_templates_are_archived(project):
    for name in ("html/report.html.j2", "loans.csv", ".git/x.json"):
        (project.folder / "house").mkdir(exist_ok=True)
        write(project.folder / "house" / name, "x")
    project.settings(report={"templates": "house"})
    archived = [name for name in project.publish().manifest.files if name.startswith("archive")]
    assert archived == ["archive/templates/html/report.html.j2"]


def test_going_back_to_earlier_inputs_makes_that_version_current(project, command):
    project.publish()
    project.settings(seed=1)
    project.publish()
    project.publish(overrides={"score": "challenger"})
    assert standing(project) == "v2"

    project.settings()
    assert "unchanged" in command("run", project.config, "--out", project.out).out
    assert standing(project) == "v1" and len(project.published()) == 3
    index = (project.out / "index.html").read_text(encoding="utf-8")
    assert '<th scope="row"><a href="m/2023-06/v1/report.html#' in index

    project.settings(seed=2)
    project.publish(displaces=False)
    assert standing(project) == "v1"
    project.settings(seed=3)
    project.publish()
    assert standing(project) == "v5"


def test_a_damaged_version_is_left_alone_and_built_again(project):
    first = project.publish()
    assert project.publish() == first
    (first.folder / "report.html").unlink()
    assert project.publish().folder.name == "v2"
    assert first.faults() == ["report.html is missing."]


def test_a_run_with_nothing_to_build_clears_up_and_restores_the_index(project, command):
    project.publish()
    write(project.out / ".staging/report.html", "half")
    write(project.out / "index.html", "stale")
    assert command("run", project.config, "--out", project.out).code == 0
    assert not (project.out / ".staging").exists()
    assert "m/2023-06/v1" in (project.out / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("label", "name"), [("2024-Q1", "2024-Q1"), ("a/b:1", "a%2Fb%3A1"), ("..", "%2E%2E")]
)
def test_a_period_is_one_folder(label, name):
    assert period_folder(Path("out"), "m", label).parts == ("out", "m", name)


def edit_manifest(folder):
    fields = json.loads((folder / "manifest.json").read_bytes())
    fields["summary"]["overall"] = "amber"
    write(folder / "manifest.json", json.dumps(fields, indent=1, ensure_ascii=False) + "\n")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda folder: write(folder / "results.csv", "x"), "results.csv was changed"),
        (lambda folder: (folder / "report.html").unlink(), "report.html is missing"),
        (lambda folder: write(folder / "more/x.txt", ""), "more/x.txt was added"),
        (edit_manifest, "manifest.json was changed"),
        (lambda folder: write(folder / "manifest.json", "[1"), "manifest.json was changed"),
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json is missing"),
    ],
)
def test_verify_names_the_damage(project, command, tmp_path, damage, words):
    folder = project.publish().folder
    copy = shutil.copytree(folder, tmp_path / "anywhere")
    damage(folder)
    assert command("verify", copy).code == 0
    for named in (folder, project.out):
        ran = command("verify", named)
        assert ran.code == 1 and words in ran.err


def test_verify_refuses_other_folders_and_later_formats(project, command):
    assert command("verify", project.folder / "absent").code == 2
    folder = project.publish().folder
    write(folder / "manifest.json", '{"format": 99}')
    ran = command("verify", folder)
    assert ran.code == 2 and "Upgrade" in ran.err


def test_what_viewers_leave_beside_a_version_is_no_damage(project, command):
    folder = project.publish().folder
    for name in (".ipynb_checkpoints/results-checkpoint.csv", "~$report.docx", ".DS_Store"):
        write(folder / name, "x")
    assert command("verify", folder).code == 0
    write(folder / ".ipynb_checkpoints/loans.csv", "x")
    assert "loans.csv was added" in command("verify", folder).err
