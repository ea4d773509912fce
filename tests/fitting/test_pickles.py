"""Pickled estimators: those of the first release open whole, and today's hold little."""

import dataclasses
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shown import MODELS, mixed_table
from sklearn.base import clone, is_classifier

from fasttree import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ExtraTreesClassifier,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
)

RELEASED = Path(__file__).parents[1] / "data" / "estimators"
RECORDED = json.loads((RELEASED / "recorded.json").read_bytes())


def unpickled(model):
    return pickle.loads(pickle.dumps(model))


def globals_named(model):
    named = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    Listing(io.BytesIO(pickle.dumps(model))).load()
    return {name for name in named if not name.startswith("numpy.")}


def assert_holds_plain_data(model):
    model_class = f"{type(model).__module__}.{type(model).__name__}"
    parameters = globals_named(model.get_params())
    assert globals_named(model) - parameters == {model_class, "fasttree._storage.document.from_document"}


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_estimator_opens_whole(name):
    opened, expected = pickle.loads((RELEASED / f"{name}.pickle").read_bytes()), RECORDED[name]
    table = pd.read_csv(RELEASED / "table.csv")
    X, y = table[opened.feature_names_in_], table["label" if is_classifier(opened) else "amount"]
    assert getattr(opened, "categorical_split", "subset") == "subset"
    assert_holds_plain_data(opened)
    for model in (unpickled(opened), opened):
        assert model.predict(X).tolist() == pytest.approx(expected["predict"])
        assert [row.gain for row in model.split_table(X, y)] == pytest.approx(expected["gains"])
        if "pruning_table" in expected:
            assert [list(dataclasses.astuple(row)) for row in model.pruning_table_] == expected[
                "pruning_table"
            ]
            assert model.ccp_alpha_ == expected["ccp_alpha"]
    assert clone(opened).fit(X, y).predict(X).tolist() == opened.fit(X, y).predict(X).tolist()


def test_a_released_estimator_that_was_never_fitted_fits():
    model = pickle.loads((RELEASED / "unfitted.pickle").read_bytes())
    assert (model.max_depth, model.categorical_split) == (2, "subset")
    assert model.fit([[0], [1]], ["a", "b"]).predict([[1]]).tolist() == ["b"]


@pytest.mark.parametrize("form", [pd.DataFrame, np.array])
@pytest.mark.parametrize("name", MODELS)
def test_an_unpickled_estimator_weighs_the_same_splits(name, form):
    X, y = mixed_table(0, 0.1)
    rng = np.random.default_rng(0)
    X = X.drop(columns="day").assign(noise=rng.choice(list("abcdefgh"), len(X)))
    X["size"] = pd.Categorical(rng.choice(["S", "M", "L"], len(X)), ["S", "M", "L", "XL"], ordered=True)
    X = form(X.assign(constant="the same"))
    model = clone(MODELS[name]).set_params(max_depth=2).fit(X, y)
    again = unpickled(model)
    assert again.tree_.model.abridged
    assert_holds_plain_data(model)
    assert str(again.tree_) == str(model.tree_)
    for node in range(3):
        assert again.split_table(X, y, node) == model.split_table(X, y, node)


def test_the_search_is_that_of_the_fit_whatever_happens_later():
    X, y = np.arange(40.0)[:, None], np.arange(40) >= 3
    random = np.random.RandomState(0)
    model = CARTClassifier(min_samples_leaf=0.25, splitter="random", random_state=random).fit(X, y)
    model.set_params(min_samples_leaf=1, criterion="entropy")
    state = pickle.dumps(random)
    for each in (model, unpickled(model)):
        [row] = each.split_table(X[:24], y[:24])
        assert (row.threshold, row.branches[0].impurity) == (9.5, pytest.approx(2 * 0.3 * 0.7))
    assert pickle.dumps(random) == state


def test_a_pickled_forest_names_no_private_class():
    model = RandomForestRegressor(2, max_features="oob").fit([[0], [1], [2]], [0, 1, 2])
    assert {name for name in globals_named(model) if "._" in name} == {
        "fasttree._storage.document.from_document"
    }
    np.testing.assert_array_equal(unpickled(model).estimators_samples_, model.estimators_samples_)


def test_declared_classes_still_count_in_c45():
    X, y = np.arange(300.0)[:, None], np.where(np.arange(300) < 5, "a", "b")
    declared = unpickled(C45Classifier().fit(X, pd.Categorical(y, list("abcdefghij"))))
    assert declared.split_table(X, y)[0].branches[0].weight == 5
    assert C45Classifier().fit(X, y).split_table(X, y)[0].branches[0].weight == 15  # 300 / 2 classes / 10


def test_a_cross_validated_pickle_holds_nothing_for_each_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 2))
    model = CARTRegressor(ccp_alpha="cv", cv=3).fit(X, 3 * (X[:, 0] > 0) + rng.normal(size=len(X)))
    whole, kept = model.pruning_table_, unpickled(model).pruning_table_
    assert len(whole) > 3000
    assert len(pickle.dumps(model)) < 30_000
    assert_holds_plain_data(model)
    assert {*whole[-200:], whole[0]} < set(kept) < set(whole)


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        CARTClassifier(class_weight="balanced", costs={(0, 1): 2}, ccp_alpha="cv", cv=2),
        C45Classifier(class_weight="balanced"),
        ID3Classifier(),
        RandomForestClassifier(3, class_weight={0: 1, 1: 9}, warm_start=True),
        RandomForestClassifier(3, class_weight="balanced_subsample", min_samples_split="oob"),
        RandomForestRegressor(3, max_features="oob"),
        ExtraTreesClassifier(3, class_weight="balanced"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_no_pickle_or_file_grows_with_the_rows(model, has_weights, tmp_path):
    def sizes(n_rows):
        rng = np.random.default_rng(0)
        X = pd.DataFrame({"x": rng.normal(size=n_rows), "kind": rng.choice(["a", "b"], n_rows)})
        y, weights = (X["x"] > 1).astype(int), rng.random(n_rows) if has_weights else None
        takes_groups = has_weights and getattr(model, "bootstrap", hasattr(model, "cv"))
        groups = {"groups": np.arange(n_rows) // 2} if takes_groups else {}
        fitted = clone(model).set_params(max_depth=1).fit(X, y, weights, **groups)
        if getattr(model, "warm_start", False):
            fitted.set_params(n_estimators=5).fit(X[::-1], y[::-1], weights, **groups)
        saved = getattr(fitted, "forest_", None) or fitted.tree_
        for name in ("model.json", "model.npz"):
            saved.save(tmp_path / name)
        return np.array(
            [len(pickle.dumps(fitted)), *(path.stat().st_size for path in sorted(tmp_path.iterdir()))]
        )

    assert (sizes(20_000) - sizes(200)).max() < 1000  # a bit for each row would take 2,475 bytes


def test_a_pickle_says_that_it_lost_the_samples_of_weighted_rows():
    model = RandomForestClassifier(2, class_weight={0: 1, 1: 2}).fit([[0], [1], [2]], [0, 1, 1])
    with pytest.raises(AttributeError, match="no pickle keeps"):
        unpickled(model).estimators_samples_  # noqa: B018
    assert len(model.estimators_samples_) == 2
