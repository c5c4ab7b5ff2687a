"""How often the drift, feature and data quality chapters raise an alarm.

    python benchmarks/drift_alarms.py [unchanged|shifts|speed] [--runs N]

Every run simulates a new reference and a new period, and calls the report's own sections. An alarm
is any amber or red finding or light. Without change, at most 5% of periods should raise one.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy.special import ndtr

from reportlib.config import Model, ReportSettings, Setup
from reportlib.data.book import open_book
from reportlib.data.load import load_rows
from reportlib.data.portfolio import Portfolio
from reportlib.results import Section
from reportlib.sections import common, population

SECTIONS = (
    population.data_quality,
    population.score_drift,
    population.feature_drift,
    population.joint_drift,
    population.feature_power,
)
GRADES = list("ABCDEFG")
Change = Callable[[pl.DataFrame, np.random.Generator], pl.DataFrame]


@dataclass(frozen=True)
class Case:
    """How the rows come about. A customer has `snapshots` rows, which are much alike."""

    rows: int
    reference: int = 5_000
    weights: str = ""
    snapshots: int = 1
    same_customers: bool = False
    sparse: bool = False
    noise: int = 2


def customers_of(case: Case, n: int, rng: np.random.Generator, traits: int) -> pl.DataFrame:
    """`n` rows of one unchanging book. The seed `traits` decides who the customers are."""
    customer = np.arange(n) // case.snapshots
    width = 12 + case.noise
    z = np.random.default_rng(traits).normal(size=(customer[-1] + 1, width))[customer].T
    if case.snapshots > 1:
        z[:5] = 0.9 * z[:5] + np.sqrt(0.19) * rng.normal(size=(5, n))
    pd = 1 / (1 + np.exp(2.0 - z[0] - 0.5 * z[2]))
    columns = {
        "a": z[0],
        "b": 0.8 * z[0] + 0.6 * z[1],
        "income": np.where(z[3] > 1.3, np.nan, np.exp(10 - 1.2 * z[2])),
        "arrears": np.maximum(np.floor(2 * z[4] - 1), 0),
        "rare_flag": (z[5] > 1.9).astype(float),
        "region": _categories(z[6], np.array([0.4, 0.3, 0.15, 0.1, 0.05])),
        "product": _categories(z[7], 1 / np.arange(1, 13)),
        "channel": _categories(z[8], np.array([0.7, 0.3])),
        **{f"noise_{i}": z[12 + i] for i in range(case.noise)},
    }
    if case.sparse:
        columns["state"] = _categories(z[9], np.ones(50))
        columns["postcode"] = _categories(z[10], np.ones(2_000))
        columns["employer"] = _categories(z[11], np.arange(1, 20_000) ** -1.1)
    grade = np.array(GRADES)[np.searchsorted([0.02, 0.05, 0.1, 0.2, 0.4, 0.75], pd)]
    ids = "id" + pl.Series(customer + traits * 10**7).cast(pl.String)
    y = (rng.random(n) < pd).astype(np.int8)
    return pl.DataFrame({**columns, "pd": pd, "grade": grade, "y": y, "id": ids})


def sample(case: Case, n: int, rng: np.random.Generator, traits: int) -> pl.DataFrame:
    """`n` rows with the case's weights."""
    if case.weights == "by outcome":  # every event is kept, and one in twenty of the rest
        rows = customers_of(case, 8 * n, rng, traits)
        weights = np.where(rows["y"] == 1, 1.0, 20.0)
        return rows.with_columns(w=weights).filter(rng.random(8 * n) < 1 / weights).head(n)
    rows = customers_of(case, n, rng, traits)
    return rows.with_columns(w=rng.lognormal(0, 1, n)) if case.weights else rows


def simulate(case: Case, seed: int, change: Change | None = None, periods: int = 1) -> Portfolio:
    """A reference and later periods, to which `change` is applied."""
    rng = np.random.default_rng(seed)
    parts = [sample(case, case.reference, rng, 1000 * seed)]
    for period in range(1, periods + 1):
        rows = sample(case, case.rows, rng, 1000 * seed + period * (not case.same_customers))
        parts.append(change(rows, rng) if change else rows)
    frame = pl.concat([rows.with_columns(period=at) for at, rows in enumerate(parts)])
    model = Model(
        data="simulated",
        target="y",
        score="pd",
        period="period",
        reference={"until": "0"},
        outcome_months=0,
        features=parts[0].columns[: parts[0].columns.index("pd")],
        grade="grade",
        grades=GRADES,
        id="id" if case.snapshots > 1 else None,
        weight="w" if case.weights else None,
    )
    setup = Setup(
        name="simulated", model=model, report=ReportSettings(), path=Path("validation.toml")
    )
    return open_book(setup, load_rows(setup, frame)).portfolio()


def run_sections(portfolio: Portfolio) -> list[Section]:
    """The sections, without drawing their charts."""
    with patch.object(common, "_svg", return_value=""):
        return [section(portfolio) for section in SECTIONS]


