"""From Dask collections to a table on the workers, and from that and a policy to a model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from distributed import Future
from numpy.typing import NDArray

from .._data.columns import listed_positions, schema_of_numbers
from .._data.limits import MAX_CLASSES, MAX_COLUMNS, MAX_ROWS, check_limit
from .._data.schema import Schema
from .._data.tables import column_names, find_frame
from .._data.targets import Targets
from .._data.weights import check_total_weight, check_weights, choice_per_output, class_factors
from .._grow.dispatch import follow_level_order
from .._grow.problem import Policy, Training
from .._model.model import Model
from .cluster import Cluster, connect, pack
from .columns import ColumnLearner
from .description import Description, describe_part, merge_descriptions
from .kernels import Floats, Kernels
from .partitions import as_row_blocks, map_rows
from .parts import Reading, read_part
from .shards import Encoding
from .top import Grower

SAMPLE_ROWS, SAMPLE_CELLS = 4096, 1 << 20
SHARD_BYTES = 1 << 25  # smaller partitions are joined up to this size, so that a pass has few tasks


@dataclass(frozen=True, eq=False)
class DistributedTable:
    """A table that the workers have read."""

    cluster: Cluster
    parts: list[Future]
    found: Description
    schema: Schema
    n_held: NDArray[np.intp]  # of each column, the levels that rows of positive weight hold
    targets: Targets  # the classes and the number of rows; the values are on the workers
    class_weights: tuple[Floats, ...]  # as in the model

    @property
    def factors(self) -> Floats:
        """The weight of each class."""
        return self.class_weights[0] if self.class_weights else np.ones(len(self.found.classes))

    @property
    def total_weight(self) -> float:
        return float(self.found.totals @ self.factors) * self.found.heaviest

    def weigh_classes(self, class_weight: Any) -> tuple[Floats, ...]:
        """The factors that a choice of `class_weight` gives this table's classes."""
        return _weigh_classes(class_weight, self.found)

    @property
    def shape(self) -> Training:
        """The training set, without its values."""
        n_classes = tuple(map(len, self.targets.classes))
        return Training(None, self.schema.n_levels, self.schema.ordered, self.targets.values, n_classes)


@contextmanager
def read_table(
    X: Any,
    y: Any,
    sample_weight: Any,
    *,
    has_classes: bool,
    class_weight: Any,
    categorical_features: Any,
    categorical_split: str,
) -> Iterator[DistributedTable]:
    """Read the source once. The workers keep its rows until the block ends."""
    if y is None:
        raise ValueError("A tree requires y to be passed, but the target y is None.")
    X = as_row_blocks(X)
    names = _column_names(X)
    choice = None if class_weight is None else choice_per_output(class_weight, 1)[0]
    reading = Reading(
        names, listed_positions(categorical_features, names), has_classes, choice, categorical_split
    )
    with connect() as cluster:
        with cluster.step("reading"):
            shared = dask.delayed(reading, traverse=False)
            parts = cluster.persist(map_rows(read_part, shared, X, y=y, sample_weight=sample_weight))
            found = _describe(cluster, parts, len(names))
            schema, n_held = _learn_schema(cluster, parts, reading, found, X, y)
        no_values = np.broadcast_to(0.0, (sum(found.n_counted.values()), 1))
        targets = Targets(no_values, (found.classes,) if has_classes else ())
        yield DistributedTable(cluster, parts, found, schema, n_held, targets, _weigh_classes(choice, found))


def grow_model(table: DistributedTable, policy: Policy, progress: Callable[[float], object] | None) -> Model:
    """The unpruned tree. This uses the table up."""
    found = table.found
    samples = [np.sort(values[~np.isnan(values)]) for values in found.sample.T]
    kernels = _make_kernels(table, policy, samples)
    encoding = Encoding(kernels, table.schema, table.targets.classes, table.factors, samples)
    grower = Grower(table.cluster, kernels, join_parts(table, encoding.make_shard), samples)
    nodes = grower.grow(len(table.targets.values), found.row_bytes, progress)
    return Model(
        (follow_level_order(nodes, table.schema.n_levels, table.schema.ordered),),
        table.schema,
        table.targets.classes,
        policy.criterion,
        class_weights=table.class_weights,
        has_sample_weights=found.lightest < found.heaviest,
    )


