"""The search finds what trying every tree finds."""

import numpy as np
import pandas as pd
import pytest
from enumeration import best_of_all

from fasttree import OptimalTreeClassifier, OptimalTreeRegressor

LIMITS = [
    {"max_depth": 1},
    {"max_depth": 2},
    {"max_depth": 3},
    {"max_depth": 2, "max_leaf_nodes": 3},
    {"max_depth": 3, "max_leaf_nodes": 5},
    {"max_depth": 2, "min_samples_leaf": 5},
    {"max_depth": 3, "min_samples_leaf": 3},
    {"max_depth": 3, "min_weight_fraction_leaf": 0.15},
    {"max_depth": 4},
    {"max_depth": 8, "max_leaf_nodes": 5, "min_samples_leaf": 2},
]
SHAPES = {1: (130, 2, 20), 2: (30, 2, 20), 3: (18, 3, 7)}  # by depth: the rows, columns and most values


def random_column(rng, n_rows, most_values):
    kind = rng.choice(["number", "number", "date", "levels", "ordered"])
    n_values = rng.integers(
        2, min(most_values, 8 if most_values > 10 else 4) + 1 if kind == "levels" else most_values
    )
    codes = pd.Series(rng.integers(n_values, size=n_rows)).mask(rng.random(n_rows) < rng.choice([0, 0.2]))
    if kind == "date":
        return pd.Timestamp("2020-01-01") + pd.to_timedelta(codes, unit="D")
    return (
        codes / 10 if kind == "number" else codes.astype(pd.CategoricalDtype(ordered=bool(kind == "ordered")))
    )


def random_case(seed, criterion, depth):
    rng = np.random.default_rng(seed)
    n_rows, n_columns, most_values = SHAPES.get(depth, (12, 2, 7))
    X = pd.DataFrame({f"x{i}": random_column(rng, n_rows, most_values) for i in range(n_columns)})
    weights = [np.ones(n_rows), rng.integers(4, size=n_rows), rng.integers(1, 40, n_rows) / 7][seed % 3]
    if criterion == "squared_error":
        return X, [rng.normal(size=n_rows), rng.integers(3, size=n_rows) + 1e6][seed % 2], weights, {}
    n_classes = rng.choice([2, 2, 3, 4])
    y = rng.permutation(n_rows) % n_classes
    costs = {
        (a, b): int(rng.integers(1, 9)) / 2 for a in range(n_classes) for b in range(n_classes) if a != b
    }
    return X, y, weights, {"costs": costs} if seed % 2 else {}


def check(seed, criterion, limits):
    X, y, weights, costs = random_case(seed, criterion, limits["max_depth"])
    estimator = OptimalTreeRegressor if criterion == "squared_error" else OptimalTreeClassifier
    model = estimator(criterion=criterion, **limits, **costs).fit(X, y, weights)
    loss, n_leaves = best_of_all(X, y, weights, criterion, **limits, **costs)
    assert (model.loss_, model.get_n_leaves()) == (pytest.approx(loss, rel=1e-9), n_leaves), seed
    assert model.is_optimal_
    assert model.lower_bound_ == model.loss_
    assert model.get_depth() <= limits["max_depth"]
    leaves = model.apply(X)[weights > 0]
    assert np.unique(leaves, return_counts=True)[1].min() >= limits.get("min_samples_leaf", 1)
    if criterion != "gini":
        pairs = zip(y, model.predict(X), strict=True)
        cost_of = costs.get("costs", {})
        losses = [cost_of.get((a, b), a != b) if criterion == "error" else (a - b) ** 2 for a, b in pairs]
        assert np.average(losses, weights=weights) == pytest.approx(loss, rel=1e-8)


@pytest.mark.parametrize("criterion", ["error", "gini", "squared_error"])
@pytest.mark.parametrize("limits", LIMITS, ids=lambda limits: " ".join(f"{k}={v}" for k, v in limits.items()))
def test_loss_and_leaves_are_the_least(criterion, limits):
    for seed in range(6):
        check(6 * LIMITS.index(limits) + seed, criterion, limits)
