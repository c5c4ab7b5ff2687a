"""Segments: has a metric fallen in one part of the book?"""

from dataclasses import dataclass, replace

from reportlib.checks import OTHER_SHARE, RANKING_SHARE, Check, judge
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice, customers
from reportlib.findings import finding, untested
from reportlib.formats import listed
from reportlib.results import Figure, Finding, Measure, Note, Section
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    figure,
    interval_title,
    named,
    period_name,
    section,
    skipped,
)
from reportlib.sections.ranking.gini import GINI
from reportlib.sections.ranking.metric import Measured, Metric, fall, measured, p_value_of
from reportlib.tables import MAX_BODY_ROWS, Columns, table

METHOD = Note(
    "Ranking by segment",
    "Each segment in the judged period is tested against the same segment in the "
    "reference, as for the whole book. The p-value limits are divided by the number of segments "
    "tested (Bonferroni), so that the worst of many does not set the light by chance. Once a "
    "fall is shown, in one segment or in the whole book, the undivided limit sets amber.",
)


@dataclass(frozen=True, slots=True)
class _Segment:
    """`now` is None without a mature period, and `check` where nothing is compared."""

    part: Slice
    before: Measured
    now: Measured | None
    check: Check | None = None

    @property
    def latest(self) -> Measured:
        return self.now or self.before


def by_segment(portfolio: Portfolio, metric: Metric = GINI) -> Section:
    """A metric for each segment in the judged period, against its own in the reference."""
    title, judged = f"{metric.title} by segment", portfolio.judged
    if not portfolio.model.segments:
        return skipped("segments", title, "The settings name no segments.", is_said=True)
    segments = [
        _Segment(
            part,
            _measured(portfolio, metric, part, portfolio.reference),
            _measured(portfolio, metric, part, judged) if judged else None,
        )
        for column in portfolio.model.segments
        for part in portfolio.slices(column)
    ]
    verdict = Finding(title, "not_assessable", NO_MATURE_PERIOD)
    segments = _judged(portfolio, metric, segments) if judged else segments
    if checks := [segment.check for segment in segments if segment.check]:
        lead = f"The {metric.label} of each segment is held against its own in the reference."
        verdict = finding(title, checks, lead, noun="segment")
    elif judged:
        verdict = Finding(title, "not_assessable", "No segment is large enough to be named.")
    return section(
        "segments",
        verdict,
        _reversed(portfolio, metric, segments),
        _chart(portfolio, metric, segments),
        _table(portfolio, metric, segments),
        [_measures(portfolio, segment) for segment in segments],
        methods=[METHOD],
        not_run=untested(title, checks),
    )


def _measured(portfolio: Portfolio, metric: Metric, part: Slice, sample: Sample) -> Measured:
    rows = part.of(sample.tested)
    if _is_too_small(portfolio, rows):
        problem = f"Fewer than {portfolio.policy.min_cell} customers in {named(sample)}."
        return Measured(metric, rows, problem=problem)
    return measured(portfolio, metric, rows)


def _is_too_small(portfolio: Portfolio, rows: Sample) -> bool:
    return 0 < customers(rows) < portfolio.policy.min_cell


def _judged(portfolio: Portfolio, metric: Metric, segments: list[_Segment]) -> list[_Segment]:
    """Ask strictly whether there is a fall at all. If so, find where by the ordinary limits."""
    assert portfolio.judged
    policy = portfolio.policy
    # The pooled rest holds different values in the two samples, so it has nothing to fall from.
    gaps = {s.part: fall(s.before, s.latest) for s in segments if not s.part.is_pooled}
    tests = max(sum(p_value_of(gap) is not None for gap in gaps.values()), 1)
    whole = [measured(portfolio, metric, s) for s in (portfolio.reference, portfolio.judged)]
    book = metric.rule(portfolio, share=RANKING_SHARE)
    strict, plain = (
        metric.rule(portfolio, tests=tests),
        metric.rule(portfolio, share=1, cap="amber"),
    )
    has_fallen = judge(Measure(""), fall(whole[0], whole[1]), book, policy).is_raised
    has_fallen |= any(judge(Measure(""), gap, strict, policy).is_raised for gap in gaps.values())

    def check(segment: _Segment) -> Check:
        gap, now = gaps[segment.part], segment.latest
        found = now.measure(segment=segment.part.key, p_value=p_value_of(gap))
        detail = f"{now.shown} against {segment.before.shown}"
        words = {"name": f"“{segment.part.title}”", "detail": detail}
        first = judge(found, gap, strict, policy, **words)
        return (
            judge(found, gap, plain, policy, **words)
            if has_fallen and not first.is_raised
            else first
        )

    return [replace(s, check=check(s)) if s.part in gaps else s for s in segments]


def _measure(portfolio: Portfolio, part: Slice, result: Measured) -> Measure:
    hidden: dict = {"n": None, "events": None} if _is_too_small(portfolio, result.sample) else {}
    return result.measure(segment=part.key, **hidden)


def _measures(portfolio: Portfolio, segment: _Segment) -> list[Measure]:
    results = filter(None, (segment.before, segment.now))
    found = [_measure(portfolio, segment.part, result) for result in results]
    return [found[0], segment.check.measure] if segment.check else found


def _reversed(portfolio: Portfolio, metric: Metric, segments: list[_Segment]) -> Finding | None:
    """A segment that ranks backwards, which is no fall if it did so in the reference too."""
    tested = [(s.part.title, s.now) for s in segments if s.now and s.now.interval]
    tail = portfolio.policy.p_value.amber * OTHER_SHARE / max(len(tested), 1)
    backwards = [
        f"{now.shown} in “{name}”"
        for name, now in tested
        if now.estimate
        and now.estimate.interval
        and now.estimate.interval(100 - 200 * tail)[1] < metric.chance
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
    if portfolio.judged:
        series[period_name(portfolio.judged.label)] = [segment.latest for segment in drawn]
    return figure(
        f"{metric.label} by segment",
        "ranking.gini_intervals",
        [segment.part.title for segment in drawn],
        {name: [(r.value, r.interval) for r in results] for name, results in series.items()},
        label=metric.label,
        note=f"Lines are {interval_title(portfolio)}s. Segments with too few events are not drawn.",
    )


def _table(portfolio: Portfolio, metric: Metric, segments: list[_Segment]) -> Section:
    columns: Columns = [
        ("Segment", "text"),
        ("Rows", "count"),
        ("Events", "count"),
        (metric.label, metric.format),
        (interval_title(portfolio), metric.format),
    ]
    if portfolio.judged:
        columns = [*columns, ("Reference", metric.format), ("p-value", "p"), ("Status", "light")]
    rows = []
    for segment in segments:
        before, latest = (_measures(portfolio, segment)[end] for end in (0, -1))
        row = [segment.part.title, latest.n, latest.events, latest, latest.interval]
        rows.append([*row, before, latest.p_value, segment.check][: len(columns)])
    notes = [f"A small p-value means that the {metric.label} has fallen."] * bool(portfolio.judged)
    if pooled := next((segment.part for segment in segments if segment.part.is_pooled), None):
        notes.append(
            f"{pooled.name} pools the values with under {portfolio.policy.min_cell} customers, "
            "and is not judged."
        )
    caption = f"{metric.title} by segment in {named(portfolio.judged or portfolio.reference)}"
    return table(caption, columns, rows, " ".join(notes))
