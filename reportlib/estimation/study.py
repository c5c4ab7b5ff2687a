"""Compare the methods on data whose later outcomes are known, by the error in their AUC."""

import numpy as np
import polars as pl

from reportlib.errors import InputError
from reportlib.estimation.cases import TARGET, Case
from reportlib.estimation.methods import METHODS, Method
from reportlib.estimation.performance import estimate_performance
from reportlib.metrics.inputs import as_sample, check_count
from reportlib.metrics.ranking import auc

BUCKET_WIDTH = 2  # in standard errors
_LAST_BUCKET = 10

_error = (pl.col("estimate") - pl.col("realised")).abs() / pl.col("se")


def standard_error(case: Case, chunk_size: int) -> float:
    """The standard deviation of the AUC over 500 chunk-sized resamples of the reference."""
    events, scores, _ = as_sample(case.reference[TARGET], case.reference[case.score])
    random = np.random.default_rng(0)  # the yardstick stays the same whatever the methods' seed
    draws = (random.integers(events.size, size=chunk_size) for _ in range(500))
    return float(np.std([auc(events[rows], scores[rows]) for rows in draws]))


def full_chunks(case: Case, chunk_size: int) -> pl.DataFrame:
    """The later rows without a last, shorter chunk, whose standard error would be another."""
    check_count(chunk_size, "chunk_size")
    if case.current.height < chunk_size:
        raise InputError(
            f"The later rows of {case.name} fill no chunk of {chunk_size:,}. Lower chunk_size."
        )
    return case.current.head(case.current.height // chunk_size * chunk_size)


def compare_methods(
    case: Case, *, chunk_size: int = 2000, label_lag: int = 3, seed: int = 42
) -> pl.DataFrame:
    """Every method's estimate of the AUC in each of the `full_chunks`.

    Returns
    -------
    polars.DataFrame
        `case`, `method`, `chunk`, `estimate`, `lower` and `upper`, beside the `realised` AUC, the
        `reference`'s, and its standard error `se`. `auto` appears with and without `label_lag`.
    """
    current = full_chunks(case, chunk_size)
    runs: list[tuple[str, Method, int | None]] = [(method, method, None) for method in METHODS]
    runs.append((f"auto, lag {label_lag}", "auto", label_lag))
    found = pl.concat(
        estimate_performance(
            case.reference,
            current,
            target=TARGET,
            score=case.score,
            features=case.features,
            method=method,
            label_lag=lag,
            chunk_size=chunk_size,
            seed=seed,
        ).select("estimate", "lower", "upper", method=pl.lit(name), chunk="period")
        for name, method, lag in runs
    )
    realised = [auc(part[TARGET], part[case.score]) for part in current.iter_slices(chunk_size)]
    return found.with_columns(
        case=pl.lit(case.name),
        realised=pl.Series(realised).gather(found["chunk"] - 1),
        reference=auc(case.reference[TARGET], case.reference[case.score]),
        se=standard_error(case, chunk_size),
    )


def by_method(results: pl.DataFrame) -> pl.DataFrame:
    """Each method's `maste`, and its bands' `coverage` and `half_width` in standard errors.

    `results` are those of `compare_methods`, for one case or many. Each case weighs the same, and
    `cases` counts those that the method could assess.
    """
    cases = results.group_by("method", "case", maintain_order=True).agg(
        maste=_error.mean(),
        coverage=pl.col("realised").is_between("lower", "upper").mean(),
        half_width=((pl.col("upper") - pl.col("lower")) / 2 / pl.col("se")).mean(),
    )
    return cases.group_by("method", maintain_order=True).agg(
        pl.col("maste").count().alias("cases"), pl.col("maste", "coverage", "half_width").mean()
    )


def by_case(results: pl.DataFrame) -> pl.DataFrame:
    """MASTE with a row for each case and a column for each method."""
    cases = results.group_by("case", "method", maintain_order=True).agg(maste=_error.mean())
    return cases.pivot("method", index="case", values="maste")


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
