"""A scorecard in use: decisions, the cut-off, the scaling, characteristics and protected groups."""

from reportlib.sections.scorecard.characteristics import characteristic_analysis
from reportlib.sections.scorecard.decisions import approvals_and_overrides
from reportlib.sections.scorecard.fairness import protected_groups
from reportlib.sections.scorecard.scaling import fitted_scaling
from reportlib.sections.scorecard.strategy import strategy
from reportlib.sections.scorecard.swaps import swap_sets

__all__ = [
    "approvals_and_overrides",
    "characteristic_analysis",
    "fitted_scaling",
    "protected_groups",
    "strategy",
    "swap_sets",
]
