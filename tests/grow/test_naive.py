"""At every node, the engine does what the naive grower says that the rules ask."""

import math
from dataclasses import replace
from fractions import Fraction

import naive
import numpy as np
import pytest
from pytest import approx
from random_tables import POLICIES, small_limits, small_table
from unfolded import unfold

from fasttree._grow.grow import grow
from fasttree._grow.problem import Policy, Training
from fasttree._model.nodes import FRACTIONAL, Shape


def divide(grower, group, node, rules, missing_branch):
    """The groups into which some of a node's rules send its rows."""
    branches = [{} for _ in node.children]
    for row, share in group.items():
        answers = (rule.branch(grower.columns[rule.column][row]) for rule in rules)
        branch = next((answer for answer in answers if answer is not None), missing_branch)
        if branch not in (None, FRACTIONAL):
            branches[branch][row] = share
    if missing_branch == FRACTIONAL:
        weights = [grower.weight(branch) for branch in branches]
        for row in group.keys() - set().union(*branches):
            for branch, weight in zip(branches, weights, strict=True):
                branch[row] = group[row] * Fraction(weight, sum(weights))
    return branches


def check_statistics(grower, group, node):
    assert node.weight == approx(float(grower.weight(group)))
    assert node.rows == approx(float(sum(group.values())))
    assert 0 <= node.impurity == approx(float(grower.impurity(group)), rel=1e-9, abs=1e-12)
    if grower.training.n_classes:
        assert node.counts == approx({label: float(weight) for label, weight in grower.counts(group).items()})
    else:
        assert node.value == approx([float(value) for value in grower.prediction(group)])


def check_rule(grower, group, node, draws):
    rule = node.rules[0]
    values = grower.values(group, rule.column)
    assert node.saw_missing == (len(grower.known(group, rule.column)) < len(group))
    if rule.shape != Shape.CUT:
        listed = list(rule.branch_of_level)
        if grower.in_order(rule.column):  # the levels between and beside those seen follow the order
            assert listed == list(range(listed[0], listed[-1] + 1))
            assert list(rule.branch_of_level.values()) == sorted(rule.branch_of_level.values())
            listed = [level for level in listed if level in values]
        assert listed == values
    elif rule.threshold < math.inf:
        below, above = (
            max(x for x in values if x <= rule.threshold),
            min(x for x in values if x > rule.threshold),
        )
        drawn = draws.threshold(rule.column, values[0], values[-1])
        threshold = drawn if grower.policy.random_cuts else (below + above) / 2
        assert (rule.below, rule.threshold, rule.above) == (below, threshold, above)
    if grower.policy.missing == "fractional":
        assert node.missing_branch == FRACTIONAL
    elif grower.policy.missing == "surrogate" or not node.saw_missing:
        assert node.missing_branch == (node.children[1].weight >= node.children[0].weight)


def check_surrogates(grower, node, split):
    expected = grower.surrogate_agreements(split)
    assert [rule.column for rule in node.rules[1:]] == [column for column, _ in expected]
    placed = split.branches[0] | split.branches[1]
    own = divide(grower, placed, node, node.rules[:1], None)
    for rule, (_, agreement) in zip(node.rules[1:], expected, strict=True):
        mimicked = divide(grower, placed, node, [rule], None)
        agreed = sum(
            grower.weights[row] for a, b in zip(own, mimicked, strict=True) for row in a.keys() & b.keys()
        )
        assert Fraction(agreed, grower.weight(placed)) == agreement == approx(rule.agreement)


def check_tree(training, policy, store):
    grower = naive.Grower(training, policy)
    waiting = [(unfold(store)[0], grower.root, 0, naive.Draws.of_root(policy))]
    while waiting:
        node, group, depth, draws = waiting.pop()
        check_statistics(grower, group, node)
        choices = grower.choices(group, depth, draws)
        if not node.children:
            assert None in choices, f"{node} should split: {choices}"
            continue
        placed = divide(
            grower, group, node, node.rules[:1], node.missing_branch if policy.missing == "learn" else None
        )
        matches = [
            split
            for split in filter(None, choices)
            if split.column == node.rules[0].column and split.branches in (placed, placed[::-1])
        ]
        assert matches, f"{node} should be one of {choices}"
        check_rule(grower, group, node, draws)
        missing_branch = node.missing_branch
        if policy.missing == "surrogate":
            check_surrogates(grower, node, matches[0])
            # As in rpart, training falls back on the majority of known rows; prediction on the heavier child.
            missing_branch = int(grower.weight(placed[1]) >= grower.weight(placed[0]))
        branches = divide(grower, group, node, node.rules, missing_branch)
        for at, (child, branch) in enumerate(zip(node.children, branches, strict=True)):
            waiting.append((child, branch, depth + 1, draws.of_branch(at)))


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("seed", range(12))
def test_every_node_follows_the_rules(name, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    training, policy = small_table(rng, POLICIES[name]), small_limits(rng, POLICIES[name])
    check_tree(training, policy, grow(training, policy))


@pytest.mark.parametrize("name", [name for name in POLICIES if name.startswith("cart") and "learn" in name])
@pytest.mark.parametrize(("max_features", "random_cuts"), [(2, False), (None, True), (1, True)])
def test_drawn_columns_and_random_cuts_follow_the_rules(name, max_features, random_cuts):
    for seed in range(5):
        rng = np.random.default_rng([seed, *name.encode()])
        training = small_table(rng, POLICIES[name])
        n_drawn = max_features if max_features and max_features < len(training.n_levels) else None
        policy = replace(POLICIES[name], max_features=n_drawn, random_cuts=random_cuts, seed=seed)
        if random_cuts:  # a limit may rule out the subsets that the search of a drawn column would try
            policy = small_limits(rng, policy)
        check_tree(training, policy, grow(training, policy))


def levels_table(seed, n_levels, criterion):
    """One category whose levels each have their own mix of four labels."""
    rng = np.random.default_rng(seed)
    levels = np.arange(n_levels).repeat(rng.integers(1, 7, size=n_levels))
    mixes = rng.dirichlet(np.full(4, 0.5), size=n_levels)
    labels = np.array([[rng.choice(4, p=mixes[level])] for level in levels], dtype=float)
    n_classes = () if criterion == "absolute_error" else (4,)
    return Training(
        levels[:, None] * 1.0, np.array([n_levels], np.int32), np.array([False]), labels, n_classes
    )


@pytest.mark.parametrize("criterion", ["gini", "entropy", "absolute_error"])
def test_twelve_levels_are_searched_exhaustively(criterion):
    training, policy = levels_table(0, 12, criterion), Policy(criterion, "subset", "learn", max_depth=1)
    check_tree(training, policy, grow(training, policy))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "absolute_error"])
@pytest.mark.parametrize("n_levels", [13, 14, 20, 35, 60])
def test_more_levels_do_no_worse_than_one_against_the_rest(criterion, n_levels):
    training, policy = levels_table(n_levels, n_levels, criterion), Policy(criterion, "subset", "learn")
    grower = naive.Grower(training, replace(policy, categories="one_vs_rest"))
    waiting = [(unfold(grow(training, policy))[0], grower.root)]
    while waiting:
        node, group = waiting.pop()
        if len(grower.values(group, 0)) > 12 and grower.impurity(group):
            branches = divide(grower, group, node, node.rules, None)
            after = sum(grower.weight(branch) * grower.impurity(branch) for branch in branches) / len(group)
            best_single = max(split.gain for split in grower.scored_splits(group, 0))
            assert grower.impurity(group) - after >= best_single - 1e-12
            waiting += zip(node.children, branches, strict=True)
