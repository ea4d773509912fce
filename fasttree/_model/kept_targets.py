"""The training targets that a forest keeps for its quantiles and intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class KeptTargets:
    """The targets of the rows that each leaf grew from, and how well those held the rows out of bag."""

    target: NDArray[np.float64]  # the distinct ones, ascending

    # A leaf has an entry for each distinct target of its rows, ascending, and any other node has none.
    start: NDArray[np.int64]  # over the nodes of all the trees, end to end
    rank: NDArray[np.int32]  # a position in `target`
    running_weight: NDArray[np.float64]  # of the leaf's entries up to this one

    # Out of bag, a row has a distribution from the trees that did not draw it. Its *margin* is the lesser of
    # the two shares of that which are at most, and at least, its own target, less a part of the ties. If the
    # target lies outside, the margin is minus the distance. These are empty if no row was out of bag.
    margin: NDArray[np.float64]  # ascending
    margin_weight: NDArray[np.float64]
