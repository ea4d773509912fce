"""Optimal trees on one thread. A score here is the training loss, so lower is better."""

from functools import cache
from statistics import geometric_mean

import numpy as np
import pytest
from optimal_tables import OF_AMOUNTS, OF_CLASSES, as_matrix, raw
from timing import Rival, each, timed

from fasttree import CARTClassifier, CARTRegressor, OptimalTreeClassifier, OptimalTreeRegressor

N_ROWS = {3: 5000, 4: 1000}  # by depth
PEER_SECONDS = 20
TABLES = {
    3: OF_CLASSES,
    4: ["hpc_data", "spam7", "diamonds cut", "Default", "biopsy", "olive", "Pima", "fgl"],
}
CONTREE = "ConTree"
TARGETS = {3: (3, 15), 4: (1, 5)}  # the least ratio to ConTree on one table, and as a geometric mean
PROOF_SECONDS, LARGE_SECONDS = 5, 10
CRITERIA = [(name, criterion) for name in OF_CLASSES for criterion in ("error", "gini")]
CRITERIA += [(name, "squared_error") for name in OF_AMOUNTS]


def ours(criterion, **parameters):
    estimator = OptimalTreeRegressor if criterion == "squared_error" else OptimalTreeClassifier
    return estimator(criterion=criterion, n_jobs=1, **parameters)


def figures(model, X, y):
    seconds, _ = timed(lambda: model.fit(X, y))
    predicted = model.predict(X)
    losses = (predicted - y) ** 2 if y.dtype.kind == "f" else predicted != y
    return {"seconds": seconds, "score": float(np.mean(losses))}


def rows_at(depth, name, scale):
    return as_matrix(name, max(50, int(N_ROWS[depth] * scale)))


def contree(depth, name, scale):
    model = pytest.importorskip("pycontree").ConTree(max_depth=depth, time_limit=PEER_SECONDS)
    return Rival(CONTREE, lambda: figures(model, *rows_at(depth, name, scale)), CONTREE, f"{name} {depth}")


@cache
def our_figures(depth, name, scale):
    model = ours("error" if name in OF_CLASSES else "squared_error", max_depth=depth, time_limit=None)
    found = figures(model, *rows_at(depth, name, scale))
    assert model.is_optimal_
    return found


@each("depth, name", [(depth, name) for depth in TABLES for name in TABLES[depth]])
def test_fewest_errors(enter, measure, scale, depth, name):
    found, peer = our_figures(depth, name, scale), contree(depth, name, scale)
    enter(f"depth {depth}, {name}", found, [peer], {CONTREE: TARGETS[depth][0]})
    if theirs := measure(peer, name):
        is_finished = theirs["seconds"] < PEER_SECONDS
        assert found["score"] == theirs["score"] if is_finished else found["score"] <= theirs["score"]


@each("depth", TABLES)
def test_geometric_mean_of_the_tables_that_contree_finishes(enter, measure, scale, depth):
    theirs = {name: measure(contree(depth, name, scale), name) for name in TABLES[depth]}
    finished = [name for name, found in theirs.items() if found and found["seconds"] < PEER_SECONDS]
    if not finished:
        pytest.skip("needs ConTree among the peers")
    our_mean = {"seconds": geometric_mean(our_figures(depth, name, scale)["seconds"] for name in finished)}
    their_mean = {"seconds": geometric_mean(theirs[name]["seconds"] for name in finished)}
    enter(f"depth {depth}", our_mean, [Rival(CONTREE, their_mean.copy)], {CONTREE: TARGETS[depth][1]})


@each("name", OF_CLASSES + OF_AMOUNTS)
def test_every_cut_beside_five_of_each_column(enter, measure, scale, name):
    """STreeD's default searches far fewer tests, so the losses matter here, and no speed is aimed at."""
    streed = pytest.importorskip("pystreed")
    estimator = streed.STreeDClassifier if name in OF_CLASSES else streed.STreeDRegressor
    model = estimator(max_depth=3, cost_complexity=0, time_limit=PEER_SECONDS)
    found = our_figures(3, name, scale)
    peer = Rival("STreeD", lambda: figures(model, *rows_at(3, name, scale)), "STreeD", name)
    enter(f"depth 3, {name}", found, [peer], {"STreeD": None})
    if theirs := measure(peer, name):
        assert found["score"] <= theirs["score"] * (1 + 1e-9)


def allowance(seconds):
    return Rival(f"{seconds} s", lambda: {"seconds": seconds})


@each("name, criterion", CRITERIA)
def test_proofs_on_raw_tables(enter, scale, name, criterion):
    X, y = raw(name, max(50, int(N_ROWS[3] * scale)))
    seconds, model = timed(lambda: ours(criterion).fit(X, y))
    found, rival = {"seconds": seconds, "score": model.loss_}, allowance(PROOF_SECONDS)
    enter(f"{name}, {criterion}", found, [rival], {rival.name: 1})
    assert model.is_optimal_


@pytest.mark.filterwarnings("ignore:.*time_limit")
@each("criterion", ["error", "gini", "squared_error"])
def test_100_000_flights(enter, scale, criterion):
    X, y = raw("flights", int(100_000 * scale))
    y = y.to_numpy(float) if criterion == "squared_error" else y.to_numpy() > 15
    model = ours(criterion, time_limit=LARGE_SECONDS - 0.5)
    greedy = (CARTRegressor if criterion == "squared_error" else CARTClassifier)(max_depth=3, n_jobs=1)
    found, theirs, rival = figures(model, X, y), figures(greedy, X, y), allowance(LARGE_SECONDS)
    title = f"{criterion}, {'proved' if model.is_optimal_ else 'not proved'}"
    enter(title, found, [rival, Rival("CART", theirs.copy)], {rival.name: 1, "CART": None})
    assert criterion == "gini" or found["score"] < theirs["score"]
