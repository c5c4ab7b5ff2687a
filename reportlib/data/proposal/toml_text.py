"""Write a draft as a settings file, with the reason above each guess. For `init`."""

import json
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

from reportlib.config.amounts import NEED_EVENTS
from reportlib.data.proposal.draft import Draft
from reportlib.data.proposal.survey import words_of

_OPTIONAL = {
    "title": '"Retail PD"  # what the report calls the model',
    "labels": '{ dti = "Debt to income" }  # what it calls columns',
    "segments": '["region"]  # results are also given for each value of these',
    "id": '"customer_id"  # needed if a customer has several rows; never printed',
    "event_date": '"default_date"  # for vintages and early outcomes; exit_date dates repayments',
    "horizons": '{ 12 = "pd_1y", 36 = "pd_3y" }  # with kind = "lifetime_pd", in place of score',
    "weight": '"sample_weight"',
    "exposure": '"ead"',
    "lgd": "0.45  # or a column; with exposure, gaps are also given in money",
    "grade": '"rating"  # with grades = ["A", "B", "C"], safest first',
    "cutoff": "0.08  # in the units of the score; for precision, recall and overrides",
    "decision": '"approved"  # yes or no, for a scorecard whose declined rows have no outcome',
    "scaling": "{ points = 600, odds = 50, pdo = 20 }  # gives a points score its PDs",
    "protected": '{ sex = "male" }  # approval rates are compared with those of this group',
    "where": '"approved = 1"  # the population, in SQL',
}


def as_toml(draft: Draft, data_file: Path) -> str:
    """The settings file. Its model is named after the `data_file`."""
    name = "_".join(re.findall(r"[a-z0-9]+", " ".join(words_of(data_file.name.split(".")[0]))))
    lines = [
        "# Proposed by `reportlib init`. Read each guess, then run `reportlib check` on this file.",
        "",
        "[report]",
        'title = "Model validation report"',
        '# institution = "Example Bank"',
        "",
        f"[models.{name[:60] if len(name) > 4 else f'{name}_model'.lstrip('_')}]",
    ]
    for key, value in draft.settings.items():
        if remark := draft.remarks.get(key):
            lines += ["", *_comment(f"TO FILL IN: {remark}" if value is None else remark)]
        if doubt := draft.doubts.get(key):
            lines += _comment(f"TO FILL IN: {doubt}")
        lines.append(f"# {key} =" if value is None else _assignment(key, value))
    lines += ["", "# Optional:"]
    unfit = () if draft.has_events else (*NEED_EVENTS, "horizons")
    lines += [
        f"# {k} = {text}" for k, text in _OPTIONAL.items() if k not in (*draft.settings, *unfit)
    ]
    return "\n".join(lines) + "\n"


def _comment(text: str) -> list[str]:
    printable = "".join(c if c.isprintable() else " " for c in text)
    return [f"# {line}" for line in textwrap.wrap(printable, 96)]


def _assignment(key: str, value: object) -> str:
    line = f"{key} = {toml_value(value)}"
    if len(line) <= 100 or not isinstance(value, list):
        return line
    return "\n".join([f"{key} = [", *(f"  {toml_value(item)}," for item in value), "]"])


def _toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_]+", key) else toml_value(key)


def toml_value(value: object) -> str:
    """A value as TOML writes it."""
    if isinstance(value, Mapping):
        pairs = (f"{_toml_key(key)} = {toml_value(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
