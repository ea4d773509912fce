"""Optimal trees as estimators, and as trees like any other."""

import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from common import penguins
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import fasttree
from fasttree import CARTClassifier, OptimalTreeClassifier, OptimalTreeRegressor

COSTS = {("Chinstrap", "Adelie"): 5}


@pytest.mark.filterwarnings("ignore:.*small losses")
@parametrize_with_checks([OptimalTreeClassifier(), OptimalTreeRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(
    scope="module",
    params=[
        OptimalTreeClassifier(),
        OptimalTreeClassifier(criterion="gini", costs=COSTS),
        OptimalTreeRegressor(),
    ],
    ids=["error", "gini with costs", "squared error"],
)
def fitted(request):
    X, y = penguins(isinstance(request.param, OptimalTreeClassifier))
    return request.param.fit(X, y), X, y


def test_it_is_saved_and_pickled_whole(fitted, tmp_path):
    model, X, _ = fitted
    model.tree_.save(tmp_path / "tree.json")
    for tree in fasttree.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(model)).tree_:
        assert str(tree) == str(model.tree_)
        assert (tree.predict(X) == model.predict(X)).all()


def test_its_exports_predict_the_same(fitted):
    model, X, _ = fitted
    names, expected = {}, pytest.approx(model.predict(X).tolist())
    exec(model.tree_.to_python(), names)
    assert [names["predict"](row) for row in X.to_dict("records")] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("rows", database)
        query = model.tree_.to_sql("rows", "sqlite")
        assert [row[-1] for row in database.execute(query)] == expected


def test_it_is_explained_refitted_and_pruned(fitted):
    model, X, y = fitted
    tree = model.tree_
    assert len(tree.rules()) == tree.n_leaves
    assert tree.explain(X.iloc[0].to_dict()).prediction == model.predict(X[:1])[0]
    assert str(tree.refit(X, y)) == str(tree)
    assert tree.prune(n_leaves=3).n_leaves <= 3
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_an_edited_tree_claims_no_proof(fitted):
    model, X, y = fitted
    edited = model.with_split(X, y, 0, "sex")
    assert edited.tree_.nodes[0].feature == "sex"
    assert model.is_optimal_
    assert not any(hasattr(edited, name) for name in ("is_optimal_", "loss_", "lower_bound_"))


@pytest.mark.parametrize("has_classes", [True, False])
def test_a_stump_is_written_as_cart_writes_it(has_classes):
    X, y = penguins(has_classes)
    ours = OptimalTreeClassifier(criterion="gini") if has_classes else OptimalTreeRegressor()
    greedy = CARTClassifier() if has_classes else fasttree.CARTRegressor()
    for name in X:
        trees = [model.set_params(max_depth=1).fit(X[[name]], y).tree_ for model in (ours, greedy)]
        assert str(trees[0]) == str(trees[1])


def test_every_kind_of_table_gives_one_tree():
    rng = np.random.default_rng(0)
    X, y = rng.integers(-2, 3, (300, 4)) * rng.choice([-1.0, 1.0], (300, 4)), rng.integers(3, size=300)
    tables = X, X.astype(np.float32), X.tolist(), sparse.csr_array(X), pd.DataFrame(X).add_prefix("x")
    assert len({str(OptimalTreeClassifier().fit(table, y).tree_) for table in tables}) == 1


@pytest.mark.parametrize("estimator", [OptimalTreeClassifier, OptimalTreeRegressor])
@pytest.mark.parametrize(
    ("X", "y", "parameters"),
    [
        ([[1.0]], [1], {}),
        ([[1.0], [2.0]], [1, 1], {}),
        ([[1.0], [1.0]], [0, 1], {}),
        ([[np.nan], [np.nan]], [0, 1], {}),
        ([[1.0], [2.0], [3.0]], [0, 1, 1], {"min_samples_leaf": 2}),
        ([[1.0], [2.0], [3.0]], [0, 1, 1], {"min_samples_leaf": 9}),
        ([[str(row % 20)] for row in range(80)], [row // 40 for row in range(80)], {}),
    ],
    ids=["one row", "one target", "one value", "no value", "no room", "too few rows", "levels alike"],
)
def test_a_lone_leaf_is_proved(estimator, X, y, parameters):
    model = estimator(**parameters).fit(X, y)
    assert (model.get_n_leaves(), model.is_optimal_) == (1, True)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_units_of_targets_and_weights_change_nothing(scale):
    X, y = penguins(False)
    weights = np.random.default_rng(0).random(len(y))
    plain = OptimalTreeRegressor().fit(X, y, weights)
    scaled = OptimalTreeRegressor().fit(X, y * scale, weights / scale)
    assert scaled.loss_ == pytest.approx(plain.loss_ * scale**2, rel=1e-9, abs=0)
    assert scaled.is_optimal_


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_depth": 9}, "'max_depth'.*from 1 to 8"),
        ({"max_depth": None}, "'max_depth'.*from 1 to 8"),
        ({"criterion": "entropy"}, "'error' or 'gini'"),
        ({"time_limit": 0}, "'time_limit'"),
        ({"max_leaf_nodes": 1}, "'max_leaf_nodes'"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        OptimalTreeClassifier(**parameters).fit([[0], [1]], [0, 1])


def test_several_outputs_are_refused():
    with pytest.raises(ValueError, match="needs one output, and y has 2"):
        OptimalTreeRegressor().fit([[0], [1]], [[0, 1], [1, 0]])


def test_a_search_that_could_outgrow_its_memory_is_refused():
    with pytest.raises(ValueError, match="the limit is 4 GiB"):
        OptimalTreeClassifier().fit(sparse.eye_array(10_000, format="csr"), np.arange(10_000) % 2)
