"""Guess the score, its unit and its challengers. For `init`."""

import polars as pl

from reportlib.data.proposal.draft import Draft, quoted_names
from reportlib.data.proposal.outcome import gini_of
from reportlib.data.proposal.survey import hint_rank, suggests, words_of


def guess_score(draft: Draft, outcomes: pl.Series | None) -> pl.Series | None:
    """Set the score, and return it from 0 to 1 if it is known to be a probability."""
    values = draft.survey.values
    numeric = [n for n, c in values.items() if c.dtype == pl.Float64 and n not in draft.used]
    varied = [name for name in numeric if draft.survey.n_distinct[name] > 2]
    # A few values outside 0 to 1 are faults, for `check` to name.
    shares = [n for n in varied if values[n].is_between(0, 1).sum() > 0.95 * values[n].count()]
    named = [name for name in draft.unused("score") if name in varied]
    for name, problem in draft.survey.unreadable.items():
        if suggests(name, "score") and not set(named) & set(shares):
            draft.set("score", None, f"If the score is {name!r}, mend it first. {problem}")
            return None
    challengers = [name for name in named if suggests(name, "challenger")]
    named = [name for name in named if name not in challengers] or named
    candidates = [name for name in named if name in shares] or named
    if not candidates or (len(candidates) > 1 and _is_tie(*candidates[:2])):
        question = "Name the column that holds the model's score, and any others as challengers."
        draft.ask("score", question, candidates)
        if shares and not candidates:
            draft.remarks["score"] += f" Columns from 0 to 1: {quoted_names(shares)}."
        return None
    name, *others = dict.fromkeys(candidates + challengers)
    draft.take("score", name, f"The score is taken to be {name!r}, by its name.")
    if name in shares:
        scores = values[name]
        others = [other for other in others if other in shares]
        draft.set("score_kind", "probability", "It lies from 0 to 1, so it is taken as a PD.")
        if _is_named_percent(name):
            draft.doubts["score_kind"] = (
                f'{name!r} is named as a percentage. If 0.5 means 0.5%, add score_unit = "percent".'
            )
    elif _is_percent_pd(name, values[name]):
        scores = values[name] / 100
        draft.set("score_unit", "percent", "By its name it is a PD in percent.")
        others = [other for other in others if _is_percent_pd(other, values[other])]
    else:
        _ask_score_kind(draft, name)
        draft.take_challengers([n for n in others if n in challengers and n not in shares])
        return None
    if outcomes is not None and (gini_of(scores, outcomes) or 0) < 0:
        draft.remarks["score"] += " But events have LOWER values: check target and event."
    draft.take_challengers(others)
    return scores


def _is_named_percent(name: str) -> bool:
    return "%" in name or suggests(name, "percent")


def _is_percent_pd(name: str, column: pl.Series) -> bool:
    is_named = _is_named_percent(name) and suggests(name, "probability")
    return is_named and column.is_between(0, 100).all()


def _is_tie(first: str, second: str) -> bool:
    """Whether two names suggest the score equally: pd_old and pd_new_2, but not pd and pd_new."""
    return hint_rank(first, "score") == hint_rank(second, "score") and len(words_of(first)) > 1


def _ask_score_kind(draft: Draft, name: str) -> None:
    """The direction is never taken from the data, which would make an inverted model look sound."""
    directions = '"higher_is_riskier" or "higher_is_safer", as the model\'s documents say'
    if draft.survey.values[name].is_between(0, 100).all():
        question = f'If {name!r} is a probability in percent, write "percent". If it is points,'
        draft.ask("score_unit", f"{question} set score_kind to {directions}.")
    else:
        draft.ask("score_kind", f"{name!r} is no probability: write {directions}.")
