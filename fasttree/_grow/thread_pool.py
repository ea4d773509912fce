"""The threads of one fit.

They meet only at queues, lists and sets, whose every operation is one step. A lock of `threading` is taken
in Python code, where Ctrl-C could leave it held.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import TypeVar

from .._threads import drain, start
from .dispatch import Job, OpenNode, Task, Worker

_CELLS_A_THREAD = 20_000  # below this, starting a thread costs more than it saves
_OFFER_CELLS = 1 << 14  # a smaller node is not worth handing over
_OFFERS_A_THREAD = 2
_WAIT_SECONDS = 0.05

T = TypeVar("T")
Work = Callable[[Worker], object]


@dataclass
class Trace:
    """How a tree was grown, for tests to assert on."""

    paths: set[str] = field(default_factory=set)
    n_threads: int = 0
    n_shared: int = 0  # the subtrees and steps that were put up for any thread to take


class _Stopped(Exception):
    """Another thread has failed, or the work is over."""


class ThreadPool:
    """Workers that take tasks from one queue. The calling thread is the first, so it sees Ctrl-C."""

    def __init__(self, job: Job, n_threads: int, progress: Callable[[float], object] | None) -> None:
        self._tasks: SimpleQueue[Work | None] = SimpleQueue()  # None sends a worker home
        self._unfinished: set[Work | None] = {None}  # begun or not; None is the calling thread's own work
        self._stops: list[BaseException] = []  # any of them stops every thread, and the first is the cause
        self._progress, self._n_posted, self._offer_rows = progress, 0, 2
        if not job.policy.shares_all_work:
            n_threads = max(1, min(n_threads, job.n_rows * job.table.n_columns // _CELLS_A_THREAD))
            self._offer_rows = max(_OFFER_CELLS // job.table.n_columns, job.n_rows >> 10)
        delegate = self._delegate if n_threads > 1 else None
        self._workers = [Worker(job, self._check if i else self._report, delegate) for i in range(n_threads)]

    def run(self, work: Callable[[Worker, list[Worker]], T], trace: Trace | None) -> T:
        """Call `work` with the calling thread's worker and the others, which stand by."""
        lead, *helpers = self._workers
        try:
            return self._run_with_helpers(work, lead, helpers) if helpers else work(lead, helpers)
        finally:
            if trace:
                trace.paths.update(*(worker.paths for worker in self._workers))
                trace.n_threads, trace.n_shared = len(self._workers), self._n_posted
            vars(self).clear()  # much refers back to the pool, so it would wait for the garbage collector

    def grow(self) -> None:
        """Grow the whole tree, from within the `work` of `run`."""
        self._grow(None, self._workers[0])
        self._finish(None)
        self._serve(self._workers[0])

    def _run_with_helpers(self, work: Callable[..., T], lead: Worker, helpers: list[Worker]) -> T:
        from concurrent.futures import ThreadPoolExecutor  # slow to import, and small inputs never need it

        with ThreadPoolExecutor(len(helpers)) as pool, suppress(_Stopped):
            try:
                for worker in helpers:
                    start(pool, self._help, worker, self._workers)
                return work(lead, helpers)
            finally:
                self._stops.append(_Stopped())
                self._send_all_home()
        raise self._stops[0]

    def _grow(self, node: OpenNode | None, worker: Worker) -> None:
        worker.grow(node, self._offer if len(self._workers) > 1 else None, self._offer_rows)

    def _offer(self, node: OpenNode) -> bool:
        is_taken = self._tasks.qsize() < _OFFERS_A_THREAD * len(self._workers)
        if is_taken:
            self._post(partial(self._grow, node))
        return is_taken

    def _delegate(self, worker: Worker, step: Task, n_items: int) -> None:
        """Give each idle thread a piece of a step. The worker does any that no other has begun."""
        n_idle = len(self._workers) - len(self._unfinished) if self._unfinished else 0  # or gone home
        n_pieces = max(1, min(1 + n_idle, n_items))
        waiting = [(n_items * i // n_pieces, n_items * (i + 1) // n_pieces) for i in range(n_pieces)]
        finished: SimpleQueue[None] = SimpleQueue()

        def take_pieces(taker: Worker) -> None:
            for first, end in drain(waiting):
                taker.help_with(step, first, end)
                finished.put(None)

        for _ in range(n_pieces - 1):
            self._post(partial(take_pieces))  # wrapped, so that the set tells them apart
        take_pieces(worker)
        for _ in range(n_pieces):
            self._wait_for(finished, worker)

    def _post(self, task: Work) -> None:
        self._n_posted += 1
        self._unfinished.add(task)
        self._tasks.put(task)

    def _finish(self, task: Work | None) -> None:
        self._unfinished.remove(task)
        if not self._unfinished:
            self._send_all_home()

    def _send_all_home(self) -> None:
        for _ in self._workers:
            self._tasks.put(None)

    def _help(self, worker: Worker, others: list[Worker]) -> None:
        """It writes to records that the `others` own, so it keeps them alive, even after a second Ctrl-C."""
        try:
            self._serve(worker)
        except BaseException as error:
            self._stops.append(error)

    def _serve(self, worker: Worker) -> None:
        while task := self._wait_for(self._tasks, worker):
            task(worker)
            self._finish(task)

    def _wait_for(self, queue: SimpleQueue[T], worker: Worker) -> T:
        while True:
            self._check()
            try:
                return queue.get(timeout=_WAIT_SECONDS)
            except Empty:
                worker.report()

    def _check(self) -> None:
        if self._stops:
            raise _Stopped

    def _report(self) -> None:
        self._check()
        if self._progress:
            self._progress(min(1.0, sum(worker.share_done for worker in self._workers)))
