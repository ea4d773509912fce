"""Accuracy and R², from a few sums for each partition."""

from typing import Any

import dask

from .._data.targets import learn_numbers
from .._data.weights import read_weights
from .._model.accuracy import are_right
from .._model.model import Model
from .._model.part_scores import PartScore, combine_scores, score_classes, score_numbers
from .partitions import map_rows
from .parts import check_alike
from .predicting import PickledModel, predict_block, share


def score(model: Model, X: Any, y: Any, sample_weight: Any) -> float:
    blocks = dask.compute(*map_rows(_sum_block, share(model), X, y=y, sample_weight=sample_weight))
    if all(block is None for block in blocks):
        raise ValueError("There is no row of positive weight to score. Pass at least one.")
    return combine_scores([block for block in blocks if block is not None])


def _sum_block(shared: PickledModel, X: Any, y: Any, sample_weight: Any) -> PartScore | None:
    check_alike(X, y)
    weights = read_weights(1 if sample_weight is None else sample_weight, len(X), is_partition=True)
    if weights is None or not weights.any():
        return None
    predicted = predict_block(shared.model, "predict", X)
    if shared.model.classes:
        return score_classes(are_right(predicted, y), weights)
    targets = learn_numbers(y).values
    return score_numbers(targets, predicted.reshape(targets.shape), weights)
