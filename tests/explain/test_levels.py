"""The words for ordered levels, and for tests that leave rare levels unlisted."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from named_tables import rare_names

from fasttree import CARTClassifier, CARTRegressor

SPEEDS = ["1-9", "10-24", "25-39", "40-54", "55+", "never seen"]
X = pd.DataFrame({"speed": pd.Categorical(np.repeat(SPEEDS[:5], 4), SPEEDS, ordered=True)})
Y = np.repeat([0, 0, 1, 1, 9], 4)


def test_ordered_levels_read_as_a_range_in_every_view():
    model = CARTRegressor().fit(X, Y)
    ranges = ["speed <= 10-24", "25-39 <= speed <= 40-54", "speed >= 55+"]
    for tree in (model.tree_, pickle.loads(pickle.dumps(model.tree_))):
        assert re.findall(r"─ \[\d+\] (.*?)(?: →| \()", str(tree)) == ["speed <= 40-54", *ranges]
        assert [rule.condition for rule in tree.rules()] == ranges
        assert [step.test for step in tree.explain(["1-9"])] == ["speed <= 40-54", ranges[0]]
    assert model.split_table(X, Y, node=1)[0].test == ranges[0]


def test_a_surrogate_reads_as_a_range():
    rows = X.assign(x=[np.nan, *range(19)])[["x", "speed"]]
    rows.loc[8, "speed"] = "1-9"
    tree = CARTClassifier(missing="surrogate", max_depth=1).fit(rows, Y > 0).tree_
    assert "if x is missing: speed <= 10-24 → [1], speed >= 25-39 → [2]" in str(tree)
    assert "the surrogate speed >= 25-39 holds" in str(tree.explain([None, "55+"]))


def passes(words, level):
    """Whether a known level meets the words of a test of the column `model`."""
    found = re.search(r"model (=|≠|in|not in) (?:{(.*?)}|(\d+))", words)
    return (level in (found[2] or found[3]).split(", ")) == (found[1] in ("=", "in"))


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
def test_the_words_hold_of_rare_and_new_levels(missing):
    X, y = rare_names(1500)
    tree = CARTRegressor(max_depth=7, missing=missing).fit(X[:1200], y[:1200]).tree_
    stored = pickle.loads(pickle.dumps(tree))
    assert str(stored) == str(tree)
    conditions, n_unlisted = {rule.node: rule.condition for rule in stored.rules()}, 0
    for row in X[900:].to_dict("records"):
        steps = stored.explain(row)
        of_model = [step for step in steps if step.feature == "model"]
        n_unlisted += any(step.reason for step in of_model)
        assert all(passes(step.test, row["model"]) for step in of_model if not step.reason)
        if of_model and (missing == "learn" or not any(step.reason for step in of_model)):
            assert passes(conditions[steps[-1].node], row["model"])
    assert n_unlisted > 50


def test_a_split_table_words_the_side_of_rare_levels_as_the_tree_does():
    X, y = rare_names(1500)
    model = CARTRegressor(max_depth=1).fit(X[["model"]], y)
    [row] = model.split_table(X[["model"]], y)
    labels = [branch.label for branch in row.branches]
    assert labels == [rule.condition for rule in model.tree_.rules()]
    assert any(re.fullmatch("model not in {.*} or missing", label) for label in labels)
