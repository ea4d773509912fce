"""Ctrl-C, in a process of its own."""

import signal

import pytest
from common import printed_by

# Left alone, each call would take over 20 seconds of the processor's time.
INTERRUPTED = """
import signal, time, numpy as np, fasttree
rng = np.random.default_rng(0)
X, y, many = rng.random((2000, 4)), rng.random(2000), rng.random((3_000_000, 4))
model = fasttree.RandomForestRegressor(100, keep_targets=True, min_samples_leaf=3).fit(X, y)
forest = model.forest_
signal.signal(signal.SIGALRM, signal.default_int_handler)
for call in (
    lambda: forest.permutation_importances(many[:12_000], many[:12_000, 0], n_repeats=3000, n_jobs=2),
    lambda: model.oob_importances(X, y, n_repeats=10**5),
    lambda: forest.partial_dependence(many, 0, values=np.linspace(0, 1, 50), n_jobs=2),
    lambda: forest.predict_interval(many, n_jobs=2),
):
    start = time.process_time()
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        call()
    except KeyboardInterrupt:
        print(time.process_time() - start < 8)
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX signals")
def test_each_long_call_stops_soon():
    assert printed_by(INTERRUPTED) == ["True"] * 4
