"""The whole search: rounds of widening take turns with the proof, until that is done or the time is up."""

from collections.abc import Callable
from contextlib import suppress
from math import ceil, inf
from time import monotonic, sleep
from typing import Any

from .._progress import Progress
from .._threads import for_each_block
from .dispatch import PRICE, Frontier, Node, Stumps
from .proof import NO_LIMIT, Prover, Size, Solution
from .widening import Widening

_WIDENING = 1.6  # from one round to the next
_WIDEST = 4  # times the columns. Wider rounds would seldom find more
_PROOF_SHARE = 12  # the proof's time after a round, as a multiple of the round's, while the proof gets on
_SPARE_LEAVES = 2  # a node may try this many times its share of the leaves
_COLUMNS_A_TEST = 16  # solving a tree of depth 2 costs about as much as trying one test for so many columns
_SECONDS_A_REPORT = 0.1


class _Paused(Exception):
    """The turn is over."""


class Search:
    """After `run`, `best` is the best tree found, and no tree has a value below `bound`."""

    def __init__(self, root: Node, size: Size, deadline: float, n_threads: int, progress: Progress) -> None:
        self._root, self._size, self._n_threads, self._progress = root, size, n_threads, progress
        self._start = self._next_report = monotonic()
        self._deadline = self._end_of_turn = deadline
        self._stumps, n_leaves = Stumps(root), min(size.n_leaves, 2)
        self.best = Solution(self._stumps.value(n_leaves), n_leaves)
        self.bound, self.is_finished = self.best.value, True

    def run(self, known: int = NO_LIMIT) -> None:
        """`known` is the value of a tree that was found elsewhere."""
        depth, n_leaves, _ = self._size
        if depth < 2:
            return
        self._frontier = frontier = Frontier(self._root, *self._size, self._stumps.value(1), True)
        prover = Prover(self._check, remembers=depth > 3 or n_leaves < 1 << depth)
        self._n_tests, tests, width = frontier.n_open, self._stumps.promising_tests(), 1.0
        while not frontier.is_finished and (start := monotonic()) < self._deadline:
            self._widen(tests[: ceil(width)], width, len(tests))
            frontier.expect(min(self.best.value, known))
            is_widest = depth == 2 or width > _WIDEST * len(tests)
            seconds = inf if is_widest else monotonic() - start
            if self._prove(prover, seconds) or depth == 3:
                self._prove(prover, seconds * (_PROOF_SHARE - 1))
            width *= _WIDENING
        self.bound, self.is_finished = frontier.bound(), frontier.is_finished

    def _widen(self, tests: list[tuple[int, int]], width: float, n_columns: int) -> None:
        depth, n_leaves, _ = self._size
        widening = Widening(
            counts_leaves=n_leaves < 1 << depth,
            leaf_value=max(self.best.value / (_SPARE_LEAVES * n_leaves), PRICE),
            solves_depth_2=width > 1 and n_columns <= _COLUMNS_A_TEST * width,
            prover=Prover(self._check, remembers=False),
        )

        def try_test(block: slice) -> None:
            for tree in widening.with_test(self._root, tests[block.start], self._size, width).values():
                found.append(tree)

        found = [self.best]
        self._take_turn(try_test, len(tests), inf, self._n_threads)
        self.best = min(found, key=lambda tree: tree.value)

    def _prove(self, prover: Prover, seconds: float) -> bool:
        """Say whether any test was settled."""
        frontier, n_open = self._frontier, self._frontier.n_open

        def weigh_tests(_: slice) -> None:
            prover.advance(frontier, self._root, self._size)
            while not frontier.is_finished:  # another thread's trial may leave more stretches
                self._check()
                sleep(0.001)
                prover.advance(frontier, self._root, self._size)

        n_threads = self._n_threads if self._size.depth > 2 else 1
        self._take_turn(weigh_tests, n_threads, seconds, n_threads)
        if frontier.found:
            self.best = Solution(frontier.limit, frontier.found)
        return frontier.n_open < n_open

    def _take_turn(self, work: Callable[[slice], Any], n_tasks: int, seconds: float, n_threads: int) -> None:
        def stop() -> None:
            self._end_of_turn = -inf

        self._end_of_turn = min(self._deadline, monotonic() + seconds)
        with suppress(_Paused):
            for_each_block(work, n_tasks, 1, n_threads, stop)

    def _check(self) -> None:
        now = monotonic()
        if now > self._end_of_turn:
            raise _Paused
        if self._progress and now > self._next_report:
            self._next_report = now + _SECONDS_A_REPORT
            spent = (now - self._start) / (self._deadline - self._start)
            # Most tests are ruled out early, so the cube keeps closer to the time.
            self._progress(max(spent, (1 - self._frontier.n_open / self._n_tests) ** 3))
