"""Permutation importances: the rise in squared error, or in the Brier score, when a column is shuffled."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.dense import DenseColumns
from .._data.encoded import Columns
from .._data.weights import Weights
from .._model.model import Model
from .._parameters import is_whole
from .._predict.predictions import predictions_of
from .._predict.predictor import by_rows
from .._progress import Progress
from .._prune.losses import Loss
from .._table import Table
from .column_sets import column_sets
from .shuffling import SHUFFLES_AT_ONCE, HeldOutShuffles, OutOfBagShuffles, copy_block
from .tasks import run_in_order

# The more rows a block has, the more of them find a tree in cache. But it must fit in memory, there must be
# blocks for several threads, and Ctrl-C is noticed only between them.
MOST_ROWS = 4096
BLOCK_CELLS = 1 << 21
BLOCK_STEPS = 1 << 27
FEWEST_BLOCKS, UNSHARED_ROWS = 4, 512
FEWEST_DONORS = 32
OUT_OF_BAG_DONORS = 128  # rows of a block, of which a tree leaves out only some
LARGEST_TARGET = 1e140

Floats = NDArray[np.float64]
Block = tuple[Floats, Floats, NDArray[np.int32], int]  # its cells, its targets, each slot's set, and the sets
# From a block's rows, the block and some shuffles: the sums of each row's rises, and how many are in them.
Rises = Callable[[NDArray[np.intp], Block, range], tuple[Floats, Any]]


@dataclass(frozen=True)
class Importance:
    """A row of `permutation_importances`, or of `oob_importances`."""

    feature: str | int
    importance: float
    standard_error: float


def permutation_importances(
    model: Model,
    columns: Columns,
    targets: Floats,
    weights: Weights | None,
    *,
    together: Any = None,
    n_repeats: int = 5,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> Table[Importance]:
    """Of the model's own predictions, for rows that it was not fitted on."""
    study = _Study(model, columns, targets, weights, together, n_repeats)
    node_values = tuple(member.node_values for member in predictions_of(model).members)

    def rises(_: NDArray[np.intp], block: Block, shuffles: range) -> tuple[Floats, Any]:
        return HeldOutShuffles(*block, shuffles).run(study.steps, node_values), len(shuffles)

    n_changes = len(study.tested_sets) * min(n_repeats, SHUFFLES_AT_ONCE) * model.width
    blocks = study.blocks(random_state, n_changes, FEWEST_DONORS)
    return study.run(rises, blocks, None, n_jobs, progress)


