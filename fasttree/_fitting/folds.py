"""The folds of a cross-validation."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.groups import check_groups, number_groups
from .._grow.problem import Training


class Fold(NamedTuple):
    held_out: NDArray[np.intp]  # rows of positive weight
    learned: NDArray[np.intp] | None = None  # None is all the others

    def weights(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The weights to grow this fold's tree with. Zero leaves a row out, so no table is copied."""
        if self.learned is not None:
            return weights * np.bincount(self.learned, minlength=len(weights))
        weights = weights.copy()
        weights[self.held_out] = 0
        return weights


def make_folds(
    training: Training, weights: NDArray[np.float64], cv: Any, groups: Any, seed: int
) -> list[Fold]:
    """The folds that `cv` asks for, less any that has no row to learn from or none to hold out."""
    if groups is not None:
        check_groups(groups, len(weights))
    if isinstance(cv, Integral):
        if groups is None:
            return list(_deal(training, np.flatnonzero(weights), int(cv), seed))
        return _deal_groups(groups, np.flatnonzero(weights), int(cv), seed)

    targets = training.targets[:, 0] if training.targets.shape[1] == 1 else training.targets
    rows = np.arange(len(weights))  # indexing it turns masks and lists into row numbers
    given = [] if groups is None else [groups]
    splits = cv.split(training.targets, targets, *given) if hasattr(cv, "split") else cv
    folds = [
        Fold(rows[held_out][weights[held_out] > 0], rows[learned])
        for learned, held_out in splits
        if weights[held_out].any() and weights[learned].any()
    ]
    if not folds:
        raise ValueError("cv gives no fold with rows both to learn from and to hold out. Pass a number.")
    return folds


def _deal(training: Training, rows: NDArray[np.intp], n_folds: int, seed: int) -> Iterator[Fold]:
    """Deal shuffled rows round the folds, class by class.

    Unlike scikit-learn's stratified folds, this takes classes and tables with fewer rows than folds.
    """
    rows = np.random.default_rng(seed).permutation(rows)
    if training.n_classes:
        labels = training.targets[rows, 0].astype(np.min_scalar_type(training.n_classes[0]))
        rows = rows[np.argsort(labels, kind="stable")]
    for fold in range(min(n_folds, len(rows)) if len(rows) > 1 else 0):
        yield Fold(np.sort(rows[fold::n_folds]))


def _deal_groups(groups: Any, rows: NDArray[np.intp], n_folds: int, seed: int) -> list[Fold]:
    """Deal shuffled groups round the folds, so that no tree is scored on a group that it has seen."""
    group, n_groups = number_groups(groups, rows)
    fold_of = np.random.default_rng(seed).permutation(n_groups)[group] % n_folds
    return [Fold(rows[fold_of == fold]) for fold in range(min(n_folds, n_groups))]
