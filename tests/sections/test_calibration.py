import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from reportlib.checks import overall
from reportlib.results import Figure, Table
from reportlib.sections.calibration.chapter import against_outcomes

ORACLE = Path(__file__).parents[1] / "oracle"
VALUES = json.loads((ORACLE / "expected.json").read_text(encoding="utf-8"))["values"]
SCALE = ["AAA", "AA", "A", "BBB", "BB", "B", "CCC"]
GRADED = {"grade": "grade", "grades": list("ABCDE")}
LAST = "2023-04"


@pytest.fixture
def chapter(make_portfolio):
    def build(frame, period="", **settings):
        section = against_outcomes(make_portfolio(frame, period, **settings))
        found = {m.key: m for m in section.measures}
        assert len(found) == len(section.measures)
        return section, lambda metric, subject="", period=LAST: found[metric, period, "", subject]

    return build


def after_a_reference(book):
    return pl.concat(book.with_columns(month=pl.lit(month)) for month in ("2023-03", LAST))


def as_rows(counts):
    rows = counts[np.repeat(np.arange(len(counts)), counts["n"])]
    return rows.with_columns(y=pl.int_range(pl.len()).over("n") < pl.col("defaults"))


def lights(section):
    return [finding.status for finding in section.findings]


def oracle(name):
    return pytest.approx(VALUES[name]["value"])


def test_plain_rows_give_the_textbook_figures(chapter):
    frame = after_a_reference(pl.read_csv(ORACLE / "obligors.csv").rename({"default": "y"}))
    _, find = chapter(
        frame, score="pd_grade", grade="label", grades=SCALE, id="id", exposure="exposure"
    )
    for metric, name in [
        ("jeffreys", "jeffreys.by_grade"),
        ("binomial", "binomial.p_pd_too_low"),
        ("binomial_too_high", "binomial.p_pd_too_high"),
        ("binomial_correlated", "correlated_binomial.p_by_grade"),
    ]:
        assert [find(metric, grade).p_value for grade in SCALE] == oracle(name)
    assert find("jeffreys").p_value == oracle("jeffreys.portfolio")
    assert find("hosmer_lemeshow").p_value == oracle("hosmer_lemeshow.p_df_G")
    assert find("jeffreys", "AAA").status == "not_assessable"
    _, find = chapter(frame, score="pd_model")
    assert find("brier").value == oracle("brier")
    assert find("spiegelhalter").value == oracle("spiegelhalter.z")


@pytest.mark.parametrize(
    ("factor", "status", "words"),
    [(1, "green", "limit"), (1 / 3, "red", "understated"), (1.7, "amber", "overstated")],
)
def test_the_level_is_judged_on_both_sides(chapter, loans, factor, status, words):
    section, find = chapter(loans(3000, 4).with_columns((pl.col("pd") * factor).clip(0, 1)))
    assert find("jeffreys").status == section.findings[0].status == status
    assert words in section.findings[0].text


def test_a_small_gap_in_a_huge_book_is_green(chapter):
    book = pl.DataFrame({"y": [1, 0], "pd": 0.02, "count": [210_000, 9_790_000]})
    section, find = chapter(after_a_reference(book), weight="count", weight_kind="frequency")
    assert find("jeffreys").p_value < 1e-9
    assert overall(section.findings) == "green"


@pytest.mark.parametrize("settings", [{}, GRADED])
def test_errors_that_cancel_are_not_green(chapter, loans, settings):
    frame = loans(4000, 4).with_columns(pd=0.3 * pl.col("pd") + 0.7 * pl.col("pd").mean())
    section, _ = chapter(frame, **settings)
    assert lights(section) == ["green", "red", "amber"]
    reasons = " ".join(m.reason for m in section.measures if m.subject)
    assert "understated" in reasons and "overstated" in reasons


def test_errors_that_cancel_across_segments_are_not_green(chapter, loans):
    factor = pl.col("region").replace_strict({"north": 0.5, "south": 1.5, "west": 1.0})
    frame = loans(4000, 4).with_columns((pl.col("pd") * factor).clip(0, 1))
    section, _ = chapter(frame, segments=["region"])
    assert section.findings[-1].status == "red"
    assert "“region: north” (12.0% observed" in section.findings[-1].text


def test_weights_and_repeats_add_no_information(chapter, loans):
    frame = loans(1500, 4).with_columns(weight=250.0, count=3)
    thrice = pl.concat([frame] * 3)

    def p_values(frame, **settings):
        measures = chapter(frame, **GRADED, **settings)[0].measures
        return {m.key: m.p_value for m in measures if m.p_value and "slope" not in m.metric}

    plain = pytest.approx(p_values(frame))
    assert p_values(frame, weight="weight") == plain
    assert p_values(thrice, id="id") == plain
    assert p_values(frame, weight="count", weight_kind="frequency") == pytest.approx(
        p_values(thrice)
    )


