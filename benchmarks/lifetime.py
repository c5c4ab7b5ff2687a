"""How often the report on a lifetime PD is right when the truth is known.

    python -m benchmarks.lifetime [--runs 100] [--first-seed 0]

Each run executes the cells of the lifetime notebook, by quarter, on a reference of one year and
four monitored years. The horizons are 12, 24 and 36 months, and rows are given by the month.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl
import tomli_w

from benchmarks.books import month_start
from benchmarks.cohorts import COLUMNS, Cohorts, draw
from benchmarks.verdicts import STATUSES, findings_of
from reportlib.checks import overall

HORIZONS = (12, 24, 36)
RIGHT = Cohorts(rows=1300, reference=12, monitored=48, months=36, rate=0.12, repaying=0.015)
SMALL = replace(RIGHT, rows=100)
# Each has the book, the estimator, and the horizons whose true PD is 1.5 times the model's.
TRIALS = {
    "Right": (RIGHT, "aalen_johansen", ()),
    "Right, Kaplan-Meier": (RIGHT, "kaplan_meier", ()),
    "Right, 100 rows a month": (SMALL, "aalen_johansen", ()),
    "1.5× the PD, 100 rows a month": (SMALL, "aalen_johansen", HORIZONS),
    "The same, Kaplan-Meier": (SMALL, "kaplan_meier", HORIZONS),
    "1.5× the PD at 12 months alone, 100 rows": (SMALL, "aalen_johansen", (12,)),
    "Gini down 20%, 300 rows a month": (
        replace(RIGHT, rows=300, slope=0.745),
        "aalen_johansen",
        (),
    ),
}


def run(folder: Path, book: Cohorts, estimator: str, too_low: tuple[int, ...], seed: int) -> str:
    """The report's `overall`."""
    columns = {m: f"{'net_' * (estimator == 'kaplan_meier')}pd_{m}" for m in HORIZONS}
    loans = draw(book, seed).with_columns(pl.col(columns[months]) / 1.5 for months in too_low)
    loans.write_parquet(folder / "loans.parquet")
    model = COLUMNS | {
        "kind": "lifetime_pd",
        "data": "loans.parquet",
        "horizons": {str(months): name for months, name in columns.items()},
        "survival_estimator": estimator,
        "reference": {"until": month_start(book.reference - 1).strftime("%Y-%m")},
        "outcomes_as_of": book.cut_off(1),
        "frequency": "quarter",
        "grade": "grade",
        "grades": list("ABCDE"),
    }
    (config := folder / "validation.toml").write_text(tomli_w.dumps({"models": {"book": model}}))
    return overall(findings_of(config))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    print("| Truth | Green | Inconclusive | Amber | Red |")
    with tempfile.TemporaryDirectory() as folder:
        for name, trial in TRIALS.items():
            seeds = range(given.first_seed, given.first_seed + given.runs)
            counts = Counter(run(Path(folder), *trial, seed) for seed in seeds)
            shares = (f"{counts[status] / given.runs:.0%}" for status in STATUSES)
            print(f"| {name} | {' | '.join(shares)} |", flush=True)
