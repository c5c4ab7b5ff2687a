"""From each year's snapshot to the cohort that is tested, by the ECB's exclusions."""

import numpy as np
import polars as pl

from reportlib.checks import Gap, Rule, judge
from reportlib.data import cohorts, roles
from reportlib.data.cohorts import before_exclusions, left_out
from reportlib.data.exposure import total_exposure
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.data.slices import is_small
from reportlib.findings import finding, raised_to
from reportlib.formats import counted, show
from reportlib.results import Measure, Note, Section
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.rates import check_as
from reportlib.sections.common import is_showable, section
from reportlib.sections.options import chapter
from reportlib.tables import MAX_YEARS, Columns, for_supervisor, table

BEFORE, AFTER = "Performing customers (M)", "Tested against outcomes (N)"
UNRATED, NO_OUTCOME = "No score", "No outcome, though mature"
_JUDGED = {roles.OUTDATED: "outdated", roles.DEFICIENT: "deficient"}
_ACTION = "Find why these ratings are not in order, and renew them."
_BIASED = "Check that these flags were set at the start of the year, and review the ratings."
_COLUMNS: Columns = [
    ("Item", "text"),
    ("Customers", "count"),
    ("Out of", "text"),
    ("Share", "percent"),
    ("Mean PD", "percent"),
    ("Events", "count"),
]
_METHOD = Note(
    "Annual cohort",
    "The customers who are not in default in one month of each year. One with several rows has "
    "the worst rating of their last date, the sum of its exposures, and any event. Outdated, "
    "transferred and deficient ratings are removed in that order, each customer once. Those who "
    "leave during the year stay. Source: ECB validation reporting instructions, 2.5.1 and 2.5.2. "
    "Each excluded group is tested alone for a PD that is too low, which is amber at most.",
)


@chapter()
def annual_cohort(portfolio: Portfolio) -> Section:
    """With `cohort_month`, each year's exclusions, and what became of the excluded."""
    if not portfolio.model.cohort_month:
        return section("")
    years = [s for s in portfolio.periods if s.set_aside and not s.concealed]
    steps = {sample: _steps(sample) for sample in years}
    shown = years[-MAX_YEARS:]
    names = (
        [name for name in steps[years[0]] if any(steps[s][name] for s in shown)] if years else []
    )
    rows = [[_step_title(name), *(steps[sample][name] for sample in shown)] for name in names]
    columns: Columns = [("Step", "text"), *((sample.label, "count") for sample in shown)]
    note = "Each row is removed once, for the first cause that applies."
    note += " The settings name no id, so each row counts as a customer." * (not portfolio.model.id)
    strong = [at for at, name in enumerate(names) if name in (BEFORE, AFTER)]
    start = portfolio.judged if portfolio.judged in steps else None
    return section(
        "data",
        [_verdict(portfolio, start), _against_outcomes(portfolio, start)] if start else None,
        table("From the snapshot to the annual cohort", columns, rows, note, strong=strong),
        [
            Measure("cohort", n, s.label, subject=name)
            for s in years
            for name, n in steps[s].items()
            if n is not None
        ],
        _process(portfolio, start, steps[start]) if start else None,
        methods=[_METHOD],
    )


def _step_title(step: str) -> str:
    is_total = step in (BEFORE, AFTER) or step.startswith("Rows")
    return step if is_total else f"Less: {step[0].lower()}{step[1:]}"


def _steps(sample: Sample) -> dict[str, float | None]:
    """The waterfall of one year. N waits for its outcomes."""
    assert sample.set_aside
    first = (cohorts.COPY, cohorts.FURTHER, cohorts.IN_DEFAULT)
    return {
        "Rows of the snapshot": sample.records + sample.set_aside.records,
        **{cause: left_out(sample, cause).records for cause in first},
        BEFORE: before_exclusions(sample).records,
        **{
            cause: left_out(sample, cause).records if role in sample else None
            for role, cause in cohorts.EXCLUSIONS.items()
        },
        UNRATED: sample.records - sample.scored.records,
        NO_OUTCOME: sample.scored.records - sample.tested.records if sample.mature else None,
        AFTER: sample.tested.records if sample.mature else None,
    }


def _verdict(portfolio: Portfolio, start: Sample) -> list | None:
    """The finding on the shares that are excluded, of which the tests say nothing."""
    policy, whole, checks = portfolio.policy, before_exclusions(start), []
    for role, word in ((role, word) for role, word in _JUDGED.items() if role in start):
        cause = cohorts.EXCLUSIONS[role]
        share = _weight(left_out(start, cause)) / _weight(whole)
        found = Measure("cohort_excluded_share", share, start.label, subject=cause, n=whole.n)
        noun = f"share of {word} ratings, {show(share, 'percent')},"
        rule = Rule(policy.outdated_share, noun, is_warning=True, action=_ACTION)
        checks.append(judge(found, Gap(share), rule, policy))
    if not checks:
        return None
    lead = (
        f"Of {counted(whole.records, 'performing customer')} in {start.label}, "
        f"{show(whole.records - start.records, 'count')} are excluded from the model's tests."
    )
    return [finding("Exclusions from the cohort", checks, lead), checks]


