"""What the chapters share."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

from reportlib.cache import cached
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import Status, counted
from reportlib.results import REFERENCE, Block, Figure, Measure, Section, Text

NO_MATURE_PERIOD = "No monitored period has mature outcomes yet."
MOST_BODY_ROWS = 13

_LISTS = ("blocks", "findings", "measures", "key_figures", "details", "methods", "not_run")


def figure(caption: str, chart: str, *args: Any, note: str = "", **options: Any) -> Figure:
    """Draw the function `chart` of `reportlib.charts`, named as in "ranking.roc_and_cap".

    It goes by name so that a chart that is cached needs no import of matplotlib.
    """
    return Figure(caption, _svg(chart, args, options), note)


@cached
def _svg(chart: str, args: tuple[Any, ...], options: dict[str, Any]) -> str:
    from reportlib.charts.canvas import to_svg

    module, function = chart.rsplit(".", 1)
    return to_svg(getattr(import_module(f"reportlib.charts.{module}"), function)(*args, **options))


def measure(metric: str, value: float | None, sample: Sample, **fields: Any) -> Measure:
    """A measure of `sample`, with its period and its counts of rows and events."""
    events = sample.events if sample.mature else None
    own: dict[str, Any] = {"period": sample.label, "n": sample.n, "events": events}
    return Measure(metric, value, **own | fields)


def unassessed(metric: str, sample: Sample, reason: str, **fields: Any) -> Measure:
    """A measure that has no value on `sample`, and why."""
    return measure(metric, None, sample, status="not_assessable", reason=reason, **fields)


def period_name(label: str) -> str:
    """A sample's label as a table or the start of a sentence has it."""
    return "Reference" if label == REFERENCE else label


def place(sample: Sample) -> str:
    """A sample's name inside a sentence."""
    if sample.period is None:
        return "the reference"
    return sample.label if sample.period.last_day else f"period {sample.label}"


def interval_title(portfolio: Portfolio) -> str:
    """As in "95% interval"."""
    return f"{portfolio.model.confidence * 100:g}% interval"


def earlier_warnings(history: Sequence[Measure]) -> str:
    """A sentence on past periods, lest a last one that is green or untested hide them."""
    raised = [past.period for past in history if past.status in ("amber", "red")]
    if not raised or history[-1].status in ("amber", "red"):
        return ""
    return f"It was amber or red in {counted(len(raised), 'earlier period')}, last in {raised[-1]}."


def why_not_red(statuses: Iterable[Status | None]) -> list[Block]:
    """The note under an amber finding that has red figures."""
    text = (
        "Some figures here are red. The finding is amber at most, because they do not by "
        "themselves show that the model performs worse."
    )
    return [Text(text, note=True)] if "red" in statuses else []


def joined(*parts: Section) -> Section:
    """One section with all that the parts hold, in their order."""
    lists: dict[str, Any] = {
        name: [item for part in parts for item in getattr(part, name)] for name in _LISTS
    }
    return Section(parts[0].chapter, **lists)
