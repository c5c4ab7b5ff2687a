"""The annual review of an IRB rating system, from the rows to the supervisor's tables."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars import col
from scipy import stats

from benchmarks import irb
from reportlib import DataError, SettingsError, risk_weight
from reportlib.render.assemble import complete
from reportlib.results import Finding, Section, Table
from reportlib.sections import appendix, data, placeholders, population, ranking, rating
from reportlib.sections.opening import cover
from tests.reports import ROW, changed

ORACLE = Path(__file__).parents[1] / "oracle"
VALUES = json.loads((ORACLE / "expected.json").read_text(encoding="utf-8"))["values"]
BOOK, REFERENCE, PROCESS, PANEL, SCALE = (
    pl.read_csv(ORACLE / f"{name}.csv")
    for name in ("obligors", "reference", "process", "panel", "scale")
)
ANNUAL = {
    "target": "default",
    "cohort_month": 12,
    "frequency": "month",
    "reference": {"until": "2020-12"},
    "outcome_months": 12,
    "outcomes_as_of": date(2024, 12, 31),
}
SCALED = ANNUAL | {"grade": "grade", "master_scale": dict(zip("1234567", SCALE["pd"], strict=True))}
SIMULATED = {k: v for k, v in irb.SETTINGS.items() if k not in ("data", "period")}
LAST = col("month") == date(2024, 12, 31)
TITLE = "Event rates against the master scale"


@pytest.fixture(autouse=True)
def _no_charts(monkeypatch):
    monkeypatch.setattr("reportlib.sections.common._svg", lambda *_: "<svg/>")


@pytest.fixture
def simulated(make_portfolio):
    def build(edit=lambda frame: frame, settings=None, **options):
        frame = irb.simulate(0, **{"size": 3000} | options).rename({"snapshot": "month"})
        return make_portfolio(edit(frame), **SIMULATED | (settings or {}))

    return build


def dated(frame, year, month=12):
    return frame.with_columns(month=date(year, month, 28))


def sheet(section, caption):
    """The supervisor's table that has these words in its caption, by its first column."""
    (found,) = (table for table in section.supervisory if caption in table.caption)
    return {row[0]: row[1:] for row in found.rows}


def value(section, metric, subject="", period=None):
    (found,) = (
        m
        for m in section.measures
        if (m.metric, m.subject) == (metric, subject) and period in (None, m.period)
    )
    return found.value


def lights(section):
    return {finding.title: finding.status for finding in section.findings}


def expected(name):
    cells = np.array(VALUES[name]["value"], float)
    return pytest.approx(cells, rel=1e-9, abs=1e-12, nan_ok=True)


def test_the_supervisors_tables_match_the_oracle(make_portfolio):
    start = BOOK.select("id", "grade", "default", "exposure", pd="pd_grade")
    end = BOOK.filter(col("end_status").is_in(["rated", "other_model"]))
    end = end.select("id", grade="end_grade", pd=0.02, outdated=col("id") % 3 == 0)
    frames = [dated(REFERENCE.rename({"pd_model": "pd"}), 2020), dated(start, 2023)]
    frames += [dated(start.head(700), 2023, 6), dated(end, 2024)]
    frame = pl.concat(frames, how="diagonal_relaxed")
    more = {"id": "id", "exposure": "exposure", "initial_auc": 0.84, "outdated": "outdated"}
    portfolio = make_portfolio(frame, **SCALED, **more)

    *grades, total = sheet(rating.master_scale(portfolio), "test: 2023-12").values()
    n, defaults, _, pd, _, p_values = np.transpose(grades)[:6]
    assert (n, defaults) == (expected("grades.n"), expected("grades.defaults"))
    assert p_values == expected("jeffreys.by_grade") and list(pd) == SCALE["pd"].to_list()
    assert total[5] == expected("jeffreys.portfolio") and total[2] == BOOK["exposure"].sum()
    auc = sheet(ranking.ecb_test(portfolio), "2.5.4.1")
    assert auc["Variance s²"][0] == expected("grade.variance")
    assert auc["p-value"][0] == expected("ecb_auc_test.p")

    system = rating.rating_system(portfolio)
    for caption, name in (("counts", "counts"), ("z-tests: z", "z"), ("p-value", "p")):
        cells = np.array(list(sheet(system, caption).values()), float)[:, 1:]
        assert cells == expected(f"migration.{name}")
    upper, lower = sheet(system, "bandwidth").values()
    assert (upper[0], lower[0]) == (
        expected("migration.mwb_upper"),
        expected("migration.mwb_lower"),
    )
    spread = sheet(system, "2.5.5.3")
    assert spread["p-value"][0] == expected("concentration.p")
    assert spread["Herfindahl index"][0] == expected("concentration.hi_current")
    assert spread["Herfindahl index by exposure"][0] == expected("concentration.hi_exposure")