def _against_outcomes(portfolio: Portfolio, start: Sample) -> list | None:
    """A finding if the excluded have more events than predicted, which flatters the others."""
    checks = []
    for cause in cohorts.EXCLUSIONS.values():
        tested = left_out(start, cause).tested
        if not is_showable(portfolio, tested):
            continue
        group = groups.whole(tested, groups.basis_of(portfolio))
        if group.rate > group.pd:
            key, name = {"period": start.label, "subject": cause}, f"{cause.lower()}s"
            rule = {"is_warning": True, "action": _BIASED}
            checks.append(check_as("excluded_test", portfolio, group, key, name, **rule))
    if not raised_to(checks):
        return None
    lead = f"In {start.label}, the excluded had more events than predicted."
    return [finding("Outcomes of the excluded", checks, lead, noun="group"), checks]


def _weight(sample: Sample) -> float:
    return float(sample.design.row_weights(sample.n).sum())


def _process(portfolio: Portfolio, start: Sample, steps: dict[str, float | None]) -> Section:
    """The ECB's rating process statistics for the latest cohort with outcomes."""
    whole, tested = before_exclusions(start), start.tested
    unrated = start.where(pl.col(roles.SCORE).is_null())
    deficient = pooled([left_out(start, cohorts.EXCLUSIONS[roles.DEFICIENT]), unrated])
    items = {
        cause: (left_out(start, cause) if role in start else None, whole)
        for role, cause in cohorts.EXCLUSIONS.items()
    }
    items[cohorts.EXCLUSIONS[roles.DEFICIENT]] = deficient, whole
    overridden = roles.is_overridden(tested.columns)
    technical = pl.col(roles.TECHNICAL_DEFAULT) if roles.TECHNICAL_DEFAULT in start else None
    for name, flag in (("Override", overridden), ("Technical default", technical)):
        items[name] = None if flag is None else tested.where(flag), tested
    rows: list[list] = []
    measures = []
    for name, (part, base) in items.items():
        if part is None or not base.has_weight:
            rows.append([name, *[None] * 5])
            continue
        share, (pd, events) = _weight(part) / _weight(base), (None, None)
        if base is whole:
            pd, events = _outcomes(portfolio, part)
        rows.append([name, part.records, "M" if base is whole else "N", share, pd, events])
        figures = {"process_share": share, "process_mean_pd": pd, "process_events": events}
        measures += [
            Measure(metric, value, start.label, subject=name, n=part.n)
            for metric, value in figures.items()
            if value is not None
        ]
    note = (
        "An item without figures is not named in the settings, which does not mean that there is "
        "none. A customer with no score counts as deficient. The PD and events of under "
        f"{portfolio.policy.min_cell} customers are not shown."
    )
    waterfall = [[_step_title(name), count] for name, count in steps.items()]
    return section(
        "data",
        table(f"Rating process statistics, {start.label}", _COLUMNS, rows, note),
        measures,
        _portfolio_information(portfolio, start),
        for_supervisor("2.5.1 Sample", ["Step", (start.label, "count")], waterfall),
        for_supervisor(f"2.5.2 Rating process: {start.label}", _COLUMNS, rows, note),
    )


def _outcomes(portfolio: Portfolio, excluded: Sample) -> tuple[float | None, float | None]:
    """Their mean PD and their events, unless those would describe single customers."""
    min_cell, pd, events = portfolio.policy.min_cell, None, None
    scored, known = excluded.scored, excluded.having(roles.TARGET)
    if portfolio.model.is_probability and is_showable(portfolio, scored):
        pd = float(np.average(scored.score, weights=scored.weight))
    if known.n and not is_small(known, min_cell):
        events = known.with_event.records
    return pd, events


def _portfolio_information(portfolio: Portfolio, start: Sample) -> Section:
    """The size of the book at the start of the year and, if the data has it, at its end."""
    later = portfolio.periods[portfolio.periods.index(start) + 1 :][:1]
    ends = [start, *(sample for sample in later if not sample.concealed)]
    figures = []
    for sample in ends:
        whole, in_default = before_exclusions(sample), left_out(sample, cohorts.IN_DEFAULT)
        others = whole.records - (sample.tested if sample.mature else sample).records
        is_hidden = 0 < others < portfolio.policy.min_cell  # M less N would show their amounts
        figures.append(
            {
                "Performing customers": whole.records,
                "Their exposure": None if is_hidden else total_exposure(whole),
                "Customers in default": in_default.records,
                "Exposure in default": total_exposure(in_default),
                "Performing grades": len(portfolio.model.grades) or None,
            }
        )
    rows = [[name, *(each[name] for each in figures)] for name in figures[0]]
    note = (
        "Customers in default are those with a PD of 1: any that the extract or the setting "
        "`where` leaves out are missing. Take the risk-weighted exposure amount from the bank's "
        "own capital reporting."
    )
    columns: Columns = [("Figure", "text"), *((sample.label, "count") for sample in ends)]
    return for_supervisor("2.4 Portfolio information", columns, rows, note)
