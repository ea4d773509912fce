"""A forest's record of which rows its trees drew. Under `warm_start`, each fit may have its own rows."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from .._data.weights import Weights
from .._grow.problem import Training
from .checksums import checksum
from .samples import Aside, Bootstrap, Seed


class ByRow(TypedDict):
    weights: Weights | None  # with the class weights in them
    groups: NDArray[np.intp] | None
    sample_weight: Weights | None


class Bags(TypedDict):
    """The samples of trees that drew alike from one table. It is plain data, which a pickle can hold."""

    seeds: list[int]
    n_rows: int | None  # None on Dask
    n_draws: int | None  # None if each tree took every row
    aside: Aside | None
    table_checksum: int | None  # of X, y and the groups; None matches no table
    weights_checksum: int | None
    by_row: ByRow | None  # None after pickling, if it held anything
    pickles_by_row: bool  # only if it came from a pickle that held it


def describe_rows(training: Training, by_row: ByRow, n_threads: int) -> Bags:
    """The record of a table from which no tree has drawn yet."""
    groups, weights = by_row["groups"], by_row["weights"]
    beside = [*training.targets.T] if groups is None else [*training.targets.T, groups.astype(np.float64)]
    return Bags(
        seeds=[],
        n_rows=len(training.targets),
        n_draws=None,
        aside=None,
        table_checksum=(3 * checksum(training.columns, n_threads) + checksum(beside)) % 2**64,
        weights_checksum=0 if weights is None else checksum([weights]),
        by_row=by_row,
        pickles_by_row=False,
    )


def on_dask() -> Bags:
    """The record of a table of which nothing is known."""
    unknown: Any = dict.fromkeys(Bags.__annotations__)
    return unknown | {"seeds": [], "pickles_by_row": False}


def extended(earlier: list[Bags], new: Bags) -> list[Bags]:
    """The records after another fit. One that draws as the last did joins it, so weights are kept once."""
    how = ("n_draws", "aside", "table_checksum", "weights_checksum")
    if (
        earlier
        and new["table_checksum"] is not None
        and all(earlier[-1].get(key) == new.get(key) for key in how)
    ):
        return [*earlier[:-1], new | {"seeds": earlier[-1]["seeds"] + new["seeds"]}]
    return [*earlier, new]


def seeds_of(records: list[Bags]) -> list[int]:
    return [seed for bags in records for seed in bags["seeds"]]


def to_pickle(records: list[Bags]) -> list[Bags]:
    """Without anything for each row. A class weight for each row would give away every label."""
    return [
        bags
        if bags["pickles_by_row"] or all(values is None for values in (bags["by_row"] or {}).values())
        else bags | {"by_row": None}
        for bags in records
    ]


def drawn_rows(records: list[Bags]) -> Iterator[NDArray[np.int32]]:
    """For each tree, the positions of the rows that it drew from its own table."""
    for bags, seeds in _with_seeds(records):
        if bags["n_rows"] is None:
            raise AttributeError("estimators_samples_ comes from a fit in memory, not from one on Dask.")
        if bags["n_draws"] and bags["by_row"] is None:
            raise AttributeError(
                "estimators_samples_ follows from the rows' weights and groups, which no pickle keeps. "
                "Read it before pickling."
            )
        rows, bootstrap = np.arange(bags["n_rows"], dtype=np.int32), _bootstrap(bags, bags["by_row"])
        for seed in seeds:
            yield np.repeat(rows, bootstrap.counts(seed).astype(np.intp) if bootstrap else 1)


class Samples:
    """What each tree of a forest drew from one table, which `table` describes."""

    def __init__(self, records: list[Bags], table: Bags) -> None:
        assert table["n_rows"] is not None
        self._n_rows = table["n_rows"]
        self._runs: list[tuple[list[Seed], ByRow | None, Bootstrap | None]] = []
        for bags, seeds in _with_seeds(records):
            by_row = (
                table["by_row"] if bags["weights_checksum"] == table["weights_checksum"] else bags["by_row"]
            )
            if bags["table_checksum"] != table["table_checksum"] or by_row is None:
                self._runs.append((seeds, None, None))
            else:
                self._runs.append((seeds, by_row, _bootstrap(bags, by_row)))
        self._of_tree = [(seed, by_row, drawing) for seeds, by_row, drawing in self._runs for seed in seeds]

    def in_bag(self, n_threads: int) -> NDArray[np.uint8]:
        """For each tree, a bit for each row. A tree of another table may have seen any row."""
        bits = [
            bootstrap.in_bag(seeds, n_threads)
            if bootstrap
            else np.full((len(seeds), (self._n_rows + 7) // 8), 0xFF, np.uint8)
            for seeds, _, bootstrap in self._runs
        ]
        return bits[0] if len(bits) == 1 else np.concatenate(bits)

    def tree_weights(self, position: int) -> Weights | None:
        """The weight that a tree gave each row, or None if it grew on another table."""
        seed, by_row, bootstrap = self._of_tree[position]
        if bootstrap:
            return bootstrap.tree_weights(seed)
        if by_row is None:
            return None
        return np.ones(self._n_rows) if by_row["weights"] is None else by_row["weights"]


def _with_seeds(records: list[Bags]) -> Iterator[tuple[Bags, list[Seed]]]:
    first = 0
    for bags in records:
        yield bags, [Seed(number, position) for position, number in enumerate(bags["seeds"], first)]
        first += len(bags["seeds"])


def _bootstrap(bags: Bags, by_row: ByRow | None) -> Bootstrap | None:
    if not (by_row and bags["n_rows"] and bags["n_draws"]):
        return None
    return Bootstrap(bags["n_rows"], bags["n_draws"], by_row["weights"], by_row["groups"], bags["aside"])
