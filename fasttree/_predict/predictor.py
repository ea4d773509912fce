"""Batch prediction: blocks of rows, shared among threads."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns, count_rows
from .._model import topology
from .._model.node_values import NodeValues
from .._model.nodes import Nodes, starts_of
from .._threads import for_each_block
from . import descend
from .steps import Steps

# A block is small enough for its results to stay in cache, and for Ctrl-C to be noticed soon.
BLOCK_ROWS = 1 << 15
BLOCK_STEPS = 1 << 24
DIVIDED_COST = 12  # in steps, of each node that a divided row may enter, and of each number in its values

FromNodes = Callable[[NDArray[np.intp], NDArray[Any] | None], NDArray[Any]]  # and where to write
FromBlends = Callable[[NDArray[np.float64]], NDArray[Any]]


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
    if isinstance(columns, list):
        return [take_rows(column, rows) for column in columns]
    is_packed = isinstance(columns, np.ndarray) and columns.flags.c_contiguous  # or `take` would copy it all
    return columns.take(rows, axis=0) if is_packed else columns[rows]


def _rows_within(steps_per_row: int) -> int:
    return max(1, min(BLOCK_ROWS, BLOCK_STEPS // steps_per_row))


def _as_they_are(nodes: NDArray[np.intp], out: NDArray[Any] | None) -> NDArray[np.intp]:
    return nodes if out is None else np.positive(nodes, out=out)


class Predictor:
    """Takes rows down one tree. It keeps nothing between calls, so many threads can share it."""

    def __init__(self, nodes: Nodes, node_values: NodeValues, steps: Steps | None = None) -> None:
        self.nodes = nodes
        self.node_values = node_values
        self.steps = steps or Steps(nodes)
        self.block_rows = _rows_within(self.steps.depth + node_values.width)
        self.divided_block_rows = _rows_within(DIVIDED_COST * (len(nodes) + node_values.width))

    def results(
        self, columns: Columns, from_nodes: FromNodes, from_blends: FromBlends | None, n_jobs: int | None
    ) -> NDArray[Any]:
        """A result for each row, made from the node where it first stops or divides.

        Given `from_blends`, the result of a divided row is made from its blend of node values instead.
        """
        columns = by_rows(columns)
        result, divided = self._of_whole_rows(columns, from_nodes, n_jobs)
        if divided and from_blends is not None:
            rows = np.concatenate(divided)

            def blend_block(block: slice) -> None:
                chosen = rows[block]
                blends = descend.blend_rows(
                    self.steps, self.node_values, take_rows(columns, chosen), len(chosen)
                )
                result[chosen] = from_blends(blends)

            for_each_block(blend_block, len(rows), self.divided_block_rows, n_jobs)
        return result

    def apply(self, columns: Columns, n_jobs: int | None = 1) -> NDArray[np.intp]:
        """The node where each row stops, or first divides."""
        return self.results(columns, _as_they_are, None, n_jobs)

    def stops(self, columns: Columns) -> Stops:
        """Every node where a part of each row stops."""
        columns = by_rows(columns)
        first, divided = self._of_whole_rows(columns, _as_they_are, 1)
        rows = np.concatenate(divided or [first[:0]])
        blocks = np.array_split(rows, len(rows) // self.divided_block_rows + 1)
        parts = [descend.all_stops(self.steps, take_rows(columns, block), len(block)) for block in blocks]
        n_parts, part_nodes, part_reaches = map(np.concatenate, zip(*parts, strict=True))
        counts, is_divided = np.ones(len(first), np.int64), np.zeros(len(first), bool)
        counts[rows], is_divided[rows] = n_parts, True
        stops = Stops(starts_of(counts), np.repeat(first.astype(np.int32), counts), np.ones(counts.sum()))
        is_part = np.repeat(is_divided, counts)
        stops.node[is_part], stops.reach[is_part] = part_nodes, part_reaches
        return stops

    def paths(self, columns: Columns) -> Any:
        """A sparse (rows, nodes) matrix that marks each node which a row, or a part of it, enters."""
        from scipy.sparse import csr_matrix

        nodes, stops = self.nodes, self.stops(columns)
        arrays = topology.paths(nodes.parent, nodes.depth, stops.start, stops.node)
        return csr_matrix(arrays, (len(stops.start) - 1, len(nodes)))

    def _of_whole_rows(
        self, columns: Columns, from_nodes: FromNodes, n_jobs: int | None
    ) -> tuple[NDArray[Any], list[NDArray[np.intp]]]:
        """The result that each row's first stop gives, and lists of the rows that divide there."""
        n_rows = count_rows(columns)
        divided: list[NDArray[np.intp]] = []

        # Unquoted, the annotations would be evaluated at each call, which takes longer than a small batch.
        def of_block(first: int, end: int, out: "NDArray[Any] | None") -> "NDArray[Any]":
            nodes, any_divides = descend.first_stops(self.steps, columns, first, end)
            if any_divides:
                rows = np.flatnonzero(nodes < 0)
                nodes[rows] = ~nodes[rows]
                divided.append(rows + first)
            return from_nodes(nodes, out)

        if n_rows <= self.block_rows:
            return of_block(0, n_rows, None), divided
        sample = from_nodes(np.zeros(1, np.intp), None)
        result = np.empty((n_rows, *sample.shape[1:]), sample.dtype)

        def fill_block(block: slice) -> None:
            of_block(block.start, block.stop, result[block])

        for_each_block(fill_block, n_rows, self.block_rows, n_jobs)
        return result, divided
