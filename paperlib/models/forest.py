"""scikit-learn's default random forest, tree for tree, at a fraction of the cost.

Columns are ranked once for the whole forest, so a node counts classes by rank and never sorts its
rows. Rows and columns are drawn as scikit-learn draws them, and impurities are rounded as it rounds
them, so the same seed gives the same probabilities.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import numba
import numpy as np
from platformdirs import user_cache_path
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from paperlib.models.base import Classifier

LARGEST = 2**31 - 1
TIE = np.float32(1e-7)  # Values this close are never separated.


class RandomForest(Classifier):
    """Full-depth Gini trees on bootstrap samples, trying √p columns at each node."""

    def __init__(self, n_estimators: int = 100, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        y = self._learn_classes(y)
        levels, ranks = np.zeros(X.shape[::-1], np.float32), np.empty(X.shape[::-1], np.int32)
        for j, column in enumerate(X.T):
            distinct, ranks[j] = np.unique(column, return_inverse=True)
            levels[j, : len(distinct)] = distinct
        seeds = check_random_state(self.random_state).randint(LARGEST, size=self.n_estimators)
        self.trees_ = [_grow(levels, ranks, y, len(self.classes_), seed) for seed in seeds]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        # A copy is writable, whatever X is, so that one compilation serves every call.
        X = validate_data(self, X, dtype=np.float32, order="C", copy=True, reset=False)
        votes = np.zeros((len(X), len(self.classes_)))
        for tree in self.trees_:
            _vote(X, votes, *tree)
        return votes / len(self.trees_)


def _compiled(function: Callable[..., Any]) -> Any:
    """Compiling takes seconds, so the result is kept: in the user's cache, not in the package."""
    config: Any = numba.config
    compiled, usual = numba.njit(function), config.CACHE_DIR
    config.CACHE_DIR = usual or str(user_cache_path("paperlib") / "numba")
    with suppress(RuntimeError):  # no folder can be written to
        compiled.enable_caching()
    config.CACHE_DIR = usual
    return compiled


@_compiled
def _grow(levels: Any, ranks: Any, y: Any, classes: int, seed: int) -> tuple:
    """One tree in depth-first order: a node's left child is the next node."""
    p, n = ranks.shape
    weights = np.zeros(n)
    np.random.seed(seed)  # noqa: NPY002 (numba's private generator, not NumPy's)
    for _ in range(n):
        weights[np.random.randint(0, n)] += 1  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    state = max(np.random.randint(0, LARGEST), 1)  # noqa: NPY002
    rows, order, constants = np.nonzero(weights)[0], np.arange(p), np.arange(p)
    column, right = np.zeros(2 * n, np.int32), np.zeros(2 * n, np.int32)
    threshold, shares = np.zeros(2 * n), np.zeros((2 * n, classes))
    counts, sizes, present = np.zeros((n, classes)), np.zeros(n), np.zeros(n, np.int32)
    total, left = np.zeros(classes), np.zeros(classes)
    pending, node = [(0, len(rows), -1, 0)], -1
    while pending:
        start, end, parent, known = pending.pop()
        node += 1
        if parent >= 0:
            right[parent] = node
        total[:] = 0
        for i in range(start, end):
            total[y[rows[i]]] += weights[rows[i]]
        size = total.sum()
        for k in range(classes):
            shares[node, k] = total[k] / size
        if total.max() == size:
            continue

        # Draw columns without replacement, until enough are tried and one of them varies.
        best, untried, tried, redrawn, found = -np.inf, p, 0, 0, 0
        while untried > known + found and (tried < int(np.sqrt(p)) or tried <= found + redrawn):
            tried += 1
            state ^= (state << 13) & 0xFFFFFFFF
            state ^= state >> 17
            state ^= (state << 5) & 0xFFFFFFFF
            slot = redrawn + (state & LARGEST) % (untried - found - redrawn)
            if slot < known:
                order[redrawn], order[slot] = order[slot], order[redrawn]
                redrawn += 1
                continue
            slot += found
            j, distinct = order[slot], 0
            for i in range(start, end):
                row = rows[i]
                rank = ranks[j, row]
                if sizes[rank] == 0:
                    present[distinct] = rank
                    distinct += 1
                sizes[rank] += weights[row]
                counts[rank, y[row]] += weights[row]
            _sort(present, distinct, sizes)
            if levels[j, present[distinct - 1]] <= levels[j, present[0]] + TIE:
                order[slot], order[known + found] = order[known + found], j
                found += 1
            else:
                untried -= 1
                order[slot], order[untried] = order[untried], j
            left[:], below = 0, 0.0
            for i in range(distinct):
                rank, squares_left, squares_right = present[i], 0.0, 0.0
                below += sizes[rank]
                sizes[rank] = 0
                for k in range(classes):
                    left[k] += counts[rank, k]
                    counts[rank, k] = 0
                    squares_left += left[k] ** 2
                    squares_right += (total[k] - left[k]) ** 2
                if i + 1 < distinct and levels[j, present[i + 1]] > levels[j, rank] + TIE:
                    above = size - below
                    purity = -above * (1 - squares_right / above**2)
                    purity -= below * (1 - squares_left / below**2)
                    if purity > best:
                        best, column[node] = purity, j
                        threshold[node] = levels[j, rank] / 2.0 + levels[j, present[i + 1]] / 2.0
        for i in range(known):
            order[i] = constants[i]
        for i in range(known, known + found):
            constants[i] = order[i]

        if best > -np.inf:
            j, middle = column[node], start
            for i in range(start, end):
                if levels[j, ranks[j, rows[i]]] <= threshold[node]:
                    rows[i], rows[middle] = rows[middle], rows[i]
                    middle += 1
            pending.append((middle, end, node, known + found))
            pending.append((start, middle, -1, known + found))
    used = slice(node + 1)
    return column[used].copy(), threshold[used].copy(), right[used].copy(), shares[used].copy()


@numba.njit
def _sort(present: Any, distinct: int, sizes: Any) -> None:
    """Order a node's ranks: by insertion when they are few, else by reading `sizes` in turn."""
    if distinct**2 < max(len(sizes), 100):
        for i in range(1, distinct):
            rank, slot = present[i], i
            while slot and present[slot - 1] > rank:
                present[slot] = present[slot - 1]
                slot -= 1
            present[slot] = rank
    else:
        rank, slot = present[:distinct].min(), 0
        while slot < distinct:
            present[slot] = rank
            slot += sizes[rank] > 0
            rank += 1


@_compiled
def _vote(X: Any, votes: Any, column: Any, threshold: Any, right: Any, shares: Any) -> None:
    for i in range(len(X)):
        node = 0
        while right[node]:
            node = node + 1 if X[i, column[node]] <= threshold[node] else right[node]
        for k in range(votes.shape[1]):
            votes[i, k] += shares[node, k]
