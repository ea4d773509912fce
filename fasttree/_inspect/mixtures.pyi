from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns
from .._model.kept_targets import KeptTargets

def quantile_ranks(
    steps: tuple[Any, ...],
    kept: KeptTargets,
    first_node: NDArray[np.int64],
    columns: Columns,
    first: int,
    end: int,
    levels: NDArray[np.float64],
) -> NDArray[np.int32]: ...
