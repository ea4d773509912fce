"""Prediction, against a plain recursive reading of random trees."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from built_trees import (
    MISSING_POLICIES,
    N_NUMBERS,
    SCHEMA,
    Built,
    Check,
    answer,
    as_tree,
    prediction,
    random_node,
    random_rows,
    reaches,
    ways,
)
from scipy import sparse

from fasttree import ExtraTreesClassifier, ExtraTreesRegressor, _threads
from fasttree._data.schema import Column, Schema
from fasttree._model.nodes import FRACTIONAL, Shape
from fasttree._predict import predictor
from fasttree._predict.predictions import predictions_of
from fasttree._prune.reach import shares_at
from fasttree._threads import for_each_block, thread_count

NUMBERS = Schema(SCHEMA.columns[:N_NUMBERS], named=False)


def cases(missing, n_classes, n_trees=8, n_rows=150):
    for seed in range(n_trees):
        rng = np.random.default_rng(seed)
        root = random_node(rng, missing, n_classes, depth=5)
        yield root, as_tree(root, n_classes), random_rows(rng, n_rows)


def first_stop(node, row):
    while len(entered := ways(node, row)) == 1:
        node = entered[0][0]
    return node.id


@pytest.mark.parametrize("missing", MISSING_POLICIES)
@pytest.mark.parametrize("n_classes", [0, 2, 20])
def test_rows_get_the_naive_prediction(missing, n_classes):
    for root, tree, X in cases(missing, n_classes):
        predicted = tree.predict(X)
        np.testing.assert_allclose(predicted, [prediction(root, row, n_classes) for row in X], atol=1e-13)
        assert tree.apply(X).tolist() == [first_stop(root, row) for row in X]
        rows = [dict(zip(tree.feature_names, row, strict=True)) for row in X.tolist()]
        assert [tree.predict_one(row) for row in rows] == predicted.tolist()
        if n_classes:
            shares = tree.predict_proba(X)
            np.testing.assert_allclose(shares, [answer(root, row, n_classes) for row in X], atol=1e-13)
            assert (shares.argmax(axis=1) == predicted).all()


@pytest.mark.parametrize("missing", MISSING_POLICIES)
def test_paths_and_shares_at_a_node(missing):
    for root, tree, X in cases(missing, 2, n_trees=5, n_rows=50):
        entered = [reaches(root, row) for row in X]
        expected = np.array([[found[node] for node in range(len(tree.nodes))] for found in entered])
        path = predictions_of(tree.model).paths(X)
        assert path.has_canonical_format
        np.testing.assert_array_equal(path.toarray(), expected > 0)
        for node in np.flatnonzero(expected.any(axis=0))[::3]:
            np.testing.assert_allclose(shares_at(tree.model, X, None, node), expected[:, node], rtol=1e-14)
        for node in np.flatnonzero(~expected.any(axis=0))[:1]:
            with pytest.raises(ValueError, match=f"reaches node {node}"):
                shares_at(tree.model, X, None, node)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 2, axis=1)[::2, ::2],
    "backwards": lambda X: X[::-1].copy()[::-1],
    "frame": pd.DataFrame,
    "mixed frame": lambda X: pd.DataFrame(X).astype({0: np.float64, 1: np.float32}),
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "csr with repeats": lambda X: repeated_entries(sparse.csr_matrix(X)),
}


def repeated_entries(matrix):
    halves = np.repeat(matrix.data / 2, 2), np.repeat(matrix.indices, 2), 2 * matrix.indptr
    return sparse.csr_matrix(halves, shape=matrix.shape)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("missing", ["fractional", "surrogate"])
def test_any_layout_in_many_blocks_on_two_threads(layout, dtype, missing, monkeypatch):
    monkeypatch.setattr(predictor, "BLOCK_ROWS", 251)
    rng = np.random.default_rng(2)
    root = random_node(rng, missing, 3, depth=6, shapes=[Shape.CUT])
    X = random_rows(rng, 600)[:, :N_NUMBERS].astype(np.float32).astype(dtype)
    tree = as_tree(root, 3, NUMBERS)
    assert tree.n_leaves > 5
    expected = [answer(root, row, 3) for row in X.astype(float)]
    np.testing.assert_allclose(tree.predict_proba(LAYOUTS[layout](X), n_jobs=2), expected, atol=1e-13)


def stump(counts, missing_branch=0, threshold=0.0):
    leaves = [Built(np.array(side, float)) for side in counts]
    return Built(
        leaves[0].counts + leaves[1].counts, 0, [Check(0, threshold=threshold)], leaves, missing_branch
    )


def test_float32_is_compared_with_the_full_threshold():
    tree = as_tree(stump([[1, 0], [0, 1]], threshold=0.1), 2, NUMBERS)
    assert tree.predict(np.full((1, 3), 0.1)).tolist() == [0]
    assert tree.predict(np.full((1, 3), 0.1, np.float32)).tolist() == [1]  # 0.100000001...


def test_the_first_class_wins_a_tie_that_rounding_would_break():
    assert as_tree(Built(np.array([0.3, 0.1 + 0.2])), 2, NUMBERS).predict([[0, 0, 0]]).tolist() == [0]
    for left in np.ndindex(6, 6):
        tree = as_tree(stump([np.add(left, 1), 7 - np.add(left, 1)], FRACTIONAL), 2, NUMBERS)
        ((first, second),) = tree.predict_proba([[np.nan, 0, 0]])
        assert first == second
        assert tree.predict([[np.nan, 0, 0]]).tolist() == [0]


def test_a_wide_sparse_matrix_is_never_made_dense():
    n_columns = 100_000
    schema = Schema(tuple(Column(f"x{i}", "number") for i in range(n_columns)), named=False)
    root = stump([[1, 0], [0, 1]])
    root.checks[0].column = 77
    rows = np.arange(1_000_000)
    X = sparse.csr_array((np.ones(len(rows)), (rows, rows % n_columns)))
    assert (as_tree(root, 2, schema).predict(X) == (rows % n_columns == 77)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_outputs", [0, 1, 3])
def test_a_forest_reads_wide_sparse_rows_as_it_does_dense_ones(dtype, n_outputs):
    rng = np.random.default_rng(0)
    X = sparse.random_array((500, 9000), density=0.002, format="csr", dtype=dtype, rng=rng)
    X.data[::7] *= -1
    X.data[::50] = np.nan
    y = rng.normal(size=(500, n_outputs)) if n_outputs else rng.integers(5, size=500)
    forest_type = ExtraTreesRegressor if n_outputs else ExtraTreesClassifier
    forest = forest_type(30, max_features=20, min_samples_split=3, random_state=0).fit(X, y.squeeze()).forest_
    assert len(forest.model.tested) > 4500  # too many for each to have a column of the tile
    method = "predict" if n_outputs else "predict_proba"
    expected = np.mean([getattr(tree, method)(X.toarray()) for tree in forest.trees], axis=0)
    np.testing.assert_allclose(getattr(forest, method)(X), expected, atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 20])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("missing_rate", [0, 0.3])
def test_a_large_batch_equals_its_rows_one_by_one(n_classes, order, missing_rate):
    rng = np.random.default_rng(3)
    schema = Schema(tuple(Column(f"x{i}", "number") for i in range(12)), named=False)
    tree = as_tree(random_node(rng, "learn", n_classes, depth=9, shapes=[Shape.CUT]), n_classes, schema)
    distinct = np.tile(random_rows(rng, 200, missing_rate)[:, :N_NUMBERS], 4)
    rows = rng.integers(len(distinct), size=70_000)
    X = np.asarray(distinct[rows], order=order)
    for method in [tree.apply, tree.predict] + [tree.predict_proba] * bool(n_classes):
        one_by_one = np.concatenate([method(row[None]) for row in distinct])
        np.testing.assert_array_equal(method(X), one_by_one[rows])


def test_no_rows():
    tree = as_tree(stump([[1, 0], [0, 1]]), 2, NUMBERS)
    assert tree.predict(np.empty((0, 3))).shape == (0,)
    assert tree.predict_proba(sparse.csr_array((0, 3))).shape == (0, 2)
    assert predictions_of(tree.model).paths(np.empty((0, 3))).shape == (0, 3)


def test_one_tree_serves_many_threads():
    root, tree, X = next(cases("fractional", 3))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(tree.predict, [X] * 16))
    expected = [prediction(root, row, 3) for row in X]
    assert all(result.tolist() == expected for result in results)


def test_a_tree_is_immutable_and_pickles_without_its_layout():
    _, tree, X = next(cases("surrogate", 3))
    size = len(pickle.dumps(tree))
    expected = tree.predict(X)
    assert len(pickle.dumps(tree)) == size
    with pytest.raises(AttributeError, match="cannot be changed"):
        tree.depth = 1
    tree.classes[:] = 0
    tree.predict(X)[:] = 0
    assert (pickle.loads(pickle.dumps(tree)).predict(X) == expected).all()
    assert (tree.predict(X) == expected).all()


def test_the_node_table():
    for root, tree, _ in cases("fractional", 3):
        for row, node in zip(tree.nodes, root.preorder(), strict=True):
            assert row.children == tuple(child.id for child in node.children)
            assert all(tree.nodes[child].parent == row.id for child in row.children)
            assert all(tree.nodes[child].depth == row.depth + 1 for child in row.children)
            assert row.prediction == node.counts.argmax()
            assert list(row.class_weights) == node.counts[list(row.classes)].tolist()
            assert row.feature == (f"x{node.checks[0].column}" if node.checks else None)
            if row.levels:
                assert row.levels == tuple((code,) for code in node.checks[0].branch_of)
        assert tree.n_leaves == sum(row.is_leaf for row in tree.nodes)
        assert tree.depth == max(row.depth for row in tree.nodes)


class TestOneRow:
    schema = Schema(
        (
            Column("when", "date"),
            Column("size", "number"),
            Column("colour", "category", ("blue", "red")),
            Column("code", "ignored"),
        ),
        named=True,
    )

    def tree(self, check):
        return as_tree(replace(stump([[1, 0], [0, 1]], missing_branch=1), checks=[check]), 2, self.schema)

    def row(self, **changes):
        return {"when": np.datetime64("1969-12-31"), "size": -1, "colour": "blue", **changes}

    def test_raw_values(self):
        by_date, by_size = self.tree(Check(0)), self.tree(Check(1))
        by_colour = self.tree(Check(2, Shape.SUBSET, branch_of={0: 0, 1: 1}))
        for tree, name, second_branch in [
            (by_date, "when", [pd.Timestamp("1970-01-02"), pd.NaT, None]),
            (by_size, "size", [1, True, np.float32(0.5), np.int8(2), np.nan, pd.NA]),
            (by_colour, "colour", ["red", np.str_("red"), "green", np.nan]),
        ]:
            assert tree.predict_one(self.row()) == tree.predict_one(pd.Series(self.row())) == 0
            assert {tree.predict_one(self.row(**{name: value})) for value in second_branch} == {1}

    def test_refusals(self):
        tree, by_colour = self.tree(Check(1)), self.tree(Check(2, Shape.SUBSET, branch_of={0: 0, 1: 1}))
        with pytest.raises(ValueError, match=r"fitted on: 'size'\."):
            tree.predict_one({"when": None})
        with pytest.raises(TypeError, match="'size' held numbers"):
            tree.predict_one(self.row(size="1"))
        with pytest.raises(TypeError, match="'colour' held text"):
            by_colour.predict_one(self.row(colour=1))
        with pytest.raises(TypeError, match="dict"):
            tree.predict_one("red")


def test_thread_count(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setattr(_threads, "_count_cores", _threads._count_cores.__wrapped__)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [thread_count(n_jobs) for n_jobs in (None, 3, -1, -2, -20)] == [8, 3, 8, 7, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert [thread_count(n_jobs) for n_jobs in (None, 3)] == [2, 3]
    with pytest.raises(ValueError, match="n_jobs"):
        thread_count(0)


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_an_error_in_a_block_stops_every_thread(error):
    started = []

    def work(block):
        started.append(block.start)
        if block.start == 3:
            raise error
        np.sort(np.arange(10_000)[::-1])

    with pytest.raises(error):
        for_each_block(work, 100_000, 1, n_jobs=2)
    assert len(started) < 50_000
