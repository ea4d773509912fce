"""Where a monotonic constraint moved a node's value, the views still give what its rows showed."""

import pickle

import numpy as np
import pandas as pd
import pytest

from fasttree import CARTClassifier, CARTRegressor, RandomForestClassifier, RandomForestRegressor, load
from fasttree._storage.document import from_document, to_document


def noisy_table(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["income", "debt", "age"])
    score = X["income"] - X["debt"] + X["age"] + 2 * rng.normal(size=n_rows)
    return X.mask(rng.random(X.shape) < [0.1, 0, 0.1]), score, np.where(score > 0, "good", "bad")


TRENDS = {"income": 1, "debt": -1}


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 4},
        {},
        {"criterion": "entropy", "min_samples_leaf": 5},
        {"class_weight": {"bad": 3}, "max_depth": 6},
        {"costs": {("bad", "good"): 4}, "max_depth": 6},
        {"missing": "surrogate", "max_depth": 6},
    ],
    ids=str,
)
def test_every_leaf_has_its_observed_rate(options):
    for seed in range(3):
        X, _, y = noisy_table(seed)
        fitted = CARTClassifier(monotonic_cst=TRENDS, **options).fit(X, y).tree_
        later = noisy_table(seed + 10)
        for tree, rows, labels in [(fitted, X, y), (fitted.refit(later[0], later[2]), later[0], later[2])]:
            assert "as constrained" in str(tree)
            is_good = pd.Series(labels == "good").groupby(tree.apply(rows))
            rules = pd.DataFrame(pickle.loads(pickle.dumps(tree)).rules(positive="good")).query("rows > 0")
            rules = rules.set_index("node")
            assert rules["rate"].is_monotonic_decreasing
            assert rules["events"].tolist() == is_good.sum()[rules.index].tolist()
            assert rules["lift"].tolist() == pytest.approx(
                is_good.mean()[rules.index] / np.mean(labels == "good")
            )


def two_by_two(goods):
    """Ten rows at each of two incomes in each of two towns. The constraint binds the towns' leaves."""
    X = pd.DataFrame({"income": np.repeat([0, 1], 20), "town": np.tile(np.repeat([0, 1], 10), 2)})
    return X, np.concatenate([np.where(np.arange(10) < n, "good", "bad") for n in goods])


def test_the_text_gives_the_observed_share_and_the_constrained_one():
    tree = CARTClassifier(monotonic_cst={"income": 1}).fit(*two_by_two([0, 6, 9, 7])).tree_
    assert "→ good (60% of 10 rows, 55% as constrained)" in str(tree)
    assert str(tree).count("as constrained") == 1
    assert "60% good, lift 1.1, 10 rows" in tree.to_svg(positive="good")
    assert str(tree).endswith("The probability of good never falls as income rises.")


def test_leaves_that_were_moved_to_one_value_keep_their_own_rates():
    tree = CARTClassifier(monotonic_cst={"income": 1}).fit(*two_by_two([0, 6, 9, 7])).tree_
    refitted = tree.refit(*two_by_two([4, 6, 0, 0]))
    assert [rule.rate for rule in refitted.rules(positive="good")] == pytest.approx([0.6, 0.4, 0, 0])


def test_a_released_file_gives_no_moved_value_for_an_observed_one():
    tree = CARTClassifier(monotonic_cst={"income": 1}).fit(*two_by_two([0, 6, 9, 7])).tree_
    released = from_document({k: v for k, v in to_document(tree.model).items() if k != "unconstrained"})
    assert np.isnan([rule.rate for rule in released.rules(positive="good")]).all()
    assert "(55% as constrained, 10 rows)" in str(released)


def test_a_moved_value_leaves_the_means():
    X, y = two_by_two([0, 6, 9, 7])
    tree = CARTRegressor(monotonic_cst={"income": 1}).fit(X, 1.0 * (y == "good")).tree_
    assert [rule.prediction for rule in tree.rules()] == pytest.approx([0, 0.55, 0.9, 0.7])
    assert [rule.mean for rule in tree.rules()] == pytest.approx([0, 0.6, 0.9, 0.7])


@pytest.mark.parametrize("suffix", ["json", "npz"])
def test_every_mean_is_the_observed_one_in_a_pruned_tree_of_a_saved_forest(tmp_path, suffix):
    X, y, _ = noisy_table(0)
    forest = RandomForestRegressor(2, bootstrap=False, max_features=2, monotonic_cst=TRENDS, random_state=0)
    forest.fit(X, y).forest_.save(tmp_path / f"forest.{suffix}")
    tree = load(tmp_path / f"forest.{suffix}").trees[1].prune(n_leaves=40)
    recorded, measured = pd.DataFrame(tree.rules()), pd.DataFrame(tree.rules(X, y))
    assert recorded["mean"].tolist() == pytest.approx(measured["mean"].tolist())
    assert (abs(recorded["mean"] - recorded["prediction"]) > 0.01).sum() > 3


def test_the_note_names_the_class_that_rises():
    X, score, y = noisy_table(0)
    note = "never falls as income rises, and never rises as debt rises."
    forest = RandomForestClassifier(1, monotonic_cst=TRENDS, random_state=0).fit(X, y).forest_
    for tree in (CARTClassifier(monotonic_cst=TRENDS).fit(X, y).tree_, *forest.trees):
        assert str(tree).endswith(f"The probability of good {note}")
        richer = tree.predict_proba(X.assign(income=X["income"] + 1)) - tree.predict_proba(X)
        assert richer[:, tree.classes.tolist().index("good")].min() == pytest.approx(0) != richer.max()
    assert f"The prediction {note}" in CARTRegressor(monotonic_cst=TRENDS).fit(X, score).tree_.to_html()
