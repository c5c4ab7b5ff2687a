"""The names of a loaded frame's columns. Features keep their own; every other role has one here.

So a column with two roles, such as a feature that is a segment too, has a type for each.
"""

from collections.abc import Collection

import polars as pl

from reportlib.config import Model

TARGET = "@target"  # Int8 for yes or no, Float64 for an amount; null where not known
SCORE = "@score"  # Float64 as in the source, null where missing
PERIOD = "@period"  # Date, integer or String as in the source, null where missing
ID = "@id"  # String
WEIGHT = "@weight"  # Float64, never null or negative
EXPOSURE = "@exposure"  # Float64, null where missing
LGD = "@lgd"  # Float64, null where missing
GRADE = "@grade"  # Int16: the place on the scale, 0 being safest; null where missing
BAND = "@band"  # Int16: the ECB's segment of an estimated amount, if no pools stand for those
RESOLVED = "@resolved"  # Date, null while the workout is open at the cut-off
OVERRIDDEN = "@overridden"  # Boolean
OUTDATED = "@outdated"  # Boolean
GRADE_BEFORE = "@grade_before"  # like `GRADE`: before any override
TRANSFERRED = "@transferred"  # Boolean
DEFICIENT = "@deficient"  # Boolean
TECHNICAL_DEFAULT = "@technical_default"  # Boolean
LEFT_OUT = "@left_out"  # String: why an annual cohort has set the row aside
DECISION = "@decision"  # Boolean: approved; null where there is no decision
DECLINED_EVENT = "@declined_event"  # Boolean: declined, and yet marked as an event
IN_REFERENCE = "@in_reference"  # Boolean: with a reference named by column and value
IN_SCOPE = "@in_scope"  # Boolean: with `where`
POSITION = "@position"  # UInt32: the row in the files of a large book's features
MATCHED = "@matched"  # Boolean: with a second source of outcomes
EVENT_DATE = "@event_date"  # Date, null after the cut-off. Loading turns both into `FOLLOW_UP`
EXIT_DATE = "@exit_date"
BOTH_DATES = "@both_dates"  # Boolean: an exit date follows the event's
# Int16, as in `metrics.follow_up.FollowUp`; null where the row has no date or no match
FOLLOW_UP = MONTHS, ENDING, AGE = "@months", "@ending", "@age"


def segment(column: str) -> str:
    """A segment or a protected column. String, null where missing."""
    return f"@segment:{column}"


def horizon(months: int) -> str:
    """The cumulative PD at so many months. Like `SCORE`."""
    return f"@horizon:{months}"


def challenger(column: str) -> str:
    """Like `SCORE`."""
    return f"@challenger:{column}"


def is_overridden(columns: Collection[str]) -> pl.Expr | None:
    """Whether a rating is flagged as overridden or its grade was moved, if the `columns` tell."""
    signs = [pl.col(OVERRIDDEN)] * (OVERRIDDEN in columns)
    signs += [pl.col(GRADE) != pl.col(GRADE_BEFORE)] * (GRADE_BEFORE in columns)
    if not signs:
        return None
    is_known = pl.any_horizontal(sign.is_not_null() for sign in signs)
    return pl.when(is_known).then(pl.any_horizontal(signs).fill_null(False))


def source_names(model: Model) -> dict[str, str]:
    """The source's name for each role. Of a column with several roles, the first alone has it."""
    named = [
        *((name, name) for name in model.features if name != model.grade),
        (ID, model.id),
        (PERIOD, model.period),
        (TARGET, model.target or "event"),  # which dates alone may give
        (SCORE, model.score),
        (GRADE, model.grade),
        (WEIGHT, model.weight),
        (EXPOSURE, model.exposure),
        (LGD, model.lgd if isinstance(model.lgd, str) else None),
        (RESOLVED, model.resolved),
        (OVERRIDDEN, model.overridden),
        (OUTDATED, model.outdated),
        (GRADE_BEFORE, model.grade_before_override),
        (TRANSFERRED, model.transferred),
        (DEFICIENT, model.deficient),
        (DECISION, model.decision),
        *((challenger(name), name) for name in model.challengers),
        *((segment(name), name) for name in (*model.segments, *model.protected)),
    ]
    first_role: dict[str, str] = {}
    for role, name in named:
        if name:
            first_role.setdefault(name, role)
    return {role: name for name, role in first_role.items()}
