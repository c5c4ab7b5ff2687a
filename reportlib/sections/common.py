"""What the chapters share: putting a section together, drawing, and the names of samples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from math import inf
from typing import Any

import numpy as np

from reportlib.cache import cached
from reportlib.checks import COLOURS, Check, Rule, too_few, too_few_events
from reportlib.config import Limit
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import customers, defaulters, is_small
from reportlib.errors import UndefinedError
from reportlib.formats import Format, counted
from reportlib.results import (
    REFERENCE,
    Figure,
    Finding,
    KeyFigure,
    Measure,
    Note,
    Section,
    Table,
    Text,
)
from reportlib.sections.deferring import deferrable
from reportlib.tables import ColumnCells, Placement

THIN_FACTOR = 5
ECB_MONTHS = 12  # of the supervisor's observation period
NO_MATURE_PERIOD = "No monitored period has mature outcomes yet."
NO_FEATURES = "The settings name no features."

# What an amber or red finding points to, unless it names an action of its own.
ACTIONS = {
    "data": "Check the extract, mend the data and run the report again.",
    "ranking": "Act on what has weakened the score. A recalibration cannot restore its power.",
    "segments": "Review the model's use in these segments.",
    "challengers": "Study the challenger as a replacement.",
    "calibration": "Recalibrate, unless the diagnosis points to the data or to a redevelopment.",
    "rating": "Review the rating scale and how ratings are given.",
    "stability": "Watch the trend, and plan a redevelopment if it lasts.",
    "drift": "Ask the business whether the change is intended, and watch the outcomes.",
    "features": "Check these features' feeds, and review their place in the model.",
    "estimation": "Watch these periods as their outcomes arrive.",
}

_BETWEEN_SVGS = "\f"  # which no SVG holds
_LISTS = (
    "blocks",
    "findings",
    "measures",
    "key_figures",
    "key_charts",
    "details",
    "methods",
    "not_run",
    "untested",
    "supervisory",
)
_LIST_OF = {Finding: "findings", Measure: "measures", KeyFigure: "key_figures"}


def section(chapter: str, *parts: Any, **lists: Iterable[Any]) -> Section:
    """A section of `parts`: checks, measures, findings, key figures, blocks and other sections.

    A part may be a list of such, or None. `lists` add to `details`, `methods` and `not_run`.
    Put a finding before the tables and figures that are its evidence, and it links to them.
    """
    found: dict[str, Any] = {name: [] for name in _LISTS}
    for part in _flat(parts):
        if isinstance(part, Section):
            for name in _LISTS:
                found[name] += getattr(part, name)
        elif isinstance(part, Check):
            found["measures"].append(part.measure)
        else:
            found[_LIST_OF.get(type(part), "blocks")].append(part)
    gathered = len(found["details"])
    for name, items in lists.items():
        found[name] += items
    found["findings"] = [_with_action(each, chapter) for each in found["findings"]]
    found["findings"] = _with_evidence(found, list(_flat([parts, found["details"][gathered:]])))
    return Section(chapter, **found)


def _with_evidence(found: dict[str, Any], parts: list[Any]) -> list[Finding]:
    """The findings. One without evidence takes the exhibits after it that no other finding has.

    If none has any yet, they take those before them too.
    """
    claimed = {caption for finding in found["findings"] for caption in finding.evidence}
    flow = _flat([p.findings, p.blocks, p.details] if isinstance(p, Section) else p for p in parts)
    names = [getattr(part, "title", None) or getattr(part, "caption", None) for part in flow]
    exhibits = (b for b in (*found["blocks"], *found["details"]) if isinstance(b, Table | Figure))
    free = [exhibit.caption for exhibit in exhibits if exhibit.caption not in {"", *claimed}]
    findings = []
    for finding in found["findings"]:
        after = names[names.index(finding.title) :] if claimed and finding.title in names else names
        evidence = finding.evidence or tuple(caption for caption in free if caption in after)
        findings.append(replace(finding, evidence=evidence))
    return findings


def _with_action(finding: Finding, chapter: str) -> Finding:
    is_due = finding.status in COLOURS and not finding.action
    return replace(finding, action=ACTIONS.get(chapter, "")) if is_due else finding


def _flat(parts: Iterable[Any]) -> Iterator[Any]:
    for part in parts:
        if isinstance(part, list | tuple):
            yield from _flat(part)
        elif part is not None:
            yield part


def skipped(
    chapter: str, test: str, reason: str, *, is_said: bool = False, is_named: bool = False
) -> Section:
    """A test that was not run. The appendix says why, and the body too if it `is_said`.

    The report's headline names it if it is said, or `is_named`. A test that the settings do not
    ask for is only named, so that its heading is left out.
    """
    blocks, named = [Text(reason)] * is_said, [test] * (is_said or is_named)
    return section(chapter, blocks, not_run=[Note(test, reason)], untested=named)


def needs_evidence(portfolio: Portfolio, *verdicts: Finding | None) -> bool:
    """Whether supporting tables and charts belong in the body: for amber or red, or if asked."""
    return portfolio.full or any(verdict and verdict.status in COLOURS for verdict in verdicts)


def placement(portfolio: Portfolio, *verdicts: Finding | None) -> Placement:
    """Where the table behind these findings stands."""
    return "body" if needs_evidence(portfolio, *verdicts) else "appendix"


def figure(caption: str, chart: str, *args: Any, note: str = "", **options: Any) -> Figure:
    """Draw the function `chart` of `reportlib.charts`, named as in "ranking.roc_and_cap".

    It goes by name so that a chart that is cached needs no import of matplotlib.
    """
    return deferrable(caption, lambda: _sizes(chart, args, options)[:2], note)


def key_chart(
    caption: str, chart: str, *args: Any, note: str = "", title: str = "", **options: Any
) -> Section:
    """A `figure` in its place, and a small copy for the summary, which may have its own `title`."""
    sizes = cache(lambda: _sizes(chart, args, options | {"with_small": True}))
    in_place = deferrable(caption, lambda: sizes()[:2], note)
    in_summary = deferrable(title or caption, lambda: (sizes()[2], ""))
    return Section("", [in_place], key_charts=[in_summary])


def _sizes(chart: str, args: tuple[Any, ...], options: dict[str, Any]) -> tuple[str, str, str]:
    wide, _, others = _svg(chart, args, options).partition(_BETWEEN_SVGS)
    narrow, _, small = others.partition(_BETWEEN_SVGS)
    return wide, narrow, small or wide


@cached
def _svg(chart: str, args: tuple[Any, ...], options: dict[str, Any]) -> str:
    """The chart for a page, for a phone if it fits one, and `with_small` for the summary."""
    from reportlib.charts.resizing import in_each_size

    module, function = chart.rsplit(".", 1)
    own = {name: value for name, value in options.items() if name != "with_small"}
    drawn = getattr(import_module(f"reportlib.charts.{module}"), function)(*args, **own)
    return _BETWEEN_SVGS.join(in_each_size(drawn, with_small="with_small" in options))


def measure(
    metric: str,
    value: float | None,
    sample: Sample,
    interval: tuple[float, float] | None = None,
    **fields: Any,
) -> Measure:
    """A measure of `sample`, with its period and its counts of rows and events."""
    lower, upper = interval or (None, None)
    own = {"period": sample.label, "lower": lower, "upper": upper, **sample.counts}
    return Measure(metric, value, **own | fields)


def unassessed(metric: str, sample: Sample, reason: str, **fields: Any) -> Measure:
    """A measure that has no value on `sample`, and why."""
    return measure(metric, None, sample, status="not_assessable", reason=reason, **fields)


def beyond_the_cycle(portfolio: Portfolio, rule: Rule) -> Rule:
    """The rule, with amber raised to the red limit for a through-the-cycle PD."""
    only_red = Limit(amber=rule.limit.red, red=rule.limit.red)
    return replace(rule, limit=only_red) if portfolio.model.is_through_the_cycle else rule


def key_figure(
    name: str, format: Format, period: str, values: Sequence[Any], check: Check | None = None
) -> KeyFigure:
    """A line of the summary. `values` are for `period`, the reference and the one before."""
    now, reference, previous = values
    light = check.light if check else None
    return KeyFigure(name, format, period_name(period), now, reference, previous, light)


@lru_cache(maxsize=256)  # every feature of every period asks
@cached
def effective_sizes(sample: Sample, by_outcome: bool = True) -> tuple[float, ...]:
    """The effective sample sizes of the events and the non-events, or of all rows."""
    groups = (sample.y == 1, sample.y == 0) if by_outcome else (np.full(sample.n, True),)
    return tuple(sample.design.effective_size(rows) for rows in groups)


def is_thin(portfolio: Portfolio, *tested: Sample) -> bool:
    """Whether a sample has so few events that the normal law is too sure in its far tail."""
    fewest = min(defaulters(sample) for sample in tested)
    return fewest < THIN_FACTOR * portfolio.policy.min_events


def lacks_events(portfolio: Portfolio, tested: Sample) -> str:
    """Why a tested sample is too small for a test of its outcomes. Empty if it is not."""
    if tested.concealed:
        return lacks_rows(portfolio, tested)
    if not tested.has_events:
        (size,), minimum = effective_sizes(tested, False), portfolio.policy.min_events
        return lacks_rows(portfolio, tested) or too_few(
            "row", tested.n, size, minimum, named(tested)
        )
    events, non_events = effective_sizes(tested)
    rows = tested.events, tested.n - tested.events
    return too_few_events(rows, (events, non_events), portfolio.policy, named(tested))


def require_events(portfolio: Portfolio, tested: Sample) -> None:
    """Raise `UndefinedError` if a tested sample `lacks_events`."""
    if problem := lacks_events(portfolio, tested):
        raise UndefinedError(problem)


def is_showable(portfolio: Portfolio, sample: Sample) -> bool:
    """Whether a sample has weight, and the `min_cell` customers that its figures need."""
    return sample.has_weight and not is_small(sample, portfolio.policy.min_cell)


def calibration_sample(portfolio: Portfolio) -> Sample:
    """The tested rows of the window or, for a through-the-cycle PD, of all mature periods."""
    assert portfolio.window
    return (
        portfolio.latest(inf) if portfolio.model.is_through_the_cycle else portfolio.window
    ).tested


def lacks_rows(portfolio: Portfolio, *samples: Sample) -> str:
    """Why one of the samples is too small to be called unchanged. Empty if none is."""
    minimum = portfolio.policy.min_cell
    if small := [named(sample) for sample in samples if sample.concealed]:
        return f"With under {counted(minimum, 'customer')}, {small[0]} has no figures of its own."
    reasons = (
        too_few("row", s.n, effective_sizes(s, False)[0], minimum, named(s)) for s in samples
    )
    return next(filter(None, reasons), "")


def period_name(label: str) -> str:
    """A sample's label as a table or the start of a sentence has it."""
    return "Reference" if label == REFERENCE else " to ".join(dict.fromkeys(label.split("..")))


