"""`to_sklearn` predicts as we do, or refuses. `make oldest-sklearn` runs this file on the oldest release."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.tree
from common import penguins
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import fasttree
from fasttree import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ExtraTreesRegressor,
    ID3Classifier,
    RandomForestClassifier,
)
from fasttree._sklearn import tree_state

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore:Column .*(new levels|identifier)", "ignore:.*misread"
)

HAS_CATEGORIES = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10)
with_categories = pytest.mark.skipif(not HAS_CATEGORIES, reason="scikit-learn has categories from 1.10")


def check_agrees(ours, theirs, X):
    assert type(theirs).__module__.startswith("sklearn.")
    assert_array_equal(theirs.apply(X), ours.apply(X))
    if hasattr(theirs, "predict_proba"):
        assert_array_equal(theirs.predict(X), ours.predict(X))
        shares = [side.predict_proba(X) for side in (theirs, ours)]
        assert_allclose(*(map(np.hstack, shares) if theirs.n_outputs_ > 1 else shares), atol=1e-10)
    else:
        assert_allclose(theirs.predict(X), ours.predict(X), rtol=1e-14)


def test_it_predicts_as_we_do(model, new_rows):
    theirs = model.to_sklearn()
    assert type(theirs).__name__ == type(model).__name__.replace("CART", "DecisionTree")
    check_agrees(model, theirs, new_rows)
    check_agrees(model, pickle.loads(pickle.dumps(theirs)), csr_array(np.nan_to_num(new_rows)))
    assert_allclose(theirs.feature_importances_, model.feature_importances_)


def test_it_agrees_on_either_side_of_every_cut():
    X = np.random.default_rng(0).normal(size=(500, 1))
    model = ExtraTreesRegressor(3, random_state=0).fit(X, np.arange(500))
    cuts = np.concatenate([tree.threshold for tree in model.forest_.trees]).astype(np.float32)
    near = np.concatenate([np.nextafter(cuts, -np.inf), cuts, np.nextafter(cuts, np.inf)])
    check_agrees(model, model.to_sklearn(), near[:, None])


@pytest.mark.parametrize("suffix", ["json", "npz"])
def test_a_loaded_model_converts(model, new_rows, suffix, tmp_path):
    (model.forest_ if hasattr(model, "forest_") else model.tree_).save(tmp_path / f"model.{suffix}")
    check_agrees(model, fasttree.load(tmp_path / f"model.{suffix}").to_sklearn(), new_rows)


@pytest.mark.parametrize("estimator", [CARTClassifier(), RandomForestClassifier(5, random_state=0)])
def test_a_frame_with_dummies_and_text_labels(estimator):
    X, y = penguins(True)
    X = pd.get_dummies(X)
    theirs = estimator.fit(X, y).to_sklearn()
    assert theirs.feature_names_in_.tolist() == list(X)
    assert theirs.feature_importances_[X.dtypes == np.bool_].any()
    check_agrees(estimator, theirs, X.astype(dict.fromkeys(X.select_dtypes("number"), "float32")))


@pytest.mark.parametrize(
    "estimator", [CARTClassifier(), CARTRegressor(), RandomForestClassifier(5, random_state=0)]
)
def test_several_outputs(estimator, table, new_rows):
    X, classes, amounts = table
    estimator.fit(X, np.c_[amounts > 1, classes])
    check_agrees(estimator, estimator.to_sklearn(), new_rows)


def test_classes_that_tie_but_for_rounding_go_to_the_first():
    model = CARTClassifier().fit([[0]] * 3, ["a", "b", "b"], [0.3, 0.1, 0.2])
    assert model.to_sklearn().predict([[0]]).tolist() == ["a"]


def test_it_has_our_parameters_and_can_be_fitted_again(table):
    X, _, amounts = table
    X = np.nan_to_num(X)
    model = CARTRegressor(max_depth=4, ccp_alpha="cv", cv=3, monotonic_cst=[1, 1, 0, 0], random_state=0)
    theirs = model.fit(X, amounts).to_sklearn()
    assert (theirs.max_depth, theirs.ccp_alpha, theirs.monotonic_cst) == (4, model.ccp_alpha_, [1, 1, 0, 0])
    check_agrees(model, theirs, X)
    assert clone(theirs).fit(X, amounts).get_n_leaves() > 1


def test_a_forest_has_the_attributes_of_one_that_scikit_learn_fitted(table):
    X, classes, _ = table
    model = RandomForestClassifier(30, max_depth=2, oob_score=True, random_state=0).fit(X, classes + 5)
    ours = model.to_sklearn()
    theirs = clone(ours).fit(X, classes + 5)
    for one, other in ((ours, theirs), (ours[0], theirs[0])):
        assert type(one) is type(other)
        assert set(vars(one)) >= {name for name in vars(other) if not name.startswith("_")}
        assert_array_equal(one.classes_, other.classes_, strict=True)
    assert (ours.oob_score_, ours[0].max_features_, ours[0].max_depth) == (model.oob_score_, 2, 2)


def test_changing_it_leaves_our_model_alone(table):
    X, classes, _ = table
    model = CARTClassifier().fit(X, classes)
    theirs = model.to_sklearn()
    theirs.tree_.threshold[:] = theirs.tree_.value[:] = theirs.classes_[:] = 0
    assert_array_equal(model.to_sklearn().predict(X), classes)


def test_scikit_learn_prints_it():
    theirs = CARTClassifier().fit(pd.DataFrame({"age": [20, 40]}), ["no", "yes"]).to_sklearn()
    lines = sklearn.tree.export_text(theirs, feature_names=["age"]).replace("|", "").replace("-", "").split()
    assert " ".join(lines) == "age <= 30.00 class: no age > 30.00 class: yes"


@pytest.mark.parametrize(
    ("estimator", "values", "reason"),
    [
        (CARTClassifier(), pd.date_range("2020", periods=4), "tests the dates of column 'tested'"),
        (ID3Classifier(), list("abcc"), "splits 3 ways on the categories of column 'tested'"),
        (C45Classifier(), [1, 2, 3, 4], "missing value in column 'tested' enters every branch"),
        (CARTClassifier(), [0, 1, 1 + 1e-9, 2], r"column 'tested' between 1.0 and 1.000000001.*float32"),
        (CARTClassifier(), [0, 1e39, 2e39, 3e39], r"column 'tested' between 1e\+39 and 2e\+39"),
        (RandomForestClassifier(random_state=0), [0, 1, 1 + 1e-9, 1 + 1e-9], r"'tested'.*forest_\.trees"),
    ],
)
def test_what_it_cannot_hold_is_refused_by_column(estimator, values, reason):
    X = pd.DataFrame({"constant": 0, "tested": values})
    estimator.fit(pd.concat([X] * 3), [0, 0, 1, 1] * 3)
    with pytest.raises(ValueError, match=f"{reason}.*shap_values.*to_onnx"):
        estimator.to_sklearn()


@pytest.mark.skipif(HAS_CATEGORIES, reason="this scikit-learn has categories")
@pytest.mark.parametrize("values", [list("ab"), pd.Categorical([1, 2], ordered=True)])
def test_categories_are_refused_by_a_release_without_them(values):
    with pytest.raises(ValueError, match="tests the categories of column 'tested'"):
        CARTClassifier().fit(pd.DataFrame({"tested": values}), [0, 1]).to_sklearn()


def table_of_categories(n_rows, n_levels, seed):
    """Categories of every kind among other columns, all with missing values, and amounts that follow them."""
    random = np.random.default_rng(seed)
    codes = random.integers(n_levels, size=(n_rows, 5))
    X = pd.DataFrame(
        {
            "number": random.normal(size=n_rows).astype(np.float32),
            "text": [f"town {code}" for code in codes[:, 0]],
            "declared": pd.Categorical(codes[:, 1], categories=range(n_levels)[::-1]),
            "ordered": pd.Categorical(codes[:, 2].astype(str), ordered=True),
            "listed": codes[:, 3] / 10,
            "flag": pd.array(codes[:, 4] % 2 == 0, "boolean"),
            "constant": "same",
        }
    ).mask(random.random((n_rows, 7)) < 0.1)
    X["id"] = [f"row {seed}.{row}" for row in range(n_rows)]
    return X, np.sin(codes).sum(axis=1) + codes[:, 4] % 2 + X["number"].fillna(1)


@with_categories
@pytest.mark.parametrize(
    "estimator",
    [
        CARTClassifier(),
        CARTRegressor(categorical_split="one_vs_rest"),
        RandomForestClassifier(5),
        ExtraTreesRegressor(5),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_categories_convert(estimator, tmp_path):
    X, y = table_of_categories(600, 40, 0)
    estimator.set_params(categorical_features=["listed"], random_state=0)
    estimator.fit(X, np.digitize(y, [-1, 1]) if is_classifier(estimator) else y)
    with pytest.warns(UserWarning, match="tests categories.*shap and treelite misread them"):
        theirs = estimator.to_sklearn()
    assert theirs.feature_importances_[:6].all()
    assert theirs.is_categorical_.tolist() == [False, True, True, True, True, False, True, True]

    new = table_of_categories(600, 45, 1)[0]  # five levels of each column are new
    check_agrees(estimator, theirs, new)
    check_agrees(estimator, pickle.loads(pickle.dumps(theirs)), new.astype({"listed": "float32"}))
    check_agrees(estimator, theirs, pl.from_pandas(new))
    (estimator.forest_ if hasattr(estimator, "forest_") else estimator.tree_).save(tmp_path / "model.json")
    check_agrees(estimator, fasttree.load(tmp_path / "model.json").to_sklearn(), new)


@with_categories
def test_categories_give_the_tree_that_scikit_learn_grows():
    X, y = penguins(False)
    X = X[["species", "sex"]].dropna()
    ours = CARTRegressor(max_depth=2).fit(X, y[X.index]).to_sklearn()
    theirs = clone(ours).fit(X, y[X.index])
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert set(vars(ours)) == set(vars(theirs))
    for name in ("split_kind", "threshold", "_n_categories"):
        assert_array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name))


@with_categories
def test_as_many_categories_convert_as_a_node_has_bits():
    X = np.arange(257)[:, None]
    model = CARTRegressor(categorical_features=[0], categorical_split="subset")
    check_agrees(model.fit(X[:256], X[:256, 0] % 7), model.to_sklearn(), X)
    with pytest.raises(ValueError, match="tests 257 categories of column 'x0'"):
        model.fit(X, X[:, 0] % 7).to_sklearn()


def test_surrogates_are_refused():
    X = pd.DataFrame({"age": range(8), "height": range(8)})
    with pytest.raises(ValueError, match="column 'age' follows surrogate splits"):
        CARTClassifier(missing="surrogate").fit(X, [0] * 4 + [1] * 4).to_sklearn()


def test_costs_are_refused_where_they_change_a_prediction():
    X, y = [[0]] * 4 + [[1]] * 4, ["good"] * 3 + ["bad"] * 5
    with pytest.raises(ValueError, match="costs make a leaf predict a class that is not its likeliest"):
        CARTClassifier(costs={("bad", "good"): 5}).fit(X, y).to_sklearn()
    mild = CARTClassifier(costs={("bad", "good"): 2}).fit(X, y)
    check_agrees(mild, mild.to_sklearn(), X)


def test_a_forest_with_costs_is_refused(table):
    model = RandomForestClassifier(3, costs={(0, 1): 2}).fit(*table[:2])
    with pytest.raises(ValueError, match="this forest: its costs choose the class"):
        model.to_sklearn()


def test_a_tuned_forest_gives_the_numbers_that_it_chose(table):
    model = RandomForestClassifier(30, max_features="oob", min_samples_split="oob", random_state=0)
    theirs = model.fit(*table[:2]).to_sklearn()
    assert (theirs.max_features, theirs.min_samples_split) == (model.max_features_, model.min_samples_split_)
    check_agrees(model, theirs, table[0])


def test_constraints_by_column_become_a_list():
    X = pd.DataFrame({"age": [1, 2], "debt": [2, 1], "pay": [1, 2]})
    model = CARTRegressor(monotonic_cst={"pay": 1, 1: -1}).fit(X, [0, 1])
    assert model.to_sklearn().monotonic_cst == [0, -1, 1]


def test_an_edited_tree_converts(table, new_rows):
    X, classes, _ = table
    tree = CARTClassifier(max_depth=5).fit(X, classes).with_split(X, classes, 0, 3, at=0.25).tree_
    tree = tree.prune(nodes=[2]).refit(X[:15], classes[:15])
    assert (tree.threshold[0], tree.n_node_samples.min()) == (0.25, 0)
    check_agrees(tree, tree.to_sklearn(), new_rows)


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(NotFittedError):
        CARTClassifier().to_sklearn()


class WithAnotherField(tree_state.Tree):
    def __getstate__(self):
        state = super().__getstate__()
        fields = [(name, state["nodes"].dtype[name]) for name in state["nodes"].dtype.names]
        return state | {"nodes": np.zeros(0, [*fields, ("left_categories", "u8")])}


class WithMoreState(tree_state.Tree):
    def __getstate__(self):
        return super().__getstate__() | {"bitsets": None}


class WithAnotherArgument:
    def __init__(self, n_features, n_classes, n_outputs, n_categories, n_bins): ...


@pytest.mark.parametrize("layout", [WithAnotherField, WithMoreState, WithAnotherArgument])
def test_an_unknown_layout_is_refused(layout, monkeypatch):
    monkeypatch.setattr(tree_state, "Tree", layout)
    with pytest.raises(RuntimeError, match=f"does not know how scikit-learn {sklearn.__version__} lays out"):
        CARTRegressor().fit([[0], [1]], [0, 1]).to_sklearn()
