"""Permutation importances. With a shuffle for each other row, every row meets every donor exactly once."""

import numpy as np
import pandas as pd
import pytest
from awkward_trees import KINDS, forest_of, probing_rows, trees_of
from numpy.testing import assert_allclose
from scipy import sparse

import fasttree
from fasttree._inspect.importances import oob_importances
from fasttree._predict.predictions import encode_with_targets

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def losses(model, X, y):
    if model.classes is None:
        return np.square(model.predict(X) - y).reshape(len(y), -1).mean(axis=1)
    return np.square(model.predict_proba(X) - (y[:, None] == model.classes)).sum(axis=1)


def rises(model, X, y, names):
    """For each row, the mean rise in its loss when it takes these columns from each other row."""
    own, donor = np.nonzero(~np.eye(len(X), dtype=bool))
    mixed = X.iloc[own].reset_index(drop=True)
    for name in names:
        mixed[name] = X[name].iloc[donor].reset_index(drop=True)
    return losses(model, mixed, y[own]).reshape(len(X), -1).mean(axis=1) - losses(model, X, y)


def random_targets(model, n_rows):
    rng = np.random.default_rng(0)
    return rng.normal(size=n_rows) if model.classes is None else rng.choice(model.classes, n_rows)


def by_feature(table):
    return {row.feature: row for row in table}


@pytest.mark.parametrize("kind", [*KINDS, 0, 3], ids=str)
def test_every_kind_of_model(kind):
    model = forest_of(kind) if kind in (0, 3) else trees_of(kind, 2)[1]
    X = probing_rows(getattr(model, "trees", [model])[0], 20)
    y = random_targets(model, 20)
    table = model.permutation_importances(X, y, n_repeats=19)
    assert [row.importance for row in table] == sorted((row.importance for row in table), reverse=True)
    for name in X.columns:
        expected, found = rises(model, X, y, [name]), by_feature(table)[name]
        assert_allclose(found.importance, expected.mean(), atol=1e-9)
        assert_allclose(found.standard_error, expected.std(ddof=1) / np.sqrt(20), atol=1e-8)


@pytest.fixture(scope="module")
def twins():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    X["b"] += 3 * X["a"]
    y = (X["a"] + X["c"] + rng.normal(size=300)).to_numpy()
    return X, y, fasttree.RandomForestRegressor(8, random_state=0).fit(X[:200], y[:200]).forest_


def test_sets_of_columns_and_weights(twins):
    X, y, forest = twins
    X, y, weights = X[-36:], y[-36:], np.arange(36) % 6
    held = weights > 0
    table = forest.permutation_importances(X, y, weights, together=[["b", "a"]], n_repeats=29)
    assert {row.feature for row in table} == {"b + a", "c", "d"}
    expected = np.average(rises(forest, X[held], y[held], "ab"), weights=weights[held])
    assert_allclose(by_feature(table)["b + a"].importance, expected)
    named = forest.permutation_importances(X, y, weights, together={"twins": [0, 1]}, n_repeats=29)
    assert by_feature(named)["twins"].importance == by_feature(table)["b + a"].importance


def test_class_weights_count_and_an_unknown_label_has_no_probability(twins):
    X, y, _ = twins
    labels = np.where(y > 0, "high", "low")
    tree = fasttree.CARTClassifier(max_depth=3, class_weight={"high": 4}).fit(X, labels).tree_
    X, labels = X[:20], np.append(labels[:19], "odd")
    expected = np.average(rises(tree, X, labels, "c"), weights=np.where(labels == "high", 4, 1))
    assert_allclose(
        by_feature(tree.permutation_importances(X, labels, n_repeats=19))["c"].importance, expected
    )


def test_several_outputs(twins):
    X, y, _ = twins
    y = np.c_[y, X["d"]]
    forest = fasttree.ExtraTreesRegressor(3, random_state=0).fit(X[20:], y[20:]).forest_
    table = forest.permutation_importances(X[:20], y[:20], n_repeats=19)
    assert_allclose(by_feature(table)["d"].importance, rises(forest, X[:20], y[:20], "d").mean())


