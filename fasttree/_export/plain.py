"""The tests and node values of a tree of one output, as plain values that an export can write."""

from itertools import pairwise
from typing import Any

from .._model.model import Model
from .._model.splits import Interval, Levels, Test


def class_labels(model: Model) -> list[Any]:
    """The classes as text, numbers or Booleans; none in regression."""
    if not model.classes:
        return []
    labels = model.classes[0]
    return labels.astype({"S": str, "f": float}.get(labels.dtype.kind, labels.dtype)).tolist()


def sparse_node_values(model: Model) -> list[dict[int, float]]:
    """Each node's shares, by class. A regression has its value in the place of class 0."""
    nodes = model.nodes
    if not model.classes:
        return [{0: value} for value in nodes.value[:, 0].tolist()]
    shares = list(zip(nodes.count_class.tolist(), model.node_values.share.tolist(), strict=True))
    return [dict(shares[first:end]) for first, end in pairwise(nodes.count_start.tolist())]


def sum_scale(model: Model) -> float:
    """What to multiply the trees' values by, so that their sum cannot overflow. A power of two is exact."""
    largest = max(float(abs(nodes.value).max(initial=0)) for nodes in model.trees)
    return 1.0 if largest * len(model.trees) < 2.0**1023 else 0.5 ** len(model.trees).bit_length()


def cut_of(test: Test) -> tuple[float, int] | None:
    """A cut's threshold, and the branch of the values up to it; None for a test of levels."""
    for branch, values in enumerate(test.branches[:2]):
        if isinstance(values, Interval) and values.upper:
            return values.upper.threshold, branch
    return None


def listed_levels(test: Test) -> list[tuple[int, int]]:
    """The code of each level that a test lists, with its branch."""
    sets = (values.codes for values in test.branches if isinstance(values, Levels))
    return sorted((code, branch) for branch, codes in enumerate(sets) for code in codes)
