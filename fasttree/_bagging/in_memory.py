"""A forest's rows in this process."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._grow.problem import Training
from .._model.model import Model
from .._model.nodes import Nodes
from .._progress import Progress
from .growing import Recipe, grow_trees
from .samples import Bootstrap, Seed
from .trial_errors import sum_errors


class RowsInMemory:
    """A `Source` of trees."""

    def __init__(self, training: Training, bootstrap: Bootstrap | None, n_threads: int) -> None:
        self.training, self.bootstrap, self.n_threads = training, bootstrap, n_threads

    def grow(self, recipe: Recipe, seeds: Sequence[Seed], progress: Progress) -> tuple[Nodes, ...]:
        return grow_trees(self.training, recipe, self.bootstrap, seeds, self.n_threads, progress)

    def sum_errors(
        self, trial: Model, seeds: Sequence[Seed], sizes: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        assert self.bootstrap is not None
        in_bag = self.bootstrap.in_bag(seeds, self.n_threads)
        return sum_errors(trial, self.training, in_bag, sizes, self.n_threads)