def test_a_sample_of_the_survivors_keeps_the_power_of_its_defaults(chapter, loans):
    frame = loans(4000, 4).filter((pl.col("y") == 1) | (pl.int_range(pl.len()) % 10 == 0))
    frame = frame.with_columns(weight=10 - 9 * pl.col("y"))
    assert overall(chapter(frame, weight="weight")[0].findings) == "green"
    section, find = chapter(frame.with_columns(pl.col("pd") / 2), weight="weight")
    assert lights(section)[0] == "red"
    assert find("effective_events").value < find("jeffreys").events


def test_the_multi_year_test_matches_the_oracle(chapter):
    rows = as_rows(pl.read_csv(ORACLE / "years.csv")).rename({"year": "month"})
    frame = pl.concat([rows.head(900).with_columns(pl.col("month") - 1), rows])
    _, find = chapter(frame, reference={"until": "2020"})
    assert find("normal_test", period="").p_value == oracle("normal_test.p")
    assert find("four_colour_test", period="").value == oracle("traffic_lights.V")


@pytest.mark.parametrize("window", [12, 0])
def test_overlapping_windows_count_no_default_twice(chapter, window):
    fails = np.random.default_rng(0).geometric(0.004, 1000)
    frame = pl.concat(
        pl.DataFrame({"id": np.arange(1000), "y": fails <= t + 12, "pd": 0.047})
        .filter(fails > t)
        .with_columns(month=date(2023 + t // 12, t % 12 + 1, 1))
        for t in range(30)
    )
    _, find = chapter(frame, id="id", outcome_months=window, outcomes_as_of=date(2026, 7, 1))
    assert find("normal_test", period="").events == np.sum((fails > 5) & (fails <= 41))


def test_the_window_ends_with_the_latest_mature_period(chapter, loans):
    section, _ = chapter(loans(500, 7), outcome_months=2, outcomes_as_of=date(2023, 7, 31))
    assert max({m.period for m in section.measures} - {"reference"}) == "2023-05"
    assert section.findings[0].key[1] == "2023-04..2023-05"
    section, _ = chapter(loans(500, 7), outcome_months=2, outcomes_as_of=date(2023, 5, 31))
    assert (lights(section), section.findings[0].required) == (["not_assessable"], True)


def test_points_are_held_against_the_references_rates_and_their_noise(chapter):
    counts = pl.DataFrame(
        {"month": ["2023-03", "2023-03", LAST, LAST], "pd": [700, 500, 700, 500]}
        | {"n": [6000, 2000, 3001, 3000], "defaults": [30, 60, 20, 130]}
    )
    _, find = chapter(as_rows(counts), score_kind="higher_is_safer")
    expected = 3001 * 30 / 6000 + 3000 * 60 / 2000
    assert find("predicted_rate").value == pytest.approx(expected / 6001)
    variance = 3001**2 * 0.005 * 0.995 / 6000 + 3000**2 * 0.03 * 0.97 / 2000
    assert find("reference_events").value == pytest.approx(expected**2 / variance, rel=1e-3)
    # Cochran-Mantel-Haenszel asks the same of these counts. A known rate would give 1e-5.
    tables = [[[20, 2981], [30, 5970]], [[130, 2870], [60, 1940]]]
    other = StratifiedTable(np.array(tables).T).test_null_odds().pvalue / 2
    assert find("jeffreys").p_value == pytest.approx(other, rel=0.35)


def test_a_policy_of_jeffreys_under_5_percent_in_any_grade(chapter):
    policy = {"calibration_gap": {"amber": 0, "red": 0.5}}
    policy |= {"judge_prudence": False, "multiplicity": "none"}
    for defaults in (216, 224, 228):
        counts = pl.DataFrame({"grade": list("ABC"), "pd": [0.04, 0.05, 0.1]}).with_columns(
            n=pl.Series([5001, 4000, 2000]), defaults=pl.Series([100, defaults, 200])
        )
        section, find = chapter(after_a_reference(as_rows(counts)), **GRADED, policy=policy)
        fails = stats.beta.cdf(0.05, defaults + 0.5, 4000 - defaults + 0.5) < 0.05
        assert fails == (defaults > 216)
        assert lights(section)[1] == find("jeffreys", "B").status == ("amber" if fails else "green")


def test_a_table_shows_the_customers_and_the_counts_behind_its_p_values(chapter, loans):
    frame = loans(600, 4)
    frame = pl.concat([frame, frame.filter(pl.col("x2") > 0), frame.filter(pl.col("x2") > 1)])
    table = chapter(frame, **GRADED, id="id")[0].blocks[0]
    rows = pl.DataFrame(table.rows, [c.title for c in table.columns], orient="row", strict=False)
    total, last = rows.row(-1, named=True), frame.filter(month=date(2023, 4, 1))
    assert (total["Events"], total["Customers"]) == (last["y"].sum(), 600)
    assert total["Affected customers"] == last.filter(y=1)["id"].n_unique()
    events, others = rows["D"] + 0.5, rows["N"] - rows["D"] + 0.5
    assert stats.beta.cdf(rows["Predicted"], events, others) == pytest.approx(rows["p-value"])


def test_a_low_default_book_gets_bounds_and_no_green(chapter):
    book = as_rows(pl.read_csv(ORACLE / "low_default.csv"))
    section, find = chapter(after_a_reference(book), grade="grade", grades=[1, 2, 3, 4])
    assert set(lights(section)) == {"not_assessable"}
    bounds = [find("pluto_tasche_correlated", grade).value for grade in "1234"]
    assert bounds == oracle("pluto_tasche.correlated")
    assert any("Pluto" in block.caption for block in section.blocks if isinstance(block, Table))


def test_no_event_where_many_were_predicted_is_a_finding(chapter, loans):
    frame = loans(1000, 4).with_columns(pl.col("y") * (pl.col("month").dt.month() < 4))
    section, find = chapter(frame)
    assert "overstated" in section.findings[0].text
    assert find("calibration_slope").status == "not_assessable"


@pytest.mark.parametrize(
    "change",
    [
        {"pd": 0.0},
        {"pd": 1.0},
        {"pd": "y"},
        {"pd": None},
        {"grade": None},
        {"weight": 0.0},
        {"weight": pl.int_range(pl.len()) == 0},
        {"y": 1},
        {"id": 7},
    ],
)
@pytest.mark.parametrize("rows", [1, 200])
def test_odd_periods_never_crash(chapter, loans, change, rows):
    frame = loans(200, 4).with_columns(weight=2.0)
    last = frame[600 : 600 + rows].with_columns(**change)
    frame = pl.concat([frame[:600], last], how="vertical_relaxed")
    section, _ = chapter(frame, **GRADED, weight="weight", id="id", segments=["region"])
    assert all(m.reason for m in section.measures if m.status == "not_assessable")
    assert all(m.value is not None or m.status == "not_assessable" for m in section.measures)
    assert rows > 1 or overall(section.findings) != "green"


def test_a_long_scale_keeps_the_body_short_and_small_grades_unshown(chapter, loans):
    frame = loans(3000, 5).with_columns(grade=(pl.col("pd").sqrt() * 30).cast(pl.Int32))
    section, find = chapter(frame, LAST, grade="grade", grades=list(range(30)))
    assert len(section.blocks[0].rows) == 13 < len(section.details[0].rows)
    assert min(row[1] for row in section.details[0].rows) >= 10
    assert find("jeffreys", "29").status == "not_assessable"
    assert sum(isinstance(block, Figure) for block in section.blocks) == 1


def test_a_gap_that_could_be_chance_is_inconclusive_and_says_what_would_settle_it(chapter):
    counts = pl.DataFrame({"month": ["2023-03", LAST], "n": [400, 402], "defaults": [20, 26]})
    level = chapter(as_rows(counts.with_columns(pd=0.05)))[0].findings[0]
    assert level.status == "not_assessable"
    assert "past the amber limit of 15%, but that could be chance" in level.text
    assert level.text.endswith("more events would settle it.")


def test_a_floor_under_the_safest_pds_is_amber_and_not_red(loans, make_portfolio):
    frame = loans(20_000, 4).with_columns(pl.col("pd").clip(0.05))
    section = against_outcomes(make_portfolio(frame, grade="grade", grades=list("ABCDE")))
    lights = {m.subject: m.status for m in section.measures if m.metric == "jeffreys"}
    assert lights["A"] == "red"
    assert (section.findings[1].title, section.findings[1].status) == (
        "Calibration by grade",
        "amber",
    )


def test_a_grade_that_is_a_number_is_not_read_as_a_count(chapter, loans):
    frame = loans(4000, 4).with_columns(
        grade=pl.col("grade").replace(list("ABCDE"), list("12345")), pd=pl.col("pd") / 2
    )
    section, _ = chapter(frame, grade="grade", grades=list("12345"))
    (text,) = (each.text for each in section.findings if each.title == "Calibration by grade")
    assert "grade 5 (" in text and "grades 3 to 4 (" in text


def test_a_small_hosmer_lemeshow_p_value_beside_a_green_is_explained(chapter, loans):
    section, find = chapter(loans(40_000, 4).with_columns(pl.col("pd") * 0.92))
    assert find("hosmer_lemeshow").p_value < 0.01 and find("hosmer_lemeshow").status == "green"
    assert "raises no light by itself" in repr(section.details)
