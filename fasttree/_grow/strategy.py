"""Which paths a fit may take, and how its table is coded for them. `strategy.pxi` decides at each node."""

from typing import NamedTuple

from .._model.criteria import CRITERIA
from .problem import PATHS, Policy, Training

MOST_RANKS = 16384  # a hash table of more would leave the cache
FEWEST_ROWS_TO_BIN = 2560  # with fewer, the root of a deep tree would go without its histogram
_FEWEST_ROWS_TO_RANK = 128  # with fewer, trying costs more than ranks could save
_CACHED_CELLS = 1 << 20  # so few need no layout by rows


def open_paths(policy: Policy) -> set[str]:
    criterion, by_gain = CRITERIA[policy.criterion], policy.choice == "gain"
    packs = by_gain and criterion.packs
    is_valid = {
        "plain": True,
        "sorted": True,
        "histogram": not criterion.uses_medians,
        # Bounds rule cuts out, but C4.5 wants each column's best.
        "bounded": by_gain and criterion.bounds_bins and not policy.random_cuts,
        "counts": not by_gain,
        "packed": packs and not policy.random_cuts,
        "small": packs and policy.is_finished_in_pairs and policy.missing == "learn",
        "random": policy.random_cuts and not criterion.uses_medians,
    }
    paths = {path for path in is_valid if is_valid[path]}
    if policy.path is None:
        return paths
    # A forced path keeps those that it falls back on: the first three, and for small subtrees two more.
    needed = PATHS[: min(PATHS.index(policy.path), 3)] + ("random", "packed") * (policy.path == "small")
    return paths & {policy.path, *needed}


class Layout(NamedTuple):
    """How to code a dense table."""

    most_ranks: int  # the values that a column of numbers may have, to be ranked; -1 ranks no category either
    bins_others: bool
    most_bins: int  # of a ranked column in a histogram, which a node must clear whether it fills it or not
    is_packed: bool  # then ranked columns join a histogram only where a large table needs one for its bins
    is_by_row: bool


def choose_layout(training: Training, policy: Policy, n_rows: int, is_shared: bool) -> Layout:
    """`is_shared` says that many trees will read it."""
    n_columns = len(training.n_levels)
    paths = open_paths(policy)
    draws = (policy.max_features or n_columns) < n_columns
    keeps_order = policy.missing == "surrogate"  # every node needs every column in order

    if policy.path:
        most_ranks = -1 if policy.path in ("plain", "sorted", "bounded") else MOST_RANKS
    elif keeps_order:
        most_ranks = -1
    elif is_shared and (n_rows >= _FEWEST_ROWS_TO_RANK if policy.random_cuts else draws):
        most_ranks = MOST_RANKS
    else:  # where most values are distinct, sorted lists are faster, but they must keep every column
        most_ranks = min(MOST_RANKS, n_rows // 2) if n_rows >= _FEWEST_ROWS_TO_RANK else 0

    packs_weights = training.weights is None or policy.missing == "learn"
    is_packed = "packed" in paths and max(training.n_classes, default=0) <= 32 and packs_weights
    most_bins = 1 << 16 if policy.path == "histogram" else 0 if policy.path else max(257, n_rows // 64)
    if draws or policy.random_cuts or "histogram" not in paths:
        most_bins = 0
    is_by_row = (
        (n_rows * n_columns > _CACHED_CELLS and (not draws or n_columns <= 64))
        or (is_shared and policy.random_cuts and n_rows >= n_columns)  # its small nodes read their rows anew
        or ("counts" in paths and bool(training.n_levels.any()))
    )
    is_worth_binning = bool(policy.path) or (not keeps_order and n_rows >= FEWEST_ROWS_TO_BIN)
    return Layout(most_ranks, "bounded" in paths and is_worth_binning, most_bins, is_packed, is_by_row)
