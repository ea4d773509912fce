"""Partial dependence: the mean prediction for some rows, with one column set to each of several values."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.dense import DenseColumns
from .._data.encoded import Columns, count_rows
from .._data.weights import Weights, read_weights
from .._model.model import Model
from .._predict.predictions import predictions_of
from .._predict.predictor import by_rows
from .._progress import Progress
from .._table import Table
from .dependence_walk import DependenceWalk
from .grid import given_grid, read_column, usual_grid
from .tasks import run_in_order

# A task is a block of rows and a few trees. The more rows, the more of them share each visit to a node.
BLOCK_ROWS = 1 << 15
BLOCK_CELLS = 1 << 23
BLOCK_STEPS = 1 << 29  # a divided row may enter every node, and Ctrl-C is noticed only between blocks
TASK_ROWS = 1 << 14  # rows times trees


@dataclass(frozen=True)
class Dependence:
    """A row of `partial_dependence`. For classes, `mean` has the mean probability of each."""

    value: Any
    mean: float | tuple[float, ...]


def partial_dependence(
    model: Model, X: Any, column: Any, values: Any, sample_weight: Any, n_jobs: int | None, progress: Progress
) -> Table[Dependence]:
    position = model.schema.position(column, "partial_dependence")
    columns = predictions_of(model).encode(X)
    if not (n_rows := count_rows(columns)):
        raise ValueError("X has no rows to take a mean over.")
    weights = read_weights(sample_weight, n_rows)
    if values is None:
        with_levels, cells = read_column(X, model.schema, position)
        grid = usual_grid(with_levels, cells if weights is None else cells[weights > 0])
    else:
        grid = given_grid(values, model.schema, position)
    means = mean_predictions(model, columns, weights, position, grid.encoded, n_jobs, progress).tolist()
    return Table(
        Dependence(value, tuple(mean) if model.classes else mean[0])
        for value, mean in zip(grid.values, means, strict=True)
    )


def mean_predictions(
    model: Model,
    columns: Columns,
    weights: Weights | None,
    position: int,
    values: NDArray[np.float64],
    n_jobs: int | None,
    progress: Progress = None,
) -> NDArray[np.float64]:
    """Of shape (values, classes or outputs)."""
    columns, n_rows = by_rows(columns), count_rows(columns)
    shares = np.ones(n_rows) if weights is None else weights / weights.max()
    unit = 1 / (shares.sum() * len(model.trees))
    read = model.tested or [position]
    slot_of_column = np.zeros(len(model.schema.columns), np.int32)
    slot_of_column[read] = np.arange(len(read))
    steps_a_row = len(model.nodes) if model.trees[0].divides_rows else 1
    block_rows = max(1, min(n_rows, BLOCK_ROWS, BLOCK_CELLS // len(read), BLOCK_STEPS // steps_a_row))
    n_trees = max(1, TASK_ROWS // block_rows, len(read) // 16)  # enough to pay for laying out the columns
    members = predictions_of(model).members
    tasks = list(product(range(0, n_rows, block_rows), range(0, len(model.trees), n_trees)))

    def sum_of_task(number: int) -> NDArray[np.float64]:
        first_row, first_tree = tasks[number]
        rows = slice(first_row, first_row + block_rows)
        table = DenseColumns(_by_columns(columns, rows, read))
        walk = DependenceWalk(table, slot_of_column, shares[rows], position, values, model.width)
        for member in members[first_tree : first_tree + n_trees]:
            walk.add_tree(member.nodes, member.node_values, unit)
        return walk.totals()

    means = np.zeros((len(values), model.width))
    run_in_order(sum_of_task, means.__iadd__, len(tasks), n_jobs, progress)
    return means


def _by_columns(columns: Columns, rows: slice, read: list[int]) -> Columns:
    """A test reads one column of many rows, so each column's cells should lie together."""
    if isinstance(columns, list):
        return [columns[at][rows] for at in read]
    block = columns[rows][:, read]
    return np.asfortranarray(block) if isinstance(block, np.ndarray) else block.toarray(order="F")