def test_three_years_are_pooled_as_the_oracle_has_it(make_portfolio):
    panel = PANEL.with_columns(month=pl.date("period", 12, 28), pd="pd_grade")
    frame = pl.concat([dated(panel, 2020), panel])
    auc = sheet(ranking.ecb_test(make_portfolio(frame, **SCALED)), "2.5.4.1")
    assert auc["Current AUC"][1] == expected("panel.ecb_aggregated.auc")
    assert auc["Variance s²"][1] == expected("panel.ecb_aggregated.variance")


def test_the_exclusions_match_the_oracle_and_leave_every_test(make_portfolio):
    flags = {name: name for name in ("outdated", "transferred", "technical_default")}
    flags |= {"deficient": "deficiency", "overridden": "override"}
    frame = pl.concat([dated(PROCESS, 2020), dated(PROCESS, 2023)])
    portfolio = make_portfolio(frame, **ANNUAL, **flags)
    section = data.annual_cohort(portfolio)
    steps = sheet(section, "2.5.1")
    sizes = [*steps["Performing customers (M)"], *steps["Tested against outcomes (N)"]]
    assert sizes == expected("process.M_N")
    assert portfolio.reference.n == portfolio.window.n == sizes[1]
    _, _, shares, pds, events = zip(*sheet(section, "2.5.2").values(), strict=True)
    assert shares[:3] == expected("process.share_outdated_transferred_deficient")
    assert shares[3:] == expected("process.share_override_technical")
    assert pds[:2] == expected("process.mean_pd_outdated_transferred")
    assert events[:2] == expected("process.defaults_outdated_transferred")
    assert lights(section) == {"Exclusions from the cohort": "amber"}
    process = rating.rating_system(portfolio)
    assert (value(process, "outdated_share"), value(process, "override_share")) == shares[::3]


@pytest.mark.parametrize("flag", ["outdated", "transferred"])
def test_defaults_that_an_exclusion_hides_are_a_finding(simulated, flag):
    hidden = simulated(
        lambda frame: changed(frame, LAST & (ROW % 50 == 0), default=1, **{flag: True})
    )
    _, found = data.annual_cohort(hidden).findings
    assert found.status == "amber" and f"{flag} ratings" in found.gist
    assert lights(data.annual_cohort(simulated())) == {"Exclusions from the cohort": "green"}


def test_a_cohort_that_is_excluded_as_a_whole_is_refused(simulated):
    with pytest.raises(DataError, match="left in the cohort of 2024"):
        simulated(lambda frame: changed(frame, LAST, outdated=True))


def test_a_customer_becomes_one_row_whatever_the_order(make_portfolio):
    rows = [
        ("a", 31, "2", 0.004, 0, 100, 0.2),
        ("a", 31, "2", 0.004, 0, 100, 0.2),  # a copy
        ("a", 31, "4", 0.025, 0, 300, 0.6),
        ("a", 31, "1", 0.001, 1, 100, None),
        ("a", 15, "7", 0.28, 0, 999, 0.9),  # an earlier date
        ("b", 31, "3", 0.01, 0, 50, 0.4),
        ("b", 31, None, 1.0, 1, 50, 0.4),  # one loan in default makes the customer so
        ("c", 31, "3", 0.01, 0, None, 0.4),
        (None, 31, "3", 0.01, 0, 10, 0.4),
        (None, 31, "3", 0.01, 0, 10, 0.4),
    ]
    names = ["id", "day", "grade", "pd", "default", "ead", "lgd"]
    year = pl.DataFrame(rows, names, orient="row")
    frame = pl.concat(year.with_columns(month=pl.date(y, 12, "day")) for y in (2020, 2023))
    settings = SCALED | {"id": "id", "exposure": "ead", "lgd": "lgd", "policy": {"min_cell": 1}}
    portfolio = make_portfolio(frame, **settings)
    kept = portfolio.current.rows.select("id", "grade", "pd", "default", "ead", "lgd").sort("id")
    assert kept.rows()[2:] == [("a", "4", 0.025, 1, 500, 0.5), ("c", "3", 0.01, 0, None, 0.4)]
    assert kept.height + sum(portfolio.excluded.values()) / 2 == len(rows)
    assert make_portfolio(frame.reverse(), **settings).digest == portfolio.digest


