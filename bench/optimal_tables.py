"""The tables of the optimal trees' benchmarks: the real ones of up to 30 columns, and some more."""

from functools import cache

import pandas as pd
from real_tables import AMOUNTS, CLASSES, as_numbers, from_r

_WIDE = {"cells", "Fashion-MNIST", "ames"}
_MORE_CLASSES = {
    "mlc_churn": from_r("modeldata", "mlc_churn", "churn"),
    "Default": from_r("ISLR", "Default", "default"),
    "Hmda": from_r("Ecdat", "Hmda", "deny"),
    "attrition": from_r("modeldata", "attrition", "Attrition"),
    "OJ": from_r("ISLR", "OJ", "Purchase"),
    "biopsy": from_r("MASS", "biopsy", "class", "ID"),
    "olive": from_r("dslabs", "olive", "area", "region"),
    "Pima": from_r("MASS", "Pima.te", "type"),
    "fgl": from_r("MASS", "fgl", "type"),
}
_MORE_AMOUNTS = {
    "concrete": from_r("modeldata", "concrete", "compressive_strength"),
    "Sacramento": from_r("modeldata", "Sacramento", "price"),
    "Wage": from_r("ISLR", "Wage", "wage", "logwage"),
    "Boston": from_r("MASS", "Boston", "medv"),
}
OF_CLASSES = [name for name in CLASSES | _MORE_CLASSES if name not in _WIDE]
OF_AMOUNTS = [name for name in AMOUNTS | _MORE_AMOUNTS if name not in _WIDE]


@cache
def _shuffled(name):
    table, target = (CLASSES | AMOUNTS | _MORE_CLASSES | _MORE_AMOUNTS)[name]()
    table = table.sample(frac=1, random_state=0).reset_index(drop=True)
    return table.drop(columns=target), table[target]


def raw(name, n_rows):
    X, y = _shuffled(name)
    return X[:n_rows], y[:n_rows]


def as_matrix(name, n_rows):
    """As the peers need it: levels as codes, and a missing value as its column's median."""
    X, y = raw(name, n_rows)
    X = as_numbers(X.add_prefix("x_"))
    return X.fillna(X.median()).to_numpy(), pd.factorize(y, sort=True)[
        0
    ] if name in OF_CLASSES else y.to_numpy(float)
