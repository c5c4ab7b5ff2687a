"""A metric in the reference, in each period and in the window. Has it fallen?"""

from dataclasses import dataclass, replace

from reportlib.checks import Check, Gap
from reportlib.data.portfolio import Portfolio
from reportlib.findings import finding
from reportlib.formats import listed, show, show_interval
from reportlib.results import Finding, KeyFigure, Measure, Section
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    counts_by_column,
    interval_title,
    key_chart,
    key_figure,
    measure,
    named,
    period_name,
    positions,
    section,
    with_events,
)
from reportlib.sections.options import chapter
from reportlib.sections.ranking.fall import check_fall
from reportlib.sections.ranking.gauc import GAUC
from reportlib.sections.ranking.gini import GINI, METRICS
from reportlib.sections.ranking.level import score_level
from reportlib.sections.ranking.metric import Measured, Metric, correlations, measured
from reportlib.tables import ColumnCells, Columns, table, table_of_columns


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


@chapter(metrics=METRICS)
def by_period(portfolio: Portfolio, metric: Metric) -> Section:
    """A metric for the reference, each period and the window, judged against the reference."""
    window, pools = portfolio.window, []
    if window:  # and the policy's months alone, if the window had to reach further back
        pools = list(dict.fromkeys([portfolio.latest(portfolio.model.window_months), window]))
    samples = (portfolio.reference, *portfolio.mature, *pools)
    base, *results = everything = [measured(portfolio, metric, sample) for sample in samples]
    shared = correlations(everything)[0, 1:]
    reference = _Row(base, _beside(portfolio, base))
    rows = [_judged(portfolio, base, *pair) for pair in zip(results, shared, strict=True)]
    periods, pooled = rows[: len(portfolio.mature)], rows[len(portfolio.mature) :]
    waiting = [measured(portfolio, metric, s) for s in portfolio.periods if not s.mature]
    has_many = window is not None and len(window.parents) > 1
    judged = [row.result for row in (*pooled[-1:], *periods[-1:] * has_many)]
    return section(
        "ranking",
        _finding(portfolio, base, pooled, periods[-1:] * has_many),
        score_level(portfolio, base, judged) if metric in (GINI, GAUC) else None,
        _chart(portfolio, base, periods),
        _table(portfolio, [reference, *periods, *pooled * has_many], waiting),
        _table_of_tests(portfolio, [*periods, *pooled * has_many]),
        [row.measures for row in (reference, *rows)],
        [result.measure() for result in waiting],
        _key_figures(portfolio, reference, pooled[-1:] * has_many, periods),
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
    name, beside = f"{named(result.sample)} alone", _beside(portfolio, result)
    check = check_fall(portfolio, base, result, name, correlation)
    if isinstance(gap := check.gap, Gap):
        drop = f"{result.metric.name}_drop"
        beside["drop"] = measure(drop, gap.size, result.sample, p_value=gap.p_value)
    if reported := result.metric.reported_p_value:
        p_value = reported(portfolio, result.sample)
        check = replace(check, measure=replace(check.measure, p_value=p_value))
    return _Row(result, beside, check)


def _finding(
    portfolio: Portfolio, base: Measured, pooled: list[_Row], latest: list[_Row]
) -> Finding:
    """The verdict on the window. The latest period and the policy's months can only raise it."""
    metric = base.metric
    title = f"{metric.title} against the reference"
    required = metric.name == portfolio.model.traits.headline[0]
    if not (pooled and (check := pooled[-1].check)):
        return Finding(title, "not_assessable", NO_MATURE_PERIOD, required)
    now, lead = pooled[-1].result, ""
    if now.interval:
        lead = (
            f"The {metric.label} in {with_events(portfolio, now.sample)} is {now.shown} "
            f"({interval_title(portfolio)} {show_interval(*now.interval, metric.format)}), "
            f"against {base.shown} in the reference"
        )
        if isinstance(check.gap, Gap):
            size = check.gap.size
            lead += f": a {'fall' if size > 0 else 'rise'} of {show(abs(size), 'percent')}"
            lead += " in its lead over chance" * bool(metric.chance)
            lead += ", allowing for the cycle" * portfolio.model.is_through_the_cycle
        lead += "."
    main = replace(check, rule=replace(check.rule, is_main=True, required=required))
    recent = [row.check for row in pooled[:-1] if row.check]
    return finding(title, [main], lead, recent=recent, latest=[r.check for r in latest if r.check])


def _key_figures(
    portfolio: Portfolio, reference: _Row, window: list[_Row], periods: list[_Row]
) -> list[KeyFigure]:
    metric, before = reference.result.metric, portfolio.before(portfolio.judged)
    previous = periods[-2] if before and before.mature else None
    latest = periods[-1] if periods else None
    figures = []
    for now, last in [*((row, None) for row in window), (latest, previous)]:
        values = [row.result.value if row else None for row in (now, reference, last)]
        period, check = (now.result.sample.label, now.check) if now else ("", None)
        figures.append(key_figure(metric.label, metric.format, period, values, check))
    return figures


def _chart(portfolio: Portfolio, base: Measured, periods: list[_Row]) -> Section | None:
    metric, results = base.metric, [row.result for row in periods]
    if all(result.value is None for result in results):
        return None
    limit, lead = metric.rule(portfolio).limit, (base.value or metric.chance) - metric.chance
    levels = tuple(metric.chance + lead * (1 - drop) for drop in (limit.amber, limit.red))
    unit = "events" if portfolio.model.traits.has_events else "rows"
    return key_chart(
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
        note=f"Vertical lines are {interval_title(portfolio)}s, and bars the rows tested. One "
        f"period seldom has the {unit} to settle its light, so the verdict rests on the window.",
    )


def _table(portfolio: Portfolio, rows: list[_Row], waiting: list[Measured]) -> Section:
    metric, results = rows[0].result.metric, [row.result for row in rows]
    columns: ColumnCells = {
        ("Period", "text"): [period_name(result.sample.label) for result in results],
        **counts_by_column(portfolio, [result.sample for result in results]),
        (metric.label, metric.format): [result.value for result in results],
        (interval_title(portfolio), metric.format): [result.interval for result in results],
        **{(x.label, x.format): [row.beside[x.name] for row in rows] for x in metric.companions},
        ("Status", "light"): [row.check for row in rows],
    }
    notes = []
    if portfolio.model.weight:
        notes.append("The statistics are weighted; rows and events are not.")
    if any(row.result.problem for row in rows) and portfolio.model.traits.has_events:
        notes.append(f"A test needs {portfolio.policy.min_events} events and as many non-events.")
    if waiting:
        notes.append(f"Outcomes are not mature for {listed([r.sample.label for r in waiting], 4)}.")
    caption, strong = f"{metric.title} by period", [-1] if len(rows) > 1 else []
    return table_of_columns(caption, columns, " ".join(notes), strong=strong, keep="latest")


def _table_of_tests(portfolio: Portfolio, periods: list[_Row]) -> Section | None:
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
        [period_name(row.result.sample.label), row.result.value, drop, drop.p_value, row.check]
        for row in tested
        if (drop := row.beside["drop"])
    ]
    note = f"The fall is a share of the reference's {metric.lead}; a negative one is a rise."
    caption = f"Test of each period's {metric.label} against the reference"
    return table(caption, columns, rows, note, placement="appendix")
