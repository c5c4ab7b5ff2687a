"""Gradient-boosted symmetric trees on feature codes: the learner that tells samples apart.

LightGBM's wheels need an OpenMP library from the system, and importing scikit-learn takes longer
than all the fits of a report. This learner needs NumPy alone.

A record's gradient and Hessian are one complex number, so that one pass adds up both. They are
rounded until their sums are exact, so no split depends on the order of a sum or on threads.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reportlib.drift.encode import N_CODES, Codes
from reportlib.metrics.inputs import Flags, Floats, Integers

Derivatives = NDArray[np.complex128]

_CANDIDATES = 8  # features tried below a tree's root: half the strongest, half in rotation
_HESSIAN_STEPS = 256  # in the mean Hessian
_GRADIENT_STEPS = 2.0**30  # in a gradient of one
_CODES = np.arange(N_CODES)
# For the code of each rank: is it left of each cut? And then: is it right of each cut?
_SIDES = np.hstack([np.tri(N_CODES).T, np.tri(N_CODES, k=-1)])


@dataclass(frozen=True, slots=True)
class Hyperparameters:
    """How many trees, how deep (8 at most), their shrinkage and the ridge penalty on the leaves."""

    n_trees: int
    depth: int
    rate: float
    penalty: float


@dataclass(frozen=True, slots=True)
class _Split:
    """Codes above `cut` go right, or for a category those whose bit is set in `code_set`."""

    feature: int
    cut: int
    code_set: np.uint32 | None

    def goes_right(self, codes: Codes) -> Flags:
        if self.code_set is None:
            return codes[self.feature] > self.cut
        return ((self.code_set >> codes[self.feature]) & 1).astype(bool)


@dataclass(frozen=True, slots=True)
class _Tree:
    """One split for each level, which sets that bit of a record's leaf, and the leaves' values."""

    splits: list[_Split]
    values: Floats

    def predict(self, codes: Codes) -> Floats:
        leaves = np.zeros(codes.shape[1], np.uint8)
        for level, split in enumerate(self.splits):
            leaves += split.goes_right(codes).view(np.uint8) * (1 << level)
        return self.values.take(leaves)


@dataclass(frozen=True, slots=True)
class Trees:
    """A fitted ensemble."""

    trees: list[_Tree]

    def predict(self, codes: Codes) -> Floats:
        """The log-odds that the trees add to the offset, for each record."""
        total = np.zeros(codes.shape[1])
        for tree in self.trees:
            total += tree.predict(codes)
        return total


def fit_density_ratio(
    codes: Sequence[Codes],
    weights: Sequence[Floats],
    categorical: Flags,
    settings: Hyperparameters,
) -> Trees:
    """Trees that predict the log of the second sample's density over the first's."""
    label = np.repeat([0.0, 1.0], [side.size for side in weights])
    prior = float(np.log(weights[1].sum() / weights[0].sum()))
    return fit_trees(np.hstack(codes), categorical, label, prior, np.hstack(weights), settings)


def fit_trees(
    codes: Codes,
    categorical: Flags,
    label: Floats,
    offset: Floats | float,
    weight: Floats | float,
    settings: Hyperparameters,
) -> Trees:
    """Trees that boost a 0/1 `label`'s log-odds from `offset`, by Newton steps on the log loss."""
    codes = np.ascontiguousarray(codes)
    pairs = _paired(codes)
    log_odds = np.zeros(len(label)) + offset
    trees = []
    for turn in range(settings.n_trees):
        chance = 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))  # never 0 or 1: no Hessian is 0
        gradient, hessian = weight * (label - chance), weight * chance * (1 - chance)
        step = hessian.mean() / _HESSIAN_STEPS
        rounded = np.empty(len(label), np.complex128)
        rounded.real, rounded.imag = np.rint(gradient * _GRADIENT_STEPS), np.rint(hessian / step)
        root = _root_histogram(pairs, rounded)[: len(codes)]
        splits, leaves = _grow(
            codes, categorical, rounded, root, turn, settings.depth, settings.penalty / step
        )
        sums = [np.bincount(leaves, terms, 2**settings.depth) for terms in (gradient, hessian)]
        values = settings.rate * np.clip(sums[0] / (sums[1] + settings.penalty), -3, 3)
        log_odds += values.take(leaves)
        trees.append(_Tree(splits, values))
    return Trees(trees)


