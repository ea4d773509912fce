"""Larger searches: their bounds, their time limit, their threads, and columns of many levels."""

import os
import threading
from itertools import count

import numpy as np
import pandas as pd
import pytest
from common import printed_by
from named_tables import rare_names

from fasttree import CARTClassifier, CARTRegressor, OptimalTreeClassifier, OptimalTreeRegressor
from fasttree._optimal import learner, proof, search

CRITERIA = ["error", "gini", "squared_error"]


def noisy_table(criterion, n_rows, n_values, n_columns=3, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(n_values, size=(n_rows, n_columns)) / n_values
    y = np.sin(9 * X[:, 0] * X[:, 1]) + X[:, 2] + rng.normal(size=n_rows) / 2
    cuts = np.quantile(y, np.arange(1, n_classes) / n_classes)
    return X, y if criterion == "squared_error" else np.digitize(y, cuts)


def optimal(criterion, **parameters):
    estimator = OptimalTreeRegressor if criterion == "squared_error" else OptimalTreeClassifier
    return estimator(criterion=criterion, **parameters)


def carts_loss(criterion, X, y, **size):
    if criterion == "squared_error":
        return np.mean((CARTRegressor(**size).fit(X, y).predict(X) - y) ** 2)
    shares = CARTClassifier(**size).fit(X, y).predict_proba(X)
    return np.mean(1 - (shares.max(axis=1) if criterion == "error" else (shares**2).sum(axis=1)))


def least_loss(criterion, X, y, weights, depth, min_rows):
    """By trying every cut of whole-table counts, with the last test of each path in NumPy."""
    amounts = np.column_stack([y, y * y]) if criterion == "squared_error" else np.eye(y.max() + 1)[y]
    terms = np.column_stack([np.ones(len(y)), weights, amounts * weights[:, None]])
    tests = np.array([column <= value for column in X.T for value in np.unique(column)[:-1]])

    def losses(sums):
        rows, weight, rest = sums[..., 0], np.maximum(sums[..., 1], 1e-300), sums[..., 2:]
        if criterion == "squared_error":
            loss = rest[..., 1] - rest[..., 0] ** 2 / weight
        else:
            loss = weight - (rest.max(axis=-1) if criterion == "error" else (rest**2).sum(axis=-1) / weight)
        return np.where(rows >= min_rows, loss, np.inf)

    def best(rows, depth):
        total = terms[rows].sum(axis=0)
        if depth == 1:
            left = tests[:, rows] @ terms[rows]
            return min(losses(total), (losses(left) + losses(total - left)).min())
        return min(
            losses(total), *(best(rows & test, depth - 1) + best(rows & ~test, depth - 1) for test in tests)
        )

    return best(np.ones(len(y), bool), depth) / weights.sum()


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    ("n_rows", "n_values", "depth", "min_rows", "n_classes", "spread"),
    [
        (300, 100, 2, 1, 2, 0),
        (300, 100, 2, 50, 3, 0),
        (300, 100, 2, 40, 2, 3),
        (300, 10, 3, 25, 4, 0),
        (40_000, 5, 2, 1, 3, 0),  # too many rows for lanes of 16 bits
    ],
)
def test_no_bound_rules_out_the_best_tree(criterion, n_rows, n_values, depth, min_rows, n_classes, spread):
    X, y = noisy_table(criterion, n_rows, n_values, n_classes=n_classes)
    weights = np.random.default_rng(1).lognormal(sigma=spread, size=n_rows)
    model = optimal(criterion, max_depth=depth, min_samples_leaf=min_rows).fit(X, y, weights)
    assert model.loss_ == pytest.approx(least_loss(criterion, X, y, weights, depth, min_rows), rel=1e-9)


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a second whenever it is read, so that a search stops at the same place each time."""
    ticks = count()
    for module in ("_optimal.learner", "_optimal.search", "_fitting.optimal"):
        monkeypatch.setattr(f"fasttree.{module}.monotonic", lambda: next(ticks))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("size", [{"max_depth": 3}, {"max_depth": 4, "max_leaf_nodes": 5}], ids=str)
def test_a_search_that_is_cut_short_lies_between_its_bound_and_cart(ticking, criterion, size):
    X, y = noisy_table(criterion, 400, 40)
    least = optimal(criterion, **size, time_limit=None, n_jobs=1).fit(X, y).loss_
    greedy, bounds = carts_loss(criterion, X, y, **size), []
    for limit in (0.5, 20, 60, 120):
        with pytest.warns(UserWarning, match="reached its time_limit") as caught:
            model = optimal(criterion, **size, time_limit=limit, n_jobs=1).fit(X, y)
        assert caught[0].filename == __file__
        assert not model.is_optimal_
        assert model.lower_bound_ <= least <= model.loss_ * (1 + 1e-12) <= greedy * (1 + 1e-9)
        bounds.append(model.lower_bound_)
    assert bounds == sorted(bounds)
    assert size != {"max_depth": 3} or bounds[-1] > 0


@pytest.mark.filterwarnings("ignore:.*time_limit")
@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_leaves", [None, 16])
def test_a_deep_search_soon_beats_cart(ticking, criterion, n_leaves):
    X, y = noisy_table(criterion, 1000, 40)
    size = {"max_depth": 8, "max_leaf_nodes": n_leaves}
    model = optimal(criterion, **size, time_limit=3000, n_jobs=1).fit(X, y)
    assert model.loss_ < 0.995 * carts_loss(criterion, X, y, **size)
    assert model.get_n_leaves() <= (n_leaves or 256)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "size", [{"max_depth": 3}, {"max_depth": 4}, {"max_depth": 4, "max_leaf_nodes": 6}], ids=str
)
def test_threads_and_first_guesses_never_change_the_tree(monkeypatch, criterion, size):
    X, y = noisy_table(criterion, 120, 12)
    X, y = np.column_stack([X, -X[:, ::-1]]), np.round(y)  # so that many trees tie
    alone, threads, advance = optimal(criterion, **size, n_jobs=1).fit(X, y), set(), proof.Prover.advance

    met = threading.Event()

    def note_thread(*arguments):
        threads.add(threading.get_ident())
        if len(threads) > 1:
            met.set()
        met.wait(20)  # or one thread might finish before another starts
        return advance(*arguments)

    monkeypatch.setattr(proof.Prover, "advance", note_thread)
    monkeypatch.setattr(learner, "_CELLS_A_THREAD", 1)
    assert str(optimal(criterion, **size, n_jobs=3).fit(X, y).tree_) == str(alone.tree_)
    assert len(threads) > 1
    monkeypatch.setattr(search.Search, "_widen", lambda *_: None)
    assert str(optimal(criterion, **size, n_jobs=1).fit(X, y).tree_) == str(alone.tree_)


TREES = """
import hashlib, numpy as np, fasttree
from fasttree._optimal.dispatch import Node
rng = np.random.default_rng(0)
X, y, weights = rng.normal(size=(400, 4)), rng.integers(3, size=400), rng.random(400)
models = [fasttree.OptimalTreeClassifier(), fasttree.OptimalTreeClassifier(criterion="gini"),
          fasttree.OptimalTreeRegressor(min_samples_leaf=9)]
