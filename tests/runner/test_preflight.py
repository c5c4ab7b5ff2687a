import nbformat
import polars as pl
import pytest

PDF = {"formats": ["html", "pdf"]}
PERIOD = "[models.m.periods.2023-06]\n"
SIGNED = PERIOD + "opinion = 1\nsign_off = {name = '田中', date = 2023-11-01, results = 'x'}"
markdown = nbformat.v4.new_markdown_cell


@pytest.fixture
def check(project, command):
    def call(words="", cells=(), report=None, **settings):
        (project.folder / "commentary.toml").write_text(words, encoding="utf-8")
        project.notebook("short", *cells)
        project.settings(report=PDF | (report or {}), **settings)
        return command("check", project.config)

    return call


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"words": SIGNED}, "sign_off holds '田'"),
        ({"words": PERIOD + "commentary.data = 'Good 🦄'"}, "U+1F984"),
        ({"title": "住宅"}, "title of the model holds"),
        ({"features": ["x1"], "labels": {"x1": "年収"}}, "The label of 'x1' holds"),
        ({"report": {"footer": "機密"}}, "footer holds"),
        ({"cells": [markdown("東京")]}, "Cell 4 (東京) holds"),
        ({"cells": [markdown("![map](map.png)")]}, "not in the notebook"),
        ({"cells": ["x = = 1"]}, "Cell 4, line 1, is not valid Python"),
        ({"report": {"font": "Absent Sans"}}, "Absent Sans"),
        ({"words": PERIOD + r"commentary.data = '$\nonsense$'"}, "nonsense is not known"),
        ({"words": PERIOD + "commentary.rankng = 'x'"}, "Did you mean 'ranking'"),
        ({"words": PERIOD + "commentary.other = 'x'", "notebook": "monitoring"}, "no chapter"),
    ],
)
def test_check_finds_what_run_would_refuse(check, inputs, message):
    ran = check(**inputs)
    assert ran.code and message in ran.err


def test_check_finds_a_label_in_the_data_only_if_it_would_be_printed(check, project):
    for rows, is_refused in ((1, False), (500, True)):
        tokyo = pl.when(pl.int_range(pl.len()) < rows).then(pl.lit("東京")).otherwise("region")
        project.frame.with_columns(region=tokyo).write_parquet(project.folder / "loans.parquet")
        assert ("The column 'region' holds" in check(segments=["region"]).err) == is_refused


def test_check_finds_a_broken_template(check, project):
    (project.folder / "house/html").mkdir(parents=True)
    (project.folder / "house/html/report.html.j2").write_text("{{ misspelt }}", encoding="utf-8")
    assert "misspelt" in check(report={"templates": "house"}).err


def test_check_passes_what_run_would_print(check):
    words = PERIOD + "commentary.limits = 'Größe ≥ $x^2$, Привет <!-- 東京 -->'"
    cells = ["%time x = 1", "Section('limits')", markdown("Ελλάδα <!-- 東京 -->")]
    assert check(words, cells).code == 0
    assert check(SIGNED, report={"formats": ["html", "docx"]}).code == 0
