"""Telling whether two fits had the same rows in the same order, without keeping the rows."""

import numpy as np

from .._data.encoded import Columns
from .._data.tables import is_sparse
from .._threads import for_each_block
from .cell_sums import sum_run, sum_scattered

_BLOCK_CELLS = 1 << 22


def checksum(columns: Columns, n_threads: int = 1) -> int:
    """Of encoded columns, whatever their layout and precision. A cell's place counts along the rows."""
    if is_sparse(columns):
        entries = columns.tocoo()
        return sum_scattered(entries.data, entries.row.astype(np.int64) * entries.shape[1] + entries.col)
    # A run of cells comes with its first place, and the step from one place to the next.
    if isinstance(columns, np.ndarray) and columns.flags.c_contiguous:
        cells = columns.reshape(-1)
        runs = [(cells[at : at + _BLOCK_CELLS], at, 1) for at in range(0, len(cells), _BLOCK_CELLS)]
    else:
        vectors = columns if isinstance(columns, list) else columns.T
        runs = [(vector, at, len(vectors)) for at, vector in enumerate(vectors)]
    totals: list[int] = []

    def add_runs(block: slice) -> None:
        totals.append(sum(sum_run(*run) for run in runs[block]))

    for_each_block(add_runs, len(runs), max(1, _BLOCK_CELLS // len(runs[0][0])), n_threads)
    return sum(totals) % 2**64
