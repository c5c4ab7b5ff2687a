from dataclasses import replace

import numpy as np
import pandas
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import reportlib as rl
from benchmarks.causes import FEATURES, plant


def explained(book, **options):
    months = book.frame["month"].unique().sort()
    old, new = (book.frame.filter((pl.col("month") < months[12]) == was) for was in (True, False))
    columns = {"target": "y", "score": "pd", "features": FEATURES, "period": "month"}
    return rl.explain_change(old, new, **columns | options), old, new


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    "fault", ["stops", "reverses", "empty", "constant", "level", "slope", "mix"]
)
def test_the_planted_fault_is_the_main_cause(fault, seed):
    book = plant(fault, seed, events=1000)
    found, *_ = explained(book)
    assert next(iter(found.shares)) == book.cause
    assert sum(found.shares.values()) == pytest.approx(1)
    point = found.change_point
    assert f"{point.earliest}"[:7] <= book.first_bad <= f"{point.latest}"[:7]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_planted_segment_is_found_by_both_conditions(seed):
    book = plant("segment", seed, events=1000)
    found, *_ = explained(book)
    assert {part.split()[0] for part in found.rules[0].split(" and ")} == set(book.segment)
    assert found.weak_segments["ratio"][0] > 2


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_model_has_no_cause(seed):
    found, *_ = explained(plant("none", seed))
    assert (found.shares, found.rules, found.change_point) == ({}, (), None)


def test_a_constant_feature_under_weights_is_no_cause_and_gives_no_warning():
    book = plant("none", 0)
    weights = np.random.default_rng(1).uniform(0.5, 2, book.frame.height)
    book = replace(book, frame=book.frame.with_columns(country=pl.lit("DE"), w=weights))
    found, *_ = explained(book, features=["country"], weight="w")
    assert found.shares == {}


def test_the_waterfall_leads_from_the_reference_to_now():
    found, old, new = explained(plant("stops", 0), period=None)
    for metric, figure in {
        "gini": lambda rows: 2 * roc_auc_score(rows["y"], rows["pd"]) - 1,
        "ratio": lambda rows: rows["y"].sum() / rows["pd"].sum(),
    }.items():
        *steps, now = found.waterfall.filter(metric=metric)["value"]
        assert (steps[0], now) == pytest.approx((figure(old), figure(new)))
        assert sum(steps) == pytest.approx(now)


def test_a_segment_s_figures_follow_from_its_rule():
    found, _, new = explained(plant("segment", 0, events=1000), period=None)
    weak = found.weak_segments.row(0, named=True)
    rows = new.filter(pl.sql_expr(weak["rule"]))
    expected = rows.height, rows["y"].sum(), rows["pd"].sum()
    assert (weak["n"], weak["observed"], weak["predicted"]) == pytest.approx(expected)


def test_what_was_always_wrong_is_not_the_cause_of_a_change():
    book = plant("level", 3, events=1000, misfit=True)
    assert explained(book)[0].causes.row(0)[:2] == ("level", "level")


def test_a_feature_that_makes_up_most_of_the_score_is_told_from_the_slope():
    rng = np.random.default_rng(0)
    main, minor = rng.normal(size=(2, 60_000))
    truth = expit(-3 + 0.4 * minor + 1.6 * main * (np.arange(main.size) < 30_000))
    rows = pl.DataFrame({"main": main, "minor": minor, "pd": expit(-3 + 0.4 * minor + 1.6 * main)})
    rows = rows.with_columns(y=rng.random(main.size) < truth)
    columns = {"target": "y", "score": "pd", "features": ["main", "minor"]}
    assert next(iter(rl.explain_change(rows[:30_000], rows[30_000:], **columns).shares)) == "main"


