"""Guess the periods and the reference. For `init`."""

from datetime import date

import polars as pl

from reportlib.data.proposal.draft import Draft, quoted_names
from reportlib.data.proposal.survey import Survey, first_of_month_order, suggests, words_of
from reportlib.errors import InputError
from reportlib.periods import Frequency, Period, parse_periods

_REFERENCES = "reference ref referenz test validation holdout development dev train training"
_TRAINING = ("train", "training", "development", "dev")
_NAME_THE_REFERENCE = (
    'Name the reference: { until = "2023-Q4" }, { column = "sample", value = "train" } or '
    '{ data = "development.csv" }.'
)
_ENOUGH_EVENTS = 30  # in a typical period
_MAX_PERIODS = 40
# How well a column serves as the period, best first.
_CALENDAR, _NUMBERED, _UNUSABLE = range(3)


def guess_periods(draft: Draft, outcomes: pl.Series | None) -> None:
    """The period column, its frequency and the reference."""
    survey = draft.survey
    dates = [name for name, column in survey.values.items() if column.dtype == pl.Date]
    dates = [name for name in dates if name not in draft.used]
    named = draft.unused("period") + [n for n in survey.unreadable if suggests(n, "period")]
    named = [name for name in named if name not in draft.used]
    candidates = list(dict.fromkeys(named + dates))
    read = {name: _read_period(name, survey) for name in candidates}
    ranks = {name: _period_rank(name, read[name], dates) for name in candidates}
    usable = [name for name in candidates if ranks[name] != _UNUSABLE]
    if not usable and _guess_undated_reference(draft):
        return
    dated = [name for name in usable if ranks[name] == _CALENDAR]
    snapshots = [name for name in dated if suggests(name, "snapshot")]
    # Where every row has defaulted, the date of that is the row's own.
    defaults = [] if draft.has_events else [n for n in dated if suggests(n, "event_date")]
    usable = defaults or snapshots or dated or usable
    if len(usable) != 1 or (suggests(usable[0], "target") and not defaults):
        question = "Name the column that holds the date or period of each score, if there is one."
        draft.ask("period", question, usable)
        draft.ask("reference", _NAME_THE_REFERENCE)
        return
    name, others = usable[0], [other for other in dates if other != usable[0]]
    besides = f" Other dates: {quoted_names(others)}." if others else ""
    draft.take("period", name, f"Rows are dated by {name!r}.{besides}")
    column = read[name]
    if isinstance(column, str) and (order := first_of_month_order(survey.columns.raw.frame[name])):
        remark = "The dates fit two orders. This one makes each the first of a month."
        draft.set("date_order", order, remark)
        survey.columns.date_order = order
        column = _read_period(name, survey)
    if isinstance(column, str):
        draft.set("date_order" if "date_order" in column else "period", None, column)
        draft.ask("reference", _NAME_THE_REFERENCE)
        return
    periods = _guess_frequency(draft, column, outcomes)
    draft.has_dates = all(period.last_day for period in periods.values())
    _guess_reference(draft, column, periods, outcomes)


def _read_period(name: str, survey: Survey) -> pl.Series | str:
    """The column's dates or labels, or else what is wrong with them."""
    try:
        column = survey.columns.period(name)
        parse_periods(column.unique().drop_nulls().sort().to_list())
    except InputError as error:
        return str(error)
    return column


def _period_rank(name: str, column: pl.Series | str, dates: list[str]) -> int:
    if isinstance(column, str):
        return _CALENDAR if name in dates else _UNUSABLE
    periods = set(parse_periods(column.unique().drop_nulls().sort().to_list()))
    if len(periods) < 2:
        return _UNUSABLE
    if min(periods).last_day:
        return _CALENDAR
    period_words = {"period", "periode", "month", "quarter", "snapshot", "week"}
    is_numbered = words_of(name)[0] in period_words and len(periods) <= 10 * _MAX_PERIODS
    return _NUMBERED if is_numbered else _UNUSABLE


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
    steps = [(kind, parse_periods(values, kind)) for kind in kinds if _is_at_least(kind, own)]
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


def _is_at_least(kind: str, own: str) -> bool:
    order = ["day", "week", "month", "quarter", "year"]
    return order.index(kind) >= order.index(own)


def _guess_reference(
    draft: Draft, column: pl.Series, periods: dict[date | str, Period], outcomes: pl.Series | None
) -> None:
    ordered = sorted(set(periods.values()))
    for name, value in _sample_labels(draft):
        dated = column.filter(draft.survey.values[name] == value).unique().drop_nulls()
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


def _guess_undated_reference(draft: Draft) -> bool:
    """Returns whether a column divides a file with no dates into a reference and other rows."""
    for name, value in _sample_labels(draft):
        labels = draft.survey.values[name].drop_nulls().unique().sort()
        training = [label for label in labels if label.casefold() in _TRAINING]
        others = [label for label in labels if label != value and label not in training]
        if not others:  # the test sample is what is judged
            continue
        remark = f"There is no date, so the other rows are compared with those of {value!r}."
        draft.set("reference", {"column": name, "value": value}, remark)
        if left_out := [f"'{label}'" for label in training if label != value]:
            column = name.replace('"', '""')
            where = f'"{column}" NOT IN ({", ".join(left_out)})'
            draft.set("where", where, "Training rows are left out, since they flatter a model.")
        draft.has_dates = False
        return True
    return False


def _sample_labels(draft: Draft) -> list[tuple[str, str]]:
    """Each column and value that may mark the reference, likeliest first. Marks the column used."""
    found = []
    for name in draft.unused("sample"):
        labels = draft.survey.values[name]
        if labels.dtype == pl.String:
            by_word = {text.casefold(): text for text in labels.unique().drop_nulls().sort()}
            found += [(name, by_word[word]) for word in _REFERENCES.split() if word in by_word]
    draft.used.update(name for name, _ in found)
    return found
