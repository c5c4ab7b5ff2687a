import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import integrate, stats

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.calibration.effective import effective_counts
from reportlib.metrics.calibration.grades import (
    binomial_test,
    binomial_z_test,
    critical_defaults,
    default_correlation,
    hosmer_lemeshow_test,
    jeffreys_interval,
    jeffreys_test,
)
from reportlib.metrics.calibration.low_default import pluto_tasche
from reportlib.metrics.calibration.obligors import (
    brier,
    brier_skill,
    calibration_line,
    mean_gap,
    spiegelhalter_test,
)
from reportlib.metrics.calibration.years import four_colour_test, normal_test

ORACLE = Path(__file__).parents[1] / "oracle"
EXPECTED = json.loads((ORACLE / "expected.json").read_text(encoding="utf-8"))
BOOK, LOW, YEARS, OVERLAP = (
    pl.read_csv(ORACLE / f"{name}.csv") for name in ("obligors", "low_default", "years", "overlap")
)
GRADES = (
    BOOK.group_by("grade")
    .agg(defaults=pl.sum("default"), n=pl.len(), pd=pl.first("pd_grade"))
    .sort("grade")
    .drop("grade")
)
ROWS = BOOK["default"], BOOK["pd_model"]
SERIES = YEARS["defaults"], YEARS["n"], YEARS["pd"]


def each(test, table=GRADES, field="p_value", **options):
    return [getattr(test(*row, **options), field) for row in table["defaults", "n", "pd"].rows()]


def overlap_gap():
    return mean_gap(OVERLAP["default"], OVERLAP["pd_grade"], cluster=OVERLAP["id"])


COMPUTED = {
    "jeffreys.by_grade": lambda: each(jeffreys_test),
    "jeffreys.portfolio": lambda: (
        jeffreys_test(*effective_counts(BOOK["default"], BOOK["pd_grade"])).p_value
    ),
    "jeffreys.interval95_by_grade": lambda: [jeffreys_interval(d, n) for d, n, _ in GRADES.rows()],
    "binomial.p_pd_too_low": lambda: each(binomial_test),
    "binomial.p_pd_too_high": lambda: each(binomial_test, field="p_too_high"),
    "binomial.critical_99": lambda: [critical_defaults(n, pd) for _, n, pd in GRADES.rows()],
    "ztest.p_pd_too_low": lambda: each(binomial_z_test),
    "correlated_binomial.p_by_grade": lambda: each(binomial_test, rho=0.12),
    "hosmer_lemeshow.statistic": lambda: hosmer_lemeshow_test(*GRADES).statistic,
    "hosmer_lemeshow.groups": lambda: hosmer_lemeshow_test(*GRADES).degrees,
    "hosmer_lemeshow.p_df_G": lambda: hosmer_lemeshow_test(*GRADES).p_value,
    "hosmer_lemeshow.p_df_G_minus_2": lambda: hosmer_lemeshow_test(*GRADES, fitted=True).p_value,
    "brier": lambda: brier(*ROWS),
    "spiegelhalter.z": lambda: spiegelhalter_test(*ROWS).z,
    "spiegelhalter.p_two_sided": lambda: spiegelhalter_test(*ROWS).p_value,
    "calibration.intercept_slope": lambda: [
        getattr(calibration_line(*ROWS), term) for term in ("intercept", "slope")
    ],
    "calibration.intercept_slope_fixed_at_1": lambda: calibration_line(*ROWS).level,
    "overlap.mean_gap": lambda: overlap_gap().gap,
    "overlap.mean_gap_se_clustered": lambda: overlap_gap().standard_error,
    "normal_test.z": lambda: normal_test(*SERIES).z,
    "normal_test.p": lambda: normal_test(*SERIES).p_value,
    "normal_test.p_student": lambda: normal_test(*SERIES).p_student,
    "traffic_lights.counts_gyor": lambda: four_colour_test(*SERIES).counts,
    "traffic_lights.V": lambda: four_colour_test(*SERIES).statistic,
    "traffic_lights.p": lambda: four_colour_test(*SERIES).p_value,
    "pluto_tasche.independent": lambda: pluto_tasche(LOW["defaults"], LOW["n"]),
    "pluto_tasche.correlated": lambda: pluto_tasche(LOW["defaults"], LOW["n"], rho=0.12),
    "low_default.jeffreys": lambda: each(jeffreys_test, LOW),
    "low_default.binomial": lambda: each(binomial_test, LOW),
}


