"""A large synthetic loan book and its settings, for timing the whole job."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from reportlib.periods import add_months

FIRST_MONTH = date(2015, 1, 31)
REFERENCE_MONTHS = IMMATURE_MONTHS = 6


def write_book(folder, rows=1_000_000, features=20, months=24, seed=0) -> Path:
    """Three numeric features to each categorical one, about 5% events, and a slow drift."""
    rng = np.random.default_rng(seed)
    month = np.arange(rows) * months // rows
    dates = [add_months(FIRST_MONTH, step) for step in range(months)]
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
    pd = 1 / (1 + np.exp(-log_odds))
    y = (rng.random(rows) < pd).astype(np.int8)
    folder.mkdir(parents=True, exist_ok=True)
    book = pl.DataFrame({"month": pl.Series(dates)[month], "y": y, "pd": pd, **columns})
    book.write_parquet(folder / "book.parquet")
    settings = folder / "validation.toml"
    settings.write_text(
        f"""[models.book]
data = "book.parquet"
target = "y"
score = "pd"
period = "month"
frequency = "month"
reference = {{ until = "{dates[REFERENCE_MONTHS - 1]:%Y-%m}" }}
outcome_months = {IMMATURE_MONTHS}
outcomes_as_of = {dates[-1]}
features = {list(columns)}
""",
        encoding="utf-8",
    )
    return settings
