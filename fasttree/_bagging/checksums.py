"""Telling whether two fits had the same rows in the same order, without keeping the rows."""

from zlib import crc32

import numpy as np

from .._data.encoded import Columns
from .._data.tables import is_sparse
from .._threads import for_each_block
from .cell_sums import sum_cells

_BLOCK_CELLS = 1 << 22


def checksum(columns: Columns, n_threads: int = 1) -> int:
    """Of encoded columns. A matrix and a list of columns, in either precision, give the same for the same."""
    if is_sparse(columns):
        rows = columns.tocsr()
        parts = (rows.indptr, rows.indices, rows.data)
        return sum(crc32(part.astype(np.float64).data) << 16 * at for at, part in enumerate(parts))
    # A cell's place is its position in a matrix laid out by rows. Each run has its first place and its step.
    if isinstance(columns, np.ndarray) and columns.flags.c_contiguous:
        cells = columns.reshape(-1)
        runs = [(cells[at : at + _BLOCK_CELLS], at, 1) for at in range(0, len(cells), _BLOCK_CELLS)]
    else:
        vectors = columns if isinstance(columns, list) else columns.T
        runs = [(vector, at, len(vectors)) for at, vector in enumerate(vectors)]
    totals: list[int] = []

    def add_runs(block: slice) -> None:
        totals.append(sum(sum_cells(*run) for run in runs[block]))

    for_each_block(add_runs, len(runs), max(1, _BLOCK_CELLS // len(runs[0][0])), n_threads)
    return sum(totals) % 2**64
