"""Hashes of figures that do not depend on the last digits, in which processors differ."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations, islice

from reportlib.config.commentary import SHORT_HASH

MIN_DIGITS, MAX_DIGITS, MAX_DECIMALS = 5, 7, 6
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-9, 1e-10
MAX_ROUNDINGS = 512
# Irrational, so that shares of round counts, such as 0.0428125, do not lie on rounding boundaries.
_SCALE = math.pi / 3


class Digest:
    """The SHA-256 of `facts`, which are exact JSON, and of `figures`, which are rounded."""

    def __init__(self, facts: object, figures: Iterable[float | None]) -> None:
        self._facts = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
        self._figures = list(figures)
        self._rounded = ["" if figure is None else _round(figure) for figure in self._figures]
        self.hex = self._hash(())

    def matching(self, given: str) -> str | None:
        """The hash that starts with `given`, if figures on a boundary may round either way."""
        if len(given) < SHORT_HASH:
            return None
        return next((each for each in self._hashes() if each.startswith(given.lower())), None)

    def _hashes(self) -> Iterator[str]:
        yield self.hex
        others = self._other_roundings
        choices = chain.from_iterable(combinations(others, n + 1) for n in range(len(others)))
        yield from map(self._hash, islice(choices, MAX_ROUNDINGS - 1))

    @cached_property
    def _other_roundings(self) -> list[tuple[int, str]]:
        """The index of each figure that rounds another way within the tolerance, and that way."""
        others = []
        for index, figure in enumerate(self._figures):
            if figure is not None:
                margin = abs(figure) * RELATIVE_TOLERANCE + ABSOLUTE_TOLERANCE
                ends = _round(figure - margin), _round(figure + margin)
                others += [(index, end) for end in ends if end != self._rounded[index]][:1]
        return others

    def _hash(self, changes: Sequence[tuple[int, str]]) -> str:
        rounded = self._rounded.copy()
        for index, other in changes:
            rounded[index] = other
        return hashlib.sha256(" ".join([self._facts, *rounded]).encode()).hexdigest()


def _round(figure: float) -> str:
    scaled = figure * _SCALE
    whole_digits = math.floor(math.log10(abs(scaled))) + 1 if scaled else 0
    digits = min(max(MIN_DIGITS, whole_digits), MAX_DIGITS)
    return f"{round(scaled, min(digits - whole_digits, MAX_DECIMALS)):z}"
