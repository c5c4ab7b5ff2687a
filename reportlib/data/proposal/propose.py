"""Propose a settings file from a data file's columns: `reportlib init`."""

import json
import os
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reportlib.data.limits import MAX_FEATURES
from reportlib.data.proposal.guess import (
    Draft,
    guess_periods,
    guess_score,
    guess_target,
    guess_window,
)
from reportlib.data.proposal.survey import hint_rank, survey, words_of
from reportlib.data.sources.files import read_files
from reportlib.errors import DataError
from reportlib.periods import natural_key

_AGENCY_SCALES = (
    [
        f"{step}{notch}"
        for step in ["AAA", "AA", "A", "BBB", "BB", "B", "CCC", "CC", "C", "D"]
        for notch in ("+", "", "-")
    ],
    [
        f"{step}{notch}"
        for step in ["Aaa", "Aa", "A", "Baa", "Ba", "B", "Caa", "Ca", "C"]
        for notch in ("", 1, 2, 3)
    ],
)
_OPTIONAL = {
    "title": '"Retail PD"  # what the report calls the model',
    "labels": '{ dti = "Debt to income" }  # what it calls columns',
    "segments": '["region"]  # results are also given for each value of these',
    "id": '"customer_id"  # needed if a customer has several rows; never printed',
    "weight": '"sample_weight"',
    "exposure": '"ead"',
    "grade": '"rating"  # with grades = ["A", "B", "C"], safest first',
    "cutoff": "0.08  # for accuracy, precision and recall",
    "where": '"approved = 1"  # the population, in SQL',
}


@dataclass(frozen=True)
class Proposal:
    """The settings as TOML, what was guessed for them, and what the user must still fill in."""

    text: str
    guesses: Sequence[str]
    questions: Sequence[str]


def propose_settings(data_file: Path, folder: Path) -> Proposal:
    """Settings for the data at `data_file`, to be saved in `folder`."""
    table = read_files(data_file.absolute(), None)
    if table.frame.is_empty():
        raise DataError(f"There is no row below the header of {table.parts[0].name}.")
    draft = Draft(survey(table))
    draft.set("data", _path_from(folder, data_file))
    if sheet := table.parts[0].sheet:
        draft.set("sheet", sheet, f"Of the workbook's sheets, {sheet!r} has the most rows.")
    outcomes = guess_target(draft)
    risk = guess_score(draft, outcomes)
    guess_periods(draft, outcomes)
    guess_window(draft)
    _guess_extras(draft)
    _guess_grade(draft, risk)
    _guess_features(draft)
    said = {key: f"{key}: {remark}" for key, remark in draft.remarks.items()}
    return Proposal(
        _as_toml(draft, data_file),
        [*table.notes, *(text for key, text in said.items() if draft.settings[key] is not None)],
        [text for key, text in said.items() if draft.settings[key] is None],
    )


def _path_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # on another drive
        return file.absolute().as_posix()


def _guess_extras(draft: Draft) -> None:
    values = draft.found.values
    keys = [name for name in values if name not in draft.used and _is_key(name, values[name])]
    if ids := [name for name in draft.free("id") if name in keys]:
        draft.take("id", ids[0], f"Rows with the same {ids[0]!r} are taken as one customer's.")
    for role, words in (("weight", 2), ("exposure", 3)):
        for name in draft.free(role):
            column, parts = values[name], words_of(name)
            sure = role == "exposure" or len(parts) == 1 or parts[0].startswith("sampl")
            if not sure or len(parts) > words or column.dtype != pl.Float64:
                continue
            if (column >= 0).fill_null(role == "exposure").all() and (column > 0).any():
                draft.take(role, name, f"{name!r} is taken as the {role}, by its name.")
                break
    segments = [
        name
        for name in draft.free("segment")
        if values[name].dtype == pl.String and 2 <= values[name].n_unique() <= 12
    ]
    if segments:
        draft.set("segments", segments[:3], "Results are also given for each value of these.")


