"""How often the default 95% interval of the AUC, and the plain Wald interval, hold the true AUC.

Run `python benchmarks/coverage.py [RUNS]`. It prints a Markdown table.
"""

import sys
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from reportlib.metrics.delong import delong

DESIGNS = ("plain", "ties", "sampling weights", "frequency weights", "repeated customers", "all")
NON_EVENTS_PER_EVENT = 20


def true_auc(design: str, shift: float) -> float:
    """The AUC of the population, in which events score `shift` standard deviations higher."""
    if design not in ("ties", "frequency weights", "all"):
        return float(ndtr(shift / np.sqrt(2)))
    edges = np.concatenate([[-np.inf], grade_edges(shift), [np.inf]])
    events, others = np.diff(ndtr(edges - shift)), np.diff(ndtr(edges))
    return float(np.sum(events * (np.cumsum(others) - others / 2)))


def grade_edges(shift: float) -> np.ndarray:
    """The edges of a scale of seven grades."""
    return np.linspace(-1, shift + 1, 6)


def draw(design: str, n_events: int, shift: float, rng: np.random.Generator) -> dict:
    """The arguments of `delong` for one sample with `n_events` defaulted customers."""
    y = np.arange(n_events * (1 + NON_EVENTS_PER_EVENT)) < n_events
    score = rng.normal(size=len(y))
    sample = {}
    if design in ("sampling weights", "all"):
        sample["sample_weight"] = rng.lognormal(0, 0.6, len(y)) * np.where(y, 1, 10)
    if design in ("repeated customers", "all"):
        # One to six snapshots each, whose scores have a correlation of 0.8.
        customer = np.repeat(np.arange(len(y)), rng.integers(1, 7, len(y)))
        y, sample = y[customer], {name: column[customer] for name, column in sample.items()}
        score = np.sqrt(0.8) * score[customer] + np.sqrt(0.2) * rng.normal(size=len(y))
        sample["cluster"] = customer
    score = score + shift * y
    if design in ("ties", "frequency weights", "all"):
        score = grade_edges(shift).searchsorted(score)
    if design == "frequency weights":
        cells, counts = np.unique(2 * score + y, return_counts=True)
        y, score = cells % 2, cells // 2
        sample = {"sample_weight": counts, "weight_kind": "frequency"}
    return {"y": y, "score": score, **sample}


def coverage(design: str, n_events: int, auc: float, runs: int) -> tuple[float, float]:
    """The share of samples whose default interval, and whose Wald interval, holds the truth."""
    rng = np.random.default_rng([DESIGNS.index(design), n_events, round(100 * auc)])
    shift = float(np.sqrt(2) * ndtri(auc))
    truth = true_auc(design, shift)
    hits = np.zeros(2)
    for _ in range(runs):
        estimate = delong(**draw(design, n_events, shift, rng))
        hits += [
            low <= truth <= high for low, high in (estimate.interval(), estimate.wald_interval())
        ]
    return hits[0] / runs, hits[1] / runs


def main(runs: int = 4000) -> None:
    """Print the coverage of each design, in percent, with Wald's in brackets."""
    cases = list(product((30, 100), (0.6, 0.75, 0.9, 0.95)))
    print("| Design | " + " | ".join(f"{n} events, AUC {auc}" for n, auc in cases) + " |")
    print("|---" * (len(cases) + 1) + "|")
    for design in DESIGNS:
        shares = (coverage(design, n_events, auc, runs) for n_events, auc in cases)
        cells = (f"{100 * default:.1f} ({100 * wald:.1f})" for default, wald in shares)
        print(f"| {design.capitalize()} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
