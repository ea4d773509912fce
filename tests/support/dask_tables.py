"""Tables for the tests on Dask, and the comparison of a fit there with one in memory."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from unfolded import assert_same_tree

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")

N = 3000
UNEVEN = (0, 1, 700, 0, 1299, 1000, 0)


def spread(frame, sizes=UNEVEN):
    ends = np.cumsum([0, *sizes])
    blocks = [frame.iloc[first:end] for first, end in pairwise(ends)]
    return dd.from_delayed(list(map(dask.delayed, blocks)), meta=frame.iloc[:0])


def assert_alike(model, frame, lazy=None):
    """Fit on a frame's `y` and, if it has one, its `w`: on Dask, and in memory."""
    ours, theirs = (
        clone(model).fit(
            table[[name for name in frame if name not in ("y", "w")]],
            table["y"],
            table["w"] if "w" in frame else None,
        )
        for table in (spread(frame) if lazy is None else lazy, frame)
    )
    assert_same_model(ours, theirs)
    return ours


def assert_same_model(ours, theirs):
    assert ours.tree_.model.schema == theirs.tree_.model.schema
    assert ours.tree_.model.has_sample_weights == theirs.tree_.model.has_sample_weights
    np.testing.assert_allclose(ours.tree_.model.class_weights, theirs.tree_.model.class_weights, strict=True)
    assert vars(ours).keys() == vars(theirs).keys()
    np.testing.assert_array_equal(ours.tree_.classes, theirs.tree_.classes, strict=True)
    assert_same_tree(ours.tree_.model.nodes, theirs.tree_.model.nodes)


def mixed_table(n_classes, weighted=False, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(6, N))
    frame = pd.DataFrame(
        {
            "smooth": z[0],
            "patchy": np.where(rng.random(N) < 0.2 + 0.2 * (z[1] > 0), np.nan, z[1]).astype(np.float32),
            "ties": np.round(2 * z[2]).astype(int),
            "text": pd.Series(np.round(z[3]).astype(str)).mask(rng.random(N) < 0.1),
            "flag": z[4] > 0,
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(z[5] * 1e6), "s"),
            "grade": pd.cut(
                z[0] + z[5], [-9, -1, 0, 1, 9, 10], labels=["low", "fair", "good", "high", "unused"]
            ),
        }
    )
    y = z.sum(axis=0) + 2 * np.sin(3 * z[3]) + rng.normal(size=N)
    frame["y"] = pd.qcut(y, n_classes, labels=False) if n_classes else y
    return frame.assign(w=rng.lognormal(size=N) * (rng.random(N) < 0.9)) if weighted else frame