@pytest.mark.parametrize(
    ("spelling", "month", "label"),
    [
        (pl.date("year", col("quarter") * 3, 28), 6, "2023-06"),
        (pl.date("year", col("quarter") * 3, 28), 12, "2023-Q4"),
        (pl.format("{}-Q{}", "year", "quarter"), 12, "2023-Q4"),
        (col("year") * 100 + col("quarter") * 3, 3, "2023-03"),
    ],
)
def test_the_month_is_found_in_any_spelling(make_portfolio, spelling, month, label):
    calendar = pl.DataFrame({"year": [2020, 2023] * 4, "quarter": [1, 1, 2, 2, 3, 3, 4, 4]})
    frame = PROCESS.join(calendar, how="cross").with_columns(month=spelling)
    settings = ANNUAL | {"frequency": None, "cohort_month": month}
    (cohort,) = make_portfolio(frame, **settings).periods
    assert (cohort.label, cohort.n) == (label, PROCESS.height)


def test_a_snapshot_that_was_loaded_twice_is_raised_and_counts_once(simulated):
    once, twice = simulated(), simulated(lambda frame: pl.concat([frame, frame.filter(LAST)]))
    assert twice.judged.digest == once.judged.digest
    assert lights(population.data_quality(twice))["Duplicate rows"] == "amber"


def test_the_weeks_of_the_month_are_one_cohort(make_portfolio):
    weeks = pl.date_range(date(2020, 11, 6), date(2021, 12, 31), "1w", eager=True).to_frame("month")
    frame = PROCESS.join(weeks, how="cross")
    (cohort,) = make_portfolio(frame, **ANNUAL | {"frequency": None, "id": "id"}).periods
    assert (cohort.label, cohort.n) == ("2021-12", PROCESS.height)


def test_dates_of_default_and_frequencies_give_the_same_back_test(simulated):
    def lines(*arguments):
        found = sheet(rating.master_scale(simulated(*arguments)), "test: 2024")
        return [(*row[:2], row[5]) for row in found.values()]

    def with_dates(frame):
        day = pl.when(col("default") == 1).then(col("month").dt.offset_by("100d"))
        return pl.concat(
            [frame.with_columns(day=None), frame.with_columns(day=day, ead=1.0)],
            how="vertical_relaxed",
        )

    def counted(frame):
        return frame.group_by(pl.exclude("obligor", "ead", "leverage", "coverage")).len()

    unused = dict.fromkeys(("id", "exposure", "lgd", "asset_class", "features"))
    plain = pytest.approx(np.array(lines()))
    assert lines(with_dates, {"target": None, "event_date": "day"}) == plain
    assert lines(counted, unused | {"weight": "len", "weight_kind": "frequency"}) == plain


def test_an_excluded_row_is_in_the_hash_and_a_later_outcome_is_not(simulated):
    settings = {"technical_default": "technical"}

    def digest(rows, **values):
        return simulated(
            lambda frame: changed(frame.with_columns(technical=False), rows, **values), settings
        ).digest

    immature = col("month") == date(2025, 12, 31)
    later = digest(immature, default=1, technical=True)
    assert digest(LAST) == later != digest(LAST & col("outdated"), default=1)


def test_each_p_value_follows_from_its_printed_line(simulated):
    section = rating.master_scale(simulated())
    printed = next(block for block in section.blocks if isinstance(block, Table))
    for _, n, defaults, _, pd, _, p_value in printed.rows:
        law = stats.beta(defaults + 0.5, n - defaults + 0.5)
        assert p_value == pytest.approx(law.cdf(float(pd[:-1]) / 100), abs=1e-4)
    assert lights(section) == {TITLE: "green", irb.FIT: "green"}
    frame = irb.simulate(0, 3000).filter(~col("outdated"), ~col("transferred"), rating="R8")
    years = frame.group_by("snapshot").agg(col("default").mean()).sort("snapshot").head(5)
    assert value(section, "long_run_rate", "R8") == pytest.approx(years["default"].mean())


def test_a_scale_that_is_too_low_is_red_though_the_scores_are_right(simulated):
    low = {grade: pd / 2 for grade, pd in SIMULATED["master_scale"].items()}
    assert lights(rating.master_scale(simulated(settings={"master_scale": low})))[TITLE] == "red"


