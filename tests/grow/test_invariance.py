"""Things that must not change the tree: the path, threads, storage, row order, copies and units."""

from dataclasses import replace

import numpy as np
import pytest
from random_tables import (
    CLASS_CRITERIA,
    POLICIES,
    RELEASE8,
    fit_to,
    odd_table,
    paths_for,
    small_limits,
    small_table,
    take,
)
from scipy import sparse
from unfolded import SUMS, assert_same_tree

from fasttree._grow.coding import share_codes
from fasttree._grow.grow import grow
from fasttree._grow.problem import Training
from fasttree._grow.thread_pool import Trace

ALL_POLICIES = POLICIES | {"c45-release8": RELEASE8}
CART = [name for name in POLICIES if name.startswith("cart")]
REGRESSION = [name for name, policy in POLICIES.items() if policy.criterion not in CLASS_CRITERIA]
CUTS = ("threshold", "below", "above")


def small_cases(name, limits=True, count=25, **options):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        training = small_table(rng, ALL_POLICIES[name], **options)
        policy = fit_to(ALL_POLICIES[name], training)
        yield rng, training, small_limits(rng, policy) if limits else policy


def shuffled(rng, training):
    return take(training, rng.permutation(len(training.targets)))


def grow_by(path, training, policy, n_threads=1):
    """The tree, by a path that it is seen to take, on threads that are seen to be offered work."""
    trace = Trace()
    nodes = grow(training, replace(policy, path=path), n_threads, trace=trace)
    assert path is None or path in trace.paths
    assert trace.n_threads == n_threads
    assert n_threads == 1 or trace.n_shared or policy.max_leaves
    return nodes


@pytest.mark.parametrize(("name", "path"), [(n, p) for n in ALL_POLICIES for p in paths_for(ALL_POLICIES[n])])
def test_paths_row_order_and_threads_change_nothing(name, path):
    paths, n_shared = set(), 0
    for rng, training, policy in small_cases(name):
        trace = Trace()
        forced = replace(policy, path=path, shares_all_work=True)
        nodes = grow(shuffled(rng, training), forced, n_threads=2, trace=trace)
        assert_same_tree(nodes, grow(training, replace(policy, path="plain")))
        assert trace.n_threads == 2
        paths, n_shared = paths | trace.paths, n_shared + bool(trace.n_shared)
    assert path in paths
    assert n_shared > 12 or path == "small"  # a small root is one subtree, which one thread grows


def test_the_plain_path_takes_no_other():
    """Every other path is compared with it."""
    for name in ALL_POLICIES:
        trace = Trace()
        for _, training, policy in small_cases(name, count=5):
            grow(training, replace(policy, path="plain"), trace=trace)
        assert trace.paths == {"plain"}


@pytest.mark.parametrize("name", CART)
@pytest.mark.parametrize("layout", [sparse.csc_matrix, sparse.csr_array])
def test_sparse_columns_give_the_dense_tree(name, layout):
    for rng, training, policy in small_cases(name, categories=False):
        training.columns[rng.random(training.columns.shape) < 0.5] = 0
        assert_same_tree(
            grow(replace(training, columns=layout(training.columns)), policy), grow(training, policy)
        )


@pytest.mark.parametrize("name", ALL_POLICIES)
def test_whole_weights_equal_copies(name):
    # Limits on rows rightly tell the two apart, as does a surrogate's need of two rows a side.
    surrogates = ALL_POLICIES[name].missing == "surrogate"
    for rng, training, policy in small_cases(name, limits=False, weights=False, missing=not surrogates):
        policy = replace(
            policy, min_rows_split=0, max_depth=6, missing="learn" if surrogates else policy.missing
        )
        copies = rng.integers(4, size=len(training.targets))
        weighted = grow(replace(training, weights=copies * 1.0), policy)
        copied = grow(take(training, np.arange(len(copies)).repeat(copies)), policy)
        assert_same_tree(weighted, copied, ignore=["rows"])


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("factor", [0.3, 1e-200, 1e160])
def test_scaling_the_weights_changes_no_split(name, factor):
    for _, training, policy in small_cases(name, count=10):
        weights = np.ones(len(training.targets)) if training.weights is None else training.weights
        scaled = grow(replace(training, weights=weights * factor), policy)
        assert_same_tree(scaled, grow(training, policy), ignore=["weight", "count_weight"])


