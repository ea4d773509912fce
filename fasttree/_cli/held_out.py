"""Predicting each row of a fit by trees that neither grew on it nor were pruned by it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fasttree._bagging.tuning import part_of
from fasttree._cli.growing import Grown
from fasttree._cli.progress import step
from fasttree._cli.reading.training import TrainingTable
from fasttree._cli.scores import MOST_CLASSES_RANKED, Predicted
from fasttree._cli.settings import Recipe
from fasttree._data.costs import cost_factors
from fasttree._fitting.fit import read_problem
from fasttree._fitting.folds import Fold, make_folds
from fasttree._progress import Progress
from fasttree._words import counted
from fasttree.tree import face_of

# On fewer rows or groups than this, a forest's tuning measurably flatters its score out of bag.
_FEWEST_TO_SCORE_TUNED = 300

_Part = tuple[Any, Predicted]  # a fold's rows, and what is predicted for them


def predict(grown: Grown, table: TrainingTable, recipe: Recipe) -> tuple[Any, Predicted, str] | None:
    """The rows that could be held out, their predictions, and words for the method; None if none could."""
    it = "it" if table.groups is None else "its group"
    n_draws = len(table.target.values) if table.groups is None else table.groups.n_unique()
    if grown.model.is_forest and (recipe.no_tune or n_draws >= _FEWEST_TO_SCORE_TUNED):
        found = grown.result.out_of_bag
        rows, n_unscored = np.flatnonzero(found.is_scored), int((~found.is_scored).sum())
        words = f"out of bag (each row is predicted by the trees that did not draw {it}"
        words += f"; leaves out {counted(n_unscored, 'row')} that every tree drew)" if n_unscored else ")"
        shares = found.values[rows] if grown.model.classes else None
        return (rows, Predicted(found.predictions[rows, 0], shares), words) if len(rows) else None

    was_pruned = getattr(grown.result, "cross_validation", None) is not None
    with step("Scoring") as progress:
        is_known = was_pruned and not grown.plan.first_split
        parts = list(_from_pruning(grown) if is_known else _from_new_trees(grown, table, recipe, progress))
    if not parts:
        return None
    made = "a forest tuned and grown" if grown.model.is_forest else "a tree grown"
    words = f"out of fold (each row is predicted by {made} without {it}; {len(parts)} folds)"
    return np.concatenate([rows for rows, _ in parts]), Predicted.joined([part for _, part in parts]), words


def _from_pruning(grown: Grown) -> Iterator[_Part]:
    """Cross-validation has grown a tree for each fold already."""
    model = grown.model
    for fold in grown.result.cross_validation.held_out():
        shares = None
        if model.classes and model.width <= MOST_CLASSES_RANKED:
            shares = fold.node_values.dense(fold.leaves)
            if model.costs is not None:  # those trees still have the weights that costs gave the classes
                shares /= cost_factors(model.costs)
                shares /= shares.sum(axis=1, keepdims=True)
        yield fold.rows, Predicted(fold.predictions[:, 0], shares)


def _from_new_trees(
    grown: Grown, table: TrainingTable, recipe: Recipe, progress: Progress
) -> Iterator[_Part]:
    X, y, settings, problem = table.X, table.target.values, grown.plan.settings, grown.problem
    weights = np.ones(len(y)) if table.weights is None else table.weights
    if getattr(grown.result, "cross_validation", None) is not None:
        held_out = grown.result.cross_validation.held_out()
        folds = [(Fold(fold.rows), replace(settings, ccp_alpha=fold.alpha)) for fold in held_out]
    else:
        if grown.model.is_forest:
            settings = replace(settings, oob_score=False, keep_targets=False)
        dealt = make_folds(problem.training, weights, recipe.n_folds, problem.groups, recipe.seed or 0)
        if recipe.algorithm == "optimal":  # all the folds together may search as long as the fit did
            settings = replace(settings, time_limit=settings.time_limit / (len(dealt) or 1))
        folds = [(fold, settings) for fold in dealt]

    for turn, (fold, own) in enumerate(folds):
        learned = fold.weights(weights)
        share = part_of(progress, turn / len(folds), (turn + 1) / len(folds))
        # With one group left to learn from, a forest can draw only rows.
        has_groups = table.groups is not None and table.groups.filter(learned > 0).n_unique() > 1
        result = own.learn(read_problem(own, X, y, learned, problem.groups if has_groups else None), share)
        model = result.model
        # If the fold holds one whole side of the first split, its tree keeps its own.
        with suppress(ValueError):
            model = grown.plan.edit(result, table, learned)
        yield fold.held_out, Predicted.by(face_of(model), X[fold.held_out])
