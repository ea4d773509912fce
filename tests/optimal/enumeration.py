"""The least loss of a small table, by trying every tree, in exact fractions."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import inf

import pandas as pd


def left_sides(column):
    """For every test on a column, the rows that it sends left."""
    rows_of = {
        value: frozenset(column.index[column == value]) for value in column.dropna().sort_values().unique()
    }
    missing, groups = frozenset(column.index[column.isna()]), list(rows_of.values())
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.dtype.ordered:
        chosen = [some for size in range(len(groups) + 1) for some in combinations(groups, size)]
    else:
        chosen = [groups[:size] for size in range(len(groups) + 1)]
    return {extra.union(*some) for some in chosen for extra in (frozenset(), missing)}


def leaf_loss(criterion, targets, weights, costs):
    """The total over one leaf's rows. `costs` has every pair of classes."""
    total = sum(weights)
    if criterion == "squared_error":
        mean = sum(w * Fraction(y) for y, w in zip(targets, weights, strict=True)) / total
        return sum(w * (Fraction(y) - mean) ** 2 for y, w in zip(targets, weights, strict=True))
    of_class = dict.fromkeys((actual for actual, _ in costs), 0)
    for y, w in zip(targets, weights, strict=True):
        of_class[y] += w
    if criterion == "gini":
        return total - sum(w * w for w in of_class.values()) / total
    return min(sum(w * costs[actual, guess] for actual, w in of_class.items()) for guess in of_class)


def best_of_all(X, y, weights, criterion, max_depth, max_leaf_nodes=None, costs=None, **leaf_limits):
    """The least loss per unit of weight, and the fewest leaves that have it."""
    y, weights = y.tolist(), [Fraction(w).limit_denominator(1000) for w in weights.tolist()]
    classes = set() if criterion == "squared_error" else set(y)
    costs = {(a, b): Fraction((costs or {}).get((a, b), int(a != b))) for a in classes for b in classes}
    grown = weights  # as CART weighs the rows under costs
    if classes:
        grown = [w * sum(costs[label, b] for b in classes) for label, w in zip(y, weights, strict=True)]
    weights = grown if criterion == "gini" else weights
    least_weight = Fraction(str(leaf_limits.get("min_weight_fraction_leaf", 0))) * sum(grown)
    tests = set().union(*(left_sides(X[name]) for name in X))

    @cache
    def is_large_enough(rows):
        has_weight = not least_weight or sum(grown[i] for i in rows) >= least_weight
        return has_weight and len(rows) >= leaf_limits.get("min_samples_leaf", 1)

    @cache
    def by_leaves(rows, depth):
        if not depth:
            return {1: leaf_loss(criterion, [y[i] for i in rows], [weights[i] for i in rows], costs)}
        least = dict(by_leaves(rows, 0))
        for left, right in {frozenset([rows & test, rows - test]) for test in tests}:
            if is_large_enough(left) and is_large_enough(right):
                sides = by_leaves(left, depth - 1).items(), by_leaves(right, depth - 1).items()
                for (n, first), (m, second) in product(*sides):
                    least[n + m] = min(first + second, least.get(n + m, inf))
        return least

    least = by_leaves(frozenset(i for i, w in enumerate(weights) if w), max_depth)
    loss, n_leaves = min((loss, n) for n, loss in least.items() if n <= (max_leaf_nodes or n))
    return float(loss / sum(weights)), n_leaves
