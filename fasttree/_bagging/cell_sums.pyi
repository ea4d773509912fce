import numpy as np
from numpy.typing import NDArray

def sum_cells(cells: NDArray[np.floating], first_place: int, step: int) -> int: ...