def test_a_grade_that_is_red_in_the_long_run_stops_a_green(simulated):
    rows = (col("rating") == "R3") & (ROW % 50 == 0) & col("default").is_not_null()
    policy = {"finding_p_value": {"amber": 1e-30, "red": 1e-31}}  # too strict to be raised
    portfolio = simulated(lambda frame: changed(frame, rows, default=1), {"policy": policy})
    verdict = rating.master_scale(portfolio).findings[0]
    assert verdict.status == "not_assessable" and "grade R3 stands out" in verdict.text


def test_a_bad_latest_year_is_not_averaged_away(simulated):
    portfolio = simulated(lambda frame: changed(frame, LAST & (ROW % 80 == 0), default=1))
    verdict = rating.master_scale(portfolio).findings[0]
    assert verdict.status == "red" and "in 2024 alone stands out" in verdict.text


def test_pds_that_do_not_fit_are_raised_but_not_those_of_overrides(simulated):
    assert lights(rating.master_scale(simulated(misfits=0.2)))[irb.FIT] == "red"
    by_model = col("model_rating").replace_strict(SIMULATED["master_scale"]) * 1.2
    verdict = rating.master_scale(simulated(lambda f: f.with_columns(pd=by_model))).findings[1]
    assert verdict.status == "green" and "the PD has not followed the grade" in verdict.text


@pytest.mark.parametrize("has_scale", [True, False])
def test_bad_upgrades_are_red_even_where_the_score_is_the_models_own(simulated, has_scale):
    by_model = col("model_rating").replace_strict(SIMULATED["master_scale"])
    settings = {} if has_scale else {"master_scale": None, "grades": irb.GRADES.tolist()}
    portfolio = simulated(lambda f: f.with_columns(pd=by_model), settings, upgrades=7, size=8000)
    section = rating.overrides(portfolio)
    assert lights(section) == {irb.OVERRIDES: "red"}
    rows = portfolio.window.rows.with_columns(col("rating", "model_rating").to_physical().cast(int))
    up = rows.filter(col("rating") < col("model_rating"))
    assert value(section, "override_rate", "Upgraded") == pytest.approx(up["default"].mean())
    notches = (up["model_rating"] - up["rating"]).mean()
    assert value(section, "override_notches", "Upgraded") == pytest.approx(notches)
    for when, name in (("before", "model_rating"), ("after", "rating")):
        bad, good = (rows.filter(default=flag)[name] for flag in (1, 0))
        gini = 2 * stats.mannwhitneyu(bad, good).statistic / (len(bad) * len(good)) - 1
        assert value(section, f"gini_{when}_override") == pytest.approx(gini)


def test_a_bad_year_is_not_put_down_to_the_overrides(simulated):
    section = rating.overrides(simulated(understated=4, size=8000))
    assert value(section, "override_rate", "Downgraded") > 3 * value(
        section, "override_pd", "Downgraded"
    )
    assert lights(section)[irb.OVERRIDES] not in ("amber", "red")


def test_a_few_customers_get_no_line(simulated):
    def few(frame):
        frame = changed(frame, col("rating").is_in(["R1", "R2"]), rating=pl.lit("R3"))
        frame = changed(frame, LAST & (ROW % 1000 == 0), rating=pl.lit("R1"))
        frame = frame.with_columns(model_rating=pl.lit("R1"), outdated=ROW % 1000 == 1)
        return changed(frame, ROW % 20 > 0, model_rating=col("rating")).with_columns(
            model_rating=pl.when(LAST & (ROW % 1000 == 0))
            .then(pl.lit("R2"))
            .otherwise("model_rating")
        )

    portfolio = simulated(few)
    scale, moves = rating.master_scale(portfolio), rating.overrides(portfolio)
    assert min(m.n for m in (*scale.measures, *moves.measures) if m.n) >= 10
    assert "R1 to R3" in sheet(scale, "test: 2024")
    assert not {"R1", "R3", "Upgraded"} & {m.subject for m in (*scale.measures, *moves.measures)}
    cohort = data.annual_cohort(portfolio)
    assert sheet(cohort, "2.5.2")["Outdated rating"][::4] == [3, None]


def test_the_supervisor_gets_empty_grades_too(simulated):
    portfolio = simulated(lambda frame: frame.filter(col("rating") != "R4"))
    lines = sheet(rating.master_scale(portfolio), "test: 2024")
    assert list(lines) == [*irb.GRADES, "Portfolio"] and lines["R4"][:4] == [0, 0, None, 0.0035]