@pytest.mark.parametrize("name", COMPUTED)
def test_matches_the_oracle(name):
    entry = EXPECTED["values"][name]
    np.testing.assert_allclose(COMPUTED[name](), entry["value"], entry["rel_tol"], entry["abs_tol"])


def assert_as_printed(computed, entry):
    expected = np.array(entry["printed"], dtype=float)
    for cell in map(tuple, entry["cells_where_print_is_outside_tolerance"]):
        expected[cell] = np.array(entry["recomputed"])[cell]
    np.testing.assert_allclose(computed, expected, rtol=0, atol=entry["abs_tol"])


@pytest.mark.parametrize("name", [name for name in EXPECTED["published"] if "wp14" in name])
def test_reproduces_working_paper_14(name):
    entry = EXPECTED["published"][name]
    n, pd, rhos = (entry["input"][key] for key in ("n", "pd", "rho"))
    if "correlation" in name:
        computed = [100 * default_correlation(pd, rho=rho) for rho in rhos]
    else:
        computed = [critical_defaults(n, pd, rho=rho, approximate="approx" in name) for rho in rhos]
    assert_as_printed(computed, entry)


@pytest.mark.parametrize("name", [name for name in EXPECTED["published"] if "pluto" in name])
def test_reproduces_pluto_and_tasche(name):
    given = (entry := EXPECTED["published"][name])["input"]
    bounds = [pluto_tasche(given["defaults"], given["n"], confidence=g) for g in given["gamma"]]
    assert_as_printed(100 * np.transpose(bounds), entry)


@pytest.mark.parametrize("n", [5, 1000, 5_000_000])
@pytest.mark.parametrize("rho", [0.001, 0.12, 0.9])
def test_correlated_binomial_agrees_with_a_fine_grid(n, rho):
    defaults, x = max(1, round(0.026 * n)), np.linspace(-12, 9, 100_001)
    given = stats.norm.cdf((stats.norm.ppf(0.02) - rho**0.5 * x) / (1 - rho) ** 0.5)
    tail = integrate.trapezoid(stats.binom.sf(defaults - 1, n, given) * stats.norm.pdf(x), x)
    assert binomial_test(defaults, n, 0.02, rho=rho).p_value == pytest.approx(tail, rel=1e-6)
    below = binomial_test(defaults - 1, n, 0.02, rho=rho).p_too_high
    assert below == pytest.approx(1 - tail, rel=1e-6)


@pytest.mark.parametrize("rho", [0, 0.12])
def test_a_pool_without_survivors_has_no_bound_below_one(rho):
    assert pluto_tasche([6.99, 0], [7, 0], rho=rho).tolist() == [1, 1]


def test_calibration_line_agrees_with_statsmodels():
    import statsmodels.api as sm

    x = stats.logistic.ppf(BOOK["pd_model"])
    y, family = BOOK["default"].to_numpy(), sm.families.Binomial()
    free = sm.GLM(y, sm.add_constant(x), family).fit(tol=1e-12)
    held = sm.GLM(y, np.ones(len(y)), family, offset=x).fit(tol=1e-12)
    line = calibration_line(*ROWS)
    assert (line.slope_error, line.level_error) == pytest.approx((free.bse[1], held.bse[0]), 1e-5)
    assert line.p_value == pytest.approx(stats.chi2.sf(2 * (free.llf - held.llf), 1))


def test_calibration_line_settles_far_from_its_start():
    line, (y, pd) = calibration_line(*ROWS), ROWS
    assert calibration_line(y, 1 - pd).slope == pytest.approx(-line.slope)
    tiny = stats.logistic.cdf(stats.logistic.ppf(pd) - 25)
    assert calibration_line(y, tiny).level == pytest.approx(line.level + 25)
    squeezed = stats.logistic.cdf(stats.logistic.ppf(pd) / 1000)
    assert calibration_line(y, squeezed).slope == pytest.approx(1000 * line.slope)


