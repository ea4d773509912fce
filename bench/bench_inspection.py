"""The time of importances, dependence and intervals, on one thread, with forests of 100 trees.

fasttree reads the raw table, and the peers its codes. Each inspects its own forest. scikit-learn predicts
every row again for each shuffle and for each value, so it makes only a few of those, and its time is scaled
up. Its scorer is our loss, without the checks that its own scorers make on every call.
"""

from functools import cache

import numpy as np
from forest_learners import once
from inspection_tables import AMOUNTS, split
from intervals import ENDS, quantile_forest, tuned_forest
from real_tables import TASKS
from sklearn import ensemble, inspection
from timing import Rival, each

import fasttree

SKLEARN, QUANTILE_FOREST = "scikit-learn", "quantile-forest"
N_REPEATS, N_VALUES = 5, 50
THEIR_COLUMNS, THEIR_VALUES = 8, 8
TARGETS = {
    "permutation importances": {SKLEARN: 15},
    "partial dependence": {SKLEARN: 10},
    "tuned fit that keeps targets": {QUANTILE_FOREST: 5},
    "90% intervals": {QUANTILE_FOREST: 1},
}


def best_of(call, rounds=2):
    """The first call may compile the model."""
    return min(once(call)[0] for _ in range(rounds))


def squared_error(model, X, y):
    if hasattr(model, "classes_"):
        return -np.square(model.predict_proba(X) - (y[:, None] == model.classes_)).sum(axis=1).mean()
    return -np.square(model.predict(X) - y).mean()


def their_importances(model, X, y):
    """From one shuffle of the first few columns. It also predicts the rows once as they are."""
    first, rest = np.hsplit(X, [THEIR_COLUMNS])

    def score(model, shuffled, y):
        return squared_error(model, np.hstack([shuffled, rest]), y)

    seconds = best_of(lambda: inspection.permutation_importance(model, first, y, scoring=score, n_repeats=1))
    return seconds * (1 + N_REPEATS * X.shape[1]) / (1 + first.shape[1])


def their_dependence(model, X, at, n_values):
    values = {at: np.quantile(X[:, at], np.linspace(0.05, 0.95, THEIR_VALUES))}
    seconds = best_of(
        lambda: inspection.partial_dependence(model, X, [at], custom_values=values, method="brute")
    )
    return seconds * n_values / THEIR_VALUES


@cache
def inspection_times(name, scale):
    """The dependence is on the most important column that has 50 values, or else on that with the most."""
    train, test = split(name, scale)
    kind = "RandomForestClassifier" if TASKS[name] == "classes" else "RandomForestRegressor"
    ours = getattr(fasttree, kind)(random_state=0).fit(train.raw, train.y).forest_
    theirs = getattr(ensemble, kind)(random_state=0, n_jobs=-1).fit(train.codes, train.y).set_params(n_jobs=1)

    def importances():
        return ours.permutation_importances(test.raw, test.y, n_repeats=N_REPEATS, n_jobs=1)

    def dependence():
        return ours.partial_dependence(test.raw, column, n_jobs=1)

    column = max(
        (row.feature for row in importances()), key=lambda one: min(test.raw[one].nunique(), N_VALUES)
    )
    at, n_values = test.raw.columns.get_loc(column), len(dependence())
    return {
        "permutation importances": (best_of(importances), their_importances(theirs, test.codes, test.y)),
        "partial dependence": (best_of(dependence), their_dependence(theirs, test.codes, at, n_values)),
    }


@cache
def interval_times(name, scale):
    train, test = split(name, scale)
    (our_fit, ours), (their_fit, theirs) = (
        once(lambda: tuned_forest().fit(train.raw, train.y)),
        once(lambda: quantile_forest().fit(train.codes, train.y)),
    )
    return {
        "tuned fit that keeps targets": (our_fit, their_fit),
        "90% intervals": (
            best_of(lambda: ours.predict_interval(test.raw)),
            best_of(lambda: theirs.predict(test.codes, quantiles=ENDS)),
        ),
    }


def enter_times(enter, title, work, times):
    [peer] = TARGETS[work]
    ours, theirs = ({"seconds": seconds} for seconds in times)
    enter(title, ours, [Rival(peer, theirs.copy, key=title)], TARGETS[work])


def times_of(work, name, scale):
    return (inspection_times if SKLEARN in TARGETS[work] else interval_times)(name, scale)[work]


def tables_of(work):
    return TASKS if SKLEARN in TARGETS[work] else AMOUNTS


@each("work, name", [(work, name) for work in TARGETS for name in tables_of(work)])
def test_inspection(enter, scale, work, name):
    enter_times(enter, f"{work}, {name}", work, times_of(work, name, scale))


@each("work", TARGETS)
def test_geometric_means_of_inspection(enter, scale, work):
    times = [times_of(work, name, scale) for name in tables_of(work)]
    enter_times(enter, work, work, np.exp(np.log(times).mean(axis=0)).tolist())
