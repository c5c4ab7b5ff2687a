"""Segments: has the ranking fallen in one part of the book?"""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, listed, show
from reportlib.metrics.binning import MISSING, RARE
from reportlib.periods import natural_key
from reportlib.policy import OTHER_SHARE, RANKING_SHARE, SEVERITY, at_most_amber, judge
from reportlib.results import (
    Block,
    Cell,
    Column,
    Finding,
    Measure,
    Note,
    Section,
    Table,
    Text,
    light,
)
from reportlib.sections.common import (
    MOST_BODY_ROWS,
    NO_MATURE_PERIOD,
    figure,
    interval_title,
    place,
)
from reportlib.sections.ranking.measured import Change, Ranked, change, ranked, verdict

TITLE = "Ranking by segment"
MOST_NAMED = 50

METHOD = Note(
    TITLE,
    "Each segment's Gini in the judged period is tested against the same segment's in the "
    "reference, as for the whole book. The p-value limits are divided by the number of segments "
    "tested (Bonferroni), so that the worst of many does not set the light by chance. Once a "
    "fall is shown, in one segment or in the whole book, the undivided limit sets amber.",
)


@dataclass(frozen=True, slots=True)
class _Segment:
    """`now` is None without a mature period. `change` is None where nothing is compared."""

    column: str
    value: str
    name: str
    before: Ranked
    now: Ranked | None
    change: Change | None = None

    @property
    def key(self) -> str:
        return f"{self.column}={self.value}"


def by_segment(portfolio: Portfolio) -> Section:
    """The Gini of each segment in the judged period, against its own in the reference."""
    if not portfolio.model.segments:
        reason = "The settings name no segments."
        return Section("segments", blocks=[Text(reason)], not_run=[Note(TITLE, reason)])
    found = [s for column in portfolio.model.segments for s in _segments(portfolio, column)]
    segments = _judged(portfolio, found)

    shown = _most_notable(segments)
    caption = TITLE + (f" in {portfolio.judged.label}" if portfolio.judged else " in the reference")
    is_cut = len(shown) < len(segments)
    blocks: list[Block] = []
    if drawn := [s for s in shown if (s.now or s.before).interval]:
        blocks.append(_chart(portfolio, drawn))
    most = f": the {len(shown)} most notable of {len(segments)}" if is_cut else ""
    blocks.append(_table(portfolio, caption + most, shown))
    untested = [s.name for s in segments if s.change and s.change.status == "not_assessable"]
    not_run = []
    if not portfolio.judged:
        not_run.append(Note(TITLE, NO_MATURE_PERIOD))
    elif untested:
        reason = f"Too few events, or no ranking in the reference to fall from: {listed(untested)}."
        not_run.append(Note(f"Ranking in {counted(len(untested), 'segment')}", reason))
    return Section(
        "segments",
        blocks=blocks,
        findings=[_finding(portfolio, segments), *_reversed(portfolio, segments)],
        measures=[m for segment in segments for m in _measures(portfolio, segment) if m],
        details=[_table(portfolio, caption + ": all segments", segments)] if is_cut else [],
        methods=[METHOD],
        not_run=not_run,
    )


def _segments(portfolio: Portfolio, column: str) -> list[_Segment]:
    """The values with enough rows in the latest sample, then the empty ones, then all others."""
    role = pl.col(roles.segment(column))
    reference, judged = portfolio.reference.tested, portfolio.judged and portfolio.judged.tested
    latest = judged or reference
    in_reference = roles.segment(column) in reference.rows
    if not (in_reference or judged):
        return []
    size = _size(portfolio, latest) if _are_counts(portfolio, latest) else _customers(latest)
    sizes = latest.rows.group_by(role.alias("value")).agg(rows=size)
    large = sizes.filter(pl.col("rows") >= portfolio.policy.min_cell)
    largest = large.drop_nulls().sort("rows", "value", descending=[True, False])[:MOST_NAMED]
    named = sorted(set(largest["value"]) - {MISSING, RARE}, key=lambda v: (natural_key(v), v))
    conditions = {value: role == value for value in named}
    has_missing = large["value"].has_nulls()
    if has_missing:
        conditions[MISSING] = role.is_null()
    if sizes.height > len(conditions):
        conditions[RARE] = ~role.is_in(named).fill_null(has_missing)
    return [
        _Segment(
            column,
            value,
            f"{portfolio.model.label(column)}: {value}",
            _ranked(portfolio, reference.where(condition if in_reference else pl.lit(False))),
            _ranked(portfolio, judged.where(condition)) if judged else None,
        )
        for value, condition in conditions.items()
    ]


