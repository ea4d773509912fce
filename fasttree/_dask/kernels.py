"""All that a distributed fit takes from the grower's extension, and the units that its tasks share."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns
from .._grow import dispatch
from .._grow.dispatch import CodedTable, Job, ShardAccumulator, SplitFinder
from .._grow.grow import grow
from .._grow.problem import Policy, Training
from .._grow.sample import Sample, Units, weight_unit
from .._model.nodes import Nodes, starts_of

ROWS, WEIGHT, SPREAD, SUM = (dispatch.SLOTS[name] for name in ("rows", "weight", "spread", "sum"))
QUESTION = dispatch.QUESTION

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Kernels:
    """Makes the grower's kernels for one fit. They all work in the units that suit the whole table."""

    n_levels: NDArray[np.int32]
    ordered: NDArray[np.bool_]
    bin_start: NDArray[np.int64]  # each column's place in a histogram
    sample: Sample  # of no rows
    units: Units
    is_weighted: bool
    policy: Policy  # in those units

    @classmethod
    def for_table(
        cls,
        shape: Training,
        policy: Policy,
        samples: list[Floats],
        target_range: Floats,
        weight_range: Floats,
        total_weight: float,
    ) -> "Kernels":
        unit, are_equal = weight_unit(policy, *weight_range.tolist())
        units = Units.suiting(policy, unit, 0 if shape.n_classes else np.abs(target_range).max())
        bin_start = starts_of(np.array(list(map(len, dispatch.lowest_in_bins(shape.n_levels, samples)))))
        sample = Sample(np.empty((0, 1)), shape.n_classes, total_weight / unit, Units())
        return cls(
            shape.n_levels, shape.ordered, bin_start, sample, units, not are_equal, units.own_policy(policy)
        )

    @property
    def n_classes(self) -> int:
        return sum(self.sample.n_classes)

    @property
    def width(self) -> int:
        """Of one set of statistics."""
        return dispatch.width_of(self.n_classes, 1)

    @property
    def needs_squares(self) -> bool:
        """Whether the split finder needs a node's statistics under squared weights too."""
        return self.policy.shrunk is not None and self.policy.copy_weights is None and self.is_weighted

    def lowest_in_bins(self, samples: list[Floats]) -> list[Floats]:
        return dispatch.lowest_in_bins(self.n_levels, samples)

    def code(self, columns: Columns, samples: list[Floats]) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        return dispatch.code_shard(columns, self.n_levels, samples)

    def accumulator(self, columns: Columns = None, codes: Any = None) -> ShardAccumulator:
        """Without a shard's columns and codes, it can sum only the labels that it is given."""
        accumulator = ShardAccumulator(self._job(columns))
        if codes is not None:
            accumulator.use_codes(codes, self.bin_start)
        return accumulator

    def split_finder(self) -> SplitFinder:
        return SplitFinder(self._job())

    def scale_targets(self, targets: Floats) -> Floats:
        return np.require(self.units.own_targets(targets), requirements=["C", "A"])

    def scale_weights(self, weights: Floats) -> Floats | None:
        """None if all the table's weights are equal."""
        return self.units.own_weights(weights) if self.is_weighted else None

    def leaf(self) -> Nodes:
        """A tree of one leaf, whose figures mean nothing."""
        finder = self.split_finder()
        finder.initialise(np.ones(self.width), 0, True, 0)
        return finder.finish()

    def grow_subtree(self, columns: Columns, targets: Floats, weights: Floats | None, depth: int) -> Nodes:
        """All that lies below a node at this depth, from its scaled rows."""
        policy = self.policy
        # The limits that are shares of the whole tree's weight become shares of this node's.
        scale = self.sample.total_weight / (len(targets) if weights is None else float(weights.sum()))
        policy = replace(
            policy,
            max_depth=None if policy.max_depth is None else policy.max_depth - depth,
            min_weight_fraction_leaf=policy.min_weight_fraction_leaf
            and policy.min_weight_fraction_leaf * scale,
            min_decrease=policy.min_decrease and policy.min_decrease * scale,
        )
        n_classes = self.sample.n_classes
        return grow(
            Training(columns, self.n_levels, self.ordered, targets[:, None], n_classes, weights), policy
        )

    def _job(self, columns: Columns = None) -> Job:
        table = CodedTable(columns, self.n_levels, self.ordered)
        return Job(table, self.sample, replace(self.policy, path="histogram"))
