"""The drift chapter, last part: has performance followed the drift?"""

from contextlib import suppress

from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.errors import UndefinedError
from reportlib.formats import show
from reportlib.results import Cell, Column, Section, Table
from reportlib.sections.estimation.display import band_title
from reportlib.sections.estimation.runs import estimate_periods
from reportlib.sections.population.features import count_moved
from reportlib.sections.population.lights import drift_lines
from reportlib.sections.population.scores import CHAPTER
from reportlib.sections.ranking.measured import ranked

MOST_PERIODS = 6


def beside_performance(portfolio: Portfolio) -> Section:
    """The latest periods' drift beside their Gini, realised or estimated.

    Its figures are those of the other sections, which put them in results.csv.
    """
    estimates = {}
    with suppress(UndefinedError):
        for sample, found in zip(portfolio.periods, estimate_periods(portfolio)[1], strict=True):
            if band := found.band(portfolio.model.estimation):
                estimates[sample] = [2 * auc - 1 for auc in (band.estimate, band.lower, band.upper)]
    rows: list[list[Cell]] = []
    for place, sample in list(enumerate(portfolio.periods))[-MOST_PERIODS:]:
        psi = drift_lines(portfolio)[roles.SCORE][place].psi
        moved = count_moved(portfolio, place).value if portfolio.model.features else None
        estimate, lower, upper = estimates.get(sample, [None] * 3)
        realised = ranked(portfolio, sample)
        gini = None if realised.shortage else realised.gini
        rows.append([sample.label, psi.value, moved, gini, estimate, (lower, upper)])
    columns = [
        Column("Period"),
        Column("PSI of the score", "number"),
        Column("Features that moved", "count"),
        Column("Realised Gini", "number"),
        Column("Estimated Gini", "number"),
        Column(band_title(portfolio), "number"),
    ]
    note = (
        f"The reference's Gini is {show(ranked(portfolio, portfolio.reference).gini)}. Drift "
        "matters where the Gini falls with it. Until outcomes mature only the estimate can say; "
        "its back-test shows how far it can be trusted."
    )
    return Section(
        CHAPTER, [Table("Drift and the Gini in the latest periods", columns, rows, note)]
    )