def _are_counts(portfolio: Portfolio, sample: Sample) -> bool:
    return roles.WEIGHT in sample.rows and portfolio.model.weight_kind == "frequency"


def _size(portfolio: Portfolio, sample: Sample) -> pl.Expr:
    """The number of rows, of which a frequency weight stands for several."""
    return pl.col(roles.WEIGHT).sum() if _are_counts(portfolio, sample) else pl.len()


def _customers(sample: Sample) -> pl.Expr:
    """A row with no identifier is a customer of its own."""
    if sample.design.clusters is None:
        return pl.len()
    return pl.col(roles.ID).drop_nulls().n_unique() + pl.col(roles.ID).null_count()


def _is_too_small(portfolio: Portfolio, sample: Sample) -> bool:
    return 0 < sample.rows.select(_size(portfolio, sample)).item() < portfolio.policy.min_cell


def _ranked(portfolio: Portfolio, sample: Sample) -> Ranked:
    if _is_too_small(portfolio, sample):
        reason = f"Fewer than {portfolio.policy.min_cell} rows in {place(sample)}."
        return Ranked(sample, None, None, None, reason)
    return ranked(portfolio, sample)


def _judged(portfolio: Portfolio, segments: list[_Segment]) -> list[_Segment]:
    """Ask strictly whether there is a fall at all. If so, find where by the ordinary limits."""
    if not portfolio.judged:
        return segments
    # The pooled rest holds different values in the two samples, so it has nothing to fall from.
    pairs = {s.key: (s.before, s.now) for s in segments if s.now and s.value != RARE}
    tests = max(sum(not (a.shortage or b.shortage) for a, b in pairs.values()), 1)
    changes = {key: change(portfolio, a, b, tests=tests) for key, (a, b) in pairs.items()}
    before, now = ranked(portfolio, portfolio.reference), ranked(portfolio, portfolio.judged)
    book = change(portfolio, before, now, share=RANKING_SHARE)
    if any(since.status in ("amber", "red") for since in (book, *changes.values())):
        policy = portfolio.policy
        for key, since in changes.items():
            if since.status == "green" and since.test and since.fall is not None:
                status = judge(since.fall, policy.gini_drop, since.test.p_lower, policy, share=1)
                if status != "green":
                    changes[key] = replace(since, status=at_most_amber(status), reason="")
    return [replace(segment, change=changes.get(segment.key)) for segment in segments]


def _measures(portfolio: Portfolio, segment: _Segment) -> tuple[Measure, Measure | None]:
    def gini(result: Ranked, since: Change | None) -> Measure:
        fields: dict[str, Any] = {"segment": segment.key}
        if since:
            fields |= {"status": since.status, "reason": since.reason, "p_value": since.p_value}
        if _is_too_small(portfolio, result.sample):
            fields |= {"n": None, "events": None}
        return result.gini_measure(**fields)

    return gini(segment.before, None), gini(segment.now, segment.change) if segment.now else None


def _concern(segment: _Segment) -> tuple[int, float, int]:
    """A sort key: amber and red first, then the strongest evidence of a fall, then the largest."""
    since = segment.change
    severity = SEVERITY[since.status] if since and since.status in ("amber", "red") else 0
    p_value = since.p_value if since and since.p_value is not None else 2.0
    return -severity, p_value, -(segment.now or segment.before).sample.n


def _most_notable(segments: list[_Segment]) -> list[_Segment]:
    kept = {segment.key for segment in sorted(segments, key=_concern)[:MOST_BODY_ROWS]}
    return [segment for segment in segments if segment.key in kept]


