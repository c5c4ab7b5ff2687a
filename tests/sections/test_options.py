"""A chapter called with options: its figures, its place in a report, and what stays private."""

import inspect
from dataclasses import replace
from datetime import date
from itertools import combinations

import nbformat
import numpy as np
import polars as pl
import pytest
from polars import col
from scipy.stats import ks_2samp, norm
from sklearn.metrics import roc_auc_score

from reportlib import InputError, Limit, ReportError, Section, judge_figure
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.render.assemble import assemble
from reportlib.results import to_bundle
from reportlib.sections import calibration, data, population, ranking, rating
from reportlib.sections.opening import cover
from reportlib.sections.ranking.gini import METRICS
from tests.reports import FULL, IN_JUNE, ROW, changed

WINDOW = "2023-04..2023-06"


@pytest.fixture(autouse=True)
def _no_charts(monkeypatch):
    monkeypatch.setattr("reportlib.sections.common._svg", lambda *_: '<svg viewBox="0 0 1 1"/>')


@pytest.fixture
def frame(loans):
    return loans(months=6).with_columns(channel=pl.Series(["web", "branch"] * 3000))


@pytest.fixture
def portfolio(make_portfolio, frame):
    return make_portfolio(frame, **FULL | {"features": ["x1", "x2", "channel"]})


def outcome(portfolio, *sections):
    shown = [to_bundle(each) for each in (cover(portfolio), *sections)]
    outputs = [nbformat.v4.new_output("display_data", data=each) for each in shown]
    return assemble(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)]))


def later(frame):
    return frame.filter(col("month").dt.month() > 3)


def test_a_feature_serves_as_a_segment(portfolio, frame):
    found = ranking.by_segment(portfolio, segments=["channel"]).to_frame()
    row = found.filter(metric="gini[segments=channel]", period=WINDOW, segment="channel=web")
    web = later(frame).filter(channel="web")
    assert row["value"].item() == pytest.approx(2 * roc_auc_score(web["y"], web["pd"]) - 1)


def test_a_feature_serves_as_a_challenger(portfolio, frame):
    found = ranking.against_challengers(portfolio, challengers=["x2"]).to_frame()
    row, rows = found.filter(metric="challenger_gini[challengers=x2]", period=WINDOW), later(frame)
    assert row["value"].item() == pytest.approx(2 * roc_auc_score(rows["y"], rows["x2"]) - 1)


def test_a_metric_is_judged_by_name(make_portfolio, frame):
    worse = changed(frame, col("month").dt.month() > 3, pd=col("noise").rank() / 6001)
    section = ranking.by_period(make_portfolio(worse), metric="KS")
    rows = later(worse)
    expected = ks_2samp(rows.filter(y=1)["pd"], rows.filter(y=0)["pd"]).statistic
    found = section.to_frame().filter(metric="ks[metric=ks]", period=WINDOW)
    assert found["value"].item() == pytest.approx(expected)
    assert found["status"].item() == section.findings[0].status == "red"


def test_edges_set_the_bins(portfolio, frame):
    edges, rows = [0.03, 0.1], later(frame)
    bands = calibration.against_outcomes(portfolio, bins=edges).to_frame()
    middle = bands.filter(metric="observed_rate[bins=0.03,0.1]", subject="0.03 to 0.1")
    assert middle["value"].item() == pytest.approx(
        rows.filter(col("pd").is_between(*edges))["y"].mean()
    )

    before, now = frame.filter(col("month").dt.month() <= 3), frame.filter(IN_JUNE)
    a, b = (np.histogram(x["pd"], [0, *edges, 1])[0] / len(x) for x in (before, now))
    drift = population.score_drift(portfolio, bins=edges).to_frame()
    psi = drift.filter(metric="psi[bins=0.03,0.1]", period="2023-06")["value"].item()
    assert psi == pytest.approx(np.sum((b - a) * np.log(b / a)))

    power = population.feature_power(portfolio, bins={"x1": [0]}).to_frame()
    e, g = (np.histogram(rows.filter(y=y)["x1"], [-9, 0, 9], density=True)[0] * 9 for y in (1, 0))
    found = power.filter(metric="iv[bins=x1 (0)]", subject="x1", period=WINDOW)["value"].item()
    assert found == pytest.approx(np.sum((e - g) * np.log(e / g)))


