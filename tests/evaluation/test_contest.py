import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from paperlib.evaluation import contest as module
from paperlib.evaluation.contest import contest
from paperlib.evaluation.resampling import holdouts
from paperlib.models.baselines import make_baselines, make_logistic
from paperlib.models.stacking import make_stack


def problem(load):
    X, y = load(return_X_y=True, as_frame=True)
    return X.iloc[:, :4], y.to_numpy(), holdouts(y, 1, 0.3, 0)[0]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_scores_equal_scikit_learns(load):
    X, y, (train, test) = problem(load)
    models = make_baselines(0, "standard") | {"Logistic": make_logistic()}
    found = contest(models, X, y, (train, test), 0, apparent=True)
    for name, model in models.items():
        called = model.fit(X.iloc[train], y[train]).predict(X.iloc[test])
        assert found.at[name, "accuracy"] == pytest.approx(np.mean(called == y[test]))
        f1 = metrics.f1_score(y[test], called, average="weighted")
        assert found.at[name, "f1_weighted"] == pytest.approx(f1)
        f1 = metrics.f1_score(y[train], model.predict(X.iloc[train]), average="weighted")
        assert found.at[name, "f1_apparent"] == pytest.approx(f1)
        scorer = "roc_auc" if y.max() == 1 else "roc_auc_ovr"
        if y.max() == 1 or hasattr(model, "predict_proba"):
            area = metrics.get_scorer(scorer)(model, X.iloc[test], y[test])
            assert found.at[name, "auc"] == pytest.approx(area)


def test_a_regressor_is_cut_at_one_half():
    X, y, (train, test) = problem(load_breast_cancer)
    line = make_pipeline(LinearRegression())
    found = contest({"line": line}, X, y, (train, test), 0)
    called = line.fit(X.iloc[train], y[train]).predict(X.iloc[test]) > 0.5
    assert found.at["line", "accuracy"] == pytest.approx(np.mean(called == y[test]))


def test_a_model_that_cannot_scale_trains_on_its_limit(monkeypatch):
    X, y, split = problem(load_breast_cancer)
    monkeypatch.setitem(module.ROW_LIMITS, GaussianProcessClassifier, 50)
    found = contest({"process": make_pipeline(GaussianProcessClassifier())}, X, y, split, 0)
    # It stores one square matrix of doubles, a row and column for each training row.
    assert 50**2 * 8 < found.at["process", "bytes"] < 70**2 * 8


def test_copies_share_a_fold_inside_the_stack():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=900)
    X = rng.normal(size=(900, 4)) + 0.6 * y[:, None]
    patient = np.append(rng.permutation(np.repeat(np.arange(400), 4)), np.arange(400, 900))
    split = np.arange(1600), np.arange(1600, 2100)
    problem = {"stack": make_pipeline(make_stack(trees=20))}, pd.DataFrame(X[patient]), y[patient]
    apart = contest(*problem, split, 0, groups=patient).at["stack", "auc"]
    # Across folds a tree is always right about a copy, and the stack shrinks to that one tree.
    assert apart > contest(*problem, split, 0).at["stack", "auc"] + 0.03