@pytest.mark.parametrize("name", ALL_POLICIES)
@pytest.mark.parametrize("factor", [1e-300, 1e-8, 1e307])
def test_scaling_the_columns_changes_no_split(name, factor):
    for _, training, policy in small_cases(name, count=10):
        columns = training.columns * np.where(training.n_levels, 1, factor)
        assert_same_tree(
            grow(replace(training, columns=columns), policy), grow(training, policy), ignore=CUTS
        )


@pytest.mark.parametrize("name", REGRESSION)
@pytest.mark.parametrize(("factor", "shift"), [(1e-100, 0), (0.1, 0), (1e100, 0), (1, 1e12)])
def test_scaling_or_shifting_the_target_changes_no_split(name, factor, shift):
    for _, training, policy in small_cases(name, limits=False, count=10):
        # A shift does change what the Poisson deviance means.
        targets = training.targets * factor + shift * (policy.criterion != "poisson")
        assert_same_tree(
            grow(replace(training, targets=targets), policy), grow(training, policy), ignore=SUMS
        )


LARGE = [
    ("cart-gini-subset-learn", {}, {}),
    ("cart-gini-subset-learn", {"n_classes": 7, "missing": 0.2, "weights": True}, {"min_rows_leaf": 30}),
    ("cart-gini-one_vs_rest-learn", {"n_classes": 60}, {"max_depth": 6}),
    ("cart-gini-subset-surrogate", {"missing": 0.2}, {"max_depth": 8}),
    ("cart-entropy-subset-learn", {"missing": 0.2}, {"max_leaves": 300}),
    ("cart-entropy-one_vs_rest-learn", {"n_classes": 3, "n_outputs": 2}, {"max_depth": 8}),
    ("cart-squared_error-subset-learn", {"n_classes": 1000}, {}),
    (
        "cart-squared_error-subset-learn",
        {"missing": 0.2, "weights": True},
        {"min_weight_fraction_leaf": 0.01},
    ),
    ("cart-poisson-subset-learn", {"n_classes": 6}, {"max_depth": 8}),
    ("cart-absolute_error-one_vs_rest-learn", {"n_classes": 1000, "missing": 0.1}, {"max_depth": 3}),
    ("id3-entropy", {"n_classes": 3, "missing": 0.1}, {"max_depth": 7}),
    ("id3-std", {"n_classes": 1000, "weights": True}, {}),
    ("c45-textbook", {}, {"max_depth": 12}),
    ("c45-release8", {"n_classes": 3, "missing": 0.1}, {}),
]


@pytest.mark.parametrize(("name", "table", "limits"), LARGE)
def test_large_odd_tables_give_one_tree_on_every_path(name, table, limits):
    rng = np.random.default_rng(0)
    weights = rng.lognormal(size=20_000) if table.get("weights") else None
    training = odd_table(rng, ALL_POLICIES[name], **table | {"weights": weights})
    policy = replace(fit_to(ALL_POLICIES[name], training), **limits)
    expected = grow_by("plain", training, policy)
    assert len(expected.parent) > 10
    may_pack = weights is None and "n_outputs" not in table and policy.max_depth is None
    for path in paths_for(policy)[1:]:
        if may_pack or path not in ("packed", "small"):
            assert_same_tree(grow_by(path, training, policy), expected)
    assert_same_tree(grow_by("sorted", training, policy, n_threads=2), expected)
    assert_same_tree(grow_by(None, shuffled(rng, training), policy, n_threads=2), expected)


