"""The calibration chapter: do the PDs match the events that followed?"""

from dataclasses import replace

from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, show_p
from reportlib.policy import CALIBRATION_SHARE
from reportlib.results import (
    REFERENCE,
    Block,
    Finding,
    KeyFigure,
    Measure,
    Note,
    Section,
    Text,
    light,
)
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.methods import EFFECTIVE_COUNTS, METHODS
from reportlib.sections.calibration.parts import CHAPTER, by_grade, by_segment
from reportlib.sections.calibration.tables import (
    Tested,
    is_adjusted,
    measures_of,
    rate_table,
    reading,
    run_tests,
    series_of,
)
from reportlib.sections.calibration.years import multi_year
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    earlier_warnings,
    figure,
    interval_title,
    joined,
    period_name,
)

LEVEL_TITLE = "Calibration of the portfolio"
NO_PROBABILITY = "The score is not a probability, so calibration does not apply."


def against_outcomes(portfolio: Portfolio) -> Section:
    """Test the PDs of the latest mature period, as a whole and in parts, and show their history."""
    if not portfolio.model.is_probability:
        return _not_run(portfolio, NO_PROBABILITY)
    if portfolio.judged is None:
        return _not_run(portfolio, NO_MATURE_PERIOD)
    sample = portfolio.judged.tested
    if not groups.has_weight(sample):
        return _not_run(portfolio, f"No row of {sample.label} has a score, outcome and weight.")
    samples = (other.tested for other in (portfolio.reference, *portfolio.mature))
    history = {other: _period(portfolio, other) for other in samples if groups.has_weight(other)}
    monitored = {other: line.group for other, line in history.items() if other.period}
    total = replace(history[sample], title="Portfolio")
    return joined(
        _level(portfolio, list(history.values())),
        by_grade(portfolio, sample, total),
        by_segment(portfolio, sample),
        _over_time(portfolio, history),
        multi_year(portfolio, monitored),
    )


def _not_run(portfolio: Portfolio, reason: str) -> Section:
    section = Section(CHAPTER, not_run=[Note("All calibration tests", reason)])
    if not portfolio.model.is_probability:
        return replace(section, blocks=[Text(reason)])
    period = (portfolio.judged or portfolio.current).label
    metrics = ("jeffreys", "binomial", "hosmer_lemeshow", "spiegelhalter", "brier")
    measures = [
        Measure(name, None, period, status="not_assessable", reason=reason) for name in metrics
    ]
    finding = Finding(LEVEL_TITLE, "not_assessable", reason, required=True, key=measures[0].key)
    return replace(section, findings=[finding], measures=measures)


def _period(portfolio: Portfolio, sample: Sample) -> Tested:
    group, title = groups.whole(sample, portfolio.model.weight_kind), period_name(sample.label)
    return run_tests(portfolio, group, title, share=CALIBRATION_SHARE, period=sample.label)


def _level(portfolio: Portfolio, history: list[Tested]) -> Section:
    """The verdict on the last of `history`, and the summary's lines."""
    *earlier, last = history
    group, verdict, jeffreys = last.group, last.verdict, last.measures["jeffreys"]
    text = f"The event rate in {group.name} was {last.rates}"
    if verdict.status == "not_assessable":
        text += f". {verdict.reason}"
    else:
        text += f" ({counted(group.events, 'event')}, binomial test {show_p(verdict.p_value)}). "
        side = "low, so risk is under" if group.too_low else "high, so risk is over"
        text += (
            f"The PDs are too {side}stated."
            if last.is_flagged
            else groups.green_gap(group, portfolio.policy)
        )
    monitored = [line.measures["jeffreys"] for line in history if line.group.name != REFERENCE]
    text = f"{text} {earlier_warnings(monitored)}".strip()
    reference = next((line.group for line in earlier if line.group.name == REFERENCE), None)
    previous = next((line.group for line in earlier[::-1] if line.group.name != REFERENCE), None)
    observed = (
        group.rate,
        reference.rate if reference else None,
        previous.rate if previous else None,
    )
    predicted = group.pd, reference.pd if reference else None, previous.pd if previous else None
    return Section(
        CHAPTER,
        findings=[
            Finding(
                LEVEL_TITLE,
                verdict.status,
                text,
                required=True,
                key=jeffreys.key,
                within_chance=jeffreys.within_chance,
            )
        ],
        key_figures=[
            KeyFigure("Observed event rate", "percent", group.name, *observed),
            KeyFigure("Predicted event rate", "percent", group.name, *predicted, light(jeffreys)),
        ],
        methods=[*METHODS, EFFECTIVE_COUNTS] if is_adjusted(group) else METHODS,
    )


def _over_time(portfolio: Portfolio, history: dict[Sample, Tested]) -> Section:
    lines = list(history.values())
    dated = {s.period.position: line for s, line in history.items() if s.period}
    blocks: list[Block] = []
    if len(dated) > 1:
        chart = figure(
            "Predicted and observed event rate over time",
            "calibration.over_time",
            [line.title for line in dated.values()],
            list(dated),
            *series_of(list(dated.values())),
            note=f"Mature periods only. Bars show the observed rate's {interval_title(portfolio)}.",
        )
        blocks.append(chart)
    table = rate_table(
        "Predicted and observed by period",
        "Period",
        lines,
        note=reading(portfolio, "period", 1, CALIBRATION_SHARE),
    )
    return Section(CHAPTER, blocks, measures=measures_of(lines), details=[table])
