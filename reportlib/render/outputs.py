"""The results among an executed notebook's outputs."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any, TypeGuard

from reportlib.errors import ReportError
from reportlib.results import PLACEHOLDER, Cover, Finding, Result, Section, from_bundle

Json = dict[str, Any]  # a notebook or an output; the store reads them without nbformat

ORIGIN = "reportlib"  # the key, in an output's metadata, of what `origin` gives


def origin(kernel: str, source: str) -> dict[str, str]:
    """An output's metadata: the kernel that gave it, and a hash of its cell's code."""
    return {"kernel": kernel, "source": sha256(source.strip().encode()).hexdigest()[:16]}


def all_outputs(notebook: Json) -> list[Json]:
    """The outputs of every cell, in reading order."""
    return [output for cell in notebook["cells"] for output in cell.get("outputs", ())]


def shown_results(notebook: Json) -> Iterator[tuple[Any, Result]]:
    """Each output that holds a result, with that result, in reading order."""
    for output in all_outputs(notebook):
        if result := from_bundle(output.get("data", {})):
            yield output, result


def find_cover(notebook: Json) -> Cover:
    """The first cover that the notebook shows."""
    return first_cover(result for _, result in shown_results(notebook))


def first_cover(results: Iterable[Result]) -> Cover:
    """The first cover among a notebook's results."""
    for result in results:
        if isinstance(result, Cover):
            return result
    raise ReportError("The notebook shows no cover. End one of its cells with cover(portfolio).")


def is_placeholder(result: Result) -> TypeGuard[Section]:
    """Whether a result stands for a part that is gathered from the whole notebook."""
    return isinstance(result, Section) and result.chapter.startswith(PLACEHOLDER)


def sections_of(results: Iterable[Result]) -> list[Section]:
    """The notebook's sections. A finding that a cell shows by itself counts as one."""
    return [
        Section("custom", findings=[result]) if isinstance(result, Finding) else result
        for result in results
        if isinstance(result, Finding | Section) and not is_placeholder(result)
    ]
