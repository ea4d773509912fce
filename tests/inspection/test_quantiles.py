"""Quantiles and intervals, against distributions that are built row by row from `apply` and the samples."""

import pickle

import numpy as np
import pandas as pd
import pytest
from common import penguins, printed_by
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fasttree
from fasttree import ExtraTreesRegressor, RandomForestRegressor

LEVELS = [0.5, 0, 1, 0.05, 0.95, 0.25, 0.25, 1 / 3]


def table(n_rows, seed=0):
    """The noise grows with the first column."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 3))
    return X, 4 * X[:, 1] + X[:, 0] * rng.normal(size=n_rows)


def kept(kind=RandomForestRegressor, n_trees=10, **parameters):
    return kind(n_trees, keep_targets=True, random_state=0, **parameters)


def samples_of(model, n_rows):
    return [np.bincount(rows, minlength=n_rows) for rows in model.estimators_samples_]


def shares_of_rows(model, X, samples, new):
    """For each tree, the share of each training row in each new row's leaf."""
    together = model.apply(new).T[:, :, None] == model.apply(X).T[:, None, :]
    weights = together * np.array(samples)[:, None, :]
    return weights / weights.sum(axis=2, keepdims=True)


def naive_quantiles(shares, y, levels):
    y = np.asarray(y)
    found = []
    for row in shares:
        order = [at for at in np.argsort(y) if row[at] > 0]
        reached = np.cumsum(row[order])
        found.append([y[order][np.argmax(reached >= level - 1e-10)] for level in levels])
    return found


def covered(intervals, y):
    return (intervals[:, 0] <= y) & (y <= intervals[:, 1])


@pytest.mark.parametrize("parameters", [{}, {"max_depth": 2}, {"min_samples_leaf": 15}, {"ccp_alpha": 0.02}])
@pytest.mark.parametrize("decimals", [0, 9])
def test_quantiles_are_those_of_the_mean_of_the_leaves(parameters, decimals):
    (X, y), (new, _) = table(400), table(40, 1)
    y = y.round(decimals)
    model = kept(**parameters).fit(X, y)
    shares = shares_of_rows(model, X, samples_of(model, 400), new).mean(axis=0)
    assert_allclose(shares @ y, model.predict(new), atol=1e-12)
    assert_array_equal(model.predict_quantiles(new, LEVELS), naive_quantiles(shares, y, LEVELS))


def test_a_raw_table_with_weights_and_no_bootstrap():
    X, y = penguins(False)
    weights = np.arange(len(y)) % 4 * 0.3
    model = kept(ExtraTreesRegressor, min_samples_leaf=5).fit(X, y, weights)
    shares = shares_of_rows(model, X, [weights] * 10, X[::9]).mean(axis=0)
    assert_array_equal(model.predict_quantiles(X[::9], LEVELS), naive_quantiles(shares, y, LEVELS))
    assert set(model.forest_.model.kept_targets.target) == set(y[weights > 0])
    with pytest.raises(ValueError, match="bootstrap=True"):
        model.predict_interval(X)


@pytest.mark.parametrize("n_trees", [4, 30])
@pytest.mark.parametrize("weights", [None, 1 + np.arange(200) % 3])
def test_an_interval_is_the_narrowest_that_would_hold_the_rows_out_of_bag(n_trees, weights):
    (X, y), (new, _) = table(200), table(20, 1)
    model = kept(n_trees=n_trees, min_samples_leaf=n_trees // 4).fit(X, y, weights)
    samples = samples_of(model, 200)
    is_out = np.array(samples) == 0
    own = (shares_of_rows(model, X, samples, X) * is_out[:, :, None]).sum(axis=0)
    margins = {}
    for row in np.flatnonzero(is_out.any(axis=0)):
        held, shares = y[own[row] > 0], own[row] / own[row].sum()
        outside = max(held.min() - y[row], y[row] - held.max())
        margins[row] = -outside if outside > 0 else min(shares[y <= y[row]].sum(), shares[y >= y[row]].sum())
    rows = sorted(margins, key=margins.get, reverse=True)
    reached = np.cumsum(np.ones(len(rows)) if weights is None else weights[rows])
    margin = margins[rows[np.argmax(reached / reached[-1] >= 0.8 * (len(rows) + 1) / len(rows) - 1e-12)]]
    assert (margin < 0) == (n_trees == 4)
    tail = max(margin - 1e-9, 0)
    ends = naive_quantiles(shares_of_rows(model, X, samples, new).mean(axis=0), y, [tail, 1 - tail])
    assert_allclose(model.predict_interval(new, 0.8), ends + np.array([1, -1]) * min(margin, 0))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_intervals_cover_new_rows_and_follow_the_noise(coverage):
    (X, y), (new, actual) = table(2000), table(3000, 1)
    intervals = kept(n_trees=60, min_samples_leaf=5).fit(X, y).predict_interval(new, coverage)
    assert covered(intervals, actual).mean() == pytest.approx(
        coverage, abs=0.035 if coverage < 0.99 else 0.01
    )
    widths = np.diff(intervals)[:, 0]
    assert widths[new[:, 0] > 0.8].mean() > 1.3 * widths[new[:, 0] < 0.2].mean()


def test_with_groups_intervals_cover_new_groups():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(900), 6)
    X = rng.random((900, 1))[person]
    y = rng.normal(size=900)[person] + rng.normal(size=5400) / 10
    seen = person < 400
    model = kept(n_trees=50)
    shares = [
        covered(model.fit(X[seen], y[seen], groups=groups).predict_interval(X[~seen]), y[~seen]).mean()
        for groups in (None, person[seen])
    ]
    assert shares[0] < 0.5
    assert 0.86 < shares[1] < 0.96