def alarms(portfolio: Portfolio) -> set[str]:
    """The titles of the amber and red findings and, under those, the metrics of such lights."""
    found = set()
    for section in run_sections(portfolio):
        if titles := {f.title for f in section.findings if f.status in ("amber", "red")}:
            raised = [m for m in section.measures if m.status in ("amber", "red")]
            found |= titles | {f"{m.metric}:{m.subject}" for m in raised}
    return found


def _categories(z: np.ndarray, sizes: np.ndarray) -> pl.Series:
    return "c" + pl.Series(np.searchsorted(np.cumsum(sizes) / sizes.sum(), ndtr(z))).cast(pl.String)


def _replace(column: str, value: object, share: float) -> Change:
    def change(rows: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
        chosen = pl.Series(rng.random(rows.height) < share)
        return rows.with_columns(
            pl.when(chosen).then(pl.lit(value)).otherwise(column).alias(column)
        )

    return change


def _moved(**columns: pl.Expr) -> Change:
    return lambda rows, _: rows.with_columns(**columns)


UNCHANGED = {
    "plain": Case(0),
    "sampling weights, log-normal": Case(0, weights="log-normal"),
    "sampling weights, 20 to 1 by outcome": Case(0, weights="by outcome"),
    "5 rows a customer, new customers": Case(0, snapshots=5),
    "5 rows a customer, the same customers": Case(0, snapshots=5, same_customers=True),
    "reference of 200 rows": Case(0, reference=200),
    "sparse categories": Case(0, sparse=True),
    "all at once": Case(0, reference=500, weights="log-normal", snapshots=5, sparse=True),
    "200 features": Case(0, noise=192),
}
# Each change, and the alarms that count as finding it.
SHIFTS: dict[str, tuple[Change, set[str]]] = {
    "mean up by 1 standard deviation": (_moved(noise_0=pl.col("noise_0") + 1), {"psi:noise_0"}),
    "mean up by 0.4": (_moved(noise_0=pl.col("noise_0") + 0.4), {"psi:noise_0"}),
    "standard deviation doubled": (_moved(noise_0=pl.col("noise_0") * 2), {"psi:noise_0"}),
    "a category from 5% to 24%": (_replace("region", "c4", 0.2), {"psi:region"}),
    "15% of values missing": (_replace("a", None, 0.15), {"psi:a", "missing_rise:a"}),
    "15% in a new category": (_replace("product", "new", 0.15), {"psi:product"}),
    "a correlation from 0.8 to 0": (
        _moved(b=pl.col("b").shuffle(seed=0)),
        {"pca_psi:", "domain_auc:"},
    ),
    "the odds of the score doubled": (_moved(pd=2 * pl.col("pd") / (1 + pl.col("pd"))), {"psi:"}),
    "a feature's sign reversed": (_moved(a=-pl.col("a")), {"power_kept:a"}),
}


def unchanged(runs: int) -> None:
    """The share of unchanged periods with any alarm. Large cases get fewer runs."""
    for name, case in UNCHANGED.items():
        for rows in (50, 1_000, 50_000):
            n = runs // (5 if rows > 1_000 else 1) // (4 if case.noise > 10 else 1)
            found = [alarms(simulate(replace(case, rows=rows), seed)) for seed in range(n)]
            causes = Counter(alarm for period in found for alarm in period if ":" not in alarm)
            raised = sum(map(bool, found))
            print(f"{name:40}{rows:7,} rows {raised:4}/{n:<4} {raised / n:6.1%}", dict(causes))


def shifts(runs: int) -> None:
    """The share of periods in which a planted shift lights up where it should."""
    for name, (change, wanted) in SHIFTS.items():
        shares = []
        for case in (*map(Case, (50, 200, 1_000, 50_000)), Case(1_000, weights="log-normal")):
            n = runs // (20 if case.rows > 1_000 else 4)
            hits = [alarms(simulate(case, seed, change)) & wanted for seed in range(n)]
            kind = "weighted" if case.weights else "rows"
            shares.append(f"{case.rows:,} {kind} {sum(map(bool, hits)) / n:4.0%}")
        print(f"{name:36}", "   ".join(shares))


def speed(_: int) -> None:
    """CPU seconds of each section, without charts."""
    for case, periods in (
        (Case(42_000, 250_000, noise=12), 18),
        (Case(42_000, 250_000, noise=12, weights="log-normal", snapshots=3), 18),
        (Case(2_000, 25_000, noise=192), 120),
    ):
        portfolio = simulate(case, 0, periods=periods)
        print(case, periods, "periods")
        with patch.object(common, "_svg", return_value=""):
            for section in (population.score_drift, *SECTIONS[:1], *SECTIONS[2:]):
                start = time.process_time()
                section(portfolio)
                print(f"  {section.__name__:16}{time.process_time() - start:6.2f}")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (unchanged, shifts, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=studies)
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    for chosen in [studies[arguments.study]] if arguments.study else studies.values():
        chosen(arguments.runs)
