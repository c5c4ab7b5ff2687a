"""Which rows the report rests on, and which it had to leave out."""

from dataclasses import dataclass

import polars as pl
from scipy.special import bdtr, bdtrc

from reportlib.data import roles
from reportlib.data.book import UNDATED, has_matured
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.formats import counted, listed, show
from reportlib.policy import at_most_amber, judge, judge_size, worst
from reportlib.results import (
    Block,
    Cell,
    Column,
    Finding,
    KeyFigure,
    Measure,
    Note,
    Section,
    Table,
)
from reportlib.sections.common import MOST_BODY_ROWS, period_name

UNFINISHED_RATIO = 0.6

METHODS = [
    Note(
        "Maturity",
        "A period is mature when its last day plus the outcome window is on or before the data's "
        "cut-off, and it has at least one outcome. Until then all its outcomes are hidden, because "
        "open cases are often recorded as good.",
    ),
    Note(
        "Rows left out",
        "The light for rows without a score takes the larger of their share of rows and, if it is "
        "higher than chance explains, their share of events. It looks at the reference, the latest "
        "mature period and the report's period.",
    ),
]


@dataclass(frozen=True)
class Tally:
    """A sample's rows by what became of them."""

    sample: Sample
    unscored: int
    unscored_known: int
    unscored_events: int
    no_outcome: int
    unmatched: int
    tested: int
    events: int
    weight: float | None
    event_rate: float | None


def reconciliation(portfolio: Portfolio) -> Section:
    """Rows read, excluded and tested, with events and maturity by period."""
    samples = (portfolio.reference, *portfolio.periods)
    tallies = [_tally(sample) for sample in samples]
    deciding = (portfolio.reference, portfolio.judged, portfolio.current)
    watched = [tally for tally in tallies if tally.sample in deciding]
    totals = _totals(portfolio, tallies)
    checks = [
        _unscored(portfolio, tallies, watched),
        _without_outcome(portfolio, tallies, watched),
        _undated(portfolio, totals[0][2]),
        _unfinished(portfolio, tallies),
        _overdue(portfolio),
    ]
    found = [check for check in checks if check]
    body = [tallies[0], *tallies[1:][1 - MOST_BODY_ROWS :]]
    is_cut = len(body) < len(tallies)
    blocks: list[Block] = [
        Table(
            "Rows read, left out and tested",
            [Column("Step"), Column("Rows", "count")],
            [[text, count] for _, text, count in totals],
            note=f"Rows dated after {portfolio.current.label} are not used.",
            strong=(0, [metric for metric, _, _ in totals].index("rows_tested")),
        ),
        _by_period("Rows, events and maturity by period", body, is_cut),
    ]
    current = portfolio.current
    before = portfolio.periods[-2].n if len(portfolio.periods) > 1 else None
    return Section(
        "data",
        blocks,
        findings=[finding for finding, _ in found] or [_complete(totals[0][2])],
        measures=[
            *(Measure(metric, count, subject=text) for metric, text, count in totals),
            *(measure for tally in tallies for measure in _measures(tally)),
            *(measure for _, measure in found),
        ],
        key_figures=[KeyFigure("Rows", "count", current.label, current.n, samples[0].n, before)],
        details=[_by_period("Rows, events and maturity in every period", tallies)] * is_cut,
        methods=METHODS,
    )


def _tally(sample: Sample) -> Tally:
    scored, target = sample.rows[roles.SCORE].is_not_null(), sample.rows[roles.TARGET]
    tested = scored & target.is_not_null()
    events = int(target.filter(tested).sum())
    weight, rate = None, events / int(tested.sum()) if tested.any() else None
    if sample.weight is not None:
        weight = float(sample.weight.sum())
        kept = sample.weight[tested.to_numpy()]
        rate = (kept * target.filter(tested).to_numpy()).sum() / kept.sum() if kept.any() else None
    matched = sample.rows.get_column(roles.MATCHED, default=pl.Series([True]))
    return Tally(
        sample,
        unscored=sample.n - int(scored.sum()),
        unscored_known=int((~scored & target.is_not_null()).sum()),
        unscored_events=sample.events - events,
        no_outcome=int((scored & ~tested).sum()) if sample.mature else 0,
        unmatched=int((~matched).sum()),
        tested=int(tested.sum()),
        events=events,
        weight=weight,
        event_rate=rate,
    )


