"""A forest copies its rows to a tile where that pays, and answers as a plain walk down each tree does."""

import numpy as np
import pytest

from fasttree import ExtraTreesRegressor
from fasttree._predict.forest_rows import copies_rows
from fasttree._predict.predictions import predictions_of

N_COLUMNS = 6
LAYOUTS = {
    "by row": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "by column": np.asfortranarray,
    "backwards": lambda X: X[::-1],
}


def table(n_rows, share_missing, n_columns=N_COLUMNS, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    y = X.sum(axis=1)
    X[rng.random(X.shape) < share_missing] = np.nan
    return X, y


def is_copied(forest, X):
    members = predictions_of(forest.forest_.model).members
    return copies_rows(tuple(member.steps for member in members), X, len(X))


def plain_leaves(tree, X):
    at, rows = np.zeros(len(X), np.intp), np.arange(len(X))
    while (is_fork := tree.children_left[at] >= 0).any():
        x = X[rows, np.maximum(tree.feature[at], 0)].astype(float)
        goes_left = np.where(np.isnan(x), tree.missing_go_to_left[at], x <= tree.threshold[at])
        at = np.where(is_fork, np.where(goes_left, tree.children_left[at], tree.children_right[at]), at)
    return at


# The last has trees too large for the cache.
@pytest.fixture(scope="module", params=[(300, 3), (300, None), (20_000, None)], ids=str)
def forest(request):
    n_rows, depth = request.param
    return ExtraTreesRegressor(6, max_depth=depth, random_state=0).fit(*table(n_rows, 0.05))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("n_rows", "share_missing"), [(17, 0.01), (700, 0), (700, 1), (25_000, 0.1)])
def test_copied_rows_reach_their_own_leaves(forest, layout, n_rows, share_missing):
    X = LAYOUTS[layout](table(n_rows, share_missing, seed=1)[0])
    assert is_copied(forest, X)
    trees = [member.tree_ for member in forest.estimators_]
    leaves = [plain_leaves(tree, X) for tree in trees]
    np.testing.assert_array_equal(forest.apply(X).T, leaves)
    values = [tree.value[at].ravel() for tree, at in zip(trees, leaves, strict=True)]
    np.testing.assert_allclose(forest.predict(X), np.mean(values, axis=0), atol=1e-12)


def test_rows_are_read_in_place_where_a_copy_would_cost_more(forest):
    assert not is_copied(forest, table(1, 0)[0])
    X, y = table(300, 0, n_columns=200)
    assert not is_copied(ExtraTreesRegressor(3, random_state=0).fit(X, y), X)
