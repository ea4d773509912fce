import numpy as np
from numpy.typing import NDArray

from .._data.dense import DenseColumns
from .._model.node_values import NodeValues
from .._model.nodes import Nodes

class DependenceWalk:
    def __init__(
        self,
        table: DenseColumns,
        slot_of_column: NDArray[np.int32],
        weights: NDArray[np.float64],
        column: int,
        values: NDArray[np.float64],
        width: int,
    ) -> None: ...
    def totals(self) -> NDArray[np.float64]: ...
    def add_tree(self, nodes: Nodes, node_values: NodeValues, unit: float) -> None: ...
