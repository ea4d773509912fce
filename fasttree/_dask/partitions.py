"""Lining up the partitions of X with those of y and the weights."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np

from .._data.tables import is_dask
from .._data.targets import check_lengths

KEEP_PARTITIONS = {"optimization.tune.active": False}  # tuning merges small files, by the columns in use


def as_row_blocks(X: Any) -> Any:
    """A Dask frame, or a Dask array whose every block has all the columns."""
    if isinstance(X, dd.DataFrame):
        return X
    if not isinstance(X, da.Array) or X.ndim != 2 or np.isnan(X.shape[1]):
        raise TypeError(
            "A Dask X must be a DataFrame, or an Array of two dimensions with a known number of columns. "
            "Use to_frame(), reshape(-1, 1) or compute_chunk_sizes() to make it one."
        )
    return X.rechunk({1: -1})


def map_rows(work: Callable[..., Any], X: Any, **others: Any) -> list[Any]:
    """A delayed `work(X, *others)` for each partition. The others are Dask's, in memory, scalars or None."""
    X = as_row_blocks(X)
    with dask.config.set(KEEP_PARTITIONS):
        aligned = [_align(values, name, X) for name, values in others.items()]
        if all(isinstance(values, dd.DataFrame | dd.Series | Real | None) for values in (X, *aligned)):
            # As one query, they read their source once, and only the columns that they use.
            rows = dd.map_partitions(
                _as_tuple, X, *aligned, meta=(None, object), enforce_metadata=False, align_dataframes=False
            )
            return [dask.delayed(partial(_unpack, work))(block) for block in rows.to_delayed()]
        blocks = [_blocks(values, X.npartitions) for values in (X, *aligned)]
    return list(map(dask.delayed(work), *blocks))


def _as_tuple(*blocks: Any) -> tuple[Any, ...]:
    return blocks


def _unpack(work: Callable[..., Any], blocks: tuple[Any, ...]) -> Any:
    return work(*blocks)


def _align(values: Any, name: str, X: Any) -> Any:
    """Rows are matched by position, as they are in memory."""
    if values is None or isinstance(values, Real):
        return values
    if isinstance(values, da.Array):
        values = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
    if is_dask(values) and not (isinstance(values, da.Array) and np.isfinite(values.shape[0])):
        if values.npartitions != X.npartitions:
            raise ValueError(
                f"X has {X.npartitions} partitions, but {name} has {values.npartitions}. "
                "Take both from one Dask DataFrame, or partition them alike."
            )
        return values

    lengths = _lengths(X)
    check_lengths(sum(lengths), len(values))
    if is_dask(values):
        return values.rechunk({0: lengths})
    by_position = getattr(values, "iloc", values)
    ends = np.cumsum([0, *lengths]).tolist()
    return [dask.delayed(by_position[first:end], traverse=False) for first, end in pairwise(ends)]


def _lengths(X: Any) -> tuple[int, ...]:
    if isinstance(X, da.Array) and np.isfinite(X.shape[0]):
        return X.chunks[0]
    return dask.compute(*map(dask.delayed(len), _blocks(X, X.npartitions)))


def _blocks(values: Any, n_partitions: int) -> list[Any]:
    if is_dask(values):  # unoptimised, X and y share the tasks that they have in common
        blocks = values.to_delayed(optimize_graph=False)
        return blocks if isinstance(blocks, list) else blocks.ravel().tolist()
    return values if isinstance(values, list) else [values] * n_partitions
