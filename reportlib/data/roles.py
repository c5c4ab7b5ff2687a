"""The names of a loaded frame's columns. Features keep their own; every other role has one here.

So a column with two roles, such as a feature that is a segment too, has a type for each.
"""

TARGET = "@target"  # Int8 for yes or no, Float64 for an amount; null where not known
SCORE = "@score"  # Float64 as in the source, null where missing
PERIOD = "@period"  # Date, integer or String as in the source, null where missing
ID = "@id"  # String
WEIGHT = "@weight"  # Float64, never null or negative
EXPOSURE = "@exposure"  # Float64, null where missing
GRADE = "@grade"  # Int16: the place on the scale, 0 being safest; null where missing
OVERRIDDEN = "@overridden"  # Boolean
OUTDATED = "@outdated"  # Boolean
IN_REFERENCE = "@in_reference"  # Boolean: with a reference named by column and value
IN_SCOPE = "@in_scope"  # Boolean: with `where`
MATCHED = "@matched"  # Boolean: with a second source of outcomes


def segment(column: str) -> str:
    """String, null where missing."""
    return f"@segment:{column}"


def challenger(column: str) -> str:
    """Like `SCORE`."""
    return f"@challenger:{column}"
