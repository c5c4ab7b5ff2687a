import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.stability import AUCStability

MONTHS, POSITIONS = [202410, 202411, 202412, 202501, 202504], [0, 1, 2, 3, 6]


def sample(shifts=(1.5, 1.2, 1.4, 1.0, 0.7), rows=300, seed=0):
    y = np.tile(np.arange(rows) < rows // 5, len(shifts))
    score = np.random.default_rng(seed).normal(size=len(y)) + y * np.repeat(shifts, rows)
    return y, score, np.repeat(MONTHS, rows)


Y, SCORE, PERIODS = sample()
AUCS = np.array([roc_auc_score(Y[m == PERIODS], SCORE[m == PERIODS]) for m in MONTHS])


def test_the_score_follows_its_formula_over_calendar_positions():
    line = np.polyfit(POSITIONS, AUCS, 1)
    spread = np.std(AUCS - np.polyval(line, POSITIONS))
    fit = AUCStability().fit(Y, SCORE, PERIODS)
    assert fit.slope_ == pytest.approx(line[0], rel=1e-9)
    assert fit.stability_score_ == pytest.approx(AUCS.mean() + 88 * line[0] - spread / 2, rel=1e-9)
    assert fit.period_aucs_.columns == ["period", "auc"]
    np.testing.assert_allclose(fit.period_aucs_, np.column_stack([MONTHS, AUCS]))


def test_a_rising_auc_earns_nothing():
    fit = AUCStability(std_weight=0).fit(*sample((0.5, 1, 1.5, 2, 2.5)))
    assert fit.stability_score_ == fit.mean_auc_


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"slope_weight": 0, "std_weight": 0}, AUCS.mean()),
        ({"worst_n": 2}, np.sort(AUCS)[:2].mean()),
        ({"worst_n": 99}, AUCS.mean()),
    ],
)
def test_other_scores(options, expected):
    assert AUCStability(**options).fit(Y, SCORE, PERIODS).stability_score_ == pytest.approx(
        expected
    )


def test_periods_without_an_auc_are_skipped():
    fit = AUCStability().fit([*Y, 1, 0, 0], [*SCORE, 1, 2, 3], [*PERIODS, 202502, 202505, 202505])
    assert fit.stability_score_ == AUCStability().fit(Y, SCORE, PERIODS).stability_score_


def test_a_period_with_one_event_widens_the_interval():
    fit = AUCStability().fit([*Y, 1, 0], [*SCORE, 1, 2], [*PERIODS, 202505, 202505])
    assert np.ptp(fit.slope_ci_) > 2 * np.ptp(AUCStability().fit(Y, SCORE, PERIODS).slope_ci_)


def test_the_same_customers_with_the_same_errors_leave_no_doubt_about_the_slope():
    y, score = np.tile(Y[:300], 5), np.tile(SCORE[:300], 5)
    fit = AUCStability().fit(y, score, PERIODS, cluster=np.tile(np.arange(300), 5))
    assert fit.slope_ci_ == pytest.approx((0, 0), abs=1e-8)
    assert np.ptp(fit.stability_score_ci_) > 0.05


@pytest.mark.parametrize("shifts", [(1, 1, 1, 1, 1), (1.4, 1.3, 1.2, 1.1, 0.8)])
def test_the_intervals_cover(shifts):
    aucs = ndtr(np.array(shifts) / np.sqrt(2))
    line = np.polyfit(POSITIONS, aucs, 1)
    score = aucs.mean() + 88 * min(line[0], 0) - np.std(aucs - np.polyval(line, POSITIONS)) / 2
    fits = [AUCStability().fit(*sample(shifts, seed=seed)) for seed in range(300)]
    assert 0.92 <= np.mean([f.slope_ci_[0] <= line[0] <= f.slope_ci_[1] for f in fits]) <= 0.98
    ends = np.array([fit.stability_score_ci_ for fit in fits])
    assert np.mean((ends[:, 0] <= score) & (score <= ends[:, 1])) >= 0.94


def test_bad_input():
    with pytest.raises(UndefinedError, match="at least two periods"):
        AUCStability().fit([0, 1], [1, 2], [1, 1])
    for options in ({"worst_n": 0}, {"slope_weight": -1}, {"ci_level": 0.95}):
        with pytest.raises(InputError, match=next(iter(options))):
            AUCStability(**options)
