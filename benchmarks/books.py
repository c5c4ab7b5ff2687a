"""Simulated books whose truth is known. `pd` is the model's PD, and `truth` the real one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import tomli_w
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

FIRST_YEAR = 2012
OUTCOME_MONTHS = 12
LOADINGS = np.array([0.7, 0.5, 0.4, 0.3, 0.1, 0, 0, 0])  # their squares add up to 1
PERSISTENCE = 0.98  # of a customer's features from month to month
GRID = np.linspace(-6, 6, 601)
DENSITY = np.exp(-(GRID**2) / 2)
GRADES = list("ABCDEFG")
GRADE_EDGES = np.linspace(-1.25, 1.75, 6)  # of the risk
FEATURES = [f"x{k}" for k in range(len(LOADINGS))]

# `t` counts the months from the first monitored one, so it is negative in the reference.
MONITORED = pl.col("t") >= 0


@dataclass(frozen=True)
class Book:
    """How a book is drawn. Its months are the `reference`, the `mature` and the `waiting` ones.

    Attributes
    ----------
    rows, rate, gini
        The rows in a month, and the event rate and Gini that the model expects.
    truth
        The true PD in the monitored months, if that is not `pd`.
    fall
        The share of the Gini that the monitored months lose, as an expression in `t`.
    correlation
        The asset correlation of an economy that is drawn anew each year.
    spoil
        What happens to the rows after their outcomes are drawn. `luck` is uniform, for this use.
    settings
        Changes to the model's settings. None removes one.
    """

    rows: int = 1000
    rate: float = 0.03
    gini: float = 0.6
    reference: int = 12
    mature: int = 12
    waiting: int = 0
    snapshots: bool = False
    truth: pl.Expr = field(default_factory=lambda: pl.col("pd"))
    fall: pl.Expr | float = 0.0
    correlation: float = 0
    spoil: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone
    settings: dict = field(default_factory=dict)


def month_start(month: int) -> date:
    return date(FIRST_YEAR + month // 12, month % 12 + 1, 1)


@cache
def level_for(rate: float, strength: float) -> float:
    """The intercept at which a standard normal risk gives this event rate."""
    return brentq(lambda a: np.average(expit(a + strength * GRID), weights=DENSITY) - rate, -40, 9)


@cache
def strength_for(rate: float, gini: float) -> float:
    """The slope on a standard normal risk that gives this Gini."""

    def gini_at(strength: float) -> float:
        bad = DENSITY * expit(level_for(rate, strength) + strength * GRID)
        good = (DENSITY - bad) / (DENSITY - bad).sum()
        return 2 * np.average(good.cumsum() - good / 2, weights=bad) - 1

    return brentq(lambda strength: gini_at(strength) - gini, 0, 8)


def pd_at(book: Book, risk: np.ndarray) -> np.ndarray:
    """The PD of new customers with this risk."""
    strength = strength_for(book.rate, book.gini)
    return expit(level_for(book.rate, strength) + strength * risk)


def master_scale(book: Book) -> dict[str, float]:
    """The mean PD of the new customers in each grade."""
    risk = ndtri(np.linspace(0, 1, 100_001)[1:-1])
    grade = np.searchsorted(GRADE_EDGES, risk)
    means = np.bincount(grade, pd_at(book, risk)) / np.bincount(grade)
    return dict(zip(GRADES, means.tolist(), strict=True))


def new_customers(book: Book, months: int, rng: np.random.Generator) -> dict:
    """Independent rows, with no outcomes yet."""
    size = months * book.rows
    x = rng.normal(size=(size, len(LOADINGS)))
    return {"id": np.arange(size), "x": x, "pd": pd_at(book, x @ LOADINGS)}


def snapshots(book: Book, months: int, rng: np.random.Generator) -> dict:
    """Customers seen each month until they default, so that one default is in twelve rows."""
    rows, shock = book.rows, np.sqrt(1 - PERSISTENCE**2)
    strength = 1.15 * strength_for(book.rate, book.gini)  # the features fade within the year
    hazard = expit(level_for(1.4 * book.rate / OUTCOME_MONTHS, strength) + strength * GRID)
    moves = np.exp(-(((GRID - PERSISTENCE * GRID[:, None]) / shock) ** 2) / 2)
    survival = np.ones(GRID.size)
    for _ in range(OUTCOME_MONTHS):  # the true PD, by backward recursion
        survival = (1 - hazard) * (moves @ survival) / moves.sum(axis=1)
    x, ids, seen, defaults = rng.normal(size=(rows, len(LOADINGS))), np.arange(rows), [], []
    for month in range(-48, months + OUTCOME_MONTHS):  # four years let the book settle
        failed = rng.random(rows) < np.interp(x @ LOADINGS, GRID, hazard)
        seen.append((ids, x if 0 <= month < months else None))
        defaults.append(ids[failed])
        x = PERSISTENCE * x + shock * rng.normal(size=x.shape)
        x[failed], ids = rng.normal(size=x[failed].shape), ids + rows * failed
    kept = range(48, 48 + months)
    ids, x = (np.concatenate([seen[t][k] for t in kept]) for k in (0, 1))
    y = [np.isin(seen[t][0], np.concatenate(defaults[t : t + OUTCOME_MONTHS])) for t in kept]
    pd = 1 - np.interp(x @ LOADINGS, GRID, survival)
    return {"id": ids, "x": x, "pd": pd, "y": np.concatenate(y).astype(np.int8)}


def with_outcomes(frame: pl.DataFrame, book: Book, rng: np.random.Generator) -> pl.DataFrame:
    """Draw `y`. A Gini falls by a share if that share of the rows take a stranger's risk."""
    pd, truth, fall = (
        frame.select(
            "pd",
            truth=pl.when(MONITORED).then(book.truth).otherwise("pd"),
            fall=pl.when(MONITORED).then(book.fall).otherwise(0),
        )
        .to_numpy()
        .T
    )
    truth = np.where(rng.random(pd.size) < fall, rng.permutation(pd), truth)
    if rho := book.correlation:
        year = (frame["t"].to_numpy() + book.reference) // 12
        economy = rng.normal(size=year.max() + 1)[year]
        truth = ndtr((ndtri(truth.clip(0, 1)) + np.sqrt(rho) * economy) / np.sqrt(1 - rho))
    return frame.with_columns(y=(rng.random(pd.size) < truth).astype(np.int8))


