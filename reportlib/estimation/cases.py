"""The cases of a study: labelled rows and one model's score, from files or simulated."""

from collections.abc import Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from reportlib.errors import InputError

TARGET, PARTITION, SCORE_PREFIX = "target", "partition", "score"


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """A reference and the rows after it, in time order. The outcome is the column `target`."""

    name: str
    reference: pl.DataFrame
    current: pl.DataFrame
    score: str
    features: tuple[str, ...]


def read_cases(files: str | Sequence[str]) -> list[Case]:
    """A case for each score of each Parquet or CSV file. Names may hold wildcards.

    A file has its rows in time order, and the columns `target`, `partition` ("reference" for the
    reference) and one or more whose names start with `score`. All others but `period` are features.
    """
    cases = []
    for pattern in [files] if isinstance(files, str) else files:
        if not (found := [pattern] if Path(pattern).is_file() else sorted(glob(pattern))):  # noqa: PTH207
            raise InputError(f"No file matches {pattern!r}.")
        for path in map(Path, found):
            if path.suffix.lower() == ".csv":
                cases += cases_of(
                    path.stem, pl.read_csv(path, infer_schema_length=None, glob=False)
                )
            else:
                cases += cases_of(path.stem, pl.read_parquet(path, glob=False))
    return cases


def cases_of(name: str, rows: pl.DataFrame) -> list[Case]:
    """A case for each score of a frame that is laid out as `read_cases` says."""
    scores = [column for column in rows.columns if column.startswith(SCORE_PREFIX)]
    if not scores or not {TARGET, PARTITION} <= set(rows.columns):
        raise InputError(
            f"{name} needs the columns {TARGET!r} and {PARTITION!r}, and one whose name starts "
            f"with {SCORE_PREFIX!r}. Rename them."
        )
    features = tuple(c for c in rows.columns if c not in (TARGET, PARTITION, "period", *scores))
    is_reference = pl.col(PARTITION).cast(pl.String).eq_missing("reference")
    reference, current = rows.filter(is_reference), rows.filter(~is_reference)
    return [Case(f"{name}, {score}", reference, current, score, features) for score in scores]


def simulated_case(chunk_size: int = 2000, chunks: int = 12, seed: int = 42) -> Case:
    """Six chunks of reference, and then a book that moves to a channel where the score is weak.

    The chance of the event, given the features, never changes.
    """
    random = np.random.default_rng(seed)
    n_reference, n_later = 6 * chunk_size, chunks * chunk_size
    time = np.append(np.zeros(n_reference), np.linspace(0, 1, n_later))
    is_online = random.random(time.size) < 0.15 + 0.6 * time
    debt = random.normal(0, 1 - 0.25 * time)
    income = random.normal(-0.4 * time)
    signal = 1.1 * debt - 0.6 * income
    rows = pl.DataFrame(
        {
            "period": np.arange(time.size) // chunk_size + 1,
            PARTITION: np.repeat(["reference", "production"], [n_reference, n_later]),
            TARGET: random.random(time.size) < expit(np.where(is_online, 0.3, 1.2) * signal - 1.6),
            "score": expit(signal - 1.6),
            "debt": debt,
            "income": income,
            "channel": np.where(is_online, "online", "branch"),
        }
    )
    return cases_of("simulated", rows)[0]
