"""Logistic regression by plain gradient descent, started from a ranking of the features."""

from collections import deque
from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import Tags

from paperlib.models.elimination import LogisticRFECV
from paperlib.models.logistic import LinearClassifier


def descend(
    X: np.ndarray, y: np.ndarray, start: np.ndarray, used: np.ndarray, rate: float, steps: int
) -> Iterator[np.ndarray]:
    """Yield the weights (model, term) before each step and after the last; the bias is term 0.

    `start` and `used` are (model, feature), so that several models descend together.
    """
    design = np.column_stack([np.ones(len(X)), X])
    weights = np.insert(start * used, 0, 0.0, axis=1)
    step = np.insert(used, 0, True, axis=1) * rate / len(X)
    for _ in range(steps):
        yield weights
        error = 0.5 * np.tanh(0.5 * weights @ design.T) + (0.5 - y)  # sigmoid(z) - y, but faster
        weights = weights - step * (error @ design)
    yield weights


class RankStartLogistic(LinearClassifier):
    """Select features by RFECV, start each at 1/rank, and take `steps` gradient steps.

    The step size suits standardised inputs. `keep_dropped` leaves eliminated features in the model.
    `cv` is RFECV's: a number of shuffled folds, a splitter or a list of splits.
    """

    def __init__(
        self, steps: int = 1000, rate: float = 0.01, cv: Any = 5, keep_dropped: bool = True
    ) -> None:
        self.steps = steps
        self.rate = rate
        self.cv = cv
        self.keep_dropped = keep_dropped

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training(X, y)
        if y.max() > 1:
            raise ValueError(f"Only binary classification is supported, not {y.max() + 1} classes.")
        folds = self.cv
        if isinstance(folds, Integral):
            folds = StratifiedKFold(folds, shuffle=True, random_state=0)  # the rows may be sorted
        self.ranking_ = LogisticRFECV(cv=folds).fit(X, y).ranking_
        used = (self.ranking_ == 1) | self.keep_dropped
        path = descend(X, y, 1 / self.ranking_[None], used[None], self.rate, self.steps)
        self._keep(deque(path, maxlen=1)[0])
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
