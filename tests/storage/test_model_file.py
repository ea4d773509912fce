"""Saving, loading and pickling: exact when all is well, and a clear refusal when it is not."""

import copy
import dataclasses
import json
import pickle
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from awkward_trees import ESTIMATORS, KINDS, build, invented, probing_rows, staircase, trees_of
from common import printed_by

import fasttree
from fasttree._data.schema import Column
from fasttree._model.levels import abridge
from fasttree._model.model import Model
from fasttree._storage.checks import DamagedModel
from fasttree._storage.node_checks import count_children

MODELS = Path(__file__).parents[1] / "data" / "models"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def assert_identical(tree, other):
    arrays = [
        (getattr(tree.model.nodes, f.name), getattr(other.model.nodes, f.name))
        for f in dataclasses.fields(tree.model.nodes)
    ]
    for a, b in arrays:
        assert (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
    for a, b in zip(tree.model.classes, other.model.classes, strict=True):
        assert (a.dtype, repr(a.tolist())) == (b.dtype, repr(b.tolist()))
    assert (repr(tree.model.schema), tree.model.criterion) == (
        repr(other.model.schema),
        other.model.criterion,
    )  # 1 is not True


def assert_round_trips(tree, path):
    tree.save(path)
    json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)
    tree.save(binary := path.with_suffix(".npz"))
    for again in (
        fasttree.load(path),
        fasttree.load(binary),
        pickle.loads(pickle.dumps(tree)),
        copy.deepcopy(tree),
    ):
        assert_identical(fasttree.Tree(abridge(tree.model)), again)


def document_of(tree, path):
    tree.save(path)
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_tree_comes_back_bit_for_bit(kind, path):
    for tree in trees_of(kind, 3):
        assert_round_trips(tree, path)
        rows, loaded = probing_rows(tree, 100), fasttree.load(path)
        assert np.array_equal(loaded.apply(rows), tree.apply(rows))
        assert np.array_equal(loaded.predict(rows), tree.predict(rows))
        assert (str(loaded), loaded.to_dot()) == (str(tree), tree.to_dot())


@pytest.mark.parametrize(
    "y",
    [
        *(np.array([0, 1], dtype) for dtype in ("?", "i1", ">i4", "f2", "f4", "O")),
        *(np.array(["a", "inf"], dtype) for dtype in ("U", "U9", "S", "O", "T")),
        np.array([0, 2**64 - 1], "u8"),
        np.array([0, 2**70], "O"),
        pd.Categorical([0.5, 1.5]),
        [[0, 5], [1, 7]],
    ],
    ids=repr,
)
def test_classes_keep_their_dtype(y, path):
    assert_round_trips(fasttree.CARTClassifier().fit([[0], [1]], y).tree_, path)


def test_odd_trees_come_back(path, monkeypatch):
    monkeypatch.setattr("fasttree._storage.model_file.BLOCK", 1000)
    columns = (Column("\ud800", "category", (True, -np.inf, 2**70, 0.5, "inf", "\0")), Column(0, "number"))
    odd = build([2, 0, 0], "learn", 0, np.random.default_rng(0), columns)
    schema = dataclasses.replace(
        odd.model.schema, columns=(*columns, Column("id", "ignored")), target="price"
    )
    for tree in (
        fasttree.Tree(Model(odd.model.trees, schema, (), "poisson")),
        invented("learn", 1, 0, n_tests=0),
        staircase(5000, "learn", 2),
        fasttree.CARTRegressor().fit([[0], [1]], [[-1e308, 1], [1e308, -0.0]]).tree_,
    ):
        assert_round_trips(tree, path)


@pytest.mark.parametrize(
    "name", [*(name for name in ESTIMATORS if "costs" not in name), "cart_several_outputs"]
)
def test_models_saved_by_the_first_release_still_predict_the_same(name):
    tree = fasttree.load(MODELS / f"{name}.json")
    recorded = json.loads((MODELS / "predictions.json").read_bytes())
    rows = pd.DataFrame(recorded["rows"])
    rows["day"] = pd.to_datetime(rows["day"])
    expected = recorded["models"][name]
    if tree.classes is None:
        assert tree.predict(rows) == pytest.approx(np.array(expected["predict"]), rel=1e-12)
    else:
        assert tree.predict(rows).tolist() == expected["predict"]
        assert tree.predict_proba(rows) == pytest.approx(np.array(expected["predict_proba"]), abs=1e-12)


def test_a_pickle_of_the_first_release_still_opens():
    assert_identical(pickle.loads((MODELS / "c45.pickle").read_bytes()), fasttree.load(MODELS / "c45.json"))


