"""The encoded rows that stay on the workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.columns import constant_column, encode_column
from .._data.encoded import Columns
from .._data.schema import Schema
from .._data.vectors import as_floats
from .._model.nodes import Nodes
from .._predict.descend import first_stops
from .._predict.predictor import take_rows
from .._predict.steps import Steps
from .cluster import Sized
from .kernels import Kernels, ShardAccumulator
from .parts import Part

Classes = tuple[NDArray[Any], ...]  # none in regression


@dataclass(frozen=True, eq=False)
class Rows(Sized):
    """Rows of positive weight."""

    columns: Columns
    targets: NDArray[np.float64]
    weights: NDArray[np.float64] | None

    def targets_and_weights(
        self, rows: NDArray[Any]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
        return self.targets.take(rows), None if self.weights is None else self.weights.take(rows)

    def take(self, rows: NDArray[Any]) -> "Rows":
        return Rows(take_rows(self.columns, rows), *self.targets_and_weights(rows))

    def __reduce__(self) -> tuple[Any, ...]:
        return _aligned_rows, (self.columns, self.targets, self.weights)


def _aligned_rows(columns: Columns, *arrays: NDArray[Any] | None) -> Rows:
    """Dask leaves the arrays that it receives or reads back wherever they fall in its buffer."""
    columns = list(map(as_floats, columns)) if isinstance(columns, list) else as_floats(columns)
    targets, weights = (None if array is None else np.require(array, requirements="A") for array in arrays)
    return Rows(columns, targets, weights)  # type: ignore[arg-type]


def concatenate(pieces: Sequence[Rows]) -> Rows:
    if len(pieces) == 1:
        return pieces[0]
    tables = [piece.columns for piece in pieces]
    if any(isinstance(table, list) for table in tables):
        by_column = zip(*[table if isinstance(table, list) else table.T for table in tables], strict=True)
        columns: Columns = list(map(np.concatenate, by_column))
    else:
        columns = np.concatenate(tables)
    weights = [piece.weights for piece in pieces if piece.weights is not None]
    targets = np.concatenate([piece.targets for piece in pieces])
    return Rows(columns, targets, np.concatenate(weights) if weights else None)


@dataclass(frozen=True, eq=False)
class Shard(Sized):
    rows: Rows
    codes: NDArray[np.uint8]
    is_mixed: NDArray[np.bool_]  # of each bin of each column


@dataclass(frozen=True, eq=False)
class Encoding:
    """How parts become a shard."""

    kernels: Kernels
    schema: Schema
    classes: Classes
    factors: NDArray[np.float64]  # the weight of each class
    samples: list[NDArray[np.float64]]  # of each column's known values, sorted

    def make_shard(self, parts: list[Part]) -> Shard:
        kernels = self.kernels
        rows = encode_parts(self.schema, self.classes, self.factors, parts)
        assert rows.weights is not None
        rows = Rows(rows.columns, kernels.scale_targets(rows.targets), kernels.scale_weights(rows.weights))
        return Shard(rows, *kernels.code(rows.columns, self.samples))


def encode_parts(schema: Schema, classes: Classes, factors: NDArray[np.float64], parts: list[Part]) -> Rows:
    """The rows that count, in the user's units."""
    return concatenate([_encode_part(schema, classes, factors, part) for part in parts])


def _encode_part(schema: Schema, classes: Classes, factors: NDArray[np.float64], part: Part) -> Rows:
    targets = part.targets.values[:, 0]
    weights = np.ones(len(targets)) if part.weights is None else part.weights
    if classes:
        codes = np.searchsorted(classes[0], part.targets.classes[0])[targets.astype(np.intp)]
        targets, weights = codes.astype(np.float64), weights * factors[codes]
    rows = Rows(_encode_columns(schema, part), targets, weights)
    return rows if part.counted is None else rows.take(np.flatnonzero(part.counted))


def _encode_columns(schema: Schema, part: Part) -> Columns:
    if not isinstance(part.table, list) and schema.all_numbers:
        return as_floats(part.table)
    return [
        constant_column(len(part.targets.values))
        if column.kind == "ignored"
        else encode_column(part.vector(position), column)
        for position, column in enumerate(schema.columns)
    ]


@dataclass(frozen=True, eq=False)
class Focus:
    """Some leaves of the tree so far, on which a pass works."""

    kernels: Kernels
    tree: Nodes
    leaves: list[int]

    def find_rows(self, shard: Shard) -> tuple[ShardAccumulator, list[NDArray[np.int32]]]:
        """An accumulator, and each leaf's rows. Finding them anew leaves a worker nothing to lose."""
        owner_of_node = np.full(len(self.tree), -1, np.int32)
        owner_of_node[self.leaves] = np.arange(len(self.leaves))
        stops, _ = first_stops(Steps(self.tree), shard.rows.columns, 0, len(shard.codes))
        accumulator = self.kernels.accumulator(shard.rows.columns, np.ascontiguousarray(shard.codes))
        return accumulator, accumulator.group(owner_of_node.take(stops), len(self.leaves))