def _is_key(name: str, column: pl.Series) -> bool:
    """Whether a column identifies customers or loans, and so must never be printed."""
    if column.dtype == pl.Date or (column.dtype == pl.Float64 and not _is_whole(column)):
        return False
    kinds, words = column.n_unique(), words_of(name)
    if (words and hint_rank(words[-1], "key") is not None) or words[:1] in (["id"], ["numero"]):
        return kinds > min(100, len(column) / 50)
    if column.dtype == pl.String:
        by_name = hint_rank(name, "id") is not None and kinds > 100
        return by_name or kinds > max(50, min(column.count() / 2, 5000))
    counter = kinds == len(column) and column.is_sorted()
    return counter or (len(words) == 1 and hint_rank(name, "id") is not None and kinds > 100)


def _is_whole(column: pl.Series) -> bool:
    return column.dtype == pl.Float64 and (column % 1 == 0).all()


def _guess_grade(draft: Draft, risk: pl.Series | None) -> None:
    for name in draft.free("grade"):
        labels = draft.found.columns.label(name)
        scale = _scale(labels.unique().drop_nulls().to_list())
        if risk is None or not 3 <= len(scale) <= 40:
            continue
        positions = labels.replace_strict(scale, range(len(scale)), default=None)
        pairs = pl.DataFrame({"position": positions, "risk": risk}).drop_nulls()
        link = pairs.select(pl.corr("position", "risk", method="spearman")).item()
        if link is not None and abs(link) > 0.3:
            scale = scale if link > 0 else scale[::-1]
            draft.take("grade", name, f"{name!r} is taken as the rating grade, by its name.")
            remark = (
                f"The scale of {name!r} is taken to run from {scale[0]}, safest, to {scale[-1]}."
            )
            draft.set("grades", scale, f"{remark} Add any grade that the data lacks.")
            return


def _scale(grades: list[str]) -> list[str]:
    for order in _AGENCY_SCALES:
        if set(grades) <= set(order):
            return sorted(grades, key=order.index)
    return sorted(grades, key=natural_key)


def _guess_features(draft: Draft) -> None:
    found = draft.found
    features, left_out = [], []
    for name, column in found.values.items():
        if name in draft.used:
            continue
        personal = hint_rank(name, "personal") is not None and column.dtype == pl.String
        if _is_key(name, column) or (personal and column.n_unique() > 20):
            left_out.append(f"{name!r} (may identify people)")
        elif column.dtype == pl.Date:
            left_out.append(f"{name!r} (dates)")
        elif not column.count():
            left_out.append(f"{name!r} (empty)")
        else:
            features.append(name)
    remark = f"Columns watched for drift: {min(len(features), MAX_FEATURES)}."
    remark += " Remove any that the model does not use."
    if left_out:
        remark += f" Left out: {', '.join(left_out)}."
    for name, problem in found.unreadable.items():
        if name not in draft.used:
            remark += f" Left out until it can be read: {problem}"
    draft.set("features", features[:MAX_FEATURES], remark)
    named = [
        name for name in features if hint_rank("".join(words_of(name)[-1:]), "code") is not None
    ]
    codes = [name for name in found.codes if name in features]
    if codes := codes + [name for name in named if _is_whole(found.values[name])]:
        draft.set(
            "categorical",
            codes,
            f"The numbers in {', '.join(map(repr, codes))} are taken as codes.",
        )
    kept = {*features, *(value for value in draft.settings.values() if isinstance(value, str))}
    if missing := {name: words for name, words in found.missing.items() if name in kept}:
        said = "; ".join(f"{', '.join(map(repr, w))} in {name!r}" for name, w in missing.items())
        draft.set("missing", missing, f"Among numbers, these words are taken as empty: {said}.")


def _as_toml(draft: Draft, data_file: Path) -> str:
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
            remark = "".join(c if c.isprintable() else " " for c in remark)
            text = f"TO FILL IN: {remark}" if value is None else remark
            lines += ["", *(f"# {line}" for line in textwrap.wrap(text, 96))]
        lines.append(f"# {key} =" if value is None else _assignment(key, value))
    lines += ["", "# Optional:"]
    lines += [f"# {key} = {text}" for key, text in _OPTIONAL.items() if key not in draft.settings]
    return "\n".join(lines) + "\n"


def _assignment(key: str, value: object) -> str:
    line = f"{key} = {_literal(value)}"
    if len(line) <= 100 or not isinstance(value, list):
        return line
    return "\n".join([f"{key} = [", *(f"  {_literal(item)}," for item in value), "]"])


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (
            f"{key if re.fullmatch(r'[A-Za-z0-9_]+', key) else _literal(key)} = {_literal(item)}"
            for key, item in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
