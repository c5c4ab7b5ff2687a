"""Guess the settings that decide a result: outcome, score, periods and reference. For `init`."""

import re
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from reportlib.data.cells.flags import flag_words, yes_or_no
from reportlib.data.cells.text import quoted
from reportlib.data.proposal.survey import Survey, first_of_month_order, hint_rank, words_of
from reportlib.errors import InputError
from reportlib.periods import Frequency, Period, parse_periods

_EVENTS = "bad b default defaulted d chargedoff fraud schlecht ausfall ausgefallen mauvais defaut"
_REFERENCES = "reference ref referenz test validation holdout development dev train training"
_ENOUGH_EVENTS = 30  # in a typical period
_MAX_PERIODS = 40


@dataclass
class Draft:
    """Settings in the making. A setting whose value is None is left for the user to fill in."""

    found: Survey
    settings: dict[str, object] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def set(self, key: str, value: object, remark: str = "") -> None:
        self.settings[key] = value
        if remark:
            self.remarks[key] = remark

    def take(self, key: str, column: str, remark: str = "") -> None:
        self.set(key, column, remark)
        self.used.add(column)

    def free(self, hint: str) -> list[str]:
        """The columns named like `hint` that have no role yet."""
        return [name for name in self.found.named(hint) if name not in self.used]


def guess_target(draft: Draft) -> pl.Series | None:
    """Returns the outcomes as 0 and 1, if the event is clear."""
    values = draft.found.values
    kinds = {name: column.drop_nulls().n_unique() for name, column in values.items()}
    binary = [name for name in values if kinds[name] == 2]
    named = [name for name in draft.free("target") if 2 <= kinds[name] <= 5]
    named += [name for name in binary if _event_words(values[name]) or "status" in words_of(name)]
    named = sorted(dict.fromkeys(named), key=lambda name: kinds[name] > 2)
    if not named and len(binary) != 1:
        choices = f" Columns with two values: {_names(binary)}." if binary else ""
        draft.set("target", None, f"Name the column that holds the outcome.{choices}")
        return None
    name, *others = named or binary
    why = "by its name or values" if named else "as the only column with two values"
    besides = f" Other candidates, kept out of the features: {_names(others)}." if others else ""
    draft.take("target", name, f"The outcome is taken to be {name!r}, {why}.{besides}")
    draft.used.update(others)
    labels = draft.found.columns.label(name)
    words = flag_words(labels.unique()).drop_nulls()
    is_flag = not yes_or_no(words).has_nulls()
    if event := _event_words(labels) if len(words) == 2 else []:
        draft.set("event", event[0], f"Of {quoted(labels)}, the event is taken to be {event[0]!r}.")
    elif is_flag and hint_rank(name, "opposite") is None:
        draft.remarks["target"] += " 1, yes or true is the event; if not, set event."
    else:
        unknown = " List values that mean not known under missing." if len(words) > 2 else ""
        draft.set("event", None, f"Say which of {quoted(labels)} is the event.{unknown}")
        if is_flag:  # it would run, with 1 as the event
            draft.set("target", None, f'Write "{name}" here once event is set.')
        return None
    return draft.found.columns.flag(name, event[:1])


