"""Fit every estimator on two threads, and save the models in a folder: `python save_models.py FOLDER`."""

import pickle
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import fasttree

ESTIMATORS = [name for name in fasttree.__all__ if name.endswith(("Classifier", "Regressor"))]

# Options that reach kernels which the defaults do not.
VARIANTS = [
    ("CARTClassifier", {"criterion": "entropy"}),
    ("CARTClassifier", {"missing": "surrogate"}),
    ("CARTClassifier", {"ccp_alpha": "cv", "cv": 3}),
    ("CARTClassifier", {"costs": {("low", "high"): 3.7}}),
    ("CARTRegressor", {"criterion": "absolute_error"}),
    ("CARTRegressor", {"criterion": "poisson"}),
    ("CARTRegressor", {"max_leaf_nodes": 30}),
    ("CARTRegressor", {"monotonic_cst": {"fine": 1}}),
    ("OptimalTreeClassifier", {"criterion": "gini", "max_leaf_nodes": 5}),
    ("RandomForestRegressor", {"max_features": "oob", "min_samples_split": "oob", "keep_targets": True}),
]
SMALL, LARGE = 400, 40_000  # the large table is binned, and shared between the threads


def make_table(n_rows):
    """Columns of each kind and their amounts, from operations that round alike on every platform."""
    random = np.random.default_rng(0)
    fine, single, noise = random.random((3, n_rows))
    count, few, many = (random.integers(size, size=n_rows) for size in (30, 5, 40))
    X = pd.DataFrame(
        {
            "fine": fine,
            "single": single.astype(np.float32),
            "count": count,
            "few": pd.Categorical.from_codes(few, ["北", "south", "east", "west", "über"]),
            "many": pd.Categorical(many),
            "day": pd.to_datetime(random.integers(1000, size=n_rows), unit="D"),
        }
    )
    amounts = 3 * fine + single * count / 10 + few % 3 + many % 7 / 4 + noise
    return X.mask(random.random(X.shape) < 0.05), amounts


def estimators():
    """Each estimator with its name, and the rows to fit it on."""
    for name, options in [*((name, {}) for name in ESTIMATORS), *VARIANTS]:
        for n_rows in (SMALL, LARGE):
            estimator = getattr(fasttree, name)(**options)
            common = {"n_jobs": 2, "n_estimators": 4, "random_state": 0}
            if name.startswith("Optimal"):  # its search must end by itself, and soon
                common |= {"max_depth": 3 if n_rows == SMALL else 1, "time_limit": None}
            elif n_rows == LARGE:
                common["max_depth"] = 6
            estimator.set_params(**{key: common[key] for key in common.keys() & estimator.get_params()})
            yield "-".join(re.findall(r"[\w.]+", f"{name} {options} {n_rows}")), estimator, n_rows


def outputs(model, X):
    return model.predict_proba(X) if model.classes is not None else model.predict(X)


def save_models(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    tables = {n_rows: make_table(n_rows) for n_rows in (SMALL, LARGE)}
    for name, estimator, n_rows in estimators():
        X, y = tables[n_rows]
        if is_classifier(estimator):
            y = np.array(["low", "middle", "high"])[np.digitize(y, [3.5, 5])]
        estimator.fit(X, y)
        model = estimator.forest_ if hasattr(estimator, "forest_") else estimator.tree_
        model.save(folder / f"{name}.json")
        model.save(folder / f"{name}.npz")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        np.save(folder / f"{name}.npy", outputs(model, tables[SMALL][0]))


if __name__ == "__main__":
    save_models(Path(sys.argv[1]))
