"""The domain classifier: can a learner tell a period's records from the reference's?

Its AUC on rows that it never saw measures multivariate drift.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reportlib.drift.boosting import Hyperparameters, fit_density_ratio
from reportlib.drift.draws import Draw, encode_rows, random_rows, split_rows
from reportlib.drift.encode import Encoder, fit_encoder
from reportlib.drift.frames import Frame, take_rows
from reportlib.errors import UndefinedError
from reportlib.metrics.delong import delong, normal_tail
from reportlib.metrics.design import UNWEIGHTED, Design
from reportlib.metrics.inputs import Column, check_level

REFERENCE_CAP = 12_000
PERIOD_CAP = 8_000
MIN_ROWS = 20

_TREES = Hyperparameters(n_trees=12, depth=6, rate=0.45, penalty=1.0)


@dataclass(frozen=True, slots=True, eq=False)
class DomainReference:
    """What all periods are compared with. Made by `domain_reference`."""

    encoder: Encoder
    sample: Draw
    seed: int

    def draw(
        self, current: Frame, design: Design = UNWEIGHTED, customers: Column | None = None
    ) -> Draw:
        """At most `PERIOD_CAP` rows of a period, encoded as the reference is."""
        rows = random_rows(current.height, design, PERIOD_CAP, self.seed + 1)
        rows, split = split_rows(rows, customers, self.seed)
        drawn = take_rows(current, list(self.encoder.columns), rows)
        return encode_rows(drawn, rows, split, design, self.encoder)


@dataclass(frozen=True, slots=True, eq=False)
class DomainFit:
    """How one period differs from the reference.

    Attributes
    ----------
    auc, lower, upper
        On held-out rows, with its interval. 0.5 means that the two cannot be told apart.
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
    sample: Draw


def domain_reference(
    reference: Frame,
    features: Sequence[str],
    design: Design = UNWEIGHTED,
    *,
    customers: Column | None = None,
    seed: int = 42,
) -> DomainReference:
    """At most `REFERENCE_CAP` rows of the reference, encoded once for all periods.

    `customers` are identifiers. A customer's rows, here and in any period, are either all learnt
    from or all held out, so that recognising a customer earns nothing.
    """
    rows, split = split_rows(
        random_rows(reference.height, design, REFERENCE_CAP, seed), customers, seed
    )
    drawn = take_rows(reference, features, rows)
    # Were held-out rows to define the codes, only a period's could be new or out of range.
    encoder = fit_encoder(drawn[:split], features)
    return DomainReference(encoder, encode_rows(drawn, rows, split, design, encoder), seed)


def fit_domain(
    reference: DomainReference,
    current: Frame,
    design: Design = UNWEIGHTED,
    *,
    customers: Column | None = None,
    ci_level: float = 95.0,
) -> DomainFit:
    """The held-out AUC of a classifier that is trained to tell `current` from the reference.

    Raises
    ------
    UndefinedError
        Without features, or with fewer than `MIN_ROWS` rows on either side.

    Examples
    --------
    >>> import polars as pl
    >>> x = np.random.default_rng(0).normal(size=(2, 1000))
    >>> reference = domain_reference(pl.DataFrame({"x": x[0]}), ["x"])
    >>> round(fit_domain(reference, pl.DataFrame({"x": x[1] + 2})).auc, 1)
    0.9
    """
    if not reference.encoder.columns:
        raise UndefinedError("It needs at least one feature.")
    sides = reference.sample, reference.draw(current, design, customers)
    if any(side.rows.size < MIN_ROWS for side in sides):
        raise UndefinedError(f"It needs {MIN_ROWS} rows in the reference and in the period.")
    if any(min(side.split, side.rows.size - side.split) < 2 for side in sides):
        raise UndefinedError("There are too few customers to hold some out.")
    trees = fit_density_ratio(
        [side.codes[:, side.training] for side in sides],
        [side.weights[side.training] for side in sides],
        reference.encoder.categorical,
        _TREES,
    )

    odds = [trees.predict(side.codes[:, side.held_out]) for side in sides]
    weights = [side.weights[side.held_out] for side in sides]
    is_new = np.repeat([False, True], [part.size for part in odds])
    found = delong(is_new, np.concatenate(odds), np.concatenate(weights))
    # Each side is worth fewer rows than it has if weights vary or customers repeat.
    inverse_sizes = sum(
        side.variances[side.held_out].sum() / weight.sum() ** 2
        for side, weight in zip(sides, weights, strict=True)
    )
    error = math.sqrt(inverse_sizes / 12)
    margin = -ndtri(check_level(ci_level)) * error * 2 * math.sqrt(found.auc * (1 - found.auc))
    lower, upper = found.interval(ci_level)
    usual = np.quantile(odds[0], 0.99, weights=weights[0], method="inverted_cdf")
    return DomainFit(
        auc=found.auc,
        lower=max(min(lower, found.auc - margin), 0.0),
        upper=min(max(upper, found.auc + margin), 1.0),
        p_value=normal_tail((found.auc - 0.5) / error),
        uncovered=max(float(np.average(odds[1] > usual, weights=weights[1])) - 0.01, 0.0),
        sample=sides[1],
    )
