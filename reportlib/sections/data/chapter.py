"""Which rows the report rests on, and which it had to leave out."""

from reportlib.data.amounts import STILL_OPEN
from reportlib.data.portfolio import Portfolio
from reportlib.results import KeyFigure, Measure, Note, Section
from reportlib.sections.common import period_name, placement, section
from reportlib.sections.data.completeness import RowCounts, completeness, count_rows
from reportlib.sections.options import chapter
from reportlib.tables import ColumnCells, Placement, table, table_of_columns

METHODS = [
    Note(
        "Maturity",
        "A period is mature when its last day plus the outcome window is on or before the data's "
        "cut-off, and its outcomes are in. Until then all its outcomes are hidden, because "
        "open cases are often recorded as good.",
    ),
    Note(
        "Rows left out",
        "The light for rows without a score takes the larger of their share of rows and, if it is "
        "higher than chance explains, their share of events. It looks at the reference, the "
        "periods of the window and the report's period.",
    ),
]


@chapter()
def reconciliation(portfolio: Portfolio) -> Section:
    """Rows read, excluded and tested, with events and maturity by period."""
    samples, current = (portfolio.reference, *portfolio.periods), portfolio.current
    counts = [count_rows(sample) for sample in samples]
    totals = _totals(portfolio, counts)
    shown = [line for line in totals if line[2] or line[0] != "rows_immature"]
    steps = table(
        "Rows read, left out and tested",
        [("Step", "text"), ("Number", "count")],
        [[text, count] for _, text, count in shown],
        f"Rows dated after {current.label} are not used.",
        strong=(0, [metric for metric, _, _ in shown].index("rows_tested")),
    )
    before = portfolio.periods[-2].as_read.n if len(portfolio.periods) > 1 else None
    gaps = completeness(portfolio, counts, totals[0][2])
    return section(
        "data",
        [steps, _by_period(counts, placement(portfolio, *gaps.findings))],
        [Measure(metric, count, subject=text) for metric, text, count in totals],
        [_measures(each) for each in counts],
        gaps,
        KeyFigure("Rows", "count", current.label, current.as_read.n, samples[0].as_read.n, before),
        methods=METHODS,
    )


def _totals(portfolio: Portfolio, counts: list[RowCounts]) -> list[tuple[str, str, int]]:
    """Each line's metric, text and count. Those between the first and the tested add up."""
    read = sum(each.sample.as_read.n for each in counts) + sum(portfolio.excluded.values())
    unresolved = sum(each.unresolved for each in counts) + portfolio.excluded.get(STILL_OPEN, 0)
    left_out = {
        **portfolio.excluded,
        STILL_OPEN: unresolved,
        "No score": sum(each.unscored for each in counts),
        "No outcome, though mature": sum(each.no_outcome for each in counts),
    }
    waiting = sum(t.rows - t.unscored for t in counts if not t.sample.mature)
    declined = sum(each.declined for each in counts)
    hidden = sum(each.sample.as_read.n - each.sample.n for each in counts)
    small = f"In periods of under {portfolio.policy.min_cell} customers: used only if pooled"
    others = {
        "Mature rows with no match in the source of outcomes": sum(t.unmatched for t in counts),
        **portfolio.counts,
    }
    uses = "drift and estimates" if portfolio.model.traits.has_events else "drift"
    return [
        ("rows_read", "Read", read),
        *(("rows_excluded", f"Left out: {_lower(why)}", n) for why, n in left_out.items() if n),
        *[("rows_declined", "Declined: used for drift and decisions only", declined)]
        * bool(declined),
        *[("rows_concealed", small, hidden)] * bool(hidden),
        ("rows_immature", f"Outcome not mature: used for {uses} only", waiting),
        ("rows_tested", "Tested against outcomes", sum(each.tested for each in counts)),
        *(("rows_noted", f"Also counted: {_lower(what)}", n) for what, n in others.items() if n),
    ]


def _lower(text: str) -> str:
    return text[0].lower() + text[1:]


def _measures(each: RowCounts) -> list[Measure]:
    sample = each.sample
    values: dict[str, float | None] = {"rows": sample.as_read.n, "mature": sample.mature}
    values |= {"rows_unscored": each.unscored, "rows_without_outcome": each.no_outcome}
    if each.weight is not None and not sample.concealed:
        values["weight"] = each.weight
    measures = [
        Measure(name, value, sample.label, n=sample.as_read.n) for name, value in values.items()
    ]
    if each.event_rate is not None:
        measures.append(
            Measure("event_rate", each.event_rate, sample.label, n=each.tested, events=each.events)
        )
    return measures


def _by_period(counts: list[RowCounts], where: Placement) -> Section:
    samples, is_weighted = [each.sample for each in counts], counts[0].weight is not None
    columns: ColumnCells = {
        ("Period", "text"): [period_name(sample.label) for sample in samples],
        ("Outcomes", "text"): ["Mature" if sample.mature else "Not mature" for sample in samples],
        ("Rows", "count"): [sample.as_read.n for sample in samples],
    }
    if is_weighted:
        columns["Weight", "count"] = [each.weight for each in counts]
    if any(each.declined for each in counts):
        columns["Declined", "count"] = [each.declined for each in counts]
    columns["Left out", "count"] = [x.unscored + x.no_outcome + x.unresolved for x in counts]
    tested = [each if each.sample.mature and each.sample.n else None for each in counts]
    columns["Tested", "count"] = [each and each.tested for each in tested]
    caption, note = "Rows and maturity by period", ""
    if samples[0].has_events:
        columns["Events", "count"] = [each and each.events for each in tested]
        columns["Event rate", "percent"] = [each and each.event_rate for each in tested]
        caption = "Rows, events and maturity by period"
        note = "Event rates are weighted." * is_weighted
    return table_of_columns(caption, columns, note, keep="latest", placement=where)
