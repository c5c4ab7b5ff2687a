"""What a run has read already, handed to the notebook that it executes."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportlib.results import Cover

if TYPE_CHECKING:  # a worker needs no Polars
    from reportlib.data.portfolio import Portfolio

PREPARED_VARIABLE = "REPORTLIB_PREPARED"


@dataclass(frozen=True)
class Prepared:
    """The portfolio and cover of the notebook that is given these `parameters`.

    In that notebook's kernel, the environment variable `PREPARED_VARIABLE` names its pickle.
    """

    portfolio: "Portfolio"
    cover: Cover
    parameters: dict[str, Any]


_IN_PROCESS: ContextVar[Prepared | None] = ContextVar("prepared", default=None)


@contextmanager
def building(prepared: Prepared) -> Iterator[None]:
    """Hand what has been read to a notebook's cells that run in this process."""
    token = _IN_PROCESS.set(prepared)
    try:
        yield
    finally:
        _IN_PROCESS.reset(token)


def is_building_in_process() -> bool:
    """Whether the cells run under `building`, and not in a kernel of their own."""
    return _IN_PROCESS.get() is not None


def read_prepared(path: Path) -> Prepared:
    """What a run has spooled to `path`."""
    return pickle.loads(path.read_bytes())


def get_prepared() -> Prepared | None:
    """What has been read for the report that is being built, or None outside a build."""
    return _IN_PROCESS.get() or _for_kernel()


@cache
def _for_kernel() -> Prepared | None:
    path = os.environ.get(PREPARED_VARIABLE)
    return read_prepared(Path(path)) if path else None
