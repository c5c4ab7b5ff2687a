"""Read a source that several models name only once, with the columns of them all."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress

from reportlib.data.sources.headers import Wanted, count_matches
from reportlib.data.sources.raw import Part
from reportlib.errors import DataError

_MIN_MATCHES = 3  # of a model's columns, for the shared header to be the one that it would find


class SharedSources:
    """Keeps each source's parts until its last use. `uses` pair a source with wanted columns."""

    def __init__(self, uses: Iterable[tuple[Hashable, Sequence[str]]] = ()) -> None:
        self._wanted: dict[Hashable, list[str]] = {}
        self._uses_left: Counter[Hashable] = Counter()
        self._parts: dict[Hashable, list[Part]] = {}
        for source, names in uses:
            self._wanted[source] = list(dict.fromkeys([*self._wanted.get(source, ()), *names]))
            self._uses_left[source] += 1

    def columns(self, source: Hashable) -> Sequence[str]:
        """All that is wanted of a source."""
        return self._wanted.get(source, ())

    def parts(
        self, source: Hashable, wanted: Wanted, read: Callable[[Wanted], list[Part]]
    ) -> list[Part]:
        """What `read(wanted)` gives, perhaps with other models' columns too."""
        self._uses_left[source] -= 1
        has_later_use = self._uses_left[source] > 0
        if has_later_use and source not in self._parts:
            self._parts[source] = []
            with suppress(DataError):  # the fault may lie in another model's column
                self._parts[source] = read(self._wanted[source])
        parts = self._parts[source] if has_later_use else self._parts.pop(source, [])
        is_same = wanted and parts and all(_has_same_header(part, wanted) for part in parts)
        return parts if is_same else read(wanted)


def _has_same_header(part: Part, wanted: Sequence[str]) -> bool:
    """Whether `wanted` alone would lead to the same sheet and header."""
    return not part.sheet and count_matches(part.header, wanted) >= min(_MIN_MATCHES, len(wanted))
