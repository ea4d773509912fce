"""The threads of one fit."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial

from .dispatch import Job, OpenNode, Worker
from .threads import start

_OFFER_CELLS = 1 << 14  # a smaller node is not worth handing over
_OFFERS_A_THREAD = 2
_WAIT_SECONDS = 0.05

Task = Callable[[Worker], object]


class _Stopped(Exception):
    """Another thread has failed."""


class Crew:
    """Workers that take tasks from one queue. The calling thread is the first, so it sees Ctrl-C."""

    def __init__(self, job: Job, n_threads: int, progress: Callable[[float], object] | None) -> None:
        self._tasks: deque[Task] = deque()
        self._n_unfinished = 0
        self._has_failed = False
        self._n_rows, self._n_columns = len(job.sample.targets), len(job.sample.n_levels)
        self._progress = progress
        self.workers = [Worker(job, self._check if i else self._report) for i in range(n_threads)]

    def share_range(self, work: Callable[..., object], root: OpenNode, length: int) -> None:
        """Call `work(worker, root, first, end)` on one part of a range for each thread."""
        n_parts = min(len(self.workers), length)
        parts = [(length * i // n_parts, length * (i + 1) // n_parts) for i in range(n_parts)]
        self._run([partial(work, root=root, first=first, end=end) for first, end in parts])

    def grow(self, root: OpenNode) -> None:
        self._run([partial(self._grow, root)])

    def disband(self) -> None:
        """Free the workers now: they refer back to the crew, so they would wait for the garbage collector."""
        self.workers.clear()
        self._tasks.clear()

    def _grow(self, node: OpenNode, worker: Worker) -> None:
        if len(self.workers) == 1:
            worker.grow(node)
        else:
            worker.grow(node, self._offer, max(_OFFER_CELLS // self._n_columns, self._n_rows >> 10))

    def _offer(self, node: OpenNode) -> bool:
        with self._changed:
            if len(self._tasks) >= _OFFERS_A_THREAD * len(self.workers):
                return False
            self._tasks.append(partial(self._grow, node))
            self._n_unfinished += 1
            self._changed.notify()
            return True

    def _run(self, tasks: list[Task]) -> None:
        if len(self.workers) == 1:
            for task in tasks:
                task(self.workers[0])
            return

        from concurrent.futures import ThreadPoolExecutor  # slow to import, and small inputs never need it

        self._changed = threading.Condition()
        self._tasks.extend(tasks)
        self._n_unfinished = len(tasks)
        with ThreadPoolExecutor(len(self.workers) - 1) as pool:
            try:
                helpers = [start(pool, self._serve, worker) for worker in self.workers[1:]]
                self._serve(self.workers[0])
            except BaseException:
                self._has_failed = True
                raise
        for helper in helpers:
            helper.result()

    def _serve(self, worker: Worker) -> None:
        try:
            while task := self._next_task(worker):
                task(worker)
                with self._changed:
                    self._n_unfinished -= 1
                    self._changed.notify_all()
        except _Stopped:
            pass
        except BaseException:
            self._has_failed = True
            raise

    def _next_task(self, worker: Worker) -> Task | None:
        with self._changed:
            while self._n_unfinished and not self._tasks:
                self._changed.wait(_WAIT_SECONDS)
                worker.report()
            return self._tasks.popleft() if self._tasks else None

    def _check(self) -> None:
        if self._has_failed:
            raise _Stopped

    def _report(self) -> None:
        self._check()
        if self._progress:
            self._progress(min(1.0, sum(worker.finished_rows for worker in self.workers) / self._n_rows))
