import numpy as np
from numpy.typing import NDArray

def list_by_leaf(
    leaf: NDArray[np.intp],
    weight: NDArray[np.float64],
    order: NDArray[np.intp],
    sorted_rank: NDArray[np.int32],
    n_nodes: int,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...

class OutOfBagShares:
    at_most: NDArray[np.float64]
    at_least: NDArray[np.float64]
    n_trees: NDArray[np.float64]
    lowest: NDArray[np.int32]
    highest: NDArray[np.int32]
    def __init__(self, own_rank: NDArray[np.int32]) -> None: ...
    def add_tree(
        self,
        rows: NDArray[np.intp],
        leaf: NDArray[np.intp],
        start: NDArray[np.int64],
        rank: NDArray[np.int32],
        running: NDArray[np.float64],
    ) -> None: ...