def _column_names(X: Any) -> list[str | int]:
    frame = find_frame(X._meta) if isinstance(X, dd.DataFrame) else None
    names = schema_of_numbers(X.shape[1]).names if frame is None else column_names(frame)
    if not names:
        raise ValueError("X has 0 feature(s). Pass a table with rows and columns.")
    check_limit(len(names), MAX_COLUMNS, "X", "columns")
    return names


def _describe(cluster: Cluster, parts: list[Future], n_columns: int) -> Description:
    n_kept = min(SAMPLE_ROWS, max(256, SAMPLE_CELLS // n_columns))
    n_drawn = min(n_kept, max(256, 2 * n_kept // len(parts)))
    found = cluster.reduce(
        partial(describe_part, n_drawn), partial(merge_descriptions, n_kept), parts, range(len(parts))
    )
    if found is None:
        raise ValueError("X has 0 sample(s). Pass a table with rows and columns.")
    check_limit(max(found.n_counted.values()), MAX_ROWS, "A partition of X", "rows")
    check_limit(len(found.classes), MAX_CLASSES, "y", "classes")
    if not found.heaviest:
        raise ValueError(
            "The weight is zero in every row. Make at least one sample and class weight non-zero."
        )
    return found


def _learn_schema(
    cluster: Cluster, parts: list[Future], reading: Reading, found: Description, X: Any, y: Any
) -> tuple[Schema, NDArray[np.intp]]:
    learner = ColumnLearner(
        cluster,
        [parts[number] for number in found.n_counted],
        sum(found.n_counted.values()),
        reading.categorical_split,
        found.has_copies,
    )
    columns = [
        learner.learn(position, name, cells, position in reading.listed)
        for position, (name, cells) in enumerate(zip(reading.names, found.columns, strict=True))
    ]
    name = None if isinstance(y, da.Array) else getattr(y, "name", None)  # an array's name is its hash
    target = name if isinstance(name, str) and name else None
    n_held = np.array([learner.n_held.get(position, 0) for position in range(len(columns))])
    return Schema(tuple(columns), isinstance(X, dd.DataFrame), target), n_held


def _weigh_classes(choice: Any, found: Description) -> tuple[Floats, ...]:
    if choice is None:
        return ()
    return (class_factors(choice, found.classes, np.arange(len(found.classes)), found.totals),)


def check_row_weights(table: DistributedTable) -> Floats:
    """Bounds on the weight of a row that counts."""
    found, factors = table.found, table.factors
    in_use = factors[found.totals > 0]
    weights = np.array([found.lightest * in_use.min().item(), found.heaviest * in_use.max().item()])
    check_weights(weights, "sample_weight times class_weight")
    check_total_weight(found.totals * factors, "sample_weight times class_weight", unit=found.heaviest)
    return weights


def _make_kernels(table: DistributedTable, policy: Policy, samples: list[Floats]) -> Kernels:
    found = table.found
    return Kernels.for_table(
        table.shape,
        policy,
        samples,
        target_range=np.array([found.lowest, found.highest]),
        weight_range=check_row_weights(table).clip(np.finfo(np.float64).smallest_subnormal),
        total_weight=table.total_weight,
    )


def join_parts(
    table: DistributedTable, join: Callable[[list[Any]], Any], limit: float | None = None
) -> list[Future]:
    """Shards follow from the partitions alone, not from where they lie, so that sums always round alike."""
    found = table.found
    sizes = {number: n_rows * found.row_bytes for number, n_rows in found.n_counted.items() if n_rows}
    kept = [table.parts[number] for number in sizes]
    table.parts.clear()  # so that the workers drop each one once it is encoded
    runs = pack(list(sizes.values()), limit or min(SHARD_BYTES, table.cluster.budget()))
    return table.cluster.each("shard", join, [kept[run] for run in runs])
