"""`max_features="oob"` and `min_samples_split="oob"`."""

import pickle

import numpy as np
import pytest
from common import FORESTS, penguins
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier

from fasttree import RandomForestClassifier, RandomForestRegressor
from fasttree._bagging.trial_errors import _some_rows

TUNED = {"max_features": "oob", "min_samples_split": "oob", "bootstrap": True, "random_state": 0}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 9))
AMOUNTS = X[:, 0] + 1.5 * RNG.normal(size=300)
LABELS = np.digitize(AMOUNTS, [-1, 2])


def values_of(model, rows):
    values = model.predict_proba(rows) if is_classifier(model) else model.predict(rows)
    return np.hstack(values) if isinstance(values, list) else values.reshape(len(rows), -1)


def naive_loss(model, y, weights, groups, n_trees):
    """From 15 trees grown with the settings: the mean product of two trees' errors, and the mean square."""
    model.fit(X, y, weights, groups=groups)
    truth, weights = y.reshape(300, -1), np.ones(300) if weights is None else weights
    if is_classifier(model):
        truth = np.hstack([np.eye(3)[labels] for labels in truth.T])
        weights = weights / np.bincount(y, weights)[y] if model.class_weight else weights
    errors = np.array([values_of(tree, X) - truth for tree in model])
    is_out = np.array([~np.isin(np.arange(300), rows) for rows in model.estimators_samples_])
    rows, losses = np.flatnonzero(is_out.sum(axis=0) > 1), []
    for row in rows:
        own = errors[is_out[:, row], row]
        products = own @ own.T
        cross = products[~np.eye(len(own), dtype=bool)].mean()
        losses.append(cross + (products.diagonal().mean() - cross) / n_trees)
    return np.average(losses, weights=weights[rows])


@pytest.mark.parametrize(
    ("model", "y", "weights", "groups"),
    [
        (RandomForestRegressor(), AMOUNTS, None, None),
        (RandomForestRegressor(min_samples_leaf=3), np.c_[AMOUNTS, 9 * X[:, 1]], None, np.arange(300) // 4),
        (RandomForestClassifier(), np.c_[LABELS, LABELS[::-1]], RNG.lognormal(size=300), None),
        (RandomForestClassifier(class_weight="balanced"), LABELS, None, None),
        (RandomForestClassifier(class_weight="balanced_subsample"), LABELS, RNG.random(300), None),
    ],
)
def test_the_table_has_the_loss_of_trees_grown_with_each_pair(model, y, weights, groups):
    table = model.set_params(n_estimators=20, **TUNED).fit(X, y, weights, groups=groups).tuning_table_
    [chosen] = [row for row in table if row.chosen]
    assert chosen.loss == min(row.loss for row in table)
    assert (chosen.max_features, chosen.min_samples_split) == (model.max_features_, model.min_samples_split_)
    assert {row.max_features for row in table} <= {3, 4, 9}
    for row in table[::4]:
        pair = {"max_features": row.max_features, "min_samples_split": row.min_samples_split}
        trial = clone(model).set_params(n_estimators=15, **pair)
        assert row.loss == pytest.approx(naive_loss(trial, y, weights, groups, 20))


@pytest.mark.parametrize("forest", FORESTS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_estimators": 4},
        {"max_features": 2},
        {"min_samples_split": 0.1},
        {"max_leaf_nodes": 12},
        {"ccp_alpha": 0.002},
        {"monotonic_cst": [1] + [0] * 8},
    ],
    ids=str,
)
def test_a_tuned_forest_is_the_forest_of_the_chosen_settings(forest, options):
    y = LABELS > 0 if is_classifier(forest()) else AMOUNTS
    model = forest(**{"n_estimators": 18} | TUNED | options).fit(X, y)
    chosen = {"max_features": model.max_features_, "min_samples_split": model.min_samples_split_}
    assert chosen["min_samples_split"] > 2 or {"max_leaf_nodes", "monotonic_cst"} & set(options)
    assert_allclose(
        values_of(model, X + 0.1), values_of(clone(model).set_params(**chosen).fit(X, y), X + 0.1)
    )
    assert model[0].get_params().items() >= chosen.items()


def test_threads_change_nothing():
    rows = RNG.normal(size=(5000, 4))
    y = rows[:, 0] + RNG.normal(size=5000)
    one, three = (RandomForestRegressor(16, n_jobs=n_jobs, **TUNED).fit(rows, y) for n_jobs in (1, 3))
    assert one.tuning_table_ == three.tuning_table_
    assert_array_equal(one.predict(rows), three.predict(rows))


def test_tuning_helps_on_noisy_rows_and_leaves_clean_ones_their_small_leaves():
    new = RNG.normal(size=(3000, 9))
    tuned, plain = RandomForestRegressor(40, **TUNED), RandomForestRegressor(40, random_state=0)
    assert tuned.fit(X, AMOUNTS).score(new, new[:, 0]) > plain.fit(X, AMOUNTS).score(new, new[:, 0]) + 0.1
    tuned.fit(X, X[:, 0])
    assert (tuned.max_features_, tuned.min_samples_split_) == (9, 2)


def test_more_columns_are_tried_only_while_they_help():
    wide = RNG.normal(size=(300, 144))

    def tried(rows, y):
        return sorted({row.max_features for row in RandomForestRegressor(**TUNED).fit(rows, y).tuning_table_})

    assert tried(wide, wide[:, 0]) == [12, 29, 72, 144]
    assert tried(wide + AMOUNTS[:, None], AMOUNTS)[-1] < 144  # each column tells as much as any other


def test_the_choice_survives_pickling_and_warm_start_but_no_plain_fit():
    table, y = penguins(False)
    model = RandomForestRegressor(16, warm_start=True, **TUNED).fit(table, y)
    first = model.tuning_table_
    model = pickle.loads(pickle.dumps(model)).set_params(n_estimators=20).fit(table, y)
    assert (model.tuning_table_, len(model)) == (first, 20)
    model.set_params(max_features=1.0, min_samples_split=2, warm_start=False).fit(table, y)
    assert not any(hasattr(model, name) for name in ("tuning_table_", "max_features_", "min_samples_split_"))


@pytest.mark.parametrize("n_rows", [1, 2, 3])
def test_a_tiny_table_fits(n_rows):
    assert len(RandomForestRegressor(3, **TUNED).fit(X[:n_rows, :1], AMOUNTS[:n_rows])) == 3


def test_the_sample_of_a_large_table_keeps_each_stretch_its_weight():
    weights = np.r_[np.zeros(50), np.ones(9000), np.full(3, 2000.0)]
    rows, sampled = _some_rows(weights, 500)
    assert len(rows) <= 500
    assert_allclose(np.bincount(np.digitize(rows, [50, 9050]), sampled), [0, 9000, 6000], atol=30)


@pytest.mark.parametrize("name", ["max_features", "min_samples_split"])
def test_tuning_needs_bootstrap(name):
    with pytest.raises(ValueError, match=f'{name}="oob" needs bootstrap=True'):
        RandomForestRegressor(bootstrap=False, **{name: "oob"}).fit(X, AMOUNTS)