def guess_score(draft: Draft, outcomes: pl.Series | None) -> pl.Series | None:
    """Returns the score, turned so that higher is riskier."""
    values = draft.found.values
    numeric = [n for n, c in values.items() if c.dtype == pl.Float64 and n not in draft.used]
    varied = [name for name in numeric if values[name].drop_nulls().n_unique() > 2]
    # A few values outside 0 to 1 are faults, for `check` to name.
    shares = [n for n in varied if values[n].is_between(0, 1).sum() > 0.95 * values[n].count()]
    named = [name for name in draft.free("score") if name in varied]
    for name, problem in draft.found.unreadable.items():
        if hint_rank(name, "score") is not None and not set(named) & set(shares):
            draft.set("score", None, f"If the score is {name!r}, mend it first. {problem}")
            return None
    candidates = sorted(named, key=lambda name: name not in shares) or shares
    if not named and len(shares) != 1:
        choices = f" Columns from 0 to 1: {_names(shares)}." if shares else ""
        draft.set("score", None, f"Name the column that holds the model's score.{choices}")
        return None
    name, *others = candidates
    why = "by its name" if named else "as the only column from 0 to 1"
    draft.take("score", name, f"The score is taken to be {name!r}, {why}.")
    rises = _rises_with(values[name], outcomes)
    if name in shares:
        doubt = " But events have LOWER values: check target and event." if rises is False else ""
        remark = f"It lies from 0 to 1, so it is taken as the probability of the event.{doubt}"
        draft.set("score_kind", "probability", remark)
        if rivals := [other for other in others if other in shares]:
            draft.set("challengers", rivals, f"Compared with it as challengers: {_names(rivals)}.")
            draft.used.update(rivals)
    elif rises is None:
        remark = 'It is no probability: write "higher_is_riskier" or "higher_is_safer".'
        draft.set("score_kind", None, remark)
    else:
        percent = rises and values[name].is_between(0, 100).all()
        draft.set(
            "score_kind",
            "higher_is_riskier" if rises else "higher_is_safer",
            f"It is no probability, and events have {'higher' if rises else 'lower'} scores in "
            "this data. Confirm the direction from the model's documents: the data would hide an "
            "inverted model."
            + " If it is a PD in percent, divide it by 100 to have calibration tested."
            * percent,
        )
    return -values[name] if rises is False and name not in shares else values[name]


def guess_periods(draft: Draft, outcomes: pl.Series | None) -> None:
    """The period column, its frequency and the reference."""
    found = draft.found
    dates = [name for name, column in found.values.items() if column.dtype == pl.Date]
    named = draft.free("period") + [
        n for n in found.unreadable if hint_rank(n, "period") is not None
    ]
    named = [name for name in named if name not in draft.used]
    candidates = list(dict.fromkeys(named + dates))
    read = {name: _read_period(name, found) for name in candidates}
    # Calendar periods first, then dates with a fault, then plain numbers such as 1, 2, 3.
    ranks = {name: _period_rank(name, read[name], dates) for name in candidates}
    usable = sorted((name for name in candidates if ranks[name] < 3), key=ranks.__getitem__)
    if not usable:
        draft.set("period", None, "Name the column that holds the date or period of each score.")
        draft.set("reference", None, 'Name the reference, as in { until = "2023-Q4" }.')
        return
    name, others = usable[0], [other for other in dates if other != usable[0]]
    besides = f" Other dates: {_names(others)}." if others else ""
    draft.take("period", name, f"Rows are dated by {name!r}.{besides}")
    column = read[name]
    if isinstance(column, str) and (order := first_of_month_order(found.columns.raw.frame[name])):
        remark = "The dates fit two orders. This one makes each the first of a month."
        draft.set("date_order", order, remark)
        found.columns.date_order = order
        column = _read_period(name, found)
    if isinstance(column, str):
        draft.set("date_order" if "date_order" in column else "period", None, column)
        draft.set("reference", None, 'Name the reference, as in { until = "2023-Q4" }.')
        return
    periods = _guess_frequency(draft, column, outcomes)
    _guess_reference(draft, column, periods, outcomes)


def guess_window(draft: Draft) -> None:
    """No file says when its outcomes were cut off, so this is an assumption and says so."""
    months = re.search(r"([0-9]{1,2})_?m", str(draft.settings["target"]), re.IGNORECASE)
    draft.set(
        "outcome_months",
        0,
        "ASSUMED: every filled outcome is final. If open loans are coded 0, recent periods will "
        f"look too good: set outcome_months (such as {int(months[1]) if months else 12}) and the "
        "data's cut-off, outcomes_as_of = YYYY-MM-DD.",
    )


def _event_words(labels: pl.Series) -> list[str]:
    if labels.dtype != pl.String:
        return []
    distinct = labels.drop_nulls().unique().to_list()
    found = [text for text in distinct if "".join(words_of(text)) in _EVENTS.split()]
    letters = {text.lower() for text in distinct}
    return found if len(found) == 1 and (len(found[0]) > 1 or "g" in letters) else []