@pytest.mark.parametrize(
    ("name", "table", "limits"),
    [
        ("cart-gini-subset-learn", {}, {}),
        ("cart-gini-subset-learn", {"n_classes": 3, "missing": 0.2}, {"min_rows_leaf": 5}),
        ("cart-entropy-subset-learn", {}, {"max_leaves": 12}),
        ("cart-squared_error-subset-learn", {"n_classes": 1000, "missing": 0.1}, {}),
    ],
)
@pytest.mark.parametrize("is_noise", [False, True], ids=["signal", "noise"])
def test_nodes_large_enough_to_narrow_and_to_share_give_the_plain_tree(name, table, limits, is_noise):
    rng = np.random.default_rng(0)
    weights = rng.lognormal(size=300_000) if "missing" in table else None
    training = odd_table(rng, POLICIES[name], 300_000, weights=weights, **table)
    if is_noise:
        rng.shuffle(training.targets)
    policy = replace(POLICIES[name], max_depth=5, **limits)
    expected = grow_by("plain", training, policy)
    assert len(expected.parent) > 10
    for n_threads in (1, 3):
        trace = Trace()
        assert_same_tree(grow(training, policy, n_threads, trace=trace), expected)
        assert "bounded" in trace.paths
        assert bool(trace.n_shared) == (n_threads > 1)


@pytest.mark.parametrize("seed", range(8))
def test_rows_of_next_to_no_weight_give_the_plain_tree(seed):
    """Subtraction would leave a greater error in a bin than such rows weigh."""
    rng = np.random.default_rng(seed)
    policy = replace(POLICIES["cart-squared_error-subset-learn"], min_rows_leaf=5)
    training = odd_table(rng, policy, 3000, n_classes=1000, weights=rng.choice([1, 1, 1e-30], 3000))
    training.ordered[:] = False
    expected = grow_by("plain", training, policy)
    for path in ("histogram", "bounded"):
        assert_same_tree(grow_by(path, training, policy), expected)


@pytest.mark.parametrize("name", ["cart-gini-subset-learn", "cart-squared_error-subset-learn", "id3-entropy"])
def test_a_category_with_hundreds_of_levels_gives_the_plain_tree(name):
    rng = np.random.default_rng(0)
    training = odd_table(rng, POLICIES[name], missing=0.1)
    training.columns[:, 11] += 40 * rng.integers(15, size=len(training.targets))
    training.n_levels[11], training.ordered[11] = 700, False
    policy = replace(POLICIES[name], max_depth=4)
    expected = grow_by("plain", training, policy)
    assert 11 in expected.column
    for path in ("histogram", "bounded", None):
        assert_same_tree(grow_by(path, training, policy), expected)


@pytest.mark.parametrize("name", ["cart-gini-subset-learn", "cart-squared_error-subset-learn"])
@pytest.mark.parametrize(
    "options",
    [
        {"max_features": 3},
        {"max_features": 8},
        {"random_ties": True, "seed": 5},
        {"monotonic": np.int8([1, -1, 1, 1, -1] + [0] * 7)},
    ],
    ids=["few columns", "most columns", "random ties", "monotonic"],
)
@pytest.mark.parametrize("is_bootstrap", [False, True])
def test_rarer_options_give_one_tree_on_every_path(name, options, is_bootstrap):
    rng = np.random.default_rng(0)
    weights = rng.poisson(size=6000) * 1.0 if is_bootstrap else None
    training = odd_table(
        rng, POLICIES[name], 6000, n_classes=2 if "monotonic" in options else 5, missing=0.05, weights=weights
    )
    policy = replace(POLICIES[name], **options)
    expected = grow_by("plain", training, policy)
    for path in paths_for(policy)[1:]:
        assert_same_tree(grow_by(path, training, policy), expected)
    assert_same_tree(
        grow_by(None, share_codes(training, policy, 2), replace(policy, shares_all_work=True), n_threads=2),
        expected,
    )


@pytest.mark.parametrize(
    "name",
    ["cart-gini-subset-learn", "cart-squared_error-subset-learn", "cart-squared_error-subset-surrogate"],
)
@pytest.mark.parametrize(
    "options", [{"max_features": 2}, {"random_cuts": True}, {"random_cuts": True, "max_features": 1}], ids=str
)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_one_seed_gives_one_tree_of_sparse_and_of_dense_columns(name, options, n_classes):
    rng = np.random.default_rng(0)
    training = odd_table(rng, POLICIES[name], 5000, n_classes=n_classes, missing=0.02)
    training.n_levels[:], training.ordered[:] = 0, False
    training.columns[rng.random(training.columns.shape) < 0.8] = 0
    policy = replace(POLICIES[name], seed=3, **options)
    stored = grow_by("sorted", replace(training, columns=sparse.csc_array(training.columns)), policy)
    assert_same_tree(grow(training, policy), stored)


