from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from reportlib.metrics.comparison import compare_aucs, ecb_auc_test
from reportlib.metrics.delong import delong
from reportlib.sections import ranking

TITLE = "Ranking against the reference"
FLOOR = "Ranking against the floor"

LAST = pl.col("month") == date(2023, 9, 1)
IN_REFERENCE = pl.col("month") <= date(2023, 3, 1)


def figures(section, metric):
    return {m.period: m for m in section.measures if m.metric == metric}


def lights(section):
    return {finding.title: finding.status for finding in section.findings}


def in_last(frame, **columns):
    return frame.with_columns(
        pl.when(LAST).then(new).otherwise(name).alias(name) for name, new in columns.items()
    )


def test_a_sound_model_is_green_with_scikit_learns_ginis(loans, make_portfolio):
    frame = loans(5000)
    section = ranking.by_period(make_portfolio(frame, weight="exposure"))
    assert lights(section) == {TITLE: "green"}
    assert section.findings[0].required
    for label, rows in (("reference", frame.filter(IN_REFERENCE)), ("2023-09", frame.filter(LAST))):
        area = roc_auc_score(rows["y"], rows["pd"], sample_weight=rows["exposure"])
        gini = figures(section, "gini")[label]
        assert gini.value == pytest.approx(2 * area - 1, abs=1e-9)
        assert gini.lower < gini.value < gini.upper
        assert (gini.n, gini.events) == (len(rows), rows["y"].sum())
    assert section.key_figures[-1].previous == figures(section, "gini")["2023-08"].value
    assert figures(section, "lift")["reference"].value > 2


def test_a_large_fall_is_red(loans, make_portfolio):
    frame = in_last(loans(5000), pd=pl.col("pd") ** 0.5 / (1 + (-2 * pl.col("noise")).exp()))
    (finding,) = ranking.by_period(make_portfolio(frame)).findings
    assert finding.status == "red"
    assert "past the red limit of 20%" in finding.text


def test_a_reversed_score_is_shown_negative(loans, make_portfolio):
    frame = loans().with_columns(pd=-pl.col("pd"))
    section = ranking.by_period(make_portfolio(frame, score_kind="higher_is_riskier"))
    assert figures(section, "gini")["2023-09"].value < -0.4
    assert lights(section)["Direction of the score"] == lights(section)[FLOOR] == "red"
    declared = ranking.by_period(make_portfolio(frame, score_kind="higher_is_safer", id="id"))
    plain = ranking.by_period(make_portfolio(loans(), id="id"))
    assert figures(declared, "gini") == figures(plain, "gini")


@pytest.mark.parametrize("score", [pl.lit(0.1), 1 / (1 + pl.col("noise").exp())])
def test_a_score_that_never_ranked_is_red(loans, make_portfolio, score):
    section = ranking.by_period(make_portfolio(loans().with_columns(pd=score)))
    assert lights(section)[FLOOR] == "red"


def test_decisions_are_a_finding(loans, make_portfolio):
    frame = loans().with_columns(pd=(pl.col("pd") > 0.1).cast(pl.Float64))
    assert lights(ranking.by_period(make_portfolio(frame)))["Values of the score"] == "amber"


@pytest.mark.parametrize("events", [0, 1, 9])
def test_too_few_events_are_not_assessable(loans, make_portfolio, events):
    frame = in_last(loans(), y=(pl.int_range(pl.len()) % 1000 < events).cast(pl.Int8))
    frame = in_last(frame, pd=(pl.col("pd") + 0.1 * pl.col("y")))
    section = ranking.by_period(make_portfolio(frame.filter(IN_REFERENCE | LAST)))
    gini = figures(section, "gini")["2023-09"]
    assert lights(section)[TITLE] == "not_assessable"
    assert (gini.status, gini.value is None) == ("not_assessable", events == 0)
    assert f"{events} event" in gini.reason


def test_immature_periods_have_no_gini(loans, make_portfolio):
    portfolio = make_portfolio(loans(), outcome_months=6, outcomes_as_of=date(2023, 9, 30))
    section = ranking.by_period(portfolio)
    assert lights(section) == {TITLE: "not_assessable"}
    assert figures(section, "gini")["2023-04"].value is None
    assert "of the reference" in ranking.curves(portfolio).blocks[0].caption
    assert ranking.ecb_test(portfolio).not_run


def test_aggregated_rows_give_the_verdict_of_the_rows_behind_them(loans, make_portfolio):
    frame = loans().with_columns(pl.col("pd").mean().over("grade"))
    counts = frame.group_by("month", "y", "pd").len("rows")
    whole = figures(ranking.by_period(make_portfolio(frame)), "gini")["2023-09"]
    portfolio = make_portfolio(counts, weight="rows", weight_kind="frequency")
    short = figures(ranking.by_period(portfolio), "gini")["2023-09"]
    assert (short.lower, short.p_value) == pytest.approx((whole.lower, whole.p_value))
    assert short.status == whole.status != "not_assessable"


