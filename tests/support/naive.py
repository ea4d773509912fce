"""A slow grower that tries every split, written from the rules and sharing no code with the engine.

Weights, targets and gains are fractions; only logarithms and square roots round. A *group* is a dict from a
row's number to the share of that row in it.
"""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

TIE = 1e-12
MAX_SURROGATES = 5


def exact(number):
    """Integers are as exact as fractions, and much quicker."""
    return int(number) if number == int(number) else Fraction(float(number))


def total(pairs):
    return sum(weight for _, weight in pairs)


def tally(pairs):
    weights = Counter()
    for target, weight in pairs:
        weights[target] += weight
    return weights


def mean(pairs):
    return Fraction(sum(target * weight for target, weight in pairs), total(pairs))


def median(pairs):
    """Halfway between the lowest and the highest value that minimise the absolute error."""
    half = Fraction(total(pairs), 2)

    def first_to_half(ordered):
        passed = 0
        return next(target for target, weight in ordered if (passed := passed + weight) >= half)

    return Fraction(first_to_half(sorted(pairs)) + first_to_half(sorted(pairs, reverse=True)), 2)


def bits(weights):
    whole = sum(weights)
    return math.fsum(weight / whole * math.log2(whole / weight) for weight in weights if weight)


def gini(pairs):
    return 1 - Fraction(sum(weight**2 for weight in tally(pairs).values()), total(pairs) ** 2)


def variance(pairs):
    return mean([(target**2, weight) for target, weight in pairs]) - mean(pairs) ** 2


def poisson(pairs):
    centre = mean(pairs)
    return math.fsum(weight * y * math.log(y / centre) for y, weight in tally(pairs).items() if y) / total(
        pairs
    )


def absolute_error(pairs):
    twice_centre = exact(2 * median(pairs))
    return mean([(abs(2 * target - twice_centre), weight) for target, weight in pairs]) / 2


IMPURITY = {
    "gini": gini,
    "entropy": lambda pairs: bits(tally(pairs).values()),
    "squared_error": variance,
    "std": lambda pairs: math.sqrt(variance(pairs)),
    "poisson": poisson,
    "absolute_error": absolute_error,
}


@dataclass
class Split:
    column: int
    place: int  # among a column's tied splits the lowest place wins; the rules leave equal places open
    branches: list  # groups; rows with a missing value are in them only if their side is learned
    optional: bool  # a search that follows the rules may miss it
    gain: float = 0


def scramble(seed, stream):
    """SplitMix64."""
    seed = (seed + (stream + 1) * 0x9E3779B97F4A7C15) % 2**64
    seed = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    seed = (seed ^ seed >> 27) * 0x94D049BB133111EB % 2**64
    return seed ^ seed >> 31


def fractions_from(seed):
    while True:
        seed = scramble(seed, 0)
        yield (seed >> 11) / 2**53


class Draws:
    """A node's random choices. Only the way in which they follow from its seed is taken from the engine."""

    def __init__(self, seed):
        self.seed = seed

    @classmethod
    def of_root(cls, policy):
        return cls(scramble(policy.seed, 0))

    def of_branch(self, branch):
        return Draws(scramble(self.seed, branch + 1))

    def columns(self, n_columns, n_drawn):
        deck = list(range(n_columns))
        for i in range(n_drawn):
            other = i + ((scramble(self.seed + 2, i) >> 32) * (n_columns - i) >> 32)
            deck[i], deck[other] = deck[other], deck[i]
        return sorted(deck[:n_drawn])

    def fallbacks(self, n_columns):
        return sorted(range(n_columns), key=lambda column: scramble(self.seed + 1, column) >> 32)

    def threshold(self, column, low, high):
        part = (scramble(~self.seed, column) >> 11) / 2**53
        return (1 - part) * low + part * high

    def levels(self, column, levels, is_ordered, is_free):
        """One level goes left and another right. Those before it follow it, or any other by a coin's toss."""
        fractions, n = fractions_from(scramble(~self.seed, column)), len(levels)
        left = int(next(fractions) * (n - is_ordered))
        right = (left + 1 + int(next(fractions) * (n - 1))) % n
        if is_ordered:
            return set(levels[: left + 1])
        tossed = [i for i in range(n) if is_free and i not in (left, right) and next(fractions) < 0.5]
        return {levels[i] for i in [left, *tossed]}


