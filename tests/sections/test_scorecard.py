"""A scorecard's settings and chapters, against Fairlearn, scikit-learn and planted faults."""

from datetime import date
from functools import cache

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from fairlearn import metrics as fair
from polars import col
from polars.testing import assert_frame_equal
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import reportlib
from benchmarks import scorecards as trials
from reportlib.config.load import setup_for_frame
from reportlib.data.book import open_book
from reportlib.data.load import load_rows
from reportlib.data.simulate_applications import CUTOFF, SCORECARD, simulate_applications
from reportlib.errors import InputError
from reportlib.render.assembly import summary
from reportlib.sections import (
    appendix,
    calibration,
    data,
    diagnosis,
    estimation,
    population,
    ranking,
    scorecard,
)
from reportlib.sections.opening import cover
from tests.reports import ROW, changed

SETTINGS = trials.SETTINGS | {"frequency": "quarter"}
WINDOW, RECENT, LAST = "2024-Q1..2024-Q4", "2025-Q1..2025-Q4", "2025-Q4"
DAY, YEAR, FAILS = col("application_date"), trials.YEAR, trials.FAILS
IN_LAST = DAY.ge(date(2025, 10, 1))
PD = 1 / (1 + 50 * 2 ** ((col("points") - 600) / 20))
PLAIN = dict.fromkeys(("decision", "scaling", "bins", "protected", "challengers"))
BY_PD = PLAIN | {"score": "pd", "cutoff": 0.05}


@pytest.fixture(autouse=True)
def _no_charts(monkeypatch):
    monkeypatch.setattr("reportlib.sections.common._svg", lambda *_, **__: "<svg/>")


@cache
def applications(slips=False):
    frame = simulate_applications(400, slips=slips, seed=2)
    return frame.with_columns(pd=PD, weight=1.0 + ROW % 3)


def booked():
    return applications().filter("approved")


def portfolio_of(frame, **settings):
    setup = setup_for_frame("m", SETTINGS | settings, {})
    return open_book(setup, load_rows(setup, frame)).portfolio()


def value(found, metric, period=WINDOW, segment="", subject=""):
    rows = found.to_frame().filter(metric=metric, period=period, segment=segment, subject=subject)
    return rows["value"].item()


def lights(found):
    return {finding.title: finding.status for finding in found.findings}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score_kind": "probability"}, 'Set score_kind to "higher_is_safer"'),
        ({"bins": {"incme": [1]}}, "Did you mean 'income'"),
        ({"bins": {"income": [2, 1]}}, "rising order"),
        ({"bins": {"channel": [1]}, "features": ["channel"]}, "must hold numbers"),
        ({"decision": "default_flag"}, "column of its own"),
        ({"decision": "channel"}, "approved and declined"),
        ({"protected": {"default_flag": 1}}, "Remove it"),
        ({"protected": {"sex": "man"}}, "It holds 'Female', 'Male'"),
        ({"protected": {"income": 40000}}, "ages into bands"),
        ({"decision": "declined"}, "must be 1 or yes for an approval"),
        ({"cutoff": 0.05}, r"cutoff is 0.05, but the scores in 'points' run from about \d+ to"),
        ({"cutoff": 5000, "decision": None}, "on the scale of the score"),
        ({"kind": "lifetime_pd", "horizons": {12: "pd"}}, 'need kind = "pd"'),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        portfolio_of(applications().with_columns(declined=~col("approved")), **settings)


def test_a_cutoff_that_explains_no_decline_stops_a_green():
    frame = changed(applications(), ROW == 0, points=0)
    found = scorecard.approvals_and_overrides(portfolio_of(frame, cutoff=0.05))
    (stop,) = (finding for finding in found.findings if finding.required)
    assert (stop.title, stop.status) == ("Cut-off against the decisions", "not_assessable")


def test_a_cutoff_may_lie_just_under_all_scores_if_those_who_fail_have_none():
    frame = changed(applications(), FAILS, points=None, approved=False)
    frame = changed(frame, ~col("approved"), points=None)
    found = scorecard.approvals_and_overrides(portfolio_of(frame))
    assert not any(finding.required for finding in found.findings)


