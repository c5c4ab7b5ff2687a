"""A metric in the reference and in each period. Has it fallen?"""

from dataclasses import dataclass, replace

import numpy as np

from reportlib.checks import RANKING_SHARE, Check, Gap, judge
from reportlib.data.portfolio import Portfolio
from reportlib.findings import earlier_warnings, finding
from reportlib.formats import listed, show, show_interval
from reportlib.results import Figure, Finding, KeyFigure, Measure, Section
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    figure,
    interval_title,
    key_figure,
    measure,
    named,
    period_name,
    positions,
    section,
)
from reportlib.sections.ranking.gini import GINI
from reportlib.sections.ranking.metric import (
    Measured,
    Metric,
    correlations,
    fall,
    measured,
    p_value_of,
)
from reportlib.tables import Columns, table


@dataclass(frozen=True, slots=True)
class _Row:
    """One sample: the metric, those beside it by name, and its check unless it is the reference."""

    result: Measured
    beside: dict[str, Measure]
    check: Check | None = None

    @property
    def measures(self) -> list[Measure]:
        own = self.check.measure if self.check else self.result.measure()
        return [own, *self.beside.values()]


def by_period(portfolio: Portfolio, metric: Metric = GINI) -> Section:
    """A metric for the reference and each period, judged against the reference."""
    samples = (portfolio.reference, *portfolio.mature)
    base, *results = everything = [measured(portfolio, metric, sample) for sample in samples]
    shared = correlations(everything)[0, 1:]
    reference = _Row(base, _beside(portfolio, base))
    periods = [_judged(portfolio, base, *pair) for pair in zip(results, shared, strict=True)]
    waiting = [measured(portfolio, metric, s) for s in portfolio.periods if not s.mature]
    return section(
        "ranking",
        _finding(portfolio, base, periods),
        _faults_in_both(portfolio, [base, *results[-1:]]),
        _chart(portfolio, base, periods),
        _table(portfolio, [reference, *periods], waiting),
        _evidence(portfolio, periods),
        [row.measures for row in (reference, *periods)],
        [result.measure() for result in waiting],
        _key_figures(portfolio, reference, periods),
        methods=metric.methods,
    )


def _beside(portfolio: Portfolio, result: Measured) -> dict[str, Measure]:
    metric, found = result.metric, {}
    for other in filter(None, (metric.area, *metric.companions)):
        is_defined = result.estimate is not None
        own = measured(portfolio, other, result.sample) if is_defined else result
        found[other.name] = own.measure(other.name)
    return found


def _judged(portfolio: Portfolio, base: Measured, result: Measured, correlation: float) -> _Row:
    metric, gap = result.metric, fall(base, result, correlation)
    rule = metric.rule(portfolio, share=RANKING_SHARE, required=_is_headline(portfolio, metric))
    figure, beside = result.measure(p_value=p_value_of(gap)), _beside(portfolio, result)
    if isinstance(gap, Gap):
        name = f"{metric.name}_drop"
        beside["drop"] = measure(name, gap.size, result.sample, p_value=gap.p_value)
    if _is_reversed(result):
        gap = Gap(max(gap.size, 1) if isinstance(gap, Gap) else 1)
        rule = replace(rule, fault=f"The {metric.label} is worse than chance.")
    return _Row(result, beside, judge(figure, gap, rule, portfolio.policy))


def _is_headline(portfolio: Portfolio, metric: Metric) -> bool:
    return metric.name == portfolio.model.traits.headline[0]


def _is_reversed(result: Measured) -> bool:
    return result.interval is not None and result.interval[1] < result.metric.chance


def _finding(portfolio: Portfolio, base: Measured, periods: list[_Row]) -> Finding:
    metric, checks = base.metric, [row.check for row in periods if row.check]
    title = f"{metric.title} against the reference"
    if not checks:
        return Finding(title, "not_assessable", NO_MATURE_PERIOD, _is_headline(portfolio, metric))
    now, lead = periods[-1].result, ""
    if now.interval:
        lead = (
            f"The {metric.label} in {named(now.sample)} is {now.shown} "
            f"({interval_title(portfolio)} {show_interval(*now.interval, metric.format)}), "
            f"against {base.shown} in the reference"
        )
        if drop := periods[-1].beside.get("drop"):
            size = drop.value or 0
            lead += f": a {'fall' if size > 0 else 'rise'} of {show(abs(size), 'percent')}"
        lead += "."
    found = finding(title, checks[-1:], lead)
    return replace(found, text=f"{found.text} {earlier_warnings(checks)}".strip())