class Grower:
    def __init__(self, training, policy):
        self.training, self.policy = training, policy
        self.columns = np.asarray(training.columns, dtype=float).T.tolist()
        self.outputs = [[exact(y) for y in output] for output in training.targets.T]
        weights = np.ones(len(training.targets)) if training.weights is None else training.weights
        self.weights = [exact(weight) for weight in weights]
        self.root = {row: 1 for row, weight in enumerate(self.weights) if weight}
        self.root_weight = self.weight(self.root)

    def weight(self, group):
        return sum(self.weights[row] * share for row, share in group.items())

    def pairs(self, group):
        """For each output, the group's (target, weight) pairs."""
        return [[(y[row], self.weights[row] * share) for row, share in group.items()] for y in self.outputs]

    def impurity(self, group):
        return sum(map(IMPURITY[self.policy.criterion], self.pairs(group))) / len(self.outputs)

    def prediction(self, group):
        return list(map(median if self.policy.criterion == "absolute_error" else mean, self.pairs(group)))

    def counts(self, group):
        firsts = np.cumsum([0, *self.training.n_classes])
        tallies = map(tally, self.pairs(group))
        return {firsts[i] + y: weight for i, counts in enumerate(tallies) for y, weight in counts.items()}

    def known(self, group, column):
        return {row: share for row, share in group.items() if not math.isnan(self.columns[column][row])}

    def having(self, group, column, values):
        return {row: share for row, share in group.items() if self.columns[column][row] in values}

    def values(self, group, column):
        return sorted({self.columns[column][row] for row in self.known(group, column)})

    def in_order(self, column):
        """Whether the column is cut along the order of its values."""
        two_way = self.policy.categories != "multiway"
        return not self.training.n_levels[column] or (two_way and self.training.ordered[column])

    def subsets(self, group, column):
        """Every set of levels, and whether the search may skip it for not being a prefix by mean."""
        levels = self.values(group, column)
        by_mean = self.training.n_classes == (2,) or (
            len(self.outputs) == 1 and self.policy.criterion in ("squared_error", "poisson")
        )
        limited = self.policy.min_rows_leaf > 1 or self.policy.min_weight_fraction_leaf > 0
        limited |= self.policy.criterion == "poisson"  # which allows no branch of zeros
        means = {level: mean(self.pairs(self.having(group, column, {level}))[0]) for level in levels}
        for size in range(1, len(levels)):
            for right in combinations(levels[1:], size):
                left = set(levels) - set(right)
                low, high = sorted(sorted(means[level] for level in side) for side in (left, right))
                yield left, by_mean and limited and low[-1] >= high[0]

    def random_side(self, column, values, draws):
        if not self.training.n_levels[column]:
            return {value for value in values if value <= draws.threshold(column, values[0], values[-1])}
        is_free = self.policy.categories == "subset"
        left = draws.levels(column, values, self.in_order(column), is_free)
        return set(values) - left if is_free and values[0] not in left else left

    def splits(self, group, column, draws=None):
        values, known = self.values(group, column), self.known(group, column)
        missing = {row: share for row, share in group.items() if row not in known}
        if self.policy.random_cuts:
            lefts = [(0, self.random_side(column, values, draws), False)] if len(values) > 1 else []
        elif self.in_order(column):
            lefts = [(2 * i, set(values[:i]), False) for i in range(1, len(values))]
        elif self.policy.categories == "multiway":
            if len(values) > 1:
                yield Split(column, 0, [self.having(group, column, {value}) for value in values], False)
            return
        elif self.policy.categories == "one_vs_rest":
            lefts = [(2 * i, {value}, False) for i, value in enumerate(values) if len(values) > 1]
        else:
            lefts = [(0, *subset) for subset in self.subsets(group, column)]
        step = int(self.in_order(column) or self.policy.categories == "one_vs_rest")
        learned = missing and self.policy.missing == "learn"
        for place, left_values, optional in lefts:
            left, right = (
                self.having(known, column, side) for side in (left_values, set(values) - left_values)
            )
            yield Split(column, place, [left, right | missing if learned else right], optional)
            if learned:
                yield Split(column, place + step, [left | missing, right], optional)
        if learned and known:
            yield Split(column, 2 * len(values) * step, [known, missing], False)

    def may_be_branch(self, group):
        if self.policy.criterion == "poisson" and not all(map(mean, self.pairs(group))):
            return False
        enough_rows = self.policy.missing == "fractional" or len(group) >= self.policy.min_rows_leaf
        least_weight = self.policy.min_weight_fraction_leaf * self.root_weight
        return enough_rows and self.weight(group) >= least_weight * (1 - TIE)

    def scored_splits(self, group, column, draws=None):
        """The allowed splits. A gain is measured on the rows placed, and scaled by their share."""
        placed = group if self.policy.missing == "learn" else self.known(group, column)
        splits = [
            split
            for split in self.splits(group, column, draws)
            if all(map(self.may_be_branch, split.branches))
        ]
        before = splits and self.weight(placed) * self.impurity(placed)
        for split in splits:
            after = sum(self.weight(branch) * self.impurity(branch) for branch in split.branches)
            split.gain = (before - after) / self.weight(group)
        return splits

    def by_ratio(self, group, columns, tie):
        """Textbook C4.5: the best ratio among the columns of at least average gain."""

        def ratio(split):
            weights = [self.weight(branch) for branch in split.branches]
            return split.gain / bits([*weights, self.weight(group) - sum(weights)])

        bests = [unbeaten(splits, tie)[0] for splits in columns if splits]
        average = sum(split.gain for split in bests) / max(len(bests), 1)
        finalists = [split for split in bests if split.gain >= average - tie]
        return [split for split in finalists if ratio(split) >= max(map(ratio, finalists)) - tie][:1]

    def drawn_splits(self, group, draws):
        """Of each drawn column. If none has any, those of the first that has, in another drawn order."""
        n_columns = len(self.columns)
        drawn = draws.columns(n_columns, self.policy.max_features or n_columns)
        columns = [self.scored_splits(group, column, draws) for column in drawn]
        if any(columns) or len(drawn) == n_columns:
            return columns
        others = (self.scored_splits(group, column, draws) for column in draws.fallbacks(n_columns))
        return [next(filter(None, others), [])]

    def choices(self, group, depth, draws):
        """What the rules let this node be: splits, with None for a leaf. Mostly there is one."""
        policy = self.policy
        pure = all(len(tally(pairs)) == 1 for pairs in self.pairs(group))
        if pure or depth == policy.max_depth or sum(group.values()) < policy.min_rows_split:
            return [None]
        tie = TIE * self.impurity(group)
        columns = self.drawn_splits(group, draws)
        if policy.choice == "ratio":
            return self.by_ratio(group, columns, tie) or [None]
        least_gain = max(policy.min_gain, policy.min_decrease * self.root_weight / self.weight(group))
        splits = [split for splits in columns for split in splits if split.gain >= least_gain - tie]
        return unbeaten(splits, tie) + [None] * all(split.optional for split in splits)

    def surrogate_agreements(self, split):
        """(column, agreement) of the rules that best mimic a split, and beat sending every row one way."""
        left, right = split.branches
        placed, found = left | right, []
        for column in set(range(len(self.columns))) - {split.column}:
            values = self.values(placed, column)

            def sides(chosen, column=column):
                return [self.weight(self.having(side, column, chosen)) for side in (left, right)]

            if self.in_order(column):
                cuts = [(set(values[:i]), set(values[i:])) for i in range(1, len(values))]
                cuts = [
                    cut for cut in cuts if all(len(self.having(placed, column, side)) > 1 for side in cut)
                ]
                agreed = [sides(a)[0] + sides(b)[1] for cut in cuts for a, b in (cut, cut[::-1])]
            else:
                agreed = [sum(max(sides({value})) for value in values)]
            if max(agreed, default=0) > max(self.weight(left), self.weight(right)):
                found.append((column, Fraction(max(agreed), self.weight(placed))))
        return sorted(found, key=lambda entry: (-entry[1], entry[0]))[:MAX_SURROGATES]


def unbeaten(splits, tie):
    """The splits that no split which the search must find beats, or ties with from an earlier place."""
    required = [split for split in splits if not split.optional]
    best = max((split.gain for split in required), default=-math.inf)
    first = min(((s.column, s.place) for s in required if s.gain >= best - tie), default=(math.inf,))
    return [
        s for s in splits if s.gain > best + tie or (s.gain >= best - tie and (s.column, s.place) <= first)
    ]
