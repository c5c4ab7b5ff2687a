"""Does the score rank: against the reference, by segment, against challengers and over time?"""

from reportlib.sections.ranking.challengers import against_challengers, challengers_over_time
from reportlib.sections.ranking.chapter import by_period, curves
from reportlib.sections.ranking.initial_auc import ecb_test
from reportlib.sections.ranking.segments import by_segment
from reportlib.sections.ranking.stability import auc_trend

__all__ = [
    "against_challengers",
    "auc_trend",
    "by_period",
    "by_segment",
    "challengers_over_time",
    "curves",
    "ecb_test",
]
