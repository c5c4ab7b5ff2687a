"""The measures and tables of a PD tested against its group's events."""

from dataclasses import dataclass
from typing import Any

from numpy import format_float_positional

from reportlib.data.portfolio import Portfolio
from reportlib.formats import show
from reportlib.metrics.calibration.grades import binomial_test, jeffreys_interval, jeffreys_test
from reportlib.metrics.calibration.low_default import pluto_tasche
from reportlib.policy import OTHER_SHARE
from reportlib.results import Cell, Column, Measure, Table, light
from reportlib.sections.calibration.groups import Group, Verdict, judge_group
from reportlib.sections.common import interval_title

_BOUNDS = ("pluto_tasche", "pluto_tasche_correlated")


@dataclass(frozen=True, slots=True)
class Tested:
    """A group with its light, its line's title, and its measures by metric."""

    title: str
    group: Group
    verdict: Verdict
    measures: dict[str, Measure]

    @property
    def interval(self) -> tuple[Any, Any]:
        """Jeffreys' interval of the observed rate."""
        observed = self.measures["observed_rate"]
        return observed.lower, observed.upper

    @property
    def is_flagged(self) -> bool:
        """Whether the light is amber or red."""
        return self.verdict.status in ("amber", "red")

    @property
    def rates(self) -> str:
        """The two rates, for a sentence."""
        observed, predicted = show(self.group.rate, "percent"), show(self.group.pd, "percent")
        return f"{observed} observed against {predicted} predicted"


def reading(portfolio: Portfolio, noun: str, tests: int, share: float = OTHER_SHARE) -> str:
    """How to read a `rate_table` of so many groups."""
    level = portfolio.policy.p_value.amber * share / max(tests, 1)
    return (
        "A small p-value, from Jeffreys' test, shows that the PD is too low or too high. As the "
        f"report runs many tests, a {noun} turns "
        "amber only with a gap past the policy's limit and a two-sided binomial p-value under "
        f"{format_float_positional(level, 2, fractional=False)}."
    )


def measures_of(lines: list[Tested]) -> list[Measure]:
    """Every measure of the lines."""
    return [measure for line in lines for measure in line.measures.values()]


def series_of(lines: list[Tested]) -> list[list[Any]]:
    """For a chart: the predicted rates, the observed rates, their intervals and the lights."""
    rows = [(line.group.pd, line.group.rate, line.interval, line.verdict.status) for line in lines]
    return [list(column) for column in zip(*rows, strict=True)]


def run_tests(
    portfolio: Portfolio,
    group: Group,
    title: str,
    *,
    tests: int = 1,
    share: float = OTHER_SHARE,
    **key: str,
) -> Tested:
    """Test one group, which is one of `tests`. `key` is its period, segment and subject."""
    verdict = judge_group(group, portfolio.policy, tests=tests, share=share)
    jeffreys, binomial = jeffreys_test(*group.counts), binomial_test(*group.counts)
    correlated = binomial_test(*group.counts, rho=portfolio.policy.asset_correlation)
    lower, upper = jeffreys_interval(*group.counts[:2], ci_level=100 * portfolio.model.confidence)
    lower, upper = min(lower, group.rate), max(upper, group.rate)  # with no events, or only events
    judged = {"status": verdict.status, "reason": verdict.reason}
    figures: dict[str, dict[str, Any]] = {
        "predicted_rate": {"value": group.pd},
        "observed_rate": {"value": group.rate, "lower": lower, "upper": upper},
        "jeffreys": _as_test(jeffreys.p_value) | judged,
        "jeffreys_too_high": _as_test(jeffreys.p_too_high),
        "binomial": _as_test(binomial.p_value) | judged,
        "binomial_too_high": _as_test(binomial.p_too_high),
        "binomial_two_sided": _as_test(verdict.p_value),
        "binomial_correlated": _as_test(correlated.p_value),
    }
    if is_adjusted(group):
        figures |= {
            "effective_n": {"value": group.n},
            "effective_events": {"value": group.defaults},
        }
    shared: dict[str, Any] = {"n": group.rows, "events": group.events, **key}
    measures = {metric: Measure(metric, **fields, **shared) for metric, fields in figures.items()}
    return Tested(title, group, verdict, measures)


