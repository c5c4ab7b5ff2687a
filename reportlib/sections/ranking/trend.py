"""Stability: does a metric hold from period to period?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportlib.checks import Check, Gap, Undefined, critical_z, judge
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.errors import UndefinedError
from reportlib.findings import finding
from reportlib.formats import counted, show, show_interval
from reportlib.metrics.stability import AUCStability, AucTrend, floored_error
from reportlib.results import Figure, Measure, Note, Quantity, Section
from reportlib.sections.common import (
    beyond_the_cycle,
    effective_sizes,
    figure,
    interval_title,
    named,
    needs_evidence,
    placement,
    positions,
    section,
)
from reportlib.sections.options import chapter
from reportlib.sections.ranking.gini import METRICS
from reportlib.sections.ranking.metric import Measured, Metric, correlations, measured
from reportlib.tables import Columns, Placement, table

MIN_PERIODS = 3

METHODS = [
    Note(
        "Trend",
        "The slope of the least-squares line through the mature periods, over calendar "
        "time with its gaps. Its interval and one-sided p-value come from each period's "
        "variance and the customers that periods share; a small p-value means that the line is "
        "falling. The limits for a fall apply to the line's fall from end to end.",
    ),
    Note(
        "Stability score",
        "Mean AUC + 88·min(0, slope) − 0.5·s, where s is the population standard deviation of the "
        "AUCs around the line. Higher is better. Its interval adds up those of its three terms, "
        "and so errs on the wide side. The weight of 88 suits weekly periods, so the score sets no "
        "light.",
    ),
]


@dataclass(frozen=True, slots=True)
class History:
    """The periods in which a score has a metric, and the trend through them."""

    periods: list[Measured]
    trend: AucTrend

    @property
    def labels(self) -> list[str]:
        """The periods' labels."""
        return [result.sample.label for result in self.periods]

    def measures(self, prefix: str = "", **fields: Any) -> list[Measure]:
        """The mean, the slope and the stability score."""
        name, trend = self.periods[0].metric.name, self.trend
        score = "stability_score" if name == "auc" else f"{name}_stability_score"
        return [
            self.measure(f"{prefix}mean_{name}", trend.mean, **fields),
            self.measure(f"{prefix}{name}_slope", trend.slope, *trend.slope_interval, **fields),
            self.measure(prefix + score, trend.score, *trend.score_interval, **fields),
        ]

    def measure(self, metric: str, value: float, *interval: float, **fields: Any) -> Measure:
        """A figure across these periods."""
        n = sum(result.sample.n for result in self.periods)
        counts = [result.sample.counts["events"] for result in self.periods]
        events = None if None in counts else sum(counts)
        ends: dict[str, Any] = dict(zip(("lower", "upper"), interval, strict=False))
        return Measure(metric, value, n=n, events=events, **ends | fields)


@chapter(metrics=METRICS)
def auc_trend(portfolio: Portfolio, metric: Metric) -> Section:
    """A metric by period with its mean and trend, and the stability score. The slope is judged."""
    metric = metric.area or metric
    title = f"Trend of the {metric.label}"
    rule = beyond_the_cycle(portfolio, metric.rule(portfolio, is_warning=True))
    try:
        found = history(portfolio, metric)
    except UndefinedError as error:
        gap = Undefined(str(error).replace("two periods", "two mature periods"))
        names = (f"{metric.name}_slope", *["stability_score"] * (metric.name == "auc"))
        checks = [judge(Measure(name), gap, rule, portfolio.policy) for name in names]
        return section("stability", finding(title, checks[:1]), checks)
    mean, slope, score = found.measures()
    fall = _fall(portfolio, found)
    if isinstance(fall, Gap):
        slope = found.measures(p_value=fall.p_value)[1]
    check = judge(slope, fall, rule, portfolio.policy)
    spread = found.measure(f"{metric.name}_residual_std", found.trend.residual_std)
    verdict = finding(title, [check], _lead(found, fall))
    return section(
        "stability",
        verdict,
        _chart(found) if needs_evidence(portfolio, verdict) else None,
        _table(portfolio, found, mean, check, spread, score, placement(portfolio, verdict)),
        [mean, check, spread, score],
        methods=METHODS,
    )


