"""Time whole commands beside their peers, from cold. Run it alone on the machine.

    python benchmarks/whole_job.py [PART ...] --nannyml PYTHON --release COMMAND --rows N

The parts are pack, small, batch, next_month, shared, scale and large. PYTHON is the interpreter of
an environment with nannyml==0.13.1, statsmodels and pandas<3. COMMAND is `reportlib` in one with
the released version. N is the size of the large book.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl
import psutil
from loan_book import write_book, write_months

from reportlib.config import load_setups
from reportlib.data.book import open_book
from reportlib.resources import NOTEBOOKS

BIN = Path(sys.executable).parent
QUIET = {"NML_DISABLE_USAGE_LOGGING": "1", "DO_NOT_TRACK": "1"}


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s" + (f", {self.gigabytes:.2f} GB" if self.gigabytes else "")


def cost(*command, cache=None, watch=False):
    """Wall time and, with `watch`, the peak proportional memory summed over its processes."""
    environment = os.environ | QUIET | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"REPORTLIB_CACHE": str(cache)} if cache else {}
    with tempfile.TemporaryFile() as log, ThreadPoolExecutor(1) as watcher:
        start, ended = time.perf_counter(), threading.Event()
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log)
        peak = watcher.submit(peak_memory, process.pid, ended) if watch else None
        process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()[-3000:]}")
        return Cost(seconds, peak.result() / 1e9 if peak else 0)


def peak_memory(pid, ended):
    peak = 0
    while not ended.wait(0.25):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
    return peak


def median(run, times=3):
    return Cost(statistics.median(run().seconds for _ in range(times)), 0)


def with_memory(run, times=3):
    """Watching the memory takes a core's time, so it has a run of its own."""
    return Cost(median(run, times).seconds, run(watch=True).gigabytes)


def build(settings, *options, cold=True, watch=False, command=BIN / "reportlib"):
    out, cache = settings.parent / "out", settings.parent / "cache"
    for folder in (out, cache) if cold else ():
        shutil.rmtree(folder, ignore_errors=True)
    return cost(command, "run", settings, "--out", out, *options, cache=cache, watch=watch)


def line(work, ours, peer, theirs):
    print(
        f"| {work} | {ours} | {peer}: {theirs} | {theirs.seconds / ours.seconds:.2f} |", flush=True
    )


def pack(folder, given):
    settings = write_book(folder)
    cold = with_memory(partial(build, settings))
    if given.nannyml:
        job = Path(__file__).with_name("nannyml_job.py")
        peer = with_memory(
            partial(cost, given.nannyml, job, folder / "book.parquet", folder / "peer")
        )
        line("Latest pack, 1M rows", cold, "NannyML", peer)
        faulty = write_book(folder / "faulty", faulty=True)
        diagnosed = with_memory(partial(build, faulty))
        peer = median(
            partial(cost, given.nannyml, job, faulty.with_name("book.parquet"), folder / "peer")
        )
        line("The same with a diagnosis", diagnosed, "NannyML", peer)
    polars = median(lambda: cost(sys.executable, "-c", "import polars"), 7)
    line("Nothing to do", median(lambda: build(settings, cold=False)), "import polars", polars)
    line("--help", median(lambda: cost(BIN / "reportlib", "--help"), 7), "import polars", polars)
    text, limits = settings.read_text(encoding="utf-8"), iter(range(11, 20))

    def with_new_limit():
        settings.write_text(f"{text}policy.psi.amber = 0.{next(limits)}\n", encoding="utf-8")
        return build(settings, cold=False)

    line("Rerun with a new limit", median(with_new_limit), "cold", cold)


def small(folder, given):
    settings = write_book(folder, rows=12_000)
    if given.release:
        released = median(partial(build, settings, command=given.release), 5)
        line("Latest pack, 12,000 rows", median(partial(build, settings), 5), "release", released)


def next_month(folder, _):
    def after_one_more_file(rows):
        shutil.rmtree(folder / "book", ignore_errors=True)
        build(write_months(folder, rows, range(23)))
        return build(write_months(folder, rows, [23]), cold=False)

    for rows, times in ((1_000_000, 3), (10_000_000, 1)):
        warm = median(partial(after_one_more_file, rows), times)
        cold = median(partial(build, folder / "validation.toml"), times)
        line(f"Next month's report, {rows:,} rows", warm, "cold", cold)


def shared(folder, _):
    """Models with a score each, and the same features, in one CSV file."""
    settings = write_book(folder, rows=250_000)
    scores = {f"pd{n}": pl.col("pd") * (1 - n / 500) for n in range(50)}
    book = pl.read_parquet(folder / "book.parquet").with_columns(**scores)
    book.write_csv(folder / "book.csv", float_precision=6)
    text, costs = settings.read_text(encoding="utf-8").replace(".parquet", ".csv"), []
    models = [text.replace(".book]", f".{name}]").replace('"pd"', f'"{name}"') for name in scores]
    for count in (50, 5):
        settings.write_text("".join(models[:count]), encoding="utf-8")
        costs.append(median(partial(cost, BIN / "reportlib", "check", settings)))
    line("check, 50 models in one CSV file", costs[0], "5 models", costs[1])


def large(folder, given):
    settings = write_months(folder, given.rows)
    ours = with_memory(partial(build, settings), times=1)
    print(f"| {given.rows:,} rows in 24 files | {ours} | | |", flush=True)


def batch(folder, _):
    for rows in (60_000, 1_000_000):
        settings = write_book(folder / str(rows), rows=rows, months=30)
        ours = build(settings, "--period", "all")
        executed, costs = folder / "executed.ipynb", []
        for period in open_book(load_setups(settings)[0]).select(["all"]):
            parameters = ["-r", "config", settings, "-r", "period", period]
            costs.append(
                cost(BIN / "papermill", NOTEBOOKS / "validation.ipynb", executed, *parameters)
            )
            costs.append(cost(BIN / "jupyter", "nbconvert", "--to", "html", executed))
        loop = Cost(sum(c.seconds for c in costs), 0)
        line(f"24 reports, {rows:,} rows", ours, "shell loop (HTML only)", loop)


def scale(folder, _):
    base = build(write_book(folder), watch=True)
    for work, size in {
        "10M rows": {"rows": 10_000_000},
        "200 features": {"features": 200},
        "120 periods, 5M rows": {"months": 120, "rows": 5_000_000},
    }.items():
        line(
            work,
            build(write_book(folder, **size), watch=True),
            "1M rows, 20 features, 24 periods",
            base,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pack, small, batch, next_month, shared, scale, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--nannyml")
    parser.add_argument("--release")
    parser.add_argument("--rows", type=int, default=40_000_000)
    arguments = parser.parse_args()
    print("| Work | reportlib | Beside | Its time over ours |\n|---|---|---|---|")
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), arguments)
