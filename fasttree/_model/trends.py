"""Monotonic constraints: holding an edited tree to them, and finding the values that they replaced."""

from dataclasses import replace

import numpy as np

from .._data.costs import cost_factors
from .formulas import FORMULAS
from .model import Model
from .nodes import Nodes, owners_of, starts_of

_SAME_SHARE = 1e-6  # near a half, an impurity gives a share to only about eight digits


def hold_to_trends(model: Model) -> Nodes:
    """Under a test of a constrained column, nothing may cross the middle of the two children's values."""
    assert model.monotonic is not None
    nodes, grown = model.nodes, model.as_grown(model.nodes)
    if not model.classes:
        return replace(nodes, value=_clipped(nodes, nodes.value[:, 0], model.monotonic)[0][:, None])
    if len(model.classes[0]) == 1:
        return nodes
    seconds = np.add.reduceat(grown.count_weight * grown.count_class, nodes.count_start[:-1]) / grown.weight
    held, _ = _clipped(nodes, seconds, model.monotonic)
    shares = np.column_stack([1 - held, held]) / (1 if model.costs is None else cost_factors(model.costs))
    counts = shares * (nodes.weight / shares.sum(axis=1))[:, None]
    owner = owners_of(nodes.count_start)
    unmoved = (held == seconds)[owner]
    counts[owner[unmoved], nodes.count_class[unmoved]] = nodes.count_weight[unmoved]
    node, label = np.nonzero(counts)
    start = starts_of(np.bincount(node))
    return replace(
        nodes, count_start=start, count_class=label.astype(np.int32), count_weight=counts[node, label]
    )


def as_observed(model: Model) -> Nodes:
    """A constrained tree's nodes, with the means or class weights of their rows; NaN where those are lost."""
    nodes = model.nodes
    if not model.classes:
        return replace(nodes, value=_observed_means(model)[:, None])
    seconds = _observed_shares(model)
    return replace(
        nodes,
        count_start=starts_of(np.full(len(nodes), 2)),
        count_class=np.tile(np.arange(2, dtype=np.int32), len(nodes)),
        count_weight=(np.column_stack([1 - seconds, seconds]) * nodes.weight[:, None]).ravel(),
    )


def _observed_shares(model: Model) -> np.ndarray:
    """The second class's share of each node.

    A node keeps its observed impurity, which leaves two candidates, p and 1 - p. The right ones are those
    that average to their parent's and keep the order of their held values, and the root's was never moved.
    """
    nodes = model.nodes
    held = model.node_values.dense(np.arange(len(nodes)))[:, 1]
    lesser = _lesser_shares(nodes.impurity, model.criterion)
    candidates = np.column_stack([lesser, 1 - lesser])
    is_held = abs(candidates - held[:, None]) < _SAME_SHARE
    candidates = np.where(is_held, held[:, None], candidates)
    is_possible = np.ones((len(nodes), 2), np.bool_)
    is_possible[0] = is_held[0]

    def possible_trios(forks: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """By fork, then the candidate of the fork, of its left child, and of its right."""
        left, right = pairs.T
        lefts, rights = candidates[left, None, :, None], candidates[right, None, None, :]
        part, order = (x.reshape(-1, 1, 1, 1) for x in (nodes.branch_share[left], held[right] - held[left]))
        error = part * lefts + (1 - part) * rights - candidates[forks, :, None, None]
        keeps_order = (abs(order) < _SAME_SHARE) | (order * (rights - lefts) > 0)
        are_possible = is_possible[left, None, :, None] & is_possible[right, None, None, :]
        return (abs(error) < _SAME_SHARE) & keeps_order & are_possible & is_possible[forks, :, None, None]

    layers = _layers(nodes)
    for forks, pairs in reversed(layers):
        is_possible[forks] = possible_trios(forks, pairs).any(axis=(2, 3))
    for forks, pairs in layers:
        trios = possible_trios(forks, pairs)
        is_possible[pairs[:, 0]], is_possible[pairs[:, 1]] = trios.any(axis=(1, 3)), trios.any(axis=(1, 2))
    is_settled = np.where(is_possible.all(axis=1), lesser > 0.5 - _SAME_SHARE, is_possible.any(axis=1))
    return np.where(is_settled, candidates[np.arange(len(nodes)), is_possible.argmax(axis=1)], np.nan)


def _lesser_shares(impurity: np.ndarray, criterion: str) -> np.ndarray:
    """The share, up to a half, at which two classes have each impurity. It is found by bisection."""
    loss, of_mean_loss = FORMULAS[criterion]
    shares = np.zeros(len(impurity))
    for step in 0.5 ** np.arange(2, 52):
        tried = shares + step
        shares += step * (of_mean_loss(tried * loss(tried) + (1 - tried) * loss(1 - tried)) <= impurity)
    return shares


def _observed_means(model: Model) -> np.ndarray:
    """Only a value at one of its bounds can have been moved.

    Of the means of a fork and its two children, any two give the third.
    """
    nodes = model.nodes
    if model.monotonic is None:
        return np.full(len(nodes), np.nan)
    held, bounds = _clipped(nodes, nodes.value[:, 0], model.monotonic)
    is_at_bound = np.isclose(held[:, None], bounds, rtol=1e-12, atol=0).any(axis=1)
    means, layers = np.where(is_at_bound, np.nan, held), _layers(nodes)
    for forks, pairs in reversed(layers):
        of_children = (nodes.branch_share[pairs] * means[pairs]).sum(axis=1)
        means[forks] = np.where(np.isnan(means[forks]), of_children, means[forks])
    for forks, pairs in layers:
        shares = nodes.branch_share[pairs]
        of_the_rest = (means[forks, None] - (shares * means[pairs])[:, ::-1]) / shares
        means[pairs] = np.where(np.isnan(means[pairs]), of_the_rest, means[pairs])
    return means


def _layers(nodes: Nodes) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each depth from the root down, its forks and their pairs of children."""
    forks = np.flatnonzero(np.diff(nodes.child_start) == 2)
    forks = forks[np.argsort(nodes.depth[forks], kind="stable")]
    layers = np.split(forks, np.flatnonzero(np.diff(nodes.depth[forks])) + 1)
    return [(layer, nodes.child[nodes.child_start[layer, None] + np.arange(2)]) for layer in layers]


def _clipped(nodes: Nodes, values: np.ndarray, trends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values within their bounds, and each node's two bounds."""
    values, bounds = values.copy(), np.tile([-np.inf, np.inf], (len(nodes), 1))
    for forks, pairs in _layers(nodes):
        bounds[pairs] = bounds[forks, None]
        middle = (values[pairs].clip(bounds[pairs, 0], bounds[pairs, 1]) / 2).sum(axis=1)
        trend = trends[nodes.column[nodes.test_start[forks]]]
        for sign, (lower, upper) in ((1, (0, 1)), (-1, (1, 0))):
            held = trend == sign
            bounds[pairs[held, lower], 1] = bounds[pairs[held, upper], 0] = middle[held]
        values[pairs] = values[pairs].clip(bounds[pairs, 0], bounds[pairs, 1])
    return values, bounds
