"""Fit several models on one split, and record what each scores and what it costs."""

import pickle
import warnings
from time import thread_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from paperlib.evaluation.metrics import auc, confusion, scores
from paperlib.evaluation.refitting import fresh_copy, subsample
from paperlib.evaluation.resampling import Split

# Their cost grows with the cube and the square of the rows, so they train on at most this many.
ROW_LIMITS = {GaussianProcessClassifier: 1000, SVC: 5000}


def contest(
    models: dict[str, Pipeline],
    X: pd.DataFrame,
    y: np.ndarray,
    split: Split,
    seed: int,
    apparent: bool = False,
    groups: np.ndarray | None = None,
) -> pd.DataFrame:
    """A row for each model: its test scores, CPU seconds and pickled bytes.

    `y` is 0, 1, ... `apparent` adds the weighted F1 on the training rows.
    """
    (train, test), results = split, {}
    for name, model in models.items():
        limit = ROW_LIMITS.get(type(model[-1]))
        rows = subsample(train, y, limit, seed) if limit else train
        model = fresh_copy(model, rows, y, groups, seed)
        begun = thread_time()
        with warnings.catch_warnings():
            # A baseline is judged as its defaults leave it, converged or not.
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = model.fit(X.iloc[rows], y[rows])
        trained = thread_time()
        results[name] = _scores(fitted, X, y, test) | {
            "fit": trained - begun,
            "predict": thread_time() - trained,
            "bytes": len(pickle.dumps(fitted)),
            "auc": _auc(fitted, X.iloc[test], y[test]),
        }
        if apparent:
            results[name]["f1_apparent"] = _scores(fitted, X, y, rows)["f1_weighted"]
    return pd.DataFrame.from_dict(results, orient="index").rename_axis("Model")


def _scores(fitted: Pipeline, X: pd.DataFrame, y: np.ndarray, rows: np.ndarray) -> dict[str, float]:
    called = fitted.predict(X.iloc[rows])
    if not is_classifier(fitted):
        called = called.round().clip(0, y.max())
    found = scores(confusion(y[rows], called, y.max() + 1))
    return {key: value for key, value in found.items() if np.ndim(value) == 0}


def _auc(fitted: Pipeline, X: pd.DataFrame, y: np.ndarray) -> float:
    """With three or more classes, the mean of each tested class against the rest."""
    methods = ("predict_proba", "decision_function", "predict")
    score: Any = next(getattr(fitted, name) for name in methods if hasattr(fitted, name))(X)
    if score.ndim == 1:
        return auc(y == y.max(), score)
    return pd.Series(auc(y == fitted.classes_[:, None], score.T)).mean()
