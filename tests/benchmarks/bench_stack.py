"""The stack

One `make_stack().fit` and its predictions, against the same stack with scikit-learn's forest on one
core or two. Ours uses one. Its forest is compiled the first time that it runs on a machine, which
takes some seconds and is not counted; later processes load it from the user's cache folder.
"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from tables import TABLES, describe
from timing import best_time, row

from paperlib.models.stacking import make_stack


def compare(name, X, y):
    def timed(stack, repeats):
        return best_time(lambda: stack.fit(X, y).predict_proba(X), repeats, (1,))

    seconds, ours = timed(make_stack(), 2)
    forests = [RandomForestClassifier(random_state=0, n_jobs=jobs) for jobs in (1, 2)]
    peers = [timed(make_stack().set_params(forest=forest), 1) for forest in forests]
    same = np.array_equal(ours, peers[0][1])
    agreement = "same probabilities" if same else "different probabilities"
    best = {"scikit-learn": min(time for time, _ in peers)}
    return row("Stack", describe(name, X), seconds, best, 10, agreement, same)


def run():
    return [compare(name, *load()) for name, load in TABLES.items()]
