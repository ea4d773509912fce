"""A good tree, quickly: greedy growth that tries several tests at each node near the top."""

from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import TypeAlias

from .dispatch import Node, Stumps
from .proof import NO_LIMIT, Prover, Size, Solution, size_within

# The best tree of each number of leaves. Where leaves are not limited, all trees compete for the key 1.
Front: TypeAlias = dict[int, Solution]

_NARROWING = 0.4  # the tests tried at a node, as a share of its parent's


@dataclass(frozen=True)
class Widening:
    """One round of that search."""

    counts_leaves: bool
    leaf_value: float  # where leaves are limited, a node may have one for each such part of its value
    solves_depth_2: bool
    prover: Prover

    def with_test(self, node: Node, test: tuple[int, int], size: Size, width: float) -> Front:
        """Trees that start with a test, which is one of `width` that its node tries."""
        below = size_within(size.depth - 1, size.n_leaves - 1, size.min_rows)
        sides = [self._front(node.side(test, side), below, width * _NARROWING) for side in (False, True)]
        front: Front = {}
        for (n_left, left), (n_right, right) in product(sides[0].items(), sides[1].items()):
            if n_left + n_right <= size.n_leaves:
                tree = Solution(left.value + right.value, (test, left.outline, right.outline))
                self._enter(front, n_left + n_right, tree)
        return front

    def _front(self, node: Node, size: Size, width: float) -> Front:
        self.prover.check()
        stumps = Stumps(node)
        front = {1: (leaf := Solution(stumps.value(1), 1))}
        if self.counts_leaves:
            size = size_within(
                size.depth, min(size.n_leaves, ceil(leaf.value / self.leaf_value)), size.min_rows
            )
        if size.depth == 0 or not stumps.can_split:
            return front
        is_solved = size.depth == 1 or (size.depth == 2 and self.solves_depth_2)
        if is_solved and (tree := self.prover.best_tree(node, size, NO_LIMIT)):
            self._enter(front, size.n_leaves, tree)
        if not is_solved or (self.counts_leaves and size.depth == 2):
            for test in stumps.promising_tests()[: ceil(width)]:
                for n_leaves, tree in self.with_test(node, test, size, width).items():
                    self._enter(front, n_leaves, tree)
        return front

    def _enter(self, front: Front, n_leaves: int, tree: Solution) -> None:
        key = n_leaves if self.counts_leaves else 1
        if key not in front or tree.value < front[key].value:
            front[key] = tree
