"""The tables on which intervals, importances and dependence are measured, split once for all of them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import real_tables
from real_tables import TASKS, as_numbers, from_r

MOST_ROWS, MOST_CELLS = 9000, 1_000_000  # to fit on
MOST_TEST_ROWS = 3000

# No constant of the intervals was chosen on these.
FURTHER_AMOUNTS = {
    "concrete": from_r("modeldata", "concrete", "compressive_strength"),
    "SaratogaHouses": from_r("mosaicData", "SaratogaHouses", "price"),
    "Wage": from_r("ISLR", "Wage", "wage", "logwage"),
    "CPS1988": from_r("AER", "CPS1988", "wage"),
    "NMES1988": from_r("AER", "NMES1988", "visits"),
    "BudgetFood": from_r("Ecdat", "BudgetFood", "wfood"),
    "txhousing": from_r("ggplot2", "txhousing", "median", "volume"),
}
AMOUNTS = [*(name for name, task in TASKS.items() if task == "amounts"), *FURTHER_AMOUNTS]


@dataclass(frozen=True)
class Rows:
    raw: pd.DataFrame
    codes: np.ndarray  # float32, for the peers; a missing value is the least
    y: np.ndarray


@cache
def split(name, scale=1.0):
    """The rows to fit on, and those held out."""
    if name in FURTHER_AMOUNTS:
        X, target = FURTHER_AMOUNTS[name]()
        y = X.pop(target)
    else:
        X, y = real_tables.load(name)
    y = y.to_numpy(float) if name in AMOUNTS else pd.factorize(y, sort=True)[0]
    order = np.random.default_rng(0).permutation(len(y))
    test, train = np.split(order, [min(len(y) // 4, MOST_TEST_ROWS)])
    train = train[: min(MOST_ROWS, MOST_CELLS // X.shape[1])]
    train, test = (rows[: max(200, round(len(rows) * scale))] for rows in (train, test))
    X, y = X.iloc[np.r_[train, test]].reset_index(drop=True), y[np.r_[train, test]]
    numbers = as_numbers(X)
    codes = np.ascontiguousarray(numbers.fillna(numbers.min() - 1), np.float32)
    return tuple(Rows(X[rows], codes[rows], y[rows]) for rows in (slice(len(train)), slice(len(train), None)))
