"""Run the cells of a built-in notebook without a kernel. They are plain Python."""

import ast
import json
from contextlib import suppress
from typing import Any

from reportlib.resources import BUILT_IN
from reportlib.results import Result
from reportlib.sections.prepared import get_prepared


def run_cell(cell: dict[str, Any], names: dict[str, Any]) -> list[Result]:
    """What a cell passes to `display`, and the value of its last line."""
    if cell["cell_type"] != "code" or "parameters" in cell["metadata"].get("tags", ()):
        return []
    results: list[Result] = []
    names["display"] = results.append
    *statements, last = ast.parse("".join(cell["source"])).body
    code = [*map(ast.unparse, statements), ast.unparse(last)]
    if isinstance(last, ast.Expr):
        code[-1] = f"display({code[-1]})"
    exec("\n".join(code), names)
    return [result for result in results if result is not None]


def prefetch() -> None:
    """Fill the cache for a kernel, by running the chapters from the last back to meet it.

    A user's own cells must run only once, so the notebook of the model's kind stands in for theirs.
    """
    prepared = get_prepared()
    assert prepared
    model, names = prepared.portfolio.model, dict(prepared.parameters)
    path = BUILT_IN.get(model.notebook or "", BUILT_IN[model.traits.notebook])
    cells = iter(json.loads(path.read_bytes())["cells"])
    while "portfolio" not in names:
        run_cell(next(cells), names)
    for cell in reversed(list(cells)):
        with suppress(Exception):  # the kernel will say what is wrong
            run_cell(cell, names)
