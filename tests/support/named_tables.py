"""Made-up tables with a column of many levels."""

import numpy as np
import pandas as pd


def rare_names(n_rows=6000, seed=0, missing=0.0):
    """Most models have one row. A model's size is a second column, and has most of its effect."""
    rng = np.random.default_rng(seed)
    model = np.unique(rng.zipf(1.25, n_rows), return_inverse=True)[1]
    size, effect = rng.normal(size=(2, model.max() + 1))[:, model]
    y = size + effect / 2 + rng.normal(size=n_rows) / 5
    names = pd.Series(model.astype(str)).where(rng.random(n_rows) >= missing)
    return pd.DataFrame({"model": names, "size": size}), y


def many_classes(n_rows=5000, n_classes=100, seed=0):
    """Each level gives its own class in 80% of its rows. The other columns are noise."""
    rng = np.random.default_rng(seed)
    code, other = rng.integers(n_classes, size=(2, n_rows))
    y = np.where(rng.random(n_rows) < 0.8, rng.permutation(n_classes)[code], other)
    return pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("abc")).assign(code=code.astype(str)), y
