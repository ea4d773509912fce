"""The arrays of `tree_`, against those of scikit-learn's own tree."""

import numpy as np
import pandas as pd
import pytest
from common import penguins, printed_by
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_graphviz

from fasttree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

SIZES = ["node_count", "capacity", "max_depth", "n_leaves", "n_features", "n_outputs", "max_n_classes"]
OF_NODES = ["value", "impurity", "n_node_samples", "weighted_n_node_samples", "n_classes"]
OF_TESTS = ["children_left", "children_right", "feature", "threshold", "missing_go_to_left"]


def twins(criterion, table, n_outputs=1):
    """Our tree and scikit-learn's. Uneven weights and large leaves leave no ties to settle."""
    X, classes, amounts = table
    has_classes = criterion in ("gini", "entropy")
    y = classes if has_classes else amounts
    y = np.c_[y, y > 1] if n_outputs == 2 else y
    weights = np.random.default_rng(0).uniform(1, 3, len(X))
    kinds = (
        (CARTClassifier, DecisionTreeClassifier) if has_classes else (CARTRegressor, DecisionTreeRegressor)
    )
    return [kind(criterion=criterion, max_depth=3, min_samples_leaf=15).fit(X, y, weights) for kind in kinds]


def walk(tree, row):
    """The nodes on a row's way, by the arrays alone."""
    path = [0]
    while tree.children_left[node := path[-1]] != -1:
        value = row[tree.feature[node]]
        goes_left = tree.missing_go_to_left[node] if np.isnan(value) else value <= tree.threshold[node]
        path.append(tree.children_left[node] if goes_left else tree.children_right[node])
    return path


@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"])
def test_the_arrays_are_those_of_scikit_learn(criterion, n_outputs, table):
    ours, theirs = (model.tree_ for model in twins(criterion, table, n_outputs))
    assert [getattr(ours, name) for name in SIZES] == [getattr(theirs, name) for name in SIZES]
    for name in OF_NODES + OF_TESTS:
        # A node that saw no missing value picks its side by weight here, and by rows there.
        at = ours.model.nodes.saw_missing if name == "missing_go_to_left" else slice(None)
        assert_allclose(
            getattr(ours, name)[at], getattr(theirs, name)[at], 0, 1e-9, err_msg=name, strict=True
        )
    assert_array_equal(ours.compute_node_depths(), theirs.compute_node_depths(), strict=True)
    for normalize in (True, False):
        assert_allclose(*(tree.compute_feature_importances(normalize) for tree in (ours, theirs)))
    assert_array_equal(*(tree.decision_path(table[0]).toarray() for tree in (ours, theirs)))


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_export_graphviz_takes_our_estimator(criterion, table):
    ours, theirs = (
        export_graphviz(model, filled=True, class_names=True) for model in twins(criterion, table)
    )
    assert ours == theirs


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_export_graphviz_takes_the_other_algorithms(kind):
    assert r"entropy = 1.0\nsamples = 4" in export_graphviz(kind().fit([[1], [2], [8], [9]], list("aabb")))


def test_the_arrays_lead_where_predict_goes(model, new_rows):
    tree = model[0].tree_ if hasattr(model, "forest_") else model.tree_
    assert np.isinf(tree.threshold).any()  # known values against missing ones
    paths = [walk(tree, row) for row in new_rows]
    assert paths == tree.decision_path(new_rows).tolil().rows.tolist()
    expected = tree.predict(new_rows)[:, None] if tree.classes is None else tree.predict_proba(new_rows)
    assert_array_equal(tree.value[[path[-1] for path in paths], 0], expected)


@pytest.mark.parametrize("split", ["subset", "one_vs_rest"])
@pytest.mark.parametrize("y", ["abb", "bab", "aab", "baa", "aba", "bba", "abc", "cba"])
def test_a_boolean_is_tested_as_0_or_1(y, split):
    X = pd.DataFrame({"flag": pd.array([False, True, None], "boolean")})
    tree = CARTClassifier(categorical_split=split).fit(X, list(y)).tree_
    leaves = [walk(tree, [value])[-1] for value in (0, 1, np.nan)]
    assert "".join(tree.classes[tree.value[leaves, 0].argmax(axis=1)]) == y


def test_the_arrays_are_made_once_and_cannot_change(table):
    tree = CARTClassifier().fit(*table[:2]).tree_
    assert list(vars(tree)) == ["model"]
    for name in OF_NODES + OF_TESTS:
        assert getattr(tree, name) is getattr(tree, name)
        with pytest.raises(ValueError, match="read-only"):
            getattr(tree, name)[0] = 1
    with pytest.raises(AttributeError, match="cannot be changed"):
        tree.threshold = None


def test_a_tree_of_one_leaf():
    tree = CARTRegressor().fit([[1], [2]], [5, 5]).tree_
    assert [getattr(tree, name).tolist() for name in OF_TESTS] == [[-1], [-1], [-2], [-2], [0]]
    assert tree.value.tolist() == [[[5]]]


def test_categories_are_refused_by_column():
    X, y = penguins(True)
    model = CARTClassifier().fit(X[["island", "body_mass_g"]], y)
    for name in OF_TESTS:
        assert not hasattr(model.tree_, name)
    with pytest.raises(AttributeError, match=r"categories of column 'island'.*tree_\.nodes.*to_svg"):
        export_graphviz(model)
    assert model.tree_.n_node_samples[0] == len(X)


def test_categories_are_told_from_numbers_and_booleans():
    X = pd.DataFrame({"sky": list("aabbbbbb"), "wind": [False] * 4 + [True] * 4, "heat": [0] * 7 + [1]})
    model = CARTRegressor().fit(X, [100, 100, 10, 10, 0, 0, 0, 1])
    assert model.is_categorical_.tolist() == [True, False, False]
    assert model.tree_.split_kind.tolist() == [1, -1, 0, -1, 0, -1, -1]
    assert model.fit(X[["wind", "heat"]], X["heat"]).is_categorical_ is None


def test_a_multiway_split_is_refused_by_column():
    X = pd.DataFrame({"sky": ["sun", "rain", "snow"] * 2})
    with pytest.raises(AttributeError, match="splits 3 ways on the categories of column 'sky'"):
        _ = ID3Classifier().fit(X, ["go", "stay", "ski"] * 2).tree_.children_left


@pytest.mark.parametrize(
    ("estimator", "fate"),
    [(CARTClassifier(missing="surrogate"), "follows surrogate"), (C45Classifier(), "enters every branch")],
)
def test_missing_values_with_no_one_side_refuse_only_their_array(estimator, fate):
    X = pd.DataFrame({"age": np.arange(8.0), "band": list("aaaabbbb")})
    X = X if "surrogate" in fate else X[["age"]]
    tree = estimator.fit(X, [0] * 4 + [1] * 4).tree_
    assert (tree.feature.tolist(), tree.children_right.tolist()) == ([0, -2, -2], [2, -1, -1])
    with pytest.raises(AttributeError, match=f"missing value in column 'age' {fate}"):
        _ = tree.missing_go_to_left


def test_the_arrays_of_a_loaded_tree_need_no_scikit_learn(tmp_path):
    CARTRegressor().fit([[1], [3]], [0, 1]).tree_.save(tmp_path / "tree.json")
    program = "import sys, fasttree; print(fasttree.load(sys.argv[1]).threshold[0], 'sklearn' in sys.modules)"
    assert printed_by(program, tmp_path / "tree.json") == ["2.0", "False"]
