"""The columns that a model wants of each of its sources."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress

from reportlib.config import Model, Setup
from reportlib.config.sources import Query
from reportlib.data.assign import ColumnUse, outcome_uses, uses_of
from reportlib.data.scope import columns_in
from reportlib.data.sources.shared import SharedSources
from reportlib.errors import DataError


def main_uses(model: Model) -> list[ColumnUse]:
    """The roles that the setting `data` fills: all but those of a second source of outcomes."""
    joined = {use.role for use in outcome_uses(model) if model.outcomes}
    return [use for use in uses_of(model) if use.role not in joined]


def of_data(model: Model) -> list[str]:
    """The columns of the main source, each as often as it has uses."""
    keys = model.outcomes.key if model.outcomes else ()
    return [*(use.column for use in main_uses(model)), *columns_in(model.where), *keys]


def of_outcomes(model: Model) -> list[str]:
    """The columns of the second source of outcomes, if there is one."""
    if not model.outcomes:
        return []
    return [*model.outcomes.key, *(use.column for use in outcome_uses(model))]


def of_reference(model: Model) -> list[str]:
    """The columns of a separate reference."""
    return [*(use.column for use in uses_of(model)), *columns_in(model.where)]


def shared_sources(setups: Iterable[Setup]) -> SharedSources:
    """For loading these models one after another."""
    return SharedSources(use for setup in setups for use in _uses(setup))


def _uses(setup: Setup) -> Iterator[tuple[Hashable, list[str]]]:
    model = setup.model
    with suppress(DataError):  # loading says what is wrong with `where`
        for holder, names in (
            (model, of_data(model)),
            (model.outcomes, of_outcomes(model)),
            (model.reference, of_reference(model)),
        ):
            if holder and isinstance(holder.data, Query):
                yield holder.data, names
            elif holder and isinstance(holder.data, str):
                yield (setup.locate(holder.data), model.encoding, holder.sheet), names
