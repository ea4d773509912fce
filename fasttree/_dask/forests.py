"""A forest's trees, shared among the workers.

A table that fits one worker is joined there, and gives the forest of a fit in memory. Of a larger one, each
tree's task is sent only the rows that it drew.
"""

import pickle
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
from distributed import Future
from numpy.typing import NDArray

from .._bagging.growing import Recipe, grow_trees
from .._bagging.out_of_bag import Tally, predict_out_of_bag, tally
from .._bagging.samples import Aside, Bootstrap, Seed, count_draws, plan_aside
from .._bagging.trial_errors import MOST_ROWS, sum_errors
from .._data.limits import MAX_ROWS
from .._grow.problem import Training
from .._inspect.keeping import keep_targets
from .._model.model import Model
from .._model.nodes import Nodes
from .._model.sharing import share_constants
from .._progress import Progress
from .fitting import DistributedTable, check_row_weights, join_parts
from .predicting import PickledModel, share
from .shards import Rows, concatenate, encode_parts

TASKS_A_THREAD = 4


class _Draw(NamedTuple):
    """The part of a tree's sample that comes from one shard."""

    seed: Seed
    n_draws: int


@dataclass(frozen=True, eq=False)
class _Tasks:
    """What the workers do."""

    shape: Training  # without rows
    n_draws: int  # 0 if each tree takes all the rows
    aside: Aside | None

    def grow_from_table(self, recipe: Recipe, rows: Rows, seeds: Sequence[Seed]) -> tuple[Nodes, ...]:
        bootstrap = self._bootstrap(rows, self.n_draws) if self.n_draws else None
        return grow_trees(self._training(rows), recipe, bootstrap, seeds, 1)

    def draw(self, shard: Rows, draw: _Draw) -> Rows:
        """The drawn rows, each weighted by how often it was drawn."""
        counts = self._bootstrap(shard, draw.n_draws).counts(draw.seed)
        return replace(shard, weights=counts).take(np.flatnonzero(counts))

    def grow_from_sample(self, recipe: Recipe, pieces: list[Rows], seed: int) -> tuple[Nodes, ...]:
        rows = concatenate(pieces)
        training = self._training(rows)
        with recipe.series(training, self.n_draws, lambda _: None) as series:
            return (recipe.grow_tree(series, training, rows.weights, seed),)

    def sum_errors(
        self, sizes: NDArray[np.int64], most_rows: int, shard: Rows, trial: PickledModel, draws: list[_Draw]
    ) -> NDArray[np.float64]:
        return sum_errors(
            trial.model, self._training(shard), self._in_bag(shard, trial.model, draws), sizes, 1, most_rows
        )

    def tally(self, keeps_values: bool, shard: Rows, forest: PickledModel, draws: list[_Draw]) -> Tally:
        model, training = forest.model, self._training(shard)
        in_bag = self._in_bag(shard, model, draws)
        return tally(model, training, predict_out_of_bag(model, training, in_bag, 1), keeps_values)

    def keep_targets(self, rows: Rows, forest: PickledModel, draws: list[_Draw], earlier: Any) -> bytes:
        model, training = forest.model, self._training(rows)
        n_earlier, bootstrap = len(model.trees) - len(draws), self._bootstrap(rows, self.n_draws)

        def tree_weights(at: int) -> NDArray[np.float64] | None:
            if at < n_earlier:
                return None
            return bootstrap.counts(draws[at - n_earlier].seed) if self.n_draws else rows.weights

        in_bag = self._in_bag(rows, model, draws) if self.n_draws else None
        given = training.columns, training.targets, training.weights, tree_weights, in_bag
        # As bytes, since Dask would leave the arrays unaligned.
        return pickle.dumps(keep_targets(model, *given, earlier and earlier.model, 1).kept_targets)

    def _in_bag(self, shard: Rows, model: Model, draws: list[_Draw]) -> NDArray[np.uint8]:
        """The draws are those of the last trees. Any that `warm_start` kept may have seen every row."""
        bits = np.full((len(model.trees), (len(shard.targets) + 7) // 8), 0xFF, np.uint8)
        for at, draw in enumerate(draws, len(bits) - len(draws)):
            bits[at] = self._bootstrap(shard, draw.n_draws).in_bag([draw.seed])[0]
        return bits

    def _bootstrap(self, rows: Rows, n_draws: int) -> Bootstrap:
        return Bootstrap(len(rows.targets), n_draws, rows.weights, aside=self.aside)

    def _training(self, rows: Rows) -> Training:
        return replace(self.shape, columns=rows.columns, targets=rows.targets[:, None], weights=rows.weights)


class RowsOnWorkers:
    """A `Source` of trees. Making it uses the table up."""

    n_threads = 1

    def __init__(
        self, table: DistributedTable, draws_rows: bool, max_samples: float | None, aside_seed: int
    ) -> None:
        check_row_weights(table)
        cluster, n_rows = table.cluster, len(table.targets.values)
        n_draws = count_draws(max_samples, n_rows, table.total_weight) if draws_rows else 0
        most_rows = min(max(1, cluster.budget(sys.maxsize) // table.found.row_bytes), MAX_ROWS)
        if min(n_rows, n_draws or n_rows) > most_rows:
            raise ValueError(
                f"Each tree's sample of {n_draws or n_rows:,} rows must fit one worker, which has room "
                f"for {most_rows:,}. Pass max_samples={most_rows}{'' if n_draws else ' and bootstrap=True'}"
                ", or use larger workers."
            )
        self._cluster, self._is_whole = cluster, n_rows <= most_rows
        encode = partial(encode_parts, table.schema, table.targets.classes, table.factors)
        self._shards = join_parts(table, encode, np.inf if self._is_whole else None)
        self._totals, heaviest = np.array(self._ask("weigh", _total_and_heaviest)).T
        aside = plan_aside(heaviest.max() / self._totals.sum(), n_draws, aside_seed)
        shape = replace(table.shape, targets=np.empty((0, 1)))
        self._tasks = _Tasks(shape, n_draws, aside)

    def grow(self, recipe: Recipe, seeds: Sequence[Seed], progress: Progress) -> tuple[Nodes, ...]:
        trees: list[Nodes] = []
        with self._cluster.step("growing"):
            for some in (self._from_table if self._is_whole else self._from_samples)(recipe, seeds):
                trees += map(_received, some)
                if progress:
                    progress(len(trees) / len(seeds))
        return tuple(trees)

    def sum_errors(
        self, trial: Model, seeds: Sequence[Seed], sizes: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        work = partial(self._tasks.sum_errors, sizes, -(-MOST_ROWS // len(self._shards)))
        return np.sum(self._ask_out_of_bag("errors", work, trial, seeds), axis=0)

    def tally(self, model: Model, seeds: Sequence[Seed], keeps_values: bool) -> list[Tally]:
        """Each shard's part of the out-of-bag score. `seeds` are those of the last trees, grown here."""
        return self._ask_out_of_bag("score", partial(self._tasks.tally, keeps_values), model, seeds)

    def check_whole(self, parameter: str) -> None:
        if not self._is_whole:
            raise ValueError(
                f"On Dask, {parameter} needs a table that fits one worker. "
                f"Fit on a sample of the rows, use larger workers, or leave {parameter} out."
            )

    def keep_targets(self, model: Model, seeds: Sequence[Seed], earlier: Model | None) -> Model:
        shared = self._send(earlier) if earlier else [None]
        [kept] = self._ask_out_of_bag("targets", self._tasks.keep_targets, model, seeds, shared)
        return replace(model, kept_targets=pickle.loads(kept))

    def _send(self, model: Model) -> list[Future]:
        """As a task, which Dask can run again if a worker dies. Its advice on large graphs does not apply."""
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
            return self._cluster.persist([share(model)])

    def _ask(self, name: str, work: Any, *items: Sequence[Any]) -> list[Any]:
        return list(self._cluster.results(self._cluster.each(name, work, self._shards, *items)))

    def _ask_out_of_bag(
        self, name: str, work: Any, model: Model, seeds: Sequence[Seed], *items: Any
    ) -> list[Any]:
        by_tree = list(map(self._draws, seeds))
        draws = [[tree[at] for tree in by_tree] for at in range(len(self._shards))]
        return self._ask(name, work, self._send(model) * len(draws), draws, *items)

    def _draws(self, seed: Seed) -> list[_Draw]:
        """From each shard."""
        if self._is_whole:
            return [_Draw(seed, self._tasks.n_draws)]
        rng = np.random.default_rng(seed.number)
        sizes = rng.multinomial(self._tasks.n_draws, self._totals / self._totals.sum()).tolist()
        numbers = rng.integers(2**63, size=len(sizes)).tolist()
        return [_Draw(Seed(number, seed.position), size) for number, size in zip(numbers, sizes, strict=True)]

    def _from_table(self, recipe: Recipe, seeds: Sequence[Seed]) -> Iterator[tuple[Nodes, ...]]:
        cluster, grow = self._cluster, partial(self._tasks.grow_from_table, recipe)
        size = max(1, len(seeds) // (TASKS_A_THREAD * cluster.count_threads()))
        shares = [seeds[first : first + size] for first in range(0, len(seeds), size)]
        return cluster.results(cluster.each("trees", grow, self._shards * len(shares), shares))

    def _from_samples(self, recipe: Recipe, seeds: Sequence[Seed]) -> Iterator[tuple[Nodes, ...]]:
        """Two rounds of trees are under way at a time, so that samples do not pile up."""
        cluster, grow = self._cluster, partial(self._tasks.grow_from_sample, recipe)

        def start(seed: Seed) -> Future:
            draws = [pair for pair in zip(self._shards, self._draws(seed), strict=True) if pair[1].n_draws]
            pieces = cluster.each("draw", self._tasks.draw, *zip(*draws, strict=True))
            return cluster.each("tree", grow, [pieces], [seed.number], priority=1)[0]

        under_way: list[Future] = []
        most = 2 * cluster.count_threads()
        for seed in seeds:
            under_way.append(start(seed))
            if len(under_way) > most:
                yield from cluster.results([under_way.pop(0)])
        yield from cluster.results(under_way)


def _received(nodes: Nodes) -> Nodes:
    """Dask leaves arrays wherever they fall in its buffer, and the kernels need them aligned."""
    return share_constants(
        Nodes(**{field.name: np.array(getattr(nodes, field.name)) for field in fields(nodes)})
    )


def _total_and_heaviest(shard: Rows) -> tuple[float, float]:
    return (len(shard.targets), 1.0) if shard.weights is None else (shard.weights.sum(), shard.weights.max())
