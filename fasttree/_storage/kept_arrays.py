"""A forest's kept targets in a document. The kernels index them without bounds checks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.kept_targets import KeptTargets
from .._model.nodes import Nodes, starts_of
from .checks import expect
from .members import read_array
from .node_arrays import narrowest

KEPT_ARRAYS: dict[str, type] = {
    "kept_target": np.float64,
    "kept_size": np.int32,
    "kept_rank": np.int32,
    "kept_weight": np.float64,
    "margin": np.float64,
    "margin_weight": np.float64,
}


def write_kept(kept: KeptTargets) -> dict[str, NDArray[Any]]:
    arrays: tuple[NDArray[Any], ...] = (
        kept.target,
        np.diff(kept.start),
        kept.rank,
        kept.running_weight,
        kept.margin,
        kept.margin_weight,
    )
    return {name: narrowest(name, [array]) for name, array in zip(KEPT_ARRAYS, arrays, strict=True)}


def read_kept(document: dict[str, Any], trees: Sequence[Nodes]) -> KeptTargets:
    """The trees have been checked."""
    expect(
        "trees" in document["requires"] and all(nodes.value.shape[1] == 1 for nodes in trees),
        "kept_targets needs a forest of one output of numbers",
    )
    target, size, rank, weight, margin, margin_weight = (
        read_array(document.get(name), dtype, name) for name, dtype in KEPT_ARRAYS.items()
    )
    expect(np.isfinite(target), "kept_target must be finite")
    expect(target[:-1] < target[1:], "kept_target must ascend")

    is_leaf = np.concatenate([np.diff(nodes.test_start) == 0 for nodes in trees])
    expect(len(size) == len(is_leaf), "kept_size must be as long as parent")
    expect(np.sign(size) == is_leaf, "kept_size must be positive at a leaf, and 0 at any other node")
    start = starts_of(size)
    expect(
        len(rank) == len(weight) == int(start[-1]),
        "kept_rank and kept_weight must be as long as kept_size says",
    )
    expect(0 <= int(rank.min()) <= int(rank.max()) < len(target), "kept_rank is out of range")
    expect((weight > 0) & (weight < np.inf), "kept_weight must be positive and finite")
    ends_leaf = np.zeros(len(rank), np.bool_)
    ends_leaf[start[1:][is_leaf] - 1] = True
    expect(ends_leaf[:-1] | (rank[:-1] < rank[1:]), "kept_rank must ascend within a leaf")
    expect(ends_leaf[:-1] | (weight[:-1] <= weight[1:]), "kept_weight must not fall within a leaf")

    expect(np.isfinite(margin) & (margin <= 1), "margin must be finite, and at most 1")
    expect(margin[:-1] <= margin[1:], "margin must not fall")
    expect(len(margin_weight) == len(margin), "margin_weight must be as long as margin")
    expect(margin_weight > 0, "margin_weight must be positive")
    with np.errstate(over="ignore"):
        expect(np.isfinite(margin_weight.sum()), "margin_weight must have a finite sum")
    return KeptTargets(target, start, rank, weight, margin, margin_weight)
