"""Each rule's events, and the interval for its rate."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from shown import MODELS, mixed_table
from sklearn.base import clone, is_classifier

from fasttree import CARTClassifier

CLASSIFIERS = {name: model for name, model in MODELS.items() if is_classifier(model)} | {
    "class weights": CARTClassifier(max_depth=4, class_weight={0: 1, 1: 2.5, 2: 7}),
    "costs": CARTClassifier(max_depth=4, costs={(2, 0): 5}),
}


def wilson(events, rows):
    return binomtest(int(events), int(rows)).proportion_ci(method="wilson")


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_interval_is_wilsons(name):
    training = mixed_table(3, 0)
    tree = clone(CLASSIFIERS[name]).fit(*training).tree_
    for (X, y), given in [(training, ()), [mixed_table(4, 0, n_rows=120)] * 2]:
        ends = tree.apply(X)
        for rule in tree.rules(*given, positive=2):
            own = y[ends == rule.node] == 2
            assert rule.events == own.sum()
            expected = wilson(own.sum(), len(own)) if len(own) else (np.nan, np.nan)
            assert (rule.low, rule.high) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("name", ["id3", "c45"])
def test_a_divided_row_counts_as_its_part(name):
    X, y = mixed_table(5, 0.15)
    tree = clone(MODELS[name]).fit(X, y).tree_
    recorded, measured = (pd.DataFrame(tree.rules(*given, positive=1)) for given in [(), (X, y)])
    assert (recorded["events"] % 1).any() and recorded["events"].sum() == pytest.approx(np.sum(y == 1))
    pd.testing.assert_frame_equal(
        *(t.set_index("node").sort_index() for t in (recorded, measured)), atol=1e-7
    )


X = pd.DataFrame({"x": np.repeat([0, 1, 2], [40, 60, 30])})
Y = np.repeat(["bad", "good", "bad", "good", "good"], [16, 24, 3, 57, 30])


def test_class_weights_move_the_ends_as_they_move_the_rate():
    tree = CARTClassifier(class_weight={"bad": 5, "good": 1}).fit(X, Y).tree_
    for rules in (tree.rules(positive="bad"), tree.rules(X, Y, np.where(Y == "bad", 5, 1), positive="bad")):
        assert [(rule.events, rule.weighted_events) for rule in rules] == [(16, 80), (3, 15), (0, 0)]
        for rule in rules:
            ends = [5 * end / (5 * end + 1 - end) for end in wilson(rule.events, rule.rows)]
            assert [rule.weighted_low, rule.weighted_high] == pytest.approx(ends)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_the_scale_of_sample_weights_is_no_evidence(scale):
    weights = scale * (X["x"] + 1)
    tree = CARTClassifier().fit(X, Y, weights).tree_
    for rules in (tree.rules(positive="bad"), tree.rules(X, Y, weights, positive="bad")):
        assert [rule.weighted_events / scale for rule in rules] == pytest.approx([16, 6, 0])
        found = [(rule.weighted_low, rule.weighted_high) for rule in rules[:2]]
        assert found == [pytest.approx(wilson(16, 40)), pytest.approx(wilson(3, 60))]


def test_the_interval_by_weight_covers_the_true_rate():
    """Each of 400 leaves is a survey, in which the heavier rows have more of the events."""
    rng = np.random.default_rng(0)
    leaves = np.arange(400.0)[:, None]
    tree = CARTClassifier().fit(leaves, np.arange(400) % 2).tree_
    rows = np.repeat(leaves, 200, axis=0)
    is_heavy = rng.random(len(rows)) < 0.2
    events = rng.random(len(rows)) < np.where(is_heavy, 0.4, 0.1)
    rules = pd.DataFrame(tree.rules(rows, events.astype(int), np.where(is_heavy, 8, 1), positive=1))
    rate = (0.2 * 8 * 0.4 + 0.8 * 0.1) / (0.2 * 8 + 0.8)
    assert ((rules["weighted_low"] < rate) & (rate < rules["weighted_high"])).mean() == pytest.approx(
        0.95, abs=0.025
    )
