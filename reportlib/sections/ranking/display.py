"""The ranking chapter's figures for each sample, and their chart and tables."""

from dataclasses import dataclass

from reportlib.data.portfolio import Portfolio
from reportlib.formats import listed
from reportlib.results import (
    Block,
    Cell,
    Column,
    Measure,
    Table,
    light,
)
from reportlib.sections.common import (
    figure,
    interval_title,
    period_name,
)
from reportlib.sections.ranking.measured import (
    Change,
    Ranked,
)

LIFT_PERCENT = 10


@dataclass(frozen=True, slots=True)
class Row:
    """One sample's figures. `change` is None for the reference."""

    ranked: Ranked
    change: Change | None
    gini: Measure
    auc: Measure
    ks: Measure
    lift: Measure
    drop: Measure | None


def gini_chart(portfolio: Portfolio, reference: Row, periods: list[Row]) -> Block:
    """The Gini by period against the reference and the limits."""
    base, limit = reference.gini.value, portfolio.policy.gini_drop
    limits = (base * (1 - limit.amber), base * (1 - limit.red)) if base and base > 0 else None
    return figure(
        "Gini by period",
        "ranking.gini_over_time",
        [row.gini.period for row in periods],
        [row.gini.value for row in periods],
        [row.ranked.gini_interval for row in periods],
        [row.gini.status for row in periods],
        [row.gini.n for row in periods],
        positions=[
            row.ranked.sample.period.position for row in periods if row.ranked.sample.period
        ],
        reference=base,
        limits=limits,
        note=f"Vertical lines are {interval_title(portfolio)}s, and bars the rows tested. A period "
        "below a limit stays green if chance could explain the fall.",
    )


def period_table(
    portfolio: Portfolio, caption: str, rows: list[Row], waiting: list[Ranked]
) -> Table:
    """A row for each sample. `waiting` are the periods that are not mature."""
    columns = [
        Column("Period"),
        Column("Rows", "count"),
        Column("Events", "count"),
        Column("Gini", "number"),
        Column(interval_title(portfolio), "number"),
        Column("KS", "number"),
        Column("Lift", "ratio"),
        Column("Status", "light"),
    ]
    notes = [f"Lift is that of the riskiest {LIFT_PERCENT}% of rows."]
    if portfolio.model.weight:
        notes.append("The statistics are weighted; rows and events are not.")
    if any(row.ranked.shortage for row in rows):
        notes.append(f"A test needs {portfolio.policy.min_events} events and as many non-events.")
    if waiting:
        labels = [result.sample.label for result in waiting]
        notes.append(f"Outcomes are not mature for {listed(labels, 4)}.")
    cells: list[list[Cell]] = [
        [
            period_name(row.gini.period),
            row.gini.n,
            row.gini.events,
            row.gini.value,
            row.ranked.gini_interval,
            row.ks.value,
            row.lift.value,
            light(row.gini),
        ]
        for row in rows
    ]
    strong = (len(rows) - 1,) if len(rows) > 1 else ()
    return Table(caption, columns, cells, " ".join(notes), strong)


def evidence_table(portfolio: Portfolio, periods: list[Row]) -> Table:
    """Each period's test against the reference."""
    columns = [
        Column("Period"),
        Column("AUC", "number"),
        Column(interval_title(portfolio), "number"),
        Column("Fall in Gini", "percent"),
        Column("p-value", "p"),
        Column("Status", "light"),
    ]
    cells: list[list[Cell]] = [
        [
            row.auc.period,
            row.auc.value,
            row.ranked.interval,
            row.drop.value if row.drop else None,
            row.gini.p_value,
            light(row.gini),
        ]
        for row in periods
    ]
    note = "The fall is a share of the reference's Gini; a negative one is a rise."
    return Table("Test of each period's ranking against the reference", columns, cells, note)
