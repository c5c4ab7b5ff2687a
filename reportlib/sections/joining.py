"""A chapter built from its parts."""

from reportlib.results import Section

_LISTS = ("blocks", "findings", "measures", "key_figures", "details", "methods", "not_run")


def joined(*parts: Section) -> Section:
    """One section with all that the parts hold, in their order."""
    lists = {name: [item for part in parts for item in getattr(part, name)] for name in _LISTS}
    return Section(parts[0].chapter, **lists)  # type: ignore[arg-type]