def named(sample: Sample) -> str:
    """A sample's name inside a sentence."""
    if sample.label == REFERENCE:
        return "the reference"
    is_number = sample.period and not sample.period.last_day
    return f"period {period_name(sample.label)}" if is_number else period_name(sample.label)


def with_events(portfolio: Portfolio, tested: Sample) -> str:
    """A sample's name, with the events that a verdict on it rests on."""
    if not tested.has_events:
        return f"{named(tested)} ({counted(tested.records, 'row')})"
    rows, distinct = tested.with_event.records, defaulters(tested)
    events = counted(rows, "event")
    if portfolio.model.id and distinct != rows:
        events = f"{counted(distinct, 'customer')} with an event, in {counted(rows, 'row')}"
    return f"{named(tested)} ({events})"


def count_columns(portfolio: Portfolio) -> list[tuple[str, Format]]:
    """The columns of `count_cells`. Where customers repeat, theirs stand beside those of rows."""
    titles = (
        ("Rows", "Customers", "Events", "Defaulters") if portfolio.repeats else ("Rows", "Events")
    )
    shown = titles if portfolio.model.traits.has_events else titles[: len(titles) // 2]
    return [(title, "count") for title in shown]


def count_cells(portfolio: Portfolio, tested: Sample) -> list[float | None]:
    """A sample's rows and events and, where customers repeat, the distinct ones behind each."""
    rows, events = tested.counts.values()
    if not tested.has_events:
        return [rows, customers(tested)] if portfolio.repeats else [rows]
    if not portfolio.repeats:
        return [rows, events]
    return [rows, customers(tested), events, None if events is None else defaulters(tested)]


def counts_by_column(portfolio: Portfolio, samples: Sequence[Sample]) -> ColumnCells:
    """The `count_cells` of these tested samples, under their `count_columns`."""
    rows = [count_cells(portfolio, sample) for sample in samples]
    return {column: [row[at] for row in rows] for at, column in enumerate(count_columns(portfolio))}


def positions(samples: Sequence[Sample]) -> list[int]:
    """Where monitored periods lie in the calendar."""
    return [sample.period.position for sample in samples if sample.period]


def interval_title(portfolio: Portfolio) -> str:
    """As in "95% interval"."""
    return f"{portfolio.model.confidence * 100:g}% interval"
