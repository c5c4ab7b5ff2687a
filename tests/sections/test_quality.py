import polars as pl
import pytest

from reportlib.sections.population.features import feature_drift
from reportlib.sections.population.power import feature_power
from reportlib.sections.population.quality import data_quality

FEATURES = ["x1", "x2", "noise", "region"]
LAST = pl.col("month") == pl.col("month").max()
ROW = pl.int_range(pl.len())
FLAT = "Empty or constant features"


def change(frame, column, value, where=LAST):
    return frame.with_columns(pl.when(where).then(value).otherwise(column).alias(column))


def titled(section):
    return {finding.title: finding for finding in section.findings}


def found(section, metric, subject="", period="2023-05"):
    (one,) = (m for m in section.measures if m.key == (metric, period, "", subject))
    return one


@pytest.fixture(scope="module")
def frame(loans):
    return loans(months=5)


def test_clean_data_is_green(frame, make_portfolio):
    section = data_quality(make_portfolio(frame, features=FEATURES, ranges={"x1": [-9, 9]}))
    assert [finding.status for finding in section.findings] == ["green"] * 4


def test_a_rise_in_missing_values_is_found_and_a_steady_share_is_not(frame, make_portfolio):
    frame = change(change(frame, "x1", None, LAST & (ROW % 4 == 0)), "x2", None, ROW % 2 == 0)
    section = data_quality(make_portfolio(frame, features=FEATURES))
    assert titled(section)["Missing values"].status == "amber"
    assert "x1 (from 0.0% to 25.0%)" in titled(section)["Missing values"].text
    assert [found(section, "missing_rise", name).status for name in ("x1", "x2")] == [
        "red",
        "green",
    ]


@pytest.mark.parametrize("column", ["noise", "region"])
@pytest.mark.parametrize("is_empty", [True, False])
@pytest.mark.parametrize(
    ("where", "words"),
    [
        (True, "in the reference and in every"),
        (LAST, "in 2023-05"),
        (ROW < 3000, "in the reference:"),
    ],
)
def test_an_empty_or_constant_feature_is_a_finding_and_the_others_are_reported(
    frame, make_portfolio, column, is_empty, where, words
):
    frame = change(frame, column, None if is_empty else pl.col(column).first(), where)
    portfolio = make_portfolio(frame, features=FEATURES)
    finding = titled(data_quality(portfolio))[FLAT]
    assert finding.status == "amber"
    assert finding.text.startswith(f"{'Wholly empty' if is_empty else 'Constant'} {words}")
    assert f": {column}." in finding.text
    assert found(feature_drift(portfolio), "psi", "x1").status == "green"
    assert found(feature_power(portfolio), "gini", "x1").value > 0.3


def test_a_rare_flag_that_a_small_period_lacks_is_no_finding(frame, make_portfolio):
    frame = frame[:4050].with_columns(flag=(ROW % 100 == 70).cast(pl.Int8))
    assert FLAT not in titled(data_quality(make_portfolio(frame, features=["flag"])))


def test_a_constant_in_very_little_data_is_only_a_remark(frame, make_portfolio):
    rows = frame.gather_every(80).with_columns(flag=0)
    assert titled(data_quality(make_portfolio(rows, features=["flag"])))[FLAT].status is None


@pytest.mark.parametrize("settings", [{"id": "id"}, {}])
def test_a_period_loaded_twice_is_found(frame, make_portfolio, settings):
    section = data_quality(make_portfolio(pl.concat([frame, frame[4000:]]), **settings))
    assert titled(section)["Duplicate rows"].status == "amber"
    assert (found(section, "duplicates").value, found(section, "duplicate_share").value) == (
        1000,
        0.5,
    )
    assert found(section, "duplicates", period="2023-04").value == 0


def test_rows_that_merely_look_alike_get_no_light(frame, make_portfolio):
    section = data_quality(
        make_portfolio(frame.with_columns(pl.col("pd").round(2)), features=["region"])
    )
    assert found(section, "duplicate_share").value > 0.5
    assert titled(section)["Duplicate rows"].status is None


def test_a_customer_with_two_loans_is_no_duplicate(frame, make_portfolio):
    section = data_quality(make_portfolio(frame.with_columns(id=ROW // 2), id="id"))
    assert titled(section)["Duplicate rows"].status == "green"


def test_values_outside_the_allowed_range_are_counted(frame, make_portfolio):
    frame = change(change(frame, "x1", 999_999.0, LAST & (ROW % 50 == 0)), "x1", None, ROW == 1)
    ranges = {"x1": [-9, 9], "exposure": [0, 1e9], "pd": [0, 1]}
    section = data_quality(
        make_portfolio(frame, features=FEATURES, exposure="exposure", ranges=ranges)
    )
    finding = titled(section)["Allowed ranges"]
    assert finding.status == "amber"
    assert "x1 (20 rows, 2.00% of 2023-05)" in finding.text
    assert found(section, "out_of_range", "x1", "reference").value == 0
    assert found(section, "out_of_range_share", "exposure").status == "green"


@pytest.mark.parametrize(("column", "value"), [("x1", pl.lit(9.0)), ("region", pl.lit("east"))])
def test_values_that_the_reference_never_had(frame, make_portfolio, column, value):
    frame = change(frame, column, value, LAST & (ROW % 10 == 0))
    section = data_quality(make_portfolio(frame, features=FEATURES))
    assert found(section, "uncovered_rise", column).value == pytest.approx(0.1, abs=0.005)
    assert titled(section)["Coverage by the reference"].status == "amber"


def test_a_small_reference_is_not_blamed_for_chance(frame, make_portfolio):
    section = data_quality(make_portfolio(frame[2975:], features=[*FEATURES, "exposure"]))
    assert titled(section)["Coverage by the reference"].status == "green"
