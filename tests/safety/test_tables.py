"""Seeded odd tables under random mixes of parameters. The checked build runs these for memory faults."""

import os
import pickle
import subprocess
import sys
from dataclasses import fields
from functools import partialmethod
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier

from fasttree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, ID3Regressor
from fasttree._grow import dispatch
from fasttree._grow.problem import PATHS, Policy

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

HAS_TWO_BUILDS = dispatch.suits_avx2("fasttree._grow", "grower")
SEEDS = range(int(os.environ.get("FASTTREE_SEEDS", "30")))
EXTREMES = [-np.inf, -1.7e308, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1e-300, 1.0, 1.7e308, np.inf]

NUMBERS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.normal(size=n).astype(np.float32),
    lambda rng, n: np.sort(rng.standard_cauchy(n) ** 9),
    lambda rng, n: rng.integers(rng.choice([1, 2, 255, 256, 257]), size=n),
    lambda rng, n: rng.choice(EXTREMES, n),
    lambda rng, n: rng.uniform(-1, 1, n) * rng.choice([1e-320, 1e-307, 1.7e308]),
    lambda rng, n: 1 + rng.integers(500, size=n) * 2.0**-52,
    lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.05),
]
OTHERS = [
    lambda rng, n: rng.integers(rng.choice([1, 2, 12, 13, 255, 256, 300]), size=n).astype(str),
    lambda rng, n: pd.Categorical(rng.integers(7, size=n), range(9, -1, -1), ordered=rng.random() < 0.5),
    lambda rng, n: pd.array(rng.random(n) < 0.5, "boolean"),
    lambda rng, n: pd.to_datetime(rng.integers(10**9, size=n), unit="s"),
]
AMOUNTS = [
    lambda rng, signal: signal,
    lambda rng, signal: np.round(signal),
    lambda rng, signal: signal * rng.choice([1e-300, 1e-30, 1e150, 1e300]),
    lambda rng, signal: signal + 1e12,
    lambda rng, signal: np.exp(10 * signal),
]
WEIGHTS = [
    lambda rng, n: None,
    lambda rng, n: None,
    lambda rng, n: np.append(1, rng.integers(3, size=n - 1)),
    lambda rng, n: rng.random(n) * rng.choice([1e-200, 1, 1e160]),
    lambda rng, n: 10 ** rng.uniform(-30, 30, n),
]

ANY = {"max_depth": [1, 3, 10**12]}
ID3 = ANY | {"min_samples_split": [3, 10**12], "min_gain": [1e-300, 0.05]}
CART = ANY | {
    "splitter": ["random"],
    "min_samples_split": [5, 0.3, 1.0],
    "min_samples_leaf": [2, 0.2, 10**12],
    "min_weight_fraction_leaf": [0.01, 0.5],
    "max_features": [1, "sqrt", 0.5],
    "max_leaf_nodes": [2, 20, 10**12],
    "min_impurity_decrease": [1e-3],
    "ccp_alpha": [1e-300, 0.01, "cv"],
    "ccp_risk": ["error"],
    "categorical_split": ["one_vs_rest"],
    "missing": ["surrogate"],
}
SETTINGS = {
    ID3Classifier: ID3 | {"criterion": ["gini"], "class_weight": ["balanced"]},
    ID3Regressor: ID3 | {"criterion": ["squared_error"]},
    C45Classifier: ANY
    | {
        "variant": ["textbook"],
        "min_cases": [1, 7.5, 1e12],
        "prune": [False],
        "confidence": [1e-9, 0.5],
        "subtree_raising": [False],
        "class_weight": ["balanced"],
    },
    CARTClassifier: CART | {"criterion": ["entropy"], "class_weight": ["balanced"]},
    CARTRegressor: CART | {"criterion": ["poisson", "absolute_error"]},
}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def odd_frame(rng, n_rows, makers):
    """Columns of many kinds, with a few missing values, many, or nothing else."""
    columns = [pd.Series(pick(rng, makers)(rng, n_rows)) for _ in range(rng.integers(1, 6))]
    holed = [column.mask(rng.random(n_rows) < rng.choice([0, 0, 0, 0.1, 0.6, 1])) for column in columns]
    return pd.concat(holed, axis=1)


