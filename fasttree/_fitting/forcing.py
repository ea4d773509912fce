"""Forcing a split on a node, and growing again what lies below it."""

import heapq
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._grow.dispatch import follow_level_order
from .._grow.grow import grow
from .._grow.problem import Policy, Training
from .._model.model import Model
from .._model.nodes import Nodes, Shape, owners_of
from .._model.splits import Splits
from .._predict.predictions import predictions_of
from .._predict.predictor import by_rows, take_rows
from .._prune.collapse import collapse
from .._prune.graft import graft
from .._prune.path import Risk, prune_at
from .._prune.reach import shares_at
from .chosen_split import chosen_split
from .problem import Problem

Floats = NDArray[np.float64]


class Pruning(NamedTuple):
    """By cost and complexity."""

    alpha: float = 0.0
    risk: Risk = "impurity"


def force_split(
    model: Model, whole: Problem, node: int, column: Any, at: Any, pruning: Pruning, n_threads: int
) -> Model:
    """The model with that split. `whole` holds all the rows, as the model reads them."""
    position, old = model.schema.position(column, "column"), model.nodes
    reach = shares_at(model, whole.training.columns, whole.training.weights, node)
    rows = np.flatnonzero(reach > 0)
    shares = None if (reach[rows] == 1).all() else reach[rows]
    problem = replace(whole, training=_take(whole.training, rows))
    searched = replace(problem, training=_take(problem.training, None, shares))

    policy = _for_part(whole, searched.training, whole.policy)
    top = replace(
        model, trees=(chosen_split(replace(searched, policy=policy), position, at),), monotonic=None
    )
    top = top.with_nodes(problem.measure(top, shares))
    edited = model
    if not _has_test(old, node, top.nodes, at is None):
        below = _regrown(model, whole, node, top, searched.training, pruning, n_threads)
        if shares is not None or (policy.missing == "fractional" and below.saw_missing[0]):
            # The grower took each part of a row for a whole one.
            below = problem.measure(model.with_nodes(below), shares)
            below = collapse(below, (below.rows < policy.min_rows_split * (1 - 1e-9)) & (below.parent >= 0))
        nodes = graft(old, {node: below})
        nodes.weight[node] = old.weight[node]  # by which a missing value above it has divided these rows
        if model.schema.ordered.any():
            nodes = follow_level_order(nodes, model.schema.n_levels, model.schema.ordered)
        edited = model.with_nodes(nodes)
    if model.monotonic is None and _has_figures(old, node, top.nodes) and _has_root(old, whole):
        return edited  # these are the rows of the fit
    return replace(whole.model((whole.measure(edited),)), reading=model.reading, abridged=model.abridged)


def _regrown(
    model: Model, whole: Problem, node: int, top: Model, rows: Training, pruning: Pruning, n_threads: int
) -> Nodes:
    """The split `top`, with a tree grown from the node's `rows` on each of its branches."""
    old, policy = model.nodes, whole.policy
    depth_left = None if policy.max_depth is None else max(0, policy.max_depth - int(old.depth[node]) - 1)
    n_elsewhere = np.count_nonzero(old.is_leaf) - np.count_nonzero(old.is_leaf[node : old.subtree_end[node]])
    most_leaves = policy.max_leaves and max(2, policy.max_leaves - int(n_elsewhere))
    policy = replace(whole.policy, max_depth=depth_left, max_leaves=most_leaves)
    scions = {
        child: grow(training, _for_part(whole, training, policy), n_threads)
        for child, training in _branches(top, rows).items()
    }
    scions = _best_first(scions, most_leaves) if most_leaves else scions
    scions = {child: _pruned(whole, grown, pruning) for child, grown in scions.items()}
    return whole.observed(graft(top.as_grown(top.nodes), scions))


def _take(training: Training, rows: NDArray[np.intp] | None, shares: Floats | None = None) -> Training:
    """Some rows, or all, of which only these shares count."""
    columns, targets, weights = training.columns, training.targets, training.weights
    if rows is not None and len(rows) < len(targets):
        columns, targets = take_rows(by_rows(columns), rows), targets.take(rows, axis=0)
        weights = None if weights is None else weights.take(rows)
    if shares is not None:
        weights = shares if weights is None else weights * shares
    return replace(training, columns=columns, targets=targets, weights=weights)


