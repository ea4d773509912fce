"""Tools built on scikit-learn's trees take `to_sklearn()` and agree with us."""

import re

import dtreeviz
import numpy as np
import pytest
import shap
import treelite
from common import FORESTS
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeRegressor, plot_tree

from fasttree import CARTClassifier, CARTRegressor


def outputs(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def test_shap(model, new_rows):
    X, explainer = new_rows[:60], shap.TreeExplainer(model.to_sklearn())
    values = explainer.shap_values(X)
    assert_allclose(values.sum(axis=1) + explainer.expected_value, outputs(model, X), atol=1e-9)
    fitted = model.forest_ if hasattr(model, "forest_") else model.tree_
    assert_allclose(values, fitted.shap_values(X), atol=1e-9)


def outputs_by_skl2onnx(estimator, X):
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)  # 1.20 fails on scikit-learn 1.10
    graph = skl2onnx.to_onnx(
        estimator, X[:1], options={"zipmap": False} if is_classifier(estimator) else None
    )
    return InferenceSession(graph.SerializeToString()).run(None, {"X": X})[-1].squeeze()


def test_skl2onnx(model, new_rows):
    X = new_rows[~np.isnan(new_rows).any(axis=1)]
    assert_allclose(outputs_by_skl2onnx(model.to_sklearn(), X), outputs(model, X), atol=1e-5)


def test_skl2onnx_treats_missing_values_as_in_a_tree_of_scikit_learn():
    """Release 1.20 sends them all right, which is wrong for both trees."""
    X, y = np.array([[0], [1], [2], [np.nan]], np.float32), [5, 7, 7, 5]
    ours, theirs = CARTRegressor().fit(X, y).to_sklearn(), DecisionTreeRegressor().fit(X, y)
    assert_array_equal(outputs_by_skl2onnx(ours, X), outputs_by_skl2onnx(theirs, X))


@pytest.mark.parametrize("kind", FORESTS)  # it imports no single tree of scikit-learn's
def test_treelite(kind, table, new_rows):
    model = kind(5, random_state=0).fit(*table[:2])
    results = treelite.gtil.predict(treelite.sklearn.import_model(model.to_sklearn()), new_rows)
    assert_allclose(results.squeeze(), outputs(model, new_rows), atol=1e-5)


def test_plot_tree(table):
    model = CARTClassifier(max_depth=2).fit(*table[:2])
    boxes = plot_tree(model.to_sklearn(), filled=True, ax=FigureCanvasAgg(Figure()).figure.subplots())
    drawn = re.findall(r"samples = (\d+)", " ".join(box.get_text() for box in boxes))
    assert list(map(int, drawn)) == model.decision_path(table[0]).sum(axis=0).tolist()[0]


@pytest.mark.parametrize("estimator", [CARTClassifier(max_depth=3), CARTRegressor(max_depth=3)])
def test_dtreeviz(estimator, table):
    X, classes, amounts = table
    X, y = np.nan_to_num(X), classes if is_classifier(estimator) else amounts  # it refuses NaN for any tree
    names = {"feature_names": list("abcd"), "target_name": "y"}
    shadow = dtreeviz.model(estimator.fit(X, y).to_sklearn(), X, y, **names).shadow_tree
    leaves = estimator.apply(X)
    assert sorted(leaf.id for leaf in shadow.leaves) == np.unique(leaves).tolist()
    for leaf in shadow.leaves:
        assert_array_equal(leaf.samples(), np.flatnonzero(leaves == leaf.id))
        assert_allclose(leaf.prediction(), estimator.predict(X[leaf.samples()]))
