"""The columns that the search reads, as ranks. They decide which tests there are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.columns import column_values
from .._grow.grow import grow
from .._grow.problem import Policy, Training
from .._model.nodes import Nodes, starts_of

Grouping = tuple[NDArray[np.int32], NDArray[np.bool_]]  # as in `Source`

MOST_LEVELS = 8  # of which every subset is searched
MOST_GROUPS = 4  # that CART makes of more levels
_QUANTILES = 100
_ROWS_A_LEVEL = 100  # then chance alone lets groups explain under 1% of the loss


class Source(NamedTuple):
    """A column of the table, and for one of many levels, the groups that stand in for them."""

    position: int
    groups: NDArray[np.int32] | None = None  # of each level, and last of missing values
    is_listed: NDArray[np.bool_] | None = None  # a level that is not goes with the missing values


@dataclass(frozen=True, eq=False)
class Ranked:
    """A column of many levels may appear several times, grouped in different ways, or not at all."""

    sources: list[Source]
    ranks: NDArray[np.int32]  # (sources, rows): 0 for a missing value, and then in order of value
    n_ranks: NDArray[np.int32]
    is_unordered: NDArray[np.int32]
    chains: NDArray[np.int32]
    chain_start: NDArray[np.int32]  # indexes `chains` by the number of ranks


def rank_columns(training: Training, rows: Any, policy: Policy, greedy: Nodes) -> Ranked:
    """Rank these rows. The tests of the tree `greedy` are among those that the ranks allow."""
    sources, ranks = [], []
    is_unordered = (training.n_levels > 0) & ~training.ordered
    for position in range(len(training.n_levels)):
        values = column_values(training.columns, position)[rows]
        codes = training.coded and training.coded.ranks(position)
        plain = _ranks(values) if codes is None else np.where(np.isnan(values), 0, codes[rows] + np.int32(1))
        if not is_unordered[position] or (n_held := np.count_nonzero(np.bincount(plain)[1:])) <= MOST_LEVELS:
            sources.append(Source(position))
            ranks.append(plain)
            continue
        for groups, is_listed in _groupings(training, position, policy, greedy, len(plain) / n_held):
            sources.append(Source(position, groups, is_listed))
            ranks.append(groups[np.nan_to_num(values, nan=-1).astype(np.intp)] + 1)
    matrix = np.array(ranks, np.int32).reshape(len(sources), len(training.targets[rows]))
    kinds = is_unordered[[source.position for source in sources]].astype(np.int32)
    return Ranked(sources, matrix, matrix.max(axis=1) + np.int32(1), kinds, *_chains())


def coarsened(ranked: Ranked) -> Ranked:
    """The same columns, with cuts only at some quantiles of those that have many values."""
    ranks = ranked.ranks.copy()
    for column in np.flatnonzero(ranked.n_ranks > _QUANTILES):
        counts = np.bincount(ranks[column])
        merged = 1 + (counts.cumsum() - counts // 2) * _QUANTILES // ranks.shape[1]
        merged[0] = 0
        ranks[column] = merged[ranks[column]]
    return replace(ranked, ranks=ranks, n_ranks=ranks.max(axis=1) + np.int32(1))


def _ranks(values: NDArray[Any]) -> NDArray[np.int32]:
    """For a column that the coded table has not ranked, as it is sparse or has very many values."""
    order = values.argsort()
    in_order, ranks = values[order], np.empty(len(values), np.int32)
    ranks[order[0]], ranks[order[1:]] = 1, 1 + (in_order[1:] != in_order[:-1]).cumsum()
    ranks[np.isnan(values)] = 0
    return ranks


def _groupings(
    training: Training, position: int, policy: Policy, greedy: Nodes, rows_a_level: float
) -> Iterator[Grouping]:
    """The branches of each of `greedy`'s tests on a column, and the leaves of CART's tree of it alone.

    Only CART chooses among the levels, so its guard against chance holds here too. Groups of small levels
    still fit their own rows too well, so they are offered only if the column also won a node of `greedy`.
    """
    n_levels, forks = int(training.n_levels[position]), np.flatnonzero(~greedy.is_leaf)
    won = forks[greedy.column == position].tolist()
    yield from (_branches(greedy, node, n_levels) for node in won)
    is_shrunk = policy.shrunk is not None and policy.shrunk[position]
    if is_shrunk and not won and rows_a_level < _ROWS_A_LEVEL:
        return
    column = replace(
        training,
        columns=[column_values(training.columns, position)],
        n_levels=training.n_levels[[position]],
        ordered=training.ordered[[position]],
        coded=None,
    )
    shrunk = np.ones(1, np.bool_) if is_shrunk else None
    alone = grow(column, replace(policy, max_depth=None, max_leaves=MOST_GROUPS, shrunk=shrunk))
    leaves, is_listed = np.zeros(n_levels + 1, np.int32), np.zeros(n_levels, np.bool_)
    for node in np.flatnonzero(~alone.is_leaf).tolist():
        branches, lists = _branches(alone, node, n_levels)
        leaves, is_listed = (
            np.where(leaves == node, alone.children(node)[branches], leaves),
            is_listed | lists,
        )
    yield leaves, is_listed


def _branches(nodes: Nodes, node: int, n_levels: int) -> Grouping:
    """Where a node sends each level and then a missing value, and which levels it lists."""
    listed = slice(*nodes.level_start[nodes.test_start[node] :][:2])
    branches, is_listed = (
        np.full(n_levels + 1, nodes.missing_branch[node], np.int32),
        np.zeros(n_levels, bool),
    )
    branches[nodes.level_code[listed]], is_listed[nodes.level_code[listed]] = nodes.level_branch[listed], True
    return branches, is_listed


@cache
def _chains() -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each number of ranks, orders whose cuts give every way of parting them in two, once.

    A row holds the first cut, the last, and the order. The last rank always goes right, and the subsets of
    the others are split into symmetric chains, in which each subset is the one before plus one rank.
    """
    most_ranks = MOST_LEVELS + 1
    chains: list[tuple[list[int], list[int]]] = [([], [])]  # the first subset, and the ranks added in turn
    table, counts = [], [0, 0]
    for new in range(most_ranks - 1):
        longer = [(first, [*added, new]) for first, added in chains]
        chains = longer + [([*first, new], added[:-1]) for first, added in chains if added]
        counts.append(len(chains))
        for first, added in chains:
            order = first + added
            table.append([max(len(first), 1), len(order), *order, *[0] * (most_ranks - len(order))])
    return np.array(table, np.int32), starts_of(np.array(counts)).astype(np.int32)
