"""Stability: does the AUC hold from period to period?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import Format, counted, show, show_interval
from reportlib.metrics.stability import AUCStability, AucTrend
from reportlib.policy import doubt, judge
from reportlib.results import (
    Cell,
    Column,
    Finding,
    Measure,
    Note,
    Quantity,
    Section,
    Table,
    light,
)
from reportlib.sections.common import figure, interval_title, place
from reportlib.sections.ranking.measured import Ranked, ci_level, correlation_of, ranked, verdict

TITLE = "Trend of the AUC"
FEWEST_PERIODS = 3

METHODS = [
    Note(
        TITLE,
        "The slope of the least-squares line through the AUCs of the mature periods, over calendar "
        "time with its gaps. Its interval and one-sided p-value come from each period's DeLong "
        "variance and the customers that periods share; a small p-value means that the AUC is "
        "falling. The limits for a fall in Gini apply to the line's fall from end to end.",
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
    """The periods in which a score has an AUC, and the trend through them."""

    periods: list[Ranked]
    trend: AucTrend

    @property
    def labels(self) -> list[str]:
        """The periods' labels."""
        return [result.sample.label for result in self.periods]

    def measure(
        self, metric: str, value: float, interval: tuple[float, float] | None = None, **fields: Any
    ) -> Measure:
        """A figure across these periods."""
        lower, upper = interval or (None, None)
        n = sum(result.sample.n for result in self.periods)
        events = sum(result.sample.events for result in self.periods)
        return Measure(metric, value, lower=lower, upper=upper, n=n, events=events, **fields)


def auc_trend(portfolio: Portfolio) -> Section:
    """The AUC by period with its mean and trend, and the stability score. The slope is judged."""
    try:
        found = history(portfolio, portfolio.mature)
    except UndefinedError as error:
        return _not_assessable(portfolio, str(error))
    trend = found.trend
    slope, finding = _judged_slope(portfolio, found)
    lines = {
        "Mean AUC": found.measure("mean_auc", trend.mean),
        f"Slope, for each {step(portfolio)}": slope,
        "Standard deviation around the line": found.measure("auc_residual_std", trend.residual_std),
        "Stability score": found.measure("stability_score", trend.score, trend.score_interval),
    }
    chart = figure(
        "AUC by period, with its mean and trend",
        "stability.auc_trend",
        found.labels,
        trend,
        [result.sample.n for result in found.periods],
        note="Bars are the rows tested.",
    )
    return Section(
        "stability",
        blocks=[chart, _table(portfolio, found, lines)],
        findings=[finding],
        measures=list(lines.values()),
        methods=METHODS,
        not_run=[Note(TITLE, slope.reason)] if slope.status == "not_assessable" else [],
    )


def history(portfolio: Portfolio, samples: Sequence[Sample], column: str = roles.SCORE) -> History:
    """The trend of the score in `column` over `samples`. Raises `UndefinedError` without one."""
    results = [ranked(portfolio, sample, column) for sample in samples]
    points = [
        (r, r.sample.period.position, r.auc)
        for r in results
        if r.sample.period and r.auc is not None
    ]
    periods = [result for result, _, _ in points]
    trend = AUCStability(ci_level=ci_level(portfolio)).trend(
        [position for _, position, _ in points],
        [area for _, _, area in points],
        [result.spread for result in periods],
        correlation_of(portfolio, periods, column),
    )
    return History(periods, trend)


def step(portfolio: Portfolio) -> str:
    """The unit of time in which a slope is stated."""
    period = portfolio.current.period
    return period.kind if period and period.last_day else "period"


def _not_assessable(portfolio: Portfolio, reason: str) -> Section:
    reason = reason.replace("two periods", "two mature periods")
    slope, score = (
        Measure(metric, status="not_assessable", reason=reason)
        for metric in ("auc_slope", "stability_score")
    )
    return Section(
        "stability",
        findings=[Finding(TITLE, "not_assessable", reason, key=slope.key)],
        measures=[slope, score],
        not_run=[Note("Trend of the AUC and stability score", reason)],
    )


def _judged_slope(portfolio: Portfolio, found: History) -> tuple[Measure, Finding]:
    trend, policy = found.trend, portfolio.policy
    start, end = trend.fitted[0], trend.fitted[-1]
    first, last = (place(found.periods[index].sample) for index in (0, -1))
    is_level = show(start) == show(end)
    moves = f"{'falls' if end < start else 'rises'} from {show(start)} to"
    text = f"From {first} to {last} the trend line of the AUC "
    text += f"{'stays at' if is_level else moves} {show(end)}"
    if reason := _why_not_judged(portfolio, found):
        slope = found.measure(
            "auc_slope", trend.slope, trend.slope_interval, status="not_assessable", reason=reason
        )
        return slope, Finding(TITLE, slope.status, f"{text}. {reason}", key=slope.key)
    fall = float((start - end) / (start - 0.5))
    status = judge(fall, policy.gini_drop, trend.p_falling, policy)
    slope = found.measure(
        "auc_slope",
        trend.slope,
        trend.slope_interval,
        p_value=trend.p_falling,
        status=status,
        reason=doubt(status, fall, policy.gini_drop),
    )
    if fall > 0 and not is_level:
        text += f", which takes {show(fall, 'percent')} off the Gini"
    text += f". {verdict(status, fall, policy.gini_drop, trend.p_falling)}"
    return slope, Finding(
        TITLE, status, text.strip(), key=slope.key, within_chance=slope.within_chance
    )


def _why_not_judged(portfolio: Portfolio, found: History) -> str:
    if len(found.periods) < FEWEST_PERIODS:
        return f"A trend is judged from {FEWEST_PERIODS} periods up."
    least = FEWEST_PERIODS * portfolio.policy.min_events
    sizes = [min(r.spread.events, r.spread.non_events) if r.spread else 1 for r in found.periods]
    if round(sum(sizes)) < least:
        return f"A trend is judged from {least} events and as many non-events up."
    if found.trend.fitted[0] <= 0.5:
        return "The line does not start above 0.5, so a fall from it has no meaning."
    return ""


def _table(portfolio: Portfolio, found: History, lines: dict[str, Measure]) -> Table:
    columns = [
        Column("Figure"),
        Column("Value", "number"),
        Column(interval_title(portfolio), "number"),
        Column("Status", "light"),
    ]
    rows: list[list[Cell]] = []
    for name, m in lines.items():
        style: Format = "slope" if m.metric == "auc_slope" else "number"
        interval = show_interval(m.lower, m.upper, style)
        rows.append([name, Quantity(m.value, style), interval, light(m)])
    note = (
        "The stability score is the mean AUC, less 88 times a falling slope and half the standard "
        "deviation. With few periods noise rules it, so it sets no light."
    )
    if skipped := len(portfolio.mature) - len(found.periods):
        note += f" Left out for lack of events or non-events: {counted(skipped, 'period')}."
    return Table(
        f"Stability of the AUC over {counted(len(found.periods), 'period')}", columns, rows, note
    )
