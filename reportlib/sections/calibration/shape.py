"""Calibration tests of the whole range of PDs at once: Hosmer-Lemeshow, the line and Brier."""

from dataclasses import replace
from math import sqrt

from reportlib.cache import cached
from reportlib.checks import (
    Check,
    Gap,
    Rule,
    Undefined,
    critical_z,
    judge,
    normal_interval,
    relative_gap,
)
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import defaulters
from reportlib.errors import UndefinedError
from reportlib.findings import finding
from reportlib.formats import show, show_limit, show_plain
from reportlib.metrics.calibration.grades import hosmer_lemeshow_test
from reportlib.metrics.calibration.obligors import (
    brier,
    brier_skill,
    calibration_line,
    spiegelhalter_test,
)
from reportlib.results import Measure, Note, Quantity, Section
from reportlib.sections.calibration.groups import Group
from reportlib.sections.common import (
    beyond_the_cycle,
    interval_title,
    lacks_events,
    measure,
    placement,
    section,
    unassessed,
)
from reportlib.tables import Columns, Placement, table

TITLE = "Spread of the PDs"
MIN_EXPECTED = 5  # below this a group's term of Hosmer-Lemeshow is far from chi-square

# Each metric's name, and its value if the PDs are right.
_ROWS = {
    "calibration_slope": ("Calibration slope", "1"),
    "calibration_intercept": ("Calibration intercept", "0"),
    "calibration_level": ("Intercept with the slope held at 1", "0"),
    "hosmer_lemeshow": ("Hosmer-Lemeshow", "Near the number of groups"),
    "spiegelhalter": ("Spiegelhalter's z", "Near 0"),
    "brier": ("Brier score", "Low"),
    "brier_skill": ("Brier skill", "High"),
}


def whole_range(portfolio: Portfolio, sample: Sample, groups: list[Group]) -> Section:
    """The measures in `_ROWS`, of which the slope and Hosmer-Lemeshow are judged."""
    policy, too_few = portfolio.policy, lacks_events(portfolio, sample)
    found = {m.metric: m for m in _row_measures(sample, portfolio.model.confidence)}
    found["hosmer_lemeshow"], misfit = _hosmer_lemeshow(sample, groups)
    for metric, figure in found.items():
        if too_few and metric != "brier" and figure.value is not None:
            found[metric] = replace(figure, status="not_assessable", reason=too_few)

    slope, joint = found["calibration_slope"], found["hosmer_lemeshow"]
    spread = "more" if (slope.value or 1) < 1 else "less"
    fault = f"The PDs vary {spread} than the risk does."
    checks = {slope.metric: check_slope(portfolio, sample, slope, slope, fault)}
    if not portfolio.model.is_through_the_cycle:  # any good or bad year would fail it
        fault = "Taken together, the groups miss their PDs (Hosmer-Lemeshow)."
        rule = Rule(policy.calibration_gap, "sum of the gaps", fault=fault, cap="amber")
        checks[joint.metric] = judge(
            joint, Undefined(joint.reason) if joint.status else misfit, rule, policy
        )
    lead = (
        "" if slope.status else f"The calibration slope is {show(slope.value)}, where 1 is right."
    )
    verdict = finding(TITLE, list(checks.values()), lead)
    return section(
        "calibration",
        verdict,
        _table(portfolio, found, checks, placement(portfolio, verdict)),
        [checks.get(metric) or found[metric] for metric in _ROWS],
        not_run=[Note(_ROWS[m.metric][0], m.reason) for m in found.values() if m.status],
    )


def check_slope(
    portfolio: Portfolio, sample: Sample, slope: Measure, shown: Measure, fault: str = ""
) -> Check:
    """The check of a calibration slope's distance from 1. The measure `shown` gets its light."""
    policy = portfolio.policy
    gap: Gap | Undefined = Undefined(slope.reason)
    if not (slope.status or slope.value is None or slope.upper is None):
        error = (slope.upper - slope.value) / critical_z(portfolio.model.confidence)
        size = abs(slope.value - 1)
        gap = Gap.normal(size, error, p_value=slope.p_value, count=defaulters(sample))
    rule = Rule(policy.slope_gap, "slope's distance from 1", show_plain, fault, cap="amber")
    return judge(shown, gap, beyond_the_cycle(portfolio, rule), policy)


