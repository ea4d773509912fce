"""The forests and the edited tree that release 0.2.0 pickled and saved open whole."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fasttree

DATA = Path(__file__).parents[1] / "data"
RELEASED = DATA / "forests"
RECORDED = json.loads((RELEASED / "recorded.json").read_bytes())
TABLE = pd.read_csv(DATA / "estimators" / "table.csv")
X = TABLE.drop(columns=["amount", "label"])


def opened(name):
    return pickle.loads((RELEASED / f"{name}.pickle").read_bytes())


def assert_predicts_as_recorded(model, expected):
    assert model.predict(X[::4]).tolist() == pytest.approx(expected["predict"])
    if "predict_proba" in expected:
        np.testing.assert_allclose(model.predict_proba(X[::4]), expected["predict_proba"])


@pytest.mark.parametrize("suffix", ["json", "npz"])
@pytest.mark.parametrize("name", RECORDED)
def test_a_released_file_opens_whole(name, suffix):
    model = fasttree.load(RELEASED / f"{name}.{suffix}")
    assert_predicts_as_recorded(model, RECORDED[name])
    np.testing.assert_allclose(model.feature_importances, RECORDED[name]["importances"])


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_pickle_opens_whole(name):
    expected = RECORDED[name]
    for model in (opened(name), pickle.loads(pickle.dumps(opened(name)))):
        assert_predicts_as_recorded(model, expected)
        np.testing.assert_allclose(model.feature_importances_, expected["importances"])
        assert getattr(model, "oob_score_", None) == expected.get("oob_score")
        if "samples" in expected:
            assert [rows.tolist() for rows in model.estimators_samples_] == expected["samples"]


@pytest.mark.filterwarnings("ignore:Every tree drew")
def test_a_released_forest_grows_on():
    model = opened("warm_started")
    earlier = [tree.predict_proba(X) for tree in model.forest_.trees]
    model.set_params(n_estimators=9).fit(X, TABLE["label"])
    assert len(model.forest_.trees) == 9
    np.testing.assert_array_equal([tree.predict_proba(X) for tree in model.forest_.trees[:6]], earlier)


def test_a_released_tree_keeps_its_costs_when_it_is_edited_again():
    model = opened("forced_split").with_split(X, TABLE["label"], 1, "colour")
    is_cheaper = 4 * model.predict_proba(X)[:, 1] > model.predict_proba(X)[:, 0]
    assert model.predict(X).tolist() == np.where(is_cheaper, "yes", "no").tolist()
