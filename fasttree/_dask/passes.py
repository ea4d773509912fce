"""What a shard replies in each pass, and what becomes of the replies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._model.nodes import Nodes
from .cluster import Sized
from .kernels import SPREAD, SUM, WEIGHT, Floats
from .shards import Focus, Rows, Shard, concatenate

# A node's sets of statistics: of all its rows, of the same under squared weights, and then of each bin.
ALL, SQUARES, FIRST_BIN = range(3)
NO_EXTREMES = (np.inf, -np.inf)


@dataclass(frozen=True, eq=False)
class Sums(Sized):
    """The statistics of some nodes."""

    stats: Floats  # (nodes, FIRST_BIN + bins, width)
    centres: Floats  # about which a regression's are summed; 0 for classes
    extremes: Floats  # (nodes, 2), of the targets
    is_mixed: NDArray[np.bool_]

    def merge(self, other: "Sums") -> "Sums":
        weights = self.stats[:, ALL, WEIGHT] + other.stats[:, ALL, WEIGHT]
        share = other.stats[:, ALL, WEIGHT] / np.where(weights, weights, 1)
        centres = self.centres + share * (other.centres - self.centres)
        stats = self.stats + other.stats
        for side in (self, other):
            # Each shard sums about its own mean, so that however far the means lie, nothing cancels.
            if (shift := (side.centres - centres)[:, None]).any():
                moment = shift * side.stats[..., WEIGHT]
                stats[..., SPREAD] += shift * (2 * side.stats[..., SUM] + moment)
                stats[..., SUM] += moment
        return Sums(stats, centres, _widest(self.extremes, other.extremes), self.is_mixed | other.is_mixed)


def sum_nodes(focus: Focus, needs_bins: bool, shard: Shard) -> Sums:
    """Nodes that will be leaves need no bins."""
    n_nodes, n_bins = len(focus.leaves), focus.kernels.bin_start[-1] * needs_bins
    stats, centres = np.zeros((n_nodes, FIRST_BIN + n_bins, focus.kernels.width)), np.zeros(n_nodes)
    extremes = np.tile(NO_EXTREMES, (n_nodes, 1))
    accumulator, members = focus.find_rows(shard)
    for node, ids in enumerate(members):
        if not len(ids):
            continue
        targets, weights = shard.rows.targets_and_weights(ids)
        extremes[node] = targets.min(), targets.max()
        if not focus.kernels.n_classes:
            centres[node] = np.average(targets, weights=weights).clip(*extremes[node])
        accumulator.take_up(ids, targets, weights, centres[node])
        accumulator.sum_all(stats[node, ALL])
        if needs_bins:
            accumulator.sum_bins(stats[node, FIRST_BIN:])
        if weights is not None and focus.kernels.needs_squares:
            accumulator.take_up(ids, targets, weights**2, centres[node])
            accumulator.sum_all(stats[node, SQUARES])
    return Sums(stats, centres, extremes, shard.is_mixed)


@dataclass(frozen=True, eq=False)
class Inquiry:
    """The bins of one node that could hold its best cut."""

    questions: NDArray[np.void]
    centre: float


@dataclass(frozen=True, eq=False)
class Refinement(Sized):
    parts: Floats  # (parts, width), of the bins that were narrowed
    extremes: Floats  # (parts, 2), of their values
    fetched: NDArray[np.void]  # the rows of the other bins

    def merge(self, other: "Refinement") -> "Refinement":
        fetched = np.concatenate([self.fetched, other.fetched])
        return Refinement(self.parts + other.parts, _widest(self.extremes, other.extremes), fetched)


@dataclass(frozen=True, eq=False)
class Refinements(Sized):
    of_nodes: list[Refinement]

    def merge(self, other: "Refinements") -> "Refinements":
        return Refinements(list(map(Refinement.merge, self.of_nodes, other.of_nodes)))


def refine_bins(focus: Focus, inquiries: list[Inquiry], shard: Shard) -> Refinements:
    accumulator, members = focus.find_rows(shard)
    refinements = []
    for inquiry, ids in zip(inquiries, members, strict=True):
        n_parts = inquiry.questions["n_parts"].sum()
        parts, extremes = np.zeros((n_parts, focus.kernels.width)), np.tile(NO_EXTREMES, (n_parts, 1))
        accumulator.take_up(ids, *shard.rows.targets_and_weights(ids), inquiry.centre)
        refinements.append(
            Refinement(parts, extremes, accumulator.look_into(inquiry.questions, parts, extremes))
        )
    return Refinements(refinements)


@dataclass(frozen=True, eq=False)
class Piece(Sized):
    """One shard's rows of the nodes that one task finishes."""

    of_nodes: list[Rows]


@dataclass(frozen=True, eq=False)
class Finishing:
    """The last pass, in which the local engine grows the nodes that fit the budget."""

    focus: Focus
    groups: list[slice]  # of the focus's leaves

    def split(self, shard: Shard) -> list[Piece]:
        _, members = self.focus.find_rows(shard)
        return [Piece(list(map(shard.rows.take, members[group]))) for group in self.groups]

    def finish(self, group: int, pieces: Sequence[Piece]) -> list[Nodes]:
        depths = self.focus.tree.depth[self.focus.leaves[self.groups[group]]].tolist()
        by_node = zip(*[piece.of_nodes for piece in pieces], strict=True)
        return [
            self.focus.kernels.grow_subtree(rows.columns, rows.targets, rows.weights, depth)
            for rows, depth in zip(map(concatenate, by_node), depths, strict=True)
        ]


def _widest(extremes: Floats, others: Floats) -> Floats:
    return np.stack([np.minimum(extremes[:, 0], others[:, 0]), np.maximum(extremes[:, 1], others[:, 1])], 1)
