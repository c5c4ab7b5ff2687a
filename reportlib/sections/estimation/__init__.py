"""How is the model probably doing where the outcomes are not in yet?"""

from reportlib.sections.estimation.chapter import estimates

__all__ = ["estimates"]
