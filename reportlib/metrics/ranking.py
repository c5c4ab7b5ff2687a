"""How well a score ranks: AUC, Gini, KS and lift. A higher score always stands for the event."""

from numbers import Real

import numpy as np

from reportlib.errors import InputError, UndefinedError
from reportlib.metrics.inputs import Column, Flags, Floats, as_sample
from reportlib.metrics.ordering import place_events, stable_order, weighted_sum
from reportlib.metrics.rank_sums import auc_of_sample


def auc(y: Column, score: Column, sample_weight: Column | None = None) -> float:
    """The chance that an event has a higher score than a non-event. A tie counts half.

    The direction is never guessed: a score that runs the wrong way gives less than 0.5.

    Parameters
    ----------
    y
        1 for the event, 0 otherwise.
    score
        Finite numbers, higher for the event.
    sample_weight
        A weight of zero or more for each row. A pair weighs the product of its two.

    Raises
    ------
    UndefinedError
        If there are no events, or no non-events.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return auc_of_sample(*as_sample(y, score, sample_weight))


def gini(y: Column, score: Column, sample_weight: Column | None = None) -> float:
    """The Gini coefficient or accuracy ratio, ``2·AUC − 1``. The arguments are those of `auc`.

    Examples
    --------
    >>> gini([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return 2 * auc(y, score, sample_weight) - 1


def ks(y: Column, score: Column, sample_weight: Column | None = None) -> float:
    """The Kolmogorov-Smirnov statistic: the largest gap between the two classes' distributions.

    The gap is taken at distinct scores and has no sign, so it does not show a reversed score.

    Examples
    --------
    >>> ks([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    placed = place_events(*as_sample(y, score, sample_weight))
    cumulative_events = np.cumsum(placed.events)
    # The gap peaks just before a score that holds events, or just after it.
    per_non_event = placed.total_events / placed.total_non_events
    gap = placed.below * per_non_event
    gap -= cumulative_events
    before, after = (gap + placed.events).max(), (gap + placed.tied * per_non_event).min()
    return float(min(max(before, -after, 0.0) / placed.total_events, 1.0))


def lift(
    y: Column, score: Column, perc: float = 10.0, sample_weight: Column | None = None
) -> float:
    """The event rate among the lowest `perc` percent of scores, over the overall event rate.

    For a probability of default, pass ``-score``. The group is every row at or below the `perc`-th
    percentile (NumPy's linear one), so ties can make it larger than `perc` percent. Whole weights
    act as repeated rows; others are first scaled so that the smallest is one row.

    Examples
    --------
    >>> lift([1, 0, 0, 0], [300, 500, 600, 700], perc=25)
    4.0
    """
    check_perc(perc)
    return lift_of_sample(*as_sample(y, score, sample_weight), perc=perc)


def check_perc(perc: float) -> None:
    """Refuse a share of the population that is no percentage."""
    if not (isinstance(perc, Real) and 0 < perc <= 100):
        raise InputError(f"perc must be a percentage above 0 and up to 100, but is {perc!r}.")


def lift_of_sample(events: Flags, scores: Floats, weights: Floats | None, perc: float) -> float:
    """`lift` for arrays that are already checked."""
    if not (events if weights is None else weights[events]).any():
        raise UndefinedError("There are no events, so there is no event rate to compare with.")
    if weights is None:
        lowest = scores <= np.percentile(scores, perc)
        return float(events[lowest].mean() / events.mean())
    lowest = scores <= _weighted_percentile(scores, weights, perc)
    rate = weighted_sum(weights, events & lowest) / weighted_sum(weights, lowest)
    return float(rate / (weighted_sum(weights, events) / weights.sum()))


def _weighted_percentile(scores: Floats, weights: Floats, perc: float) -> float:
    """The highest score at or below the linear percentile of the rows, each repeated by weight."""
    order, ordered = stable_order(scores)
    row = 1.0 if (weights == np.floor(weights)).all() else weights[weights > 0].min()
    cumulative = np.cumsum(weights[order] / row)
    position = min((cumulative[-1] - 1) * (perc / 100), np.nextafter(cumulative[-1], 0))
    return float(ordered[cumulative.searchsorted(position, "right")])
