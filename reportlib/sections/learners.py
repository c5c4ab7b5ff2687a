"""The learners that the drift and estimation chapters share, each fitted once for a report."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.drift.domain import DomainFit, fit_domain
from reportlib.drift.tally import sample_design
from reportlib.errors import UndefinedError
from reportlib.estimation.expected import Rows
from reportlib.estimation.reference import Reference
from reportlib.metrics.inputs import WeightKind


@dataclass(frozen=True, slots=True)
class Choices:
    """The settings that the learners depend on. `cutoff` is on the scale of `Sample.risk`."""

    features: tuple[str, ...]
    weight_kind: WeightKind
    cutoff: float | None
    seed: int
    ci_level: float


@dataclass(frozen=True, slots=True)
class DomainTest:
    """The domain classifier's held-out AUC, its interval and its p-value."""

    auc: float
    lower: float
    upper: float
    p_value: float


def choices_of(portfolio: Portfolio) -> Choices:
    """The model's settings. A separate reference may lack some of the features."""
    model = portfolio.model
    features = tuple(name for name in model.features if name in portfolio.reference.rows)
    turned = model.cutoff is not None and portfolio.reference.higher_is_safer
    cutoff = -model.cutoff if turned and model.cutoff else model.cutoff
    return Choices(features, model.weight_kind, cutoff, model.seed, 100 * model.confidence)


def domain_test(portfolio: Portfolio, sample: Sample) -> DomainTest | str:
    """How well a classifier tells all rows of `sample` from the reference's, or why it cannot."""
    return _domain_test(portfolio.reference, sample, choices_of(portfolio))


def weighty(sample: Sample) -> Sample:
    """The rows whose weight is above zero."""
    return sample if sample.weight is None else sample.where(pl.col(roles.WEIGHT) > 0)


def rows_of(sample: Sample, choices: Choices) -> Rows:
    """The rows that carry weight, as the methods of estimation take them."""
    sample = weighty(sample)
    design = sample_design(sample.weight, choices.weight_kind, sample.design.clusters)
    return Rows(sample.risk, sample.rows, design, sample.rows.get_column(roles.ID, default=None))


@lru_cache(maxsize=2)
def fitted_reference(reference: Sample, choices: Choices) -> Reference:
    """What is learnt from the reference. All but its `domain` needs a `tested` sample."""
    y = weighty(reference).y.astype(np.float64)
    return Reference(rows_of(reference, choices), y, choices.features, choices.cutoff, choices.seed)


@lru_cache(maxsize=128)
def fitted_domain(reference: Sample, sample: Sample, choices: Choices) -> DomainFit:
    """The classifier of one period."""
    rows, domain = rows_of(sample, choices), fitted_reference(reference, choices).domain
    return fit_domain(
        domain, rows.frame, rows.design, customers=rows.customers, ci_level=choices.ci_level
    )


@cached
def _domain_test(reference: Sample, sample: Sample, choices: Choices) -> DomainTest | str:
    try:
        fit = fitted_domain(reference, sample, choices)
    except UndefinedError as error:
        return str(error)
    return DomainTest(fit.auc, fit.lower, fit.upper, fit.p_value)
