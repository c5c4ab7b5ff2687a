"""What all settings files share: strict typed tables, and errors that name the key."""

import re
import tomllib
import unicodedata
from datetime import date
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from reportlib.errors import SettingsError, nearest


class TomlFloat(float):
    """A TOML float that remembers its spelling, so that the period 2024.10 stays October."""

    text: str

    def __new__(cls, text: str) -> "TomlFloat":
        number = super().__new__(cls, text)
        number.text = str(text)
        return number


def _as_written(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, TomlFloat):
        return value.text
    return str(value) if isinstance(value, int | float | date) else value


Label = Annotated[str, BeforeValidator(_as_written)]
"""Text that may be written without quotes: a period, a grade, a value of a column."""


class Strict(BaseModel):
    """A table of settings that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @model_validator(mode="wrap")
    @classmethod
    def _known_keys(cls, given: Any, validate: Any) -> Any:
        if isinstance(given, dict) and (unknown := given.keys() - cls.model_fields.keys()):
            hints = [
                f"{key!r} is not a setting. {nearest(str(key), cls.model_fields)}"
                for key in sorted(unknown)
            ]
            raise ValueError(" ".join(hints))
        return validate(given)


S = TypeVar("S", bound=Strict)


def read_toml(path: Path) -> dict[str, Any]:
    """The tables of a TOML file."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text, parse_float=TomlFloat)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        hint = _toml_hint(text, str(error))
        raise SettingsError(f"{path.name} is not valid TOML: {error}. {hint}") from None


def _toml_hint(text: str, error: str) -> str:
    """A likely fix for a syntax error, such as a curly quote pasted from a document."""
    position = re.search(r"line (\d+), column (\d+)", error)
    found = text.split("\n")[int(position[1]) - 1][int(position[2]) - 1 :][:1] if position else ""
    if not found.isascii() and not found.isalnum():
        name = unicodedata.name(found, "hidden character").lower()
        return f"There is a {name} there. Type a plain space, hyphen or straight quote instead."
    return "Text needs quotes, and a Windows path needs forward slashes or 'single quotes'."


def validated(kind: type[S], tables: Any, where: str, prefix: tuple[str, ...] = ()) -> S:
    """`tables` as a typed model, or every problem at once. `where` names the file."""
    try:
        return kind.model_validate(tables)
    except ValidationError as error:
        problems = [f"{where}: {_describe(problem, prefix)}" for problem in error.errors()]
        raise SettingsError(*dict.fromkeys(problems)) from None


def _describe(problem: ErrorDetails, prefix: tuple[str, ...]) -> str:
    key = ".".join(map(str, (*prefix, *problem["loc"])))
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    if problem["type"] == "value_error":
        message = problem["msg"].removeprefix("Value error, ")
        return f"in {key}, {message}" if key else message
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key} should be a table, written {{ key = value }}."
    found = problem["input"]
    shown = f", but is {found!r}" if isinstance(found, str | int | float) else ""
    expected = problem["msg"].removeprefix("Input ").replace("valid tuple", "list, written [...]")
    return f"{key} {expected[0].lower()}{expected[1:]}{shown}."
