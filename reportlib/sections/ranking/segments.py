"""Segments: has a metric fallen in one part of the book?"""

from dataclasses import dataclass

from reportlib.checks import Check
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, is_small, showable, sizes_of
from reportlib.findings import finding, untested
from reportlib.formats import listed
from reportlib.results import Figure, Finding, Measure, Note, Section
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    counts_by_column,
    figure,
    interval_title,
    named,
    needs_evidence,
    period_name,
    placement,
    section,
    skipped,
)
from reportlib.sections.options import chapter
from reportlib.sections.ranking.fall import check_fall
from reportlib.sections.ranking.gini import METRICS
from reportlib.sections.ranking.metric import Measured, Metric, is_reversed, measured
from reportlib.tables import MAX_BODY_ROWS, ColumnCells, Placement, table_of_columns

METHOD = Note(
    "Ranking by segment",
    "Each segment is tested against the same segment in the reference, as the whole book is: in "
    "the window, and in the latest period alone.",
)


@dataclass(frozen=True, slots=True)
class _Segment:
    """`now` is None without a mature period, and `check` where nothing is compared."""

    part: Slice
    before: Measured
    now: Measured | None
    check: Check | None
    is_reference_counted: bool

    @property
    def latest(self) -> Measured:
        return self.now or self.before


@chapter("segments", metrics=METRICS)
def by_segment(portfolio: Portfolio, metric: Metric) -> Section:
    """A metric for each segment in the window, against its own in the reference."""
    title, window = f"{metric.title} by segment", portfolio.window
    if not portfolio.model.segments:
        return skipped("segments", title, "The settings name no segments.", is_named=True)
    segments = _segments(portfolio, metric, window)
    alone = _segments(portfolio, metric, portfolio.judged) if window else []
    reason = "No segment is large enough to be named." if window else NO_MATURE_PERIOD
    verdict = Finding(title, "not_assessable", reason)
    if window and (checks := [segment.check for segment in segments if segment.check]):
        latest = [s.check for s in alone if s.check and len(window.parents) > 1]
        lead = f"The {metric.label} of each segment is held against its own in the reference."
        verdict = finding(title, checks, lead, noun="segment", latest=latest)
    measures = {m.key: m for s in (*alone, *segments) for m in _measures(s)}
    verdicts = [verdict, _reversed(portfolio, metric, segments)]
    return section(
        "segments",
        verdicts,
        _chart(portfolio, metric, segments) if needs_evidence(portfolio, *verdicts) else None,
        _table(portfolio, metric, segments, placement(portfolio, *verdicts)),
        list(measures.values()),
        methods=[METHOD],
        not_run=untested(title, [segment.check for segment in segments if segment.check]),
    )


def _segments(portfolio: Portfolio, metric: Metric, sample: Sample | None) -> list[_Segment]:
    """Each segment in the reference and in `sample`, if there is one."""
    segments, where = [], f" in {named(sample)}" if sample and sample is portfolio.judged else ""
    for column in portfolio.model.segments:
        parts, minimum = portfolio.slices(column, sample), portfolio.policy.min_cell
        # The reference's total less its other segments must not give a small one away.
        is_counted = showable(sizes_of(parts, portfolio.reference.tested), minimum).all()
        for part in parts:
            before = _measured(portfolio, metric, part, portfolio.reference)
            now, check = _measured(portfolio, metric, part, sample) if sample else None, None
            # The pooled rest holds other values in the reference, so it has nothing to fall from.
            if now and not part.is_pooled:
                check = check_fall(
                    portfolio, before, now, f"“{part.title}”{where}", segment=part.key
                )
            segments.append(_Segment(part, before, now, check, bool(is_counted)))
    return segments


def _measured(portfolio: Portfolio, metric: Metric, part: Slice, sample: Sample) -> Measured:
    rows = part.of(sample.tested)
    if is_small(rows, portfolio.policy.min_cell):
        problem = f"Fewer than {portfolio.policy.min_cell} customers in {named(sample)}."
        return Measured(metric, rows, problem=problem)
    return measured(portfolio, metric, rows)


def _measures(segment: _Segment) -> list[Measure]:
    hidden: dict = {} if segment.is_reference_counted else {"n": None, "events": None}
    before = segment.before.measure(segment=segment.part.key, **hidden)
    if segment.check:
        return [before, segment.check.measure]
    return [before, segment.now.measure(segment=segment.part.key)] if segment.now else [before]


def _reversed(portfolio: Portfolio, metric: Metric, segments: list[_Segment]) -> Finding | None:
    """A segment that ranks backwards, which is no fall if it did so in the reference too."""
    tested = [(s.part.title, s.now) for s in segments if s.now and s.now.interval]
    backwards = [
        f"{now.shown} in “{name}”"
        for name, now in tested
        if is_reversed(portfolio, now, len(tested))
    ]
    if not backwards:
        return None
    text = f"The {metric.label} is {listed(backwards, 4)}: there, rows scored as safer do worse."
    return Finding("Direction of the score by segment", "amber", text)


def _chart(portfolio: Portfolio, metric: Metric, segments: list[_Segment]) -> Figure | None:
    drawable = [segment for segment in segments if segment.latest.interval]
    notable = sorted(drawable, key=lambda s: s.check.concern if s.check else (2,))[:MAX_BODY_ROWS]
    if not (drawn := [segment for segment in drawable if segment in notable]):
        return None
    series = {"Reference": [segment.before for segment in drawn]}
    if portfolio.window:
        series[period_name(portfolio.window.label)] = [segment.latest for segment in drawn]
    return figure(
        f"{metric.label} by segment",
        "ranking.gini_intervals",
        [segment.part.title for segment in drawn],
        {name: [(r.value, r.interval) for r in results] for name, results in series.items()},
        label=metric.label,
        note=f"Lines are {interval_title(portfolio)}s. Segments with too few events are not drawn.",
    )


def _table(
    portfolio: Portfolio, metric: Metric, segments: list[_Segment], where: Placement
) -> Section:
    latest = [_measures(segment)[-1] for segment in segments]
    columns: ColumnCells = {
        ("Segment", "text"): [segment.part.title for segment in segments],
        **counts_by_column(portfolio, [segment.latest.sample for segment in segments]),
        (metric.label, metric.format): latest,
        (interval_title(portfolio), metric.format): [found.interval for found in latest],
    }
    if portfolio.window:
        columns["Reference", metric.format] = [segment.before.value for segment in segments]
        columns["p-value", "p"] = [found.p_value for found in latest]
        columns["Status", "light"] = [segment.check for segment in segments]
    notes = [f"A small p-value means that the {metric.label} has fallen."] * bool(portfolio.window)
    if pooled := next((segment.part for segment in segments if segment.part.is_pooled), None):
        notes.append(f"{pooled.name} pools the values too rare to be named, and is not judged.")
    caption = f"{metric.title} by segment in {named(portfolio.window or portfolio.reference)}"
    return table_of_columns(caption, columns, " ".join(notes), placement=where)
