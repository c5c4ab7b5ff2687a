"""Are the grades distinct, uniform, well spread and steady?"""

from reportlib.sections.rating.chapter import rating_system

__all__ = ["rating_system"]
