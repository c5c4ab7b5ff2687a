import math

import pytest
from scipy.optimize import brentq
from scipy.special import ndtr

from reportlib.metrics.roots import find_root


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - 9,
        lambda x: 0.01 - math.exp(x),
        lambda x: (x - 1) ** 3,
        lambda x: ndtr(1000 * (x + 2)) - 0.9,
        lambda x: math.copysign(1, x - 0.3),
    ],
)
def test_it_finds_scipys_root(function):
    expected = brentq(function, -40, 9, maxiter=500)
    assert find_root(function, -40, 9) == pytest.approx(expected, abs=1e-10)


def test_ends_of_one_sign_are_refused():
    with pytest.raises(ValueError, match="no opposite signs"):
        find_root(math.exp, 0, 1)
