"""Half a page on each model that is not green."""

from reportlib.checks import SEVERITY
from reportlib.committee import sentences
from reportlib.committee.inventory import Entry, Inventory
from reportlib.config.commentary import Override
from reportlib.findings import gist
from reportlib.formats import light_words, show
from reportlib.results import Block, Cell, Column, Heading, Section, Table, Text
from reportlib.store.metric_names import metric_name

MAX_FINDINGS = 3
MAX_ACTIONS = 4


def model_pages(inventory: Inventory) -> Section:
    """For each model whose status, override or opinion is not green: why, and what is asked."""
    blocks: list[Block] = []
    for entry in inventory.entries:
        if entry.severity > SEVERITY["green"]:
            reason = [*entry.remarks, entry.contents.reason, sentences.headline(entry)]
            blocks += [
                Heading(inventory.name(entry)),
                Text(_identity(entry), note=True),
                sentences.verdict(entry, "Overall status", reason),
                Table("", [Column(""), Column("")], _rows(entry, str(inventory.as_of))),
            ]
    none = Text("The latest report of every model that has one is green.")
    return Section("models", blocks or [none])


def _identity(entry: Entry) -> str:
    about, commentary = entry.manifest, entry.commentary
    parts = [
        commentary.id,
        commentary.tier and f"Tier {commentary.tier}",
        commentary.owner and f"Owner: {commentary.owner}",
        "" if about.exposure is None else f"Exposure: {show(about.exposure, 'count')}",
        f"Report: {about.model}/{about.period}/v{about.version}",
    ]
    return " · ".join(filter(None, parts))


def _rows(entry: Entry, as_of: str) -> list[list[Cell]]:
    """What there is to say, by name. The gravest findings close it, in the report's own words."""
    logged = [finding for finding in entry.commentary.findings if finding.is_open]
    ids = [finding.id + " (overdue)" * finding.is_overdue(as_of) for finding in logged]
    reasons = sentences.reasons(entry)
    texts = {
        "Cause": next(filter(None, (sentences.cause(entry, f) for f in reasons)), ""),
        "Action": "\n".join(sentences.actions(entry, as_of)[:MAX_ACTIONS]),
        "Opinion": sentences.opinion(entry),
        "Overrides": "\n".join(map(_override, entry.commentary.overrides)),
        "Open findings": ", ".join(ids),
    }
    if not entry.lapse:
        if last := entry.previous:
            was = light_words(last.overall, last.override)
            texts[f"Since {last.period}"] = (
                f"It was {was}. {sentences.moved_findings(entry)}".strip()
            )
        for finding in reasons[:MAX_FINDINGS]:
            light = light_words(finding.status, finding.override)
            texts[f"{finding.title}: {light}"] = gist(finding)
    return [[name, text] for name, text in texts.items() if text]


def _override(override: Override) -> str:
    name = ", ".join(
        filter(None, [metric_name(override.metric), override.segment, override.subject])
    )
    return f"{name} to {light_words(override.status)}: {override.reason}"
