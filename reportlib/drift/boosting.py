"""Gradient-boosted symmetric trees on feature codes: the learner for domains and calibration.

LightGBM's wheels need an OpenMP library from the system, and importing scikit-learn takes longer
than all the fits of a report. This learner needs NumPy alone, and sums in a fixed order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reportlib.drift.encode import N_CODES, Codes

Floats = NDArray[np.float64]

_MAX_CANDIDATES = 24


@dataclass(frozen=True, slots=True)
class _Tree:
    """Each level asks every record the same question: is this feature's code in this set?"""

    features: list[int]
    code_sets: list[np.uint32]  # one bit for each code
    values: Floats

    def predict(self, codes: Codes) -> Floats:
        leaves = np.zeros(codes.shape[1], np.uint32)
        for feature, code_set in zip(self.features, self.code_sets, strict=True):
            leaves = _descend(leaves, codes[feature], code_set)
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


def expit(log_odds: Floats) -> Floats:
    """Log-odds as probabilities."""
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def fit_trees(
    codes: Codes,
    categorical: NDArray[np.bool_],
    label: Floats,
    offset: Floats | float,
    weight: Floats | float = 1.0,
    *,
    n_trees: int,
    depth: int,
    rate: float,
    penalty: float,
) -> Trees:
    """Boost the log-odds of a 0/1 `label` from `offset`, by Newton steps on the log loss.

    `rate` shrinks each step, and `penalty` is the ridge penalty on the leaves' values.
    """
    cells = codes + N_CODES * np.arange(len(codes))[:, None]
    log_odds = np.zeros(len(label)) + offset
    trees = []
    for _ in range(n_trees):
        chance = expit(log_odds)
        residual, curvature = weight * (label - chance), weight * chance * (1 - chance)
        tree = _grow(codes, cells, categorical, residual, curvature, depth, rate, penalty)
        log_odds += tree.predict(codes)
        trees.append(tree)
    return Trees(trees)


def _grow(codes, cells, categorical, residual, curvature, depth, rate, penalty) -> _Tree:
    n_features, n = codes.shape
    size = n_features * N_CODES
    leaves = np.zeros(n, np.uint32)
    features, code_sets = [], []
    tiled = [np.tile(residual, n_features), np.tile(curvature, n_features)]
    for level in range(depth):
        index = (cells + leaves * size).ravel()
        sums = np.stack([np.bincount(index, t, size << level) for t in tiled])
        sums = sums.reshape(2, -1, n_features, N_CODES)
        if level == 0:
            pull = sums[0, 0] / (sums[1, 0] + penalty)
            order = np.where(
                categorical[:, None], np.argsort(pull, kind="stable"), np.arange(N_CODES)
            )
        left = sums[:, :, np.arange(n_features)[:, None], order].cumsum(-1)
        right = left[..., -1:] - left
        gain = (left[0] ** 2 / (left[1] + penalty) + right[0] ** 2 / (right[1] + penalty)).sum(0)
        feature, cut = divmod(int(gain.argmax()), N_CODES)
        features.append(feature)
        code_sets.append(np.uint32((1 << order[feature, cut + 1 :]).sum()))
        leaves = _descend(leaves, codes[feature], code_sets[-1])
    total = [np.bincount(leaves, part, 1 << depth) for part in (residual, curvature)]
    return _Tree(features, code_sets, rate * total[0] / (total[1] + penalty))


def _descend(leaves: NDArray[np.uint32], codes: Codes, code_set: np.uint32) -> NDArray[np.uint32]:
    return (leaves << 1) | ((code_set >> codes) & 1)
