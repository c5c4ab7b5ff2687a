"""The domain classifier: can a learner tell a period's records from the reference's?

Its AUC on rows that it never saw measures multivariate drift. Its odds are the density ratios with
which PAPE makes the reference resemble the period.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reportlib.drift.boosting import Growth, Trees, fit_trees
from reportlib.drift.encode import Codes, Encoder, feature_column, fit_encoder, sample_rows
from reportlib.drift.tally import PLAIN, Design
from reportlib.errors import UndefinedError
from reportlib.metrics.delong import delong
from reportlib.metrics.inputs import Floats, Integers

REFERENCE_CAP = 40_000  # rows of the reference that get a density ratio
PERIOD_CAP = 8_000  # rows of a period, and held-out rows of the reference
TRAINING_CAP = 3_000  # rows of each side that the tested classifier learns from
MIN_ROWS = 20
MOST_RATIO = 100.0

_TRAINING_SHARE = 0.7
_TESTED = Growth(n_trees=12, depth=6, rate=0.45, penalty=1.0)
_REFINED = Growth(n_trees=24, depth=6, rate=0.45, penalty=1.0)
_REFINING_CAPS = 6_000, 3_000  # rows of the reference, and of the period
_NO_DRIFT = 0.1  # above this p-value, density ratios would be mere noise


@dataclass(frozen=True, slots=True, eq=False)
class Draw:
    """A seeded sample of the rows that carry weight, in random order.

    `weights` have a mean of one. `variances` are on their scale, and add up to the sample's size
    if rows are independent and weigh the same.
    """

    rows: Integers
    codes: Codes
    weights: Floats
    variances: Floats

    @property
    def n_training(self) -> int:
        """The tested classifier learns from so many of the first rows."""
        return min(int(_TRAINING_SHARE * self.rows.size), TRAINING_CAP)

    @property
    def held_out(self) -> slice:
        """The rows that it is tested on."""
        return slice(self.n_training, PERIOD_CAP)


@dataclass(frozen=True, slots=True, eq=False)
class DomainReference:
    """What all periods are compared with. Made by `domain_reference`."""

    encoder: Encoder
    sample: Draw
    seed: int

    def draw(
        self, current: pl.DataFrame, design: Design = PLAIN, customers: Integers | None = None
    ) -> Draw:
        """At most `PERIOD_CAP` rows of a period, encoded as the reference is."""
        rows = _choose(current.height, design, customers, PERIOD_CAP, self.seed + 1)
        return _draw(current, rows, design, self.encoder)


@dataclass(frozen=True, slots=True, eq=False)
class DomainFit:
    """How one period differs from the reference.

    Attributes
    ----------
    auc, lower, upper
        On held-out rows, with a 95% interval. 0.5 means that the two cannot be told apart.
    p_value
        Of an AUC this high without drift (Mann-Whitney, one-sided).
    uncovered
        The share of the period that is more unusual than 99% of the reference, less that 1%.
    """

    auc: float
    lower: float
    upper: float
    p_value: float
    uncovered: float
    reference: DomainReference
    sample: Draw
    trees: Trees


def domain_reference(
    reference: pl.DataFrame,
    features: Sequence[str],
    design: Design = PLAIN,
    *,
    customers: Integers | None = None,
    seed: int = 42,
) -> DomainReference:
    """Encode at most `REFERENCE_CAP` rows of the reference, once for all periods.

    A customer's rows, given by codes from 0, are either all learnt from or all held out.
    """
    rows = _choose(reference.height, design, customers, REFERENCE_CAP, seed)
    encoder = fit_encoder(_gather(reference, rows, features), features)
    return DomainReference(encoder, _draw(reference, rows, design, encoder), seed)


def fit_domain(
    reference: DomainReference,
    current: pl.DataFrame,
    design: Design = PLAIN,
    *,
    customers: Integers | None = None,
) -> DomainFit:
    """Train a classifier to tell `current` from the reference, and test it on other rows.

    Raises
    ------
    UndefinedError
        Without features, or with fewer than `MIN_ROWS` rows on either side.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(2, 1000))
    >>> reference = domain_reference(pl.DataFrame({"x": x[0]}), ["x"])
    >>> round(fit_domain(reference, pl.DataFrame({"x": x[1] + 2})).auc, 1)
    0.9
    """
    if not reference.encoder.columns:
        raise UndefinedError("It needs at least one feature.")
    old, new = reference.sample, reference.draw(current, design, customers)
    if min(old.rows.size, new.rows.size) < MIN_ROWS:
        raise UndefinedError(f"It needs {MIN_ROWS} rows in the reference and in the period.")
    parts = [(side, slice(side.n_training)) for side in (old, new)]
    trees = _train(reference.encoder, parts, Trees([]), _TESTED)

    odds = [trees.predict(side.codes[:, side.held_out]) for side in (old, new)]
    weights = [side.weights[side.held_out] for side in (old, new)]
    is_new = np.repeat([False, True], [part.size for part in odds])
    found = delong(is_new, np.concatenate(odds), np.concatenate(weights))
    # Each side is worth fewer rows than it has if weights vary or customers repeat.
    spread = sum(
        side.variances[side.held_out].sum() / weight.sum() ** 2
        for side, weight in zip((old, new), weights, strict=True)
    )
    error = math.sqrt(spread / 12)
    margin = 1.96 * error * 2 * math.sqrt(found.auc * (1 - found.auc))
    lower, upper = found.interval()
    usual = np.quantile(odds[0], 0.99, weights=weights[0], method="inverted_cdf")
    return DomainFit(
        auc=found.auc,
        lower=max(min(lower, found.auc - margin), 0.0),
        upper=min(max(upper, found.auc + margin), 1.0),
        p_value=math.erfc((found.auc - 0.5) / error / math.sqrt(2)) / 2,
        uncovered=max(float(np.average(odds[1] > usual, weights=weights[1])) - 0.01, 0.0),
        reference=reference,
        sample=new,
        trees=trees,
    )


def density_ratios(fit: DomainFit) -> Floats:
    """For each row of the reference's sample, how much likelier it is in the period.

    The tested classifier goes on learning, now from its held-out rows too.
    """
    old = fit.reference.sample
    if fit.p_value > _NO_DRIFT:
        return np.ones(old.rows.size)
    sides = zip((old, fit.sample), _REFINING_CAPS, strict=True)
    parts = [(side, slice(-cap, None)) for side, cap in sides]
    trees = _train(fit.reference.encoder, parts, fit.trees, _REFINED)
    log_ratios = trees.predict(old.codes)
    return np.exp(np.clip(log_ratios, math.log(0.001), math.log(MOST_RATIO)))


def _train(
    encoder: Encoder, parts: list[tuple[Draw, slice]], start: Trees, growth: Growth
) -> Trees:
    """Add trees to `start`. The offset is the prior log-odds, so trees give the log ratio."""
    codes = np.hstack([side.codes[:, rows] for side, rows in parts])
    old, new = (side.weights[rows] for side, rows in parts)
    label = np.repeat([0.0, 1.0], [old.size, new.size])
    offset = math.log(new.sum() / old.sum()) + start.predict(codes)
    added = fit_trees(codes, encoder.categorical, label, offset, np.append(old, new), growth)
    return Trees(start.trees + added.trees)


def _choose(
    n_rows: int, design: Design, customers: Integers | None, cap: int, seed: int
) -> Integers:
    usable = np.arange(n_rows) if design.weights is None else np.flatnonzero(design.weights)
    rows = usable[sample_rows(usable.size, cap, seed)]
    if customers is None:
        return rows
    places = np.random.default_rng(seed).permutation(customers.max(initial=0) + 1)
    return rows[np.argsort(places[customers[rows]], kind="stable")]


def _gather(frame: pl.DataFrame, rows: Integers, features: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([feature_column(frame, name).gather(rows) for name in features])


def _draw(frame: pl.DataFrame, rows: Integers, design: Design, encoder: Encoder) -> Draw:
    part = design.take(rows)
    weights = np.ones(rows.size) if part.weights is None else part.weights
    scale = weights.mean() if rows.size else 1.0
    weights = weights / scale
    # Rows that stand for many (frequency weights) are still learnt from and tested as one row.
    variances = weights**2
    if part.variances is not None:
        variances = np.maximum(variances, part.variances / scale**2)
    codes = encoder.codes(_gather(frame, rows, list(encoder.columns)))
    return Draw(rows, codes, weights, variances)
