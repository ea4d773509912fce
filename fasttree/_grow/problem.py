"""What the grower is given: the data, and the policy that makes it ID3, C4.5 or CART."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns

# The ways to search a column. docs/search.md describes them; all give the same tree.
PATHS = ("plain", "sorted", "histogram", "bounded", "packed", "small", "random", "counts")


@dataclass(frozen=True, eq=False)
class Training:
    """Rows to learn from. The grower trusts these arrays, and never writes to them."""

    columns: Columns
    n_levels: NDArray[np.int32]  # of each column; 0 for numbers
    ordered: NDArray[np.bool_]  # whether a two-way split must follow the order of a column's levels
    targets: NDArray[np.float64]  # (rows, outputs), C order: finite numbers, or each output's class from 0
    n_classes: tuple[int, ...]  # of each output; empty in regression
    weights: NDArray[np.float64] | None = None  # finite, not negative, not all zero; zero leaves a row out
    coded: Any = None  # the columns as `share_codes` coded them, for several trees of one policy


@dataclass(frozen=True, eq=False)
class Policy:
    """How to choose a split, and when to stop."""

    criterion: str  # a name in `CRITERIA`
    categories: Literal["multiway", "subset", "one_vs_rest"]
    missing: Literal["fractional", "learn", "surrogate"]
    choice: Literal["gain", "ratio", "release8"] = "gain"  # "ratio" is textbook C4.5

    # Columns of many levels, which are scored by the gain to expect on new rows.
    shrunk: NDArray[np.bool_] | None = None
    copy_weights: NDArray[np.float64] | None = None  # one copy's weight, or each class's; None counts rows

    max_depth: int | None = None
    max_leaves: int | None = None  # grows best first; only where `is_finished_in_pairs`
    min_rows_split: float = 2
    min_rows_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_gain: float = 0.0  # the fall in impurity at the node
    min_decrease: float = 0.0  # the same, times the node's share of all the weight

    max_features: int | None = None
    random_cuts: bool = False
    random_ties: bool = False  # whether tied columns win in an order drawn for the tree, and not in their own
    seed: int = 0
    monotonic: NDArray[np.int8] | None = None  # -1, 0 or 1 a column: the trend of the value, or of class 1

    # C4.5 alone. It reads the weights as they are given, as case counts.
    min_cases: float = 0.0
    declared_classes: int = 0  # for the minimum split size; unused classes count
    confidence: float | None = None  # of error-based pruning; None does not prune
    subtree_raising: bool = False

    # For tests. Neither changes the tree.
    path: str | None = None  # one of `PATHS`, to take wherever it is valid, with the faster ones off
    shares_all_work: bool = False  # whether threads take even work that is too small to pay for them

    @property
    def is_finished_in_pairs(self) -> bool:
        """Whether each split parts the rows in two, and nothing is pruned afterwards."""
        is_binary = self.categories != "multiway" and self.missing != "fractional"
        return is_binary and self.choice == "gain" and self.confidence is None