trees = "".join(str(model.set_params(max_depth=2).fit(X, y, weights).tree_) for model in models)
print(Node.__module__, hashlib.sha256(trees.encode()).hexdigest())
"""


def test_every_build_finds_the_same_trees(monkeypatch, capsys):
    exec(TREES, {})
    usual = capsys.readouterr().out.split()
    if not usual[0].endswith("avx2"):
        pytest.skip("There is only one build here.")
    monkeypatch.setenv("FASTTREE_BASELINE", "1")
    assert printed_by(TREES) == [usual[0].removesuffix("_avx2"), usual[1]]


INTERRUPTED = """
import signal, threading, numpy as np, fasttree
signal.signal(signal.SIGALRM, signal.default_int_handler)
X = np.random.default_rng(0).random((30_000, 30))
for depth in (2, 5):
    model = fasttree.OptimalTreeRegressor(max_depth=depth, time_limit=None, n_jobs=2).fit([[0], [1]], [0, 1])
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        model.fit(X[:, 1:], X[:, 0])
    except KeyboardInterrupt:
        for thread in threading.enumerate()[1:]:  # one that Python was just starting or joining
            thread.join(0.5)
        print(model.get_n_leaves(), threading.active_count())
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_stops_every_thread_and_keeps_the_earlier_fit():
    assert printed_by(INTERRUPTED) == ["2", "1"] * 2