@pytest.mark.parametrize("key", ["decision", "scaling", "bins", "protected"])
def test_each_setting_brings_the_notebook(key):
    settings = SETTINGS | PLAIN | {"score_kind": "higher_is_safer"}
    assert setup_for_frame("m", settings, {}).model.traits.notebook == "validation"
    portfolio = portfolio_of(applications(), **settings | {key: SETTINGS[key]})
    assert portfolio.model.traits.notebook == "scorecard"
    assert "fairness" in cover(portfolio, chapters={"mine": "Mine"}).chapters


def test_only_the_limits_that_apply_are_printed_and_signed():
    new = {"approval_shift", "override_rise", "low_side_overrides", "adverse_impact"}
    new.add("inversion_gap")
    plain, full = portfolio_of(booked(), **BY_PD), portfolio_of(applications())
    assert cover(full).limits.keys() - cover(plain).limits.keys() == new
    assert (
        len(appendix.limits(full).blocks[1].rows) == len(appendix.limits(plain).blocks[1].rows) + 5
    )


@pytest.mark.parametrize("outcome", [None, 0, 1])
def test_declined_rows_are_no_fault_and_never_have_an_outcome(outcome):
    frame = changed(applications(), ~col("approved"), default_flag=outcome)
    words = pl.when("approved").then(pl.lit("Accept")).otherwise(pl.lit("DECLINED"))
    frame = changed(frame, ~col("approved") & (ROW % 2 == 0), points=None)
    portfolio = portfolio_of(frame.with_columns(approved=words))
    found, declined = data.reconciliation(portfolio), frame.height - booked().height
    assert lights(found) == {"Completeness": "green"}
    totals = dict(found.to_frame().filter(period="").select("metric", "value").rows())
    assert totals["rows_declined"] == declined
    assert totals["rows_read"] == declined + totals["rows_immature"] + totals["rows_tested"]
    assert totals.get("rows_noted") == (declined if outcome else None)
    assert portfolio.window.tested.n == booked().filter(YEAR == 2024).height


def test_booked_rows_without_an_outcome_are_still_a_fault():
    found = data.reconciliation(
        portfolio_of(changed(applications(), ROW % 9 == 0, default_flag=None))
    )
    assert lights(found)["Applications without an outcome"] == "amber"


def test_a_period_that_approves_few_is_mature():
    is_cut = (DAY.dt.quarter() == 2) & (YEAR == 2024) & (ROW % 4 > 0)
    frame = changed(applications(), is_cut, approved=False, default_flag=None)
    assert len(portfolio_of(frame).mature) == 4


@pytest.mark.parametrize("dates", [{}, {"event_date": "defaulted", "target": None}])
def test_estimates_are_of_the_booked_and_drift_is_of_all(dates):
    day = pl.when(col("default_flag") == 1).then(DAY + pl.duration(days=40 + ROW % 280))
    frame = applications().with_columns(defaulted=day)
    settings = dates | {"features": None, "bins": None}
    both = portfolio_of(frame, **settings)
    alone = portfolio_of(frame.filter("approved"), **settings, decision=None)
    found, expected = estimation.estimates(both), estimation.estimates(alone)
    for method in ["cbpe", *["early_outcomes"] * bool(dates)]:
        key = "estimated_gini", "2025-Q2", "", method
        assert value(found, *key) == pytest.approx(value(expected, *key))
    drift = population.score_drift(both)
    assert drift.to_frame().filter(metric="psi")["n"].unique().item() == 1200
    assert drift.details[0].note.startswith("All applications")
    assert ranking.by_period(both).blocks[-1].note.startswith("Booked applications only")


def test_a_booked_reference_is_compared_with_booked_rows():
    portfolio = portfolio_of(applications().filter(col("approved") | (YEAR > 2023)))
    alone = portfolio_of(booked(), decision=None)
    for call, metric in (
        (population.score_drift, "psi"),
        (population.joint_drift, "pca_error"),
        (scorecard.characteristic_analysis, "score_shift"),
    ):
        found = call(portfolio)
        assert value(found, metric, LAST) == pytest.approx(value(call(alone), metric, LAST))
        assert not {"amber", "red"} & set(lights(found).values())
    assert population.score_drift(portfolio).details[0].note.startswith("Booked applications only")
    assert "the reference" not in scorecard.strategy(portfolio).blocks[1].text
    assert value(scorecard.approvals_and_overrides(portfolio), "approval_rate", "reference") is None


