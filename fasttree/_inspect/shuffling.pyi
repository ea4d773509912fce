from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.dense import DenseColumns

SHUFFLES_AT_ONCE: int

def copy_block(
    table: DenseColumns, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.float64]: ...

class Shuffles:
    def __init__(
        self,
        block: NDArray[np.float64],
        targets: NDArray[np.float64],
        set_of_slot: NDArray[np.int32],
        n_sets: int,
        range_of_shuffles: range,
    ) -> None: ...

class OutOfBagShuffles(Shuffles):
    def run(
        self, steps: tuple[Any, ...], losses: tuple[Any, ...], is_out: NDArray[np.uint8], n_repeats: int
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...

class HeldOutShuffles(Shuffles):
    def run(self, steps: tuple[Any, ...], node_values: tuple[Any, ...]) -> NDArray[np.float64]: ...
