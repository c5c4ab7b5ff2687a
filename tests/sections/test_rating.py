import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from reportlib.sections.rating.chapter import rating_system

ORACLE = Path(__file__).parents[1] / "oracle"
VALUES = json.loads((ORACLE / "expected.json").read_text(encoding="utf-8"))["values"]
BOOK, REFERENCE = (
    pl.read_csv(ORACLE / f"{name}.csv").rename({"default": "y", "pd_model": "pd"})
    for name in ("obligors", "reference")
)
NUMBERED = {"grade": "grade", "grades": list(range(1, 8))}
GRADED = {"grade": "grade", "grades": list("ABCDE")}
LAST = "2023-04"


@pytest.fixture
def chapter(make_portfolio):
    def build(frame, **settings):
        section = rating_system(make_portfolio(frame, **settings))
        measures = {m.key: m for m in section.measures}
        assert len(measures) == len(section.measures)

        def find(metric, subject="", period=LAST, segment=""):
            return measures[metric, period, segment, subject]

        return section, find

    return build


def stacked(months):
    frames = [frame.with_columns(month=pl.lit(month)) for month, frame in months.items()]
    return pl.concat(frames, how="diagonal_relaxed")


def finding(section, title):
    return next(found for found in section.findings if title in found.title)


def oracle(name):
    return pytest.approx(VALUES[name]["value"])


def test_plain_rows_give_the_textbook_figures(chapter):
    frame = stacked({"2023-03": REFERENCE, LAST: BOOK})
    _, find = chapter(frame, **NUMBERED, exposure="exposure", segments=["segment"])
    assert [find("heterogeneity", g).p_value for g in "234567"] == oracle("heterogeneity.z_p")
    north = [find("homogeneity", g, segment="segment=north").p_value for g in "4567"]
    assert north == pytest.approx(VALUES["homogeneity.north_vs_rest_z_p"]["value"][3:])
    assert find("hhi").value == oracle("concentration.hhi_current")
    assert find("hhi", period="reference").value == oracle("concentration.hhi_initial")
    assert find("concentration_index_exposure").value == oracle("concentration.hi_exposure")
    assert find("concentration_test").p_value == oracle("concentration.p")


@pytest.mark.parametrize("starts_in_reference", [False, True])
def test_migration_matches_the_oracle(chapter, starts_in_reference):
    later = BOOK.filter(pl.col("end_status").is_in(["rated", "other_model"]))
    other = BOOK.with_columns(grade=1)
    months = {"2022-03": other, "2023-03": BOOK}
    if not starts_in_reference:
        months = {"2023-03": other, LAST: BOOK, "2023-10": other}
    frame = stacked(months | {"2024-04": later.select("id", "pd", grade="end_grade")})
    _, find = chapter(
        frame, **NUMBERED, id="id", outcome_months=12, outcomes_as_of=date(2024, 4, 30)
    )
    assert find("bandwidth_downgrades", period="2024-04").value == oracle("migration.mwb_upper")
    assert find("bandwidth_upgrades", period="2024-04").value == oracle("migration.mwb_lower")
    states = [*"1234567", "(event)", "(no grade)", "(left)"]
    row = [365 * find("migration_share", f"3 → {state}", "2024-04").value for state in states]
    assert row == pytest.approx(VALUES["migration.counts"]["value"][2])
    z = find("migration_z", "3 → 5", "2024-04").value
    assert z == pytest.approx(VALUES["migration.z"]["value"][2][4])


def test_a_customer_migrates_once_from_their_first_snapshot(chapter):
    moved = BOOK.with_columns(grade=7, y=0)
    months = {"2023-03": BOOK, "2023-05": moved, LAST: BOOK, "2023-08": moved, "2023-07": BOOK}
    _, find = chapter(stacked(months), **NUMBERED, id="id", frequency="quarter")
    kept = find("migration_unchanged", period="2023-Q3")
    assert (kept.n, kept.value) == (1500, pytest.approx(1 - BOOK["y"].mean()))