@pytest.mark.parametrize("weight", [None, "weight"])
def test_precision_and_recall_against_scikit_learn(weight):
    found = ranking.at_cutoff(portfolio_of(booked(), **BY_PD, weight=weight))
    quarter = (YEAR == 2024) & (DAY.dt.quarter() == 3)
    for period, chosen in (
        (WINDOW, YEAR == 2024),
        ("reference", YEAR == 2023),
        ("2024-Q3", quarter),
    ):
        rows = booked().filter(chosen)
        y, flag, w = rows["default_flag"], rows["pd"] >= 0.05, rows[weight] if weight else None
        for metric, score in (("precision", precision_score), ("recall", recall_score)):
            assert value(found, metric, period) == pytest.approx(score(y, flag, sample_weight=w))
        assert value(found, "alert_rate", period) == pytest.approx(np.average(flag, weights=w))
    rows = booked().filter(YEAR == 2024)
    amounts = rows["exposure"] * (rows[weight] if weight else 1)
    caught = recall_score(rows["default_flag"], rows["pd"] >= 0.05, sample_weight=amounts)
    assert value(found, "value_caught") == pytest.approx(caught)
    assert not found.findings and not any(each.status for each in found.measures[:4])


@pytest.mark.parametrize("settings", [{}, BY_PD | {"protected": SETTINGS["protected"]}])
def test_groups_against_fairlearn(settings):
    frame = applications(slips=True) if not settings else booked()
    found = scorecard.protected_groups(portfolio_of(frame, **settings, weight="weight"))
    flag = col("pd") >= 0.05 if settings else FAILS
    frame = frame.with_columns(flag=flag, yes=~flag if settings else col("approved"))

    def by_sex(metric, rows, truth, predicted):
        columns = {"y_true": rows[truth].to_numpy(), "y_pred": rows[predicted].to_numpy()}
        weights = {"sample_weight": rows["weight"].to_numpy()}
        groups = rows["sex"].to_list()
        return fair.MetricFrame(
            metrics=metric, sensitive_features=groups, sample_params=weights, **columns
        ).by_group

    for period, chosen in ((WINDOW, YEAR == 2024), (RECENT, YEAR == 2025), (LAST, IN_LAST)):
        rates = by_sex(fair.selection_rate, frame.filter(chosen), "yes", "yes")
        assert value(found, "approval_rate", period, "sex=Male") == pytest.approx(rates["Male"])
        ratio = value(found, "adverse_impact_ratio", period, "sex=Female")
        assert ratio == pytest.approx(rates["Female"] / rates["Male"])
    tested = frame.filter(YEAR == 2024, "approved")
    for metric in (fair.false_positive_rate, fair.false_negative_rate):
        expected = by_sex(metric, tested, "default_flag", "flag")["Female"]
        assert value(found, metric.__name__, WINDOW, "sex=Female") == pytest.approx(expected)
    for metric, expected in (
        ("gini", 2 * by_sex(roc_auc_score, tested, "default_flag", "pd") - 1),
        ("predicted_rate", by_sex(fair.mean_prediction, tested, "default_flag", "pd")),
    ):
        ours = value(found, metric, WINDOW, "sex=Female", "protected")
        assert ours == pytest.approx(expected["Female"])


@pytest.mark.parametrize(("declined", "light"), [(3, "green"), (12, "amber")])
def test_the_latest_period_alone_must_be_shown_to_lie_under_the_limit(declined, light):
    is_declined = IN_LAST & (col("age") == "Under 25") & (ROW % 20).lt(declined)
    frame = changed(applications(), is_declined, approved=False)
    found = scorecard.protected_groups(portfolio_of(frame))
    assert value(found, "adverse_impact_ratio", LAST, "age=Under 25") < 0.8
    assert lights(found)["Adverse impact"] == light


def test_a_protected_column_is_no_feature():
    found = population.feature_drift(portfolio_of(applications())).to_frame()
    assert set(found["subject"]) == {"", *SCORECARD}