def _paired(codes: Codes) -> Integers:
    """One code for each two features, which halves the passes over the records at a root."""
    pairs = N_CODES * codes[::2].astype(np.intp)
    pairs[: len(codes) // 2] += codes[1::2]
    return pairs


def _histogram(cells: Integers, derivatives: Derivatives, size: int) -> Derivatives:
    """For each row of `cells`, the sum of the records' derivatives in each of `size` cells."""
    sums = np.zeros((len(cells), size), np.complex128)
    for row, of_records in zip(sums, cells, strict=True):
        np.add.at(row, of_records, derivatives)
    return sums


def _root_histogram(pairs: Integers, derivatives: Derivatives) -> Derivatives:
    """The sums by feature and code."""
    joint = _histogram(pairs, derivatives, N_CODES**2).reshape(-1, N_CODES, N_CODES)
    return np.hstack([joint.sum(axis=2), joint.sum(axis=1)]).reshape(-1, N_CODES)


def _grow(
    codes: Codes,
    categorical: Flags,
    derivatives: Derivatives,
    root: Derivatives,
    turn: int,
    depth: int,
    penalty: float,
) -> tuple[list[_Split], Integers]:
    """One tree's splits, chosen greedily level by level, and the leaf of each record."""
    # Codes are cut along an order: their own for numbers, that of their Newton step for categories.
    by_step = np.argsort(root.real / (root.imag + penalty), kind="stable")
    ranks = np.where(categorical[:, None], by_step.argsort(), _CODES)
    sides = _SIDES[ranks]
    sums = _side_sums(root, sides)
    tried = _candidates(_gains(sums, penalty).max(axis=1), turn)
    sums, sides, tried_codes = sums.take(tried, axis=2), sides[tried], codes[tried]

    leaves = np.zeros(codes.shape[1], np.uint8)
    splits = []
    for level in range(depth):
        best, cut = divmod(int(_gains(sums, penalty).argmax()), N_CODES)
        feature = int(tried[best])
        code_set = np.uint32(2**_CODES @ (ranks[feature] > cut)) if categorical[feature] else None
        splits.append(_Split(feature, cut, code_set))
        right = splits[-1].goes_right(codes)
        if level + 1 < depth:
            # Only the smaller side is added up. The other is what is left of its parent.
            is_right_smaller = 2 * np.count_nonzero(right) < right.size
            rows = np.flatnonzero(right if is_right_smaller else ~right)
            cells = tried_codes.take(rows, axis=1) * np.uint16(1 << level) + leaves.take(rows)
            counted = _histogram(cells.astype(np.intp), derivatives.take(rows), N_CODES << level)
            smaller = _side_sums(counted, sides)
            children = [sums - smaller, smaller]
            sums = np.concatenate(children if is_right_smaller else children[::-1], axis=1)
        leaves += right.view(np.uint8) * (1 << level)
    return splits, leaves.astype(np.intp)


def _side_sums(histogram: Derivatives, sides: Floats) -> Floats:
    """From sums by feature, code and leaf: gradients and Hessians by leaf, feature and `_SIDES`."""
    by_code = histogram.view(np.float64).reshape(len(sides), N_CODES, -1)
    sums = by_code.transpose(0, 2, 1) @ sides
    return sums.reshape(len(sides), -1, 2, 2 * N_CODES).transpose(2, 1, 0, 3).copy()


def _gains(sums: Floats, penalty: float) -> Floats:
    """The fall in loss from each cut of each feature, up to a factor."""
    gradient, hessian = sums
    by_leaf = gradient * gradient
    by_leaf /= hessian + penalty
    by_side = by_leaf.sum(axis=0)
    return by_side[:, :N_CODES] + by_side[:, N_CODES:]


def _candidates(gains: Floats, turn: int) -> Integers:
    """The features that a tree may use. The rotation finds those that matter only together."""
    half = _CANDIDATES // 2
    by_gain = np.argsort(-gains, kind="stable")
    others = np.roll(np.sort(by_gain[half:]), -half * turn)
    return np.concatenate([by_gain[:half], others[:half]])
