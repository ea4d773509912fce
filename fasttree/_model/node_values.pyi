from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .nodes import Nodes

TIE: float

class NodeValues:
    n_outputs: int
    width: int
    has_classes: bool
    share: NDArray[np.float64]
    winner: NDArray[np.int32]
    first_class: NDArray[np.int64]
    costs: NDArray[np.float64] | None
    def __init__(
        self,
        nodes: Nodes,
        n_classes: Sequence[int],
        costs: NDArray[np.float64] | None = None,
        leaves_only: bool = False,
    ) -> None: ...
    def dense(self, nodes: ArrayLike, out: NDArray[np.float64] | None = None) -> NDArray[np.float64]: ...
