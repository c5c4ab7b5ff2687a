import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from reportlib.results import MIME
from tests.projects import open_in_jupyter

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><path d="M0 0h9v9z"/></svg>'
PLACE = "m/2023-06/v1"


def test_a_what_if_is_built_from_the_archive_alone(project, command):
    folder = project.folder
    (folder / "logo.svg").write_text(LOGO, encoding="utf-8")
    (folder / "house/html").mkdir(parents=True)
    (folder / "house/html/report.html.j2").write_text(
        'Our house {% include "html/base.html.j2" %}', encoding="utf-8"
    )
    (folder / "commentary.toml").write_text("[models.m]\nowner = 'Our team'", encoding="utf-8")
    project.settings(report={"logo": "logo.svg", "templates": "house"})
    assert command("run", project.config, "--out", project.out).code == 0
    shutil.rmtree(folder / "house")
    for name in ("logo.svg", "commentary.toml", "short.ipynb", "validation.toml"):
        (folder / name).unlink()

    assert "1 unchanged" in command("rerun", project.out / PLACE).out
    what_if = ("rerun", project.out / PLACE, "--set", "score=challenger")
    assert "1 built" in command(*what_if).out
    assert "1 unchanged" in command(*what_if).out
    page = (project.out / "m/2023-06/v2/report.html").read_text(encoding="utf-8")
    for words in ("Our house", "Our team", "score = challenger", "data:image/svg+xml"):
        assert words in page
    mean = project.figures("m/2023-06/v2")["mean", "2023-06", "", ""]["value"]
    assert mean == pytest.approx(project.frame["challenger"].tail(200).mean())
    index = (project.out / "index.html").read_text(encoding="utf-8")
    assert "What-if: score = challenger" in index
    assert f'<th scope="row"><a href="{PLACE}/report.html#' in index


def test_changed_data_is_refused_unless_allowed(project, command):
    version = project.publish().folder
    in_may = pl.col("month").dt.month() == 5
    changed = project.frame.with_columns(pd=pl.when(in_may).then(0.5).otherwise("pd"))
    changed.write_parquet(project.folder / "loans.parquet")
    for more in ([], ["--set", "score=challenger"]):
        ran = command("rerun", version, *more)
        assert ran.code == 2 and "in 2023-05" in ran.err and "--allow-changed-data" in ran.err
    ran = command("verify", version, "--recompute")
    assert ran.code == 1 and "has changed" in ran.err
    assert "1 built" in command("rerun", version, "--allow-changed-data").out


def test_recompute_notices_a_figure_that_was_forged_with_its_hashes(project, command):
    row = {"metric": "mean", "period": "2023-06", "value": 0.5, "status": "green"}
    version = project.publish(rows=[row]).folder
    assert command("verify", version).code == 0
    ran = command("verify", version, "--recompute")
    assert ran.code == 1 and "mean / 2023-06" in ran.out and "differ" in ran.err


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"value": 0.1234567891, "p_value": 3e-17, "upper": 1234567891.0}, 0),
        ({"value": 0.1234568}, 1),
        ({"value": 0.1234567891, "status": "amber"}, 1),
        ({"n": 10**9 + 1}, 1),
        ({"p_value": None}, 1),
    ],
)
def test_recompute_allows_for_another_processor_alone(project, command, change, code):
    measure = {"metric": "x", "value": 0.1234567899, "upper": 1234567899.0, "p_value": 0.0}
    measure |= {"n": 10**9, "status": "green"}
    cell = "import json\nSection('data', measures=[Measure(**json.load(open('x.json')))])"
    project.notebook("short", cell)
    (project.folder / "x.json").write_text(json.dumps(measure), encoding="utf-8")
    assert command("run", project.config, "--out", project.out).code == 0
    (project.folder / "x.json").write_text(json.dumps(measure | change), encoding="utf-8")
    ran = command("verify", project.out / PLACE, "--recompute")
    assert ran.code == code and ("Amber" in ran.out) == ("status" in change)


def as_a_colleague(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path / "colleague")


@pytest.mark.parametrize("colleague", [False, True])
@pytest.mark.parametrize("data", ["loans.parquet", "../project/*.parquet"])
def test_the_data_is_found_after_the_project_has_moved(
    project, command, tmp_path, monkeypatch, colleague, data
):
    project.settings(data=data)
    project.publish()
    moved = shutil.move(project.folder, tmp_path / "moved" / "project")
    if colleague:
        as_a_colleague(monkeypatch, tmp_path)
    assert "1 unchanged" in command("rerun", Path(moved, "outputs", PLACE)).out


def test_a_copied_project_is_taken_with_its_own_data(project, command, tmp_path):
    project.publish()
    copy = shutil.copytree(project.folder, tmp_path / "copy")
    project.frame.tail(-1).write_parquet(copy / "loans.parquet")
    assert "has changed" in command("rerun", copy / "outputs" / PLACE).err


def test_the_data_is_found_after_only_the_outputs_have_moved(
    project, command, tmp_path, monkeypatch
):
    store = tmp_path / "store"
    store.mkdir()
    data = shutil.move(project.folder / "loans.parquet", store / "loans.parquet")
    project.settings(data=str(data))
    project.publish()
    version = Path(shutil.move(project.out, tmp_path / "far" / "away" / "reports"), PLACE)
    assert "1 unchanged" in command("rerun", version).out

    as_a_colleague(monkeypatch, tmp_path)
    ran = command("rerun", version)
    assert ran.code == 2 and "(loans.parquet) cannot be found" in ran.err and "--data" in ran.err
    assert "1 unchanged" in command("rerun", version, "--config", project.config).out
    assert "1 unchanged" in command("rerun", version, "--data", data).out


def test_a_damaged_version_is_not_rerun(project, command):
    version = project.publish().folder
    (version / "report.ipynb").write_bytes(b"{}")
    ran = command("rerun", version)
    assert ran.code == 2 and "report.ipynb was changed" in ran.err


def test_jupyter_may_save_a_version_again_but_not_edit_it(project, command, tmp_path):
    project.notebook("short", "print('a\\nb')", "Section('data', measures=[Measure('m', -0.0)])")
    assert command("run", project.config, "--out", project.out).code == 0
    version = project.out / PLACE
    open_in_jupyter(version)
    shutil.copy(version / "report.ipynb", version / ".ipynb_checkpoints/report-checkpoint.ipynb")
    assert command("verify", version).code == 0
    assert "1 unchanged" in command("rerun", version).out
    assert command("bundle", version, "--out", tmp_path / "a.zip").code == 0
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "unpacked")
    assert command("verify", tmp_path / "unpacked").code == 0

    edits = [
        lambda notebook: notebook.cells[-1].update(source="1"),
        lambda notebook: notebook.cells[-1].metadata.update(tags=["remove-cell"]),
        lambda notebook: notebook.cells[-2].outputs[0].update(text="a\nc\n"),
        lambda notebook: notebook.cells[-1].outputs[0].data[MIME]["measures"][0].update(value=1),
        lambda notebook: notebook.cells.pop(),
    ]
    for number, edit in enumerate(edits):
        open_in_jupyter(copy := shutil.copytree(version, tmp_path / str(number)), edit)
        assert "report.ipynb was changed" in command("verify", copy).err
