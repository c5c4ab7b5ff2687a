"""The calibration chapter of an LGD or CCF: do the estimates cover what was realised?"""

from dataclasses import replace
from typing import Any

import numpy as np

from reportlib.checks import Check, Rule, Undefined, judge
from reportlib.data import roles
from reportlib.data.amounts import has_pools
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.data.slices import is_small, showable, sizes_of
from reportlib.findings import finding
from reportlib.formats import show, show_limit
from reportlib.results import Finding, Measure, Note, Section
from reportlib.sections.amounts.exhibits import gap_chart, gap_table, t_test_table
from reportlib.sections.amounts.lines import AmountLine, line_of, too_high
from reportlib.sections.amounts.values import values_of
from reportlib.sections.common import (
    ECB_MONTHS,
    NO_MATURE_PERIOD,
    key_figure,
    lacks_rows,
    named,
    period_name,
    placement,
    positions,
    section,
    skipped,
    unassessed,
    with_events,
)
from reportlib.sections.lines import in_sentence, verdict_on
from reportlib.sections.options import chapter

CHAPTER = "calibration"
TITLE = "Calibration of the portfolio"
BY_EXPOSURE = "Calibration weighted by exposure"
RAISE = "Raise the estimates, unless the data or the ranking is at fault too."
METHODS = [
    Note(
        "t-test",
        "With d = realised − estimated, T = √n · mean(d) / √var(d). The p-value is the upper tail "
        "of Student's law with n − 1 degrees of freedom. Source: ECB, Instructions for reporting "
        "the validation results of internal models (2019), sections 2.6.2.1 and 2.9.3.1.",
    ),
    Note(
        "Light of the t-test",
        "The gap is the realised mean over the estimated, less 1. Amber and red are tested on the "
        "values as they are and winsorised, and the worse stands. Their p-value is a little above "
        "the ECB's: it adds one row that realises nothing, and counts a customer's rows together. "
        "Green needs the red limit ruled out both ways, with one more row beyond the largest value "
        "seen, and a bound that is widened for skew. It must hold with open workouts too, and "
        "without any low outlier that repeats, as a code would.",
    ),
]


@chapter("segments", needs_events=False)
def against_outcomes(portfolio: Portfolio) -> Section:
    """Test the estimates in the window, as a whole and in parts, and show their history."""
    window, latest = portfolio.window, portfolio.judged
    total = window and _whole(portfolio, window, is_main=True, required=True)
    if not (window and latest and total):
        reason = lacks_rows(portfolio, window.tested) if window else NO_MATURE_PERIOD
        rule = Rule(portfolio.policy.estimate_gap, required=True)
        found = Measure("t_test", None, (window or portfolio.current).label)
        check = judge(found, Undefined(reason or "No row has a weight."), rule, portfolio.policy)
        return section(CHAPTER, finding(TITLE, [check]), check)
    if portfolio.options:
        return section(CHAPTER, _by_segment(portfolio, window), methods=METHODS)
    history = {s: _whole(portfolio, s) for s in (portfolio.reference, *portfolio.mature)}
    level = _level(portfolio, total, history[portfolio.reference], history[latest])
    return section(
        CHAPTER,
        level,
        _over_time(portfolio, history, level.findings),
        _by_class(portfolio, window, total),
        _by_segment(portfolio, window),
        _by_exposure(portfolio, window),
        [line.measures for line in _classes(portfolio, latest)],
        _for_supervisor(portfolio),
        methods=METHODS,
    )


def _line(
    portfolio: Portfolio, rows: Sample, title: str, *args: Any, **rule: Any
) -> AmountLine | None:
    """The line of some rows, or None if those that count are too few to be shown."""
    counted = rows.tested.having(roles.EXPOSURE) if rule.get("by_exposure") else rows.tested
    if is_small(counted, portfolio.policy.min_cell):
        return None
    return line_of(portfolio, rows, title, *args, action=RAISE, **rule)


