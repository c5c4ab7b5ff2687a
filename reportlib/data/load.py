"""A model's source as typed, checked columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from reportlib.config import Model, Setup
from reportlib.config.sources import Query, folded
from reportlib.data import roles, wanted
from reportlib.data.amounts import has_pools, with_workouts
from reportlib.data.assign import ColumnUse, outcome_uses, uses_of
from reportlib.data.batches import column_batches, two_at_a_time
from reportlib.data.cells.columns import Columns
from reportlib.data.cells.text import in_one_spelling, only_where
from reportlib.data.decisions import without_declined_outcomes
from reportlib.data.follow_up import with_follow_up
from reportlib.data.limits import MAX_FEATURES, MAX_GRADES, check_limit
from reportlib.data.outcomes import join_outcomes
from reportlib.data.scope import columns_in, in_scope
from reportlib.data.sources.files import combine, read_files
from reportlib.data.sources.shared import SharedSources
from reportlib.data.sources.sql import read_query
from reportlib.data.sources.typed import read_frame
from reportlib.data.spill import Spill
from reportlib.errors import DataError, nearest

ONLY_PERIOD = "current"  # of a model whose settings name no period

Typed = dict[str, pl.Series]  # by role


@dataclass(frozen=True)
class Loaded:
    """Every row of the source in its order, under the names in `roles`.

    Features are Float64 or String, with null for whatever is missing. Of a row outside `where`,
    only the period is read. `reference` is the separate reference source, which may lack all but
    the target and score. `counts` are lines for the reconciliation that belong to no period, such
    as outcomes that match no row. `notes` say how the source was read, and quote no cell.
    The features of a large book are in `spill`, at the places that `roles.POSITION` gives.
    """

    rows: pl.DataFrame
    reference: pl.DataFrame | None = None
    counts: dict[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    spill: Spill | None = None


def load_rows(setup: Setup, frame: Any = None, shared: SharedSources | None = None) -> Loaded:
    """Read, type and check a model's data.

    Parameters
    ----------
    setup
        The model's settings.
    frame
        A Polars or pandas frame to take the place of the setting `data`.
    shared
        The sources of all the models that are being loaded, so that each is read once.

    Raises
    ------
    DataError
        With one message for each problem that was found.
    """
    loading = _Loading(setup, shared or SharedSources())
    with loading.gathering():
        loaded = loading.load(frame)
    if loading.problems:
        raise DataError(*(f"{setup.name}: {text}" for text in dict.fromkeys(loading.problems)))
    return loaded


class _Read(NamedTuple):
    cells: Columns
    typed: Typed


@dataclass
class _Loading:
    """Loads a model's data and collects its problems, so that the user sees them all at once."""

    setup: Setup
    shared: SharedSources
    problems: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    opened: list[Columns] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def gathering(self, prefix: str = "") -> Iterator[None]:
        start = len(self.problems)
        try:
            yield
        except DataError as error:
            self.problems.extend(error.args)
        self.problems[start:] = [prefix + problem for problem in self.problems[start:]]

    def load(self, frame: Any) -> Loaded:
        model = self.setup.model
        check_limit(len(model.features), MAX_FEATURES, "features", "entries", "List fewer.")
        check_limit(len(model.grades), MAX_GRADES, "grades", "entries", "Group them.")
        uses, names = wanted.main_uses(model), wanted.of_data(model)
        self.problems += _unused_settings(model, [*names, *wanted.of_outcomes(model)])
        data = model.data if frame is None else frame
        source = self._open(data, model.sheet, names, _deferrable(model, names))
        self.problems += source.raw.missing_columns.values()
        rows = self._scoped(source, uses)
        if not model.period:
            rows[roles.PERIOD] = _one_period(rows.get(roles.IN_REFERENCE), source.raw.frame.height)
        if model.outcomes:
            with self.gathering("In the outcomes: "):
                rows |= self._outcomes(source)
        if model.traits.has_events:
            self.problems += _only_events(rows.get(roles.TARGET), model)
        elif not self.problems:
            rows = with_workouts(rows, model)
        if model.event_date and not self.problems:
            with self.gathering():
                rows = with_follow_up(rows, source, model)
        rows, reference = without_declined_outcomes(rows, model), None
        if model.reference.data:
            with self.gathering("In the reference: "):
                reference = self._reference()
                self._harmonise(_Read(source, rows), reference)
        spill = self._spill(_Read(source, rows), uses, reference) if source.raw.deferred else None
        notes = [
            note for c in self.opened for note in (*c.raw.notes, *sorted(c.notes))
        ] + self.notes
        separate = pl.DataFrame(reference.typed) if reference else None
        return Loaded(pl.DataFrame(rows), separate, self.counts, list(dict.fromkeys(notes)), spill)

    def _spill(
        self, main: _Read, uses: Sequence[ColumnUse], reference: _Read | None
    ) -> Spill | None:
        """Read and type the deferred features a few at a time, and put them on disk."""
        source, rows = main
        spill = None if self.problems else Spill(rows[roles.PERIOD])
        batches = column_batches(source.raw.deferred, source.raw.frame.height)
        read = two_at_a_time(source.with_deferred, batches)
        for batch, columns in zip(batches, read, strict=True):
            self.problems += columns.raw.missing_columns.values()
            features = self._typed(columns, [use for use in uses if use.role in batch])
            if reference:
                self._harmonise(_Read(columns, features), reference)
            if spill and not self.problems:
                spill.add(pl.DataFrame(features))
        rows |= {roles.POSITION: spill.positions} if spill else {}
        return spill

    def _open(
        self, source: Any, sheet: str | None, names: Sequence[str], deferrable: Sequence[str] = ()
    ) -> Columns:
        model, names, shared = self.setup.model, list(dict.fromkeys(names)), self.shared
        if isinstance(source, str):
            path, encoding = self.setup.locate(source), model.encoding
            table = read_files(
                path, names, encoding=encoding, sheet=sheet, deferrable=deferrable, shared=shared
            )
        elif isinstance(source, Query):
            read = partial(read_query, source.query, source.url_env)
            table = combine(shared.parts(source, names, lambda some: [read(some)]), names)
        else:
            table = combine([read_frame(source, names)], names)
        if table.frame.is_empty():
            empty = f"There is no row below the header of {table.parts[0].name}."
            raise DataError(*table.missing_columns.values() or [empty])
        amounts = [model.score, *model.challengers, model.weight, model.exposure]
        amounts += model.horizons.values()
        amounts += [] if model.traits.has_events else [model.target]
        amounts += [name for name in model.features if name not in model.categorical]
        numeric = [name for name in (*amounts, model.lgd) if isinstance(name, str)]
        self.opened.append(
            Columns(table, numeric, model.decimal, model.date_order, model.missing, model.timezone)
        )
        return self.opened[-1]

    def _scoped(self, source: Columns, uses: Sequence[ColumnUse]) -> Typed:
        """`_typed`, after the rows outside `where` have been emptied."""
        model, rows = self.setup.model, {}
        if model.where and not source.raw.missing_columns.keys() & columns_in(model.where):
            with self.gathering():
                rows[roles.IN_SCOPE] = in_scope(model.where, _without_later_dates(source, model))
                keys = model.outcomes.key if model.outcomes else ()
                source.restrict(rows[roles.IN_SCOPE], but=[model.period or "", *keys])
        return rows | self._typed(source, uses)

    def _typed(self, source: Columns, uses: Sequence[ColumnUse]) -> Typed:
        rows, present = {}, [use for use in uses if use.column in source.raw.frame]
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            typed = {use.role: pool.submit(use.read, source, use.column) for use in present}
        for role, column in typed.items():
            with self.gathering():
                rows[role] = column.result()
        return rows

    def _outcomes(self, source: Columns) -> Typed:
        model = self.setup.model
        assert model.outcomes
        known = self._open(model.outcomes.data, model.outcomes.sheet, wanted.of_outcomes(model))
        self.problems += known.raw.missing_columns.values()
        if known.raw.missing_columns or source.raw.missing_columns.keys() & model.outcomes.key:
            return {}
        joined = join_outcomes(source, known, model)
        self.counts |= joined.counts
        return joined.columns

    def _reference(self) -> _Read:
        """The separate reference."""
        model = self.setup.model
        own = self._open(model.reference.data, model.reference.sheet, wanted.of_reference(model))
        tested = set(columns_in(model.where))
        # With only some of its columns, `where` would be dropped whole, and leave wrong rows in.
        needed = {model.target, model.score, *(tested if tested & {*own.raw.frame.columns} else ())}
        if not model.target:
            needed |= {model.period, model.event_date, model.exit_date, *model.horizons.values()}
        if not model.traits.has_events and has_pools(model):
            needed.add(model.grade)  # a gAUC by pool cannot be held against one by segment
        for name, message in own.raw.missing_columns.items():
            if name in needed:
                self.problems.append(message)
            elif name in tested:
                self.notes.append(
                    f"The reference has no column {name!r}: where does not apply to it."
                )
            else:
                self.notes.append(f"The reference has no column {name!r}.")
        reference = self._scoped(own, uses_of(model))
        if not (model.traits.has_events or self.problems):
            reference = with_workouts(reference, model)
        elif model.event_date:
            reference = with_follow_up(reference, own, model)
        return _Read(own, without_declined_outcomes(reference, model))

    def _harmonise(self, main: _Read, separate: _Read) -> None:
        """Make a feature that is a category on one side one on both, and spell labels alike."""
        model, (source, rows), (own, reference) = self.setup.model, main, separate
        for name in model.features:
            if name in rows and name in reference and rows[name].dtype != reference[name].dtype:
                rows[name], reference[name] = source.label(name), own.label(name)
                self.notes.append(f"Column {name!r} is a category: one source holds words in it.")
        for role in (*model.features, *map(roles.segment, (*model.segments, *model.protected))):
            if role in rows and role in reference and rows[role].dtype == pl.String:
                both, height = pl.concat([rows[role], reference[role]]), len(rows[role])
                both = in_one_spelling(both)
                rows[role], reference[role] = both[:height], both[height:]


