"""Between CART's settings and a fit on Dask."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from .._dask.fitting import DistributedTable, grow_model, read_table
from .._data.cells import check_present
from .._data.columns import FEW_LEVELS, listed_positions
from .._data.costs import read_costs
from .._data.schema import Schema
from .._data.weights import Weighting, check_counts
from .._grow.problem import Policy
from .._model.criteria import CRITERIA
from .._model.nodes import Nodes
from .._progress import Progress
from .cart_policy import CARTGrowth
from .problem import Problem, with_copies

_COVERED: dict[str, Callable[[Any], bool]] = {
    "criterion": lambda criterion: criterion not in CRITERIA or CRITERIA[criterion].bounds_bins,
    "splitter": lambda splitter: splitter == "best",
    "max_features": lambda n_drawn: n_drawn is None,
    "max_leaf_nodes": lambda n_leaves: n_leaves is None,
    "ccp_alpha": lambda alpha: alpha != "cv",
    "monotonic_cst": lambda trends: trends is None,
    "missing": lambda missing: missing == "learn",
}


def grow_on_dask(
    settings: CARTGrowth, X: Any, y: Any, sample_weight: Any, progress: Progress
) -> tuple[Problem, Nodes]:
    """The unpruned tree. The problem has the shape of the data, but none of its rows."""
    values = {name: getattr(settings, name) for name in _COVERED}
    if refused := [f"{name}={value!r}" for name, value in values.items() if not _COVERED[name](value)]:
        raise ValueError(
            f"A fit on Dask does not cover {', '.join(refused)}. "
            "Use the default instead, or call compute() on the data and fit in memory."
        )
    with reading_for(settings, X, y, sample_weight) as (table, problem):
        return problem, grow_model(table, problem.policy, progress).nodes


@contextmanager
def reading_for(
    settings: CARTGrowth, X: Any, y: Any, sample_weight: Any
) -> Iterator[tuple[DistributedTable, Problem]]:
    """The table on the workers, and what the settings make of it."""
    with read_table(
        X,
        y,
        sample_weight,
        has_classes=settings.for_classes,
        class_weight=settings.class_weight,
        categorical_features=settings.categorical_features,
        categorical_split=settings.categorical_split,
    ) as table:
        found = table.found
        if settings.traits.needs_positive_means:
            check_counts(np.array([found.lowest, found.highest]), None)
        weighting = Weighting(None, table.class_weights, found.lightest < found.heaviest, found.has_copies)
        if settings.costs is not None:
            weighting = weighting._replace(costs=read_costs(settings.costs, table.targets.classes))
            table = replace(table, class_weights=weighting.factors)
        policy = with_copies(_policy_for(settings, table), weighting)
        yield table, Problem(table.schema, table.targets.classes, table.shape, policy, weighting)


def like_earlier(schema: Schema, X: Any, settings: CARTGrowth) -> tuple[Any, CARTGrowth]:
    """X and the settings by which it has the columns of an earlier fit, in their order and of their kinds."""
    if (names := getattr(X, "columns", None)) is not None and schema.matches_by_name(list(names)):
        check_present(set(names), schema, list(range(len(schema.names))))
        X = X[schema.names]
    listed = listed_positions(settings.categorical_features, schema.names)
    mask = [at in listed or column.kind == "category" for at, column in enumerate(schema.columns)]
    return X, replace(settings, categorical_features=mask) if len(mask) == X.shape[1] else settings


def _policy_for(settings: CARTGrowth, table: DistributedTable) -> Policy:
    """What a fit in memory reads from the rows comes from the workers' counts."""
    policy = settings.policy(table.schema, table.shape, table.targets)
    if policy.shrunk is None:
        return policy
    shrunk = policy.shrunk & (table.n_held > FEW_LEVELS)
    return replace(policy, shrunk=shrunk if shrunk.any() else None)
