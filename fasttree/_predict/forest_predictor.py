"""Batch prediction by a forest: each block of rows goes through all the trees, in order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns, count_rows
from .._model.model import Model
from .._model.node_values import NodeValues
from .._threads import for_each_block, thread_count
from . import descend
from .predictor import BLOCK_ROWS, FromBlends, Predictor, by_rows
from .steps import Steps

# The more rows a block has, the more of them find a tree in cache, but the later Ctrl-C is noticed.
BLOCK_STEPS = 1 << 27
BLOCK_VALUES = 1 << 18
STEPS_A_THREAD = 1 << 18  # fewer do not pay for starting one
NODES_A_BLOCK = 20_000  # to lay out


class ForestPredictor:
    """It keeps nothing between calls, so many threads can share it."""

    def __init__(self, model: Model, n_jobs: int | None = 1, leaves_only: bool = True) -> None:
        first, n_classes = Steps(model.trees[0], tested=model.tested), list(map(len, model.classes))
        members: list[Any] = [None] * len(model.trees)

        def lay_out(block: slice) -> None:
            for at, nodes in enumerate(model.trees[block], block.start):
                values = NodeValues(nodes, n_classes, leaves_only=leaves_only)
                members[at] = Predictor(nodes, values, Steps(nodes, first) if at else first)

        for_each_block(lay_out, len(members), max(1, NODES_A_BLOCK // len(model.trees[0])), n_jobs)
        self.members: list[Predictor] = members
        self._steps = tuple(member.steps for member in members)
        self._node_values = tuple(member.node_values for member in members)
        self._steps_a_row = sum(steps.depth + 1 for steps in self._steps)
        self._most_rows = max(
            1, min(BLOCK_ROWS, BLOCK_STEPS // self._steps_a_row, BLOCK_VALUES // model.width)
        )

    def means(
        self, columns: Columns, first: int, end: int, in_bag: NDArray[np.uint8] | None = None
    ) -> NDArray[np.float64]:
        return descend.mean_of_trees(self._steps, self._node_values, columns, first, end, in_bag)

    def leaves(self, columns: Columns, first: int, end: int) -> NDArray[np.intp]:
        """Of rows `first:end`, as (trees, rows)."""
        leaves = np.empty((len(self.members), end - first), np.intp)
        descend.find_leaves(self._steps, columns, first, end, leaves)
        return leaves

    def results(
        self,
        columns: Columns,
        from_blends: FromBlends,
        n_jobs: int | None,
        in_bag: NDArray[np.uint8] | None = None,
    ) -> NDArray[Any]:
        """A result for each row, made from the mean of the trees that do not have it `in_bag`."""
        columns, n_rows = by_rows(columns), count_rows(columns)
        block_rows = self._block_rows(n_rows, n_jobs)
        if n_rows <= block_rows:
            return from_blends(self.means(columns, 0, n_rows, in_bag))
        sample = from_blends(self.means(columns, 0, 1))
        result = np.empty((n_rows, *sample.shape[1:]), sample.dtype)

        def fill_block(block: slice) -> None:
            result[block] = from_blends(self.means(columns, block.start, block.stop, in_bag))

        for_each_block(fill_block, n_rows, block_rows, n_jobs)
        return result

    def apply(self, columns: Columns, n_jobs: int | None = 1) -> NDArray[np.intp]:
        """The leaf of each row in each tree."""
        columns, n_rows = by_rows(columns), count_rows(columns)
        leaves = np.empty((len(self.members), n_rows), np.intp)

        def fill_block(block: slice) -> None:
            descend.find_leaves(self._steps, columns, block.start, block.stop, leaves[:, block])

        for_each_block(fill_block, n_rows, self._block_rows(n_rows, n_jobs), n_jobs)
        return leaves.T

    def paths(self, columns: Columns) -> Any:
        """The trees' paths side by side, and the column where each tree's begin."""
        from scipy.sparse import hstack

        columns = by_rows(columns)
        starts = np.cumsum([0, *(len(member.nodes) for member in self.members)])
        return hstack([member.paths(columns) for member in self.members], "csr"), starts

    def _block_rows(self, n_rows: int, n_jobs: int | None) -> int:
        """Equal blocks, as many for each thread."""
        n_threads = n_rows * self._steps_a_row // STEPS_A_THREAD
        if n_threads < 2:
            return self._most_rows
        n_threads = min(n_threads, thread_count(n_jobs))
        n_blocks = n_threads * -(-n_rows // (n_threads * self._most_rows))
        return -(-n_rows // n_blocks)
