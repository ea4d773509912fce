"""Branch and bound over a node's tests. Trees of depth 2 are left to the kernel."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from .dispatch import PRICE, Frontier, Node, Stumps, Trial

# A test and the trees on its sides; or 1 for a leaf; or 2 for the best stump, to be found again when needed.
Outline: TypeAlias = int | tuple[tuple[int, int], Any, Any]
Check: TypeAlias = Callable[[], None]  # raises an error if the search must stop

NO_LIMIT = 1 << 61


class Size(NamedTuple):
    """The most that a tree may have."""

    depth: int
    n_leaves: int

    @classmethod
    def within(cls, depth: int, n_leaves: int) -> "Size":
        """Each limit lowered to what the other allows."""
        return cls(min(depth, n_leaves - 1), min(n_leaves, 1 << depth))


class Solution(NamedTuple):
    value: int
    outline: Outline


def best_tree(node: Node, size: Size, limit: int, check: Check) -> Solution | None:
    """The best tree of a node, if its value is below the limit."""
    stumps = Stumps(node)
    leaf = stumps.value(1)
    if not (size.depth and stumps.can_split):
        found = Solution(leaf, 1)
    elif size.depth == 1:
        found = Solution(stumps.value(2), 2)
    else:
        frontier = Frontier(node, *size, min(limit, leaf), True)
        advance(frontier, node, size.depth, check)
        found = Solution(frontier.limit, frontier.found) if frontier.found else Solution(leaf, 1)
    return found if found.value < limit else None


def lower_bound(node: Node, size: Size, limit: int, check: Check) -> int:
    """A bound on a node's trees. If it is below the limit, it is within rounding of the best value."""
    size = Size.within(min(size.depth, max((limit - 1) // PRICE - 1, 0)), size.n_leaves)
    if size.depth < 2:
        return min(limit, Stumps(node).bound(size.n_leaves))
    frontier = Frontier(node, *size, min(limit, Stumps(node).bound(1)), False)
    advance(frontier, node, size.depth, check)
    return frontier.limit


def advance(frontier: Frontier, node: Node, depth: int, check: Check) -> None:
    """Weigh tests until none waits. After an error from `check`, this can be called again."""
    if depth == 2:
        frontier.weigh_all(check)
        return
    while trial := frontier.take():
        try:
            check()
            bounds = _weigh(frontier, trial, node, depth, check)
        except BaseException:
            frontier.put_back(trial)
            raise
        frontier.settle(trial, *bounds)


def _weigh(frontier: Frontier, trial: Trial, node: Node, depth: int, check: Check) -> tuple[int, int]:
    """Bound the two sides of a test, and offer its best tree if that might be the best of all."""
    left_size, right_size = (
        Size.within(depth - 1, trial.left_leaves),
        Size.within(depth - 1, trial.right_leaves),
    )
    left = lower_bound(node.side(trial.test, False), left_size, frontier.left_limit(trial), check)
    right = lower_bound(node.side(trial.test, True), right_size, frontier.right_limit(trial, left), check)
    limit = frontier.limit_of(trial)
    if left + right < limit and not frontier.is_exact:
        frontier.offer(trial, left + right, None)
    elif (
        left + right < limit
        and (first := best_tree(node.side(trial.test, False), left_size, limit - right, check))
        and (second := best_tree(node.side(trial.test, True), right_size, limit - first.value, check))
    ):
        frontier.offer(trial, first.value + second.value, (trial.test, first.outline, second.outline))
    return left, right
