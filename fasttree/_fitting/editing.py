"""Searching a fitted tree's nodes again, under the settings of its fit: to show their splits or force one."""

from dataclasses import replace
from math import ceil
from typing import TYPE_CHECKING, Any

from .._data.targets import Targets, check_labels_known
from .._model.model import Model
from .._parameters import is_whole
from .._predict.predictions import encode_with_targets
from .._threads import thread_count
from .forcing import Pruning, force_split
from .problem import Problem
from .relearning import with_every_level
from .settings import Settings

if TYPE_CHECKING:
    from .._explain.split_table import SplitRow
    from .._table import Table


def split_table(
    settings: Settings,
    model: Model,
    X: Any,
    y: Any,
    node: int = 0,
    every_cut: bool = False,
    sample_weight: Any = None,
    *,
    declared_classes: int = 0,
) -> "Table[SplitRow]":
    """The splits that a node weighs. `declared_classes` is that of the fit's `Result`."""
    from .._explain.split_table import split_table

    model, problem = _revisit(settings, model, X, y, sample_weight, declared_classes)
    return split_table(model, problem.training, problem.policy, node, every_cut)


def with_split(
    settings: Settings,
    model: Model,
    X: Any,
    y: Any,
    node: int,
    column: Any,
    at: Any = None,
    sample_weight: Any = None,
    *,
    alpha: float = 0.0,
    declared_classes: int = 0,
) -> Model:
    """The tree in which a node tests this column. What lies below is grown again, and pruned at `alpha`."""
    model, problem = _revisit(settings, model, X, y, sample_weight, declared_classes)
    pruning = Pruning(alpha, getattr(settings, "ccp_risk", "impurity"))
    return force_split(model, problem, node, column, at, pruning, thread_count(settings.n_jobs))


def _revisit(
    settings: Settings, model: Model, X: Any, y: Any, sample_weight: Any, declared_classes: int
) -> tuple[Model, Problem]:
    """The fitted model, with every level of these rows, and the problem of growing it on them."""
    settings = _pinned(settings, model)
    columns, values = encode_with_targets(model, X, y, every_column=True)
    check_labels_known(values, model.classes)
    targets = Targets(values, model.classes, declared_classes)
    weighting = settings.weigh(sample_weight, targets)
    model, columns = with_every_level(model, X, columns, weighting.rows)
    problem = settings.problem(model.schema, columns, targets, weighting)
    return replace(model, monotonic=problem.policy.monotonic), problem


def _pinned(settings: Settings, model: Model) -> Settings:
    """Settings that give the policy of the fit on any rows, and draw from no generator."""
    changes: dict[str, Any] = {"random_state": 0} if hasattr(settings, "random_state") else {}
    for name in ("min_samples_split", "min_samples_leaf"):
        if not is_whole(fraction := getattr(settings, name, 1)):
            changes[name] = ceil(fraction * round(model.nodes.rows[0]))
    if model.class_weights:  # "balanced" would follow the rows
        outputs = zip(model.classes, model.class_weights, strict=True)
        changes["class_weight"] = [
            dict(zip(labels.tolist(), factors.tolist(), strict=True)) for labels, factors in outputs
        ]
    return replace(settings, **changes)
