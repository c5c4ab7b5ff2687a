"""Tables and charts of realised against estimated values, for the report and the supervisor."""

from collections.abc import Sequence
from typing import Any

from reportlib.data.portfolio import Portfolio
from reportlib.results import Figure, Section
from reportlib.sections.amounts.lines import AmountLine
from reportlib.sections.common import (
    counts_by_column,
    figure,
    interval_title,
    key_chart,
)
from reportlib.tables import ColumnCells, Columns, for_supervisor, table_of_columns


def gap_table(
    portfolio: Portfolio,
    caption: str,
    first: str,
    lines: Sequence[AmountLine],
    note: str = "",
    **options: Any,
) -> Section:
    """The means with the t-test's p-value, and the same winsorised if there are outliers."""
    columns: ColumnCells = {(first, "text"): [line.title for line in lines]}
    columns |= counts_by_column(portfolio, [line.tested for line in lines])
    columns["Estimated", "percent"] = [line.others["mean_estimated"] for line in lines]
    columns["Realised", "percent"] = [line.others["mean_realised"] for line in lines]
    columns["p-value", "p"] = [line.check.measure.p_value for line in lines]
    if any(line.has_outliers for line in lines):
        columns["Winsorised", "percent"] = [line.others["mean_winsorised"] for line in lines]
        columns["Its p-value", "p"] = [line.others["t_test_winsorised"].p_value for line in lines]
    columns["Status", "light"] = [line.check for line in lines]
    note = f"A small p-value, of the t-test, means that the estimates are too low. {note}".strip()
    return table_of_columns(caption, columns, note, **options)


def gap_chart(
    portfolio: Portfolio,
    caption: str,
    lines: Sequence[AmountLine],
    places: Sequence[int],
    is_key: bool,
) -> Section | Figure | None:
    """The mean estimates as a line, and the winsorised means as points."""
    if len(lines) < 2:
        return None
    estimated = [line.others["mean_estimated"].value or 0 for line in lines]
    realised = [line.others["mean_winsorised"].value or 0 for line in lines]
    gaps = [line.others["t_test_winsorised"] for line in lines]
    intervals = [
        tuple(mean + end for end in gap.interval or (gap.value or 0,) * 2)
        for mean, gap in zip(estimated, gaps, strict=True)
    ]
    note = f"Above the line the estimates are too low. Bars show the {interval_title(portfolio)}."
    return (key_chart if is_key else figure)(
        caption,
        "calibration.over_time",
        [line.title for line in lines],
        list(places),
        estimated,
        realised,
        intervals,
        [line.check.status for line in lines],
        ylabel=portfolio.model.kind.upper(),
        names=("Estimated", "Realised"),
        note=note + " Outliers are winsorised." * any(line.has_outliers for line in lines),
    )


def t_test_table(portfolio: Portfolio, lines: Sequence[AmountLine], where: str) -> Section:
    """All that the ECB asks of each class, on the values as they are."""
    columns: Columns = [
        ("Class", "text"),
        ("Rows", "count"),
        ("Mean estimated", "percent"),
        ("Mean realised", "percent"),
        ("Variance of the gap", "number"),
        ("Statistic T", "number"),
        ("p-value", "p"),
    ]
    rows: list[list[Any]] = [
        [
            line.title,
            line.tested.records,
            *(line.others[metric].value for metric in ("mean_estimated", "mean_realised")),
            *((t.variance, t.statistic, t.p_value) if (t := line.test) else [None] * 3),
        ]
        for line in lines
    ]
    note = (
        "No outlier is treated, and only final outcomes count. A class with under "
        f"{portfolio.policy.min_cell} customers (min_cell) is joined to a neighbour or left out."
    )
    caption = f"{portfolio.model.traits.ecb_sections['calibration']}: {where}"
    return for_supervisor(caption, columns, rows, note)
