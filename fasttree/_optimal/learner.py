"""From training rows to the best tree that the time allows."""

from dataclasses import replace
from math import inf
from time import monotonic
from typing import NamedTuple

import numpy as np

from .._data.costs import Costs
from .._grow.coding import is_dense
from .._grow.problem import Policy, Training
from .._model.nodes import Nodes
from .._progress import Progress
from . import amounts
from .columns import coarsened, rank_columns
from .dispatch import PRICE, Node, Stumps, Table
from .proof import NO_LIMIT, size_within
from .search import Search
from .writing import write_nodes

MAX_DEPTH = 8
MAX_BYTES = 4 << 30
_CELLS_A_THREAD = 4000  # with fewer in each call of the kernel, threads mostly wait for the GIL
# With so many values in a column, a good tree comes far sooner from a few cuts of each column.
# Such a search goes first, for a share of the time.
_MANY_RANKS, _COARSE_SHARE = 20_000, 0.3


class Found(NamedTuple):
    """Losses are given as shares of a lone leaf's."""

    nodes: Nodes  # with placeholders for their figures
    is_finished: bool
    bound: float
    resolution: float  # the search may take losses that are this close for equal


def count_threads(training: Training, policy: Policy, n_columns: int, wanted: int) -> int:
    """As many as have room, even if every value is distinct and every node keeps nearly all the rows."""
    n_rows, width, n_nodes = len(training.targets), max((2, *training.n_classes)), (policy.max_depth or 0) + 1
    each = n_rows * (n_nodes * (20 * n_columns + 8 * width + 32) + 80 * width)  # the last is a histogram
    if each > MAX_BYTES:
        classes = f" and {width:,} classes" if width > 2 else ""
        raise ValueError(
            f"A search of depth {policy.max_depth} over {n_rows:,} rows, {n_columns:,} columns{classes} "
            f"could take {each / 2**30:,.1f} GiB, and the limit is {MAX_BYTES >> 30} GiB. "
            "Use a sample of the rows, fewer columns, a lower max_depth, or CART."
        )
    return min(wanted, MAX_BYTES // each)


def find_tree(
    training: Training,
    policy: Policy,
    criterion: str,
    costs: Costs | None,
    greedy: Nodes,
    deadline: float,
    n_threads: int,
    progress: Progress,
) -> Found:
    """`policy` gives the limits on size, and `greedy` is the tree that it grows."""
    if not is_dense(training):
        training = replace(training, columns=training.columns.tocsc())
    rows = slice(None) if training.weights is None else training.weights > 0
    targets = training.targets[rows, 0]
    weights = np.ones(len(targets)) if training.weights is None else training.weights[rows]
    if training.n_classes:
        of_rows = amounts.of_classes(targets.astype(np.intp), weights, criterion, costs, policy.min_rows_leaf)
    else:
        of_rows = amounts.of_numbers(targets, weights)
    ranked = rank_columns(training, rows, policy, greedy)
    n_threads = count_threads(training, policy, len(ranked.sources), n_threads)
    depth = min(policy.max_depth or MAX_DEPTH, max(len(targets) // policy.min_rows_leaf - 1, 0))
    size = size_within(depth, policy.max_leaves or 1 << depth, policy.min_rows_leaf)
    cells = ranked.ranks.size >> max(depth - 2, 0)  # of a node that the kernel solves in one call
    n_threads = min(n_threads, 1 + cells // _CELLS_A_THREAD)

    stages = [(ranked, deadline, progress)]
    if ranked.n_ranks.max(initial=0) > _MANY_RANKS and depth > 1 and deadline < inf:
        now = monotonic()
        stages.insert(0, (coarsened(ranked), now + (deadline - now) * _COARSE_SHARE, None))
    value = NO_LIMIT
    for columns, end, report in stages:
        root = Node.root(Table(columns, of_rows, policy))
        search = Search(root, size, end, n_threads, report)
        search.run(value)
        if search.best.value <= value:
            value, outline = search.best
            nodes = write_nodes(root, outline, training, rows, ranked.sources)

    whole, n_spare = max(Stumps(root).value(1) - PRICE, 1), size.n_leaves - int(nodes.is_leaf.sum())
    bound = max(search.bound - PRICE * (size.n_leaves + 1), 0)
    return Found(nodes, search.is_finished, bound / whole, PRICE * (n_spare + 1) / whole)