def test_a_long_scale_migrates_between_bands_that_part_no_joined_grades(chapter):
    rng, grades = np.random.default_rng(0), 150
    start = np.repeat(np.arange(grades), [3 if code in (9, 10) else 20 for code in range(grades)])
    start = start[~np.isin(start, [8, 11]) | (np.arange(start.size) % 10 == 0)]
    end, y = rng.integers(0, grades, start.size), (rng.random(start.size) < 0.1).astype(int)
    first = pl.DataFrame({"id": range(start.size), "grade": start, "y": y, "pd": 0.1})
    frame = stacked(
        {"2023-03": first, LAST: first, "2023-05": first.with_columns(grade=end, y=None)}
    )
    section, find = chapter(frame, grade="grade", grades=list(range(grades)), id="id")
    assert sum(m.metric == "migration_share" for m in section.measures) == 15 * 18
    share = find("migration_share", "0 to 11 → 20 to 29", "2023-05").value
    assert share == pytest.approx(((end // 10 == 2) & (y == 0))[start <= 11].mean())
    upgraded = find("migration_upgraded", "75", "2023-05").value
    assert upgraded == pytest.approx(((end < 75) & (y == 0))[start == 75].mean())


def test_a_sound_scale_is_green(chapter, loans):
    section, _ = chapter(loans(30_000, 4), **GRADED, segments=["region"], id="id")
    assert [found.status for found in section.findings] == ["green"] * 3
    assert any("appears again" in note.text for note in section.not_run)


@pytest.mark.parametrize(
    ("grade", "words"),
    [
        (pl.col("grade").replace({"C": "D", "D": "C"}), "C and D ("),
        (pl.col("grade").replace(list("ABCDE"), list("EDCBA")), "do not put risk in order"),
        (pl.col("grade").shuffle(1), "do not put risk in order"),
    ],
)
def test_grades_out_of_order_are_a_finding(chapter, loans, grade, words):
    section, _ = chapter(loans(5000, 4).with_columns(grade), **GRADED)
    assert finding(section, "Order").status == "amber"
    assert words in finding(section, "Order").text


def test_a_segment_that_is_riskier_than_its_grade_is_a_finding(chapter, loans):
    extra = (pl.col("region") == "north") & (pl.col("noise") > 1)
    frame = loans(5000, 4).with_columns(pl.col("y") | extra.cast(pl.Int8))
    section, _ = chapter(frame, **GRADED, segments=["region"])
    assert finding(section, "Uniformity").status == "amber"
    assert "region: north" in finding(section, "Uniformity").text


def test_a_book_that_bunches_is_a_finding(chapter, loans):
    most = (pl.col("month").dt.month() == 4) & (pl.col("noise") > -1.5)
    frame = loans(1000, 4).with_columns(grade=pl.when(most).then(pl.lit("C")).otherwise("grade"))
    section, find = chapter(frame, **GRADED)
    assert find("hhi").status == find("hhi_rise").status == "red"
    assert finding(section, "Concentration").status == "amber"


def test_overrides_are_a_share_of_the_ratings_that_are_not_outdated(chapter, loans):
    row = pl.int_range(pl.len()) % 100
    frame = loans(100, 4).with_columns(old=row < 5, changed=row < 24)
    section, find = chapter(frame, outdated="old", overridden="changed")
    assert (find("outdated_share").value, find("override_share").value) == (0.05, 0.2)
    assert (find("outdated_share").status, find("override_share").status) == ("green", "red")
    assert "do not apply" in section.not_run[0].text


@pytest.mark.parametrize(
    "change",
    [
        {"grade": None},
        {"grade": pl.lit("A")},
        {"id": None},
        {"old": None},
        {"exposure": None},
        {"weight": 0.0},
        {"y": 0},
        {"y": None},
    ],
)
@pytest.mark.parametrize("rows", [1, 200])
def test_odd_periods_never_crash(chapter, loans, change, rows):
    frame = loans(200, 4).with_columns(id=np.arange(800) % 200, weight=2.0, old=False)
    last = frame[600 : 600 + rows].with_columns(**change)
    frame = pl.concat([frame[:600], last], how="vertical_relaxed")
    roles = {"id": "id", "weight": "weight", "outdated": "old", "exposure": "exposure"}
    section, _ = chapter(frame, **GRADED, **roles, segments=["region"])
    assert all(m.reason for m in section.measures if m.status == "not_assessable")
    assert all(m.value is not None or m.status == "not_assessable" for m in section.measures)
