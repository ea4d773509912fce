"""fasttree's forests and their four peers, each set to grow full trees that draw as many columns.

All read the same float32 codes. A learner that would take long grows fewer trees, and its times are carried
on to 100 along the line through its times for one tree and for those.
"""

import shutil
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from math import isqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import real_tables
from programs import output
from sklearn.model_selection import train_test_split
from tables import Recipe, load
from threadpoolctl import threadpool_limits

N_TREES = 100
SECONDS_A_FIT = 1.2
HELD_OUT = 20_000  # at most
SYNTHETIC = "synthetic"


@dataclass(frozen=True)
class Split:
    has_classes: bool
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    raw: object = None
    raw_test: object = None

    @property
    def n_drawn(self):
        return isqrt(self.X.shape[1]) if self.has_classes else self.X.shape[1]


@lru_cache(maxsize=1)
def split(name, scale, most_rows=None):
    """Text becomes codes. A missing value becomes the least, since two of the peers take none."""
    if name == SYNTHETIC:
        table = load(Recipe(1_000_000).scaled(scale))
        return Split(True, table.X, table.y, table.X_test, table.y_test)
    (raw, _), (X, y) = real_tables.load(name), real_tables.as_codes(name)
    has_classes = real_tables.REAL_TABLES[name] == "classes"
    X = np.where(np.isnan(X), np.nanmin(X, axis=0) - 1, X)
    train, test = train_test_split(np.arange(len(y)), test_size=min(len(y) // 4, HELD_OUT), random_state=0)
    train, test = (rows[: max(300, round(len(rows) * scale))] for rows in (train[:most_rows], test))
    return Split(has_classes, X[train], y[train], X[test], y[test], raw.iloc[train], raw.iloc[test])


def estimator(module, kind, data, n_trees=N_TREES, n_jobs=1):
    forest = getattr(import_module(module), kind + ("Classifier" if data.has_classes else "Regressor"))
    return forest(n_trees, n_jobs=n_jobs, random_state=0)


def once(call):
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def prediction_time(call):
    """The better of two calls, as the first may compile the model."""
    return min(once(call)[0] for _ in range(2))


def of_estimator(module):
    def times(kind, data, n_trees, n_jobs):
        model = estimator(module, kind, data, n_trees, n_jobs)
        with threadpool_limits(n_jobs):
            seconds, _ = once(lambda: model.fit(data.X, data.y))
            assert "sklearnex" not in module or hasattr(model, "_onedal_estimator"), (
                "scikit-learn did the work"
            )
            return seconds, prediction_time(lambda: model.predict(data.X_test))

    return times


def of_ydf(kind, data, n_trees, n_jobs):
    import ydf

    train, test = ({f"x{i}": column.copy() for i, column in enumerate(X.T)} for X in (data.X, data.X_test))
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.CLASSIFICATION if data.has_classes else ydf.Task.REGRESSION,
        num_trees=n_trees,
        max_depth=-1,
        min_examples=1,
        num_candidate_attributes=data.n_drawn,
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=n_jobs,
    )
    seconds, model = once(lambda: learner.train(train | {"y": data.y}, verbose=0))
    return seconds, prediction_time(lambda: model.predict(test, num_threads=n_jobs))


RANGER = """
library(ranger)
invisible(predict(ranger(Species ~ ., iris, num.trees = 1), iris))  # the first calls load packages
read <- function(name, n) matrix(readBin(name, "double", n * {width}, size = 4), n, byrow = TRUE,
                                 dimnames = list(NULL, paste0("x", 1:{width})))
x <- read("X", {n_rows}); new <- read("X_test", {n_test}); y <- {convert}(readBin("y", "double", {n_rows}))
fit <- system.time(model <- ranger(x = x, y = y, num.trees = {n_trees}, mtry = {n_drawn}, min.node.size = 1,
  oob.error = FALSE, num.threads = {n_jobs}, verbose = FALSE, seed = 1{extra}), gcFirst = FALSE)
use <- system.time(predict(model, new, num.threads = {n_jobs}, verbose = FALSE), gcFirst = FALSE)
cat(fit[["elapsed"]], use[["elapsed"]])
"""


def of_ranger(kind, data, n_trees, n_jobs):
    program = RANGER.format(
        width=data.X.shape[1],
        n_rows=len(data.X),
        n_test=len(data.X_test),
        convert="factor" if data.has_classes else "c",
        n_trees=n_trees,
        n_drawn=data.n_drawn,
        n_jobs=n_jobs,
        extra=', splitrule = "extratrees", replace = FALSE, sample.fraction = 1' * (kind == "ExtraTrees"),
    )
    with TemporaryDirectory() as folder:
        for name, array in {"X": data.X, "X_test": data.X_test, "y": data.y.astype(float)}.items():
            array.tofile(Path(folder, name))
        return tuple(map(float, output(["Rscript", "-e", program], folder).split()))


LEARNERS = {
    "fasttree": of_estimator("fasttree"),
    "scikit-learn": of_estimator("sklearn.ensemble"),
    "intelex": of_estimator("sklearnex.ensemble"),
    "YDF": of_ydf,
    "ranger": of_ranger,
}
INSTALLED = {"intelex": find_spec("sklearnex"), "YDF": find_spec("ydf"), "ranger": shutil.which("Rscript")}


@cache
def times_of(learner, kind, name, scale):
    """The seconds that 100 trees take to fit and to predict on one thread, and the trees that were grown."""
    times, data = LEARNERS[learner], split(name, scale)
    warm_up(learner)

    def measure(n_trees):
        """Noise only adds time, so a quick fit gets more tries."""
        tries = [times(kind, data, n_trees, 1)]
        while len(tries) < 3 and sum(fit for fit, _ in tries) < SECONDS_A_FIT * scale:
            tries.append(times(kind, data, n_trees, 1))
        return np.min(tries, axis=0)

    of_one = measure(1)
    n_trees = int(
        np.clip(SECONDS_A_FIT * min(1, 10 * scale) / max(of_one[0], 1e-3), 2 if of_one[0] > 2 else 3, N_TREES)
    )
    measured = measure(n_trees)
    # The first tree may be mostly a fixed cost, whose noise would swamp the cost of a few more.
    while n_trees < N_TREES and measured[0] - of_one[0] < max(SECONDS_A_FIT, of_one[0]) * scale / 2:
        n_trees = min(N_TREES, 3 * n_trees)
        measured = measure(n_trees)
    a_tree = np.maximum((measured - of_one) / (n_trees - 1), 0)
    fit, predict = (measured + a_tree * (N_TREES - n_trees)).tolist()
    return {"fit": fit, "predict": predict, "trees": n_trees}


@cache
def warm_up(learner):
    X = np.arange(40, dtype=np.float32).reshape(20, 2)
    LEARNERS[learner]("RandomForest", Split(True, X, np.arange(20) % 2, X, None), 1, 1)
