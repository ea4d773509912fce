"""A fit on workers that die, pause, spill or come late."""

import logging
import os
import signal

import numpy as np
import pytest
from dask_tables import assert_alike, mixed_table, spread

from fasttree import CARTClassifier, CARTRegressor

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
Cluster = pytest.importorskip("fasttree._dask.cluster").Cluster

LOOPBACK = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
pytestmark = pytest.mark.usefixtures("small_budget")


def test_killing_a_worker_changes_nothing(client, steps):
    lazy = spread(mixed_table(0, weighted=True), [500] * 6)
    killed = []

    def fit():
        return (
            CARTRegressor(max_depth=6)
            .fit(lazy.drop(columns=["y", "w"]), lazy["y"], lazy["w"])
            .tree_.model.nodes
        )

    def kill_after_the_root(record):
        if record.args["step"] == "depth 0":
            holdings = client.has_what()
            address = max(holdings, key=lambda worker: len(holdings[worker]))
            killed.append(client.run(os.getpid, workers=[address])[address])
            os.kill(killed[0], signal.SIGTERM)
        return True

    expected, logger = fit(), logging.getLogger("fasttree.dask")
    logger.addFilter(kill_after_the_root)
    try:
        survived = fit()
    finally:
        logger.removeFilter(kill_after_the_root)
    client.wait_for_workers(2)
    assert killed[0] not in client.run(os.getpid).values()
    for name in expected.__dataclass_fields__:
        np.testing.assert_array_equal(getattr(survived, name), getattr(expected, name), err_msg=name)


def ten_pieces(item):
    return [np.full(100_000, 10 * item + group, np.uint8) for group in range(10)]


def first_bytes(_, pieces):
    return [piece[0] for piece in pieces]


def test_a_shuffle_does_not_read_its_spill_again_for_each_group():
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "8MB", **LOOPBACK}
    with (
        dask.config.set({f"distributed.worker.memory.{limit}": False for limit in ("spill", "pause")}),
        distributed.Client(processes=False, **options) as client,
    ):
        joined = Cluster(client).shuffle(ten_pieces, client.scatter(list(range(24))), 10, first_bytes)
        spills = [worker.data.cumulative_metrics for worker in client.cluster.workers.values()]
    assert joined == np.arange(240).reshape(24, 10).T.tolist()
    assert 0 < sum(spill["disk-read", "bytes"] for spill in spills) < 4 * 240 * 100_000


def test_a_paused_worker_is_asked_to_return_freed_memory(monkeypatch):
    from fasttree._dask import cluster

    def pause(dask_worker):
        dask_worker.status = distributed.Status.paused

    def return_and_resume(dask_worker, work=cluster._return_freed_memory):
        work()
        dask_worker.status = distributed.Status.running

    monkeypatch.setattr(cluster, "_return_freed_memory", return_and_resume)
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.05)
    with distributed.Client(processes=False, memory_limit=0, **LOOPBACK) as client:
        client.run(pause)
        assert Cluster(client).reduce(abs, max, [-3, 2]) == 3


def test_the_budget_follows_the_workers_that_come(steps):
    """The cluster has no worker until it is given work, and a smaller one joins after the root."""
    frame = mixed_table(2)[["smooth", "ties", "y"]]
    unwatched = {f"distributed.worker.memory.{limit}": False for limit in ("spill", "pause")}
    options = {"n_workers": 0, "threads_per_worker": 1, "memory_limit": 16 * 80_000, **LOOPBACK}

    def add_a_smaller_worker(record):
        if record.args["step"] == "depth 0":
            adaptive.stop()
            client.cluster.new_spec["options"]["memory_limit"] = 16 * 16_000
            client.cluster.scale(2)
            client.wait_for_workers(2)
        return True

    logger = logging.getLogger("fasttree.dask")
    with (
        dask.config.set({"fasttree": {}, **unwatched}),
        distributed.Client(processes=False, **options) as client,
    ):
        adaptive = client.cluster.adapt(minimum=0, maximum=1, interval="50ms", wait_count=1000)
        logger.addFilter(add_a_smaller_worker)
        try:
            nodes = assert_alike(CARTClassifier(max_depth=9), frame).tree_.model.nodes
        finally:
            logger.removeFilter(add_a_smaller_worker)
    over_budget = (nodes.rows * 32 > 16_000).sum()  # a row is two columns, its target and its weight
    assert sum(step["nodes"] for step in steps() if "depth" in step["step"]) == over_budget > 3


def test_a_fit_needs_no_client():
    assert_alike(CARTClassifier(max_depth=5, verbose=True), mixed_table(2))
