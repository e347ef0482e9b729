"""Prepare a model, and its rows, for one more fit."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import check_cv

from paperlib.evaluation.resampling import repeated_folds


def subsample(rows: np.ndarray, y: np.ndarray, size: int, seed: int, least: int = 4) -> np.ndarray:
    """At most `size` of `rows`, with the classes in proportion but `least` of each first."""
    shuffled = np.random.default_rng(seed).permutation(rows)
    by_class = pd.Series(shuffled).groupby(y[shuffled])
    turn = (by_class.cumcount() + 1).to_numpy()
    priority = np.where(turn <= least, -1 / turn, turn / by_class.transform("size"))
    return np.sort(shuffled[np.argsort(priority, kind="stable")[:size]])


def fresh_copy(model: Any, rows: np.ndarray, y: np.ndarray, groups: Any, seed: int) -> Any:
    """An unfitted copy to train on `rows`, whose own inner folds, if any, keep `groups` whole.

    A patient on both sides of those folds would teach a stack to trust its tree's memory, and
    feature elimination to keep whatever identifies that patient.
    """
    model = clone(model)
    if groups is not None:
        for name, cv in model.get_params().items():
            if name.rpartition("__")[2] == "cv":
                folds = repeated_folds(y[rows], 1, check_cv(cv).get_n_splits(), seed, groups[rows])
                model.set_params(**{name: folds})
    return model
