"""Partial dependence, against the brute force: setting the column, and predicting every row."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from awkward_trees import KINDS, forest_of, probing_rows, staircase, trees_of
from numpy.testing import assert_allclose
from scipy import sparse

import fasttree

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def brute_force(model, X, name, values, weights=None):
    predict = model.predict if model.classes is None else model.predict_proba
    means = []
    for value in values:
        changed = X.copy()
        changed[name] = pd.Series([value] * len(X), X.index, X[name].dtype)
        means.append(np.average(predict(changed), axis=0, weights=weights))
    return means


def assert_is_brute_force(model, X, weights=None):
    for name in X.columns:
        values = [None, *X[name].dropna().unique()[:5]]
        table = model.partial_dependence(X, name, values=values, sample_weight=weights)
        expected = brute_force(model, X, name, values, weights)
        assert_allclose([row.mean for row in table], expected, rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_kind_of_tree(kind):
    tree = trees_of(kind, 2)[1]
    assert_is_brute_force(tree, probing_rows(tree, 40), np.arange(40) % 4 if len(kind) % 2 else None)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_forest_in_several_tasks(n_classes, monkeypatch):
    monkeypatch.setattr("fasttree._inspect.dependence.BLOCK_ROWS", 25)
    monkeypatch.setattr("fasttree._inspect.dependence.TASK_ROWS", 50)
    forest = forest_of(n_classes)
    X = probing_rows(forest.trees[0], 60)
    assert_is_brute_force(forest, X, np.arange(60) % 3 / 7)
    one, three = (forest.partial_dependence(X, X.columns[0], n_jobs=n_jobs) for n_jobs in (1, 3))
    assert one == three


def test_a_deep_tree():
    tree = staircase(3000, "fractional", 0)
    assert_is_brute_force(tree, probing_rows(tree, 12))


@pytest.fixture(scope="module")
def shop():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "price": np.arange(400) / 8,
            "count": rng.integers(3, size=400),
            "day": pd.Timestamp("2024-02-28") + pd.to_timedelta(rng.integers(3, size=400), "D"),
            "town": [f"town {n:02}" for n in np.r_[np.repeat(np.arange(30, 80), 7), np.arange(50) % 25]],
            "size": pd.Categorical(rng.choice(["S", "M", "L"], 400), ["S", "M", "L", "XL"], ordered=True),
            "blank": np.nan,
        }
    )
    y = X["price"] + 9 * X["count"] + X["day"].dt.day
    return X, fasttree.RandomForestRegressor(3, max_depth=5, random_state=0).fit(X, y).forest_


def test_the_values_are_as_the_column_has_them(shop):
    X, forest = shop
    expected = {
        "price": list(np.quantile(X["price"], np.arange(1, 100, 2) / 100 - 1e-9, method="inverted_cdf")),
        "count": [0, 1, 2],
        "day": [datetime.datetime(2024, *day) for day in [(2, 28), (2, 29), (3, 1)]],
        "town": [f"town {n}" for n in range(30, 80)],
        "size": ["S", "M", "L"],
    }
    for name, values in expected.items():
        table = forest.partial_dependence(X, name)
        assert [row.value for row in table] == values
        assert_allclose(pd.DataFrame(table)["mean"], brute_force(forest, X, name, values))
        assert pl.DataFrame(table).shape == (len(values), 2)
    assert str(forest.partial_dependence(X, "day")).splitlines()[1].startswith("2024-02-28  ")


def test_a_saved_model_has_the_same_dependence_though_it_lacks_levels(shop, tmp_path):
    X, forest = shop
    forest.save(tmp_path / "forest.npz")
    loaded = fasttree.load(tmp_path / "forest.npz")
    assert len(loaded.model.schema.columns[3].levels) < 75
    assert loaded.partial_dependence(X, "town") == forest.partial_dependence(X, "town")


def test_arrays_and_sparse_matrices():
    rng = np.random.default_rng(0)
    X = (rng.random((60, 5)) * (rng.random((60, 5)) < 0.5)).astype(np.float32)
    forest = fasttree.ExtraTreesClassifier(3, random_state=0).fit(X, X[:, 2] > X[:, 3]).forest_
    table = forest.partial_dependence(X, 2)
    frame = pd.DataFrame(X).add_prefix("x")
    assert_allclose([row.mean for row in table], brute_force(forest, frame, "x2", np.unique(X[:, 2])))
    assert forest.partial_dependence(sparse.csc_array(X), "x2") == table


def test_a_lone_leaf_depends_on_nothing():
    tree = fasttree.CARTRegressor().fit([[1], [2]], [5, 5]).tree_
    assert [(row.value, row.mean) for row in tree.partial_dependence([[1], [2]], 0)] == [(1, 5), (2, 5)]


@pytest.mark.parametrize(
    ("column", "values", "reason"),
    [
        ("prize", None, "not a column"),
        ("blank", None, "has no values in X"),
        ("price", [], "values is empty"),
        ("town", "town 31", "must be a list"),
        ("price", ["cheap"], "held numbers at fit"),
    ],
)
def test_refusals(shop, column, values, reason):
    X, forest = shop
    with pytest.raises((TypeError, ValueError), match=reason):
        forest.partial_dependence(X, column, values=values)
