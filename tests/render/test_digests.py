import numpy as np
import pytest
from scipy.optimize import bisect

from reportlib.render.assembly.digests import Digest


def figures(rng):
    shares = rng.integers(0, 6400, 3000) / 6400
    return np.concatenate([rng.random(5000), rng.normal(0, 1e-3, 1000), shares, [0, 1, 96000]])


@pytest.mark.parametrize("seed", range(5))
def test_noise_past_the_ninth_digit_keeps_a_hash(seed):
    rng = np.random.default_rng(seed)
    here = figures(rng)
    there = here * (1 + rng.uniform(-5e-10, 5e-10, here.size)) + rng.normal(0, 1e-14, here.size)
    assert Digest("facts", there.tolist()).matching(Digest("facts", here.tolist()).hex[:12])


def test_a_hash_is_kept_across_a_rounding_boundary():
    first = Digest(None, [0.3]).hex
    edge = bisect(lambda x: (Digest(None, [x]).hex == first) - 0.5, 0.3, 0.3001, xtol=1e-14)
    below, above = Digest(None, [edge - 1e-12]), Digest(None, [edge + 1e-12])
    assert below.hex != above.hex
    assert above.matching(below.hex) and below.matching(above.hex)


@pytest.mark.parametrize(
    ("one", "other"), [(0.5, 0.50002), (0, 2e-6), (0, None), (1234567, 1234568), (-0.1, 0.1)]
)
def test_any_difference_that_a_report_could_print_changes_it(one, other):
    assert not Digest(None, [one]).matching(Digest(None, [other]).hex)