def simulate(book: Book, seed: int) -> pl.DataFrame:
    """The rows of one book."""
    rng, months = np.random.default_rng(seed), book.reference + book.mature + book.waiting
    columns = (snapshots if book.snapshots else new_customers)(book, months, rng)
    x, month = columns.pop("x"), np.repeat(np.arange(months), book.rows)
    risk = x @ LOADINGS
    frame = pl.DataFrame(columns | dict(zip(FEATURES, x.T, strict=True))).with_columns(
        t=month - book.reference,
        month=pl.Series([month_start(m) for m in range(months)])[month],
        risk=risk,
        luck=rng.random(risk.size),
        challenger=expit(-3 + risk + 0.5 * x[:, -1]),
        grade=pl.Series(GRADES)[np.searchsorted(GRADE_EDGES, risk)],
        region=pl.Series(["north", "south", "east", "west"])[(3.999 * ndtr(x[:, 3])).astype(int)],
        channel=pl.Series(["branch", "broker"])[(ndtr(x[:, -2]) > 0.94).astype(int)],
        exposure=np.exp(9 + 2 * x[:, -3]),  # the largest 3% hold 55%
    )
    frame = frame if book.snapshots else with_outcomes(frame, book, rng)
    return book.spoil(frame.with_columns(y=pl.when(pl.col("t") < book.mature).then("y")))


def write_book(book: Book, seed: int, folder: Path, *, with_features: bool = True) -> Path:
    """Write one book with its settings, and return the path of those."""
    frame = simulate(book, seed)
    settings = {
        "data": "book.parquet",
        "target": "y",
        "score": "pd",
        "period": "month",
        "frequency": "month",
        "reference": {"until": f"{month_start(book.reference - 1):%Y-%m}"},
        "outcome_months": OUTCOME_MONTHS,
        "outcomes_as_of": month_start(book.reference + book.mature + OUTCOME_MONTHS),
        "segments": ["region", "channel"],
        "id": "id",
        "exposure": "exposure",
        "grade": "grade",
        "grades": GRADES,
    }
    if with_features:
        settings |= {"features": [*FEATURES, "region", "channel"], "challengers": ["challenger"]}
    settings = {
        key: value for key, value in (settings | book.settings).items() if value is not None
    }
    if "outcomes" in settings:  # a list of the events alone, under the key that `spoil` gave it
        frame.filter(y=1).select("y", id="key").write_parquet(folder / "events.parquet")
        frame = frame.drop("y")
    frame.write_parquet(folder / "book.parquet", compression="uncompressed")
    path = folder / "validation.toml"
    path.write_text(tomli_w.dumps({"models": {"simulated": settings}}), encoding="utf-8")
    return path
