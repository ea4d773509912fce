"""The options and shapes of table under which one tree, a random forest and extra trees are timed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import real_tables
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import OneHotEncoder

import fasttree

ROWS, COLUMNS, N_TREES = 12_000, 22, 20
MODELS = {"one tree": "DecisionTree", "random forest": "RandomForest", "extra trees": "ExtraTrees"}


@cache
def hotels(n_rows=ROWS):
    X, y = real_tables.as_codes("hotel_rates")
    rows = np.random.default_rng(0).permutation(len(y))[:n_rows]
    return np.nan_to_num(X[rows, :COLUMNS]), y[rows]


def in_classes(y, n_classes):
    return np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))


def classes(n_classes, n_rows=ROWS):
    X, y = hotels(n_rows)
    return X, in_classes(y, n_classes)


def rare_class():
    X, y = hotels()
    return X, (y > np.quantile(y, 0.83)).astype(int)


def counts():
    X, y = hotels()
    return X, np.random.default_rng(0).poisson(y / 50).astype(float)


def outputs(n_outputs, n_rows=ROWS):
    """The price, and noisy mixtures of it with the columns."""
    X, y = hotels(n_rows)
    rng, parts = np.random.default_rng(0), np.c_[X, 5 * y]
    parts = (parts - parts.mean(axis=0)) / (parts.std(axis=0) + 1e-9)
    return X, parts @ rng.normal(size=(COLUMNS + 1, n_outputs)) + 2 * rng.normal(size=(len(y), n_outputs))


def labels(n_labels, n_rows):
    X, y = outputs(n_labels, n_rows)
    return X, (y > np.quantile(y, 0.7, axis=0)).astype(int)


def with_gaps(X, y):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.float32(np.nan), X), y


def normal(n_rows, n_columns, n_classes=0):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_columns), np.float32)
    y = X[:, :5].sum(axis=1) + X[:, 5] * X[:, 6] + rng.normal(size=n_rows)
    return X, in_classes(y, n_classes) if n_classes else y


def words(n_rows=4000, n_words=80_000, n_classes=4):
    """Texts of about a hundred words, drawn by Zipf's law, of which a tenth depend on the class."""
    rng = np.random.default_rng(0)
    y, texts = rng.integers(n_classes, size=n_rows), np.arange(n_rows).repeat(100)
    chances = 1 / np.arange(10, n_words + 10)
    drawn = rng.choice(n_words, len(texts), p=chances / chances.sum())
    drawn = (drawn + 500 * (1 + y[texts]) * (rng.random(len(texts)) < 0.1)) % n_words
    places = texts.astype(np.int32), drawn.astype(np.int32)
    tallies = sparse.csr_matrix((np.ones(len(texts), np.float32), places), (n_rows, n_words))
    return TfidfTransformer().fit_transform(tallies), y


def one_hot():
    X, y = classes(2)
    return OneHotEncoder(dtype=np.float32).fit_transform(X), y


def mostly_zeros():
    X, y = normal(20_000, 200, 2)
    return sparse.csr_matrix(X * (np.abs(X) > 1.96)), y


@dataclass(frozen=True)
class Case:
    table: Callable[[], tuple[Any, np.ndarray]]  # whole numbers in y are classes
    parameters: dict = field(default_factory=dict)
    weights: Callable[[np.random.Generator, int], np.ndarray] | None = None
    n_trees: int = N_TREES

    def fit(self, model, is_ours, scale=1.0):
        """A call that fits the model, and the rows that it is fitted on."""
        X, y = self.table()
        n_rows = max(min(len(y), 500), round(len(y) * scale))
        X, y = X[:n_rows], y[:n_rows]
        name = MODELS[model] + ("Classifier" if y.dtype.kind == "i" else "Regressor")
        parameters = self.parameters | {"random_state": 0}
        if model != "one tree":
            parameters["n_estimators"] = self.n_trees
        if is_ours:
            estimator = getattr(fasttree, name.replace("DecisionTree", "CART"))(n_jobs=1, **parameters)
        else:
            estimator = getattr(tree if model == "one tree" else ensemble, name)(**parameters)
        weights = self.weights and self.weights(np.random.default_rng(0), n_rows)
        return lambda: estimator.fit(X, y, sample_weight=weights), X


def moderate(rng, n):
    return rng.uniform(0.5, 2, n)


TRENDS = {"monotonic_cst": [1, -1, 1, 0, 0, -1] + [0] * (COLUMNS - 6)}
CASES = {
    "defaults": Case(hotels),
    "two classes": Case(lambda: classes(2)),
    "weights": Case(hotels, weights=moderate),
    "skewed weights, five classes": Case(lambda: classes(5), weights=lambda rng, n: rng.exponential(size=n)),
    "balanced classes": Case(rare_class, {"class_weight": "balanced"}),
    "entropy, ten classes": Case(lambda: classes(10), {"criterion": "entropy"}),
    "weighted entropy": Case(lambda: classes(3), {"criterion": "entropy"}, moderate),
    "100 classes": Case(lambda: classes(100)),
    "Poisson": Case(hotels, {"criterion": "poisson"}),
    "Poisson with zeros": Case(counts, {"criterion": "poisson"}),
    "absolute error": Case(lambda: hotels(4000), {"criterion": "absolute_error"}, n_trees=10),
    "2,000 leaves": Case(hotels, {"max_leaf_nodes": 2000}),
    "50 leaves": Case(hotels, {"max_leaf_nodes": 50}),
    "leaves of 5 rows": Case(hotels, {"min_samples_leaf": 5}),
    "least decrease": Case(hotels, {"min_impurity_decrease": 0.01}),
    "depth 6": Case(hotels, {"max_depth": 6}),
    "monotonic": Case(hotels, TRENDS),
    "3 outputs": Case(lambda: outputs(3)),
    "40 outputs": Case(lambda: outputs(40, 4000), n_trees=10),
    "20 labels": Case(lambda: labels(20, 4000)),
    "a fifth missing": Case(lambda: with_gaps(*hotels()), n_trees=10),
    "a fifth missing, classes": Case(lambda: with_gaps(*classes(2))),
    "continuous, weights": Case(lambda: normal(20_000, 20), weights=moderate, n_trees=5),
    "continuous, 3 classes": Case(lambda: normal(20_000, 20, 3)),
    "90 × 12,000, classes": Case(lambda: normal(90, 12_000, 2), n_trees=100),
    "60 × 5,000": Case(lambda: normal(60, 5000)),
    "sparse words": Case(words),
    "sparse, one-hot": Case(one_hot),
    "sparse, 5% filled": Case(mostly_zeros, n_trees=10),
}
