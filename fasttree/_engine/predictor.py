"""Batch prediction: blocks of rows, shared among threads."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.columns import count_rows
from . import descend
from .answers import Answers
from .nodes import Nodes, starts_of
from .problem import Columns
from .steps import Steps
from .threads import for_each_block, thread_count

# A block is small enough for its results to stay in cache, and for Ctrl-C to be noticed soon.
BLOCK_ROWS = 1 << 15
BLOCK_STEPS = 1 << 24
BLOCK_CELLS = 1 << 20

Translate = Callable[[NDArray[Any]], NDArray[Any]]


class Stops(NamedTuple):
    """The nodes where each row stops, in preorder, and how much of the row reaches each."""

    start: NDArray[np.int64]
    node: NDArray[np.int32]
    reach: NDArray[np.float64]


def by_rows(columns: Columns) -> Columns:
    """The same columns, in a form whose rows can be read one by one."""
    return columns.tocsr() if hasattr(columns, "tocsr") else columns


def take_rows(columns: Columns, rows: NDArray[np.intp]) -> Columns:
    """A copy of some rows of columns that are `by_rows`."""
    return [column[rows] for column in columns] if isinstance(columns, list) else columns[rows]


class Predictor:
    """Takes rows down one tree. It keeps nothing between calls, so many threads can share it."""

    def __init__(self, nodes: Nodes, answers: Answers) -> None:
        self.nodes = nodes
        self.answers = answers
        self.steps = Steps(nodes)
        self.block_rows = self._rows_within(int(nodes.depth.max()) + 1)
        self.divided_block_rows = self._rows_within(len(nodes))

    def answer(
        self, columns: Columns, from_nodes: Translate, from_blends: Translate | None, n_jobs: int | None
    ) -> NDArray[Any]:
        """A result for each row, made from the node where it first stops or divides.

        Given `from_blends`, the result of a divided row is made from its dense answer instead.
        """
        columns = by_rows(columns)
        result, divided = self._answer_whole_rows(columns, from_nodes, n_jobs)
        if divided and from_blends is not None:
            rows = np.concatenate(divided)

            def blend_block(block: slice) -> None:
                chosen = rows[block]
                blends = descend.blend_rows(self.steps, self.answers, take_rows(columns, chosen), len(chosen))
                result[chosen] = from_blends(blends)

            for_each_block(blend_block, len(rows), self.divided_block_rows, thread_count(n_jobs))
        return result

    def apply(self, columns: Columns, n_jobs: int | None = 1) -> NDArray[np.intp]:
        """The node where each row stops, or first divides."""
        return self.answer(columns, lambda nodes: nodes, None, n_jobs)

    def stops(self, columns: Columns) -> Stops:
        """Every node where a part of each row stops."""
        columns = by_rows(columns)
        first, divided = self._answer_whole_rows(columns, lambda nodes: nodes, 1)
        rows = np.concatenate(divided or [first[:0]])
        blocks = [rows[i : i + self.divided_block_rows] for i in range(0, len(rows), self.divided_block_rows)]
        parts = [descend.all_stops(self.steps, take_rows(columns, block), len(block)) for block in blocks]
        counts = np.ones(len(first), np.int64)
        for block, (block_counts, _, _) in zip(blocks, parts, strict=True):
            counts[block] = block_counts
        stops = Stops(starts_of(counts), np.repeat(first.astype(np.int32), counts), np.ones(counts.sum()))
        if parts:
            is_part = np.repeat(counts > 1, counts)
            stops.node[is_part] = np.concatenate([nodes for _, nodes, _ in parts])
            stops.reach[is_part] = np.concatenate([reaches for _, _, reaches in parts])
        return stops

    def _answer_whole_rows(
        self, columns: Columns, from_nodes: Translate, n_jobs: int | None
    ) -> tuple[NDArray[Any], list[NDArray[np.intp]]]:
        """The result that each row's first stop gives, and lists of the rows that divide there."""
        n_rows = count_rows(columns)
        divided: list[NDArray[np.intp]] = []

        def answer_block(first: int, end: int) -> NDArray[Any]:
            nodes, any_divides = descend.first_stops(self.steps, columns, first, end)
            if any_divides:
                rows = np.flatnonzero(nodes < 0)
                nodes[rows] = ~nodes[rows]
                divided.append(rows + first)
            return from_nodes(nodes)

        if n_rows <= self.block_rows:
            return answer_block(0, n_rows), divided
        sample = from_nodes(np.zeros(1, np.intp))
        result = np.empty((n_rows, *sample.shape[1:]), sample.dtype)

        def fill_block(block: slice) -> None:
            result[block] = answer_block(block.start, block.stop)

        for_each_block(fill_block, n_rows, self.block_rows, thread_count(n_jobs))
        return result, divided

    def _rows_within(self, steps_per_row: int) -> int:
        return max(1, min(BLOCK_ROWS, BLOCK_STEPS // steps_per_row, BLOCK_CELLS // self.answers.width))
