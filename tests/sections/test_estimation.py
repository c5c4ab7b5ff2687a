from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from reportlib import estimate_performance
from reportlib.cache import CACHE_VARIABLE
from reportlib.charts.estimation import realised_and_estimated
from reportlib.results import Figure, Table, to_bundle
from reportlib.sections.estimation import runs
from reportlib.sections.estimation.chapter import estimates

# April to September are mature, and October to December are not.
SETTINGS = {
    "features": ["x1", "x2", "region"],
    "outcome_months": 3,
    "outcomes_as_of": date(2023, 12, 31),
}


@pytest.fixture(scope="module")
def book(loans):
    return loans(1000, 12)


@pytest.fixture
def chapter(make_portfolio):
    def build(frame, period="", **settings):
        section = estimates(make_portfolio(frame, period, **SETTINGS | settings))
        assert len({m.key for m in section.measures}) == len(section.measures)
        assert "green" not in {item.status for item in (*section.findings, *section.measures)}
        assert to_bundle(section)
        return section

    return build


def values(section, metric="estimated_auc", subject="auto"):
    return {
        m.period: m.value for m in section.measures if (m.metric, m.subject) == (metric, subject)
    }


def prose(section):
    return " ".join(block.text for block in section.shown if hasattr(block, "text"))


def shuffled_outcomes(frame, since):
    later = pl.col("month") >= since
    return frame.with_columns(y=pl.when(later).then(pl.col("y").shuffle(1)).otherwise("y"))


def test_a_sound_model_raises_nothing_and_is_back_tested(chapter, book):
    section = chapter(book)
    assert [finding.status for finding in section.findings] == [None]
    assert sum(isinstance(block, Figure) for block in section.blocks) == 1
    assert "cannot see concept drift" in prose(section)
    assert "In 6 mature periods" in prose(section)
    assert section.key_figures[0].value == pytest.approx(2 * values(section)["2023-12"] - 1)
    assert {m.subject for m in section.measures if m.metric == "maste"} == {
        "auto",
        "pape",
        "cbpe",
        "constant",
    }
    assert [note.name for note in section.not_run] == ["Regression on drift signals"]


def test_the_figures_are_the_librarys_on_rows_in_the_same_order(chapter, book, monkeypatch):
    monkeypatch.setattr("reportlib.data.book.own_order", lambda _, height: np.arange(height))
    section = chapter(book)
    columns = {"target": "y", "score": "pd", "period": "month", "features": SETTINGS["features"]}
    for method in ("auto", "cbpe"):
        found = estimate_performance(
            book[:3000], book[3000:], method=method, label_lag=3, **columns
        )
        # Until the last mature period, the report's back-test has the same lag.
        assert list(values(section, subject=method).values())[:6] == found["estimate"][:6].to_list()


def test_maste_agrees_with_resampling_the_reference(chapter, book):
    y, score, rng = book["y"].to_numpy(), book["pd"].to_numpy(), np.random.default_rng(0)
    error = np.std([roc_auc_score(y[i], score[i]) for i in rng.integers(3000, size=(300, 1000))])
    realised = [roc_auc_score(part["y"], part["pd"]) for part in book[3000:9000].iter_slices(1000)]
    gaps = np.abs(np.subtract(realised, roc_auc_score(y[:3000], score[:3000])))
    maste = values(chapter(book), "maste", "constant")[""]
    assert maste == pytest.approx(gaps.mean() / error, rel=0.12)


def test_only_outcomes_known_at_the_time_are_used(chapter, book):
    before, after = (
        values(chapter(book)),
        values(chapter(shuffled_outcomes(book, date(2023, 6, 1)))),
    )
    assert [period for period in before if before[period] != after[period]] == [
        f"2023-{month:02d}" for month in (9, 10, 11, 12)
    ]
    assert values(chapter(shuffled_outcomes(book, date(2023, 10, 1)))) == before


def test_a_period_never_learns_from_its_own_outcomes(chapter, book):
    frames = book, shuffled_outcomes(book, date(2023, 11, 1))
    before, after = (values(chapter(frame, outcome_months=0)) for frame in frames)
    assert [period for period in before if before[period] != after[period]] == ["2023-12"]