def _rises_with(score: pl.Series, outcomes: pl.Series | None) -> bool | None:
    if outcomes is None:
        return None
    both = pl.DataFrame({"score": score, "y": outcomes}).drop_nulls()
    means = both.with_columns(pl.col("score").rank()).group_by("y").mean().sort("y")["score"]
    return means[1] > means[0] if len(means) == 2 else None


def _read_period(name: str, found: Survey) -> pl.Series | str:
    """The column's dates or labels, or else what is wrong with them."""
    try:
        column = found.columns.period(name)
        parse_periods(column.unique().drop_nulls().sort().to_list())
    except InputError as error:
        return str(error)
    return column


def _period_rank(name: str, column: pl.Series | str, dates: list[str]) -> int:
    if isinstance(column, str):
        return 0 if name in dates else 3
    periods = set(parse_periods(column.unique().drop_nulls().sort().to_list()))
    if len(periods) < 2:
        return 3
    if min(periods).last_day:
        return 0
    telling = {"period", "periode", "month", "quarter", "snapshot", "week"}
    return 2 if words_of(name)[0] in telling and len(periods) <= 10 * _MAX_PERIODS else 3


def _guess_frequency(
    draft: Draft, column: pl.Series, outcomes: pl.Series | None
) -> dict[date | str, Period]:
    """The shortest frequency that gives a readable number of periods, with enough events."""
    values = column.unique().drop_nulls().sort().to_list()
    periods = parse_periods(values)
    kinds: list[Frequency] = ["month", "quarter", "year"]
    own = periods[0].kind
    if own not in ("day", "week", *kinds):
        return dict(zip(values, periods, strict=True))
    steps = [(kind, parse_periods(values, kind)) for kind in kinds if _is_longer(kind, own)]
    if own == "week" or (own == "day" and len(set(steps[0][1])) < 3):
        steps.insert(0, ("week", parse_periods(values, "week")))
    events = pl.DataFrame({"at": column, "y": 1 if outcomes is None else outcomes})
    frequency, periods = steps[0]
    for longer in steps[1:]:
        positions = pl.col("at").replace_strict(values, [p.position for p in periods], default=None)
        typical = events.drop_nulls().group_by(positions).agg(pl.col("y").sum())["y"].median()
        enough = isinstance(typical, float) and typical >= _ENOUGH_EVENTS
        if (enough and len(set(periods)) <= _MAX_PERIODS) or len(set(longer[1])) < 4:
            break
        frequency, periods = longer
    span = f"{len(set(periods))} periods, from {min(periods).label} to {max(periods).label}"
    draft.set("frequency", frequency, f"By {frequency} there are {span}.")
    return dict(zip(values, periods, strict=True))


def _is_longer(kind: str, own: str) -> bool:
    order = ["day", "week", "month", "quarter", "year"]
    return order.index(kind) >= order.index(own)


def _guess_reference(
    draft: Draft, column: pl.Series, periods: dict[date | str, Period], outcomes: pl.Series | None
) -> None:
    ordered = sorted(set(periods.values()))
    for name in draft.free("sample"):
        labels = draft.found.values[name]
        if labels.dtype != pl.String:
            continue
        by_word = {text.casefold(): text for text in labels.unique().drop_nulls().sort()}
        for value in (by_word[word] for word in _REFERENCES.split() if word in by_word):
            draft.used.add(name)
            dated = column.filter(labels == value).unique().drop_nulls()
            if len(dated) and max(periods[at] for at in dated) < ordered[-1]:
                remark = f"Later periods are compared with the rows where {name!r} is {value!r}."
                draft.set("reference", {"column": name, "value": value}, remark)
                return
    if outcomes is not None and outcomes.count() and column.filter(outcomes.is_not_null()).count():
        last = max(
            periods[at] for at in column.filter(outcomes.is_not_null()).unique().drop_nulls()
        )
        ordered = [period for period in ordered if period <= last]
    until = ordered[max(len(ordered) // 3 - 1, 0)].label
    draft.set(
        "reference",
        {"until": until},
        f"Later periods are compared with those up to {until}, the first third of the data. It is "
        "better to name the sample on which the model was approved.",
    )


def _names(names: list[str]) -> str:
    return ", ".join(map(repr, names[:8])) + ", ..." * (len(names) > 8)
