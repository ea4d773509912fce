"""Packed sums of numbers are rounded, and the rounding must never choose a split."""

from dataclasses import replace

import numpy as np
import pytest
from random_tables import POLICIES
from unfolded import assert_same_tree

from fasttree._grow.grow import grow
from fasttree._grow.problem import Training
from fasttree._grow.thread_pool import Trace

POLICY = POLICIES["cart-squared_error-subset-learn"]


def table(columns, targets):
    n_columns = columns.shape[1]
    return Training(
        columns * 1.0, np.zeros(n_columns, np.int32), np.zeros(n_columns, bool), targets[:, None], ()
    )


def grow_by(path, training, policy):
    trace = Trace()
    nodes = grow(training, replace(policy, path=path), trace=trace)
    assert path in trace.paths
    return nodes


@pytest.mark.parametrize("random_cuts", [False, True])
@pytest.mark.parametrize("winner", [0, 1])
def test_a_lead_far_below_a_quantum_decides_between_columns(winner, random_cuts):
    columns = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (5000, 1))
    targets = columns.sum(axis=1) + 1e-10 * columns[:, winner]
    policy = replace(POLICY, max_depth=1, random_cuts=random_cuts)
    nodes = grow_by("random" if random_cuts else "packed", table(columns, targets), policy)
    assert nodes.column.tolist() == [winner]


@pytest.mark.parametrize(("nudge", "threshold"), [(1e-10, 1.5), (-1e-10, 0.5)])
def test_a_lead_far_below_a_quantum_decides_between_cuts(nudge, threshold):
    column = np.arange(30_000) % 3
    training = table(column[:, None], column + nudge * (column == 2))
    assert grow_by("packed", training, replace(POLICY, max_depth=1)).threshold.tolist() == [threshold]


@pytest.mark.parametrize("options", [{}, {"max_features": 3}, {"random_cuts": True}], ids=str)
@pytest.mark.parametrize("outlier", [1e4, 1e9, 1e15, 1e140])
@pytest.mark.parametrize(("path", "n_rows"), [("packed", 3000), ("small", 60)])
def test_nodes_below_an_outlier_are_searched_in_their_own_precision(path, n_rows, outlier, options):
    rng = np.random.default_rng(0)
    columns, targets = rng.integers(9, size=(n_rows, 5)), rng.normal(size=n_rows)
    columns[0], targets[0] = 9, outlier
    training, policy = table(columns, targets), replace(POLICY, **options)
    path = "random" if policy.random_cuts and path == "packed" else path
    assert_same_tree(grow_by(path, training, policy), grow_by("plain", training, policy))


@pytest.mark.parametrize("distance", [1e4, 1e6, 1e8])
def test_tied_mirror_images_far_from_the_top_nodes_centre_go_to_the_first_column(distance):
    for rng in map(np.random.default_rng, range(10)):
        targets = rng.normal(size=40) + distance * rng.integers(2, size=40)
        training = replace(table(rng.normal(size=(40, 12)), targets), weights=rng.integers(1, 4, 40) * 1.0)
        assert_same_tree(grow_by("small", training, POLICY), grow_by("plain", training, POLICY))


def test_a_small_subtree_splits_targets_too_close_to_pack():
    rng = np.random.default_rng(0)
    columns, targets = rng.integers(9, size=(50, 4)), rng.normal(size=50) * 1e-120
    columns[0], targets[0] = 9, 1
    training = table(columns, targets)
    nodes = grow_by("small", training, POLICY)
    assert len(nodes) > 90
    assert_same_tree(nodes, grow_by("plain", training, POLICY))
