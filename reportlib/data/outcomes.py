"""Outcomes from a second source, joined to the scored rows by a key."""

from dataclasses import dataclass

import polars as pl

from reportlib.config import Model
from reportlib.config.sources import folded
from reportlib.data.assign import outcome_reader
from reportlib.data.cells.columns import Columns
from reportlib.data.cells.inferred import holds_dates
from reportlib.errors import DataError

LOST_EVENTS = "Events that match no scored row"
_TARGET, _MATCHED = "target", "matched"  # the keys' columns are numbered


@dataclass(frozen=True, slots=True)
class Joined:
    """The outcome of each scored row, whether its key was found, and the outcomes left over."""

    target: pl.Series
    matched: pl.Series
    counts: dict[str, int]


def join_outcomes(scored: Columns, known: Columns, model: Model) -> Joined:
    """Look up each row of `scored` in `known`. No row is lost or repeated."""
    assert model.outcomes
    rows, outcomes = _keys(scored, model), _keys(known, model)
    keys = rows.columns
    outcomes = outcomes.with_columns(outcome_reader(model)(known, model.target).alias(_TARGET))
    keyed = pl.all_horizontal(pl.col(keys).is_not_null())
    disagree = keyed & (pl.col(_TARGET).min().over(keys) < pl.col(_TARGET).max().over(keys))
    known.refuse(
        model.target,
        outcomes.select(disagree).to_series(),
        f"gives one key {'both' if model.traits.has_events else 'different'} outcomes",
        "Keep one outcome for each key, or add the date to outcomes.key.",
    )
    with_key = outcomes.filter(keyed)
    distinct = with_key.group_by(keys).agg(pl.col(_TARGET).max(), pl.lit(True).alias(_MATCHED))
    joined = rows.join(distinct, on=keys, how="left", maintain_order="left")
    matched = joined[_MATCHED].is_not_null()
    spare = distinct.join(rows, on=keys, how="anti")
    _check_match(rows.filter(~matched), spare.select(keys), matched.any(), model.outcomes.key)
    target = joined[_TARGET]
    if model.outcomes.unmatched == "no_event":
        has_key = rows.select(keyed).to_series()
        target = target.set(~matched & has_key, 0)
        matched = has_key
    counts = {
        "Outcomes with no key": outcomes.height - with_key.height,
        "Outcomes that repeat a key": with_key.height - distinct.height,
        "Outcomes that match no scored row": spare.height,
    }
    if model.outcomes.unmatched == "no_event":
        counts[LOST_EVENTS] = int((spare[_TARGET] == 1).sum())
    return Joined(target, matched, {cause: count for cause, count in counts.items() if count})


def _keys(columns: Columns, model: Model) -> pl.DataFrame:
    assert model.outcomes
    keys = [
        columns.period(name).cast(pl.String)
        if folded(name) == folded(model.period or "") or holds_dates(columns, name)
        else columns.identifier(name)
        for name in model.outcomes.key
    ]
    return pl.DataFrame({str(place): key for place, key in enumerate(keys)})


def _check_match(
    rows: pl.DataFrame, spare: pl.DataFrame, any_matched: bool, names: tuple[str, ...]
) -> None:
    """Refuse keys that fail to match because the two sources write them differently."""
    key = " and ".join(map(repr, names))
    for difference, bare in (
        (
            "has leading zeros in one source and not in the other",
            pl.all().str.strip_chars_start("0"),
        ),
        (
            "differs between the sources in letter case, spaces or punctuation",
            pl.all().str.to_lowercase().str.replace_all(r"[\W_]", "").str.strip_chars_start("0"),
        ),
    ):
        if rows.select(bare).join(spare.select(bare), on=rows.columns, how="semi").height:
            raise DataError(
                f"The key {key} {difference}, so that rows miss their outcomes. Export it as text, "
                "written in the same way in both."
            )
    if not any_matched:
        raise DataError(
            f"No outcome matches a scored row by {key}. Check that both sources write the key in "
            "the same way."
        )