def test_the_effect_on_capital_is_that_of_the_formula(simulated):
    portfolio = simulated(understated=2, size=8000)
    section, rows = rating.capital(portfolio), portfolio.current.rows

    def weighted(factor):
        return (rows["ead"] * risk_weight(factor * rows["pd"], 0.45, "corporate")).sum()

    assert value(section, "rwea") == pytest.approx(weighted(1))
    (change,) = (m for m in section.measures if m.metric == "rwea_change")
    assert 0 < change.lower < weighted(2) / weighted(1) - 1 < change.upper


@pytest.mark.parametrize(
    ("edit", "settings"),
    [
        (lambda f: f.with_columns(default=col("default") * ~(ROW > 600)), {}),
        (lambda f: f, {"outcomes_as_of": date(2022, 12, 31)}),
        (lambda f: f.filter((ROW < 600) | (ROW % 100 == 0)), {}),
        (lambda f: changed(f, ROW > 600, rating=None, ead=None), {}),
        (lambda f: changed(f, ROW % 9 == 0, rating=None, model_rating=None), {}),
        (lambda f: f.with_columns(model_rating="rating"), {"id": None}),
        (lambda f: f.with_columns(w=ROW % 3), {"weight": "w", "philosophy": "through_the_cycle"}),
        (lambda f: f, {"cohort_month": None, "transferred": None, "where": "sector = 'trade'"}),
        (lambda f: f, {"score_kind": "higher_is_riskier", "asset_class": None}),
        (lambda f: f, dict.fromkeys(("grade", "master_scale", "grade_before_override"))),
    ],
)
def test_odd_books_give_a_report(report, edit, settings):
    frame = edit(irb.simulate(0, 300).rename({"snapshot": "month"}))
    found = report(frame, **SIMULATED | {"features": None, "segments": None} | settings)
    assert found.overall in ("not_assessable", "amber", "red")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"master_scale": {"1": 0.2, "2": 0.1}}, "start with the safest"),
        ({"master_scale": {"1": 0.2, "D": 1}}, "list a default grade under missing"),
        ({"grades": ["1", "2"]}, "different grades"),
        ({"grade": None}, "grade is missing"),
        ({"asset_class": "corporate"}, "exposure is missing, and asset_class needs it"),
        ({"cohort_month": None, "transferred": "transferred"}, "cohort_month is missing"),
        ({"outcome_months": 24}, "at most 12"),
        ({"grade_before_override": "grade"}, "own column"),
        ({"cohort_month": 6}, "no date in that month"),
    ],
)
def test_settings_that_do_not_fit_are_refused(make_portfolio, settings, message):
    with pytest.raises((SettingsError, DataError), match=message):
        make_portfolio(dated(BOOK.rename({"pd_grade": "pd"}), 2020), **SCALED | settings)


def test_a_model_without_these_settings_shows_and_signs_none_of_it(
    make_portfolio, loans, simulated
):
    plain, own = make_portfolio(loans(100)), {"override_gap", "off_scale_share"}
    for call in (data.annual_cohort, rating.master_scale, rating.overrides, rating.capital):
        section = call(plain)
        assert not (section.shown or section.measures or section.supervisory or section.not_run)
    assert not own & cover(plain).limits.keys() and own < cover(simulated()).limits.keys()
    assert "grade" not in str(appendix.limits(plain)) and "grade" in str(
        appendix.limits(simulated())
    )


def test_a_notebook_without_the_cells_that_the_settings_ask_for_is_not_green(simulated):
    portfolio = simulated()
    chapters = [
        Section(name, findings=[Finding(name, "green", "", True)])
        for name in cover(portfolio).chapters
    ]
    results = [cover(portfolio), *chapters, rating.overrides(portfolio), placeholders.not_run()]
    outcome, (*_, not_run) = complete(results, [])
    assert outcome.overall == "not_assessable"
    assert outcome.rows[0]["reason"].endswith(
        "Not tested: annual cohort, back-test by grade, effect on capital."
    )
    assert "no cell rating.master_scale(portfolio)" in repr(not_run)

    results += [data.annual_cohort(portfolio), rating.master_scale(portfolio).brief()]
    missing = [each for each in complete(results, [])[0].findings if "no cell" in each.text]
    assert [(each.title, each.required) for each in missing] == [("Effect on capital", False)]
