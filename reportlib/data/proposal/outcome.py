"""Guess the outcome: its column, its dates and how long it takes. For `init`."""

import re

import polars as pl

from reportlib.data.cells.flags import flag_words, yes_or_no
from reportlib.data.cells.text import as_text, quoted, without_markers
from reportlib.data.proposal.draft import Draft, quoted_names
from reportlib.data.proposal.survey import suggests, words_of

_EVENTS = "bad b default defaulted d chargedoff fraud schlecht ausfall ausgefallen mauvais defaut"
_MAX_OUTCOMES = 10  # values of a column that may be the target


def guess_end_dates(draft: Draft) -> None:
    """The dates of events and exits: columns named like them, which some rows leave empty."""
    survey = draft.survey
    for key, what in (("event_date", "of each row's event"), ("exit_date", "on which a row left")):
        dates = [name for name in draft.unused(key) if survey.values[name].dtype == pl.Date]
        dates = [
            name
            for name in dates
            if without_markers(as_text(survey.columns.cells(name))).has_nulls()
        ]
        if len(dates) != 1:
            return
        draft.take(key, dates[0], f"{dates[0]!r} is taken as the date {what}, by its name.")


def guess_target(draft: Draft) -> pl.Series | None:
    """Set the target, and return the outcomes as 0 and 1 if the event is clear."""
    values = draft.survey.values
    unused = [name for name in values if name not in draft.used]
    n_distinct = {name: draft.survey.n_distinct[name] for name in unused}
    binary = [name for name in unused if n_distinct[name] == 2]
    few = [name for name in unused if 2 <= n_distinct[name] <= _MAX_OUTCOMES]
    named = [name for name in draft.unused("target") if name in few]
    named += [name for name in binary if _event_words(values[name]) and name not in named]
    states = [name for name in few if "status" in words_of(name) and name not in named]
    likeliest = (
        [name for name in named if words_of(name) == ["target"]]
        or [name for name in named + states if name in binary]
        or named
    )
    if "event_date" in draft.settings and not named + states:
        draft.remarks["event_date"] += " It gives the outcome, so no target is needed."
        return None
    if len(likeliest) != 1 or likeliest[0] in states:
        question = "Name the column that holds the outcome, and keep it out of features."
        candidates = named + states or (binary if len(binary) == 1 else [])
        draft.ask("target", question, candidates)
        if binary and not candidates:
            draft.remarks["target"] += f" Columns with two values: {quoted_names(binary)}."
        return None
    name, others = likeliest[0], [other for other in named if other != likeliest[0]]
    besides = f" Kept out of the features as well: {quoted_names(others)}." if others else ""
    draft.take(
        "target", name, f"The outcome is taken to be {name!r}, by its name or values.{besides}"
    )
    draft.used.update(others)
    return _guess_event(draft, name)


def _guess_event(draft: Draft, name: str) -> pl.Series | None:
    labels = draft.survey.columns.label(name)
    words = flag_words(labels.unique()).drop_nulls()
    is_flag = not yes_or_no(words).has_nulls()
    if event := _event_words(labels) if len(words) == 2 else []:
        draft.set("event", event[0], f"Of {quoted(labels)}, the event is taken to be {event[0]!r}.")
    elif is_flag and not suggests(name, "opposite"):
        draft.remarks["target"] += " 1, yes or true is the event; if not, set event."
    else:
        unknown = " List values that mean not known under missing." if len(words) > 2 else ""
        draft.set("event", None, f"Say which of {quoted(labels)} is the event.{unknown}")
        if is_flag:  # it would run, with 1 as the event
            draft.set("target", None, f'Write "{name}" here once event is set.')
        return None
    return draft.survey.columns.flag(name, event[:1])


def ask_outcome_window(draft: Draft) -> None:
    """No file says how long its outcomes take, or when they were cut off."""
    if draft.settings.get("kind") == "ccf":
        draft.set("outcome_months", 0, "A CCF is known on the day of default.")
        return
    if not draft.has_dates:
        remark = "With no dates, every filled outcome is taken as final. Leave the others empty."
        draft.set("outcome_months", 0, remark)
        for key in ("event_date", "exit_date"):  # they count from a date
            draft.settings.pop(key, None)
            draft.remarks.pop(key, None)
        if "target" not in draft.settings:
            draft.ask("target", "Name the column that holds the outcome.")
        return
    target = str(draft.settings.get("target"))
    months = re.search(r"(?<![0-9])([0-9]{1,2})[_ ]?m", target, re.IGNORECASE)
    question = "How many months does an outcome take to be known?"
    if months:
        question += f" The name {target!r} suggests {int(months[1])}."
    if "event_date" not in draft.settings:
        question += (
            " Write 0 only if every filled outcome is final: open loans coded 0 flatter a model."
        )
    if "resolved" in draft.settings:
        question = "After how many months have most workouts closed? Such as 24."
    draft.ask("outcome_months", question)
    draft.ask(
        "outcomes_as_of",
        "Up to which day are the outcomes known? Write it as 2025-03-31. It is not needed if "
        "outcome_months is 0.",
    )


def gini_of(values: pl.Series, outcomes: pl.Series) -> float | None:
    """The Gini of `values` as a score, or None if the rows that have both hold one class."""
    both = pl.DataFrame({"rank": values, "y": outcomes}).drop_nulls()
    means = both.with_columns(pl.col("rank").rank()).group_by("y").mean().sort("y")["rank"]
    return 2 * (means[1] - means[0]) / both.height if len(means) == 2 else None


def _event_words(labels: pl.Series) -> list[str]:
    if labels.dtype != pl.String:
        return []
    distinct = labels.drop_nulls().unique().to_list()
    found = [text for text in distinct if "".join(words_of(text)) in _EVENTS.split()]
    letters = {text.lower() for text in distinct}
    return found if len(found) == 1 and (len(found[0]) > 1 or "g" in letters) else []
