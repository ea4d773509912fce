"""The rows of one tree as the kernels want them: with weights near 1, and no number near overflow."""

from dataclasses import replace
from math import frexp, ldexp
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model.criteria import CRITERIA
from .._model.nodes import Nodes
from .problem import Policy, Training

_SMALLEST, _LARGEST = np.finfo(np.float64).smallest_subnormal, np.finfo(np.float64).max
_TINY = np.finfo(np.float64).tiny
_MOST_COPIES = 8  # of a row, on average, for whole weights to index a table

Floats = NDArray[np.float64]


class Units(NamedTuple):
    """What the kernels' numbers must be multiplied by, to give the user's."""

    weight: float = 1.0
    target_exponent: int = 0  # of 2, as is the next
    impurity_exponent: int = 0

    @classmethod
    def suiting(cls, policy: Policy, weight: float, largest_target: float) -> "Units":
        exponent = frexp(largest_target)[1]
        exponent = exponent - 200 if not -200 < exponent < 200 else 0  # leaves room below for squares
        return cls(weight, exponent, exponent * CRITERIA[policy.criterion].degree)

    def own_policy(self, policy: Policy) -> Policy:
        if policy.copy_weights is not None:
            policy = replace(policy, copy_weights=self.own_weights(policy.copy_weights))
        if not self.impurity_exponent:
            return policy
        limits = _rescale(np.array([policy.min_gain, policy.min_decrease]), -self.impurity_exponent)
        return replace(policy, min_gain=limits[0], min_decrease=limits[1])

    def own_targets(self, targets: Floats) -> Floats:
        return _rescale(targets, -self.target_exponent)

    def own_weights(self, weights: Floats) -> Floats:
        return np.maximum(weights / self.weight, _TINY)

    def true_impurity(self, impurity: Floats) -> Floats:
        return _rescale(impurity, self.impurity_exponent)

    def true_nodes(self, nodes: Nodes) -> Nodes:
        if self == (1, 0, 0):
            return nodes
        return replace(
            nodes,
            # Never zero, however small a part of how light a row.
            weight=np.maximum(nodes.weight * self.weight, _SMALLEST),
            count_weight=np.maximum(nodes.count_weight * self.weight, _SMALLEST),
            value=_rescale(nodes.value, self.target_exponent),
            impurity=self.true_impurity(nodes.impurity),
        )


def weight_unit(policy: Policy, lightest: float, heaviest: float) -> tuple[float, bool]:
    """A unit that brings weights near 1, exactly, and whether they are then all 1. C4.5's are case counts."""
    counts_cases = policy.choice != "gain"
    if heaviest == lightest and (heaviest == 1 or not counts_cases):
        return heaviest, True
    return 1.0 if counts_cases else ldexp(0.5, frexp(heaviest)[1]), False


class Sample(NamedTuple):
    """The targets and weights of all the table's rows, in the kernels' units."""

    targets: Floats  # classes are numbered on through the outputs
    n_classes: tuple[int, ...]
    total_weight: float  # of the whole training set
    units: Units
    weights: Floats | None = None  # zero leaves a row out
    shares: Floats | None = None
    has_weights: bool = True  # or else each row that is left in weighs 1
    whole_total: int = 0  # the weight of the sample, if every row's is a small whole number


def _rescale(values: Floats, exponent: int) -> Floats:
    if not exponent:
        return values
    with np.errstate(over="ignore", under="ignore"):
        return np.clip(np.ldexp(values, exponent), -_LARGEST, _LARGEST)


def draw_sample(training: Training, policy: Policy, shares: Floats | None = None) -> Sample:
    """The rows of positive weight or, given `shares`, the parts of them that reach one node."""
    targets, weights, n_classes = training.targets, training.weights, training.n_classes
    total_weight = len(targets) if weights is None else weights.sum()
    if shares is not None:
        weights = shares if weights is None else weights * shares

    kept: slice | NDArray[np.intp] = slice(None)
    unit, are_equal, whole_total = 1.0, True, len(targets)
    if weights is not None:
        kept = kept if weights.all() else np.flatnonzero(weights)
        counted = weights[kept]
        unit, are_equal = weight_unit(policy, float(counted.min()), float(counted.max()))
        most = min(_MOST_COPIES * len(counted), 2**31 - 1)
        if are_equal:
            whole_total, shares = len(counted), None
        elif total_weight <= most and (np.rint(counted) == counted).all():
            unit, whole_total = 1.0, int(counted.sum())
        else:
            weights, whole_total = Units(unit).own_weights(weights) * (weights > 0), 0

    units = Units(unit)
    if len(n_classes) > 1:
        targets = targets + np.cumsum([0, *n_classes[:-1]])
    elif not n_classes:
        units = Units.suiting(policy, unit, max(targets[kept].max(), -targets[kept].min()))
        targets = units.own_targets(targets)
    return Sample(targets, n_classes, total_weight / unit, units, weights, shares, not are_equal, whole_total)


def sample_of_draws(training: Training, policy: Policy, n_draws: int) -> Sample | None:
    """All the rows, to be weighed by counts of draws. None if a tree needs units of its own."""
    sample = draw_sample(replace(training, weights=None), policy)
    if sample.units != Units() or n_draws > _MOST_COPIES * len(sample.targets):
        return None
    return sample._replace(total_weight=n_draws, has_weights=True, whole_total=n_draws)


def for_weights(drawn: Sample, policy: Policy, weights: Floats) -> tuple[Sample, Floats]:
    """A `sample_of_draws` that suits any weights of its rows, and those weights in its units."""
    if weights.sum() <= drawn.whole_total and (np.rint(weights) == weights).all():
        return drawn, weights
    units = Units(weight_unit(policy, 0.0, float(weights.max()))[0])
    sample = drawn._replace(units=units, whole_total=0)
    return sample, units.own_weights(weights) * (weights > 0)
