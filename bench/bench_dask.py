"""Fitting on a Dask cluster of two worker processes, each of one thread."""

import logging
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from multiprocessing import get_context
from threading import Event, Thread
from time import perf_counter

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster, wait
from tables import Recipe, load, synthetic
from timing import Rival, each, timed

from fasttree import CARTClassifier, CARTRegressor, RandomForestClassifier

DEPTH = 8
WORKER_BYTES = 1_000_000_000
BUDGET = 31_250_000  # half of such a worker's, so that the driver splits nodes at every depth
FILE_ROWS = 250_000
PARQUET_ROWS = 36_000_000
FOREST_WORK = {"scored": {"oob_score": True}, "tuned": {"max_features": "oob", "min_samples_split": "oob"}}


@contextmanager
def two_workers(memory_limit):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=memory_limit, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def fit_with_steps(model, X, y):
    """Fit, and return what each step logged."""
    logger, handler = logging.getLogger("fasttree.dask"), BufferingHandler(capacity=1000)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    model.fit(X, y)
    logger.removeHandler(handler)
    return [record.args for record in handler.buffer]


@each("task", ["classification", "regression"])
def test_dask_in_memory(race, scale, task):
    recipe = Recipe(4_000_000, classes=2 if task == "classification" else 0).scaled(scale)
    table, model = load(recipe), (CARTClassifier if recipe.classes else CARTRegressor)(max_depth=DEPTH)

    def lightgbm():
        library = pytest.importorskip("lightgbm")
        estimator = library.DaskLGBMClassifier if recipe.classes else library.DaskLGBMRegressor
        peer = estimator(
            n_estimators=1,
            learning_rate=1,
            max_depth=DEPTH,
            num_leaves=2**DEPTH,
            min_child_samples=1,
            verbose=-1,
        )
        seconds = min(timed(lambda: peer.fit(X, y))[0] for _ in range(2))  # the first call imports it
        leaves = peer.booster_.dump_model()["tree_info"][0]["num_leaves"]
        return {
            "seconds": seconds,
            "score": peer.to_local().score(table.X_test, table.y_test),
            "leaves": leaves,
        }

    def describe(steps):
        return {
            "score": model.score(table.X_test, table.y_test),
            "leaves": model.get_n_leaves(),
            "steps": steps,
        }

    with two_workers("4GB") as client:
        workers = sorted(client.nthreads())

        def spread(values):  # half of the rows on each worker, in four blocks
            blocks = [
                da.from_delayed(client.scatter(block, workers=[workers[i % 2]]), block.shape, block.dtype)
                for i, block in enumerate(np.array_split(values, 8))
            ]
            return da.concatenate(blocks).persist()

        X, y = spread(table.X), spread(table.y)
        wait([X, y])
        model.fit(X, y)  # the workers import fasttree
        rivals = [Rival("LightGBM", lightgbm, "LightGBM")]
        title = f"CART {task}, depth {DEPTH} ({recipe.rows:,} × {recipe.columns})"
        race(title, lambda: fit_with_steps(model, X, y), rivals, {"LightGBM": 2}, describe, rounds=3)


@each("work", FOREST_WORK)
def test_dask_forest(race, scale, work):
    """The table is over a worker's room, so each tree's sample comes from all the partitions."""
    recipe = Recipe(1_000_000).scaled(scale)
    table, options = load(recipe), {"n_estimators": 50, "max_samples": recipe.rows // 20, "random_state": 0}
    budget = {"fasttree.budget": table.X.nbytes // 4}
    with two_workers("4GB"), dask.config.set(budget):
        X, y = (
            da.from_array(values, (recipe.rows // 8, -1)[: values.ndim]).persist()
            for values in (table.X, table.y)
        )
        plain, model = (
            RandomForestClassifier(**options),
            RandomForestClassifier(**options, **FOREST_WORK[work]),
        )
        RandomForestClassifier(**options | {"n_estimators": 2}).fit(X, y)  # the workers import fasttree

        def describe(fitted):
            return {"score": fitted.score(table.X_test, table.y_test), "leaves": fitted.forest_.n_leaves}

        def of_plain_fit():
            seconds, fitted = timed(lambda: plain.fit(X, y))
            return {"seconds": seconds} | describe(fitted)

        title = f"50 trees on a twentieth of {recipe.rows:,} × {recipe.columns}, {work}"
        rivals = [Rival("a plain fit", of_plain_fit)]
        race(title, lambda: model.fit(X, y), rivals, {"a plain fit": None}, describe, rounds=1)


def write_parquet(folder, n_files):
    for number in range(n_files):
        X, y = synthetic(Recipe(FILE_ROWS), FILE_ROWS, seed=number)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
        frame.to_parquet(folder / f"{number:04}.parquet", compression=None, use_dictionary=False)
    return sorted(map(str, folder.iterdir()))


def drive(address, files):
    """Fit from a process that is nothing but the driver, and watch its memory."""
    process, sizes, is_done = psutil.Process(), [], Event()

    def watch():
        while not is_done.wait(0.01):
            sizes.append(process.memory_info().rss)

    with Client(address), dask.config.set({"fasttree.budget": BUDGET}):
        frame, model = dd.read_parquet(files), CARTClassifier(max_depth=DEPTH)
        Thread(target=watch, daemon=True).start()
        start = perf_counter()
        steps = fit_with_steps(model, frame.drop(columns="y"), frame["y"])
        is_done.set()
    return {
        "seconds": perf_counter() - start,
        "bytes": max(sizes),
        "leaves": model.get_n_leaves(),
        "steps": steps,
    }


def test_dask_beyond_memory(race, scale, tmp_path):
    files = write_parquet(tmp_path, max(3, round(PARQUET_ROWS * scale / FILE_ROWS)))
    times_memory = sum(path.stat().st_size for path in tmp_path.iterdir()) / (2 * WORKER_BYTES)
    with two_workers(WORKER_BYTES) as client:

        def fit(files):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                return pool.submit(drive, client.scheduler.address, files).result()

        third = "driver's memory on a third of the rows"
        race(
            f"CART classification, depth {DEPTH} ({len(files) * FILE_ROWS:,} × 20, "
            f"{times_memory:.2f}× the workers' memory)",
            lambda: fit(files),
            [Rival(third, lambda: fit(files[: len(files) // 3]))],
            {third: 1 / 1.25},
            lambda figures: figures,
            rounds=1,
        )
    for path in tmp_path.iterdir():  # pytest would keep the gigabytes
        path.unlink()
