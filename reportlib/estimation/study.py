"""Compare the methods on data whose later outcomes are known, by the error in their AUC."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reportlib.errors import UndefinedError
from reportlib.estimation.methods import METHODS, Method
from reportlib.estimation.performance import estimate_performance
from reportlib.metrics.inputs import as_sample, check_count
from reportlib.metrics.ranking import auc

BUCKET_WIDTH = 2  # in standard errors
_LAST_BUCKET = 10

_error = (pl.col("estimate") - pl.col("realised")).abs() / pl.col("se")


def standard_error(
    reference: pl.DataFrame, *, target: str, score: str, chunk_size: int, seed: int = 42
) -> float:
    """The standard deviation of the AUC over 500 chunk-sized resamples of the reference."""
    events, scores, _ = as_sample(reference[target], reference[score])
    random = np.random.default_rng(seed)
    draws = (random.integers(events.size, size=chunk_size) for _ in range(500))
    return float(np.std([auc(events[rows], scores[rows]) for rows in draws]))


def compare_methods(
    reference: pl.DataFrame,
    current: pl.DataFrame,
    *,
    target: str,
    score: str,
    features: Sequence[str],
    chunk_size: int = 2000,
    label_lag: int = 3,
    seed: int = 42,
) -> pl.DataFrame:
    """Every method's estimate for each full chunk of `current`, in the order of its rows.

    Returns
    -------
    polars.DataFrame
        `method`, `chunk`, `estimate`, `lower` and `upper`, beside the `realised` AUC, the
        `reference`'s, and its standard error `se`. `auto` appears with and without `label_lag`.
    """
    check_count(chunk_size, "chunk_size")
    current = current.head(current.height // chunk_size * chunk_size)
    if current.is_empty():
        raise UndefinedError(f"The later rows do not fill one chunk of {chunk_size:,}.")
    runs: list[tuple[str, Method, int | None]] = [(method, method, None) for method in METHODS]
    runs.append((f"auto, lag {label_lag}", "auto", label_lag))
    found = pl.concat(
        estimate_performance(
            reference,
            current,
            target=target,
            score=score,
            features=features,
            method=method,
            label_lag=lag,
            chunk_size=chunk_size,
            seed=seed,
        ).select("estimate", "lower", "upper", method=pl.lit(name), chunk="period")
        for name, method, lag in runs
    )
    realised = pl.Series(
        [auc(part[target], part[score]) for part in current.iter_slices(chunk_size)]
    )
    return found.with_columns(
        realised=realised.gather(found["chunk"] - 1),
        reference=auc(reference[target], reference[score]),
        se=standard_error(reference, target=target, score=score, chunk_size=chunk_size, seed=seed),
    )


def by_method(results: pl.DataFrame) -> pl.DataFrame:
    """Each method's `maste`, and its bands' `coverage` and `half_width` in standard errors.

    `results` are those of `compare_methods` with a column `case`. Each case weighs the same, and
    `cases` counts those that the method could assess.
    """
    cases = (
        results.drop_nulls("estimate")
        .group_by("method", "case", maintain_order=True)
        .agg(
            maste=_error.mean(),
            coverage=pl.col("realised").is_between("lower", "upper").mean(),
            half_width=((pl.col("upper") - pl.col("lower")) / 2 / pl.col("se")).mean(),
        )
    )
    return cases.group_by("method", maintain_order=True).agg(
        pl.len().alias("cases"), pl.col("maste", "coverage", "half_width").mean()
    )


def by_change(results: pl.DataFrame) -> pl.DataFrame:
    """MASTE by the size of the true change: a row for each bucket, with its count of `chunks`."""
    change = (pl.col("realised") - pl.col("reference")).abs() / pl.col("se")
    start = (change // BUCKET_WIDTH * BUCKET_WIDTH).clip(0, _LAST_BUCKET).cast(pl.Int64)
    name = pl.format("{} to {}", "start", pl.col("start") + BUCKET_WIDTH)
    methods = results["method"].unique(maintain_order=True)
    return (
        results.group_by(start.alias("start"), maintain_order=True)
        .agg(
            (pl.col("method") == methods[0]).sum().alias("chunks"),
            *(_error.filter(pl.col("method") == method).mean().alias(method) for method in methods),
        )
        .sort("start")
        .select(
            pl.when(pl.col("start") < _LAST_BUCKET)
            .then(name)
            .otherwise(pl.lit(f"{_LAST_BUCKET} or more"))
            .alias("change"),
            pl.exclude("start"),
        )
    )
