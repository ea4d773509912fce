"""The node store: a fitted tree as flat arrays."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import topology

_NO_ENTRIES = np.empty(0)

FRACTIONAL = -1
ZERO_GAIN = 1e-12  # of a node's risk


class Shape(IntEnum):
    """How a test sends a known value to a branch."""

    CUT = 0  # `x <= threshold` takes branch 0, a greater value branch 1; the reverse if `flipped`
    SUBSET = 1  # a listed level takes its `level_branch`, 0 or 1; any other level counts as missing
    MULTIWAY = 2  # the i-th listed level takes branch i; any other level stops at the node


@dataclass(frozen=True, eq=False)
class Nodes:
    """Nodes in preorder, the root first. A node's children, in order of number, are its branches.

    An array `x_start` has one more entry than there are owners: owner i has entries
    `x_start[i]:x_start[i + 1]` of the arrays that it indexes.

    A leaf has no test. Any other node has its own test and then its surrogates, best first. A row follows
    the first test for which its value is known. Failing all, it takes `missing_branch`, or, where that is
    `FRACTIONAL`, enters every child in proportion to the children's weights.
    """

    # One entry a node.
    parent: NDArray[np.int32]  # -1 at the root
    weight: NDArray[np.float64]  # positive
    rows: NDArray[np.float64]  # a divided row counts as its fraction
    impurity: NDArray[np.float64]  # per unit of weight, averaged over the outputs; entropy is in bits
    missing_branch: NDArray[np.int8]  # 0 at a leaf
    saw_missing: NDArray[np.bool_]  # whether a training row's value in the node's test counted as missing
    value: NDArray[np.float64]  # (nodes, outputs) predictions in regression, (nodes, 0) in classification
    count_start: NDArray[np.int64]
    test_start: NDArray[np.int64]

    # One entry for each class that a node holds, ascending. Classes are numbered on through the outputs.
    count_class: NDArray[np.int32]
    count_weight: NDArray[np.float64]

    # One entry a test.
    column: NDArray[np.int32]
    shape: NDArray[np.int8]
    threshold: NDArray[np.float64]  # +inf parts known values from missing ones; 0 unless the test is a cut
    below: NDArray[np.float64]  # the training values on either side: below <= threshold < above,
    above: NDArray[np.float64]  # except that all three are +inf where known values part from missing ones
    flipped: NDArray[np.bool_]  # only ever true of a surrogate
    agreement: NDArray[np.float64]  # the share of weight that a surrogate sends the right way; 1 otherwise
    level_start: NDArray[np.int64]

    # One entry for each level that a test lists, ascending. It leaves out those that were rare or unseen.
    level_code: NDArray[np.int32]
    level_branch: NDArray[np.int32]

    # One entry a node under monotonic constraints, or else none: its value, or the second of two classes'
    # share, before they moved it.
    unconstrained: NDArray[np.float64] = field(default_factory=lambda: _NO_ENTRIES)

    # Views of the arrays above, each worked out on first use.

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def is_leaf(self) -> NDArray[np.bool_]:
        return self.test_start[1:] == self.test_start[:-1]

    @cached_property
    def depth(self) -> NDArray[np.int32]:
        """The number of tests above each node."""
        return topology.depths(self.parent)

    @cached_property
    def subtree_end(self) -> NDArray[np.int32]:
        """Node i and its descendants are the nodes `i:subtree_end[i]`."""
        return topology.subtree_ends(self.parent)

    @cached_property
    def child_start(self) -> NDArray[np.int64]:
        return starts_of(np.bincount(self.parent[1:], minlength=len(self)))

    @cached_property
    def child(self) -> NDArray[np.int32]:
        """Every node but the root, by parent and then by branch; `child_start` indexes it."""
        return topology.children(self.parent, self.child_start)

    @cached_property
    def branch(self) -> NDArray[np.int32]:
        """Which of its parent's branches each node is; 0 at the root."""
        branch = np.zeros(len(self), np.int32)
        branch[self.child] = np.arange(len(self) - 1) - self.child_start[self.parent[self.child]]
        return branch

    @cached_property
    def branch_share(self) -> NDArray[np.float64]:
        """The part that each node takes of a row that its parent divides; 1 at the root."""
        share = np.ones(len(self))
        share[1:] = self.weight[1:] / self.sum_of_children(self.weight)[self.parent[1:]]
        return share

    @cached_property
    def heavier_branch(self) -> NDArray[np.int8]:
        """Of each node's first two branches: the second on a tie, and 0 at a leaf."""
        branch, forks = np.zeros(len(self), np.int8), np.flatnonzero(np.diff(self.child_start) > 1)
        first, second = (self.weight[self.child[self.child_start[forks] + side]] for side in (0, 1))
        branch[forks] = second >= first * (1 - 1e-12)
        return branch

    @property
    def divides_rows(self) -> bool:
        return bool((self.missing_branch == FRACTIONAL).any())

    def level_columns(self) -> NDArray[np.int32]:
        """The column of each entry of `level_code`."""
        return np.repeat(self.column, np.diff(self.level_start))

    def children(self, node: int) -> NDArray[np.int32]:
        """A node's children, by branch."""
        return self.child[self.child_start[node] : self.child_start[node + 1]]

    def sum_of_children(self, amounts: NDArray[np.float64]) -> NDArray[Any]:
        """For each node, the total of its children's amounts."""
        return np.bincount(self.parent[1:], amounts[1:], minlength=len(self))

    def weighted(self, risk: NDArray[np.float64]) -> NDArray[np.float64]:
        """A risk per unit of each node's weight, as a risk per unit of the root's."""
        return risk * (self.weight / self.weight[0])

    def gains(self, risk: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far each node's split lowers the `weighted` risk. Rounding is no gain, and a leaf has none."""
        risk = self.weighted(risk)
        gain = risk - self.sum_of_children(risk)
        return np.where((gain > ZERO_GAIN * risk) & ~self.is_leaf, gain, 0.0)


def starts_of(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """The `x_start` array of owners with these numbers of entries."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def owners_of(start: NDArray[np.int64]) -> NDArray[np.intp]:
    """The owner of each entry that an `x_start` array indexes."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))
