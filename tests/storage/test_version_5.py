"""What format version 5 brought: a forest's kept targets, and its costs."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from common import penguins
from numpy.testing import assert_allclose

import fasttree
from fasttree._storage.checks import DamagedModel
from fasttree._storage.kept_arrays import KEPT_ARRAYS

MODELS = Path(__file__).parents[1] / "data" / "models"
INFINITY = {"float": "inf"}


def document_of(model, path):
    getattr(model, "forest_", getattr(model, "tree_", None)).save(path)
    return json.loads(path.read_bytes())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture(scope="module")
def kept():
    return fasttree.RandomForestRegressor(3, max_depth=2, keep_targets=True, random_state=0).fit(
        *penguins(False)
    )


@pytest.mark.parametrize("suffix", ["json", "npz", "pickle"])
def test_the_forests_of_version_5_open(suffix):
    X = pd.read_csv(MODELS.parent / "estimators" / "table.csv").drop(columns=["amount", "label"])[::4]
    expected = json.loads((MODELS / "version5_predictions.json").read_bytes())
    kept, costly = (
        pickle.loads(path.read_bytes()) if suffix == "pickle" else fasttree.load(path)
        for path in (MODELS / f"version5_{name}.{suffix}" for name in ("kept_targets", "costs"))
    )
    assert_allclose(kept.predict(X), expected["mean"])
    assert_allclose(kept.predict_quantiles(X, [0.1, 0.5, 0.9]), expected["quantiles"])
    assert_allclose(kept.predict_interval(X, 0.6), expected["intervals"])
    assert_allclose(costly.predict_proba(X), expected["probabilities"])
    assert costly.predict(X).tolist() == expected["labels"]
    assert getattr(costly, "forest_", costly).model.class_weights[0].tolist() == [1, 2]


def test_only_a_forest_that_needs_version_5_has_it(kept, path):
    plain = document_of(fasttree.RandomForestRegressor(2, max_depth=1).fit(*penguins(False)), path)
    assert plain["version"] == 3
    assert not plain.keys() & KEPT_ARRAYS.keys()
    document = document_of(kept, path)
    assert (document["version"], document["requires"]) == (5, ["trees", "kept_targets"])
    costly = fasttree.RandomForestClassifier(2, costs={("Gentoo", "Adelie"): 9}).fit(*penguins(True))
    document = document_of(costly, path)
    assert (document["version"], document["requires"]) == (5, ["trees", "costs"])
    path.write_text(json.dumps(document | {"version": 4}))
    with pytest.raises(DamagedModel, match="needs version 5"):
        fasttree.load(path)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("version", lambda _: 4, "kept_targets needs version 5"),
        ("kept_target", lambda old: [*old[:-1], INFINITY], "kept_target must be finite"),
        ("kept_target", lambda old: old[::-1], "kept_target must ascend"),
        ("kept_target", lambda old: old[:-1], "kept_rank is out of range"),
        ("kept_target", lambda _: [], "kept_rank is out of range"),
        ("kept_size", lambda old: old[:-1], "as long as parent"),
        ("kept_size", lambda old: [*old[:-1], 0], "positive at a leaf"),
        ("kept_size", lambda old: [1, *old[1:]], "0 at any other node"),
        ("kept_size", lambda old: [-1, *old[1:]], "0 at any other node"),
        ("kept_size", lambda old: [*old[:-1], 2**31 - 1], "as long as kept_size says"),
        ("kept_rank", lambda old: [-1, *old[1:]], "kept_rank is out of range"),
        ("kept_rank", lambda old: [old[1], *old[1:]], "must ascend within a leaf"),
        ("kept_rank", lambda old: [0.5, *old[1:]], "wrong type"),
        ("kept_weight", lambda old: old[1:], "as long as kept_size says"),
        ("kept_weight", lambda old: [0, *old[1:]], "positive and finite"),
        ("kept_weight", lambda old: [*old[:-1], INFINITY], "positive and finite"),
        ("kept_weight", lambda old: [1e9, *old[1:]], "must not fall within a leaf"),
        ("margin", lambda old: [*old[:-1], 2], "at most 1"),
        ("margin", lambda old: old[::-1], "margin must not fall"),
        ("margin", lambda _: None, "margin is missing"),
        ("margin_weight", lambda old: old[1:], "as long as margin"),
        ("margin_weight", lambda old: [0, *old[1:]], "must be positive"),
        ("margin_weight", lambda old: [1e308] * len(old), "finite sum"),
    ],
)
def test_damaged_targets_are_refused(name, change, reason, kept, path):
    document = document_of(kept, path)
    path.write_text(json.dumps(document | {name: change(document[name])}))
    with pytest.raises(DamagedModel, match=reason):
        fasttree.load(path)


def test_only_a_forest_of_one_output_of_numbers_keeps_targets(path):
    X, y = penguins(False)
    for model in (
        fasttree.CARTRegressor(max_depth=1).fit(X, y),
        fasttree.RandomForestRegressor(1, max_depth=1).fit(X, np.c_[y, y]),
        fasttree.RandomForestClassifier(1, max_depth=1).fit(X, y > 4000),
    ):
        document = document_of(model, path)
        requires = [*document.get("requires", []), "kept_targets"]
        path.write_text(json.dumps(document | {"version": 5, "requires": requires, "kept_targets": True}))
        with pytest.raises(DamagedModel, match="needs a forest of one output of numbers"):
            fasttree.load(path)


def test_an_archive_that_lacks_one_of_the_arrays_is_refused(kept, tmp_path):
    kept.forest_.save(path := tmp_path / "model.npz")
    with zipfile.ZipFile(path) as archive:
        members = {entry: archive.read(entry) for entry in archive.namelist() if entry != "kept_rank.npy"}
    with zipfile.ZipFile(path, "w") as archive:
        for entry, content in members.items():
            archive.writestr(entry, content)
    with pytest.raises(DamagedModel, match="kept_rank is missing"):
        fasttree.load(path)