def _whole(portfolio: Portfolio, sample: Sample, **rule: Any) -> AmountLine | None:
    title = period_name(sample.label)
    return _line(portfolio, sample, title, {}, f"{named(sample)} alone", **rule)


def _classes(portfolio: Portfolio, sample: Sample, **rule: Any) -> list[AmountLine]:
    lines = []
    for part in portfolio.classes(sample.tested):
        name = in_sentence("pool", part.title) if has_pools(portfolio.model) else part.title
        lines.append(
            _line(portfolio, part.of(sample), part.title, {"subject": part.name}, name, **rule)
        )
    return list(filter(None, lines))


def _class_noun(portfolio: Portfolio) -> str:
    return "pool" if has_pools(portfolio.model) else "band"


def _level(
    portfolio: Portfolio, total: AmountLine, reference: AmountLine | None, last: AmountLine | None
) -> Section:
    """The verdict on the window, which its latest periods can raise, and the summary's lines."""
    model, window, what = portfolio.model, portfolio.window, portfolio.model.kind.upper()
    assert window
    plain = portfolio.latest(model.window_months)
    recent = [line for line in [plain is not window and _whole(portfolio, plain)] if line]
    latest = [last.check] if last and len(window.parents) > 1 else []
    lead = f"The mean {what} in {with_events(portfolio, total.tested)} was {total.check.detail}."
    verdict = finding(TITLE, [total.check], lead, recent=[x.check for x in recent], latest=latest)
    shown: dict[str, tuple[str, Check | None]] = {"mean_realised": (f"Realised {what}", None)}
    if total.has_outliers:
        shown["mean_winsorised"] = f"Realised {what}, winsorised", None
    shown["mean_estimated"] = f"Estimated {what}", total.check
    figures = []
    for metric, (name, check) in shown.items():
        values = total.others[metric].value, reference and reference.others[metric].value, None
        figures.append(key_figure(name, "percent", window.label, values, check))
    measures = [line.measures for line in (total, *recent)]
    return section(CHAPTER, verdict, _prudence(portfolio, window, lead), measures, figures)


def _prudence(portfolio: Portfolio, window: Sample, lead: str) -> list | None:
    if not portfolio.policy.judge_prudence:
        return None
    check = too_high(portfolio, window)
    verdict = finding("Estimates too high", [check], lead)
    action = "Confirm that the margin is intended. If it is, set judge_prudence = false."
    return [check, replace(verdict, action=action)] if verdict.status == "amber" else None


def _over_time(
    portfolio: Portfolio, history: dict[Sample, AmountLine | None], verdicts: list[Finding]
) -> Section:
    monitored = {s: line for s, line in history.items() if line and s.period}
    lines, caption = list(filter(None, history.values())), "Realised and estimated by period"
    reason = f"Under {portfolio.policy.min_cell} customers have an outcome that counts."
    where = placement(portfolio, *verdicts)
    return section(
        CHAPTER,
        gap_chart(
            portfolio,
            "Realised and estimated over time",
            list(monitored.values()),
            positions(list(monitored)),
            is_key=True,
        ),
        gap_table(portfolio, caption, "Period", lines, keep="latest", placement=where),
        [line.measures for line in lines],
        [unassessed("t_test", s.tested, reason) for s, line in history.items() if not line],
    )


def _by_class(portfolio: Portfolio, window: Sample, total: AmountLine) -> Section:
    noun, lines = _class_noun(portfolio), _classes(portfolio, window)
    note = "Bands are the ECB's 12 segments of the estimate. " * (noun == "band")
    note += f"A {noun} with under {portfolio.policy.min_cell} customers is joined to a neighbour."
    caption = f"Realised and estimated by {noun}, {named(window)}"
    rows, is_key = [*lines, replace(total, title="Portfolio")], len(portfolio.mature) < 2
    return section(
        CHAPTER,
        verdict_on(f"Calibration by {noun}", noun, lines),
        gap_table(portfolio, caption, noun.capitalize(), rows, note, strong=[-1]),
        gap_chart(
            portfolio, f"Realised against estimated, by {noun}", lines, range(len(lines)), is_key
        ),
    )


