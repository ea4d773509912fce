"""The explanation of one row."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_matrix
from shown import MODELS, deepest_tree, mixed_table, recombined
from sklearn.base import clone, is_classifier

from fasttree import CARTClassifier, CARTRegressor, ID3Classifier, ID3Regressor


@pytest.mark.parametrize("name", MODELS)
def test_the_steps_are_the_decision_path_and_add_up_to_the_answer(name):
    X, y = mixed_table(6, 0.15)
    model = clone(MODELS[name]).fit(X, y)
    X = recombined(X, 7)[:60].replace({"town": {"p": "new"}})
    nodes = model.tree_.nodes
    answers = model.predict_proba(X)[:, 0] if is_classifier(model) else model.predict(X)
    paths = model.decision_path(X)
    for at, row in enumerate(X.to_dict("records")):
        explanation = model.tree_.explain(row)
        assert {0, *(step.node for step in explanation)} == set(paths[at].indices)
        assert explanation.prediction == model.predict(X[at : at + 1])[0]
        ends = [(step.share, nodes[step.node]) for step in explanation if step.outcome]
        if is_classifier(model):
            parts = [share * (end.classes[0] == 0) * end.class_weights[0] / end.weight for share, end in ends]
            assert explanation.probabilities[0] == pytest.approx(answers[at])
        else:
            parts = [share * end.prediction for share, end in ends]
        assert sum(parts) == pytest.approx(answers[at])


def test_a_divided_row():
    tree = ID3Regressor().fit(pd.DataFrame({"a": ["p", "q", "q", "q"]}), [10, 2, 2, 2]).tree_
    assert str(tree.explain({"a": None})).splitlines() == [
        "Predicted 4, a weighted average of 2 outcomes, because:",
        "  - [1] a = p (it is missing; 25% of the row comes this way) → 10 (1 row)",
        "  - [2] a = q (it is missing; 75% of the row comes this way) → 2 (3 rows)",
    ]


def test_a_new_level():
    X, y = pd.DataFrame({"a": ["p", "q", "q"]}), ["no", "yes", "yes"]
    assert "a = any other level (it is z) → yes" in str(ID3Classifier().fit(X, y).tree_.explain({"a": "z"}))
    [step] = CARTClassifier().fit(X, y).tree_.explain({"a": "z"})
    assert (step.test, step.value, step.reason) == (
        "a = q",
        "z",
        "levels that are rare or new here go this way",
    )


def test_a_surrogate_is_named():
    X = pd.DataFrame({"a": range(6), "b": range(10, 16)})
    [step] = (
        CARTClassifier(missing="surrogate").fit(X, [0, 0, 0, 1, 1, 1]).tree_.explain({"a": None, "b": 11})
    )
    assert step.reason == "the surrogate b <= 12.5 holds"


def test_a_row_may_come_in_any_form():
    X, y = mixed_table(8, 0)
    tree = CARTClassifier(max_depth=5).fit(X, y).tree_
    explanation = tree.explain(X.iloc[0].to_dict())
    backwards = X.iloc[:1, ::-1]
    for row in (backwards, backwards.iloc[0], pl.from_pandas(backwards), list(X.iloc[0]), X[:1].to_numpy()):
        assert str(tree.explain(row)) == str(explanation)
    assert str(pickle.loads(pickle.dumps(explanation))) == str(explanation)
    assert pd.DataFrame(explanation)["node"].tolist() == pl.DataFrame(explanation)["node"].to_list()


def test_a_sparse_row():
    X = csr_matrix([[0, 0], [0, 4]])
    [step] = CARTClassifier().fit(X, [0, 1]).tree_.explain(X[1])
    assert (step.test, step.value) == ("x1 > 2", "4")


def test_a_single_leaf_several_outputs_and_a_very_deep_tree():
    assert str(CARTRegressor().fit([[0]], [3]).tree_.explain([1])) == "Predicted 3, as is every row."
    assert CARTRegressor().fit([[0], [1]], [[1, 10], [2, 30]]).tree_.explain([1]).prediction == [2, 30]
    assert len(deepest_tree(5000).explain(np.array([4999]))) == 4999


@pytest.mark.parametrize(
    ("row", "message"),
    [({"b": 1}, "lacks"), ([1, 2], "2 values"), (pd.DataFrame({"a": [1, 2]}), "one row"), (3, "a dict")],
)
def test_refusals(row, message):
    with pytest.raises((TypeError, ValueError), match=message):
        CARTClassifier().fit(pd.DataFrame({"a": [0, 1]}), [0, 1]).tree_.explain(row)


def test_a_row_of_a_frame_whose_names_are_not_text():
    X = pd.DataFrame([[1, 5], [9, 5]], columns=pd.MultiIndex.from_tuples([("a", "b"), ("a", "c")]))
    tree = CARTClassifier().fit(X, ["low", "high"]).tree_
    for row in (X.iloc[1], X.iloc[[1]], X.iloc[1].to_dict()):
        assert [(step.value, step.node) for step in tree.explain(row)] == [("9", 2)]
