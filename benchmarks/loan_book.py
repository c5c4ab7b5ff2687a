"""A large synthetic loan book and its settings, for timing the whole job."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from reportlib.periods import add_months

FIRST_MONTH = date(2015, 1, 31)
REFERENCE_MONTHS = IMMATURE_MONTHS = 6
FAULTY_FROM = 10  # the month from which a faulty model's main feature no longer tells


def write_book(folder, rows=1_000_000, features=20, months=24, seed=0, faulty=False) -> Path:
    """One Parquet file, and the settings beside it."""
    book = simulate(np.arange(rows) * months // rows, features, months, seed, faulty)
    folder.mkdir(parents=True, exist_ok=True)
    book.write_parquet(folder / "book.parquet")
    return write_settings(folder, "book.parquet", book.columns[3:], months)


def write_months(folder, rows, months=range(24), features=20) -> Path:
    """A Parquet file for each of `months`, of a book with so many `rows` in two years."""
    (folder / "book").mkdir(parents=True, exist_ok=True)
    for month in months:
        part = simulate(np.full(rows // 24, month), features, 24, seed=month)
        part.write_parquet(folder / "book" / f"{month:03}.parquet")
    return write_settings(folder, "book", part.columns[3:], months[-1] + 1)


def simulate(month, features, months, seed, faulty=False) -> pl.DataFrame:
    """Three numeric features to each categorical one, about 5% events, and a slow drift."""
    rng, rows = np.random.default_rng(seed), len(month)
    dates = [add_months(FIRST_MONTH, step) for step in range(month.max() + 1)]
    columns, log_odds = {}, np.full(rows, -3.5)
    for index in range(features):
        effect = 0.7 / (1 + index / 2)
        if index % 4 == 3:
            levels = 3 + index % 20
            codes = rng.integers(levels, size=rows)
            columns[f"c{index}"] = pl.Series([f"level {n}" for n in range(levels)])[codes]
            log_odds += effect * (codes / levels - 0.5)
        else:
            values = rng.normal(size=rows) + (index == 1) * 0.4 * month / months
            columns[f"x{index}"] = pl.Series(np.exp(values) if index % 3 == 2 else values)
            log_odds += effect * values
    lost = 0.7 * columns["x0"].to_numpy() * (month >= FAULTY_FROM) if faulty else 0
    pd, chance = (1 / (1 + np.exp(-each)) for each in (log_odds, log_odds - lost))
    y = (rng.random(rows) < chance).astype(np.int8)
    return pl.DataFrame({"month": pl.Series(dates)[month], "y": y, "pd": pd, **columns})


def write_settings(folder, data, features, months) -> Path:
    settings = folder / "validation.toml"
    settings.write_text(
        f"""[models.book]
data = "{data}"
target = "y"
score = "pd"
period = "month"
frequency = "month"
reference = {{ until = "{add_months(FIRST_MONTH, REFERENCE_MONTHS - 1):%Y-%m}" }}
outcome_months = {IMMATURE_MONTHS}
outcomes_as_of = {add_months(FIRST_MONTH, months - 1)}
features = {features}
""",
        encoding="utf-8",
    )
    return settings
