"""Is what the model sees sound, unchanged and still telling? Quality, drift and feature power."""

from reportlib.sections.population.effect import beside_performance
from reportlib.sections.population.features import feature_drift
from reportlib.sections.population.joint import joint_drift
from reportlib.sections.population.power import feature_power
from reportlib.sections.population.quality import data_quality
from reportlib.sections.population.scores import score_drift

__all__ = [
    "beside_performance",
    "data_quality",
    "feature_drift",
    "feature_power",
    "joint_drift",
    "score_drift",
]
