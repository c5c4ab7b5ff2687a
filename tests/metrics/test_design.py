import numpy as np
import pytest

from reportlib.errors import InputError
from reportlib.metrics.bootstrap import BootstrapGini
from reportlib.metrics.calibration.effective import effective_counts
from reportlib.metrics.calibration.obligors import calibration_line, mean_gap, spiegelhalter_test
from reportlib.metrics.comparison import correlations, delong_test, ecb_auc_test
from reportlib.metrics.delong import delong
from reportlib.metrics.design import Design

RNG = np.random.default_rng(0)
PD = RNG.beta(2, 6, 600)
Y = RNG.random(600) < PD
WEIGHTS = RNG.integers(1, 4, 600).astype(float)
CUSTOMERS = RNG.permutation(600) // 3

STATISTICS = [
    delong,
    effective_counts,
    calibration_line,
    mean_gap,
    spiegelhalter_test,
    lambda y, pd, **design: delong_test(y, pd, pd.round(1), **design),
    lambda y, pd, **design: ecb_auc_test(y, pd, 0.8, periods=np.arange(600) % 2, **design),
    lambda y, pd, **design: BootstrapGini(20).fit(y, pd, **design).ci_,
]


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("kind", ["sampling", "frequency"])
@pytest.mark.parametrize("cluster", [None, CUSTOMERS])
def test_a_design_stands_for_the_three_arguments(statistic, kind, cluster):
    expected = statistic(Y, PD, sample_weight=WEIGHTS, weight_kind=kind, cluster=cluster)
    assert statistic(Y, PD, sample_weight=Design(WEIGHTS, kind, cluster)) == expected


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_design_must_fit_the_rows_and_stand_alone(statistic):
    with pytest.raises(InputError, match="same length"):
        statistic(Y, PD, sample_weight=Design(clusters=CUSTOMERS[1:]))
    with pytest.raises(InputError, match="Leave those two out"):
        statistic(Y, PD, sample_weight=Design(), cluster=CUSTOMERS)


def test_the_codes_of_a_design_link_the_customers_of_two_samples():
    parts = slice(0, 400), slice(200, 600)
    whole, names = Design(clusters=CUSTOMERS), CUSTOMERS.astype(str)
    coded = [delong(Y[rows], PD[rows], whole.take(rows)).uncertainty for rows in parts]
    named = [delong(Y[rows], PD[rows], cluster=names[rows]).uncertainty for rows in parts]
    assert correlations(coded) == pytest.approx(correlations(named))
    assert correlations(coded)[0, 1] > 0.3


def test_gaps_in_the_codes_are_no_customers():
    gapped, dense = (mean_gap(Y, PD, Design(clusters=CUSTOMERS * k)) for k in (5, 1))
    assert gapped.standard_error == pytest.approx(dense.standard_error)