def _totals(portfolio: Portfolio, tallies: list[Tally]) -> list[tuple[str, str, int]]:
    """Each line's metric, text and count. Those between the first and the tested add up."""
    read = sum(tally.sample.n for tally in tallies) + sum(portfolio.excluded.values())
    left_out = {
        **portfolio.excluded,
        "No score": sum(tally.unscored for tally in tallies),
        "No outcome, though mature": sum(tally.no_outcome for tally in tallies),
    }
    waiting = sum(t.sample.n - t.unscored for t in tallies if not t.sample.mature)
    others = {
        "Mature rows with no match in the source of outcomes": sum(t.unmatched for t in tallies),
        **portfolio.counts,
    }
    return [
        ("rows_read", "Read", read),
        *(("rows_excluded", f"Left out: {_lower(why)}", n) for why, n in left_out.items() if n),
        ("rows_immature", "Outcome not mature: used for drift and estimates only", waiting),
        ("rows_tested", "Tested against outcomes", sum(tally.tested for tally in tallies)),
        *(("rows_noted", f"Also counted: {_lower(what)}", n) for what, n in others.items() if n),
    ]


def _lower(text: str) -> str:
    return text[0].lower() + text[1:]


def _measures(tally: Tally) -> list[Measure]:
    sample = tally.sample
    values: dict[str, float | None] = {"rows": sample.n, "mature": sample.mature}
    values |= {"rows_unscored": tally.unscored, "rows_without_outcome": tally.no_outcome}
    if tally.weight is not None:
        values["weight"] = tally.weight
    measures = [Measure(name, value, sample.label, n=sample.n) for name, value in values.items()]
    if tally.event_rate is not None:
        measures.append(
            Measure(
                "event_rate", tally.event_rate, sample.label, n=tally.tested, events=tally.events
            )
        )
    return measures


def _by_period(caption: str, tallies: list[Tally], is_cut: bool = False) -> Table:
    weighted = tallies[0].weight is not None
    rows: list[list[Cell]] = [
        [
            period_name(t.sample.label),
            "Mature" if t.sample.mature else "Not mature",
            t.sample.n,
            *[t.weight] * weighted,
            t.unscored + t.no_outcome,
            *([t.tested, t.events, t.event_rate] if t.sample.mature else [None] * 3),
        ]
        for t in tallies
    ]
    counts = ["Rows", *["Weight"] * weighted, "Left out", "Tested", "Events"]
    notes = ["Event rates are weighted."] * weighted + ["The appendix has every period."] * is_cut
    columns = [Column("Period"), Column("Outcomes"), *(Column(name, "count") for name in counts)]
    return Table(caption, [*columns, Column("Event rate", "percent")], rows, " ".join(notes))


def _complete(read: int) -> Finding:
    text = f"Of {counted(read, 'row')} read, none in use lacks a score or an outcome that is due."
    return Finding("Completeness", "green", text)


def _unscored(
    portfolio: Portfolio, tallies: list[Tally], watched: list[Tally]
) -> tuple[Finding, Measure] | None:
    if not (total := sum(tally.unscored for tally in tallies)):
        return None
    policy, limit = portfolio.policy, portfolio.policy.excluded_share
    lights = [judge_size(tally.unscored / tally.sample.n, limit) for tally in watched]
    for tally in watched:
        if missed := tally.unscored_events:
            events = missed + tally.events
            share = tally.unscored_known / (tally.unscored_known + tally.tested)
            lights.append(judge(missed / events, limit, bdtrc(missed - 1, events, share), policy))
    shares = [
        f"{show(tally.unscored / tally.sample.n, 'percent')} of {_in_sentence(tally)}"
        for tally in watched
    ]
    text = f"{counted(total, 'row')} without a score could not be tested: {listed(shares)}."
    known, missed = (
        sum(t.unscored_known for t in tallies),
        sum(t.unscored_events for t in tallies),
    )
    if known:
        rate = sum(t.events for t in tallies) / sum(t.tested for t in tallies)
        text += (
            f" Those with an outcome hold {counted(missed, 'event')}, an event rate of "
            f"{show(missed / known, 'percent')} against {show(rate, 'percent')} among scored rows."
        )
    share = total / sum(tally.sample.n for tally in tallies)
    measure = Measure("unscored_share", share, n=total, events=missed, status=worst(lights))
    return Finding("Rows without a score", measure.status, text, key=measure.key), measure


