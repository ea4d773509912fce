"""New rows as the engine's columns, by the schema of a fitted tree."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .cells import check_present, describe, encode_cell
from .columns import Floats, constant_column, encode_column, sparse_floats
from .schema import Column, Schema
from .tables import as_matrix, column_names, find_frame
from .vectors import as_floats, read_array

FEW_ROWS = 8  # up to here, reading cell by cell beats the fixed cost of reading each column


def encode(X: Any, schema: Schema) -> Any:
    """The engine's `Columns` for new rows. A frame is matched by name if the schema has names."""
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiu" and schema.all_numbers:
        _check_width(X.shape[1], schema)
        return as_floats(X)
    frame = find_frame(X)
    if frame is None:
        return _encode_matrix(as_matrix(X), schema)

    n_rows, width = frame.native.shape
    positions: Iterable[int] = range(width)
    if not schema.named:
        _check_width(width, schema)
    elif frame.names() != schema.names:
        position_of = {name: position for position, name in enumerate(column_names(frame))}
        check_present(position_of, schema)
        positions = [position_of.get(name, 0) for name in schema.names]  # an absent one is never read
    pairs = list(zip(positions, schema.columns, strict=True))
    if n_rows <= FEW_ROWS:
        return _encode_rows(frame.rows(), pairs)
    series = frame.series()
    return [
        constant_column(n_rows)
        if column.kind == "ignored"
        else encode_column(frame.read(series[position], describe(column.name)), column)
        for position, column in pairs
    ]


def _encode_matrix(matrix: Any, schema: Schema) -> Any:
    _check_width(matrix.shape[1], schema)
    if not isinstance(matrix, np.ndarray):
        if not schema.all_numbers:
            raise ValueError(
                "The tree was fitted on categories or dates, which a sparse X cannot hold. Make it dense."
            )
        return sparse_floats(matrix)
    if len(matrix) <= FEW_ROWS and matrix.dtype.kind not in "Mmc":
        return _encode_rows(matrix.tolist(), list(enumerate(schema.columns)))
    return [
        constant_column(len(matrix))
        if column.kind == "ignored"
        else encode_column(read_array(values, describe(column.name)), column)
        for values, column in zip(matrix.T, schema.columns, strict=True)
    ]


def _encode_rows(rows: Iterable[Any], pairs: list[tuple[int, Column]]) -> Floats:
    numbers = [encode_cell(row[position], column) for row in rows for position, column in pairs]
    return np.array(numbers, dtype=np.float64).reshape(-1, len(pairs))


def _check_width(width: int, schema: Schema) -> None:
    if width != len(schema.columns):
        raise ValueError(
            f"X has {width} features, but Tree is expecting {len(schema.columns)} features as input. "
            "Pass the columns that it was fitted on, in the same order."
        )
