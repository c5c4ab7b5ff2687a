"""A PD tested against its group's events: the check, the measures and the tables."""

from dataclasses import dataclass, replace
from typing import Any

from reportlib.checks import Check, Gap, Rule, judge, relative_gap, too_few_events
from reportlib.config import Policy
from reportlib.data.portfolio import Portfolio
from reportlib.formats import show
from reportlib.metrics.calibration.grades import (
    RateTest,
    binomial_test,
    jeffreys_interval,
    jeffreys_test,
)
from reportlib.results import Measure, Section
from reportlib.sections.calibration.groups import Group
from reportlib.sections.common import interval_title
from reportlib.tables import Columns, table

READING = "A small p-value, from Jeffreys' test, shows that the PD is too low or too high."


@dataclass(frozen=True, slots=True)
class Line:
    """A group with its title in a table, the check of its PD, and its other measures by metric."""

    title: str
    group: Group
    check: Check
    others: dict[str, Measure]

    @property
    def measures(self) -> list[Measure]:
        """All of its measures."""
        return [self.check.measure, *self.others.values()]

    @property
    def interval(self) -> tuple[float, float] | None:
        """Jeffreys' interval of the observed rate."""
        return self.others["observed_rate"].interval


def line_of(
    portfolio: Portfolio, group: Group, title: str, key: dict[str, Any], name: str = "", **rule: Any
) -> Line:
    """Test one group. `key` is its period, segment and subject; `rule` are fields of a `Rule`."""
    policy = portfolio.policy

    def of(metric: str, value: float, **fields: Any) -> Measure:
        return Measure(metric, value, n=group.rows, events=group.events, **key | fields)

    def of_test(metric: str, p_value: float) -> Measure:
        return of(metric, p_value, p_value=p_value)

    def check(metric: str, test: RateTest) -> Check:
        detail = (
            f"{show(group.rate, 'percent')} observed against {show(group.pd, 'percent')} predicted"
        )
        gap, sided = _gap(group, test, policy, Rule(policy.calibration_gap, **rule))
        return judge(of_test(metric, test.p_value), gap, sided, policy, name=name, detail=detail)

    jeffreys, binomial = jeffreys_test(*group.counts), binomial_test(*group.counts)
    correlated = binomial_test(*group.counts, rho=policy.asset_correlation)
    lower, upper = jeffreys_interval(*group.counts[:2], ci_level=100 * portfolio.model.confidence)
    lower, upper = min(lower, group.rate), max(upper, group.rate)  # with no events, or only events
    others = [
        of("predicted_rate", group.pd),
        of("observed_rate", group.rate, lower=lower, upper=upper),
        of_test("jeffreys_too_high", jeffreys.p_too_high),
        check("binomial", binomial).measure,
        of_test("binomial_too_high", binomial.p_too_high),
        of_test("binomial_two_sided", _two_sided(binomial)),
        of_test("binomial_correlated", correlated.p_value),
    ]
    if group.is_adjusted:
        others += [of("effective_n", group.n), of("effective_events", group.defaults)]
    return Line(title, group, check("jeffreys", jeffreys), {m.metric: m for m in others})


def _two_sided(test: RateTest) -> float:
    return min(1.0, 2 * min(test.p_value, test.p_too_high))


def _gap(group: Group, test: RateTest, policy: Policy, rule: Rule) -> tuple[Gap, Rule]:
    """A PD is judged on the side to which it errs. Too few events are never green."""
    defaults, n, pd = group.counts
    rows = group.events, group.rows - group.events
    too_few = too_few_events(rows, (defaults, n - defaults), policy, "this group")
    gap = Gap(relative_gap(max(group.rate, pd), min(group.rate, pd)), _two_sided(test), too_few)
    if max(defaults, n * pd) < policy.min_events:
        rule = replace(rule, cap="amber")
    if group.rate > pd:
        return gap, replace(rule, fault="The PD is too low, so risk is understated.")
    # Floors make the safest PDs too high on purpose, so prudence in a part alone is never red.
    is_warning = rule.is_warning or not rule.required
    fault = "The PD is too high, so risk is overstated."
    return gap, replace(rule, limit=policy.prudence_gap, fault=fault, is_warning=is_warning)


def series_of(lines: list[Line]) -> list[list[Any]]:
    """For a chart: the predicted rates, the observed rates, their intervals and the lights."""
    rows = [(line.group.pd, line.group.rate, line.interval, line.check.status) for line in lines]
    return [list(column) for column in zip(*rows, strict=True)]


def rate_table(
    caption: str, first: str, lines: list[Line], note: str = "", **options: Any
) -> Section:
    """Predicted against observed, with Jeffreys' test on each side."""
    columns: Columns = [
        (first, "text"),
        ("Rows", "count"),
        ("Events", "count"),
        ("Predicted", "percent"),
        ("Observed", "percent"),
        ("p, too low", "p"),
        ("p, too high", "p"),
        ("Status", "light"),
    ]
    rows = [
        [
            line.title,
            *(line.group.rows, line.group.events, line.group.pd, line.group.rate),
            *(line.check.measure, line.others["jeffreys_too_high"], line.check),
        ]
        for line in lines
    ]
    return table(caption, columns, rows, f"{READING} {note}".strip(), **options)


def binomial_table(portfolio: Portfolio, caption: str, first: str, lines: list[Line]) -> Section:
    """The interval of the observed rate, and the binomial test with and without correlation."""
    columns: Columns = [
        (first, "text"),
        (f"Observed, {interval_title(portfolio)}", "percent"),
        ("p, too low", "p"),
        ("p, too low, with correlation", "p"),
        ("p, too high", "p"),
    ]
    metrics = ("binomial", "binomial_correlated", "binomial_too_high")
    rows: list = [[line.title, line.interval, *(line.others[m] for m in metrics)] for line in lines]
    rho = f"{100 * portfolio.policy.asset_correlation:g}%"
    note = f"The asset correlation is {rho}. It is shown for comparison and sets no light."
    if any(line.group.is_adjusted for line in lines):
        columns = [*columns, ("Effective rows", "count"), ("Effective events", "ratio")]
        note += " The tests take the effective counts: what the rows are worth as independent ones."
        rows = [[*row, x.group.n, x.group.defaults] for row, x in zip(rows, lines, strict=True)]
    return table(caption, columns, rows, note, placement="appendix")
