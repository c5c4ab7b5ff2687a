"""Does the cumulative PD match the events at each horizon: in all, by cohort, grade and segment?"""

from dataclasses import replace

from reportlib.checks import Check, Gap, Rule, Undefined, judge
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import Slice
from reportlib.findings import finding
from reportlib.formats import listed
from reportlib.results import KeyFigure, Measure, Note, Section
from reportlib.sections.calibration.rates import TOO_LOW, rates_of, series_of
from reportlib.sections.common import (
    figure,
    interval_title,
    is_showable,
    key_chart,
    key_figure,
    lacks_rows,
    placement,
    section,
    skipped,
    unassessed,
)
from reportlib.sections.lifetime.horizons import by_horizon, in_months, judged_views, too_young
from reportlib.sections.lifetime.rates import OBSERVED, HorizonLine, horizon_table, lines_of
from reportlib.sections.options import chapter
from reportlib.sections.vintages import estimator_note, vintages
from reportlib.tables import Columns, table

CHAPTER, TITLE = "calibration", "Cumulative PD by horizon"
MAX_HORIZON_COLUMNS = 8
TEST_NOTE = Note(
    "Test of a cumulative PD",
    "Jeffreys' test and interval, on the rows and events that the estimate is worth: those of a "
    "fully observed, independent sample with the same variance. Each horizon has a window of its "
    "own, the latest cohorts that have reached it. The horizons are together one main test of "
    "PDs that are too low (Simes), and green needs the red limits ruled out at each one tested.",
)
EXPECTED_NOTE = Note(
    "Predicted cumulative PD",
    "The PDs are turned into monthly hazards, level between horizons, and averaged over the rows "
    "at risk in each month (Ederer II). Their plain mean would differ from Kaplan-Meier's estimate "
    "even for a right model, if the safer or the riskier rows leave first.",
)


@chapter()
def against_outcomes(portfolio: Portfolio) -> Section:
    """Predicted against observed cumulative PD, with the vintages."""
    model, views = portfolio.model, judged_views(portfolio)
    windows = {
        months: view.window.tested
        for months, view in views.items()
        if view.window and is_showable(portfolio, view.window.tested)
    }
    grades = {months: views[months].grades(window) for months, window in windows.items()}
    parts = [_by_slice(portfolio, "grade", "Grade", windows, grades)] if model.grade else []
    for column in model.segments:
        slices = {months: views[months].slices(column) for months in windows}
        parts.append(_by_slice(portfolio, "segment", model.label(column), windows, slices))
    return section(
        CHAPTER,
        _by_horizon(portfolio, windows),
        vintages(portfolio, CHAPTER),
        _by_cohort(portfolio),
        parts,
        None if model.grade else skipped(CHAPTER, "By grade", "The settings name no grade."),
        methods=[
            estimator_note(portfolio),
            *[EXPECTED_NOTE] * (not model.exits_compete),
            TEST_NOTE,
        ],
    )


def _by_horizon(portfolio: Portfolio, windows: dict[int, Sample]) -> Section:
    lines = [
        lines_of(portfolio, tested, months, required=True)[0] for months, tested in windows.items()
    ]
    tested = [line for line in lines if isinstance(line.check.gap, Gap)]
    ends = list({line.months: line for line in (*tested[:1], *tested[-1:])}.values())
    checks = {months: _not_reached(portfolio, months) for months in by_horizon(portfolio)}
    checks |= {line.months: replace(line.check, name=in_months(line.months)) for line in lines}
    lead = " ".join(f"At {in_months(line.months)}, {rates_of(line.group)}." for line in ends)
    note = "Each horizon is judged on the latest cohorts that have reached it."
    untested = {
        months: check for months, check in checks.items() if isinstance(check.gap, Undefined)
    }
    return section(
        CHAPTER,
        finding(TITLE, _as_one_test(list(checks.values())), lead, noun="horizon"),
        _chart(portfolio, tested, note) if len(tested) > 1 else None,
        horizon_table(portfolio, "Cumulative PD at each horizon", "Cohorts", lines, note),
        [line.measures for line in lines],
        [check for months, check in checks.items() if months not in windows],
        [_key_figures(line) for line in ends],
        untested=[f"The PD at {listed(list(map(str, untested)))} months"] * bool(untested),
        not_run=[Note(f"The PD at {check.name}", check.doubt) for check in untested.values()],
    )


