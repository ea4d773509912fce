"""Forcing a split, pruning by node, and refitting."""

import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.sparse import csr_matrix
from sklearn.base import clone, is_classifier

from fasttree import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ID3Classifier,
    ID3Regressor,
    RandomForestClassifier,
)
from fasttree._model.criteria import CRITERIA

CART = {"max_depth": 5, "min_samples_leaf": 8}
REGROWN_ALIKE = [
    CARTClassifier(**CART),
    CARTClassifier(**CART, missing="surrogate"),
    CARTClassifier(**CART, costs={("a", "b"): 3.3}, ccp_risk="error", ccp_alpha=0.004),
    CARTClassifier(**CART, class_weight="balanced", criterion="entropy", ccp_alpha=0.01),
    CARTClassifier(max_leaf_nodes=9),
    CARTRegressor(min_impurity_decrease=0.02, min_weight_fraction_leaf=0.03),
    CARTRegressor(**CART, criterion="poisson"),
    CARTRegressor(**CART, criterion="absolute_error"),
    ID3Classifier(max_depth=3, min_samples_split=10),
    ID3Regressor(max_depth=3, min_samples_split=10),
]
ALL = [*REGROWN_ALIKE, C45Classifier(), CARTRegressor(**CART, monotonic_cst={"age": -1, "x": 1})]


def table(estimator, seed=0, n_rows=400):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "x": rng.normal(size=n_rows),
            "age": rng.integers(18, 70, n_rows).astype(float),
            "town": rng.choice(list("pqrst"), n_rows),
            "size": pd.Categorical.from_codes(rng.integers(0, 4, n_rows), ["S", "M", "L", "XL"], True),
        }
    )
    score = X.x + (X.age > 40) + X.town.isin(["q", "s"]) + X["size"].cat.codes / 3 + rng.normal(size=n_rows)
    y = pd.cut(score, [-99, 1, 2, 99], labels=list("abc")) if is_classifier(estimator) else score.abs()
    return X.mask(rng.random(X.shape) < 0.06), y


def assert_same_tree(one, other):
    for field in fields(one.model.nodes):
        ours, theirs = (getattr(tree.model.nodes, field.name) for tree in (one, other))
        np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-12, err_msg=field.name)


@pytest.mark.parametrize("estimator", ALL, ids=str)
def test_the_trees_own_split_and_its_own_rows_change_nothing(estimator):
    X, y = table(estimator)
    model = clone(estimator).fit(X, y)
    assert_same_tree(model.tree_.refit(X, y), model.tree_)
    for node in [node for node in model.tree_.nodes if not node.is_leaf][:6]:
        at = node.levels[0] if len(node.levels) == 2 and isinstance(model, CARTClassifier) else node.threshold
        if at != np.inf:
            assert_same_tree(model.with_split(X, y, node.id, node.feature, at).tree_, model.tree_)


@pytest.mark.parametrize("estimator", REGROWN_ALIKE, ids=str)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_undoing_an_edit_grows_the_tree_again(estimator, is_weighted):
    X, y = table(estimator, 1)
    weights = {"sample_weight": np.arange(len(y)) % 3 + 0.5 if is_weighted else None}
    model = clone(estimator).fit(X, y, **weights)
    for node in [node for node in model.tree_.nodes if not node.is_leaf][:3]:
        edited = model.with_split(X, y, node.id, "age" if node.feature == "x" else "x", **weights)
        assert edited.tree_.nodes[node.id].feature != node.feature
        assert_same_tree(edited.with_split(X, y, node.id, node.feature, **weights).tree_, model.tree_)


@pytest.mark.parametrize("estimator", ALL, ids=str)
@pytest.mark.parametrize(("column", "at"), [("age", 30), ("town", {"p", "t"}), ("size", "M"), ("town", None)])
def test_an_edited_tree_is_an_ordinary_one_even_after_pickling(estimator, column, at):
    X, y = table(estimator)
    model = clone(estimator).fit(X, y)
    before, edited = str(model.tree_), model.with_split(X, y, 0, column, at)
    assert str(model.tree_) == before and edited.tree_.nodes[0].feature == column
    if at is not None:
        known = X[X[column].notna()]
        sides = edited.tree_.prune(nodes=edited.tree_.nodes[0].children).apply(known)
        assert ((sides == 1) == (known.town.isin(at) if column == "town" else known[column] <= at)).all()
    assert_same_tree(edited.tree_.refit(X, y), edited.tree_)
    assert (pickle.loads(pickle.dumps(edited)).predict(X) == edited.predict(X)).all()
    assert str(pickle.loads(pickle.dumps(model)).with_split(X, y, 0, column, at).tree_) == str(edited.tree_)


