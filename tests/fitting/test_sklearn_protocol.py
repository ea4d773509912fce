"""The estimators as scikit-learn's checks and meta-estimators use them."""

import inspect

import numpy as np
import pandas as pd
import pytest
from common import ALL_ESTIMATORS, CLASSIFIERS, printed_by
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier, BaggingRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from fasttree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

X = np.random.default_rng(0).normal(size=(300, 3))
Y = (X[:, 0] + X[:, 1] > 0).astype(int)
FRAME = pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 0, "up", "down"), "noise": X[:, 2]})
WEIGHTS = np.random.default_rng(1).integers(1, 4, 300).astype(float)


def expected_failures(estimator):
    if isinstance(estimator, ID3Classifier):
        reason = "ID3 grows pure leaves, and has no min_weight_fraction_leaf by which the check could stop it"
        return {"check_class_weight_classifiers": reason}
    return {}


@parametrize_with_checks(
    [estimator() for estimator in ALL_ESTIMATORS], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(params=[False, True], ids=["no routing", "routing"])
def make(request):
    """Build an estimator that takes sample weights, with metadata routing off and then on."""

    def make(estimator, **parameters):
        model = estimator(**parameters)
        if request.param:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        return model

    make.routes = request.param
    with config_context(enable_metadata_routing=request.param):
        yield make


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
def test_pipeline(estimator, make):
    pipeline = make_pipeline(FunctionTransformer(), make(estimator))
    key = "sample_weight" if make.routes else f"{estimator.__name__.lower()}__sample_weight"
    pipeline.fit(FRAME, Y, **{key: WEIGHTS})
    assert str(pipeline[-1].tree_) == str(estimator().fit(FRAME, Y, WEIGHTS).tree_)


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
def test_grid_search_in_processes(estimator, make):
    search = GridSearchCV(make(estimator), {"max_depth": [1, 4]}, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(FRAME.assign(c=X[:, 1]), Y, sample_weight=WEIGHTS).best_params_ == {"max_depth": 4}


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
def test_bagging_beats_one_tree(estimator, make):
    tree = make(estimator, max_depth=2)
    bagging = (BaggingClassifier if is_classifier(tree) else BaggingRegressor)(tree, 20, random_state=0)
    assert bagging.fit(X, Y, sample_weight=WEIGHTS).score(X, Y) > tree.fit(X, Y).score(X, Y)


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
def test_boosting_beats_one_tree(estimator, make):
    tree = make(estimator, max_depth=2)
    boosting = AdaBoostClassifier if is_classifier(tree) else AdaBoostRegressor
    y = Y if is_classifier(tree) else X.sum(axis=1)
    assert boosting(tree, n_estimators=20, random_state=0).fit(X, y).score(X, y) > tree.fit(X, y).score(X, y)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_calibration(estimator, make):
    calibrated = CalibratedClassifierCV(make(estimator, max_depth=3), cv=3).fit(
        FRAME, Y, sample_weight=WEIGHTS
    )
    assert_allclose(calibrated.predict_proba(FRAME).sum(axis=1), 1)
    assert calibrated.score(FRAME, Y) > 0.8


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
def test_permutation_importance(estimator, make):
    model = make(estimator, max_depth=3).fit(FRAME, Y)
    assert permutation_importance(model, FRAME, Y, n_repeats=2, random_state=0).importances_mean.argmin() == 2


@pytest.mark.parametrize(
    ("ours", "theirs"), [(CARTClassifier, DecisionTreeClassifier), (CARTRegressor, DecisionTreeRegressor)]
)
def test_cart_has_scikit_learns_parameters_and_attributes(ours, theirs):
    assert (theirs().get_params() | {"categorical_features": "auto"}).items() <= ours().get_params().items()
    assert all(p.kind == p.KEYWORD_ONLY for p in inspect.signature(ours).parameters.values())
    wide = pd.DataFrame(np.tile(X, 6), columns=[f"c{column}" for column in range(18)])
    for y in (Y, np.c_[Y, Y + (X[:, 2] > 0)]):
        for max_features in (None, "sqrt", "log2", 0.3, 1e-9, 5, 50):
            one, other = (tree(max_features=max_features).fit(wide, y) for tree in (ours, theirs))
            for name in (name for name in vars(other) if name.endswith("_") and name != "tree_"):
                np.testing.assert_equal(getattr(one, name), getattr(other, name), name)


def test_a_new_fit_forgets_the_attributes_of_the_last():
    model = CARTClassifier(ccp_alpha="cv").fit(FRAME, Y)
    assert_array_equal(model.feature_names_in_, FRAME.columns)
    assert model.pruning_table_
    model.set_params(ccp_alpha=0.0).fit(X, Y)
    assert not hasattr(model, "feature_names_in_")
    assert not hasattr(model, "pruning_table_")


@pytest.mark.parametrize(
    "model", [C45Classifier(), CARTRegressor(), CARTClassifier(ccp_alpha="cv")], ids=repr
)
def test_only_verbose_shows_a_bar(model, capsys):
    model.fit(X, Y)
    assert capsys.readouterr() == ("", "")
    model.set_params(verbose=True).fit(X, Y)
    assert "100%" in capsys.readouterr().err


def test_a_plain_fit_leaves_numpys_random_state_alone():
    np.random.seed(0)
    CARTClassifier().fit(X, Y)
    assert np.random.random() == np.random.RandomState(0).random()


def test_the_tree_and_the_criteria_need_no_scikit_learn():
    program = "import sys, fasttree; fasttree.Tree, fasttree.criteria.gini([1]); print(*sys.modules)"
    imported = printed_by(program)
    assert not {"sklearn", "scipy", "pandas", "narwhals"}.intersection(imported)


@pytest.mark.parametrize(
    "y",
    [
        np.array([True, False, True, True], object),
        np.array([7, 2**70, 7, 7], object),
        np.array([b"a", b"b", b"a", b"a"]),
        pd.Series([True, False, True, True], dtype="boolean"),
        pd.Series([0.5, 1.5, 0.5, 0.5], dtype="category"),
        pd.DataFrame({"text": list("abaa"), "number": [1, 2, 1, 1]}),
    ],
    ids=repr,
)
def test_score_takes_the_labels_that_fit_does(y):
    model = CARTClassifier().fit([[0], [1], [2], [3]], y)
    assert model.score([[0], [1], [2], [1]], y) == 0.75
    assert model.score([[0], [1], [2], [1]], y, [1, 1, 1, 7]) == 0.3


def test_score_counts_a_new_label_as_a_miss_and_refuses_another_kind():
    model = CARTClassifier().fit([[0], [1]], ["a", "b"])
    assert model.score([[0], [1]], ["c", "d"]) == 0
    with pytest.raises(ValueError, match="y held text at fit, but now holds numbers"):
        model.score([[0], [1]], [0, 1])
