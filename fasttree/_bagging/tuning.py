"""Choosing the columns that a node draws, and the size at which it stops splitting, out of bag.

A tree grown with `min_samples_split=k` is the full tree with its nodes of under k rows closed. So a few full
trees for each number of columns score every k at once. docs/forest-methods.md gives the estimate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._model.model import Model
from .._model.nodes import Nodes
from .._model.sharing import share_constants
from .._progress import Progress
from .._prune.collapse import collapse
from .._threads import for_each_block
from .growing import Recipe
from .out_of_bag import target_unit
from .samples import Seed

TRIAL_TREES = 15  # for each number of columns
_WIDE = 100  # columns; from here, half of them is five times their square root


@dataclass(frozen=True, slots=True)
class TuningRow:
    """A pair of settings that a forest tried."""

    max_features: int
    min_samples_split: int
    loss: float  # the squared error, of the numbers or the probabilities, to expect of the whole forest
    chosen: bool


class Tuning(NamedTuple):
    rows: list[tuple[int, int, float, bool]]  # the fields of each `TuningRow`, as a pickle can hold them

    @property
    def choice(self) -> tuple[int, int]:
        """`max_features` and `min_samples_split`."""
        return next((n_drawn, size) for n_drawn, size, _, is_chosen in self.rows if is_chosen)


class Source(Protocol):
    """A forest's rows, in memory or on Dask, with its way of drawing them."""

    n_threads: int  # of this process

    def grow(self, recipe: Recipe, seeds: Sequence[Seed], progress: Progress) -> tuple[Nodes, ...]: ...

    def sum_errors(
        self, trial: Model, seeds: Sequence[Seed], sizes: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """See `trial_errors.sum_errors`."""


@dataclass(frozen=True, eq=False)
class Search:
    """The pairs of settings to try. One that is None is to be chosen."""

    blank: Model  # the forest, without trees
    recipe: Recipe
    n_drawn: int | None
    size: int | None

    @property
    def _counts(self) -> list[int]:
        """The numbers of columns to try: the square root, half and all, and a step between if wide."""
        n_columns = len(self.blank.schema.columns)
        fewest, half = isqrt(n_columns), n_columns // 2 or 1
        between = isqrt(fewest * half) if n_columns >= _WIDE else half
        return [self.n_drawn] if self.n_drawn else sorted({fewest, between, half, n_columns})

    @property
    def n_trials(self) -> int:
        """At most."""
        return TRIAL_TREES * len(self._counts)

    def allows(self, found: Tuning) -> bool:
        """Whether an earlier search tried the same settings, so that its choice can stand."""
        counts, sizes, *_ = map(set, zip(*found.rows, strict=True))
        has_counts = counts.issuperset(self._counts[:2]) and counts.issubset(self._counts)
        return has_counts and (sizes == {self.size} if self.size else len(sizes) > 1)

    def recipe_for(self, n_drawn: int, size: int) -> Recipe:
        policy = replace(
            self.recipe.policy,
            max_features=n_drawn if n_drawn < len(self.blank.schema.columns) else None,
            min_rows_split=max(size, 2 * self.recipe.policy.min_rows_leaf),
        )
        return replace(self.recipe, policy=policy)

    def run(
        self, source: Source, seeds: Sequence[Seed], n_trees: int, progress: Progress
    ) -> tuple[Tuning, tuple[Nodes, ...]]:
        """The best pair for a forest of `n_trees`, and the trial trees that can begin that forest."""
        seeds, counts = seeds[:TRIAL_TREES], self._counts
        # The rows' weights hold the class weights already, unless each sample is balanced once it is drawn.
        blank = self.blank if self.recipe.balances_samples else replace(self.blank, class_weights=())
        tried: list[tuple[int, int, float]] = []
        best_trees: tuple[Nodes, ...] = ()
        best, least, unit = 0, np.inf, 0.0
        for turn, count in enumerate(counts):
            step = part_of(progress, turn / len(counts), (turn + 1) / len(counts))
            trial = replace(blank, trees=source.grow(self.recipe_for(count, self.size or 2), seeds, step))
            sizes, unit = self._sizes(trial), unit or target_unit(trial)
            weight, single, cross = source.sum_errors(trial, seeds, np.array(sizes, np.int64))
            with np.errstate(invalid="ignore"):  # NaN, if no row was left out twice
                losses = (cross + (single - cross) / n_trees) / weight * (target_unit(trial) / unit) ** 2
            is_better = not best_trees or losses.min() < least
            if is_better:
                best, least, best_trees = len(tried) + int(losses.argmin()), losses.min(), trial.trees
            tried += [
                (count, size, loss * unit * unit) for size, loss in zip(sizes, losses.tolist(), strict=True)
            ]
            # If twice the columns were no better, still more would cost the most time and seldom gain.
            if not is_better and count >= 2 * tried[best][0]:
                break
        size = tried[best][1]
        tuning = Tuning([(*row, at == best) for at, row in enumerate(tried)])
        if size == tried[0][1]:
            return tuning, best_trees
        # Under a limit on leaves or a price for them, a tree whose small nodes stay whole keeps other splits.
        if self.recipe.policy.max_leaves or self.recipe.ccp_alpha:
            return tuning, ()
        return tuning, _closed(best_trees, size, source.n_threads)

    def _sizes(self, trial: Model) -> list[int]:
        """2, 5, 10, 20, 40 and so on while the roots can split, but none that `min_samples_leaf` implies."""
        if self.size:
            return [self.size]
        implied, most = 2 * self.recipe.policy.min_rows_leaf, min(nodes.rows[0] for nodes in trial.trees)
        return [2, *(size for size in (5 << doubling for doubling in range(30)) if implied < size <= most)]


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes this stretch of the whole."""
    return progress and (lambda done: progress(start + (end - start) * done))


def _closed(trees: tuple[Nodes, ...], size: int, n_threads: int) -> tuple[Nodes, ...]:
    closed = list(trees)

    def close(block: slice) -> None:
        closed[block] = [
            share_constants(collapse(replace(nodes), nodes.rows < size)) for nodes in trees[block]
        ]

    for_each_block(close, len(trees), 1, n_threads if len(trees[0]) > 5000 else 1)
    return tuple(closed)
