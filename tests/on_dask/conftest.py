import logging

import pytest


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes on loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with cluster.get_client() as client:
        yield client


@pytest.fixture
def small_budget():
    """About 300 rows, so that a few depths are grown on the driver before the workers finish the tree."""
    import dask

    with dask.config.set({"fasttree.budget": 16_000, "dataframe.convert-string": False}):
        yield


@pytest.fixture
def steps(caplog):
    """The figures that fits have logged so far."""
    caplog.set_level(logging.INFO, "fasttree.dask")
    return lambda: [record.args for record in caplog.records if record.name == "fasttree.dask"]