def test_threads_and_the_form_of_the_input_change_nothing(twins, monkeypatch, capsys):
    monkeypatch.setattr("fasttree._inspect.importances.MOST_ROWS", 40)
    X, y, forest = twins
    table = forest.permutation_importances(X, y, n_jobs=1)
    assert forest.permutation_importances(X, y, n_jobs=3, verbose=True) == table
    assert "100%" in capsys.readouterr().err
    assert forest.permutation_importances(sparse.csc_array(X), y) == table
    assert forest.permutation_importances(X.to_numpy(), y) == table
    assert forest.permutation_importances(X, y, random_state=1) != table
    assert forest.permutation_importances(X, y, random_state=np.random.default_rng(0)) == table


@pytest.mark.parametrize("n_classes", [0, 3])
def test_out_of_bag_each_tree_shuffles_the_rows_that_it_left_out(n_classes):
    forest, rng = forest_of(n_classes), np.random.default_rng(0)
    X, y = probing_rows(forest.trees[0], 30), random_targets(forest, 30)
    is_out = np.array([rng.permutation(30) < 11 for _ in forest.trees])
    groups, scored = np.arange(30) // 3, is_out.any(axis=0)
    rows = *encode_with_targets(forest.model, X, y), None, np.packbits(~is_out, axis=1)
    table, grouped = (
        by_feature(oob_importances(forest.model, *rows, groups=g, n_repeats=10)) for g in (None, groups)
    )
    assert not scored.all()
    for name in X.columns:
        sums = np.zeros(30)
        for tree, out in zip(forest.trees, is_out, strict=True):
            sums[out] += rises(tree, X[out], y[out], [name])
        expected = sums[scored] / is_out.sum(axis=0)[scored]
        assert_allclose([table[name].importance, grouped[name].importance], expected.mean(), atol=1e-9)
        by_group = np.bincount(groups[scored], expected - expected.mean())
        clustered = np.sqrt(np.square(by_group).sum() * 10 / 9) / scored.sum()
        assert_allclose(grouped[name].standard_error, clustered, atol=1e-8)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"together": ["a", "b"]}, "list of lists"),
        ({"together": [["a", "b"], ["b", "c"]]}, "'b' in two sets"),
        ({"together": [["a", "e"]]}, "'e', which is not a column"),
        ({"together": [[]]}, "no columns"),
        ({"n_repeats": 0}, "n_repeats must be"),
        ({"random_state": "seed"}, "random_state must be"),
        ({"sample_weight": np.arange(300) == 7}, "two or more rows"),
    ],
)
def test_refusals(twins, options, reason):
    X, y, forest = twins
    with pytest.raises((TypeError, ValueError), match=reason):
        forest.permutation_importances(X, y, **options)


def test_very_large_targets_are_measured_or_refused(twins):
    X, y, _ = twins
    small, large, huge = (
        fasttree.CARTRegressor(max_depth=3).fit(X, y * s).tree_ for s in (1, 2.0**400, 1e300)
    )
    expected = pd.DataFrame(small.permutation_importances(X, y)).set_index("feature") * 2.0**800
    assert_allclose(
        pd.DataFrame(large.permutation_importances(X, y * 2.0**400)).set_index("feature"), expected
    )
    with pytest.raises(ValueError, match="another unit"):
        huge.permutation_importances(X, y * 1e300)


def test_columns_of_noise_get_little_where_impurity_gives_them_much():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"{n} levels": rng.integers(n, size=2000).astype(str) for n in (2, 12, 13, 500)})
    X = X.assign(numbers=rng.random(2000), signal=rng.integers(2, size=2000))
    y = X["signal"] + rng.normal(size=2000) / 2
    model = fasttree.RandomForestRegressor(30, random_state=0).fit(X[:1000], y[:1000])
    assert model.feature_importances_[4] > 0.2 * model.feature_importances_[5]
    for first, *others in (
        model.oob_importances(X[:1000], y[:1000]),
        model.forest_.permutation_importances(X[1000:], y[1000:]),
    ):
        assert first.feature == "signal"
        assert others[0].importance < 0.05 * first.importance
