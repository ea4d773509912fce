"""One CART tree: grown whole, and then pruned by cost-complexity at a given or a cross-validated alpha."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Any

from .._grow.grow import grow
from .._model.nodes import Nodes
from .._parameters import NOT_NEGATIVE, Rule, is_whole, number, one_of, whole_from
from .._progress import Progress
from .._prune.path import Path, prune_at
from .._threads import thread_count
from .cart_policy import CARTGrowth
from .cross_validation import CrossValidation, cross_validate
from .problem import Problem
from .settings import Result, draw_seeds

_FOLDS = Rule(
    lambda cv: not isinstance(cv, str) and (hasattr(cv, "split") or isinstance(cv, Iterable)),
    "a splitter, or a list of (train, test) positions",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class CARTResult(Result):
    ccp_alpha: float
    cross_validation: CrossValidation | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class CARTSettings(CARTGrowth):
    rules = CARTGrowth.rules | {
        "ccp_alpha": NOT_NEGATIVE | one_of(["cv"]),
        "ccp_risk": one_of(["impurity", "error"]),
        "cv": whole_from(2) | _FOLDS,
        "cv_se": number(lambda errors: 0 <= errors < inf, "of at least 0"),
    }

    ccp_risk: Any = "impurity"
    cv: Any = 10
    cv_se: float = 1.0

    def learn(self, problem: Problem, progress: Progress) -> CARTResult:
        training, policy, n_threads = problem.training, problem.policy, thread_count(self.n_jobs)
        if self.ccp_alpha != "cv":
            return self._prune(problem, grow(training, policy, n_threads, progress))
        found = cross_validate(
            training,
            policy,
            cv=self.cv,
            groups=problem.groups,
            cv_se=self.cv_se,
            risk=self.ccp_risk,
            costs_for=problem.grown_costs,
            seed=0 if self.random_state is None else draw_seeds(self.random_state, 1)[0],
            n_threads=n_threads,
            progress=progress,
        )
        return CARTResult(model=problem.tree(found.nodes), ccp_alpha=found.alpha, cross_validation=found)

    def learn_on_dask(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, progress: Progress
    ) -> CARTResult:
        from .on_dask import grow_on_dask

        return self._prune(*grow_on_dask(self, X, y, sample_weight, progress))

    def pruning_path(self, problem: Problem) -> Path:
        nodes = grow(problem.training, problem.policy, thread_count(self.n_jobs))
        return Path(nodes, problem.training.n_classes, self.ccp_risk, problem.grown_costs(nodes))

    def _prune(self, problem: Problem, nodes: Nodes) -> CARTResult:
        alpha = float(self.ccp_alpha)
        nodes = prune_at(nodes, alpha, problem.training.n_classes, self.ccp_risk, problem.grown_costs(nodes))
        return CARTResult(model=problem.tree(nodes), ccp_alpha=alpha)

    def _tree_seed(self) -> int:
        """A number is taken as it is: making a RandomState would cost as much as growing a small tree."""
        return int(self.random_state) if is_whole(self.random_state) else draw_seeds(self.random_state, 1)[0]
