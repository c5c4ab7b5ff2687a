"""The master scale: each grade's PD against its events, year by year and in the long run."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

from reportlib.checks import Check
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample, pooled
from reportlib.data.slices import NO_GRADE, Slice
from reportlib.findings import finding
from reportlib.formats import STATUS_WORDS, counted, listed, show
from reportlib.results import Finding, Measure, Note, Section, Text
from reportlib.sections.calibration import groups
from reportlib.sections.calibration.rates import check_as
from reportlib.sections.common import NO_MATURE_PERIOD, named, period_name, section, skipped
from reportlib.sections.options import chapter
from reportlib.sections.rating.backtest import TOTAL, GradeYear, count_year, latest_by_grade
from reportlib.sections.rating.fit import fit_to_scale
from reportlib.sections.rating.years import all_years, latest_year, on_scale, shared_grades
from reportlib.tables import MAX_GRADES, MAX_YEARS, Columns, for_supervisor, table

TITLE = "Event rates against the master scale"
_ACTION = "Review the PDs of the master scale, and how ratings are mapped to it."
_WORKBOOK = (
    "A stored version of this report has the file supervisory.xlsx beside it, with the unrounded "
    "figures for the ECB's template."
)
_JUDGED: Columns = [("p-value", "p"), ("Status", "light")]
_METHOD = Note(
    "Back-test by grade",
    "The plain Jeffreys p-value of a line with N customers and D events is, in a spreadsheet, "
    "BETA.DIST(PD, D + 0.5, N − D + 0.5, TRUE). A line of several grades has their mean PD, "
    "weighted by number. Source: ECB validation reporting instructions, 2.5.3.1. The long-run "
    "average is the mean of the yearly event rates. Its light tests all years together, as the "
    "calibration chapter tests its window.",
)

History = dict[str, list[GradeYear]]  # each line's years


@chapter()
def master_scale(portfolio: Portfolio) -> Section:
    """Each grade in the latest year and in all years, and whether the PDs fit their grades.

    With `cohort_month` and no `master_scale`, the grades' mean PDs are shown and set no light.
    """
    model = portfolio.model
    if not (model.master_scale or (model.cohort_month and model.is_probability)):
        return section("")
    fit, latest = fit_to_scale(portfolio) if model.master_scale else None, latest_year(portfolio)
    years = all_years(portfolio, latest) if latest else []
    years = [year for year in years if not model.grade or year.having(roles.GRADE).has_weight]
    if not latest or latest not in years:
        reason = "Too few rows have a grade and an outcome."
        reason = reason if portfolio.judged else NO_MATURE_PERIOD
        return section("rating", fit, skipped("rating", TITLE, reason, is_said=True))
    cut = shared_grades(portfolio, years)
    counts = [count_year(portfolio, year, cut) for year in years]
    names = [*(part.name for part in cut), TOTAL]
    history = {name: own for name in names if (own := [c[name] for c in counts if name in c])}
    verdict, checks, alone = None, {}, {}
    if model.master_scale:
        together = replace(pooled(years), label=_span(history))
        checks = _checks(portfolio, "long_run_test", together, cut)
        if years[1:] and not model.is_through_the_cycle:
            alone = _checks(portfolio, "scale_test", latest, cut, f" in {named(latest)} alone")
        verdict = _verdict(history[TOTAL], checks, alone)
    return section(
        "rating",
        verdict,
        latest_by_grade(portfolio, latest, portfolio.grades(latest) or cut),
        _long_run(portfolio, history, checks),
        _by_year(history),
        [*checks.values(), *alone.values()],
        fit,
        Text(_WORKBOOK, note=True),
        methods=[_METHOD],
    )


def _span(history: History) -> str:
    """FIRST..LAST, of years that may be spans themselves."""
    first, last = history[TOTAL][0].period, history[TOTAL][-1].period
    return f"{first.partition('..')[0]}..{last.rpartition('..')[2]}"


def _checks(
    portfolio: Portfolio, metric: str, sample: Sample, cut: list[Slice], when: str = ""
) -> dict[str, Check]:
    """The scale's PDs under the calibration chapter's rule, each as a supporting test."""
    rated, basis = on_scale(portfolio, sample), replace(groups.basis_of(portfolio), reference=None)
    lines = [*groups.by_slice(rated, basis, cut), replace(groups.whole(rated, basis), name=TOTAL)]
    checks = {}
    for group in (group for group in lines if group.name != NO_GRADE):
        key = {"period": sample.label, "subject": "" if group.name == TOTAL else group.name}
        name = "the portfolio" if group.name == TOTAL else f"grade {group.name}"
        checks[group.name] = check_as(metric, portfolio, group, key, name + when, action=_ACTION)
    return checks


def _verdict(totals: list[GradeYear], checks: dict[str, Check], alone: dict[str, Check]) -> Finding:
    """The finding on the long run. A grade or the latest year can raise it, or stop a green."""
    rate, pd = fmean(x.rate for x in totals), fmean(x.pd for x in totals)
    lead = (
        f"Over {counted(len(totals), 'year')} the portfolio's average event rate was "
        f"{show(rate, 'percent')}, against {show(pd, 'percent')} by the master scale."
    )
    grades = [check for name, check in checks.items() if name != TOTAL]
    recent = [check for check in grades if check.status == "red"]
    recent += [alone[TOTAL]] if alone else []
    others = [check for check in (*grades, *alone.values()) if check not in recent]
    verdict = finding(TITLE, [checks[TOTAL]], lead, latest=others, recent=recent)
    lights = Counter(check.status for check in grades)
    tally = [f"{lights[s]} {word.lower()}" for s, word in STATUS_WORDS.items() if lights[s]]
    return replace(verdict, text=f"{verdict.text} The grades' own lights are {listed(tally)}.")


def _long_run(portfolio: Portfolio, history: History, checks: dict[str, Check]) -> Section:
    """Each line's yearly event rates and their average, beside its PD."""
    periods = [year.period for year in history[TOTAL]]
    shown, span = periods[-MAX_YEARS:], _span(history)
    columns: Columns = [
        ("Grade", "text"),
        *((period_name(period), "percent") for period in shown),
        ("Long-run average", "percent"),
        ("Scale PD" if checks else "Mean PD", "percent"),
        *(_JUDGED if checks else ()),
    ]
    rows, measures = [], []
    for name, years in history.items():
        rates, check = {year.period: year.rate for year in years}, checks.get(name)
        average, pd = fmean(rates.values()), fmean(year.pd for year in years)
        judged = [check and check.measure, check] * bool(checks)
        rows.append([name, *map(rates.get, shown), average, pd, *judged])
        subject = "" if name == TOTAL else name
        measures += [
            Measure(metric, value, span, subject=subject)
            for metric, value in (("long_run_rate", average), ("long_run_pd", pd))
        ]
    note = (
        f"The average weighs each of {counted(len(periods), 'year')} from {period_name(span)} "
        "alike. It stands for the long run only if they hold good and bad years."
    )
    if checks:
        note += (
            " The p-value is of all years together, and a light also needs a gap past the limit."
        )
    caption = "Event rate by grade and year, and in the long run"
    shown_table = table(caption, columns, rows, note, strong=[-1], whole_up_to=MAX_GRADES + 1)
    return section("rating", shown_table, measures)