def _finding(portfolio: Portfolio, segments: list[_Segment]) -> Finding:
    if not portfolio.judged:
        return Finding(TITLE, "not_assessable", NO_MATURE_PERIOD)
    period = place(portfolio.judged)
    tested = [
        (segment, since, since.fall, since.test)
        for segment in sorted(segments, key=_concern)
        if (since := segment.change) and since.test and since.fall is not None
    ]
    if not tested:
        text = (
            f"No segment has {portfolio.policy.min_events} events and non-events in {period} and "
            "in the reference, with a Gini above zero there."
        )
        return Finding(TITLE, "not_assessable", text)
    raised = [segment for segment, since, _, _ in tested if since.status != "green"]
    limit = portfolio.policy.gini_drop
    past = [found for found in tested if found[2] >= limit.amber]
    first, since, fall, test = (past or tested)[0]
    sentences = [
        f"In {period} the Gini has clearly fallen in {len(raised) or 'none'} of the "
        f"{counted(len(tested), 'segment')} that could be tested"
        + (f": {listed([f'“{s.name}”' for s in raised], 4)}." if len(raised) > 1 else ".")
    ]
    if past:
        sentences += [
            f"In “{first.name}” it is {show(2 * test.auc - 1)}, {show(fall, 'percent')} below the "
            f"reference's {show(first.before.gini)}.",
            verdict(since.status, fall, limit, test.p_lower, tests=len(tested)),
        ]
    key = ("gini", portfolio.judged.label, first.key, "") if raised else None
    return Finding(
        TITLE, since.status, " ".join(sentences), key=key, within_chance=bool(past) and not raised
    )


def _reversed(portfolio: Portfolio, segments: list[_Segment]) -> list[Finding]:
    """A segment that ranks backwards, which is no fall if it did so in the reference too."""
    tested = [(s.name, e) for s in segments if s.now and s.now.interval and (e := s.now.estimate)]
    tail = portfolio.policy.p_value.amber * OTHER_SHARE / max(len(tested), 1)
    backwards = [
        f"{show(estimate.gini)} in “{name}”"
        for name, estimate in tested
        if estimate.gini_interval(100 - 200 * tail)[1] < 0
    ]
    if not backwards:
        return []
    text = f"The Gini is {listed(backwards, 4)}: there, the rows scored as safer have more events."
    return [Finding("Direction of the score by segment", "amber", text)]


def _chart(portfolio: Portfolio, segments: list[_Segment]) -> Block:
    series = {"Reference": [segment.before for segment in segments]}
    if portfolio.judged:
        series[portfolio.judged.label] = [segment.now for segment in segments if segment.now]
    return figure(
        "Gini by segment",
        "ranking.gini_intervals",
        [segment.name for segment in segments],
        {name: [(r.gini, r.gini_interval) for r in results] for name, results in series.items()},
        note=f"Lines are {interval_title(portfolio)}s. Segments with too few events are not drawn.",
    )


def _table(portfolio: Portfolio, caption: str, segments: list[_Segment]) -> Table:
    columns = [
        Column("Segment"),
        Column("Rows", "count"),
        Column("Events", "count"),
        Column("Gini", "number"),
        Column(interval_title(portfolio), "number"),
    ]
    if portfolio.judged:
        columns += [
            Column("Reference Gini", "number"),
            Column("p-value", "p"),
            Column("Status", "light"),
        ]
    rows: list[list[Cell]] = []
    for segment in segments:
        before, now = _measures(portfolio, segment)
        latest = now or before
        row: list[Cell] = [segment.name, latest.n, latest.events, latest.value]
        row.append((segment.now or segment.before).gini_interval)
        rows.append([*row, before.value, now.p_value, light(now)] if now else row)
    note = (
        (
            "A small p-value means that the segment's Gini has fallen. As many segments are "
            "tested, it must be very small to raise a warning, unless a fall is shown elsewhere."
        )
        if portfolio.judged
        else ""
    )
    if any(segment.value == RARE for segment in segments):
        note += (
            f" {RARE} pools the values with under {portfolio.policy.min_cell} rows or customers, "
            f"or beyond the {MOST_NAMED} largest, and is not judged."
        )
    return Table(caption, columns, rows, note.strip())
