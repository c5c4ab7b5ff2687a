"""The weak segments in words and figures, and the first bad period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportlib.checks import critical_z
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import are_small
from reportlib.diagnosis.causes import Explanation
from reportlib.diagnosis.onset import Onset
from reportlib.diagnosis.rows import Rows
from reportlib.diagnosis.segments import Segment
from reportlib.formats import capitalised, counted
from reportlib.metrics.inputs import Flags
from reportlib.results import Measure, Section, Text
from reportlib.sections.common import named, period_name, section
from reportlib.sections.diagnosis.nouns import nouns_of
from reportlib.sections.outcome_rows import Search
from reportlib.tables import Columns, table

_WORDS = {"<=": "is at most", ">": "is above", "=": "is", "!=": "is not", "is": "is"}
_NEAR, _FAR = 0.4, 2  # in red gaps


@dataclass(frozen=True, slots=True)
class WeakSegment:
    """A segment with its `share` of the rows, and its mean prediction and outcome.

    Its `ratio` of those, with the `error`, stands beside that `before`, if that can be shown.
    """

    segment: Segment
    words: str
    counts: tuple[int, int | None]  # rows and events
    share: float
    predicted: float
    ratio: float
    error: float
    before: float | None
    share_of_excess: float
    is_local: bool  # whether it is far off and has most of the excess, and the rest is near right

    def is_main(self, found: Explanation) -> bool:
        """Whether it tells more than the causes."""
        main = found.causes[0] if found.causes else None
        return self.is_local and not (main and (main.kind in ("feed", "mix") or main.size > 1))


def weak_segments(
    portfolio: Portfolio, search: Search, span: Sample, segments: Sequence[Segment]
) -> list[WeakSegment]:
    """The figures of each segment on all rows. One that is not predicted too low is left out."""
    if not segments:
        return []
    rows, reference, found = search.rows(span), search.rows(search.reference), []
    for segment in segments:
        flags = segment.flags(rows)
        (ratio, error), (others, _) = rows.ratio(flags), rows.ratio(~flags)
        if ratio <= 1:
            continue
        own, rest = (max(rows.total((rows.y - rows.pd) * part), 0) for part in (flags, ~flags))
        is_near = abs(others - 1) < _NEAR * rows.red_gap
        is_far = ratio >= others * (1 + _FAR * rows.red_gap)
        found.append(
            WeakSegment(
                segment,
                _in_words(portfolio, segment),
                _counts(span, flags),
                rows.mean(flags),
                rows.total(rows.pd * flags) / rows.total(flags),
                ratio,
                error,
                _ratio_before(segment, reference, search.min_cell),
                own / (own + rest),
                is_local=is_near and is_far and own > rest,
            )
        )
    return found


def _counts(sample: Sample, flags: Flags) -> tuple[int, int | None]:
    records = flags if (copies := sample.design.frequencies) is None else flags * copies
    events = int(records @ (sample.y == 1).astype(int)) if sample.has_events else None
    return int(records.sum()), events


def _ratio_before(segment: Segment, reference: Rows, min_cell: int) -> float | None:
    flags = segment.flags(reference)
    sizes = reference.design.customers(flags.astype(np.intp), 2)
    is_shown = reference.total(flags) and not are_small(sizes, min_cell).any()
    return reference.ratio(flags)[0] if is_shown else None


def _in_words(portfolio: Portfolio, segment: Segment) -> str:
    phrases = []
    for condition in segment.conditions:
        sign, _, value = condition.text.partition(" ")
        if condition.feature.bins.dtype.is_numeric() and sign in ("<=", ">"):
            value = f"{float(value):,.15g}".replace("-", "−") if abs(float(value)) >= 1e4 else value
        phrases.append(f"{portfolio.model.label(condition.feature.name)} {_WORDS[sign]} {value}")
    return " and ".join(phrases)


def exhibit(
    portfolio: Portfolio, span: Sample, found: Sequence[WeakSegment], has_columns: bool
) -> Section:
    """The table of weak segments, or a sentence that there is none."""
    nouns = nouns_of(portfolio.model)
    if not found:
        none = f"No segment of one or two conditions has clearly more {nouns.excess} than the rest."
        return section(
            "", Text(none if has_columns else "The settings name no features to search.")
        )
    columns: Columns = [
        ("Segment", "text"),
        ("Share of rows", "percent"),
        (capitalised(nouns.predicted), "percent"),
        (nouns.observed, "percent"),
        ("Ratio", "ratio"),
        ("Ratio in the reference", "ratio"),
        ("Share of the excess", "percent"),
    ]
    rows, measures, z = [], [], critical_z(portfolio.model.confidence)
    for weak in found:
        figures = [weak.share, weak.predicted, weak.predicted * weak.ratio, weak.ratio, weak.before]
        rows.append([weak.words, *figures, weak.share_of_excess])
        lower, upper = weak.ratio * np.exp(np.array([-z, z]) * weak.error / weak.ratio)
        rule, own = weak.segment.rule, (lower, upper, weak.segment.p_value, *weak.counts)
        measures += [
            Measure("weak_segment", weak.ratio, span.label, rule, "", *own),
            Measure("share_of_excess", weak.share_of_excess, span.label, rule),
        ]
    note = (
        f"The ratio is {nouns.observed.lower()} over {nouns.predicted}. Each segment was found on "
        "half of the customers and holds on the other half. Segments may overlap, and one has all "
        "the excess if the other rows have none."
    )
    return section("", table(f"Weak segments, {named(span)}", columns, rows, note), measures)


def since_when(periods: Sequence[Sample], onset: Onset | None) -> Section:
    """The first bad period, with its interval and how long the change has lasted."""
    if onset is None:
        return section("", Text("No period stands out as the start of a change."))
    places = onset.first, onset.earliest, onset.latest
    first, earliest, latest = (period_name(periods[at].label) for at in places)
    lasted, longest, shortest = (len(periods) - at for at in places)
    text = f"{capitalised(named(periods[onset.first]))} is the first bad period"
    if earliest != latest:
        text += f" (95% interval: {earliest} to {latest})"
    text += f", so the change has lasted {counted(lasted, 'mature period')}."
    if onset.earliest == 0:
        text += " It may have begun as soon as the reference ended."
    else:
        text += f" This is fitted as one step: a gradual change will have begun before {first}."
    label = periods[onset.first].label
    found = Measure("change_point", lasted, label, lower=shortest, upper=longest)
    return section("", Text(text), found)
