from datetime import date

import polars as pl

from reportlib.sections.data import reconciliation

MONTH = pl.col("month").dt.month()


def _findings(portfolio):
    return {finding.title: finding for finding in reconciliation(portfolio).findings}


def test_the_lines_add_up_to_the_rows_read(make_portfolio, loans):
    frame = loans(200).with_columns(
        pd=pl.when(pl.col("noise") < 2).then("pd"),
        y=pl.when(pl.col("noise") > -2).then("y"),
        month=pl.when(pl.col("x2") < 2).then("month"),
    )
    portfolio = make_portfolio(
        frame, where="x1 < 2", outcome_months=1, outcomes_as_of=date(2023, 8, 31)
    )
    lines = [m for m in reconciliation(portfolio).measures if not m.period]
    parts = [
        m.value for m in lines if m.metric in ("rows_excluded", "rows_immature", "rows_tested")
    ]
    assert lines[0].value == frame.height == sum(parts)
    assert len(parts) == 6
    assert _findings(portfolio)["Rows without a date"].status == "amber"


def test_missed_events_without_a_score_are_a_finding(make_portfolio, loans):
    missed = (pl.col("y") == 1) & (pl.col("pd") < 0.03)
    frame = loans(3000)
    finding = _findings(make_portfolio(frame.with_columns(pd=pl.when(~missed).then("pd"))))
    assert frame.filter(missed).height / frame.height < 0.01
    assert finding["Rows without a score"].status == "amber"
    assert "an event rate of 100.0%" in finding["Rows without a score"].text


def test_a_few_unscored_rows_are_reported_and_green(make_portfolio, loans):
    frame = loans().with_columns(pd=pl.when(pl.col("noise") < 3).then("pd"))
    assert _findings(make_portfolio(frame))["Rows without a score"].status == "green"


def test_open_loans_coded_zero_look_unfinished(make_portfolio, loans):
    frame = loans()
    assert "Unfinished outcomes" not in _findings(make_portfolio(frame))
    frame = frame.with_columns(
        y=pl.when((MONTH < 9) | (pl.col("noise") > 0.7)).then("y").otherwise(0)
    )
    assert "look unfinished" in _findings(make_portfolio(frame))["Unfinished outcomes"].text


def test_rows_and_weight_are_shown_apart(make_portfolio, loans):
    last = pl.DataFrame({"month": [date(2023, 5, 1)] * 2, "y": [0, 1], "pd": 0.1, "w": [10.0, 1.0]})
    frame = loans(100, 4).select("month", "y", "pd", w=1.0)
    portfolio = make_portfolio(
        pl.concat([frame, last], how="vertical_relaxed"), weight="w", policy={"min_cell": 1}
    )
    values = {
        m.metric: m.value for m in reconciliation(portfolio).measures if m.period == "2023-05"
    }
    assert (values["rows"], values["weight"], values["event_rate"]) == (2, 11, 1 / 11)


def test_outcomes_that_have_stopped_arriving_are_a_finding(make_portfolio, loans):
    frame = loans(200).with_columns(y=pl.when(MONTH < 7).then("y"))
    on_time = make_portfolio(frame, outcome_months=3, outcomes_as_of=date(2023, 9, 30))
    assert "Overdue outcomes" not in _findings(on_time)
    late = make_portfolio(frame, outcome_months=3, outcomes_as_of=date(2023, 11, 30))
    assert "2023-07 and 2023-08 were due" in _findings(late)["Overdue outcomes"].text