@pytest.mark.parametrize("from_the_start", [True, False])
def test_warm_start_on_the_same_rows_is_one_larger_fit(from_the_start):
    X, y = table(150)
    model = kept(n_trees=4, warm_start=True).set_params(keep_targets=from_the_start).fit(X, y)
    model.set_params(n_estimators=10, keep_targets=True).fit(X, y)
    whole = kept().fit(X, y)
    assert_array_equal(model.predict_quantiles(X, LEVELS), whole.predict_quantiles(X, LEVELS))
    assert_array_equal(model.predict_interval(X), whole.predict_interval(X))


def test_warm_start_on_other_rows_keeps_the_earlier_targets():
    (X, y), (more, later), (new, _) = table(100), table(120, 1), table(20, 2)
    model = kept(n_trees=4, warm_start=True, min_samples_leaf=3).fit(X, y)
    model.set_params(n_estimators=10).fit(more, later)
    samples = [
        np.bincount(rows + 100 * (tree >= 4), minlength=220)
        for tree, rows in enumerate(model.estimators_samples_)
    ]
    shares = shares_of_rows(model, np.r_[X, more], samples, new).mean(axis=0)
    assert_array_equal(model.predict_quantiles(new, LEVELS), naive_quantiles(shares, np.r_[y, later], LEVELS))

    model = RandomForestRegressor(4, warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="keep_targets=True from the first fit"):
        model.set_params(n_estimators=10, keep_targets=True).fit(more, later)
    assert len(model.forest_.trees) == 4


def test_threads_and_the_form_of_the_input_change_nothing():
    X, y = table(4000)
    one, three = (kept(n_jobs=n_jobs, max_depth=7).fit(X, y) for n_jobs in (1, 3))
    expected = one.predict_interval(X)
    assert_array_equal(three.predict_interval(X), expected)
    assert_array_equal(one.predict_interval(sparse.csr_array(X[:500])), expected[:500])
    assert_array_equal(one.predict_interval(pd.DataFrame(X).add_prefix("x")), expected)
    assert one.predict_interval(X[:0]).shape == (0, 2)


def test_one_row_and_one_quantile():
    X, y = penguins(False)
    model = kept().fit(X, y)
    for at in (0, 3):  # the second lacks nearly every value
        row = X.iloc[at].to_dict()
        assert_array_equal(model.predict_interval(row), model.predict_interval(X)[at])
        assert model.predict_quantiles(X.iloc[at], 0.5) == model.predict_quantiles(X, 0.5)[at]
    assert model.predict_quantiles(X, 0.5).shape == (len(X),)
    with pytest.raises(ValueError, match="lacks columns"):
        model.predict_interval({"island": "Dream"})


def test_after_saving_and_pickling(tmp_path):
    X, y = penguins(False)
    model = kept().fit(X, y / 7, np.linspace(1, 2, len(y)))
    for name in ("forest.json", "forest.npz"):
        model.forest_.save(tmp_path / name)
    for again in (*map(fasttree.load, tmp_path.iterdir()), pickle.loads(pickle.dumps(model))):
        assert_array_equal(again.predict_quantiles(X, LEVELS), model.predict_quantiles(X, LEVELS))
        assert_array_equal(again.predict_interval(X, 0.7), model.predict_interval(X, 0.7))
    assert model.forest_.trees[0].model.kept_targets is None


def test_nothing_here_imports_scikit_learn(tmp_path):
    kept().fit(*table(50)).forest_.save(tmp_path / "forest.npz")
    program = """
import sys, fasttree
forest, X, y = fasttree.load(sys.argv[1]), [[0, 0, 0], [1, 1, 1], [0, 1, 0]], [0, 1, 2]
forest.predict_interval(X), forest.permutation_importances(X, y), forest.partial_dependence(X, 0)
forest.to_html(X, y)
print("sklearn" in sys.modules)
"""
    assert printed_by(program, tmp_path / "forest.npz") == ["False"]


def test_refusals():
    X, y = table(50)
    model = kept().fit(X, y)
    for q in (90, [], [[0.5]], np.nan, "median", None, [0.5, -0.1]):
        with pytest.raises(ValueError, match="q must be a number from 0 to 1"):
            model.predict_quantiles(X, q)
    for coverage in (90, 1, 0, [0.9], np.nan):
        with pytest.raises(ValueError, match="coverage must be a number between 0 and 1"):
            model.predict_interval(X, coverage)
    with pytest.raises(ValueError, match="keep_targets=True"):
        RandomForestRegressor(2).fit(X, y).predict_interval(X)
    with pytest.raises(TypeError, match="predict_proba"):
        fasttree.RandomForestClassifier(2).fit(X, y > 2).forest_.predict_quantiles(X, 0.5)
    with pytest.raises(ValueError, match="keep_targets needs one output"):
        kept().fit(X, np.c_[y, y])
