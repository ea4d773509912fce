"""Columns of mostly rare levels, and of many levels with many classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from named_tables import many_classes, rare_names
from random_tables import CART_CRITERIA, CLASS_CRITERIA, paths_for, take
from sklearn.base import clone
from unfolded import assert_same_tree

from fasttree import (
    CARTClassifier,
    CARTRegressor,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from fasttree._grow.grow import grow
from fasttree._grow.problem import Policy, Training
from fasttree._grow.thread_pool import Trace

pytestmark = pytest.mark.filterwarnings("ignore:Column 'model' holds mostly")


def held_out_score(model, X, y):
    cut = len(y) * 2 // 3
    return clone(model).fit(X[:cut], y[:cut]).score(X[cut:], y[cut:])


@pytest.mark.parametrize("missing", [0, 0.05])
def test_rare_levels_are_scored_as_one_group_with_the_missing_values(missing):
    """The rule in docs/many-levels.md."""
    X, y = rare_names(1500, missing=missing)
    X, levels, deviation = X[["model"]], X["model"].fillna("missing"), pd.Series(y - y.mean())
    n, s = deviation.groupby(levels).size(), deviation.groupby(levels).sum()
    between = (s**2 / n).sum()
    within = (deviation @ deviation - between) / (len(y) - len(n))
    tau = (between - (len(n) - 1) * within) / (len(y) - n @ n / len(y))
    n_rare, levels = (n == 1).sum(), levels.where(levels.map(n) > 1, "missing")
    n, s = deviation.groupby(levels).size(), deviation.groupby(levels).sum()
    p = s * tau / (tau + (within + tau * (n.index == "missing") * n_rare / n) / n)
    p -= p.sum() * n / len(y)

    model = CARTRegressor(max_depth=1).fit(X, y)
    left = levels[model.apply(X) == 1].unique()
    assert n[left].sum() == model.tree_.nodes[1].rows
    c, d = s[left].sum(), p[left].sum()
    [row] = model.split_table(X, y)
    assert row.gain == pytest.approx((2 * c * d - c * c) / (n[left].sum() * n.drop(left).sum()))
    assert len(model.tree_.model.nodes.level_code) == len(n) - 1
    assert model.apply(pd.DataFrame({"model": ["new"]})) == (1 if "missing" in left else 2)


def test_a_level_of_one_row_is_kept_where_most_levels_repeat():
    names = np.append(np.arange(40).repeat(2), 40)
    X, y = pd.DataFrame({"name": names.astype(str)}), np.append(np.arange(40).repeat(2) % 2, 1.0)
    assert CARTRegressor(max_depth=1).fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (CARTRegressor(ccp_alpha="cv", cv=3), 0),
        (CARTRegressor(ccp_alpha="cv", cv=3, missing="surrogate"), 0),
        (CARTRegressor(ccp_alpha="cv", cv=3, criterion="poisson"), 0),
        (CARTRegressor(max_depth=9, criterion="absolute_error"), 0),
        (CARTClassifier(ccp_alpha="cv", cv=3), 2),
        (CARTClassifier(ccp_alpha="cv", cv=3, criterion="entropy"), 4),
        (RandomForestRegressor(20, random_state=0), 0),
        (RandomForestClassifier(20, random_state=0), 4),
        (ExtraTreesRegressor(20, random_state=0), 0),
    ],
    ids=repr,
)
def test_rare_names_cost_nothing(model, n_classes):
    costs = []
    for seed in range(3):
        X, y = rare_names(seed=seed, missing=0.03 * (seed == 2))
        y = pd.qcut(y, n_classes, labels=False) if n_classes else y + 10
        costs.append(held_out_score(model, X[["size"]], y) - held_out_score(model, X, y))
    assert np.mean(costs) < 0.01


def test_many_classes_do_as_well_on_levels_as_on_their_codes():
    X, y = many_classes()
    model = RandomForestClassifier(30, random_state=0)
    assert held_out_score(model, X, y) >= held_out_score(model, X.astype({"code": int}), y) > 0.6
    assert model.fit(X, y).forest_.depth < 60


def small_case(seed, criterion, missing):
    rng = np.random.default_rng(seed)
    X, y = rare_names(300, seed, missing=0.1 * (seed % 2))
    codes, levels = pd.factorize(X["model"])
    columns = np.column_stack([np.where(codes < 0, np.nan, codes), rng.integers(4, size=len(y))])
    n_classes = [2, 5, 30][seed % 3] if criterion in CLASS_CRITERIA else 0
    targets = np.column_stack([y, X["size"]])[:, : 1 + (seed == 4)]
    targets = targets.argsort(axis=0).argsort(axis=0) * (n_classes or 20) // len(y) * 1.0
    n_classes = (n_classes,) * targets.shape[1] if n_classes else ()
    training = Training(columns, np.int32([len(levels), 0]), np.zeros(2, bool), targets, n_classes)
    return rng, training, Policy(criterion, "subset", missing, shrunk=np.array([True, False]))


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("criterion", CART_CRITERIA)
def test_paths_and_row_order_change_nothing(criterion, missing):
    n_pooled = 0
    for seed in range(6):
        rng, training, policy = small_case(seed, criterion, missing)
        nodes = grow(training, replace(policy, path="sorted"))
        n_pooled += nodes.column[0] == 0 and nodes.level_start[1] < training.n_levels[0] / 2
        shuffled, trace = take(training, rng.permutation(len(training.targets))), Trace()
        for path in paths_for(policy):
            assert_same_tree(grow(shuffled, replace(policy, path=path), trace=trace), nodes)
        assert len(trace.paths) > 1 or criterion == "absolute_error"
    assert n_pooled > 2


def test_a_level_with_a_whole_weight_is_not_rare():
    X, y = rare_names(400)
    copies = np.random.default_rng(0).choice([1, 1, 1, 1, 1, 3], len(y))
    weighted = CARTRegressor().fit(X, y, copies).tree_.model.nodes
    copied = CARTRegressor().fit(X.loc[X.index.repeat(copies)], y.repeat(copies)).tree_.model.nodes
    assert 0 in weighted.column
    assert_same_tree(weighted, copied, ignore=["rows"])
