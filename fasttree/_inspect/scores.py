"""How well a model of one output predicts some rows, beside a model that knows only their own mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns
from .._data.weights import Weights
from .._model.model import Model
from .._predict.predictions import predictions_of
from .._predict.predictor import by_rows, take_rows
from .quantiles import interval_of

COVERAGE = 0.9
BLOCK_CELLS = 1 << 22  # rows times classes


@dataclass(frozen=True)
class NumberScores:
    root_squared_error: float
    spread: float  # the same error, of the rows' mean
    absolute_error: float
    absolute_spread: float  # the same error, of the rows' median
    covered: float | None  # by intervals of `COVERAGE`, if the model gives them
    width: float | None


@dataclass(frozen=True)
class ClassScores:
    actual: NDArray[np.float64]  # for each class, the share of the weight that is of it,
    predicted: NDArray[np.float64]  # that is predicted to be,
    right: NDArray[np.float64]  # and both
    brier: float
    area_under_curve: float | None  # of two classes, if the rows hold both
    cost: float | None


def score_numbers(
    model: Model, columns: Columns, y: NDArray[np.float64], weights: Weights, n_jobs: int | None
) -> NumberScores:
    shares = weights / weights.sum()
    errors = predictions_of(model).values(columns, n_jobs) - y
    covered = width = None
    if model.kept_targets is not None and len(model.kept_targets.margin):
        low, high = interval_of(model, COVERAGE)(model, columns, n_jobs).T
        covered, width = float(shares @ ((low <= y) & (y <= high))), float(shares @ (high - low))
    median = np.quantile(y, 0.5, weights=shares, method="inverted_cdf")
    return NumberScores(
        _root_mean_square(errors, shares),
        _root_mean_square(y - median - shares @ (y - median), shares),  # which is exactly 0 for a constant
        float(shares @ abs(errors)),
        float(shares @ abs(y - median)),
        covered,
        width,
    )


def _root_mean_square(values: NDArray[np.float64], shares: Weights) -> float:
    unit = abs(values).max() or 1.0
    return float(unit * np.sqrt(shares @ np.square(values / unit)))


def score_classes(
    model: Model, columns: Columns, codes: NDArray[np.intp], weights: Weights, n_jobs: int | None
) -> ClassScores:
    """A code of -1 is a label that the model never saw, and so a miss."""
    predictions, [labels], shares = predictions_of(model), model.classes, weights / weights.sum()
    columns, is_known = by_rows(columns), codes >= 0
    guesses = np.searchsorted(labels, predictions.values(columns, n_jobs))
    losses, chances = np.empty((2, len(codes)))
    for rows in np.array_split(np.arange(len(codes)), len(codes) * len(labels) // BLOCK_CELLS + 1):
        block = predictions.probabilities(take_rows(columns, rows), n_jobs)
        own = block[np.arange(len(rows)), codes[rows]] * is_known[rows]
        losses[rows], chances[rows] = np.square(block).sum(axis=1) - 2 * own + 1, block[:, -1]

    def by_class(classes: NDArray[np.intp], counts: Any) -> NDArray[Any]:
        return np.bincount(classes[counts], shares[counts], len(labels))

    costs = model.costs
    return ClassScores(
        by_class(codes, is_known),
        by_class(guesses, slice(None)),
        by_class(codes, codes == guesses),
        float(shares @ losses),
        area_under_curve(chances, shares * (codes == 1), shares * (codes == 0)) if len(labels) == 2 else None,
        None if costs is None else float(shares @ np.where(is_known, costs[codes, guesses], 1)),
    )


def area_under_curve(chances: NDArray[np.float64], positive: Weights, negative: Weights) -> float | None:
    """The chance that a positive row is ranked above a negative one. A tie counts half."""
    if not (positive.any() and negative.any()):
        return None
    ranks = np.unique(chances, return_inverse=True)[1]
    positives, negatives = (np.bincount(ranks, weights / weights.sum()) for weights in (positive, negative))
    return float(positives @ (np.cumsum(negatives) - negatives / 2))
