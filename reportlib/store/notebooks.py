"""Notebooks as inputs: read and check one, take it back out of a report, or copy one to edit."""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from reportlib.config import Setup
from reportlib.errors import InputError, SettingsError, nearest
from reportlib.resources import NOTEBOOKS

BUILT_IN = {
    name: NOTEBOOKS / f"{name}.ipynb" for name in ("validation", "monitoring", "comparison")
}
PARAMETERS = ("config", "model", "period", "overrides")
INJECTED = "injected-parameters"
INJECTED_COVER = "injected-cover"
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _CellMetadata(_Part):
    tags: list[str] = []
    caption: str = ""


class _Cell(_Part):
    cell_type: Literal["code", "markdown", "raw"]
    source: str | list[str]
    metadata: _CellMetadata
    attachments: dict[str, dict[str, str | list[str]]] = {}


class _Notebook(_Part):
    """What a report depends on. Importing nbformat would take longer than a run with no work."""

    nbformat: Literal[4]
    cells: list[_Cell]


def load_notebook(setup: Setup) -> dict[str, Any]:
    """The notebook that a model's settings name, once its parameters are known to fit."""
    name = setup.model.notebook or setup.model.traits.notebook
    path = BUILT_IN.get(name) or setup.locate(name)
    if not path.is_file():
        hint = f"There is no file {path}." if path.suffix else nearest(name, BUILT_IN)
        raise SettingsError(f"{setup.name}: the notebook {name!r} is not known. {hint}")
    notebook = read_notebook(path)
    _check_parameters(notebook, path.name)
    return notebook


def read_notebook(path: Path) -> dict[str, Any]:
    """The cells as their author wrote them: no output, and nothing that an editor or a run adds."""
    try:
        given = _Notebook.model_validate_json(path.read_bytes())
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError:
        raise SettingsError(
            f"{path.name} is not a Jupyter notebook of format 4. Save it again from JupyterLab."
        ) from None
    own = [cell for cell in given.cells if not {INJECTED, INJECTED_COVER} & {*cell.metadata.tags}]
    cells = [_as_source(cell, f"cell-{number}") for number, cell in enumerate(own, 1)]
    return {"cells": cells, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5}


def _as_source(cell: _Cell, identifier: str) -> dict[str, Any]:
    source: dict[str, Any] = {
        "cell_type": cell.cell_type,
        "id": identifier,
        "metadata": cell.metadata.model_dump(exclude_defaults=True),
        "source": "".join(cell.source),
    }
    if cell.cell_type == "code":
        source |= {"execution_count": None, "outputs": []}
    elif cell.attachments:
        source["attachments"] = {
            name: {kind: "".join(content) for kind, content in forms.items()}
            for name, forms in cell.attachments.items()
        }
    return source


def _parameters_cell(notebook: dict[str, Any]) -> dict[str, Any] | None:
    tagged = (c for c in notebook["cells"] if "parameters" in c["metadata"].get("tags", ()))
    return next((cell for cell in tagged if cell["cell_type"] == "code"), None)


def _check_parameters(notebook: dict[str, Any], name: str) -> None:
    """papermill would only warn, and the notebook would then report on its own defaults."""
    if not (cell := _parameters_cell(notebook)):
        raise SettingsError(
            f"{name} has no code cell tagged 'parameters'. Add that tag to a cell that sets "
            f"{', '.join(PARAMETERS)}."
        )
    targets = re.findall(r"(?:^|;)[ \t]*([\w, ]+?)\s*(?::[^=\n]+)?=", cell["source"], re.MULTILINE)
    declared = set(re.findall(r"\w+", " ".join(targets)))
    if missing := [parameter for parameter in PARAMETERS if parameter not in declared]:
        hints = [
            f" It sets {stray!r}. {hint}"
            for stray in sorted(declared - {*PARAMETERS})
            if (hint := nearest(stray, missing)).endswith("?")
        ]
        raise SettingsError(
            f"The parameters cell of {name} does not set {', '.join(missing)}.{''.join(hints)}"
        )


def copy_notebook(name: str, target: Path, setup: Setup | None) -> None:
    """Write a built-in notebook to a new file, with `setup` as the default of its parameters."""
    if name not in BUILT_IN:
        raise InputError(f"There is no built-in notebook {name!r}. {nearest(name, BUILT_IN)}")
    notebook = read_notebook(BUILT_IN[name])
    if setup and (cell := _parameters_cell(notebook)):
        defaults = {"config": relative_path(setup.path, target.parent), "model": setup.name}
        cell["source"] = re.sub(
            r"""^(config|model)\b([^=\n]*= *)(""|'')""",
            lambda found: found[1] + found[2] + json.dumps(defaults[found[1]], ensure_ascii=False),
            cell["source"],
            flags=re.MULTILINE,
        )
    write_new(target, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")


def relative_path(path: Path, folder: Path) -> str:
    """`path` as a file in `folder` should name it."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.absolute().as_posix()


def write_new(path: Path, text: str) -> None:
    """Write a file for the user to edit, but never over one that exists."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists and is left as it is. Name another with --out.") from None
