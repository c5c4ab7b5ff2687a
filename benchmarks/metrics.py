"""Wall time of the metrics beside rapidstats, polars-ds, SciPy and scikit-learn.

Run `python benchmarks/metrics.py` on an idle machine, or add words to pick the rows that hold them.
It prints Markdown tables. Each library gets its input in the form that suits it best, outside the
timing, and its answer is checked against ours. A time is the best of the runs that fit in a second.
NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR" gives our times without AVX-512.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np
import polars as pl
import polars_ds as pds
import rapidstats
from rapidstats.metrics import max_ks, roc_auc
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from reportlib.metrics.bootstrap import BootstrapGini
from reportlib.metrics.by_period import gini_by_period
from reportlib.metrics.power import feature_power
from reportlib.metrics.ranking import gini, ks

ROWS = 1_000_000
RESAMPLES = 500
FEATURES = 200

Call = Callable[[], object]
Case = tuple[str, Call, dict[str, Call], float]  # name, ours, the peers, the tolerance between them


def sample(rows: int, event_rate: float) -> pl.DataFrame:
    """Outcomes, distinct probabilities with a Gini near 0.5, and weights, in random order."""
    rng = np.random.default_rng(rows)
    y = (rng.random(rows) < event_rate).astype(np.int64)
    logit = rng.normal(size=rows) + y + np.log(event_rate / (1 - event_rate)) - 0.5
    return pl.DataFrame({"y": y, "p": 1 / (1 + np.exp(-logit)), "w": rng.lognormal(0, 0.5, rows)})


def as_gini(area: Callable[..., object], *arguments: object, **options: object) -> Call:
    return lambda: 2 * np.asarray(area(*arguments, **options)) - 1


def single_cases(frame: pl.DataFrame) -> Iterator[Case]:
    y, p, w = (frame[name].to_numpy() for name in "ypw")
    flags = frame["y"].cast(pl.Boolean)
    peers = {
        "rapidstats": as_gini(roc_auc, flags, frame["p"]),
        "polars-ds": as_gini(lambda: frame.select(pds.query_roc_auc("y", "p")).item()),
        "scikit-learn": as_gini(roc_auc_score, y, p),
    }
    yield "`gini`", partial(gini, y, p), peers, 1e-9
    peers = {
        "rapidstats": as_gini(roc_auc, flags, frame["p"], frame["w"]),
        "scikit-learn": as_gini(roc_auc_score, y, p, sample_weight=w),
    }
    yield "`gini`, weighted", partial(gini, y, p, w), peers, 1e-9
    peers = {
        "rapidstats": partial(max_ks, flags, frame["p"]),
        "SciPy": lambda: ks_2samp(p[y == 1], p[y == 0], method="asymp").statistic,
    }
    if y.sum() >= 30:  # polars-ds answers 0 below that
        expression = pds.ks_2samp("y", "p", is_binary=True).struct.field("statistic")
        peers["polars-ds"] = lambda: frame.select(expression).item()
    yield "`ks`", partial(ks, y, p), peers, 1e-9


def period_case(frame: pl.DataFrame, n_periods: int) -> Case:
    periods = np.random.default_rng(0).integers(1, n_periods + 1, len(frame))
    frame = frame.select("y", "p", period=periods)
    y, p = frame["y"].to_numpy(), frame["p"].to_numpy()

    def by_polars_ds() -> pl.Series:
        return frame.group_by("period").agg(auc=pds.query_roc_auc("y", "p")).sort("period")["auc"]

    def by_loop(area: Callable[..., float]) -> list[float]:
        parts = frame.partition_by("period", as_dict=True)
        return [area(parts[key]["y"], parts[key]["p"]) for key in sorted(parts)]

    peers = {
        "rapidstats": as_gini(by_loop, roc_auc),
        "polars-ds": as_gini(by_polars_ds),
        "scikit-learn": as_gini(by_loop, roc_auc_score),
    }
    name = f"`gini_by_period`, {n_periods:,} periods"
    return name, lambda: gini_by_period(y, p, periods)["gini"], peers, 1e-9


def bootstrap_case(frame: pl.DataFrame) -> Case:
    y, p = frame["y"].to_numpy(), frame["p"].to_numpy()
    peer = rapidstats.Bootstrap(RESAMPLES, sampling_method="poisson", seed=1)
    peers = {"rapidstats": as_gini(lambda: peer.roc_auc(frame["y"], frame["p"])[::2])}
    tolerance = 3 / np.sqrt(len(frame))
    return "`BootstrapGini`", lambda: BootstrapGini(RESAMPLES).fit(y, p).ci_, peers, tolerance


def feature_case(frame: pl.DataFrame) -> Case:
    """Only polars-ds has both statistics. The others are timed on the Gini alone."""
    rng, y = np.random.default_rng(0), frame["y"].to_numpy()
    names = [f"x{index}" for index in range(FEATURES)]
    X = pl.DataFrame({name: rng.normal(size=len(y)) + rng.uniform(-1, 1) * y for name in names})
    both, flags = X.with_columns(y=y), frame["y"].cast(pl.Boolean)

    def ranked(areas: list[float]) -> np.ndarray:
        return np.sort(np.abs(2 * np.array(areas) - 1))[::-1]

    def by_polars_ds() -> np.ndarray:
        both.select(pds.info_value(name, "y").alias(name) for name in names)
        return ranked(both.select(pds.query_roc_auc("y", n).alias(n) for n in names).row(0))

    peers = {
        "rapidstats": lambda: ranked([roc_auc(flags, column) for column in X]),
        "polars-ds": by_polars_ds,
    }
    return f"`feature_power`, {FEATURES} columns", lambda: feature_power(X, y)["gini"], peers, 1e-9


def cases(rows: int, event_rate: float) -> Iterator[Case]:
    frame = sample(rows, event_rate)
    yield from single_cases(frame)
    for n_periods in (24, 1000) if rows == ROWS else (4,):
        yield period_case(frame, n_periods)
    yield bootstrap_case(frame)
    if event_rate < 0.1 and wanted("feature_power"):
        yield feature_case(frame)


def wanted(name: str) -> bool:
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def timed(call: Call) -> tuple[float, object]:
    """The best time of the runs that fit in a second, or of three in five, and the answer."""
    times: list[float] = []
    while len(times) < 200 and (sum(times) < 1 or (len(times) < 3 and sum(times) < 5)):
        start = perf_counter()
        answer = call()
        times.append(perf_counter() - start)
    return min(times), answer


def peer_times(peers: dict[str, Call], expected: object, tolerance: float) -> dict[str, float]:
    """The time of each peer, whose answer must be the `expected` one."""
    times = {}
    for peer, call in peers.items():
        times[peer], answer = timed(call)
        np.testing.assert_allclose(answer, expected, atol=tolerance, err_msg=peer)
    return times


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def print_comparison() -> None:
    columns = ("rapidstats", "polars-ds", "SciPy", "scikit-learn")
    head = ("Task", "Rows", "Events", "reportlib", *columns, "Against rapidstats", "Against best")
    print("| " + " | ".join(head) + " |\n" + "|---" * len(head) + "|")
    for rows, event_rate in ((ROWS, 0.03), (ROWS, 0.4), (1000, 0.08)):
        for name, ours, peers, tolerance in cases(rows, event_rate):
            if not wanted(name):
                continue
            own, expected = timed(ours)
            times = peer_times(peers, expected, tolerance)
            cells = [name, f"{rows:,}", f"{event_rate:.0%}", shown(own)]
            cells += [shown(times[peer]) if peer in times else "" for peer in columns]
            cells += [f"{time / own:.1f}×" for time in (times["rapidstats"], min(times.values()))]
            print("| " + " | ".join(cells) + " |", flush=True)


def print_scaling() -> None:
    """Each time with its growth from a tenth of the rows, and the best peer on the most rows."""
    sizes = (ROWS // 10, ROWS, 10 * ROWS)
    times: dict[str, list[float]] = {}
    best_peers: dict[str, tuple[float, str]] = {}
    for rows in sizes:
        frame = sample(rows, 0.03)
        for name, ours, peers, tolerance in (*single_cases(frame), period_case(frame, 24)):
            own, expected = timed(ours)
            times.setdefault(name, []).append(own)
            if rows == sizes[-1]:
                peers.pop("scikit-learn", None)  # the slowest by far
                of_peers = peer_times(peers, expected, tolerance)
                best_peers[name] = min((time, peer) for peer, time in of_peers.items())
    head = ("Task", *(f"{rows:,} rows" for rows in sizes), "Best peer there", "Against it")
    print("\n| " + " | ".join(head) + " |\n" + "|---" * len(head) + "|")
    for name, (small, medium, large) in times.items():
        steps = (f"{shown(b)} ({b / a:.1f}×)" for a, b in ((small, medium), (medium, large)))
        time, peer = best_peers[name]
        cells = (name, shown(small), *steps, f"{peer}: {shown(time)}", f"{time / large:.1f}×")
        print("| " + " | ".join(cells) + " |")


def vector_instructions() -> str:
    """Those that NumPy uses here. Its sort, on which the ranking metrics rest, depends on them."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    return ", ".join(extensions.get("baseline", []) + extensions.get("found", []))


if __name__ == "__main__":
    print(f"NumPy {np.__version__} with the vector instructions {vector_instructions()}\n")
    print_comparison()
    if wanted("scaling"):
        print_scaling()
