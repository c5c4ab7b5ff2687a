from datetime import date

import polars as pl
import pytest

from reportlib.config import load_setups
from reportlib.data.book import BESIDE_REFERENCE, OUT_OF_SCOPE, UNDATED, open_book
from reportlib.data.sample import customer_codes
from reportlib.errors import DataError, SettingsError

MONTH = pl.col("month").dt.month()


@pytest.fixture
def make_book(make_settings):
    return lambda frame, **settings: open_book(load_setups(make_settings(frame, **settings))[0])


@pytest.mark.parametrize(
    ("as_of", "judged"), [(date(2024, 6, 30), "2023-06"), (date(2024, 6, 29), "2023-05")]
)
def test_outcomes_are_hidden_until_the_period_matures(make_portfolio, loans, as_of, judged):
    portfolio = make_portfolio(loans(100), outcome_months=12, outcomes_as_of=as_of)
    assert portfolio.judged.label == judged
    assert (portfolio.current.n, portfolio.current.tested.n) == (100, 0)


def test_a_period_with_no_outcome_is_not_mature(make_portfolio, loans):
    frame = loans(100).with_columns(y=pl.when(MONTH < 8).then("y"))
    assert make_portfolio(frame).judged.label == "2023-07"


def test_later_rows_and_hidden_outcomes_do_not_change_the_digest(make_portfolio, loans):
    window = {"outcome_months": 12, "outcomes_as_of": date(2024, 4, 30), "where": "x1 < 1"}
    frame = loans(100)
    digest = make_portfolio(frame, "2023-06", **window).digest
    earlier = frame.filter(MONTH <= 6).with_columns(y=pl.when(MONTH <= 4).then("y").otherwise(0))
    assert make_portfolio(earlier, "2023-06", **window).digest == digest
    changed = frame.with_columns(pd=pl.col("pd") * 0.99)
    assert make_portfolio(changed, "2023-06", **window).digest != digest


@pytest.mark.parametrize("seed", range(3))
def test_every_row_is_counted_once(make_portfolio, loans, seed):
    frame = loans(100, seed=seed).sample(fraction=1, shuffle=True, seed=seed)
    frame = frame.with_columns(
        month=pl.when(pl.col("noise") < 1.5).then("month"),
        part=pl.when((MONTH <= 3) & (pl.col("x2") > 0))
        .then(pl.lit("test"))
        .otherwise(pl.lit("no")),
    )
    portfolio = make_portfolio(frame, where="x1 < 1", reference={"column": "part", "value": "test"})
    assert portfolio.excluded.keys() == {UNDATED, OUT_OF_SCOPE, BESIDE_REFERENCE}
    used = portfolio.reference.n + sum(sample.n for sample in portfolio.periods)
    assert used + sum(portfolio.excluded.values()) == frame.height
    assert portfolio.periods[0].label == "2023-04"


@pytest.mark.parametrize(
    ("wanted", "months"),
    [
        ([], [9]),
        (["all"], [4, 5, 6, 7, 8, 9]),
        (["2023-02..2023-05"], [4, 5]),
        (["2023-Q3.."], [7, 8, 9]),
        (["202306", "2023.05", "2023-06"], [5, 6]),
    ],
)
def test_periods_are_selected(make_book, loans, wanted, months):
    assert make_book(loans(20)).select(wanted) == [f"2023-{month:02d}" for month in months]


@pytest.mark.parametrize(
    ("period", "cause"), [("2023-02", "inside the reference"), ("2031-01", "not in the data")]
)
def test_other_periods_are_refused(make_book, loans, period, cause):
    with pytest.raises(SettingsError, match=f"{cause}.*2023-04 to 2023-09"):
        make_book(loans(20)).portfolio(period)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcome_months": 12, "outcomes_as_of": date(2024, 2, 29)}, "2023-03, whose outcomes"),
        ({"reference": {"until": "2024"}}, "no period is left"),
        ({"reference": {"until": "2001"}}, "holds no row"),
    ],
)
def test_an_unfit_reference_is_refused(make_book, loans, settings, message):
    with pytest.raises(DataError, match=message):
        make_book(loans(20), **settings)


def test_a_separate_reference_needs_no_dates(make_portfolio, loans, tmp_path):
    loans(50, 1, seed=1).select("y", "pd").write_parquet(tmp_path / "dev.parquet")
    portfolio = make_portfolio(loans(20), reference={"data": "dev.parquet"})
    assert (portfolio.reference.n, len(portfolio.periods)) == (50, 9)


def test_numbered_periods_cannot_mature_by_date(make_book, loans):
    with pytest.raises(DataError, match="no dates to count from"):
        make_book(
            loans(20).with_columns(month=MONTH),
            reference={"until": 3},
            outcome_months=12,
            outcomes_as_of=date(2026, 1, 1),
        )


def test_customers_share_codes_across_samples(make_portfolio, loans):
    frame = loans(3).with_columns(id=pl.Series(["a", "b", None] * 9))
    portfolio = make_portfolio(
        frame.with_columns(y=pl.Series([0, 1, 0] * 9)), id="id", policy={"min_cell": 1}
    )
    assert portfolio.current.design.clusters is None
    first, second = customer_codes(portfolio.periods[:2])
    assert (sorted(first), sorted(second)) == ([0, 1, 2], [0, 1, 3])
    assert (
        first[portfolio.periods[0]["@id"].index_of("a")]
        == second[portfolio.periods[1]["@id"].index_of("a")]
    )
