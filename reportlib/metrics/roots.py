"""The root of a function of one number. Importing SciPy's optimisers would slow every report."""

from collections.abc import Callable
from math import sqrt


def find_root(
    function: Callable[[float], float], low: float, high: float, tolerance: float = 1e-12
) -> float:
    """Where `function` is zero, given that it has opposite signs at `low` and `high`.

    Chandrupatla's method: inverse quadratic interpolation where that is safe, and else bisection.

    Examples
    --------
    >>> round(find_root(lambda x: x * x - 2, 0, 2), 9)
    1.414213562
    """
    # The root lies between a, the latest point, and b. The point given up last is c.
    a, b = float(low), float(high)
    fa, fb = float(function(a)), float(function(b))
    if not fa * fb <= 0:
        raise ValueError(f"The function has no opposite signs at {low} and {high}.")
    step = 0.5
    while fa and fb and abs(b - a) > (margin := tolerance + 1e-15 * abs(a)) * 2:
        least = margin / abs(b - a)
        x = a + min(max(step, least), 1 - least) * (b - a)
        fx = float(function(x))
        if (fx > 0) == (fa > 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa = x, fx
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        step = 0.5
        if 1 - sqrt(1 - xi) < phi < sqrt(xi):
            step = fa / (fb - fa) * fc / (fb - fc)
            step += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
    return a if abs(fa) < abs(fb) else b