def test_a_model_of_version_2_opens():
    for tree in (
        fasttree.load(MODELS / "version2.json"),
        pickle.loads((MODELS / "version2.pickle").read_bytes()),
    ):
        assert tree.predict([["a", "x"], ["b", "x"], ["c", "y"]]).tolist() == ["yes", "no", "no"]
        assert "yes (50% of 4 rows, 75% by weight)" in str(tree)
        assert (tree.model.reading, tree.model.abridged) == ({"missing": ["-999"]}, {1})


def test_the_version_rises_only_for_what_a_reader_must_not_skip(path):
    tree = fasttree.CARTClassifier(class_weight="balanced").fit([[0], [1], [2]], [0, 1, 1], [1, 2, 3]).tree_
    assert document_of(tree, path)["version"] == 1
    document = document_of(fasttree.Tree(dataclasses.replace(tree.model, reading={"missing": ["-"]})), path)
    assert (document["version"], document["requires"]) == (2, ["reading"])
    path.write_text(json.dumps(document | {"requires": ["reading", "novelty"], "novelty": 1}))
    with pytest.raises(ValueError, match=r"needs 'novelty'.*Upgrade fasttree"):
        fasttree.load(path)


def test_no_level_is_stored_that_predicting_does_not_need(path):
    codes = [f"code{number}" for number in range(1000)]
    X = pd.DataFrame(
        {
            "email": [f"user{row % 100}@example.org" for row in range(400)],
            "code": pd.Categorical([codes[row // 20] for row in range(400)], codes),
        }
    )
    model = fasttree.CARTClassifier().fit(X, np.arange(400) >= 200)
    model.tree_.save(path)
    for stored in (path.read_bytes(), pickle.dumps(model)):
        assert (stored.count(b"example.org"), len(re.findall(rb"code\d", stored))) == (0, 20)
    assert fasttree.load(path).predict(X).tolist() == [False] * 200 + [True] * 200


def test_loading_and_predicting_import_no_heavy_package(path):
    staircase(2, "learn", 2).save(path)
    script = "import sys, fasttree; fasttree.load(sys.argv[1]).predict_one({'x': 1}); print(*sys.modules)"
    modules = printed_by(script, path)
    assert "fasttree.tree" in modules
    assert not {"sklearn", "scipy", "pandas", "sqlglot", "onnx"} & set(modules)


DAMAGE = [
    ("parent", [-1, 0, 0, 2, 99], "parent must come before"),
    ("parent", [-1, 2, 1, 2, 2], "parent must come before"),  # a cycle
    ("parent", [-1, 0, 0, 1, 1], "preorder"),
    ("parent", [-1, 0, 0, 2, 2**40], "out of range"),
    ("parent", [-1, 0, 0, 2, 2.5], "wrong type"),
    ("column", [0, 1], "column is out of range"),
    ("column", [-1, 0], "column is out of range"),
    ("gap_branch", [2, 0, 0, 0, 0], "gap_branch is out of range"),
    ("threshold", [0.0], "as long as column"),
    ("weight", [4, 0, 2, 1, 1], "positive"),
    ("test_start", [0, 2, 1, 2, 2, 2], "must not fall"),
    ("classes", [{"dtype": "<i8", "labels": [0]}], "count_class is out of range"),
    ("classes", [{"dtype": "<U1", "labels": ["ab", "c"]}], "of their dtype"),
    ("classes", [{"dtype": "<U99999999", "labels": list("abcdefgh")}], "too wide"),
    ("classes", [{"dtype": "|V8", "labels": [0, 1]}], "dtype"),
    ("format", "another", "not a fasttree model"),
    ("version", 6, "version 6.*Upgrade fasttree"),
    ("version", 2, "requires is missing"),
    ("class_weights", [[1.0]], "one for each class"),
    ("class_weights", [[1.0, -1.0]], "not negative"),
]


@pytest.mark.parametrize(("name", "value", "reason"), DAMAGE)
def test_damage_is_named(name, value, reason, path):
    path.write_text(json.dumps(document_of(staircase(2, "learn", 2), path) | {name: value}))
    with pytest.raises(ValueError, match=reason):
        fasttree.load(path)


@pytest.mark.parametrize(("name", "value", "reason"), [row for row in DAMAGE if row[0] != "format"])
def test_a_damaged_pickle_is_refused(name, value, reason):
    restore, (document,) = staircase(2, "learn", 2).__reduce__()
    if isinstance(document.get(name), np.ndarray) and np.array_equal(
        value, np.array(value).astype(document[name].dtype)
    ):
        value = np.array(value, document[name].dtype)

    class Damaged:
        def __reduce__(self):
            return restore, (document | {name: value},)

    with pytest.raises(ValueError, match=reason):
        pickle.loads(pickle.dumps(Damaged()))


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"\xff\xfe\x00", b"[" * 100_000, b'{"version": NaN}', b"9" * 5000]
)
def test_other_files_are_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=r"model\.json is damaged, or is not a fasttree model"):
        fasttree.load(path)