def _branches(top: Model, training: Training) -> dict[int, Training]:
    """The rows of each child."""
    predictor, children = predictions_of(top).predictor, range(1, len(top.nodes))
    if not top.nodes.divides_rows:  # then there are two
        stop = predictor.apply(training.columns)
        return {child: _take(training, np.flatnonzero(stop == child)) for child in children}
    stops = predictor.stops(training.columns)
    row = owners_of(stops.start)
    parts = np.split(np.argsort(stops.node, kind="stable"), np.cumsum(np.bincount(stops.node)))
    is_divided = len(row) > len(training.targets)
    return {
        child: _take(training, row[parts[child]], stops.reach[parts[child]] if is_divided else None)
        for child in children
    }


def _total(training: Training) -> float:
    return len(training.targets) if training.weights is None else float(training.weights.sum())


def _for_part(whole: Problem, part: Training, policy: Policy) -> Policy:
    """The limits that are shares of all the weight, for a tree of some of it."""
    times = _total(whole.training) / _total(part)
    return replace(
        policy,
        min_decrease=policy.min_decrease * times,
        min_weight_fraction_leaf=min(1.0, policy.min_weight_fraction_leaf * times),
    )


def _pruned(whole: Problem, grown: Nodes, pruning: Pruning) -> Nodes:
    """A branch, pruned as a part of the whole tree: alpha is per unit of all the weight."""
    if not pruning.alpha:
        return grown
    costs, share = whole.grown_costs(grown), grown.weight[0] / _total(whole.training)
    if costs is not None and pruning.risk == "error":
        share = whole.observed(grown).weight[0] / np.sum(whole.observed_weights)
    return prune_at(grown, pruning.alpha / share, whole.training.n_classes, pruning.risk, costs)


def _best_first(scions: dict[int, Nodes], most_leaves: int) -> dict[int, Nodes]:
    """The splits that growing the best first would reach. Each branch was allowed all the leaves."""
    gains = {child: nodes.gains(nodes.impurity) * nodes.weight[0] for child, nodes in scions.items()}
    collapsed = {child: np.ones(len(nodes), np.bool_) for child, nodes in scions.items()}
    waiting: list[tuple[float, int, int]] = []
    newcomers = [(child, 0) for child in scions]
    for _ in range(most_leaves - len(scions)):
        for child, node in newcomers:
            if not scions[child].is_leaf[node]:
                heapq.heappush(waiting, (-gains[child].item(node), child, node))
        if not waiting:
            break
        _, child, node = heapq.heappop(waiting)
        collapsed[child][node] = False
        newcomers = [(child, below) for below in scions[child].children(node).tolist()]
    return {child: collapse(nodes, collapsed[child]) for child, nodes in scions.items()}


def _has_figures(old: Nodes, node: int, new: Nodes) -> bool:
    """Whether a node has the figures of another tree's root."""
    ours, theirs = _figures(old, node), _figures(new, 0)
    return len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=1e-6, atol=0)


def _figures(nodes: Nodes, at: int) -> Floats:
    held = slice(*nodes.count_start[at : at + 2])
    counts = nodes.count_class[held], nodes.count_weight[held]
    return np.hstack([nodes.rows[at], nodes.weight[at], nodes.impurity[at], nodes.value[at], *counts])


def _has_root(nodes: Nodes, whole: Problem) -> bool:
    """Whether the root has the weight and the mean target of all these rows. A false no only costs time."""
    targets, weights, held = whole.training.targets, whole.observed_weights, slice(nodes.count_start[1])
    total = nodes.value[0].sum() * nodes.weight[0] + nodes.count_class[held] @ nodes.count_weight[held]
    found = (len(targets), targets.sum()) if weights is None else (weights.sum(), (weights @ targets).sum())
    return np.allclose((nodes.weight[0], total), found, rtol=1e-9, atol=0)


def _has_test(old: Nodes, node: int, new: Nodes, is_best: bool) -> bool:
    """Whether a node has the test of another tree's root. A best cut may lie anywhere between two values."""
    split, forced = Splits(old)[node], Splits(new)[0]
    if not (split and forced and split.tests[0].column == forced.tests[0].column):
        return False
    if new.shape[0] != Shape.CUT:  # of an ordered column, the tree lists only the levels that can come
        pairs: Any = zip(split.tests[0].branches, forced.tests[0].branches, strict=False)
        return len(split.children) == len(forced.children) and all(
            ours & theirs == ours for ours, theirs in pairs
        )
    threshold = old.threshold[old.test_start[node]]
    return bool(threshold == new.threshold[0] or (is_best and new.below[0] <= threshold < new.above[0]))