def _table(
    portfolio: Portfolio, found: dict[str, Measure], checks: dict[str, Check], where: Placement
) -> Section:
    columns: Columns = [
        ("Measure", "text"),
        ("Value", "number"),
        (interval_title(portfolio), "number"),
        ("If the PDs are right", "text"),
        ("p-value", "p"),
        ("Status", "light"),
    ]
    rows = []
    for metric, (name, ideal) in _ROWS.items():
        m = found[metric]
        value = Quantity(m.value, "ratio") if metric == "hosmer_lemeshow" else m
        rows.append([name, value, m.interval, ideal, m.p_value, checks.get(metric)])
    note = (
        "A slope under 1 means that the PDs are too spread out, and an intercept above 0 with the "
        "slope held at 1 that they are too low. Hosmer-Lemeshow and Spiegelhalter's z test all "
        "the PDs together. The Brier score is the mean squared error; its "
        "skill is the gain over giving every row the same PD."
    )
    joint = checks.get("hosmer_lemeshow")
    is_significant = (found["hosmer_lemeshow"].p_value or 0) < portfolio.policy.p_value.amber
    if is_significant and joint and isinstance(joint.gap, Gap) and not joint.is_raised:
        note += (
            " Hosmer-Lemeshow's small p-value raises no light by itself. The groups' gaps, which "
            f"add up to {show(joint.gap.size, 'percent')}, must pass "
            f"the limit of {show_limit(joint.rule.limit.amber)}, and the test must hold with small "
            "groups merged."
        )
    return table("Tests of the whole range of PDs", columns, rows, note, placement=where)


@cached
def _row_measures(sample: Sample, confidence: float) -> list[Measure]:
    y, pd = sample.y, sample.pd
    measures = [measure("brier", brier(y, pd, sample.weight), sample)]
    try:
        measures.append(measure("brier_skill", brier_skill(y, pd, sample.weight), sample))
    except UndefinedError as error:
        measures.append(unassessed("brier_skill", sample, str(error)))
    try:
        test = spiegelhalter_test(y, pd, sample.design)
        measures.append(measure("spiegelhalter", test.z, sample, p_value=test.p_value))
    except UndefinedError as error:
        measures.append(unassessed("spiegelhalter", sample, str(error)))
    try:
        line = calibration_line(y, pd, sample.design)
    except UndefinedError as error:
        metrics = [metric for metric in _ROWS if metric.startswith("calibration")]
        return measures + [unassessed(metric, sample, str(error)) for metric in metrics]
    slope = normal_interval(line.slope, line.slope_error, confidence)
    level = normal_interval(line.level, line.level_error, confidence)
    return [
        *measures,
        measure("calibration_slope", line.slope, sample, slope, p_value=line.p_value),
        measure("calibration_intercept", line.intercept, sample),
        measure("calibration_level", line.level, sample, level),
    ]


def _hosmer_lemeshow(sample: Sample, groups: list[Group]) -> tuple[Measure, Gap | Undefined]:
    """The textbook figure, and a gap whose p-value must also hold with small groups merged."""
    try:
        test = hosmer_lemeshow_test(*zip(*(group.counts for group in groups), strict=True))
    except UndefinedError as error:
        return unassessed("hosmer_lemeshow", sample, str(error)), Undefined(str(error))
    merged = _merged(groups)
    evidence = max(test.p_value, hosmer_lemeshow_test(*zip(*merged, strict=True)).p_value)
    events = [sorted((defaults, n * pd)) for defaults, n, pd in merged]
    size = relative_gap(sum(more for _, more in events), sum(fewer for fewer, _ in events))
    found = measure("hosmer_lemeshow", test.statistic, sample, p_value=test.p_value)
    spread = (1 + size) / sqrt(max(sum(fewer for fewer, _ in events), 1))
    return found, Gap.normal(size, spread, p_value=evidence, count=defaulters(sample))


def _merged(groups: list[Group]) -> list[tuple[float, float, float]]:
    """Counts in which each group has joined its neighbours until enough events are expected."""
    sums: list[list[float]] = []
    for defaults, n, pd in (group.counts for group in groups):
        if not sums or sums[-1][2] >= MIN_EXPECTED:
            sums.append([0.0, 0.0, 0.0])
        sums[-1] = [a + b for a, b in zip(sums[-1], (defaults, n, n * pd), strict=True)]
    if len(sums) > 1 and sums[-1][2] < MIN_EXPECTED:
        sums[-2:] = [[a + b for a, b in zip(*sums[-2:], strict=True)]]
    return [(defaults, n, expected / n) for defaults, n, expected in sums]
