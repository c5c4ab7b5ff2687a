"""The inputs in which two versions differ: data, settings, commentary, cells and software."""

import difflib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from reportlib.config import Model
from reportlib.config.kinds import KINDS
from reportlib.data.assign import uses_of
from reportlib.formats import EMPTY, counted
from reportlib.store import manifest
from reportlib.store.manifest import Origin
from reportlib.store.notebooks import read_notebook
from reportlib.store.versions import Version


@dataclass(frozen=True)
class InputChange:
    """An input that differs, as text. `kind` is a key of the manifest's `inputs`."""

    kind: str
    name: str
    before: str
    after: str


def changed_inputs(before: Version, after: Version, *, by_hash: bool) -> Iterator[InputChange]:
    """Each input that differs. The data is compared by its row counts, or `by_hash`."""
    old, new = before.manifest, after.manifest
    if old.inputs == new.inputs:
        return
    details = {
        "data": changed_samples(old, new, by_hash=by_hash),
        "settings": _differing("settings", _settings(old), _settings(new)),
        "commentary": _differing("commentary", _flat(old.commentary), _flat(new.commentary)),
        "notebook": _changed_cells(before, after),
        "templates": _differing("templates", _templates(before), _templates(after)),
        "libraries": _differing("libraries", old.libraries, new.libraries),
    }
    for kind in new.inputs | old.inputs:
        hashes = [f"hash {about.inputs.get(kind, '')[:8]}" for about in (old, new)]
        # Newer software may hash the same entries otherwise, and other columns the same rows.
        if kind in ("settings", "commentary") or (kind == "data" and not by_hash):
            yield from details[kind]
        elif old.inputs.get(kind) != new.inputs.get(kind):
            yield from details.get(kind) or [InputChange(kind, "", *hashes)]


def changed_samples(before: Origin, after: Origin, *, by_hash: bool = True) -> list[InputChange]:
    """The reference and periods whose rows differ: in number, or `by_hash` in any value."""
    old, new = (
        {s.label: counted(s.rows, "row") + f", hash {s.sha256[:8]}" * by_hash for s in origin.data}
        for origin in (before, after)
    )
    return _differing("data", old, new)


def archived_model(origin: Origin) -> Model | None:
    """The model's settings that a version was built with, unless they would be refused today."""
    with suppress(ValidationError):
        return Model.model_validate(origin.settings["model"])
    return None


def same_columns(first: Model | None, second: Model | None) -> bool:
    """Whether both read the same columns in the same roles, so that their hashes compare."""
    if not (first and second):
        return first is second
    one, other = (
        ({(use.role, use.column) for use in uses_of(model)}, model.grades, model.categorical)
        for model in (first, second)
    )
    return one == other


def _settings(origin: Origin) -> dict[str, str]:
    """The settings as text, under the keys that --set takes, with the notebook by its name."""
    archived = archived_model(origin)  # which has the defaults of keys that came later
    model = archived.model_dump(mode="json") if archived else origin.settings["model"]
    traits = archived.traits if archived else KINDS[model["kind"]]
    model = model | {"notebook": model["notebook"] or traits.notebook}
    own = {"model": origin.model, "what-if": list(origin.what_if)}
    return _flat(own | model | {"report": origin.settings["report"]})


def _templates(version: Version) -> dict[str, str]:
    return {
        name.removeprefix(manifest.TEMPLATES): f"hash {sha256[:8]}"
        for name, sha256 in version.manifest.files.items()
        if name.startswith(manifest.TEMPLATES)
    }


def _changed_cells(before: Version, after: Version) -> list[InputChange]:
    old, new = (
        [cell["source"] for cell in read_notebook(version.folder / manifest.NOTEBOOK)["cells"]]
        for version in (before, after)
    )
    edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [
        InputChange(
            "notebook", f"cell {c + 1}", *("\n".join(x) or EMPTY for x in (old[a:b], new[c:d]))
        )
        for edit, a, b, c, d in edits
        if edit != "equal"
    ]


def _flat(tables: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in tables.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = {str(entry.get("id", number)): entry for number, entry in enumerate(value, 1)}
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value not in (None, "", []):
            is_text = isinstance(value, str)
            flat[prefix + key] = value if is_text else json.dumps(value, ensure_ascii=False)
    return flat


def _differing(kind: str, old: dict[str, str], new: dict[str, str]) -> list[InputChange]:
    return [
        InputChange(kind, name, old.get(name, EMPTY), new.get(name, EMPTY))
        for name in old | new
        if old.get(name) != new.get(name)
    ]
