"""Accuracy and R², from a few figures for each part of a table."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The part's weight; and its accuracy, or each output's mean squared error, mean and variance.
PartScore: TypeAlias = tuple[Any, ...]
Floats: TypeAlias = NDArray[np.float64]


def score_classes(is_right: NDArray[np.bool_], weights: Floats) -> PartScore:
    return weights.sum(), np.average(is_right, weights=weights)


def score_numbers(actual: Floats, predicted: Floats, weights: Floats) -> PartScore:
    """The first two have shape (rows, outputs)."""
    mean = np.average(actual, 0, weights)
    error, variance = (np.average((actual - guess) ** 2, 0, weights) for guess in (predicted, mean))
    return weights.sum(), error, mean, variance


def combine_scores(parts: Sequence[PartScore]) -> float:
    """The accuracy of the whole table, or its R² averaged over the outputs."""
    weights, *figures = map(np.array, zip(*parts, strict=True))
    if len(figures) == 1:
        return float(np.average(figures[0], weights=weights / weights.max()))
    errors, means, variances = figures
    means = means - means[0]  # so that equal means have no spread
    between = (means - np.average(means, 0, weights)) ** 2
    error, variance = np.average(errors, 0, weights), np.average(variances + between, 0, weights)
    # As in scikit-learn, a constant target scores 1 or 0.
    return float(np.mean(1 - np.divide(error, variance, out=np.sign(error), where=variance > 0)))