def _by_segment(portfolio: Portfolio, window: Sample) -> Section | None:
    """The finding and table by segment. One that is not material counts for amber at most."""
    if not portfolio.model.segments:
        return None
    material, found = portfolio.policy.material_share, []
    for part in (p for column in portfolio.model.segments for p in portfolio.slices(column)):
        rows = part.of(window)
        is_minor = bool((_sizes(rows.tested) < material * _sizes(window.tested)).all())
        key, name = {"segment": part.key}, f"“{part.title}”"
        found.append(_line(portfolio, rows, part.title, key, name, is_warning=is_minor))
    verdict = verdict_on("Calibration by segment", "segment", lines := list(filter(None, found)))
    caption = f"Realised and estimated by segment, {named(window)}"
    note = f"A segment with {show_limit(material)} of the rows or exposure can make it red."
    where = placement(portfolio, *verdict.findings)
    return section(
        CHAPTER, verdict, gap_table(portfolio, caption, "Segment", lines, note, placement=where)
    )


def _sizes(tested: Sample) -> np.ndarray:
    """Its weight, and its exposure if it has one."""
    kinds = (False, True) if roles.EXPOSURE in tested else (False,)
    return np.array([values_of(tested, x).design.row_weights(tested.n).sum() for x in kinds])


def _by_exposure(portfolio: Portfolio, window: Sample) -> Section:
    """The same tests with exposures as weights, which add no information."""
    if roles.EXPOSURE not in window:
        return skipped(CHAPTER, BY_EXPOSURE, "The settings name no exposure.", is_named=True)
    if not (total := _whole(portfolio, window, by_exposure=True)):
        return skipped(CHAPTER, BY_EXPOSURE, "Too few rows have an exposure.", is_named=True)
    samples = [s for s in (portfolio.reference, *portfolio.mature) if roles.EXPOSURE in s]
    periods = list(filter(None, (_whole(portfolio, s, by_exposure=True) for s in samples)))
    noun, classes = _class_noun(portfolio), _classes(portfolio, window, by_exposure=True)
    worth = show(values_of(window.tested, by_exposure=True).size, "count")
    lead = (
        f"Weighted by exposure, the mean {portfolio.model.kind.upper()} in {named(window)} was "
        f"{total.check.detail}. So weighted, its rows are worth {worth} equal ones."
    )
    if empty := window.tested[roles.EXPOSURE].null_count():
        lead += f" Rows with no exposure weigh nothing: {empty:,}."
    verdict = finding(BY_EXPOSURE, [total.check], lead)
    rows, caption = [*classes, replace(total, title="Portfolio")], "Weighted by exposure, by"
    where = placement(portfolio, verdict)
    return section(
        CHAPTER,
        verdict,
        gap_table(
            portfolio, f"{caption} {noun}", noun.capitalize(), rows, strong=[-1], placement=where
        ),
        gap_table(portfolio, f"{caption} period", "Period", periods, placement="appendix"),
        [line.measures for line in (total, *classes, *periods)],
    )


def _for_supervisor(portfolio: Portfolio) -> Section | None:
    """The latest year, less any class that would give away a small one of the window's rest."""
    year, window = portfolio.latest(ECB_MONTHS), portfolio.window
    if not (window and (total := _whole(portfolio, year))):
        return None
    parts, lines = portfolio.classes(year.tested), _classes(portfolio, year)
    shorter, longer = sorted((year.parents, window.parents), key=len)
    if parts and (rest := longer[: -len(shorter)]):
        shown = showable(sizes_of(parts, pooled(rest).tested)[:-1], portfolio.policy.min_cell)
        names = {part.title for part, is_shown in zip(parts, shown, strict=True) if is_shown}
        lines = [line for line in lines if line.title in names]
    return t_test_table(portfolio, [replace(total, title="Portfolio"), *lines], named(year))
