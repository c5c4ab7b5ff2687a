"""The calibration chapter: do the PDs match the events that followed?"""

from dataclasses import replace

from reportlib.checks import Check, Gap, Rule, Undefined, judge, only_if_raised, relative_gap
from reportlib.config.limits import Significance
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.findings import finding
from reportlib.formats import show_limit
from reportlib.metrics.calibration.grades import binomial_test
from reportlib.results import Measure, Note, Section
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.methods import methods_of
from reportlib.sections.calibration.parts import CHAPTER, by_exposure, by_grade, by_segment
from reportlib.sections.calibration.rates import RateLine, line_of, rate_table, rates_of, series_of
from reportlib.sections.calibration.years import multi_year
from reportlib.sections.common import (
    NO_MATURE_PERIOD,
    calibration_sample,
    figure,
    interval_title,
    key_figure,
    lacks_rows,
    measure,
    named,
    period_name,
    placement,
    positions,
    section,
    with_events,
)
from reportlib.sections.options import chapter
from reportlib.tables import Placement

TITLE = "Calibration of the portfolio"
RECENT_MONTHS = (3, 6)
CYCLE = (
    "A through-the-cycle PD is raised only beyond what good and bad years explain, so a green "
    "does not rule out a gap at the red limit."
)


@chapter("segments", "bins", needs_events=True)
def against_outcomes(portfolio: Portfolio) -> Section:
    """Test the PDs in the window, as a whole and in parts, and show their history.

    A score that has no PDs is held against the reference's event rates at the same scores.
    """
    model, window, latest = portfolio.model, portfolio.window, portfolio.judged
    if not (window and latest):
        return _not_assessable(portfolio, NO_MATURE_PERIOD)
    sample = calibration_sample(portfolio)
    if not (sample.has_weight and portfolio.reference.tested.has_weight):
        small = [each for each in (sample, portfolio.reference) if each.concealed]
        reason = lacks_rows(portfolio, *small) or "No row has a score, an outcome and a weight."
        return _not_assessable(portfolio, reason)
    if portfolio.options:
        return _other_parts(portfolio, sample)
    periods = (other.tested for other in portfolio.mature)
    monitored = {other: _period(portfolio, other) for other in periods if other.has_weight}
    reference = _period(portfolio, portfolio.reference.tested) if model.has_pds else None
    total = _period(portfolio, sample)
    alone = [
        by(portfolio, latest.tested) for by in (by_grade, by_segment) if latest.tested.has_weight
    ]
    counts = {other: line.group for other, line in monitored.items()}
    level = _level(portfolio, sample, total, reference)
    return section(
        CHAPTER,
        level,
        by_grade(portfolio, sample, replace(total, title="Portfolio")),
        by_segment(portfolio, sample),
        by_exposure(portfolio, sample),
        _over_time(portfolio, reference, monitored, placement(portfolio, *level.findings)),
        [part.measures for part in alone],
        multi_year(portfolio, counts) if model.has_pds and counts else None,
        methods=methods_of(total.group),
    )


def _other_parts(portfolio: Portfolio, sample: Sample) -> Section:
    """Only the tests that a cell's options change, in the window."""
    total, options = replace(_period(portfolio, sample), title="Portfolio"), portfolio.options
    return section(
        CHAPTER,
        by_grade(portfolio, sample, total) if "bins" in options else None,
        by_segment(portfolio, sample) if "segments" in options else None,
        total.measures if "bins" in options else None,
        methods=methods_of(total.group),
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


def _period(portfolio: Portfolio, sample: Sample) -> RateLine:
    group = groups.whole(sample, groups.basis_of(portfolio))
    title, key = period_name(sample.label), {"period": sample.label}
    return line_of(portfolio, group, title, key, f"{title} alone", is_main=True, required=True)


def _level(
    portfolio: Portfolio, sample: Sample, total: RateLine, reference: RateLine | None
) -> Section:
    """The verdict on the window, which its latest periods can raise, and the summary's lines."""
    model, now = portfolio.model, total.group
    lead = f"The event rate in {with_events(portfolio, sample)} was {rates_of(now)}"
    lead += "." if model.has_pds else " by the reference's rates at the same scores."
    recent, latest = [], []
    if not model.is_through_the_cycle:
        plain = portfolio.latest(model.window_months).tested
        recent = [_period(portfolio, plain)] if plain is not sample and plain.has_weight else []
        latest = _latest_beyond_season(portfolio)
    seconds = [replace(x.check, rule=replace(x.check.rule, is_main=False)) for x in recent]
    verdict = finding(TITLE, [total.check], lead, recent=seconds, latest=latest)
    if is_unproven := model.is_through_the_cycle and verdict.status == "green":
        verdict = replace(verdict, text=f"{verdict.text} {CYCLE}")
    before = reference.group if reference else None
    observed = (now.rate, before and before.rate, None)
    predicted = (now.pd, before and before.pd, None)
    return section(
        CHAPTER,
        [verdict, [line.measures for line in (total, *recent)], latest],
        key_figure("Observed event rate", "percent", sample.label, observed),
        key_figure("Predicted event rate", "percent", sample.label, predicted, total.check),
        untested=["A through-the-cycle PD for a gap at the red limit"] * is_unproven,
    )


def _latest_beyond_season(portfolio: Portfolio) -> list[Check]:
    """The latest period and months alone, so that a sudden fault is not averaged away."""
    policy, window = portfolio.policy, portfolio.window
    assert window
    pools = dict.fromkeys(portfolio.latest(months) for months in (0.01, *RECENT_MONTHS))
    fault = f"That is more than a season of {show_limit(policy.season)} explains."
    # The season's margin already keeps chance out, so these need no allowance for other tests.
    strong = policy.p_value.red
    levels = Significance(amber=strong, red=min(strong, policy.finding_p_value.red))
    strict = policy.model_copy(update={"p_value": levels})
    rule, checks = Rule(policy.calibration_gap, fault=fault, is_main=True), []
    for pool in pools:
        if len(pool.parents) < len(window.parents) and pool.tested.has_weight:
            sample = (pool if len(pool.parents) > 1 else pool.parents[0]).tested
            group = groups.whole(sample, groups.basis_of(portfolio))
            if group.reference_events == 0:
                continue
            p_value = binomial_test(*group.trial(1 + policy.season)).p_value
            gap = Gap(relative_gap(group.rate, group.pd), p_value)
            found = measure("beyond_season", p_value, sample, p_value=p_value)
            name = f"{named(sample)} alone"
            check = judge(found, gap, rule, strict, name=name, detail=rates_of(group))
            checks.append(only_if_raised(check))
    return checks


def _over_time(
    portfolio: Portfolio,
    reference: RateLine | None,
    monitored: dict[Sample, RateLine],
    where: Placement,
) -> Section:
    chart, lines = None, [*filter(None, [reference]), *monitored.values()]
    if len(monitored) > 1:
        chart = figure(
            "Predicted and observed event rate over time",
            "calibration.over_time",
            [line.title for line in monitored.values()],
            positions(list(monitored)),
            *series_of(list(monitored.values())),
            note=f"Mature periods only. Bars show the observed rate's {interval_title(portfolio)}.",
        )
    caption = "Predicted and observed by period"
    history = rate_table(portfolio, caption, "Period", lines, keep="latest", placement=where)
    return section(CHAPTER, chart, history, [line.measures for line in lines])