@pytest.mark.parametrize("name", [name for name in CART if "small" in paths_for(POLICIES[name])])
@pytest.mark.parametrize("max_features", [None, 3])
def test_summing_by_cell_changes_no_random_cut(name, max_features):
    rng = np.random.default_rng(0)
    weights = rng.poisson(size=4000) * 1.0 if max_features else None
    training = odd_table(rng, POLICIES[name], 4000, n_classes=6, missing=0.02, weights=weights)
    policy = replace(POLICIES[name], random_cuts=True, max_features=max_features, random_ties=True)
    assert_same_tree(grow_by("random", training, policy), grow_by("plain", training, policy))


@pytest.mark.parametrize("name", ["cart-gini-subset-learn", "cart-squared_error-one_vs_rest-learn"])
@pytest.mark.parametrize("max_features", [None, 2, 10])
@pytest.mark.parametrize("n_classes", [2, 7])
def test_small_subtrees_of_numbers_and_two_levels_are_the_plain_ones(name, max_features, n_classes):
    """No column here needs the full search, unless a missing value has a say in its split."""
    rng = np.random.default_rng(0)
    weights = rng.poisson(size=2000) * 1.0 if max_features else None
    training = odd_table(rng, POLICIES[name], 2000, n_classes=n_classes, missing=0.01, weights=weights)
    training.columns[:, 10:] %= 2
    training.n_levels[10:] = 2
    policy = replace(POLICIES[name], max_features=max_features, random_ties=True)
    assert_same_tree(grow_by("small", training, policy), grow_by("plain", training, policy))


@pytest.mark.parametrize("n_targets", [4, 10**9], ids=["tied", "distinct"])
@pytest.mark.parametrize("jitter", [0, 1e-14, 1e-9])
@pytest.mark.parametrize("most_copies", [1, 6])
def test_small_subtrees_among_many_columns_are_the_plain_ones(n_targets, jitter, most_copies):
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(1000, 30)).round(1)
    columns[:, :3][rng.random((1000, 3)) < 0.05] = np.nan
    targets = rng.integers(n_targets, size=(1000, 1)) + jitter * rng.normal(size=(1000, 1))
    weights = rng.integers(most_copies, size=1000) + 1.0
    training = Training(columns, np.zeros(30, np.int32), np.zeros(30, bool), targets, (), weights)
    policy = replace(POLICIES["cart-squared_error-subset-learn"], random_ties=True)
    assert_same_tree(grow_by("small", training, policy), grow_by("plain", training, policy))


@pytest.mark.parametrize("options", [{}, {"min_rows_leaf": 2}, {"random_cuts": True}], ids=str)
def test_small_nodes_whose_drawn_columns_are_constant_fall_back_as_sorted_ones_do(options):
    rng = np.random.default_rng(0)
    columns, targets = rng.integers(2, size=(600, 9)) * 1.0, rng.integers(50, size=(600, 1)) * 1.0
    training = Training(columns, np.zeros(9, np.int32), np.zeros(9, bool), targets, ())
    policy = replace(POLICIES["cart-squared_error-subset-learn"], max_features=2, **options)
    stored = replace(training, columns=sparse.csc_array(columns))
    path = "random" if policy.random_cuts else "small"
    assert_same_tree(grow_by(path, training, policy), grow_by("sorted", stored, policy))


@pytest.mark.parametrize("n_values", [255, 256, 257])
@pytest.mark.parametrize("step", [1, 0.37], ids=["whole", "hashed"])
@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize("name", ["cart-gini-subset-learn", "c45-release8"])
def test_columns_that_just_fit_a_byte_give_the_plain_tree(name, has_missing, step, n_values):
    rng = np.random.default_rng(0)
    columns = rng.integers(n_values, size=(4000, 2)) * float(step)
    targets = (columns.sum(axis=1, keepdims=True) / step + rng.normal(size=(4000, 1)) * 40) // 150 % 2
    columns[:40, 0] = np.nan if has_missing else 0
    training = Training(columns, np.zeros(2, np.int32), np.zeros(2, bool), targets, (2,))
    policy = fit_to(ALL_POLICIES[name], training)
    assert_same_tree(grow(training, policy), grow_by("plain", training, policy))