def _faults_in_both(portfolio: Portfolio, results: list[Measured]) -> list[Finding]:
    """What a comparison with the reference cannot show: a score that is wrong in both."""
    metric, findings = results[0].metric, []
    if not _is_headline(portfolio, metric):
        return []
    tested = [result for result in results if result.interval]
    if backwards := [result for result in tested if _is_reversed(result)]:
        text = (
            f"The {metric.label} is {_values(backwards)}: the score ranks the wrong way, and the "
            "rows scored as safer do worse. It has not been turned round."
        )
        if backwards[0] is results[0]:
            risk = "more" if portfolio.reference.higher_is_safer else "less"
            text += (
                f" If a higher score means {risk} risk, or the outcome is coded the other way "
                "round, correct the settings."
            )
        findings.append(Finding("Direction of the score", "red", text))
    elif tested and all(r.interval and r.interval[0] <= metric.chance for r in tested):
        text = (
            f"The {metric.label} is {_values(tested)}. Its {interval_title(portfolio)} includes "
            f"{metric.chance:g}, so the score may rank no better than chance."
        )
        findings.append(Finding("Ranking against chance", "amber", text))
    samples = (portfolio.reference.scored, portfolio.current.scored)
    if binary := [named(s) for s in samples if s.n > 1 and np.isin(s.score, (0, 1)).all()]:
        text = (
            f"In {listed(binary)} the score holds only 0 and 1. These look like decisions, which "
            f"understate the model's {metric.label}. Supply the score from before the cut-off."
        )
        findings.append(Finding("Values of the score", "amber", text))
    return findings


def _values(results: list[Measured]) -> str:
    return listed([f"{result.shown} in {named(result.sample)}" for result in results])


def _key_figures(portfolio: Portfolio, reference: _Row, periods: list[_Row]) -> list[KeyFigure]:
    metric, before = reference.result.metric, portfolio.before(portfolio.judged)
    now = periods[-1] if periods else None
    previous = periods[-2] if before and before.mature else None
    period, check = (now.result.sample.label, now.check) if now else ("", None)
    rows = (now, reference, previous)
    values = [row.result.value if row else None for row in rows]
    figures = [key_figure(metric.label, metric.format, period, values, check)]
    for other in metric.companions[:1]:
        values = [row.beside[other.name].value if row else None for row in rows]
        figures.append(key_figure(other.label, other.format, period, values))
    return figures


def _chart(portfolio: Portfolio, base: Measured, periods: list[_Row]) -> Figure | None:
    metric, results = base.metric, [row.result for row in periods]
    if all(result.value is None for result in results):
        return None
    limit, lead = metric.rule(portfolio).limit, (base.value or metric.chance) - metric.chance
    levels = tuple(metric.chance + lead * (1 - drop) for drop in (limit.amber, limit.red))
    return figure(
        f"{metric.label} by period",
        "ranking.gini_over_time",
        [result.sample.label for result in results],
        [result.value for result in results],
        [result.interval for result in results],
        [row.check and row.check.status for row in periods],
        [result.sample.n for result in results],
        positions=positions([result.sample for result in results]),
        reference=base.value,
        limits=levels if lead > 0 else None,
        label=metric.label,
        note=f"Vertical lines are {interval_title(portfolio)}s, and bars the rows tested. A period "
        "below a limit stays green if chance could explain the fall.",
    )


def _table(portfolio: Portfolio, rows: list[_Row], waiting: list[Measured]) -> Section:
    metric = rows[0].result.metric
    columns: Columns = [
        ("Period", "text"),
        ("Rows", "count"),
        ("Events", "count"),
        (metric.label, metric.format),
        (interval_title(portfolio), metric.format),
        *((other.label, other.format) for other in metric.companions),
        ("Status", "light"),
    ]
    cells = [
        [
            period_name(row.result.sample.label),
            *row.result.sample.counts.values(),
            row.result.value,
            row.result.interval,
            *(row.beside[other.name] for other in metric.companions),
            row.check,
        ]
        for row in rows
    ]
    notes = []
    if portfolio.model.weight:
        notes.append("The statistics are weighted; rows and events are not.")
    if any(row.result.problem for row in rows):
        notes.append(f"A test needs {portfolio.policy.min_events} events and as many non-events.")
    if waiting:
        notes.append(f"Outcomes are not mature for {listed([r.sample.label for r in waiting], 4)}.")
    caption, strong = f"{metric.title} by period", [-1] if len(rows) > 1 else []
    return table(caption, columns, cells, " ".join(notes), strong=strong, keep="latest")


def _evidence(portfolio: Portfolio, periods: list[_Row]) -> Section | None:
    if not (tested := [row for row in periods if "drop" in row.beside]):
        return None
    metric = tested[0].result.metric
    columns: Columns = [
        ("Period", "text"),
        (metric.label, metric.format),
        ("Fall", "percent"),
        ("p-value", "p"),
        ("Status", "light"),
    ]
    rows = [
        [row.result.sample.label, row.result.value, drop, drop.p_value, row.check]
        for row in tested
        if (drop := row.beside["drop"])
    ]
    note = f"The fall is a share of the reference's {metric.label}; a negative one is a rise."
    caption = f"Test of each period's {metric.label} against the reference"
    return table(caption, columns, rows, note, placement="appendix")
