"""Check a model's data against its settings without running anything: `reportlib check`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from reportlib.config import Model, Setup
from reportlib.data import roles
from reportlib.data.book import Book, open_book
from reportlib.data.load import load_rows
from reportlib.data.overlap import has_snapshots
from reportlib.data.sample import Sample
from reportlib.data.sources.shared import SharedSources
from reportlib.errors import InputError
from reportlib.metrics.follow_up import EVENT
from reportlib.periods import add_months

_SCHEMA = {"period": pl.String, "rows": pl.Int64, "events": pl.Int64, "outcomes": pl.String}


@dataclass(frozen=True)
class Checked:
    """`problems` stop a report and `notes` do not. `periods` is empty if there are problems."""

    problems: Sequence[str] = ()
    notes: Sequence[str] = ()
    periods: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_SCHEMA))
    book: Book | None = None


def check_model(setup: Setup, shared: SharedSources | None = None) -> Checked:
    """Read a model's data as a report would, and say what was found."""
    try:
        loaded = load_rows(setup, shared=shared)
        book = open_book(setup, loaded, ordered=False)
    except InputError as error:
        return Checked(problems=error.args)
    periods = [
        (
            _name(sample, book),
            sample.n,
            sample.counts["events"],
            _state(sample, setup.model),
        )
        for sample in (book.reference, *book.periods.values())
    ]
    notes = [*loaded.notes, *_left_out(book), *_warnings(book)]
    return Checked((), notes, pl.DataFrame(periods, _SCHEMA, orient="row"), book)


def _name(sample: Sample, book: Book) -> str:
    if sample.period or not book.reference_periods:
        return sample.label
    return f"{sample.label} ({book.portfolio().reference_span})"


def _state(sample: Sample, model: Model) -> str:
    if sample.mature:
        empty = sample.booked[roles.TARGET].null_count()
        return (
            f"mature, {empty:,} {'open or empty' if model.resolved else 'empty'}"
            if empty
            else "mature"
        )
    if sample.period and sample.period.last_day and model.outcomes_as_of:
        due = add_months(sample.period.last_day, model.outcome_months)
        if due > model.outcomes_as_of:
            early = (sample[roles.ENDING] == EVENT).sum() if model.event_date else None
            is_shown = early is not None and sample.n >= model.policy.min_cell
            return f"{early:,} so far, final on {due}" if is_shown else f"hidden until {due}"
    return f"only {sample.withheld:,} in, so hidden" if sample.withheld else "none known"


def _left_out(book: Book) -> list[str]:
    excluded = [f"{cause}: {n:,} left out." for cause, n in book.portfolio().excluded.items()]
    return excluded + [f"{cause}: {n:,}." for cause, n in book.portfolio().counts.items()]


def _warnings(book: Book) -> list[str]:
    """Notes on likely mistakes in the settings, which a report would show as findings."""
    model, tested = book.setup.model, book.reference.tested
    samples = [book.reference, *book.periods.values()]
    notes = []
    if unscored := sum(sample[roles.SCORE].null_count() for sample in samples):
        notes.append(f"Rows with no score in {model.score!r}: {unscored:,}.")
    if not any(sample.mature for sample in book.periods.values()):
        notes.append("No monitored period is mature: ranking and calibration cannot be judged.")
    mature = [sample.booked for sample in samples if sample.mature]
    empty = sum(sample[roles.TARGET].null_count() for sample in mature)
    is_often_empty = empty > model.policy.excluded_share.red * sum(sample.n for sample in mature)
    if is_often_empty and model.kind == "pd" and not model.decision:
        notes.append(
            f"Mature rows with no outcome: {empty:,}. If they were declined, set decision."
        )
    if not model.id and has_snapshots(samples[-1]):
        notes.append("Several dates share a period, and id is not set. Set it if customers recur.")
    if model.event_date and roles.AGE not in tested:
        notes.append("The reference has no dates, so early outcomes give no estimate.")
    if not tested.has_events:
        return notes
    if tested[roles.SCORE].is_in([0.0, 1.0]).all():
        notes.append(f"{model.score!r} holds only 0 and 1: these look like decisions, not scores.")
    if tested.events < model.policy.min_events:
        notes.append(f"The reference has too few events to compare with: {tested.events}.")
    elif tested.events < tested.n:
        ranks = pl.Series(tested.risk).rank().to_numpy()
        if ranks[tested.y == 1].mean() < ranks[tested.y == 0].mean():
            notes.append(
                f"In the reference, {model.score!r} ranks the events as safer, so Gini will be "
                "negative. Check score_kind and event."
            )
    return notes
