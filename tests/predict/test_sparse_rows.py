"""Sparse rows give what their dense copy gives, whether they go down as sets or each on its own."""

import numpy as np
import pytest
from scipy import sparse

from fasttree import C45Classifier, CARTRegressor, RandomForestRegressor
from fasttree._predict.predictions import predictions_of

N_ROWS, N_COLUMNS = 700, 40  # three groups of rows, of which the last is not full
MODELS = {
    "learn": lambda: CARTRegressor(),
    "surrogate": lambda: CARTRegressor(missing="surrogate"),
    "fractional": lambda: C45Classifier(),
    "forest": lambda: RandomForestRegressor(4, random_state=0),
}
VALUES = {
    "signed": lambda rng, n: rng.integers(-3, 4, n),
    "some missing": lambda rng, n: rng.choice([-2, 1, 3, np.nan, np.inf], n),
    "ones": lambda rng, n: np.ones(n),
    "minus ones": lambda rng, n: -np.ones(n),
    "zeros": lambda rng, n: np.zeros(n),
    "all missing": lambda rng, n: np.full(n, np.nan),
}


def rows_of(values, dtype=np.float64, repeats_from=N_ROWS):
    """Unsorted rows, some empty. Those from `repeats_from` may hold a column several times."""
    rng = np.random.default_rng(0)
    columns = [rng.choice(N_COLUMNS, rng.integers(12), row >= repeats_from) for row in range(N_ROWS)]
    starts = np.cumsum([0, *map(len, columns)])
    data = VALUES[values](rng, starts[-1]).astype(dtype)
    return sparse.csr_matrix((data, np.concatenate(columns), starts), (N_ROWS, N_COLUMNS))


@pytest.fixture(scope="module", params=[(name, as_sets) for name in MODELS for as_sets in (False, True)])
def model(request):
    name, as_sets = request.param
    X = rows_of("signed").toarray()
    y = X.sum(axis=1) > 0 if name == "fractional" else X.sum(axis=1)
    X[X == 3] = np.nan
    fitted = MODELS[name]().fit(X, y)
    for member in predictions_of(fitted._fitted.model).members:
        member.steps.follows_zeros = as_sets
    return fitted


def assert_same(model, X, dense):
    np.testing.assert_array_equal(model.predict(X), model.predict(dense))
    np.testing.assert_array_equal(model.apply(X), model.apply(dense))


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("repeats_from", [300, N_ROWS])
def test_any_values_in_any_order(model, values, dtype, repeats_from):
    X = rows_of(values, dtype, repeats_from)
    assert_same(model, X, X.toarray())


@pytest.mark.parametrize("n_rows", [1, 63, 64, 65, 240, 241])
def test_any_number_of_rows(model, n_rows):
    X = rows_of("signed")[:n_rows]
    assert_same(model, X, X.toarray())
    assert_same(model, sparse.csr_matrix(X.shape), np.zeros(X.shape))


def test_wide_indices_and_strided_values(model):
    X = rows_of("signed")
    dense = X.toarray()
    X.indices, X.indptr, X.data = X.indices.astype(np.int64), X.indptr.astype(np.int64), X.data.repeat(2)[::2]
    assert_same(model, X, dense)


@pytest.mark.parametrize("column", [-1, N_COLUMNS, 2**31 - 1])
def test_an_entry_outside_the_matrix_is_not_read(model, column):
    X = rows_of("signed")
    X.data[::5] = 0
    dense = X.toarray()
    X.data[::5], X.indices[::5] = 1, column
    assert_same(model, X, dense)


def test_a_damaged_indptr_is_refused(model):
    X = rows_of("signed")
    X.indptr[5] = X.nnz + 1
    with pytest.raises(ValueError, match="damaged"):
        model.predict(X)


def test_only_a_tree_of_long_chains_takes_its_rows_as_sets():
    def follows_zeros(X):
        fitted = CARTRegressor().fit(X, np.arange(X.shape[0]))
        return predictions_of(fitted.tree_.model).predictor.steps.follows_zeros

    assert follows_zeros(np.eye(100))
    assert not follows_zeros(np.arange(100.0)[:, None])
