"""Keep local paths and passwords out of what a report prints."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

ELSEWHERE = "…/"

_START = r"(?:(?<=\\[nt])|(?<![\w+/\\.<…~-]))(?:file://)?"
_REST = r"""(?![\w-])(?P<rest>(?:[\\/]+[^\s\\/"'<>|:*?,;)]+)*)"""
_PASSWORDS = (  # in an address, a connection string and a call; {name} only stands for one
    re.compile(r"(://[^\s:/@]+:)(?!\{)([^\s/]+)(?=@)"),
    re.compile(r"""((?:[;?&]|\w )(?:password|pwd)=)([^\s;&"'{]+)""", re.IGNORECASE),
    re.compile(r"""(password ?= ?["'])([^"'\n]+)""", re.IGNORECASE),
)
_NOTHING = re.compile("(?!)")
_HIDDEN = "[hidden]"


class TextScrubber:
    """Shortens the paths and hides the secrets in every string of a JSON value.

    `folders` hold the user's files, and `addresses` are those of their databases.
    """

    def __init__(self, folders: Iterable[Path], addresses: Iterable[str] = ()) -> None:
        folders = {*folders, Path(tempfile.gettempdir()), Path(sys.prefix)}
        with suppress(RuntimeError):  # a service account may have none
            folders.add(Path.home())
        folders |= {folder.resolve() for folder in folders}
        known = sorted((_pattern(f) for f in folders if f.name), key=len, reverse=True)
        self._names = {folder.name for folder in folders if folder.name}
        self._known = re.compile(f"{_START}(?:{'|'.join(known)}){_REST}")
        self._any = re.compile(f"{_START}(?:(?P<known>{'|'.join(known)})|{_roots()}){_REST}")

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
        """For what people wrote or printed, where "Retail /home/auto" is no path."""
        return self._walk(value, self._any, [*self._addresses, *self._passwords], _if_path)

    def code(self, value: Any) -> Any:
        """For source code, which is not printed, so that all that looks like a path is one."""
        return self._walk(value, self._any, [*self._addresses, *self._passwords])

    def results(self, value: Any) -> Any:
        """For computed results, whose labels come from the data and may only look like paths."""
        return self._walk(value, self._known, self._addresses)

    def secrets(self, message: str) -> str:
        """For a message to the user, who needs its paths, but whose log may be read by others."""
        return self._walk(message, _NOTHING, [*self._addresses, *self._passwords])

    def _walk(
        self,
        value: Any,
        paths: re.Pattern[str],
        secrets: list[str],
        shorten: Callable[[re.Match[str]], str] | None = None,
    ) -> Any:
        if isinstance(value, dict):
            return {key: self._walk(item, paths, secrets, shorten) for key, item in value.items()}
        if isinstance(value, list):
            return [self._walk(item, paths, secrets, shorten) for item in value]
        if not isinstance(value, str):
            return value
        for secret in secrets:
            value = value.replace(secret, _HIDDEN)
        may_hold_path = "/" in value or "\\" in value
        if paths is self._known:  # the pattern is slow on charts, which are most of a notebook
            may_hold_path = may_hold_path and any(name in value for name in self._names)
        elif "=" in value or "@" in value:
            for pattern in _PASSWORDS:
                value = pattern.sub(rf"\1{_HIDDEN}", value)
        return paths.sub(shorten or _file_name, value) if may_hold_path else value


def _pattern(folder: Path) -> str:
    """Matches the folder with slashes of either kind, also when they are doubled."""
    return r"[\\/]+".join(map(re.escape, re.split(r"[\\/]+", str(folder))))


def _roots() -> str:
    """A pattern for how an absolute path can start, on this machine or on a colleague's."""
    tops = {"home", "Users", "mnt", "Volumes"}
    with suppress(OSError):
        tops |= {path.name for path in Path("/").iterdir()}
    homes = r"(?:/home|/Users|[A-Za-z]:[\\/]+Users)[\\/]+[\w.-]+"
    unix = f"/(?:{'|'.join(map(re.escape, sorted(tops)))})(?=/\\w)"
    windows = r"[A-Z]:(?=[\\/]+\w{2,}[\\/.])|\\\\+[\w.-]+(?=\\+[\w$]+\\)"
    return f"{homes}|{unix}|{windows}"


def _if_path(found: re.Match[str]) -> str:
    """Plain words between slashes are kept, unless they name a folder of this machine."""
    text = found[0].rstrip(".")
    is_words = re.fullmatch(r"(?!/Users/)(/[^\W\d_]+)+", text) and not found["known"]
    is_kept = is_words and not os.path.exists(text)  # noqa: PTH110 (it never raises)
    return found[0] if is_kept else _file_name(found)


def _file_name(found: re.Match[str]) -> str:
    last = re.split(r"[\\/]", found["rest"])[-1]
    return ELSEWHERE + (last if "." in last else "")