def oob_importances(
    model: Model,
    columns: Columns,
    targets: Floats,
    weights: Weights | None,
    in_bag: NDArray[np.uint8],
    *,
    groups: NDArray[np.integer] | None = None,
    together: Any = None,
    n_repeats: int = 1,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> Table[Importance]:
    """Of each tree's predictions, for the rows of the fit that it does not have `in_bag`."""
    study = _Study(model, columns, targets, weights, together, n_repeats)
    kind = "brier" if model.classes else "squared_error"
    losses = tuple(Loss(member.nodes, member.node_values, kind) for member in predictions_of(model).members)

    def rises(rows: NDArray[np.intp], block: Block, shuffles: range) -> tuple[Floats, Any]:
        is_out: Any = ~in_bag.take(rows >> 3, axis=1) >> (7 - rows % 8).astype(np.uint8) & 1
        sums, n_trees = OutOfBagShuffles(*block, shuffles).run(study.steps, losses, is_out, n_repeats)
        return sums, n_trees * len(shuffles)

    blocks = study.blocks(random_state, len(study.tested_sets), OUT_OF_BAG_DONORS)
    return study.run(rises, blocks, groups, n_jobs, progress)


class _Study:
    """What the two kinds share: the sets, the blocks of rows, and the mean over the rows."""

    def __init__(
        self,
        model: Model,
        columns: Columns,
        targets: Floats,
        weights: Weights | None,
        together: Any,
        n_repeats: int,
    ) -> None:
        if not is_whole(n_repeats) or n_repeats < 1:
            raise ValueError(f"n_repeats must be a whole number, at least 1, not {n_repeats!r}.")
        self.columns, self.targets, self.n_repeats = by_rows(columns), targets, int(n_repeats)
        self.weights = np.ones(len(targets)) if weights is None else weights / (weights.max() or 1)
        self.unit = 1.0 if model.classes else _unit_of_loss(model, targets)
        self.steps = tuple(member.steps for member in predictions_of(model).members)
        self.read = np.array(self.steps[0].columns, np.intp)
        self.names, set_of_column = column_sets(model.schema, together)
        self.tested_sets, set_of_slot = np.unique(set_of_column[self.read], return_inverse=True)
        self.set_of_slot = set_of_slot.astype(np.int32)
        self.steps_a_shuffle = sum(steps.depth + 1 for steps in self.steps)
        if model.trees[0].divides_rows:  # a row may then enter every node, once for each set
            self.steps_a_shuffle = len(model.nodes) * len(self.tested_sets)

    def blocks(self, random_state: Any, cells_a_row: int, fewest_rows: int) -> list[NDArray[np.intp]]:
        """The rows that have weight, in random order."""
        rows = _generator(random_state).permutation(np.flatnonzero(self.weights))
        if len(rows) < 2:
            raise ValueError("A column can only be shuffled among two or more rows that have weight.")
        steps_a_row = self.steps_a_shuffle * min(self.n_repeats, SHUFFLES_AT_ONCE)
        most_rows = min(
            MOST_ROWS,
            BLOCK_CELLS // (cells_a_row + len(self.read)),
            BLOCK_STEPS // steps_a_row,
            max(UNSHARED_ROWS, len(rows) // FEWEST_BLOCKS),
        )
        return np.array_split(rows, max(1, len(rows) // max(most_rows, fewest_rows, self.n_repeats + 1)))

    def run(
        self,
        rises: Rises,
        blocks: list[NDArray[np.intp]],
        groups: NDArray[np.integer] | None,
        n_jobs: int | None,
        progress: Progress,
    ) -> Table[Importance]:
        is_dense = isinstance(self.columns, list | np.ndarray)
        table: Any = DenseColumns(self.columns) if is_dense else self.columns[:, self.read]
        rounds = [
            range(first, min(first + SHUFFLES_AT_ONCE, self.n_repeats))
            for first in range(0, self.n_repeats, SHUFFLES_AT_ONCE)
        ]

        has_stopped = Event()

        def of_block(number: int) -> tuple[NDArray[np.intp], Floats, Floats]:
            rows = blocks[number]
            cells = copy_block(table, rows, self.read) if is_dense else table[rows].astype(float).toarray()
            block = cells, self.targets[rows], self.set_of_slot, len(self.tested_sets)
            sums, counts = np.zeros((len(rows), len(self.tested_sets))), np.zeros(len(rows))
            for shuffles in rounds:
                if has_stopped.is_set():
                    break
                more, count = rises(rows, block, shuffles)
                sums += more
                counts += count
            return rows, sums / self.unit / np.maximum(counts, 1)[:, None], self.weights[rows] * (counts > 0)

        means = _Means(len(self.tested_sets), groups)
        run_in_order(
            of_block, lambda result: means.add(*result), len(blocks), n_jobs, progress, has_stopped.set
        )
        importances, errors = np.zeros((2, len(self.names)))
        importances[self.tested_sets], errors[self.tested_sets] = np.multiply(means.with_errors(), self.unit)
        return Table(
            Importance(self.names[at], importances.item(at), errors.item(at))
            for at in np.argsort(-importances, kind="stable").tolist()
        )


def _generator(random_state: Any) -> Any:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return random_state
    if random_state is None or (is_whole(random_state) and random_state >= 0):
        return np.random.default_rng(random_state)
    raise ValueError(
        f"random_state must be None, a whole number from 0, or a NumPy generator, not {random_state!r}."
    )


def _unit_of_loss(model: Model, targets: Floats) -> float:
    """The spread of squared errors is a fourth power of the targets, which could overflow without a unit."""
    size = float(max(abs(targets).max(), abs(model.trees[0].value).max())) or 1.0
    if not 1 / LARGEST_TARGET <= size <= LARGEST_TARGET:
        raise ValueError(
            f"An importance is a squared error, which float64 cannot hold for targets of about {size:.0e}. "
            f"Fit on y in another unit, between {1 / LARGEST_TARGET:g} and {LARGEST_TARGET:g}."
        )
    return size * size


class _Means:
    """Weighted means over rows, and their standard errors. The rows of a group count as one observation."""

    def __init__(self, n_sets: int, groups: NDArray[np.integer] | None) -> None:
        self.groups = groups
        n_groups = 0 if groups is None else int(groups.max()) + 1
        self.group_sums, self.group_weights = np.zeros((n_groups, n_sets)), np.zeros(n_groups)
        # An observation has a weighted sum s and a weight w. These are the totals of s, s², s w, w and w².
        self.s, self.ss, self.sw = np.zeros((3, n_sets))
        self.w = self.ww = 0.0
        self.n = 0

    def add(self, rows: NDArray[np.intp], values: Floats, weights: Floats) -> None:
        if self.groups is None:
            self._observe(values * weights[:, None], weights)
        else:
            np.add.at(self.group_sums, self.groups[rows], values * weights[:, None])
            np.add.at(self.group_weights, self.groups[rows], weights)

    def _observe(self, sums: Floats, weights: Floats) -> None:
        self.s += sums.sum(axis=0)
        self.ss += np.einsum("ij,ij->j", sums, sums)
        self.sw += np.einsum("ij,i->j", sums, weights)
        self.w += weights.sum()
        self.ww += np.square(weights).sum()
        self.n += int(np.count_nonzero(weights))

    def with_errors(self) -> tuple[Floats, Floats]:
        self._observe(self.group_sums, self.group_weights)
        if self.n < 2:
            raise ValueError(
                f"Too few {'rows' if self.groups is None else 'groups'} were left out of bag to shuffle. "
                "Grow more trees, or lower max_samples."
            )
        mean = self.s / self.w
        spread = np.maximum(self.ss - 2 * mean * self.sw + mean**2 * self.ww, 0)
        return mean, np.sqrt(spread * self.n / (self.n - 1)) / self.w
