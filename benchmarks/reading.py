"""Time the reading and checking of one table in each format: `python benchmarks/reading.py [ROWS]`.

Each format is read three times, in a process of its own, and the quickest run is shown.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import polars as pl
from loan_book import write_book

from reportlib.config import load_setups
from reportlib.data.load import load_rows


def quickest(settings, data):
    (setup,) = load_setups(settings, overrides={"data": data})
    runs = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        load_rows(setup)
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(runs)


def main(rows):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = write_book(folder, rows, features=22)
        book = pl.read_parquet(folder / "book.parquet").with_columns(pl.col(pl.Float64).round(4))
        book.write_csv(folder / "clean.csv")
        german = {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y"}
        book.write_csv(folder / "german.csv", **german)
        print(f"{rows:,} rows, {book.width} columns")
        for data in ("book.parquet", "clean.csv", "german.csv"):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                wall, cpu = pool.submit(quickest, settings, data).result()
            print(f"{data:14}{wall:6.2f} s wall{cpu:6.2f} s CPU")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
