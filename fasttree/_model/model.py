"""All that a fit leaves behind."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.costs import Costs, cost_factors
from .._data.schema import Schema
from .._data.weights import read_weights
from .._parameters import is_whole
from .class_counts import weigh_classes
from .kept_targets import KeptTargets
from .node_values import NodeValues
from .nodes import Nodes, starts_of


@dataclass(frozen=True, eq=False)
class Model:
    """One tree or many, as plain data that never changes. What follows from it is worked out on first use."""

    trees: tuple[Nodes, ...]  # a prediction is the mean of theirs
    schema: Schema
    classes: tuple[NDArray[Any], ...]  # the sorted labels of each output; empty in regression
    criterion: str
    reading: dict[str, Any] | None = None  # what the command line took the file's values to mean, as JSON
    class_weights: tuple[NDArray[np.float64], ...] = ()  # beside `classes`, if the fit weighed them
    has_sample_weights: bool = False  # whether the fit's rows differed in sample weight
    abridged: frozenset[int] = frozenset()  # the columns of which storage left out some levels
    is_forest: bool = False  # even if of one tree
    # No tree with costs divides a row, and its nodes hold the observed weights. A lone tree grew by its
    # costs. A forest's trees did not: its costs only choose a class from their mean.
    costs: Costs | None = None
    monotonic: NDArray[np.int8] | None = None  # the trend, -1, 0 or 1, that the fit held each column to
    kept_targets: KeptTargets | None = None  # of a forest of one output of numbers

    @property
    def nodes(self) -> Nodes:
        """Of the only tree."""
        [nodes] = self.trees
        return nodes

    def with_nodes(self, nodes: Nodes) -> "Model":
        """Another tree over the same columns and classes."""
        costs = None if self.is_forest else self.costs
        return replace(self, trees=(nodes,), is_forest=False, costs=costs, kept_targets=None)

    def as_grown(self, nodes: Nodes) -> Nodes:
        """A copy of a tree, without its views, with the weights and impurities that chose its splits."""
        if self.costs is None or self.is_forest:
            return replace(nodes)
        return weigh_classes(nodes, cost_factors(self.costs), self.criterion)

    def check_node(self, node: Any) -> None:
        if not (is_whole(node) and 0 <= node < len(self.nodes)):
            raise ValueError(f"node must be a node's number, from 0 to {len(self.nodes) - 1}, not {node!r}.")

    @property
    def members(self) -> tuple["Model", ...]:
        """Each tree as a model of its own."""
        return self._members if self.is_forest else (self,)

    @cached_property
    def _members(self) -> tuple["Model", ...]:
        return tuple(map(self.with_nodes, self.trees))

    @property
    def noun(self) -> str:
        return "forest" if self.is_forest else "tree"

    @property
    def n_outputs(self) -> int:
        return len(self.classes) or self.trees[0].value.shape[1]

    @property
    def width(self) -> int:
        """The numbers in a node's value: one for each class of each output, or one for each output."""
        return sum(map(len, self.classes)) or self.n_outputs

    @cached_property
    def node_values(self) -> NodeValues:
        return NodeValues(self.nodes, [len(labels) for labels in self.classes], self.costs)

    @cached_property
    def tested(self) -> list[int]:
        """The positions of the columns that a test or a surrogate reads."""
        is_tested = np.zeros(len(self.schema.columns), np.bool_)
        for nodes in self.trees:
            if not is_tested.all():
                is_tested[nodes.column] = True
        return np.flatnonzero(is_tested).tolist()

    @cached_property
    def listed_levels(self) -> dict[int, list[int]]:
        """For each column of categories, the codes of the levels that its tests list."""
        start = starts_of(self.schema.n_levels)
        is_listed = np.zeros(start[-1], np.bool_)
        for nodes in self.trees:
            if not is_listed.all():
                is_listed[start[nodes.level_columns()] + nodes.level_code] = True
        return {
            position: np.flatnonzero(is_listed[start[position] : start[position + 1]]).tolist()
            for position in np.flatnonzero(self.schema.n_levels).tolist()
        }

    @cached_property
    def with_unlisted_levels(self) -> frozenset[int]:
        """The columns that had a level which no test lists, whether or not it is still stored."""
        n_levels = self.schema.n_levels
        return self.abridged.union(
            at for at, codes in self.listed_levels.items() if len(codes) < n_levels[at]
        )

    @property
    def n_leaves(self) -> int:
        return sum(int(np.count_nonzero(np.diff(nodes.test_start) == 0)) for nodes in self.trees)

    @property
    def depth(self) -> int:
        return max(int(nodes.depth.max()) for nodes in self.trees)

    @property
    def feature_importances(self) -> NDArray[np.float64]:
        """Every tree that gains anything has an equal say."""
        shares = np.zeros(len(self.schema.columns))
        for nodes in map(self.as_grown, self.trees):
            splits = ~nodes.is_leaf
            gains = nodes.gains(nodes.impurity)[splits]
            totals = np.bincount(nodes.column[nodes.test_start[:-1][splits]], gains, len(shares))
            shares += totals / (totals.sum() or 1.0)
        return shares / (shares.sum() or 1.0) if self.is_forest else shares

    def weigh(self, targets: NDArray[np.float64], sample_weight: Any = None) -> NDArray[np.float64]:
        """Each row's sample weight, times the fit's weight of its class: 1 for a label that it never saw."""
        given = read_weights(sample_weight, len(targets))
        weights = np.ones(len(targets)) if given is None else given
        for factors, codes in zip(self.class_weights, targets.T, strict=False):
            weights = weights * np.append(factors, 1.0)[codes.astype(np.intp)]
        return weights
