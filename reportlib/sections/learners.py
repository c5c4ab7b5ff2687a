"""The learners that the drift and estimation chapters share, each fitted once for a report."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from reportlib.cache import cached
from reportlib.checks import Undefined
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.drift.domain import DomainFit, fit_domain
from reportlib.errors import UndefinedError
from reportlib.estimation.expected import ScoredRows
from reportlib.estimation.reference import Reference
from reportlib.sections.rates import first_flagged


@dataclass(frozen=True, slots=True)
class LearnerSettings:
    """The settings that the learners depend on. `cutoff` is on the scale of `Sample.risk`."""

    features: tuple[str, ...]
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


def learner_settings(portfolio: Portfolio) -> LearnerSettings:
    """Those of the model. A separate reference may lack some of the features."""
    model = portfolio.model
    features = tuple(name for name in model.features if name in portfolio.reference)
    cutoff = first_flagged(portfolio)
    cutoff = -cutoff if cutoff and portfolio.reference.higher_is_safer else cutoff
    return LearnerSettings(features, cutoff, model.seed, 100 * model.confidence)


def with_weight(sample: Sample) -> Sample:
    """The rows whose weight is above zero."""
    return sample if sample.weight is None else sample.where(pl.col(roles.WEIGHT) > 0)


def rows_of(sample: Sample, settings: LearnerSettings) -> ScoredRows:
    """The rows that carry weight, as the methods of estimation take them."""
    sample = with_weight(sample)
    features = sample.view(roles.SCORE, *(name for name in settings.features if name in sample))
    return ScoredRows(sample.risk, features, sample.design, sample.get(roles.ID))


@lru_cache(maxsize=2)
def fitted_reference(reference: Sample, settings: LearnerSettings) -> Reference:
    """What is learnt from the reference. All but its `domain` needs a `tested` sample."""
    rows, sample = rows_of(reference, settings), with_weight(reference)
    y, dates = sample.y.astype(np.float64), sample.get(roles.PERIOD)
    return Reference(rows, y, settings.features, settings.cutoff, settings.seed, dates)


@lru_cache(maxsize=128)
def fitted_domain(reference: Sample, sample: Sample, settings: LearnerSettings) -> DomainFit:
    """The classifier of one period."""
    rows, domain = rows_of(sample, settings), fitted_reference(reference, settings).domain
    return fit_domain(
        domain, rows.frame, rows.design, customers=rows.customers, ci_level=settings.ci_level
    )


@cached
def domain_test(
    reference: Sample, sample: Sample, settings: LearnerSettings
) -> DomainTest | Undefined:
    """How well a classifier tells all rows of `sample` from the reference's, or why it cannot."""
    try:
        fit = fitted_domain(reference, sample, settings)
    except UndefinedError as error:
        return Undefined(str(error))
    return DomainTest(fit.auc, fit.lower, fit.upper, fit.p_value)
