"""Run on each platform by `make platforms`, once save_models.py has run on all of them."""

import json
import pickle
import sys

import numpy as np
import pytest
from common import ROOT
from numpy._core._multiarray_umath import __cpu_features__
from numpy.testing import assert_allclose, assert_array_equal
from save_models import SMALL, estimators, make_table, outputs

import fasttree

MODELS = ROOT / "build" / "models"
NAMES = [name for name, *_ in estimators()]
ROWS = make_table(SMALL)[0]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("platform", ["arm", "windows"])
def test_the_model_is_that_of_x86_64_linux(platform, name):
    found, expected = (json.loads((MODELS / at / f"{name}.json").read_bytes()) for at in (platform, "linux"))
    if expected["criterion"] in ("entropy", "poisson"):  # each C library rounds its logarithms in its own way
        assert_allclose(found.pop("impurity"), expected.pop("impurity"), rtol=1e-13, atol=1e-14)
    assert found == expected


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("platform", ["linux", "arm", "windows"])
def test_the_files_open_and_predict_as_on_x86_64_linux(platform, name):
    saved = MODELS / platform
    models = [fasttree.load(saved / f"{name}.{suffix}") for suffix in ("json", "npz")]
    for model in (*models, pickle.loads((saved / f"{name}.pickle").read_bytes())):
        assert_array_equal(outputs(model, ROWS), np.load(MODELS / "linux" / f"{name}.npy"))


def test_the_avx2_grower_runs_wherever_it_can():
    fasttree.CARTRegressor().fit([[0], [1]], [0, 1])
    is_loaded = any(name.startswith("fasttree") and name.endswith("_avx2") for name in sys.modules)
    assert is_loaded == all(map(__cpu_features__.get, ("AVX2", "BMI", "BMI2")))
