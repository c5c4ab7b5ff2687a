"""Keep local paths and database addresses out of published files."""

import os
from pathlib import Path, PureWindowsPath
from typing import Any

from reportlib.config import Setup
from reportlib.render.scrubbing import ELSEWHERE, TextScrubber

SOURCE_KEYS = ("model.data", "model.reference.data", "model.outcomes.data")
_FILE_KEYS = ("model.notebook", "report.logo", "report.templates", "report.commentary")


def sources(setup: Setup, keys: tuple[str, ...] = SOURCE_KEYS) -> dict[str, Any]:
    """The settings that say where data is, by dotted key: each a path, or a query as a dict."""
    tables = setup.model_dump()
    found = {}
    for key in keys:
        value: Any = tables
        for part in key.split("."):
            value = value and value[part]
        if value:
            found[key] = value
    return found


def with_sources(setup: Setup, changes: dict[str, Any], path: Path | None = None) -> Setup:
    """`setup` with other values for dotted keys, as read from the settings file at `path`."""
    tables = setup.model_dump()
    for key, value in changes.items():
        *parents, last = key.split(".")
        table = tables
        for part in parents:
            table = table[part]
        table[last] = value
    return Setup.model_validate(tables | {"path": path or setup.path})


def portable(setup: Setup) -> Setup:
    """The settings as they may be published: a file outside their folder keeps only its name."""
    scrubber = Scrubber(setup)
    changes, what_if = {}, setup.what_if
    for key, value in sources(setup, SOURCE_KEYS + _FILE_KEYS).items():
        if isinstance(value, str):
            changes[key] = _without_folders(value)
            what_if = {name: text.replace(value, changes[key]) for name, text in what_if.items()}
        else:
            changes[key] = scrubber.text(value)
    for key in ("report.title", "report.institution", "report.notice", "report.footer"):
        changes |= scrubber.text(sources(setup, (key,)))
    return with_sources(setup, changes | {"what_if": scrubber.text(what_if)})


def _without_folders(name: str) -> str:
    path = PureWindowsPath(name)  # which reads either kind of slash
    outside = path.anchor or ".." in path.parts or name.startswith("~")
    return ELSEWHERE + path.name if outside else name


class Scrubber(TextScrubber):
    """A scrubber for the folders and databases that a model's settings name."""

    def __init__(self, setup: Setup) -> None:
        named = sources(setup, SOURCE_KEYS + _FILE_KEYS).values()
        folders = [setup.locate(name).parent for name in named if isinstance(name, str)]
        addresses = [os.environ.get(q["url_env"], "") for q in named if isinstance(q, dict)]
        super().__init__([setup.path.parent, *folders], addresses)
