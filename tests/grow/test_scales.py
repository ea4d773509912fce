"""Targets and weights that lie many orders of magnitude apart."""

from dataclasses import replace
from fractions import Fraction

import naive
import numpy as np
import pytest
from random_tables import POLICIES
from scipy import sparse
from unfolded import unfold

from fasttree import CARTRegressor
from fasttree._grow.grow import grow
from fasttree._grow.problem import Training
from fasttree._grow.thread_pool import Trace


@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
@pytest.mark.parametrize(("wide", "outlier"), [(1e15, 1e15), (1, 1e55), (1e50, 1e30)])
def test_each_outputs_leaf_means_are_right_to_rounding(criterion, wide, outlier):
    rng = np.random.default_rng(0)
    X, y = rng.random((2000, 3)), rng.random((2000, 2)) * [wide, 1]
    y[0, 1] = outlier
    model = CARTRegressor(criterion=criterion, max_depth=6, min_samples_leaf=3).fit(X, y)
    leaves, predicted = model.apply(X), model.predict(X)
    for leaf in np.unique(leaves):
        np.testing.assert_allclose(predicted[leaves == leaf][0], y[leaves == leaf].mean(axis=0), rtol=1e-13)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("options", [{}, {"splitter": "random", "random_state": 0}], ids=str)
@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize("y", [[1e-4, 1e13], [1e13, 1e-4], [1e-60, 1e50], [0, 1e-4, 1e13], [1e13, 0, 1e-4]])
def test_poisson_parts_a_tiny_mean_from_a_huge_one_but_not_zeros_alone(y, copies, options, layout):
    x = np.array([value != 1e13 and value != 1e50 for value in y]).repeat(copies) * 1.0
    y = np.repeat(y, copies)
    model = CARTRegressor(criterion="poisson", **options).fit(layout(np.c_[x, y == 0]), y)
    np.testing.assert_allclose(model.predict(np.c_[x, y == 0]), [y[x == side].mean() for side in x], 1e-13)


@pytest.mark.parametrize("name", [name for name in POLICIES if name.endswith(("subset-learn", "id3-gini"))])
@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("light", [1, 0.3])
def test_a_heavy_row_hides_no_lead_above_the_tolerance(name, n_outputs, light):
    """Two columns set apart like groups of light rows, but one group is heavier by a part in 10^10."""
    policy = replace(POLICIES[name], max_depth=1)
    groups = np.repeat([0, 1, 2], [21, 10, 10])
    targets = np.tile(np.where(groups, 2.0, 1.0)[:, None], n_outputs)
    n_classes = () if policy.criterion in ("squared_error", "poisson", "absolute_error") else (3,) * n_outputs
    for winner, sign, n_levels in np.ndindex(2, 2, 1):
        weights = np.where(groups == winner + 1, light * (1 + 1e-10), light)
        weights[0] = 1e9
        columns = np.c_[groups == 1, groups == 2] != sign
        training = Training(
            columns * 1.0, np.int32([2 * n_levels] * 2), np.zeros(2, bool), targets, n_classes, weights
        )
        trace = Trace()
        root = unfold(grow(training, policy, trace=trace))[0]
        assert root.rules[0].column == winner
        assert trace.paths == {"plain"}
        exact = naive.Grower(training, policy)
        if policy.criterion in ("gini", "squared_error"):
            assert abs(Fraction(root.impurity) / exact.impurity(exact.root) - 1) < 1e-13
