"""Held-out scores of optimal trees beside CART's of the same size.

Run as `python bench/optimal_accuracy.py`. It prints Markdown tables of accuracy and of R². With `--levels`,
it prints instead what a column of many levels adds to each learner's score at depth 3.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from optimal_tables import OF_AMOUNTS, OF_CLASSES, raw
from real_tables import NOISY_AMOUNTS, load
from sklearn.model_selection import KFold

from fasttree import CARTClassifier, CARTRegressor, OptimalTreeClassifier, OptimalTreeRegressor

N_ROWS, N_FOLDS = 7500, 3  # so each fit has up to 5,000
SECONDS = 1
SIZES = {f"depth {depth}": {"max_depth": depth} for depth in (2, 3, 4)}
SIZES |= {f"{n} leaves": {"max_depth": 8, "max_leaf_nodes": n} for n in (8, 16)}


def learners(has_classes, size):
    ours = size | {"time_limit": SECONDS, "n_jobs": 1}
    if not has_classes:
        return {"CART": CARTRegressor(**size, n_jobs=1), "squared_error": OptimalTreeRegressor(**ours)}
    optimal = {name: OptimalTreeClassifier(criterion=name, **ours) for name in ("error", "gini")}
    return {"CART": CARTClassifier(**size, n_jobs=1)} | optimal


def score(model, X, y):
    folds = KFold(N_FOLDS, shuffle=True, random_state=0).split(X)
    return np.mean([model.fit(X.iloc[a], y.iloc[a]).score(X.iloc[b], y.iloc[b]) for a, b in folds])


def show(table):
    print("", *["| " + " | ".join(["", *table]) + " |", "|---" + "|--:" * table.shape[1] + "|"], sep="\n")
    for label, row in table.iterrows():
        print("| " + " | ".join([label, *map("{:.3f}".format, row)]) + " |", flush=True)


def by_size():
    for names in (OF_CLASSES, OF_AMOUNTS):
        means = {}
        for label, size in SIZES.items():
            models = learners(names is OF_CLASSES, size)
            scores = {
                key: {name: score(model, *raw(name, N_ROWS)) for name in names}
                for key, model in models.items()
            }
            show(pd.DataFrame(scores).add_prefix(f"{label}, "))
            means[label] = pd.DataFrame(scores).mean()
        show(pd.DataFrame(means).T)


def by_levels():
    gains = {}
    for name in ["credit_data", "hpc_data", "spam7", "HI", "Computers", "concrete", "Wage", "diamonds price"]:
        X, y = raw(name, 3000)
        for n_levels in (30, 300):
            codes = np.random.default_rng(n_levels).integers(n_levels, size=len(X)).astype(str)
            gains[f"{name}, {n_levels} random levels"] = gain_of(
                X.assign(code=codes), X, y, name in OF_CLASSES
            )
    for name in NOISY_AMOUNTS:
        X, y = load(name)
        many = [column for column in X.select_dtypes(exclude="number") if X[column].nunique() > 12]
        gains[f"{name}, its own"] = gain_of(X, X.assign(**dict.fromkeys(many, 0)), y, False)
    show(pd.DataFrame(gains, ["CART", "optimal"]).T)


def gain_of(whole, without, y, has_classes):
    greedy, optimal, *_ = learners(has_classes, SIZES["depth 3"]).values()
    return [
        score(model, whole, y) - score(model, without, y)
        for model in (greedy, optimal.set_params(time_limit=60))
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    by_levels() if "--levels" in sys.argv else by_size()
