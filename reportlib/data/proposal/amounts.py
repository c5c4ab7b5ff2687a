"""Recognise a file of defaults with realised and estimated LGDs or CCFs. For `init`."""

import polars as pl

from reportlib.data.amounts import share_beyond_lgd
from reportlib.data.proposal.draft import Draft, quoted_names
from reportlib.data.proposal.survey import suggests


def guess_amounts(draft: Draft) -> pl.Series | None:
    """If it is such a file, set its kind, its outcome and its score, and return the estimates."""
    values, n_distinct = draft.survey.values, draft.survey.n_distinct
    numbers = [
        name
        for name, column in values.items()
        if column.dtype == pl.Float64 and n_distinct[name] + column.has_nulls() > 2
    ]
    has_flag = any(n_distinct[name] == 2 for name in draft.unused("target"))
    has_realised = _named(_named(numbers, "lgd") + _named(numbers, "ccf"), "realised")
    if has_flag and (_named(numbers, "probability") or not has_realised):  # a PD with its LGD
        return None
    kinds = {
        kind: found for kind in ("lgd", "ccf") if (found := _realised_and_estimates(numbers, kind))
    }
    if not kinds and draft.unused("workout") and not _named(numbers, "probability"):
        kinds = _lone_lgd(numbers)
    if not kinds:
        return None
    (kind, (realised, estimates)), *others = kinds.items()
    besides = f' Add a second model with kind = "{others[0][0]}".' if others else ""
    draft.set("kind", kind, f"The file holds {kind.upper()}s, by its columns' names.{besides}")
    if len(realised) == 1:
        draft.take("target", realised[0], f"The realised value is taken to be {realised[0]!r}.")
    else:
        draft.ask("target", f"Name the column that holds the realised {kind.upper()}.", realised)
    score, *challengers = estimates
    draft.take("score", score, f"The estimate is taken to be {score!r}, by its name.")
    if share_beyond_lgd(values[score]) > 0.5:
        draft.set("score_unit", "percent", "Estimates and realised values look like percentages.")
    draft.take_challengers(challengers)
    _guess_workout_columns(draft, kind, numbers)
    return values[score]


def _realised_and_estimates(numbers: list[str], kind: str) -> tuple[list[str], list[str]] | None:
    """The columns that may hold the realised value, and the estimates. A bare name is either."""
    named = [name for name in _named(numbers, kind) if not suggests(name, "pool")]
    realised = _named(named, "realised")
    estimates = [name for name in _named(named, "estimated") if name not in realised]
    bare = [name for name in named if name not in (*realised, *estimates)]
    others = [name for name in numbers if name not in named]
    if estimates and not realised:
        realised = bare or _named(others, "realised")
    elif realised and not estimates:
        estimates = bare or _named(others, "estimated")
    elif not realised and (realised := _named(others, "realised")):
        estimates = bare
    return (realised, estimates) if estimates else None


def _lone_lgd(numbers: list[str]) -> dict[str, tuple[list[str], list[str]]]:
    """An LGD beside cures or losses. It is the estimate, unless another column is named so."""
    lgds, estimates = _named(numbers, "lgd"), _named(numbers, "estimated")
    if not lgds:
        return {}
    return {"lgd": (lgds, estimates) if estimates else ([], lgds)}


def _guess_workout_columns(draft: Draft, kind: str, numbers: list[str]) -> None:
    """The closing date and the exposure. What is known only after default is no feature."""
    values = draft.survey.values
    dates = [name for name in draft.unused("resolved") if values[name].dtype == pl.Date]
    if kind == "lgd" and dates:
        remark = f"A workout is taken to be open, and is not tested, while {dates[0]!r} is empty."
        draft.take("resolved", dates[0], remark)
    amounts = draft.unused("exposure" if kind == "lgd" else "undrawn")
    if amounts := [name for name in amounts if name in numbers and not suggests(name, "estimated")]:
        exposure = min(amounts, key=len)
        draft.take("exposure", exposure, f"{exposure!r} is taken as the exposure.")
    later = [
        name
        for hint in ("realised", "workout", "resolved", "lgd", "ccf", "exposure")
        for name in draft.unused(hint)
        if not suggests(name, "pool") and values[name].dtype != pl.Date
    ]
    if later:
        kept_out = quoted_names(list(dict.fromkeys(later)))
        draft.remarks["target"] += f" Known only after default, so not features: {kept_out}."
        draft.used.update(later)


def _named(names: list[str], hint: str) -> list[str]:
    """Those of `names` that have a word of `hint`, the shortest first."""
    return sorted((name for name in names if suggests(name, hint)), key=len)
