"""What every classifier here shares."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass supplies `fit` and `predict_proba`."""

    def _learn_classes(self, y: np.ndarray) -> np.ndarray:
        """Set `classes_`, and give each row's position in it."""
        if y.dtype.kind not in "biu":  # the check is slow, and whole numbers always pass it
            check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return codes

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)  # first, as it checks for a fit
        return self.classes_[likeliest]