def test_history_is_the_same_in_a_later_report_and_comes_from_the_cache(
    chapter, book, tmp_path, monkeypatch
):
    cold = values(chapter(book))
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    assert values(chapter(book, "2023-11")).items() <= cold.items()
    calls, forecast = [], runs.forecast
    monkeypatch.setattr(runs, "forecast", lambda *a: calls.append(a) or forecast(*a))
    assert values(chapter(book)) == cold
    assert len(calls) == 1


def test_a_narrower_book_is_an_amber_warning(chapter, loans):
    book = loans(4000, 10)
    narrowed = book.filter(
        (pl.col("month") < date(2023, 10, 1)) | pl.col("pd").is_between(0.05, 0.15)
    )
    (finding,) = chapter(narrowed).findings
    assert finding.status == "amber"
    assert "an early warning" in finding.text


def test_a_new_category_is_explained_without_being_named(chapter, book):
    new = pl.when(pl.col("month") == date(2023, 12, 1)).then(pl.lit("secret")).otherwise("region")
    section = chapter(book.with_columns(region=new), labels={"region": "Sales area"})
    assert "2023-12 lies partly outside what the reference covers" in prose(section)
    assert "value of Sales area" in prose(section)
    assert "secret" not in str(to_bundle(section))


def test_a_scorecard_and_its_cutoff_give_the_same_as_the_probability(chapter, book):
    points = chapter(book.with_columns(pd=-pl.col("pd")), score_kind="higher_is_safer", cutoff=-0.1)
    chances = chapter(book, cutoff=0.1)
    for metric in ("estimated_auc", "estimated_recall", "estimated_true_positive_share"):
        assert values(points, metric) == values(chances, metric) != {}
    assert any(isinstance(b, Table) and "cut-off" in b.caption for b in points.blocks)


@pytest.mark.parametrize("method", ["constant", "cbpe", "pape"])
def test_the_settings_choose_the_method(chapter, book, method):
    section = chapter(book, estimation=method)
    assert section.key_figures[0].value == values(section, "estimated_gini", method)["2023-12"]


def test_a_small_reference_or_period_is_not_assessable(chapter, book, loans):
    for section in (chapter(loans(40, 12)), chapter(book[:11_005])):
        assert [finding.status for finding in section.findings] == ["not_assessable"]
        assert values(section)["2023-12"] is None


def test_with_every_period_mature_there_is_only_the_back_test(chapter, book):
    section = chapter(book, "2023-09")
    assert section.findings == section.key_figures == []
    assert not section.blocks and "none needs an estimate" in section.not_run[0].text
    assert "Back-test of the methods" in repr(section.details)


def test_with_no_mature_period_trust_is_not_known(chapter, book):
    section = chapter(book, "2023-04", outcomes_as_of=date(2023, 6, 30), features=[])
    assert "is not known" in prose(section)
    assert values(section)["2023-04"] == pytest.approx(0.77, abs=0.04)


def test_gaps_weights_and_repeated_customers(chapter, book):
    row = pl.int_range(pl.len())
    untidy = book.with_columns(
        pd=pl.when(row % 17 > 0).then("pd"),
        y=pl.when(row % 13 > 0).then("y"),
        w=(row % 4).cast(pl.Float64),
        id=pl.when(row % 29 > 0).then(row % 700),
    )
    found = values(chapter(untidy, weight="w", id="id"))
    assert list(found.values()) == pytest.approx([0.77] * 9, abs=0.05)


def test_the_chart_draws_what_it_is_given():
    figure = realised_and_estimated(
        ["a", "b", "c"],
        [0.5, None, None],
        [(0.4, 0.3, 0.6), None, (0.35, 0.2, 0.5)],
        constant=0.45,
        names=("Estimate", "Band", "Gini"),
    )
    realised, estimated, constant = (line.get_ydata() for line in figure.axes[0].lines)
    np.testing.assert_equal([realised, estimated], [[0.5, np.nan, np.nan], [0.4, np.nan, 0.35]])
    assert list(constant) == [0.45, 0.45]
    assert len(figure.axes[0].collections[0].get_paths()) == 2
