"""A PD tested against its group's events: the check, the measures and the tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from reportlib.checks import (
    Check,
    Gap,
    Rule,
    Undefined,
    either_side,
    judge,
    relative_gap,
    too_few_events,
)
from reportlib.config import Policy
from reportlib.data.portfolio import Portfolio
from reportlib.formats import show
from reportlib.metrics.calibration.grades import (
    RateTest,
    binomial_test,
    jeffreys_test,
)
from reportlib.results import Measure, Section
from reportlib.sections.calibration.groups import Group
from reportlib.sections.common import count_columns, interval_title
from reportlib.sections.lines import Line
from reportlib.tables import ColumnCells, Columns, table, table_of_columns

TOO_LOW = "More events happen than are predicted, so risk is understated."
TOO_HIGH = "Fewer events happen than are predicted, so risk is overstated."


@dataclass(frozen=True, slots=True)
class RateLine(Line):
    """The line of a group whose PD is tested against its events."""

    group: Group

    @property
    def interval(self) -> tuple[float, float] | None:
        """Jeffreys' interval of the observed rate."""
        return self.others["observed_rate"].interval


def line_of(
    portfolio: Portfolio, group: Group, title: str, key: dict[str, Any], name: str = "", **rule: Any
) -> RateLine:
    """A group's tests. `key` is its period, segment and subject; `rule` are fields of a `Rule`."""
    policy = portfolio.policy

    def of(metric: str, value: float | None, **fields: Any) -> Measure:
        return Measure(metric, value, n=group.rows, events=group.events, **key | fields)

    rho = policy.asset_correlation if group.rho is None else group.rho
    tests = {
        "jeffreys": jeffreys_test(*group.trial()),
        "binomial": binomial_test(*group.trial()),
        "binomial_correlated": binomial_test(*group.counts, rho=rho),
    }
    p_values = {metric: test.p_value for metric, test in tests.items()} | {
        "jeffreys_too_high": tests["jeffreys"].p_too_high,
        "binomial_too_high": tests["binomial"].p_too_high,
        "binomial_two_sided": min(
            1, 2 * tests["binomial"].p_value, 2 * tests["binomial"].p_too_high
        ),
    }
    lower, upper = group.rate_interval(portfolio.model.confidence)
    found = [
        of("predicted_rate", group.pd),
        of("observed_rate", group.rate, lower=lower, upper=upper),
    ]
    found += [of(metric, p_value, p_value=p_value) for metric, p_value in p_values.items()]
    extras = {"reference_events": group.reference_events, "equivalent_correlation": group.rho}
    if group.is_adjusted:
        extras |= {"effective_n": group.n, "effective_events": group.defaults}
    if portfolio.repeats:
        extras |= {"customers": group.customers, "defaulters": group.defaulters}
    found += [of(metric, value) for metric, value in extras.items() if value is not None]

    measures = {measure.metric: measure for measure in found}
    main, *others = ("jeffreys", "binomial") if group.rho is None else ("binomial_correlated",)
    checks = {
        m: check_rate(group, tests[m], measures[m], policy, name, **rule) for m in (main, *others)
    }
    measures |= {metric: check.measure for metric, check in checks.items()}
    del measures[main]
    return RateLine(title, checks[main], measures, group)


def check_as(
    metric: str, portfolio: Portfolio, group: Group, key: dict[str, Any], name: str, **rule: Any
) -> Check:
    """The check of `line_of` alone, under another `metric`."""
    check = line_of(portfolio, group, "", key, name, **rule).check
    return replace(check, measure=replace(check.measure, metric=metric))


