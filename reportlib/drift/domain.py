"""The domain classifier: can a learner tell a period's records from the reference's?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reportlib.drift.boosting import Floats, expit, fit_trees
from reportlib.drift.encode import Codes, Encoder, fit_encoder, sample_rows
from reportlib.errors import UndefinedError

REFERENCE_CAP = 40_000
PERIOD_CAP = 10_000
TRAINING_CAP = 3_000
MIN_ROWS = 20
_TRAINING_SHARE = 0.7


@dataclass(frozen=True, slots=True)
class Sample:
    """A seeded sample of a frame, in random order: its rows, their codes and their weights."""

    rows: np.ndarray
    codes: Codes
    weights: Floats


@dataclass(frozen=True, slots=True)
class DomainReference:
    """What all periods are compared with. Made by `domain_reference`."""

    encoder: Encoder
    sample: Sample
    weight: str | None
    seed: int

    def draw(self, current: pl.DataFrame) -> Sample:
        """At most `PERIOD_CAP` rows of a period, encoded as the reference is."""
        return _draw(current, self.encoder, self.weight, PERIOD_CAP, self.seed)


@dataclass(frozen=True, slots=True)
class DomainFit:
    """How one period differs from the reference."""

    auc: float
    lower: float
    upper: float
    p_value: float
    ratios: Floats
    uncovered: float
    sample: Sample


def domain_reference(
    reference: pl.DataFrame, features: Sequence[str], *, weight: str | None = None, seed: int = 42
) -> DomainReference:
    """Encode at most `REFERENCE_CAP` rows of the reference, once for all periods."""
    encoder = fit_encoder(reference[sample_rows(reference.height, REFERENCE_CAP, seed)], features)
    return DomainReference(
        encoder, _draw(reference, encoder, weight, REFERENCE_CAP, seed), weight, seed
    )


def fit_domain(reference: DomainReference, current: pl.DataFrame) -> DomainFit:
    """Train a classifier to tell `current` from the reference, and test it on rows it never saw."""
    old, new = reference.sample, reference.draw(current)
    if min(old.rows.size, new.rows.size) < MIN_ROWS or not len(old.codes):
        raise UndefinedError(f"The domain classifier needs features and {MIN_ROWS} rows a side.")
    n_old, n_new = (min(int(_TRAINING_SHARE * s.rows.size), TRAINING_CAP) for s in (old, new))
    label = np.repeat([0.0, 1.0], [n_old, n_new])
    trees = fit_trees(
        np.hstack([old.codes[:, :n_old], new.codes[:, :n_new]]),
        reference.encoder.categorical,
        label,
        np.log(n_new / n_old),
        np.concatenate([old.weights[:n_old], new.weights[:n_new]]),
        n_trees=20,
        depth=3,
        rate=0.4,
        penalty=10,
    )
    a, b = trees.predict(old.codes), trees.predict(new.codes)
    held = np.sort(a[n_old:])
    auc = float(
        (np.searchsorted(held, b[n_new:]) + np.searchsorted(held, b[n_new:], "right")).mean()
        / 2
        / held.size
    )
    se = np.sqrt((1 / held.size + 1 / b[n_new:].size) / 12)
    from math import erfc

    return DomainFit(
        auc,
        auc - 1.96 * se,
        auc + 1.96 * se,
        erfc((auc - 0.5) / se / 2**0.5) / 2,
        np.exp(a),
        float((b > 3).mean()),
        new,
    )


def _draw(frame: pl.DataFrame, encoder: Encoder, weight: str | None, cap: int, seed: int) -> Sample:
    rows = sample_rows(frame.height, cap, seed)
    weights = (
        frame[weight].gather(rows).cast(pl.Float64).to_numpy() if weight else np.ones(rows.size)
    )
    return Sample(rows, encoder.codes(frame[rows]), weights / weights.mean())
