"""The trees of a forest. Each has its own seed, so it does not matter which thread takes it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import get_ident
from typing import Any

import numpy as np

from .._data.weights import Weights, class_factors
from .._grow.coding import share_codes
from .._grow.problem import Policy, Training
from .._grow.series import Series
from .._model.nodes import Nodes
from .._model.sharing import share_constants
from .._progress import Progress
from .._prune.path import prune_at
from .._threads import drain, for_each_block
from .samples import Bootstrap, Seed, Stopped

_CELLS_A_THREAD = 20_000  # below this, over all its trees, a thread costs more than it saves


@dataclass(frozen=True, eq=False)
class Recipe:
    """How each tree is grown from its sample."""

    policy: Policy
    ccp_alpha: float
    balances_samples: bool  # whether each sample's classes are given equal weight

    def series(self, training: Training, n_draws: int | None, progress: Callable[[float], object]) -> Series:
        """`n_draws` is 0 if each tree takes the rows as they are, and None if the samples differ in size."""
        # That a row was drawn twice is no evidence that its level repeats.
        copy_weights = self.policy.copy_weights if n_draws == 0 else None
        policy = replace(self.policy, copy_weights=copy_weights, random_ties=True)
        return Series(training, policy, None if n_draws and self.balances_samples else n_draws, progress)

    def grow_tree(self, series: Series, training: Training, counts: Weights | None, seed: int) -> Nodes:
        """`counts` is the weight of each row in the tree's sample."""
        weights = _balanced(counts, training) if counts is not None and self.balances_samples else counts
        nodes = series.grow(seed, weights)
        return (
            share_constants(prune_at(nodes, self.ccp_alpha, training.n_classes)) if self.ccp_alpha else nodes
        )


def _balanced(counts: Weights, training: Training) -> Weights:
    weights = counts.copy()
    for codes in training.targets.T.astype(np.intp):
        weights *= class_factors("balanced", codes, codes, counts)[codes]
    return weights


def grow_trees(
    training: Training,
    recipe: Recipe,
    bootstrap: Bootstrap | None,
    seeds: Sequence[Seed],
    n_threads: int,
    progress: Progress = None,
) -> tuple[Nodes, ...]:
    """A tree for each seed. `progress` is called in this thread alone."""
    n_cells = len(seeds) * len(training.targets) * len(training.n_levels)
    n_threads = max(1, min(n_threads, n_cells // _CELLS_A_THREAD))
    n_draws = 0 if bootstrap is None else bootstrap.n_draws if bootstrap.groups is None else None
    if n_draws and not recipe.balances_samples:  # the trees see whole counts, whatever the chances are
        training = replace(training, weights=None)
    training = share_codes(training, recipe.policy, n_threads)
    trees: list[Any] = [None] * len(seeds)
    waiting = list(range(len(seeds)))[::-1]
    done, caller, has_stopped = [0.0] * len(seeds), get_ident(), False

    def stop() -> None:
        nonlocal has_stopped
        has_stopped = True

    def take_trees(_: slice) -> None:
        def report(fraction: float) -> None:
            if has_stopped:
                raise Stopped
            done[at] = fraction
            if progress and get_ident() == caller:
                progress(sum(done) / len(done))

        with suppress(Stopped), recipe.series(training, n_draws, report) as series:
            for at in drain(waiting):
                counts = bootstrap.tree_weights(seeds[at], lambda: report(0.0)) if bootstrap else None
                trees[at] = recipe.grow_tree(series, training, counts, seeds[at].number)
                report(1.0)

    for_each_block(take_trees, min(n_threads, len(seeds)), 1, n_threads, stop)
    return tuple(trees)
