"""The importance that columns of pure noise get, as a share of the top importance.

Run as `python bench/noise_importances.py [TABLE ...]`. Each table gains five such columns: a continuous
one, and text of 2, 12, 13 and 500 levels. It prints the largest share among them, in a Markdown table.
"""

import sys

import numpy as np
from inspection_tables import split
from intervals import show
from real_tables import TASKS

from fasttree import RandomForestClassifier, RandomForestRegressor

LEVELS = (2, 12, 13, 500)
MOST_SHARE = 0.05


def with_noise(X, rng):
    texts = {f"noise of {n}": rng.integers(n, size=len(X)).astype(str) for n in LEVELS}
    return X.assign(**{"noise of numbers": rng.random(len(X))}, **texts)


def largest_share(importances):
    noise = [value for name, value in importances.items() if name.startswith("noise of")]
    return max(noise) / max(importances.values())


def figures(name, **parameters):
    (train, test), rng = split(name), np.random.default_rng(1)
    X, X_test = with_noise(train.raw, rng), with_noise(test.raw, rng)
    kind = RandomForestClassifier if TASKS[name] == "classes" else RandomForestRegressor
    model = kind(random_state=0, **parameters).fit(X, train.y)
    tables = model.oob_importances(X, train.y), model.forest_.permutation_importances(X_test, test.y)
    measures = [dict(zip(X.columns, model.feature_importances_, strict=True))]
    return list(map(largest_share, measures + [{row.feature: row.importance for row in t} for t in tables]))


if __name__ == "__main__":
    measures = ["By impurity", "Out of bag", "Held out"]
    show("Table", *measures, *(f"{measure}, tuned" for measure in measures))
    show(*["---"] * 7)
    table = []
    for name in sys.argv[1:] or TASKS:
        table.append(figures(name) + figures(name, max_features="oob", min_samples_split="oob"))
        show(name, *table[-1])
    show("Median", *np.median(table, axis=0))
    show("Largest", *np.max(table, axis=0))
    print(f"\nThe aim, out of bag and held out, is under {MOST_SHARE}.")
