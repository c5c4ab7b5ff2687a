"""Do events happen as often as predicted?"""

from reportlib.sections.calibration.chapter import against_outcomes

__all__ = ["against_outcomes"]
