import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from paperlib.models.forest import DecisionTree, RandomForest


@parametrize_with_checks([RandomForest(5), DecisionTree()])
def test_estimator(estimator, check):
    check(estimator)


def assert_same(X, y, seed):
    for pair in (
        (RandomForest(8, seed), RandomForestClassifier(8, random_state=seed)),
        (DecisionTree(seed), DecisionTreeClassifier(random_state=seed)),
    ):
        ours, theirs = (model.fit(X[: len(y)], y).predict_proba(X) for model in pair)
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("seed", range(60))
def test_probabilities_equal_scikit_learns_on_awkward_tables(seed):
    rng = np.random.default_rng(seed)
    rows, columns, classes = rng.integers(10, 500), rng.integers(1, 30), rng.integers(2, 6)
    # Columns that are constant, binary, tied, continuous, huge, or closer than float32 tells apart.
    X = rng.normal(size=(2 * rows, columns)) * rng.choice([0, 0.3, 2, 1e4], columns)
    X = X.round() * rng.choice([1, 1, 1e-8, 1e-3, 1e9], columns)
    y = rng.integers(classes, size=rows)
    assert_same(X, y, seed)


@pytest.mark.parametrize("rows", [64, 4096, 9000])
def test_probabilities_equal_scikit_learns_across_the_words_that_hold_ranks(rows):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(2 * rows, 4))
    assert_same(X, X[:rows, 0] > rng.logistic(size=rows), rows)


def test_numpys_global_generator_is_left_alone():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    RandomForest(2, 0).fit(np.eye(4), [0, 0, 1, 1])
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002
