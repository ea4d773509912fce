import numpy as np
from numpy.typing import NDArray

from .._model.node_values import NodeValues
from .._model.nodes import Nodes

def add_errors(
    nodes: Nodes,
    values: NodeValues,
    leaves: NDArray[np.intp],
    is_out: NDArray[np.uint8],
    truth: NDArray[np.float64],
    sizes: NDArray[np.int64],
    unit: float,
    sums: NDArray[np.float64],
    squares: NDArray[np.float64],
    error: NDArray[np.float64],
) -> None: ...