def test_verbose_shows_a_bar_that_advances(ticking, capsys, monkeypatch):
    from tqdm import tqdm

    shown = []
    monkeypatch.setattr(tqdm, "update", lambda bar, step: shown.append(step))  # so each step starts from 0
    OptimalTreeClassifier(verbose=True, time_limit=None, n_jobs=1).fit(*noisy_table("error", 400, 40))
    assert "OptimalTreeClassifier" in capsys.readouterr().err
    assert len({share for share in shown if 0 < share < 1}) > 3


def test_losses_too_small_to_tell_apart_are_not_called_proved():
    X, y = noisy_table("squared_error", 200, 20)
    y[0] = 1e12
    with pytest.warns(UserWarning, match="cannot tell such small losses apart"):
        model = OptimalTreeRegressor(max_depth=4).fit(X, y)
    assert not model.is_optimal_
    assert model.lower_bound_ < model.loss_ <= carts_loss("squared_error", X, y, max_depth=4) * (1 + 1e-9)


def test_a_first_search_of_a_few_cuts_gives_a_tree_but_never_changes_a_proved_one(ticking, monkeypatch):
    X, y = noisy_table("squared_error", 600, 10_000)
    X[::7, 0] = np.nan
    proved, calls, coarsened = OptimalTreeRegressor(time_limit=None).fit(X, y), [], learner.coarsened
    monkeypatch.setattr(learner, "_MANY_RANKS", 0)
    monkeypatch.setattr(learner, "coarsened", lambda ranked: calls.append(ranked) or coarsened(ranked))
    assert str(OptimalTreeRegressor(time_limit=1e9).fit(X, y).tree_) == str(proved.tree_)
    assert calls
    monkeypatch.setattr(learner, "_COARSE_SHARE", 1)  # which leaves no time for the search of every cut
    with pytest.warns(UserWarning, match="time_limit"):
        hasty = OptimalTreeRegressor(time_limit=150, n_jobs=1).fit(X, y)
    assert hasty.lower_bound_ <= proved.loss_ <= hasty.loss_ < carts_loss("squared_error", X, y, max_depth=3)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_levels", [20, 300])
def test_a_random_code_changes_nothing(criterion, n_levels):
    X, y = noisy_table(criterion, 1500, 10)
    X = pd.DataFrame(X).add_prefix("x")
    coded = X.assign(code=np.random.default_rng(1).integers(n_levels, size=len(X)).astype(str))
    assert str(optimal(criterion).fit(coded, y).tree_) == str(optimal(criterion).fit(X, y).tree_)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_the_proof_covers_carts_tests_on_many_levels(monkeypatch, missing):
    X, y = rare_names(1500, missing=missing)
    X["size"] = X["size"].round()
    greedy = CARTRegressor(max_depth=3).fit(X, y)
    assert greedy.feature_importances_[0] > 0
    values, run = [], search.Search.run

    def note_value(self, known):
        whole = search.Stumps(self._root).value(1)
        run(self, known)
        values.append(self.best.value / whole)

    monkeypatch.setattr(search.Search, "run", note_value)
    model = OptimalTreeRegressor().fit(X, y)
    assert model.is_optimal_
    assert model.loss_ == pytest.approx(values[0] * y.var())  # so the tree sends rows as the search did
    assert model.loss_ == pytest.approx(np.mean((model.predict(X) - y) ** 2))
    assert model.loss_ <= np.mean((greedy.predict(X) - y) ** 2)


def test_many_large_levels_are_grouped_even_where_cart_passes_them_over():
    rng = np.random.default_rng(0)
    level, flag = rng.integers(14, size=3000), rng.random(3000) < 0.35
    y = (level % 2 == 1) ^ flag
    X = pd.DataFrame({"level": level.astype(str), "flag": flag})
    X = X.assign(**{f"hint{i}": y ^ (rng.random(3000) < 0.2) for i in range(3)})
    assert CARTClassifier(max_depth=2).fit(X, y).feature_importances_[0] == 0
    assert OptimalTreeClassifier(max_depth=2).fit(X, y).loss_ < 0.1
