"""Turning an outline into `Nodes`. Each test is spelled out from the values that it sends each way."""

from dataclasses import replace
from math import inf, isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.columns import column_values
from .._grow.dispatch import follow_level_order
from .._grow.problem import Training
from .._model.nodes import Nodes, Shape, starts_of
from .columns import Source
from .dispatch import Node, Stumps
from .proof import Outline

Values = NDArray[np.float64]


class _Test(NamedTuple):
    column: int
    shape: int
    missing_branch: int | None  # None if no row counted as missing
    cut: tuple[float, float, float] = (0.0, 0.0, 0.0)  # below, the threshold, and above
    levels: tuple[tuple[int, int], ...] = ()  # each code with its branch


def write_nodes(root: Node, outline: Outline, training: Training, rows: Any, sources: list[Source]) -> Nodes:
    """The tests alone: the figures are placeholders, until rows are sent down the tree."""
    parents: list[int] = []
    tests: list[_Test | None] = []

    def write(node: Node, outline: Outline, parent: int) -> None:
        at = len(parents)
        parents.append(parent)
        if isinstance(outline, int):
            if outline == 1 or not (stump := Stumps(node).test()):
                tests.append(None)
                return
            outline = stump, 1, 1
        cut, left, right = outline
        source = sources[node.column_of(cut)]
        sides = [(node.side(cut, False), left), (node.side(cut, True), right)]
        column = column_values(training.columns, source.position)[rows]
        values = [column[np.frombuffer(side.rows(), np.int32)] for side, _ in sides]
        if not training.n_levels[source.position]:
            tests.append(_cut(source.position, *values))
        else:
            test = _subset(source, values)
            if test.levels[0][1]:  # as in CART, the first level goes left
                test, sides = _subset(source, values[::-1]), sides[::-1]
            tests.append(test)
        for side in sides:
            write(*side, at)

    write(root, outline, -1)
    return follow_level_order(_nodes(parents, tests, training), training.n_levels, training.ordered)


def with_missing_branches(nodes: Nodes) -> Nodes:
    """Where no training row was missing a value, such a row takes the heavier branch."""
    branches = np.where(nodes.saw_missing, nodes.missing_branch, nodes.heavier_branch)
    return replace(nodes, missing_branch=branches)


def _cut(column: int, left: Values, right: Values) -> _Test:
    missing_branch = 0 if np.isnan(left).any() else 1 if np.isnan(right).any() else None
    below, above = float(np.fmax.reduce(left)), float(np.fmin.reduce(right))
    if np.isnan(above):
        return _Test(column, Shape.CUT, missing_branch, (inf, inf, inf))
    middle = (below + above) / 2 if isfinite(below + above) else below / 2 + above / 2
    return _Test(
        column, Shape.CUT, missing_branch, (below, middle if below <= middle < above else below, above)
    )


def _subset(source: Source, sides: list[Values]) -> _Test:
    missing_branch, levels = None, []
    for branch, values in enumerate(sides):
        codes = np.unique(np.nan_to_num(values, nan=-1)).astype(np.intp)
        listed = codes[codes >= 0]
        if source.groups is not None and source.is_listed is not None:
            listed = np.flatnonzero(np.isin(source.groups[:-1], source.groups[codes]) & source.is_listed)
        if not np.isin(codes, listed).all():
            missing_branch = branch
        levels += [(code, branch) for code in listed.tolist()]
    return _Test(source.position, Shape.SUBSET, missing_branch, levels=tuple(sorted(levels)))


def _nodes(parents: list[int], of_nodes: list[_Test | None], training: Training) -> Nodes:
    tests, n_nodes, n_counts = [test for test in of_nodes if test], len(parents), len(training.n_classes)
    missing_branches = [test and test.missing_branch for test in of_nodes]
    below, threshold, above = np.array([test.cut for test in tests]).reshape(-1, 3).T.copy()
    codes, branches = (
        np.array([pair for test in tests for pair in test.levels], np.int32).reshape(-1, 2).T.copy()
    )
    return Nodes(
        parent=np.array(parents, np.int32),
        weight=np.ones(n_nodes),
        rows=np.ones(n_nodes),
        impurity=np.zeros(n_nodes),
        missing_branch=np.array([branch or 0 for branch in missing_branches], np.int8),
        saw_missing=np.array([branch is not None for branch in missing_branches]),
        value=np.zeros((n_nodes, 1 - n_counts)),
        count_start=starts_of(np.full(n_nodes, n_counts)),
        test_start=starts_of(np.array([test is not None for test in of_nodes], np.intp)),
        count_class=np.zeros(n_nodes * n_counts, np.int32),
        count_weight=np.ones(n_nodes * n_counts),
        column=np.array([test.column for test in tests], np.int32),
        shape=np.array([test.shape for test in tests], np.int8),
        threshold=threshold,
        below=below,
        above=above,
        flipped=np.zeros(len(tests), np.bool_),
        agreement=np.ones(len(tests)),
        level_start=starts_of(np.array([len(test.levels) for test in tests], np.intp)),
        level_code=codes,
        level_branch=branches,
    )
