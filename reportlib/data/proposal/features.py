"""Choose the columns that a report may print: features and segments. For `init`."""

import polars as pl

from reportlib.data.cells.flags import flag_words, yes_or_no
from reportlib.data.limits import MAX_FEATURES
from reportlib.data.proposal.draft import Draft
from reportlib.data.proposal.outcome import gini_of
from reportlib.data.proposal.survey import suggests, words_of

_MAX_CATEGORIES = 20  # more labels than this may be names, whatever the column is called
_MAX_SEGMENT_VALUES = 12
_QUANTILE_BINS = 10
_MAX_GINI = 0.9  # no single input of a credit model ranks better
_PROPER_NAME = r"^\p{Lu}[\pL.'&-]*,?(?: [\pL.'&-]+)* \p{Lu}[\pL.'&-]*$"


def guess_features(draft: Draft, outcomes: pl.Series | None) -> None:
    """Set the features and segments, and ask about each column that it may be wrong to print."""
    survey = draft.survey
    features, unusable, doubtful = [], [], []
    for name, column in survey.values.items():
        if name in draft.used:
            continue
        if column.dtype == pl.Date or not column.count():
            unusable.append(f"{name!r} ({'dates' if column.dtype == pl.Date else 'empty'})")
        elif doubt := _reason_to_ask(name, column, outcomes):
            doubtful.append(f"{name!r} ({doubt})")
        else:
            features.append(name)
    _guess_segments(draft, features)
    remark = f"Columns watched for drift: {min(len(features), MAX_FEATURES)}."
    remark += " Remove any that the model does not use, or that was recorded after the score."
    if unusable:
        remark += f" Left out: {', '.join(unusable)}."
    for name, problem in survey.unreadable.items():
        if name not in draft.used:
            remark += f" Left out until it can be read: {problem}"
    draft.set("features", features[:MAX_FEATURES], remark)
    if doubtful:
        draft.doubts["features"] = (
            "Add any of these that the model uses, and whose values may be printed: "
            f"{', '.join(doubtful)}."
        )
    _guess_codes(draft, features[:MAX_FEATURES])


def is_key(name: str, column: pl.Series) -> bool:
    """Whether a column's name and values both say that it identifies customers or loans."""
    if column.dtype != pl.String and not _is_whole(column):
        return False
    words = words_of(name)
    by_name = _has(words[-1:], "key") or words[:1] in (["id"], ["numero"])
    if len(words) == 1 and column.dtype == pl.String:  # a number called LOAN is an amount
        by_name |= _has(words, "id") or _has(words, "customer")
    return by_name and column.n_unique() > min(_MAX_CATEGORIES, len(column) / 50)


def is_flag(column: pl.Series) -> bool:
    """Whether every filled cell means yes or no."""
    words = flag_words(column.unique()).drop_nulls()
    return len(words) > 0 and not yes_or_no(words).has_nulls()


def _reason_to_ask(name: str, column: pl.Series, outcomes: pl.Series | None) -> str | None:
    """Why the column may be no input of the model, or may not be printed."""
    words = words_of(name)
    if is_key(name, column) or _may_identify(words, column):
        return "may identify people or firms"
    if _has(words, "protected"):
        return "a protected characteristic"
    if _has(words, "process") and column.n_unique() <= _MAX_SEGMENT_VALUES:
        return "describes the process"
    if outcomes is not None and _leaks_outcome(column, outcomes):
        return "all but equals the outcome"
    return None


def _may_identify(words: list[str], column: pl.Series) -> bool:
    n_distinct = column.n_unique()
    if column.dtype != pl.String:
        is_counter = n_distinct == len(column) and column.is_sorted()
        is_named = _has(words[-1:], "personal") or (len(words) == 1 and _has(words, "customer"))
        is_named &= not _has(words, "duration")  # as in months at address
        return _is_whole(column) and (is_counter or (is_named and n_distinct > _MAX_CATEGORIES))
    if n_distinct > _MAX_CATEGORIES:
        return True
    if is_flag(column) or (_has(words, "class") and not _has(words[-1:], "personal")):
        return False
    like_names = column.unique().str.contains(_PROPER_NAME).sum() > 0.75 * n_distinct
    return like_names or _has(words, "personal") or _has(words[-1:], "customer")


def _leaks_outcome(column: pl.Series, outcomes: pl.Series) -> bool:
    """Whether the column's values, or its being empty, rank the outcomes almost perfectly."""
    rows = pl.DataFrame({"value": column, "y": outcomes}).gather_every(len(column) // 50_000 + 1)
    value = pl.col("y").mean().over("value") if column.dtype == pl.String else pl.col("value")
    scores = rows.select(value.alias("filled"), pl.col("value").is_null().cast(pl.Int8))
    return any(abs(gini_of(score, rows["y"]) or 0) > _MAX_GINI for score in scores)


def _guess_segments(draft: Draft, features: list[str]) -> None:
    values = draft.survey.values
    segments = [
        name
        for name in draft.unused("segment")
        if name in features
        and values[name].dtype == pl.String
        and 2 <= values[name].n_unique() <= _MAX_SEGMENT_VALUES
    ]
    if segments:
        draft.set("segments", segments[:3], "Results are also given for each value of these.")


def _guess_codes(draft: Draft, features: list[str]) -> None:
    survey = draft.survey
    codes = [
        name
        for name in features
        if name in survey.codes
        or (_has(words_of(name)[-1:], "code") and _is_whole(survey.values[name]))
    ]
    if codes:
        remark = f"The numbers in {', '.join(map(repr, codes))} are taken as codes."
        draft.set("categorical", codes, remark)
    if unclear := [n for n in features if n not in codes and _may_be_codes(survey.values[n])]:
        draft.set(
            "categorical", codes, draft.remarks.get("categorical", "None is known to be a code.")
        )
        draft.doubts["categorical"] = (
            "Add any of these whose numbers are codes, such as branches, and not amounts: "
            f"{', '.join(map(repr, unclear))}."
        )
    kept = {*features, *(value for value in draft.settings.values() if isinstance(value, str))}
    if missing := {name: words for name, words in survey.missing.items() if name in kept}:
        said = "; ".join(f"{', '.join(map(repr, w))} in {name!r}" for name, w in missing.items())
        draft.set("missing", missing, f"Among numbers, these words are taken as empty: {said}.")


def _may_be_codes(column: pl.Series) -> bool:
    """Whether whole numbers all have one length, of three or more digits, and would share bins."""
    if not _is_whole(column) or column.n_unique() <= _QUANTILE_BINS or (column < 100).any():
        return False
    return column.drop_nulls().log10().floor().n_unique() == 1


def _has(words: list[str], hint: str) -> bool:
    return suggests(" ".join(words), hint)


def _is_whole(column: pl.Series) -> bool:
    return column.dtype == pl.Float64 and (column % 1 == 0).all()
