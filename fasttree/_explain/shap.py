"""Shapley values of a tree's predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.encoding import encode
from .._engine.nodes import Nodes
from .._engine.predictor import by_rows
from .._engine.problem import Columns, count_rows
from .._engine.threads import for_each_block, thread_count
from ..tree import Tree
from .tree_shap import Explainer

BLOCK_WORK = 1 << 24  # multiplications in a block of rows: few enough for Ctrl-C to be noticed soon
BLOCK_CELLS = 1 << 20


def shap_values(tree: Tree, X: Any) -> NDArray[np.float64]:
    nodes, answers, n_columns = tree._store, tree._answers, len(tree._schema.columns)
    columns = by_rows(encode(X, tree._schema))
    values = np.zeros((count_rows(columns), n_columns, answers.width))

    most_on_a_path = max(1, min(tree.depth, len(np.unique(nodes.column))))
    points, weights = np.polynomial.legendre.leggauss((most_on_a_path + 1) // 2)
    points, weights = (points + 1) / 2, weights / 2

    def explain_block(block: slice) -> None:
        Explainer(nodes, answers, n_columns, points, weights).explain(_dense(columns, block), values[block])

    work = most_on_a_path * (len(nodes) * len(points) + len(nodes.count_class))
    block_rows = max(1, min(BLOCK_WORK // work, BLOCK_CELLS // n_columns))
    for_each_block(explain_block, len(values), block_rows, thread_count(None))
    return values if tree._classes else values[:, :, 0]


def expected_value(tree: Tree) -> NDArray[np.float64] | float:
    # Not the root's own answer: a median, or a value held to a trend, is no mean of the leaves'.
    nodes = tree._store
    reach = _reach(nodes) * nodes.is_leaf
    if not tree._classes:
        return float(reach @ nodes.value[:, 0])
    parts = np.repeat(reach, np.diff(nodes.count_start)) * tree._answers.share
    return np.bincount(nodes.count_class, parts, tree._answers.width).astype(np.float64)


def _reach(nodes: Nodes) -> NDArray[np.float64]:
    """The product of the branch shares from the root to each node, by doubling the stride up the tree."""
    reach, above = nodes.branch_share, np.maximum(nodes.parent, 0)
    while above.any():
        reach, above = reach * reach[above], above[above]
    return reach


def _dense(columns: Columns, rows: slice) -> NDArray[np.float64]:
    if isinstance(columns, list):
        return np.stack([column[rows] for column in columns], axis=1, dtype=np.float64)
    block = columns[rows]
    return np.ascontiguousarray(block if isinstance(block, np.ndarray) else block.toarray(), np.float64)
