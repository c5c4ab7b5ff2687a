"""Reports on an LGD or a CCF."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars import col
from scipy import stats

import reportlib
from reportlib.config import load_setups
from reportlib.data.book import open_book
from reportlib.data.simulate_defaults import POOLS, simulate_defaults
from reportlib.errors import InputError
from reportlib.sections import amounts, appendix, calibration, ranking
from reportlib.sections.amounts.lines import line_of
from reportlib.sections.opening import cover
from tests.metrics.test_amounts import EXPECTED, ORACLE
from tests.reports import ROW, changed

SETTINGS = {"kind": "ccf", "score": "e", "period": "year", "reference": {"until": 2023}}
NOW, WINDOW, TITLE = col("year") == 2024, "2024..2024", "Calibration of the portfolio"
LGD = {
    "kind": "lgd",
    "target": "lgd_realised",
    "score": "lgd_estimate",
    "resolved": "closed_date",
    "period": "default_date",
    "frequency": "year",
    "reference": {"until": 2019},
    "outcome_months": 24,
    "outcomes_as_of": date(2025, 12, 31),
}


@pytest.fixture(autouse=True)
def _no_charts(monkeypatch):
    monkeypatch.setattr("reportlib.sections.common._svg", lambda *_: '<svg viewBox="0 0 1 1"/>')


@pytest.fixture
def make_portfolio(make_settings):
    """As the shared one, but `period` is the column."""
    return lambda frame, **given: open_book(*load_setups(make_settings(frame, **given))).portfolio()


def defaults(rows=1500, factor=1.0, seed=0):
    """Two years. In the second, the realised mean is `factor` times the estimate."""
    rng, year = np.random.default_rng(seed), np.repeat([2023, 2024], rows)
    estimate = rng.uniform(0.1, 0.7, 2 * rows)
    y = estimate * np.where(year == 2024, factor, 1) + rng.normal(0, 0.2, 2 * rows)
    return pl.DataFrame({"y": y, "e": estimate, "year": year, "ead": rng.lognormal(9, 0.5, y.size)})


@pytest.fixture
def verdict(make_portfolio):
    def run(frame, title=TITLE, **settings):
        section = amounts.against_outcomes(make_portfolio(frame, **SETTINGS | settings))
        return next((finding for finding in section.findings if finding.title == title), None)

    return run


@pytest.mark.parametrize("kind", ["lgd", "ccf"])
def test_a_report_holds_the_oracles_values(report, kind):
    rows = pl.read_csv(ORACLE / f"{kind}.csv").rename({"realised": "y", "estimated": "e"})
    frame = pl.concat([rows.with_columns(year=year) for year in (2023, 2024)])
    pools = {"grade": "pool", "grades": [1, 2, 3, 4]} if kind == "ccf" else {}
    settings = {"kind": kind, "initial_auc": 0.72, "policy": {"min_cell": 1}, **pools}
    found = report(frame, **SETTINGS | settings)

    def expected(name):
        return pytest.approx(EXPECTED["values"][f"{kind}.{name}"]["value"], rel=1e-9)

    for period in ("2024", WINDOW):
        assert found("t_test", period)["value"] == pytest.approx((rows["y"] - rows["e"]).mean())
        assert found("t_test", period)["p_value"] == expected("p")
        assert found("gauc", period)["value"] == expected("gauc")
        assert found("gauc", period)["p_value"] == expected("gauc_test_p")
    by_class = found.rows.filter(col("subject") != "", metric="t_test", period=WINDOW)["p_value"]
    filled = EXPECTED["values"][f"{kind}.p_by_row"]["value"]
    assert by_class.drop_nulls().to_list() == pytest.approx([p for p in filled if p], rel=1e-9)


@pytest.mark.parametrize(("factor", "status"), [(1, "green"), (1.17, "amber"), (1.35, "red")])
def test_the_light_follows_the_gap(report, factor, status):
    found = report(defaults(factor=factor), **SETTINGS)
    assert found.overall == found("t_test", WINDOW)["status"] == status


def test_a_low_outlier_hides_no_underestimate_and_raises_no_alarm(make_portfolio, verdict):
    masked = changed(defaults(factor=1.35), ROW == 2000, y=-8491.0)
    section = amounts.against_outcomes(make_portfolio(masked, **SETTINGS))
    (row,) = section.to_frame().filter(metric="t_test", period=WINDOW, subject="").to_dicts()
    now = masked.filter(NOW)
    assert row["p_value"] == pytest.approx(
        stats.ttest_rel(now["y"], now["e"], alternative="greater").pvalue
    )
    assert row["value"] < 0 and row["status"] == "red"
    assert verdict(changed(defaults(), ROW == 2000, y=-8491.0)).status == "green"


@pytest.mark.parametrize("code", [-999.0, -1.0])
def test_a_code_among_the_realised_values_gives_no_green(verdict, code):
    found = verdict(changed(defaults(factor=1.35), NOW & (ROW % 10 == 0), y=code))
    assert found.status == "not_assessable" and "a code for no value" in found.text


@pytest.mark.parametrize("day", [date(1900, 1, 1), date(9999, 12, 31)])
def test_a_stand_in_for_no_closing_date_makes_no_workout_final(make_portfolio, day):
    frame = changed(defaults(50).with_columns(closed=date(2025, 1, 1)), ROW >= 90, closed=day)
    settings = SETTINGS | {"kind": "lgd", "resolved": "closed"}
    with pytest.raises(InputError, match="'closed' holds no real date in 10 of"):
        make_portfolio(frame, **settings)
    assert make_portfolio(frame, **settings, missing={"closed": [str(day)]}).window.tested.n == 40


@pytest.mark.parametrize("margin", [0, 1])
def test_winsorising_turns_no_underestimate_green(verdict, margin):
    frame = changed(defaults(), NOW & (ROW % 500 == 0), y=104.0)
    assert verdict(frame, policy={"outlier_margin": margin}).status != "green"


def test_a_tail_that_only_the_reference_shows_stops_a_green(verdict):
    assert verdict(defaults(300)).status == "green"
    tailed = changed(defaults(300), ~NOW & (ROW % 100 == 0), y=15.0)
    assert verdict(tailed).status == "not_assessable"


def test_rare_losses_at_the_red_limit_are_seldom_green(make_portfolio):
    """Most samples of 40 have at most two losses, and the plain t-test is then far too sure."""
    frame = defaults(40).with_columns(e=0.05, y=0.0)
    for losses in range(3):
        rows = changed(frame, losses > ROW % 40, y=1.0)
        portfolio = make_portfolio(rows, **SETTINGS | {"kind": "lgd"})
        assert line_of(portfolio, portfolio.current, "", {}).check.status == "not_assessable"


def test_a_perfect_estimate_of_rare_losses_is_not_under_the_floor(make_portfolio):
    frame = defaults(5000).with_columns(e=col("e") / 6)
    frame = frame.with_columns(
        y=(np.random.default_rng(1).random(10_000) < frame["e"].to_numpy()) * 1.0
    )
    for rows, is_raised in ((frame, False), (frame.with_columns(col("e").reverse()), True)):
        findings = ranking.by_period(make_portfolio(rows, **SETTINGS)).findings
        floor = [f.status for f in findings if "floor" in f.title]
        assert bool({"amber", "red"} & {*floor}) == is_raised


def test_large_exposures_that_are_underestimated_show(verdict):
    frame = changed(defaults(), NOW & (ROW % 20 == 0), y=col("y") + 0.4, ead=1e6)
    assert verdict(frame, exposure="ead").status == "green"
    assert verdict(frame, "Calibration weighted by exposure", exposure="ead").status == "red"


def test_prudence_is_amber_at_most_and_can_be_allowed(verdict):
    frame, title = defaults(factor=0.3), "Estimates too high"
    assert (verdict(frame).status, verdict(frame, title).status) == ("green", "amber")
    assert verdict(frame, title, policy={"judge_prudence": False}) is None


def test_open_workouts_are_counted_and_never_final(report):
    frame = simulate_defaults(3000)
    is_open = col("closed_date").is_null()
    found = report(frame, **LGD)
    assert found.rows.equals(report(changed(frame, is_open, lgd_realised=0.0), **LGD).rows)
    year = frame.filter(col("default_date").dt.year() == 2023)
    closed = year.filter(~is_open)
    assert found("t_test", "2023")["n"] == closed.height
    assert found("open_share", "2023")["value"] == pytest.approx(1 - closed.height / year.height)
    stressed = changed(year, is_open, lgd_realised=1.0)["lgd_realised"].mean()
    worst = found("mean_with_open", "2023..2023", "The policy's stress")
    assert worst["value"] == pytest.approx(stressed)
    assert found.findings["Completeness"].status == "green"


def test_the_range_with_open_workouts_spans_every_ending(make_portfolio):
    portfolio = make_portfolio(simulate_defaults(1000), **LGD | {"policy": {"open_outcome": 0.1}})
    found = amounts.open_workouts(portfolio)
    means = found.to_frame().filter(metric="mean_with_open")["value"]
    assert means.max() > means[-1]
    assert f"from {means.min():.1%} to {means.max():.1%}." in found.findings[0].text


def test_a_workout_that_closed_after_the_cut_off_is_open(make_portfolio):
    frame, cut_off = simulate_defaults(1000), date(2024, 12, 31)
    window = make_portfolio(
        frame, **LGD | {"outcomes_as_of": cut_off, "policy": {"window_events": 0}}
    ).window
    rows = frame.filter(col("default_date").dt.year() == 2022)
    assert window.tested.n == (rows["closed_date"] <= cut_off).sum() < rows["closed_date"].count()


def test_costly_open_workouts_stop_a_green(verdict):
    closed = pl.when(~NOW | (ROW % 4 > 0)).then(date(2025, 1, 1))
    frame, settings = defaults().with_columns(closed=closed), {"kind": "lgd", "resolved": "closed"}
    found = verdict(frame, **settings)
    assert found.status == "not_assessable" and "open or empty ended at 100%" in found.text
    assert verdict(frame, **settings, policy={"open_outcome": 0.5}).status == "green"


def test_a_fall_in_ranking_among_the_quick_workouts_alone_is_amber_at_most(make_portfolio):
    portfolio = make_portfolio(simulate_defaults(4000), **LGD | {"outcome_months": 0})
    found = ranking.by_period(portfolio).findings[0]
    assert found.status == "amber" and "past the red limit" in found.text


def test_rows_dated_by_their_close_count_the_open_ones(report):
    frame = simulate_defaults(2000)
    found = report(frame, **LGD | {"period": "closed_date", "outcome_months": 0})
    left_out = found("rows_excluded", "", "Left out: workout still open")
    assert left_out["value"] == frame["closed_date"].null_count()
    assert "Rows without a date" not in found.findings


def test_a_challenger_meets_the_model_on_the_same_classes(make_portfolio):
    frame = simulate_defaults(2000).with_columns(same="lgd_estimate")
    settings = LGD | {"grade": "lgd_pool", "grades": POOLS, "challengers": ["same"]}
    measures = ranking.against_challengers(make_portfolio(frame, **settings)).to_frame()
    assert set(measures.filter(metric="challenger_gauc_gap")["value"]) == {0}


def test_the_supervisors_tables_are_of_the_latest_year_and_hide_small_cells(make_portfolio):
    frame = changed(defaults(150), ROW == 299, y=-8491.25, e=0.95)
    for min_cell in (1, 10):
        portfolio = make_portfolio(frame, **SETTINGS, policy={"min_cell": min_cell})
        chapters = (amounts.against_outcomes, amounts.distribution, amounts.ecb_test)
        test, spread, _, cells = (t for call in chapters for t in call(portfolio).supervisory)
        assert test.caption.startswith("2.9.3.1 ") and cells.caption.startswith("2.9.4.1 ")
        assert test.rows[0][1] == sum(row[1] for row in test.rows[1:]) == 150
        counts = [sum(row[1:]) for row in cells.rows]
        assert min(counts) >= min_cell and sum(counts) == 150
        assert (dict(spread.rows)["Minimum"] == -8491.25) == (min_cell == 1)


def test_the_gauc_follows_from_the_printed_contingency_table(make_portfolio):
    test, cells = amounts.ecb_test(make_portfolio(defaults(300), **SETTINGS)).supervisory
    somers = stats.somersd([row[1:] for row in cells.rows]).statistic
    assert test.rows[0][3] == pytest.approx((somers + 1) / 2)


@pytest.mark.parametrize(
    "values",
    [
        {"y": 0.0},
        {"e": 0.0},
        {"e": 0.4},
        {"y": col("e")},
        {"y": pl.when(ROW % 60 < 3).then("y")},
        {"y": pl.when(~NOW).then("y")},
        {"ead": 0.0},
        {"ead": pl.when(ROW == 70).then("ead")},
        {"e": pl.when(ROW % 2 == 0).then("e")},
        {"pool": pl.when(ROW % 3 > 0).then(pl.lit("A"))},
    ],
)
def test_odd_data_gives_a_report_that_is_not_green(report, values):
    frame = defaults(60).with_columns(pool=pl.lit("B")).with_columns(**values)
    pools = {"grade": "pool", "grades": ["A", "B"]} if "pool" in values else {}
    assert report(frame, **SETTINGS, exposure="ead", **pools).overall != "green"


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ({"e": col("e") * 100}, {}, "'e' must hold shares"),
        ({"y": col("y") * col("ead")}, {}, "'y' must hold shares"),
        ({"e": col("e") * 100}, {"score_unit": "percent"}, "'y' seems to hold shares"),
        ({"e": pl.when(ROW == 70).then(9999).otherwise("e")}, {}, "beyond ±1000% in 1 of"),
        ({}, {"cutoff": 0.1}, "has no use for cutoff"),
        ({}, {"score_kind": "higher_is_safer"}, "Leave score_kind out"),
        ({}, {"kind": "pd", "resolved": "year"}, 'resolved needs kind = "lgd"'),
    ],
)
def test_what_does_not_fit_is_refused(make_portfolio, values, settings, message):
    with pytest.raises(InputError, match=message):
        make_portfolio(defaults(50).with_columns(**values), **SETTINGS | settings)


def test_percentages_give_the_same_figures(verdict):
    frame = defaults(200)
    assert verdict(frame.with_columns(col("y", "e") * 100), score_unit="percent") == verdict(frame)


def test_a_chapter_refuses_the_other_kind_of_outcome(make_portfolio, loans):
    with pytest.raises(InputError, match="yes/no outcome"):
        calibration.against_outcomes(make_portfolio(defaults(50), **SETTINGS))
    with pytest.raises(InputError, match="LGD or a CCF"):
        amounts.against_outcomes(make_portfolio(loans(50, 4)))


def test_each_kind_shows_and_signs_its_own_limits(make_portfolio, loans):
    ccf, pd = make_portfolio(defaults(50), **SETTINGS), make_portfolio(loans(50, 4))
    assert "estimate_gap" in cover(ccf).limits.keys() - cover(pd).limits.keys()
    assert "calibration_gap" in cover(pd).limits.keys() - cover(ccf).limits.keys()
    assert "PD" not in str(appendix.limits(ccf)) and "gAUC" not in str(appendix.limits(pd))


def test_defaults_that_only_a_pd_uses_are_not_inherited(make_settings):
    path = make_settings(defaults(5), **SETTINGS)
    path.write_text("[defaults]\ncutoff = 0.1\nseed = 7\n" + path.read_text("utf-8"), "utf-8")
    model = load_setups(path)[0].model
    assert (model.cutoff, model.seed) == (None, 7)


def test_validate_speaks_of_no_pd_and_no_gini(tmp_path):
    more = {"segments": ["product"], "features": ["utilisation"], "exposure": "exposure"}
    report = reportlib.validate(
        simulate_defaults(1500), **LGD, **more, challengers="lgd_challenger"
    )
    page = report.save(tmp_path / "report.html").read_text(encoding="utf-8")
    text = page[page.index("<main") :]
    assert "Realised LGD" in text and "2.6.2.1" in text
    assert not [word for word in ("Gini", " PD", "non-default", "default rate") if word in text]
