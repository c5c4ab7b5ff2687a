"""How often `overall` is green, amber or red when the truth is known.

    python benchmarks/verdicts.py [--rows 1000] [--runs 400] [--scenario NAME]...

Each run simulates a book and executes the cells of the validation notebook in this process, with
the charts left undrawn. Prints a Markdown table, then how often each finding was raised.
"""

import argparse
import ast
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from unittest.mock import patch

import nbformat
import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit, ndtr

from reportlib.checks import overall
from reportlib.results import Finding, Section

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "validation.ipynb"
WINDOW = 12
LOADINGS = np.array([0.7, 0.5, 0.4, 0.3, 0.1, 0, 0, 0])  # their squares add up to 1
PERSISTENCE = 0.98  # of a customer's features from month to month
GRID = np.linspace(-6, 6, 601)
GRADES = list("ABCDEFG")
FEATURES = [f"x{k}" for k in range(len(LOADINGS))]


@dataclass(frozen=True)
class Scenario:
    """A book of six reference periods and seven monitored ones, of which four are mature.

    `events` is the number expected in a period; without it the event rate is 5%.
    """

    title: str
    snapshots: bool = False
    months_a_period: int = 1
    survivors_kept: float = 1.0
    events: int | None = None
    strength: float = 1.2
    pd_factor: float = 1.0
    gini_fall: float = 0.0


SCENARIOS = {
    "sound": Scenario("Sound, new customers each month"),
    "snapshots": Scenario("Sound, monthly snapshots of the same customers", snapshots=True),
    "quarters": Scenario("Sound, the snapshots grouped in quarters", True, months_a_period=3),
    "sampled": Scenario("Sound, all events and a fifth of the rest", survivors_kept=0.2),
    "halved": Scenario("PDs half the truth, 100 events", events=100, pd_factor=0.5),
    "fallen": Scenario("Gini of 0.6 fallen by 40%, 100 events", events=100, gini_fall=0.4),
    "weak": Scenario(
        "Gini of 0.4 fallen by 40%, 100 events", events=100, strength=0.75, gini_fall=0.4
    ),
}


def level_for(rate: float, strength: float) -> float:
    """The intercept at which a standard normal risk gives this event rate."""
    density = np.exp(-(GRID**2) / 2)
    return brentq(lambda a: np.average(expit(a + strength * GRID), weights=density) - rate, -20, 5)


def new_customers(scenario: Scenario, rows: int, months: int, rng: np.random.Generator) -> dict:
    """Independent rows. In the last mature month, `gini_fall` of them take a stranger's risk."""
    rate = scenario.events / rows if scenario.events else 0.05
    month = np.repeat(np.arange(months), round(rows / scenario.survivors_kept))
    x = rng.normal(size=(month.size, len(LOADINGS)))
    pd = expit(level_for(rate, scenario.strength) + scenario.strength * (x @ LOADINGS))
    mixed = (month == months - 4) & (rng.random(month.size) < scenario.gini_fall)
    y = rng.random(month.size) < np.where(mixed, rng.permutation(pd), pd)
    return {"id": np.arange(month.size), "month": month, "x": x, "pd": pd, "y": y}


def snapshots(scenario: Scenario, rows: int, months: int, rng: np.random.Generator) -> dict:
    """Customers seen each month until they default, so that one default is in twelve rows."""
    shock = np.sqrt(1 - PERSISTENCE**2)
    hazard = expit(level_for(0.05 / WINDOW, scenario.strength) + scenario.strength * GRID)
    moves = np.exp(-(((GRID - PERSISTENCE * GRID[:, None]) / shock) ** 2) / 2)
    survival = np.ones(GRID.size)
    for _ in range(WINDOW):  # the true PD over the window, by backward recursion
        survival = (1 - hazard) * (moves @ survival) / moves.sum(axis=1)
    x, ids, seen, defaults = rng.normal(size=(rows, len(LOADINGS))), np.arange(rows), [], []
    for month in range(-48, months + WINDOW):  # four years let the book settle
        failed = rng.random(rows) < np.interp(x @ LOADINGS, GRID, hazard)
        seen.append((ids, x if 0 <= month < months else None))
        defaults.append(ids[failed])
        x = PERSISTENCE * x + shock * rng.normal(size=x.shape)
        x[failed], ids = rng.normal(size=x[failed].shape), ids + rows * failed
    kept = range(48, 48 + months)
    ids, x = (np.concatenate([seen[t][k] for t in kept]) for k in (0, 1))
    y = np.concatenate(
        [np.isin(seen[t][0], np.concatenate(defaults[t : t + WINDOW])) for t in kept]
    )
    pd = 1 - np.interp(x @ LOADINGS, GRID, survival)
    return {"id": ids, "month": np.repeat(np.arange(months), rows), "x": x, "pd": pd, "y": y}


