"""Turning nodes into leaves."""

import numpy as np
from numpy.typing import NDArray

from .._model import topology
from .._model.nodes import Nodes, starts_of


def collapse(nodes: Nodes, collapsed: NDArray[np.bool_]) -> Nodes:
    """The tree in which the marked nodes are leaves, and all below them are gone."""
    if not (collapsed & ~nodes.is_leaf).any():
        return nodes
    is_kept = topology.holders(nodes.parent, collapsed) == np.arange(len(nodes))
    kept = np.flatnonzero(is_kept)
    parent = (np.cumsum(is_kept, dtype=np.int32) - 1)[nodes.parent[kept]]
    parent[0] = -1
    splits = ~collapsed[kept]
    count_start, counts = entries_of(nodes.count_start, kept)
    test_start, tests = entries_of(nodes.test_start, kept, splits)
    level_start, levels = entries_of(nodes.level_start, tests)
    return Nodes(
        parent=parent,
        weight=nodes.weight[kept],
        rows=nodes.rows[kept],
        impurity=nodes.impurity[kept],
        missing_branch=nodes.missing_branch[kept] * splits,
        saw_missing=nodes.saw_missing[kept] & splits,
        value=nodes.value[kept],
        count_start=count_start,
        test_start=test_start,
        count_class=nodes.count_class[counts],
        count_weight=nodes.count_weight[counts],
        column=nodes.column[tests],
        shape=nodes.shape[tests],
        threshold=nodes.threshold[tests],
        below=nodes.below[tests],
        above=nodes.above[tests],
        flipped=nodes.flipped[tests],
        agreement=nodes.agreement[tests],
        level_start=level_start,
        level_code=nodes.level_code[levels],
        level_branch=nodes.level_branch[levels],
        unconstrained=nodes.unconstrained[kept] if len(nodes.unconstrained) else nodes.unconstrained,
    )


def entries_of(
    start: NDArray[np.int64], owners: NDArray[np.integer], keeps_entries: NDArray[np.bool_] | bool = True
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The new `x_start` array of some owners, and where their entries lie in the old arrays."""
    sizes = (start[owners + 1] - start[owners]) * keeps_entries
    new_start = starts_of(sizes)
    return new_start, np.arange(new_start[-1]) + np.repeat(start[owners] - new_start[:-1], sizes)
