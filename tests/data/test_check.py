from datetime import date

import polars as pl

from reportlib.config import load_setups
from reportlib.data.check import check_model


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
