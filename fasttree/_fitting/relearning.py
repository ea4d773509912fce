"""Reading rows that come after a fit, to grow more on them: they may bring new levels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._data.cells import check_present, describe
from .._data.columns import Fit, column_values, encode_column, learn_column, listed_positions
from .._data.encoded import Columns, count_rows
from .._data.encoding import encode
from .._data.schema import Schema
from .._data.tables import as_matrix, column_names, find_frame
from .._data.targets import check_lengths
from .._data.vectors import Vector, read_array
from .._data.weights import Weights
from .._model.levels import recoded
from .._model.model import Model


def with_every_level(
    model: Model, X: Any, columns: Columns, weights: Weights | None
) -> tuple[Model, Columns]:
    """The same tree and the encoded X, with the levels of X that the model never saw or did not store."""
    schema = model.schema
    lacking = [
        position
        for position in np.flatnonzero(schema.n_levels).tolist()
        if position in model.abridged or (column_values(columns, position) == schema.n_levels[position]).any()
    ]
    if not lacking:
        return model, columns
    described, encoded = list(schema.columns), list(columns if isinstance(columns, list) else columns.T)
    fit = Fit(None if weights is None else weights > 0)
    readers = _readers(X, schema)
    for position in lacking:
        old = schema.columns[position]
        vector = readers[old.name]()
        new, codes = learn_column(old.name, vector, True, fit)
        listed = [new.codes.get(old.levels[code], -1) for code in model.listed_levels[position]]
        if new.kind != "category" or new.ordered != old.ordered or -1 in listed or listed != sorted(listed):
            new = replace(old, levels=tuple(dict.fromkeys(old.levels + new.levels)))
            codes = encode_column(vector, new)
        described[position], encoded[position] = new, codes
    schema = replace(schema, columns=tuple(described))
    return replace(model, trees=recoded(model, schema), schema=schema, abridged=frozenset()), encoded


def learn_like(model: Model, X: Any, categorical_features: Any, fit: Fit) -> tuple[Schema, Columns]:
    """Read a table for more trees beside the model's: as `predict` reads it, but with the levels that it has.

    A column that no tree tests may change its kind, as one does that was empty before.
    """
    schema = replace(model.schema, target=None)
    if schema.all_numbers:
        return schema, encode(X, schema)
    as_predicted, readers = encode(X, schema, model.tested), _readers(X, schema)
    check_present(readers, schema, schema.kept)
    if fit.counted is not None:
        check_lengths(count_rows(as_predicted), len(fit.counted))
    listed, tested = listed_positions(categorical_features, schema.names), set(model.tested)
    described, encoded = (
        list(schema.columns),
        [column_values(as_predicted, at) for at in range(len(schema.names))],
    )
    for at, old in enumerate(schema.columns):
        if (at in tested and old.kind != "category") or old.name not in readers:
            continue
        new, values = learn_column(old.name, readers[old.name](), old.kind == "category" or at in listed, fit)
        if new.kind != "ignored" or at not in tested:
            described[at], encoded[at] = new, values
    return replace(schema, columns=tuple(described)), encoded


def _readers(X: Any, schema: Schema) -> dict[str | int, Callable[[], Vector]]:
    """A function that reads each column of X, under the name by which `predict` would take it."""
    frame = find_frame(X)
    table = as_matrix(X).T if frame is None else frame.series()
    names = schema.names if frame is None else column_names(frame)
    named = zip(names if schema.matches_by_name(names) else schema.names, table, strict=True)
    read = read_array if frame is None else frame.read
    return {name: partial(read, values, describe(name)) for name, values in named}
