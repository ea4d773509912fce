"""From a recipe to the settings of a fit, and from those to a model."""

from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from fasttree._cli import policy
from fasttree._cli.phrases import quoted
from fasttree._cli.progress import step
from fasttree._cli.reading.training import TrainingTable, read_training
from fasttree._cli.settings import Conventions, Recipe, Roles
from fasttree._fitting import editing
from fasttree._fitting.c45 import C45Settings
from fasttree._fitting.cart import CARTSettings
from fasttree._fitting.fit import read_problem
from fasttree._fitting.forest import ForestSettings
from fasttree._fitting.id3 import ID3Settings
from fasttree._fitting.optimal import OptimalSettings
from fasttree._fitting.problem import Problem
from fasttree._model.model import Model
from fasttree._words import counted

_FEWEST_ROWS_TO_PRUNE = 50  # below this, the folds' noise prunes a tree to nothing
_SMALL_REGRESSION_LEAF = 3

_ALGORITHMS: dict[str, tuple[str, Any]] = {
    "cart": ("CART", CARTSettings),
    "c45": ("C4.5", C45Settings),
    "id3": ("ID3", ID3Settings),
    "forest": ("a random forest", ForestSettings),
    "optimal": ("an optimal tree", OptimalSettings),
}


@dataclass(frozen=True)
class Plan:
    """What to grow, and how to describe it."""

    settings: Any
    title: str
    prunes: bool
    is_small: bool  # whether the table is
    first_split: tuple[str, Any] | None

    def edit(self, result: Any, table: TrainingTable, weights: Any) -> Model:
        """A fit's model, with the first split that was asked for."""
        if self.first_split is None:
            return result.model
        return editing.with_split(
            self.settings,
            result.model,
            table.X,
            table.target.values,
            0,
            *self.first_split,
            weights,
            alpha=getattr(result, "ccp_alpha", 0.0),
            declared_classes=result.declared_classes,
        )


@dataclass(frozen=True)
class Grown:
    """A model, with the encoded rows and all else that its fit found."""

    plan: Plan
    problem: Problem
    result: Any
    model: Model


def read_table(data: bytes, roles: Roles, recipe: Recipe, conventions: Conventions) -> TrainingTable:
    """Read the table, with a target that the algorithm can predict."""
    table = read_training(data, roles, conventions, recipe.categorical_split)
    if recipe.algorithm == "c45" and table.task == "regression":
        raise ValueError(
            "C4.5 predicts classes, and the target holds amounts. Pass --algorithm cart or id3, "
            "or --task classification to make each value a class."
        )
    if table.groups is not None and table.groups.n_unique() < 2:
        raise ValueError(
            f"{quoted(table.groups.name)} holds one group, so none can be held out. Leave out --group."
        )
    if recipe.categorical_split != "multiway" and table.sheet.form == "ARFF":
        # A nominal attribute has no order, but CART would cut an Enum only along one.
        features = [
            read._replace(values=read.values.cast(pl.String)) if read.values.dtype == pl.Enum else read
            for read in table.features
        ]
        return table._replace(features=features)
    return table