def test_a_stored_model_takes_levels_that_it_left_out_or_never_saw():
    X = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1, 1], "town": list("mnmnaaz")})
    y = [0, 1, 0, 1, 5, 5, 5]
    model = pickle.loads(pickle.dumps(CARTRegressor(categorical_split="subset").fit(X, y)))
    assert model.tree_.model.abridged
    assert model.tree_.refit(X, y).predict(X).tolist() == y
    assert model.with_split(X, y, 0, "town", "z").predict(X).tolist() == y
    X, y = X.assign(town=list("mmmmabb")), [1, 1, 1, 1, 5, 7, 7]
    edited = CARTRegressor().fit(X[:5], y[:5]).with_split(X, y, 2, "town", "b")
    assert edited.predict(X).tolist() == y and edited.tree_.nodes[0].rows == 7


def test_a_level_that_the_node_lacks_goes_with_those_that_were_not_named():
    X, y = pd.DataFrame({"x": [0, 0, 0, 1, 1], "town": list("aabcc")}), [0, 0, 1, 9, 9]
    model = CARTRegressor(max_depth=1).fit(X, y).with_split(X, y, 1, "town", "a")
    assert model.predict(pd.DataFrame({"x": [0], "town": ["c"]})).tolist() == [1]


def test_cuts_are_kept_as_typed():
    X, y = np.float32([[0.1], [0.2], [0.9]]), [0, 1, 1]
    assert "x0 <= 0.1 " in str(CARTClassifier().fit(X, y).with_split(X, y, 0, 0, 0.1).tree_)
    sparse = csr_matrix(X)
    assert "x0 <= 0.5123456 " in str(CARTClassifier().fit(X, y).with_split(X, y, 0, 0, 0.5123456).tree_)
    assert (
        CARTClassifier(missing="surrogate")
        .fit(sparse, y)
        .with_split(sparse, y, 0, 0, 0.5)
        .predict(X)
        .tolist()
        == y
    )
    X = pd.DataFrame({"day": pd.to_datetime(["2024-01-05", "2024-03-01", "2024-09-09"])})
    assert "day <= 2024-06-30" in str(
        CARTClassifier().fit(X, y).with_split(X, y, 0, "day", "2024-06-30").tree_
    )


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ((0, "age", 99), "leaves one side empty"),
        ((0, "town", list("pqrst")), "leaves one side empty"),
        ((999, "age", 30), "node must be a node's number"),
        ((0, "Age", 30), "names 'Age', which is not a column"),
        ((0, "town", "z"), "has no level 'z'"),
        ((0, "age", "old"), "cannot be cut at 'old'"),
        ((0, "size", ["S", "L"]), "have an order"),
    ],
)
def test_bad_edits_are_refused(edit, words):
    X, y = table(ALL[0])
    with pytest.raises(ValueError, match=words):
        clone(ALL[0]).fit(X, y).with_split(X, y, *edit)


def test_pruning_by_node():
    tree = CARTRegressor().fit([[0], [1], [2], [3]], [0, 1, 10, 11]).tree_
    assert tree.prune(nodes=[4, 2]).predict([[0], [1], [2], [3]]).tolist() == [0, 1, 10.5, 10.5]
    with pytest.raises(ValueError, match="from 0 to 6, not -1"):
        tree.prune(nodes=[-1])


@pytest.mark.parametrize(("criterion", "centre"), [("squared_error", "mean"), ("absolute_error", "median")])
def test_refit_takes_weights_as_copies(criterion, centre):
    model = CARTRegressor(**CART, criterion=criterion)
    tree, (X, y) = model.fit(*table(model)).tree_, table(model, 5)
    copies = np.arange(len(y)) % 3
    X_all, y_all = X.loc[X.index.repeat(copies)], y.repeat(copies)
    refitted = tree.refit(X, y, copies)
    assert refitted.predict(X_all) == approx(y_all.groupby(tree.apply(X_all)).transform(centre).to_numpy())
    assert str(tree.prune(validation=(X, y, copies)).rules()) == str(
        tree.prune(validation=(X_all, y_all)).rules()
    )
    weighted = [rule.weighted_mean for rule in tree.rules(X, y, sample_weight=copies)]
    assert weighted == approx([rule.mean for rule in tree.rules(X_all, y_all)], nan_ok=True)


