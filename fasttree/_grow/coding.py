"""Coding a table once, in the way that suits a policy."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._data.encoded import count_rows
from .._threads import for_each_block
from .dispatch import CodedTable
from .problem import Policy, Training
from .strategy import choose_layout

_CELLS_A_THREAD = 200_000
_BLOCK_COLUMNS, _BLOCK_CELLS = 32, 1 << 23  # so that Ctrl-C soon stops every thread


def is_dense(training: Training) -> bool:
    return isinstance(training.columns, np.ndarray | list)


def share_codes(training: Training, policy: Policy, n_threads: int) -> Training:
    """The same rows, with a coded table that trees of any weights and seeds can read at once."""
    return replace(training, coded=code(training, policy, n_threads, is_shared=True))


def code(
    training: Training, policy: Policy, n_threads: int = 1, *, is_shared: bool = False, may_bin: bool = True
) -> CodedTable:
    if not is_dense(training):
        columns = training.columns.tocsc(copy=True)
        columns.sum_duplicates()
        columns.eliminate_zeros()
        return CodedTable(columns, training.n_levels, training.ordered)
    n_rows, n_columns = count_rows(training.columns), len(training.n_levels)
    n_threads = max(1, min(n_threads, n_rows * n_columns // _CELLS_A_THREAD))
    layout = choose_layout(training, policy, n_rows, is_shared)
    table = CodedTable(training.columns, training.n_levels, training.ordered)
    bins_others = may_bin and layout.bins_others
    size = n_columns if n_threads == 1 else min(_BLOCK_COLUMNS, -(-n_columns // n_threads))
    for_each_block(partial(table.code_columns, layout.most_ranks, bins_others), n_columns, size, n_threads)
    shares_bins = n_rows >= 1 << 16 and table.has_bins()
    table.lay_out(0 if layout.is_packed and not shares_bins else layout.most_bins, layout.is_by_row)
    size = n_rows if n_threads == 1 else max(4096, min(_BLOCK_CELLS // n_columns, -(-n_rows // n_threads)))
    for_each_block(table.code_rows, n_rows, size, n_threads)
    return table
