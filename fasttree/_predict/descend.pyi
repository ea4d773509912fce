import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns
from .._model.node_values import NodeValues
from .steps import Steps

def first_stops(steps: Steps, columns: Columns, first: int, end: int) -> tuple[NDArray[np.intp], bool]: ...
def find_leaves(
    steps: tuple[Steps, ...], columns: Columns, first: int, end: int, leaves: NDArray[np.intp]
) -> None: ...
def mean_of_trees(
    steps: tuple[Steps, ...],
    node_values: tuple[NodeValues, ...],
    columns: Columns,
    first: int,
    end: int,
    in_bag: NDArray[np.uint8] | None = None,
) -> NDArray[np.float64]: ...
def blend_rows(
    steps: Steps, node_values: NodeValues, columns: Columns, n_rows: int
) -> NDArray[np.float64]: ...
def all_stops(
    steps: Steps, columns: Columns, n_rows: int
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...
