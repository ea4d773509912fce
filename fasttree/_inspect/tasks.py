"""Sharing work among threads, so that a sum of the results does not depend on their number."""

from collections.abc import Callable
from threading import Lock
from typing import TypeVar

from .._progress import Progress
from .._threads import for_each_block

Result = TypeVar("Result")


def run_in_order(
    work: Callable[[int], Result],
    take: Callable[[Result], object],
    n_tasks: int,
    n_jobs: int | None,
    progress: Progress = None,
    stop: Callable[[], object] = lambda: None,
) -> None:
    """Threads call `work` with each task's number. `take` gets the results one at a time, by number.

    After an error or Ctrl-C, `stop` is called to end the tasks under way.
    """
    ready: dict[int, Result] = {}
    lock, n_taken = Lock(), 0

    def run(task: slice) -> None:
        nonlocal n_taken
        result = work(task.start)
        with lock:
            ready[task.start] = result
            while n_taken in ready:
                take(ready.pop(n_taken))
                n_taken += 1
            if progress:
                progress(n_taken / n_tasks)

    for_each_block(run, n_tasks, 1, n_jobs, stop)
