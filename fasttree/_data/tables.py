"""Telling the kinds of input apart: arrays, lists, frames and sparse matrices."""

import sys
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .schema import plain_name
from .vectors import Vector

if TYPE_CHECKING:
    from .frames import Frame


def is_sparse(table: Any) -> bool:
    """Whether this is a SciPy sparse matrix. It cannot be one unless SciPy has been imported."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(table)


def is_dask(values: Any) -> bool:
    """Whether this is a Dask collection."""
    return hasattr(type(values), "__dask_graph__")


def refuse_dask(values: Any) -> None:
    """NumPy would compute all of a Dask collection, however large."""
    if is_dask(values):
        raise TypeError(
            "This needs its input in memory, not a Dask collection. With a Dask X, CART and the "
            "forests can fit, and any model can predict, apply and score. Or call compute() first."
        )


def find_frame(table: Any) -> "Frame | None":
    """Wrap a data frame. Arrays, lists and sparse matrices never pay for importing or asking narwhals."""
    if isinstance(table, np.ndarray | list | tuple) or is_sparse(table):
        return None
    refuse_dask(table)
    from .frames import as_frame

    return as_frame(table)


def find_series(series: Any, owner: str) -> Vector | None:
    """Read a frame library's series."""
    if isinstance(series, np.ndarray | list | tuple):
        return None
    refuse_dask(series)
    from .frames import read_series

    return read_series(series, owner)


def column_names(frame: "Frame") -> list[str | int]:
    """A frame's names, each text or a whole number, and none repeated."""
    names = frame.names()
    if not set(map(type, names)) <= {str, int}:
        names = list(map(plain_name, names))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"X has duplicate column names: {repeated}. Give each column a name of its own.")
    return names


def as_array(values: Any) -> NDArray[Any]:
    """An array in which every value keeps its type, so that a list's 1 and "1" stay apart."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, list | tuple):
        if values and all(type(row) is np.ndarray and row.dtype.kind == "f" for row in values):
            return np.array(values)
        return np.array(values, dtype=object)
    if hasattr(values, "filled") and np.ma.is_masked(values):
        return np.where(values.mask, np.nan if values.dtype.kind == "f" else np.array(None), values.data)
    return np.asarray(values)


def as_matrix(table: Any) -> Any:
    """A two-dimensional array, or a sparse matrix, from anything but a frame."""
    matrix = table if is_sparse(table) else as_array(table)
    if matrix.ndim != 2:
        if _holds_records(matrix):
            raise TypeError(
                "X holds dicts or records. Make a data frame of it, as with pandas.DataFrame(X), "
                "or pass one row's dict to tree_.predict_one."
            )
        raise ValueError(
            f"X must be a table of equally long rows, but it has shape {matrix.shape}. "
            "Reshape your data: [row] or reshape(1, -1) makes one row, and reshape(-1, 1) one column."
        )
    return matrix


def _holds_records(array: Any) -> bool:
    """Whether this array was made from a dict, a list of dicts or a structured array."""
    if array.dtype == object and array.size:
        return isinstance(array.flat[0], Mapping)
    return array.dtype.names is not None