def _by_year(history: History) -> Section:
    """The plain test of each line and year, with the counts that reproduce it."""
    shown = [year.period for year in history[TOTAL]][-MAX_YEARS:]
    lines = [year for years in history.values() for year in years]
    cells = {(x.name, x.period): x for x in lines}
    columns: Columns = [("Grade", "text"), *((period_name(period), "p") for period in shown)]
    grid = [[cells.get((name, period)) for period in shown] for name in history]
    p_values: list[list] = [[x and x.p_value for x in row] for row in grid]
    counts: list[list] = [
        [x and f"{show(x.defaults, 'count')} / {show(x.n, 'count')}" for x in row] for row in grid
    ]
    tables = [
        table(
            f"{what} by grade and year",
            columns,
            [[name, *row] for name, row in zip(history, rows, strict=True)],
            strong=[-1],
            placement="appendix",
        )
        for what, rows in (("Events and customers", counts), ("Plain Jeffreys p-value", p_values))
    ]
    titles = ["Grade", "Year", "Customers", "Events", "PD", "p-value"]
    exact = [[x.name, period_name(x.period), x.n, x.defaults, x.pd, x.p_value] for x in lines]
    note = "The instructions ask for the latest year alone."
    return section(
        "rating",
        tables,
        [x.measure("grade_year_jeffreys", x.p_value, x.p_value) for x in lines],
        [x.measure("grade_year_rate", x.rate) for x in lines],
        for_supervisor("2.5.3.1 Jeffreys test: all years", titles, exact, note),
    )
