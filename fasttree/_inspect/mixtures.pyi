import numpy as np
from numpy.typing import NDArray

from .._model.kept_targets import KeptTargets

def quantile_ranks(
    nodes: NDArray[np.intp], kept: KeptTargets, first_node: NDArray[np.int64], goals: NDArray[np.float64]
) -> NDArray[np.int32]: ...
