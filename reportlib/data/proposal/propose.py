"""Propose a settings file from a data file's columns: `reportlib init`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reportlib.data.proposal.amounts import guess_amounts
from reportlib.data.proposal.decisions import (
    ask_cutoff,
    guess_flagged_decision,
    guess_worded_decision,
)
from reportlib.data.proposal.draft import Draft
from reportlib.data.proposal.features import guess_features, is_flag, is_key
from reportlib.data.proposal.grades import guess_grade
from reportlib.data.proposal.outcome import ask_outcome_window, guess_end_dates, guess_target
from reportlib.data.proposal.periods import guess_periods
from reportlib.data.proposal.score import guess_score
from reportlib.data.proposal.survey import survey_columns, words_of
from reportlib.data.proposal.toml_text import as_toml
from reportlib.data.sources.files import read_files
from reportlib.errors import DataError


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
    draft = Draft(survey_columns(table))
    draft.set("data", _path_from(folder, data_file))
    if sheet := table.parts[0].sheet:
        draft.set("sheet", sheet, f"Of the workbook's sheets, {sheet!r} has the most rows.")
    outcomes = None
    if (risk := guess_amounts(draft)) is None:
        guess_worded_decision(draft)
        guess_end_dates(draft)
        outcomes = guess_target(draft)
        risk = guess_score(draft, outcomes)
        guess_flagged_decision(draft, outcomes)
        ask_cutoff(draft)
    guess_periods(draft, outcomes)
    ask_outcome_window(draft)
    _guess_optional_columns(draft)
    guess_grade(draft, risk)
    guess_features(draft, outcomes)
    said = {key: f"{key}: {remark}" for key, remark in draft.remarks.items()}
    questions = [text for key, text in said.items() if draft.settings[key] is None]
    return Proposal(
        as_toml(draft, data_file),
        [*table.notes, *(text for key, text in said.items() if draft.settings[key] is not None)],
        [*questions, *(f"{key}: {doubt}" for key, doubt in draft.doubts.items())],
    )


def _path_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # on another drive
        return file.absolute().as_posix()


def _guess_optional_columns(draft: Draft) -> None:
    values = draft.survey.values
    named = draft.unused("customer") + draft.unused("id")
    if ids := [name for name in named if is_key(name, values[name])]:
        draft.take("id", ids[0], f"Rows with the same {ids[0]!r} are taken as one customer's.")
    for role, max_words in (("weight", 2), ("exposure", 3)):
        for name in draft.unused(role):
            column, parts = values[name], words_of(name)
            sure = role == "exposure" or len(parts) == 1 or parts[0].startswith("sampl")
            if not sure or len(parts) > max_words or column.dtype != pl.Float64:
                continue
            if (column >= 0).fill_null(role == "exposure").all() and (column > 0).any():
                draft.take(role, name, f"{name!r} is taken as the {role}, by its name.")
                break
    for role in ("overridden", "outdated") if draft.has_events else ():
        if marks := [name for name in draft.unused(role) if is_flag(values[name])]:
            draft.take(role, marks[0], f"{marks[0]!r} is taken to mark {role} ratings.")