def test_every_option_can_stand_beside_the_standard_cell(portfolio):
    strict = Limit(amber=0.01, red=0.02)
    values = {
        "metric": ["auc", "ks", "lift", replace(METRICS["gini"], name="own", limit=strict)],
        "segments": [["region", "x1", "grade"]],
        "features": [["x1", "region"]],
        "challengers": [["x1", "challenger"]],
        "bins": [4],
    }
    modules = (calibration, data, population, ranking, rating)
    calls = [getattr(module, name) for module in modules for name in module.__all__]
    calls = [call for call in calls if "full" in inspect.signature(call).parameters]
    standard = [call(portfolio) for call in calls]
    others = [
        call(portfolio, **{option: value})
        for call in calls
        for option in inspect.signature(call).parameters
        for value in values.get(option, ())
    ]
    assert len(others) > 25 and all(section.measures and section.options for section in others)
    alone, together = outcome(portfolio, *standard), outcome(portfolio, *standard, *others)
    assert together.rows[1 : len(alone.rows)] == alone.rows[1:]
    assert all("[" in row["metric"] for row in together.rows[len(alone.rows) :])
    keys = {(x["metric"], x["period"], x["segment"], x["subject"]) for x in together.rows}
    assert all(finding.key in keys for finding in together.findings if finding.key)


def test_options_never_stand_for_the_standard_cell(portfolio):
    found = outcome(
        portfolio,
        ranking.by_period(portfolio, "auc"),
        ranking.by_segment(portfolio, segments=["channel"]),
        population.score_drift(portfolio, bins=2),
    )
    titles = {finding.title for finding in found.findings}
    assert {"Ranking", "Segments", "Drift", "Distribution of the score (bins: 2)"} < titles
    assert found.overall != "green"


def test_options_that_repeat_the_settings_change_nothing(portfolio):
    same = ranking.by_segment(portfolio, "gini", segments=["region"])
    assert same == ranking.by_segment(portfolio)
    assert ranking.by_segment(portfolio, full=True).measures == same.measures


def assert_no_few_follow(groups):
    """No group of under ten rows is the sum of one or two shown groups less one or two others."""
    groups = list({frozenset(group) for group in groups})
    unions = {a | b for a, b in combinations([*groups, frozenset()], 2) if not a & b}
    assert not [1 for a, b in combinations(unions, 2) if (a < b or b < a) and len(a ^ b) < 10]


def test_a_segment_does_not_give_away_what_the_feature_chapter_hides(make_portfolio, frame):
    kinds = ["a", "b", "c", "a", "b"] * 1200
    kinds[:15], kinds[3000:3003] = ["rare"] * 15, ["rare"] * 3
    portfolio = make_portfolio(frame.with_columns(kind=pl.Series(kinds)), features=["kind"])
    hidden = {f"kind={name}" for name in ("a", "b", "c", "rare")} - set(
        population.feature_power(portfolio).to_frame().filter(period=WINDOW)["segment"]
    )
    assert hidden == {"kind=c", "kind=rare"}
    for call in (ranking.by_segment, calibration.against_outcomes):
        found = call(portfolio, segments=["kind"]).to_frame()
        assert set(found["segment"]) == {"kind=a", "kind=b", "kind=(other)"}


@pytest.mark.parametrize("settings", [{}, {"grade": "grade", "grades": list("ABCDE")}])
def test_no_edge_sets_a_few_customers_apart(make_portfolio, frame, settings):
    portfolio, scores = make_portfolio(frame, **settings), later(frame)["pd"].sort()

    def bands(section):
        rows = section.to_frame().filter(col("metric").str.starts_with("observed_rate"))
        ends = rows.filter(col("subject") != "", period=WINDOW, segment="")["n"].cum_sum()
        return [range(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    standard = bands(calibration.against_outcomes(portfolio))
    edges = [scores[2], scores[standard[0][-1] + 3], scores[1650], scores[1655], scores[2000]]
    own = bands(calibration.against_outcomes(portfolio, bins=edges))
    assert [len(band) for band in own] == [2001, 999]
    assert_no_few_follow([*standard, *own])


def test_other_bins_show_no_rate_that_would_give_a_few_away(make_portfolio, frame):
    portfolio = make_portfolio(changed(frame, ROW >= 0, x1=ROW % 1000), features=["x1"])

    def periods(edge):
        found = population.feature_power(portfolio, bins={"x1": [edge]}).to_frame()
        return set(found.filter(col("metric").str.starts_with("bin_event_rate"))["period"])

    assert periods(550) == {"reference", "2023-06", WINDOW}
    assert periods(504) == {"reference", WINDOW}  # five of June lie between it and the median
    assert periods(501) == set()
    shares = population.score_drift(portfolio, bins=[frame["pd"].sort()[2], 0.1]).to_frame()
    assert set(shares["segment"]) == {"", "pd=≤ 0.1", "pd=> 0.1"}


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (ranking.by_segment, {"segments": "region"}, r"must be a list.*Write \['region'\]"),
        (ranking.by_segment, {"segments": pl.Series(["a"])}, "is of type Series.*give its name"),
        (ranking.by_segment, {"segments": ["regoin"]}, "Did you mean 'region'"),
        (ranking.by_segment, {"segments": ["noise"]}, "add it to segments in the settings"),
        (ranking.by_segment, {"segments": ["id"]}, "cannot use"),
        (ranking.by_segment, {"segment": ["region"]}, "no option 'segment'. Did you mean"),
        (ranking.by_segment, {"metric": ["region"]}, "must be a name or a Metric"),
        (ranking.by_period, {"metric": "gnii"}, "Did you mean 'gini'"),
        (ranking.against_challengers, {"challengers": ["channel"]}, "cannot use"),
        (population.feature_drift, {"features": ["y"]}, "cannot use"),
        (population.feature_drift, {"bins": [1, 2]}, "Edges belong to one feature"),
        (population.feature_drift, {"bins": {"channel": 3}}, "no numeric feature"),
        (population.score_drift, {"bins": [0.2, 0.1]}, "rising order"),
        (population.score_drift, {"bins": 1}, "from 2 to 50"),
        (population.score_drift, {"metric": "ks"}, "no option 'metric'"),
    ],
)
def test_a_mistake_is_named(portfolio, call, options, message):
    with pytest.raises(InputError, match=message):
        call(portfolio, **options)