@pytest.mark.parametrize("instant", [-1e308, {"float": "-inf"}])
def test_a_date_outside_time_is_refused(instant, path):
    document = document_of(staircase(1, "learn", 2, kind="date"), path)
    path.write_text(json.dumps(document | {"below": [instant], "threshold": [instant]}))
    with pytest.raises(ValueError, match="a date is out of range"):
        fasttree.load(path)


def test_every_cut_off_file_is_refused(path):
    staircase(1, "learn", 2).save(path)
    content = path.read_bytes().rstrip()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="not complete"):
            fasttree.load(path)


def test_the_size_limit_holds_for_loading_and_for_saving(path, monkeypatch):
    staircase(2, "learn", 2).save(path)
    before = path.read_bytes()
    monkeypatch.setattr("fasttree._storage.model_file.MAX_FILE_BYTES", len(before) - 1)
    for call in (fasttree.load, staircase(3, "learn", 2).save):
        with pytest.raises(ValueError, match="passes the limit"):
            call(path)
    assert path.read_bytes() == before


def test_exactly_the_preorders_pass():
    passed = 0
    for parents in np.ndindex(1, 2, 3, 4, 5, 6):
        try:
            count_children(np.array([-1, *parents], np.int32))
            passed += 1
        except DamagedModel:
            pass
    assert passed == 132  # the Catalan number: the ordered trees of seven nodes


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    2**31,
    10**400,
    1e308,
    5e-324,
    "",
    "date",
    [],
    [0],
    {},
    {"float": "inf"},
]


def damage(document, rng):
    """Change, drop, copy or swap one value, at any depth."""
    owner, key = document, rng.choice(list(document))
    while owner[key] and isinstance(owner[key], list | dict) and rng.random() < 0.9:
        owner = owner[key]
        key = rng.choice(list(owner) if isinstance(owner, dict) else range(len(owner)))
    action = rng.random()
    if action < 0.1:
        del owner[key]
    elif action < 0.2 and isinstance(owner, list):
        owner.insert(key, owner[key])
    elif action < 0.4 and isinstance(owner, list):
        owner[key], owner[key - 1] = owner[key - 1], owner[key]
    elif action < 0.6 and type(owner[key]) is int:
        owner[key] += rng.choice([-1, 1])
    else:
        owner[key] = copy.deepcopy(rng.choice(ODD_VALUES))


def assert_sound(tree):
    """Every kernel and view runs, and the exported module, which checks its own indices, agrees with them."""
    rng = np.random.default_rng(0)
    pools = {"number": [0.0, 0.2, np.inf], "date": [np.datetime64("2020-01-01")], "ignored": []}
    columns = tree.model.schema.columns
    values = [[None, *pools.get(column.kind, column.levels)] for column in columns]
    rows = np.array([[pool[rng.integers(len(pool))] for pool in values] for _ in range(4)], object)
    module = {}
    exec(tree.to_python(), module)
    named = [dict(zip(tree.feature_names, row, strict=True)) for row in rows]
    assert tree.predict(rows).tolist() == [module["predict"](row) for row in named]
    assert tree.shap_values(rows).shape[:2] == rows.shape
    assert str(tree)


@pytest.mark.parametrize(("gaps", "n_classes"), [("any", 0), ("any", 4), ("surrogate", 2)])
def test_a_randomly_damaged_file_is_refused_or_is_a_sound_tree(gaps, n_classes, path):
    text = json.dumps(document_of(invented(gaps, n_classes, 1, n_tests=5), path))
    rng, refused = random.Random(0), 0
    for _ in range(400):
        document = json.loads(text)
        for _ in range(rng.choice([1, 1, 2])):
            damage(document, rng)
        path.write_text(json.dumps(document))
        try:
            tree = fasttree.load(path)
        except ValueError as error:
            assert isinstance(error, DamagedModel) or "Upgrade" in str(error)
            refused += 1
        else:
            assert_sound(tree)
    assert 200 < refused < 400


def test_a_loaded_tree_predicts_the_same(path):
    tree = invented("any", 4, 0)
    tree.save(path)
    rows = probing_rows(tree, 100)
    assert np.array_equal(fasttree.load(path).predict_proba(rows), tree.predict_proba(rows))


def test_a_level_that_looks_like_a_listed_one_is_kept():
    X = pd.DataFrame({"reply": pd.Categorical(["no", "yes"], ["Yes", "maybe", "no", "yes"])})
    tree = pickle.loads(pickle.dumps(fasttree.ID3Classifier().fit(X, [0, 1]).tree_))
    assert tree.model.schema.columns[0].levels == ("Yes", "no", "yes")
    assert tree.predict(X).tolist() == [0, 1]