def month_start(month: int) -> date:
    return date(2020 + month // 12, month % 12 + 1, 1)


def write_book(scenario: Scenario, rows: int, seed: int, folder: Path) -> Path:
    """Write one simulated book with its settings, and return the path of those."""
    rng, step = np.random.default_rng(seed), scenario.months_a_period
    book = (snapshots if scenario.snapshots else new_customers)(scenario, rows, 13 * step, rng)
    x, y = book.pop("x"), book["y"]
    risk = x @ LOADINGS
    frame = pl.DataFrame(book | dict(zip(FEATURES, x.T, strict=True))).with_columns(
        month=pl.Series([month_start(m) for m in range(13 * step)])[book["month"]],
        pd=book["pd"] * scenario.pd_factor,
        challenger=expit(-3 + risk + 0.5 * x[:, -1]),
        grade=pl.Series(GRADES)[np.searchsorted(np.linspace(-1.25, 1.75, 6), risk)],
        region=pl.Series(["north", "south", "east", "west"])[(3.999 * ndtr(x[:, 3])).astype(int)],
        channel=pl.Series(["branch", "online"])[(x[:, -2] > 0.5).astype(int)],
        exposure=np.exp(9 + x[:, -3]),
        weight=np.where(y, 1, 1 / scenario.survivors_kept),
    )
    frame.filter(y | (rng.random(y.size) < scenario.survivors_kept)).write_parquet(
        folder / "book.parquet", compression="uncompressed"
    )
    settings = f"""
        [models.simulated]
        data = "book.parquet"
        target = "y"
        score = "pd"
        period = "month"
        frequency = "{"month" if step == 1 else "quarter"}"
        reference = {{ until = "{month_start(6 * step)}" }}
        outcome_months = {WINDOW}
        outcomes_as_of = {month_start(10 * step + WINDOW)}
        features = {[*FEATURES, "region", "channel"]}
        segments = ["region", "channel"]
        challengers = ["challenger"]
        id = "id"
        exposure = "exposure"
        grade = "grade"
        grades = {GRADES}
        {'weight = "weight"' if scenario.survivors_kept < 1 else ""}
    """
    (folder / "validation.toml").write_text(settings, encoding="utf-8")
    return folder / "validation.toml"


def findings_of(config: Path, notebook: Path) -> list[Finding]:
    """The findings that the notebook's cells show."""
    names = {"config": str(config), "model": "", "period": "", "overrides": {}}
    findings = []
    with patch("reportlib.sections.common._svg", return_value=""):
        for cell in nbformat.read(notebook, 4).cells:
            if cell.cell_type != "code" or "parameters" in cell.metadata.get("tags", ()):
                continue
            for statement in ast.parse(cell.source).body:
                run = eval if isinstance(statement, ast.Expr) else exec
                if isinstance(shown := run(ast.unparse(statement), names), Section):
                    findings += shown.findings
    return findings


def simulate(
    scenario: Scenario, rows: int, runs: int, notebook: Path = NOTEBOOK
) -> tuple[Counter, Counter]:
    """Counts of the overall status, and of each amber or red finding by title and status."""
    statuses, raised = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(runs):
            findings = findings_of(write_book(scenario, rows, seed, Path(folder)), notebook)
            statuses[overall(findings)] += 1
            raised.update({(f.title, f.status) for f in findings if f.status in ("amber", "red")})
    return statuses, raised


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1000, help="rows in a month")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--scenario", action="append", choices=SCENARIOS)
    parser.add_argument("--notebook", type=Path, default=NOTEBOOK)
    options = parser.parse_args()
    print("| Truth | Rows | Runs | Green | Amber | Red | Not assessable |")
    print("|---" + "|--:" * 6 + "|")
    causes = []
    for name in options.scenario or SCENARIOS:
        statuses, raised = simulate(SCENARIOS[name], options.rows, options.runs, options.notebook)
        shares = [
            f"{statuses[s] / options.runs:.1%}" for s in ("green", "amber", "red", "not_assessable")
        ]
        cells = [SCENARIOS[name].title, f"{options.rows:,}", str(options.runs), *shares]
        print(f"| {' | '.join(cells)} |", flush=True)
        causes += [
            f"{name}: {count / options.runs:.1%} {status}, {title}"
            for (title, status), count in raised.most_common()
        ]
    print("", *causes, sep="\n")


if __name__ == "__main__":
    main()
