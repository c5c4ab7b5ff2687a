"""How ratings come about. Source: ECB validation reporting instructions, 2.5.2."""

from dataclasses import dataclass

import numpy as np

from reportlib.metrics.calibration_design import as_cohort
from reportlib.metrics.inputs import Column, as_binary, check_lengths

_EXCLUSIONS = ("outdated", "transferred", "deficient")


@dataclass(frozen=True, slots=True)
class ProcessItem:
    """The customers with one flag. `share` and `mean_pd` are None where they have no base."""

    customers: int
    share: float | None
    mean_pd: float | None
    defaults: int


@dataclass(frozen=True, slots=True)
class RatingProcess:
    """The customers before and after exclusions, and an item for each flag that was given."""

    before: int
    after: int
    items: dict[str, ProcessItem]


def rating_process(
    y: Column,
    pd: Column,
    *,
    outdated: Column | None = None,
    transferred: Column | None = None,
    deficient: Column | None = None,
    override: Column | None = None,
    technical_default: Column | None = None,
) -> RatingProcess:
    """The ECB's rating process statistics, from flags coded 0 and 1.

    Outdated, transferred and deficient ratings are excluded in that order, each customer once,
    and are shares of the whole portfolio. Overrides and technical defaults are shares of the rest.

    Examples
    --------
    >>> old, changed = [1, 0, 0, 0, 0], [1, 1, 0, 0, 0]
    >>> process = rating_process([0] * 5, [0.1] * 5, outdated=old, override=changed)
    >>> process.items["outdated"].share, process.items["override"].share
    (0.2, 0.25)
    """
    cohort = as_cohort(y, pd)
    given = dict(zip(_EXCLUSIONS, (outdated, transferred, deficient), strict=True))
    given |= {"override": override, "technical_default": technical_default}
    kept = np.ones(cohort.events.size, dtype=bool)
    items = {}
    for name, values in given.items():
        if values is None:
            continue
        flags = as_binary(values, name)
        check_lengths(**{"y": kept, name: flags})
        flags = flags & kept
        count, base = int(flags.sum()), kept.size if name in _EXCLUSIONS else int(kept.sum())
        mean_pd = float(cohort.pd[flags].mean()) if count else None
        share = count / base if base else None
        items[name] = ProcessItem(count, share, mean_pd, int(cohort.events[flags].sum()))
        if name in _EXCLUSIONS:
            kept &= ~flags
    return RatingProcess(kept.size, int(kept.sum()), items)
