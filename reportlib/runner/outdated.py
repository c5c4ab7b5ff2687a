"""Find the published versions whose inputs have changed, whichever periods a run builds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache, partial
from typing import Any

import polars as pl

from reportlib.config import Model
from reportlib.config.base import validated
from reportlib.config.commentary import Commentary
from reportlib.data import roles
from reportlib.data.book import Book
from reportlib.data.follow_up import as_known_on
from reportlib.data.sample import Sample
from reportlib.errors import InputError
from reportlib.runner.job import Recipe
from reportlib.runner.notebooks import BUILT_IN
from reportlib.runner.plan import read_commentary, read_format_1
from reportlib.store.changed_inputs import archived_model, same_columns
from reportlib.store.manifest import FILE, Manifest, digest
from reportlib.store.privacy import Scrubber
from reportlib.store.standing import inputs_key
from reportlib.store.versions import Version

# Wording, and what shows in the rows themselves if it matters.
_IGNORED: dict[str, Any] = dict.fromkeys(("title", "labels", "words", "data"), True)
_IGNORED |= {"outcomes_as_of": True, "outcomes": {"data"}, "reference": {"data"}}


def changed_inputs(
    recipe: Recipe, book: Book, versions: Sequence[Version], frame: Any = None
) -> dict[str, list[str]]:
    """The names of the inputs that differ today, under the `inputs_key` of each version with any.

    Later rows and outcomes, the house style and newer software make no earlier report wrong.
    """
    model, notebook = recipe.setup.model, digest(recipe.notebook)
    unseen, scrubber = cache(partial(_digest_when_immature, model)), Scrubber(recipe.source)
    words = cache(lambda period: read_commentary(recipe.source, period, scrubber))
    changed, format_1 = {}, cache(lambda: read_format_1(recipe, frame))
    for about in (version.manifest for version in versions if not version.manifest.what_if):
        then, rows = archived_model(about), format_1() if about.format == 1 else book
        differs = {
            "data": same_columns(then, model) and not _same_rows(about, rows, unseen, then),
            "settings": not then or _settings(then) != _settings(model),
            "commentary": not _same_commentary(about, words),
            "notebook": _notebook(model) not in BUILT_IN and about.inputs["notebook"] != notebook,
        }
        if names := [name for name in differs if differs[name]]:
            changed[inputs_key(about)] = names
    return changed


def _same_rows(
    about: Manifest, book: Book, unseen: Callable[[Sample, date | None], str], model: Model | None
) -> bool:
    """Whether its samples are the book's first ones, as they are or before their outcomes came."""
    samples = (book.reference, *book.periods.values())[: len(about.data)]
    return [s.label for s in samples] == [s.label for s in about.data] and all(
        then.sha256 == now.digest
        or then.sha256 == unseen(now, model.outcomes_as_of if model else None)
        for then, now in zip(about.data, samples, strict=True)
    )


def _digest_when_immature(model: Model, sample: Sample, as_of: date | None) -> str:
    if as_of and roles.AGE in sample:
        sample = as_known_on(sample, model, as_of)
    hidden = sample.source.with_columns(pl.lit(None, pl.Float64).alias(roles.TARGET))
    return replace(sample, source=hidden.drop(roles.MATCHED, strict=False)).digest


def _same_commentary(about: Manifest, words: Callable[[str], Commentary]) -> bool:
    try:
        return validated(Commentary, about.commentary, FILE) == words(about.period)
    except InputError:
        return False


def _settings(model: Model) -> dict[str, Any]:
    return model.model_dump(exclude=_IGNORED) | {"notebook": _notebook(model)}


def _notebook(model: Model) -> str:
    return model.notebook or model.traits.notebook