def test_a_long_column_of_few_fractions_is_ranked():
    rng, trace = np.random.default_rng(0), Trace()
    column = rng.integers(500, size=(100_000, 1)) / 8
    training = Training(column, np.zeros(1, np.int32), np.zeros(1, bool), np.sin(column), ())
    grow(training, replace(POLICIES["cart-squared_error-subset-learn"], max_depth=2), trace=trace)
    assert trace.paths == {"packed"}


def test_a_lone_outlier_ties_whichever_side_it_is_on():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        targets = rng.integers(400, 600, size=(1500, 1)) * 1.0
        targets[0] = 3000
        lone = (np.arange(1500) == 0) * (-1.0) ** seed
        training = Training(
            np.column_stack([lone, -lone]), np.zeros(2, np.int32), np.zeros(2, bool), targets, ()
        )
        assert grow_by("packed", training, POLICIES["cart-squared_error-subset-learn"]).column.tolist() == [0]


@pytest.mark.parametrize("path", [None, "sorted", "histogram", "bounded", "packed", "random"])
@pytest.mark.parametrize("n_rows", [5000, 60_000])
@pytest.mark.parametrize("weight", [None, 0.3])
def test_a_lone_outlier_ties_where_rounding_errors_pile_up(path, n_rows, weight):
    """Sorted targets of few values all round the same way."""
    policy = replace(POLICIES["cart-squared_error-subset-learn"], max_depth=1, random_cuts=path == "random")
    for seed in range(8):
        rng = np.random.default_rng(seed)
        targets = np.sort(rng.integers(400, 600, size=n_rows)) / 7
        targets[-1] = 5000
        lone = (targets == 5000) * (-1.0) ** seed
        weights = weight and np.where(targets < 70, weight, 1.0)
        columns = np.column_stack([lone, -lone])
        training = Training(columns, np.zeros(2, np.int32), np.zeros(2, bool), targets[:, None], (), weights)
        assert grow_by(path, training, policy).column.tolist() == [0]


@pytest.mark.parametrize("name", ["cart-gini-subset-learn", "cart-squared_error-subset-learn"])
def test_large_sparse_columns_give_the_dense_tree(name):
    rng = np.random.default_rng(0)
    training, policy = odd_table(rng, POLICIES[name], n_classes=4), replace(POLICIES[name], max_depth=12)
    training.n_levels[:], training.ordered[:] = 0, False
    training.columns[rng.random(training.columns.shape) < 0.8] = 0
    stored = replace(training, columns=sparse.csc_array(training.columns))
    assert_same_tree(grow(stored, policy, n_threads=2), grow(training, policy))


@pytest.mark.parametrize("name", ["c45-textbook", "c45-release8"])
@pytest.mark.parametrize("n_classes", [2, 3, 30])
@pytest.mark.parametrize("most_levels", [16, 400], ids=["one byte", "two bytes"])
@pytest.mark.parametrize("missing", [0, 0.002])
def test_level_counts_of_many_columns_give_the_plain_tree(name, n_classes, most_levels, missing):
    rng = np.random.default_rng(0)
    n_levels = np.int32([most_levels, 17, 0, *rng.integers(2, 8, size=67)])
    columns = rng.integers(np.where(n_levels, n_levels, 9), size=(1500, 70)) * 1.0
    signal = columns[:, [5, 40, 69]].sum(axis=1, keepdims=True)
    targets = (signal + rng.integers(2, size=signal.shape)) % n_classes
    columns[rng.random(columns.shape) < missing] = np.nan
    training = Training(columns, n_levels, np.zeros(70, bool), targets, (n_classes,))
    policy = fit_to(ALL_POLICIES[name], training)
    expected, trace = grow_by("plain", training, policy), Trace()
    assert_same_tree(grow_by("counts", training, policy), expected)
    assert_same_tree(grow(training, policy, trace=trace), expected)
    if not missing:  # or else the small nodes hold divided rows
        assert "counts" in trace.paths
