"""Settings that say where a model's data is, and how it was saved."""

from typing import Literal

from reportlib.config.base import Label, Strict


class Query(Strict):
    """A SQL query. `url_env` names the environment variable that holds the address."""

    query: str
    url_env: str


class Outcomes(Strict):
    """A second source that holds the target, joined by `key`."""

    data: str | Query
    key: tuple[str, ...]


class Reading(Strict):
    """A model's source, and what settles an ambiguous file."""

    data: str | Query
    outcomes: Outcomes | None = None
    event: Label | None = None
    encoding: str | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
