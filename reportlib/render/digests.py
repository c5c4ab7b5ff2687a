"""Hashes of figures that do not depend on the last digits, in which processors differ."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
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
        self._rounded: list[str] = []
        self._alternatives: dict[int, str] = {}
        for index, figure in enumerate(figures):
            nearest, *others = _roundings(figure)
            self._rounded.append(nearest)
            if others:
                self._alternatives[index] = others[0]
        self.hex = self._hash(())

    def matching(self, given: str) -> str | None:
        """The hash that starts with `given`, if figures on a boundary may round either way."""
        if len(given) < SHORT_HASH:
            return None
        return next((each for each in self._hashes() if each.startswith(given.lower())), None)

    def _hashes(self) -> Iterator[str]:
        sizes = range(len(self._alternatives) + 1)
        choices = chain.from_iterable(combinations(self._alternatives, size) for size in sizes)
        return map(self._hash, islice(choices, MAX_ROUNDINGS))

    def _hash(self, flipped: Sequence[int]) -> str:
        rounded = self._rounded.copy()
        for index in flipped:
            rounded[index] = self._alternatives[index]
        return hashlib.sha256(" ".join([self._facts, *rounded]).encode()).hexdigest()


def _roundings(figure: float | None) -> list[str]:
    """The figure as it is hashed, then the other way that it rounds within the tolerance."""
    if figure is None:
        return [""]
    margin = abs(figure) * RELATIVE_TOLERANCE + ABSOLUTE_TOLERANCE
    return list(dict.fromkeys(map(_round, (figure, figure - margin, figure + margin))))


def _round(figure: float) -> str:
    scaled = figure * _SCALE
    whole_digits = math.floor(math.log10(abs(scaled))) + 1 if scaled else 0
    digits = min(max(MIN_DIGITS, whole_digits), MAX_DIGITS)
    return f"{round(scaled, min(digits - whole_digits, MAX_DECIMALS)):z}"
