"""Seeded samples of rows for the learners: a part to learn from, and a part held out."""

from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import numpy as np
import polars as pl

from reportlib.drift.encode import N_CODES, Codes, Encoder
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Column, Floats, Integers, as_series

TRAINING_CAP = 3_000
_HELD_OUT_CAP = 5_000
_TRAINING_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Draw:
    """Rows in random order, a customer's together. Those from `split` on are held out.

    `weights` have a mean of one. `variances` are on their scale, and are ones too if rows are
    independent and weigh the same.
    """

    rows: Integers
    split: int
    codes: Codes
    weights: Floats
    variances: Floats

    @property
    def training(self) -> slice:
        """The rows to learn from."""
        return slice(min(self.split, TRAINING_CAP))

    @property
    def held_out(self) -> slice:
        """The rows to test on."""
        return slice(self.split, self.split + _HELD_OUT_CAP)

    @cached_property
    def code_shares(self) -> Floats:
        """For each feature, the share of the weight that has each code."""
        sums = [np.bincount(feature, self.weights, N_CODES) for feature in self.codes]
        return np.array(sums) / self.rows.size


def sample_rows(n_rows: int, cap: int, seed: int) -> Integers:
    """The positions of at most `cap` rows, drawn without replacement, in random order."""
    return np.random.default_rng([seed, n_rows]).choice(n_rows, min(n_rows, cap), replace=False)


def random_rows(n_rows: int, design: Design, cap: int, seed: int) -> Integers:
    """At most `cap` of the rows that carry weight, in random order."""
    if design.weights is None:
        return sample_rows(n_rows, cap, seed)
    usable = np.flatnonzero(design.weights)
    return usable[sample_rows(usable.size, cap, seed)]


def random_halves(design: Design, n_rows: int, seed: int) -> list[Design]:
    """Two independent halves of a sample, as designs in which the other half weighs nothing.

    A customer's rows stay together. The records that a frequency weight counts are dealt singly.
    """
    rng, design = np.random.default_rng(seed), design.by_row
    weights = design.row_weights(n_rows)
    if design.frequencies is not None and design.clusters is None:
        dealt = rng.binomial(weights.astype(np.int64), 0.5) + weights % 1 / 2
        return [Design(half, "frequency") for half in (dealt, weights - dealt)]
    n_units = n_rows if design.clusters is None else design.clusters.max(initial=0) + 1
    first = (rng.permutation(n_units) & 1) == 0
    if design.clusters is not None:
        first = first[design.clusters]
    halves = [weights * first, weights * ~first]
    if design.variances is None:
        return [replace(design, weights=half, variances=half) for half in halves]
    variances = np.maximum(design.variances, weights**2)
    return [replace(design, weights=half, variances=variances * (half > 0)) for half in halves]


def split_rows(rows: Integers, customers: Column | None, seed: int) -> tuple[Integers, int]:
    """The shuffled rows with those to learn from first, and the number of those.

    A hash of the identifier decides a customer's side, so it is the same in every sample.
    """
    if customers is None:
        return rows, min(int(_TRAINING_SHARE * rows.size), TRAINING_CAP)
    names = as_series(customers, "customers").gather(rows).cast(pl.String)
    names = names.fill_null(pl.Series(rows).cast(pl.String))
    hashes = np.array([crc32(name.encode(), seed) for name in names], np.uint32)
    uniforms = hashes * np.uint32(2654435761) / 2**32  # Knuth's multiplier evens them out
    return rows[np.argsort(uniforms, kind="stable")], int(np.sum(uniforms < _TRAINING_SHARE))


def encode_rows(
    drawn: pl.DataFrame, rows: Integers, split: int, design: Design, encoder: Encoder
) -> Draw:
    """The codes and weights of arranged `rows`, whose features are `drawn`."""
    part = design.by_row.take(rows)
    weights = part.row_weights(rows.size)
    scale = weights.mean() if rows.size else 1.0
    weights = weights / scale
    # Rows that stand for many (frequency weights) are still learnt from and tested as one row.
    variances = weights**2
    if part.variances is not None:
        variances = np.maximum(variances, part.variances / scale**2)
    return Draw(rows, split, encoder.codes(drawn), weights, variances)