def figures(book, weight=None, **options):
    rows = book["default"], book["pd_model"], weight
    line = calibration_line(*rows, **options)
    tested = (*effective_counts(*rows, **options), spiegelhalter_test(*rows, **options).z)
    return pytest.approx((*tested, line.slope, line.level, brier(*rows), brier_skill(*rows)))


def test_frequency_weights_are_repeated_rows():
    repeated = BOOK[np.repeat(np.arange(len(BOOK)), BOOK["freq_weight"])]
    options = {"weight_kind": "frequency", "cluster": BOOK["id"]}
    assert figures(BOOK, BOOK["freq_weight"], **options).expected == figures(repeated)


def test_the_unit_of_sampling_weights_does_not_matter():
    weights = BOOK["sample_weight"]
    assert figures(BOOK, np.full(len(BOOK), 500.0)).expected == figures(BOOK)
    assert figures(BOOK, weights * 1000).expected == figures(BOOK, weights)
    assert effective_counts(*ROWS, weights)[0] < BOOK["default"].sum()


def test_a_customer_seen_three_times_counts_once():
    thrice = pl.concat([BOOK] * 3)
    assert figures(thrice, cluster=thrice["id"]).expected == figures(BOOK)


@pytest.mark.parametrize("kept", [(1, 0.05), (0.2, 1), None], ids=["defaults", "others", "by_pd"])
def test_sampled_books_keep_the_size_of_the_tests(kept):
    rng, p_values = np.random.default_rng(1), []
    for _ in range(600):
        pd = rng.beta(1, 25, 8000)
        y = rng.random(pd.size) < pd
        chance = np.clip(8 * pd, 0.05, 1) if kept is None else np.where(y, *kept)
        taken = rng.random(pd.size) < chance
        rows = y[taken], pd[taken], 1 / chance[taken]
        level = jeffreys_test(*effective_counts(*rows))
        others = spiegelhalter_test(*rows), calibration_line(*rows)
        p_values.append([2 * min(level.p_value, level.p_too_high), *(t.p_value for t in others)])
    rejected = np.mean(np.array(p_values) < 0.1, axis=0)
    assert (rejected < 0.15).all()
    assert rejected[0] > 0.05  # and the information is not thrown away


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: jeffreys_test(0, 0, 0.1), "empty"),
        (lambda: binomial_z_test(0, 5, 0), "PD of 0"),
        (lambda: hosmer_lemeshow_test([0, 1], [5, 5], [0, 0.1]), "exactly 0"),
        (lambda: normal_test([1], [10], [0.1]), "two years"),
        (lambda: normal_test([2, 2], [10, 10], [0.1, 0.1]), "same in every year"),
        (lambda: four_colour_test([1] * 10, [9] * 10, [0.1] * 10), "nine"),
        (lambda: spiegelhalter_test([0, 1], [0.5, 1]), "one half"),
        (lambda: calibration_line([0, 0], [0.1, 0.2]), "both"),
        (lambda: calibration_line([0, 1], [0.1, 0.1]), "same PD"),
        (lambda: calibration_line([0, 1], [0.1, 0.2]), "fully"),
        (lambda: brier([], []), "no rows"),
    ],
)
def test_an_undefined_statistic_says_why(call, reason):
    with pytest.raises(UndefinedError, match=reason):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jeffreys_test(100, 3, 0.1), "defaults first"),
        (lambda: jeffreys_test(3, 100, 2.5), "divide it by 100"),
        (lambda: jeffreys_test([3], [100], [0.1]), "one number"),
        (lambda: binomial_test(3, 100, float("nan")), "finite"),
        (lambda: binomial_test(3, 100, 0.1, rho=12), "0.12"),
        (lambda: pluto_tasche([0, 1], [5]), "2 values"),
        (lambda: brier([0, 1], [3, 40]), "divide them by 100"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