def _without_outcome(
    portfolio: Portfolio, tallies: list[Tally], watched: list[Tally]
) -> tuple[Finding, Measure] | None:
    if not (total := sum(tally.no_outcome for tally in tallies)):
        return None
    share, most = max((tally.no_outcome / tally.sample.n, _in_sentence(tally)) for tally in watched)
    status = at_most_amber(judge_size(share, portfolio.policy.excluded_share))
    text = f"In mature periods, {counted(total, 'row')} without an outcome could not be tested"
    text += f", among them {show(share, 'percent')} of {most}." if share else "."
    measure = Measure("without_outcome_share", share, n=total, status=status)
    return Finding("Rows without an outcome", status, text, key=measure.key), measure


def _undated(portfolio: Portfolio, read: int) -> tuple[Finding, Measure] | None:
    if not (total := portfolio.excluded.get(UNDATED)):
        return None
    status = at_most_amber(judge_size(total / read, portfolio.policy.excluded_share))
    text = (
        f"{counted(total, 'row')} without a date, {show(total / read, 'percent')} of those read, "
        "could not be placed in any period."
    )
    measure = Measure("undated_share", total / read, n=total, status=status)
    return Finding("Rows without a date", status, text, key=measure.key), measure


def _unfinished(portfolio: Portfolio, tallies: list[Tally]) -> tuple[Finding, Measure] | None:
    """With no outcome window, open cases coded 0 show as a collapse of the latest event rate."""
    reference = tallies[0]
    latest = next((tally for tally in tallies if tally.sample is portfolio.judged), None)
    if portfolio.model.outcome_months or not (latest and latest.tested and reference.events):
        return None
    usual, rate = reference.events / reference.tested, latest.events / latest.tested
    expected = usual
    if portfolio.model.is_probability:  # a book that has become safer explains a fall
        then, now = (tally.sample.tested.score.mean() for tally in (reference, latest))
        expected *= min(now / then, 1) if then else 1
    # The chance of so few events, were the rate as low as UNFINISHED_RATIO allows.
    p_value = bdtr(latest.events, latest.tested, expected * UNFINISHED_RATIO)
    if p_value >= portfolio.policy.p_value.amber:
        return None
    text = (
        f"The latest outcomes look unfinished: the event rate is {show(rate, 'percent')} in "
        f"{latest.sample.label} against {show(usual, 'percent')} in the reference. If open cases "
        "are recorded as good, set the outcome window (outcome_months) and run again."
    )
    measure = Measure(
        "unfinished_outcomes", rate / usual, latest.sample.label, p_value=p_value, status="amber"
    )
    return Finding("Unfinished outcomes", "amber", text, key=measure.key), measure


def _overdue(portfolio: Portfolio) -> tuple[Finding, Measure] | None:
    """If outcomes stop arriving, an ever older period would be judged, and could stay green."""
    model, judged = portfolio.model, portfolio.judged
    if not (model.outcome_months and judged):
        return None
    later = portfolio.periods[portfolio.periods.index(judged) + 1 :]
    due = [sample.label for sample in later if sample.period and has_matured(sample.period, model)]
    if not due:
        return None
    text = (
        f"The outcomes of {listed(due)} were due by {model.outcomes_as_of}, but the data has none. "
        f"So the model is judged on {judged.label}, which is older than it should be."
    )
    measure = Measure("overdue_periods", len(due), status="amber")
    return Finding("Overdue outcomes", "amber", text, key=measure.key), measure


def _in_sentence(tally: Tally) -> str:
    return tally.sample.label if tally.sample.period else "the reference"
