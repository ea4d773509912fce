"""Lazy predictions."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import tokenize
from dask.delayed import Delayed

from .._data.encoded import Columns
from .._data.encoding import encode
from .._model.model import Model
from .._predict.predictions import predictions_of
from .partitions import KEEP_PARTITIONS, as_row_blocks, crosses_partitions, map_row_by_row, pin_columns

Method = str | Callable[[Model, Columns], Any]  # a method's name, or a function that can be pickled


@dataclass(frozen=True)
class PickledModel:
    """A model that travels as bytes, and that each worker opens once."""

    content: bytes

    @cached_property
    def model(self) -> Model:
        return pickle.loads(self.content)

    def __reduce__(self) -> tuple[Any, ...]:
        return PickledModel, (self.content,)


def share(model: Model) -> Delayed:
    """One task that gives a `PickledModel` to all the others."""
    content = pickle.dumps(replace(model))  # a copy, without what the model has cached
    key = f"model-{tokenize(content)}"
    # A frame's query renames this task. That breaks one from `dask.delayed`, which knows its own name.
    return Delayed(key, {key: (PickledModel, content)})


def predict_lazily(model: Model, method: Method, X: Any) -> Any:
    """A Dask collection with a block for each partition of X; or a list of them, as in memory."""
    X = as_row_blocks(X)
    if isinstance(X, dd.DataFrame):
        used = {column.name for column in model.schema.columns if column.kind != "ignored"}
        if model.schema.named and used and used < set(X.columns):
            X = X[[name for name in X.columns if name in used]]  # Dask then reads no others
    no_rows: Any = X._meta if isinstance(X, dd.DataFrame) else np.empty((0, X.shape[1]))
    metas = predict_block(model, method, no_rows)  # which also refuses the wrong columns at once
    shared, joins_query = share(model), isinstance(X, dd.DataFrame) and crosses_partitions(X)
    if joins_query:
        X = pin_columns(X)

    def map_output(output: int | None, meta: Any) -> Any:
        predict = partial(_predict_output, method, output)
        if not isinstance(X, dd.DataFrame):
            chunks, dropped = (X.chunks[0], *meta.shape[1:]), 1 if meta.ndim == 1 else None
            return X.map_blocks(predict, shared, meta=meta, chunks=chunks, drop_axis=dropped)
        if joins_query:
            names = model.classes[output or 0] if method == "predict_proba" else None
            predict, meta = partial(_predict_frame, predict, names), _as_frame(meta, no_rows.index, names)
            return map_row_by_row(predict, X, shared, meta=meta)
        with dask.config.set(KEEP_PARTITIONS):
            return X.map_partitions(predict, shared, meta=meta, enforce_metadata=False)

    if isinstance(metas, list):
        return [map_output(output, meta) for output, meta in enumerate(metas)]
    return map_output(None, metas)


def predict_block(model: Model, method: Method, block: Any) -> Any:
    predictions, columns = predictions_of(model), encode(block, model.schema)
    if callable(method):
        return method(model, columns)
    if method == "apply":
        return predictions.predictor.apply(columns, 1)
    return (predictions.values if method == "predict" else predictions.probabilities)(columns, 1)


def _predict_output(method: Method, output: int | None, block: Any, shared: PickledModel) -> Any:
    result = predict_block(shared.model, method, block)
    return result if output is None else result[output]


def _predict_frame(predict: Any, names: Any, block: pd.DataFrame, shared: PickledModel) -> Any:
    return _as_frame(predict(block, shared), block.index, names)


def _as_frame(values: Any, index: pd.Index, names: Any) -> Any:
    return pd.Series(values, index) if values.ndim == 1 else pd.DataFrame(values, index, names)