def test_a_rescaled_score_is_no_new_mix():
    book = plant("none", 0, events=2000)
    _, old, new = explained(book, features=[])
    too_steep = [rows.with_columns(pd=expit(1.4 * logit(rows["pd"]) + 0.9)) for rows in (old, new)]
    halved = too_steep[1].with_columns(pl.col("pd") / 2)
    found = rl.explain_change(too_steep[0], halved, target="y", score="pd", features=FEATURES)
    steps = dict(found.waterfall.filter(metric="ratio").select("step", "value").rows())
    assert next(iter(found.shares)) == "level" and "mix" not in found.shares
    assert steps["level"] == pytest.approx(steps["now"] - steps["reference"], abs=0.1)


def test_repeating_each_customer_adds_no_evidence():
    book = plant("none", 5)
    frame = book.frame.with_row_index("id")
    repeated = type(book)(**vars(book) | {"frame": pl.concat([frame] * 4)})
    assert explained(repeated, cluster="id")[0].shares == {}


def test_pandas_frames_and_points_give_the_same_cause():
    book = plant("reverses", 0)
    _, old, new = explained(book)
    points = (rows.with_columns(pd=50 * logit(rows["pd"])).drop("month") for rows in (old, new))
    frames = (pandas.DataFrame(rows.to_dict(as_series=False)) for rows in points)
    found = rl.explain_change(*frames, target="y", score="pd", features=FEATURES)
    assert next(iter(found.shares)) == book.cause
    assert book.cause in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["y"]}, "cannot be a feature"),
        ({"features": ["x0", "x9"]}, "x9"),
        ({"score": pl.Series([0.1])}, "name of a column"),
        ({"weight_kind": "exposure"}, "weight_kind"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(rl.InputError, match=message):
        explained(plant("none", 0, events=100), **options)


def test_too_few_events_are_refused():
    with pytest.raises(rl.UndefinedError, match="needs 10 events"):
        explained(plant("none", 0, events=4))


@pytest.mark.parametrize("slope", [1, 0.5])
def test_recalibration_agrees_with_statsmodels(slope):
    rng = np.random.default_rng(0)
    pd = rng.beta(2, 20, 20_000)
    y = rng.random(pd.size) < expit(0.4 + slope * logit(pd))
    terms = sm.add_constant(logit(pd)) if slope != 1 else np.ones(pd.size)
    fit = sm.GLM(y, terms, sm.families.Binomial(), offset=logit(pd) * (slope == 1)).fit()
    assert rl.recalibrate(y, pd).apply(pd) == pytest.approx(fit.fittedvalues, rel=1e-6)


def test_the_loss_gap_s_standard_error_is_the_spread_of_a_right_model():
    rng = np.random.default_rng(0)
    pd, exposure = rng.beta(2, 20, 2000), rng.lognormal(9, 0.7, 2000)
    runs = [rl.expected_loss_gap(rng.random(2000) < pd, pd, exposure, 0.4) for _ in range(400)]
    assert runs[0].expected == pytest.approx(0.4 * exposure @ pd)
    errors = [run.standard_error for run in runs]
    assert np.mean(errors) == pytest.approx(np.std([run.gap for run in runs]), rel=0.15)


def test_an_lgd_in_percent_is_refused():
    with pytest.raises(rl.InputError, match="Divide it by 100"):
        rl.expected_loss_gap([0, 1], [0.1, 0.2], [10, 20], 45)


def test_a_duration_is_a_feature_in_days():
    rng = np.random.default_rng(0)
    days, pd = rng.integers(100, size=20_000), rng.beta(2, 20, 20_000)
    is_weak = (np.arange(20_000) >= 10_000) & (days > 80)
    rows = pl.DataFrame({"days": days, "pd": pd, "y": rng.random(20_000) < pd * (1 + 2 * is_weak)})
    rows = rows.with_columns(overdue=pl.duration(days="days"))
    found = rl.explain_change(
        rows[:10_000], rows[10_000:], target="y", score="pd", features=["overdue"]
    )
    assert found.rules[0].startswith("overdue > ")
    assert found.rules[0].endswith(" days")