def test_a_branch_that_no_row_reaches_takes_its_parents_prediction():
    tree = CARTClassifier().fit([[0], [1], [2], [3]], list("abcc")).tree_
    refitted = pickle.loads(pickle.dumps(tree.refit([[2], [3], [3]], list("abb"))))
    assert (
        refitted.predict_proba([[0]]).tolist()
        == refitted.predict_proba([[3]]).tolist()
        == [[1 / 3, 2 / 3, 0]]
    )
    assert "b (no rows)" in str(refitted) and "weight" not in str(refitted)
    assert (refitted.apply([[np.nan]]) == tree.apply([[np.nan]])).all()
    assert "x0 > 1.5 or missing" in str(tree.refit([[0], [0], [3]], list("aac")))
    with pytest.raises(ValueError, match="not in classes_, in row 1"):
        tree.refit([[0], [1]], ["a", "z"])


@pytest.mark.parametrize("criterion", CRITERIA)
def test_refit_finds_the_growers_figures_under_every_criterion(criterion):
    row = CRITERIA[criterion]
    kinds = {"cart": (CARTRegressor, CARTClassifier), "id3": (ID3Regressor, ID3Classifier)}
    model = kinds[row.algorithms[-1]][row.for_classes](criterion=criterion, max_depth=4)
    X, y = table(model)
    weights = np.random.default_rng(0).random(len(y))
    tree = model.fit(X, y, weights).tree_
    assert_same_tree(tree.refit(X, y, weights), tree)


def test_a_parameter_names_a_column_by_any_label():
    X = pd.DataFrame([[1, 5, 0], [9, 4, 1]], columns=pd.MultiIndex.from_product([["a"], [1, 2, 3]]))
    model = CARTRegressor(monotonic_cst={("a", 1): -1}, categorical_features=[("a", 3)]).fit(X, [0, 1])
    assert model.tree_.nodes[0].threshold == 4.5
    assert model.with_split(X, [0, 1], 0, ("a", 3), at=[1]).tree_.nodes[0].levels == ((0,), (1,))


@pytest.mark.parametrize("estimator", [CARTRegressor(**CART), ID3Regressor(max_depth=3)], ids=str)
@pytest.mark.parametrize("change", ["fewer rows", "shifted", "elsewhere"])
def test_an_edit_on_other_rows_has_their_figures(estimator, change):
    X, y = table(estimator)
    model = clone(estimator).fit(X, y)
    reaches = model.decision_path(X)[:, 1].toarray()[:, 0] > 0
    X, y = {"fewer rows": (X[:80], y[:80]), "shifted": (X, y + 5), "elsewhere": (X, y + 5 * ~reaches)}[change]
    edited, refitted = model.with_split(X, y, 1, "age", 33).tree_, model.tree_.refit(X, y)
    for node in (0, 1, -1):
        ours, theirs = edited.nodes[node], refitted.nodes[node]
        assert (ours.rows, ours.prediction) == approx((theirs.rows, theirs.prediction))


@pytest.mark.parametrize("in_forest", [False, True])
def test_an_edit_on_rows_that_lack_a_class_keeps_the_class_weights_of_the_fit(in_forest):
    X, y = table(model := CARTClassifier(**CART, class_weight="balanced"))
    if in_forest:
        model = RandomForestClassifier(1, **CART, class_weight="balanced", random_state=0).fit(X, y)[0]
    else:
        model.fit(X, y)
    X, y = X[y != "c"], y[y != "c"]
    y = (y == "b").astype(int) if in_forest else y  # a forest's members know their classes by position
    edited = pickle.loads(pickle.dumps(model.with_split(X, y, 0, "age", 33))).tree_
    assert edited.value[0, 0] == approx([0.5, 0.5, 0])
    assert edited.value[0, 0] == approx(model.tree_.refit(X, y).value[0, 0])


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_float32_value_is_at_most_the_cut_that_spells_it(copies, dtype):
    X, y = pd.DataFrame({"x": np.float32([0.2, 0.3, 0.4] * copies)}).astype(dtype), [0, 1, 1] * copies
    edited = CARTClassifier(max_depth=1).fit(X, y).with_split(X, y, 0, "x", 0.3)
    assert edited.apply(X).tolist() == [1, 1, 2] * copies
