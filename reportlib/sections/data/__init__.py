"""Which rows does the report rest on, and are their outcomes all in?"""

from reportlib.sections.data.chapter import reconciliation

__all__ = ["reconciliation"]
