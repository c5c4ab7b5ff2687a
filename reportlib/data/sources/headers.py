"""Find the header among a table's first rows, and the wanted columns in the header."""

import re
from collections import defaultdict
from collections.abc import Sequence

from reportlib.config.sources import folded
from reportlib.data.limits import MAX_COLUMNS, check_limit
from reportlib.errors import DataError

HEAD_ROWS = 100  # the header is looked for in so many rows

_RESERVED = re.compile(r"\*|\^.*\$|@.*", re.DOTALL)  # Polars' patterns, and the names in `roles`

Wanted = Sequence[str] | None  # None wants every column that has a name


def count_matches(header: Sequence[str], wanted: Wanted) -> int:
    """How many of the wanted columns `header` has."""
    return len(set(map(folded, wanted)) & set(map(folded, header))) if wanted else 0


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> int:
    """The position of the header: the first row that names the most of the wanted columns.

    Failing that, it is the first row that is about as full as the fullest, since a title or an
    export's preamble fills few cells.
    """
    sought, matches = set(map(folded, wanted or ())), [0] * len(rows)
    for position, row in enumerate(rows if sought else ()):
        matches[position] = len(sought.intersection(map(folded, row)))
        if matches[position] == len(sought):
            return position
    if max(matches) > 1:
        return matches.index(max(matches))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    enough = 0.7 * max(filled)
    return next(i for i, count in enumerate(filled) if count >= enough)


def find_columns(header: Sequence[str], wanted: Wanted, source: str) -> dict[str, int]:
    """The position in `header` of each wanted column that it has. An exact name comes first."""
    check_limit(len(header), MAX_COLUMNS, source, "columns", "Export only those that are used.")
    names = [" ".join(name.split()) for name in header]
    alike = defaultdict(list)
    for position, name in enumerate(names):
        alike[folded(name)].append(position)
    if wanted is None:
        return {
            name: position
            for position, name in enumerate(names)
            if name
            and not _RESERVED.fullmatch(name)
            and sum(names[other] == name for other in alike[folded(name)]) == 1
        }
    found = {}
    for name in wanted:
        if _RESERVED.fullmatch(name):
            raise DataError(
                f"A column cannot be called {name!r}: *, ^...$ and names that start with @ have a "
                "meaning of their own. Rename it."
            )
        close = alike.get(folded(name), [])
        positions = [i for i in close if name in (header[i], names[i])] or close
        if len(positions) > 1:
            raise DataError(
                f"{source} has more than one column called {name!r}: columns "
                f"{positions[0] + 1} and {positions[1] + 1}. Rename or remove one."
            )
        if positions:
            found[name] = positions[0]
    return found
