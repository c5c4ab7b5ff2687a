"""Pass over the columns of a large book a few at a time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MAX_HELD_CELLS = 60_000_000  # values of features: a book with more is large
BATCH_CELLS = 12_000_000  # values that are in memory together, in a pass over all columns

T = TypeVar("T")
R = TypeVar("R")


def is_large(rows: int, features: int) -> bool:
    """Whether so many features are not to be held in memory together."""
    return rows * features > MAX_HELD_CELLS


def column_batches(names: Sequence[str], rows: int) -> list[Sequence[str]]:
    """`names` in runs that may be in memory together. Those of a small table are one run."""
    size = max(1, BATCH_CELLS // max(rows, 1))
    return [names[start : start + size] for start in range(0, len(names), size)]


def two_at_a_time(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Like `map`, with the next result under way in a thread. More would take more memory."""
    if len(items) < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(2) as pool:
        running = deque([pool.submit(function, items[0])])
        for item in items[1:]:
            running.append(pool.submit(function, item))
            yield running.popleft().result()
        yield running.popleft().result()