def test_overrides_are_counted_and_raised_before_any_outcome():
    frame = applications(slips=True)
    found = scorecard.approvals_and_overrides(portfolio_of(frame))
    for period, chosen in ((WINDOW, YEAR == 2024), (LAST, IN_LAST)):
        rows = frame.filter(chosen)
        low, high = rows.filter(FAILS)["approved"], ~rows.filter(~FAILS)["approved"]
        assert value(found, "approval_rate", period) == pytest.approx(rows["approved"].mean())
        assert value(found, "low_side_override_rate", period) == pytest.approx(low.mean())
        assert value(found, "high_side_override_rate", period) == pytest.approx(high.mean())
    overrides = booked().filter(FAILS, YEAR == 2024)["default_flag"].mean()
    assert value(found, "low_side_override_event_rate") == pytest.approx(overrides)
    assert list(lights(found).values()) == ["green", "red", "green"]
    sound = scorecard.approvals_and_overrides(portfolio_of(applications()))
    assert set(lights(sound).values()) == {"green"}


def test_overrides_that_were_always_high_are_raised():
    frame = changed(applications(), FAILS & (ROW % 3 == 0), approved=True, default_flag=0)
    assert (
        lights(scorecard.approvals_and_overrides(portfolio_of(frame)))["Low-side overrides"]
        == "red"
    )


def test_rows_without_a_decision_are_raised():
    frame = changed(applications(), IN_LAST, approved=None)
    found = scorecard.approvals_and_overrides(portfolio_of(frame))
    assert lights(found)["Applications without a decision"] == "amber"


@pytest.mark.parametrize("score", ["points", "pd"])
def test_the_decisions_settle_whether_a_score_on_the_cutoff_passes(score):
    frame = applications().with_columns(points=(col("points") / 5).ceil() * 5).with_columns(pd=PD)
    settings = {"score": "pd", "scaling": None, "challengers": None} if score == "pd" else {}
    figures = []
    for points in (CUTOFF, CUTOFF + 5):  # the best that fail, and the worst that pass
        cutoff = frame.filter(points=points)[score][0]
        portfolio = portfolio_of(frame, **settings, cutoff=cutoff)
        found, curve = scorecard.approvals_and_overrides(portfolio), scorecard.strategy(portfolio)
        assert set(lights(found).values()) == {"green"}
        figures.append(
            (
                value(found, "low_side_override_rate"),
                value(ranking.at_cutoff(portfolio), "recall"),
                value(curve, "strategy_approval_rate", subject=f"{cutoff:.10g}"),
            )
        )
    assert figures[0] == pytest.approx(figures[1])


