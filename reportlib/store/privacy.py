"""Keep local paths and database addresses out of published files."""

import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from reportlib.config import Setup

ELSEWHERE = "…/"
SOURCE_KEYS = ("model.data", "model.reference.data", "model.outcomes.data")
_FILE_KEYS = ("model.notebook", "report.logo", "report.templates", "report.commentary")

_START = r"(?:(?<=\\[nt])|(?<![\w+/\\.<…~-]))(?:file://)?"
_REST = r"""(?![\w-])(?P<rest>(?:[\\/]+[^\s\\/"'<>|:*?,;)]+)*)"""
_PASSWORDS = (  # in an address, a connection string and a call; {name} only stands for one
    re.compile(r"(://[^\s:/@]+:)(?!\{)([^\s/]+)(?=@)"),
    re.compile(r"""((?:[;?&]|\w )(?:password|pwd)=)([^\s;&"'{]+)""", re.IGNORECASE),
    re.compile(r"""(password ?= ?["'])([^"'\n]+)""", re.IGNORECASE),
)
_NOTHING = re.compile("(?!)")
_HIDDEN = "[hidden]"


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


class Scrubber:
    """Shortens the paths and hides the secrets in every string of a JSON value."""

    def __init__(self, setup: Setup) -> None:
        named = sources(setup, SOURCE_KEYS + _FILE_KEYS).values()
        folders = {setup.path.parent, Path(tempfile.gettempdir()), Path(sys.prefix)}
        folders |= {setup.locate(name).parent for name in named if isinstance(name, str)}
        with suppress(RuntimeError):  # a service account may have none
            folders.add(Path.home())
        folders |= {folder.resolve() for folder in folders}
        known = sorted((_pattern(f) for f in folders if f.name), key=len, reverse=True)
        self._known = re.compile(f"{_START}(?:{'|'.join(known)}){_REST}")
        self._any = re.compile(f"{_START}(?:{'|'.join([*known, *_roots()])}){_REST}")

        addresses = [os.environ.get(q["url_env"], "") for q in named if isinstance(q, dict)]
        self._addresses = [address for address in addresses if address]
        # One that could be a word of the notebook's is hidden only where it stands as a password.
        self._passwords = [
            password
            for address in self._addresses
            for pattern in _PASSWORDS
            for found in pattern.finditer(address)
            for password in (found[2], unquote(found[2]))
            if len(password) >= 12 or (len(password) >= 6 and not password.isalpha())
        ]

    def text(self, value: Any) -> Any:
        """For what people wrote or printed, where anything that looks like a path is one."""
        return self._walk(value, self._any, [*self._addresses, *self._passwords])

    def results(self, value: Any) -> Any:
        """For computed results, whose labels come from the data and may only look like paths."""
        return self._walk(value, self._known, self._addresses)

    def secrets(self, message: str) -> str:
        """For a message to the user, who needs its paths, but whose log may be read by others."""
        return self._walk(message, _NOTHING, [*self._addresses, *self._passwords])

    def _walk(self, value: Any, paths: re.Pattern[str], secrets: list[str]) -> Any:
        if isinstance(value, dict):
            return {key: self._walk(item, paths, secrets) for key, item in value.items()}
        if isinstance(value, list):
            return [self._walk(item, paths, secrets) for item in value]
        if not isinstance(value, str):
            return value
        for secret in secrets:
            value = value.replace(secret, _HIDDEN)
        for pattern in _PASSWORDS if paths is not self._known else ():
            value = pattern.sub(rf"\1{_HIDDEN}", value)
        return paths.sub(_file_name, value) if "/" in value or "\\" in value else value


def _pattern(folder: Path) -> str:
    """Matches the folder with slashes of either kind, also when they are doubled."""
    return r"[\\/]+".join(map(re.escape, re.split(r"[\\/]+", str(folder))))


def _roots() -> list[str]:
    """Patterns for how an absolute path can start, on this machine or on a colleague's."""
    tops = {"home", "Users", "mnt", "Volumes"}
    with suppress(OSError):
        tops |= {path.name for path in Path("/").iterdir()}
    homes = r"(?:/home|/Users|[A-Za-z]:[\\/]+Users)[\\/]+[\w.-]+"
    unix = f"/(?:{'|'.join(map(re.escape, sorted(tops)))})(?=/\\w)"
    return [homes, unix, r"[A-Z]:(?=[\\/]+\w{2,}[\\/.])", r"\\\\+[\w.-]+(?=\\+[\w$]+\\)"]


def _file_name(found: re.Match[str]) -> str:
    last = re.split(r"[\\/]", found["rest"])[-1]
    return ELSEWHERE + (last if "." in last else "")
