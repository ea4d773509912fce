"""Ctrl-C and a failed allocation, while a forest grows."""

import os
import threading

import numpy as np
import pytest
from common import printed_by

from fasttree import RandomForestClassifier
from fasttree._grow.series import Series

# Alternating labels peel off one row a level, so left alone each tree would outlast the test by far.
INTERRUPTED = """
import signal, threading, numpy as np, fasttree
signal.signal(signal.SIGALRM, signal.default_int_handler)
x = np.arange(1_000_000)
for n_jobs in (1, 2):
    model = fasttree.RandomForestClassifier(4, bootstrap=False, n_jobs=n_jobs).fit([[0], [1]], [0, 1])
    signal.setitimer(signal.ITIMER_REAL, 0.4)
    try:
        model.fit(x.reshape(-1, 1), x % 2)
    except KeyboardInterrupt:
        print(model.forest_.n_leaves, threading.active_count())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX signals")
def test_ctrl_c_stops_every_thread_and_keeps_the_earlier_fit():
    assert printed_by(INTERRUPTED) == ["8", "1"] * 2


# Left alone, each sample would take seconds to draw. Processor time does not count a machine's pauses.
DRAWING = """
import signal, time, fasttree
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
for options in ({}, {"max_features": "oob"}):
    model = fasttree.RandomForestClassifier(20, max_samples=2 * 10**9, n_jobs=2, **options)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        model.fit([[row] for row in range(2000)], [0, 1] * 1000)
    except KeyboardInterrupt:
        print(time.process_time() - start < 1)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX signals")
def test_ctrl_c_stops_a_long_draw():
    assert printed_by(DRAWING) == ["True"] * 2


@pytest.mark.parametrize("fails_in_caller", [True, False])
def test_a_failed_allocation_stops_the_other_threads_tree(fails_in_caller, monkeypatch):
    model = RandomForestClassifier(2, bootstrap=False, n_jobs=2).fit([[0], [1]], [0, 1])
    grow, both_began, finished, caller = Series.grow, threading.Barrier(2), [], threading.get_ident()

    def grow_or_fail(*arguments):
        both_began.wait(60)
        if (threading.get_ident() == caller) == fails_in_caller:
            raise MemoryError
        finished.append(grow(*arguments))

    monkeypatch.setattr(Series, "grow", grow_or_fail)
    x = np.arange(100_000)
    with pytest.raises(MemoryError):
        model.fit(x[:, None], x % 2)
    assert (finished, model.forest_.n_leaves) == ([], 4)
