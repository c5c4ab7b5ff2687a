"""Drift by period, from frames to a frame."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reportlib.drift.domain import domain_reference, fit_domain
from reportlib.drift.frames import take_rows
from reportlib.drift.reconstruction import fit_pca
from reportlib.drift.univariate import ColumnDrift, fit_baseline
from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.design import Design, as_design
from reportlib.metrics.groups import period_codes, rows_by_code
from reportlib.metrics.inputs import (
    Integers,
    WeightKind,
    as_keys,
    as_names,
    as_weights,
    check_count,
    check_names,
    frame_column,
)
from reportlib.periods import Frequency

_UNIVARIATE = (
    "psi",
    "p_value",
    "jensen_shannon",
    "ks",
    "ks_p_value",
    "chi_square",
    "chi_square_p_value",
    "missing_share",
    "unseen_share",
)
_MULTIVARIATE = (
    "pca_error",
    "pca_reference",
    "pca_psi",
    "pca_p_value",
    "domain_auc",
    "domain_lower",
    "domain_upper",
    "domain_p_value",
)


@dataclass(frozen=True, slots=True, eq=False)
class _Features:
    """Checked features, with the design of their rows."""

    features: pl.DataFrame
    design: Design

    @property
    def ids(self) -> pl.Series | None:
        keys, codes = self.design.keys, self.design.clusters
        return None if keys is None or codes is None else keys.gather(codes)

    def take(self, rows: Integers) -> "_Features":
        return _Features(
            take_rows(self.features, self.features.columns, rows), self.design.take(rows)
        )


def univariate_drift(
    reference: Any,
    current: Any,
    *,
    features: Sequence[str],
    period: str,
    frequency: Frequency | None = None,
    weight: str | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: str | None = None,
) -> pl.DataFrame:
    """The drift of each feature in each period of `current`, against all of `reference`.

    Parameters
    ----------
    reference, current
        Polars or pandas frames. Only `current` needs the column `period`.
    features
        The columns to compare. The score may be one of them.
    frequency
        Groups dates into weeks, months, quarters or years.
    weight, weight_kind, cluster
        The column of weights, whether they are sampling or frequency weights, and the column that
        names the customer where customers repeat.

    Returns
    -------
    A row for each period and feature: `period`, `feature`, `count` (rows), `psi`, `p_value`,
    `jensen_shannon`, `ks` and `ks_p_value` (numbers), `chi_square`, `chi_square_p_value` and
    `unseen_share` (categories), and `missing_share`. What does not apply is null. Judge by
    `p_value`: unlike the textbook ones, it holds in small and sparse samples.

    Examples
    --------
    >>> before = pl.DataFrame({"x": [1, 2, 3, 4]})
    >>> after = pl.DataFrame({"x": [1, 2, 3, 4, 3, 4, 5, 6], "month": [1] * 4 + [2] * 4})
    >>> univariate_drift(before, after, features=["x"], period="month")["ks"].to_list()
    [0.0, 0.5]
    """
    old = _read(reference, "reference", features, weight, weight_kind, cluster)
    new = _read(current, "current", features, weight, weight_kind, cluster)
    values, parts = _by_period(current, period, frequency, new)
    baselines = [fit_baseline(column, old.design, name=column.name) for column in old.features]
    rows = []
    for part in parts:
        for baseline in baselines:
            figures: dict[str, float] = {}
            with suppress(UndefinedError):
                figures = _figures(baseline.compare(part.features[baseline.name], part.design))
            rows.append({"feature": baseline.name, "count": part.features.height, **figures})
    periods = values.gather(np.arange(len(rows)) // len(baselines))
    return _table(periods, rows, {"feature": pl.String(), "count": pl.Int64()}, _UNIVARIATE)


def multivariate_drift(
    reference: Any,
    current: Any,
    *,
    features: Sequence[str],
    period: str,
    frequency: Frequency | None = None,
    weight: str | None = None,
    weight_kind: WeightKind = "sampling",
    cluster: str | None = None,
    seed: int = 42,
) -> pl.DataFrame:
    """The joint drift of the features in each period. The arguments are as for `univariate_drift`.

    Returns
    -------
    A row for each period: `period`, `count`, the mean PCA reconstruction error `pca_error` beside
    `pca_reference`, the PSI of the rows' errors `pca_psi` with `pca_p_value`, and the domain
    classifier's held-out `domain_auc` with `domain_lower`, `domain_upper` (95%) and
    `domain_p_value`. A method's figures are null where there are too few rows or features for it.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=500)
    >>> before, after = pl.DataFrame({"a": x, "b": x}), pl.DataFrame({"a": x, "b": -x, "month": 1})
    >>> drift = multivariate_drift(before, after, features=["a", "b"], period="month")
    >>> drift["pca_p_value"].item() < 0.001
    True
    """
    old = _read(reference, "reference", features, weight, weight_kind, cluster)
    new = _read(current, "current", features, weight, weight_kind, cluster)
    values, parts = _by_period(current, period, frequency, new)
    check_count(seed, "seed", 0)
    names, pca = old.features.columns, None
    domain = domain_reference(old.features, names, old.design, customers=old.ids, seed=seed)
    with suppress(UndefinedError):
        pca = fit_pca(old.features, names, old.design, seed=seed)
    rows = []
    for part in parts:
        row: dict[str, Any] = {"count": part.features.height}
        with suppress(UndefinedError):
            if pca:
                found = pca.compare(part.features, part.design)
                figures = (found.error, pca.error, found.psi, found.p_value)
                row |= zip(_MULTIVARIATE[:4], figures, strict=True)
        with suppress(UndefinedError):
            fit = fit_domain(domain, part.features, part.design, customers=part.ids)
            figures = (fit.auc, fit.lower, fit.upper, fit.p_value)
            row |= zip(_MULTIVARIATE[4:], figures, strict=True)
        rows.append(row)
    return _table(values, rows, {"count": pl.Int64()}, _MULTIVARIATE)


def _figures(drift: ColumnDrift) -> dict[str, float]:
    test = "ks" if drift.is_numeric else "chi_square"
    return {
        "psi": drift.psi,
        "p_value": drift.p_value,
        "jensen_shannon": drift.jensen_shannon,
        test: drift.statistic,
        f"{test}_p_value": drift.statistic_p_value,
        "missing_share": drift.missing.value,
    } | ({} if drift.is_numeric else {"unseen_share": drift.outside.value})


def _table(
    periods: pl.Series, rows: list[dict], first: dict[str, pl.DataType], figures: Sequence[str]
) -> pl.DataFrame:
    table = pl.DataFrame(rows, schema=first | dict.fromkeys(figures, pl.Float64()))
    return table.fill_nan(None).insert_column(0, periods.rename("period"))


def _read(
    frame: Any,
    role: str,
    features: Sequence[str],
    weight: str | None,
    weight_kind: WeightKind,
    cluster: str | None,
) -> _Features:
    check_names(weight=weight, cluster=cluster, optional=("weight", "cluster"))
    if not (names := as_names(features, "features", "income")):
        raise InputError('features must list names, as in ["income"], but is empty.')
    columns = {str(name): frame_column(frame, name, role) for name in names}
    weights = None if weight is None else as_weights(frame_column(frame, weight, role), "weight")
    ids = None if cluster is None else as_keys(frame_column(frame, cluster, role), "cluster")
    if not len(frame) or (role == "reference" and weights is not None and not weights.any()):
        raise InputError(f"{role} has no rows{'' if weights is None else ' that carry weight'}.")
    return _Features(pl.DataFrame(columns), as_design(weights, weight_kind, ids))


def _by_period(
    frame: Any, period: str, frequency: Frequency | None, rows: _Features
) -> tuple[pl.Series, Iterator[_Features]]:
    if period is None:
        raise InputError(
            "period must name a column of current. To compare all its rows at once, add a column "
            "that has one value."
        )
    check_names(period=period)
    keys = as_keys(frame_column(frame, period, "current"), "period")
    _, values, codes = period_codes(keys, frequency)
    return values, map(rows.take, rows_by_code(codes))
