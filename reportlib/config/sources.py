"""Settings that say where a model's data is, and how it was saved."""

import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator

from reportlib.config.base import Label, Strict

_LISTED = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])

Labels = Annotated[tuple[Label, ...], _LISTED]
"""A list of labels, which needs no brackets if it has one."""

Codes = Annotated[tuple[float, ...], _LISTED]
"""As `Labels`, of numbers."""


def folded(name: str) -> str:
    """A column's name without what people vary: letter case, spaces and underscores.

    Examples
    --------
    >>> folded(" Default  Flag ") == folded("default_flag")
    True
    """
    return re.sub(r"[\s_\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def _union_tag(given: Any) -> str:
    """The tag of the union member that was meant, so that a mistake gets one message."""
    return "table" if isinstance(given, dict | Strict) else "value"


class Query(Strict):
    """A SQL query. `url_env` names the environment variable that holds the address."""

    query: str
    url_env: str

    @field_validator("url_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError(
                'give the name of an environment variable, such as "RISK_DB", and put the address '
                "in that variable: settings are archived with every report."
            )
        return name


def _no_address(given: Any) -> Any:
    if isinstance(given, str) and re.match(r"[A-Za-z][\w+]+://", given):
        raise ValueError(
            'give a path or, for a database, { query = "SELECT ...", url_env = "RISK_DB" } with '
            "the address in that environment variable: settings are archived with every report."
        )
    return given


Source = Annotated[
    Annotated[str, Field(min_length=1), Tag("value")] | Annotated[Query, Tag("table")],
    Discriminator(_union_tag),
    BeforeValidator(_no_address),
]
"""A file, a folder, a pattern such as `scores/*.csv`, or a query."""

Missing = Annotated[
    Annotated[Labels, Tag("value")] | Annotated[dict[str, Labels], Tag("table")],
    Discriminator(_union_tag),
]
"""Values that mean empty, in every column or by column."""


class Outcomes(Strict):
    """A second source that holds the target, joined by `key`."""

    data: Source
    key: Labels = Field(min_length=1)
    sheet: Label | None = None
    unmatched: Literal["unknown", "no_event"] = "unknown"


class Reading(Strict):
    """A model's source, and what settles an ambiguous file."""

    data: Source
    sheet: Label | None = None
    outcomes: Outcomes | None = None
    event: Labels = ()
    categorical: Labels = ()
    special: dict[str, Codes] = Field(default_factory=dict)
    missing: Missing | None = None
    score_unit: Literal["percent"] | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    timezone: str | None = None

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"{encoding!r} is no encoding. Use a name such as utf-8, cp1252 or cp1250."
            ) from None
        return encoding
