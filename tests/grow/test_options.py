"""Under each option, a fit takes the fast paths of its own accord, and they give the plain search's tree."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from unfolded import assert_same_tree

from fasttree._grow.coding import share_codes
from fasttree._grow.grow import grow
from fasttree._grow.problem import Policy, Training
from fasttree._grow.thread_pool import Trace

N_ROWS, N_COLUMNS = 1200, 8
TRENDS = np.int8([1, -1, 0, 1, 0, 0, -1, 0])
WEIGHTS = {
    "none": lambda rng, n: None,
    "copies": lambda rng, n: rng.poisson(size=n) * 1.0,
    "two": lambda rng, n: rng.choice([0.3, 1.7], n),  # these tie often
    "skewed": lambda rng, n: rng.exponential(size=n),
}
# The criterion, the classes of each output, the outputs and the policy.
OPTIONS = {
    "squared error": ("squared_error", 0, 1, {}),
    "two classes": ("gini", 2, 1, {}),
    "five classes": ("gini", 5, 1, {}),
    "entropy": ("entropy", 10, 1, {}),
    "poisson": ("poisson", 0, 1, {}),
    "outputs": ("squared_error", 0, 5, {}),
    "poisson outputs": ("poisson", 0, 2, {}),
    "labels": ("gini", 2, 7, {}),
    "entropy labels": ("entropy", 3, 2, {}),
    "leaves": ("squared_error", 0, 1, {"max_leaves": 150}),
    "leaves of classes": ("gini", 3, 1, {"max_leaves": 60}),
    "monotonic": ("squared_error", 0, 1, {"monotonic": TRENDS}),
    "monotonic classes": ("entropy", 2, 1, {"monotonic": TRENDS}),
    "least rows": ("gini", 2, 1, {"min_rows_leaf": 4}),
    "least weight": ("squared_error", 0, 1, {"min_weight_fraction_leaf": 0.004}),
    "least decrease": ("squared_error", 0, 1, {"min_decrease": 3e-4}),
}
SEARCHES = {
    "best": {},
    "drawn": {"max_features": 3, "random_ties": True},
    "random": {"random_cuts": True},
    "drawn random": {"max_features": 3, "random_cuts": True},
}


def problem(option, weights, search, n_rows=N_ROWS, n_columns=N_COLUMNS):
    """Columns of few values and of many, a mirror image, and missing values in two."""
    criterion, n_classes, n_outputs, limits = OPTIONS[option]
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(n_rows, n_columns))
    signal = np.sin(2 * columns[:, :4]).sum(axis=1, keepdims=True) + rng.normal(size=(n_rows, n_outputs))
    columns[:, :5] = np.round(columns[:, :5] * [1, 3, 10, 1, 3])
    columns[:, 4] = -columns[:, 1]
    columns[:, [3, 6]] += np.where(rng.random((n_rows, 2)) < 0.1, np.nan, 0)
    ranks = signal.argsort(axis=0).argsort(axis=0)
    targets = np.floor(ranks * n_classes / n_rows) if n_classes else np.maximum(signal.round(1), 0)
    training = Training(
        columns,
        np.zeros(n_columns, np.int32),
        np.zeros(n_columns, bool),
        targets,
        (n_classes,) * n_outputs if n_classes else (),
        WEIGHTS[weights](rng, n_rows),
    )
    return training, Policy(criterion, "subset", "learn", **limits, **SEARCHES[search])


def paths_to_the_plain_tree(training, policy, stored=None):
    trace = Trace()
    nodes = grow(share_codes(stored or training, policy, 1), policy, trace=trace)
    assert_same_tree(nodes, grow(training, replace(policy, path="plain")))
    assert len(nodes) > 10
    return trace.paths


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("search", SEARCHES)
def test_an_unforced_fit_takes_the_fast_paths(option, weights, search):
    training, policy = problem(option, weights, search)
    paths = paths_to_the_plain_tree(training, policy)
    assert paths >= {"random" if policy.random_cuts else "packed", "small"}
    assert ("random" in paths) == policy.random_cuts


@pytest.mark.parametrize("option", ["two classes", "poisson", "outputs", "leaves"])
@pytest.mark.parametrize("weights", ["copies", "skewed"])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_wide_sparse_table_is_packed_too_unless_its_cuts_are_random(option, weights, search):
    training, policy = problem(option, weights, search, 400, 150)
    training.columns[np.random.default_rng(1).random((400, 150)) < np.linspace(0.8, 1, 150) ** 0.1] = 0
    stored = replace(training, columns=sparse.csr_array(training.columns))
    assert ("sorted" if policy.random_cuts else "packed") in paths_to_the_plain_tree(training, policy, stored)


@pytest.mark.parametrize("option", ["five classes", "entropy", "poisson", "outputs"])
@pytest.mark.parametrize("weights", ["none", "two"])
@pytest.mark.parametrize("search", ["best", "random"])
def test_totals_beyond_sixteen_bits_keep_their_path(option, weights, search):
    training, policy = problem(option, weights, search, 70_000)
    training.columns[:, 5:] = training.columns[:, 5:].round(1)
    paths = paths_to_the_plain_tree(training, replace(policy, max_depth=3))
    assert ("random" if policy.random_cuts else "packed") in paths
