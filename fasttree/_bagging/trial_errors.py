"""What a few trial trees' out-of-bag errors say about a forest of many, at each node size."""

import numpy as np
from numpy.typing import NDArray

from .._grow.problem import Training
from .._model.model import Model
from .._predict.forest_predictor import ForestPredictor
from .._predict.predictor import by_rows, take_rows
from .._threads import for_each_block
from .out_of_bag import target_unit
from .tree_errors import TreeErrors

MOST_ROWS = 1 << 16  # more would hardly change the choice
_BLOCK_ROWS, _BLOCK_NUMBERS = 2048, 1 << 20


def sum_errors(
    trial: Model,
    training: Training,
    in_bag: NDArray[np.uint8],
    sizes: NDArray[np.int64],
    n_threads: int,
    most_rows: int = MOST_ROWS,
) -> NDArray[np.float64]:
    """Three weighted sums for each size, over the rows that at least two trees left out: (3, sizes).

    They are of 1, of the mean squared error of one such tree, and of the mean product of two trees' errors.
    Errors are in the `target_unit`. Any class weights of `trial` multiply the rows' weights. The sums
    of a table's parts add up to those of the whole.
    """
    rows, weights = _some_rows(
        trial.weigh(training.targets) * (1 if training.weights is None else training.weights), most_rows
    )
    columns, forest = by_rows(training.columns), ForestPredictor(trial, n_threads, leaves_only=False)
    errors = TreeErrors(forest.members, in_bag, training.targets, sizes, target_unit(trial))
    block_rows = max(1, min(_BLOCK_ROWS, _BLOCK_NUMBERS // (len(sizes) * trial.width)))
    totals = np.zeros((-(-len(rows) // block_rows), 3, len(sizes)))  # by block, so threads change no sum

    def add_block(block: slice) -> None:
        some = rows[block]
        first, end = int(some[0]), int(some[-1]) + 1
        if end - first == len(some):  # without gaps, they are read where they lie
            leaves = forest.leaves(columns, first, end)
        else:
            leaves = forest.leaves(take_rows(columns, some), 0, len(some))
        n_out, sums, squares = errors.of_rows(some, leaves)
        weight, n_out = weights[block] * (n_out > 1), np.maximum(n_out, 2)
        total = totals[block.start // block_rows]
        total[0] = weight.sum()
        total[1] = np.einsum("r,rs", weight / n_out, squares)
        products = np.einsum("rsk,rsk->rs", sums, sums) - squares
        total[2] = np.einsum("r,rs", weight / (n_out * (n_out - 1)), products)

    for_each_block(add_block, len(rows), block_rows, n_threads)
    return totals.sum(axis=0)


def _some_rows(weights: NDArray[np.float64], most_rows: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The rows of positive weight or, of too many, a sample by weight that stands for all the weight."""
    rows = np.flatnonzero(weights)
    if len(rows) <= most_rows:
        return rows, weights[rows]
    ends = np.cumsum(weights[rows])
    # A random point in each equal stretch of the weight: even steps could follow a pattern in the rows.
    points = (np.arange(most_rows) + np.random.default_rng(0).random(most_rows)) * (ends[-1] / most_rows)
    places, counts = np.unique(np.searchsorted(ends[:-1], points), return_counts=True)
    return rows[places], counts * (ends[-1] / most_rows)