def history(portfolio: Portfolio, metric: Metric, column: str = roles.SCORE) -> History:
    """The trend of the score in `column` over the mature periods, or an `UndefinedError`."""
    results = [measured(portfolio, metric, sample, column) for sample in portfolio.mature]
    periods = [result for result in results if result.estimate]
    estimates = [result.estimate for result in results if result.estimate]
    trend = AUCStability(ci_level=100 * portfolio.model.confidence).trend(
        positions([result.sample for result in periods]),
        [estimate.value for estimate in estimates],
        [
            floored_error(estimate.standard_error, _size(result))
            for estimate, result in zip(estimates, periods, strict=True)
        ],
        correlations(periods, column),
    )
    return History(periods, trend)


def step(portfolio: Portfolio) -> str:
    """The unit of time in which a slope is stated."""
    period = portfolio.current.period
    return period.kind if period and period.last_day else "period"


def _size(result: Measured) -> float:
    """What the scarcer class is worth in independent rows."""
    return min(effective_sizes(result.sample, result.sample.has_events))


def _fall(portfolio: Portfolio, found: History) -> Gap | Undefined:
    """The line's fall from end to end, as a share of its lead over chance at the start."""
    start, end = found.trend.fitted[[0, -1]].tolist()
    chance, minimum = found.periods[0].metric.chance, MIN_PERIODS * portfolio.policy.min_events
    if len(found.periods) < MIN_PERIODS:
        return Undefined(f"A trend is judged from {MIN_PERIODS} periods up.")
    if round(sum(map(_size, found.periods))) < minimum:
        return Undefined(f"A trend is judged from {minimum} events and as many non-events up.")
    if start <= chance:
        return Undefined(f"The line does not start above {chance:g}, so a fall has no meaning.")
    trend, z = found.trend, critical_z(portfolio.model.confidence)
    error = (trend.slope_interval[1] - trend.slope) / z * float(np.ptp(trend.positions))
    events = sum(result.events for result in found.periods)
    size, lead = start - end, start - chance
    return Gap.normal(size / lead, error / lead, p_value=trend.p_falling, count=events)


def _lead(found: History, fall: Gap | Undefined) -> str:
    start, end = (show(value) for value in found.trend.fitted[[0, -1]])
    first, last = found.periods[0], found.periods[-1]
    text = f"From {named(first.sample)} to {named(last.sample)} the trend line of the "
    if start == end:
        return f"{text}{first.metric.label} stays at {end}."
    direction = "falls" if found.trend.slope < 0 else "rises"
    text += f"{first.metric.label} {direction} from {start} to {end}"
    if isinstance(fall, Gap) and fall.size > 0:
        text += f", which takes {show(fall.size, 'percent')} off its lead over chance"
    return f"{text}."


def _chart(found: History) -> Figure:
    label = found.periods[0].metric.label
    return figure(
        f"{label} by period, with its mean and trend",
        "stability.auc_trend",
        found.labels,
        found.trend,
        [result.sample.n for result in found.periods],
        label=label,
        note="Bars are the rows tested.",
    )


def _table(
    portfolio: Portfolio,
    found: History,
    mean: Measure,
    slope: Check,
    spread: Measure,
    score: Measure,
    where: Placement,
) -> Section:
    label, line = found.periods[0].metric.label, slope.measure
    columns: Columns = [
        ("Figure", "text"),
        ("Value", "number"),
        (interval_title(portfolio), "number"),
        ("Status", "light"),
    ]
    ends = show_interval(line.lower, line.upper, "slope")
    rows = [
        [f"Mean {label}", mean, None, None],
        [f"Slope, for each {step(portfolio)}", Quantity(line.value, "slope"), ends, slope],
        ["Standard deviation around the line", spread, None, None],
        ["Stability score", score, score.interval, None],
    ]
    note = (
        f"The stability score is the mean {label}, less 88 times a falling slope and half the "
        "standard deviation. With few periods noise rules it, so it sets no light."
    )
    if left_out := len(portfolio.mature) - len(found.periods):
        note += f" Left out for lack of events or non-events: {counted(left_out, 'period')}."
    caption = f"Stability of the {label} over {counted(len(found.periods), 'period')}"
    return table(caption, columns, rows, note, placement=where)
