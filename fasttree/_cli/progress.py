"""The line on a terminal that shows a long step going on."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fasttree._progress import Progress

_PATIENCE = 0.5  # seconds before a step is shown, so that a quick one prints nothing
_TICK = 0.2
_BAR_LENGTH = 20


@contextmanager
def step(title: str) -> Iterator[Progress]:
    """Show the time that a step has taken, and the share that it has done if it reports one.

    A thread draws the line, since a step that is one call to a library has no chance to.
    """
    if not sys.stderr.isatty():
        yield None
        return
    start, is_over, shares = time.monotonic(), threading.Event(), [0.0]

    def draw() -> None:
        line, pause = "", _PATIENCE
        while not is_over.wait(pause):
            bar = (
                f" [{'#' * int(shares[0] * _BAR_LENGTH):{_BAR_LENGTH}}] {shares[0]:4.0%}" if shares[0] else ""
            )
            line, pause = f"{title}{bar} {time.monotonic() - start:.0f} s", _TICK
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)

    def report(share: float) -> None:
        shares[0] = max(shares[0], min(share, 1.0))

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        is_over.set()
        thread.join()
