"""The rows that each tree of a forest learns from."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.limits import MAX_ROWS
from .._data.weights import Weights
from .._parameters import is_whole
from .._threads import for_each_block
from .draws import Urn, set_aside

_LEAST_CHANCE_OUT = 0.1  # if some row is left out less often than this, the trees set rows aside
_DOMINANT_CHANCE = 0.1
_DRAWS_A_THREAD = 200_000

# Each tree sets a fifth of the rows or groups aside before it draws. This is the seed that deals them out,
# and whether a row is scored only by the trees that set it aside.
Aside = tuple[int, bool]


class Seed(NamedTuple):
    """All that tells one tree of a forest from another."""

    number: int
    position: int  # in the forest


class Stopped(Exception):
    """Ends a thread's work, because another thread has failed."""


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """How the samples are drawn. With its seed, that is all there is to know of one.

    Without groups, rows are drawn, with their weights as their chances. With them, whole groups are drawn,
    with equal chances, and the rows keep their weights.
    """

    n_rows: int
    n_draws: int
    weights: Weights | None
    groups: NDArray[np.intp] | None = None  # each row's, from 0; -1 for a row of no weight
    aside: Aside | None = None

    @cached_property
    def _choices(self) -> tuple[int, Weights | None]:
        """How many things there are to draw, and their chances."""
        return (self.n_rows, self.weights) if self.groups is None else (int(self.groups.max()) + 1, None)

    @cached_property
    def _urn(self) -> Urn:
        return Urn(*self._choices)

    def _not_aside(self, seed: Seed) -> Weights | None:
        return set_aside(*self._choices, self.aside[0], seed.position) if self.aside else None

    def _by_row(self, values: Weights) -> Weights:
        return values if self.groups is None else np.append(values, 0.0).take(self.groups)

    def counts(self, seed: Seed, poll: Callable[[], object] | None = None) -> Weights:
        """How often a tree's sample holds each row."""
        urn = self._urn if (kept := self._not_aside(seed)) is None else Urn(len(kept), kept)
        return self._by_row(urn.counts(seed.number, self.n_draws, poll))

    def tree_weights(self, seed: Seed, poll: Callable[[], object] | None = None) -> Weights:
        """The weight that a tree gives each row."""
        counts = self.counts(seed, poll)
        return counts if self.groups is None or self.weights is None else counts * self.weights

    def in_bag(self, seeds: Sequence[Seed], n_threads: int = 1) -> NDArray[np.uint8]:
        """For each tree, a bit for each row: 0 if the tree may score it."""
        bits, has_stopped = np.empty((len(seeds), (self.n_rows + 7) // 8), np.uint8), Event()

        def poll() -> None:
            if has_stopped.is_set():
                raise Stopped

        def of_tree(seed: Seed) -> NDArray[np.uint8]:
            kept = self._not_aside(seed) if self.aside and self.aside[1] else None
            return np.packbits((self.counts(seed, poll) if kept is None else self._by_row(kept)) > 0)

        def fill(block: slice) -> None:
            with suppress(Stopped):
                bits[block] = list(map(of_tree, seeds[block]))

        block_trees = max(1, _DRAWS_A_THREAD // max(self.n_rows, self.n_draws))
        for_each_block(fill, len(seeds), block_trees, n_threads, has_stopped.set)
        return bits


def plan_bootstrap(
    max_samples: float | None,
    n_rows: int,
    weights: Weights | None,
    groups: NDArray[np.intp] | None,
    aside_seed: int,
) -> Bootstrap:
    """Rows of no weight change no sample."""
    if groups is None and weights is not None:
        n_choices, total, heaviest = int(np.count_nonzero(weights)), weights.sum(), weights.max()
    else:
        n_choices = n_rows if groups is None else int(groups.max()) + 1
        total, heaviest = n_choices, 1
    n_draws = count_draws(max_samples, n_choices, total)
    return Bootstrap(n_rows, n_draws, weights, groups, plan_aside(heaviest / total, n_draws, aside_seed))


def plan_aside(chance: float, n_draws: int, seed: int) -> Aside | None:
    """`chance` is the heaviest row's, at each draw.

    A row that is in nearly every sample would not be scored, so then the trees set rows aside. If one row has
    much of the weight, the trees that lack it differ from the others, and draw other heavy rows more often.
    Which trees left a row out would then tell of its weight, and so perhaps of its class.
    """
    return (seed, bool(chance > _DOMINANT_CHANCE)) if (1 - chance) ** n_draws < _LEAST_CHANCE_OUT else None


def count_draws(max_samples: float | None, n_rows: int, total_weight: float) -> int:
    """The size of a sample. A fraction is of the total weight, as in scikit-learn."""
    if max_samples is None:
        return n_rows
    wanted = max_samples if is_whole(max_samples) else max_samples * total_weight
    if wanted > MAX_ROWS:
        raise ValueError(
            f"max_samples={max_samples!r} asks for {wanted:.3g} rows a tree, and the limit is {MAX_ROWS:,}. "
            "Give it a smaller whole number."
        )
    n_draws = max(1, int(wanted))
    if not is_whole(max_samples) and n_draws < max(10, n_rows ** (1 / 3)):
        warnings.warn(
            f"max_samples={max_samples!r} of a total weight of {total_weight:g} draws only {n_draws} for "
            "each tree. Give the number of rows as an integer.",
            stacklevel=7,
        )
    return n_draws
