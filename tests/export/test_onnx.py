"""The ONNX export equals predict on onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from awkward_trees import (
    KINDS,
    build,
    complete,
    forest_of,
    huge_forest,
    invented,
    probing_rows,
    staircase,
    trees_of,
    with_costs,
)

from fasttree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from fasttree._data.schema import Column


def run(model, rows):
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    if isinstance(rows, np.ndarray):
        return session.run(None, {"X": rows})
    feeds, rows = {}, rows.rename(columns=str)
    for given in session.get_inputs():
        column = rows[given.name]
        if given.type == "tensor(string)":
            missing = session.get_modelmeta().custom_metadata_map[f"gap:{given.name}"]
            feeds[given.name] = column.fillna(missing).to_numpy(object)
        elif given.type == "tensor(int64)":
            feeds[given.name] = column.to_numpy("datetime64[us]").view(np.int64)
        else:
            feeds[given.name] = column.astype(float).to_numpy()
    return session.run(None, feeds)


def assert_equals_predict(tree, rows):
    prediction, *probabilities = run(tree.to_onnx(), rows)
    if tree.classes is None:
        assert prediction == pytest.approx(tree.predict(rows), abs=1e-13, rel=0)
    else:
        assert prediction.tolist() == tree.predict(rows).tolist()
        assert probabilities[0] == pytest.approx(tree.predict_proba(rows), abs=1e-13, rel=0)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_row_gets_the_result_of_predict(kind):
    for seed, tree in enumerate(trees_of(kind, 4)):
        assert_equals_predict(tree, probing_rows(tree, 200, seed))


@pytest.mark.parametrize("missing", ["learn", "fractional"])
def test_a_lone_leaf_and_a_very_deep_tree(missing):
    for tree in (invented(missing, 3, 0, n_tests=0), staircase(900, missing, 0), staircase(2000, missing, 2)):
        assert_equals_predict(tree, probing_rows(tree, 8))


@pytest.mark.parametrize("missing", ["learn", "fractional"])
@pytest.mark.parametrize("width", [4, 100])
def test_no_rows(missing, width):
    tree = invented(missing, width, 0)
    assert [result.shape for result in run(tree.to_onnx(), probing_rows(tree, 0))] == [(0,), (0, width)]


@pytest.mark.parametrize(
    ("missing", "operator"), [("learn", "TreeEnsembleRegressor"), ("fractional", "Loop")]
)
def test_the_size_follows_the_tree_and_not_its_classes(missing, operator):
    few, many = (
        build(complete(8), missing, n_classes, np.random.default_rng(0), (Column("x", "number"),))
        for n_classes in (2, 1000)
    )
    assert operator in {node.op_type for node in many.to_onnx().graph.node}
    assert many.to_onnx().ByteSize() < 2 * few.to_onnx().ByteSize()
    assert_equals_predict(many, probing_rows(many, 50))


def test_a_tree_of_whole_rows_uses_the_tree_operator_and_loses_no_digit():
    X = 1 + np.arange(50.0)[:, None] * 2.0**-52
    y = np.random.default_rng(0).normal(size=50)
    model = CARTRegressor().fit(X, y).tree_.to_onnx()
    assert "TreeEnsembleRegressor" in {node.op_type for node in model.graph.node}
    assert run(model, X)[0].tolist() == y.tolist()


@pytest.mark.parametrize("estimator", [CARTClassifier, C45Classifier])
@pytest.mark.parametrize("categories", ["auto", [1]])
def test_a_tree_fitted_on_an_array_takes_one_matrix(estimator, categories):
    rng = np.random.default_rng(0)
    X = rng.choice([-0.0, 0, 1, 2, 3, np.nan], (200, 3))
    y = np.nansum(X[:, 1:], axis=1) % 3 == 0
    assert_equals_predict(estimator(categorical_features=categories).fit(X, y).tree_, np.vstack([X, X + 0.5]))


@pytest.mark.parametrize("labels", [np.array([3, 7], np.uint8), [2**63, 2**63 + 1], [1.0, 2.0], [b"a", b"b"]])
def test_kinds_of_label(labels):
    X = np.array([[0.0], [1.0]])
    expected = [label.decode() if isinstance(label, bytes) else label for label in labels]
    assert run(CARTClassifier().fit(X, np.array(labels)).tree_.to_onnx(), X)[0].tolist() == expected


@pytest.mark.parametrize("fitted_as", [np.float32, np.float64])
def test_a_level_is_the_same_in_either_precision(fitted_as):
    X = np.array([[0.1], [0.7], [2.5]])
    tree = ID3Classifier(categorical_features=[0]).fit(X.astype(fitted_as), range(3)).tree_
    assert run(tree.to_onnx(), np.vstack([X, X.astype(np.float32)]))[0].tolist() == [0, 1, 2] * 2


def test_columns_may_have_the_names_of_outputs_and_of_inner_values():
    X = pd.DataFrame({"prediction": [1, 2], "probabilities": [1, 1], "_0": [3, 3], "_7": [0, 0]})
    tree = ID3Classifier().fit(X, ["a", "b"]).tree_
    assert [output.name for output in tree.to_onnx().graph.output] == ["prediction_", "probabilities_"]
    assert_equals_predict(tree, X)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ([Column(1, "number"), Column("1", "number")], "a name that is its own"),
        ([Column("", "number")], "is not empty"),
        ([Column("a", "category", (1, "1"))], "'a' has levels"),
        ([Column("a", "category", (2**60, 2**60 + 1))], "'a' has levels"),
        ([Column("a", "category", (1, 10**400))], "'a' has levels"),
    ],
)
def test_what_onnx_cannot_hold_is_refused(columns, reason):
    with pytest.raises(ValueError, match=reason):
        build([2, 0, 0], "learn", 2, np.random.default_rng(0), tuple(columns)).to_onnx()


@pytest.mark.parametrize("n_classes", [0, 1, 2, 4])
def test_a_forest(n_classes):
    forest = forest_of(n_classes)
    assert_equals_predict(forest, probing_rows(forest.trees[0], 200))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_forest_with_costs(n_classes):
    forest = with_costs(forest_of(n_classes))
    assert_equals_predict(forest, probing_rows(forest.trees[0], 100))


def test_the_mean_of_huge_values_is_finite():
    X, forest, means = huge_forest()
    assert run(forest.to_onnx(), X)[0] == pytest.approx(means, rel=1e-14)
