"""`keep_targets`: the last step of a fit, which gives each leaf its targets and calibrates the intervals."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns
from .._data.weights import Weights
from .._model.kept_targets import KeptTargets
from .._model.model import Model
from .._model.nodes import Nodes, starts_of
from .._predict.predictor import Predictor, by_rows
from .._progress import Progress
from .leaf_targets import OutOfBagShares, list_by_leaf
from .tasks import run_in_order

Floats = NDArray[np.float64]

ROWS_A_THREAD = 1 << 10  # with fewer, threads would mostly wait for the GIL
# A margin leaves out this much of the share that equals the row's own target. With none left out, intervals
# for ratings or counts would drop a common value at one end just to cover no more than was asked.
TIES_LEFT_OUT = 1 / 4


class _Entries(NamedTuple):
    """One tree's part of `KeptTargets`."""

    start: NDArray[np.int64]
    rank: NDArray[np.int32]
    running_weight: Floats


def check_one_output(n_outputs: int) -> None:
    if n_outputs > 1:
        raise ValueError(f"keep_targets needs one output, and y has {n_outputs}. Fit a forest for each.")


def keep_targets(
    model: Model,
    columns: Columns,
    targets: Floats,
    weights: Weights | None,
    sample_of: Callable[[int], Weights | None],
    in_bag: NDArray[np.uint8] | None,
    earlier: Model | None,
    n_threads: int,
    progress: Progress = None,
) -> Model:
    """The forest, with its `kept_targets`.

    `sample_of` gives the weight of each row in a tree's sample, or None if the tree grew on another table.
    Its targets are then those that it has in `earlier`. `in_bag` has a row of bits for each tree.
    """
    check_one_output(targets.shape[1])
    columns, y = by_rows(columns), targets[:, 0] + 0.0  # the sum turns -0 into 0
    old = earlier.kept_targets if earlier else None
    distinct = np.unique(y if old is None else np.concatenate([y, old.target]))
    order = np.argsort(y, kind="stable")
    own_rank = np.searchsorted(distinct, y).astype(np.int32)
    sorted_rank, first_nodes = own_rank[order], starts_of(np.array(list(map(len, model.trees))))
    rank_of_old = None if old is None else np.searchsorted(distinct, old.target).astype(np.int32)

    def of_tree(tree: int) -> tuple[_Entries, Any]:
        nodes, sample = model.trees[tree], sample_of(tree)
        if sample is None:
            return _earlier_entries(old, first_nodes[tree], len(nodes), rank_of_old), None
        leaf = Predictor(nodes, model.members[tree].node_values).apply(columns)
        entries = _Entries(*list_by_leaf(leaf, sample, order, sorted_rank, len(nodes)))
        entries = _with_every_leaf(entries, nodes, distinct)
        if in_bag is None:
            return entries, None
        return entries, (np.flatnonzero(np.unpackbits(~in_bag[tree], count=len(y)).view(np.bool_)), leaf)

    trees: list[_Entries] = []
    shares = OutOfBagShares(own_rank)

    def take(result: tuple[_Entries, Any]) -> None:
        entries, out_of_bag = result
        trees.append(entries)
        if out_of_bag:
            rows, leaf = out_of_bag
            shares.add_tree(rows, leaf, *entries)

    run_in_order(of_tree, take, len(model.trees), n_threads if len(y) > ROWS_A_THREAD else 1, progress)
    start = starts_of(np.concatenate([np.diff(entries.start) for entries in trees]))
    rank = np.concatenate([entries.rank for entries in trees])
    running_weight = np.concatenate([entries.running_weight for entries in trees])
    margins = _margins(shares, y, distinct, weights)
    # A target that no leaf holds, such as that of a row without weight, is not kept.
    is_held = np.zeros(len(distinct), np.bool_)
    is_held[rank] = True
    if not is_held.all():
        rank = (np.cumsum(is_held, dtype=np.int32) - 1)[rank]
    return replace(model, kept_targets=KeptTargets(distinct[is_held], start, rank, running_weight, *margins))


def _earlier_entries(old: KeptTargets | None, first_node: int, n_nodes: int, new_rank: Any) -> _Entries:
    if old is None:
        raise ValueError(
            "The trees that warm_start keeps grew on other rows, without keep_targets, so their targets are "
            "lost. Set keep_targets=True from the first fit."
        )
    start = old.start[first_node : first_node + n_nodes + 1]
    own = slice(start[0], start[-1])
    return _Entries(start - start[0], new_rank[old.rank[own]], old.running_weight[own])


def _with_every_leaf(entries: _Entries, nodes: Nodes, distinct: Floats) -> _Entries:
    """A leaf that none of its sample's rows reaches gets the least target that is not below its value."""
    sizes = np.diff(entries.start)
    is_empty = (sizes == 0) & (nodes.test_start[1:] == nodes.test_start[:-1])
    if not is_empty.any():
        return entries
    ranks = np.searchsorted(distinct[:-1], nodes.value[is_empty, 0])
    places = entries.start[:-1][is_empty]
    return _Entries(
        starts_of(sizes + is_empty),
        np.insert(entries.rank, places, ranks),
        np.insert(entries.running_weight, places, 1.0),
    )


def _margins(
    shares: OutOfBagShares, y: Floats, distinct: Floats, weights: Weights | None
) -> tuple[Floats, Floats]:
    """Those of the rows that have weight and were out of bag, ascending; and their weights."""
    weights = np.ones(len(y)) if weights is None else weights
    rows = np.flatnonzero((shares.n_trees > 0) & (weights > 0))
    with np.errstate(over="ignore"):
        distance = np.maximum(
            distinct[shares.lowest[rows]] - y[rows], y[rows] - distinct[shares.highest[rows]]
        )
    at_most, at_least = (sums[rows] / shares.n_trees[rows] for sums in (shares.at_most, shares.at_least))
    inside = np.minimum(at_most, at_least) - TIES_LEFT_OUT * (at_most + at_least - 1)
    margin = np.where(distance > 0, -np.minimum(distance, np.finfo(float).max), inside.clip(0, 1))
    order = np.argsort(margin, kind="stable")
    return margin[order], weights[rows[order]]