def _as_one_test(checks: list[Check]) -> list[Check]:
    """The checks, at the level of a main test that the horizons share if a PD is too low."""
    if not any(check.is_raised and check.rule.fault == TOO_LOW for check in checks):
        return checks
    policy = checks[0].policy.model_copy(update={"finding_p_value": checks[0].policy.p_value})
    return [replace(check, policy=policy) for check in checks]


def _not_reached(portfolio: Portfolio, months: int) -> Check:
    found, policy = Measure(OBSERVED, subject=str(months)), portfolio.policy
    rule = Rule(policy.calibration_gap, required=True)
    return judge(found, Undefined(too_young(months)), rule, policy, name=in_months(months))


def _key_figures(line: HorizonLine) -> list[KeyFigure]:
    name, period = f"PD at {in_months(line.months)}", line.check.measure.period
    return [
        key_figure(f"Observed {name}", "percent", period, (line.group.rate, None, None)),
        key_figure(f"Predicted {name}", "percent", period, (line.group.pd, None, None), line.check),
    ]


def _by_cohort(portfolio: Portfolio) -> Section:
    """A line for each cohort, and a finding on those in a horizon's window or later."""
    lines, judged, missing = [], [], []
    for months, view in by_horizon(portfolio).items():
        window = judged_views(portfolio)[months].window
        first = window and window.parents[0].period
        for sample in (view.reference, *view.periods):
            if not is_showable(portfolio, sample.tested):
                reason = lacks_rows(portfolio, sample) if sample.concealed else too_young(months)
                missing.append(
                    unassessed(OBSERVED, sample, reason, subject=str(months), events=None)
                )
                continue
            lines += lines_of(portfolio, sample.tested, months)
            if sample.period and not (first and sample.period < first):
                judged.append(lines[-1])
    caption, checks = "Cumulative PD by cohort", [line.check for line in judged]
    verdict = finding(caption, checks, noun="test") if checks else None
    return section(
        CHAPTER,
        verdict,
        _triangle(lines),
        horizon_table(portfolio, caption, "Cohort", lines, placement=placement(portfolio, verdict)),
        [[line.measures for line in lines], missing],
    )


def _triangle(lines: list[HorizonLine]) -> Section:
    """Observed over predicted, with a row for each cohort and a column for each horizon."""
    horizons = list(dict.fromkeys(line.months for line in lines))[:MAX_HORIZON_COLUMNS]
    ratios = {
        (x.title, x.months): x.group.rate / x.group.pd
        for x in lines
        if x.group.pd and isinstance(x.check.gap, Gap)
    }
    columns: Columns = [("Cohort", "text"), *((in_months(months), "ratio") for months in horizons)]
    rows = [
        [cohort, *(ratios.get((cohort, months)) for months in horizons)]
        for cohort in dict.fromkeys(line.title for line in lines)
    ]
    note = "Above 1, more events happened than were predicted."
    return table("Observed over predicted PD, by cohort", columns, rows, note, keep="latest")


def _by_slice(
    portfolio: Portfolio,
    noun: str,
    title: str,
    windows: dict[int, Sample],
    slices: dict[int, list[Slice]],
) -> Section | None:
    lines = [
        line
        for months, window in windows.items()
        if slices[months]
        for line in lines_of(portfolio, window, months, slices[months])
    ]
    if not lines:
        return None
    tested = [line for line in lines if isinstance(line.check.gap, Gap)]
    chart, last = None, [line for line in tested if line.months == tested[-1].months]
    caption = f"Cumulative PD by {'grade' if noun == 'grade' else title}"
    if noun == "grade" and last:
        names = [line.title for line in last]
        at = f"{caption} at {in_months(last[0].months)}"
        chart = figure(at, "calibration.calibration_plot", names, *series_of(last))
    verdict = finding(caption, [line.check for line in lines], noun="test")
    return section(
        CHAPTER,
        verdict,
        chart,
        horizon_table(portfolio, caption, title, lines, placement=placement(portfolio, verdict)),
        [line.measures for line in lines],
    )


def _chart(portfolio: Portfolio, lines: list[HorizonLine], note: str) -> Section:
    horizons = [line.months for line in lines]
    return key_chart(
        "Predicted and observed cumulative PD",
        "calibration.over_time",
        [in_months(months) for months in horizons],
        horizons,
        *series_of(lines),
        note=f"{note} Bars show the {interval_title(portfolio)}.",
    )
