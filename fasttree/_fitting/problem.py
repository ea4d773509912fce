"""A fit's input as the grower takes it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.costs import Costs, cost_factors
from .._data.schema import Schema
from .._data.weights import UNWEIGHTED, Weighting
from .._grow.problem import Policy, Training
from .._model.class_counts import unweigh_classes
from .._model.model import Model
from .._model.nodes import Nodes
from .._prune.refit import refit_encoded


@dataclass(frozen=True, eq=False)
class Problem:
    """A fit's input, checked and ready for the grower."""

    schema: Schema
    classes: tuple[NDArray[Any], ...]
    training: Training
    policy: Policy
    weighting: Weighting = UNWEIGHTED
    groups: Any = None

    def model(self, trees: tuple[Nodes, ...], is_forest: bool = False) -> Model:
        return Model(
            trees,
            self.schema,
            self.classes,
            self.policy.criterion,
            class_weights=self.weighting.classes,
            has_sample_weights=self.weighting.has_sample_weights,
            is_forest=is_forest,
            costs=self.weighting.costs,
            monotonic=self.policy.monotonic,
        )

    def tree(self, nodes: Nodes) -> Model:
        """The tree of nodes as the grower made them."""
        model = self.model((self.observed(nodes),))
        if model.costs is not None and model.monotonic is not None:  # a clipped share hides the weights
            model = model.with_nodes(self.measure(model))
        return model

    def observed(self, nodes: Nodes) -> Nodes:
        """Grown nodes, without the weights that costs gave their classes."""
        costs = self.weighting.costs
        return nodes if costs is None else unweigh_classes(nodes, cost_factors(costs), self.policy.criterion)

    def measure(self, model: Model, shares: NDArray[np.float64] | None = None) -> Nodes:
        """A model's nodes, with the figures of the training rows, or of these shares of them."""
        return refit_encoded(
            model, self.training.columns, self.training.targets, self.observed_weights, shares
        )

    @property
    def observed_weights(self) -> Any:
        """Of the rows, without those that costs gave their classes."""
        weights, costs = self.training.weights, self.weighting.costs
        if weights is None or costs is None:
            return weights
        return weights / cost_factors(costs)[self.training.targets[:, 0].astype(np.intp)]

    def grown_costs(self, nodes: Nodes) -> Costs | None:
        """The costs by which grown nodes have the same winners, and the same mean cost, as observed ones."""
        if (costs := self.weighting.costs) is None:
            return None
        factors, at_root = cost_factors(costs), slice(nodes.count_start[1])
        observed = (nodes.count_weight[at_root] / factors[nodes.count_class[at_root]]).sum()
        return costs / factors[:, None] * (nodes.weight[0] / observed)


def with_copies(policy: Policy, weighting: Weighting) -> Policy:
    """Only the score of a column of many levels asks how often a row was seen."""
    return policy if policy.shrunk is None else replace(policy, copy_weights=weighting.of_copies)