def test_many_rows_of_a_few_defaulted_customers_are_too_few(loans, make_portfolio):
    few = (pl.int_range(pl.len()) % 4).cast(pl.String)
    frame = loans().with_columns(id=pl.when(LAST & (pl.col("y") == 1)).then(few).otherwise("id"))
    portfolio = make_portfolio(frame.filter(IN_REFERENCE | LAST), id="id")
    finding = ranking.by_period(portfolio).findings[0]
    assert finding.status == "not_assessable"
    assert "worth 4 given" in finding.text


def test_customers_shared_with_the_reference_enter_the_test(loans, make_portfolio):
    first = loans(months=1)
    later = first.with_columns(month=date(2023, 9, 1), pd="challenger")
    section = ranking.by_period(make_portfolio(pl.concat([first, later]), id="id"))
    estimates = (delong(rows["y"], rows["pd"], cluster=rows["id"]) for rows in (first, later))
    expected = compare_aucs(*estimates).p_lower
    assert figures(section, "gini")["2023-09"].p_value == pytest.approx(expected)


def test_a_long_history_moves_to_the_appendix(loans, make_portfolio):
    section = ranking.by_period(make_portfolio(loans(200, 30)))
    assert (len(section.blocks[-1].rows), len(section.details[0].rows)) == (13, 29)


def test_the_ecb_test_uses_grades_and_is_judged_only_on_a_stated_auc(loans, make_portfolio):
    frame, scale = loans(), {"grade": "grade", "grades": list("ABCDE")}
    assert not ranking.ecb_test(make_portfolio(frame, **scale)).findings
    section = ranking.ecb_test(make_portfolio(frame, initial_auc=0.93, **scale))
    assert [finding.status for finding in section.findings] == ["red"]
    for metric, rows in (("ecb_auc_test", frame[-1000:]), ("ecb_auc_test_pooled", frame[-3000:])):
        grades = np.searchsorted(list("ABCDE"), rows["grade"].to_list())
        expected = ecb_auc_test(rows["y"], grades, 0.93, periods=rows["month"])
        assert figures(section, metric)["2023-09"].value == pytest.approx(expected.statistic)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda f: f.filter(~LAST | (pl.int_range(pl.len()) == pl.len() - 1)),
        lambda f: in_last(f, pd=pl.lit(None)),
        lambda f: in_last(f, exposure=pl.lit(0.0)),
        lambda f: in_last(f, y=pl.lit(1), region=pl.lit(None), grade=pl.lit(None)),
        lambda f: f.with_columns(y=pl.when(IN_REFERENCE).then(0).otherwise("y")),
        lambda f: f.with_columns(id=pl.lit("one customer")),
    ],
)
def test_unusable_samples_never_pass_or_crash_a_chapter(loans, make_portfolio, spoil):
    settings = {"segments": ["region"], "challengers": ["challenger"], "weight": "exposure"}
    portfolio = make_portfolio(
        spoil(loans(400).filter(IN_REFERENCE | LAST)),
        id="id",
        grade="grade",
        grades=list("ABCDE"),
        **settings,
    )
    main = ranking.by_period(portfolio)
    assert lights(main)[TITLE] == "not_assessable"
    others = (ranking.curves, ranking.ecb_test, ranking.by_segment, ranking.auc_trend)
    others += (ranking.against_challengers, ranking.challengers_over_time)
    measures = main.measures + [m for call in others for m in call(portfolio).measures]
    assert len({m.key for m in measures}) == len(measures)
    assert all(m.reason for m in measures if m.value is None or m.status == "not_assessable")


@pytest.mark.parametrize(
    ("rows", "settings", "window"),
    [
        (400, {}, "2024-07..2025-06"),
        (400, {"window_months": 6}, "2025-01..2025-06"),
        (20, {}, "2023-04..2025-06"),
    ],
)
def test_the_window_is_pooled(loans, make_portfolio, rows, settings, window):
    frame = loans(rows, 30)
    section = ranking.by_period(make_portfolio(frame, **settings))
    pooled = frame.filter(pl.col("month") >= date.fromisoformat(f"{window[:7]}-01"))
    gini = figures(section, "gini")[window]
    assert gini.value == pytest.approx(2 * roc_auc_score(pooled["y"], pooled["pd"]) - 1)
    assert section.findings[0].key == gini.key


def test_a_thin_window_reaches_back_just_far_enough_whatever_the_scores(loans, make_portfolio):
    frame = loans(100, 40)
    events = frame.group_by("month").agg(pl.col("y").sum()).sort("month", descending=True)["y"]
    months = (events.cum_sum() < 200).sum() + 1
    for score in ("pd", "challenger"):
        assert 12 < len(make_portfolio(frame, score=score).window.parents) == months
