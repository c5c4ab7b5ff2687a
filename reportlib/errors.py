"""What can go wrong. Every message names the cause and, where it is known, the fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class ReportlibError(Exception):
    """An error whose message is meant for the user, without a traceback."""


class InputError(ReportlibError, ValueError):
    """Bad arguments, settings or data. Takes one message for each problem."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class SettingsError(InputError):
    """The settings, or a file that they name, cannot be used."""


class DataError(InputError):
    """The data cannot be read, or does not fit the settings."""


class UndefinedError(ReportlibError, ValueError):
    """A statistic has no value on this sample. Reports show it as not assessable."""


class ReportError(ReportlibError):
    """A report could not be built."""


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest of `choices`, or lists them if none is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    listed = list(by_folded.values())
    return f"Choose from: {', '.join(listed[:20])}{', ...' if len(listed) > 20 else ''}."
