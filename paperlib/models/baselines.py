"""Eight everyday classifiers at their libraries' defaults, and logistic regression."""

from sklearn.ensemble import BaggingClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from paperlib.models.encoding import Encoder


def make_baselines(
    random_state: int, scale: str | None = None, categories: str = "ordinal"
) -> dict[str, Pipeline]:
    """Each behind its own `Encoder(scale, categories)`. Trees are never scaled: they ignore it."""
    from lightgbm import LGBMClassifier  # slow to load, and `paperlib audit` does without it

    models = {
        "LightGBM": (None, LGBMClassifier(random_state=random_state, n_jobs=1, verbose=-1)),
        "Ridge": (scale, RidgeClassifier()),
        "SVM": (scale, SVC()),
        "SGD": (scale, SGDClassifier(random_state=random_state)),
        "k-NN": (scale, KNeighborsClassifier()),
        "Gaussian process": (scale, GaussianProcessClassifier()),
        "Tree": (None, DecisionTreeClassifier(random_state=random_state)),
        "Bagging": (None, BaggingClassifier(random_state=random_state)),
    }
    return {
        name: make_pipeline(Encoder(scaling, categories), model)
        for name, (scaling, model) in models.items()
    }


def make_logistic() -> Pipeline:
    """Logistic regression as it is usually run: indicators, standardised, lightly penalised."""
    return make_pipeline(Encoder("standard"), LogisticRegression(max_iter=1000))
