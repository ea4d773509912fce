"""The best tree of a size: the search, with CART's tree to fall back on."""

import warnings
from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np

from .._data.schema import Schema
from .._data.targets import Targets
from .._grow.coding import share_codes
from .._grow.grow import grow
from .._grow.problem import Policy, Training
from .._model.model import Model
from .._model.nodes import owners_of
from .._optimal.learner import MAX_DEPTH, count_threads, find_tree
from .._optimal.writing import with_missing_branches
from .._parameters import NONE, Rule, check_parameters, is_whole, number, one_of
from .._progress import Progress
from .._threads import thread_count
from .cart import CARTSettings
from .problem import Problem
from .settings import BY_TASK, Result, Settings

_CRITERIA = {True: {"criterion": one_of(["error", "gini"])}, False: {"criterion": one_of(["squared_error"])}}
_TOLERANCE = 1e-4  # of its own loss, within which a tree must be the best to be called so


@dataclass(frozen=True, eq=False, kw_only=True)
class OptimalResult(Result):
    is_optimal: bool
    loss: float
    lower_bound: float


@dataclass(frozen=True, eq=False, kw_only=True)
class OptimalSettings(Settings):
    rules = Settings.rules | {
        "max_depth": Rule(
            lambda depth: is_whole(depth) and 1 <= depth <= MAX_DEPTH, f"an integer from 1 to {MAX_DEPTH}"
        ),
        "max_leaf_nodes": CARTSettings.rules["max_leaf_nodes"],
        "min_samples_leaf": CARTSettings.rules["min_samples_leaf"],
        "min_weight_fraction_leaf": CARTSettings.rules["min_weight_fraction_leaf"],
        "time_limit": NONE | number(lambda seconds: seconds > 0, "of seconds above 0"),
    }
    categorical_split = "auto"  # by which a column is judged to be an identifier, as in CART

    criterion: Any = BY_TASK
    max_depth: int | None = 3
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    time_limit: float | None = 60

    def __post_init__(self) -> None:
        self._default_by_task("criterion", "error", "squared_error")

    def check(self) -> None:
        super().check()
        check_parameters(self, _CRITERIA[self.for_classes])

    def policy(self, schema: Schema, training: Training, targets: Targets) -> Policy:
        """That of CART's tree of the same size. Its criterion also gives our nodes their impurity."""
        if (n_outputs := training.targets.shape[1]) > 1:
            raise ValueError(f"{self.name} needs one output, and y has {n_outputs}. Fit a tree for each.")
        return CARTSettings(
            for_classes=self.for_classes,
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
        ).policy(schema, training, targets)

    def learn(self, problem: Problem, progress: Progress) -> OptimalResult:
        deadline, policy = monotonic() + (self.time_limit or np.inf), problem.policy
        n_threads = count_threads(
            problem.training, policy, len(problem.schema.columns), thread_count(self.n_jobs)
        )
        training = share_codes(problem.training, policy, n_threads)
        greedy = grow(training, policy, n_threads)
        found = find_tree(
            training, policy, self.criterion, problem.weighting.costs, greedy, deadline, n_threads, progress
        )
        model = problem.model((with_missing_branches(problem.measure(problem.model((found.nodes,)))),))
        root_loss, loss = _losses(model, self.criterion)
        fallback = problem.tree(greedy)
        if (fallback_loss := _losses(fallback, self.criterion)[1]) < loss * (1 - 1e-12):
            model, loss = fallback, fallback_loss
        is_optimal = loss == 0 or found.resolution * root_loss <= _TOLERANCE * loss
        is_optimal = bool(is_optimal and found.is_finished)
        bound = loss if is_optimal else min(found.bound * root_loss, loss)
        if not is_optimal:
            self._warn(found.is_finished, loss, bound)
        return OptimalResult(model=model, is_optimal=is_optimal, loss=loss, lower_bound=bound)

    def _warn(self, is_finished: bool, loss: float, bound: float) -> None:
        if is_finished:
            cause = "cannot tell such small losses apart, beside the largest targets, weights or costs"
            cure = "Clip or rescale those"
        else:
            cause, cure = (
                f"reached its time_limit of {self.time_limit:g} s",
                "Allow more time or a smaller tree",
            )
        warnings.warn(
            f"{self.name} {cause}. The best tree that it found has a loss of {loss:.6g}, "
            f"and none has less than {bound:.6g}. {cure} for a proof.",
            stacklevel=7,
        )


def _losses(model: Model, criterion: str) -> tuple[float, float]:
    """Of the root alone and of the whole tree, per unit of weight."""
    nodes = model.as_grown(model.nodes) if criterion == "gini" else model.nodes
    losses = nodes.weighted(nodes.impurity)
    if criterion == "error":
        counts = np.zeros((len(nodes), len(model.classes[0])))
        counts[owners_of(nodes.count_start), nodes.count_class] = nodes.count_weight / nodes.weight[0]
        if model.costs is None:
            losses = np.sort(counts)[:, :-1].sum(axis=1)
        else:
            losses = (counts @ model.costs).min(axis=1)
    return float(losses[0]), float(losses[nodes.is_leaf].sum())
