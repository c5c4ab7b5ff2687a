"""The odds that the points really give, against those that they were scaled to."""

from dataclasses import replace
from math import exp, hypot, log

import numpy as np
from scipy.special import expit, logit

from reportlib.cache import cached
from reportlib.checks import Check, critical_z
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.formats import Format, show, show_interval
from reportlib.metrics.calibration.obligors import calibration_line
from reportlib.results import Measure, Note, Section, Text
from reportlib.sections.calibration.shape import TITLE, check_slope
from reportlib.sections.common import (
    count_cells,
    count_columns,
    interval_title,
    key_figure,
    measure,
    named,
    period_name,
    require_events,
    section,
    unassessed,
)
from reportlib.sections.options import chapter
from reportlib.tables import Columns, table

CHAPTER, NAME = "calibration", "Points to double the odds"
METHOD = Note(
    "Fitted odds and points to double them (PDO)",
    "By design, PD = 1 / (1 + odds · 2^((score − points) / PDO)). A logistic regression of the "
    "outcome on the score gives the fitted odds at those points, and a fitted PDO of ln 2 over its "
    "slope. That is the design's PDO over the calibration slope, whose light it has.",
)


@chapter(needs_events=True)
def fitted_scaling(portfolio: Portfolio) -> Section:
    """The fitted odds and PDO of the reference, each mature period and the window."""
    design, window = portfolio.model.scaling, portfolio.window
    if not design:
        return section(CHAPTER, not_run=[Note(NAME, "The settings name no scaling.")])
    samples = [portfolio.reference, *portfolio.mature, *filter(None, [window])]
    lines = {sample: _line(portfolio, sample.tested) for sample in samples}
    of_odds: Format = "count" if design.odds >= 20 else "ratio"
    columns: Columns = [
        ("Period", "text"),
        *count_columns(portfolio),
        (f"Odds at {design.points:g}", of_odds),
        (interval_title(portfolio), of_odds),
        ("Fitted PDO", "ratio"),
        (interval_title(portfolio), "ratio"),
        ("Status", "light"),
    ]
    rows = [
        [
            period_name(sample.label),
            *count_cells(portfolio, sample.tested),
            *(odds, odds.interval),
            *(pdo.measure, pdo.measure.interval, pdo),
        ]
        for sample, (odds, pdo) in lines.items()
        if len(sample.parents) != 1
    ]
    lead = (
        f"By design, {design.points:g} points mean odds of {design.odds:g} to 1, and every "
        f"{design.pdo:g} points double them. The PDs of this report follow from that."
    )
    (odds, pdo), figure = lines[samples[-1]], None
    if window and pdo.measure.value:
        lead += (
            f" In {named(window)} the fitted odds are {show(odds.value, of_odds)} to 1 "
            f"({show_interval(odds.lower, odds.upper, of_odds)}), and it takes "
            f"{show(pdo.measure.value, 'ratio')} points to double them. The finding on that is "
            f"“{TITLE}”."
        )
        values = pdo.measure.value, lines[portfolio.reference][1].measure.value, None
        figure = key_figure(NAME, "ratio", window.label, values, pdo)
    note = "A PDO above the design's means that the points separate risk less than they should."
    return section(
        CHAPTER,
        Text(lead),
        table("Fitted scaling by period", columns, rows, note, strong=[-1], keep="latest"),
        [figure, *lines.values()],
        methods=[METHOD],
    )


def _line(portfolio: Portfolio, tested: Sample) -> tuple[Measure, Check]:
    """The fitted odds, and the check of the PDO."""
    try:
        require_events(portfolio, tested)
        odds, pdo, slope = _fitted(tested, portfolio.model.confidence)
    except UndefinedError as error:
        odds, pdo = (unassessed(m, tested, str(error)) for m in ("fitted_odds", "fitted_pdo"))
        slope = pdo
    return odds, check_slope(portfolio, tested, slope, replace(pdo, p_value=slope.p_value))


@cached
def _fitted(tested: Sample, confidence: float) -> tuple[Measure, Measure, Measure]:
    """The odds at the design's points, the PDO, and the calibration slope."""
    assert tested.scaling
    line, z = calibration_line(tested.y, tested.pd, tested.design), critical_z(confidence)
    if line.slope <= 0:
        raise UndefinedError("The odds do not rise with the points.")
    x, anchor = logit(tested.pd), -log(tested.scaling.odds)
    fitted = expit(line.intercept + line.slope * x)
    # At this centre, the errors of the line's level and slope are independent.
    centre = np.average(x, weights=tested.design.row_weights(tested.n) * fitted * (1 - fitted))
    margin = z * hypot(line.level_error, (anchor - centre) * line.slope_error)
    log_odds = -line.intercept - line.slope * anchor
    lower, odds, upper = (exp(min(log_odds + step, 700)) for step in (-margin, 0, margin))
    flat, steep = line.slope - z * line.slope_error, line.slope + z * line.slope_error
    pdo = tested.scaling.pdo
    return (
        measure("fitted_odds", odds, tested, (lower, upper)),
        measure(
            "fitted_pdo", pdo / line.slope, tested, (pdo / steep, pdo / flat) if flat > 0 else None
        ),
        measure("calibration_slope", line.slope, tested, (flat, steep), p_value=line.p_value),
    )
