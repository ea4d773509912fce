"""The values of a column at which its partial dependence is taken."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.cells import NewLevels, describe, encode_cell
from .._data.columns import column_values
from .._data.encoding import encode
from .._data.schema import Column, Level, Schema
from .._predict.new_levels import warn_of_new_levels

MOST_VALUES = 50


class Grid(NamedTuple):
    """Values as a user writes them, and as the engine reads them."""

    values: list[Any]
    encoded: NDArray[np.float64]


def given_grid(values: Any, schema: Schema, position: int) -> Grid:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"values must be a list of the column's values, not {values!r}.")
    listed = [one.item() if isinstance(one, np.number | np.str_ | np.bool_) else one for one in values]
    if not listed:
        raise ValueError("values is empty. List some, or leave it out.")
    new: NewLevels = {}
    encoded = np.array([encode_cell(value, schema.columns[position], new) for value in listed], np.float64)
    warn_of_new_levels(new, schema, [], np.empty((0, 0)))
    return Grid(listed, encoded)


def read_column(X: Any, schema: Schema, position: int) -> tuple[Column, NDArray[np.floating]]:
    """A column's cells, and the column with every level that they hold.

    A saved model has only the levels that its tests list. Any added level is routed as a new one is.
    """
    column = schema.columns[position]
    if column.kind == "ignored":
        raise ValueError(
            f"The fit ignored the column {column.name!r} as an identifier, so nothing depends on it."
        )
    new: NewLevels = {}
    columns = encode(X, schema, [position], new)
    if new:
        column = replace(column, levels=(*column.levels, *dict.fromkeys(new[column.name])))
        wider = (*schema.columns[:position], column, *schema.columns[position + 1 :])
        columns = encode(X, replace(schema, columns=wider), [position])
    return column, column_values(columns, position)


def usual_grid(column: Column, cells: NDArray[np.floating], most: int = MOST_VALUES) -> Grid:
    """All the values that the rows hold; or else the commonest levels, or evenly spaced quantiles."""
    known = cells[~np.isnan(cells)].astype(np.float64)
    if not len(known):
        raise ValueError(f"{describe(column.name)} has no values in X. List some in values=.")
    distinct, counts = np.unique(known, return_counts=True)
    if column.kind == "category":
        count_of = dict(zip(distinct.astype(np.intp).tolist(), counts.tolist(), strict=True))
        codes = sorted(count_of, key=None if column.ordered else lambda code: _order(column.levels[code]))
        commonest = set(sorted(codes, key=lambda code: -count_of[code])[:most])
        codes = [code for code in codes if code in commonest]
        return Grid([column.levels[code] for code in codes], np.array(codes, np.float64))
    if len(distinct) > most:
        places = (np.arange(most) + 0.5) * (len(known) / most)
        distinct = distinct[np.unique(np.searchsorted(np.cumsum(counts), places))]
    if column.kind == "date":
        return Grid(distinct.astype(np.int64).astype("datetime64[us]").tolist(), distinct)
    are_whole = (abs(distinct) < 2**53).all() and (distinct == np.floor(distinct)).all()
    return Grid((distinct.astype(np.int64) if are_whole else distinct).tolist(), distinct)


def _order(level: Level) -> tuple[bool, Level]:
    return isinstance(level, str), level
