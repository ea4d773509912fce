"""Beside a count of rows stands their observed share, and a figure by weight says so."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

from fasttree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, Tree

X = pd.DataFrame({"x": np.repeat([0, 1], [40, 60])})
Y = np.repeat(["bad", "good", "bad", "good"], [16, 24, 3, 57])
WEIGHTS = np.where(Y == "bad", 5.0, 1.0)


@pytest.mark.parametrize("estimator", [CARTClassifier, ID3Classifier, C45Classifier])
def test_class_weights_leave_the_observed_shares_in_every_view(estimator):
    fitted = estimator(class_weight={"bad": 5, "good": 1}).fit(X, Y).tree_
    for tree in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert "bad (19% of 100 rows, 54% by weight)" in str(tree)
        for view in (tree, tree.explain([0]), tree.to_svg(), tree.to_html(), tree.to_dot()):
            assert "40% of 40 rows, 77% by weight" in str(view)
        assert "(bad 77%, good 23%, by weight)" in str(tree.explain([0]))
        assert "Bars show shares of the weight" in tree.to_svg()
        recorded, measured = pd.DataFrame(tree.rules()), pd.DataFrame(tree.rules(X, Y))
        pd.testing.assert_frame_equal(recorded[measured.columns], measured)
        assert recorded.iloc[0, -3:].tolist() == pytest.approx([104 / 176, 80 / 104, 80 / 104 / (95 / 176)])


def test_weights_that_hide_the_observed_shares_are_named():
    tree = CARTClassifier().fit(X, Y, WEIGHTS).tree_
    as_first_released = Tree(dataclasses.replace(tree.model, has_sample_weights=False))
    for each in (tree, as_first_released):
        assert "bad (77% by weight, 40 rows)" in str(each)
        rule = each.rules()[0]
        assert (rule.support, rule.weighted_confidence) == pytest.approx((0.4, 80 / 104))
        assert np.isnan(rule.confidence)
    assert str(CARTClassifier().fit([[0], [0]], ["a", "b"], [1.5, 0.5]).tree_).endswith(
        "75% by weight, 2 rows)"
    )
    assert "(± 0.421 by weight, 40 rows)" in str(CARTRegressor().fit(X, 1.0 * (Y == "bad"), WEIGHTS).tree_)


def test_equal_weights_are_none():
    assert str(CARTClassifier().fit(X, Y, np.full(100, 3.0)).tree_) == str(CARTClassifier().fit(X, Y).tree_)
