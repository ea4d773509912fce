"""The exported Python module gives the results of predict, to the last bit."""

import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from awkward_trees import (
    KINDS,
    forest_of,
    huge_forest,
    invented,
    probing_rows,
    staircase,
    trees_of,
    with_costs,
)

from fasttree import CARTClassifier, CARTRegressor, ID3Classifier


def module_of(tree):
    namespace = {}
    exec(tree.to_python(), namespace)
    return namespace


def assert_equals_predict(tree, frame):
    module, rows = module_of(tree), frame.to_dict("records")
    assert [module["predict"](row) for row in rows] == tree.predict(frame).tolist()
    if tree.classes is not None:
        assert [list(module["predict_proba"](row).values()) for row in rows] == tree.predict_proba(
            frame
        ).tolist()


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_row_gets_the_result_of_predict(kind):
    for seed, tree in enumerate(trees_of(kind, 4)):
        assert_equals_predict(tree, probing_rows(tree, 100, seed))


@pytest.mark.parametrize("missing", ["learn", "fractional"])
def test_a_lone_leaf_and_a_very_deep_tree(missing):
    for tree in (invented(missing, 3, 0, n_tests=0), staircase(5000, missing, 0)):
        assert_equals_predict(tree, probing_rows(tree, 8))


NOON = datetime.datetime(2020, 1, 1, 12)
MISSING_VALUES = [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT"), Decimal("NaN")]
MOMENTS = [NOON + datetime.timedelta(microseconds=n) for n in (-12 * 3600 * 10**6, 0, 1, 1000, 10**6)]
SAME_MOMENTS = [
    NOON.date(),
    np.datetime64(NOON, "ns") + 1999,
    np.datetime64("2020-01-01"),
    pd.Timestamp("2020-01-01 14:00:00.000001+02:00"),
    NOON.replace(tzinfo=datetime.UTC),
    "2020-01-01",
    "2020-01-01T00:00:00",
    "2020-01-01 12:00:00.001Z",
    "2020-01-01T14:00:00.000001+02:00",
]


@pytest.mark.parametrize(
    ("fitted", "is_category", "given"),
    [
        (
            [0.1, 0.1 + 1e-9, 1, 2, 60],
            False,
            [np.float32(0.1), Decimal("0.1"), True, np.int8(2), pd.Timedelta("1min")],
        ),
        ([1, 2.5, 2**60, 2**60 + 1], True, [1.0, True, np.float32(2.5), Decimal(2**60 + 1), 3]),
        (["007", "7", ""], True, [np.str_("7"), b"007", "new"]),
        (MOMENTS, False, SAME_MOMENTS),
        (MOMENTS, True, SAME_MOMENTS),
    ],
)
def test_raw_values_are_read_as_predict_one_reads_them(fitted, is_category, given):
    X = pd.DataFrame({"x": pd.Series(fitted, dtype=object)})
    tree = ID3Classifier(categorical_features=[is_category]).fit(X, np.arange(len(X))).tree_
    module = module_of(tree)
    for value in [*fitted, *given, *MISSING_VALUES]:
        expected = tree.predict_proba(pd.DataFrame({"x": pd.Series([value], dtype=object)}))[0].tolist()
        assert list(module["predict_proba"]({"x": value}).values()) == expected
        assert module["predict"]({"x": value}) == tree.predict_one({"x": value})


def test_the_wrong_kind_of_value_is_refused():
    tree = CARTClassifier().fit(pd.DataFrame({"age": [1, 2, 2], "town": ["a", "a", "b"]}), [0, 1, 2]).tree_
    predict = module_of(tree)["predict"]
    with pytest.raises(TypeError, match="'age' must hold a number"):
        predict({"age": "1", "town": "a"})
    with pytest.raises(TypeError, match="'town' must hold a text level"):
        predict({"age": 1, "town": 1})


def test_the_module_runs_without_any_package(tmp_path):
    path = tmp_path / "model.py"
    source = CARTClassifier().fit([[1], [9]], ["low", "高"]).tree_.to_python()
    path.write_text(source + "assert predict({'x0': 8}) == '高'\nprint('done')\n", encoding="utf-8")
    assert subprocess.check_output([sys.executable, "-I", "-S", path], text=True) == "done\n"


@pytest.mark.parametrize(
    ("member", "arguments"), [("to_python", []), ("to_onnx", []), ("to_sql", ["t"]), ("shap_values", [[[0]]])]
)
def test_several_outputs_are_refused_by_name(member, arguments):
    tree = CARTRegressor().fit([[0], [1]], [[0, 1], [2, 3]]).tree_
    with pytest.raises(ValueError, match=f"{member}.*outputs"):
        getattr(tree, member)(*arguments)


@pytest.mark.parametrize("missing_label", [0, 1])
def test_a_missing_value_goes_to_the_side_that_was_learned(missing_label):
    tree = CARTClassifier().fit([[1], [2], [8], [9], [np.nan]], [0, 0, 1, 1, missing_label]).tree_
    assert module_of(tree)["predict"]({"x0": None}) == missing_label


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_forest(n_classes):
    forest, module = forest_of(n_classes), {}
    exec(forest.to_python(), module)
    rows = probing_rows(forest.trees[0], 100)
    assert [module["predict"](row) for row in rows.to_dict("records")] == forest.predict(rows).tolist()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_forest_with_costs(n_classes):
    forest = with_costs(forest_of(n_classes))
    assert_equals_predict(forest, probing_rows(forest.trees[0], 100))


def test_the_mean_of_huge_values_is_finite():
    X, forest, means = huge_forest()
    assert forest.predict(X) == pytest.approx(means, rel=1e-14)
    assert_equals_predict(forest, X)
