"""The time and peak memory of one depth-8 fit in a new process, as the table grows."""

import json
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from programs import output
from tables import Recipe, load
from timing import Rival, each

pytestmark = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's peak memory")

FIT = """
import json, re, time, numpy, fasttree
def memory(kind): return 1024 * int(re.search(kind + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
model, X, y = fasttree.CARTClassifier(max_depth=8, n_jobs=1), numpy.load("{0}/X.npy"), numpy.load("{0}/y.npy")
before, start = memory("VmRSS"), time.perf_counter()
model.fit(X, y)
print(json.dumps(dict(seconds=time.perf_counter() - start, bytes=memory("VmHWM") - before)))
"""

COLUMNS = {
    "normal": {},
    "sorted": {"presorted": True},
    "mostly constant": {"values": "mostly constant"},
    "heavy tails": {"values": "heavy tails"},
    "pure noise": {"signal": 0},
}


@cache
def costs(recipe):
    table = load(recipe)
    with TemporaryDirectory() as folder:
        np.save(f"{folder}/X.npy", table.X)
        np.save(f"{folder}/y.npy", table.y)
        return json.loads(output([sys.executable, "-c", FIT.format(folder)]))


@each("dtype", ["float32", "float64"])
def test_peak_memory(race, scale, dtype):
    recipe = Recipe(1_000_000, dtype=dtype).scaled(scale)
    race(
        f"extra memory of the depth-8 fit, {dtype}",
        lambda: costs(recipe),
        [Rival("the size of X", lambda: {"bytes": load(recipe).X.nbytes})],
        {"the size of X": 1},
        lambda figures: figures,
        rounds=1,
    )


@each("unit", ["seconds", "bytes"])
@each("name", COLUMNS)
def test_ten_times_the_rows(race, scale, name, unit):
    recipe = Recipe(10_000_000, **COLUMNS[name]).scaled(scale)
    race(
        f"{name} ({recipe.rows:,} × {recipe.columns})",
        lambda: costs(recipe),
        [Rival("a tenth of the rows", lambda: {unit: costs(recipe.scaled(1 / 10))[unit]})],
        {"a tenth of the rows": 1 / 15},  # n log n would be 12
        lambda figures: {unit: figures[unit]},
        rounds=1,
    )
