"""Coding a table once, in the way that suits a policy."""

from dataclasses import replace

import numpy as np

from .._data.encoded import count_rows
from .._model.criteria import CRITERIA
from .._threads import for_each_block
from .dispatch import CodedTable
from .problem import Policy, Training

MOST_RANKS = 16384  # a hash table of more would leave the cache
FEWEST_ROWS_TO_BIN = 2560  # with fewer, the root of a deep tree would go without its histogram
_FEWEST_ROWS_TO_RANK = 128  # with fewer, trying costs more than ranks could save
_CACHED_CELLS = 1 << 20  # so few need no layout by rows
_CELLS_A_THREAD = 200_000
_BLOCK_COLUMNS, _BLOCK_CELLS = 32, 1 << 23  # so that Ctrl-C soon stops every thread


def is_dense(training: Training) -> bool:
    return isinstance(training.columns, np.ndarray | list)


def share_codes(training: Training, policy: Policy, n_threads: int) -> Training:
    """The same rows, with a coded table that trees of any weights and seeds can read at once."""
    if not is_dense(training):
        return training
    return replace(training, coded=code_dense(training, policy, n_threads, is_shared=True))


def code_sparse(training: Training, ids: np.ndarray | None) -> CodedTable:
    """The table of some rows alone."""
    columns = (training.columns if ids is None else training.columns.tocsr()[ids]).tocsc(copy=True)
    columns.sum_duplicates()
    columns.eliminate_zeros()
    return CodedTable(columns, training.n_levels, training.ordered)


def code_dense(
    training: Training, policy: Policy, n_threads: int = 1, *, is_shared: bool = False, may_bin: bool = True
) -> CodedTable:
    n_rows, n_columns = count_rows(training.columns), len(training.n_levels)
    n_threads = max(1, min(n_threads, n_rows * n_columns // _CELLS_A_THREAD))
    draws = (policy.max_features or n_columns) < n_columns
    most_ranks = _most_ranks(policy, n_rows, is_shared and (draws or policy.random_cuts))
    most_bins = 0 if draws else _most_bins(training, policy, n_rows)
    bins = may_bin and _bins_pay(policy, n_rows)

    table = CodedTable(training.columns, training.n_levels, training.ordered)
    _code_columns(table, most_ranks, False, n_threads)
    if n_uncoded := table.n_uncoded:
        # Sorted lists have a cost at each node, which a few columns of a deep tree do not repay.
        ranks_more = 0 <= most_ranks < MOST_RANKS and 8 * n_uncoded <= n_columns and policy.max_depth is None
        _code_columns(table, MOST_RANKS if ranks_more else -1, bins, n_threads)
    if draws and not policy.random_cuts:
        table.widen_codes()
    # A random cut reads a small node's rows anew, where the best cut reads them once for its whole subtree.
    is_by_row = n_rows * n_columns > _CACHED_CELLS and (not draws or n_columns <= 64)
    counts_levels = policy.categories == "multiway" and bool(training.n_classes and training.n_levels.any())
    table.lay_out(most_bins, is_by_row or counts_levels or (is_shared and policy.random_cuts))
    for_each_block(
        lambda block: table.code_rows(block.start, block.stop),
        n_rows,
        n_rows if n_threads == 1 else max(4096, min(_BLOCK_CELLS // n_columns, -(-n_rows // n_threads))),
        n_threads,
    )
    return table


def _code_columns(table: CodedTable, most_ranks: int, bins_others: bool, n_threads: int) -> None:
    for_each_block(
        lambda block: table.code_columns(block.start, block.stop, most_ranks, bins_others),
        table.n_columns,
        table.n_columns if n_threads == 1 else min(_BLOCK_COLUMNS, -(-table.n_columns // n_threads)),
        n_threads,
    )


def _most_ranks(policy: Policy, n_rows: int, is_drawn_often: bool) -> int:
    """The values that a column of numbers may have, to be ranked; -1 if categories are not ranked either."""
    if policy.path:
        return -1 if policy.path in ("plain", "sorted", "bounded", "narrowed") else MOST_RANKS
    if policy.missing == "surrogate":  # every node needs every column in order
        return -1
    if is_drawn_often:
        return MOST_RANKS
    # Where most values are distinct, sorted lists are faster, but they must keep every column.
    return min(MOST_RANKS, n_rows // 2) if n_rows >= _FEWEST_ROWS_TO_RANK else 0


def _most_bins(training: Training, policy: Policy, n_rows: int) -> int:
    """Of a ranked column in a histogram, which a node must clear and subtract whether it fills it or not."""
    criterion = CRITERIA[policy.criterion]
    if criterion.uses_medians or policy.random_cuts:
        return 0
    if policy.path:
        return 1 << 16 if policy.path == "histogram" else 0
    weights = training.weights
    is_packed = (
        training.targets.shape[1] == 1
        and policy.choice == "gain"
        and (sum(training.n_classes) <= 32 if criterion.is_quadratic else training.n_classes == (2,))
        and n_rows < 1 << 16
        and (weights is None or (policy.min_rows_leaf == 1 and not (weights[:64] % 1).any()))
    )
    return 0 if is_packed else max(257, n_rows // 64)


def _bins_pay(policy: Policy, n_rows: int) -> bool:
    """Bounds rule cuts out, but C4.5 wants each column's best, and a surrogate its order."""
    is_valid = CRITERIA[policy.criterion].bounds_bins and policy.choice == "gain" and not policy.random_cuts
    if policy.path:
        return is_valid and policy.path in ("bounded", "narrowed")
    return is_valid and policy.missing != "surrogate" and n_rows >= FEWEST_ROWS_TO_BIN
