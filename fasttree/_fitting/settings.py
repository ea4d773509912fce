"""What every algorithm's settings have in common, and the steps of a fit that an algorithm may change."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import ceil
from typing import Any, ClassVar

import numpy as np

from .._data.columns import Fit, learn
from .._data.encoded import Columns
from .._data.limits import MAX_ROWS
from .._data.schema import Schema
from .._data.targets import Targets
from .._data.weights import Weighting, Weights, weigh
from .._grow.grow import grow
from .._grow.problem import Policy, Training
from .._model.model import Model
from .._parameters import FLAG, NONE, Rule, check_parameters, is_whole, whole_from
from .._progress import Progress
from .._threads import thread_count
from .problem import Problem, with_copies

BY_TASK: Any = object()  # stands for a default that differs between classes and numbers


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """What a fit returns. An algorithm that finds out more has a subclass."""

    model: Model
    declared_classes: int = 0  # as in `Policy`; a later search of the same tree needs it


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings(ABC):
    """An algorithm and its parameters, which have the names and defaults that its estimators give them."""

    rules: ClassVar[dict[str, Rule]] = {"max_depth": NONE | whole_from(1), "verbose": FLAG}

    for_classes: bool
    name: str = "the model"  # in messages, and on the progress bar
    max_depth: int | None = None
    categorical_features: Any = "auto"
    class_weight: Any = None
    costs: Any = None
    n_jobs: int | None = None
    verbose: int = False

    def check(self) -> None:
        """Refuse a parameter that is wrong whatever the rows are."""
        check_parameters(self, self.rules)

    def weigh(self, sample_weight: Any, targets: Targets) -> Weighting:
        return weigh(sample_weight, self.class_weight, targets, self.costs)

    def read_columns(self, X: Any, fit: Fit) -> tuple[Schema, Columns]:
        return learn(X, self.categorical_features, fit)

    def problem(
        self, schema: Schema, columns: Columns, targets: Targets, weighting: Weighting, groups: Any = None
    ) -> Problem:
        weights = self.row_weights(schema, columns, targets, weighting.rows)
        n_classes = tuple(map(len, targets.classes))
        training = Training(columns, schema.n_levels, schema.ordered, targets.values, n_classes, weights)
        policy = with_copies(self.policy(schema, training, targets), weighting)
        return Problem(schema, targets.classes, training, policy, weighting, groups)

    def row_weights(
        self, schema: Schema, columns: Columns, targets: Targets, weights: Weights | None
    ) -> Weights | None:
        """The weights that the grower gets, given those that the user asked for."""
        return weights

    @abstractmethod
    def policy(self, schema: Schema, training: Training, targets: Targets) -> Policy: ...

    def learn(self, problem: Problem, progress: Progress) -> Result:
        nodes = grow(problem.training, problem.policy, thread_count(self.n_jobs), progress)
        return Result(model=problem.tree(nodes), declared_classes=problem.policy.declared_classes)

    def learn_on_dask(self, X: Any, y: Any, sample_weight: Any, groups: Any, progress: Progress) -> Result:
        raise TypeError(
            f"{self.name} does not fit on Dask. "
            "Use CARTClassifier or CARTRegressor, or call compute() on the data first."
        )

    def _default_by_task(self, name: str, for_classes: Any, for_numbers: Any) -> None:
        if getattr(self, name) is BY_TASK:
            vars(self)[name] = for_classes if self.for_classes else for_numbers


def capped(limit: int | None) -> int | None:
    """A limit on depth or leaves as the grower takes it. No tree reaches the cap."""
    return None if limit is None else min(int(limit), MAX_ROWS)


def rows_of(limit: float, training: Training) -> int:
    """A `min_samples_*` limit in rows. A fraction is of the rows that have weight."""
    if is_whole(limit):
        return min(int(limit), MAX_ROWS)
    weights = training.weights
    return ceil(limit * (len(training.targets) if weights is None else np.count_nonzero(weights)))


def draw_seeds(random_state: Any, n_seeds: int) -> list[int]:
    """As in scikit-learn, None draws from NumPy's global generator. More seeds begin with the same ones."""
    source = np.random.RandomState(random_state) if is_whole(random_state) else random_state or np.random
    return source.randint(2**31 - 1, size=n_seeds).tolist()
