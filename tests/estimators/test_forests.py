"""The four forests: their trees, their samples, and scikit-learn's meanings of their parameters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from common import FORESTS, penguins
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fasttree import (
    CARTClassifier,
    CARTRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 5))
AMOUNTS = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=400) / 3
LABELS = np.digitize(AMOUNTS, [0, 2.5])
each_forest = pytest.mark.parametrize("forest", FORESTS)


def target_of(forest):
    return LABELS if is_classifier(forest()) else AMOUNTS


def values_of(model, rows):
    return model.predict_proba(rows) if is_classifier(model) else model.predict(rows)


def counts_of(model):
    return [np.bincount(sample, minlength=len(X)) for sample in model.estimators_samples_]


def excused(estimator):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks if estimator.bootstrap else (), "a weight is a chance of being drawn")


@parametrize_with_checks([forest(5) for forest in FORESTS], expected_failed_checks=excused)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each_forest
def test_the_parameters_and_defaults_are_scikit_learns(forest):
    theirs = getattr(ensemble, forest.__name__)().get_params()
    own = {"costs": None} if is_classifier(forest()) else {"keep_targets": False}
    assert forest().get_params() == theirs | own | {
        "categorical_features": "auto",
        "categorical_split": "auto",
    }


@pytest.mark.parametrize("options", [{}, {"ccp_alpha": 0.01}, {"criterion": "absolute_error"}], ids=str)
def test_each_tree_is_the_cart_tree_of_its_sample(options):
    # In large nodes of numbers that all differ, no two columns tie.
    options = {"min_samples_leaf": 15, "max_depth": 3} | options
    model = RandomForestRegressor(4, random_state=0, **options).fit(X, AMOUNTS)
    for tree, counts in zip(model.estimators_, counts_of(model), strict=True):
        assert (counts.sum(), counts.min()) == (400, 0)
        assert_allclose(tree.predict(X), CARTRegressor(**options).fit(X, AMOUNTS, counts).predict(X))


@each_forest
def test_each_split_is_the_best_on_its_drawn_column(forest):
    y = target_of(forest)
    model = forest(12, max_depth=1, max_features=1, bootstrap=True, random_state=0).fit(X, y)
    columns, n_best = set(), 0
    for tree, counts in zip(model, counts_of(model), strict=True):
        [column] = np.flatnonzero(tree.feature_importances_)
        alone = (CARTClassifier if is_classifier(model) else CARTRegressor)(max_depth=1)
        n_best += np.allclose(
            values_of(tree, X), values_of(alone.fit(X[:, [column]], y, counts), X[:, [column]])
        )
        columns.add(column)
    assert len(columns) > 2
    assert n_best == 12 if forest.__name__.startswith("Random") else n_best < 6


@each_forest
@pytest.mark.parametrize("n_rows", [1, 3, 344])
def test_a_forest_predicts_the_mean_of_its_trees(forest, n_rows, monkeypatch):
    monkeypatch.setattr("fasttree._predict.forest_predictor.BLOCK_ROWS", 300)
    table, y = penguins(is_classifier(forest()))
    model = forest(7, min_samples_leaf=2, random_state=0, n_jobs=2).fit(table, y)
    rows = table[-n_rows:].assign(island=table.island.replace("Dream", "Atlantis"))
    assert_allclose(values_of(model, rows), sum(values_of(tree, rows) for tree in model) / 7, rtol=1e-15)
    assert_array_equal(model.apply(rows).T, [tree.apply(rows) for tree in model])
    assert [model.forest_.predict_one(row) for row in rows.to_dict("records")] == model.predict(rows).tolist()
    paths, starts = model.decision_path(rows)
    assert (paths[:, starts[2] : starts[3]] != model[2].decision_path(rows)).nnz == 0
    assert_allclose(
        model.feature_importances_, np.mean([tree.feature_importances_ for tree in model], axis=0)
    )
    shap = model.forest_.shap_values(rows)
    assert_allclose(
        shap, np.mean([tree.shap_values(rows) for tree in model.forest_.trees], axis=0), atol=1e-9
    )
    assert_allclose(shap.sum(axis=1) + model.forest_.expected_value, values_of(model, rows), atol=1e-9)


@pytest.mark.parametrize(
    ("n_rows", "n_columns"), [(20_000, 3), (1000, 700)], ids=["large trees", "wide rows"]
)
@pytest.mark.parametrize("missing", [0, 0.01, 0.3])
def test_a_forest_too_large_for_the_cache_predicts_the_mean_of_its_trees(n_rows, n_columns, missing):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    model = ExtraTreesRegressor(3, max_features=1, random_state=0, n_jobs=1).fit(X, rng.normal(size=n_rows))
    assert model[0].tree_.node_count == 2 * n_rows - 1
    rows = np.where(rng.random(X.shape) < missing, np.nan, X + 0.1)
    assert_allclose(model.predict(rows), sum(tree.predict(rows) for tree in model) / 3, atol=1e-14)


def test_huge_values_have_a_finite_mean():
    assert RandomForestRegressor(4).fit([[0], [1]], [1e308, 1e308]).predict([[0]]) == 1e308


@each_forest
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_out_of_bag_results_equal_a_naive_computation(forest, n_outputs):
    y = target_of(forest) if n_outputs == 1 else np.c_[target_of(forest), target_of(forest)[::-1]]
    with pytest.warns(UserWarning, match="Every tree drew"):
        model = forest(6, bootstrap=True, oob_score=True, max_depth=6, random_state=0).fit(X, y)
    values = [values_of(tree, X) for tree in model]
    values = np.array([np.stack(value, axis=-1) if isinstance(value, list) else value for value in values])
    is_out = np.array(counts_of(model)) == 0
    scored = np.flatnonzero(is_out.any(axis=0))
    expected = np.full(values.shape[1:], np.nan)
    expected[scored] = [values[is_out[:, row], row].mean(axis=0) for row in scored]
    if is_classifier(model):
        assert_allclose(model.oob_decision_function_, expected)
        is_right = expected[scored].round(9).argmax(axis=1) == y[scored]
        assert model.oob_score_ == is_right.reshape(len(scored), -1).all(axis=1).mean()
    else:
        assert_allclose(model.oob_prediction_, expected)
        assert model.oob_score_ == pytest.approx(r2_score(y[scored], expected[scored]))


def test_oob_score_takes_a_metric():
    model = RandomForestRegressor(40, oob_score=lambda y, guess: np.abs(y - guess).max(), random_state=0)
    assert model.fit(X, AMOUNTS).oob_score_ == np.abs(AMOUNTS - model.oob_prediction_).max()


@each_forest
def test_one_seed_gives_one_forest(forest):
    def fitted(rows=X, **options):
        return forest(**{"n_estimators": 24, "random_state": 3} | options).fit(rows, target_of(forest))

    expected = values_of(fitted(n_jobs=1), X + 0.1)
    warm = pickle.loads(pickle.dumps(fitted(n_estimators=5, warm_start=True))).set_params(n_estimators=24)
    for same in (fitted(n_jobs=3), fitted(sparse.csr_array(X)), warm.fit(X, target_of(forest))):
        assert_array_equal(values_of(same, X + 0.1), expected)
    assert_array_equal(values_of(warm, sparse.csr_array(X + 0.1)), expected)
    assert not np.array_equal(values_of(fitted(random_state=4), X + 0.1), expected)


def test_warm_start_takes_a_table_of_other_levels():
    first, second = (pd.DataFrame({"c": list(levels) * 20}) for levels in ("bdz", "azd"))
    model = ExtraTreesClassifier(3, warm_start=True).fit(first, [0, 1, 2] * 20)
    model.set_params(n_estimators=6).fit(second, [0, 2, 1] * 20)
    assert [tree.predict(first[:3]).tolist() for tree in model[:3]] == [[0, 1, 2]] * 3
    assert [tree.predict(second[:3]).tolist() for tree in model[3:]] == [[0, 2, 1]] * 3
    assert pickle.loads(pickle.dumps(model)).predict(first[1:3]).tolist() == [1, 2]
    for rows, y, words in [
        (X[:3], [0, 1, 2], "columns that it was fitted on"),
        (first, [0, 1, 5] * 20, "classes of the earlier fit"),
    ]:
        with pytest.raises(ValueError, match=words):
            model.set_params(n_estimators=7).fit(rows, y)
    with pytest.raises(ValueError, match="below the 6 trees"):
        model.set_params(n_estimators=5).fit(second, [0, 2, 1] * 20)


@pytest.mark.parametrize(
    ("change", "step"), [({"bootstrap": False}, 1), ({"max_samples": 0.5}, 1), ({}, 1), ({}, -1), ({}, 2)]
)
def test_warm_start_scores_no_tree_on_a_row_that_it_may_have_seen(change, step):
    model = RandomForestRegressor(3, max_depth=4, random_state=0, **change).fit(X[::step], AMOUNTS[::step])
    first = model.estimators_samples_
    model.set_params(n_estimators=40, warm_start=True, oob_score=True, bootstrap=True, max_samples=None)
    samples = model.fit(X, AMOUNTS).estimators_samples_
    assert_array_equal(samples[:3], first)
    is_out = np.array([~np.isin(np.arange(400), rows) for rows in samples])
    is_out[:3] &= step == 1
    assert_allclose(model.oob_prediction_, np.average([tree.predict(X) for tree in model], 0, is_out))


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table[table.columns[::-1]].assign(extra="ignored"),
        lambda table: table.assign(island=np.nan),
        lambda table: table.assign(island=None, bill_length_mm=None),
        lambda table: table.to_numpy(),
    ],
    ids=["reordered", "text of NaN", "columns of None", "array"],
)
def test_warm_start_reads_columns_as_predict_does(change):
    table, y = penguins(True)
    model = RandomForestClassifier(5, warm_start=True, random_state=0).fit(table, y)
    before = model.apply(table)
    model.set_params(n_estimators=10).fit(change(table), y)
    assert model.feature_names_in_.tolist() == table.columns.tolist()
    assert_array_equal(model.apply(table)[:, :5], before)
    assert np.mean([(tree.predict(table) == y).mean() for tree in model.forest_.trees[5:]]) > 0.8
    for faulty in (table.drop(columns="island"), table.assign(island=1.5), table.assign(body_mass_g="heavy")):
        with pytest.raises((TypeError, ValueError), match=r"'island'|'body_mass_g'"):
            model.set_params(n_estimators=11).fit(faulty, y)


def test_members_predict_positions_and_the_forests_trees_labels():
    y = np.where(X[:, 0] > 0, 1, -1)
    model = ExtraTreesClassifier(2).fit(X, y)
    assert_array_equal(model.classes_[model.estimators_[0].predict(X).astype(int)], y)
    assert_array_equal(model.forest_.trees[0].predict(X), y)
    assert_array_equal(pickle.loads(pickle.dumps(model.estimators_))[1].predict(X), y > 0)


@pytest.mark.parametrize(
    "change",
    [
        "members.extend(members)",
        "del members[:1]",
        "members[0] = None",
        "members += members",
        "members.pop()",
    ],
)
def test_the_members_cannot_be_changed(change):
    model = ExtraTreesClassifier(2).fit(X, LABELS)
    with pytest.raises(TypeError, match="estimators_ cannot be changed"):
        exec(change, {"members": model.estimators_})
    assert len(model) == 2


@pytest.mark.parametrize(
    ("class_weight", "share"), [({0: 1, 1: 9}, 1800 / 2600), ("balanced", 0.5), ("balanced_subsample", 0.5)]
)
def test_a_forests_tree_is_refitted_under_its_class_weights(class_weight, share):
    rows, y = np.zeros((1000, 1)), (np.arange(1000) < 200).astype(int)
    model = RandomForestClassifier(1, class_weight=class_weight).fit(rows, y)
    for tree in (pickle.loads(pickle.dumps(model.forest_)).trees[0], model[0].tree_):
        assert tree.refit(rows, y).predict_proba([[0]])[0, 1] == pytest.approx(share)


def test_costs_change_only_the_class_that_is_predicted():
    costs = np.array([[0, 1, 1], [1, 0, 1], [8, 3, 0]])
    plain = RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, LABELS)
    model = RandomForestClassifier(30, costs={(2, 0): 8, (2, 1): 3}, oob_score=True, random_state=0)
    shares = model.fit(X, LABELS).predict_proba(X + 0.3)
    assert_array_equal(shares, plain.predict_proba(X + 0.3))
    assert_array_equal(model.feature_importances_, plain.feature_importances_)
    assert_array_equal(model.predict(X + 0.3), (shares @ costs).round(9).argmin(axis=1))
    assert (model.predict(X + 0.3) != plain.predict(X + 0.3)).any()
    cheapest = (model.oob_decision_function_ @ costs).round(9).argmin(axis=1)
    assert model.oob_score_ == (cheapest == LABELS).mean() != plain.oob_score_


def test_weights_are_the_chances_of_being_drawn():
    weights = np.arange(400) % 4
    model = RandomForestRegressor(50, max_samples=2.0, max_depth=1, random_state=0).fit(X, AMOUNTS, weights)
    counts = np.array(counts_of(model))
    assert set(counts.sum(axis=1)) == {2 * weights.sum()}
    assert_allclose(counts.reshape(-1, 4).mean(axis=0), [0, 2, 4, 6], rtol=0.03)


def test_class_weights_balance_the_draws_or_each_sample():
    def at_the_roots(**options):
        model = RandomForestClassifier(20, ccp_alpha=1, random_state=0, **options).fit(X, LABELS)
        drawn = np.bincount(LABELS, sum(counts_of(model))) / 8000
        return drawn, np.array([tree.predict_proba(X[:1])[0] for tree in model])

    assert_allclose(at_the_roots(class_weight="balanced")[0], 1 / 3, atol=0.02)
    for bootstrap in (True, False):
        drawn, shares = at_the_roots(class_weight="balanced_subsample", bootstrap=bootstrap)
        assert_allclose(drawn, np.bincount(LABELS) / 400, atol=0.02)
        assert_allclose(shares, 1 / 3)


@each_forest
def test_a_constrained_forest_never_falls(forest):
    y = LABELS > 0 if is_classifier(forest()) else AMOUNTS
    model = forest(10, monotonic_cst=[0, 1, 0, 0, 0], random_state=0).fit(X, y)
    rises = (values_of(model, X + np.eye(5)[1]) - values_of(model, X)).reshape(400, -1)[:, -1]
    assert rises.min() >= -1e-12 < 0.01 < rises.max()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n_estimators": 0}, "'n_estimators' parameter of RandomForestClassifier"),
        ({"max_depth": 0}, "'max_depth' parameter of RandomForestClassifier"),
        ({"class_weight": "even"}, "'balanced_subsample'"),
        ({"ccp_alpha": "cv"}, "'ccp_alpha'"),
        ({"bootstrap": False, "oob_score": True}, "oob_score needs bootstrap"),
        ({"bootstrap": False, "max_samples": 9}, "max_samples needs bootstrap"),
        ({"max_features": "best"}, "'oob'"),
        ({"costs": {(0, 7): 2}}, "costs names 7"),
        ({"max_samples": 1e30}, "the limit is"),
    ],
)
def test_bad_parameters_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        RandomForestClassifier(**options).fit(X, LABELS)


def test_scikit_learns_tools_work_on_a_raw_table():
    table, y = penguins(False)
    pipeline = make_pipeline(RandomForestRegressor(10, random_state=0))
    search = GridSearchCV(pipeline, {"randomforestregressor__min_samples_leaf": [3, 200]}, cv=3).fit(table, y)
    assert list(search.best_params_.values()) == [3]
    model = search.best_estimator_[0]
    found = partial_dependence(model, table.dropna(), ["sex"], categorical_features=["sex"])
    assert found["average"][0, 1] - found["average"][0, 0] > 200  # males are heavier
    losses = permutation_importance(model, table, y, n_repeats=1, random_state=0).importances_mean
    assert table.columns[losses.argmax()] in ("species", "flipper_length_mm")


@pytest.mark.parametrize("options", [{}, {"max_features": "oob", "keep_targets": True}], ids=str)
def test_the_bar_reaches_its_end(capsys, options):
    RandomForestRegressor(3, verbose=2, **options).fit(X, AMOUNTS)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("max_features", [None, 2])
@pytest.mark.parametrize("decimals", [0, 6])
def test_equal_columns_share_their_importance(max_features, decimals):
    twins = X[:, [0, 0, 1]].round(decimals)
    forest = RandomForestRegressor(200, max_features=max_features, random_state=0).fit(twins, AMOUNTS)
    first, second, _ = forest.feature_importances_
    assert first / (first + second) == pytest.approx(0.5, abs=0.1)
