"""Recognise a scorecard's decisions, and the cut-off that they show. For `init`."""

import polars as pl

from reportlib.data.decisions import read_decision
from reportlib.data.proposal.draft import Draft
from reportlib.data.proposal.features import is_flag
from reportlib.data.proposal.survey import suggests
from reportlib.errors import DataError

_MAX_DECISIONS = 6  # values of a column of decisions


def guess_worded_decision(draft: Draft) -> None:
    """Take a column of words such as ACCEPT and DECLINE, whatever its name.

    One that seems to hold decisions, but also other words or codes, becomes a question.
    """
    question = ""
    for name, column in draft.survey.values.items():
        n_distinct = draft.survey.n_distinct[name]
        if column.dtype != pl.String or not 2 <= n_distinct <= _MAX_DECISIONS or is_flag(column):
            continue
        try:
            read_decision(draft.survey.columns, name)
        except DataError as error:
            has_declined = any(suggests(text, "declined") for text in column.drop_nulls().unique())
            if has_declined or suggests(name, "decision"):
                draft.used.add(name)
                question = f'If the file has declined applications, write "{name}". {error}'
            continue
        _take(draft, name)
        return
    if question:
        draft.ask("decision", question)


def guess_flagged_decision(draft: Draft, outcomes: pl.Series | None) -> None:
    """Take a yes/no column that is named as an approval, if no declined row has an event."""
    if outcomes is None or draft.settings.get("decision"):
        return
    for name in draft.unused("decision"):
        column = draft.survey.values[name]
        if is_flag(column) and draft.survey.n_distinct[name] == 2:
            is_declined = ~read_decision(draft.survey.columns, name)
            if not outcomes.filter(is_declined).sum():
                _take(draft, name)
                return


def ask_cutoff(draft: Draft) -> None:
    """The cut-off is the bank's policy, so the one that the decisions show is only a hint."""
    decision, score = draft.settings.get("decision"), draft.settings.get("score")
    if not (isinstance(decision, str) and isinstance(score, str)):
        return
    question = "At which score are applications cut off? Without it, overrides are not tested."
    scores = draft.survey.values[score] / (100 if draft.settings.get("score_unit") else 1)
    cutoff = _best_cutoff(scores, read_decision(draft.survey.columns, decision))
    hint = "" if cutoff is None else f" The decisions turn at about {cutoff:g}."
    draft.ask("cutoff", question + hint)


def _take(draft: Draft, name: str) -> None:
    remark = f"{name!r} is taken as the lending decision. Declined rows need no outcome."
    draft.take("decision", name, remark)


def _best_cutoff(scores: pl.Series, is_approved: pl.Series) -> float | None:
    """The last passing score of the cut-off that the fewest decisions go against."""
    rows = pl.DataFrame({"score": scores, "approved": is_approved}).drop_nulls()
    if rows["approved"].n_unique() < 2:
        return None
    declined, approved = rows.group_by("approved").mean().sort("approved")["score"]
    net_approvals = (2 * pl.col("approved").cast(pl.Int64) - 1).sum().alias("net")
    safest_first = (
        rows.group_by("score").agg(net_approvals).sort("score", descending=approved > declined)
    )
    return safest_first.select(pl.col("score").get(pl.col("net").cum_sum().arg_max())).item()
