"""Monotonic constraints: holding an edited tree to them, and going back to the values that they moved."""

from dataclasses import replace

import numpy as np

from .._data.costs import cost_factors
from .model import Model
from .nodes import Nodes, owners_of, starts_of


def hold_to_trends(model: Model) -> Nodes:
    """Under a test of a constrained column, nothing may cross the middle of the two children's values."""
    assert model.monotonic is not None
    nodes, grown = model.nodes, model.as_grown(model.nodes)
    if not model.classes:
        means = nodes.value[:, 0]
        return replace(nodes, value=_clipped(nodes, means, model.monotonic)[:, None], unconstrained=means)
    if len(model.classes[0]) == 1:
        return nodes
    seconds = _second_shares(grown)
    held = _clipped(nodes, seconds, model.monotonic)
    shares = np.column_stack([1 - held, held]) / (1 if model.costs is None else cost_factors(model.costs))
    counts = shares * (nodes.weight / shares.sum(axis=1))[:, None]
    owner = owners_of(nodes.count_start)
    unmoved = (held == seconds)[owner]
    counts[owner[unmoved], nodes.count_class[unmoved]] = nodes.count_weight[unmoved]
    node, label = np.nonzero(counts)
    start = starts_of(np.bincount(node))
    return replace(
        nodes,
        count_start=start,
        count_class=label.astype(np.int32),
        count_weight=counts[node, label],
        unconstrained=_second_shares(nodes),
    )


def _second_shares(nodes: Nodes) -> np.ndarray:
    return np.add.reduceat(nodes.count_weight * nodes.count_class, nodes.count_start[:-1]) / nodes.weight


def as_observed(model: Model) -> Nodes:
    """A constrained tree's nodes, with the means or class weights of their rows. Older files give NaN."""
    nodes = model.nodes
    observed = nodes.unconstrained if len(nodes.unconstrained) else np.full(len(nodes), np.nan)
    if not model.classes:
        return replace(nodes, value=observed[:, None])
    return replace(
        nodes,
        count_start=starts_of(np.full(len(nodes), 2)),
        count_class=np.tile(np.arange(2, dtype=np.int32), len(nodes)),
        count_weight=(np.column_stack([1 - observed, observed]) * nodes.weight[:, None]).ravel(),
    )


def _layers(nodes: Nodes) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each depth from the root down, its forks and their pairs of children."""
    forks = np.flatnonzero(np.diff(nodes.child_start) == 2)
    forks = forks[np.argsort(nodes.depth[forks], kind="stable")]
    layers = np.split(forks, np.flatnonzero(np.diff(nodes.depth[forks])) + 1)
    return [(layer, nodes.child[nodes.child_start[layer, None] + np.arange(2)]) for layer in layers]


def _clipped(nodes: Nodes, values: np.ndarray, trends: np.ndarray) -> np.ndarray:
    values, bounds = values.copy(), np.tile([-np.inf, np.inf], (len(nodes), 1))
    for forks, pairs in _layers(nodes):
        bounds[pairs] = bounds[forks, None]
        middle = (values[pairs].clip(bounds[pairs, 0], bounds[pairs, 1]) / 2).sum(axis=1)
        trend = trends[nodes.column[nodes.test_start[forks]]]
        for sign, (lower, upper) in ((1, (0, 1)), (-1, (1, 0))):
            held = trend == sign
            bounds[pairs[held, lower], 1] = bounds[pairs[held, upper], 0] = middle[held]
        values[pairs] = values[pairs].clip(bounds[pairs, 0], bounds[pairs, 1])
    return values
