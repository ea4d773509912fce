"""Scoring a forest on its own rows, each predicted by the trees that did not draw it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import frexp, ldexp
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._grow.problem import Training
from .._model.model import Model
from .._model.part_scores import PartScore, combine_scores, score_classes, score_numbers
from .._predict.forest_predictor import ForestPredictor
from .._predict.predictions import winners

Metric = Callable[[Any, Any], Any] | None  # of (y_true, y_pred); None is accuracy or R²


@dataclass(frozen=True, eq=False)
class OutOfBag:
    """What the trees that did not draw a row predict for it."""

    values: NDArray[np.float64]  # (rows, classes or outputs), NaN where every tree drew the row
    predictions: NDArray[Any]  # (rows, outputs): positions in the classes, or numbers
    is_scored: NDArray[np.bool_]  # whether the row has a prediction, and weight


class Tally(NamedTuple):
    """What the score needs of some rows."""

    n_rows: int  # of positive weight
    n_scored: int
    figures: PartScore | None  # or the actual and the predicted values


def predict_out_of_bag(
    model: Model, training: Training, in_bag: NDArray[np.uint8], n_threads: int
) -> OutOfBag:
    predictions = values = ForestPredictor(model, n_threads).results(
        training.columns, np.asarray, n_threads, in_bag
    )
    if model.classes:
        predictions = np.column_stack([winners(shares, model.costs) for shares in _by_output(model, values)])
    is_scored = ~np.isnan(values[:, 0])
    if training.weights is not None:
        is_scored &= training.weights > 0
    return OutOfBag(values, predictions, is_scored)


def tally(model: Model, training: Training, found: OutOfBag, keeps_values: bool) -> Tally:
    """A metric of the user's needs the values. Accuracy and R² need only a few sums."""
    n_rows = len(training.targets) if training.weights is None else int(np.count_nonzero(training.weights))
    actual, predicted = training.targets[found.is_scored], found.predictions[found.is_scored]
    if not len(actual):
        return Tally(n_rows, 0, None)
    if keeps_values:
        figures: PartScore = actual.astype(predicted.dtype), predicted
    elif model.classes:
        figures = score_classes((actual == predicted).all(axis=1), np.ones(len(actual)))
    else:
        unit = target_unit(model)
        figures = score_numbers(actual / unit, predicted / unit, np.ones(len(actual)))
    return Tally(n_rows, len(actual), figures)


def score(tallies: Sequence[Tally], metric: Metric) -> float:
    """Of the rows of all the tallies. `metric` gets classes by their positions."""
    n_rows, n_scored = sum(part.n_rows for part in tallies), sum(part.n_scored for part in tallies)
    if n_scored < n_rows:
        warnings.warn(
            f"Every tree drew {n_rows - n_scored:,} of the {n_rows:,} rows, so those have NaN "
            "for an out-of-bag prediction, and oob_score_ leaves them out. Grow more trees.",
            stacklevel=7,
        )
    if not (parts := [part.figures for part in tallies if part.figures]):
        return np.nan
    if not metric:
        return combine_scores(parts)
    actual, predicted = map(np.concatenate, zip(*parts, strict=True))
    return metric(actual, predicted) if actual.shape[1] > 1 else metric(actual[:, 0], predicted[:, 0])


def in_sklearn_shape(model: Model, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Several outputs of classes make (rows, classes, outputs), padded with zeros. One loses its axis."""
    if model.n_outputs == 1 or not model.classes:
        return values if model.classes or model.n_outputs > 1 else values[:, 0]
    shares = np.zeros((len(values), max(map(len, model.classes)), model.n_outputs))
    for output, part in enumerate(_by_output(model, values)):
        shares[:, : part.shape[1], output] = part
    return shares


def target_unit(model: Model) -> float:
    """A power of two near the targets' size. In that unit, their squares neither overflow nor vanish."""
    return ldexp(0.5, frexp(np.abs(model.trees[0].value).max(initial=0) or 1.0)[1])


def _by_output(model: Model, values: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    return np.split(values, np.cumsum([len(labels) for labels in model.classes[:-1]], dtype=np.intp), axis=1)
