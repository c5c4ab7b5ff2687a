"""The population stability index."""

from collections.abc import Sequence

import numpy as np

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.binning import fit_bins
from reportlib.metrics.design import normalise_weights
from reportlib.metrics.inputs import Column, Floats, as_series, as_weights, check_lengths


def psi(
    reference: Column,
    current: Column,
    *,
    n_bins: int = 10,
    reference_weight: Column | None = None,
    current_weight: Column | None = None,
    special: Sequence[float] = (),
) -> float:
    """How far a column of numbers or categories has moved from its reference.

    ``PSI = Σ (b − a)·ln(b / a)`` over the shares `a` and `b` of the bins that `fit_bins` takes
    from the reference. Empty values, new categories and `special` codes have bins of their own. See
    `psi_from_counts` for empty bins; with weights, the half that it adds is half an average row.

    Examples
    --------
    >>> round(psi(["A"] * 50 + ["B"] * 50, ["A"] * 70 + ["B"] * 30), 4)
    0.1695
    """
    before, after = as_series(reference, "reference"), as_series(current, "current")
    before_weight = as_weights(reference_weight, "reference_weight")
    after_weight = as_weights(current_weight, "current_weight")
    check_lengths(reference=before, reference_weight=before_weight)
    check_lengths(current=after, current_weight=after_weight)
    bins = fit_bins(before, n_bins=n_bins, sample_weight=before_weight, special=special)
    return psi_from_counts(
        bins.count(before, normalise_weights(before_weight)),
        bins.count(after, normalise_weights(after_weight)),
    )


def psi_terms(reference_counts: Column, current_counts: Column) -> Floats:
    """Each bin's part of the PSI; zero for a bin that is empty in both samples."""
    before, after = _checked_counts(reference_counts, current_counts)
    filled = (before > 0) | (after > 0)
    before, after = before[filled], after[filled]
    if not (before.all() and after.all()):
        before, after = before + 0.5, after + 0.5
    before, after = before / before.sum(), after / after.sum()
    terms = np.zeros(len(filled))
    terms[filled] = (after - before) * np.log(after / before)
    return terms


def psi_from_counts(reference_counts: Column, current_counts: Column) -> float:
    """The PSI of two samples' counts in the same bins.

    Bins that are empty in both samples are left out. If a bin is empty in only one, which would
    make the index infinite, 0.5 is added to every count of both.

    Examples
    --------
    >>> round(psi_from_counts([50, 50], [70, 30]), 4)
    0.1695
    """
    return float(psi_terms(reference_counts, current_counts).sum())


def psi_p_value(reference_counts: Column, current_counts: Column) -> float:
    """The chance of a PSI this large between independent samples of one population.

    ``PSI / (1/n + 1/m)`` is read against chi-square with one degree of freedom fewer than there
    are filled bins. The counts must add up to the information in each sample:
    scale sampling weights to the effective sample size first.
    """
    from scipy.special import chdtrc

    degrees, scale = _null_law(reference_counts, current_counts)
    statistic = psi_from_counts(reference_counts, current_counts) / scale
    return float(chdtrc(degrees, statistic)) if degrees else 1.0


def psi_critical_value(
    reference_counts: Column, current_counts: Column, *, alpha: float = 0.05
) -> float:
    """The PSI at which `psi_p_value` equals `alpha`."""
    from scipy.special import chdtri

    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, such as 0.05, but is {alpha!r}.")
    degrees, scale = _null_law(reference_counts, current_counts)
    return float(scale * chdtri(degrees, alpha)) if degrees else 0.0


def psi_upper_bound(psi: float, degrees: int, scale: float, level: float) -> float:
    """The largest true PSI that gives one as small as `psi` with the chance `level`.

    `scale` is ``1/n + 1/m``. The PSI over it follows a non-central chi-square distribution.

    Examples
    --------
    >>> round(psi_upper_bound(0.1, 9, 1 / 200, 0.05), 3)
    0.14
    """
    from scipy.special import chndtrinc, ndtri

    if not degrees:
        return psi
    statistic = max(psi / scale, degrees)  # a thin sample earns nothing for looking too steady
    if statistic > 1e4:  # the distribution is then normal, and SciPy's search is slow
        return float(psi - 2 * ndtri(level) * np.sqrt(psi * scale))
    return max(float(scale * chndtrinc(statistic, degrees, level)), psi)


def _null_law(reference_counts: Column, current_counts: Column) -> tuple[int, float]:
    before, after = _checked_counts(reference_counts, current_counts)
    return int(np.count_nonzero(before + after)) - 1, 1 / before.sum() + 1 / after.sum()


def _checked_counts(reference_counts: Column, current_counts: Column) -> tuple[Floats, Floats]:
    before = as_weights(reference_counts, "reference_counts")
    after = as_weights(current_counts, "current_counts")
    check_lengths(reference_counts=before, current_counts=after)
    if before is None or not before.any():
        raise UndefinedError("The reference has no rows.")
    if after is None or not after.any():
        raise UndefinedError("The current sample has no rows.")
    return before, after
