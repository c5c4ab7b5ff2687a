"""A section that was called with options, marked so that it stands beside the standard one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from reportlib.results import Block, Figure, Finding, Light, Note, Section, Table


def tagged(found: Section, options: dict[str, Any], label: Callable[[str], str]) -> Section:
    """A section whose keys and titles name its options. It can raise a finding, and meets no need.

    It has no part in the summary's figures, which are those of the settings.
    """
    tag = ";".join(f"{key}={_written(value, str, ',')}" for key, value in options.items())
    note = "; ".join(f"{key}: {_written(value, label, ', ')}" for key, value in options.items())

    def keyed(item: Any) -> Any:
        if not (isinstance(item, Finding | Light) and item.key):
            return item
        return replace(item, key=(f"{item.key[0]}[{tag}]", *item.key[1:]))

    def titled(block: Block) -> Any:
        if isinstance(block, Finding):
            title, plain_title = (f"{each} ({note})" for each in (block.title, block.name))
            evidence = tuple(f"{caption} ({note})" for caption in block.evidence)
            return replace(
                keyed(block),
                title=title,
                plain_title=plain_title,
                required=False,
                evidence=evidence,
            )
        if isinstance(block, Table):
            block = replace(block, rows=[list(map(keyed, row)) for row in block.rows])
        if isinstance(block, Table | Figure) and block.caption:
            return replace(block, caption=f"{block.caption} ({note})")
        return block

    return Section(
        found.chapter,
        list(map(titled, found.blocks)),
        list(map(titled, found.findings)),
        [replace(measure, metric=f"{measure.metric}[{tag}]") for measure in found.measures],
        details=list(map(titled, found.details)),
        methods=found.methods,
        not_run=[Note(f"{each.name} ({note})", each.text) for each in found.not_run],
        options=tag,
    )


def _written(value: Any, name_of: Callable[[str], str], comma: str) -> str:
    if isinstance(value, dict):
        return comma.join(
            f"{name_of(key)} ({_written(each, name_of, comma)})" for key, each in value.items()
        )
    if isinstance(value, tuple):
        return comma.join(_written(each, name_of, comma) for each in value)
    return name_of(value) if isinstance(value, str) else f"{value:.15g}"
