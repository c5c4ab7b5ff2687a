"""No figure describes fewer than `min_cell` customers, by itself or by subtraction."""

from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

from reportlib.data.slices import showable, showable_in_table
from tests.reports import FULL, IN_JUNE, ROW, changed

SETTINGS = FULL | {"exposure": "exposure", "features": ["x1", "region", "grade"]}


@pytest.fixture(scope="module")
def book(loans):
    return loans(rows=600, months=15)


def with_one_customer(book, months, **values):
    """A customer with a row in each of these months, who alone has these `values`."""
    chosen = (ROW % 600 == 0) & (ROW // 600).is_in(list(months))
    values = {"id": "alone", "y": 1, "pd": 0.7654, "exposure": 1e6} | values
    return changed(book, chosen, **{name: pl.lit(value) for name, value in values.items()})


def smallest_difference(rows, n):
    """The fewest rows, above none, that a total less up to all of a table's lines leaves."""
    left = set()
    counted = rows.filter(col("events").is_not_null(), col("period").is_in(list(n)))
    column = col("segment").str.split("=").list.first()
    for (_, period, _), lines in counted.group_by("metric", "period", column):
        sizes = lines.filter(col("n") < n[period])["n"].to_list()
        if len(sizes) <= 12:
            parts = (sum(part) for k in range(len(sizes) + 1) for part in combinations(sizes, k))
            left |= {*sizes, *(n[period] - part for part in parts if len(sizes) < 8)}
            left.add(n[period] - sum(sizes))
    return min(size for size in left if size > 0)


@pytest.mark.parametrize("months", [range(3, 15), [14], [0]], ids=["a year", "last", "reference"])
@pytest.mark.parametrize("values", [{"grade": "F"}, {"grade": None}, {"region": "Smithville"}])
def test_one_customer_alone_in_a_group(report, book, months, values):
    frame = with_one_customer(book, months, **values)
    rows = report(frame, **SETTINGS | {"grades": list("ABCDEF")}).rows
    assert "Smithville" not in rows.write_csv()
    assert not rows.filter((col("value") - 0.7654).abs() < 1e-9).height
    rates = rows.filter(col("metric").is_in(["observed_rate", "bin_event_rate", "gini"]))
    tables = rates.filter(~col("segment").str.contains("^(grades|exposure)="))
    sizes = {"reference": 1800, "2024-03": 600, "2023-04..2024-03": 7200}
    assert smallest_difference(tables.filter(col("subject") != "x1"), sizes) > len(months)
    for (period,), shares in rows.filter(metric="grade_share_exposure").group_by("period"):
        hidden = 1 - shares["value"].sum()
        assert hidden < 1e-9 or "E" not in shares["subject"], period


def test_the_total_less_the_other_grades_gives_no_one_away(report, book):
    frame = with_one_customer(book, [14], grade="F")
    rows = report(frame, **SETTINGS | {"grades": list("ABCDEF")}).rows.filter(period="2024-03")
    for metric in ("predicted_rate", "grade_event_rate", "pluto_tasche"):
        grades = rows.filter(col("subject") != "", metric=metric, segment="")
        assert (grades["subject"][-1], grades["n"].sum()) == ("E to F", 600)


@pytest.mark.parametrize("month", [5, 4, 0], ids=["last", "in the window", "the reference"])
def test_a_period_of_one_customer_shows_only_that(report, loans, month):
    frame = loans(months=6).filter((month != ROW // 1000) | (ROW % 1000 == 0))
    settings = SETTINGS | {"reference": {"until": "2023-01"}}
    is_alone = col("month") == date(2023, month + 1, 1)
    other = {"pd": 0.9, "y": 1 - col("y"), "x1": 9.0, "region": pl.lit("x"), "grade": pl.lit("E")}
    first, second = (report(f, **settings) for f in (frame, changed(frame, is_alone, **other)))
    assert_frame_equal(first.rows, second.rows, check_exact=True)
    assert first.findings == second.findings
    assert first("rows", f"2023-0{month + 1}" if month else "reference")["value"] == 1
    assert first.overall != "green"


def test_small_periods_count_in_the_window_together(report, loans):
    frame = loans(months=15).filter((ROW < 3000) | (ROW % 1000 < 8)).with_columns(col("pd") / 9)
    found = report(frame, **SETTINGS)
    assert found("observed_rate", "2023-04..2024-03")["value"] == frame[3000:]["y"].mean()
    assert found.overall == "red"
    assert (
        found.rows.filter(period="2024-02")["events"].null_count()
        == found.rows.filter(period="2024-02").height
    )


@pytest.mark.parametrize("column", ["pd", "challenger", "grade"])
def test_one_customer_who_lacks_a_value_keeps_their_outcome(report, loans, column):
    frame = changed(loans(months=6), ROW == 5500, y=1, **{column: None})
    rows = report(frame, **FULL).rows.filter(segment="").drop_nulls("events")
    for size in (1000, 3000):
        assert (
            len({size - 1, size} & set(rows.filter(col("period").str.contains("06|^$"))["n"])) == 1
        )


def test_shorter_pools_do_not_tell_small_periods_apart(report, loans):
    kept = (ROW // 1000).replace_strict({4: 1, 10: 6, 11: 6}, default=1000)
    rows = report(loans(months=15).filter(kept > ROW % 1000), **FULL).rows
    assert {n % 1000 for n in rows.filter(metric="beyond_season")["n"]} == {0}
    assert rows.filter(metric="gini", period="2023-04..2024-03", segment="")["n"][0] == 9013


@pytest.mark.parametrize(("in_june", "is_shown"), [(0, True), (50, False)])
def test_the_window_less_its_latest_period_gives_no_one_away(report, loans, in_june, is_shown):
    is_new = (ROW == 3500) | ROW.is_between(5000, 5000 + in_june, closed="left")
    frame = changed(loans(months=6), is_new, region=pl.lit("east"))
    rows = report(frame, segments=["region"]).rows.filter(period="2023-06")
    assert rows["segment"].str.starts_with("region=").any() == is_shown


@pytest.mark.parametrize("seed", range(20))
def test_what_is_left_out_of_a_table_is_never_small(seed):
    sizes = np.random.default_rng(seed).choice([0, 1, 4, 10, 30, 90, 200], (2, 6, 4))
    shown = showable_in_table(sizes, 10, np.ones((6, 4), bool))
    assert not ((sizes > 0) & (sizes < 10) & shown).any()
    for axis in (1, 2):
        hidden, seen = ((sizes * mask).sum(axis=axis) for mask in (~shown, shown))
        assert ((hidden == 0) | (hidden >= 10) | (seen == 0)).all()
    assert showable(sizes[0, 0] + 10, 10).all()


@pytest.mark.parametrize("settings", [FULL, {"features": ["x1", "region"], "score": "rounded"}])
def test_the_order_of_the_rows_changes_no_figure(report, loans, settings):
    frame = changed(loans(1500, 6), IN_JUNE, y=None).with_columns(rounded=col("pd").round(1))
    first, second = (
        report(frame.sample(fraction=1, shuffle=True, seed=seed), **settings).rows
        for seed in (0, 1)
    )
    assert {"domain_auc", "estimated_gini", "pca_error"} <= set(first.drop_nulls("value")["metric"])
    assert_frame_equal(first, second, check_exact=True)
