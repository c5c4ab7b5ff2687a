"""Awkward data through every cell of the validation notebook, judged by the rows of results.csv."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from reportlib.errors import InputError
from tests.reports import FULL, IN_JUNE, JUNE, MAY_IS_MATURE, ROW, changed

TESTS = ["gini", "auc", "ks", "jeffreys", "binomial", "psi", "auc_slope", "challenger_auc_gap"]


@pytest.fixture(scope="module")
def book(loans):
    return loans(rows=1000, months=6)


def test_the_named_metrics_have_the_values_of_other_libraries(report, book):
    found, may = report(book, **FULL, **MAY_IS_MATURE), book.filter(month=date(2023, 5, 1))
    y, pd = may["y"].to_numpy(), may["pd"].to_numpy()
    auc = roc_auc_score(y, pd)
    expected = {
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": stats.ks_2samp(pd[y == 1], pd[y == 0]).statistic,
        "lift": y[pd >= np.percentile(pd, 90)].mean() / y.mean(),
        "event_rate": y.mean(),
        "brier": brier_score_loss(y, pd),
        "jeffreys": stats.beta.cdf(pd.mean(), y.sum() + 0.5, len(y) - y.sum() + 0.5),
        "binomial": stats.binom.sf(y.sum() - 1, len(y), pd.mean()),
    }
    assert {name: found(name, "2023-05")["value"] for name in expected} == pytest.approx(expected)
    gap = found("challenger_auc_gap", "2023-05", "challenger")["value"]
    assert gap == pytest.approx(roc_auc_score(y, may["challenger"]) - auc)
    others = {"iv", "psi", "stability_score", "auc_slope", "hosmer_lemeshow", "spiegelhalter"}
    assert {*others, "hhi", "estimated_auc"} <= set(found.rows.drop_nulls("value")["metric"])
    assert found("stability_score", "")["status"] is None
    assert found("overall")["status"] == "green"


def test_later_rows_and_hidden_outcomes_change_no_figure(report, loans, book):
    longer = pl.concat([changed(book, IN_JUNE, y=0), loans(rows=300, months=8, seed=1)[1800:]])
    both = [report(frame, JUNE, **FULL, **MAY_IS_MATURE).rows for frame in (book, longer)]
    assert_frame_equal(*both, check_exact=True)


def test_without_a_mature_period_nothing_is_green(report, book):
    found = report(book, **FULL, outcome_months=3, outcomes_as_of=date(2023, 6, 30))
    assert found.overall == "not_assessable"
    assert found("estimated_auc", subject="auto")["value"] == pytest.approx(0.79, abs=0.04)


def test_frequency_weights_equal_repeated_rows(report, book):
    weighted, settings = book.with_columns(w=1 + ROW % 3), FULL.copy()
    del settings["id"]
    counted = report(weighted, **settings, weight="w", weight_kind="frequency")
    repeated = report(book[np.repeat(np.arange(book.height), weighted["w"])], **settings)
    assert_frame_equal(counted.figures(TESTS), repeated.figures(TESTS))


def test_the_unit_of_sampling_weights_and_the_exposure_change_no_figure(report, book):
    settings = FULL | MAY_IS_MATURE | {"weight": "w"}
    plain = report(book.with_columns(w=1 + ROW % 3), **settings)
    scaled = report(book.with_columns(w=100 + 100 * (ROW % 3)), **settings, exposure="exposure")
    metrics = list(set(plain.rows["metric"]) - {"weight"})
    but_by_exposure = scaled.figures(metrics).remove(col("segment").str.starts_with("exposure="))
    assert_frame_equal(plain.figures(metrics), but_by_exposure)


def test_repeating_each_customers_rows_adds_no_evidence(report, book):
    once, thrice = (report(pl.concat([book] * times), **FULL) for times in (1, 3))
    for metric, end in (("gini", "lower"), ("observed_rate", "upper"), ("jeffreys", "p_value")):
        assert thrice(metric)[end] == pytest.approx(once(metric)[end], rel=0.01)


def test_a_negated_score_that_is_safer_when_higher_ranks_the_same(report, book):
    riskier = report(book, **FULL, score_kind="higher_is_riskier")
    safer = report(
        book.with_columns(-col("pd", "challenger")), **FULL, score_kind="higher_is_safer"
    )
    metrics = [*TESTS, "lift", "stability_score"]
    assert_frame_equal(riskier.figures(metrics), safer.figures(metrics))


@pytest.mark.parametrize(
    ("period", "settings", "last"),
    [
        (col("month").dt.month() * 2, {"reference": {"until": 6}}, "12"),
        (pl.format("P{}", col("month").dt.month() + 6), {"reference": {"until": "P9"}}, "P12"),
        (col("month"), {"reference": {"until": "2023-05"}}, JUNE),
        (
            pl.lit(date(2020, 11, 23)) + pl.duration(weeks=ROW // 1000),
            {"reference": {"until": "2020-W50"}, "frequency": "week"},
            "2020-W53",
        ),
    ],
    ids=["numbers", "labels", "one period", "weeks"],
)
def test_kinds_of_period(report, book, period, settings, last):
    found, june = report(book.with_columns(month=period), **settings), book.filter(IN_JUNE)
    assert found("auc", last)["value"] == pytest.approx(roc_auc_score(june["y"], june["pd"]))
    is_thin = settings["reference"] == {"until": "2023-05"}
    assert found("overall", last)["status"] == ("not_assessable" if is_thin else "green")


def test_a_slope_runs_over_the_calendar_with_its_gaps(report, book):
    months = pl.Series([202407, 202408, 202409, 202411, 202412, 202503])
    found = report(
        book.with_columns(month=months.gather(np.arange(6000) // 1000)), reference={"until": 202409}
    )
    aucs = [found("auc", period)["value"] for period in ("2024-11", "2024-12", "2025-03")]
    assert found("auc_slope", "")["value"] == pytest.approx(np.polyfit([0, 1, 4], aucs, 1)[0])


@pytest.mark.parametrize(("rows", "months"), [(1, 6), (5, 6), (40, 123)])
def test_tiny_and_many_periods(report, loans, rows, months):
    found = report(loans(rows=rows, months=months, seed=1), **FULL)
    assert found.overall == "not_assessable"
    periods = found.rows.filter(metric="gini", segment="", subject="")["period"]
    assert (~periods.str.contains("..", literal=True)).sum() == months - 2


@pytest.mark.parametrize("lacking", [["grade"], ["region"], ["challenger"], list(FULL["features"])])
def test_a_separate_reference_may_lack_a_column(report, loans, book, tmp_path, lacking):
    loans(rows=3000, months=1, seed=5).drop("month", *lacking).write_parquet(tmp_path / "a.parquet")
    weights = {"weight": "w", "weight_kind": "frequency"}  # which the reference never has
    found = report(book.with_columns(w=1), **FULL, **weights, reference={"data": "a.parquet"})
    window = "2023-01..2023-06"
    assert found("gini", window)["status"] == "green"
    assert found("challenger_auc_gap", window, "challenger")["status"] == "green"
    by_region = found.rows.filter(metric="gini", period=window, segment="region=north")
    assert (by_region["p_value"].item() is None) == ("region" in lacking)


def test_a_reference_of_outcomes_and_scores_alone_before_any_outcome(report, book, tmp_path):
    book.select("y", "pd").write_parquet(tmp_path / "a.parquet")
    settings = FULL | MAY_IS_MATURE | {"outcome_months": 12, "reference": {"data": "a.parquet"}}
    assert report(book, **settings).overall == "not_assessable"


def test_a_period_with_one_class_or_one_row(report, book):
    found = report(changed(book, IN_JUNE, y=0), **FULL)
    lights = [found(metric)["status"] for metric in ("gini", "jeffreys", "psi")]
    assert lights == ["not_assessable", "red", "green"]
    found = report(book[:5001], **FULL)
    assert found("gini")["status"] == "not_assessable"
    assert found.overall == found.findings["Number of rows"].status == "amber"
    found = report(book[:5001], **FULL, policy={"min_cell": 1})
    assert None not in (found("jeffreys")["value"], found("psi")["value"])


def test_a_period_without_scores_is_not_said_to_have_no_events(report, book):
    found = report(changed(book, IN_JUNE, pd=None), **FULL)
    assert found.overall == "red"
    assert "no row has both an outcome and this score" in found("gini")["reason"]


@pytest.mark.parametrize(
    ("change", "title"),
    [
        ({"x1": pl.lit(None, pl.Float64), "x2": 1.0}, "Empty or constant features"),
        ({"pd": pl.when((col("y") == 0) | (col("pd") > 0.08)).then("pd")}, "Rows without a score"),
        ({"month": pl.when(ROW % 20 > 0).then("month")}, "Rows without a date"),
        ({"pd": (col("pd") > 0.1).cast(float)}, "Values of the score"),
        ({"pd": 0.1}, "Ranking against the floor"),
        ({"pd": 0.0}, "Calibration of the portfolio"),
        ({"y": pl.when(IN_JUNE & (ROW % 10 > 0)).then(0).otherwise("y")}, "Unfinished outcomes"),
    ],
)
def test_faults_in_the_data_are_findings(report, book, change, title):
    found = report(book.with_columns(**change), **FULL, cutoff=0.1)
    assert {found.overall, found.findings[title].status} <= {"amber", "red"}
    assert found("psi", subject="region")["status"] == "green"


def test_pds_of_exactly_0_and_1(report, book):
    frame = changed(changed(book, ROW % 50 == 0, pd=0.0), ROW % 333 == 1, pd=1.0)
    found, june = report(frame, **FULL), frame.filter(IN_JUNE, col("pd") < 1)
    assert found("brier")["value"] == pytest.approx(brier_score_loss(june["y"], june["pd"]))
    assert None not in [found(name)["value"] for name in ("spiegelhalter", "calibration_slope")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pd": col("pd") * 100}, "divide them by 100"),
        ({"y": col("y") + 1}, "which is the event"),
        ({"y": col("y").replace_strict({0: "good", 1: "bad"})}, "which is the event"),
        ({"grade": col("grade").replace("E", "F")}, "'F'"),
    ],
)
def test_what_would_be_misread_is_refused(report, book, change, message):
    with pytest.raises(InputError, match=message):
        report(book.with_columns(**change), **FULL)


def test_drift_that_bins_could_hide(report, book):
    frame = book.with_columns(region=pl.when(~IN_JUNE | (ROW % 4 < 2)).then((ROW % 2).cast(str)))
    frame = changed(frame, IN_JUNE, x1=pl.when(ROW == 5999).then(999999).otherwise(col("x1") + 1))
    frame = changed(frame, IN_JUNE & (ROW % 100 < 15), grade=pl.lit("F"))
    found = report(frame, **FULL | {"grades": list("ABCDEF")})
    assert found("psi", subject="x1")["value"] == pytest.approx(0.9, abs=0.15)
    assert {found("psi", subject=name)["status"] for name in ("x1", "region", "grade")} == {"red"}


def test_a_scorecard_declared_the_wrong_way_is_never_flipped(report, book):
    found = report(book.with_columns(-col("pd")), score_kind="higher_is_riskier")
    assert found("gini")["value"] < -0.5
    assert found.overall == found.findings["Direction of the score"].status == "red"


def test_pds_three_times_too_low(report, book):
    found = report(book.with_columns(col("pd") / 3), **FULL)
    lights = [found(metric, "2023-04..2023-06")["status"] for metric in ("gini", "jeffreys")]
    assert (*lights, found.overall) == ("green", "red", "red")


def test_an_auc_that_falls_from_78_to_66(report, loans):
    frame = loans(rows=10_000, months=6)
    score = col("x1") + 0.6 * col("x2") + pl.when(IN_JUNE).then(2.1 * col("noise")).otherwise(0)
    found = report(frame.with_columns(pd=score), score_kind="higher_is_riskier")
    aucs = [found("auc", period)["value"] for period in ("reference", JUNE)]
    assert aucs == pytest.approx([0.78, 0.66], abs=0.02)
    assert found.overall == found("gini")["status"] == "red"


def test_rows_and_weight_are_shown_apart(report, book):
    frame = book[:5002].with_columns(w=pl.when(ROW == 5000).then(10).otherwise(1))
    found = report(frame, weight="w", policy={"min_cell": 1})
    assert (found("rows")["value"], found("weight")["value"], found("psi")["n"]) == (2, 11, 2)


def test_grades_keep_the_order_of_the_scale(report, book):
    frame = book.with_columns(grade=pl.format("R{}", (col("pd").rank("ordinal") - 1) // 600 + 1))
    scale = [f"R{place}" for place in range(1, 11)]
    rows = report(frame, grade="grade", grades=scale).rows
    for metric in ("jeffreys", "grade_share"):
        assert [
            name for name in rows.filter(metric=metric, period=JUNE)["subject"] if name
        ] == scale


@pytest.mark.parametrize("settings", [{"id": "name"}, {}], ids=["with id", "without"])
def test_a_feature_that_identifies_customers_names_none(report, loans, settings):
    frame = loans(rows=300, months=15).with_columns(name=ROW % 300)
    frame = frame.with_columns(surname=pl.format("Surname{}", "name"))
    found = report(frame, features=["surname"], reference={"until": "2023-12"}, **settings)
    assert "surname=(other)" in found.rows["segment"]
    assert "Surname" not in found.rows.write_csv()
