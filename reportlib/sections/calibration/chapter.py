"""The calibration chapter: do the PDs match the events that followed?"""

from dataclasses import replace

from reportlib.checks import CALIBRATION_SHARE, Rule, Undefined, judge
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import earlier_warnings, finding
from reportlib.formats import counted
from reportlib.results import Measure, Note, Section
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.methods import EFFECTIVE_COUNTS, METHODS
from reportlib.sections.calibration.parts import CHAPTER, by_grade, by_segment
from reportlib.sections.calibration.rates import Line, line_of, rate_table, series_of
from reportlib.sections.calibration.years import multi_year
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    figure,
    interval_title,
    key_figure,
    named,
    period_name,
    positions,
    section,
    skipped,
)

TITLE = "Calibration of the portfolio"
NO_PROBABILITY = "The score is not a probability, so calibration does not apply."


def against_outcomes(portfolio: Portfolio) -> Section:
    """Test the PDs of the latest mature period, as a whole and in parts, and show their history."""
    if not portfolio.model.is_probability:
        return skipped(CHAPTER, "All calibration tests", NO_PROBABILITY, is_said=True)
    if portfolio.judged is None:
        return _not_assessable(portfolio, NO_MATURE_PERIOD)
    sample = portfolio.judged.tested
    if not sample.has_weight:
        reason = f"No row of {named(sample)} has a score, outcome and weight."
        return _not_assessable(portfolio, reason)
    samples = (other.tested for other in (portfolio.reference, *portfolio.mature))
    history = {other: _period(portfolio, other) for other in samples if other.has_weight}
    monitored = {other: line for other, line in history.items() if other.period}
    is_adjusted = history[sample].group.is_adjusted
    return section(
        CHAPTER,
        _level(sample, history.get(portfolio.reference.tested), list(monitored.values())),
        by_grade(portfolio, sample, replace(history[sample], title="Portfolio")),
        by_segment(portfolio, sample),
        _over_time(portfolio, list(history.values()), monitored),
        multi_year(portfolio, {other: line.group for other, line in monitored.items()}),
        methods=[*METHODS, EFFECTIVE_COUNTS] if is_adjusted else METHODS,
    )


def _not_assessable(portfolio: Portfolio, reason: str) -> Section:
    policy, period = portfolio.policy, (portfolio.judged or portfolio.current).label
    rule = Rule(policy.calibration_gap, required=True)
    checks = [
        judge(Measure(metric, None, period), Undefined(reason), rule, policy)
        for metric in ("jeffreys", "binomial", "hosmer_lemeshow", "spiegelhalter", "brier")
    ]
    not_run = [Note("All calibration tests", reason)]
    return section(CHAPTER, finding(TITLE, checks), checks, not_run=not_run)


def _period(portfolio: Portfolio, sample: Sample) -> Line:
    group, title, key = groups.whole(sample), period_name(sample.label), {"period": sample.label}
    return line_of(portfolio, group, title, key, share=CALIBRATION_SHARE, required=True)


def _level(sample: Sample, reference: Line | None, monitored: list[Line]) -> Section:
    """The verdict on the last of the `monitored` periods, and the summary's lines."""
    now, previous = monitored[-1], monitored[-2] if len(monitored) > 1 else None
    events = counted(now.group.events, "event")
    lead = f"The event rate in {named(sample)} was {now.check.detail} ({events})."
    verdict = finding(TITLE, [now.check], lead)
    earlier = earlier_warnings([line.check for line in monitored])
    lines = (now, reference, previous)
    observed = [line.group.rate if line else None for line in lines]
    predicted = [line.group.pd if line else None for line in lines]
    return section(
        CHAPTER,
        replace(verdict, text=f"{verdict.text} {earlier}".strip()),
        key_figure("Observed event rate", "percent", sample.label, observed),
        key_figure("Predicted event rate", "percent", sample.label, predicted, now.check),
    )


def _over_time(portfolio: Portfolio, lines: list[Line], monitored: dict[Sample, Line]) -> Section:
    chart = None
    if len(monitored) > 1:
        chart = figure(
            "Predicted and observed event rate over time",
            "calibration.over_time",
            [line.title for line in monitored.values()],
            positions(list(monitored)),
            *series_of(list(monitored.values())),
            note=f"Mature periods only. Bars show the observed rate's {interval_title(portfolio)}.",
        )
    history = rate_table("Predicted and observed by period", "Period", lines, placement="appendix")
    return section(CHAPTER, chart, history, [line.measures for line in lines])
