"""What a signature covers, and what a chapter's commentary was written on."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from nbformat import NotebookNode

from reportlib.config.commentary import Commentary, LogEntry
from reportlib.errors import ReportError
from reportlib.render.assembly.digests import Digest
from reportlib.render.cells import read_cell
from reportlib.render.parts import Code, Part, TablePart
from reportlib.render.supervisory import supervisory_tables
from reportlib.results import MIME, Cover, Finding, Measure

# These count rows that are in none of the report's samples, such as the outcomes of later loans.
_UNSIGNED_METRICS = ("rows_noted",)
_PRINTED_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]\d\d)?")
_TIMING = re.compile(r"\d:\d\d:\d\d|\d ?([mnµμ]?s|secs?|seconds?|min|it/s)\b")


def figures_digest(
    measures: Iterable[Measure], facts: object = None, numbers: Sequence[float] = ()
) -> Digest:
    """The digest of the measures and their lights, and of any further `facts` and `numbers`."""
    signed = [measure for measure in measures if measure.metric not in _UNSIGNED_METRICS]
    signed.sort(key=lambda measure: measure.key)
    exact = [(*m.key, m.n, m.events, m.status) for m in signed]
    figures = [figure for m in signed for figure in (m.value, m.lower, m.upper, m.p_value)]
    return Digest([exact, facts], [*figures, *numbers])


def lights(findings: Iterable[Finding]) -> list[str]:
    """The findings without their wording, which follows the titles and labels of the settings."""
    return _in_any_order((f.key, f.status, f.required) for f in findings if f.status)


def signed_facts(
    commentary: Commentary, cover: Cover, findings: Iterable[Finding]
) -> dict[str, object]:
    """All but figures that a signer answers for."""
    return {
        "report": [cover.model, cover.period, cover.what_if],
        "model": [
            commentary.id,
            commentary.version,
            commentary.tier,
            commentary.purpose,
            commentary.limitations,
        ],
        "lights": lights(findings),
        "limits": cover.limits,
        "opinion": commentary.opinion,
        "overrides": [override.model_dump(mode="json") for override in commentary.overrides],
        "findings": _in_any_order(map(_signed_entry, commentary.findings)),
        "commentary": {chapter: comment.text for chapter, comment in commentary.commentary.items()},
    }


def _signed_entry(entry: LogEntry) -> dict[str, Any]:
    """Its fields. Those that came later count only if set, so that earlier signatures hold."""
    unset = {name for name in ("test", "action", "updates") if not getattr(entry, name)}
    # Work on a finding starts on no stated date, so "open" and "in progress" are alike here.
    state = "open" if entry.is_open else entry.state
    return entry.model_dump(mode="json", exclude=unset) | {"state": state}


def own_numbers(notebook: NotebookNode) -> list[float]:
    """The numbers in tables and printed text that no measure stands for, in ascending order.

    Those of the supervisor's workbook are among them, so a signature covers it.
    """
    numbers = [number for table in supervisory_tables(notebook) for number in _numbers(table)]
    for cell in notebook.cells:
        if outputs := [each for each in cell.get("outputs", []) if _has_no_measures(each)]:
            with suppress(ReportError):  # reading the document refuses it, and names the cell
                parts = read_cell(NotebookNode({**cell, "outputs": outputs}))
                numbers += [number for part in parts for number in _numbers(part)]
    return sorted(numbers)  # Polars gives groups in no fixed order


def _has_no_measures(output: dict[str, Any]) -> bool:
    return not output.get("data", {}).get(MIME, {}).get("measures")


def _numbers(part: Part) -> list[float]:
    if isinstance(part, TablePart):
        return [number for row in part.rows for cell in row for number in cell.numbers]
    lines = part.text.splitlines() if isinstance(part, Code) else []
    steady = "\n".join(line for line in lines if not _TIMING.search(line))
    return [float(number) for number in _PRINTED_NUMBER.findall(steady) if len(number) < 100]


def _in_any_order(items: Iterable[object]) -> list[str]:
    return sorted(json.dumps(item, sort_keys=True) for item in items)
