import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks.coverage import DESIGNS, coverage
from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.comparison import compare_aucs, delong_test, ecb_auc_test
from reportlib.metrics.delong import delong
from reportlib.metrics.ranking import auc, gini, ks

ORACLE = Path(__file__).parents[1] / "oracle"
VALUES = json.loads((ORACLE / "expected.json").read_text(encoding="utf-8"))["values"]
BOOK, REFERENCE, PANEL, OVERLAP, TINY = (
    pl.read_csv(ORACLE / f"{name}.csv")
    for name in ("obligors", "reference", "panel", "overlap", "tiny")
)
Y = BOOK["default"]


def expected(name):
    return pytest.approx(VALUES[name]["value"], rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "frame", "score"),
    [
        ("tiny", TINY, pl.col("pd")),
        ("grade", BOOK, pl.col("grade")),
        ("pd_model", BOOK, pl.col("pd_model")),
        ("score_high_is_safe", BOOK, -pl.col("score")),
        ("reference.grade", REFERENCE, pl.col("grade")),
        ("panel.plain_pooled", PANEL, pl.col("grade")),
    ],
)
def test_delong_equals_proc(name, frame, score):
    estimate = delong(frame["default"], frame.select(score).to_series())
    assert estimate.auc == expected(f"{name}.auc")
    assert estimate.variance == expected(f"{name}.variance")
    assert list(estimate.wald_interval()) == expected(f"{name}.ci95")


def test_point_estimates_equal_r():
    score = BOOK["pd_model"]
    assert gini(Y, score) == expected("pd_model.gini")
    assert ks(Y, score) == expected("pd_model.ks")
    assert auc(Y, score, BOOK["exposure"]) == expected("pd_model.auc_weighted_by_exposure")
    weighted = delong(Y, score, BOOK["sample_weight"])
    assert weighted.auc == expected("pd_model.auc_weighted_by_sample_weight")


def test_frequency_weights_are_repeated_rows():
    y, score, counts = (BOOK[name].to_numpy() for name in ("default", "pd_model", "freq_weight"))
    estimate = delong(y, score, counts, weight_kind="frequency")
    assert estimate.variance == expected("pd_model.freq_weighted.variance")
    assert estimate.interval() == pytest.approx(
        delong(y.repeat(counts), score.repeat(counts)).interval()
    )


def test_sampling_weights_add_no_information():
    plain, heavy = delong(Y, BOOK["grade"]), delong(Y, BOOK["grade"], np.where(Y, 3.0, 500.0))
    assert heavy.interval() == pytest.approx(plain.interval())


def test_copies_of_a_customer_add_no_information():
    copies = pl.concat([BOOK] * 3)
    clustered = delong(copies["default"], copies["grade"], cluster=copies["id"].cast(pl.String))
    assert clustered.interval() == pytest.approx(delong(Y, BOOK["grade"]).interval())


def test_clustered_variance_equals_r():
    estimate = delong(OVERLAP["default"], OVERLAP["grade"], cluster=OVERLAP["id"])
    assert estimate.variance == expected("overlap.auc_variance_clustered")


def test_paired_and_two_sample_tests_equal_proc():
    paired = delong_test(Y, BOOK["pd_model"], BOOK["pd_challenger"])
    assert -paired.z == expected("delong_paired.z")
    assert paired.p_value == expected("delong_paired.p_two_sided")
    before = delong(REFERENCE["default"], REFERENCE["grade"])
    assert compare_aucs(before, delong(Y, BOOK["grade"])).z == expected("delong_unpaired.z")


def test_two_samples_of_the_same_customers_give_the_paired_test():
    shuffled = BOOK.sample(fraction=1, shuffle=True, seed=0)
    first = delong(Y, BOOK["pd_model"], cluster=BOOK["id"])
    second = delong(shuffled["default"], shuffled["pd_challenger"], cluster=shuffled["id"])
    paired = delong_test(Y, BOOK["pd_model"], BOOK["pd_challenger"])
    assert compare_aucs(first, second).z == pytest.approx(paired.z, rel=1e-3)


def test_identical_rankings_show_no_difference():
    test = delong_test(Y, BOOK["pd_model"], 3 * BOOK["pd_model"])
    assert (test.gap, test.z, test.p_value) == (0, 0, 1)


def test_ecb_test_equals_the_annex():
    test = ecb_auc_test(Y, BOOK["grade"], 0.84)
    assert test.statistic == expected("ecb_auc_test.S")
    assert test.p_value == expected("ecb_auc_test.p")
    pooled = ecb_auc_test(PANEL["default"], PANEL["grade"], 0.84, periods=PANEL["period"])
    assert pooled.auc == expected("panel.ecb_aggregated.auc")
    assert pooled.variance == expected("panel.ecb_aggregated.variance")


def test_a_perfect_score_still_has_an_interval():
    y = np.arange(300) >= 270
    estimate = delong(y, np.arange(300), np.random.default_rng(0).uniform(0.9, 1, 300))
    assert estimate.interval() == (pytest.approx(0.884, abs=0.002), 1)
    assert delong(y, -np.arange(300)).interval() == (0, pytest.approx(0.116, abs=0.002))
    with pytest.raises(UndefinedError, match="no variance"):
        ecb_auc_test(y, np.arange(300), 0.8)


def test_one_event_or_one_defaulted_customer_has_no_variance():
    with pytest.raises(UndefinedError, match="two events"):
        delong([0, 0, 1], [1, 2, 3])
    with pytest.raises(UndefinedError, match="two customers among the events"):
        delong([0, 0, 1, 1], [1, 2, 3, 4], cluster=list("abcc"))


def test_bad_options_are_refused():
    with pytest.raises(InputError, match="Did you mean 95"):
        delong(Y, BOOK["grade"]).interval(0.95)
    with pytest.raises(InputError, match="weight_kind"):
        delong(Y, BOOK["grade"], weight_kind="exposure")
    with pytest.raises(InputError, match="cluster must have a value"):
        delong([0, 0, 1, 1], [1, 2, 3, 4], cluster=[1, 2, 3, None])


@pytest.mark.parametrize("design", DESIGNS)
def test_the_interval_covers_with_30_events(design):
    default, wald = coverage(design, 30, 0.9, runs=600)
    assert 0.92 <= default <= 0.98
    assert wald < default
