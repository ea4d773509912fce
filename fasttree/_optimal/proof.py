"""Branch and bound over a node's tests. Trees of depth 2 are left to the kernel."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from .dispatch import PRICE, Frontier, Node, Stumps, Trial

# A test and the trees on its sides; or 1 for a leaf; or 2 for the best stump, to be found again when needed.
Outline: TypeAlias = int | tuple[tuple[int, int], Any, Any]

NO_LIMIT = 1 << 61
_MEMORY_BYTES = 1 << 26
_ENTRY_BYTES = 300  # beside the rows


class Size(NamedTuple):
    """The most depth and leaves that a tree may have, and the fewest rows in a leaf."""

    depth: int
    n_leaves: int
    min_rows: int


@lru_cache(4096)
def size_within(depth: int, n_leaves: int, min_rows: int) -> Size:
    """The depth and the leaves each lowered to what the other allows."""
    return Size(min(depth, n_leaves - 1), min(n_leaves, 1 << depth), min_rows)


class Solution(NamedTuple):
    value: int
    outline: Outline


class Prover:
    """Threads share one. `check` raises an error when the search must stop."""

    def __init__(self, check: Callable[[], None], remembers: bool) -> None:
        self.check = check
        # Tests in another order often reach the same rows. Each bound comes with whether it is final.
        self._bounds: dict[tuple[bytes, Size], tuple[int, bool]] = {}
        self._remembers, self._n_bytes = remembers, 0

    def best_tree(self, node: Node, size: Size, limit: int) -> Solution | None:
        """The best tree of a node, if its value is below the limit."""
        stumps = Stumps(node)
        leaf = stumps.value(1)
        if not (size.depth and stumps.can_split):
            found = Solution(leaf, 1)
        elif size.depth == 1:
            found = Solution(stumps.value(2), 2)
        else:
            frontier = Frontier(node, *size, min(limit, leaf), True)
            self.advance(frontier, node, size)
            found = Solution(frontier.limit, frontier.found) if frontier.found else Solution(leaf, 1)
        return found if found.value < limit else None

    def advance(self, frontier: Frontier, node: Node, size: Size) -> None:
        """Weigh tests until none waits. After an error from `check`, this can be called again."""
        if size.depth == 2:
            frontier.weigh_all(self.check)
            return
        while trial := frontier.take():
            try:
                self.check()
                bounds = self._weigh(frontier, trial, node, size)
            except BaseException:
                frontier.put_back(trial)
                raise
            frontier.settle(trial, *bounds)

    def _weigh(self, frontier: Frontier, trial: Trial, node: Node, size: Size) -> tuple[int, int]:
        """Bound the two sides of a test, and offer its best tree if that might be the best of all."""
        test = trial.test
        left_size = size_within(size.depth - 1, trial.left_leaves, trial.left_rows)
        right_size = size_within(size.depth - 1, trial.right_leaves, trial.right_rows)
        left = self._bound(node.side(test, False), left_size, frontier.left_limit(trial))
        right = self._bound(node.side(test, True), right_size, frontier.right_limit(trial, left))
        limit = frontier.limit_of(trial)
        if left + right >= limit or min(trial.left_rows, trial.right_rows) < size.min_rows:
            return left, right
        if not frontier.is_exact:
            frontier.offer(trial, left + right, None)
        elif first := self.best_tree(node.side(test, False), left_size, limit - right):
            second = self.best_tree(node.side(test, True), right_size, limit - first.value)
            if second:
                frontier.offer(trial, first.value + second.value, (test, first.outline, second.outline))
        return left, right

    def _bound(self, node: Node, size: Size, limit: int) -> int:
        """A bound on a node's trees. If it is below the limit, it is within rounding of the best value."""
        if not self._remembers:
            return self._find_bound(node, size, limit)
        key = node.rows(), size
        bound, is_final = self._bounds.get(key, (0, False))
        if not is_final and bound < limit:
            bound = self._find_bound(node, size, limit)
            self._n_bytes += len(key[0]) + _ENTRY_BYTES
            if self._n_bytes > _MEMORY_BYTES:
                self._bounds, self._n_bytes = {}, 0
            self._bounds[key] = bound, bound < limit
        return bound

    def _find_bound(self, node: Node, size: Size, limit: int) -> int:
        affordable_depth = max(
            (limit - 1) // PRICE - 1, 0
        )  # a deeper tree's leaves alone would cost the limit
        size = size_within(min(size.depth, affordable_depth), size.n_leaves, size.min_rows)
        if size.depth < 2:
            return min(limit, Stumps(node).bound(size.n_leaves, size.min_rows))
        frontier = Frontier(node, *size, min(limit, Stumps(node).bound(1, 1)), False)
        self.advance(frontier, node, size)
        return frontier.limit