@pytest.mark.parametrize("protected", [{"sex": "male"}, None])
def test_without_decisions_a_score_on_the_cutoff_is_flagged(protected):
    frame = booked().with_columns(points=col("points") // 20 * 20)
    settings = PLAIN | {"score_kind": "higher_is_safer", "protected": protected, "cutoff": 580}
    found = ranking.at_cutoff(portfolio_of(frame, **settings))
    points = frame.filter(YEAR == 2024)["points"]
    flagged = points <= 580
    assert value(found, "alert_rate") == pytest.approx(flagged.mean())


@pytest.mark.parametrize(
    "name", ["high_side", "bad_overrides", "odds", "pdo", "reversal", "impact"]
)
def test_planted_faults_are_raised(name):
    trial = trials.TRIALS[name]
    found = trials.CHAPTERS[trial.raises](portfolio_of(trials.simulate(trial, 0)))
    assert lights(found)[trial.raises] in ("amber", "red")


def test_scaled_points_are_judged_as_their_pds():
    scaled, by_pd = portfolio_of(booked()), portfolio_of(booked(), **BY_PD)
    found, expected = (calibration.against_outcomes(x).to_frame() for x in (scaled, by_pd))
    assert_frame_equal(*(x.drop("reason").sort(pl.all()) for x in (found, expected)))


def test_the_fitted_scaling_against_statsmodels():
    rows = booked().filter(YEAR == 2024)
    terms = sm.add_constant(rows["points"].to_numpy() - 600.0)
    fit = sm.Logit(1 - rows["default_flag"].to_numpy(), terms).fit(disp=False)
    found = scorecard.fitted_scaling(portfolio_of(applications())).to_frame().filter(period=WINDOW)
    odds, pdo = found.select("value", "lower", "upper").rows()
    assert odds == pytest.approx(np.exp([fit.params[0], *fit.conf_int()[0]]), rel=0.005)
    assert pdo == pytest.approx(np.log(2) / [fit.params[1], *fit.conf_int()[1][::-1]])


def test_the_curve_of_cut_offs():
    found = scorecard.strategy(portfolio_of(booked(), **BY_PD | {"bins": {"pd": [0.01, 0.03]}}))
    for cutoff in (0.01, 0.03, 0.05):
        rows = booked().filter(YEAR == 2024)
        passed = rows.filter(col("pd") < cutoff)["default_flag"]
        ours = [
            value(found, f"strategy_{m}_rate", subject=str(cutoff)) for m in ("approval", "event")
        ]
        assert ours == pytest.approx([len(passed) / rows.height, passed.mean()])
    assert "Extrapolated" not in found.blocks[-1].rows[-1]

    found = scorecard.strategy(portfolio_of(applications()))
    rows = found.blocks[-1].rows
    assert [row[-1] == "Extrapolated" for row in rows] == [
        row[0] == "None" or float(row[0]) < CUTOFF for row in rows
    ]
    assert rows[-1][2] == pytest.approx(applications()["pd"].mean(), rel=0.25)


def test_swap_sets():
    frame = booked().with_columns(other=col("pd") * (1 - (ROW * 0.618034 % 1) / 2))
    found = scorecard.swap_sets(portfolio_of(frame, **BY_PD | {"challengers": ["other"]}))
    rows, passes = frame.filter(YEAR == 2024), col("pd") < 0.05
    other = col("other").rank() <= passes.sum()
    for name, chosen in (("swap_in", other & ~passes), ("swap_out", passes & ~other)):
        events = rows.filter(chosen)["default_flag"]
        ours = [value(found, f"{name}_{m}", subject="other") for m in ("share", "event_rate")]
        assert ours == pytest.approx([len(events) / rows.height, events.mean()])


def test_the_shift_in_the_mean_score_is_split_exactly():
    frame = applications(slips=True)
    portfolio = portfolio_of(frame)
    found = scorecard.characteristic_analysis(portfolio)
    for name, (edges, points) in SCORECARD.items():
        before, now = (
            np.array(points)[np.searchsorted(edges, frame.filter(chosen)[name])].mean()
            for chosen in (YEAR == 2023, IN_LAST)
        )
        assert value(found, "score_shift", LAST, subject=name) == pytest.approx(now - before)
    top = booked().filter(YEAR == 2024, col("income") > 60000)["default_flag"].mean()
    key = WINDOW, "income=≥ 60,001", "income"
    assert value(found, "characteristic_event_rate", *key) == pytest.approx(top)
    assert value(population.feature_power(portfolio), "bin_event_rate", *key) == pytest.approx(top)


def shown(found, metric):
    return found.to_frame().filter(metric=metric).drop_nulls("value")


def test_a_small_group_is_not_named_and_does_not_follow_from_the_others():
    frame = changed(applications(), ROW % 1500 == 0, sex=pl.lit("Diverse"))
    found = scorecard.protected_groups(portfolio_of(frame, protected={"sex": "male"}))
    assert "Diverse" not in found.to_frame().write_csv()
    for (period,), rows in shown(found, "approval_rate").group_by("period"):
        assert rows["n"].sum() in (1200, 4800), period


@pytest.mark.parametrize("every", [1500, 300])  # too few in a year, and only in a quarter
def test_a_few_rows_with_no_group_leave_each_period_its_ratio_and_key(every):
    frame = changed(applications(), ROW % 5 == 0, sex=pl.lit("Male"))
    frame = changed(frame, ROW % every == 0, sex=None)
    found = scorecard.protected_groups(portfolio_of(frame, protected={"sex": "male"}))
    ratios = shown(found, "adverse_impact_ratio")
    assert ratios["segment"].to_list() == ["sex=Female"] * 11
    is_male = col("sex").eq_missing("Male")
    female, male = (frame.filter(IN_LAST, x)["approved"].mean() for x in (~is_male, is_male))
    assert ratios.filter(period=LAST)["value"].item() == pytest.approx(female / male)


def test_a_compared_group_that_is_too_small_is_not_taken_for_the_one_that_it_joins():
    frame = changed(applications(), ROW % 1500 == 0, sex=pl.lit("Diverse"))
    found = scorecard.protected_groups(portfolio_of(frame, protected={"sex": "diverse"}))
    assert lights(found)["Adverse impact"] == "not_assessable"


def test_a_group_that_is_small_in_one_period_is_hidden_in_another_too():
    is_third = pl.when(IN_LAST).then(ROW % 400 == 0).otherwise(ROW % 20 == 0)
    frame = changed(applications(), is_third, sex=pl.lit("Diverse"))
    found = scorecard.protected_groups(portfolio_of(frame, protected={"sex": "male"}))
    rates = shown(found, "approval_rate").filter(col("period").str.starts_with("2025"))
    whole, periods = rates.filter(period=RECENT), rates.filter(col("period") != RECENT)
    left = [
        n - periods.filter(segment=key)["n"].sum() for key, n in whole.select("segment", "n").rows()
    ]
    left += [1200 - n for n in periods.group_by("period").agg(col("n").sum())["n"]]
    assert whole.height == 3 and periods.height > 4
    assert all(n == 0 or n >= 10 for n in left)


def test_the_outcomes_of_a_few_overrides_are_not_given_away():
    few = FAILS & col("approved") & (YEAR == 2024)
    frame = changed(applications(), few & (few.cum_sum() > 2), approved=False, default_flag=None)
    portfolio = portfolio_of(frame)
    for call, metric in (
        (scorecard.approvals_and_overrides, "booked_safe_side_event_rate"),
        (ranking.at_cutoff, "precision"),
        (scorecard.protected_groups, "false_negative_rate"),
    ):
        assert shown(call(portfolio), metric).filter(period=WINDOW).is_empty()
    for call in (scorecard.strategy, scorecard.swap_sets):
        rates = (
            call(portfolio)
            .to_frame()
            .filter(col("metric").str.ends_with("event_rate"), period=WINDOW)
        )
        assert portfolio.window.tested.n - rates["n"].sum() >= 10


def test_nor_do_the_estimates_give_away_those_of_the_reference():
    few = FAILS & col("approved") & (YEAR == 2023)
    frame = changed(applications(), few & (few.cum_sum() > 2), approved=False, default_flag=None)
    found = estimation.estimates(portfolio_of(frame, features=None, bins=None))
    assert shown(found, "true_positive_share").is_empty()
    (cells,) = (b.rows for b in found.blocks if "cut-off" in getattr(b, "caption", ""))
    assert {row[1] for row in cells} == {None}


def test_a_period_that_books_a_few_shows_no_event_rate():
    is_cut = (DAY.dt.quarter() == 4) & (YEAR == 2023) & (ROW % 400 > 0)
    frame = changed(applications(), is_cut, approved=False, default_flag=None)
    found = data.reconciliation(portfolio_of(frame, reference={"until": "2023-Q3"}))
    assert "2023-Q4" not in shown(found, "event_rate")["period"]


@pytest.mark.parametrize("notebook", ["", "monitoring", "validation"])
def test_no_notebook_is_greener_without_saying_so(notebook):
    settings = SETTINGS | {"notebook": notebook, "features": ["income"], "bins": None}
    report = reportlib.validate(applications(slips=True), **settings)
    if notebook == "validation":
        assert all(name in report.reason.split(".")[0] for name in ("decisions", "protected"))
        assert (
            "Not tested: decisions, choice of cut-off, characteristics, protected" in report.reason
        )
    else:
        assert report.overall == "red" and "low-side overrides" in report.reason
    assert report.results.filter(section="data", status="amber").is_empty()


def test_the_summary_says_which_rows_performance_is_on():
    sections = [ranking.by_period(portfolio := portfolio_of(applications()))]
    assert "alone, with booked rows only." in summary._key_figures(cover(portfolio), sections).note


def test_a_wrong_scaling_is_diagnosed_as_the_level():
    settings = {"scaling": {"points": 600, "odds": 150, "pdo": 20}, "features": None, "bins": None}
    found = diagnosis.explain(portfolio_of(applications(), **settings)).to_frame()
    assert found.filter(metric="remedy")["subject"].item() == "recalibrate"
    rate = booked().filter(YEAR == 2024)["default_flag"].mean()
    assert found.filter(metric="recalibrated_rate")["value"].item() == pytest.approx(rate, rel=0.3)