def _deferrable(model: Model, names: Sequence[str]) -> list[str]:
    """The features that have no other use. An annual cohort is drawn on whole rows."""
    uses = Counter(map(folded, names))
    return [name for name in model.features if uses[folded(name)] == 1 and not model.cohort_month]


def _without_later_dates(source: Columns, model: Model) -> Columns:
    """The source as `where` may read it: no event or exit after the cut-off picks the rows."""
    readers = {
        folded(use.column): use.read for use in outcome_uses(model) if use.role != roles.TARGET
    }
    dates = [
        readers[folded(name)](source, name).alias(name)
        for name in columns_in(model.where)
        if folded(name) in readers
    ]
    frame = source.raw.frame.with_columns(dates)
    return replace(source, raw=replace(source.raw, frame=frame)) if dates else source


def _one_period(in_reference: pl.Series | None, height: int) -> pl.Series:
    """The period of rows that have none: `ONLY_PERIOD`, and null in the reference."""
    period = pl.repeat(ONLY_PERIOD, height, eager=True)
    return period if in_reference is None else only_where(period, ~in_reference)


def _unused_settings(model: Model, used: Sequence[str]) -> list[str]:
    """A message for each column that a setting names and the model does not use."""
    by_column = model.missing if isinstance(model.missing, Mapping) else {}
    known = set(map(folded, used))
    numeric = [name for name in model.features if name not in model.categorical]
    return [
        f"special names {name!r}, which is no numeric feature. Add it to features, or remove it."
        for name in model.special
        if name not in numeric
    ] + [
        f"{key} names {name!r}, which the model does not use. {nearest(name, used)}"
        for key, names in (("categorical", model.categorical), ("missing", by_column))
        for name in names
        if folded(name) not in known
    ]


def _only_events(target: pl.Series | None, model: Model) -> list[str]:
    if target is None or not target.has_nulls() or target.min() != 1:
        return []
    fix = (
        'If the outcomes list the events alone, set outcomes.unmatched = "no_event".'
        if model.outcomes
        else "An empty cell means not known yet: write 0 where there was no event."
    )
    return [f"Every known outcome in column {model.target!r} is an event. {fix}"]
