"""The user's texts that a chapter may print, and that the reader's words must not touch."""

import re
from collections.abc import Iterable
from functools import lru_cache

import polars as pl

from reportlib.cache import cached
from reportlib.data import roles
from reportlib.data.portfolio import Portfolio
from reportlib.data.sample import Sample
from reportlib.wording import PLAIN_WORD, Wording


def wording_of(portfolio: Portfolio, further: Iterable[str] = ()) -> Wording:
    """The model's words, sparing its labels, grades, periods, categories and `further` texts."""
    model, samples = portfolio.model, (portfolio.reference, *portfolio.periods)
    columns = [*model.features, *model.segments, *model.challengers, *model.protected, model.score]
    columns += filter(None, (model.grade, model.exposure))
    own = {*columns, *map(model.label, columns), *model.grades, portfolio.reference_span, *further}
    own.update(text for sample in samples for text in (sample.label, *_categories(sample.as_read)))
    own = {text for text in own if re.search(PLAIN_WORD, text)}
    return Wording(model.nouns, own | {" ".join(text.split()) for text in own})


@lru_cache(maxsize=256)
def _categories(sample: Sample) -> list[str]:
    """The values of its text columns that hold a plain word. Ids are never printed."""
    return [text for name in _worded_columns(sample) for text in _worded(sample.coded(name))]


@cached
def _worded_columns(sample: Sample) -> list[str]:
    """Mostly there are none. The values themselves may be rare, and so stay out of the cache."""
    texts = [name for name, dtype in sample.source.collect_schema().items() if dtype == pl.String]
    return [name for name in texts if name != roles.ID and _worded(sample.coded(name))]


def _worded(column: pl.Series) -> list[str]:
    values = column.unique().cast(pl.String)
    return values.filter(values.str.contains(PLAIN_WORD)).to_list()
