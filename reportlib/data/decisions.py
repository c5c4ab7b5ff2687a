"""The columns of `decision` and `protected`, and the outcomes that a declined row cannot have."""

from collections.abc import Iterable

import polars as pl

from reportlib.config import Model
from reportlib.config.scorecard import is_scorecard
from reportlib.data import roles
from reportlib.data.cells.columns import Columns
from reportlib.data.cells.flags import flag_words, yes_or_no
from reportlib.data.cells.text import only_where, quoted, tidy_labels, unread, without_case
from reportlib.data.limits import MAX_SEGMENTS, check_limit
from reportlib.errors import DataError

DECLINED_EVENTS = "Declined rows that are marked as events, whose outcomes are not used"
_CUTOFF_MARGIN = 0.1  # of the scores' range: those who fail the cut-off may have no score on file
_WORDS = dict.fromkeys(("approved", "approve", "accepted", "accept", "booked"), "yes")
_WORDS |= dict.fromkeys(("declined", "decline", "rejected", "reject", "denied"), "no")


def read_decision(columns: Columns, name: str) -> pl.Series:
    """True for a row that was approved, and null for one with no decision."""
    cells = columns.cells(name)
    distinct = cells.unique().drop_nulls()
    words = flag_words(distinct).replace(_WORDS)
    flags = yes_or_no(words)
    columns.refuse(
        name,
        cells.is_in(distinct.filter(unread(words, flags)).implode()),
        "must hold 1 and 0, yes and no or approved and declined, but does not",
        "Leave rows with no decision, such as withdrawn ones, out with where.",
    )
    if not flags.any():
        raise DataError(f"Column {name!r} approves no row. It must be 1 or yes for an approval.")
    return cells.replace_strict(distinct, flags, default=None)


def read_protected(columns: Columns, name: str, compared: str) -> pl.Series:
    """The groups' labels, among which must be the one that the others are `compared` with."""
    labels = columns.category(name)
    fix = "Group its values, such as ages into bands."
    check_limit(labels.n_unique(), MAX_SEGMENTS, f"The protected column {name!r}", "values", fix)
    if not is_group(labels.unique(), compared).any():
        raise DataError(
            f"Column {name!r} never holds {compared!r}, which protected names as the group to "
            f"compare with. It holds {quoted(labels) or 'nothing'}."
        )
    return labels


def is_group(labels: pl.Series, group: str) -> pl.Series:
    """Whether each label is the `group` of the settings, in any spelling.

    Examples
    --------
    >>> is_group(pl.Series(["true", "false", None]), "Yes").to_list()
    [True, False, False]
    """
    keys = without_case(pl.concat([tidy_labels(pl.Series([group]), ()), labels]))
    if (flags := yes_or_no(keys)).count() == keys.count():
        keys = flags
    return (keys[1:] == keys[0]).fill_null(False)


def without_declined_outcomes(rows: dict[str, pl.Series], model: Model) -> dict[str, pl.Series]:
    """A declined row has no loan to default on. One that is coded 0 would count as good."""
    if roles.DECISION not in rows or roles.TARGET not in rows:
        return rows
    is_kept, outcomes = rows[roles.DECISION].fill_null(True), rows[roles.TARGET]
    if outcomes.count() and not outcomes.filter(is_kept).count():
        raise DataError(
            f"Only the rows that column {model.decision!r} declines have outcomes. It must be 1 or "
            "yes for an approval."
        )
    hidden = (role for role in (roles.TARGET, *roles.FOLLOW_UP) if role in rows)
    marked = {roles.DECLINED_EVENT: ~is_kept & (outcomes == 1).fill_null(False)}
    return rows | marked | {role: only_where(rows[role], is_kept) for role in hidden}


def check_cutoff(scores: Iterable[pl.Series], model: Model) -> None:
    """Refuse a scorecard's cut-off that lies well outside its scores, as one on another scale."""
    if model.cutoff is None or not is_scorecard(model):
        return
    ends = pl.Series([end for each in scores for end in (each.min(), each.max())], dtype=pl.Float64)
    lowest, highest = ends.drop_nulls().sort()[[0, -1]]
    margin = _CUTOFF_MARGIN * (highest - lowest)
    if not lowest - margin <= model.cutoff <= highest + margin:
        raise DataError(
            f"cutoff is {model.cutoff:g}, but the scores in {model.score!r} run from about "
            f"{lowest:.3g} to {highest:.3g}, so all rows would lie on one side of it. Give it on "
            "the scale of the score."
        )