def is_adjusted(group: Group) -> bool:
    """Whether weights or repeated customers part the effective counts from the rows."""
    return (group.n, group.defaults) != (group.rows, group.events)


def rate_table(caption: str, first: str, lines: list[Tested], **options: Any) -> Table:
    """Predicted against observed, with Jeffreys' test on each side."""
    columns = [
        Column(first),
        Column("Rows", "count"),
        Column("Events", "count"),
        Column("Predicted", "percent"),
        Column("Observed", "percent"),
        Column("p, too low", "p"),
        Column("p, too high", "p"),
        Column("Status", "light"),
    ]
    metrics = ("predicted_rate", "observed_rate", "jeffreys", "jeffreys_too_high")
    rows: list[list[Cell]] = [
        [
            line.title,
            line.group.rows,
            line.group.events,
            *(line.measures[metric].value for metric in metrics),
            light(line.measures["jeffreys"]),
        ]
        for line in lines
    ]
    return Table(caption, columns, rows, **options)


def binomial_table(portfolio: Portfolio, caption: str, first: str, lines: list[Tested]) -> Table:
    """The interval of the observed rate, and the binomial test with and without correlation."""
    rho = f"{100 * portfolio.policy.asset_correlation:g}%"
    titles = {
        "binomial": Column("p, too low", "p"),
        "binomial_correlated": Column("p, too low, with correlation", "p"),
        "binomial_too_high": Column("p, too high", "p"),
    }
    note = f"The asset correlation is {rho}. It is shown for comparison and sets no light."
    adjusted = any(is_adjusted(line.group) for line in lines)
    columns = [Column(first), Column(f"Observed, {interval_title(portfolio)}", "percent")]
    columns += titles.values()
    rows: list[list[Cell]] = [
        [line.title, line.interval, *(line.measures[metric].value for metric in titles)]
        for line in lines
    ]
    if adjusted:
        columns += [Column("Effective rows", "count"), Column("Effective events", "ratio")]
        note += " The tests take the effective counts: what the rows are worth as independent ones."
        for row, line in zip(rows, lines, strict=True):
            row += [line.group.n, line.group.defaults]
    return Table(caption, columns, rows, note)


def prudent_bounds(
    portfolio: Portfolio, period: str, first: str, groups: list[Group]
) -> tuple[Table, list[Measure]]:
    """Pluto and Tasche's upper bounds for groups that run from the safest to the riskiest."""
    confidence, rho = portfolio.policy.low_default_confidence, portfolio.policy.asset_correlation
    counts = [group.counts[0] for group in groups], [group.n for group in groups]
    plain, correlated = (pluto_tasche(*counts, confidence=confidence, rho=r) for r in (0, rho))
    rows: list[list[Cell]] = []
    measures = []
    for group, *bounds in zip(groups, plain.tolist(), correlated.tolist(), strict=True):
        if group.size >= portfolio.policy.min_cell:
            rows.append([group.name, group.rows, group.events, group.pd, *bounds])
            measures += [
                Measure(metric, bound, period, "", group.name, n=group.rows, events=group.events)
                for metric, bound in zip(_BOUNDS, bounds, strict=True)
            ]
    columns = [Column(first), Column("Rows", "count"), Column("Events", "count")]
    titles = ("Predicted", "Upper bound", "Upper bound with correlation")
    note = (
        f"Each line is pooled with all riskier ones, at a confidence of {confidence * 100:g}% and "
        f"an asset correlation of {100 * rho:g}%. The bounds serve books with few events. "
        "They are no test: a PD below its bound is not thereby wrong."
    )
    columns += [Column(title, "percent") for title in titles]
    return Table("Most prudent PDs (Pluto-Tasche)", columns, rows, note), measures


def _as_test(p_value: float) -> dict[str, Any]:
    return {"value": p_value, "p_value": p_value}
