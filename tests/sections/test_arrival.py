"""Rows and outcomes that are not all in never rest under a green."""

from datetime import date

import polars as pl
import pytest
from polars import col

from reportlib.sections.data import reconciliation
from tests.reports import ROW, changed

MONTH = ROW // 1000
COUNTED = {"weight": "w", "weight_kind": "frequency"}


@pytest.fixture
def raised(make_portfolio):
    def titles(frame, **settings):
        findings = reconciliation(make_portfolio(frame, **settings)).findings
        return {found.title for found in findings if found.status != "green"}

    return titles


@pytest.mark.parametrize(("column", "title"), [("pd", "a score"), ("y", "an outcome")])
def test_a_few_rows_that_stand_for_many_are_missed_as_many(raised, loans, column, title):
    frame = changed(loans().with_columns(w=1), ROW == 8500, w=300, y=1)
    frame = changed(frame, ROW == 8500, **{column: None})
    assert not raised(frame)
    assert raised(frame, **COUNTED) == {f"Rows without {title}"}


def test_aggregated_rows_are_not_taken_for_snapshots(raised, loans):
    frame = loans(months=24).with_columns(col("pd").round(2))
    assert not raised(frame.group_by("month", "pd", "y").len("w"), **COUNTED)


@pytest.mark.parametrize(
    ("every", "outcome", "is_raised"),
    [(25, 1, False), (25, 0, False), (25, col("y"), True), (5, 1, True)],
)
def test_a_pd_of_1_is_believed_only_if_plausible(raised, loans, every, outcome, is_raised):
    frame = changed(loans(), ROW % every == 0, pd=1.0, y=outcome)
    assert raised(frame) == ({"Rows with a PD of 1"} if is_raised else set())


def test_an_old_gap_excuses_no_new_one(raised, loans):
    frame = loans(months=30)
    assert not raised(frame.filter(MONTH != 6))
    assert raised(frame.filter(~MONTH.is_in([6, 26]))) == {"Number of rows"}


def test_the_first_monitored_period_is_held_against_the_reference(raised, loans):
    assert raised(loans()[:3300]) == {"Number of rows"}


def test_events_lost_in_a_join_are_held_against_the_window(raised, loans, tmp_path):
    frame = loans(300, 72)
    is_lost = (col("month") >= date(2028, 1, 1)) & (ROW % 3 == 0)
    events = changed(frame.filter(y=1), is_lost, id=pl.format("{}/2", "id"))
    events.select("id", "y").write_parquet(tmp_path / "events.parquet")
    outcomes = {"data": "events.parquet", "key": ["id"], "unmatched": "no_event"}
    assert "Events lost in the join" in raised(frame.drop("y"), outcomes=outcomes)
