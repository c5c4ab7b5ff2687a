"""From a settings file and --set values to one checked `Setup` for each model."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_origin

from pydantic import Field

from reportlib.config.amounts import NEED_EVENTS
from reportlib.config.base import Strict, TomlFloat, read_toml, validated
from reportlib.config.kinds import KINDS
from reportlib.config.limits import Policy
from reportlib.config.model import Model, ReportSettings, Setup
from reportlib.errors import SettingsError, nearest

FROM_FRAME = "(a data frame)"  # the setting `data`, where a frame takes its place

# Names that start with . or _ are kept for the outputs' own folders.
_FOLDER_NAME = re.compile(r'(?![._ ])[^\\/:*?"<>|\x00-\x1f]{1,100}(?<![. ])')
_WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.I)
_OUTPUT_FILES = ("index.html", "SHA256SUMS")  # beside the models' folders
_MAX_NAME_BYTES = 255
_REFERENCE_WAYS = ({"until"}, {"column", "value"}, {"data", "sheet"})


class _File(Strict):
    report: ReportSettings = ReportSettings()
    policy: dict[str, Any] = Field(default_factory=dict)
    defaults: dict[str, Any] = Field(default_factory=dict)
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)


def load_setups(
    config: str | Path,
    models: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    *,
    has_frame: bool = False,
) -> list[Setup]:
    """The settings of the named models, or of all, with `overrides` such as {"score": "pd_v2"}.

    If the caller `has_frame`, they need not name their `data`.
    """
    path = Path(config).absolute()
    file = validated(_File, read_toml(path), path.name)
    if not file.models:
        raise SettingsError(f"{path.name} names no model. Add a [models.NAME] table.")
    problems = [
        f"{path.name} has no model {name!r}. {nearest(name, file.models)}"
        for name in models
        if name not in file.models
    ]
    if problems := problems + _invalid_names(list(file.models)):
        raise SettingsError(*problems)
    policy = validated(Policy, _merged(Policy().model_dump(), file.policy), path.name, ("policy",))
    source = {"data": FROM_FRAME} if has_frame else {}
    shared = _merged({"policy": policy.model_dump(), **source}, file.defaults)
    setups = []
    for name in dict.fromkeys(models or file.models):
        try:
            tables = _with_defaults(shared, file.models[name])
            model = validated(Model, tables, path.name, ("models", name))
            setup = Setup(name=name, model=model, report=file.report, path=path)
            setups.append(with_overrides(setup, overrides or {}))
        except SettingsError as error:
            problems.extend(error.args)
    if problems:
        raise SettingsError(*dict.fromkeys(problems))
    return setups


def _with_defaults(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A model's table, with those of the defaults that its kind has a use for."""
    amount_kinds = [kind for kind, traits in KINDS.items() if not traits.has_events]
    is_amount = (shared | own).get("kind") in amount_kinds
    unused = (*NEED_EVENTS, "score_kind") if is_amount else ("resolved",)
    return _merged({key: value for key, value in shared.items() if key not in unused}, own)


def setup_for_frame(name: str, settings: dict[str, Any], report: Mapping[str, Any]) -> Setup:
    """The settings of a model whose data is a frame. Paths are relative to the working folder."""
    shared = {"policy": Policy().model_dump(), "data": FROM_FRAME}
    settings = {
        key: _as_toml_value(key, value) for key, value in settings.items() if value is not None
    }
    return Setup(
        name=name,
        model=validated(Model, _merged(shared, settings), "validate"),
        report=validated(ReportSettings, _as_toml_value("report", report), "validate", ("report",)),
        path=Path(FROM_FRAME).absolute(),
    )


def _as_toml_value(key: str, value: Any) -> Any:
    """A setting from Python as TOML would give it: plain lists, numbers and text."""
    field = Model.model_fields.get(key)
    is_list = field is not None and get_origin(field.annotation) is tuple
    if isinstance(value, Mapping):
        return {name: _as_toml_value(f"{key}.{name}", item) for name, item in value.items()}
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "columns"):
        raise SettingsError(
            f"{key} is a data frame. Give the names of columns, or the path of a file. A reference "
            'can also be rows of the main frame: {"column": "sample", "value": "development"}.'
        )
    if field and len(getattr(value, "shape", ())) == 1 and not is_list:
        raise SettingsError(f"{key} is a series. Put it in the frame, and give its column's name.")
    if convert := getattr(value, "tolist", None) or getattr(value, "to_list", None):
        value = convert()
        if is_list and isinstance(value, list) and len(set(map(str, value))) < len(value):
            raise SettingsError(f'{key} is a column of values. Give a list of names, as in ["a"].')
    if key == "reference":
        raise SettingsError(
            'reference must be a dict: {"until": "2023-Q4"}, {"column": "sample", "value": '
            '"development"} or {"data": "development.csv"}.'
        )
    return [value] if is_list and isinstance(value, str) else value


def with_overrides(setup: Setup, overrides: Mapping[str, Any]) -> Setup:
    """A what-if of `setup`. Keys are dotted, as in `reference.until`; text is typed by the key."""
    if not overrides:
        return setup
    tables = setup.model.model_dump()
    for key, value in overrides.items():
        change = _parse_override(key, value)
        for part in reversed(key.split(".")):
            change = {part: change}
        tables = _merged(tables, change)
    changes = {
        key: value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
        for key, value in overrides.items()
    }
    model = validated(Model, tables, "--set")
    if model.horizons and (fixed := overrides.keys() & {"target", "score", "outcome_months"}):
        raise SettingsError(f"--set: a lifetime PD has no {min(fixed)}. Change horizons instead.")
    return setup.model_copy(update={"model": model, "what_if": setup.what_if | changes})


def _parse_override(key: str, value: Any) -> Any:
    """Text stays as typed, unless it is a list or table. Empty text clears a setting."""
    if not isinstance(value, str):
        return value
    field = Model.model_fields.get(key)
    if value.lstrip().startswith(("[", "{")):
        try:
            return tomllib.loads(f"value = {value}", parse_float=TomlFloat)["value"]
        except tomllib.TOMLDecodeError:
            value = value.strip("[] ")  # a shell has taken the quotes of ["a", "b"]
    if field and get_origin(field.annotation) is tuple:
        return [item.strip() for item in value.split(",") if item.strip()]
    return value or None


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, change in changes.items():
        old = merged.get(key)
        if not (isinstance(old, dict) and isinstance(change, dict)):
            merged[key] = change
            continue
        if key == "reference":  # naming it in one way drops the others
            kept = set().union(*(way for way in _REFERENCE_WAYS if way & change.keys()))
            old = {name: value for name, value in old.items() if name in kept}
        merged[key] = _merged(old, change)
    return merged


def _invalid_names(names: list[str]) -> list[str]:
    """A message for each model name that cannot be a folder's name on every system."""
    keys = [unicodedata.normalize("NFC", name).casefold() for name in [*names, *_OUTPUT_FILES]]
    return [
        f"The model name {name!r} cannot be the name of its own folder. Start it with a letter or "
        "digit, go on with those, - and _, make it differ by more than case from the other models, "
        "the outputs' own files and Windows' devices (such as con), and put the full name in "
        "`title`."
        for name, key in zip(names, keys, strict=False)
        if not _FOLDER_NAME.fullmatch(name)
        or _WINDOWS_DEVICE.fullmatch(name)
        or len(key.encode()) > _MAX_NAME_BYTES
        or keys.count(key) > 1
    ]