def plan(table: TrainingTable, recipe: Recipe) -> Plan:
    """The settings that a recipe asks for."""
    (title, kind), for_classes = _ALGORITHMS[recipe.algorithm], table.task == "classification"
    defaults, pruning = _defaults(table, recipe)
    if recipe.textbook and recipe.min_leaf:
        raise ValueError("--min-leaf does not apply to the textbook C4.5. Leave one of the two out.")
    if recipe.intervals and (for_classes or recipe.algorithm != "forest"):
        raise ValueError("--intervals needs --algorithm forest, and a target of amounts.")
    if recipe.no_tune and recipe.algorithm != "forest":
        raise ValueError(f"--no-tune does not apply to {title}. Leave it out.")
    taken = {field.name for field in fields(kind) if field.init}
    taken -= set() if for_classes else {"class_weight"}
    given: dict[str, Any] = {}
    for flag, parameter, value in (
        ("--trees", "n_estimators", recipe.trees),
        ("--intervals", "keep_targets", recipe.intervals or None),
        ("--time-limit", "time_limit", recipe.time_limit),
        ("--criterion", "criterion", recipe.criterion),
        ("--max-depth", "max_depth", recipe.max_depth),
        ("--max-leaves", "max_leaf_nodes", recipe.max_leaves),
        ("--min-leaf", "min_cases" if recipe.algorithm == "c45" else "min_samples_leaf", recipe.min_leaf),
        ("--cv-se", "cv_se", recipe.cv_se),
        ("--textbook", "variant", "textbook" if recipe.textbook else None),
        ("--balanced", "class_weight", _balanced(recipe)),
        ("--categorical-split", "categorical_split", recipe.level_search),
        ("--cost", "costs", policy.read_costs(recipe.cost, policy.classes_of(table)) or None),
    ):
        if value is not None and parameter not in taken:
            raise ValueError(f"{flag} does not apply to {title} for {table.task}. Leave it out.")
        given |= {} if value is None else {parameter: value}
    settings = kind(
        for_classes=for_classes,
        name=title,
        n_jobs=recipe.jobs,
        categorical_features=[read.values.name for read in table.features if read.kind == "category"],
        **defaults | given,
    )
    settings.check()
    first_split = None
    if recipe.first_split is not None:
        if recipe.algorithm in ("forest", "optimal"):
            raise ValueError(f"--first-split does not apply to {title}. Leave it out.")
        first_split = policy.read_first_split(recipe.first_split, table)
        title += " with the first split given"
    title = "optimal search" if recipe.algorithm == "optimal" else f"{title}, {pruning or 'not pruned'}"
    return Plan(settings, title, bool(pruning), len(table.target.values) < _FEWEST_ROWS_TO_PRUNE, first_split)


def _defaults(table: TrainingTable, recipe: Recipe) -> tuple[dict[str, Any], str]:
    """Where the command's defaults are not the library's; and how the tree is then pruned, if at all."""
    n_rows = len(table.target.values)
    if recipe.algorithm == "forest":
        tuned = {} if recipe.no_tune else {"max_features": "oob", "min_samples_split": "oob"}
        return {"oob_score": True, "random_state": recipe.seed or 0, **tuned}, ""
    if recipe.algorithm == "c45":
        return {"prune": not recipe.no_prune}, "" if recipe.no_prune else "pruned by its estimate of errors"
    if recipe.algorithm != "cart" or recipe.no_prune:
        return {}, ""
    if n_rows >= _FEWEST_ROWS_TO_PRUNE:
        folds = min(recipe.n_folds, n_rows if table.groups is None else table.groups.n_unique())
        pruning = f"pruned by {folds}-fold cross-validation"
        return {"ccp_alpha": "cv", "cv": folds, "random_state": recipe.seed}, pruning
    if table.task == "regression" and not recipe.min_leaf and n_rows >= 3 * _SMALL_REGRESSION_LEAF:
        pruning = f"with at least {counted(_SMALL_REGRESSION_LEAF, 'row')} in a leaf"
        return {"min_samples_leaf": _SMALL_REGRESSION_LEAF}, pruning
    return {}, ""


def _balanced(recipe: Recipe) -> str | None:
    """A forest balances each tree's sample once it is drawn."""
    if not recipe.balanced:
        return None
    return "balanced_subsample" if recipe.algorithm == "forest" else "balanced"


def grow(plan: Plan, table: TrainingTable) -> Grown:
    groups = None if table.groups is None else table.groups.to_numpy()
    with step("Growing") as progress:
        problem = read_problem(plan.settings, table.X, table.target.values, table.weights, groups)
        result = plan.settings.learn(problem, progress)
        return Grown(plan, problem, result, plan.edit(result, table, table.weights))