def check_rate(
    group: Group, test: RateTest, measure: Measure, policy: Policy, name: str, **options: Any
) -> Check:
    """A PD judged on each side. `options` are fields of the `Rule` for a PD that is too low."""
    defaults, n, pd = group.counts
    words = {"name": name, "detail": rates_of(group)}
    rule = Rule(policy.calibration_gap, fault=TOO_LOW, **options)
    if group.reference_events == 0:
        return judge(
            measure, Undefined("The reference has no event at these scores."), rule, policy, **words
        )
    if max(defaults, n * pd) < policy.min_events:
        rule = replace(rule, cap="amber")
    rows = group.events, group.rows - group.events
    too_few = too_few_events(rows, (defaults, n - defaults), policy, "these rows")
    # Each event stands for as many as are counted, and the reference's rate has noise of its own.
    count = max(defaults, n * pd) * (group.defaulters / defaults if defaults else 1)
    fixed = defaults / (defaults + group.reference_events) if group.reference_events else 0
    low = Gap(relative_gap(group.rate, pd), test.p_value, None, count, "event", fixed, too_few)
    high = replace(low, size=relative_gap(pd, group.rate), p_value=test.p_too_high)
    if group.rho is None:  # the cycle is too wide for any number of rows to rule a fault out
        low = replace(low, upper=lambda level: group.ratio_bounds(level)[1] - 1)
        high = replace(high, upper=lambda level: _inverse(group.ratio_bounds(level)[0]) - 1)
    too_low = judge(measure, low, rule, policy, **words)
    if not policy.judge_prudence:
        return too_low
    # Floors make the safest PDs too high on purpose, so prudence in a part alone is never red.
    prudence = replace(rule, limit=policy.prudence_gap, fault=TOO_HIGH, is_main=False)
    prudence = replace(prudence, is_warning=not rule.required)
    return either_side(too_low, judge(measure, high, prudence, policy, **words))


def _inverse(ratio: float) -> float:
    return 1 / ratio if ratio else inf


def rates_of(group: Group) -> str:
    """The two rates, for a sentence."""
    return f"{show(group.rate, 'percent')} observed against {show(group.pd, 'percent')} predicted"


def series_of(lines: Sequence[RateLine]) -> list[list[Any]]:
    """For a chart: the predicted rates, the observed rates, their intervals and the lights."""
    rows = [(line.group.pd, line.group.rate, line.interval, line.check.status) for line in lines]
    return [list(column) for column in zip(*rows, strict=True)]


def rate_table(
    portfolio: Portfolio,
    caption: str,
    first: str,
    lines: list[RateLine],
    note: str = "",
    **options: Any,
) -> Section:
    """Predicted against observed, with the p-value behind each light and the counts behind that."""
    groups, test = [line.group for line in lines], "Jeffreys' test"
    columns: ColumnCells = {(first, "text"): [line.title for line in lines]}
    for column in count_columns(portfolio):
        columns[column] = [getattr(group, column[0].lower()) for group in groups]
    if any(group.is_adjusted for group in groups):
        columns["N", "count"] = [group.n for group in groups]
        columns["D", "ratio"] = [group.defaults for group in groups]
        note += " The test takes N and D, which the rows and events are worth as independent ones."
    if any(group.reference_events is not None for group in groups):
        columns["Reference D", "count"] = [group.reference_events for group in groups]
        note += " The prediction is the reference's rate at these scores, worth its D events."
    if any(group.rho is not None for group in groups):
        columns["Correlation", "percent"] = [group.rho for group in groups]
        test = "the binomial test with the correlation shown"
    columns["Predicted", "percent"] = [group.pd for group in groups]
    columns["Observed", "percent"] = [group.rate for group in groups]
    columns["p-value", "p"] = [line.check.measure for line in lines]
    columns["Status", "light"] = [line.check for line in lines]
    reading = f"The p-value, of {test}, is near 0 if the PD is too low and near 1 if too high."
    return table_of_columns(caption, columns, f"{reading} {note.strip()}".strip(), **options)


def binomial_table(
    portfolio: Portfolio, caption: str, first: str, lines: list[RateLine]
) -> Section:
    """The interval of the observed rate, and the binomial test with and without correlation."""
    columns: Columns = [
        (first, "text"),
        (f"Observed, {interval_title(portfolio)}", "percent"),
        ("p, too low", "p"),
        ("p, too low, with correlation", "p"),
        ("p, too high", "p"),
    ]
    metrics = ("binomial", "binomial_correlated", "binomial_too_high")
    rows = [
        [line.title, line.interval, *(line.others.get(m, line.check.measure) for m in metrics)]
        for line in lines
    ]
    note = f"The asset correlation is {100 * portfolio.policy.asset_correlation:g}%."
    return table(caption, columns, rows, note, placement="appendix")
