"""Calibration tests of the whole range of PDs at once: Hosmer-Lemeshow, the line and Brier."""

from dataclasses import replace
from typing import Any

from scipy.special import ndtri

from reportlib.cache import cached
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.metrics.calibration.grades import hosmer_lemeshow_test
from reportlib.metrics.calibration.obligors import (
    brier,
    brier_skill,
    calibration_line,
    spiegelhalter_test,
)
from reportlib.metrics.inputs import WeightKind
from reportlib.policy import at_most_amber, doubt, judge
from reportlib.results import Cell, Column, Measure, Quantity, Table, light
from reportlib.sections.calibration.groups import Group, relative_gap
from reportlib.sections.common import interval_title, measure, unassessed

FEWEST_EXPECTED = 5  # below this a group's term of Hosmer-Lemeshow is far from chi-square

NAMES = {
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "calibration_level": "Intercept with the slope held at 1",
    "hosmer_lemeshow": "Hosmer-Lemeshow",
    "spiegelhalter": "Spiegelhalter's z",
    "brier": "Brier score",
    "brier_skill": "Brier skill",
}
_IDEALS = {
    "calibration_slope": "1",
    "calibration_intercept": "0",
    "calibration_level": "0",
    "hosmer_lemeshow": "Near the number of groups",
    "spiegelhalter": "Near 0",
    "brier": "Low",
    "brier_skill": "High",
}


def shape_measures(
    portfolio: Portfolio, sample: Sample, total: Group, groups: list[Group]
) -> dict[str, Measure]:
    """The measures in `NAMES`, of which the slope and Hosmer-Lemeshow are judged."""
    model, policy = portfolio.model, portfolio.policy
    found = {m.metric: m for m in _row_measures(sample, model.weight_kind, model.confidence)}
    found["hosmer_lemeshow"] = _hosmer_lemeshow(portfolio, sample, groups)
    slope = found["calibration_slope"]
    if slope.value is not None and slope.p_value is not None:
        gap = abs(slope.value - 1)
        status = at_most_amber(judge(gap, policy.slope_gap, slope.p_value, policy))
        reason = doubt(status, gap, policy.slope_gap)
        found[slope.metric] = replace(slope, status=status, reason=reason)
    if round(min(total.defaults, total.n - total.defaults), 6) < policy.min_events:
        reason = f"There are fewer than the {policy.min_events} events and non-events asked for."
        for metric, figure in found.items():
            if metric != "brier" and figure.value is not None:
                found[metric] = replace(figure, status="not_assessable", reason=reason)
    return {metric: found[metric] for metric in NAMES}


def shape_table(portfolio: Portfolio, measures: dict[str, Measure]) -> Table:
    """One line for each of `shape_measures`."""
    columns = [
        Column("Measure"),
        Column("Value", "number"),
        Column(interval_title(portfolio), "number"),
        Column("If the PDs are right"),
        Column("p-value", "p"),
        Column("Status", "light"),
    ]
    rows: list[list[Cell]] = [
        [
            NAMES[metric],
            Quantity(m.value, "ratio") if metric == "hosmer_lemeshow" else m.value,
            None if m.lower is None else (m.lower, m.upper),
            _IDEALS[metric],
            m.p_value,
            light(m),
        ]
        for metric, m in measures.items()
    ]
    note = (
        "A slope under 1 means that the PDs are too spread out, and an intercept above 0 with the "
        "slope held at 1 that they are too low. Hosmer-Lemeshow and Spiegelhalter's z test all "
        "the PDs together. The Brier score is the mean squared error; its "
        "skill is the gain over giving every row the same PD."
    )
    return Table("Tests of the whole range of PDs", columns, rows, note)


@cached
def _row_measures(sample: Sample, weight_kind: WeightKind, confidence: float) -> list[Measure]:
    rows = sample.y, sample.score, sample.weight
    design: dict[str, Any] = {"weight_kind": weight_kind, "cluster": sample.design.clusters}
    measures = [measure("brier", brier(*rows), sample)]
    try:
        measures.append(measure("brier_skill", brier_skill(*rows), sample))
    except UndefinedError as error:
        measures.append(unassessed("brier_skill", sample, str(error)))
    try:
        test = spiegelhalter_test(*rows, **design)
        measures.append(measure("spiegelhalter", test.z, sample, p_value=test.p_value))
    except UndefinedError as error:
        measures.append(unassessed("spiegelhalter", sample, str(error)))
    try:
        line = calibration_line(*rows, **design)
    except UndefinedError as error:
        metrics = [metric for metric in NAMES if metric.startswith("calibration")]
        return measures + [unassessed(metric, sample, str(error)) for metric in metrics]

    def around(value: float, error: float) -> dict[str, float]:
        margin = error * float(ndtri((1 + confidence) / 2))
        return {"lower": value - margin, "upper": value + margin}

    slope = around(line.slope, line.slope_error) | {"p_value": line.p_value}
    return [
        *measures,
        measure("calibration_slope", line.slope, sample, **slope),
        measure("calibration_intercept", line.intercept, sample),
        measure("calibration_level", line.level, sample, **around(line.level, line.level_error)),
    ]


def _hosmer_lemeshow(portfolio: Portfolio, sample: Sample, groups: list[Group]) -> Measure:
    """The textbook figure. Its light also needs the test to hold with small groups merged."""
    policy = portfolio.policy
    try:
        test = hosmer_lemeshow_test(*zip(*(group.counts for group in groups), strict=True))
    except UndefinedError as error:
        return unassessed("hosmer_lemeshow", sample, str(error))
    merged = _merged(groups)
    evidence = max(test.p_value, hosmer_lemeshow_test(*zip(*merged, strict=True)).p_value)
    events = [sorted((defaults, n * pd)) for defaults, n, pd in merged]
    gap = relative_gap(sum(more for _, more in events), sum(fewer for fewer, _ in events))
    status = at_most_amber(judge(gap, policy.calibration_gap, evidence, policy))
    return measure("hosmer_lemeshow", test.statistic, sample, p_value=test.p_value, status=status)


def _merged(groups: list[Group]) -> list[tuple[float, float, float]]:
    """Counts in which each group has joined its neighbours until enough events are expected."""
    sums: list[list[float]] = []
    for defaults, n, pd in (group.counts for group in groups):
        if not sums or sums[-1][2] >= FEWEST_EXPECTED:
            sums.append([0.0, 0.0, 0.0])
        sums[-1] = [a + b for a, b in zip(sums[-1], (defaults, n, n * pd), strict=True)]
    if len(sums) > 1 and sums[-1][2] < FEWEST_EXPECTED:
        sums[-2:] = [[a + b for a, b in zip(*sums[-2:], strict=True)]]
    return [(defaults, n, expected / n) for defaults, n, expected in sums]
