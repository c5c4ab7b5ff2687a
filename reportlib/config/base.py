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

_DATE_HINT = "Write a date with the year first, as 2025-03-31."
_DATE_VALUE = re.compile(r"=\s*\d{1,4}([./-])\d{1,2}\1\d{1,4}\s*(#|$)")
_HOW_TO_ADD: dict[str | int, str] = {
    "target": "Name the column that holds the outcome.",
    "score": "Name the column that holds the model's output.",
    "reference": 'Name the sample to compare with, such as { until = "2023-Q4" }.',
    "outcome_months": "Give the months that an outcome takes to be known, such as 12, and in "
    "outcomes_as_of the day up to which they are. Write 0 if every filled outcome is final.",
}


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
            raise SettingsError(*hints)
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
    line = text.split("\n")[int(position[1]) - 1] if position else ""
    found = line[int(position[2]) - 1 :][:1] if position else ""
    if error.startswith(("Cannot overwrite", "Cannot declare")):
        return "That key or table is there twice. Remove one."
    if _DATE_VALUE.search(line):
        return _DATE_HINT
    if not found.isascii() and not found.isalnum():
        name = unicodedata.name(found, "hidden character").lower()
        return f"There is a {name} there. Type a plain space, hyphen or straight quote instead."
    return "Text needs quotes, and a Windows path needs forward slashes or 'single quotes'."


def validated(kind: type[S], tables: Any, where: str, prefix: tuple[str, ...] = ()) -> S:
    """`tables` as a typed model, or every problem at once. `where` names the file."""
    try:
        return kind.model_validate(tables)
    except ValidationError as error:
        problems = [
            f"{where}: {message}"
            for problem in error.errors()
            for message in _messages(problem, prefix)
        ]
        raise SettingsError(*dict.fromkeys(problems)) from None


def _messages(problem: ErrorDetails, prefix: tuple[str, ...]) -> list[str]:
    """One for each argument of a validator's own error, or else one in place of pydantic's."""
    key = ".".join(map(str, (*prefix, *problem["loc"])))
    if problem["type"] != "value_error":
        return [_describe(problem, key)]
    return [f"in {key}, {text}" if key else text for text in problem["ctx"]["error"].args]


def _describe(problem: ErrorDetails, key: str) -> str:
    if problem["type"] == "missing":
        return f"{key} is missing. {_HOW_TO_ADD.get(problem['loc'][-1], 'Add it.')}"
    if problem["type"].startswith("date_"):
        return f"{key} should be a date, but is {str(problem['input'])!r}. {_DATE_HINT}"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key} should be a table, written {{ key = value }}."
    found = problem["input"]
    shown = f", but is {found!r}" if isinstance(found, str | int | float) else ""
    expected = problem["msg"].removeprefix("Input ").replace("valid tuple", "list, written [...]")
    return f"{key} {expected[0].lower()}{expected[1:]}{shown}."
