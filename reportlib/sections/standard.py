"""The standard chapters in brief, which give a short notebook the status of the full report."""

from collections.abc import Collection

from reportlib.config.scorecard import is_scorecard
from reportlib.data.portfolio import Portfolio
from reportlib.results import Section
from reportlib.sections import (
    calibration,
    data,
    diagnosis,
    estimation,
    lifetime,
    population,
    ranking,
    rating,
    scorecard,
)
from reportlib.sections.options import Chapter

_VALIDATION = (
    data.reconciliation,
    data.annual_cohort,
    population.data_quality,
    ranking.by_period,
    ranking.at_cutoff,
    ranking.ecb_test,
    ranking.by_segment,
    ranking.against_challengers,
    calibration.against_outcomes,
    diagnosis.explain,
    rating.rating_system,
    rating.master_scale,
    rating.overrides,
    rating.capital,
    ranking.auc_trend,
    population.score_drift,
    population.feature_drift,
    population.joint_drift,
    population.feature_power,
    estimation.estimates,
)
_SCORECARD = (
    scorecard.approvals_and_overrides,
    scorecard.strategy,
    scorecard.fitted_scaling,
    scorecard.characteristic_analysis,
    scorecard.protected_groups,
)
_LIFETIME = (lifetime.gini_by_horizon, lifetime.against_outcomes)


def in_brief(portfolio: Portfolio, *, besides: Collection[Chapter] = ()) -> list[Section]:
    """The findings and figures of each standard chapter, but for those with a cell of their own."""
    calls = list(_VALIDATION)
    if is_scorecard(portfolio.model):
        calls += _SCORECARD
    if portfolio.model.horizons:
        calls += _LIFETIME
    return [call(portfolio).brief() for call in calls if call not in besides]