def test_a_misspelt_chapter_is_named_and_a_new_one_is_not(portfolio):
    with pytest.raises(ReportError, match=r"'Rankng'\. Did you mean 'ranking'"):
        outcome(portfolio, Section("Rankng"))
    assert outcome(portfolio, Section("limits")).overall == "not_assessable"


@pytest.mark.parametrize("change", [{"name": "other"}, {"what_if": {"score": "pd_v2"}}])
def test_a_section_on_another_portfolio_is_refused(portfolio, change):
    other = replace(portfolio, setup=portfolio.setup.model_copy(update=change))
    own = judge_figure(other, "m", 0, title="M", amber=1, red=2)
    for section in (ranking.by_period(other).brief(), ranking.by_period(other, "ks"), own):
        assert outcome(other, section).rows
        with pytest.raises(ReportError, match="but the cover is about"):
            outcome(portfolio, section)


def test_the_interval_of_ks_allows_for_its_running_high():
    rng, misses = np.random.default_rng(0), 0
    for _ in range(60):
        y = (rng.random(1000) < 0.05).astype(np.int8)
        rows = pl.LazyFrame({roles.TARGET: y, roles.SCORE: rng.normal(size=1000) + 0.5 * y})
        found = METRICS["ks"].estimate(Sample("x", rows, mature=True), roles.SCORE)
        misses += found.interval(90)[0] > 2 * norm.cdf(0.25) - 1
    assert misses <= 7  # 3 are due


@pytest.mark.parametrize(
    "settings",
    [
        {"outcome_months": 3, "outcomes_as_of": date(2023, 6, 30)},
        {"score_kind": "higher_is_safer", "weight": "exposure", "special": {"x1": [0]}},
        {"reference": {"data": "old.parquet"}},
    ],
    ids=["no window", "points and weights", "a reference without the columns"],
)
def test_options_cope_with_an_odd_book(make_portfolio, frame, tmp_path, settings):
    frame[:3000].drop("x2", "region", "grade").write_parquet(tmp_path / "old.parquet")
    portfolio = make_portfolio(pl.concat([frame[:4003], frame[5000:]]), **FULL | settings)
    assert portfolio.periods[-2].concealed
    sections = [
        ranking.by_segment(portfolio, "ks", segments=["x1", "grade", "region"]),
        ranking.against_challengers(portfolio, "lift", challengers=["x1", "x2"]),
        calibration.against_outcomes(portfolio, segments=["x1"], bins=4),
        rating.rating_system(portfolio, segments=["x1"]),
        population.feature_drift(portfolio, bins={"x2": [0]}),
        population.feature_power(portfolio, bins=3),
    ]
    rows = outcome(portfolio, *sections).rows
    assert not [row for row in rows if row["period"] == "2023-05" and row["value"] is not None]
    assert len(rows) > 50


def test_a_finding_with_options_links_to_its_own_tables(portfolio):
    found = calibration.against_outcomes(portfolio, segments=["channel"])
    assert found.findings[0].evidence == tuple(table.caption for table in found.blocks)
