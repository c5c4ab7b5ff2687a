from datetime import date

import polars as pl
import pytest

from reportlib.config import load_setups
from reportlib.data.check import check_model
from reportlib.errors import SettingsError


def test_periods_and_their_maturity(make_settings, loans):
    frame = loans(rows=200, months=6)
    undated = pl.concat([frame, frame.head(3).with_columns(month=None)], how="vertical_relaxed")
    path = make_settings(undated, outcome_months=12, outcomes_as_of=date(2024, 4, 30))
    checked = check_model(*load_setups(path))
    assert checked.periods.rows() == [
        ("reference (2023-01 to 2023-03)", 600, frame["y"][:600].sum(), "mature"),
        ("2023-04", 200, frame["y"][600:800].sum(), "mature"),
        ("2023-05", 200, None, "hidden until 2024-05-31"),
        ("2023-06", 200, None, "hidden until 2024-06-30"),
    ]
    assert not checked.problems
    assert checked.notes == ["No date or period: 3 left out."]


def test_problems_are_returned_and_not_raised(make_settings, loans):
    checked = check_model(*load_setups(make_settings(loans(), score="x1", target="grade")))
    assert len(checked.problems) == 2
    assert checked.periods.is_empty()


def test_likely_slips_are_noted(make_settings, loans):
    frame = loans().with_columns(pd=pl.when(pl.col("x2") < 2).then(pl.col("pd") < 0.1))
    notes = " ".join(check_model(*load_setups(make_settings(frame))).notes)
    for part in ("Rows with no score", "look like decisions", "Gini will be negative"):
        assert part in notes


def test_a_file_with_no_dates_has_one_period(setup_for, tmp_path):
    data = b"y,pd,sample\n0,0.1,train\n1,0.2,train\n0,0.1,test\n1,0.3,test\n1,0.3,\n"
    (tmp_path / "dev.csv").write_bytes(b"y,pd\n0,0.1\n1,0.2\n")
    for reference, current in (
        ({"column": "sample", "value": "train"}, ("current", 3, 2, "mature")),
        ({"data": "dev.csv"}, ("current", 5, 3, "mature")),
    ):
        checked = check_model(setup_for(data, period=None, reference=reference))
        assert checked.periods.rows() == [("reference", 2, 1, "mature"), current]
        assert not any("left out" in note for note in checked.notes)
    with pytest.raises(SettingsError, match="period is missing"):
        setup_for(data, period=None)


def test_with_no_dates_training_rows_are_not_pooled_with_later_ones(setup_for):
    data = b"y,pd,sample\n0,0.1,train\n0,0.1,test\n1,0.3,test\n1,0.3,oot\n"
    settings = {"period": None, "reference": {"column": "sample", "value": "test"}}
    assert "training rows flatter" in check_model(setup_for(data, **settings)).problems[0]
    checked = check_model(setup_for(data, where="sample <> 'train'", **settings))
    assert checked.periods["rows"].to_list() == [2, 1]


def test_many_empty_outcomes_point_to_declined_applications(make_settings, loans):
    frame = loans(rows=100).with_columns(approved=pl.col("x1") < 0.5)
    frame = frame.with_columns(y=pl.when("approved").then("y"))
    for settings, is_noted in (({}, True), ({"decision": "approved"}, False)):
        notes = check_model(*load_setups(make_settings(frame, **settings))).notes
        assert any("set decision" in note for note in notes) == is_noted
