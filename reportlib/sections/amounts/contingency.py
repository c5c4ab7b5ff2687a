"""The ECB's test of the gAUC against its initial value, with the contingency table."""

from dataclasses import replace
from typing import Any

from reportlib.checks import Gap, judge
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.data.slices import is_small, neighbours
from reportlib.errors import UndefinedError
from reportlib.findings import finding
from reportlib.formats import show
from reportlib.metrics.gauc import SEGMENTS, gauc_of
from reportlib.results import Column, Measure, Note, Section, Table
from reportlib.sections.amounts.values import values_of
from reportlib.sections.common import (
    ECB_MONTHS,
    NO_MATURE_PERIOD,
    lacks_events,
    measure,
    named,
    period_name,
    section,
    skipped,
)
from reportlib.sections.options import chapter
from reportlib.sections.ranking.gauc import GAUC, classes_of, ecb_gauc, initial_gauc
from reportlib.sections.ranking.metric import measured
from reportlib.tables import Columns, table

TITLE = "ECB test against the initial gAUC"
METHOD = Note(
    TITLE,
    "S = (initial gAUC − gAUC) / s and p = 1 − Φ(S), for the latest 12 mature months: a small "
    "p-value means that the gAUC has fallen. Source: ECB, Instructions for reporting the "
    "validation results of internal models (2019), sections 2.6.3.1 and 2.9.4.1, and Annex 2.",
)
_COLUMNS = [
    Column("Period"),
    Column("Rows", "count"),
    *(Column(title, "number") for title in ("Initial gAUC", "gAUC", "Standard error")),
    Column("Statistic S", "ratio"),
    Column("p-value", "p"),
]


@chapter(needs_events=False)
def ecb_test(portfolio: Portfolio) -> Section:
    """The test for the latest year. It is judged if the settings give `initial_auc`."""
    if not portfolio.window:
        return skipped("ranking", TITLE, NO_MATURE_PERIOD)
    year, model = portfolio.latest(ECB_MONTHS).tested, portfolio.model
    if problem := lacks_events(portfolio, year):
        return skipped("ranking", TITLE, problem, is_said=True)
    try:
        initial, found = initial_gauc(portfolio), ecb_gauc(year)
        statistic, p_value = found.statistic(initial), found.p_value(initial)
    except UndefinedError as error:
        return skipped("ranking", TITLE, str(error), is_said=True)
    test = measure("ecb_gauc_test", statistic, year, p_value=p_value)
    row: list[Any] = [period_name(year.label), year.records, initial, found.gauc]
    row += [found.standard_error, statistic, p_value]
    note = "S is the fall in standard errors, and a small p-value means that it is real."
    if not model.initial_auc:
        note += (
            " The reference's gAUC stands in for the initial one (initial_auc). This test ignores "
            "the noise in it, so it sets no light."
        )
    tables = [Table(TITLE, _COLUMNS, [row], note), _contingency(portfolio, year)]
    lead = model.traits.ecb_sections["ranking"]
    return section(
        "ranking",
        _judged(portfolio, year, test, initial) if model.initial_auc and initial > 0.5 else test,
        tables,
        Measure("ecb_initial_gauc", initial),
        measure("ecb_gauc", found.gauc, year),
        measure("ecb_gauc_variance", found.standard_error**2, year),
        _by_exposure(portfolio),
        methods=[METHOD],
        supervisory=[replace(each, caption=f"{lead}: {each.caption}") for each in tables],
    )


def _judged(portfolio: Portfolio, year: Sample, test: Measure, initial: float) -> list:
    now = measured(portfolio, GAUC, year)
    assert now.estimate and now.estimate.interval
    lead, interval = initial - GAUC.chance, now.estimate.interval
    fall, error = (initial - now.estimate.value) / lead, (now.estimate.standard_error or 0) / lead
    gap = Gap.normal(fall, error, count=now.events)
    gap = replace(gap, upper=lambda level: (initial - interval(100 - 200 * level)[0]) / lead)
    check = judge(test, gap, GAUC.rule(portfolio), portfolio.policy)
    text = (
        f"The gAUC in {named(year)} is {now.shown}, against {show(initial)} at the initial "
        f"validation: a {'fall' if fall > 0 else 'rise'} of {show(abs(fall), 'percent')} in its "
        "lead over 0.5."
    )
    return [check, finding("Ranking against the initial validation", [check], text)]


def _contingency(portfolio: Portfolio, year: Sample) -> Table:
    classes, min_cell = classes_of(year), portfolio.policy.min_cell
    counts = classes.table(year.design.frequencies)
    names = [(*year.grades, "(no pool)")[code] for code in classes.pools] or list(SEGMENTS)
    titles = [*(f"≤ {name}" for name in names), "Above"] if classes.pools else SEGMENTS
    runs = neighbours(classes.cells // classes.shape[1], year.design, min_cell)
    rows: list[list[Any]] = [
        [" + ".join(names[at] for at in run), *counts[run].sum(axis=0).tolist()] for run in runs
    ]
    note = "Estimated classes run down the table, and realised ones across. "
    if classes.pools:
        note += "A value goes to the first pool whose mean estimate it does not exceed. "
    if any(run[1:] for run in runs):
        note += (
            f"A line of under {min_cell} customers (min_cell) is joined to a neighbour, here but "
            "not in the gAUC."
        )
    columns = [Column("Estimated"), *(Column(title, "count") for title in titles)]
    return Table(f"Contingency table, {named(year)}", columns, rows, note.strip())


def _by_exposure(portfolio: Portfolio) -> Section:
    """The gAUC in which a pair counts by the product of its exposures. It sets no light."""
    found = []
    for sample in filter(None, (portfolio.reference, portfolio.window)):
        tested = sample.tested.having(roles.EXPOSURE)
        if not tested.n or is_small(tested, portfolio.policy.min_cell):
            continue
        try:
            estimate = gauc_of(classes_of(tested), values_of(tested, by_exposure=True).design)
        except UndefinedError:
            continue
        interval = estimate.interval(100 * portfolio.model.confidence)
        found.append(measure("gauc_exposure", estimate.gauc, tested, interval))
    columns: Columns = [("Period", "text"), ("gAUC", "number"), ("Interval", "number")]
    rows = [[period_name(m.period), m, m.interval] for m in found]
    return section(
        "ranking", found, table("gAUC weighted by exposure", columns, rows, placement="appendix")
    )
