"""Trees that are grown one after another in the same memory are those that `grow` gives alone."""

from dataclasses import replace

import numpy as np
import pytest
from random_tables import POLICIES, odd_table
from unfolded import assert_same_tree

from fasttree._grow import series
from fasttree._grow.coding import share_codes
from fasttree._grow.grow import grow

N_ROWS = 1500


@pytest.mark.parametrize("name", ["cart-gini-subset-learn", "cart-squared_error-subset-learn"])
@pytest.mark.parametrize("options", [{}, {"max_features": 3}, {"random_cuts": True}], ids=str)
@pytest.mark.parametrize("is_drawn", [False, True])
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_each_tree_of_a_series_is_the_one_of_its_seed(name, options, is_drawn, n_outputs, monkeypatch):
    monkeypatch.delattr(series, "grow")
    rng, policy = np.random.default_rng(0), replace(POLICIES[name], random_ties=True, **options)
    training = odd_table(rng, policy, N_ROWS, n_classes=4, n_outputs=n_outputs, missing=0.02)
    draws = [rng.multinomial(N_ROWS, [1 / N_ROWS] * N_ROWS) * 1.0 if is_drawn else None for _ in range(3)]
    with series.Series(share_codes(training, policy, 1), policy, N_ROWS * is_drawn, lambda _: None) as trees:
        grown = [trees.grow(seed, counts) for seed, counts in enumerate(draws)]
    for seed, counts in enumerate(draws):
        assert_same_tree(grown[seed], grow(replace(training, weights=counts), replace(policy, seed=seed)))


@pytest.mark.parametrize("name", ["cart-entropy-subset-learn", "cart-squared_error-subset-learn"])
@pytest.mark.parametrize("options", [{}, {"random_cuts": True}, {"min_weight_fraction_leaf": 0.01}], ids=str)
def test_a_series_takes_any_weights(name, options, monkeypatch):
    if "min_weight_fraction_leaf" not in options:
        monkeypatch.delattr(series, "grow")
    rng, policy = np.random.default_rng(0), replace(POLICIES[name], random_ties=True, **options)
    training = odd_table(rng, policy, N_ROWS, n_classes=4, missing=0.02)
    factors = [1.0, 1e-200 * rng.lognormal(size=N_ROWS), 2.0, 1e9, rng.random(N_ROWS), 1.0]
    weights = [rng.poisson(size=N_ROWS) * factor for factor in factors]
    with series.Series(share_codes(training, policy, 1), policy, None, lambda _: None) as trees:
        grown = [trees.grow(seed, own) for seed, own in enumerate(weights)]
    for seed, own in enumerate(weights):
        assert_same_tree(grown[seed], grow(replace(training, weights=own), replace(policy, seed=seed)))


def test_a_draw_without_the_huge_target_keeps_the_precision_of_the_others():
    rng, policy = np.random.default_rng(0), POLICIES["cart-squared_error-subset-learn"]
    training, counts = odd_table(rng, policy, N_ROWS, n_classes=9), np.append(0.0, np.ones(N_ROWS - 1))
    training.targets[0] = 1e308
    with series.Series(share_codes(training, policy, 1), policy, N_ROWS - 1, lambda _: None) as trees:
        assert_same_tree(trees.grow(0, counts), grow(replace(training, weights=counts), policy))