def odd_problem(estimator, seed):
    """A model, and the arguments of its fit."""
    rng = np.random.default_rng([seed, list(SETTINGS).index(estimator)])
    settings = {
        name: pick(rng, values) for name, values in SETTINGS[estimator].items() if rng.random() < 0.25
    }
    model, is_cart = estimator(**settings), estimator in (CARTClassifier, CARTRegressor)
    n_rows, only_numbers = rng.choice([1, 2, 3, 13, 64, 257, 700, 2500]), rng.random() < 0.4
    X = odd_frame(rng, n_rows, NUMBERS if only_numbers else NUMBERS + OTHERS)

    n_outputs = rng.choice([1, 1, 1, 3]) if is_cart else 1
    ranks = pd.factorize(X[0], sort=True)[0][:, None]
    signal = np.sin(7 * ranks / (ranks.max() + 2)) + rng.normal(size=(n_rows, n_outputs)) * rng.choice(
        [0, 0.5]
    )
    n_classes = rng.choice([1, 2, 2, 3, 40, 300])
    y = np.floor(signal * 300) % n_classes if is_classifier(model) else pick(rng, AMOUNTS)(rng, signal)
    if settings.get("ccp_alpha") == "cv" and not 1e-152 < np.abs(y).max() < 1e152:
        model.set_params(ccp_alpha=0.0)  # it would be refused
    if settings.get("criterion") == "poisson":
        y = np.abs(y)
        y[0] += y.max() or 1

    if is_cart:
        model.set_params(random_state=seed, cv=3)
        if only_numbers and n_outputs == 1 and (len(np.unique(y)) == 2 or not is_classifier(model)):
            model.set_params(monotonic_cst=pick(rng, [None, rng.integers(-1, 2, X.shape[1])]))
    if only_numbers:
        X = pick(rng, [np.array, np.ascontiguousarray, sparse.csr_array, sparse.csc_matrix])(
            X.to_numpy(float)
        )
    return model, (X, y if n_outputs > 1 else y[:, 0], pick(rng, WEIGHTS)(rng, n_rows))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("estimator", SETTINGS)
def test_an_odd_table_gives_a_sound_tree(estimator, seed, monkeypatch):
    path = [None, *PATHS][seed % (len(PATHS) + 1)]
    monkeypatch.setattr(Policy, "__init__", partialmethod(Policy.__init__, path=path))
    model, (X, y, weights) = odd_problem(estimator, seed)
    tree = model.fit(X, y, weights).tree_
    predicted = tree.predict(X)

    assert_array_equal(pickle.loads(pickle.dumps(tree)).predict(X), predicted)  # unpickling checks each node
    slack = 1e-12 * np.abs(y).max()
    assert ((y.min(axis=0) - slack <= predicted) & (predicted <= y.max(axis=0) + slack)).all()
    assert tree.prune(n_leaves=3).n_leaves <= 3
    assert tree.prune(validation=(X, y)).n_leaves <= tree.n_leaves
    assert model.feature_importances_.sum() in (0, pytest.approx(1))
    assert {row.feature for row in model.split_table(X, y)} <= set(tree.feature_names)
    if y.ndim == 1:
        answers = tree.predict_proba(X[:5]) if is_classifier(model) else predicted[:5]
        explained = tree.shap_values(X[:5]).sum(axis=1) + tree.expected_value
        assert_allclose(explained, answers, atol=1e-9 * (1 if is_classifier(model) else np.abs(y).max()))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_cross_validation_refuses_errors_that_cannot_be_squared(scale):
    with pytest.raises(ValueError, match="Scale y"):
        CARTRegressor(ccp_alpha="cv").fit(np.arange(20)[:, None], np.arange(20) // 10 * scale)


def test_cross_validation_takes_a_variance_too_small_to_invert():
    X = np.arange(100_000)[:, None]
    y = (X[:, 0] < 4) * 1.1e-152
    assert CARTRegressor(ccp_alpha="cv", cv_se=0, random_state=0).fit(X, y).predict([[0]]) == 1.1e-152


@pytest.mark.skipif(not HAS_TWO_BUILDS, reason="only the baseline grower runs here")
@pytest.mark.parametrize("estimator", SETTINGS)
def test_both_builds_of_the_grower_agree_to_the_bit(estimator, monkeypatch):
    start = Policy.__init__

    def fit_with(build, model, given):
        kernels = import_module(f"fasttree._grow.{build}")
        for user in ("coding.CodedTable", "grow.Job", "grow.Worker", "thread_pool.Worker"):
            monkeypatch.setattr(f"fasttree._grow.{user}", getattr(kernels, user.partition(".")[2]))
        return clone(model).fit(*given).tree_.model.nodes

    for seed in SEEDS:
        monkeypatch.setattr(
            Policy, "__init__", partialmethod(start, path=[None, *PATHS][seed % (len(PATHS) + 1)])
        )
        plain, wide = (fit_with(build, *odd_problem(estimator, seed)) for build in ("grower", "grower_avx2"))
        for field in fields(plain):
            assert_array_equal(
                getattr(wide, field.name), getattr(plain, field.name), f"{field.name}, {seed=}"
            )


@pytest.mark.skipif(not HAS_TWO_BUILDS, reason="only the baseline grower runs here")
@pytest.mark.parametrize(("baseline", "build"), [("", "grower_avx2"), ("1", "grower")])
def test_a_variable_forces_the_baseline_grower(baseline, build):
    program = "from fasttree._grow.grow import Worker; print(Worker.__module__)"
    environment = os.environ | {"FASTTREE_BASELINE": baseline}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.strip() == f"fasttree._grow.{build}"
